//! Moves states through one function's graph until nothing new turns up.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{NodeRef, hash_of};
use uphold_semantic::calls::{EdgeKind, Edges};
use uphold_semantic::cfg::{BlockId, Cfg, End, Step};
use uphold_syntax::ast::function::Stage;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node, Scoping};

use super::events::Roles;
use super::heeding::{Heed, note_work, settle_in_helper};
use super::promises::joined;
use super::state::{Fact, Leaving, Slot, State};
use super::value::{Truth, Value};
use super::{Goal, Walker};
use crate::clauses::breach::Breach;

/// More states than this at one block, with the same facts, become one.
pub(super) const MAX_STATES: usize = 12;

/// One run of one function.
pub struct Frame<'a> {
    pub function: NodeRef<'a>,
    pub edges: Arc<Edges>,
    pub roles: Roles,
    /// Whether a call here may throw: it is in a `try`, in this function or in a caller.
    pub in_try: bool,
    pub breaches: Vec<Breach>,
    /// The states in which a generator that is a resource lets its caller's block run.
    suspended: Vec<State>,
    /// In a filter around an action, the parameter that stands for the action.
    action: Option<Node<'a>>,
}

type Group = (BlockId, smallvec::SmallVec<[Fact; 1]>, (Heed, Leaving, Value));

#[derive(Default)]
struct Worklist {
    seen: FxHashMap<Group, Vec<State>>,
    pending: BTreeMap<BlockId, Vec<State>>,
}

impl Worklist {
    fn push(&mut self, block: BlockId, mut state: State) {
        let group = self.seen.entry((block, state.facts.clone(), state.course())).or_default();
        if group.iter().any(|known| known.covers(&state)) {
            return;
        }
        if group.len() >= MAX_STATES {
            group.iter().for_each(|known| state.weaken(known));
        }
        group.retain(|known| !state.covers(known));
        group.push(state.clone());
        let pending = self.pending.entry(block).or_default();
        pending
            .retain(|other| (&other.facts, other.course()) != (&state.facts, state.course()) || !state.covers(other));
        pending.push(state);
    }
}

