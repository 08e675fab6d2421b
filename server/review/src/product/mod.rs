//! What the checks of product code share.

pub mod errors;
pub mod unfinished;
pub mod values;

use uphold_grammars::idioms::Idioms;
pub use uphold_semantic::behaviour::literals::is_listed;
pub use uphold_semantic::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

pub fn idioms(node: Node<'_>) -> &'static Idioms {
    node.file().language().idioms()
}

/// The last name of what a call calls.
pub fn callee_name(call: Node<'_>) -> &str {
    ast::last_name(call::callee(call)).unwrap_or_default()
}

pub fn has_same_callee(a: Node<'_>, b: Node<'_>) -> bool {
    call::callee(a).fingerprint() == call::callee(b).fingerprint()
}

/// `None` also for a node that is no call.
pub fn first_argument(call: Node<'_>) -> Option<Node<'_>> {
    ast::Call::cast(call)?.argument(0)
}

/// The statements of a block, without those that have no effect, such as a docstring.
pub fn statements(block: Node<'_>) -> Vec<Node<'_>> {
    match block.kind() {
        Kind::Block | Kind::Module => block.children().flat_map(statements).collect(),
        Kind::Missing | Kind::String | Kind::Decorator => Vec::new(),
        _ => vec![block],
    }
}

/// The statements of a function or module. None for a declaration with no body.
pub fn steps_of(function: Node<'_>) -> Vec<Node<'_>> {
    function::body(function).map(statements).unwrap_or_default()
}

pub fn is_decorated(declaration: Node<'_>) -> bool {
    ast::Decorated::cast(declaration).is_some_and(|it| it.decorators().next().is_some())
}

/// The statements that follow one in its block.
pub fn following(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    statement.parent().into_iter().flat_map(Node::children).filter(move |each| each.id() > statement.id())
}

/// The value of a `Return` or a `Tail`, or else the node itself.
pub fn result_of(node: Node<'_>) -> Node<'_> {
    if matches!(node.kind(), Kind::Return | Kind::Tail) { result_of(node.child(0)) } else { node }
}

pub fn means(node: Node<'_>, meaning: Meaning) -> bool {
    node.is(Kind::Call) && call::meaning(node) == Some(meaning)
}

/// Whether a name is read, as opposed to declared.
pub fn is_read(node: Node<'_>) -> bool {
    node.is(Kind::Name) && !node.has(Flags::BINDS)
}

/// How a message names a function or a module.
pub fn subject(unit: Node<'_>) -> String {
    let label = function::label(unit);
    let is_code = unit.is(Kind::Function) && (function::name(unit).is_some() || label.ends_with(')'));
    if is_code { format!("`{label}`") } else { label }
}
