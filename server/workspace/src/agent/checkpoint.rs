//! The work tree as it was at an agent's last check, so that the next one can begin with the step since then.
//!
//! It is a cache. Without it, the whole change is checked.

use std::fs;
use std::path::PathBuf;

use uphold_engine::Snapshot;

use super::record::{self, Record};
use super::store::{self, AgentStore};
use super::{AgentTree, file_name};
use crate::states::Origin;
use crate::{BaselineChoice, Repository, Result, States};

pub struct Checkpoint<'a> {
    repository: &'a Repository,
    folder: PathBuf,
}

impl AgentTree {
    /// Each subagent is told things by itself, so it has its own.
    pub fn checkpoint(&self, subagent: Option<&str>) -> Checkpoint<'_> {
        let name = file_name(&format!("{subagent:?} {}", self.root().display()));
        Checkpoint { repository: &self.repository, folder: self.folder.join(name).with_extension("checkpoint") }
    }
}

impl Checkpoint<'_> {
    /// From the checkpoint to the work tree as it is now.
    pub fn step(&self) -> Option<States> {
        let recorded = Record::read(&self.record_file()).ok()?.baseline(self.repository).ok()?;
        record::states(recorded, self.repository, &self.store()).ok()
    }

    pub fn exists(&self) -> bool {
        self.record_file().exists()
    }

    /// A checkpoint that cannot be moved is taken away.
    pub fn move_to(&self, work_tree: &Snapshot) {
        if let Err(error) = self.write(work_tree) {
            tracing::warn!(%error, "cannot keep a checkpoint");
            self.remove();
        }
    }

    pub fn remove(&self) {
        _ = fs::remove_dir_all(&self.folder);
    }

    fn write(&self, work_tree: &Snapshot) -> Result<()> {
        let head = self.repository.baseline(&BaselineChoice::Head)?;
        let (base_commit, baseline) = head.map(|head| (head.commit, head.snapshot)).unzip();
        let states =
            States { baseline, base_commit, new: work_tree.clone(), notes: Vec::new(), origin: Origin::WorkTree };
        let (store, file) = (self.store(), self.record_file());
        let record = Record::of_work_tree(self.repository, &states, &store)?;
        store::replace(&file, &record.to_bytes(&file)?)?;
        store.keep_only(&record);
        Ok(())
    }

    fn store(&self) -> AgentStore {
        AgentStore::at(self.folder.clone())
    }

    fn record_file(&self) -> PathBuf {
        self.folder.join("state.json")
    }
}
