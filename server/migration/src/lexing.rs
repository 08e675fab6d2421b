//! Where a file's comments and strings are, also in a language that Uphold does not parse.

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::ast;
use uphold_syntax::unread::{self, Format};
use uphold_syntax::{Kind, Node, Span};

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
        view.text(file).map(|text| lex(text.as_str(), format)).unwrap_or_default()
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

/// What the lexer leaves out between two tokens is comments and layout.
fn lex(text: &str, format: &Format) -> Layout {
    let (mut layout, mut done) = (Layout::default(), 0);
    let span = |part: &str| {
        let start = part.as_ptr() as usize - text.as_ptr() as usize;
        start..start + part.len()
    };
    for token in unread::tokens(format, text).into_iter().map(|(token, _)| token).chain([&text[text.len()..]]) {
        let between = text[done..span(token).start].trim();
        layout.comments.extend((!between.is_empty()).then(|| Span::from(span(between))));
        layout.strings.extend((token.len() > 1 && token.ends_with(['"', '\''])).then(|| Span::from(span(token))));
        done = span(token).end;
    }
    layout
}

/// The words of a text, each with its offset. An escape such as `\n` parts words, so quoting a text keeps its words.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    crate::names::identifiers(text).filter_map(move |word| {
        let offset = word.as_ptr() as usize - text.as_ptr() as usize;
        let escape = usize::from(text[..offset].ends_with('\\') && word.starts_with(['n', 't', 'r']));
        (word.len() > escape).then(|| (offset + escape, &word[escape..]))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_and_strings_do_not_start_inside_each_other() {
        let text = "f(\"a // \\\" b\"); // it's \"c\"\n/* d */ g('\"');";
        let layout = super::lex(text, super::unread::format_of_comments("a.c"));
        let slices = |spans: &[uphold_syntax::Span]| Vec::from_iter(spans.iter().map(|span| &text[span.range()]));
        assert_eq!(slices(&layout.strings), ["\"a // \\\" b\"", "'\"'"]);
        assert_eq!(slices(&layout.comments), ["// it's \"c\"\n/* d */"]);
    }
}
