//! The folder that holds agents' records, and copies of the files that they name.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use uphold_engine::{ContentId, Snapshot, Text};
use uphold_syntax::SourceFile;

use super::record::Record;
use crate::text_file::binary_stand_in;
use crate::{Error, Repository, Result};

/// The extension of a record's file.
pub(super) const RECORD: &str = "baseline";

/// How long after its last event an agent can be resumed with its baseline.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone)]
pub(super) struct AgentStore {
    root: PathBuf,
    is_in_git: bool,
}

impl AgentStore {
    pub fn in_git(common_dir: &Path) -> AgentStore {
        AgentStore { root: common_dir.join("uphold/agents"), is_in_git: true }
    }

    /// For what belongs to no repository. A folder without git must not get files that nobody asked for.
    pub fn of_user() -> AgentStore {
        let variable = |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let state = variable("XDG_STATE_HOME").or_else(|| variable("LOCALAPPDATA"));
        let state = state.or_else(|| Some(env::home_dir()?.join(".local/state"))).unwrap_or_else(env::temp_dir);
        AgentStore { root: state.join("uphold/agents"), is_in_git: false }
    }

    /// For copies that no other record shares.
    pub fn at(root: PathBuf) -> AgentStore {
        AgentStore { root, is_in_git: false }
    }

    pub fn folder_of(&self, agent: &str) -> PathBuf {
        self.root.join("records").join(agent)
    }

    /// The agents' folders, the most recently used first.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = entries(&self.root.join("records")).collect();
        folders.sort_by_cached_key(|folder| Reverse(modified(folder)));
        folders
    }

    pub fn places(&self) -> PathBuf {
        self.root.join("places")
    }

    fn copies(&self) -> PathBuf {
        self.root.join("files")
    }

    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(self.copies()).map_err(Error::io("create", &self.root))
    }

    /// A file that cannot be read is left out. If it changes later, the check says that it could not compare it.
    pub fn copy(&self, snapshot: &Snapshot, path: &str) -> Result<()> {
        let (Some(id), Ok(bytes)) = (snapshot.id(path), snapshot.read(path)) else { return Ok(()) };
        let name = format!("{id:?}");
        let bytes = match Text::decode(&bytes) {
            // Of a binary file, the engine needs to know only that it is one.
            None => binary_stand_in(name.as_bytes()),
            Some(_) if bytes.len() > SourceFile::MAX_BYTES => return Ok(()),
            Some(_) => bytes,
        };
        let copy = self.copies().join(name);
        // One that is there and whole only needs keeping from expiry.
        let refresh = || fs::File::options().write(true).open(&copy)?.set_modified(SystemTime::now());
        if fs::read(&copy).is_ok_and(|kept| *kept == *bytes) && refresh().is_ok() {
            Ok(())
        } else {
            replace(&copy, &bytes)
        }
    }

    /// A copy that `is_intact` rejects was cut off or edited, and must not pass for what the file held.
    pub fn read(&self, id: ContentId, is_intact: impl Fn(&[u8]) -> bool) -> io::Result<Arc<[u8]>> {
        let name = format!("{id:?}");
        match fs::read(self.copies().join(&name)) {
            Ok(bytes) if bytes.starts_with(b"\0") && bytes.ends_with(name.as_bytes()) => Ok(bytes.into()),
            Ok(bytes) if is_intact(&bytes) => Ok(bytes.into()),
            Ok(_) => Err(io::Error::other("its copy from when the agent began is damaged")),
            Err(_) => Err(io::Error::other("there is no copy of it from when the agent began")),
        }
    }

    /// Removes the copies that a record does not name.
    pub fn keep_only(&self, record: &Record) {
        let needed: HashSet<PathBuf> = record.files.values().flatten().map(|id| self.copies().join(id)).collect();
        entries(&self.copies()).filter(|copy| !needed.contains(copy)).for_each(|copy| _ = fs::remove_file(copy));
    }

    /// Forgets agents that have long been silent, and whatever only they needed. What fails is tried again next time.
    pub fn prune(&self, repository: &Repository) {
        let (expired, live): (Vec<_>, Vec<_>) = entries(&self.root.join("records")).partition(|it| is_expired(it));
        if expired.is_empty() {
            return;
        }
        expired.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
        let records: Vec<Record> = live.iter().flat_map(|folder| records_in(folder)).collect();
        let ids = records.iter().flat_map(|record| record.files.values().flatten());
        let needed: HashSet<PathBuf> = ids.map(|id| self.copies().join(id)).collect();
        // A fresh copy may belong to a record that is still being made.
        let unneeded = entries(&self.copies()).filter(|copy| !needed.contains(copy) && is_expired(copy));
        unneeded.for_each(|copy| _ = fs::remove_file(copy));
        if self.is_in_git {
            repository.unpin_all_but(&records.iter().filter_map(|record| record.commit.as_deref()).collect::<Vec<_>>());
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn is_expired(path: &Path) -> bool {
    modified(path).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > LIFETIME)
}

pub(super) fn remove_expired(folder: &Path) {
    entries(folder).filter(|file| is_expired(file)).for_each(|file| _ = fs::remove_file(file));
}

pub(super) fn create_folder_of(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder).map_err(Error::io("create", folder))
}

/// Copies the files of one agent's folder that another's lacks.
pub(super) fn copy_missing(from: &Path, to: &Path) -> Result<()> {
    for file in entries(from) {
        let copy = to.join(file.file_name().unwrap_or_default());
        // A file that has gone meanwhile was a temporary one.
        if let (false, Ok(bytes)) = (copy.exists(), fs::read(&file)) {
            create_folder_of(&copy)?;
            replace(&copy, &bytes)?;
        }
    }
    Ok(())
}

pub(super) fn records_in(folder: &Path) -> impl Iterator<Item = Record> + use<> {
    let files = entries(folder).filter(|file| file.extension().is_some_and(|extension| extension == RECORD));
    files.filter_map(|file| Record::read(&file).ok())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Writes a file in one step. Only its owner can read it, as it may be the copy of a secret.
pub(super) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut temporary = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        temporary.write_all(bytes)?;
        temporary.persist(file).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io("write", file))
}
