//! Takes a store through the graph of one function, until nothing changes.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_semantic::cfg::{Cfg, End, Step, Test};
use uphold_semantic::operations::{Operation, values_data};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::Tracer;
use super::guards::Answer;
use super::loops::comprehension_around;
use super::results::is_a_failure;
use super::sinks::Hit;
use super::store::{Holder, Store};
use super::summaries::Summary;
use super::taint::{FAILURE, KEY, Strength, Taint};
use crate::clauses::breach::{Breach, Doubt};

/// A step counts once more for each so many tainted fields that it carries along.
const FIELDS_IN_A_STEP: usize = 8;

/// A function that is being solved.
pub struct Frame<'a> {
    pub function: NodeRef<'a>,
    /// At the step in hand.
    pub store: Store,
    /// The step in hand never completes.
    pub has_failed: bool,
    pub summary: Summary,
    pub yielded: Taint,
    /// What the step in hand may throw.
    pub thrown: Taint,
    /// The closures and spawned calls that may run after the function has ended.
    pub postponed: Vec<NodeRef<'a>>,
    result: Option<Taint>,
}

impl<'a> Tracer<'_, 'a> {
    pub(super) fn solve(&mut self, function: NodeRef<'a>, start: Store) -> Summary {
        let outer = std::mem::replace(&mut self.edges, self.context.edges(function.unit()));
        let outer_keys = std::mem::replace(&mut self.keys, start.keys());
        let summary = self.solve_graph(function, start);
        (self.edges, self.keys) = (outer, outer_keys);
        summary
    }

    fn solve_graph(&mut self, function: NodeRef<'a>, start: Store) -> Summary {
        let Some(graph) = Cfg::of(function.node) else {
            let hits = vec![Hit::from(Breach::doubtful(Vec::new(), Doubt::TooComplex))];
            return Summary { hits, returned: Some(start), ..Summary::default() };
        };
        let mut frame = Frame {
            function,
            store: Store::default(),
            has_failed: false,
            summary: Summary::default(),
            yielded: Taint::default(),
            thrown: Taint::default(),
            postponed: Vec::new(),
            result: None,
        };
        let every = self.rule.on_every_path();
        let mut entries: Vec<Option<Store>> = vec![None; graph.blocks.len()];
        entries[0] = Some(start);
        let mut pending = BTreeSet::from([0]);
        'blocks: while let Some(id) = pending.pop_first().filter(|_| !self.is_out_of_steps()) {
            leave_if_cancelled();
            let block = &graph.blocks[id];
            frame.store = entries[id].clone().unwrap_or_default();
            self.steps += (1 + block.steps.len()) * (1 + frame.store.fields() / FIELDS_IN_A_STEP);
            let mut flow_to = |next: usize, store: &Store| {
                pending.extend(store.join_into(&mut entries[next], every).then_some(next));
            };
            // A `finally` block sees what a handler would.
            let is_guarded = block.in_try || block.on_throw != graph.blocks[0].on_throw;
            for &step in &block.steps {
                if is_guarded && matches!(step, Step::Eval(node) if function.at_id(node).is(Kind::Call)) {
                    flow_to(block.on_throw, &frame.store);
                }
                self.step(step, &mut frame);
                if let Some(thrown) = Some(std::mem::take(&mut frame.thrown)).filter(|it| !it.is_empty() && !every) {
                    let mut throwing = frame.store.clone();
                    throwing.set(Holder::Thrown, thrown);
                    flow_to(block.on_throw, &throwing);
                }
                if std::mem::take(&mut frame.has_failed) {
                    flow_to(block.on_throw, &frame.store);
                    continue 'blocks;
                }
            }
            match block.end {
                End::Goto(next) => flow_to(next, &frame.store),
                End::Branch { test, yes, no } => {
                    let mut otherwise = frame.store.clone();
                    self.branch(function, test, &mut frame.store, &mut otherwise);
                    if let (Test::More, Some(&Step::BindItem { target, iterable })) =
                        (test, graph.blocks[yes].steps.first())
                        && !every
                    {
                        self.assume_exhausted(function.at_id(target), function.at_id(iterable), &mut otherwise);
                    }
                    flow_to(yes, &frame.store);
                    flow_to(no, &otherwise);
                }
                End::Exit => _ = frame.summary.thrown.add(&frame.store.get(&Holder::Thrown)),
            }
        }
        // What a callback is given stands first in a loop over the function, where a key would.
        let calls_back = || values_data(function.node).calls.values().any(|it| *it == Operation::Yields);
        let keys = if !frame.yielded.is_empty() && calls_back() { frame.yielded.clone() } else { Taint::default() };
        let result = Taint::one_of(frame.result.into_iter().chain([frame.yielded.in_container().with(KEY, keys)]));
        Summary { result, ..frame.summary }
    }

    fn step(&mut self, step: Step, frame: &mut Frame<'a>) {
        let function = frame.function;
        let code = |id| function.at_id(id);
        match step {
            Step::Eval(node) => self.evaluate(code(node), frame),
            Step::Bind { target, value } => self.bind(code(target), value.map(code), frame),
            Step::BindItem { target, iterable } => {
                let item = self.item_of(code(target), code(iterable), &frame.store);
                let item = Taint::one_of([item, self.iterated(code(iterable), frame)]);
                self.assign(code(target), item, &mut frame.store);
            }
            Step::Carry { to, .. } if code(to).has(Flags::COMPREHENSION) => {}
            Step::Carry { to, from } => {
                let taint = match self.rule.on_every_path() && is_a_failure(code(from)) {
                    // A branch that gives an error takes nothing away from what the others give.
                    true => Taint::new(Strength::Sure, code(from).ptr()),
                    false => self.value(code(from), &frame.store),
                };
                match comprehension_around(code(to)) {
                    Some(comprehension) => self.collect(comprehension, code(from), taint, &mut frame.store),
                    None => frame.store.set(Holder::Temporary(to), taint),
                }
            }
            Step::Discard(node) => frame.store.discard(code(node).node),
            Step::Return { at, value } => self.leave(code(at), value.map(code), frame),
            Step::Throw(node) => {
                self.check_sink(code(node), frame);
                let value = ast::Throw::cast(code(node)).and_then(ast::Throw::value);
                frame.thrown =
                    value.map(|it| self.value(it, &frame.store).through(code(node).ptr())).unwrap_or_default();
            }
            Step::Decide { .. } | Step::Defer(_) | Step::Caught(_) => {}
        }
    }

    fn evaluate(&mut self, code: NodeRef<'a>, frame: &mut Frame<'a>) {
        self.check_sink(code, frame);
        match code.kind() {
            Kind::Call => self.call(code, frame),
            // The call that takes a closure decides what that is given.
            Kind::Function if !function::is_unit(code.node) && call::taking(code.node).is_none() => {
                self.closure(code, frame)
            }
            Kind::Yield => {
                let Some(value) = ast::Yield::of(code).value() else { return };
                let taint = self.value(value, &frame.store).through(code.ptr());
                frame.yielded.add(&if value.is(Kind::Spread) { taint.item() } else { taint });
            }
            Kind::Unary | Kind::Binary | Kind::Other => self.apply_operator(code, &mut frame.store),
            Kind::Spawn => self.postpone(ast::Spawn::of(code).call(), frame),
            _ => {}
        }
        self.run_implicit(code, frame);
    }

    fn leave(&mut self, at: NodeRef<'a>, value: Option<NodeRef<'a>>, frame: &mut Frame<'a>) {
        let (function, every) = (frame.function, self.rule.on_every_path());
        if at != function {
            self.check_sink(at, frame);
        }
        self.check_result(at, value, frame);
        let gives_no_value = at.is(Kind::Propagate) || value.is_some_and(is_a_failure);
        if let Some(value) = value.filter(|_| !(gives_no_value && every)) {
            let mut taint = self.value(value, &frame.store).through(at.ptr());
            if at.is(Kind::Propagate) {
                taint = Taint::default().with(FAILURE, taint.slot(FAILURE));
            }
            frame.result.get_or_insert_with(|| taint.clone()).join(&taint, every);
        }
        self.run_postponed(frame);

        let outlives = |holder: &Holder| match holder {
            Holder::Variable(declaration) => !is_in_body(function, self.view.code(*declaration)),
            Holder::Temporary(_) | Holder::Thrown => false,
            Holder::Receiver | Holder::Global(..) | Holder::Request(..) => true,
        };
        let lasting = frame.store.only(outlives);
        let summary = &mut frame.summary;
        lasting.join_into(&mut summary.returned, every);
        if at.is(Kind::Propagate) {
            lasting.join_into(&mut summary.rejected, every);
            return;
        }
        for (answer, exit) in [
            (Answer::Success, &mut summary.succeeded),
            (Answer::True, &mut summary.accepted),
            (Answer::False, &mut summary.rejected),
        ] {
            if let Some(store) = self.returning(function, value, answer, &frame.store, &lasting) {
                store.join_into(exit, every);
            }
        }
    }
}

pub fn is_in_body(function: NodeRef<'_>, code: NodeRef<'_>) -> bool {
    function::body(function.node).is_some_and(|body| body.contains(code.node))
}
