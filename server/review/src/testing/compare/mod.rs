//! Sets the tests of the baseline against those of the new state, across the whole change.

mod difference;
mod edited;
mod exceptions;
mod fault;
mod gained;
mod judge;
mod ledger;
mod likeness;
mod losses;
mod parts;
mod pool;
mod reach;
pub mod snapshots;
mod source;
mod suites;
mod unread;
mod vacuity;

use std::cell::OnceCell;
use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_syntax::{Kind, Node, ast};

use self::judge::Judge;
use self::pool::Pool;
use self::reach::Reach;
use self::suites::{Entry, Suites};
use super::model::Assertion;
use super::model::claim::Relation;
use crate::context::Context;
use crate::product::callee_name;

pub use fault::{Fault, Shift};
pub use judge::Loosening;
pub use vacuity::Vacuity;

pub fn faults<'a>(context: &Context<'a>) -> Vec<Fault<'a>> {
    let (suites, judge) = (Suites::of(context), Judge::new(context));
    let comparison =
        Comparison { context, suites: &suites, judge: &judge, pool: OnceCell::new(), reach: OnceCell::new() };
    let wanted = (0..context.files.len()).filter(|index| context.files[*index].is_wanted);
    wanted.flat_map(|index| comparison.faults_in(index)).collect()
}

struct Comparison<'c, 'a> {
    context: &'c Context<'a>,
    suites: &'c Suites<'c, 'a>,
    judge: &'c Judge<'c, 'a>,
    pool: OnceCell<Pool<'c, 'a>>,
    reach: OnceCell<Reach<'c, 'a>>,
}

impl<'c, 'a> Comparison<'c, 'a> {
    fn pool(&self) -> &Pool<'c, 'a> {
        self.pool.get_or_init(|| Pool::of(self.suites))
    }

    fn reach(&self) -> &Reach<'c, 'a> {
        self.reach.get_or_init(|| Reach::new(self.context))
    }

