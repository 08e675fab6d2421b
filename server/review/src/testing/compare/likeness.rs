//! How much an edit left of an assertion.

use rustc_hash::FxHashSet;
use uphold_diff::Features;
use uphold_syntax::{Kind, ast};

use crate::product::words::identifiers;
use crate::testing::model::Assertion;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::term::{Term, known, mix};

/// How alike two rows must be to count as one that was edited, or two subjects of which the same is expected.
const ALIKE: f32 = 0.3;
/// How alike one side of an assertion must stay when both are edited. Otherwise another has overwritten it.
const MUCH_ALIKE: f32 = 0.55;

pub struct Likeness<'c, 'a> {
    claim: &'c Claim<'a>,
    outline: u64,
    subject: Features,
    expected: Features,
    written: Features,
    row: Option<Features>,
}

impl<'c, 'a> Likeness<'c, 'a> {
    pub fn of(assertion: &'c Assertion<'a>) -> Self {
        let claim = &assertion.claim;
        let row = assertion.setting.rows.last().filter(|row| !row.is_subtest).map(|row| features(&row.value));
        let (subject, expected) = (features(&claim.subject), features(&claim.expected));
        // A branch that fails the test says what it asks in its condition, and the rest is its message.
        let code = ast::If::cast(assertion.code).map_or(assertion.code, ast::If::condition);
        let written = Features::new(code.descendants().flat_map(|node| identifiers(node.text())).map(mix));
        Likeness { claim, outline: outline(&claim.subject), subject, expected, written, row }
    }

    /// `None` unless a new assertion may be an old one that was edited.
    pub fn score(&self, new: &Self) -> Option<f32> {
        let (was, is) = (self.claim, new.claim);
        let rows = self.row.as_ref().zip(new.row.as_ref()).filter(|(old, _)| old.count() > 1);
        let rows = rows.map(|(old, new)| old.similarity(new));
        let (subjects, expected) = (self.subject.similarity(&new.subject), self.expected.similarity(&new.expected));
        let expects_the_same = was.expected.hash == is.expected.hash && was.relation == is.relation;
        let says_little =
            matches!(was.expected.kind, Kind::Bool | Kind::Null) || was.expected.is_known(known::ANYTHING);
        let is_alike = match () {
            _ if was.relation == Relation::Runs => expects_the_same || subjects >= ALIKE,
            _ if is.relation == Relation::Runs => false,
            _ if was.raises() != is.raises() => self.outline == new.outline && rows.is_none(),
            _ if expects_the_same => {
                !says_little || subjects >= ALIKE || self.written.similarity(&new.written) >= MUCH_ALIKE
            }
            _ if rows.is_some_and(|rows| rows < ALIKE) => false,
            _ => self.outline == new.outline || subjects >= MUCH_ALIKE || expected >= MUCH_ALIKE,
        };
        is_alike.then(|| subjects + expected + f32::from(expects_the_same) + rows.unwrap_or(0.0))
    }
}

/// Whether two subjects differ at most in their literals, and in what was done before.
pub fn have_one_outline(old: &Claim<'_>, new: &Claim<'_>) -> bool {
    outline(&old.subject) == outline(&new.subject)
}

/// Equal for terms that differ only in their literals.
fn outline(term: &Term<'_>) -> u64 {
    match term.is_literal {
        true => 0,
        false => term.parts.iter().fold(mix((term.kind, &term.text)), |hash, part| mix((hash, outline(part)))),
    }
}

/// The words of a term, without the names of its fields.
pub fn features(term: &Term<'_>) -> Features {
    let keys: FxHashSet<u64> =
        term.walk().filter(|it| it.is(Kind::Pair)).flat_map(|it| it.parts.first()).map(|it| it.hash).collect();
    Features::new(
        term.walk().filter(|part| !keys.contains(&part.hash)).flat_map(|part| identifiers(&part.text)).map(mix),
    )
}
