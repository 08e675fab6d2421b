//! How one expected value differs from another.

use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_syntax::Kind;

use super::judge::Judge;
use crate::code::is_local;
use crate::testing::model::term::{Term, known};

pub enum Difference<'a> {
    /// The new value is the same, or leaves less open.
    Kept,
    /// The new value has a wildcard, or is a part of the old.
    Looser,
    /// The smallest parts that hold the whole difference.
    Changed(Term<'a>, Term<'a>),
}

impl<'a> Judge<'_, 'a> {
    pub(super) fn difference(&self, old: &Term<'a>, new: &Term<'a>) -> Difference<'a> {
        let is_open = |term: &Term<'_>| term.is_known(known::ANYTHING) || term.is_known(known::PARTIAL);
        if old.hash == new.hash || old.is_known(known::ANYTHING) || (is_open(old) && !is_open(new)) {
            return Difference::Kept;
        }
        let is_one_of_more = new.is(Kind::Or) && new.parts.iter().any(|each| each.hash == old.hash);
        if new.is_known(known::ANYTHING) || (is_open(new) && !is_open(old)) || is_one_of_more {
            return Difference::Looser;
        }
        if is_looked_up_in_more(old, new) {
            return Difference::Kept;
        }
        if let Some(rest) = self.without_gained_fields(old, new) {
            return self.difference(old, &rest);
        }
        let changed = || Difference::Changed(old.clone(), new.clone());
        if let Some(pairs) = self.corresponding_parts(old, new) {
            let mut differences = pairs.into_iter().map(|(old, new)| self.difference(old, new));
            let first = differences.by_ref().find(|each| !matches!(each, Difference::Kept));
            return match (first, differences.find(|each| matches!(each, Difference::Changed(..)))) {
                (Some(Difference::Changed(..)), Some(_)) => changed(),
                (first, second) => second.or(first).unwrap_or(Difference::Kept),
            };
        }
        match (leaves_the_rest_open(old), leaves_the_rest_open(new)) {
            (_, true) if old.kind == new.kind && old.text == new.text => Difference::Looser,
            (true, _) if old.kind == new.kind && old.text == new.text => Difference::Kept,
            _ if self.may_be_same(old, new) => Difference::Kept,
            _ => changed(),
        }
    }

    /// The parts of two terms side by side, if the terms are alike but for their parts.
    fn corresponding_parts<'t>(
        &self,
        old: &'t Term<'a>,
        new: &'t Term<'a>,
    ) -> Option<Vec<(&'t Term<'a>, &'t Term<'a>)>> {
        let is_type_left_out = old.is(Kind::Record) && (old.text.is_empty() || new.text.is_empty());
        let is_alike = old.kind == new.kind
            && !old.is_abridged
            && old.parts.len() == new.parts.len()
            && (old.text == new.text || is_type_left_out || self.source().explains(&old.text, &new.text));
        let counterpart = |(part, beside): (&'t Term<'a>, &'t Term<'a>)| {
            let key = |entry: &Term<'a>| entry.parts.first().filter(|_| entry.is(Kind::Pair)).map(|key| key.hash);
            let is_moved = key(part).is_some() && key(part) != key(beside);
            (part, is_moved.then(|| new.parts.iter().find(|each| key(each) == key(part))).flatten().unwrap_or(beside))
        };
        is_alike.then(|| old.parts.iter().zip(&new.parts).map(counterpart).collect())
    }

    /// Whether two terms may be spellings of one value.
    fn may_be_same(&self, old: &Term<'a>, new: &Term<'a>) -> bool {
        if old.is_known(known::UNSET) || new.is_known(known::UNSET) {
            return old.truth() == new.truth();
        }
        if let (Some(a), Some(b)) = (old.number(), new.number()) {
            return a.fract() != 0.0 && (a - b).abs() <= f64::EPSILON * 4.0 * a.abs();
        }
        match (constant(&self.context.old, old), constant(&self.context.new, new)) {
            (Constant::Literal(old), Constant::Literal(new)) => old == new,
            (Constant::Unknown, _) | (_, Constant::Unknown) => true,
            (Constant::Literal(_), Constant::Foreign) => matches!(old.kind, Kind::Number | Kind::String),
            (Constant::Foreign, Constant::Literal(_)) => matches!(new.kind, Kind::Number | Kind::String),
            _ => false,
        }
    }

    /// The difference between two things that a subject must contain.
    pub(super) fn difference_of_parts(&self, old: &Term<'a>, new: &Term<'a>) -> Difference<'a> {
        let is_within = |part: &Term<'a>, whole: &Term<'a>| match (text_of(part), text_of(whole)) {
            (Some(part), Some(whole)) => whole.contains(part),
            _ if part.is(Kind::Template) && whole.is(Kind::Template) => {
                let [part, whole] = [part, whole].map(|it| Vec::from_iter(it.parts.iter().map(|piece| piece.hash)));
                whole.starts_with(&part) || whole.ends_with(&part)
            }
            _ => {
                matches!(part.kind, Kind::List | Kind::Record)
                    && part.kind == whole.kind
                    && part.parts.iter().all(|each| whole.parts.iter().any(|other| other.hash == each.hash))
            }
        };
        let fits_anything = |term: &Term<'a>| text_of(term).is_some_and(|text| matches!(text, "." | ".*" | ".+"));
        match (is_within(old, new), is_within(new, old) || fits_anything(new)) {
            (true, _) => Difference::Kept,
            (false, true) => Difference::Looser,
            _ => self.difference(old, new),
        }
    }
}

