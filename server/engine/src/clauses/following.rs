//! Evaluates a clause that follows calls: without its guesses about unresolved calls, and with them.

use std::collections::BTreeSet;
use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_syntax::Kind;

use super::analysis::Analysis;
use super::breach::{Breach, Doubt};
use super::context::{Guesses, Interest, Route, Sought};
use super::evaluator::{Evaluator, FileResult};
use super::guesses::{Ceiling, Extent};
use super::unexamined::error_in;
use super::violation::Violation;

/// Whether calls on objects of unknown class are looked into, which takes a search of the repository.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guessing {
    On,
    Off,
}

/// What the methods that are guessed at lead to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leads {
    /// These can show a breach.
    ToTheSubject,
    /// These can also show that there is none.
    ToAnyPattern,
}

impl<'a> Evaluator<'a> {
    /// What depends on a guess about a method is unknown.
    pub(super) fn follow(
        &self,
        view: &View<'a>,
        index: usize,
        roots: &[NodeRef<'a>],
        guessing: Guessing,
        used_guesses: &mut Vec<(usize, Leads, Arc<Guesses>)>,
    ) -> Vec<Violation> {
        let analysis = &self.analyses[index];
        let interest = Interest { matchers: &Vec::from_iter(analysis.subject()), kind: Sought::Either };
        let roots = Vec::from_iter(roots.iter().copied().filter(|root| self.horizon.admits(interest, *root)));
        let is_readable = |root: &&NodeRef<'a>| analysis.is_about_matches_alone() || error_in(**root).is_none();
        let has_paths = |root: &&NodeRef<'a>| analysis.subject().is_some() || !root.is(Kind::Module);
        let run = |guesses: &Guesses| -> Vec<(NodeRef<'a>, Breach)> {
            self.standing_breaches(
                self.context(view, guesses),
                index,
                roots.iter().filter(is_readable).filter(has_paths).copied(),
            )
        };
        if roots.is_empty() {
            return Vec::new();
        }
        // A guess could only make unknown what is so already.
        let is_cut_short = analysis.subject().is_some_and(|subject| self.horizon.is_cut_short(subject));
        let mut guess = |leads| {
            let is_wanted = guessing == Guessing::On && self.follows_calls(analysis) && !is_cut_short;
            let guesses = if is_wanted { self.guesses(index, leads) } else { Arc::default() };
            used_guesses.extend(is_wanted.then(|| (index, leads, guesses.clone())));
            guesses
        };
        let guesses = match analysis {
            Analysis::Reach { .. } => guess(Leads::ToTheSubject),
            // The guards are only looked for where there is a breach without them.
            Analysis::Paths(_) => {
                let first = if analysis.subject().is_some() { guess(Leads::ToTheSubject) } else { Arc::default() };
                if run(&first).is_empty() && first.assumed().is_none_or(|assumed| run(&assumed).is_empty()) {
                    return Vec::new();
                }
                match guess(Leads::ToAnyPattern) {
                    nearby if nearby.is_cut_short() => {
                        view.memo(("joined guesses", &nearby, &first), || nearby.joined(&first))
                    }
                    all => all,
                }
            }
            _ => guess(Leads::ToAnyPattern),
        };
        let mut found = run(&guesses);
        if let Some(assumed) = guesses.assumed() {
            let guessed = run(&assumed);
            let is_same = |(_, left): &(NodeRef<'a>, Breach), (_, right): &(NodeRef<'a>, Breach)| {
                (left.chain.last(), left.exit, left.route) == (right.chain.last(), right.exit, right.route)
            };
            let is_extra = |each: &&(NodeRef<'a>, Breach)| !found.iter().any(|sure| is_same(sure, each));
            let mut extra = Vec::from_iter(guessed.iter().filter(is_extra).cloned());
            // A limit that is only met by way of a guess leaves no covered code unreadable.
            for (_, breach) in extra.iter_mut().filter(|(_, it)| matches!(it.doubt, None | Some(Doubt::TooDeep))) {
                breach.doubt = Some(Doubt::Unresolved);
            }
            for (_, breach) in found.iter_mut().filter(|each| !guessed.iter().any(|other| is_same(each, other))) {
                breach.doubt.get_or_insert(Doubt::Unresolved);
            }
            found.extend(extra);
        }
        found.iter().map(|(root, breach)| self.violation(view, index, *root, breach)).collect()
    }

    pub(super) fn guesses(&self, index: usize, leads: Leads) -> Arc<Guesses> {
        let (view, analysis) = (&self.program.view(), &self.analyses[index]);
        let nothing = Guesses::new();
        let context = self.context(view, &nothing);
        let subject = analysis.subject().filter(|_| leads == Leads::ToTheSubject);
        let matchers = subject.map_or_else(|| analysis.matchers(), |subject| vec![subject]);
        let keeps_it = |units: &[NodePtr]| {
            let outermost = units.last().map(|&unit| view.code(unit));
            outermost.is_some_and(|it| self.breaches(context.by(Route::Along(units)), index, it, true).is_empty())
        };
        let ceiling = if self.is_answered_in_place(analysis) {
            Some(Ceiling::Covered)
        } else {
            let keeping = Ceiling::Keeping { key: hash_of((self.key, index)), is_reached_at: &keeps_it };
            Some(keeping).filter(|_| subject.is_some() && self.climbs(index))
        };
        let are_enough = || self.seeks_guards(index, leads) || self.opens_no_way(index);
        let furthest = if self.is_sweeping { Extent::Far } else { Extent::Whole };
        let interest = Interest { matchers: &matchers, kind: Sought::Sure };
        context.guesses_for(interest, ceiling, || (!are_enough()).then_some(furthest))
    }

    /// A guard that is not seen can only cause a breach, and never hide one.
    fn seeks_guards(&self, index: usize, leads: Leads) -> bool {
        leads == Leads::ToAnyPattern && matches!(self.analyses[index], Analysis::Paths(_))
    }

    /// Whether only the change is of interest, and it cannot bring a clause's subject within the reach of other code.
    pub(super) fn opens_no_way(&self, index: usize) -> bool {
        let Some(diff) = self.change.filter(|_| self.is_focused && !self.is_sweeping) else { return false };
        // Waiting for another thread here could mean waiting for work that this one has put aside.
        let known = self.opens_a_way[index].get().copied();
        let opens = known.unwrap_or_else(|| self.may_open_a_way(diff, &self.analyses[index]));
        !*self.opens_a_way[index].get_or_init(|| opens)
    }

    /// The clauses of which a sweeping change may break a part that was not evaluated.
    pub fn clauses_cut_short<'r>(&self, results: impl Iterator<Item = &'r FileResult>) -> BTreeSet<usize> {
        let guesses = results.flat_map(|result| &result.guesses).filter(|_| self.is_sweeping);
        let guesses = guesses.filter(|(index, leads, it)| it.is_cut_short() && !self.seeks_guards(*index, *leads));
        guesses.map(|(index, ..)| *index).chain(self.horizon.clauses_cut_short()).collect()
    }
}
