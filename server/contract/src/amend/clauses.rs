//! Pairs the clauses of two versions of a contract.

use std::collections::HashSet;
use std::mem::discriminant;

use super::{SamePattern, same_set};
use crate::{Clause, FlowSource, FlowTarget, Glob, Permission, Spanned};

pub struct ClauseChanges<'a> {
    /// The old clauses that are not kept, each with the new one that looks like an edit of it.
    pub lost: Vec<(&'a Spanned<Clause>, Option<&'a Spanned<Clause>>)>,
    /// The new clauses that neither restate nor edit an old one.
    pub added: Vec<&'a Spanned<Clause>>,
}

impl<'a> ClauseChanges<'a> {
    pub fn new(old: &'a [Spanned<Clause>], new: &'a [Spanned<Clause>], same_pattern: SamePattern) -> Self {
        let same_pattern: SamePattern = &|a, b| a == b || same_pattern(a, b);
        // Most clauses are untouched, and comparing each with every other would take minutes in a large contract.
        let [in_old, in_new] = [old, new].map(HashSet::<_>::from_iter);
        let old_parts: Vec<Clause> = old.iter().flat_map(|clause| parts(clause)).collect();
        let is_old = |part: &Clause| old_parts.iter().any(|old| is_same(old, part, same_pattern));
        let (restated, mut added): (Vec<_>, Vec<_>) =
            new.iter().partition(|clause| in_old.contains(clause) || parts(clause).iter().all(is_old));

        let kept_parts: Vec<Clause> = restated.iter().flat_map(|clause| parts(clause)).collect();
        let is_kept = |part: &Clause| kept_parts.iter().any(|new| is_same(part, new, same_pattern));
        let mut lost = Vec::new();
        for clause in old.iter().filter(|clause| !in_new.contains(clause)) {
            let is_tightened = new.iter().any(|new| is_lower_limit(clause, new));
            if !is_tightened && !parts(clause).iter().all(is_kept) {
                let is_its_edit = |new: &&Spanned<Clause>| is_edit(clause, new, same_pattern);
                let edit = added.iter().position(is_its_edit).map(|index| added.remove(index));
                let narrowed = || restated.iter().copied().filter(|new| !in_old.contains(new)).find(is_its_edit);
                lost.push((clause, edit.or_else(narrowed)));
            }
        }
        ClauseChanges { lost, added }
    }
}

/// The clauses that together say the same: ``forbid `a` or `b` `` is two, while ``require `a` or `b` `` is one.
fn parts(clause: &Clause) -> Vec<Clause> {
    let separable_lists: &[usize] = match clause {
        Clause::ForbidFlow { source: FlowSource::Pattern(_), .. } => &[0, 1],
        Clause::Forbid { .. } | Clause::ForbidFlow { .. } | Clause::Allow { .. } => &[0],
        Clause::RequireFlow { source: FlowSource::Parameter(_), target: FlowTarget::Pattern(_) } => &[0],
        Clause::RequireAfter { .. } | Clause::RequireFlow { target: FlowTarget::Pattern(_), .. } => &[1],
        _ => &[],
    };
    let mut parts = vec![clause.clone()];
    for &list in separable_lists {
        let mut separated = Vec::new();
        for mut part in parts {
            for alternative in std::mem::take(part.pattern_lists_mut()[list]) {
                *part.pattern_lists_mut()[list] = vec![alternative];
                separated.push(part.clone());
            }
        }
        parts = separated;
    }
    parts
}

fn is_same(old: &Clause, new: &Clause, same_pattern: SamePattern) -> bool {
    let same_fix = || match (old, new) {
        (Clause::Forbid { fix: Some(a), .. }, Clause::Forbid { fix: Some(b), .. }) => same_pattern(a, b),
        _ => true,
    };
    let mut lists = old.pattern_lists().into_iter().zip(new.pattern_lists());
    lists.all(|(old, new)| same_set(old, new, |a, b| same_pattern(a, b))) && shape(old) == shape(new) && same_fix()
}

/// The clause without its patterns, and without what only spells or orders it.
fn shape(clause: &Clause) -> Clause {
    let mut shape = clause.clone();
    shape.pattern_lists_mut().into_iter().for_each(Vec::clear);
    match &mut shape {
        Clause::Forbid { fix: Some(fix), .. } => fix.value.clear(),
        // With a wildcard it can only be a glob, whose rooted form says it all.
        Clause::ForbidImport { module, files: Some(files), .. } if !files.is_literal() => module.value.clear(),
        Clause::ChangeOnly(globs) | Clause::Allow { permission: Permission::In(globs), .. } => sort(globs),
        Clause::ChangeRequires { changed, required } => [changed, required].into_iter().for_each(sort),
        _ => {}
    }
    shape
}

fn sort(globs: &mut Vec<Spanned<Glob>>) {
    globs.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    globs.dedup();
}

fn is_lower_limit(old: &Clause, new: &Clause) -> bool {
    matches!((old, new), (Clause::Limit { most: was, unit: a }, Clause::Limit { most, unit: b }) if a == b && most <= was)
}

/// Whether `new` is about the same thing as `old`.
fn is_edit(old: &Clause, new: &Clause, same_pattern: SamePattern) -> bool {
    match (old, new, old.pattern_lists().first(), new.pattern_lists().first()) {
        (_, _, Some(old_subject), Some(new_subject)) => {
            let is_shared = |old: &Spanned<String>| new_subject.iter().any(|new| same_pattern(old, new));
            old.keyword() == new.keyword() && old_subject.iter().any(is_shared)
        }
        (Clause::Limit { unit: a, .. }, Clause::Limit { unit: b, .. }, ..) => a == b,
        (Clause::ForbidImport { module: a, .. }, Clause::ForbidImport { module: b, .. }, ..)
        | (Clause::ShrinkOnly(a), Clause::ShrinkOnly(b), ..) => a == b,
        (Clause::ChangeRequires { changed: a, .. }, Clause::ChangeRequires { changed: b, .. }, ..) => {
            a.iter().any(|glob| b.contains(glob))
        }
        (Clause::Trace(a), Clause::Trace(b), ..) => a.is_like(b),
        _ => discriminant(old) == discriminant(new),
    }
}
