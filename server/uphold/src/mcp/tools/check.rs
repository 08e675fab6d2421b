use anyhow::{Result, anyhow, ensure};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use uphold_engine::{Change, CommandRunner, Finding, Options, RepoPath, Report};
use uphold_syntax::languages::is_within;
use uphold_workspace::{ChangeRequest, NewState, Repository, Shell, States};

use super::Call;
use crate::mcp::context::{Context, repo_path};
use crate::output::redaction::Redacted;

/// More would crowd a model's context, and it cannot act on them all at once.
const MOST_FINDINGS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// A unified diff to check in place of the work tree. It is applied in memory, and no file is written
    patch: Option<String>,
    /// Compare with where the work left this revision, such as `origin/main`, and not with HEAD
    base: Option<String>,
    /// Report only findings in these files and folders
    #[serde(default)]
    paths: Vec<String>,
    /// Check every file, and count the findings that are older than the change
    #[serde(default)]
    all: bool,
    /// Also run the commands of `verify` clauses
    #[serde(default)]
    run: bool,
}

impl Call for Check {
    const NAME: &str = "check";
    const DESCRIPTION: &str = "Checks the uncommitted changes in the work tree, or a proposed patch, against the \
        contracts and the review checks. The verdict is `pass`, `review` (a new warning) or `block` (a new error). \
        Each finding says what broke and where. One with `new: false` was there before.";

    fn call(self, context: &mut Context) -> Result<Value> {
        let (repository, mut states) = context.states(self.base.clone())?;
        if !self.all {
            repository.ensure_comparable()?;
        }
        if let Some(patch) = self.patch {
            states = patched(&repository, states, self.base, patch)?;
        }
        let paths = selected(&repository, &states, &self.paths)?;
        let change = context.change(&states);
        let time_limit = context.time_limit_if(self.run)?;
        let shell = time_limit.map(|time_limit| Shell { repository: &repository, states: &states, time_limit });
        let runner = shell.as_ref().map(|shell| shell as &dyn CommandRunner);
        let options =
            Options { all: self.all, paths: &paths, runner, cancel: Some(&context.cancel), ..Options::default() };
        let mut report = change.check(&options).map_err(|_| anyhow!("the check was cancelled"))?;
        repository.blame().findings(states.base_commit.as_deref(), &mut report.findings);
        Ok(document(report, &change, &states))
    }
}

/// A patch applies to the baseline, as it does for the command. One that only fits the files on disk applies to those.
fn patched(repository: &Repository, mut work_tree: States, base: Option<String>, patch: String) -> Result<States> {
    let patch = if patch.ends_with('\n') { patch } else { patch + "\n" }.into_bytes();
    let is_edited =
        work_tree.baseline.as_ref().is_some_and(|baseline| !baseline.differences(&work_tree.new).is_empty());
    match repository.states(&ChangeRequest { base, new: NewState::Patch(patch.clone()) }) {
        Ok(mut states) => {
            let note = "the patch was applied to the baseline, so the other edits in the work tree were not checked";
            states.notes.extend(is_edited.then(|| note.to_owned()));
            Ok(states)
        }
        Err(error) => {
            work_tree.apply(repository, &patch).map_err(|_| {
                let problem = error.to_string().lines().next().unwrap_or_default().to_owned();
                anyhow!("{problem}\nhelp: give a diff as `git diff` writes it, against HEAD or the files on disk")
            })?;
            work_tree.notes.push("the patch was applied to the work tree, and checked with its other edits".to_owned());
            Ok(work_tree)
        }
    }
}

/// A mistyped path would have no findings, and so must not be allowed to pass.
fn selected(repository: &Repository, states: &States, arguments: &[String]) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for argument in arguments {
        let path = repo_path(repository, argument)?;
        let mut files = states.baseline.iter().chain([&states.new]).flat_map(|snapshot| snapshot.files());
        ensure!(
            files.any(|(file, _)| is_within(file, &path)),
            "there is no file or folder {argument}\nhelp: paths start from the repository's root"
        );
        paths.push(path);
    }
    Ok(paths)
}

/// What `--format json` prints, without all that has to do with approval.
pub(super) fn document(report: Report, change: &Change, states: &States) -> Value {
    let Report { verdict, mut findings, contracts, migrations, mut notes, .. } = report;
    notes.extend(states.notes.iter().cloned());
    abridge(&mut findings, &mut notes);
    let redacted = Redacted::around(change, &findings);
    findings.iter_mut().for_each(|finding| redacted.redact(finding));
    json!({
        "schema": 1,
        "verdict": verdict,
        "base": states.base_commit,
        "findings": findings,
        "contracts": contracts,
        "migrations": migrations,
        "notes": notes,
    })
}

pub(super) fn abridge(findings: &mut Vec<Finding>, notes: &mut Vec<String>) {
    if findings.len() > MOST_FINDINGS {
        notes.push(format!("only {MOST_FINDINGS} of {} findings are listed, the gravest first", findings.len()));
        findings.sort_by_key(|finding| std::cmp::Reverse((finding.new, finding.severity)));
        findings.truncate(MOST_FINDINGS);
    }
    findings.iter_mut().for_each(|finding| finding.approvable = false);
}
