//! References in a reftable. gix cannot read one, so git's plumbing does, with all that could start a program off.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use gix::ObjectId;

use super::references::LogEntry;
use crate::{Error, Result};

/// The status with which `rev-parse --verify --quiet` says that there is no such revision.
const NOT_FOUND: i32 = 1;

pub(super) struct Reftable {
    git_dir: PathBuf,
    /// Settings that outrank the repository's own.
    overrides: Vec<(String, &'static str)>,
}

impl Reftable {
    /// `None` when the repository keeps its references in files.
    pub(super) fn of(repository: &gix::Repository) -> Option<Reftable> {
        let config = repository.config_snapshot();
        config.string("extensions.refStorage").filter(|format| format.starts_with(b"reftable"))?;
        let off = [("core.hooksPath", "/dev/null"), ("core.fsmonitor", "false"), ("log.showSignature", "false")];
        let mut overrides = Vec::from(off.map(|(key, value)| (key.to_owned(), value)));
        let hooks = config.plumbing().sections_by_name("hook").into_iter().flatten();
        let keys = hooks.filter_map(|hook| Some(format!("hook.{}.enabled", hook.header().subsection_name()?)));
        overrides.extend(keys.map(|key| (key, "false")));
        Some(Reftable { git_dir: std::path::absolute(repository.git_dir()).ok()?, overrides })
    }

    /// The object that a revision names, if any.
    pub(super) fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let id = self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", revision])?;
        Ok(id.and_then(|id| id.parse().ok()))
    }

    /// The reference that a symbolic one points to.
    pub(super) fn target_of(&self, name: &str) -> Result<Option<String>> {
        self.run(&["symbolic-ref", "--quiet", name])
    }

    pub(super) fn names_below(&self, prefix: &str) -> Result<Vec<String>> {
        let names = self.run(&["for-each-ref", "--format=%(refname)", prefix])?.unwrap_or_default();
        Ok(names.lines().map(str::to_owned).collect())
    }

    /// Oldest first.
    pub(super) fn log(&self, name: &str) -> Result<Vec<LogEntry>> {
        let log = self.run(&["log", "--walk-reflogs", "--date=unix", "--format=%H %gD %gs", name, "--"])?;
        let entry = |line: &str| {
            let (commit, rest) = line.split_once(' ')?;
            let (time, message) = rest.split_once("@{")?.1.split_once('}')?;
            Some(LogEntry { commit: commit.to_owned(), time: time.parse().ok()?, message: message.trim().to_owned() })
        };
        Ok(log.unwrap_or_default().lines().rev().filter_map(entry).collect())
    }

    /// Runs `git update-ref`.
    pub(super) fn update(&self, arguments: &[&str]) -> Result<()> {
        let done = self.run(&[&["update-ref", "--no-deref"], arguments].concat())?;
        done.map(drop).ok_or_else(|| Error::Git("a reference could not be written".to_owned()))
    }

    fn run(&self, arguments: &[&str]) -> Result<Option<String>> {
        let mut git = Command::new("git");
        git.arg("--no-pager").arg("--git-dir").arg(&self.git_dir).args(arguments).stdin(Stdio::null());
        // A hook's variables may be those of another repository.
        for name in ["GIT_COMMON_DIR", "GIT_CONFIG_PARAMETERS", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            git.env_remove(name);
        }
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_CONFIG_COUNT", self.overrides.len().to_string());
        for (index, (key, value)) in self.overrides.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let output = git.output().map_err(Error::Reftable)?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        match output.status.code() {
            Some(0) => Ok(Some(text(&output.stdout))),
            Some(NOT_FOUND) => Ok(None),
            _ => Err(Error::Git(text(&output.stderr))),
        }
    }
}
