//! The assertions and rows that a test lost, and whether the rest of the change explains that.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::edited::Edit;
use super::ledger::Fate;
use super::{Comparison, Fault};
use crate::product::errors::excuses::is_clean_up;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::term::Term;
use crate::testing::model::{Assertion, Outcome};

impl<'c, 'a> Comparison<'c, 'a> {
    /// `others` are the test's other faults. What goes with an assertion that is inverted or loosened is a part of that.
    pub(super) fn lost(&self, edit: &Edit<'c, 'a>, others: &[Fault<'a>]) -> Vec<Fault<'a>> {
        let has_cause = others.iter().any(Fault::is_alarming);
        let is_named = |lost: &&Assertion<'a>| {
            others.iter().any(|fault| matches!(fault, Fault::Changed { old, .. } if old.site == lost.site))
        };
        let follows_the_code = LazyCell::new(|| !self.reach().leaves_alone(edit.new, edit.after));
        let lost = edit.ledger.entries.iter().filter(|(_, fate)| matches!(fate, Fate::Lost)).map(|(old, _)| *old);
        let is_rewritten = LazyCell::new(|| {
            self.context.is_a_rework()
                && edit.ledger.gained().filter(|it| asks_something(it)).count() >= lost.clone().count()
        });
        let is_a_small_fix = self.context.is_a_small_fix();
        let is_explained = |old: &&Assertion<'a>| {
            has_cause
                || self.went_with_its_code(old)
                || only_tidied_up(old)
                || ((old.is_of_set_up()
                    || is_superseded(old, edit, is_a_small_fix)
                    || is_pinned_whole(old, edit)
                    || (!is_a_small_fix && self.judge.source().drops_a_field_read_in(old.code))
                    || *is_rewritten)
                    && *follows_the_code)
        };
        let (explained, unexplained): (Vec<_>, Vec<_>) =
            lost.clone().filter(|old| !has_cause || !is_named(old)).partition(is_explained);
        faults(edit, &unexplained, false).into_iter().chain(faults(edit, &explained, true)).collect()
    }

    fn went_with_its_code(&self, old: &Assertion<'a>) -> bool {
        let source = self.judge.source();
        source.lost_part_of(&old.claim.subject)
            || source.lost_part_of(&old.claim.expected)
            || source.lost_what_is_used_in(old.site)
            || old.setting.rows.iter().any(|row| source.lost_what_is_used_in(row.code))
    }
}

fn faults<'c, 'a>(edit: &Edit<'c, 'a>, lost: &[&'c Assertion<'a>], is_explained: bool) -> Option<Fault<'a>> {
    let (test, mut seen) = (edit.new.clone(), FxHashSet::default());
    let rows = edit.ledger.dropped_rows(lost, edit.after);
    if let Some(first) = rows.first() {
        let rows = rows.iter().map(|row| row.code).filter(|row| seen.insert((*row, *row))).collect();
        return Some(Fault::RowsRemoved { test, rows, is_subtest: first.is_subtest, is_explained });
    }
    // One that is written as it was, and runs as often, has only got other values.
    let runs = |outcome: &Outcome<'a>, old: &Assertion<'a>| {
        let written = |each: &Assertion<'a>| (each.site.fingerprint(), each.code.fingerprint());
        outcome.assertions.iter().filter(|each| written(each) == written(old) && each.counts()).count()
    };
    let is_gone =
        |old: &Assertion<'a>| old.claim.relation != Relation::Runs && runs(edit.after, old) < runs(edit.before, old);
    let lost = lost.iter().filter(|old| seen.insert((old.site, old.code)) && is_gone(old));
    let assertions: Vec<_> = lost.copied().cloned().collect();
    (!assertions.is_empty()).then_some(Fault::Lost { test, assertions, is_explained })
}

fn asks_something(assertion: &Assertion<'_>) -> bool {
    assertion.counts() && assertion.claim.relation != Relation::Runs
}

fn only_tidied_up(old: &Assertion<'_>) -> bool {
    let subject = old.claim.subject.origin;
    old.setting.is_indirect && subject.is(Kind::Call) && is_clean_up(subject.node)
}

/// Whether the test now pins the whole result of the function that a lost assertion was about, or asks something else
/// of the very call. A small fix is no reason for the latter. One that asked only that a value be there is superseded by
/// any that pins a value.
fn is_superseded<'a>(old: &Assertion<'a>, edit: &Edit<'_, 'a>, is_a_small_fix: bool) -> bool {
    let mut claims = edit.after.assertions.iter().filter(|new| asks_something(new)).map(|new| &new.claim);
    if old.claim.is_presence() && old.claim.relation == Relation::Equal {
        return claims.any(Claim::pins_a_value);
    }
    let Some(call) = old.claim.subject.walk().find(|part| part.is(Kind::Call)) else { return false };
    let callee = |call: &Term<'a>| call.parts.first().filter(|_| call.is(Kind::Call)).map(|callee| callee.hash);
    let supersedes = |new: &Claim<'a>| {
        let is_whole = new.is_exact() && is_whole_result(&new.expected);
        new.subject
            .walk()
            .any(|part| (part.hash == call.hash && !is_a_small_fix) || (is_whole && callee(part) == callee(call)))
    };
    let is_fresh = |new: &Claim<'a>| edit.before.assertions.iter().all(|each| each.claim.spelling() != new.spelling());
    claims.any(|new| !new.is_presence() && supersedes(new) && is_fresh(new))
}

/// Whether the test now compares the whole of a value, of which a lost assertion read a field.
fn is_pinned_whole<'a>(old: &Assertion<'a>, edit: &Edit<'_, 'a>) -> bool {
    let members = old.code.descendants().filter(|it| it.is(Kind::Member) && call::of_callee(*it).is_none());
    let objects = Vec::from_iter(members.map(|it| ast::root_of(it).text()));
    let is_whole = |name: Node<'_>| name.is(Kind::Name) && objects.contains(&name.text());
    let holds_it = |new: &Assertion<'a>| {
        let is_its_source = old.claim.subject.walk().any(|part| part.hash == new.claim.subject.hash);
        (is_its_source && is_whole_result(&new.claim.expected))
            || (new.code.is(Kind::Call) && call::arguments(new.code.node).skip(1).any(is_whole))
    };
    let is_fresh =
        |new: &Assertion<'a>| edit.before.assertions.iter().all(|it| it.code.fingerprint() != new.code.fingerprint());
    let mut exact = edit.after.assertions.iter().filter(|new| new.claim.pins_a_value() && new.guard.is_none());
    exact.any(|new| holds_it(new) && is_fresh(new))
}

/// A record, or a text of several lines.
fn is_whole_result(value: &Term<'_>) -> bool {
    value.walk().any(|part| part.is(Kind::Record) || part.string().is_some_and(|text| text.trim().contains('\n')))
}
