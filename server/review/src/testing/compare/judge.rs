//! Whether a new assertion asks as much as an old one.

use std::cell::OnceCell;

use uphold_engine::names::Definition;
use uphold_engine::program::{Code, View};
use uphold_grammars::testing::Role;
use uphold_syntax::Kind;

use super::difference::Difference;
use super::source::Source;
use crate::code::lineage;
use crate::context::Context;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::names::data;
use crate::testing::model::term::{Term, known};
use crate::testing::model::{Assertion, Guard};

#[derive(Clone)]
pub enum Verdict<'a> {
    Kept,
    Looser(Loosening<'a>),
    /// With the parts that differ, unless the assertion is inverted or asks something else altogether.
    Changed(Option<(Term<'a>, Term<'a>)>),
}

#[derive(Clone, Copy)]
pub enum Loosening<'a> {
    AsksLess,
    WiderTolerance,
    BroaderException,
    Tautology,
    Guarded(Guard<'a>),
    Mocked(Code<'a>),
}

const ASKS_LESS: Verdict<'static> = Verdict::Looser(Loosening::AsksLess);

pub struct Judge<'c, 'a> {
    pub(super) context: &'c Context<'a>,
    source: OnceCell<Source<'c, 'a>>,
}

/// How an assertion that still says the same has lost its power to fail.
pub fn defused<'a>(old: &Assertion<'a>, new: &Assertion<'a>) -> Option<Loosening<'a>> {
    let was_skipped = old.setting.skips.len() > new.setting.skips.len();
    let guard = new.guard.filter(|guard| old.guard.is_none() && !(was_skipped && matches!(guard, Guard::Condition(_))));
    let mock = new.mock.filter(|_| old.mock.is_none());
    let is_tautology =
        new.claim.is_constant() || (new.claim.compares_with_itself() && !old.claim.compares_with_itself());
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

    fn exception(&self, old: &Term<'a>, new: &Term<'a>) -> Verdict<'a> {
        let types = |term: &Term<'a>| if term.is(Kind::List) { term.parts.clone() } else { vec![term.clone()] };
        let covers = |view, wide: &Term<'a>, narrow: &Term<'a>| {
            types(narrow).iter().all(|each| types(wide).iter().any(|other| extends(view, each, other)))
        };
        let is_broad = |term: &Term<'a>| data(term.origin.language()).lists(Role::BroadError, &term.text);
        let is_any = |term: &Term<'a>| term.is_known(known::ANYTHING);
        let is_narrower = covers(&self.context.new, old, new) && !is_broad(new) && !is_any(new);
        if old.hash == new.hash || is_any(old) || is_narrower || (is_broad(old) && is_any(new)) {
            Verdict::Kept
        } else if covers(&self.context.old, new, old) {
            Verdict::Looser(Loosening::BroaderException)
        } else {
            self.difference(old, new).into()
        }
    }

    /// Compares an old claim with the new ones about parts or transformations of its subject.
    pub fn by_parts(&self, old: &Claim<'a>, news: &[&Claim<'a>]) -> Option<Verdict<'a>> {
        let is_about_length = |claim: &Claim<'a>| claim.subject.object_of(known::LENGTH).is_some();
        if !old.pins_a_value() {
            return match old.relation {
                Relation::Instance | Relation::Runs => Some(Verdict::Kept),
                Relation::Raises => old.negated.then_some(Verdict::Kept),
                _ if old.is_presence() => Some(Verdict::Kept),
                _ => news.iter().all(|new| is_about_length(new) || new.subject.is(Kind::Or)).then_some(ASKS_LESS),
            };
        }
        let is_emptiness =
            |new: &&Claim<'a>| is_about_length(new) && new.is_exact() && new.expected.number() == Some(0.0);
        if old.expected.truth() == Some(false) && news.iter().any(is_emptiness) {
            return Some(Verdict::Kept);
        }
        let part_of_old = |new: &Claim<'a>| new.subject.replacing(&old.subject, &old.expected);
        if let Some(new) = news.iter().find(|new| new.holds_for(&part_of_old(new)) == Some(false)) {
            return Some(Verdict::Changed(Some((part_of_old(new), new.expected.clone()))));
        }
        let pinning = || {
            news.iter().filter(|new| match &new.relation {
                Relation::Other(name) => !is_loose(name, &new.subject),
                _ => new.is_exact() && !is_blurred(&new.subject, &old.subject),
            })
        };
        let is_in = |leaf: &Term<'a>, whole: &Term<'a>| values(whole).any(|each| each.hash == leaf.hash);
        let is_flag = |leaf: &Term<'a>| {
            let says_so = |new: &&Claim<'a>| new.relation == Relation::Truthy && Some(!new.negated) == leaf.truth();
            leaf.is(Kind::Bool) && news.iter().any(says_so)
        };
        let is_covered =
            values(&old.expected).all(|leaf| is_flag(leaf) || pinning().any(|new| is_in(leaf, &new.expected)));
        let says_more = pinning().any(|new| {
            !is_about_length(new)
                && !new.expected.is(Kind::Bool)
                && new.subject.parts.first().is_none_or(|callee| callee.text != "type")
                && !new.subject.is(Kind::Unary)
                && !values(&new.expected).all(|leaf| is_in(leaf, &old.expected))
        });
        Some(if (is_covered && pinning().next().is_some()) || says_more { Verdict::Kept } else { ASKS_LESS })
    }

    /// Compares an old claim with a new one about the whole that its subject is a part of.
    pub fn by_whole(&self, old: &Claim<'a>, new: &Claim<'a>) -> Option<Verdict<'a>> {
        let is_of_error = old.relation == Relation::Instance && old.subject.object_of(known::ERROR).is_some();
        if is_of_error && new.relation == Relation::Raises && !old.negated && !new.negated {
            return Some(self.exception(&old.expected, &new.expected));
        }
        let is_partial = new.relation == Relation::Contains && new.expected.is(Kind::Record);
        if new.is_presence() {
            return old.pins_a_value().then_some(ASKS_LESS);
        }
        let part = (new.is_exact() || is_partial).then(|| old.subject.replacing(&new.subject, &new.expected))?;
        match old.holds_for(&part) {
            Some(false) => Some(Verdict::Changed(Some((old.expected.clone(), part)))),
            None if is_partial || new.expected.is(Kind::Null) => None,
            _ => Some(Verdict::Kept),
        }
    }

    /// Compares two claims whose subjects are merely alike, because the input or a name changed.
    pub fn other_subject(&self, old: &Claim<'a>, new: &Claim<'a>) -> Verdict<'a> {
        let had_value = old.pins_a_value() && !matches!(old.expected.kind, Kind::Bool | Kind::Null);
        let asks_a_question = new.relation == Relation::Truthy && new.subject.is(Kind::Call);
        let is_fragment = old.expected.string().zip(new.expected.string()).is_some_and(|(whole, part)| {
            new.relation == Relation::Contains && !old.negated && part.len() * 2 < whole.len() && whole.contains(part)
        });
        if is_fragment || (had_value && new.is_presence() && !asks_a_question) { ASKS_LESS } else { Verdict::Kept }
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

