//! Calls: when they take effect, and what they give back.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::Failure;
use uphold_semantic::calls::EdgeKind;
use uphold_semantic::names::Definition;
use uphold_semantic::summary::builtin;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Builtin, Flags, Kind, Meaning};

use super::constants::Constant;
use super::heeding::note_work;
use super::helpers::Callable;
use super::promises::is_link;
use super::state::{Leaving, State};
use super::value::{BARE, Mark, Truth, Value};
use super::walk::Frame;
use super::{Goal, Walker};
use crate::clauses::breach::{Breach, Doubt, Hint};
use crate::clauses::context::{Interest, Sought};

impl<'a> Walker<'_, 'a> {
    pub(super) fn call(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, mut state: State) -> Vec<State> {
        self.forget_replaced(frame, call, &mut state);
        let skipped = self
            .context
            .view
            .may_be_left_out(call)
            .then(|| state.clone())
            .or_else(|| self.cut_short(frame, call, &state));
        let is_after_the_test = state.heed.is_tested;
        let mut states = self.begin(frame, call, state);
        states.iter_mut().filter(|_| is_after_the_test).for_each(|state| note_work(call, state));
        states.extend(skipped);
        states
    }

    /// The state in which a null leaves out a call that matters, as in `policy.check?.(user)`.
    fn cut_short(&self, frame: &Frame<'a>, call: NodeRef<'a>, state: &State) -> Option<State> {
        if !call::is_optional(call.node) {
            return None;
        }
        let callee = call.at(call::callee(call.node));
        let decisive = if call.has(Flags::OPTIONAL) { callee } else { call.at(call::receiver(call.node)?) };
        let is_declared = decisive.is(Kind::Name)
            && matches!(self.context.view.resolve(decisive), Definition::Function(_))
            && decisive.outline.variable(decisive.node).is_none_or(|it| !it.is_local());
        let is_there = is_declared || state.value(decisive).truth.is_null() == Some(false);
        let matters = match self.event(frame, call).is_guard() {
            // What is not there is not true, which is all that such a clause asks.
            true => !matches!(self.rule.goal, Goal::OnlyIf(false)),
            false => {
                self.function_value(frame, callee, state).is_some()
                    || frame.edges.callees(call.node).any(|it| self.matters(self.context.view.code(it)))
            }
        };
        let mut skipped = (matters && !is_there).then(|| state.clone())?;
        skipped.hold(call.node, Truth::Null.into());
        Some(skipped)
    }

    fn begin(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, mut state: State) -> Vec<State> {
        let event = self.event(frame, call);
        if event.is_guard() && (self.context.view.is_never_sent(call) || self.drops_a_generator(frame, call)) {
            state.hint = Some((call.ptr(), Hint::NotAwaited));
            return vec![state];
        }
        self.start(frame, call, &event, &state);
        self.make_way_for_result(call, &mut state);
        // A promise is always true, but a test of it shows nothing, so neither branch is ruled out.
        let pending = Value { truth: Truth::Unknown, mark: Mark::Pending(call.ptr()) };
        // A chain of promises takes effect as a whole, at its last link.
        if call::chained(call.node).is_some_and(|next| is_link(next) && !call.language().data().error_values) {
            state.hold(call.node, pending);
            return vec![state];
        }
        let is_awaited = call.parent().is_some_and(|parent| parent.is(Kind::Await));
        let is_spawned = call.parent().is_some_and(|parent| parent.is(Kind::Spawn));
        if is_awaited || !(is_spawned || self.is_async(frame, call, &state)) {
            return self.finish(frame, call, state);
        }
        let is_ignored = call.parent().and_then(ast::assignment).is_some_and(|(target, _)| target.text() == "_");
        let never_starts = call.language().data().lazy_async && (ast::is_statement(call.node) || is_ignored);
        let finished = self.finish(frame, call, state.clone());
        if self.rule.needs_completion() || never_starts {
            if finished.iter().any(|after| after.facts != state.facts) {
                state.hint = Some((call.ptr(), Hint::NotAwaited));
            }
            state.hold(call.node, pending);
            return vec![state];
        }
        let promise = |mut after: State| {
            let value = after.value(call);
            after.hold(
                call.node,
                if value.mark == Mark::Result { Value { mark: Mark::PromisedResult, ..value } } else { value },
            );
            after
        };
        finished.into_iter().map(promise).collect()
    }

    /// Runs a call to its end. The states that go on hold its value.
    pub(super) fn finish(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: State) -> Vec<State> {
        let (event, leaving) = (self.event(frame, call), state.leaving);
        let states = match call::known(call.node) {
            Some((Meaning::Joins, _)) => self.join(frame, call, state),
            Some((meaning, operand)) if is_link(call.node) => self.link(frame, call, meaning, call.at(operand), state),
            _ if event.is_subject() && self.rule.needs_completion() => self.outside(frame, call, state),
            _ => match self.invoke(frame, call, &state) {
                // What a guard returns is decided below, whatever its own code seems to say.
                Some(states) if states.is_empty() || event.is_nothing() => states,
                Some(states) => states
                    .into_iter()
                    .map(|mut state| {
                        state.hold(call.node, Value::UNKNOWN);
                        state
                    })
                    .collect(),
                None => {
                    let followed =
                        self.run_sure_callback(frame, call, &state).or_else(|| self.sift(frame, call, &state));
                    followed.unwrap_or_else(|| self.outside(frame, call, state))
                }
            },
        };
        if event.is_nothing() {
            return states;
        }
        let completed = states.into_iter().flat_map(|mut state| {
            if state.leaving == leaving {
                return self.complete(call, &event, state);
            }
            self.threw(call, &event, &mut state);
            vec![state]
        });
        completed.collect()
    }

    /// The callback of a library's call that always runs it, if that matters here.
    fn sure_callback(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let callback = call::callback(call.node).filter(|it| it.is(Kind::Function) && self.matters(call.at(*it)));
        let is_subject = || self.rule.needs_completion() && self.rule.subject.matches(self.context.view, call);
        callback.and_then(|_| self.context.view.sure_callback(call)).filter(|_| !is_subject())
    }

    fn run_sure_callback(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: &State) -> Option<Vec<State>> {
        let callback = self.sure_callback(call)?;
        self.invoke_callback(frame, call, callback, Value::UNKNOWN, state)
    }

    /// A call that is not followed.
    fn outside(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: State) -> Vec<State> {
        let remainder = (!frame.edges.is_complete(call.node)).then_some(None);
        let targets: Vec<_> = frame.edges.callees(call.node).map(Some).chain(remainder).collect();
        self.unfollowed(frame, call, &targets, state)
    }

    /// The states after a call has gone to any of some targets that are not followed. `None` is outside code.
    pub(super) fn unfollowed(
        &mut self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        targets: &[Option<NodePtr>],
        state: State,
    ) -> Vec<State> {
        let mut ways = Vec::new();
        for target in targets {
            let way = target.map(|target| self.context.view.failure(target));
            ways.extend(Some(way).filter(|way| !ways.contains(way)));
        }
        ways.into_iter().flat_map(|way| self.pass_over(frame, call, way, state.clone())).collect()
    }

    /// `helper` tells how the target fails, if it is the repository's.
    fn pass_over(
        &mut self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        helper: Option<Option<Failure>>,
        mut state: State,
    ) -> Vec<State> {
        let known = call::known(call.node);
        let operands = || {
            call::receiver(call.node)
                .into_iter()
                .chain(call::arguments(call.node))
                .map(|each| call.at(call::value_of(each)))
        };
        let source =
            operands().map(|each| state.value(each)).find(|value| value.mark == Mark::Result).unwrap_or_default();
        let (mut value, mut throws) =
            (source.derived(if call.has(Flags::CONSTRUCTS) { Truth::Truthy } else { Truth::Unknown }), false);
        match (known, helper, frame.edges.unparsed(call.node)) {
            (_, None, Some(file))
                if self.context.may_hide(Interest { matchers: &self.matchers, kind: Sought::Sure }, file, None) =>
            {
                Breach::doubtful(vec![call.ptr()], Doubt::Unparsed(file)).add_to(&mut frame.breaches);
                return Vec::new();
            }
            (_, Some(failure), _) => match failure {
                Some(Failure::Throws) => throws = true,
                Some(Failure::ReturnsError) => value.truth = Truth::Err,
                None => {}
            },
            (Some((Meaning::Fails, _)), ..) => throws = true,
            (Some((meaning, node)), ..) => {
                let operand = state.value(call.at(node));
                let fallback =
                    ast::Call::of(call).argument(0).map_or(Truth::No, |fallback| state.value(fallback).truth);
                value = if meaning == Meaning::Copies {
                    operand
                } else {
                    value.derived(operand.truth.after(meaning, fallback))
                };
                if meaning == Meaning::Unwraps {
                    self.heed_test(call.at(node), operand.truth.succeeded().is_some(), &mut state);
                    throws = operand.truth.succeeded() == Some(false);
                }
            }
            _ => {}
        }
        if throws {
            state.leaving = Leaving::Thrown(call.ptr());
            return vec![state];
        }
        let may_throw = frame.in_try
            && !matches!(known, Some((Meaning::Logs | Meaning::IsPresent, _)))
            && !self.feeds_the_guard(frame, call);
        let unwinding = (may_throw && state.leaving != Leaving::Unwinding)
            .then(|| State { leaving: Leaving::Unwinding, ..state.clone() });
        if known.is_none_or(|(meaning, _)| matches!(meaning, Meaning::Appends | Meaning::Runs)) {
            let is_instance = instance_test(call, &state);
            operands().for_each(|operand| state.expose(operand));
            if let Some((Meaning::Appends, changed)) = known
                && state.value(call.at(changed)).mark == Mark::Argument
            {
                state.bind(call.at(changed), Value::UNKNOWN);
            }
            value.truth = is_instance.unwrap_or(value.truth);
            note_complaint(call, &mut state);
        }
        state.hold(call.node, value);
        std::iter::once(state).chain(unwinding).collect()
    }

    /// Working out the arguments of a required call is part of running it.
    fn feeds_the_guard(&self, frame: &Frame<'a>, call: NodeRef<'a>) -> bool {
        let mut outer = call.ancestors().take_while(|each| !each.is(Kind::Block));
        !self.rule.needs_completion()
            && outer.any(|each| each.is(Kind::Call) && self.event(frame, call.at(each)).is_guard())
    }

    /// Runs a function that goes to code which may call it or not. Only what it may do wrong counts.
    pub(super) fn hand_over(&mut self, frame: &mut Frame<'a>, code: NodeRef<'a>, state: State) -> Vec<State> {
        let functions: Vec<Callable<'a>> = match self.function_value(frame, code, &state) {
            Some(function) => vec![function],
            None => frame.edges.handed_on(code.node).map(|function| (self.context.view.code(function), 0)).collect(),
        };
        let is_one_of_several = functions.len() > 1 || code.is(Kind::Call);
        functions.into_iter().fold(vec![state], |states, function| {
            states
                .into_iter()
                .flat_map(|state| self.hand_over_one(frame, code, function, is_one_of_several, state))
                .collect()
        })
    }

    fn hand_over_one(
        &mut self,
        frame: &mut Frame<'a>,
        code: NodeRef<'a>,
        (function, unwrapped): Callable<'a>,
        is_one_of_several: bool,
        state: State,
    ) -> Vec<State> {
        let taker = call::taking(code.node).map(|call| code.at(call));
        let is_run_elsewhere = match code.kind() {
            Kind::Function => {
                let is_target = |kind: EdgeKind| matches!(kind, EdgeKind::Call(target) | EdgeKind::Value(target) if target == code.ptr());
                let is_used =
                    frame.edges.iter().any(|edge| is_target(edge.kind) && !code.contains(code.at_id(edge.at).node));
                function::is_unit(code.node) || (is_used && function::wrappers(code.node).is_empty())
            }
            _ => {
                let is_entry_point = function::is_unit(function.node)
                    && !self.context.scope.is_selective()
                    && self.context.scope.covers(self.context.view, function);
                !uphold_semantic::names::is_handed_on(code.node)
                    || (is_entry_point && frame.edges.handed_on(code.node).next().is_some())
            }
        };
        let is_followed = taker.filter(|_| !is_one_of_several).is_some_and(|call| {
            is_link(call.node) && call::meaning(call.node) != Some(Meaning::Preserves)
                || self.takes_callbacks(frame, call)
                || self.sure_callback(call) == Some(code)
        });
        let is_a_needless_default = taker.is_some_and(|call| match builtin(call) {
            Some((Builtin::OrElse, operands)) => state.value(operands[0]).truth.succeeded() == Some(true),
            _ => false,
        });
        if is_run_elsewhere
            || is_followed
            || is_a_needless_default
            || (unwrapped == BARE || unwrapped == 0) && !self.matters(function)
        {
            return vec![state];
        }
        let is_synchronous =
            taker.is_some_and(|call| matches!(call::meaning(call.node), Some(Meaning::Iterates | Meaning::Maps)));
        let list =
            taker.filter(|_| is_synchronous && self.rule.needs_completion()).and_then(|it| call::receiver(it.node));
        let item = function::parameters(function.node).next().map(|it| function.at(ast::Param::of(it).target()));
        let Some((list, item)) = list.zip(item) else {
            return self.run_detached(frame, code, (function, unwrapped), is_synchronous, state);
        };
        for passed in self.with_item(frame, code.at(list), item, state.clone()) {
            self.run_detached(frame, code, (function, unwrapped), true, passed);
        }
        vec![state]
    }
}

/// The answer of a call such as `isinstance`, where a helper has just made the object.
fn instance_test(call: NodeRef<'_>, state: &State) -> Option<Truth> {
    let test = call.language().data().words.instance_test.as_deref().filter(|it| *it == call::callee(call.node).text());
    let [object, class] = test.map(|_| [0, 1].map(|position| call.at(call::argument(call.node, position))))?;
    state.value(object).constant()?.is_instance_of(class).map(|answer| Some(answer).into())
}

/// Notes that a list has an item, where a path adds one after a guard has come out the wrong way.
fn note_complaint(call: NodeRef<'_>, state: &mut State) {
    if !matches!(state.hint, Some((_, Hint::WrongWay))) {
        return;
    }
    let Some((Meaning::Appends, list)) = call::known(call.node) else { return };
    let adds_one = call::arguments(call.node)
        .all(|it| matches!(it.kind(), Kind::String | Kind::Template | Kind::Record) || call::makes_an_object(it));
    if adds_one && list.is(Kind::Name) {
        state.bind(call.at(list), Value::UNKNOWN.with_constant(Constant::Filled));
    }
}