impl<'a> Walker<'_, 'a> {
    /// The states in which a function can be left, and its breaches.
    pub(super) fn walk(
        &mut self,
        function: NodeRef<'a>,
        graph: &Cfg,
        start: State,
        in_try: bool,
    ) -> (Vec<State>, Vec<Breach>) {
        let mut frame = Frame {
            function,
            edges: if self.summaries.is_in_root() {
                self.context.root_edges(function)
            } else {
                self.context.edges(function)
            },
            roles: self.roles(function.file),
            in_try,
            breaches: Vec::new(),
            suspended: Vec::new(),
            action: self.rule.needs_completion().then(|| self.context.view.wrapped_action(function)).flatten(),
        };
        let (mut worklist, mut outcomes) = (Worklist::default(), Vec::<State>::new());
        worklist.push(0, start);
        while let Some((id, mut states)) = worklist.pending.pop_first().filter(|_| !self.summaries.is_lost()) {
            leave_if_cancelled();
            let block = &graph.blocks[id];
            frame.in_try = in_try || block.in_try;
            for &step in &block.steps {
                // A `finally` block runs whether or not the guard before it has completed.
                if self.rule.needs_completion() && block.on_throw != graph.blocks[0].on_throw {
                    frame.in_try |= matches!(step, Step::Eval(node) if precedes_finally(function.at_id(node).node));
                }
                self.fuel = self.fuel.saturating_sub(states.len());
                let mut next = Vec::with_capacity(states.len());
                for state in states.into_iter().filter(|_| self.fuel > 0).collect::<Vec<_>>() {
                    // A `finally` block runs while the function is already being left.
                    let leaving = state.leaving;
                    for mut after in self.step(&mut frame, step, state) {
                        let is_left_by_macro = matches!((step, after.leaving), (Step::Eval(_), Leaving::Returned(_)));
                        if after.leaving != leaving
                            && (is_left_by_macro
                                || matches!(after.leaving, Leaving::Thrown(_) | Leaving::Unwinding | Leaving::Failed))
                        {
                            after.slots.retain(|(slot, _)| !matches!(slot, Slot::Temporary(_)));
                            worklist.push(block.on_throw, after);
                        } else {
                            next.push(after);
                        }
                    }
                }
                states = thinned(next);
            }
            for state in states {
                match block.end {
                    End::Goto(next) => worklist.push(next, state),
                    End::Branch { test, yes, no }
                        if let Some(goes_on) = self.has_another_turn(&frame, test, &graph.blocks[yes], &state) =>
                    {
                        worklist.push(if goes_on { yes } else { no }, state)
                    }
                    End::Branch { test, yes, no } => {
                        for (outcome, state) in self.test(&mut frame, test, state) {
                            worklist.push(if outcome { yes } else { no }, state);
                        }
                    }
                    End::Exit => {
                        for mut state in self.run_later_filters(&mut frame, state) {
                            state.slots.clear();
                            if !outcomes.iter().any(|known| is_same(known, &state)) {
                                outcomes.push(state);
                            }
                        }
                    }
                }
            }
        }
        // Where such a filter ends without running the action, nothing follows.
        if frame.action.is_some() && !frame.suspended.is_empty() {
            outcomes.clear();
        }
        outcomes.append(&mut frame.suspended);
        if !self.summaries.is_in_root() {
            settle_in_helper(&mut outcomes);
        }
        (outcomes, frame.breaches)
    }

    fn step(&mut self, frame: &mut Frame<'a>, step: Step, mut state: State) -> Vec<State> {
        let code = |id| frame.function.at_id(id);
        match step {
            Step::Eval(node) => {
                let (node, leaving) = (code(node), state.leaving);
                let outer = self.passed.len();
                self.start_turns(node, &mut state);
                self.pass_item(node, &state);
                let states = self.evaluate(frame, node, state);
                self.passed.truncate(outer);
                return self.after_evaluating(frame, node, leaving, states);
            }
            Step::Bind { target, value: Some(value) }
                if code(target).is(Kind::List)
                    && call::meaning(ast::peel(code(value).node)) == Some(Meaning::Joins) =>
            {
                let (target, value) = (code(target), code(value));
                for (part, operand) in target.children().zip(joined(ast::peel(value.node))) {
                    let own = state.value(value.at(operand));
                    let own = if value.is(Kind::Propagate) { own.derived(own.truth.payload()) } else { own };
                    state.bind(target.at(part), own);
                }
            }
            Step::Bind { target, value } => {
                if !value.is_some_and(|value| is_a_choice(code(value).node)) {
                    note_work(code(target), &mut state);
                }
                self.overwrite(frame, code(target), value.map(code), &mut state);
                let value = value.map_or_else(|| before_assignment(code(target)), |value| state.value(code(value)));
                state.bind(code(target), value);
            }
            Step::BindItem { target, iterable } => {
                self.overwrite(frame, code(target), None, &mut state);
                state.bind(code(target), state.value(code(iterable)).derived(Truth::Unknown));
                self.take_turn(code(iterable), &mut state);
                if code(target).is(Kind::Name) {
                    return self.with_item(frame, code(iterable), code(target), state);
                }
            }
            Step::Carry { to, from } => {
                let is_result = is_a_choice(code(to).node) && code(to).parent().is_some_and(|it| it.is(Kind::Return));
                let value = state.value(code(from));
                state.hold(code(to).node, if is_result { self.with_constant(frame, code(from), value) } else { value });
                if is_a_choice(code(to).node) {
                    note_work(code(from), &mut state);
                }
            }
            Step::Decide { node, truth } => {
                let node = code(node);
                // Only a value that is used is worth keeping, and one that is tested has been by now.
                let is_tested = node.parent().is_some_and(|parent| {
                    let of_loop = || ast::Loop::cast(parent)?.condition();
                    ast::If::cast(parent).map(ast::If::condition).or_else(of_loop) == Some(node.node)
                });
                let carried = state.value(node);
                let known =
                    if carried.truth.is_true() == Some(truth) { carried } else { Truth::of_guard(truth).into() };
                state.hold(node.node, if is_tested { Value::UNKNOWN } else { known });
                self.decided(frame, node, truth, &mut state);
            }
            Step::Discard(node) => state.discard(code(node).node),
            Step::Defer(node) => state.set(Slot::Deferred(node), Truth::True.into()),
            Step::Return { at, value } => return self.leave(frame, code(at), value.map(code), state),
            Step::Throw(node) => {
                let node = code(node);
                let mut states = self.events(frame, node, state);
                states
                    .iter_mut()
                    .for_each(|state| (state.leaving, state.result) = (Leaving::Thrown(node.ptr()), Value::UNKNOWN));
                return states;
            }
            Step::Caught(_) => {
                (state.leaving, state.result) = (Leaving::No, Value::UNKNOWN);
                state.heed.has_thrown |=
                    !state.facts.is_empty() && matches!(self.rule.goal, Goal::Require { checked: true, .. });
            }
        }
        vec![state]
    }

    fn evaluate(&mut self, frame: &mut Frame<'a>, code: NodeRef<'a>, mut state: State) -> Vec<State> {
        if let Some(states) = self.at_handover(frame, code, &state) {
            return states;
        }
        let runs_action =
            |action: Node<'a>| code.descendants().any(|it| it.is(Kind::Name) && it.text() == action.text());
        if code.is(Kind::Call) && frame.action.is_some_and(runs_action) {
            frame.suspended.push(State { leaving: Leaving::Returned(code.ptr()), slots: Vec::new(), ..state.clone() });
        }
        match code.kind() {
            Kind::Call | Kind::Function if self.suspended_by(frame, code).is_some() => vec![state],
            Kind::Call => self.call(frame, code, state),
            Kind::Await => self.settle(frame, ast::Unary::of(code).operand(), code, state),
            // What follows the `yield` runs after the block, so it guards nothing in it.
            Kind::Yield if self.rule.needs_completion() && is_context_manager(frame.function.node) => {
                frame.suspended.push(State {
                    leaving: Leaving::Returned(code.ptr()),
                    slots: Vec::new(),
                    ..state.clone()
                });
                self.events(frame, code, state)
            }
            Kind::Propagate => {
                let operand = state.value(ast::Unary::of(code).operand());
                state.hold(code.node, operand.derived(operand.truth.payload()));
                vec![state]
            }
            Kind::Function | Kind::Name | Kind::Member | Kind::Index => {
                self.forget_assigned_by(frame, code, &mut state);
                let states = self.hand_over(frame, code, state);
                let states = Vec::from_iter(states.into_iter().flat_map(|state| self.resume_at(frame, code, state)));
                states.into_iter().flat_map(|state| self.events(frame, code, state)).collect()
            }
            _ => self.events(frame, code, state),
        }
    }

    /// Runs the filters that follow an action which has not failed, the last declared first.
    fn run_later_filters(&mut self, frame: &mut Frame<'a>, state: State) -> Vec<State> {
        let first = function::body(frame.function.node).and_then(|body| body.children().next());
        let has_ended_well = matches!(state.leaving, Leaving::No | Leaving::Returned(_));
        let Some(mark) = first.filter(|it| has_ended_well && function::is_place_of_filters(*it)) else {
            return vec![state];
        };
        let (view, mark, leaving) = (self.context.view, frame.function.at(mark), state.leaving);
        let filters = view.filters_of(frame.function, false).into_iter().rev().map(|it| view.code(it));
        let mut states = vec![State { leaving: Leaving::No, ..state }];
        for filter in filters.filter(runs_afterwards) {
            let run = |state: State| match state.leaving {
                Leaving::No => self.run_implicitly(frame, mark, filter, true, state),
                _ => vec![state],
            };
            states = states.into_iter().flat_map(run).collect();
        }
        states.iter_mut().filter(|it| it.leaving == Leaving::No).for_each(|it| it.leaving = leaving);
        states
    }

    /// The methods that close a resource however its block ends, so also before a guard in it has completed. One that
    /// is told of the failure is taken to heed it.
    fn closers(&self, edges: &Edges, resource: NodeRef<'a>) -> Vec<(NodeRef<'a>, NodeRef<'a>)> {
        let is_opened = self.rule.needs_completion() && ast::is_resource(resource.node);
        let Some(block) = resource.ancestors().nth(1).filter(|_| is_opened) else { return Vec::new() };
        let methods = edges.iter().filter(|edge| edge.at == block.id()).filter_map(|edge| edge.target());
        let methods =
            methods.map(|it| self.context.view.code(it)).filter(|it| function::parameters(it.node).count() == 0);
        methods.map(|method| (resource.at(block), method)).collect()
    }

    /// Runs what the language calls by itself at a node, and the functions that a call's result hands on.
    fn after_evaluating(
        &mut self,
        frame: &mut Frame<'a>,
        code: NodeRef<'a>,
        leaving: Leaving,
        mut states: Vec<State>,
    ) -> Vec<State> {
        let edges = frame.edges.clone();
        let implicit =
            edges.at(code.node).filter_map(|kind| if let EdgeKind::Implicit(it) = kind { Some(it) } else { None });
        // An error is converted only on the way out.
        let is_sure = (implicit.clone().count() == 1 && !code.is(Kind::Propagate))
            || ast::function::is_place_of_filters(code.node);
        let each = |states: Vec<State>, run: &mut dyn FnMut(State) -> Vec<State>| -> Vec<State> {
            states
                .into_iter()
                .flat_map(|state| if state.leaving == leaving { run(state) } else { vec![state] })
                .collect()
        };
        let methods = implicit.map(|method| self.context.view.code(method));
        for method in methods.filter(|it| !runs_afterwards(it)).collect::<Vec<_>>() {
            states = each(states, &mut |state| self.run_implicitly(frame, code, method, is_sure, state));
        }
        for (block, method) in self.closers(&edges, code) {
            states = each(states, &mut |state| self.run_implicitly(frame, block, method, false, state));
        }
        if code.is(Kind::Call) && edges.handed_on(code.node).next().is_some() {
            states = each(states, &mut |state| self.hand_over(frame, code, state));
        }
        states
    }
}

