//! What a function does with the taint that it is given. It is worked out once for each function and way in.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{NodePtr, NodeRef, hash_of};

use super::Tracer;
use super::sinks::Hit;
use super::store::Store;
use super::taint::{Taint, Trail};
use crate::clauses::context::MAX_CHAIN;

/// The work on one entry point and its helpers. Past it, the clause is unknown there.
const MAX_STEPS: usize = 3_000_000;

/// From one entry point, a function's further summaries no longer tell fields apart. That can only add taint.
const MAX_WAYS_IN: usize = 24;
/// The same for a function that calls itself, which may wrap its argument anew in each round.
const MAX_WAYS_BACK_IN: usize = 4;
/// The same for all the functions that call each other, together. Past it, none of them tells fields apart.
const MAX_WAYS_ROUND: usize = 16;
/// How often a recursive function's summary may grow before its fields are merged.
const EXACT_ROUNDS: usize = 2;

/// Each store has what outlives the function on some of its ways out, and is `None` when there is no such way.
#[derive(Clone, Default)]
pub struct Summary {
    pub result: Taint,
    pub thrown: Taint,
    /// Wherever it returns.
    pub returned: Option<Store>,
    /// Where it returns no error.
    pub succeeded: Option<Store>,
    /// Where its result may be true or present.
    pub accepted: Option<Store>,
    /// Where its result may be false or absent.
    pub rejected: Option<Store>,
    pub hits: Vec<Hit>,
    /// The successful ways out whose result lacks the source, if each must have it.
    pub bare_exits: Vec<NodePtr>,
    /// The longest chain of calls that was followed, or that would have been but for the limit.
    pub height: usize,
}

impl Summary {
    fn says_the_same(&self, other: &Summary) -> bool {
        let (ours, theirs) = (self.exits(), other.exits());
        self.result == other.result
            && self.thrown == other.thrown
            && ours == theirs
            && self.hits.len() == other.hits.len()
    }

    /// Adds what an earlier round found, so that rounds only grow. What keeps growing stops telling fields apart.
    fn widened(mut self, earlier: &Summary, is_late: bool) -> Summary {
        for (ours, theirs) in [(&mut self.result, &earlier.result), (&mut self.thrown, &earlier.thrown)] {
            ours.add(theirs);
            if is_late && ours != theirs {
                ours.merge_fields();
            }
        }
        let exits = [&mut self.returned, &mut self.succeeded, &mut self.accepted, &mut self.rejected];
        for (ours, theirs) in exits.into_iter().zip(earlier.exits()) {
            theirs.iter().for_each(|theirs| _ = theirs.join_into(ours, false));
            if is_late && ours != theirs {
                ours.iter_mut().for_each(Store::merge_fields);
            }
        }
        earlier.hits.iter().for_each(|hit| hit.clone().add_to(&mut self.hits));
        self
    }

    fn merge_fields(&mut self) {
        self.result.merge_fields();
        self.thrown.merge_fields();
        let exits = [&mut self.returned, &mut self.succeeded, &mut self.accepted, &mut self.rejected];
        exits.into_iter().flatten().for_each(Store::merge_fields);
    }

    fn exits(&self) -> [&Option<Store>; 4] {
        [&self.returned, &self.succeeded, &self.accepted, &self.rejected]
    }

    fn continued_from(mut self, inputs: &[Trail]) -> Summary {
        let mut complete = |trail: &mut Trail| trail.continue_from(inputs);
        self.result.for_each_trail(&mut complete);
        self.thrown.for_each_trail(&mut complete);
        for exit in [&mut self.returned, &mut self.succeeded, &mut self.accepted, &mut self.rejected] {
            exit.iter_mut().for_each(|store| store.for_each_trail(&mut complete));
        }
        self.hits.iter_mut().flat_map(|hit| &mut hit.trail).for_each(complete);
        self
    }
}

/// Functions that call each other start from empty summaries, and are solved in rounds until none changes.
#[derive(Default)]
pub struct Recursion {
    /// The functions that are being solved, each with the key of its summary.
    stack: Vec<(NodePtr, u64)>,
    /// The last round's summaries of the functions that were called while they were being solved.
    assumed: FxHashMap<u64, Arc<Summary>>,
    /// How often each of them has turned out wrong.
    changes: FxHashMap<u64, usize>,
    /// This round's summaries, each with the position on the stack that it waits for.
    provisional: FxHashMap<u64, (Arc<Summary>, usize)>,
    /// The lowest position on the stack whose assumed summary the work in hand has used.
    waits_for: Option<usize>,
    /// Whether an assumption has turned out wrong in this round.
    is_unsettled: bool,
    /// The functions of the cycles in progress, and the ways in which they have been entered again.
    cyclic: FxHashSet<NodePtr>,
    ways_round: FxHashSet<(NodePtr, u64)>,
}

impl Recursion {
    pub fn times_entered(&self, function: NodePtr) -> usize {
        self.stack.iter().filter(|(each, _)| *each == function).count()
    }

