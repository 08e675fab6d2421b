//! Decides which calls and callbacks are followed, and what each is told of its arguments.

use uphold_db::NodeRef;
use uphold_semantic::matching::Arguments;
use uphold_semantic::names::is_receiver;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::helpers::Callable;
use super::state::{Leaving, State};
use super::value::{BARE, Mark, Truth, Value};
use super::walk::Frame;
use super::{Goal, Helpers, Walker, dispatch, unmet};
use crate::clauses::context::{Interest, MAX_CHAIN, Route, Sought};
use crate::clauses::wrapping::Wrapping;

impl<'a> Walker<'_, 'a> {
    pub(super) fn matters(&self, function: NodeRef<'a>) -> bool {
        let reaches = || self.reaches(Sought::Either, function);
        match self.helpers {
            _ if self.entrance.handover.as_ref().is_some_and(|it| it.is_decided_in(function)) => true,
            _ if function::is_macro(function.node) && function.descendants().any(function::leaves_the_user) => true,
            _ if !function::is_unit(function.node) => reaches(),
            Helpers::All | Helpers::NearGuards(_) => reaches(),
            Helpers::Unbalanced => self.rule.is_unbalanced(self.context, function.ptr()),
            Helpers::Closures => false,
        }
    }

    /// A helper that meets its own obligations can only matter to a path that has one.
    fn matters_now(&self, function: NodeRef<'a>, state: &State) -> bool {
        let is_irrelevant = || {
            matches!((&self.rule.goal, self.helpers), (Goal::After { .. }, Helpers::All))
                && state.facts.is_empty()
                && function::is_unit(function.node)
                && !function::is_macro(function.node)
                && !self.rule.is_unbalanced(self.context, function.ptr())
        };
        self.matters(function) && !is_irrelevant()
    }

    /// Whether a helper that reaches no match is still followed, for what is known of its arguments.
    fn may_go_aside(&mut self, start: &State) -> bool {
        const MAX_DETOUR: usize = 3;
        let has_a_mark = start.slots.iter().any(|(_, value)| value.mark != Mark::None);
        self.summaries.detour() < if has_a_mark { MAX_CHAIN / 2 } else { MAX_DETOUR } && self.summaries.has_room()
    }

    fn reaches(&self, kind: Sought, function: NodeRef<'a>) -> bool {
        let (subject, others) = self.matchers.split_at(1);
        let [subject, others] = [subject, others].map(|matchers| Interest { matchers, kind });
        (!self.rule.subject.is_empty() && self.context.reaches(subject, function.ptr()))
            || match self.helpers {
                Helpers::NearGuards(depth) => self.context.reaches_within(others, function, depth),
                _ => self.context.by(Route::Sure).reaches(others, function.ptr()),
            }
    }

    /// Whether a path has done all that the clause asks, so that nothing it goes on to call can break it.
    pub(super) fn is_safe_from_here(&self, state: &State) -> bool {
        !state.facts.is_empty()
            && !state.heed.has_failed()
            && !matches!(self.rule.goal, Goal::After { .. })
            && self.shared_variables.is_empty()
    }

    /// The function that an expression holds, if it is surely one of the repository's.
    pub(super) fn function_value(&self, frame: &Frame<'a>, code: NodeRef<'a>, state: &State) -> Option<Callable<'a>> {
        let mut handed_on = frame.edges.handed_on(code.node);
        match (handed_on.next().filter(|_| handed_on.next().is_none() && !code.is(Kind::Call)), code.kind()) {
            (Some(target), _) => Some((self.context.view.code(target), 0)),
            (_, Kind::Function) => Some((code, if function::name(code.node).is_some() { 0 } else { BARE })),
            (_, Kind::Name) if !state.slots.is_empty() => match state.value(code).mark {
                Mark::Function { function, unwrapped } => Some((self.context.view.code(function), unwrapped)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a call goes to a helper, which then shows when its callbacks run.
    pub(super) fn takes_callbacks(&self, frame: &Frame<'a>, call: NodeRef<'a>) -> bool {
        let is_taken_by = |helper| self.is_taken_by(frame, call, self.context.view.code(helper));
        frame.edges.is_complete(call.node) && frame.edges.callees(call.node).all(is_taken_by)
    }

    fn is_taken_by(&self, frame: &Frame<'a>, call: NodeRef<'a>, helper: NodeRef<'a>) -> bool {
        let is_plain = |(_, parameter): &(Node<'a>, Node<'a>)| {
            !parameter.has(Flags::REST) && ast::Param::of(*parameter).target().is(Kind::Name)
        };
        let bound = call::bind(call.node, helper.node);
        // A helper that makes a new function of its callback is a wrapper, whose result is called elsewhere.
        let returns_one = |each: Node<'a>| {
            ast::Return::cast(each)
                .and_then(ast::Return::value)
                .is_some_and(|it| matches!(it.kind(), Kind::Function | Kind::Name))
        };
        let is_wrapper = || {
            !ast::is_statement(call.node)
                && helper.descendants().any(returns_one)
                && Wrapping::of(self.context.view, call).is_some()
        };
        self.event(frame, call).is_nothing()
            && bound.len() == call::arguments(call.node).count()
            && bound.iter().all(is_plain)
            && !is_wrapper()
    }

    /// Follows a call into each of its targets that could matter. `None` if there is no such target.
    pub(super) fn invoke(&mut self, frame: &mut Frame<'a>, call: NodeRef<'a>, state: &State) -> Option<Vec<State>> {
        if self.is_safe_from_here(state) {
            return None;
        }
        let (callee, edges) = (call.at(call::callee(call.node)), frame.edges.clone());
        let held = self
            .function_value(frame, callee.at(ast::root_of(callee.node)), state)
            .filter(|_| !callee.is(Kind::Function));
        if let Some(held) = held.filter(|_| callee.is(Kind::Name) || edges.callees(call.node).next().is_none()) {
            return self.invoke_one(frame, call, held, true, state);
        }
        let targets = self.targets(frame, call, state);
        let are_told_apart = dispatch::are_told_apart(call, &targets);
        let (mut states, mut unfollowed) = (None::<Vec<State>>, Vec::new());
        for target in targets {
            let Some(mut own) = self.invoke_one(frame, call, (self.context.view.code(target), 0), false, state) else {
                unfollowed.push(Some(target));
                continue;
            };
            own.iter_mut().filter(|_| are_told_apart).for_each(|it| dispatch::note_target(call, target, it));
            states.get_or_insert_default().extend(own);
        }
        let mut states = states?;
        for target in unfollowed.extract_if(.., |_| are_told_apart).flatten() {
            let mut state = state.clone();
            dispatch::note_target(call, target, &mut state);
            states.extend(self.unfollowed(frame, call, &[Some(target)], state));
        }
        unfollowed.extend((!edges.is_complete(call.node)).then_some(None));
        states.extend(self.unfollowed(frame, call, &unfollowed, state.clone()));
        Some(states)
    }

    /// Runs a method that the language calls by itself. Unless that `is_sure`, it may as well not run.
    pub(super) fn run_implicitly(
        &mut self,
        frame: &mut Frame<'a>,
        at: NodeRef<'a>,
        method: NodeRef<'a>,
        is_sure: bool,
        state: State,
    ) -> Vec<State> {
        if self.is_safe_from_here(&state) || !self.matters(method) {
            return vec![state];
        }
        let summary = self.enter(frame, method, State::default(), &state, Vec::new());
        let mut states = self.resume(frame, at, method, &summary, &state);
        if !(at.is(Kind::Member) || (at.is(Kind::Name) && method.has(Flags::GETTER))) {
            let own = state.value(at);
            states.iter_mut().filter(|it| it.leaving == Leaving::No).for_each(|it| it.hold(at.node, own));
        }
        states.extend((!is_sure).then_some(state));
        states
    }

    fn invoke_one(
        &mut self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        target: Callable<'a>,
        is_held: bool,
        state: &State,
    ) -> Option<Vec<State>> {
        let mut start = State::default();
        let function = self.unwrap(target, &mut start);
        let mut carries_something = is_held;
        let mut passed = Vec::new();
        for (argument, parameter) in call::bind(call.node, function.node) {
            let given = call.at(call::value_of(argument));
            let callback = self.function_value(frame, given, state).filter(|(callback, unwrapped)| {
                (self.matters(*callback) || (1..BARE).contains(unwrapped)) && self.takes_callbacks(frame, call)
            });
            let value = match callback {
                Some((callback, unwrapped)) => {
                    Value { truth: Truth::Truthy, mark: Mark::Function { function: callback.ptr(), unwrapped } }
                }
                None => self.passed_value(state.value(given), argument, parameter),
            };
            carries_something |=
                value.truth != Truth::Unknown || !matches!(value.mark, Mark::None | Mark::Argument | Mark::Packed);
            function::parameter_names(parameter).for_each(|name| {
                let is_whole = name == ast::Param::of(parameter).target();
                // `helper({ query })` fills `function helper({ query })` field by field.
                let field = given
                    .children()
                    .find(|pair| pair.is(Kind::Pair) && name.parent().and_then(ast::key_text) == ast::key_text(*pair));
                let value = if is_whole {
                    value
                } else {
                    field.map_or(value.derived(Truth::Unknown), |pair| {
                        self.passed_value(state.value(call.at(pair)), pair, parameter)
                    })
                };
                start.bind(function.at(name), value);
            });
            if !argument.is(Kind::Spread) && !parameter.has(Flags::REST) {
                passed.push((
                    function.at(ast::Param::of(parameter).target()).ptr(),
                    Arguments::Passed(&self.passed).passed(given).unwrap_or(given),
                ));
            }
        }
        let has_callback = is_held || start.slots.iter().any(|(_, value)| matches!(value.mark, Mark::Function { .. }));
        let is_followed =
            self.matters_now(target.0, state) || (carries_something && (has_callback || self.may_go_aside(&start)));
        if !is_followed {
            return None;
        }
        let needs_code = !self.shared_variables.is_empty() || self.reaches(Sought::Conditional, target.0);
        if !needs_code || self.summaries.is_active(function.ptr()) {
            passed.clear();
        }
        if needs_code && self.rule.needs_completion() {
            passed.extend(self.returned_as(call));
            passed.extend(
                self.object_of(call)
                    .filter(|_| !self.summaries.is_active(function.ptr()))
                    .map(|it| (function.ptr(), it)),
            );
        }
        let (arguments, outer) = (passed.iter().map(|(_, given)| self.term(*given)).collect(), self.passed.len());
        self.passed.extend(passed);
        let summary = self.enter(frame, function, start, state, arguments);
        self.passed.truncate(outer);
        Some(self.resume(frame, call, function, &summary, state))
    }

    /// The variable whose method a call runs, as the outermost caller knows it.
    fn object_of(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let passed = Arguments::Passed(&self.passed);
        let Some(object) = call::receiver(call.node).map(|it| call.at(it)) else {
            return passed.object_of(call).filter(|_| call.language().data().implicit_receiver);
        };
        if is_receiver(object) {
            return passed.object_of(call);
        }
        let root = call.at(ast::root_of(object.node));
        let is_local = root.is(Kind::Name)
            && !is_receiver(root)
            && call.outline.variable(root.node).is_some_and(ast::Variable::is_local);
        (is_local && matches!(self.rule.goal, Goal::OnlyIf(_))).then(|| passed.passed(object).unwrap_or(object))
    }

    /// What a helper knows of an argument. A literal says nothing: a flag that could skip a guard is a fault,
    /// whatever today's callers pass.
    fn passed_value(&self, value: Value, argument: Node<'a>, parameter: Node<'a>) -> Value {
        let is_wanted = matches!(&self.rule.goal, Goal::Require { unchanged, .. } if unchanged.iter().any(|name| name == ast::Param::of(parameter).target().text()));
        let mark = match value.mark {
            Mark::Argument | Mark::Packed if parameter.has(Flags::REST) => Mark::Packed,
            Mark::Packed
                if is_wanted
                    && (argument.is(Kind::Spread)
                        || argument.parent().is_some_and(|call| call::receiver(call).is_some())) =>
            {
                Mark::Argument
            }
            Mark::Argument if !argument.is(Kind::Spread) => Mark::Argument,
            Mark::Result => Mark::Result,
            _ => Mark::None,
        };
        let is_computed = !matches!(call::value_of(argument).kind(), Kind::Bool | Kind::Null | Kind::Name)
            && matches!(value.truth, Truth::True | Truth::False);
        let is_outcome = matches!(value.truth, Truth::Yes | Truth::No | Truth::Ok(_) | Truth::Err) || is_computed;
        Value { truth: if is_outcome && !argument.is(Kind::Spread) { value.truth } else { Truth::Unknown }, mark }
    }

    /// Runs the callback of a `.then` or `.catch`, whose result becomes that of `call`.
    pub(super) fn invoke_callback(
        &mut self,
        frame: &mut Frame<'a>,
        call: NodeRef<'a>,
        callback: NodeRef<'a>,
        given: Value,
        state: &State,
    ) -> Option<Vec<State>> {
        let mut start = State::default();
        let function = self.unwrap(self.function_value(frame, callback, state)?, &mut start);
        let first = function::parameters(function.node).next().map(|it| function.at(ast::Param::of(it).target()));
        first.into_iter().for_each(|name| start.bind(name, given));
        let passed = first.and_then(|name| Arguments::Passed(&self.passed).passed_for(name.ptr()));
        let arguments = Vec::from_iter(passed.map(|it| self.term(it)));
        let summary = self.enter(frame, function, start, state, arguments);
        Some(self.resume(frame, call, function, &summary, state))
    }

    /// Runs a function whose result nobody here sees.
    pub(super) fn run_detached(
        &mut self,
        frame: &mut Frame<'a>,
        at: NodeRef<'a>,
        callable: Callable<'a>,
        is_synchronous: bool,
        state: State,
    ) -> Vec<State> {
        let mut start = State::default();
        let function = self.unwrap(callable, &mut start);
        let in_try = std::mem::replace(&mut frame.in_try, false);
        let summary = self.enter(frame, function, start, &state, Vec::new());
        frame.in_try = in_try;
        let mut states = self.resume(frame, at, function, &summary, &state);
        states.retain(|after| {
            matches!(self.rule.goal, Goal::After { .. }) && is_synchronous && after.leaving == state.leaving
        });
        if matches!(self.rule.goal, Goal::After { .. }) && !is_synchronous {
            let mut breaches = Vec::new();
            summary.outcomes.iter().filter(|it| self.rule.minds(it)).for_each(|outcome| unmet(outcome, &mut breaches));
            breaches.iter().for_each(|breach| self.seen_from(frame, at, function, breach).add_to(&mut frame.breaches));
        }
        states.push(state);
        states
    }
}
