//! Where a file's comments and strings are, also in a language that Uphold does not parse.

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::{Kind, Node, Span, ast, unread};

/// Each list is in source order.
#[derive(Default)]
pub struct Layout {
    pub comments: Vec<Span>,
    pub strings: Vec<Span>,
}

impl Layout {
    pub fn of(view: &View<'_>, file: FileId) -> Layout {
        if let Ok(root) = view.module(file) {
            let (source, whole) = (root.node.file(), Span::from(0..root.node.file().text().as_str().len()));
            let strings = root.descendants().filter(|it| it.is(Kind::String) && !is_bare_key(*it));
            let mut strings: Vec<Span> = strings.map(Node::span).collect();
            strings.sort_by_key(|span| span.start);
            return Layout { comments: source.comments(whole).iter().map(|it| it.span).collect(), strings };
        }
        let format = unread::format_of_comments(view.program.path(file));
        let text = view.text(file).map_or("", |text| text.as_str());
        let (comments, strings) = unread::comments_and_strings(format, text);
        Layout { comments, strings }
    }
}

/// The neutral form has a field's or a keyword's name as a string.
fn is_bare_key(string: Node<'_>) -> bool {
    string.source() == string.text()
        && string.parent().is_some_and(|it| ast::Pair::cast(it).is_some_and(|pair| pair.key() == string))
}

/// Whether an offset lies in one of some spans that are in source order.
pub fn lies_in(spans: &[Span], offset: usize) -> bool {
    let after = spans.partition_point(|span| span.start as usize <= offset);
    after > 0 && offset < spans[after - 1].end as usize
}

/// The words of a text, each with its offset. An escape such as `\n` parts words, so quoting a text keeps its words.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    uphold_semantic::words::identifiers(text).filter_map(move |word| {
        let offset = word.as_ptr() as usize - text.as_ptr() as usize;
        let escape = usize::from(text[..offset].ends_with('\\') && word.starts_with(['n', 't', 'r']));
        (word.len() > escape).then(|| (offset + escape, &word[escape..]))
    })
}
