//! What the checks of product code share.

pub mod errors;
pub mod values;

pub use uphold_semantic::behaviour::literals::is_listed;
pub use uphold_semantic::steps::{callee_name, idioms, means, result_of, statements, subject};
pub use uphold_semantic::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

pub fn has_same_callee(a: Node<'_>, b: Node<'_>) -> bool {
    call::callee(a).fingerprint() == call::callee(b).fingerprint()
}

/// `None` also for a node that is no call.
pub fn first_argument(call: Node<'_>) -> Option<Node<'_>> {
    ast::Call::cast(call)?.argument(0)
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

/// Whether a name is read, as opposed to declared.
pub fn is_read(node: Node<'_>) -> bool {
    node.is(Kind::Name) && !node.has(Flags::BINDS)
}
