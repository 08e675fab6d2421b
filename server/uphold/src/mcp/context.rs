//! What the tools work with.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use uphold_engine::{Change, Engine, RepoPath};
use uphold_workspace::{ChangeRequest, NewState, Repository, States, is_too_wide};

use crate::migration::Migration;

pub struct Context {
    /// Where the server was started.
    home: PathBuf,
    /// The work tree that this call is about.
    folder: PathBuf,
    engine: Engine,
    /// For each command of a contract file. `None` if those may not run.
    time_limit: Option<Duration>,
    pub cancel: Arc<AtomicBool>,
}

impl Context {
    pub fn new(home: PathBuf, time_limit: Option<Duration>) -> Context {
        Context { folder: home.clone(), home, engine: uphold_review::engine(), time_limit, cancel: Arc::default() }
    }

    pub(super) fn time_limit(&self) -> Result<Duration> {
        self.time_limit.context("this runs commands, so your user must start the server as `uphold mcp --allow-run`")
    }

    /// For a tool that runs commands only when it is asked to.
    pub(super) fn time_limit_if(&self, is_asked: bool) -> Result<Option<Duration>> {
        is_asked.then(|| self.time_limit()).transpose()
    }

    /// After a panic, what the engine has kept may be half made.
    pub(super) fn forget(&mut self) {
        self.engine = uphold_review::engine();
    }

    /// An agent may move to another work tree of its repository. No call can reach any other repository.
    pub(super) fn enter(&mut self, work_tree: Option<&str>) -> Result<()> {
        self.folder = self.home.clone();
        let Some(work_tree) = work_tree else { return Ok(()) };
        let own = self.repository()?;
        let other = Repository::discover(&own.root().join(work_tree))?;
        ensure!(
            other.root() == own.root() || (own.is_git() && own.git_dirs().last() == other.git_dirs().last()),
            "{work_tree} is not a work tree of the repository at {}\nhelp: leave `work_tree` out",
            own.root().display()
        );
        self.folder = other.root().to_owned();
        Ok(())
    }

    /// Opened anew for each call, which so sees the files as they are now.
    pub(super) fn repository(&self) -> Result<Repository> {
        let repository = Repository::discover(&self.folder)?;
        ensure!(
            repository.is_git() || !is_too_wide(repository.root()),
            "this server was started in {}, which is no project\nhelp: your user can start it as `uphold -C DIR mcp`",
            repository.root().display()
        );
        Ok(repository)
    }

    /// The work tree against `HEAD`, or against where it left `base`.
    pub(super) fn states(&self, base: Option<String>) -> Result<(Repository, States)> {
        let repository = self.repository()?;
        let states = repository.states_to_judge(&ChangeRequest { base, new: NewState::WorkTree })?;
        Ok((repository, states))
    }

    pub(super) fn change(&mut self, states: &States) -> Change {
        self.engine.forget_failed_reads(&states.new);
        self.engine.change(states.baseline.as_ref(), &states.new)
    }
}

/// A path that is absolute, or starts at the repository's root.
pub(super) fn repo_path(repository: &Repository, path: &str) -> Result<RepoPath> {
    repository.repo_path(&repository.root().join(Path::new(path))).with_context(|| {
        format!("{path} is outside {}\nhelp: for another work tree, give `work_tree`", repository.root().display())
    })
}

/// A migration as the work tree has it, with nothing approved.
pub(super) fn migration<'a>(repository: &'a Repository, id: &str, base: Option<String>) -> Result<Migration<'a>> {
    Migration::open(repository, &ChangeRequest { base, new: NewState::WorkTree }, id, &uphold_engine::Approval::Nothing)
}
