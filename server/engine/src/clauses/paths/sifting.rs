//! Library calls whose result is there only if a callback was true, as in `found.filter(test).orElseThrow()`.

use uphold_db::NodeRef;
use uphold_semantic::summary::builtin;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Builtin, Kind, Meaning};

use super::state::State;
use super::value::{Truth, Value};
use super::walk::Frame;
use super::{Goal, Walker};

impl<'a> Walker<'_, 'a> {
    /// The callback of such a call, if that matters here.
    pub(super) fn sieve(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let callback = call::callback(call.node).filter(|_| matches!(self.rule.goal, Goal::OnlyIf(true)))?;
        let sifts = match builtin(call)?.0 {
            Builtin::Finds | Builtin::Any | Builtin::HoldsAnd => true,
            Builtin::Filters => is_optional_value(call),
            _ => false,
        };
        Some(call.at(callback)).filter(|it| sifts && it.is(Kind::Function) && self.matters(*it))
    }

    /// The parameter in which that callback gets what the call gives.
    pub(super) fn sifted_variable(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let parameter = function::parameters(self.sieve(call)?.node).next()?;
        Some(call.at(ast::Param::of(parameter).target()))
    }

    pub(super) fn sift(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: &State) -> Option<Vec<State>> {
        let (sieve, outer) = (self.sieve(call)?, self.passed.len());
        let holder = self.returned_as(call).filter(|(_, holder)| *holder != call);
        self.passed.extend(holder);
        let tested = self.invoke_callback(frame, call, sieve, Value::UNKNOWN, state);
        self.passed.truncate(outer);
        let mut states = tested?;
        states.retain(|it| it.leaving != state.leaving || it.value(call).truth.is_true() != Some(false));
        states.iter_mut().for_each(|it| it.hold(call.node, Truth::Yes.into()));
        let mut empty = state.clone();
        empty.hold(call.node, Truth::No.into());
        states.push(empty);
        Some(states)
    }
}

/// Whether a call's result is used as a value that may be absent, and not as a list.
fn is_optional_value(call: NodeRef<'_>) -> bool {
    use Meaning::{Demands, IsAbsent, IsPresent, Unwraps};
    let next = call::chained(call.node).and_then(call::meaning);
    matches!(next, Some(Unwraps | Demands | IsPresent | IsAbsent))
        || call.parent().is_some_and(|it| matches!(it.kind(), Kind::Fits | Kind::Propagate | Kind::Switch))
}
