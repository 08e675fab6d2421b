//! The patterns that a contract requires, or relies on as guards. One that matches nothing can never be satisfied.

use uphold_contract::{Clause, FlowSource, Patterns, Permission, Requirement, Selector};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_syntax::pattern::is_literal_name;
use uphold_syntax::{Kind, Language};

use super::Anchors;
use super::clauses::is_used;
use crate::clauses::spellings;
use crate::scope::ResolvedScope;

impl Anchors<'_, '_> {
    /// `followed` is the same clause, with what the change has renamed under both names.
    pub(super) fn guard(&mut self, clause: &Clause, followed: &Clause) {
        let Some((written, guard)) = guard_of(clause).zip(guard_of(followed)) else { return };
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let sources = Vec::from_iter(guard.iter().map(|pattern| pattern.as_str()));
        let is_met =
            || has_its_words(&self.new, &new, clause, &sources) || self.is_used_now(&matcher_of(clause, &sources));
        if self.leaves_alone(guard) || !self.is_code(guard) || is_met() {
            return;
        }
        let matched_before = may_be_met(&self.old, &old, clause, &sources);
        let respelling = self.respelling(written, |scope, view, source| may_be_met(scope, view, clause, &[source]));
        self.lost_pattern(written, matched_before, respelling);
        if matched_before {
            self.removed_guards.extend(self.findings.pop());
        }
    }
}

fn guard_of(clause: &Clause) -> Option<&Patterns> {
    match clause {
        Clause::Require(Requirement { required: guard, .. })
        | Clause::RequireAfter { required: guard, .. }
        | Clause::RequireDeclared(guard)
        | Clause::RequireFlow { source: FlowSource::Pattern(guard), .. }
        | Clause::Allow {
            permission: Permission::After(guard) | Permission::If { guard, .. } | Permission::Inside(guard),
            ..
        } => Some(guard),
        _ => None,
    }
}

/// Whether some code may count as one of a clause's guards.
fn may_be_met(scope: &ResolvedScope<'_>, view: &View<'_>, clause: &Clause, sources: &[&str]) -> bool {
    has_its_words(scope, view, clause, sources) || is_used(scope, view, &matcher_of(clause, sources))
}

fn matcher_of(clause: &Clause, sources: &[&str]) -> Matcher {
    let free_names = match clause {
        Clause::Require(requirement) => requirement.unchanged.iter().flat_map(|name| spellings(name)).collect(),
        _ => Vec::new(),
    };
    Matcher::new(sources).into_test().through_values().with_free_names(free_names)
}

/// Much counts without being a match: a mounted function, a member by its name, the case of a switch, a decorator.
fn has_its_words(scope: &ResolvedScope<'_>, view: &View<'_>, clause: &Clause, sources: &[&str]) -> bool {
    let is_loose =
        matches!(clause, Clause::RequireDeclared(_) | Clause::Allow { permission: Permission::Inside(_), .. })
            || scope.written.on.iter().any(|selector| matches!(selector.value, Selector::Route(_)));
    sources.iter().any(|source| {
        let alone = Matcher::new([source]);
        let is_there = |name: &&str| !is_literal_name(name) || !view.mentioning(name).is_empty();
        scope.languages().iter().any(|&language: &Language| {
            alone.roots(view, language).any(|root| is_loose || !root.is(Kind::Call))
                && alone.names_in(view, language).iter().all(is_there)
        })
    })
}
