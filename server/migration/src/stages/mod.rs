//! The three stages, each of which runs only if the earlier ones did not fail.

mod behaviour;
mod probes;

use serde::Serialize;
use uphold_engine::{Finding, RepoPath, Severity, Snapshot};

pub use probes::{Agreement, ProbeResult, probe_commands, run_probe};

use crate::{MigrationContext, audit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Pass,
    Fail,
    NotRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Stages {
    pub audit: Stage,
    pub behaviour: Stage,
    pub probes: Stage,
}

pub struct StageResults {
    pub stages: Stages,
    pub findings: Vec<Finding>,
    pub probes: Vec<ProbeResult>,
    /// What the user should know about the run itself.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

pub trait Runner {
    /// Runs a shell command in a fresh copy of `files`, which are one side's with a few changes.
    fn run(&self, side: Side, files: &Snapshot, executables: &[RepoPath], command: &str) -> Run;
}

/// What a command did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Run {
    /// Completes "the command …", such as "exited with status 2".
    pub ending: String,
    /// `None` when it did not end by itself, or never started.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// A hash of all of its standard output, of which `stdout` may be only a part.
    #[serde(skip)]
    pub digest: u64,
}

/// `gate` has the findings about the migration's own text, and `unless_waived` applies waivers to the audit's.
pub fn run(
    context: &MigrationContext<'_>,
    gate: Vec<Finding>,
    unless_waived: impl Fn(Finding) -> Option<Finding>,
    runner: Option<&dyn Runner>,
) -> StageResults {
    let mut findings = gate;
    findings.extend(audit::findings(context).into_iter().filter_map(unless_waived));
    findings.sort_by(|a, b| (&a.location, a.kind, &a.message).cmp(&(&b.location, b.kind, &b.message)));
    let stages = Stages { audit: Stage::of(&findings), behaviour: Stage::NotRun, probes: Stage::NotRun };
    let mut outcome = StageResults { stages, findings, probes: Vec::new(), notes: Vec::new() };
    let Some(runner) = runner.filter(|_| stages.audit != Stage::Fail) else { return outcome };
    behaviour::run(context, runner, &mut outcome);
    if outcome.stages.behaviour != Stage::Fail {
        probes::run(context, runner, &mut outcome);
    }
    outcome
}

impl Stage {
    fn of(findings: &[Finding]) -> Stage {
        if findings.iter().any(|finding| finding.severity == Severity::Error) { Stage::Fail } else { Stage::Pass }
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Stage::Pass => "pass",
            Stage::Fail => "fail",
            Stage::NotRun => "not-run",
        })
    }
}

impl Run {
    /// The end of what it printed, for a message.
    fn tail(&self) -> String {
        const LINES: usize = 12;
        let end = |text: &str| {
            let lines: Vec<&str> = text.trim_end().lines().collect();
            lines[lines.len().saturating_sub(LINES)..].join("\n")
        };
        format!("{}\n{}", end(&self.stdout), end(&self.stderr)).trim().to_owned()
    }
}
