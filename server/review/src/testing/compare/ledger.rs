//! Finds what became of each assertion of an old test.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_diff::Matching;
use uphold_syntax::Kind;

use super::judge::{Judge, Loosening, Verdict};
use super::likeness::{Likeness, features};
use super::pool::Pool;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::term::{Term, known, mix};
use crate::testing::model::{Assertion, Outcome, Row};

/// Looking through every new assertion for every old one stops being worth it here.
const MAX_COMPARISONS: usize = 250_000;

pub enum Fate<'o, 'a> {
    Became(&'o Assertion<'a>, Verdict<'a>),
    /// Something that cannot be compared with it stands for it.
    Covered,
    Lost,
}

impl<'o, 'a> Fate<'o, 'a> {
    pub fn successor(&self) -> Option<&'o Assertion<'a>> {
        if let Fate::Became(new, _) = self { Some(new) } else { None }
    }
}

pub struct Ledger<'o, 'a> {
    pub entries: Vec<(&'o Assertion<'a>, Fate<'o, 'a>)>,
    /// False if too many assertions were left to compare each with each. They count as covered.
    pub is_complete: bool,
    news: &'o [Assertion<'a>],
    /// Which of the new assertions already stand for an old one.
    is_taken: Vec<bool>,
}

impl<'o, 'a> Ledger<'o, 'a> {
    /// Goes from the surest evidence to the weakest.
    pub fn new<'p>(
        old: &'o Outcome<'a>,
        new: &'o Outcome<'a>,
        judge: &Judge<'_, 'a>,
        pool: &dyn Fn() -> &'p Pool<'o, 'a>,
    ) -> Self
    where
        'o: 'p,
    {
        let entries = old.assertions.iter().filter(|each| each.counts()).map(|each| (each, Fate::Lost)).collect();
        // What already looked like a tautology cannot stand for anything else.
        let vacuous = old.assertions.iter().filter(|each| each.claim.is_constant());
        let vacuous: FxHashSet<u64> = vacuous.map(|each| each.code.fingerprint()).collect();
        let was_vacuous = |each: &Assertion<'a>| each.claim.is_constant() && vacuous.contains(&each.code.fingerprint());
        let mut ledger = Ledger {
            entries,
            is_complete: true,
            news: &new.assertions,
            is_taken: new.assertions.iter().map(was_vacuous).collect(),
        };
        ledger.pair_by(|each| mix((each.claim.key(), row_key(each))));
        ledger.pair_by(|each| each.claim.key());
        if ledger.is_too_large() {
            ledger.pair_in_place(judge);
        }
        if ledger.is_too_large() {
            let has_replacements = ledger.free().len() * 2 >= ledger.open().len();
            ledger.is_complete = !has_replacements;
            ledger.settle(|_, _| has_replacements.then_some(Fate::Covered));
            return ledger;
        }
        ledger.settle(|ledger, old| ledger.implied(old, judge));
        ledger.settle(|ledger, old| ledger.moved(old, judge, pool()));
        ledger.settle(|ledger, old| ledger.spelled_out(old, judge));
        ledger.pair_same_subjects(judge);
        ledger.pair_by(|each| each.claim.spelling());
        ledger.pair_as_written(judge);
        ledger.settle(|ledger, old| ledger.went_into_a_loop(old).then_some(Fate::Covered));
        ledger.settle(|ledger, old| ledger.by_parts(old, judge));
        ledger.pair_alike(judge);
        ledger.settle(|ledger, old| ledger.last_resort(old));
        ledger
    }

    fn is_too_large(&self) -> bool {
        self.open().len().saturating_mul(self.news.len()) > MAX_COMPARISONS
    }

    /// Pairs the assertions of which only one side was edited, at a cost that is linear in their number.
    fn pair_in_place(&mut self, judge: &Judge<'_, 'a>) {
        let subject = |each: &Assertion<'a>| Some(mix(each.claim.subject.identity()));
        self.pair(
            |matching, olds, news| matching.by_key(|old| subject(olds[old]), |new| subject(news[new])),
            |old, new| judge.same_subject(&old.claim, &new.claim),
        );
        self.pair_by(|each| each.claim.spelling());
        let answer = |each: &Assertion<'a>| Some(mix((row_key(each), &each.claim.relation, each.claim.expected.hash)));
        self.pair(
            |matching, olds, news| matching.by_key(|old| answer(olds[old]), |new| answer(news[new])),
            |old, new| Some(judge.other_subject(&old.claim, &new.claim)),
        );
    }

    /// The positions of the old assertions that are not accounted for.
    fn open(&self) -> Vec<usize> {
        (0..self.entries.len()).filter(|index| matches!(self.entries[*index].1, Fate::Lost)).collect()
    }

    fn is_free(&self, new: usize) -> bool {
        !self.is_taken[new] && !self.news[new].is_implicit
    }

    fn free(&self) -> Vec<usize> {
        (0..self.news.len()).filter(|new| self.is_free(*new)).collect()
    }

    /// The new assertions that stand for no old one.
    pub fn gained(&self) -> impl Iterator<Item = &'o Assertion<'a>> + use<'o, 'a> {
        let news = self.news;
        self.free().into_iter().map(move |new| &news[new])
    }

    /// Whether no old assertion was spelled like a new one.
    fn is_fresh(&self, new: &Assertion<'a>) -> bool {
        self.entries.iter().all(|(old, _)| old.claim.spelling() != new.claim.spelling())
    }

    fn settle(&mut self, mut fate: impl FnMut(&mut Self, &'o Assertion<'a>) -> Option<Fate<'o, 'a>>) {
        for index in self.open() {
            let old = self.entries[index].0;
            self.entries[index].1 = fate(self, old).unwrap_or(Fate::Lost);
        }
    }

    fn take(&mut self, new: usize, verdict: Verdict<'a>) -> Fate<'o, 'a> {
        self.is_taken[new] = true;
        Fate::Became(&self.news[new], verdict)
    }

    /// Pairs what is left one to one, and records the verdict on each pair.
    fn pair(
        &mut self,
        rounds: impl FnOnce(&mut Matching, &[&'o Assertion<'a>], &[&'o Assertion<'a>]),
        verdict: impl Fn(&Assertion<'a>, &Assertion<'a>) -> Option<Verdict<'a>>,
    ) {
        let (open, free) = (self.open(), self.free());
        let olds: Vec<_> = open.iter().map(|index| self.entries[*index].0).collect();
        let news: Vec<_> = free.iter().map(|index| &self.news[*index]).collect();
        let mut matching = Matching::new(olds.len(), news.len());
        if !olds.is_empty() {
            rounds(&mut matching, &olds, &news);
        }
        for (old, new) in matching.pairs().filter_map(|(old, new)| old.zip(new)) {
            if let Some(verdict) = verdict(olds[old], news[new]) {
                self.entries[open[old]].1 = self.take(free[new], verdict);
            }
        }
    }

    fn pair_by(&mut self, key: impl Fn(&Assertion<'a>) -> u64) {
        self.pair(
            |matching, olds, news| matching.by_key(|old| Some(key(olds[old])), |new| Some(key(news[new]))),
            |_, _| Some(Verdict::Kept),
        );
    }

    /// Pairs assertions that are written as they were, while their variables hold something else.
    fn pair_as_written(&mut self, judge: &Judge<'_, 'a>) {
        let key = |each: &Assertion<'a>| {
            Some(mix((each.site.fingerprint(), each.code.fingerprint(), row_key(each), &each.claim.relation)))
        };
        self.pair(
            |matching, olds, news| matching.by_key(|old| key(olds[old]), |new| key(news[new])),
            |old, new| match judge.other_subject(&old.claim, &new.claim) {
                recast @ Verdict::Recast(..) => Some(recast),
                _ => Some(Verdict::Kept),
            },
        );
    }

    fn pair_same_subjects(&mut self, judge: &Judge<'_, 'a>) {
        let verdict =
            |old: &Assertion<'a>, new: &Assertion<'a>| judge.same_subject(&old.claim, &facing(&old.claim, &new.claim)?);
        let rounds = |matching: &mut Matching, olds: &[&Assertion<'a>], news: &[&Assertion<'a>]| {
            let key =
                |each: &Assertion<'a>| mix((each.claim.subject.identity(), &each.claim.relation, each.claim.negated));
            let mut balance = FxHashMap::<u64, i32>::default();
            olds.iter().for_each(|old| *balance.entry(key(old)).or_default() -= 1);
            news.iter().for_each(|new| *balance.entry(key(new)).or_default() += 1);
            // Where as many remain as there were, each keeps its place.
            let in_place = |each: &Assertion<'a>| Some(key(each)).filter(|key| balance[key] == 0);
            matching.by_key(|old| in_place(olds[old]), |new| in_place(news[new]));
            matching.by_score(|old, new| {
                let (old, new) = (olds[old], news[new]);
                let is_kept = matches!(verdict(old, new)?, Verdict::Kept);
                let likeness = features(&old.claim.expected).similarity(&features(&new.claim.expected));
                Some(likeness + f32::from(is_kept) + f32::from(old.claim.relation == new.claim.relation))
            });
        };
        self.pair(rounds, verdict);
    }

    /// A new assertion that is stricter. One can stand for many.
    fn implied(&mut self, old: &Assertion<'a>, judge: &Judge<'_, 'a>) -> Option<Fate<'o, 'a>> {
        let implies = |new: &Assertion<'a>| {
            if old.claim.relation == Relation::Runs {
                return row_key(new) == row_key(old) || old.setting.rows.is_empty();
            }
            let verdict = match facing(&old.claim, &new.claim) {
                _ if new.claim.key() == old.claim.key() => None,
                // Two values that may be the same are no proof while a closer match is to be had.
                Some(claim) if old.claim.pins_a_value() && claim.expected.hash != old.claim.expected.hash => None,
                Some(claim) => judge.same_subject(&old.claim, &claim),
                None if is_part_of(&old.claim.subject, &new.claim.subject) => {
                    self.is_fresh(new).then(|| judge.by_whole(&old.claim, &new.claim)).flatten()
                }
                None => None,
            };
            matches!(verdict, Some(Verdict::Kept))
        };
        let candidates: Vec<_> = (0..self.news.len()).filter(|new| implies(&self.news[*new])).collect();
        let new = *candidates.iter().find(|new| self.is_free(**new)).or(candidates.first())?;
        Some(self.take(new, Verdict::Kept))
    }

    /// An assertion that another test gained, and that asks as much.
    fn moved(&self, old: &Assertion<'a>, judge: &Judge<'_, 'a>, pool: &Pool<'o, 'a>) -> Option<Fate<'o, 'a>> {
        let is_kept = |new: &Assertion<'a>| matches!(judge.same_subject(&old.claim, &new.claim), Some(Verdict::Kept));
        let is_own = |new: &Assertion<'a>| self.news.as_ptr_range().contains(&std::ptr::from_ref(new));
        let (_, new) = pool.like(&old.claim).find(|(_, new)| !is_own(new) && is_kept(new))?;
        Some(Fate::Became(new, Verdict::Kept))
    }

    /// New assertions that check a value part by part, perhaps after a loose one about the whole.
    fn spelled_out(&mut self, old: &Assertion<'a>, judge: &Judge<'_, 'a>) -> Option<Fate<'o, 'a>> {
        let (subject, news) = (&old.claim.subject, self.news);
        let verdicts = self
            .free()
            .into_iter()
            .filter_map(|new| judge.same_subject(&old.claim, &facing(&old.claim, &news[new].claim)?));
        let is_only_looser = verdicts.map(|verdict| matches!(verdict, Verdict::Looser(_))).reduce(|a, b| a && b)?;
        let parts: Vec<_> =
            self.free().into_iter().filter(|new| is_part_of(&news[*new].claim.subject, subject)).collect();
        let claims: Vec<_> = parts.iter().map(|new| &news[*new].claim).collect();
        let first = *parts.first().filter(|_| is_only_looser && old.claim.pins_a_value())?;
        matches!(judge.by_parts(&old.claim, &claims)?, Verdict::Kept).then(|| self.take(first, Verdict::Kept))
    }

    /// New assertions about the parts of an old one's subject, or one about the whole that it is a part of.
    fn by_parts(&mut self, old: &Assertion<'a>, judge: &Judge<'_, 'a>) -> Option<Fate<'o, 'a>> {
        let (subject, news) = (&old.claim.subject, self.news);
        let parts: Vec<_> = (0..news.len()).filter(|new| is_part_of(&news[*new].claim.subject, subject)).collect();
        let Some(&first) = parts.first() else {
            let whole = self.free().into_iter().find(|new| is_part_of(subject, &news[*new].claim.subject))?;
            return judge.by_whole(&old.claim, &news[whole].claim).map(|verdict| self.take(whole, verdict));
        };
        let verdict = judge.by_parts(&old.claim, &parts.iter().map(|new| &news[*new].claim).collect::<Vec<_>>())?;
        match parts.iter().find(|new| self.is_free(**new)) {
            Some(new) => Some(self.take(*new, verdict)),
            None if old.claim.pins_a_value() => None,
            None => matches!(verdict, Verdict::Kept).then(|| self.take(first, verdict)),
        }
    }

    /// Pairs assertions whose input was edited.
    fn pair_alike(&mut self, judge: &Judge<'_, 'a>) {
        let rounds = |matching: &mut Matching, olds: &[&Assertion<'a>], news: &[&Assertion<'a>]| {
            let before: Vec<_> = olds.iter().map(|old| Likeness::of(old)).collect();
            let after: Vec<_> = news.iter().map(|new| Likeness::of(new)).collect();
            matching.by_score(|old, new| before[old].score(&after[new]));
        };
        self.pair(rounds, |old, new| Some(judge.other_subject(&old.claim, &new.claim)));
    }

    /// Something that may stand for an assertion although the two cannot be compared, or else a tautology in its place.
    fn last_resort(&mut self, old: &Assertion<'a>) -> Option<Fate<'o, 'a>> {
        let is_duplicate =
            old.setting.rows.is_empty() && self.news.iter().any(|new| new.claim.key() == old.claim.key());
        // A helper that cannot be followed is handed the value that was expected.
        let wrapped = old.claim.expected.parts.first().filter(|_| old.claim.expected.is_known(known::VALUE));
        let expected = wrapped.unwrap_or(&old.claim.expected);
        let is_handed_over = |Assertion { claim, .. }: &Assertion<'a>| {
            matches!(claim.relation, Relation::Other(_))
                && matches!(expected.kind, Kind::Number | Kind::String | Kind::List | Kind::Record)
                && claim.subject.walk().chain(claim.expected.walk()).any(|part| part.hash == expected.hash)
        };

        // A flag that a handler sets asks for an exception, as the new assertion does.
        let subject = &old.claim.subject;
        let is_a_flag = subject.is(Kind::If) && subject.parts.iter().all(|it| it.is(Kind::Bool));
        let is_restyled = is_a_flag && self.news.iter().any(|new| new.claim.raises() && self.is_fresh(new));
        if is_duplicate || is_restyled || self.news.iter().any(|new| is_handed_over(new) && self.is_fresh(new)) {
            return Some(Fate::Covered);
        }
        let is_empty = |new: &usize| self.news[*new].claim.is_constant() && self.news[*new].setting.rows.is_empty();
        self.free().into_iter().find(is_empty).map(|new| self.take(new, Verdict::Looser(Loosening::Tautology)))
    }

    /// Whether the test gains a loop over values that are not known, which asks the same kind of thing.
    fn went_into_a_loop(&self, old: &Assertion<'a>) -> bool {
        self.news.iter().any(|new| new.setting.is_repeated && new.claim.relation == old.claim.relation)
            && !self.entries.iter().any(|(each, _)| each.setting.is_repeated)
    }

    /// For each lost assertion, its outermost row that is itself gone.
    pub fn dropped_rows(&self, lost: &[&'o Assertion<'a>], new: &Outcome<'a>) -> Vec<&'o Rc<Row<'a>>> {
        let rows_of = |each: &'o Assertion<'a>| each.setting.rows.iter().map(|row| row.value.hash);
        let olds = || self.entries.iter().map(|(old, _)| *old);
        let old_keys: FxHashSet<u64> = olds().map(row_key).collect();
        let is_in_new_row = |new: &Assertion<'a>| !old_keys.contains(&row_key(new));
        let edited = self.entries.iter().filter(|(_, fate)| fate.successor().is_some_and(is_in_new_row));
        let edited = edited.flat_map(|(old, _)| rows_of(old));
        let remaining: FxHashSet<u64> = edited.chain(new.rows.iter().copied()).collect();
        let has_table = self.news.iter().any(|new| new.setting.rows.iter().any(|row| !row.is_subtest));
        let is_unrolled = !has_table && self.news.iter().any(|new| new.setting.rows.is_empty());
        let is_gone = |row: &&Rc<Row<'a>>| {
            let is_in = |each: &'o Assertion<'a>| rows_of(each).any(|hash| hash == row.value.hash);
            let was_alone = || olds().all(|old| old.setting.rows.is_empty() || is_in(old));
            let is_still_written = is_unrolled && !row.is_subtest && !was_alone();
            !remaining.contains(&row.value.hash) && !is_still_written
        };
        lost.iter().filter_map(|old| old.setting.rows.iter().find(is_gone)).collect()
    }
}

fn is_part_of(part: &Term<'_>, whole: &Term<'_>) -> bool {
    let is_whole = |each: &Term<'_>| each.identity() == whole.identity();
    (part.is(Kind::Or) && part.walk().any(is_whole))
        || std::iter::successors(part.base(), |each| each.base()).any(is_whole)
}

fn row_key(assertion: &Assertion<'_>) -> u64 {
    assertion.setting.rows.iter().fold(0, |sum, row| sum.wrapping_add(row.value.hash))
}

/// A new claim as one about the subject of an old one, with its sides swapped if need be.
fn facing<'a>(old: &Claim<'a>, new: &Claim<'a>) -> Option<Claim<'a>> {
    if new.subject.identity() == old.subject.identity() {
        return Some(new.clone());
    }
    let is_swapped = new.relation == Relation::Equal && new.expected.identity() == old.subject.identity();
    is_swapped.then(|| Claim { subject: new.expected.clone(), expected: new.subject.clone(), ..new.clone() })
}
