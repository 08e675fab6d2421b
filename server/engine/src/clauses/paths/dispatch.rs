//! Calls with several targets on one object: the method that one of them runs narrows what the next can.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::names::is_receiver;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::Walker;
use super::state::{Slot, State};
use super::value::{Mark, Value};
use super::walk::{Frame, MAX_STATES};

impl<'a> Walker<'_, 'a> {
    /// The targets of a call that fit those which earlier calls on its object had.
    pub(super) fn targets(&self, frame: &Frame<'a>, call: NodeRef<'a>, state: &State) -> Vec<NodePtr> {
        let all = Vec::from_iter(frame.edges.callees(call.node));
        if all.len() < 2 {
            return all;
        }
        let object = |call: NodeRef<'a>| call::receiver(call.node).map(Node::fingerprint);
        let earlier = state.slots.iter().filter_map(|&(slot, value)| match (slot, value.mark) {
            (Slot::Target(other), Mark::Function { function, .. }) if other != call.id() => {
                (object(call.at_id(other)) == object(call)).then_some(function)
            }
            _ => None,
        });
        let fits = |target: &NodePtr| earlier.clone().all(|it| self.context.view.may_share_an_object(it, *target));
        let possible = Vec::from_iter(all.iter().copied().filter(fits));
        if possible.is_empty() { all } else { possible }
    }
}

/// Whether it is worth keeping the paths through some targets of a call apart.
pub(super) fn are_told_apart(call: NodeRef<'_>, targets: &[NodePtr]) -> bool {
    (2..MAX_STATES).contains(&targets.len()) && has_a_fixed_object(call)
}

pub(super) fn note_target(call: NodeRef<'_>, function: NodePtr, state: &mut State) {
    state.set(Slot::Target(call.id()), Value { mark: Mark::Function { function, unwrapped: 0 }, ..Value::UNKNOWN });
}

/// Whether a call's object is the same all through its function.
fn has_a_fixed_object(call: NodeRef<'_>) -> bool {
    let Some(object) = call::receiver(call.node) else { return call.language().data().implicit_receiver };
    let root = call.at(ast::root_of(object));
    let is_untouched = |it: ast::Variable<'_>| it.parameter().is_some() && call.outline.writes(it).count() == 1;
    object.descendants().all(|part| matches!(part.kind(), Kind::Name | Kind::Member))
        && (is_receiver(root) || call.outline.variable(root.node).is_none_or(is_untouched))
}
