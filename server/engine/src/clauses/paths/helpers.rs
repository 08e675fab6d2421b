//! Enters helpers, closures and decorators, and goes on after them.

use std::sync::Arc;

use uphold_db::NodeRef;
use uphold_syntax::ast::function;
use uphold_syntax::{Flags, Kind, Node};

use super::state::{Fact, Leaving, Slot, State, variable_slot};
use super::summaries::Summary;
use super::value::{Mark, Truth, Value};
use super::walk::Frame;
use super::{Goal, Walker};
use crate::clauses::breach::{Breach, Hint};
use crate::clauses::context::{Interest, Route, Sought};
use crate::clauses::wrapping::{Wrapping, wrappers};

/// A function, and how many of its wrappers have already been entered.
pub(super) type Callable<'a> = (NodeRef<'a>, u8);

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_root(&mut self, root: NodeRef<'a>) -> Arc<Summary> {
        let mut start = State { facts: self.entrance.facts.clone(), ..State::default() };
        let function = self.unwrap((root, self.entrance.unwrapped), &mut start);
        if let Goal::Require { unchanged, .. } = &self.rule.goal {
            let is_wanted = |name: &Node<'a>| unchanged.iter().any(|wanted| wanted == name.text());
            let position = function::parameters(root.node)
                .position(|parameter| function::parameter_names(parameter).any(|name| is_wanted(&name)));
            for (index, parameter) in function::parameters(function.node).enumerate().filter(|_| position.is_some()) {
                let stands_in = function != root && Some(index) == position;
                for name in function::parameter_names(parameter) {
                    let mark = if parameter.has(Flags::REST) && function != root {
                        Mark::Packed
                    } else if is_wanted(&name) || stands_in {
                        Mark::Argument
                    } else {
                        Mark::None
                    };
                    start.bind(function.at(name), Value { mark, ..Value::UNKNOWN });
                }
            }
        }
        self.run(function, start, false, Vec::new())
    }

    /// The function that really runs: the next wrapper, which is told what it wraps, or else the function itself.
    pub(super) fn unwrap(&self, (function, unwrapped): Callable<'a>, start: &mut State) -> NodeRef<'a> {
        let remaining = wrappers(self.context, function).into_iter().zip(1..).skip(unwrapped.into());
        let mut wrappings =
            remaining.filter_map(|(wrapper, count)| Some((Wrapping::of(self.context.view, wrapper)?, count)));
        let Some((wrapping, unwrapped)) = wrappings.next() else { return function };
        let inner = Value { truth: Truth::Truthy, mark: Mark::Function { function: function.ptr(), unwrapped } };
        start.set(Slot::Variable(wrapping.inner.ptr()), inner);
        wrapping.function
    }

    pub(super) fn enter(
        &mut self,
        frame: &Frame<'a>,
        function: NodeRef<'a>,
        mut start: State,
        caller: &State,
        arguments: Vec<u64>,
    ) -> Arc<Summary> {
        start.facts = caller.facts.iter().map(|fact| Fact { chain: Arc::default(), ..fact.clone() }).collect();
        start.heed = caller.heed;
        start.heed.work = None;
        // A closure sees the variables around it, even when a helper calls it.
        let mut closures = vec![function];
        let values = start.slots.iter().chain(&caller.slots);
        closures.extend(values.filter_map(|(_, value)| {
            if let Mark::Function { function, .. } = value.mark { Some(self.context.view.code(function)) } else { None }
        }));
        for closure in
            closures.into_iter().filter(|closure| !function::is_unit(closure.node) && !caller.slots.is_empty())
        {
            for name in closure.descendants().filter(|name| name.is(Kind::Name)) {
                let slot = variable_slot(closure.at(name)).filter(|slot| !matches!(slot, Slot::Variable(declaration) if closure.contains(closure.at_id(declaration.node).node)));
                slot.into_iter().for_each(|slot| caller.get(slot).into_iter().for_each(|value| start.set(slot, value)));
            }
        }
        self.run(function, start, frame.in_try, arguments)
    }

    /// A breach in a helper is reached through the call, and one in a closure stands where it is written.
    pub(super) fn seen_from(
        &self,
        frame: &Frame<'a>,
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        breach: &Breach,
    ) -> Breach {
        let is_inline = frame.function.contains(function.node) && !function::is_unit(function.node);
        if is_inline && !breach.chain.is_empty() { breach.clone() } else { breach.through(at.ptr()) }
    }

    /// The caller's states after a helper has run.
    pub(super) fn resume(
        &self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        helper: NodeRef<'a>,
        summary: &Summary,
        before: &State,
    ) -> Vec<State> {
        for breach in &summary.breaches {
            if self.is_only_prepared(frame, call, helper, breach) {
                continue;
            }
            let breach = self.seen_from(frame, call, helper, breach);
            Breach { hint: breach.hint.or(before.hint), ..breach }.add_to(&mut frame.breaches);
        }
        let protects = || {
            self.context
                .by(Route::Sure)
                .reaches(Interest { matchers: &[&self.rule.guard], kind: Sought::Sure }, helper.ptr())
        };
        let states = summary.outcomes.iter().filter_map(|outcome| {
            let mut state =
                State { facts: outcome.facts.clone(), hint: outcome.hint.or(before.hint), ..before.clone() };
            state.heed = outcome.heed;
            state.heed.work = outcome.heed.work.or(before.heed.work);
            // A helper cannot assign to its caller's variables, whatever it calls its own.
            if self.rule.needs_completion() && function::is_unit(helper.node) {
                before.facts.iter().for_each(|fact| state.insert(fact.clone()));
            }
            let mut has_new_obligation = false;
            for fact in &mut state.facts {
                has_new_obligation |= !fact.chain.is_empty();
                fact.chain = match before.facts.iter().find(|own| *own == fact).filter(|_| fact.chain.is_empty()) {
                    Some(own) => own.chain.clone(),
                    None => self.seen_from(frame, call, helper, &Breach::at(fact.chain.to_vec())).chain.into(),
                };
            }
            let is_after = matches!(self.rule.goal, Goal::After { .. });
            match outcome.leaving {
                // A macro's `return` leaves the function that uses it.
                Leaving::Returned(exit) if function::leaves_the_user(self.context.view.code(exit).node) => {
                    match outcome.result.truth {
                        Truth::Err => state.leaving = Leaving::Thrown(call.ptr()),
                        _ => (state.leaving, state.result) = (Leaving::Returned(call.ptr()), outcome.result),
                    }
                }
                Leaving::No => {}
                Leaving::Returned(exit) => {
                    let mark =
                        if matches!(outcome.result.mark, Mark::Pending(_)) { Mark::None } else { outcome.result.mark };
                    state.hold(call.node, Value { mark, ..outcome.result });
                    if outcome.hint.is_none() && outcome.facts == before.facts && protects() {
                        state.hint = Some((exit, Hint::HelperSkips));
                    }
                }
                // Outside a `try` a call is not taken to throw, so only the helper's own obligations leave that way.
                Leaving::Thrown(_) if is_after && !has_new_obligation && !frame.in_try => return None,
                Leaving::Unwinding if is_after && has_new_obligation => return None,
                leaving => state.leaving = leaving,
            }
            Some(state)
        });
        states.collect()
    }
}
