//! What a function does to a path. It is worked out once for each way in, and serves every root.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::cfg::Cfg;
use uphold_syntax::ast::function;

use super::Walker;
use super::heeding::Heed;
use super::state::{Fact, Slot, State};
use super::value::Value;
use crate::clauses::breach::{Breach, Doubt};
use crate::clauses::context::{MAX_CHAIN, Route};

/// What it costs to enter a helper in a new way, in steps.
const ENTRY_COST: usize = 3_000;
/// A small one costs less, so that an interface may have hundreds of implementations.
const ENTRY_COST_PER_NODE: usize = 40;
/// Rounds in which the summaries of recursive helpers must settle.
const MAX_ROUNDS: usize = 12;

/// Everything that a run of a function depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    function: NodePtr,
    facts: SmallVec<[Fact; 1]>,
    heed: Heed,
    slots: Vec<(Slot, Value)>,
    in_try: bool,
    /// Hashes of the arguments, where their code decides what matches.
    arguments: Vec<u64>,
    /// How many helpers in a row, up to this one, are followed only for what is known of their arguments.
    detour: usize,
}

#[derive(Default)]
pub struct Summary {
    /// The states in which the function can be left.
    pub outcomes: Vec<State>,
    pub breaches: Vec<Breach>,
    basis: Basis,
}

/// What a summary rests on, besides its entry.
#[derive(Clone, Copy, Default)]
struct Basis {
    /// The longest chain of helpers below it.
    height: usize,
    /// A limit stopped it, so it holds only this far from the root, or further.
    cut_at: Option<usize>,
    /// It used what the last round found for a function that calls itself.
    is_provisional: bool,
    /// It holds only for this root, as when it saw the code that a caller passes.
    is_private: bool,
}

/// A function that is being walked.
struct Active {
    entry: Entry,
    /// How many named functions lie between it and the root, itself included. Each counts once.
    depth: usize,
    basis: Basis,
}

/// The summaries of one root's helpers.
#[derive(Default)]
pub struct Summaries {
    active: Vec<Active>,
    done: FxHashMap<Entry, Arc<Summary>>,
    /// The previous round's, which stand in for helpers that call themselves.
    assumed: FxHashMap<Entry, Arc<Summary>>,
    /// A root is walked in its own way, so what rests on its summary serves no other.
    has_reentered_root: bool,
    graphs: FxHashMap<NodePtr, Option<Rc<Cfg>>>,
}

impl Summaries {
    pub fn is_in_root(&self) -> bool {
        self.active.len() == 1
    }

    pub fn is_active(&self, function: NodePtr) -> bool {
        self.active.iter().any(|each| each.entry.function == function)
    }

    pub fn detour(&self) -> usize {
        self.active.last().map_or(0, |each| each.entry.detour)
    }

    /// Whether one more helper is within the limit on chains.
    pub fn has_room(&mut self) -> bool {
        let Some(innermost) = self.active.last() else { return true };
        let has_room = innermost.depth < MAX_CHAIN;
        self.active.iter_mut().for_each(|each| each.basis.is_private |= !has_room);
        has_room
    }

    /// Whether the innermost helper is past a limit. Its root is then unknown, whatever the rest of it does.
    pub fn is_lost(&self) -> bool {
        !self.is_in_root() && self.active.last().is_some_and(|each| each.basis.cut_at.is_some())
    }

    /// Notes that the innermost function uses a summary at some depth.
    fn rely_on(&mut self, summary: Arc<Summary>, depth: usize) -> Arc<Summary> {
        if let Some(Active { basis, depth: own, .. }) = self.active.last_mut() {
            basis.height = basis.height.max(summary.basis.height + depth - *own);
            basis.cut_at = basis.cut_at.or(summary.basis.cut_at.map(|_| *own));
            basis.is_provisional |= summary.basis.is_provisional;
        }
        summary
    }
}

