//! One check of one change: every contract, the gate and the review checks, joined into a report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use uphold_contract::{Clause, Settings};

use crate::affected::Bounds;
use crate::change::Sides;
use crate::gate::contracts::Contracts;
use crate::gate::rules::{self, Rules};
use crate::gate::{adoption, anchors, approval, waivers};
use crate::interruption;
use crate::migration::{Migrations, ratchet};
use crate::pairing::Diff;
use crate::program::FileId;
use crate::report::{ContractState, Location, Removed, Status};
use crate::{
    Approval, Cancelled, CommandOutcome, Finding, Options, Report, Review, Roles, Severity, Verdict, affected, enforce,
    parallel,
};

/// What all the rules of one check share.
pub struct Check<'a> {
    pub diff: Diff<'a>,
    pub has_baseline: bool,
    pub roles: &'a Roles,
    pub options: &'a Options<'a>,
    dependents: OnceLock<Option<BTreeSet<FileId>>>,
    alters_imports: OnceLock<bool>,
    alters_bindings: OnceLock<bool>,
}

impl Check<'_> {
    /// The unchanged files that the change could affect. `None` means any.
    pub fn dependents(&self) -> Option<&BTreeSet<FileId>> {
        self.dependents.get().and_then(Option::as_ref)
    }

    pub fn alters_imports(&self) -> bool {
        *self.alters_imports.get_or_init(|| affected::alters_imports(self.diff))
    }

    pub fn alters_bindings(&self) -> bool {
        *self.alters_bindings.get_or_init(|| affected::alters_bindings(self.diff))
    }
}

/// Findings, and the waivers that silenced others.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub used_waivers: Vec<Location>,
}

impl Outcome {
    /// Adds a finding that only this change can have caused, so that any waiver of it is newly used.
    pub fn add_fresh(&mut self, diff: Diff<'_>, finding: Finding) {
        match waivers::covering(diff.new, &finding) {
            Some(waiver) => {
                self.findings.push(waivers::added(finding, &waiver));
                self.used_waivers.push(waiver.location);
            }
            None => self.findings.push(finding),
        }
    }
}

pub fn run(sides: &Sides, options: &Options<'_>) -> Result<Report, Cancelled> {
    if options.approval == Approval::Nothing {
        return evaluate(sides, options, false);
    }
    // What is approved is the change as a whole, whatever part of it is being shown.
    let pending = evaluate(sides, &Options { paths: &[], runner: None, ..options.clone() }, false)?;
    if matches!(&options.approval, Approval::Digest(digest) if Some(digest) != pending.approval_digest.as_ref()) {
        let mut report = evaluate(sides, options, false)?;
        report.notes.extend(
            pending
                .approval_digest
                .is_some()
                .then(|| "nothing was approved: the digest is not that of this change".to_owned()),
        );
        return Ok(Report { approval_digest: pending.approval_digest, ..report });
    }
    Ok(Report { approval_digest: pending.approval_digest, ..evaluate(sides, options, true)? })
}

fn evaluate(sides: &Sides, options: &Options<'_>, is_approved: bool) -> Result<Report, Cancelled> {
    let diff = sides.diff();
    let (old, new) = (Contracts::of(diff.old), Contracts::of(diff.new));
    let (settings, mut findings) = rules::settings(diff, &old, &new, is_approved || !sides.has_baseline);
    findings.retain(|_| sides.has_baseline);
    let mut roles = Roles::new(&settings);
    if sides.has_baseline {
        adoption::adopt(diff, &mut roles);
    }
    let Rules { rules, unusable, amendments } = Rules::new(diff, &old, &new, &settings, &roles, is_approved);
    findings.extend(amendments);
    findings.extend(crate::gate::contracts::unread_baselines(diff.old, diff.new));
    let mut unanchored = Vec::new();
    if new.sources.iter().any(|source| options.wants(&source.path)) {
        findings.extend(new.mistakes(diff.new, &roles, &old));
        let wanted: Vec<_> = rules
            .iter()
            .filter(|rule| rule.written.is_some_and(|written| options.wants(&written.source.path)))
            .collect();
        for (rule, own) in wanted.iter().zip(parallel::map(&wanted, |rule| anchors::check(rule, diff, &roles))) {
            unanchored.extend(own.iter().any(|each| each.rule == anchors::LOST).then_some(&rule.contract.id));
            findings.extend(own);
        }
    }

    let check = Check {
        diff,
        has_baseline: sides.has_baseline,
        roles: &roles,
        options,
        dependents: OnceLock::new(),
        alters_imports: OnceLock::new(),
        alters_bindings: OnceLock::new(),
    };
    let enforcers: Vec<_> = rules.iter().map(|rule| enforce::Enforcer::new(&check, rule)).collect();
    let narrowed: Vec<_> = enforcers.iter().filter(|it| it.needs_dependents()).map(|it| it.coverage()).collect();
    if !narrowed.is_empty() && !diff.pairing.files.is_empty() {
        check.dependents.get_or_init(|| affected::dependents(diff, &Bounds::of(diff.new, &narrowed)));
    }
    let mut outcome = Outcome { findings, used_waivers: Vec::new() };
    let mut contracts: Vec<ContractState> =
        unusable.into_iter().map(|id| ContractState { id, status: Status::Unknown, sites: 0 }).collect();
    for (enforcer, rule) in enforcers.iter().zip(&rules) {
        let Some((mut own, mut state)) = interruption::postponable(|| enforcer.run()) else { continue };
        verify(rule, options, &mut own.findings, &mut state);
        if unanchored.contains(&&rule.contract.id) {
            state.status = state.status.max(Status::Unknown);
        }
        crate::traces::report(rule, options.traces, &mut own.findings, &mut state);
        own.findings.iter_mut().for_each(|finding| finding.why.clone_from(&rule.contract.why));
        outcome.findings.extend(own.findings);
        outcome.used_waivers.extend(own.used_waivers);
        contracts.push(state);
    }
    let migrations = Migrations::new(diff, &old, &new, is_approved, None);
    let migrations = ratchet::run(&check, migrations, sides.plugins.manifests, &mut outcome, &mut contracts)?;
    if sides.has_baseline {
        let review = Review { diff, roles: &roles, settings: &settings, options };
        let found =
            (sides.plugins.reviewer)(&review).into_iter().filter_map(|finding| configured(finding, &settings, &roles));
        let found: Vec<Finding> = found.filter(|finding| !repeats_a_contract(finding, &outcome.findings)).collect();
        found.into_iter().for_each(|finding| outcome.add_fresh(diff, finding));
    }
    if options.is_cancelled() {
        return Err(Cancelled);
    }
    let changed =
        diff.pairing.files.iter().filter_map(|pair| pair.new).filter(|&file| diff.new.language(file).is_some());
    let with_waivers: Vec<FileId> = changed
        .filter(|&file| {
            !options.is_provisional && options.wants(diff.new.path(file)) && !roles.is_ignored(diff.new.path(file))
        })
        .collect();
    outcome
        .findings
        .extend(with_waivers.into_iter().flat_map(|file| waivers::unused(diff, file, &outcome.used_waivers)));
    contracts.sort_by(|left, right| left.id.cmp(&right.id));
    Ok(Report { migrations, ..report(sides, options, outcome.findings, contracts, is_approved) })
}

