//! The migrations in force: the baseline's, with whatever the change may add to them.

use uphold_contract::{Glob, Migration, Problem, Subject, Term};
use uphold_diff::Diff;
use uphold_semantic::matching::same_pattern;

use crate::gate::contracts::{Contracts, Source};
use crate::gate::patterns;
use crate::gate::rules::amended;
use crate::report::{Location, Related};
use crate::{Finding, Severity};

#[derive(Debug, Clone)]
pub struct InForce {
    pub migration: Migration,
    /// Where its id is written.
    pub place: Related,
    /// Where each of its terms is written.
    pub term_places: Vec<Related>,
    /// The globs of its probes, each with whether the change itself added it.
    probes: Vec<(Glob, bool)>,
}

#[derive(Default)]
pub(crate) struct Migrations {
    pub in_force: Vec<InForce>,
    /// The ids of those that are too broken to run.
    pub unusable: Vec<String>,
    /// Amendments, and the mistakes that the parser cannot see.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy)]
struct Written<'a> {
    source: &'a Source,
    migration: &'a Migration,
    is_baseline: bool,
}

impl Written<'_> {
    fn place(self, span: &std::ops::Range<usize>) -> Related {
        let message = "the migration says so here".to_owned();
        Related { location: self.source.location(span), message, baseline: self.is_baseline }
    }
}

fn written<'a>(contracts: &'a Contracts, is_baseline: bool, only: Option<&str>) -> Vec<Written<'a>> {
    let all = contracts.sources.iter().flat_map(|source| {
        source.parsed.migrations.iter().map(move |migration| Written { source, migration, is_baseline })
    });
    all.filter(|each| only.is_none_or(|id| *each.migration.id == id)).collect()
}

impl Migrations {
    pub fn new(diff: Diff<'_>, old: &Contracts, new: &Contracts, is_approved: bool, only: Option<&str>) -> Self {
        let mut newcomers = written(new, false, only);
        let mut all = Migrations { findings: mistakes(diff, new, &newcomers), ..Migrations::default() };
        for before in written(old, true, only).into_iter().filter(|each| !each.migration.has_invalid_scope()) {
            let namesakes = newcomers.iter().enumerate().filter(|(_, after)| after.migration.id == before.migration.id);
            let nearest = namesakes.min_by_key(|(_, after)| after.source.path != before.source.path);
            let after = nearest.map(|(index, _)| index).map(|index| newcomers.remove(index));
            let amendments = amendments(diff, before, after);
            let takes_effect = is_approved || amendments.is_empty();
            all.findings.extend(amendments);
            match after {
                Some(after) if takes_effect && !after.migration.has_invalid_scope() => {
                    all.in_force.push(InForce::new(after, Some(before).filter(|_| !is_approved)));
                }
                None if takes_effect => {}
                _ => all.in_force.push(InForce::new(before, None).with_additions(diff, after)),
            }
        }
        for after in newcomers {
            match after.migration.has_invalid_scope() {
                true => all.unusable.push(after.migration.id.value.clone()),
                false => all.in_force.push(InForce::new(after, None)),
            }
        }
        all
    }
}

impl InForce {
    fn new(written: Written<'_>, before: Option<Written<'_>>) -> InForce {
        let probes = |migration: &Migration| -> Vec<Glob> {
            let files = |term: &Term| if let Term::Probe { files, .. } = term { Some(files.clone()) } else { None };
            migration.terms.iter().filter_map(|term| files(term)).collect()
        };
        let is_added = |glob: &Glob| before.is_some_and(|before| !probes(before.migration).contains(glob));
        InForce {
            migration: written.migration.clone(),
            place: written.place(&written.migration.id.span),
            term_places: written.migration.terms.iter().map(|term| written.place(&term.span)).collect(),
            probes: probes(written.migration).into_iter().map(|glob| (glob.clone(), is_added(&glob))).collect(),
        }
    }

    fn with_additions(mut self, diff: Diff<'_>, after: Option<Written<'_>>) -> InForce {
        let Some(after) = after else { return self };
        let view = diff.new.view();
        let same = |left: &str, right: &str| same_pattern(&view, left, right);
        for term in uphold_contract::added_terms(&self.migration, after.migration, &same) {
            self.term_places.push(after.place(&term.span));
            self.migration.terms.push(term.clone());
        }
        self
    }

