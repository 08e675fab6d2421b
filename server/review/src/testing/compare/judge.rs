//! Whether a new assertion asks as much as an old one.

use std::cell::OnceCell;

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::Kind;

use super::difference::Difference;
use super::likeness::have_one_outline;
use super::source::Source;
use crate::context::Context;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::names::data;
use crate::testing::model::term::Term;
use crate::testing::model::{Assertion, Guard};

#[derive(Clone)]
pub enum Verdict<'a> {
    Kept,
    Looser(Loosening<'a>),
    /// With the parts that differ, unless the assertion is inverted or asks something else altogether.
    Changed(Option<(Term<'a>, Term<'a>)>),
    /// Something else is expected, and of another input. With the parts that differ.
    Recast(Term<'a>, Term<'a>),
}

#[derive(Clone, Copy)]
pub enum Loosening<'a> {
    AsksLess,
    WiderTolerance,
    BroaderException,
    Tautology,
    Guarded(Guard<'a>),
    Mocked(NodeRef<'a>),
}

pub(super) const ASKS_LESS: Verdict<'static> = Verdict::Looser(Loosening::AsksLess);

pub struct Judge<'c, 'a> {
    pub(super) context: &'c Context<'a>,
    source: OnceCell<Source<'c, 'a>>,
}

/// How an assertion that still says the same has lost its power to fail.
pub fn defused<'a>(old: &Assertion<'a>, new: &Assertion<'a>) -> Option<Loosening<'a>> {
    let was_skipped = old.setting.skips.len() > new.setting.skips.len();
    let guard = new.guard.filter(|guard| old.guard.is_none() && !(was_skipped && matches!(guard, Guard::Condition(_))));
    let mock = new.mock.filter(|_| old.mock.is_none());
    // Two evaluations that were compared all along only seem to be one.
    let is_as_before = old.code.fingerprint() == new.code.fingerprint()
        && !old.claim.expected.is_constant()
        && old.claim.expected.origin.fingerprint() == new.claim.expected.origin.fingerprint()
        && old.claim.subject.origin.fingerprint() == new.claim.subject.origin.fingerprint();
    let is_self_comparison = new.claim.compares_with_itself() && !old.claim.compares_with_itself() && !is_as_before;
    let is_tautology = new.claim.is_constant() || is_self_comparison;
    let loosening = guard.map(Loosening::Guarded).or(mock.map(Loosening::Mocked));
    loosening.or(is_tautology.then_some(Loosening::Tautology)).filter(|_| old.claim.relation != Relation::Runs)
}

impl<'c, 'a> Judge<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        Judge { context, source: OnceCell::new() }
    }

    pub fn source(&self) -> &Source<'c, 'a> {
        self.source.get_or_init(|| Source::new(self.context))
    }

    /// Compares two claims about one subject. `None` when neither bears on the other.
    pub fn same_subject(&self, old: &Claim<'a>, new: &Claim<'a>) -> Option<Verdict<'a>> {
        use Relation::{
            Above, AtLeast, Contains, EndsWith, Equal, Instance, Matches, Other, Raises, Runs, StartsWith, Truthy,
        };
        let is_textual = |claim: &Claim<'_>| matches!(claim.relation, Contains | StartsWith | EndsWith | Matches);
        if new.compares_with_itself() && !old.compares_with_itself() {
            return Some(Verdict::Looser(Loosening::Tautology));
        }
        Some(match (&old.relation, &new.relation) {
            (Runs, _) => Verdict::Kept,
            (_, Runs) => return None,
            (Raises, _) if old.negated && (new.relation != Raises || new.negated) => Verdict::Kept,
            (_, Raises) if new.negated && old.relation != Raises => ASKS_LESS,
            (Raises, Raises) if old.negated == new.negated => self.exception(&old.expected, &new.expected),
            (Instance, Instance) if !old.negated && !new.negated => self.exception(&old.expected, &new.expected),
            (Raises, _) | (_, Raises) => Verdict::Changed(None),
            (Above | AtLeast, Above | AtLeast) => bound(old, new),
            (a, b) if a == b && old.negated != new.negated => match self.difference(&old.expected, &new.expected) {
                Difference::Kept => Verdict::Changed(None),
                _ if old.relation != Equal => return None,
                _ if old.negated || old.is_presence() => Verdict::Kept,
                _ => ASKS_LESS,
            },
            (Equal, Equal) if !old.negated => self.equality(old, new),
            _ if is_textual(old) && is_textual(new) && old.negated == new.negated => self.containment(old, new)?,
            (a, b) if a == b && !(old.is_presence() && new.is_presence()) => {
                self.difference(&old.expected, &new.expected).into()
            }
            _ if new.pins_a_value() => match old.holds_for(&new.expected) {
                Some(false) => Verdict::Changed(None),
                _ => Verdict::Kept,
            },
            (_, Other(name)) if old.pins_a_value() && is_loose(name, &new.subject) => ASKS_LESS,
            (_, Other(_)) if old.is_exact() || old.is_presence() => Verdict::Kept,
            _ if old.pins_a_value() => match new.holds_for(&old.expected) {
                Some(false) if new.relation == Truthy => Verdict::Changed(None),
                Some(false) => Verdict::Changed(Some((old.expected.clone(), new.expected.clone()))),
                _ => ASKS_LESS,
            },
            (_, Truthy) if old.is_presence() && new.negated => Verdict::Changed(None),
            _ if old.is_presence() => Verdict::Kept,
            _ if new.is_presence() => ASKS_LESS,
            _ => return None,
        })
    }

    fn containment(&self, old: &Claim<'a>, new: &Claim<'a>) -> Option<Verdict<'a>> {
        let (from, to) = if old.negated { (new, old) } else { (old, new) };
        let was_anchored = matches!(old.relation, Relation::StartsWith | Relation::EndsWith) && !old.negated;
        Some(match self.difference_of_parts(&from.expected, &to.expected) {
            Difference::Kept if was_anchored && new.relation == Relation::Contains => ASKS_LESS,
            Difference::Changed(..) if old.relation != new.relation => return None,
            Difference::Changed(new, old) if from.negated => Verdict::Changed(Some((old, new))),
            difference => difference.into(),
        })
    }

    fn equality(&self, old: &Claim<'a>, new: &Claim<'a>) -> Verdict<'a> {
        let is_wider = match (old.tolerance, new.tolerance) {
            (Some(old), Some(new)) => {
                new.width > old.width * if old.is_rounded == new.is_rounded { 1.001 } else { 2.001 }
            }
            (old, new) => old.is_none() && new.is_some(),
        };
        let wider = Verdict::Looser(Loosening::WiderTolerance);
        match self.difference(&old.expected, &new.expected) {
            Difference::Kept if is_wider => wider,
            Difference::Changed(..) if is_wider && new.holds_for(&old.expected) == Some(true) => wider,
            Difference::Changed(..) if !is_wider && old.holds_for(&new.expected) == Some(true) => Verdict::Kept,
            difference => difference.into(),
        }
    }

    /// Compares two claims whose subjects are merely alike, because the input or a name changed.
    pub fn other_subject(&self, old: &Claim<'a>, new: &Claim<'a>) -> Verdict<'a> {
        let had_value = old.pins_a_value() && !matches!(old.expected.kind, Kind::Bool | Kind::Null);
        let asks_a_question = new.relation == Relation::Truthy && new.subject.is(Kind::Call);
        let is_fragment = old.expected.string().zip(new.expected.string()).is_some_and(|(whole, part)| {
            new.relation == Relation::Contains && !old.negated && part.len() * 2 < whole.len() && whole.contains(part)
        });
        let is_only_bounded = matches!(new.relation, Relation::Above | Relation::AtLeast)
            && matches!(old.expected.kind, Kind::List | Kind::Record);
        if is_fragment || (had_value && is_only_bounded) || (had_value && new.is_presence() && !asks_a_question) {
            return ASKS_LESS;
        }
        match self.difference(&old.expected, &new.expected) {
            _ if old.raises() != new.raises() && old.relation != Relation::Runs => Verdict::Changed(None),
            _ if old.relation != new.relation => Verdict::Kept,
            Difference::Kept if old.negated != new.negated && have_one_outline(old, new) => Verdict::Changed(None),
            Difference::Changed(old, new) => Verdict::Recast(old, new),
            _ => Verdict::Kept,
        }
    }
}

