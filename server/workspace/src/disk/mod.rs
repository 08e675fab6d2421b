//! The files on disk, with or without git.

mod coverage;
mod plain;
mod stamp;
mod tracked;

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
pub(crate) use stamp::Stamp;
use uphold_db::parallel::Busy;
use uphold_db::snapshot::Store;
use uphold_engine::{ContentId, RepoPath};

use crate::Result;
use crate::git::{Filter, Git, Index, blob_id, content_id, streamed_blob_id};
use crate::listing::{Entries, Listing, Subtrees, folders_above, is_safe, join};

/// No file is read into memory past this size. It is far above the limit for a source file.
pub(crate) const LARGEST_READ: u64 = 64 << 20;

/// An untracked file past this size is not hashed, so that a data set lying around costs nothing.
const LARGEST_UNTRACKED_HASH: u64 = 8 << 20;

/// The coarsest clock that a file system keeps.
const CLOCK_TICK: Duration = Duration::from_secs(2);

pub(crate) fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MB", LARGEST_READ >> 20))
}

/// A work tree, or a folder without git.
pub(crate) struct Disk {
    root: PathBuf,
    tracking: Option<Tracking>,
    /// A file that is older than this still has the id that it was listed with.
    settled: SystemTime,
}

struct Tracking {
    git: Arc<Git>,
    index: Arc<Index>,
    filter: Filter,
}

/// A file whose id is not known yet.
struct Unhashed {
    path: RepoPath,
    /// A name that is not UTF-8 cannot be had back from `path`.
    on_disk: PathBuf,
}

impl Disk {
    pub(crate) fn open(root: &Path, git: Option<&Arc<Git>>) -> Result<Disk> {
        let settled = SystemTime::now() - CLOCK_TICK;
        let tracking = match git {
            Some(git) => {
                let index = git.index()?;
                Some(Tracking { git: git.clone(), filter: Filter::new(git.clone(), index.clone()), index })
            }
            None => None,
        };
        Ok(Disk { root: root.to_owned(), tracking, settled })
    }

    pub(crate) fn list(&self, scope: &Subtrees) -> Result<Entries> {
        let (mut entries, unhashed) = match &self.tracking {
            Some(tracking) => tracked::scan(&self.root, &tracking.git, &tracking.index, scope)?,
            None => plain::scan(&self.root, scope)?,
        };
        entries.files.extend(self.hash_all(unhashed));
        Ok(entries)
    }

    /// Those of these files that are on disk, ignored or not, and are reached without a symbolic link.
    pub(crate) fn present(&self, paths: Vec<RepoPath>) -> Listing {
        let kind = |path: &str| self.root.join(path).symlink_metadata().map(|it| it.file_type());
        let is_present = |path: &RepoPath| {
            is_safe(path)
                && kind(path).is_ok_and(|kind| kind.is_file())
                && folders_above(path).all(|folder| kind(folder).is_ok_and(|kind| kind.is_dir()))
        };
        let files = paths.into_iter().filter(is_present);
        self.hash_all(files.map(|path| Unhashed { on_disk: self.root.join(path.as_str()), path }).collect())
    }

