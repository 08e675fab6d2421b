//! From a change to its statement. `prove` and `verify` both come through here.

use serde_json::Value;
use uphold_contract::{Clause, Trace};
use uphold_engine::report::Status;
use uphold_engine::traces::TraceOutcome;
use uphold_engine::{Approval, Change, CommandRunner, Finding, Options, Report};
use uphold_workspace::GitTree;

use super::runs::Recorder;
use super::statement::{self, *};
use super::{Error, contracts, redaction, releases};
use crate::traces::{self, Traces};

const TRACE_STATUSES: [(Status, &str); 3] =
    [(Status::Held, "held"), (Status::Violated, "violated"), (Status::Unknown, "unknown")];

pub struct Inputs<'a> {
    pub change: &'a Change,
    pub tree: &'a GitTree,
    pub kind: StateKind,
    pub commit: Option<&'a str>,
    pub base: Option<&'a str>,
    pub all: bool,
    pub approval: Approval,
    pub runner: Option<&'a dyn CommandRunner>,
    pub traces: Option<&'a Traces>,
    /// The release whose rules count.
    pub release: &'a str,
}

pub struct Computed {
    pub statement: Value,
    /// What `check` would give.
    pub report: Report,
    /// What the rules that the release lacked have found.
    pub later: Vec<Finding>,
}

pub fn statement(inputs: &Inputs<'_>) -> Result<Computed, Error> {
    let change = inputs.change;
    let check = |options: &Options<'_>| change.check(options).map_err(|_| traces::Error::Cancelled);
    let recorder = inputs.runner.map(Recorder::new);
    let options = Options {
        all: inputs.all,
        approval: inputs.approval.clone(),
        runner: recorder.as_ref().map(|recorder| recorder as &dyn CommandRunner),
        traces: inputs.traces.map(|traces| &traces.outcomes),
        ..Options::default()
    };
    let mut report = check(&options)?;
    let later = releases::take_later_findings(&mut report, inputs.release, inputs.all);
    let approved = report.approval_digest.as_ref().is_some_and(|digest| match &inputs.approval {
        Approval::Nothing => false,
        Approval::Everything => true,
        Approval::Digest(given) => given == digest,
    });
    // The verdict is about the change, but a contract's status is about all the code.
    let approval = if approved { Approval::Everything } else { Approval::Nothing };
    let everywhere =
        if inputs.all { report.clone() } else { check(&Options { all: true, approval, ..options.clone() })? };
    let inventory = change.inventory(approved);

    let amendments = report.findings.iter().filter(|finding| finding.rule == "contract-amended");
    let predicate = Predicate {
        given: Given {
            uphold_version: VERSION.to_owned(),
            baseline: inputs.base.map(str::to_owned),
            state: inputs.kind,
            commit: inputs.commit.map(str::to_owned),
            changes: file_changes(inputs.tree),
            all: inputs.all,
            approved,
            runs: recorder.as_ref().map(Recorder::runs),
            traces: inputs.traces.map(traces_record),
        },
        verdict: report.verdict,
        approval_digest: report.approval_digest.clone(),
        contracts: contracts::records(&inventory, &everywhere, &options, change.has_baseline()),
        findings: report.findings.iter().map(finding_record).collect(),
        waivers: Vec::from_iter(inventory.waivers.iter().map(|waiver| WaiverRecord {
            rule: waiver.rule.clone(),
            reason: waiver.reason.clone(),
            place: place(&waiver.location),
            new: waiver.new,
        })),
        amendments: amendments
            .map(|finding| AmendmentRecord { place: place(&finding.location), message: headline(finding), approved })
            .collect(),
    };
    Ok(Computed { statement: statement::sealed(&inputs.tree.id, &predicate), report, later })
}

pub fn file_changes(tree: &GitTree) -> Vec<FileChange> {
    let change = |(path, entry): (&String, &Option<(String, String)>)| {
        let (mode, object) = entry.clone().unzip();
        FileChange { path: path.clone(), mode, object }
    };
    tree.changes.iter().map(change).collect()
}

/// Further lines quote a command's output, or examples that the record of the traces already has.
fn headline(finding: &Finding) -> String {
    redaction::without_literals(finding.message.lines().next().unwrap_or_default())
}

fn finding_record(finding: &Finding) -> FindingRecord {
    let Finding { rule, kind, severity, new, location, .. } = finding;
    FindingRecord {
        rule: rule.clone(),
        kind,
        severity: *severity,
        new: *new,
        place: place(location),
        message: headline(finding),
    }
}

fn traces_record(traces: &Traces) -> TracesRecord {
    let result = |(trace, outcome): (&Trace, &TraceOutcome)| TraceResult {
        clause: Clause::Trace(trace.clone()).to_string(),
        status: TRACE_STATUSES.iter().find(|it| it.0 == outcome.status).map_or("unknown", |it| it.1).to_owned(),
        spans: outcome.spans,
        message: outcome.message.clone(),
    };
    let mut results: Vec<TraceResult> = traces.outcomes.iter().map(result).collect();
    results.sort_by(|left, right| left.clause.cmp(&right.clause));
    TracesRecord { files: traces.files.clone(), services: traces.services.iter().cloned().collect(), results }
}

/// What a proof says that its traces showed about these clauses.
pub fn replayed_traces(record: &TracesRecord, clauses: Vec<Trace>) -> Traces {
    let outcome = |trace: Trace| {
        let text = Clause::Trace(trace.clone()).to_string();
        let result = record.results.iter().find(|result| redaction::is_record_of(&result.clause, &text))?;
        let status = TRACE_STATUSES.iter().find(|it| it.1 == result.status).map_or(Status::Unknown, |it| it.0);
        Some((
            trace,
            TraceOutcome { status, spans: result.spans, message: result.message.clone(), help: String::new() },
        ))
    };
    Traces {
        files: record.files.clone(),
        services: record.services.iter().cloned().collect(),
        outcomes: clauses.into_iter().filter_map(outcome).collect(),
        notes: Vec::new(),
    }
}