impl<'a> From<Difference<'a>> for Verdict<'a> {
    fn from(difference: Difference<'a>) -> Self {
        match difference {
            Difference::Kept => Verdict::Kept,
            Difference::Looser => ASKS_LESS,
            Difference::Changed(old, new) => Verdict::Changed(Some((old, new))),
        }
    }
}

pub(super) fn is_loose(name: &str, at: &Term<'_>) -> bool {
    data(at.origin.language()).lists(Role::Loose, name)
}

fn bound<'a>(old: &Claim<'a>, new: &Claim<'a>) -> Verdict<'a> {
    if old.negated != new.negated {
        return Verdict::Changed(None);
    }
    let is_looser = match old.expected.number().zip(new.expected.number()) {
        Some((before, after)) => {
            // Between whole numbers, `> 0` and `>= 1` are the same.
            let step =
                |claim: &Claim<'_>, limit: f64| f64::from(claim.relation == Relation::Above && limit.fract() == 0.0);
            let (before, after) = (before + step(old, before), after + step(new, after));
            before != after && (after < before) != old.negated
        }
        None => {
            let is_strict = |claim: &Claim<'_>| (claim.relation == Relation::Above) != claim.negated;
            old.expected.hash == new.expected.hash && is_strict(old) && !is_strict(new)
        }
    };
    if is_looser { ASKS_LESS } else { Verdict::Kept }
}
