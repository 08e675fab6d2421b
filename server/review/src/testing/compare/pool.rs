//! Where an assertion that left its test may have gone.

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_syntax::Kind;

use super::suites::Suites;
use crate::testing::model::Assertion;
use crate::testing::model::claim::Claim;
use crate::testing::model::term::{Term, mix};

/// The assertions that tests gained anywhere in the change, each with the position of its test.
pub struct Pool<'o, 'a>(FxHashMap<u64, Vec<(usize, &'o Assertion<'a>)>>);

impl<'o, 'a> Pool<'o, 'a> {
    pub fn of(suites: &'o Suites<'_, 'a>) -> Self {
        let mut pool = FxHashMap::<_, Vec<_>>::default();
        for (position, new) in suites.news.iter().enumerate().filter(|(_, new)| new.is_altered) {
            let before = new.partner.map_or(&[][..], |old| &suites.old_outcome(&suites.olds[old]).assertions);
            let had: FxHashSet<u64> = before.iter().map(|each| each.claim.key()).collect();
            for assertion in suites.new_outcome(new).assertions.iter().filter(|each| !had.contains(&each.claim.key())) {
                let claim = &assertion.claim;
                for key in [mix(claim.subject.identity()), claim.spelling()].into_iter().chain(long_answer(claim)) {
                    pool.entry(key).or_default().push((position, assertion));
                }
            }
        }
        Pool(pool)
    }

    /// The gained assertions that have a claim's subject. What was done before differs once tests are merged or
    /// split, so those that are spelled like it, or expect the same long value, count too.
    pub fn like(&self, claim: &Claim<'a>) -> impl Iterator<Item = (usize, &'o Assertion<'a>)> {
        let keys =
            [Some(mix(claim.subject.identity())), is_distinctive(claim).then(|| claim.spelling()), long_answer(claim)];
        keys.into_iter().filter_map(|key| self.0.get(&key?)).flatten().copied()
    }
}

/// A key for an expected value that is too long to be expected of anything else.
fn long_answer(claim: &Claim<'_>) -> Option<u64> {
    const LONG: usize = 24;
    let letters: usize = claim.expected.walk().filter_map(Term::string).map(str::len).sum();
    (claim.is_exact() && letters >= LONG).then(|| mix((LONG, claim.expected.hash)))
}

/// Whether a claim holds values enough not to be repeated by chance, as `response.code == 200` is.
fn is_distinctive(claim: &Claim<'_>) -> bool {
    let is_value = |term: &&Term<'_>| matches!(term.kind, Kind::String | Kind::Number);
    claim.subject.walk().any(|part| is_value(&part))
        || claim.expected.walk().filter(is_value).any(|it| it.text.len() > 3)
}
