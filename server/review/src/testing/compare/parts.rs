//! Whether claims about the parts of a value ask as much as one about the whole, and the other way round.

use uphold_syntax::Kind;

use super::judge::{ASKS_LESS, Judge, Verdict, is_loose};
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::term::{Term, known};

impl<'a> Judge<'_, 'a> {
    /// Compares an old claim with the new ones about parts or transformations of its subject.
    pub fn by_parts(&self, old: &Claim<'a>, news: &[&Claim<'a>]) -> Option<Verdict<'a>> {
        let is_about_length = |claim: &Claim<'a>| claim.subject.object_of(known::LENGTH).is_some();
        if !old.pins_a_value() {
            return match old.relation {
                Relation::Instance | Relation::Runs => Some(Verdict::Kept),
                Relation::Raises => old.negated.then_some(Verdict::Kept),
                _ if old.is_presence() => Some(Verdict::Kept),
                _ => news
                    .iter()
                    .all(|new| is_about_length(new) || (new.subject.is(Kind::Or) && !new.is_exact()))
                    .then_some(ASKS_LESS),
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