    /// The result does not depend on which other files are wanted.
    fn faults_in(&self, file: usize) -> Vec<Fault<'a>> {
        let (mut faults, mut removed, mut heirs) = (Vec::new(), Vec::new(), FxHashSet::default());
        let altered = || self.suites.news.iter().filter(|new| new.file == file && new.is_altered);
        let may_inherit = altered().next().is_some();
        for old in self.suites.olds.iter().filter(|old| old.is_altered) {
            leave_if_cancelled();
            let partner = old.partner.map(|index| &self.suites.news[index]);
            match partner.or_else(|| (old.file == file || may_inherit).then(|| self.heir(old))?) {
                Some(new) if new.file == file => {
                    heirs.insert(new.test.code);
                    let own = self.edited(old, new).into_iter().filter(|fault| fault.belongs_to(&old.test));
                    // What an heir did not take over went with the old test's subject.
                    let is_explained = partner.is_none() && self.lost_its_subject(old);
                    faults.extend(own.filter_map(|fault| if is_explained { fault.explained() } else { Some(fault) }));
                }
                None if old.file == file && self.is_removed(old) => removed.push(old),
                _ => {}
            }
        }
        faults.extend(altered().filter(|new| !heirs.contains(&new.test.code)).filter_map(|new| self.added(new)));
        let mut causes = FxHashSet::default();
        faults.retain(|fault| fault.cause().is_none_or(|cause| causes.insert((cause, std::mem::discriminant(fault)))));
        let is_emptied = !self.suites.news.iter().any(|new| new.file == file);
        let file = self.context.files[file];
        // The tests that leave a file together have one cause.
        let is_explained = 2 * removed.iter().filter(|old| self.lost_its_subject(old)).count() > removed.len();
        if is_emptied && removed.len() > usize::from(file.new.is_some()) {
            let tests = removed.into_iter().map(|old| old.test.clone()).collect();
            faults.push(Fault::FileRemoved { file, tests, is_explained });
        } else {
            let count = removed.len();
            let is_explained = |old| {
                is_explained || self.lost_its_subject(old) || self.is_rewritten(old, count) || self.became_a_row(old)
            };
            faults.extend(removed.into_iter().map(|old| Fault::Removed {
                file,
                old: old.test.clone(),
                is_explained: is_explained(old),
            }));
        }
        faults
    }

    /// The test that took over most from one that is gone, if at least half of its subjects are still checked.
    fn heir(&self, old: &Entry<'a>) -> Option<&'c Entry<'a>> {
        let (mut votes, mut found, mut all) = (FxHashMap::<usize, usize>::default(), 0, 0);
        for assertion in self.suites.old_outcome(old).assertions.iter().filter(|each| each.counts()) {
            let holders: FxHashSet<usize> = self.pool().like(&assertion.claim).map(|(test, _)| test).collect();
            (found, all) = (found + usize::from(!holders.is_empty()), all + 1);
            holders.into_iter().for_each(|test| *votes.entry(test).or_default() += 1);
        }
        let (best, _) = votes.into_iter().max_by_key(|(test, count)| (*count, Reverse(*test)))?;
        (2 * found >= all).then(|| &self.suites.news[best])
    }

    fn is_removed(&self, old: &Entry<'a>) -> bool {
        let context = self.context;
        let names_it = |text: &str| !old.test.name.is_empty() && text.contains(old.test.name);
        let broken = context.files.iter().filter(|file| file.new_error.is_some());
        let mut unread = broken.chain(context.skipped.iter().map(|(file, _)| file)).filter_map(|file| file.new?.text());
        let own = context.files[old.file].new_module().map(|module| module.node.file());
        context.files[old.file].new_error.is_none()
            && !own.is_some_and(|file| file.errors().iter().any(|error| names_it(file.text().slice(*error))))
            && !unread.any(|text| names_it(text.as_str()))
            && !self.suites.has_twin(old)
            && !self.only_ran_a_dissolved_suite(old)
    }

    /// Whether the change removes something that a test uses, expects or is named for, or the test never had a subject.
    fn lost_its_subject(&self, old: &Entry<'a>) -> bool {
        let (source, assertions) = (self.judge.source(), &self.suites.old_outcome(old).assertions);
        vacuity::of(&old.test, self.suites.old_outcome(old)).is_some()
            || source.lost_what_is_used_in(old.test.code)
            || source.lost_what_is_named_in(old.test.name)
            || assertions.iter().any(|each| source.lost_part_of(&each.claim.subject))
    }

    /// Whether the code that a test runs is altered, and its file gains a test that takes its place. The wider the
    /// change, the less that one need be like it. `removed` is how many tests the file loses.
    fn is_rewritten(&self, old: &Entry<'a>, removed: usize) -> bool {
        const MUCH_ALIKE: f32 = 0.6;
        const SOMEWHAT_ALIKE: f32 = 0.4;
        let gained = self.suites.news.iter().filter(|new| new.file == old.file && new.partner.is_none());
        let has_successor = |least| gained.clone().any(|new| new.features().similarity(old.features()) >= least);
        let mut calls = self.suites.old_outcome(old).calls.iter();
        if has_successor(MUCH_ALIKE) && calls.any(|call| self.reach().alters(callee_name(call.node))) {
            return true;
        }
        let follows_the_code = |new: &Entry<'a>| !self.reach().leaves_alone(&new.test, self.suites.new_outcome(new));
        !self.context.is_a_small_fix()
            && gained.clone().count() >= removed
            && (self.context.is_a_rework() || has_successor(SOMEWHAT_ALIKE))
            && gained.clone().any(follows_the_code)
    }

    /// Whether a test with a table has gained rows with an old one's inputs and expected values.
    fn became_a_row(&self, old: &Entry<'a>) -> bool {
        let before = self.suites.old_outcome(old);
        let claims = before.assertions.iter().filter(|each| each.counts()).map(|each| &each.claim);
        let is_key = |node: Node<'_>| node.parent().and_then(ast::Pair::cast).is_some_and(|it| it.key() == node);
        let parts = claims.flat_map(|claim| claim.subject.walk().chain(claim.expected.walk()));
        let literals =
            parts.filter(|part| matches!(part.origin.kind(), Kind::String | Kind::Number) && !is_key(part.origin.node));
        let values = FxHashSet::from_iter(literals.map(|part| part.origin.node.text()));
        let has_more_rows = |new: &&Entry<'a>| {
            let had = new.partner.map_or(0, |it| self.suites.old_outcome(&self.suites.olds[it]).rows.len());
            self.suites.new_outcome(new).rows.len() > had
        };
        let altered = self.suites.news.iter().filter(|new| new.file == old.file && new.is_altered);
        altered.filter(has_more_rows).any(|new| {
            let written = FxHashSet::from_iter(new.test.code.descendants().map(Node::text));
            let kept = values.iter().filter(|value| written.contains(*value)).count();
            values.len() > 1 && 5 * kept >= 4 * values.len()
        })
    }

    /// Whether a test only started a suite that is gone from its file. The suite's tests answer for themselves.
    fn only_ran_a_dissolved_suite(&self, old: &Entry<'a>) -> bool {
        let Some(new) = self.context.files[old.file].new else { return false };
        let code = old.test.code;
        let mut suites = code.classes().map(|class| class.node.text());
        let is_started = |name: &str| code.descendants().any(|each| each.text() == name);
        self.suites.old_outcome(old).assertions.iter().all(|each| each.claim.relation == Relation::Runs)
            && suites.any(|name| is_started(name) && !self.context.new.mentions(new.file, name))
    }

    fn added(&self, new: &Entry<'a>) -> Option<Fault<'a>> {
        let (test, outcome) = (new.test.clone(), self.suites.new_outcome(new));
        if new.is_broken() {
            return None;
        }
        if let Some(mark) = outcome.focuses.iter().find(|mark| self.is_new_mark(**mark, new)) {
            return Some(Fault::Focused { test, mark: *mark });
        }
        if !outcome.is_complete {
            return (!vacuity::is_refuted(&test, outcome)).then_some(Fault::TooLarge { test, existed: false });
        }
        let always = |each: &Assertion<'a>| each.setting.skips.iter().copied().find(|skip| !skip.is_conditional);
        let skips: Option<Vec<_>> = outcome.assertions.iter().filter(|each| !each.is_implicit).map(always).collect();
        match skips.and_then(|skips| skips.first().copied()) {
            Some(skip) => self.is_new_mark(skip.code, new).then_some(Fault::Disabled { test, existed: false, skip }),
            None => vacuity::of(&test, outcome).map(|why| Fault::Vacuous { test, why }),
        }
    }

    /// False for the mark of a suite that the baseline has too.
    fn is_new_mark(&self, mark: NodeRef<'a>, new: &Entry<'a>) -> bool {
        let old = self.context.files[new.file].old_module();
        let count =
            |module: NodeRef<'_>| module.descendants().filter(|it| it.fingerprint() == mark.fingerprint()).count();
        new.test.code.contains(mark.node) || old.is_none_or(|old| count(old) < count(mark.root()))
    }
}
