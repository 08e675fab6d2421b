//! The third stage: each probe must do the same on the old state and on the new.

use serde::Serialize;
use uphold_contract::Term;
use uphold_engine::report::Location;
use uphold_engine::{Finding, RepoPath};

use super::{Run, Runner, Side, Stage, StageResults};
use crate::MigrationContext;

/// How many more times the old state is tried before a difference is believed.
const RETRIES: usize = 3;
const SHOWN_LINES: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProbeResult {
    pub path: RepoPath,
    pub command: String,
    pub result: Agreement,
    pub old: Run,
    /// For a flaky probe, the run on the old state that disagreed with the first.
    pub new: Run,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    Agrees,
    Differs,
    /// It disagrees with itself on the old state.
    Flaky,
    /// It did not run to its end on the old state, or printed nothing and failed on both, so it shows nothing.
    Broken,
}

/// Each probe of the new state, with the index of its term and the command that runs it.
pub fn probe_commands(context: &MigrationContext<'_>) -> Vec<(usize, RepoPath, String)> {
    let (program, mut found) = (context.diff.new, Vec::new());
    for (index, term) in context.migration.migration.terms.iter().enumerate() {
        let Term::Probe { files, command } = &term.value else { continue };
        for path in program.files().map(|file| program.path(file)).filter(|path| files.matches(path)) {
            // A file that starts with a dash would be taken for an option.
            let argument = if path.starts_with('-') { format!("./{path}") } else { path.to_string() };
            let quoted = shlex::try_quote(&argument).unwrap_or_default();
            found.push((index, path.clone(), command.replace("{}", &quoted)));
        }
    }
    found
}

/// Runs one of the [`probe_commands`]. The old state gets every probe of the new one, so they can share code.
pub fn run_probe(context: &MigrationContext<'_>, runner: &dyn Runner, path: &RepoPath, command: &str) -> ProbeResult {
    let (new, mut old) = (context.diff.new.snapshot(), context.diff.old.snapshot().clone());
    let probes: Vec<RepoPath> = probe_commands(context).into_iter().map(|(_, path, _)| path).collect();
    for path in &probes {
        new.read(path).into_iter().for_each(|content| old.set_content(path.clone(), content));
    }
    let on_old = || runner.run(Side::Old, &old, &probes, command);
    let first = on_old();
    let agrees = |run: &Run| (run.status, run.digest) == (first.status, first.digest);
    let (result, other) = if first.status.is_none() {
        (Agreement::Broken, first.clone())
    } else {
        let after = runner.run(Side::New, new, &probes, command);
        let tries = if agrees(&after) { 1 } else { RETRIES };
        match (0..tries).map(|_| on_old()).find(|run| !agrees(run)) {
            Some(again) => (Agreement::Flaky, again),
            None if !agrees(&after) => (Agreement::Differs, after),
            None if first.status != Some(0) && first.stdout.is_empty() && never_started(&first) => {
                (Agreement::Broken, after)
            }
            None => (Agreement::Agrees, after),
        }
    };
    ProbeResult { path: path.clone(), command: command.to_owned(), result, old: first, new: other }
}

/// A probe may show a failure by its exit status alone, but one that only complains has most likely not got going.
fn never_started(run: &Run) -> bool {
    !run.stderr.is_empty()
}

pub fn run(context: &MigrationContext<'_>, runner: &dyn Runner, outcome: &mut StageResults) {
    let mut findings = Vec::new();
    for (term, path, command) in probe_commands(context) {
        let probe = run_probe(context, runner, &path, &command);
        findings.extend(finding(context, term, &probe));
        if probe.result == Agreement::Agrees && probe.old.stderr != probe.new.stderr {
            outcome.notes.push(format!("{path} agrees, but its standard error differs between the two states"));
        }
        outcome.probes.push(probe);
    }
    if outcome.probes.iter().any(|probe| probe.result != Agreement::Broken) {
        outcome.stages.probes = Stage::of(&findings);
    }
    outcome.findings.extend(findings);
}

fn finding(context: &MigrationContext<'_>, term: usize, probe: &ProbeResult) -> Option<Finding> {
    let ProbeResult { path, old, new, .. } = probe;
    let (kind, message, help) = match probe.result {
        Agreement::Agrees => return None,
        Agreement::Differs => (
            "probe",
            format!("{path} behaves differently on the new state\n{}", difference(old, new, ["old", "new"])),
            "make the new code do what the old did",
        ),
        Agreement::Flaky => (
            "flaky",
            format!(
                "{path} is flaky: it disagrees with itself on the old state\n{}",
                difference(old, new, ["once", "again"])
            ),
            "keep the time, random values and the order of sets out of what it prints",
        ),
        Agreement::Broken => (
            Finding::UNKNOWN,
            format!("{path} shows nothing, because on the old state it {}\n{}", old.ending, old.tail()),
            "make it run in a fresh copy, and print what it observes, errors too",
        ),
    };
    let finding = context.migration.finding(kind, Some(term), Location::file(path), message.trim_end().to_owned());
    Some(Finding { help: Some(help.to_owned()), ..finding })
}

fn difference(left: &Run, right: &Run, [ours, theirs]: [&str; 2]) -> String {
    let mut lines = Vec::new();
    if left.status != right.status {
        lines.extend([format!("{ours}: it {}", left.ending), format!("{theirs}: it {}", right.ending)]);
    }
    let diff = similar::TextDiff::from_lines(&left.stdout, &right.stdout);
    let changes = diff.iter_all_changes().filter_map(|change| {
        let side = match change.tag() {
            similar::ChangeTag::Equal => return None,
            similar::ChangeTag::Delete => ours,
            similar::ChangeTag::Insert => theirs,
        };
        Some(format!("{side}: {}", change.value().trim_end_matches('\n')))
    });
    lines.extend(changes.take(SHOWN_LINES));
    if lines.is_empty() {
        lines.push("the difference lies in a part of the output that is too long to keep".to_owned());
    }
    if left.status != right.status {
        lines.extend(right.stderr.lines().last().map(|line| format!("{theirs}, on standard error: {line}")));
    }
    lines.join("\n")
}