fn precedes_finally(code: Node<'_>) -> bool {
    let mut attempts = code.ancestors().take_while(|it| !it.is(Kind::Function)).filter_map(ast::Try::cast);
    code.is(Kind::Call) && attempts.any(|it| it.finally().is_some() && it.body().contains(code))
}

fn runs_afterwards(filter: &NodeRef<'_>) -> bool {
    function::filter_stage(filter.node) == Some(Stage::After)
}

fn is_a_choice(value: Node<'_>) -> bool {
    matches!(value.kind(), Kind::If | Kind::Switch) && !ast::is_statement(value)
}

pub(super) fn is_context_manager(generator: Node<'_>) -> bool {
    let marks = &generator.file().language().data().implicit.resource_marks;
    let mut wrappers = function::wrappers(generator).into_iter().filter_map(ast::last_name);
    wrappers.any(|name| marks.iter().any(|mark| mark == name))
}

/// What a variable holds that is declared without a value.
fn before_assignment(target: NodeRef<'_>) -> Value {
    let data = target.language().data();
    match target.parent().filter(|parent| parent.is(Kind::Let) && data.scoping != Scoping::Function) {
        Some(declaration)
            if data.error_values
                && data.words.error_type.as_deref()
                    != Some(ast::Let::of(declaration).declared_type().map_or("", Node::text)) =>
        {
            Truth::Falsy.into()
        }
        Some(_) => Truth::Null.into(),
        None => Value::UNKNOWN,
    }
}

fn is_same(left: &State, right: &State) -> bool {
    (&left.facts, left.course(), &left.slots) == (&right.facts, right.course(), &right.slots)
}

/// The distinct states after a step. Each call in a block may multiply them, so they are merged there too.
fn thinned(mut states: Vec<State>) -> Vec<State> {
    if states.len() > 1 {
        let mut seen = FxHashSet::default();
        states.retain(|state| seen.insert(hash_of((&state.facts, state.course(), &state.slots))));
    }
    if states.len() <= MAX_STATES * MAX_STATES {
        return states;
    }
    let mut worklist = Worklist::default();
    states.into_iter().for_each(|state| worklist.push(0, state));
    worklist.pending.into_values().flatten().collect()
}
