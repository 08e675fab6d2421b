//! The baseline's code whose loss caused a violation.

use std::ops::Range;

use uphold_contract::{Clause, FlowSource, Patterns, Permission, Requirement};
use uphold_diff::Diff;
use uphold_diff::hunks::Hunk;
use uphold_semantic::matching::Matcher;

use crate::clauses::Violation;
use crate::report::Removed;
use crate::restore::{hunks_of, suspects};

/// The edited lines of the baseline that held what a clause relies on.
pub fn removed_protection(diff: Diff<'_>, clause: &Clause, violation: &Violation) -> Option<Removed> {
    let protection: &Patterns = match clause {
        Clause::Require(Requirement { required, .. })
        | Clause::RequireAfter { required, .. }
        | Clause::RequireFlow { source: FlowSource::Pattern(required), .. }
        | Clause::RequireDeclared(required) => required,
        Clause::Allow {
            permission: Permission::After(guard) | Permission::If { guard, .. } | Permission::Inside(guard),
            ..
        } => guard,
        _ => return None,
    };
    let (view, matcher) = (diff.old.view(), Matcher::of(protection));
    let owner = diff.old_function(violation.owner).map(|owner| view.code(owner))?;
    let lines = owner.line()..owner.node.file().text().line_of(owner.span().end) + 1;
    let overlaps = |hunk: &Hunk, lines: &Range<u32>| {
        hunk.old.start < lines.end && lines.start < hunk.old.end && !hunk.old.is_empty()
    };
    let mut candidates = Vec::new();
    for (old, new) in suspects(diff, &violation.finding) {
        let is_mentioned = old == owner.file
            || violation.finding.related.iter().any(|related| related.location.path == *diff.new.path(new));
        let held: Vec<u32> = view
            .module(old)
            .iter()
            .flat_map(|module| matcher.find_in(&view, *module))
            .map(|code| code.line())
            .collect();
        for hunk in if is_mentioned || !held.is_empty() { hunks_of(diff, (old, new)) } else { Vec::new() } {
            let (is_own, held_it) =
                (old == owner.file && overlaps(&hunk, &lines), held.iter().any(|line| hunk.old.contains(line)));
            candidates.extend((is_own || held_it).then_some(((!(is_own && held_it), !is_own), old, hunk)));
        }
    }
    candidates.into_iter().min_by_key(|(rank, ..)| *rank).and_then(|(_, file, hunk)| hunk.removed(diff.old, file))
}
