//! From the command line's description of a change to its two snapshots.

use std::collections::BTreeMap;

use uphold_engine::{RepoPath, Snapshot};

use crate::listing::{self, Subtrees};
use crate::{Baseline, BaselineChoice, Error, Repository, Result, patch};

#[derive(Debug, Clone, Default)]
pub struct ChangeRequest {
    pub base: Option<String>,
    pub new: NewState,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum NewState {
    #[default]
    WorkTree,
    Staged,
    Commit(String),
    /// A unified diff, applied to the baseline.
    Patch(Vec<u8>),
}

#[derive(Clone)]
pub struct States {
    /// `None` without git, and before the first commit.
    pub baseline: Option<Snapshot>,
    pub base_commit: Option<String>,
    pub new: Snapshot,
    /// What the user should know about how the states were chosen.
    pub notes: Vec<String>,
    pub(crate) origin: Origin,
}

/// Where to find what a snapshot leaves out: which files are executable.
#[derive(Clone)]
pub(crate) enum Origin {
    WorkTree,
    Index,
    Commit(String),
    Patch { executable: BTreeMap<RepoPath, bool> },
}

impl States {
    fn new(baseline: Option<Baseline>, new: Snapshot, origin: Origin) -> Self {
        let (base_commit, baseline) = baseline.map(|baseline| (baseline.commit, baseline.snapshot)).unzip();
        States { baseline, base_commit, new, notes: Vec::new(), origin }
    }

    /// Applies a unified diff to the new state, in memory.
    pub fn apply(&mut self, repository: &Repository, diff: &[u8]) -> Result<()> {
        let patched = patch::apply(diff, &self.new, repository.hash())?;
        (self.new, self.origin) = (patched.snapshot, Origin::Patch { executable: patched.executable });
        Ok(())
    }
}

impl Repository {
    pub fn states(&self, request: &ChangeRequest) -> Result<States> {
        let base = request.base.as_deref();
        let choice = |of: fn(String) -> BaselineChoice| request.base.clone().map_or(BaselineChoice::Head, of);
        match &request.new {
            NewState::WorkTree => {
                let baseline = self.baseline(&choice(BaselineChoice::MergeBase))?;
                let new = self.work_tree(baseline.as_ref().map(|baseline| &baseline.snapshot))?;
                Ok(States::new(baseline, new, Origin::WorkTree))
            }
            NewState::Staged => self.staged(&choice(BaselineChoice::MergeBase)),
            NewState::Commit(head) => self.committed(base, head),
            NewState::Patch(diff) => {
                let baseline = self.baseline(&choice(BaselineChoice::Revision))?;
                let patched = match &baseline {
                    Some(baseline) => patch::apply(diff, &baseline.snapshot, self.hash())?,
                    None => patch::apply(diff, &self.work_tree(None)?, self.hash())?,
                };
                Ok(States::new(baseline, patched.snapshot, Origin::Patch { executable: patched.executable }))
            }
        }
    }

    /// Like [`Repository::states`], but what a merge in progress brings from the default branch is not new.
    ///
    /// The baseline is then no commit, which a proof needs it to be.
    pub fn states_to_judge(&self, request: &ChangeRequest) -> Result<States> {
        let mut states = self.states(request)?;
        let is_next_commit = request.base.is_none() && matches!(request.new, NewState::WorkTree | NewState::Staged);
        if is_next_commit && let Some(incoming) = self.being_merged_in() {
            states.baseline = states.baseline.map(|head| incoming.merged_into(&head));
            let commit = incoming.commit.to_hex_with_len(8);
            states
                .notes
                .push(format!("the baseline includes the default branch up to {commit}, which is being merged"));
        }
        Ok(states)
    }

    /// One commit, as both states.
    pub fn state_at(&self, revision: &str) -> Result<States> {
        let git = self.git("from")?;
        let commit = git.commit(revision)?;
        let (commit, snapshot) = (commit.to_string(), git.snapshot(commit)?);
        Ok(States::new(
            Some(Baseline { commit: commit.clone(), snapshot: snapshot.clone() }),
            snapshot,
            Origin::Commit(commit),
        ))
    }

    fn staged(&self, choice: &BaselineChoice) -> Result<States> {
        let git = self.git("--staged")?;
        git.work_dir().ok_or(Error::Bare)?;
        let (index, baseline) = (git.index()?, self.baseline(choice)?);
        let mut new = baseline.as_ref().map_or_else(Snapshot::empty, |it| it.snapshot.clone()).with_store(git.clone());
        listing::replace(&mut new, &Subtrees::everything(), git.entries(index.staged_below("")));
        let mut states = States::new(baseline, new, Origin::Index);
        states.notes.extend(index.entries.iter().filter(|entry| entry.conflicted).map(|entry| {
            format!("{} has an unresolved conflict, so our side of it was checked; `git add` it first", entry.path)
        }));
        Ok(states)
    }

    fn committed(&self, base: Option<&str>, head: &str) -> Result<States> {
        let git = self.git("--head")?;
        let commit = git.commit(head)?;
        let base = match base {
            Some(base) => Some(git.merge_base(base, Some(head))?),
            None => git.first_parent(commit, head)?,
        };
        let origin = Origin::Commit(commit.to_string());
        let Some(base) = base else { return Ok(States::new(None, git.snapshot(commit)?, origin)) };
        let snapshot = git.snapshot(base)?;
        let new = git.snapshot_from(commit, base, &snapshot)?;
        Ok(States::new(Some(Baseline { commit: base.to_string(), snapshot }), new, origin))
    }
}
