//! Calls: helpers and callbacks are run in place, and the others are effects.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Builtin, Flags, Kind, Meaning};

use super::effects::name_of;
use super::expressions::slot_of;
use super::library::builtin;
use super::run::{Frame, Leaving, Runner, Slot, State};
use super::{Region, Usage};
use crate::behaviour::is_tested;
use crate::symbolic::{Formula, Head, TermId};

/// A call's value, and the part of the state in which it throws instead.
pub(super) type Called = (TermId, Option<State>);

impl<'a> Runner<'_, 'a> {
    /// Gives the part of the state in which the call throws. The rest holds its value.
    pub(super) fn call(&mut self, call: NodeRef<'a>, state: &mut State) -> Option<State> {
        if self.never_returns(call) {
            return Some(self.fail(call, Formula::TRUE, state));
        }
        self.source_map.points.push((call.ptr(), state.path));
        let callee = self.value(call.at(call::callee(call.node)), state);
        let closure =
            self.closure(callee).filter(|it| !self.leaves_out(*it) || self.may_follow(call::callee(call.node)));
        let helper = closure.or_else(|| self.helper(call)).filter(|it| !self.is_running(*it));
        let (value, thrown) = match helper {
            Some(helper) => self.follow(call, helper, state),
            None => {
                let known = self.library_call(call, state).inspect(|&(value, _)| self.note_step(call, value, state));
                let (value, thrown) = known.unwrap_or_else(|| self.outside_call(call, state));
                let lost = self.run_other_callbacks(call, state);
                let thrown = self.either(thrown, lost);
                let is_silent = builtin(call).is_some() || call.has(Flags::CONSTRUCTS);
                let own = (is_silent && self.is_attempted(call, state)).then(|| self.may_throw(call, state));
                (value, self.either(thrown, own))
            }
        };
        // A promise is true, whatever it comes to.
        let is_a_tested_promise = helper.is_some_and(|it| it.has(Flags::ASYNC)) && is_tested(call.node);
        let value = if is_a_tested_promise && !self.is_verbatim() { self.space.boolean(Formula::TRUE) } else { value };
        self.note_origin(value, call);
        state.slots.insert(Slot::Temporary(call.ptr()), value);
        match thrown {
            Some(lost) if self.is_detached(call, helper) || self.is_forgiven(call) => {
                state.path = self.space.formulas.or(state.path, lost.path);
                None
            }
            thrown => thrown,
        }
    }

    /// The function in whose place a call is run.
    pub(super) fn helper(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let (view, focus, name) = (self.view, self.focus, ast::last_name(call::callee(call.node)));
        if !self.may_follow(call::callee(call.node)) {
            return None;
        }
        let meaning = call::meaning(call.node);
        let is_preferred = || focus.preferred.iter().any(|&it| function::name(view.code(it).node) == name);
        let is_method = call::receiver(call.node).is_some();
        let may_guess =
            || is_method && meaning.is_none() && builtin(call).is_none() && (focus.guesses_methods || is_preferred());
        let targets = match view.bodies(call) {
            _ if meaning == Some(Meaning::Logs) => return None,
            none if none.is_empty() && may_guess() => view.likely_targets(call),
            known => known,
        };
        let is_only = targets.len() == 1;
        let target = targets.into_iter().find(|target| is_only || focus.preferred.contains(&target.ptr()))?;
        (target.size() <= focus.max_size || focus.expanded.contains(&target.ptr())).then_some(target)
    }

    /// Whether the caller goes on without learning how a call ends.
    fn is_detached(&self, call: NodeRef<'a>, helper: Option<NodeRef<'a>>) -> bool {
        let is_async = |function: NodeRef<'a>| function.is(Kind::Function) && function.has(Flags::ASYNC);
        let starts_only = || {
            helper.is_some_and(is_async)
                || builtin(call).is_some_and(|(builtin, _)| builtin == Builtin::Detaches)
                || (call::meaning(call.node) == Some(Meaning::Iterates)
                    && ast::Call::of(call).arguments().any(is_async))
        };
        call.parent().is_some_and(|parent| parent.is(Kind::Spawn)) || (ast::is_statement(call.node) && starts_only())
    }

    /// Whether a `.catch(…)` that can return takes the failure of a call.
    fn is_forgiven(&self, call: NodeRef<'a>) -> bool {
        let mut links = std::iter::successors(call::chained(call.node), |link| call::chained(*link));
        let handler = links.find(|link| call::meaning(*link) == Some(Meaning::Catches));
        let handler = handler.and_then(|link| call::arguments(link).next());
        handler.is_some_and(|it| !it.is(Kind::Function) || self.view.failure(call.at(it).ptr()).is_none())
    }

    pub(super) fn closure_term(&mut self, function: NodeRef<'a>) -> TermId {
        let number = self.closures.iter().position(|known| *known == function).unwrap_or_else(|| {
            self.closures.push(function);
            self.closures.len() - 1
        });
        self.space.term(Head::Closure(number), "", [])
    }

    pub(super) fn closure(&self, value: TermId) -> Option<NodeRef<'a>> {
        if let Head::Closure(number) = self.space[value].head { Some(self.closures[number]) } else { None }
    }

    fn is_running(&self, function: NodeRef<'a>) -> bool {
        self.frames.iter().any(|frame| frame.function == function)
    }

    fn follow(&mut self, call: NodeRef<'a>, helper: NodeRef<'a>, state: &mut State) -> Called {
        let mut start = state.clone();
        self.pass_arguments(call, helper, state, &mut start);
        let mut frame = self.frame(call, helper, self.usage(call), state);
        frame.regions.extend((frame.usage == Usage::Operand).then(|| Region::Query(name_of(call.node))));
        let (value, thrown) = self.enter(frame, start, state);
        let is_macro_exit = function::is_macro(helper.node) && self.space[value].head == Head::Error;
        match thrown {
            None if is_macro_exit => (value, Some(self.fail(call, Formula::TRUE, state))),
            _ if helper.has(Flags::CONSTRUCTS) => (self.object_of(call, state), thrown),
            _ => (value, thrown),
        }
    }

    fn pass_arguments(&mut self, call: NodeRef<'a>, helper: NodeRef<'a>, state: &State, start: &mut State) {
        let bound = call::bind(call.node, helper.node);
        let passed = bound.iter().find(|(_, parameter)| parameter.has(Flags::RECEIVER)).map(|(argument, _)| *argument);
        let object = passed.or(call::receiver(call.node)).map(|object| self.value(call.at(object), state));
        let is_foreign = |object: &TermId| self.space[*object].head != Head::Receiver && !helper.has(Flags::STATIC);
        if let Some(object) = object.filter(is_foreign).filter(|_| function::owner(helper.node).is_some()) {
            self.bind_receiver(helper, object, start);
        }
        // A decorator that passes on whatever it got leaves the function's parameters as its callers gave them.
        let is_bound = |parameter: &ast::Param<NodeRef<'a>>| {
            slot_of(parameter.target()).is_some_and(|slot| state.slots.contains_key(&slot))
        };
        let forwards = call::arguments(call.node).any(|argument| argument.is(Kind::Spread));
        let parameters = function::parameters(helper.node).map(|each| ast::Param::of(helper.at(each)));
        for parameter in parameters.filter(|parameter| !(forwards && is_bound(parameter))) {
            let given = bound.iter().filter(|(_, each)| *each == parameter.node);
            let values: Vec<TermId> = given.map(|(it, _)| self.value(call.at(call::value_of(*it)), state)).collect();
            let value = match (&values[..], parameter.default()) {
                _ if parameter.has(Flags::REST) => self.space.list(values),
                (&[value, ..], _) => value,
                ([], Some(default)) => self.value(default, state),
                ([], None) => self.space.null(),
            };
            self.bind(parameter.target(), value, start);
        }
    }

    /// Makes a method's own object, and the fields that it names without one, stand for those of another.
    fn bind_receiver(&mut self, method: NodeRef<'a>, object: TermId, start: &mut State) {
        let fields = function::class_of(method.node).into_iter().flat_map(|class| ast::Class::of(class).members());
        let fields = fields.filter_map(ast::Let::cast).filter(|field| !field.has(Flags::STATIC));
        let fields: Vec<&str> = fields.map(|field| field.target().text()).collect();
        for name in method.descendants().filter(|each| each.is(Kind::Name)).map(|each| method.at(each)) {
            let is_field = name.language().data().implicit_receiver && slot_of(name).is_none();
            if crate::names::is_receiver(name) {
                start.slots.insert(Slot::Alias(name.ptr()), object);
            } else if is_field && fields.contains(&name.text()) {
                start.slots.insert(Slot::Alias(name.ptr()), self.space.member(object, name.text()));
            }
        }
    }

    fn frame(&mut self, call: NodeRef<'a>, function: NodeRef<'a>, usage: Usage, state: &State) -> Frame<'a> {
        Frame { function, call: Some(call), usage, regions: self.regions(call, state) }
    }

    /// Runs a function from `start`, and leaves in `state` the part that returns.
    fn enter(&mut self, frame: Frame<'a>, start: State, state: &mut State) -> Called {
        let (mut value, mut thrown) = (self.space.null(), None);
        let before = state.clone();
        state.path = Formula::FALSE;
        for mut after in self.run(frame.function, Some(frame), State { leaving: Leaving::No, ..start }) {
            let outcome = after.slots.remove(&Slot::Outcome);
            after.slots.retain(|slot, _| matches!(slot, Slot::Place(_)) || before.slots.contains_key(slot));
            after.slots.extend(before.slots.get(&Slot::Outcome).map(|&own| (Slot::Outcome, own)));
            if after.leaving == Leaving::Thrown {
                after.slots.extend(outcome.map(|what| (Slot::Outcome, what)));
                thrown = Some(after);
            } else {
                value = outcome.unwrap_or(value);
                *state = State { leaving: before.leaving, ..after };
            }
        }
        (value, thrown)
    }

    /// Runs the callback of a library's call on one value, where a condition holds.
    pub(super) fn call_back(&mut self, site: Callback<'a>, when: Formula, given: TermId, state: &mut State) -> Called {
        let mut running = self.split(state, when);
        let called = if running.path.is_possible() && !self.is_running(site.function) {
            let mut start = running.clone();
            if let Some(parameter) = function::parameters(site.function.node).next() {
                self.bind(ast::Param::of(site.function.at(parameter)).target(), given, &mut start);
            }
            let mut frame = self.frame(site.call, site.function, site.usage, &running);
            frame.regions.extend(site.region);
            self.enter(frame, start, &mut running)
        } else {
            (given, None)
        };
        *state = self.merge(running, state.clone());
        called
    }

    fn object_of(&mut self, call: NodeRef<'a>, state: &State) -> TermId {
        let made = self.opaque_call(call, state);
        if self.is_verbatim() {
            return made;
        }
        self.space.term(Head::Code(Kind::Record), "", [made, made])
    }

    pub(super) fn opaque_call(&mut self, call: NodeRef<'a>, state: &State) -> TermId {
        let object = self.object(call, state).unwrap_or_else(|| self.space.leaf(Kind::Missing, ""));
        let is_verbatim = self.is_verbatim();
        let arguments = call::arguments(call.node).map(|each| if is_verbatim { each } else { call::value_of(each) });
        let arguments = arguments.map(|each| self.value(call.at(each), state));
        let parts = Vec::from_iter(std::iter::once(object).chain(arguments));
        self.space.term(Head::Code(Kind::Call), &name_of(call.node), parts)
    }

    /// What a method is called on, unless that is the summarised method's own object.
    pub(super) fn object(&mut self, call: NodeRef<'a>, state: &State) -> Option<TermId> {
        let object = self.value(call.at(call::receiver(call.node)?), state);
        (self.space[object].head != Head::Receiver).then_some(object)
    }

    /// A callback is taken to run, and stands for its result. A handler of failures is left out.
    pub(super) fn outside_call(&mut self, call: NodeRef<'a>, state: &mut State) -> Called {
        let (mut thrown, name) = (None, name_of(call.node));
        let is_handler = call::meaning(call.node) == Some(Meaning::Catches);
        let callbacks = ast::Call::of(call).arguments().filter(|each| each.is(Kind::Function) && !is_handler);
        for function in Vec::from_iter(callbacks.filter(|each| !self.leaves_out(*each))) {
            let given = self.object(call, state).unwrap_or_else(|| self.space.term(Head::Global, &name, []));
            let site =
                Callback { call, function, usage: self.usage(call), region: Some(Region::Callback(name.clone())) };
            let (result, lost) = self.call_back(site, Formula::TRUE, given, state);
            state.slots.insert(Slot::Temporary(function.ptr()), result);
            thrown = self.either(thrown, lost);
        }
        let value =
            if call.has(Flags::CONSTRUCTS) { self.object_of(call, state) } else { self.opaque_call(call, state) };
        let own = self.note_call(call, value, state);
        (value, self.either(thrown, own))
    }

    pub(super) fn either(&mut self, one: Option<State>, other: Option<State>) -> Option<State> {
        match (one, other) {
            (Some(one), Some(other)) => Some(self.merge(one, other)),
            (one, other) => one.or(other),
        }
    }
}

/// A function that is handed to a library's call.
pub(super) struct Callback<'a> {
    pub call: NodeRef<'a>,
    pub function: NodeRef<'a>,
    pub usage: Usage,
    pub region: Option<Region>,
}
