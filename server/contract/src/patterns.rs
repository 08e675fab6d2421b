//! The patterns in clauses and contracts.

use crate::{
    Clause, Contract, FlowSource, FlowTarget, Forbidden, Patterns, Permission, Requirement, Selector, Spanned,
};

/// The lists of patterns in a clause, borrowed as the clause is: shared or mutably.
macro_rules! pattern_lists {
    ($clause:expr) => {
        match $clause {
            Clause::Forbid {
                subject: first, condition: Forbidden::Unless(second) | Forbidden::Inside(second), ..
            }
            | Clause::ForbidFlow { source: FlowSource::Parameter(_), sink: first, sanitizers: second }
            | Clause::Require(Requirement { required: first, when: second, .. })
            | Clause::RequireAfter { required: first, trigger: second, .. }
            | Clause::RequireFlow { source: FlowSource::Pattern(first), target: FlowTarget::Pattern(second) }
            | Clause::Allow {
                subject: first,
                permission:
                    Permission::After(second) | Permission::If { guard: second, .. } | Permission::Inside(second),
            } => vec![first, second],
            Clause::ForbidFlow { source: FlowSource::Pattern(source), sink, sanitizers } => {
                vec![source, sink, sanitizers]
            }
            Clause::Forbid { subject, .. }
            | Clause::Allow { subject, permission: Permission::In(_) }
            | Clause::RequireFlow { source: FlowSource::Pattern(subject), target: FlowTarget::Return }
            | Clause::RequireFlow { source: FlowSource::Parameter(_), target: FlowTarget::Pattern(subject) }
            | Clause::RequireDeclared(subject)
            | Clause::Preserve(subject) => vec![subject],
            Clause::ForbidImport { .. }
            | Clause::ForbidCycle
            | Clause::Layers(_)
            | Clause::RequireFlow { source: FlowSource::Parameter(_), target: FlowTarget::Return }
            | Clause::PreserveSignature
            | Clause::PreserveApi
            | Clause::Freeze(_)
            | Clause::ShrinkOnly(_)
            | Clause::ChangeOnly(_)
            | Clause::ChangeRequires { .. }
            | Clause::Limit { .. }
            | Clause::Verify(_)
            | Clause::Trace(_) => Vec::new(),
        }
    };
}

impl Clause {
    /// Every pattern, in the order of the canonical syntax. The template of a `fix` is not a pattern.
    pub fn patterns(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.pattern_lists().into_iter().flatten()
    }

    pub fn patterns_mut(&mut self) -> impl Iterator<Item = &mut Spanned<String>> {
        self.pattern_lists_mut().into_iter().flatten()
    }

    pub(crate) fn pattern_lists(&self) -> Vec<&Patterns> {
        pattern_lists!(self)
    }

    pub(crate) fn pattern_lists_mut(&mut self) -> Vec<&mut Patterns> {
        pattern_lists!(self)
    }
}

impl Contract {
    pub fn preserves_api(&self) -> bool {
        self.clauses.iter().any(|clause| clause.value == Clause::PreserveApi)
    }

    /// The patterns of `on marked`, `on passed to`, `fails` and the clauses.
    pub fn patterns(&self) -> impl Iterator<Item = &Spanned<String>> {
        let selectors = self.scope.on.iter().filter_map(|selector| match &selector.value {
            Selector::Marked(patterns) | Selector::PassedTo(patterns) => Some(patterns),
            _ => None,
        });
        selectors.flatten().chain(&self.scope.fails).chain(self.clauses.iter().flat_map(|clause| clause.patterns()))
    }

    pub fn patterns_mut(&mut self) -> impl Iterator<Item = &mut Spanned<String>> {
        self.pattern_lists_mut().flatten()
    }

    /// Each list of alternatives.
    pub fn pattern_lists_mut(&mut self) -> impl Iterator<Item = &mut Patterns> {
        let selectors = self.scope.on.iter_mut().filter_map(|selector| match &mut selector.value {
            Selector::Marked(patterns) | Selector::PassedTo(patterns) => Some(patterns),
            _ => None,
        });
        let clauses = self.clauses.iter_mut().flat_map(|clause| clause.value.pattern_lists_mut());
        selectors.chain([&mut self.scope.fails]).chain(clauses)
    }
}