    pub fn id(&self) -> &str {
        &self.migration.id
    }

    /// Each thing that is retired, with the index of its term.
    pub fn retired(&self) -> impl Iterator<Item = (usize, &Subject)> {
        self.migration.terms.iter().enumerate().filter_map(|(index, term)| match &term.value {
            Term::Retire(subject) => Some((index, subject)),
            _ => None,
        })
    }

    /// Each thing that is adopted, with the index of its term.
    pub fn adopted(&self) -> impl Iterator<Item = (usize, &Subject)> {
        self.migration.terms.iter().enumerate().filter_map(|(index, term)| match &term.value {
            Term::Adopt(subject) => Some((index, subject)),
            _ => None,
        })
    }

    /// Whether a file is a probe, which may be written in the old stack and may run it.
    ///
    /// A `probe` line needs no approval, so a new one must not take ordinary files out of the migration.
    pub fn is_probe(&self, path: &str) -> bool {
        self.probes.iter().any(|(glob, is_added)| glob.matches(path) && (!is_added || path.contains("probe")))
    }

    /// An error of this migration. `term` is the index of the term that it is about.
    pub fn finding(&self, kind: &'static str, term: Option<usize>, location: Location, message: String) -> Finding {
        let severity = if kind == Finding::UNKNOWN { Severity::Warning } else { Severity::Error };
        let place = term.map(|term| &self.term_places[term]).filter(|place| place.location != location);
        Finding {
            why: self.migration.why.clone(),
            related: place.into_iter().cloned().collect(),
            ..Finding::new(self.id(), kind, severity, location, message)
        }
    }
}

fn amendments(diff: Diff<'_>, before: Written<'_>, after: Option<Written<'_>>) -> Vec<Finding> {
    let (view, subject) = (diff.new.view(), format!("migration `{}`", before.migration.id.value));
    let finding = |location, description: &str| Finding {
        why: before.migration.why.clone(),
        ..amended(&subject, Severity::Error, location, description)
    };
    let Some(after) = after else {
        let (location, removed) = before.source.removal(diff, &before.migration.span);
        return vec![Finding { removed: Some(removed), ..finding(location, "it was removed") }];
    };
    let same = |left: &str, right: &str| same_pattern(&view, left, right);
    let found = uphold_contract::migration_amendments(before.migration, after.migration, &same);
    let place = |span: &Option<_>| after.source.location(span.as_ref().unwrap_or(&after.migration.id.span));
    found.iter().map(|each| finding(place(&each.span), &each.description)).collect()
}

fn mistakes(diff: Diff<'_>, new: &Contracts, migrations: &[Written<'_>]) -> Vec<Finding> {
    let (view, mut findings) = (diff.new.view(), Vec::new());
    for (index, Written { source, migration, .. }) in migrations.iter().enumerate() {
        let contracts = new.all().map(|each| (each.source, &each.contract.id));
        let mut others = contracts.chain(migrations[..index].iter().map(|each| (each.source, &each.migration.id)));
        let repeat = others.find(|(_, id)| **id == migration.id).map(|(source, id)| {
            let Location { path, line, .. } = source.location(&id.span);
            let message = format!("the id `{}` is already used at {path}:{line}", id.value);
            Problem::new(migration.id.span.clone(), message, "give this migration another id")
        });
        let patterns = migration.patterns().filter_map(|pattern| patterns::problem(&view, pattern, &[]));
        findings.extend(repeat.into_iter().chain(patterns).map(|problem| source.invalid(&problem)));
    }
    findings
}

/// The parser's problems within a migration. `check` reports them with all the others of their file.
pub(super) fn invalid_lines(contracts: &Contracts, id: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Written { source, migration, .. } in written(contracts, false, Some(id)) {
        let within = source.parsed.problems.iter().filter(|problem| migration.span.contains(&problem.span.start));
        findings.extend(within.map(|problem| source.invalid(problem)));
    }
    findings
}
