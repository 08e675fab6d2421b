//! Reading a git repository: revisions, trees, the index and blobs.

mod filter;
mod index;
mod layout;
mod lfs;
mod references;
mod reftable;
mod revision;
mod tree;
mod upstream;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, io};

pub(crate) use filter::Filter;
use gix::ObjectId;
use gix::discover::upwards;
use gix::hash::Kind as HashKind;
pub(crate) use index::{Index, Kind, Tracked};
pub(crate) use references::Expected;
use reftable::Reftable;
use uphold_db::snapshot::Store;
use uphold_engine::ContentId;

use crate::disk::{LARGEST_READ, too_large};
use crate::{Error, Result};

pub(crate) struct Git {
    shared: gix::ThreadSafeRepository,
    pool: Mutex<Option<Pool>>,
    index_file: PathBuf,
    last_index: Mutex<Option<Arc<Index>>>,
    hash: HashKind,
    /// `None` when the references are files.
    reftable: Option<Reftable>,
}

/// Handles are not `Sync`, so threads take turns with them. They keep pack files mapped.
struct Pool {
    source: gix::ThreadSafeRepository,
    idle: Vec<gix::Repository>,
}

impl Git {
    /// `None` when the folder is in no repository.
    pub(crate) fn discover(folder: &Path, use_environment: bool) -> Result<Option<Git>> {
        let options = upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
        let found = if use_environment {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(folder, options, |options, _| options)
        } else {
            gix::ThreadSafeRepository::discover_opts(folder, options, |options, _| options)
        };
        let shared = match found {
            Ok(shared) if use_environment && env::var_os("GIT_DIR").is_some() => with_work_tree(shared, folder)?,
            Ok(shared) => shared,
            Err(error) => {
                return match error.downcast_any_ref::<upwards::Error>() {
                    Some(upwards::Error::NoGitRepository { .. }) => refuse_damaged(folder.ancestors()),
                    Some(
                        upwards::Error::NoGitRepositoryWithinCeiling { .. }
                        | upwards::Error::NoGitRepositoryWithinFs { .. },
                    ) => refuse_damaged(folder.ancestors().take(1)),
                    _ => Err(error.into()),
                };
            }
        };
        let index_file = match env::var_os("GIT_INDEX_FILE").filter(|file| use_environment && !file.is_empty()) {
            Some(file) => shared.work_dir().unwrap_or(folder).join(file),
            None => shared.git_dir().join("index"),
        };
        Ok(Some(Git::new(shared, index_file)))
    }

    fn new(shared: gix::ThreadSafeRepository, index_file: PathBuf) -> Git {
        let repository = shared.to_thread_local();
        let (hash, reftable) = (repository.object_hash(), Reftable::of(&repository));
        Git { shared, pool: Mutex::default(), index_file, last_index: Mutex::default(), hash, reftable }
    }

    /// The commit that a submodule or a nested repository has checked out.
    pub(crate) fn head_at(root: &Path) -> Option<ObjectId> {
        let shared = gix::ThreadSafeRepository::open(root).ok()?;
        let index_file = shared.git_dir().join("index");
        Git::new(shared, index_file).head().ok()?
    }

    pub(crate) fn hash(&self) -> HashKind {
        self.hash
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let pool = || self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let handle = {
            let mut pool = pool();
            let Pool { source, idle } = pool.get_or_insert_with(|| self.new_pool());
            idle.pop().unwrap_or_else(|| source.to_thread_local())
        };
        let result = work(&handle);
        if let Some(pool) = &mut *pool() {
            pool.idle.push(handle);
        }
        result
    }

    /// It has a store of its own, so that its packs are closed with it.
    fn new_pool(&self) -> Pool {
        let mut source = self.shared.clone();
        if let Ok(store) = gix::odb::Store::try_from(&*source.objects) {
            source.objects = store.into();
        }
        Pool { source, idle: Vec::new() }
    }

    pub(crate) fn close_packs(&self) {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    pub(crate) fn forget_index(&self) {
        self.last_index.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// A boolean in git's configuration.
    pub(crate) fn setting(&self, key: &str) -> Option<bool> {
        self.with(|repository| repository.config_snapshot().boolean(key))
    }

    pub(crate) fn work_dir(&self) -> Option<&Path> {
        self.shared.work_dir()
    }

    pub(crate) fn git_dir(&self) -> &Path {
        self.shared.git_dir()
    }

    /// The index as it is now. It is parsed again only when its file has changed.
    pub(crate) fn index(&self) -> Result<Arc<Index>> {
        let mut last = self.last_index.lock().unwrap_or_else(PoisonError::into_inner);
        match last.as_ref().filter(|index| index.is_current(&self.index_file)) {
            Some(index) => Ok(index.clone()),
            None => Ok(last.insert(Arc::new(Index::read(self, &self.index_file)?)).clone()),
        }
    }
}

/// Given `GIT_DIR` and no word of a work tree, git takes the current folder, unless the repository is bare.
fn with_work_tree(shared: gix::ThreadSafeRepository, folder: &Path) -> Result<gix::ThreadSafeRepository> {
    let mut repository = shared.to_thread_local();
    if repository.workdir().is_none() && repository.config_snapshot().boolean("core.bare") == Some(false) {
        repository.set_workdir(folder.to_owned())?;
    }
    Ok(repository.into_sync())
}

/// A `.git` that does not open must not be mistaken for a folder without git, which has no baseline to hold it to.
fn refuse_damaged<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<Option<Git>> {
    let mut candidates = folders.map(|folder| folder.join(".git"));
    match candidates.find(|path| path.is_file() || path.join("objects").exists() || path.join("HEAD").exists()) {
        Some(path) => Err(Error::Git(format!("{} is damaged, or points nowhere", path.display()))),
        None => Ok(None),
    }
}

impl Store for Git {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        let id = object_id(id);
        if id.kind() != self.hash {
            return Err(io::ErrorKind::NotFound.into());
        }
        let unreadable = |error: gix::Error| io::Error::other(Error::from(error));
        self.with(|repository| match repository.try_find_header(id).map_err(unreadable)? {
            Some(header) if header.size() > LARGEST_READ => Err(too_large()),
            Some(_) => Ok(repository.find_object(id).map_err(unreadable)?.data.as_slice().into()),
            None => Err(io::Error::other(format!(
                "git does not have this version of {path}; in a partial clone, `git cat-file -e {id}` fetches it"
            ))),
        })
    }
}

pub(crate) fn content_id(id: &gix::oid) -> ContentId {
    ContentId::from_digest(id.as_bytes())
}

pub(crate) fn object_id(id: ContentId) -> ObjectId {
    ObjectId::from_bytes_or_panic(id.as_bytes())
}

/// The id that git gives a file of this size, which is never all in memory.
pub(crate) fn streamed_blob_id(hash: HashKind, file: &mut File, size: u64) -> io::Result<ObjectId> {
    let (kind, progress) = (gix::objs::Kind::Blob, &mut gix::progress::Discard);
    gix::objs::compute_stream_hash(hash, kind, file, size, progress, &Default::default()).map_err(io::Error::other)
}

/// The id that git gives these bytes.
pub(crate) fn blob_id(hash: HashKind, bytes: &[u8]) -> ContentId {
    // Hashing fails only on a crafted SHA-1 collision.
    gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes)
        .map_or_else(|_| ContentId::of_bytes(bytes), |id| content_id(&id))
}
