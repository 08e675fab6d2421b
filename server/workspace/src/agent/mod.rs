//! What is kept between the events of a coding agent: the work tree as it was when the agent began, and a memory.

mod checkpoint;
mod places;
mod record;
mod store;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use checkpoint::Checkpoint;
pub use places::AgentPlaces;
use record::Record;
use sha2::{Digest, Sha256};
use store::AgentStore;

use crate::{BaselineChoice, Blame, ChangeRequest, Error, Repository, Result, States, is_too_wide};

/// One agent in one work tree, or in a folder without git.
pub struct AgentTree {
    repository: Repository,
    store: AgentStore,
    /// The agent's folder in the store, which the work trees of one repository share.
    folder: PathBuf,
    record_file: PathBuf,
}

/// Bytes that an agent's hook keeps for its next event. No other process has them until this is dropped.
pub struct AgentMemory {
    file: PathBuf,
    _lock: File,
}

impl AgentTree {
    /// The trees that an agent in a folder answers for, outermost first: the one that holds the folder, and those
    /// around it in which it began. Stepping into a submodule or a new repository must not leave them behind.
    pub fn around(folder: &Path, agent: &str) -> Result<Vec<AgentTree>> {
        // The agent may have just removed the folder that it was in.
        let existing = folder.ancestors().find(|each| each.is_dir()).unwrap_or(folder);
        let nearest = AgentTree::open(Repository::discover(existing)?, agent);
        let mut trees: Vec<AgentTree> = Vec::new();
        for outer in nearest.root().ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            let may_have_record = outer.join(".git").exists() || AgentTree::plain_record(outer, agent).exists();
            let Some(Ok(repository)) = may_have_record.then(|| Repository::discover(outer)) else { continue };
            let tree = AgentTree::open(repository, agent);
            // A linked work tree may lie inside the main one, where other people are at work.
            if tree.has_record() && !tree.is_same_repository(&nearest) {
                trees.push(tree);
            }
        }
        if nearest.is_project() {
            trees.push(nearest);
        } else if trees.is_empty() && existing != folder {
            return Err(Error::io("open", folder)(std::io::ErrorKind::NotFound.into()));
        } else if trees.is_empty() && !is_too_wide(nearest.root()) {
            trees.push(nearest);
        }
        Ok(trees)
    }

    fn open(repository: Repository, agent: &str) -> AgentTree {
        let plain_record = AgentTree::plain_record(repository.root(), agent);
        // A record that was made before `git init` stays the first.
        let (store, name) = match repository.common_dir().filter(|_| !plain_record.exists()) {
            Some(common) => (AgentStore::in_git(&common), repository.linked_name().unwrap_or_default()),
            None => (AgentStore::of_user(), repository.root().to_string_lossy().into_owned()),
        };
        let folder = store.folder_of(&file_name(agent));
        AgentTree { repository, store, record_file: record_file(&folder, &name), folder }
    }

    fn plain_record(root: &Path, agent: &str) -> PathBuf {
        record_file(&AgentStore::of_user().folder_of(&file_name(agent)), &root.to_string_lossy())
    }

    fn has_record(&self) -> bool {
        self.record_file.exists()
    }

    fn is_versioned(&self) -> bool {
        self.repository.is_git() || self.repository.is_jujutsu()
    }

    fn is_project(&self) -> bool {
        self.is_versioned() || self.has_record()
    }

    fn is_same_repository(&self, other: &AgentTree) -> bool {
        let is_sibling = self.repository.is_git() && self.repository.common_dir() == other.repository.common_dir();
        is_sibling || self.root() == other.root()
    }

    /// Takes over the baselines and the memory of the agent that this one is a fork of: the first of `parents` that
    /// has worked in this repository, or else the agent that was last at work in this tree.
    pub fn inherit(&self, parents: &[String]) -> Result<()> {
        if self.has_record() {
            return Ok(());
        }
        let named = parents.iter().map(|parent| self.store.folder_of(&file_name(parent)));
        let named = named.filter(|folder| store::records_in(folder).next().is_some());
        let (record, recent) = (self.record_file.file_name().unwrap_or_default(), self.store.folders());
        let worked_here = recent.iter().filter(|folder| folder.join(record).exists());
        // A fork may be given a new linked work tree.
        let worked_nearby = recent.iter().filter(|folder| **folder != self.folder && self.repository.is_git());
        let parent = named.chain(worked_here.chain(worked_nearby).cloned()).next();
        parent.map_or(Ok(()), |parent| store::copy_missing(&parent, &self.folder))
    }

    pub fn blame(&self) -> Blame {
        self.repository.blame()
    }

    pub fn root(&self) -> &Path {
        self.repository.root()
    }

    /// Takes the work tree as it is now for the baseline, unless there is one.
    pub fn begin(&self) -> Result<()> {
        if self.has_record() {
            return Ok(());
        }
        let states = self.repository.states(&ChangeRequest::default())?;
        // Without git only contracts run, so without those there is no reason to copy a folder.
        if self.is_versioned() || states.new.files().any(|(path, _)| path.ends_with(".contract")) {
            self.keep(&Record::of_work_tree(&self.repository, &states, &self.store)?)?;
        }
        self.store.prune(&self.repository);
        Ok(())
    }

    /// The baseline and the work tree. Without a record the baseline is `HEAD`, and stays that commit from then on.
    pub fn states(&self) -> Result<States> {
        if !self.has_record() && self.repository.is_git() {
            let mut record = Record::of_commit(&self.repository, self.first_commit()?);
            record.is_substitute = self.memory_file().exists() && store::records_in(&self.folder).next().is_none();
            if let Err(error) = self.keep(&record) {
                tracing::warn!(%error, "cannot record the baseline");
            }
        }
        if !self.has_record() {
            self.repository.ensure_comparable()?;
            return self.repository.states(&ChangeRequest::default());
        }
        let record = Record::read(&self.record_file);
        let deleted = record.as_ref().is_ok_and(|record| record.is_substitute).then(|| "its file is gone".to_owned());
        let (mut states, loss) = match record.and_then(|record| record.baseline(&self.repository)) {
            Ok(baseline) => (record::states(baseline, &self.repository, &self.store)?, deleted),
            Err(error) => {
                let cause = error.to_string().lines().next().map(str::to_owned);
                (self.repository.states(&ChangeRequest::default())?, cause)
            }
        };
        states
            .notes
            .extend(loss.map(|cause| format!("the baseline is HEAD, because the recorded one is lost: {cause}")));
        Ok(states)
    }

    /// One command can add a work tree, edit it and commit, so a tree that is younger than the agent is held to the
    /// commit that it was made from.
    fn first_commit(&self) -> Result<Option<String>> {
        let is_young = |name: &String| store::records_in(&self.folder).any(|record| !record.linked.contains(name));
        let made_from = self.repository.linked_name().filter(is_young).and_then(|_| self.repository.first_head());
        made_from.map_or_else(|| self.repository.baseline_commit(&BaselineChoice::Head), |commit| Ok(Some(commit)))
    }

    fn keep(&self, record: &Record) -> Result<()> {
        self.store.create()?;
        record.write(&self.record_file)?;
        if let Some(commit) = &record.commit {
            self.repository.pin(commit);
        }
        Ok(())
    }

    /// Waits until the agent's other events are done with the memory: its tools may run side by side.
    pub fn memory(&self) -> Result<AgentMemory> {
        self.store.create()?;
        let path = self.folder.join("lock");
        let lock = fs::create_dir_all(&self.folder).and_then(|()| File::create(&path));
        let lock = lock.map_err(Error::io("write", path))?;
        // On a file system without locks, the worst outcome is a finding that is told twice.
        _ = lock.lock();
        Ok(AgentMemory { file: self.memory_file(), _lock: lock })
    }

    fn memory_file(&self) -> PathBuf {
        self.folder.join("memory.json")
    }
}

impl AgentMemory {
    /// Empty at first.
    pub fn read(&self) -> Vec<u8> {
        fs::read(&self.file).unwrap_or_default()
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        store::replace(&self.file, bytes)
    }
}

fn record_file(folder: &Path, tree: &str) -> PathBuf {
    folder.join(file_name(tree)).with_extension(store::RECORD)
}

/// An id comes from outside, and may be anything but a safe name for a file.
fn file_name(id: &str) -> String {
    Sha256::digest(id)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
