//! Moves one symbolic state through a function's graph, splitting it at branches and merging it at joins.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast;
use uphold_syntax::{Flags, Kind, Node};

use super::{EffectKind, Focus, Region, SourceMap, Summary, Usage};
use crate::View;
use crate::cfg::{BlockId, Cfg, End, Step, Test};
use crate::symbolic::{Falsity, Formula, Relation, Space, TermId};

/// How often a loop runs that goes through no collection. One that does runs once for each item.
const TURNS: usize = 2;

#[derive(Clone)]
pub(super) struct State {
    /// When the code gets here.
    pub path: Formula,
    pub slots: BTreeMap<Slot, TermId>,
    pub leaving: Leaving,
}

impl Default for State {
    fn default() -> State {
        State { path: Formula::TRUE, slots: BTreeMap::new(), leaving: Leaving::No }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    /// By its declaration.
    Variable(NodePtr),
    Temporary(NodePtr),
    /// A mention of a helper's own object, or of its field, while it runs on another than the summarised one.
    Alias(NodePtr),
    /// A member that has been assigned, by the term that it had before.
    Place(TermId),
    /// The current item of an iterable.
    Item(NodePtr),
    Deferred(NodePtr),
    /// What is being returned or thrown.
    Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaving {
    No,
    Returned,
    Thrown,
}

/// A function that is running.
pub(super) struct Frame<'a> {
    pub function: NodeRef<'a>,
    pub call: Option<NodeRef<'a>>,
    /// What becomes of its result.
    pub usage: Usage,
    pub regions: Vec<Region>,
}

pub(super) struct Runner<'r, 'a> {
    pub view: &'r View<'a>,
    pub summarised: NodeRef<'a>,
    pub focus: &'r Focus,
    pub space: Space,
    pub summary: Summary,
    pub source_map: SourceMap,
    /// Outermost first.
    pub frames: Vec<Frame<'a>>,
    /// By their numbers in terms.
    pub closures: Vec<NodeRef<'a>>,
    /// The place of each effect in the summary, by a hash of its code and of the calls that lead to it.
    pub noted: FxHashMap<u64, usize>,
    /// The functions that have been run.
    pub entered: FxHashSet<NodePtr>,
}

impl<'r, 'a> Runner<'r, 'a> {
    pub(super) fn new(view: &'r View<'a>, summarised: NodeRef<'a>, focus: &'r Focus) -> Self {
        let (summary, source_map, frames, closures, noted, entered) = Default::default();
        let mut space = if focus.verbatim.is_some() { Space::with_one_item() } else { Space::default() };
        space.falsity = Falsity::of(summarised.language().data());
        Runner { view, summarised, focus, space, summary, source_map, frames, closures, noted, entered }
    }

    /// The states in which a function is left: at most one that returns, and one that throws.
    pub(super) fn run(&mut self, function: NodeRef<'a>, frame: Option<Frame<'a>>, start: State) -> Vec<State> {
        let Some(graph) = Cfg::of(function.node) else {
            self.space.formulas.spend(usize::MAX);
            return Vec::new();
        };
        let mut frame = frame.unwrap_or(Frame { function, call: None, usage: Usage::Returned, regions: Vec::new() });
        frame.regions.extend(self.decorator_regions(function));
        self.frames.push(frame);
        self.entered.insert(function.ptr());
        let most_turns = if self.is_verbatim() { 1 } else { TURNS };
        // Blocks run in the graph's order, so all paths through a loop's body have merged before it turns.
        let mut pending = BTreeMap::from([((0, Leaving::No), start)]);
        let (mut turns, mut outcomes) = (vec![0; graph.blocks.len() + 1], Vec::new());
        while let Some(((id, _), state)) = pending.pop_first().filter(|_| !self.space.formulas.is_spent()) {
            leave_if_cancelled();
            if id == graph.blocks.len() {
                outcomes.push(state);
                continue;
            }
            for (next, state) in self.block(function, &graph, id, turns[id], state) {
                let next =
                    state.path.is_possible().then(|| next_block(&graph, id, next, &mut turns, most_turns)).flatten();
                let Some(next) = next else { continue };
                let merged = match pending.remove(&(next, state.leaving)) {
                    Some(other) => self.merge(other, state),
                    None => state,
                };
                pending.insert((next, merged.leaving), merged);
            }
        }
        self.frames.pop();
        outcomes
    }

