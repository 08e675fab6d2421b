//! A work tree at one moment, as a commit and the files that differed from it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{fs, io};

use gix::ObjectId;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use uphold_db::snapshot::{Link, Store};
use uphold_engine::{ContentId, RepoPath, Snapshot};

use super::store::AgentStore;
use crate::git::{blob_id, content_id};
use crate::incoming::Incoming;
use crate::states::Origin;
use crate::{BaselineChoice, Error, Repository, Result, States, create_atomically};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    /// In seconds since 1970.
    began: u64,
    pub commit: Option<String>,
    /// The content id of each file that differed from the commit, or `None` for one that was gone.
    pub files: BTreeMap<String, Option<String>>,
    /// Each symbolic link and submodule that differed from the commit, or `None` for one that was gone.
    #[serde(default)]
    links: BTreeMap<String, Option<RecordedLink>>,
    /// The names of the linked work trees that the repository had.
    pub linked: Vec<String>,
    /// The agent had been seen before, and its record was gone.
    #[serde(default)]
    pub is_substitute: bool,
    /// Where the default branches were. The agent can move them later.
    #[serde(default)]
    default_tips: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RecordedLink {
    Symbolic(String),
    Submodule(String),
}

impl From<&Link> for RecordedLink {
    fn from(link: &Link) -> Self {
        match link {
            Link::Symbolic(target) => RecordedLink::Symbolic(target.to_string()),
            Link::Submodule(commit) => RecordedLink::Submodule(commit.to_string()),
        }
    }
}

impl From<RecordedLink> for Link {
    fn from(link: RecordedLink) -> Self {
        match link {
            RecordedLink::Symbolic(target) => Link::Symbolic(target.into()),
            RecordedLink::Submodule(commit) => Link::Submodule(commit.into()),
        }
    }
}

pub(super) struct RecordedBaseline {
    commit: Option<String>,
    committed: Option<Snapshot>,
    listing: Snapshot,
    /// What a pull brings is not the agent's work, and the agent must not be told to undo it.
    pulled: Option<Incoming>,
}

impl Record {
    pub fn of_commit(repository: &Repository, commit: Option<String>) -> Record {
        let began = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let linked = repository.linked_names();
        let default_tips = repository.git_if_any().map(|git| git.default_tips()).unwrap_or_default();
        Record {
            version: VERSION,
            began,
            commit,
            files: BTreeMap::new(),
            links: BTreeMap::new(),
            linked,
            is_substitute: false,
            default_tips,
        }
    }

    /// Copies into the store what git does not have.
    pub fn of_work_tree(repository: &Repository, states: &States, store: &AgentStore) -> Result<Record> {
        let committed = states.baseline.clone().unwrap_or_else(Snapshot::empty);
        let changed = committed.differences(&states.new);
        store.create()?;
        changed.par_iter().try_for_each(|path| store.copy(&states.new, path))?;
        let files = changed.iter().map(|path| (path.to_string(), states.new.id(path).map(|id| format!("{id:?}"))));
        let links = committed.link_differences(&states.new).map(|it| (it.path.to_string(), it.new.map(Into::into)));
        Ok(Record {
            files: files.collect(),
            links: links.collect(),
            ..Record::of_commit(repository, states.base_commit.clone())
        })
    }

    pub fn read(file: &Path) -> Result<Record> {
        let record = fs::read(file).and_then(|bytes| match serde_json::from_slice::<Record>(&bytes)? {
            record if record.version == VERSION => Ok(record),
            _ => Err(io::Error::other("another version of Uphold wrote it")),
        });
        record.map_err(Error::io("read", file))
    }

    /// Of two processes that race to write it, the first wins.
    pub fn write(&self, file: &Path) -> Result<()> {
        create_atomically(file, &self.to_bytes(file)?, false)
            .or_else(|error| if file.exists() { Ok(()) } else { Err(error) })
    }

    pub fn to_bytes(&self, file: &Path) -> Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(|error| Error::io("write", file)(error.into()))
    }

    pub fn baseline(self, repository: &Repository) -> Result<RecordedBaseline> {
        let commit = self.commit.map(|commit| repository.baseline(&BaselineChoice::Revision(commit)));
        let commit = commit.transpose()?.flatten();
        let mut listing = commit.as_ref().map_or_else(Snapshot::empty, |commit| commit.snapshot.clone());
        for (path, id) in self.files {
            match id.and_then(|id| id.parse::<ObjectId>().ok()) {
                Some(id) => listing.set_stored(path.into(), content_id(&id)),
                None => listing.remove(path.into()),
            }
        }
        for (path, link) in self.links {
            listing.set_link(path.into(), link.map(Link::from));
        }
        let (commit, committed) = commit.map(|commit| (commit.commit, commit.snapshot)).unzip();
        let pulled = commit.as_ref().and_then(|commit| repository.pulled_since(commit, self.began, &self.default_tips));
        Ok(RecordedBaseline { commit, committed, listing, pulled })
    }
}

pub(super) fn states(baseline: RecordedBaseline, repository: &Repository, store: &AgentStore) -> Result<States> {
    let RecordedBaseline { commit, committed, listing, pulled } = baseline;
    let mut new = repository.work_tree(Some(&listing))?;
    // A file that is still on disk has not been deleted, even if git has since been told to ignore it.
    let unlisted: Vec<RepoPath> = listing.differences(&new).into_iter().filter(|path| new.id(path).is_none()).collect();
    if !unlisted.is_empty() {
        repository.disk()?.present(unlisted).into_iter().for_each(|(path, id)| new.set_stored(path, id));
    }
    let is_empty = commit.is_none() && listing.files().next().is_none();
    let contents = Contents { committed, store: store.clone(), current: new.clone(), repository: repository.clone() };
    let recorded = listing.with_store(Arc::new(contents));
    let baseline = (!is_empty).then(|| pulled.map(|pulled| pulled.merged_into(&recorded)).unwrap_or(recorded));
    Ok(States { baseline, base_commit: commit, new, notes: Vec::new(), origin: Origin::WorkTree })
}

/// The places where a recorded file can be.
struct Contents {
    committed: Option<Snapshot>,
    current: Snapshot,
    store: AgentStore,
    repository: Repository,
}

impl Store for Contents {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        let mut holders = self.committed.iter().chain([&self.current]).filter(|each| each.id(path) == Some(id));
        // The id is of the file as git would store it, which may have other line ends.
        let is_intact = |copy: &[u8]| {
            blob_id(self.repository.hash(), copy) == id
                || self.repository.disk().is_ok_and(|disk| disk.id_of(path, copy) == id)
        };
        holders.find_map(|holder| holder.read(path).ok()).map_or_else(|| self.store.read(id, is_intact), Ok)
    }
}
