//! What an assertion says, whatever its spelling.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_syntax::Kind;

use super::term::{Term, known, mix};
use crate::lexicon::LEXICON;
use crate::words::contains_folded;

#[derive(Clone)]
pub struct Claim<'a> {
    pub relation: Relation,
    pub negated: bool,
    pub subject: Term<'a>,
    /// [`known::ANYTHING`] where the relation needs no value.
    pub expected: Term<'a>,
    pub tolerance: Option<Tolerance>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Truthy,
    Above,
    AtLeast,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    /// The subject is one of the expected values.
    Among,
    Instance,
    Raises,
    /// The subject is run, and nothing is asked of it.
    Runs,
    /// An assertion of unknown meaning, by its name.
    Other(SmolStr),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance {
    /// Not a number when it cannot be told.
    pub width: f64,
    /// It was given in decimal places, so another style can only come close to it.
    pub is_rounded: bool,
}

pub fn anything(at: NodeRef<'_>) -> Term<'_> {
    Term::known(known::ANYTHING, Vec::new(), at)
}

impl<'a> Claim<'a> {
    pub fn new(relation: Relation, negated: bool, subject: Term<'a>, expected: Term<'a>) -> Self {
        Claim { relation, negated, subject, expected, tolerance: None }
    }

    pub fn other(name: &str, negated: bool, subject: &Term<'a>, mut arguments: Vec<Term<'a>>, at: NodeRef<'a>) -> Self {
        let expected =
            if arguments.len() > 1 { Term::list(arguments, at) } else { arguments.pop().unwrap_or(anything(at)) };
        Claim::new(Relation::Other(name.into()), negated, subject.clone(), expected)
    }

    /// Equal for claims that say the same about the same state.
    pub fn key(&self) -> u64 {
        mix((self.spelling(), self.subject.state))
    }

    /// Equal for claims that say the same, whatever was done before.
    pub fn spelling(&self) -> u64 {
        let width = self.tolerance.map(|tolerance| tolerance.width.to_bits());
        mix((&self.relation, self.negated, self.subject.hash, self.expected.hash, width))
    }

    pub fn is_exact(&self) -> bool {
        self.relation == Relation::Equal && !self.negated
    }

    /// Whether it says which value, and not only that there is one.
    pub fn pins_a_value(&self) -> bool {
        self.is_exact() && !self.is_presence()
    }

    /// Whether it asks only that its subject be there.
    pub fn is_presence(&self) -> bool {
        match self.relation {
            Relation::Truthy => !self.negated,
            Relation::Equal if self.negated => self.expected.truth() != Some(true) && self.expected.is_literal,
            Relation::Equal => {
                self.expected.is_known(known::VALUE)
                    && self.expected.parts.iter().all(|it| it.is_known(known::ANYTHING))
            }
            _ => false,
        }
    }

    /// Whether the code under test has no say in it, and it does not plainly fail.
    pub fn is_constant(&self) -> bool {
        let is_foregone = |side: &Term<'_>| side.truth() == Some(true);
        let subject = &self.subject;
        let has_true_side = subject.is(Kind::Or) && !self.negated && subject.parts.iter().any(is_foregone);
        let is_fixed = self.expected.is_constant() || self.relation == Relation::Instance;
        let is_free = subject.is_constant() && is_fixed && self.holds_for(subject) != Some(false);
        !matches!(self.relation, Relation::Runs | Relation::Raises | Relation::Other(_)) && (is_free || has_true_side)
    }

    pub fn raises(&self) -> bool {
        self.relation == Relation::Raises && !self.negated
    }

    /// Whether it asks for an exception, an error value or the status of a failed request.
    pub fn expects_a_failure(&self) -> bool {
        let names_a_failure = |text: &str| LEXICON.tests.failure.ends(text);
        let is_failure = |part: &Term<'_>| match part.as_pair() {
            Some((key, value)) => names_a_failure(key) && value.truth() != Some(false),
            None => part.is_known(known::ERROR),
        };
        let is_status = self.subject.walk().any(|part| contains_folded(&part.text, "status") || part.text == "Code");
        let is_bad_status = is_status && self.expected.number().is_some_and(|code| (400.0..600.0).contains(&code));
        let has_failed = is_failure(&self.expected) || self.expected.parts.iter().any(is_failure);
        !self.negated && (self.relation == Relation::Raises || is_bad_status || has_failed)
    }

    /// Whether it says yes or no: `true` or `false` is expected, a condition must hold or must not, or a stand-in must
    /// be called or must not.
    pub fn polarity(&self) -> Option<bool> {
        match self.relation {
            Relation::Truthy => Some(!self.negated),
            Relation::Equal if self.expected.is(Kind::Bool) || self.subject.object_of(known::CALLS).is_some() => {
                Some(self.expected.truth()? != self.negated)
            }
            _ => None,
        }
    }

    pub fn compares_with_itself(&self) -> bool {
        self.is_exact() && self.subject.identity() == self.expected.identity()
    }

    /// Whether the claim is true of a value, if that can be told.
    pub fn holds_for(&self, value: &Term<'_>) -> Option<bool> {
        let expected = &self.expected;
        let numbers = value.number().zip(expected.number());
        let texts = value.string().zip(expected.string());
        let has = |list: &Term<'_>, item: &Term<'_>| {
            let is_there = list.parts.iter().any(|each| each.hash == item.hash);
            (list.is(Kind::List)
                && (is_there || (list.is_worked_out() && item.is_worked_out() && item.parts.is_empty())))
            .then_some(is_there)
        };
        let holds = match self.relation {
            Relation::Equal if value.hash == expected.hash => Some(true),
            Relation::Equal => match (numbers, self.tolerance) {
                (Some((a, b)), Some(tolerance)) => Some((a - b).abs() <= tolerance.width),
                _ if value.walk().chain(expected.walk()).any(|part| part.is_known(known::ANYTHING)) => None,
                _ => (value.is_worked_out() && expected.is_worked_out()).then_some(false),
            },
            Relation::Truthy => value.truth(),
            Relation::Above => numbers.map(|(a, b)| a > b),
            Relation::AtLeast => numbers.map(|(a, b)| a >= b),
            Relation::Contains => texts.map(|(whole, part)| whole.contains(part)).or_else(|| has(value, expected)),
            Relation::StartsWith => texts.map(|(whole, part)| whole.starts_with(part)),
            Relation::EndsWith => texts.map(|(whole, part)| whole.ends_with(part)),
            Relation::Among => has(expected, value),
            _ => None,
        };
        holds.map(|holds| holds != self.negated)
    }
}
