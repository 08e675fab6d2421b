//! Tells whether two versions differ in more than comments and layout.

use uphold_syntax::{Kind, Node, Span};

/// The neutral form catches what the code does, and the tokens catch what that leaves out, such as casts.
pub fn same_code(old: Node<'_>, new: Node<'_>) -> bool {
    old.fingerprint() == new.fingerprint()
        && (old.source() == new.source() || significant_tokens(old) == significant_tokens(new))
}

fn significant_tokens(node: Node<'_>) -> Vec<&str> {
    let text = node.file().text();
    // A string is compared by its value, and one that the neutral form drops is documentation.
    let mut skipped: Vec<Span> = node
        .descendants()
        .filter(|each| each.is(Kind::String) && each.source().ends_with(['"', '\'', '`']))
        .map(Node::span)
        .collect();
    for block in node.descendants().filter(|each| matches!(each.kind(), Kind::Block | Kind::Module)) {
        let starts = std::iter::once(block.span().start).chain(block.children().map(|child| child.span().end));
        let ends = block.children().map(|child| child.span().start).chain([block.span().end]);
        let gaps = starts.zip(ends).map(|(start, end)| Span { start, end });
        skipped.extend(gaps.filter(|gap| text.slice(*gap).contains("\"\"\"") || text.slice(*gap).contains("'''")));
    }
    skipped.sort();
    let is_skipped = |span: Span| {
        skipped[..skipped.partition_point(|each| each.start <= span.start)]
            .last()
            .is_some_and(|each| each.contains(span))
    };
    let is_punctuation = |token: &str| token.trim().chars().all(|each| ",;(){}\"'\\".contains(each));
    node.file()
        .tokens(node.span())
        .into_iter()
        .filter(|token| !is_punctuation(token.text) && !is_skipped(token.span))
        .map(|token| token.text)
        .collect()
}