impl<'a> Walker<'_, 'a> {
    /// The summary of a root, found in rounds if it has recursive helpers. `None` past a limit.
    pub(super) fn settle_root(&mut self, root: NodeRef<'a>) -> Option<Arc<Summary>> {
        let view = self.context.view;
        let ((summary, is_settled), reads) = view.tracked(|| self.rounds(root));
        let is_final = is_settled && !self.summaries.has_reentered_root;
        // Where middleware hands on is noted beside its summaries, so those serve no other run.
        let is_shared = !matches!(self.context.route, Route::Along(_)) && self.entrance.handover.is_none();
        for (entry, summary) in self.summaries.done.iter().filter(|_| is_shared) {
            let Basis { cut_at, is_provisional, is_private, .. } = summary.basis;
            if cut_at.is_none() && !is_private && (is_final || !is_provisional) {
                let Summary { outcomes, breaches, basis } = &**summary;
                let basis = Basis { is_provisional: false, ..*basis };
                let shared = Summary { outcomes: outcomes.clone(), breaches: breaches.clone(), basis };
                view.store(hash_of((self.key, entry)), Arc::new(shared), reads);
            }
        }
        summary
    }

    /// Also tells whether the recursive helpers' summaries have settled.
    fn rounds(&mut self, root: NodeRef<'a>) -> (Option<Arc<Summary>>, bool) {
        for _ in 0..MAX_ROUNDS {
            let summary = self.run_root(root);
            let Summaries { done, assumed, .. } = &mut self.summaries;
            let is_same = |(entry, summary): (&Entry, &Arc<Summary>)| {
                let size = |it: &Summary| (it.outcomes.len(), it.breaches.len());
                !summary.basis.is_provisional || assumed.get(entry).is_some_and(|before| size(before) == size(summary))
            };
            match () {
                _ if self.fuel == 0 => break,
                // Further rounds could only add to an answer that is already incomplete.
                _ if summary.basis.cut_at.is_some() => return (Some(summary), false),
                _ if done.iter().all(is_same) => return (Some(summary), true),
                _ => assumed.extend(done.extract_if(|_, summary| summary.basis.is_provisional)),
            }
        }
        (None, false)
    }

    pub(super) fn run(
        &mut self,
        function: NodeRef<'a>,
        start: State,
        in_try: bool,
        arguments: Vec<u64>,
    ) -> Arc<Summary> {
        let caller = self.summaries.active.last().map(|caller| caller.depth);
        let is_further = function::is_unit(function.node) && !self.summaries.is_active(function.ptr());
        let depth = caller.map_or(0, |depth| depth + usize::from(is_further));
        let detour = match self.summaries.detour() {
            _ if caller.is_none() || self.matters(function) => 0,
            // Recursion must come back to an entry that it has had.
            detour => detour + usize::from(!self.summaries.is_active(function.ptr())),
        };
        let (facts, slots) = (start.facts.clone(), start.slots.clone());
        let entry = Entry { function: function.ptr(), facts, heed: start.heed, slots, in_try, arguments, detour };
        let summary = self.known(&entry, depth).unwrap_or_else(|| self.summarise_anew(function, entry, depth, start));
        self.summaries.rely_on(summary, depth)
    }

    fn known(&mut self, entry: &Entry, depth: usize) -> Option<Arc<Summary>> {
        let summaries = &mut self.summaries;
        if let Some(position) = summaries.active.iter().position(|each| each.entry == *entry) {
            summaries.has_reentered_root |= position == 0;
            let (outcomes, breaches) =
                summaries.assumed.get(entry).map(|it| (it.outcomes.clone(), it.breaches.clone())).unwrap_or_default();
            return Some(Arc::new(Summary {
                outcomes,
                breaches,
                basis: Basis { is_provisional: true, ..Basis::default() },
            }));
        }
        let holds_here = |summary: &Arc<Summary>| match summary.basis.cut_at {
            Some(cut_at) => depth >= cut_at,
            None => depth + summary.basis.height <= MAX_CHAIN,
        };
        let may_be_shared = !summaries.active.is_empty() && self.passed.is_empty();
        let shared = || may_be_shared.then(|| self.context.view.recall(hash_of((self.key, entry)))).flatten();
        summaries.done.get(entry).cloned().or_else(shared).filter(holds_here)
    }

    fn summarise_anew(&mut self, function: NodeRef<'a>, entry: Entry, depth: usize, start: State) -> Arc<Summary> {
        let give_up = |doubt| {
            let basis = Basis { cut_at: (doubt == Doubt::TooDeep).then_some(depth), ..Basis::default() };
            Arc::new(Summary { outcomes: Vec::new(), breaches: vec![Breach::doubtful(Vec::new(), doubt)], basis })
        };
        let (summaries, in_try) = (&mut self.summaries, entry.in_try);
        let is_root = summaries.active.is_empty();
        if depth > MAX_CHAIN || summaries.active.len() > MAX_CHAIN * 8 {
            return give_up(Doubt::TooDeep);
        }
        if !is_root && function.is_broken() {
            return give_up(Doubt::Unparsed(function.file));
        }
        let graph = summaries.graphs.entry(function.ptr()).or_insert_with(|| Cfg::of(function.node).map(Rc::new));
        let Some(graph) = graph.clone() else { return give_up(Doubt::TooComplex) };
        self.fuel = self.fuel.saturating_sub(ENTRY_COST.min(function.size() as usize * ENTRY_COST_PER_NODE));
        let basis = Basis { is_private: is_root || !self.passed.is_empty(), ..Basis::default() };
        summaries.active.push(Active { entry, depth, basis });
        let (outcomes, breaches) = self.walk(function, &graph, start, in_try);
        let Active { entry, mut basis, .. } = self.summaries.active.pop().expect("it was pushed above");
        basis.is_private |= self.fuel == 0;
        let summary = Arc::new(Summary { outcomes, breaches, basis });
        self.summaries.done.insert(entry, summary.clone());
        summary
    }
}