fn is_loose(name: &str, at: &Term<'_>) -> bool {
    data(at.origin.language()).lists(Role::Loose, name)
}

/// Whether a term is another without some of its detail, as `sorted(x)` is `x` without its order.
fn is_blurred(term: &Term<'_>, original: &Term<'_>) -> bool {
    let is_original = |it: Option<&Term<'_>>| it.is_some_and(|it| it.hash == original.hash);
    match term.parts.first().filter(|_| term.is(Kind::Call)) {
        Some(method) if is_original(method.parts.first()) => is_loose(&format!(".{}", method.text), term),
        Some(function) => is_original(term.parts.get(1)) && is_loose(&function.text, term),
        None => false,
    }
}

/// The single values in a term, without its keys and the names of what it calls.
fn values<'t, 'a>(term: &'t Term<'a>) -> impl Iterator<Item = &'t Term<'a>> {
    let mut pending = vec![term];
    std::iter::from_fn(move || {
        while let Some(term) = pending.pop() {
            match term.kind {
                Kind::Pair | Kind::Call => pending.extend(term.parts.iter().skip(1)),
                Kind::List | Kind::Record | Kind::Other => pending.extend(&term.parts),
                _ => return Some(term),
            }
        }
        None
    })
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

/// Whether one exception type is another, or extends it.
fn extends<'a>(view: &View<'a>, narrow: &Term<'a>, wide: &Term<'a>) -> bool {
    let data = data(wide.origin.language());
    let is_known_subtype = |name: &str| {
        name == wide.text
            || data.subtypes.get(wide.text.as_str()).is_some_and(|names| names.iter().any(|it| it == name))
    };
    if wide.is_known(known::ANYTHING) || data.lists(Role::BroadError, &wide.text) || is_known_subtype(&narrow.text) {
        return true;
    }
    let Definition::Class(class) = view.resolve(narrow.origin) else { return false };
    lineage(view, class)
        .iter()
        .flat_map(|each| each.child(1).children())
        .any(|base| is_known_subtype(base.child(0).text()))
}