/// A review check's finding, as `settings` want it.
fn configured(finding: Finding, settings: &Settings, roles: &Roles) -> Option<Finding> {
    let severity = settings.severity_of(&finding.rule).filter(|_| !roles.is_ignored(&finding.location.path))?;
    let is_usual =
        finding.severity == uphold_contract::default_severity(&finding.rule) && finding.kind != Finding::UNKNOWN;
    Some(Finding { severity: if is_usual { severity } else { finding.severity.min(severity) }, ..finding })
}

/// One cause gives one finding, and a contract says better than the review why a guard was there.
fn repeats_a_contract(finding: &Finding, of_contracts: &[Finding]) -> bool {
    let Some(guard) = finding.removed.as_ref().filter(|_| finding.rule == "guard-removed") else { return false };
    let holds_the_guard = |removed: &Removed| {
        let lines = removed.line..removed.line + removed.text.lines().count() as u32;
        removed.path == guard.path && lines.contains(&guard.line)
    };
    of_contracts.iter().any(|other| {
        other.location.path == finding.location.path
            && other.severity >= finding.severity
            && other.removed.as_ref().is_some_and(holds_the_guard)
    })
}

fn verify(rule: &rules::Rule<'_>, options: &Options<'_>, findings: &mut Vec<Finding>, state: &mut ContractState) {
    for (clause, place) in rule.contract.clauses.iter().zip(&rule.clause_places) {
        let Clause::Verify(command) = &clause.value else { continue };
        let status = match options.runner.map(|runner| runner.run(command)) {
            None => Status::NotRun,
            Some(CommandOutcome::Succeeded) => Status::Held,
            Some(CommandOutcome::Failed { reason, output }) => {
                let message = format!("the command {command:?} {reason}\n{output}").trim_end().to_owned();
                findings.push(Finding::new(
                    &state.id,
                    clause.keyword(),
                    rule.contract.severity,
                    place.location.clone(),
                    message,
                ));
                Status::Violated
            }
        };
        state.status = state.status.max(status);
        state.sites += usize::from(status != Status::NotRun);
    }
}

fn report(
    sides: &Sides,
    options: &Options<'_>,
    mut findings: Vec<Finding>,
    contracts: Vec<ContractState>,
    is_approved: bool,
) -> Report {
    let approval_digest = approval::digest(sides.diff(), &findings).filter(|_| options.paths.is_empty());
    findings.retain(|finding| options.wants(&finding.location.path));
    if is_approved {
        findings.iter_mut().for_each(approval::approve);
    }
    findings.sort_by(|left, right| {
        (!left.new, Reverse(left.severity), &left.location, &left.rule, &left.message).cmp(&(
            !right.new,
            Reverse(right.severity),
            &right.location,
            &right.rule,
            &right.message,
        ))
    });
    let verdict =
        match findings.iter().filter(|finding| finding.new || options.all).map(|finding| finding.severity).max() {
            Some(Severity::Error) => Verdict::Block,
            Some(Severity::Warning) => Verdict::Review,
            _ => Verdict::Pass,
        };
    let notes = (!sides.has_baseline)
        .then(|| "there is no baseline, so every finding is new and the review checks did not run".to_owned());
    Report { verdict, findings, contracts, migrations: Vec::new(), approval_digest, notes: notes.into_iter().collect() }
}
