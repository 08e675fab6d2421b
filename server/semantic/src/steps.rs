//! Small questions about a function's statements, which need no other file.

use uphold_grammars::idioms::Idioms;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

pub fn idioms(node: Node<'_>) -> &'static Idioms {
    node.file().language().idioms()
}

/// The last name of what a call calls.
pub fn callee_name(call: Node<'_>) -> &str {
    ast::last_name(call::callee(call)).unwrap_or_default()
}

/// The statements of a block, without those that have no effect, such as a docstring.
pub fn statements(block: Node<'_>) -> Vec<Node<'_>> {
    match block.kind() {
        Kind::Block | Kind::Module => block.children().flat_map(statements).collect(),
        Kind::Missing | Kind::String | Kind::Decorator => Vec::new(),
        _ => vec![block],
    }
}

/// The value of a `Return` or a `Tail`, or else the node itself.
pub fn result_of(node: Node<'_>) -> Node<'_> {
    let value = node.children().next().filter(|_| matches!(node.kind(), Kind::Return | Kind::Tail));
    value.map_or(node, result_of)
}

pub fn means(node: Node<'_>, meaning: Meaning) -> bool {
    node.is(Kind::Call) && call::meaning(node) == Some(meaning)
}

/// How a message names a function or a module.
pub fn subject(unit: Node<'_>) -> String {
    let label = function::label(unit);
    let is_code = unit.is(Kind::Function) && (function::name(unit).is_some() || label.ends_with(')'));
    if is_code { format!("`{label}`") } else { label }
}