    fn note_entry(&mut self, function: NodePtr, shape: u64) {
        if !self.stack.iter().any(|(each, _)| self.cyclic.contains(each)) {
            self.cyclic.clear();
            self.ways_round.clear();
        }
        if let Some(first) = self.stack.iter().position(|(each, _)| *each == function) {
            self.cyclic.extend(self.stack[first..].iter().map(|(each, _)| *each));
        }
        self.ways_round.extend(self.cyclic.contains(&function).then_some((function, shape)));
    }

    /// Whether a function is in a cycle that takes too many shapes of taint round.
    fn is_coarse(&self, function: NodePtr) -> bool {
        self.ways_round.len() > MAX_WAYS_ROUND && self.cyclic.contains(&function)
    }

    fn wait_for(&mut self, position: Option<usize>) {
        self.waits_for = self.waits_for.into_iter().chain(position).min();
    }

    /// The summary so far of a function that is part of a cycle in progress.
    fn unfinished(&mut self, key: u64) -> Option<Arc<Summary>> {
        let (summary, position) = match self.stack.iter().position(|(_, each)| *each == key) {
            Some(position) => (self.assumed.entry(key).or_default().clone(), position),
            None => self.provisional.get(&key)?.clone(),
        };
        self.wait_for(Some(position));
        Some(summary)
    }

    /// Notes the summary of the innermost function, and tells whether that has to be solved again.
    fn needs_another_round(&mut self, key: u64, summary: &Summary, on_every_path: bool) -> bool {
        if let Some(assumed) = self.assumed.get_mut(&key) {
            let mut next = Summary { height: 0, ..summary.clone() };
            let changes = self.changes.entry(key).or_default();
            if !on_every_path {
                next = next.widened(assumed, *changes >= EXACT_ROUNDS);
            }
            if !assumed.says_the_same(&next) {
                (*assumed, self.is_unsettled) = (Arc::new(next), true);
                *changes += 1;
            }
        }
        let position = self.stack.len() - 1;
        if self.waits_for != Some(position) {
            return false;
        }
        self.waits_for = None;
        self.provisional.retain(|_, (_, awaited)| *awaited < position);
        std::mem::take(&mut self.is_unsettled)
    }

    /// Keeps, for this round, the summary of a function that has just left the stack.
    fn keep(&mut self, key: u64, summary: Arc<Summary>, awaited: usize) {
        let position = self.stack.len();
        self.provisional.values_mut().filter(|(_, other)| *other >= position).for_each(|(_, other)| *other = awaited);
        self.provisional.insert(key, (summary, awaited));
    }
}

impl<'a> Tracer<'_, 'a> {
    pub(super) fn is_out_of_steps(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub(super) fn summarize(&mut self, function: NodeRef<'a>, mut start: Store) -> Arc<Summary> {
        let most = if self.recursion.times_entered(function.ptr()) > 0 { MAX_WAYS_BACK_IN } else { MAX_WAYS_IN };
        let ways_in = self.ways_in.entry(function.ptr()).or_default();
        let shape = hash_of(&start);
        self.recursion.note_entry(function.ptr(), shape);
        if self.recursion.is_coarse(function.ptr()) {
            start.merge_fields();
        } else if ways_in.len() < most {
            ways_in.insert(shape);
        } else if !ways_in.contains(&shape) {
            start.merge_fields();
        }
        // Callers that give the same taint share a summary, wherever they got that taint.
        let mut inputs = Vec::new();
        start.for_each_trail(&mut |trail| trail.make_symbolic(&mut inputs));
        let summary = self.symbolic_summary(function.ptr(), start);
        if inputs.is_empty() { summary } else { Arc::new(Summary::clone(&summary).continued_from(&inputs)) }
    }

    fn symbolic_summary(&mut self, function: NodePtr, start: Store) -> Arc<Summary> {
        let (view, depth) = (self.view, self.depth);
        let key = hash_of((self.key, function, &start));
        // A summary that the limit on chains has cut holds only at the depth where it was made.
        let is_whole = |summary: &Arc<Summary>| depth + summary.height <= MAX_CHAIN;
        let key_when_cut = hash_of((key, depth));
        let known = || view.recall(key).filter(is_whole).or_else(|| view.recall(key_when_cut));
        if let Some(summary) = self.recursion.unfinished(key).or_else(known) {
            return summary;
        }

        let outer_waits_for = self.recursion.waits_for.take();
        let was_unsettled = std::mem::take(&mut self.recursion.is_unsettled);
        self.recursion.stack.push((function, key));
        let (summary, reads) = view.tracked(|| {
            loop {
                let mut summary = self.solve(view.code(function), start.clone());
                if self.recursion.is_coarse(function) {
                    summary.merge_fields();
                }
                if !self.recursion.needs_another_round(key, &summary, self.rule.on_every_path())
                    || self.is_out_of_steps()
                {
                    break Arc::new(summary);
                }
            }
        });
        self.recursion.stack.pop();

        match self.recursion.waits_for {
            Some(awaited) => self.recursion.keep(key, summary.clone(), awaited),
            None if self.is_out_of_steps() => {}
            None => view.store(if is_whole(&summary) { key } else { key_when_cut }, summary.clone(), reads),
        }
        self.recursion.wait_for(outer_waits_for);
        self.recursion.is_unsettled |= was_unsettled;
        summary
    }
}
