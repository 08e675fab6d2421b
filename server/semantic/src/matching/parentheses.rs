//! Languages in which a name alone may be a call, so that a pattern cannot say whether it means a method or a variable.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Flags, Kind, Node};

use super::unify::fits;
use crate::names::is_receiver;

/// The callee of a call that has no arguments.
fn bare_callee(node: Node<'_>) -> Option<Node<'_>> {
    let is_bare = node.is(Kind::Call) && !node.has(Flags::CONSTRUCTS) && call::arguments(node).next().is_none();
    (is_bare && node.file().language().data().optional_parentheses).then(|| call::callee(node))
}

/// Whether a word of a pattern, which is read as a call, names some code that is none: a variable or a field. At the
/// start of a dotted name, it may be the end of a longer one too.
pub(super) fn names_without_calling(pattern: Node<'_>, code: NodeRef<'_>) -> bool {
    let is_word = |callee: &Node<'_>| ast::member(*callee).is_none_or(|(object, _)| object.text() == "self");
    let Some(word) = bare_callee(pattern).filter(is_word) else { return false };
    let starts_a_name = pattern.parent().is_some_and(|parent| parent.is(Kind::Member));
    let named = bare_callee(code.node).unwrap_or(code.node);
    let is_reached = match ast::member(named) {
        Some((object, _)) => starts_a_name || is_receiver(code.at(object)),
        None => true,
    };
    is_reached
        && call::of_callee(code.node).is_none()
        && ast::last_name(named).is_some_and(|name| fits(word.text(), name.trim_start_matches('@')))
}

/// A pattern that lists a call's arguments says nothing of its block, unless it has one itself.
pub(super) fn is_asked_for(argument: Node<'_>, wanted: &[Node<'_>]) -> bool {
    if let Some(call) = call::taking(argument).filter(|_| call::is_trailing_lambda(argument)) {
        let is_open = wanted.iter().any(|each| Hole::of(*each) == Some(Hole::Ellipsis));
        return is_open || wanted.len() >= call::arguments(call).count();
    }
    !argument.has(Flags::TRAILING) || wanted.last().is_some_and(|last| last.has(Flags::TRAILING))
}
