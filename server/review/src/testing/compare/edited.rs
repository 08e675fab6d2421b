//! What a change did to a test which is still there.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_syntax::Kind;

use super::judge::{self, Verdict};
use super::ledger::{Fate, Ledger};
use super::likeness::have_one_outline;
use super::suites::Entry;
use super::{Comparison, Fault, Shift, unread};
use crate::product::{has_same_callee, idioms, is_listed};
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::discover::Test;
use crate::testing::model::term::{Term, known};
use crate::testing::model::{Assertion, Outcome, Skip, SkipKind};

/// The two versions of a test.
pub(super) struct Edit<'c, 'a> {
    pub old: &'c Test<'a>,
    pub new: &'c Test<'a>,
    pub before: &'c Outcome<'a>,
    pub after: &'c Outcome<'a>,
    pub ledger: Ledger<'c, 'a>,
}

impl<'c, 'a> Edit<'c, 'a> {
    fn judged(&self) -> impl Iterator<Item = (&'c Assertion<'a>, &'c Assertion<'a>, &Verdict<'a>)> {
        self.ledger.entries.iter().filter_map(|(old, fate)| match fate {
            Fate::Became(new, verdict) => Some((*old, *new, verdict)),
            _ => None,
        })
    }

    fn disabled(&self) -> Option<Fault<'a>> {
        let all_skipped = self.after.assertions.iter().all(|each| !each.setting.skips.is_empty());
        let any = self.after.assertions.first().filter(|_| all_skipped);
        let skip = self.ledger.entries.iter().find_map(|(old, fate)| new_skip(old, fate.successor().or(any)?))?;
        Some(Fault::Disabled { test: self.new.clone(), existed: true, skip })
    }

    fn loosened(&self) -> Option<Fault<'a>> {
        self.judged().find_map(|(old, new, verdict)| {
            let how = if let Verdict::Looser(how) = verdict { *how } else { judge::defused(old, new)? };
            // One that is only like the old assertion may have had its condition from the start.
            let is_another = old.claim.subject.hash != new.claim.subject.hash
                && old.claim.subject.origin.fingerprint() != new.claim.subject.origin.fingerprint()
                && old.code.fingerprint() != new.code.fingerprint()
                && (new.setting.is_repeated || !new.setting.rows.is_empty());
            let is_a_twin =
                matches!(how, judge::Loosening::Guarded(_)) && (is_another || self.still_stands_unguarded(old));
            let names_the_message = matches!(how, judge::Loosening::BroaderException) && self.asks_for_a_message(new);
            (!is_a_twin && !names_the_message).then(|| Fault::Loosened {
                test: self.new.clone(),
                old: old.clone(),
                new: new.clone(),
                how,
            })
        })
    }

    /// Whether an assertion that names no exception now tells it by its text, which is no less exact.
    fn asks_for_a_message(&self, new: &Assertion<'a>) -> bool {
        let mut beside = self.ledger.gained().filter(|each| each.code == new.code);
        new.claim.expected.is_known(known::ANYTHING)
            && beside.any(|it| it.claim.subject.object_of(known::MESSAGE).is_some())
    }

    /// When its input changes, an assertion may be paired with a guarded twin although it is where it was.
    fn still_stands_unguarded(&self, old: &Assertion<'a>) -> bool {
        let places = |outcome: &Outcome<'a>| {
            let twins = outcome.assertions.iter().filter(|each| each.site.fingerprint() == old.site.fingerprint());
            FxHashSet::from_iter(twins.filter(|each| each.guard.is_none()).map(|each| each.site.node)).len()
        };
        places(self.after) >= places(self.before)
    }

    /// Whether a subject is made of the calls that give it, or else all the test's calls are as they were.
    fn shows_its_input(&self, assertion: &Assertion<'a>) -> bool {
        let calls = |outcome: &'c Outcome<'a>| outcome.calls.iter().map(|call| call.fingerprint());
        assertion.claim.subject.walk().any(|part| part.is(Kind::Call)) || calls(self.before).eq(calls(self.after))
    }

    /// Whether an expected text changed just as an input did, whose way to the subject is not seen.
    fn follows_its_input(&self, (was, is): &(Term<'a>, Term<'a>)) -> bool {
        uses_as_input(self.old, self.before, was) > uses_as_input(self.new, self.after, was)
            && uses_as_input(self.old, self.before, is) < uses_as_input(self.new, self.after, is)
    }
}

