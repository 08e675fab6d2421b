//! The arguments that several commands share: which change, how it is judged, and how long a command may run.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use uphold_engine::{Approval, RepoPath, Verdict};
use uphold_syntax::languages::is_within;
use uphold_workspace::{ChangeRequest, NewState, Repository, States};

use super::repo_path;

/// How a command that has no report prints its answer.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One object, for programs
    Json,
}

#[derive(clap::Args)]
pub struct ChangeArguments {
    /// Check the index instead of the work tree
    #[arg(long, group = "new_state")]
    staged: bool,

    /// Compare with the merge base of REV instead of HEAD; with --patch, with REV itself
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// Check the commit REV, against its first parent or as --base says
    #[arg(long, value_name = "REV", group = "new_state")]
    head: Option<String>,

    /// Check a unified diff, applied in memory to the baseline; `-` is standard input
    #[arg(long, value_name = "FILE", group = "new_state")]
    patch: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct VerdictArguments {
    /// Exit with status 1 on warnings too
    #[arg(long)]
    strict: bool,

    /// Accept the change's amendments, waivers and protected edits; with DIGEST, only if they are exactly those
    /// [env: UPHOLD_APPROVE]
    #[arg(long, value_name = "DIGEST", require_equals = true, num_args = 0..=1)]
    approve: Option<Option<String>>,
}

#[derive(clap::Args)]
pub struct TimeLimit {
    /// The time limit of each command that is run
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl TimeLimit {
    pub fn get(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }
}

impl ChangeArguments {
    pub fn request(&self) -> Result<ChangeRequest> {
        let new = match (&self.head, &self.patch) {
            (Some(revision), _) => NewState::Commit(revision.clone()),
            (_, Some(file)) => NewState::Patch(read_patch(file)?),
            _ if self.staged => NewState::Staged,
            _ => NewState::WorkTree,
        };
        Ok(ChangeRequest { base: self.base.clone(), new })
    }
}

impl VerdictArguments {
    pub fn exit_code(&self, verdict: Verdict) -> ExitCode {
        exit_code(verdict == Verdict::Block || (verdict == Verdict::Review && self.strict))
    }

    pub fn approval(&self) -> Approval {
        match &self.approve {
            Some(None) => Approval::Everything,
            // A variable that is unset in CI gives `--approve=`.
            Some(Some(digest)) if digest.trim().is_empty() => Approval::Nothing,
            Some(Some(digest)) => Approval::Digest(digest.trim().to_owned()),
            None => match env::var("UPHOLD_APPROVE").unwrap_or_default().trim() {
                "" | "0" | "false" => Approval::Nothing,
                "1" | "true" => Approval::Everything,
                digest => Approval::Digest(digest.to_owned()),
            },
        }
    }
}

pub fn read_patch(file: &Path) -> Result<Vec<u8>> {
    if file != Path::new("-") {
        return fs::read(file).with_context(|| format!("cannot read the patch {}", file.display()));
    }
    let mut patch = Vec::new();
    io::stdin().read_to_end(&mut patch).context("cannot read the patch from standard input")?;
    Ok(patch)
}

/// A mistyped path would have no findings, and so must not be allowed to pass.
pub fn selected_paths(repository: &Repository, states: &States, arguments: &[PathBuf]) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for argument in arguments {
        let path = repo_path(repository, argument)?;
        let mut snapshots = states.baseline.iter().chain([&states.new]);
        ensure!(
            argument.symlink_metadata().is_ok()
                || snapshots.any(|snapshot| snapshot.files().any(|(file, _)| is_within(file, &path))),
            "there is no file or folder {}\nhelp: paths start from the current folder; for a revision, use `--base` or `--head`",
            argument.display()
        );
        paths.push(path);
    }
    Ok(if paths.iter().any(|path| path.is_empty()) { Vec::new() } else { paths })
}

pub fn exit_code(fails: bool) -> ExitCode {
    if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