    fn hash_all(&self, files: Vec<Unhashed>) -> Listing {
        let _busy = Busy::start();
        let hashed = files.into_par_iter().filter_map(|file| match self.hash(&file) {
            Ok(id) => Some((file.path, id)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            // It stays listed, as changed, so that reading it fails and the check says so.
            Err(error) => Some((file.path.clone(), ContentId::of_bytes(format!("{}: {error}", file.path).as_bytes()))),
        });
        hashed.collect()
    }

    fn hash(&self, Unhashed { path, on_disk }: &Unhashed) -> io::Result<ContentId> {
        let (mut file, metadata) = open(on_disk)?;
        let size = metadata.len();
        if size > LARGEST_UNTRACKED_HASH && !self.is_tracked(path) {
            return Ok(ContentId::of_bytes(format!("{path} {:?}", Stamp::of(&metadata)).as_bytes()));
        }
        if let Some(Tracking { git, index, .. }) = &self.tracking
            && let Some(staged) = Index::find(&index.entries, path).and_then(|entry| entry.id)
            && git.points_to(staged, &file, size)?
        {
            return Ok(staged);
        }
        if size > LARGEST_READ {
            return Ok(content_id(&streamed_blob_id(self.hash_kind(), &mut file, size)?));
        }
        Ok(self.id_of(path, &read_all(&file, size)?))
    }

    pub(crate) fn id_of(&self, path: &str, bytes: &[u8]) -> ContentId {
        self.tracking
            .as_ref()
            .map_or_else(|| blob_id(self.hash_kind(), bytes), |tracking| tracking.filter.id(path, bytes))
    }

    fn hash_kind(&self) -> gix::hash::Kind {
        self.tracking.as_ref().map_or(gix::hash::Kind::Sha1, |tracking| tracking.git.hash())
    }

    fn is_tracked(&self, path: &str) -> bool {
        self.tracking.as_ref().is_some_and(|tracking| Index::find(&tracking.index.entries, path).is_some())
    }

    fn read_from_disk(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        let (file, metadata) = open(&locate(self.root.join(path)))?;
        if metadata.len() > LARGEST_READ {
            return Err(too_large());
        }
        let bytes = read_all(&file, metadata.len())?;
        // Results are cached by id, so newer bytes must never be handed out under an older id.
        let is_as_listed = Stamp::of(&metadata).is_older_than(self.settled)
            || metadata.len() > LARGEST_UNTRACKED_HASH
            || self.id_of(path, &bytes) == id;
        if is_as_listed { Ok(bytes.into()) } else { Err(io::Error::other("it changed while it was being checked")) }
    }

    /// Whether a folder is reached without a symbolic link, and belongs to no nested repository.
    fn owns(&self, folder: &str) -> bool {
        let is_own = |path: PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir()) && !is_repository(&path);
        let mut folders = [folder].into_iter().chain(folders_above(folder)).filter(|each| !each.is_empty());
        folders.all(|each| is_safe(each) && is_own(self.root.join(each)))
    }
}

impl Store for Disk {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        // Git has the files that a sparse checkout leaves out, and often those that have changed since.
        self.read_from_disk(path, id).or_else(|error| match &self.tracking {
            Some(tracking) => tracking.git.read(path, id).map_err(|_| error),
            None => Err(error),
        })
    }

    fn ignored_in(&self, folder: &str) -> Listing {
        let folder = folder.trim_end_matches('/');
        let Some(Ok(entries)) = self.owns(folder).then(|| fs::read_dir(self.root.join(folder))) else {
            return Vec::new();
        };
        let mut files: Vec<Unhashed> = entries
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
            .map(|entry| Unhashed { path: join(folder, &entry.file_name().to_string_lossy()), on_disk: entry.path() })
            .filter(|file| is_safe(&file.path) && !self.is_tracked(&file.path))
            .collect();
        if !files.is_empty() {
            let listed = self.list(&Subtrees::of(files.iter().map(|file| file.path.as_str()))).unwrap_or_default();
            let listed: HashSet<_> = listed.files.into_iter().map(|(path, _)| path).collect();
            files.retain(|file| !listed.contains(&file.path));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        self.hash_all(files)
    }
}

fn is_repository(folder: &Path) -> bool {
    let git_dir = folder.join(".git");
    git_dir.exists() && gix::discover::is_git(&git_dir).is_ok()
}

/// Where a listed file is. The listing has U+FFFD for the bytes of a name that are not UTF-8.
pub(crate) fn locate(listed: PathBuf) -> PathBuf {
    if !listed.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) {
        return listed;
    }
    listed.iter().fold(PathBuf::new(), |folder, name| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut alike = entries.filter(|entry| *entry.file_name().to_string_lossy() == *name);
        // Of two names that read the same, neither may pass for the other.
        alike.next().filter(|_| alike.next().is_none()).map_or_else(|| folder.join(name), |only| only.path())
    })
}

/// Opens a regular file, even if a link or a pipe has taken its place since it was listed.
pub(crate) fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // The flag that stops Windows from following a link would also keep it from fetching a file from the cloud.
    #[cfg(windows)]
    if path.is_symlink() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::ErrorKind::NotFound.into()) }
}

/// `None` when the disk does not say.
#[cfg(unix)]
pub(crate) fn is_executable(file: &Path) -> Option<bool> {
    use std::os::unix::fs::PermissionsExt;
    Some(file.symlink_metadata().ok()?.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub(crate) fn is_executable(_file: &Path) -> Option<bool> {
    None
}

fn read_all(file: &File, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(LARGEST_READ + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