impl<'c, 'a> Comparison<'c, 'a> {
    pub(super) fn edited(&self, old: &'c Entry<'a>, new: &'c Entry<'a>) -> Vec<Fault<'a>> {
        let (before, after) = (self.suites.old_outcome(old), self.suites.new_outcome(new));
        if new.is_broken() || old.is_broken() {
            return Vec::new();
        }
        if let Some(mark) = after.focuses.last().filter(|_| after.focuses.len() > before.focuses.len()) {
            return vec![Fault::Focused { test: new.test.clone(), mark: *mark }];
        }
        let too_large = || Fault::TooLarge { test: new.test.clone(), existed: true };
        if !before.is_complete || !after.is_complete {
            let only_grew = !new.uses_altered && unread::only_gains_calls(&old.test, &new.test);
            let rephrased = unread::rephrased(self.context, &old.test, &new.test, &|_| false);
            return rephrased.into_iter().chain((!only_grew).then(too_large)).collect();
        }
        let ledger = Ledger::new(before, after, self.judge, &|| self.pool());
        let edit = Edit { old: &old.test, new: &new.test, before, after, ledger };
        if let Some(disabled) = edit.disabled() {
            return vec![disabled];
        }
        let mut faults = self.rewritten(&edit);
        if !faults.iter().any(Fault::is_alarming) {
            faults.extend(edit.loosened().map(|it| self.weighed(it, &edit)).or_else(|| self.unexercised(&edit)));
        }
        if self.context.files[new.file].new_error.is_none() {
            faults.extend(self.lost(&edit, &faults));
        }
        let read: FxHashSet<_> = before.assertions.iter().map(|each| each.site).collect();
        faults.extend(unread::rephrased(self.context, &old.test, &new.test, &|call| read.contains(&call)));
        faults.extend((!edit.ledger.is_complete).then(too_large));
        faults
    }

    /// In a rework, an assertion about something else is another question, and not a weaker form of the old one.
    fn weighed(&self, loosened: Fault<'a>, edit: &Edit<'c, 'a>) -> Fault<'a> {
        match loosened {
            Fault::Loosened { test, old, new, how: judge::Loosening::AsksLess }
                if self.context.is_a_rework()
                    && old.claim.subject.hash != new.claim.subject.hash
                    && !self.reach().leaves_alone(edit.new, edit.after) =>
            {
                Fault::Changed { test, old, new, values: None, shift: Shift::Explained }
            }
            _ => loosened,
        }
    }

    fn rewritten(&self, edit: &Edit<'c, 'a>) -> Vec<Fault<'a>> {
        let is_named_alike = edit.old.name == edit.new.name;
        let is_untouched = LazyCell::new(|| self.reach().leaves_alone(edit.new, edit.after));
        let rewritten = edit.judged().filter_map(|(old, new, verdict)| {
            let (values, has_same_input) = match verdict {
                Verdict::Changed(values) if has_other_literals(&old.claim, &new.claim) => (values.clone(), false),
                Verdict::Changed(values) => (values.clone(), !values.iter().any(|it| edit.follows_its_input(it))),
                Verdict::Recast(was, is) => (Some((was.clone(), is.clone())), false),
                _ => return None,
            };
            let (was, is) = (&old.claim, &new.claim);
            // With another input, it is the same question only under the same name, and outside a table.
            let is_same_question = has_same_input && was.subject.identity() == is.subject.identity()
                || (is_named_alike && (has_same_input || (old.setting.rows.is_empty() && have_one_outline(was, is))));
            let is_flipped = was.polarity().zip(is.polarity()).is_some_and(|(was, is)| was != is);
            let is_unfounded =
                || has_same_input && edit.shows_its_input(new) && *is_untouched && self.reach().sees(&is.subject);
            let shift = match () {
                _ if is_same_question && is.expects_a_failure() && !was.expects_a_failure() => Shift::NowFails,
                _ if is_same_question && (values.is_none() || is_flipped) => Shift::Inverted,
                _ if is_unfounded() => Shift::Unfounded,
                _ => Shift::Explained,
            };
            Some(Fault::Changed { test: edit.new.clone(), old: old.clone(), new: new.clone(), values, shift })
        });
        let raising = now_raising(edit);
        let overwritten = if raising.is_none() { overwritten(edit) } else { None };
        rewritten.chain(raising).chain(overwritten).collect()
    }

    fn unexercised(&self, edit: &Edit<'c, 'a>) -> Option<Fault<'a>> {
        let (old, new) = (&self.context.old, &self.context.new);
        let is_beside_the_point = |call: &NodeRef<'a>| {
            is_listed(&idioms(call.node).values.recasts, call.node)
                || edit.before.calls.iter().any(|earlier| has_same_callee(earlier.node, call.node))
        };
        let is_dropped =
            |call: &&NodeRef<'a>| !edit.after.calls.iter().any(|later| has_same_callee(later.node, call.node));
        let dropped: Vec<_> = edit.before.calls.iter().filter(is_dropped).collect();
        let asserts = edit.after.assertions.iter().any(|each| each.claim.relation != Relation::Runs && each.counts());
        if dropped.is_empty() || !asserts || !edit.after.calls.iter().all(is_beside_the_point) || edit.new.is_helper() {
            return None;
        }
        let is_about_product =
            |each: &Assertion<'a>| each.claim.subject.walk().any(|it| self.reach().names_product(new, it.origin));
        let mut remaining = edit.after.calls.iter();
        if remaining.any(|call| self.reach().may_run_product(new, *call))
            || edit.after.assertions.iter().any(is_about_product)
        {
            return None;
        }
        let call = dropped.into_iter().rfind(|call| self.reach().runs_product(old, **call))?;
        let is_explained = self.judge.source().lost_what_is_used_in(*call);
        (!is_explained).then(|| Fault::Unexercised { test: edit.new.clone(), call: *call })
    }
}

