//! A migration's audit, brief and probes as data, for `uphold audit` and for any other front end.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use uphold_contract::{Term, is_contract_file};
use uphold_engine::migration::{Gated, InForce};
use uphold_engine::report::{ContractState, Progress, Status};
use uphold_engine::{Approval, Change, Finding, RepoPath, Report, Roles, Severity, Snapshot, Text, Verdict};
use uphold_migration::brief::Brief;
use uphold_migration::{MigrationContext, ProbeResult, Run, Runner, Side, Stages};
use uphold_workspace::{ChangeRequest, NewState, Repository, Shell, States, Transcript};

use crate::output::redaction::Redacted;
use crate::output::{IsWanted, Sources};

/// A migration, with the state before it began and the state that should finish it.
pub struct Migration<'a> {
    repository: &'a Repository,
    /// Its `new` is the old state. `None` without git, and before the first commit.
    old: Option<States>,
    new: States,
    /// From the baseline, which decides what is in force and which waivers are new.
    gate: Change,
    /// From the `from` revision, if there is one.
    whole: Option<Change>,
    in_force: InForce,
    roles: Roles,
    /// Its invalid lines and its amendments.
    mistakes: Vec<Finding>,
    is_approved: bool,
    /// The digest of what was approved. Approval alters the findings that it is made from.
    approved_digest: Option<String>,
}

/// The result of `uphold audit`, with the keys of its JSON.
#[derive(Debug, Clone, Serialize)]
pub struct Audit {
    pub schema: u32,
    pub verdict: Verdict,
    pub id: String,
    /// The commit of the old state.
    pub base: Option<String>,
    pub stages: Stages,
    pub findings: Vec<Finding>,
    pub contracts: Vec<ContractState>,
    pub progress: Progress,
    pub probes: Vec<ProbeResult>,
    pub approval_digest: Option<String>,
    pub notes: Vec<String>,
}

impl<'a> Migration<'a> {
    pub fn open(repository: &'a Repository, request: &ChangeRequest, id: &str, approval: &Approval) -> Result<Self> {
        let pending = Self::read(repository, request, id, false);
        if *approval == Approval::Nothing {
            return pending;
        }
        let digest = pending.as_ref().ok().and_then(|pending| pending.audit(None).approval_digest);
        if matches!(approval, Approval::Digest(given) if Some(given) != digest.as_ref()) {
            let mut pending = pending?;
            let note = digest.map(|_| "nothing was approved: the digest is not that of this change".to_owned());
            pending.new.notes.extend(note);
            return Ok(pending);
        }
        Ok(Migration { approved_digest: digest, ..Self::read(repository, request, id, true)? })
    }

    /// With `is_approved`, the change's amendments and new waivers take effect.
    fn read(repository: &'a Repository, request: &ChangeRequest, id: &str, is_approved: bool) -> Result<Self> {
        let mut engine = uphold_review::engine();
        let mut new = repository.states(request)?;
        let mut gate = engine.change(new.baseline.as_ref(), &new.new);
        if matches!(request.new, NewState::Commit(_)) && gate.migration(id, false).is_none() {
            borrow_contracts(repository, &mut new);
            gate = engine.change(new.baseline.as_ref(), &new.new);
        }
        let Some(Gated { migration, roles, findings: mistakes }) = gate.migration(id, is_approved) else {
            bail!("no migration is called `{id}`\nhelp: {}", other_ids(&gate, id));
        };
        let Some(in_force) = migration else {
            let mistakes =
                mistakes.iter().map(|it| format!("\n  {}:{}: {}", it.location.path, it.location.line, it.message));
            bail!(
                "the scope of migration `{id}` is invalid:{}\nhelp: `uphold check` shows how to mend it",
                mistakes.collect::<String>()
            );
        };
        let from = in_force.migration.from.as_ref();
        let old = from.map(|it| &it.value).or(new.base_commit.as_ref()).map(|revision| {
            let place = &in_force.place.location;
            repository.state_at(revision).map_err(|error| {
                anyhow!("migration `{id}` ({}:{}) has nothing to start from: {error}", place.path, place.line)
            })
        });
        let old = old.transpose()?;
        let whole = from.and(old.as_ref()).map(|old| engine.change(Some(&old.new), &new.new));
        Ok(Migration {
            repository,
            old,
            new,
            gate,
            whole,
            in_force,
            roles,
            mistakes,
            is_approved,
            approved_digest: None,
        })
    }

    fn change(&self) -> &Change {
        self.whole.as_ref().unwrap_or(&self.gate)
    }

