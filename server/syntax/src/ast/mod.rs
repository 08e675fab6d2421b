//! Typed access to the neutral form, and what else can be told about code from its own file.

mod bindings;
pub mod call;
pub mod function;
mod name_table;
mod nodes;
mod outline;

pub use name_table::NameTable;
pub use nodes::*;
pub use outline::{ClassMember, Outline, Variable, declarer};

use crate::{Kind, Node};

/// Whether a node is among the statements of a block, so that its value is not used.
pub fn is_statement(node: Node<'_>) -> bool {
    node.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Block | Kind::Module))
}

/// Whether a node is among the resources of a `With`.
pub fn is_resource(node: Node<'_>) -> bool {
    node.parent().is_some_and(|list| list.is(Kind::Group) && list.parent().is_some_and(|it| it.is(Kind::With)))
}

/// The statement that holds a node.
pub fn statement_of(node: Node<'_>) -> Node<'_> {
    node.lineage().find(|each| is_statement(*each)).unwrap_or(node)
}

/// Looks through what does not matter to a match: `await`, `?`, and the marker of a block's value.
pub fn peel(mut node: Node<'_>) -> Node<'_> {
    while matches!(node.kind(), Kind::Await | Kind::Propagate | Kind::Tail) {
        node = node.child(0);
    }
    node
}

/// The target and the value of a `Let` or an `Assign`.
pub fn assignment(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match node.kind() {
        Kind::Let => Some((node.child(1), node.child(3))),
        Kind::Assign => Some((node.child(0), node.child(1))),
        _ => None,
    }
}

/// The object and the member's name in `a.b` or `a["b"]`.
pub fn member(node: Node<'_>) -> Option<(Node<'_>, &str)> {
    match node.kind() {
        Kind::Member => Some((node.child(0), node.text())),
        Kind::Index if node.child(1).is(Kind::String) => Some((node.child(0), node.child(1).text())),
        _ => None,
    }
}

/// The type that is written for a variable, a parameter or a function's result.
pub fn declared_type(node: Node<'_>) -> Option<Node<'_>> {
    Typed::cast(node)?.declared_type()
}

/// The text of that type, which is empty if there is none.
pub fn type_text(node: Node<'_>) -> &str {
    declared_type(node).map_or("", Node::text)
}

/// The name that an import binds, or an empty one.
pub fn local_name(import: Node<'_>) -> &str {
    Import::cast(import).and_then(Import::local).map_or("", Node::text)
}

/// The name that an import takes from its module, unless it takes the module itself.
pub fn imported_name(import: Node<'_>) -> Option<&str> {
    Import::cast(import)?.imported().map(Node::text)
}

/// The text of the key of a keyword argument or a field.
pub fn key_text(entry: Node<'_>) -> Option<&str> {
    Pair::cast(entry).map(|pair| pair.key().text())
}

/// `c` in `c` or `a.b.c`.
pub fn last_name(node: Node<'_>) -> Option<&str> {
    if node.is(Kind::Name) { Some(node.text()) } else { member(node).map(|(_, name)| name) }
}

/// Whether the text of a name, a member or a function is that of a macro.
pub fn is_macro_name(node: Node<'_>) -> bool {
    node.text().ends_with('!') && !node.file().language().data().marks_in_names
}

/// `a` in `a.b[i].c`.
pub fn root_of(mut node: Node<'_>) -> Node<'_> {
    while matches!(node.kind(), Kind::Member | Kind::Index) {
        node = peel(node.child(0));
    }
    node
}

/// A hash of a subtree that ignores the names of its variables, as well as its layout.
pub fn shape(node: Node<'_>, outline: &Outline) -> u64 {
    node.descendants().fold(0, |hash, each| {
        let is_local = each.is(Kind::Name) && outline.variable(each).is_some_and(|variable| variable.is_local());
        let text = if is_local || each.is(Kind::Function) { "" } else { each.text() };
        xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), hash ^ (u64::from(each.size()) << 8 | each.kind() as u64))
    })
}

/// A node's source on one short line, for a message. Secrets are masked first, since a cut one cannot be recognised.
pub fn excerpt(node: Node<'_>) -> String {
    const MOST: usize = 60;
    /// In bytes, with room for indentation.
    const MOST_READ: usize = 600;
    let (start, length) = (node.span().start as usize, node.source().floor_char_boundary(MOST_READ));
    let source = uphold_secrets::mask_part(node.file().text().as_str(), start..start + length);
    let source = node.file().container().map_or(source.to_string(), |container| container.unescaped(&source));
    let mut text = String::new();
    for word in source.split_whitespace() {
        if !text.is_empty() && !text.ends_with(['(', '[']) && !word.starts_with(['.', ')', ']']) {
            text.push(' ');
        }
        text.extend(word.chars().take(MOST + 1));
        if text.chars().count() > MOST {
            return text.chars().take(MOST - 1).chain(['…']).collect();
        }
    }
    text.trim_end_matches(';').to_owned()
}

/// Whether a member is selected in a way that passes over an absent object.
pub fn is_safe_navigation(member: Node<'_>) -> bool {
    let Some((object, _)) = self::member(member) else { return false };
    let rest = member.file().text().as_str().get(object.span().end as usize..).unwrap_or_default();
    let rest = rest.trim_start_matches(|each: char| each.is_whitespace() || each == ')');
    ["?.", "&.", "?->"].iter().any(|mark| rest.starts_with(mark))
}