/// A value that a lost assertion expected of a call, of which a new one now expects another in another form.
fn overwritten<'a>(edit: &Edit<'_, 'a>) -> Option<Fault<'a>> {
    let source =
        |it: &Assertion<'a>| it.claim.subject.walk().filter(|part| part.is(Kind::Call)).last().map(|call| call.hash);
    let gained: Vec<_> = edit.ledger.gained().filter(|new| new.claim.pins_a_value()).collect();
    let mut lost =
        edit.ledger.entries.iter().filter(|(old, fate)| matches!(fate, Fate::Lost) && old.claim.pins_a_value());
    lost.find_map(|(old, _)| {
        let call = source(old).filter(|_| old.setting.rows.is_empty())?;
        let new = gained.iter().find(|new| source(new) == Some(call))?;
        let (test, old, new) = (edit.new.clone(), (*old).clone(), (*new).clone());
        Some(Fault::Changed { test, old, new, values: None, shift: Shift::Explained })
    })
}

/// Whether two subjects are one call with different inputs.
fn has_other_literals(old: &Claim<'_>, new: &Claim<'_>) -> bool {
    old.subject.hash != new.subject.hash && have_one_outline(old, new)
}

/// A step that had to succeed for a lost assertion to be reached, and that must now throw.
fn now_raising<'a>(edit: &Edit<'_, 'a>) -> Option<Fault<'a>> {
    let mut raising = edit.ledger.gained().filter(|new| new.claim.raises());
    let lost = || edit.ledger.entries.iter().filter(|(_, fate)| matches!(fate, Fate::Lost)).map(|(old, _)| *old);
    raising.find_map(|new| {
        let thrower = new.claim.subject.origin;
        let step = edit.before.calls.iter().find(|call| call.fingerprint() == thrower.fingerprint())?;
        let old = lost().find(|old| old.site.end() > step.id() && !old.claim.expects_a_failure())?;
        let (test, old, new) = (edit.new.clone(), old.clone(), new.clone());
        Some(Fault::Changed { test, old, new, values: None, shift: Shift::NowFails })
    })
}

/// How often a test writes a text other than as an expected value: an input whose way to the subject is not seen.
fn uses_as_input(test: &Test<'_>, outcome: &Outcome<'_>, value: &Term<'_>) -> usize {
    let Some(text) = value.string().filter(|text| text.len() > 2) else { return 0 };
    let expected = outcome.assertions.iter().flat_map(|each| each.claim.expected.walk()).map(|part| part.origin.node);
    let expected: FxHashSet<_> = expected.filter(|node| test.code.contains(*node)).collect();
    let uses = test.code.descendants().filter(|node| node.is(Kind::String) && node.text() == text);
    let is_in_assertion =
        |node| outcome.assertions.iter().any(|each| each.code.contains(node) && each.claim.relation != Relation::Runs);
    uses.filter(|node| {
        !node.lineage().any(|it| expected.contains(&it))
            && !is_in_assertion(*node)
            && node.parent() != Some(test.code.node)
    })
    .count()
}

/// What now keeps an assertion from running more often than before.
fn new_skip<'a>(old: &Assertion<'a>, new: &Assertion<'a>) -> Option<Skip<'a>> {
    let before = &old.setting.skips;
    if before.iter().any(|skip| !skip.is_conditional) {
        return None;
    }
    // A mark that demands an exception may be the old assertion in another style.
    let is_restyled = old.claim.relation == Relation::Raises && new.code.ancestors().any(|it| it.is(Kind::Decorator));
    let after =
        || new.setting.skips.iter().copied().filter(|skip| !(is_restyled && skip.kind == SkipKind::ExpectedToFail));
    let had = before.len() + usize::from(old.guard.is_some() && new.guard.is_none());
    let is_same = |a: &Skip<'a>, b: &Skip<'a>| {
        a.kind == b.kind && (a.kind == SkipKind::TaggedOut || a.code.fingerprint() == b.code.fingerprint())
    };
    let is_unseen = |skip: &Skip<'a>| !before.iter().any(|each| is_same(each, skip));
    after().find(|skip| !skip.is_conditional).or_else(|| after().find(is_unseen).filter(|_| after().count() > had))
}