    fn context(&self) -> MigrationContext<'_> {
        MigrationContext::new(self.change(), &self.in_force, &self.roles)
    }

    /// The three stages. The later two run only with a time limit for each of their commands.
    pub fn audit(&self, time_limit: Option<Duration>) -> Audit {
        let (context, copies) = (self.context(), time_limit.map(|time_limit| Copies { migration: self, time_limit }));
        let unless_waived = |finding| self.gate.unless_waived(finding, self.is_approved);
        let runner = copies.as_ref().map(|copies| copies as &dyn Runner);
        let mut outcome = uphold_migration::run(&context, self.mistakes.clone(), unless_waived, runner);
        let (verdict, status) = match outcome.findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Error) => (Verdict::Block, Status::Violated),
            Some(Severity::Warning) => (Verdict::Review, Status::Unknown),
            _ => (Verdict::Pass, Status::Held),
        };
        let (id, progress) = (self.in_force.id().to_owned(), context.progress());
        let nothing_to_compare = (progress.before == 0 && !progress.retired.is_empty()).then_some(match self.whole {
            Some(_) => "the `from` revision has nothing retired, so nothing was compared with it; name an earlier one",
            None => {
                "the baseline has nothing retired, so nothing was compared with it; add `from \"REV\"`, or use `--base`"
            }
        });
        let notes = self.new.notes.iter().cloned().chain(nothing_to_compare.map(str::to_owned)).chain(outcome.notes);
        let approval_digest =
            if self.is_approved { self.approved_digest.clone() } else { self.gate.approval_digest(&outcome.findings) };
        let redacted = Redacted::new(self);
        outcome.findings.iter_mut().for_each(|finding| redacted.redact(finding));
        Audit {
            schema: 1,
            verdict,
            contracts: vec![ContractState { id: id.clone(), status, sites: progress.before }],
            id,
            base: self.old.as_ref().and_then(|old| old.base_commit.clone()),
            stages: outcome.stages,
            findings: outcome.findings,
            progress,
            probes: outcome.probes,
            approval_digest,
            notes: notes.collect(),
        }
    }

    /// What an agent needs to write probes. It displays as a prompt.
    pub fn brief(&self) -> Brief {
        Brief::of(&self.context())
    }

    /// Runs one probe on both states, whatever the other stages would say.
    pub fn probe(&self, path: &str, time_limit: Duration) -> Result<ProbeResult> {
        let context = self.context();
        let probes = uphold_migration::probe_commands(&context);
        let Some((_, path, command)) = probes.iter().find(|(_, each, _)| each == path) else {
            let id = self.in_force.id();
            bail!(
                "{path} is not a probe of migration `{id}`\nhelp: a line `probe \"GLOB\" with \"COMMAND {{}}\"` must match it, and git must not ignore it"
            );
        };
        Ok(uphold_migration::run_probe(&context, &Copies { migration: self, time_limit }, path, command))
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.in_force.migration.terms.iter().map(|term| &term.value)
    }
}

impl Audit {
    /// For the output formats of `check`.
    pub fn report(&self) -> Report {
        let Stages { audit, behaviour, probes } = self.stages;
        let stages = format!("audit: {audit}; behaviour: {behaviour}; probes: {probes}");
        Report {
            verdict: self.verdict,
            findings: self.findings.clone(),
            contracts: self.contracts.clone(),
            migrations: vec![self.progress.clone()],
            approval_digest: self.approval_digest.clone(),
            notes: self.notes.iter().cloned().chain([stages]).collect(),
        }
    }
}

/// A commit of the past can be audited under a migration that was written since.
fn borrow_contracts(repository: &Repository, states: &mut States) {
    let Ok(work_tree) = repository.work_tree(None) else { return };
    for (path, _) in work_tree.files().filter(|(path, _)| is_contract_file(path)) {
        work_tree.read(path).into_iter().for_each(|content| states.new.set_content(path.clone(), content));
    }
    states.notes.push("the commit does not have this migration, so it was read from the work tree".to_owned());
}

fn other_ids(change: &Change, id: &str) -> String {
    let ids = change.migration_ids();
    match uphold_contract::closest(id, ids.iter().map(String::as_str).filter(|each| *each != id)) {
        Some(other) => format!("did you mean `{other}`?"),
        None if ids.is_empty() => format!("declare it in a contract file, as `migration {id} {{ … }}`"),
        None => format!("the migrations here are {}", ids.join(", ")),
    }
}

impl Sources for Migration<'_> {
    fn text(&self, path: &str, in_baseline: bool) -> Option<Arc<Text>> {
        if is_contract_file(path) { &self.gate } else { self.change() }.text(path, in_baseline)
    }

    fn secrets(&self, path: &str, in_baseline: bool, is_wanted: IsWanted<'_>) -> Vec<Range<usize>> {
        self.change().secrets(path, in_baseline, is_wanted)
    }
}

struct Copies<'a> {
    migration: &'a Migration<'a>,
    time_limit: Duration,
}

impl Runner for Copies<'_> {
    fn run(&self, side: Side, files: &Snapshot, executables: &[RepoPath], command: &str) -> Run {
        let Migration { repository, old, new, .. } = self.migration;
        let states = old.as_ref().filter(|_| side == Side::Old).unwrap_or(new);
        let Transcript { ending, status, stdout, stderr, digest } =
            Shell { repository, states, time_limit: self.time_limit }.run_in_copy(files, executables, command);
        Run { ending, status, stdout, stderr, digest }
    }
}