    pub(super) fn merge(&mut self, mut one: State, mut other: State) -> State {
        if !one.path.is_possible() || !other.path.is_possible() {
            return if one.path.is_possible() { one } else { other };
        }
        for slot in one.slots.keys().chain(other.slots.keys()).copied().collect::<Vec<_>>() {
            if let Slot::Place(before) = slot {
                one.slots.entry(slot).or_insert(before);
                other.slots.entry(slot).or_insert(before);
            }
        }
        for (slot, theirs) in other.slots {
            let own = one.slots.get(&slot).copied();
            one.slots.insert(slot, own.map_or(theirs, |own| self.space.choice(one.path, own, theirs)));
        }
        State { path: self.space.formulas.or(one.path, other.path), ..one }
    }

    /// Where a state goes from a block. The number past the last block stands for the caller.
    fn block(
        &mut self,
        function: NodeRef<'a>,
        graph: &Cfg,
        id: BlockId,
        turn: usize,
        mut state: State,
    ) -> Vec<(BlockId, State)> {
        let (block, mut next) = (&graph.blocks[id], Vec::new());
        self.space.formulas.spend(1 + block.steps.len() + state.slots.len());
        for &step in &block.steps {
            let thrown = self.step(function, step, &mut state);
            let handler = if block.on_throw > id { block.on_throw } else { graph.blocks.len() };
            next.extend(thrown.map(|thrown| (handler, thrown)));
            if !state.path.is_possible() {
                return next;
            }
        }
        match block.end {
            End::Goto(target) => next.push((target, state)),
            End::Exit => {
                self.recover(function, &mut state);
                self.read_named_error(function, &mut state);
                next.push((graph.blocks.len(), state));
            }
            End::Branch { test, yes, no } => {
                let holds = match (test, graph.blocks[yes].steps.first()) {
                    (Test::More, Some(&Step::BindItem { iterable, .. })) => {
                        self.next_item(function.at_id(iterable), turn, &mut state)
                    }
                    (Test::More, _) => (turn == 0).into(),
                    _ => self.condition(function, test, &state),
                };
                if let Test::Truth(node) | Test::Failed(node) | Test::Fits { pattern: node, .. } = test {
                    self.note_test(function.at_id(node), holds);
                }
                let other = self.split(&mut state, holds);
                next.extend([(yes, other), (no, state)]);
            }
        }
        next
    }

    /// A function that is failing returns after all, where a deferred call only takes the failure.
    fn recover(&mut self, function: NodeRef<'a>, state: &mut State) {
        if state.leaving != Leaving::Thrown || self.is_verbatim() {
            return;
        }
        let only_recovers = |slot: &Slot| {
            let Slot::Deferred(at) = *slot else { return false };
            let deferred = self.view.code(at);
            let parts = || deferred.node.descendants().map(|node| deferred.at(node));
            let recovers = |it: NodeRef<'a>| {
                it.is(Kind::Call)
                    && it.language().data().idioms().errors.recoveries.contains(ast::call::callee(it.node).text())
            };
            let fails_anew = |it: NodeRef<'a>| it.is(Kind::Assign) || (it.is(Kind::Call) && self.view.is_fatal(it));
            at.file == function.file
                && function.contains(deferred.node)
                && parts().any(recovers)
                && !parts().any(fails_anew)
        };
        if state.slots.keys().any(only_recovers) {
            state.leaving = Leaving::Returned;
            state.slots.insert(Slot::Outcome, self.space.null());
        }
    }

    /// Takes from a state the part in which a condition holds.
    pub(super) fn split(&mut self, state: &mut State, condition: Formula) -> State {
        let part = State { path: self.space.formulas.and(state.path, condition), ..state.clone() };
        state.path = self.space.formulas.without(state.path, condition);
        part
    }

