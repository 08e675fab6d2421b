//! Library calls that give a value only if a callback was true of it, as in `found.filter(test).orElseThrow()`.

use uphold_db::NodeRef;
use uphold_semantic::constants::followed;
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::summary::builtin;
use uphold_semantic::variables::uses_of_held;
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

    /// The states in which a variable holds an item of a list. If a filter has made that list, the item has passed it.
    pub(super) fn with_item(
        &mut self,
        frame: &mut Frame<'a>,
        list: NodeRef<'a>,
        item: NodeRef<'a>,
        state: State,
    ) -> Vec<State> {
        let Some((filter, test)) = self.filter_of(list).filter(|(it, _)| frame.function.contains(it.node)) else {
            return vec![state];
        };
        let (parameter, outer) = (function::parameters(test.node).next(), self.passed.len());
        self.passed.extend(parameter.map(|it| (test.at(ast::Param::of(it).target()).ptr(), item)));
        let tested = self.invoke_callback(frame, filter, test, Value::UNKNOWN, &state);
        self.passed.truncate(outer);
        let Some(mut states) = tested else { return vec![state] };
        states.retain(|it| it.leaving == state.leaving && it.value(filter).truth.is_true() != Some(false));
        states.iter_mut().for_each(|it| it.hold(filter.node, Value::UNKNOWN));
        states
    }

    /// The call that has filtered a list, with its callback, if that matters here and nothing else uses the list.
    fn filter_of(&self, list: NodeRef<'a>) -> Option<(NodeRef<'a>, NodeRef<'a>)> {
        if !matches!(self.rule.goal, Goal::OnlyIf(_)) {
            return None;
        }
        let has_one_use = |value: &NodeRef<'a>| uses_of_held(*value).is_some_and(|uses| uses.len() == 1);
        let mut made = if list.is(Kind::Name) { Some(followed(list)).filter(has_one_use)? } else { list };
        loop {
            made = match operation(made.node)? {
                (Operation::Filters, _) => break,
                (Operation::Repacks, operands) if operands.len() == 1 => made.at(operands[0]),
                _ => return None,
            };
        }
        let test = made.at(call::callback(made.node)?);
        (test.is(Kind::Function) && self.matters(test)).then_some((made, test))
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
