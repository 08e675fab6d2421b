//! The findings that an agent answers for.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use uphold_contract::is_contract_file;
use uphold_engine::{Change, ContentId, Engine, Finding, Options, Severity};
use uphold_workspace::{AgentTree, Checkpoint, States};

use super::feedback;
use crate::output::Sources;
use crate::output::redaction::Redacted;

pub struct Found {
    pub finding: Finding,
    pub root: PathBuf,
    /// What to put before a path from the root, so that the agent finds the file from where it is.
    pub prefix: String,
    pub mark: Mark,
}

/// Recognises a finding at a later event, when its lines may have shifted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    /// A digest of the file, the rule and the message.
    pub what: String,
    /// A digest of its line, which tells apart findings that are otherwise alike.
    pub line: String,
}

impl Found {
    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error
    }
}

#[derive(Default)]
pub struct Examination {
    /// The new errors and warnings.
    pub found: Vec<Found>,
    /// For the user.
    pub notes: Vec<String>,
    /// The root of each tree that was checked, with a digest of its change.
    pub checked: Vec<(PathBuf, String)>,
    /// What the last step brought about. The agent may have been told of it before, and have mended it since.
    pub recent: Vec<Mark>,
}

/// From this many changed files on, checking the whole change after each tool would hold the agent up.
const LARGE_CHANGE: usize = 100;

/// The errors and warnings that the step since a checkpoint brings about. With none, the checkpoint moves on.
pub fn of_last_step(engine: &mut Engine, tree: &AgentTree, checkpoint: &Checkpoint<'_>) -> Option<Vec<Mark>> {
    let States { baseline, new, .. } = checkpoint.step()?;
    let (baseline, mut marks) = (baseline?, Vec::new());
    if !baseline.has_same_entries(&new) {
        engine.forget_failed_reads(&new);
        let change = engine.change(Some(&baseline), &new);
        let paths = baseline.differences(&new);
        // Only code and contracts can break something in another file.
        let reaches_further = change.diff().touches_code() || paths.iter().any(|path| is_contract_file(path));
        let paths = if reaches_further { &[][..] } else { &paths };
        let report = change.check(&Options { paths, ..Options::default() }).ok()?;
        marks.extend(report.findings.iter().filter(|it| is_serious(it)).map(|it| mark(tree, &change, it)));
        if marks.is_empty() {
            checkpoint.move_to(&new);
        }
    }
    Some(marks)
}

fn is_serious(finding: &Finding) -> bool {
    finding.new && finding.severity != Severity::Info
}

/// Checks a tree, unless its change still has the `settled` digest. Nothing is approved, and no command is run.
pub fn examine(
    engine: &mut Engine,
    tree: &AgentTree,
    checkpoint: &Checkpoint<'_>,
    is_at_root: bool,
    settled: Option<&str>,
) -> Result<Examination> {
    let states = tree.states()?;
    engine.forget_failed_reads(&states.new);
    let change = engine.change(states.baseline.as_ref(), &states.new);
    let state = state_of(&change);
    if settled == Some(state.as_str()) {
        return Ok(Examination::default());
    }
    let is_large = change.has_baseline() && change.diff().pairing.files.len() >= LARGE_CHANGE;
    // If the agent runs out of patience with this check, the next must not begin it all again.
    if is_large && !checkpoint.exists() {
        checkpoint.move_to(&states.new);
    }
    let prefix = if is_at_root { String::new() } else { format!("{}/", tree.root().display()) };
    let found_in = |change: &Change| -> Result<Vec<Found>> {
        let mut report = change.check(&Options::default()).map_err(|_| anyhow!("the check was cancelled"))?;
        tree.blame().findings(states.base_commit.as_deref(), &mut report.findings);
        let redacted = Redacted::around(change, &report.findings);
        let findings = report.findings.into_iter().filter(is_serious);
        let found = |mut finding| {
            let mark = mark(tree, change, &finding);
            redacted.redact(&mut finding);
            Found { finding, root: tree.root().to_owned(), prefix: prefix.clone(), mark }
        };
        Ok(findings.map(found).collect())
    };
    let (mut found, mut notes) = (found_in(&change)?, states.notes);
    // A mistake in a contract is never old. If it was there at the start, it is for a person to mend.
    if let Some(baseline) = &states.baseline
        && found.iter().any(|each| is_contract_file(&each.finding.location.path))
    {
        for standing in found_in(&engine.change(Some(baseline), baseline))? {
            if let Some(index) = found.iter().position(|each| each.mark.what == standing.mark.what) {
                notes.push(format!("before the agent began, there was {}", feedback::headline(&found.remove(index))));
            }
        }
    }
    match is_large {
        true => checkpoint.move_to(&states.new),
        false => checkpoint.remove(),
    }
    Ok(Examination { found, notes, checked: vec![(tree.root().to_owned(), state)], recent: Vec::new() })
}

/// Taken from the engine's snapshots, which also have the ignored files that the change imports.
fn state_of(change: &Change) -> String {
    let (old, new) = (change.diff().old.snapshot(), change.diff().new.snapshot());
    let files: Vec<_> = old.differences(new).into_iter().map(|path| (old.id(&path), new.id(&path), path)).collect();
    digest(format!("{files:?}"))
}

fn digest(text: String) -> String {
    format!("{:?}", ContentId::of_bytes(text.as_bytes()))[..16].to_owned()
}

fn mark(tree: &AgentTree, sources: &dyn Sources, finding: &Finding) -> Mark {
    let Finding { rule, kind, severity, location, message, .. } = finding;
    // Numbers that stand alone are counts and lines, which move with every edit.
    let words = message.split(|it: char| !it.is_alphanumeric() && it != '_');
    let words: Vec<&str> = words.filter(|word| word.parse::<u64>().is_err()).collect();
    let text = sources.text(&location.path, false).filter(|text| location.line <= text.line_count());
    Mark {
        what: digest(format!("{} {} {rule} {kind} {severity} {words:?}", tree.root().display(), location.path)),
        line: digest(text.map(|text| text.line(location.line).split_whitespace().collect()).unwrap_or_default()),
    }
}