    /// Takes from a state the part in which an outside call throws.
    pub(super) fn throw(&mut self, at: NodeRef<'a>, condition: Formula, state: &mut State) -> State {
        let mut thrown = State { leaving: Leaving::Thrown, ..self.split(state, condition) };
        thrown.slots.insert(Slot::Outcome, self.space.error());
        self.source_map.points.push((at.ptr(), thrown.path));
        thrown
    }

    /// The same for a call whose purpose is to fail, which is an effect as a `throw` is.
    pub(super) fn fail(&mut self, at: NodeRef<'a>, condition: Formula, state: &mut State) -> State {
        let (thrown, error) = (self.throw(at, condition, state), self.space.error());
        self.note_test(at, condition);
        if thrown.path.is_possible() {
            self.note_exit(at, EffectKind::Throw, error, &thrown);
        }
        thrown
    }

    /// When a loop takes another turn. A comprehension starts with no results.
    fn next_item(&mut self, iterable: NodeRef<'a>, turn: usize, state: &mut State) -> Formula {
        let collection = self.value(iterable, state);
        let (is_present, item) = self.space.nth(collection, turn);
        state.slots.insert(Slot::Item(iterable.ptr()), item);
        if let Some(whole) = iterable.parent().filter(|it| turn == 0 && comprehension_of(*it) == Some(*it)) {
            state.slots.insert(Slot::Temporary(iterable.at(whole).ptr()), self.space.list([]));
        }
        is_present
    }

    /// Where an expression's value goes, and the value that is there then.
    fn carried(&mut self, to: NodeRef<'a>, from: NodeRef<'a>, state: &State) -> Option<(Slot, TermId)> {
        let Some(whole) = comprehension_of(to.node).map(|whole| to.at(whole)) else {
            return Some((Slot::Temporary(to.ptr()), self.value(from, state)));
        };
        let is_element = from.is(Kind::Tail) || from.parent().is_some_and(|parent| parent.is(Kind::Tail));
        let (results, element) = is_element.then(|| (self.value(whole, state), self.value(from, state)))?;
        Some((Slot::Temporary(whole.ptr()), self.space.push_if(results, Formula::TRUE, element)))
    }

    /// Gives the part of the state that the step throws.
    fn step(&mut self, function: NodeRef<'a>, step: Step, state: &mut State) -> Option<State> {
        let code = |id| function.at_id(id);
        let (slot, value) = match step {
            Step::Eval(node) if code(node).is(Kind::Call) => return self.call(code(node), state),
            Step::Eval(node) => {
                self.note_write(code(node), state);
                return self.is_attempted_read(code(node)).then(|| self.may_throw(code(node), state));
            }
            Step::Bind { target, value } => {
                let value = value.map(|value| self.value(code(value), state));
                let caught = state.slots.get(&Slot::Outcome).copied().filter(|_| is_caught(code(target)));
                let value = value.or(caught).unwrap_or_else(|| self.unassigned(code(target)));
                self.bind(code(target), value, state);
                return None;
            }
            Step::BindItem { target, iterable } => {
                let item = *state.slots.get(&Slot::Item(code(iterable).ptr()))?;
                self.bind(code(target), item, state);
                return None;
            }
            Step::Discard(node) => {
                let parts = node..code(node).end();
                let is_part = |at: &NodePtr| at.file == function.file && parts.contains(&at.node);
                state.slots.retain(|slot, _| !matches!(slot, Slot::Temporary(at) if is_part(at)));
                return None;
            }
            Step::Carry { to, from } => self.carried(code(to), code(from), state)?,
            Step::Decide { node, truth } => {
                let slot = Slot::Temporary(code(node).ptr());
                (slot, state.slots.get(&slot).copied().unwrap_or_else(|| self.space.boolean(truth.into())))
            }
            Step::Defer(node) => (Slot::Deferred(code(node).ptr()), self.space.boolean(state.path)),
            Step::Return { at, value } => {
                let result = self.returned(function, code(at), value.map(code), state);
                self.note_exit(code(at), EffectKind::Return, result, state);
                self.write_named_error(function, result, state);
                state.leaving = Leaving::Returned;
                (Slot::Outcome, result)
            }
            Step::Throw(node) => {
                let thrown = self.exception(ast::Throw::cast(code(node)).and_then(ast::Throw::value), state);
                self.note_exit(code(node), EffectKind::Throw, thrown, state);
                state.leaving = Leaving::Thrown;
                (Slot::Outcome, thrown)
            }
            Step::Caught(_) => {
                state.leaving = Leaving::No;
                return None;
            }
        };
        state.slots.insert(slot, value);
        None
    }

