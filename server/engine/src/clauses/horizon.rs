//! How far calls are followed, where following them all would read the whole repository.
//!
//! A sweeping change may alter any way to a match, and in a large repository nearly every function has some way to one. So
//! the nearest ways are judged, and where there are more, the clause is `unknown` as a whole.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use uphold_contract::Clause;
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::Diff;
use uphold_semantic::matching::Matcher;

use super::analysis::{Analysis, Condition};
use super::context::Interest;
use super::evaluator::Evaluator;
use crate::affected::{self, Bounds, Calls, Runners};

/// A change is sweeping if it alters more files than this that could lead to a match.
pub const SWEEPING_FILES: usize = 150;
/// From fewer files than this, every way is followed.
const SMALL_SCOPE: usize = 50;

/// The units from which some of a contract's patterns count as reached. By default, there is no limit.
#[derive(Default)]
pub struct Horizon {
    limits: Vec<Limit>,
    /// How many calls below a helper a guard is looked for.
    pub guard_depth: Option<u8>,
    key: u64,
}

struct Limit {
    clause: usize,
    matcher: u64,
    runners: Runners,
}

impl Horizon {
    /// For the baseline and the new state. Each has the other's units, so that the limit alone makes no difference.
    pub fn of_both([old, new]: [&Evaluator<'_>; 2], diff: Diff<'_>) -> [Horizon; 2] {
        let [mut before, mut after] = [old, new].map(Evaluator::limits);
        if before.len() != after.len() {
            return Default::default();
        }
        for (Limit { runners: old, .. }, Limit { runners: new, .. }) in before.iter_mut().zip(&mut after) {
            new.units.extend(old.units.iter().filter_map(|&unit| diff.new_function(unit)));
            old.units.extend(new.units.iter().filter_map(|&unit| diff.old_function(unit)));
            new.is_cut_short |= old.is_cut_short;
        }
        if new.scope.files().nth(SMALL_SCOPE).is_none() && after.iter().any(|limit| limit.runners.is_cut_short) {
            return Default::default();
        }
        [before, after].map(|limits| {
            let key = limits.iter().fold(0, |key, it| hash_of((key, it.matcher, &it.runners.units)));
            Horizon { limits, guard_depth: None, key }
        })
    }

    pub fn of_near_guards() -> Horizon {
        const DEPTH: u8 = 2;
        Horizon { limits: Vec::new(), guard_depth: Some(DEPTH), key: hash_of(DEPTH) }
    }

    pub fn key(&self) -> u64 {
        self.key
    }

    fn limit(&self, matcher: &Matcher) -> Option<&Runners> {
        self.limits.iter().find(|limit| limit.matcher == matcher.key()).map(|limit| &limit.runners)
    }

    /// Whether a function may count as reaching a match.
    pub fn admits(&self, interest: Interest<'_>, function: NodeRef<'_>) -> bool {
        let admits = |matcher: &&Matcher| {
            !matcher.is_empty() && self.limit(matcher).is_none_or(|it| it.units.contains(&function.unit().ptr()))
        };
        self.limits.is_empty() || interest.matchers.is_empty() || interest.matchers.iter().any(admits)
    }

    /// The files of those functions, if there is a limit.
    pub fn files(&self, matcher: &Matcher) -> Option<BTreeSet<FileId>> {
        Some(self.limit(matcher)?.units.iter().map(|unit: &NodePtr| unit.file).collect())
    }

    pub fn is_cut_short(&self, matcher: &Matcher) -> bool {
        self.limit(matcher).is_some_and(|runners| runners.is_cut_short)
    }

    pub fn clauses_cut_short(&self) -> impl Iterator<Item = usize> {
        self.limits.iter().filter(|limit| limit.runners.is_cut_short).map(|limit| limit.clause)
    }
}

impl Evaluator<'_> {
    pub fn is_swept_by(&self, diff: Diff<'_>) -> bool {
        let (program, view) = (self.program, &self.program.view());
        let subjects = self.analyses.iter().filter_map(Analysis::subject).chain(&self.other_patterns);
        let holders = subjects.filter(|it| !it.is_empty()).flat_map(|it| self.holders(view, it));
        let languages = FxHashSet::from_iter(holders.filter_map(|file| program.language(file)));
        let could_lead_there = |module: &NodeRef<'_>| {
            languages.iter().any(|it| it.interoperates_with(module.language())) && diff.alters(module.ptr())
        };
        let changed = diff.pairing.files.iter().filter_map(|pair| pair.new).filter(|&file| self.may_matter(file));
        changed.filter_map(|file| view.module(file).ok()).filter(could_lead_there).nth(SWEEPING_FILES).is_some()
    }

    /// One for each clause that any caller of a match can break, however far away it is.
    fn limits(&self) -> Vec<Limit> {
        if self.scope.is_selective() {
            return Vec::new();
        }
        let limit = |clause, matcher: &Matcher, calls| {
            let view = &self.program.view();
            let targets = self.possible_matches(view, matcher, true, &self.holders(view, matcher))?;
            let bounds = Bounds::of(self.program, &[(&self.scope, true)]);
            let runners = affected::nearest_runners(self.program, &bounds, &targets, calls);
            Some(Limit { clause, matcher: matcher.key(), runners })
        };
        let clauses = self.contract.clauses.iter().zip(&self.analyses).enumerate();
        let limits = clauses.filter_map(|(index, (clause, analysis))| match (&clause.value, analysis) {
            (Clause::Preserve(patterns), _) => limit(index, &Matcher::of(patterns), Calls::Resolved),
            (_, Analysis::Reach { subject, condition: Condition::InLoop | Condition::Inside(_) }) => {
                limit(index, subject, Calls::AlsoGuessed)
            }
            _ => None,
        });
        limits.collect()
    }
}
