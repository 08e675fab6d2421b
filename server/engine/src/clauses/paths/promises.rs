//! Work that ends later than the call that starts it: promises, and the ways to await, join and chain them.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::state::{Leaving, State};
use super::value::{Mark, Truth, Value};
use super::walk::Frame;
use super::{Walker, evidence};

impl<'a> Walker<'_, 'a> {
    /// Whether a call that matters returns before its work is done.
    pub(super) fn is_async(&self, frame: &Frame<'a>, call: NodeRef<'a>, state: &State) -> bool {
        let is_pending = |node: Node<'a>| matches!(state.value(call.at(node)).mark, Mark::Pending(_));
        match (call::known(call.node), frame.edges.callees(call.node).next()) {
            // Outside an async function, joining can only mean blocking.
            (Some((Meaning::Joins, _)), _) => {
                frame.function.has(Flags::ASYNC) && !call::dotted(call::callee(call.node)).ends_with('!')
            }
            (Some((_, operand)), _) if is_link(call.node) => is_pending(operand),
            _ if self.event(frame, call).is_guard() => evidence::is_async(self.context, &self.rule.guard, call),
            (_, Some(_)) => {
                let view = self.context.view;
                frame.edges.callees(call.node).any(|target| evidence::returns_a_promise(view, view.code(target), 0))
            }
            _ => false,
        }
    }

    /// Awaits `operand`, and gives its value to `result`.
    pub(super) fn settle(
        &mut self,
        frame: &mut Frame<'a>,
        operand: NodeRef<'a>,
        result: NodeRef<'a>,
        mut state: State,
    ) -> Vec<State> {
        let value = state.value(operand);
        let call = match value.mark {
            Mark::Pending(call) if frame.function.contains(self.context.view.code(call).node) => {
                self.context.view.code(call)
            }
            mark => {
                state.hold(
                    result.node,
                    Value { mark: if mark == Mark::PromisedResult { Mark::Result } else { mark }, ..value },
                );
                return vec![state];
            }
        };
        state.hold(call.node, Value::UNKNOWN);
        let finished = self.finish(frame, call, state);
        let deliver = |mut state: State| {
            let value = state.value(call);
            state.hold(
                result.node,
                if value.mark == Mark::PromisedResult { Value { mark: Mark::Result, ..value } } else { value },
            );
            state
        };
        finished.into_iter().map(deliver).collect()
    }

    /// Awaits each operand. They hold their own values afterwards, and the call holds the worst of them.
    pub(super) fn join(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: State) -> Vec<State> {
        let (leaving, forgiving) = (state.leaving, &call.language().data().forgiving_keywords);
        let forgives = |each: Node<'a>| {
            let option = ast::Pair::cast(each).filter(|it| it.value().text() != "false");
            option.is_some_and(|option| forgiving.iter().any(|it| it == option.key().text()))
        };
        if self.rule.needs_completion() && call::arguments(call.node).any(forgives) {
            return vec![state];
        }
        let mut states = joined(call.node).fold(vec![state], |states, operand| {
            let settled = states.into_iter().flat_map(|state| match state.leaving == leaving {
                true => self.settle(frame, call.at(operand), call.at(operand), state),
                false => vec![state],
            });
            settled.collect()
        });
        for state in &mut states {
            let values = joined(call.node).filter(|each| each.is(Kind::Call) || each.is(Kind::Name));
            let values = values.map(|operand| state.value(call.at(operand)));
            let worst = values.max_by_key(|value| (value.truth == Truth::Err, *value != Value::UNKNOWN));
            state.hold(call.node, worst.unwrap_or_default());
        }
        states
    }

    /// `.then(…)`, `.catch(…)` or `.finally(…)`.
    pub(super) fn link(
        &mut self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        meaning: Meaning,
        operand: NodeRef<'a>,
        state: State,
    ) -> Vec<State> {
        let (on_success, on_failure) = match meaning {
            Meaning::Then => (ast::Call::of(call.node).argument(0), ast::Call::of(call.node).argument(1)),
            Meaning::Catches => (None, ast::Call::of(call.node).argument(0)),
            _ => (None, None),
        };
        let (leaving, in_try) = (state.leaving, frame.in_try);
        frame.in_try |= on_failure.is_some();
        let settled = self.settle(frame, operand, call, state);
        frame.in_try = in_try;
        let mut states = Vec::new();
        for mut state in settled {
            let value = state.value(call);
            let has_failed = state.leaving != leaving && state.leaving != Leaving::Failed;
            let succeeded = if call.language().data().error_values { value.truth.succeeded() } else { Some(true) };
            let callback = if has_failed {
                on_failure
            } else {
                on_success.filter(|_| state.leaving == leaving && succeeded != Some(false))
            };
            let Some(callback) = callback else {
                states.push(state);
                continue;
            };
            if succeeded.is_none() {
                let mut failed = state.clone();
                failed.hold(call.node, Truth::Err.into());
                states.push(failed);
            }
            state.leaving = leaving;
            let given = if has_failed {
                Value::UNKNOWN
            } else if matches!(value.truth, Truth::Ok(_)) {
                value.derived(value.truth.payload())
            } else {
                value
            };
            state.hold(call.node, Value::UNKNOWN);
            let mut ended =
                self.invoke_callback(frame, call, call.at(callback), given, &state).unwrap_or_else(|| vec![state]);
            // `test.then(…)` is present, whatever its callback gives.
            if matches!(operand.kind(), Kind::Not | Kind::Binary) && call.language().data().error_values {
                ended.iter_mut().for_each(|it| it.hold(call.node, Truth::Truthy.into()));
            }
            states.extend(ended);
        }
        states
    }
}

/// Whether a call chains a callback onto its receiver.
pub(super) fn is_link(call: Node<'_>) -> bool {
    match call::meaning(call) {
        Some(Meaning::Then | Meaning::Catches) => true,
        Some(Meaning::Preserves) => !call.file().language().data().error_values,
        _ => false,
    }
}

/// What a call that joins waits for.
pub(super) fn joined(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call::arguments(call).flat_map(|each| if each.is(Kind::List) { each.children().collect() } else { vec![each] })
}