    fn condition(&mut self, function: NodeRef<'a>, test: Test, state: &State) -> Formula {
        let code = |id| function.at_id(id);
        match test {
            Test::Truth(node) => {
                let value = self.value(code(node), state);
                self.space.truth(value)
            }
            Test::Failed(node) => {
                let value = self.value(code(node), state);
                self.space.absent(value)
            }
            Test::Fits { value, pattern } => {
                let value = self.value(code(value), state);
                self.fits(value, code(pattern), state)
            }
            Test::More => Formula::TRUE,
            Test::Catches(catch) => self.catches(ast::Catch::of(code(catch)), state),
            Test::Built(choice) => self.space.holds(Relation::Built(choice), []),
            Test::Deferred(node) => {
                let registered = state.slots.get(&Slot::Deferred(code(node).ptr()));
                registered.map_or(Formula::FALSE, |&when| self.space.truth(when))
            }
        }
    }

    fn catches(&mut self, catch: ast::Catch<NodeRef<'a>>, state: &State) -> Formula {
        let paths = catch.types().filter_map(|each| ast::Type::cast(each)?.path());
        let names: Vec<SmolStr> = paths.filter_map(|path| ast::last_name(path.node)).map(SmolStr::from).collect();
        let data = catch.language().data();
        let mut broad = data.catch_all.iter().chain(&data.words.base_exceptions);
        let takes_all = broad.any(|each| names.iter().any(|name| name == each));
        let Some(&thrown) = state.slots.get(&Slot::Outcome).filter(|_| !names.is_empty() && !takes_all) else {
            return Formula::TRUE;
        };
        names.iter().fold(Formula::FALSE, |any, name| {
            let is_one = self.space.is_instance(thrown, name);
            self.space.formulas.or(any, is_one)
        })
    }
}

fn is_caught(target: NodeRef<'_>) -> bool {
    target.parent().is_some_and(|parent| parent.is(Kind::Catch))
}

/// The outermost loop of the comprehension that a node is, or is a clause of.
fn comprehension_of(node: Node<'_>) -> Option<Node<'_>> {
    let is_loop = |each: &Node<'_>| each.is(Kind::Loop) && each.has(Flags::COMPREHENSION);
    let is_clause = |each: &Node<'_>| is_loop(each) || matches!(each.kind(), Kind::If | Kind::Block);
    let mut outermost = None;
    for clause in node.lineage().take_while(is_clause) {
        outermost = Some(clause).filter(is_loop).or(outermost);
        // What stands in a loop's heading or in a test is an expression of its own.
        let body_of = |it: Node<'_>| {
            ast::Loop::cast(it).map(|it| it.body().id()).or(ast::If::cast(it).map(|it| it.then_branch().id()))
        };
        if clause.parent().and_then(body_of).is_some_and(|body| body != clause.id()) {
            break;
        }
    }
    outermost
}

/// Where a jump leads, given how many `turns` the loop at each block has taken.
fn next_block(graph: &Cfg, from: BlockId, to: BlockId, turns: &mut [usize], most: usize) -> Option<BlockId> {
    if to > from {
        turns[to] = 0;
        return Some(to);
    }
    turns[to] += 1;
    let has_items = matches!(graph.blocks[to].end, End::Branch { test: Test::More, .. });
    if has_items || turns[to] < most { Some(to) } else { after_loop(graph, to, from) }
}

/// Where a path goes on that has come to the `last` block of a loop: at the way out that is nearest its `head`.
fn after_loop(graph: &Cfg, head: BlockId, last: BlockId) -> Option<BlockId> {
    let (mut pending, mut seen) = (VecDeque::from([head]), FxHashSet::default());
    while let Some(id) = pending.pop_front() {
        if id > last {
            return Some(id);
        }
        if id >= head && seen.insert(id) {
            pending.extend(graph.blocks[id].end.successors().rev());
        }
    }
    None
}