/// Whether two values are looked up under one key, in a table that has only gained rows.
fn is_looked_up_in_more(old: &Term<'_>, new: &Term<'_>) -> bool {
    let ([before, old_key], [after, new_key]) = (old.parts.as_slice(), new.parts.as_slice()) else { return false };
    old.is(Kind::Index)
        && new.is(Kind::Index)
        && before.is(Kind::Record)
        && old_key.hash == new_key.hash
        && before.parts.iter().all(|row| after.parts.iter().any(|each| each.hash == row.hash))
}

/// A string, or a pattern without its delimiters.
fn text_of<'t>(term: &'t Term<'_>) -> Option<&'t str> {
    match term.parts.as_slice() {
        [pattern] if term.is(Kind::Other) => Some(pattern.string()?.strip_prefix('/')?.rsplit_once('/')?.0),
        _ => term.string(),
    }
}

/// Whether a pattern ends in `..`.
fn leaves_the_rest_open(term: &Term<'_>) -> bool {
    term.parts.last().is_some_and(|last| last.is_known(known::ANYTHING))
}

enum Constant {
    /// By its hash.
    Literal(u64),
    /// A named constant that is declared outside the repository.
    Foreign,
    /// A parameter, or an item of a table that could not be read.
    Unknown,
    Computed,
}

fn constant<'a>(view: &View<'a>, term: &Term<'a>) -> Constant {
    let mut root = term;
    while let Some(object) = root.parts.first().filter(|_| matches!(root.kind, Kind::Member | Kind::Index)) {
        root = object;
    }

    match term.kind {
        _ if term.is_literal => Constant::Literal(term.hash),
        _ if root.is(Kind::Loop) || (term.is(Kind::Name) && is_local(term.origin)) => Constant::Unknown,
        Kind::Name | Kind::Member => match view.resolve(term.origin) {
            Definition::Value(value) if value.is(Kind::Number) => {
                Constant::Literal(Term::written_number(value.text(), value).hash)
            }
            Definition::Value(value) if value.is(Kind::String) => {
                Constant::Literal(Term::leaf(Kind::String, value.text(), value).hash)
            }
            Definition::Outside | Definition::Module { .. } if term.text.starts_with(char::is_uppercase) => {
                Constant::Foreign
            }
            _ => Constant::Computed,
        },
        _ => Constant::Computed,
    }
}
