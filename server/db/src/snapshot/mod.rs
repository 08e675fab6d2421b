//! One state of a repository. The analysis reads files through this and nothing else.

mod links;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, io, iter};

pub use links::{Alias, DeadEnd, Link, LinkChange};

use crate::RepoPath;

/// Names a file's content: equal ids mean equal text. For content that git has, it is the blob's id.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContentId([u8; 32]);

impl ContentId {
    /// An id for content that has no blob id, such as an unsaved buffer.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        ContentId::from_digest(&xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes())
    }

    /// From a SHA-1 or a SHA-256.
    pub fn from_digest(digest: &[u8]) -> Self {
        let mut id = [0; 32];
        id.iter_mut().zip(digest).for_each(|(byte, given)| *byte = *given);
        ContentId(id)
    }

    /// As long as a SHA-256 if it is one, and otherwise as a SHA-1.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.strip_suffix(&[0; 12]).unwrap_or(&self.0)
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Where the contents of a snapshot's files come from.
pub trait Store: Send + Sync {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>>;

    /// The files directly in a folder that exist but are not listed, because git ignores them.
    fn ignored_in(&self, _folder: &str) -> Vec<(RepoPath, ContentId)> {
        Vec::new()
    }
}

#[derive(Clone)]
enum Override {
    Deleted,
    Stored(ContentId),
    Held(ContentId, Arc<[u8]>),
    Alias(ContentId, Alias),
}

impl Override {
    fn id(&self) -> Option<ContentId> {
        match self {
            Override::Deleted => None,
            Override::Stored(id) | Override::Held(id, _) | Override::Alias(id, _) => Some(*id),
        }
    }
}

/// A shared listing of regular files, this state's few differences from it, and its links.
///
/// Cloning a snapshot, and comparing it with one that shares its listing, cost only as much as those differences.
#[derive(Clone)]
pub struct Snapshot {
    listing: Arc<[(RepoPath, ContentId)]>,
    overrides: Arc<BTreeMap<RepoPath, Override>>,
    links: Arc<BTreeMap<RepoPath, Link>>,
    dead_ends: Arc<BTreeMap<RepoPath, DeadEnd>>,
    store: Arc<dyn Store>,
}

impl Snapshot {
    pub fn new(mut files: Vec<(RepoPath, ContentId)>, store: Arc<dyn Store>) -> Self {
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files.dedup_by(|a, b| a.0 == b.0);
        Snapshot {
            listing: files.into(),
            overrides: Arc::default(),
            links: Arc::default(),
            dead_ends: Arc::default(),
            store,
        }
    }

    pub fn empty() -> Self {
        struct Nothing;
        impl Store for Nothing {
            fn read(&self, _: &str, _: ContentId) -> io::Result<Arc<[u8]>> {
                Err(io::ErrorKind::NotFound.into())
            }
        }
        Snapshot::new(Vec::new(), Arc::new(Nothing))
    }

    /// The same files, read from another store.
    pub fn with_store(&self, store: Arc<dyn Store>) -> Self {
        Snapshot { store, ..self.clone() }
    }

    /// Adds or replaces a file whose content the store has.
    pub fn set_stored(&mut self, path: RepoPath, id: ContentId) {
        Arc::make_mut(&mut self.overrides).insert(path, Override::Stored(id));
    }

    /// Adds or replaces a file whose content is in memory.
    pub fn set_content(&mut self, path: RepoPath, content: Arc<[u8]>) {
        Arc::make_mut(&mut self.overrides).insert(path, Override::Held(ContentId::of_bytes(&content), content));
    }

    pub fn remove(&mut self, path: RepoPath) {
        Arc::make_mut(&mut self.overrides).insert(path, Override::Deleted);
    }

    pub fn id(&self, path: &str) -> Option<ContentId> {
        self.overrides.get(path).map_or_else(|| self.listed_id(path), Override::id)
    }

    fn listed_id(&self, path: &str) -> Option<ContentId> {
        let index = self.listing.binary_search_by(|(each, _)| each.as_str().cmp(path)).ok()?;
        Some(self.listing[index].1)
    }

    pub fn read(&self, path: &str) -> io::Result<Arc<[u8]>> {
        match self.overrides.get(path) {
            Some(Override::Held(_, content)) => Ok(content.clone()),
            Some(Override::Alias(_, Alias::Of(real))) => self.read(real),
            Some(Override::Alias(_, Alias::DeadEnd(end))) => {
                Err(io::Error::new(io::ErrorKind::InvalidInput, end.to_string()))
            }
            _ => self.store.read(path, self.id(path).ok_or(io::ErrorKind::NotFound)?),
        }
    }

    pub fn ignored_in(&self, folder: &str) -> Vec<(RepoPath, ContentId)> {
        self.store.ignored_in(folder)
    }

    /// Every file, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = (&RepoPath, ContentId)> {
        overlaid(&self.listing, self.overrides.iter())
    }

    /// The files below a folder other than the root, sorted by path.
    fn files_below(&self, folder: &str) -> impl Iterator<Item = (&RepoPath, ContentId)> {
        // `0` is the character after `/`.
        let below = RepoPath::from(format!("{folder}/"))..RepoPath::from(format!("{folder}0"));
        let position = |bound: &RepoPath| self.listing.partition_point(|(path, _)| path < bound);
        overlaid(&self.listing[position(&below.start)..position(&below.end)], self.overrides.range(below))
    }

    /// The paths that are in only one of the snapshots or whose content ids differ, sorted.
    pub fn differences(&self, other: &Snapshot) -> Vec<RepoPath> {
        if Arc::ptr_eq(&self.listing, &other.listing) {
            let id = |path: &str, entry: Option<&Override>| entry.map_or_else(|| self.listed_id(path), Override::id);
            let entries = merge(self.overrides.iter(), other.overrides.iter());
            let differing = entries.filter(|&(path, ours, theirs)| id(path, ours) != id(path, theirs));
            return differing.map(|(path, ..)| path.clone()).collect();
        }
        merge(self.files(), other.files())
            .filter(|(_, ours, theirs)| ours != theirs)
            .map(|(path, _, _)| path.clone())
            .collect()
    }
}

fn overlaid<'a>(
    listing: &'a [(RepoPath, ContentId)],
    overrides: impl Iterator<Item = (&'a RepoPath, &'a Override)>,
) -> impl Iterator<Item = (&'a RepoPath, ContentId)> {
    let listed = listing.iter().map(|(path, id)| (path, *id));
    let overridden = overrides.map(|(path, entry)| (path, entry.id()));
    merge(listed, overridden).filter_map(|(path, listed, overridden)| Some((path, overridden.unwrap_or(listed)?)))
}

/// Joins two lists that are sorted by path.
fn merge<'a, L, R>(
    left: impl Iterator<Item = (&'a RepoPath, L)>,
    right: impl Iterator<Item = (&'a RepoPath, R)>,
) -> impl Iterator<Item = (&'a RepoPath, Option<L>, Option<R>)> {
    let (mut left, mut right) = (left.peekable(), right.peekable());
    iter::from_fn(move || {
        let (path, order) = match (left.peek(), right.peek()) {
            (Some(a), Some(b)) => (a.0.min(b.0), a.0.cmp(b.0)),
            (Some(a), None) => (a.0, Ordering::Less),
            (None, b) => (b?.0, Ordering::Greater),
        };
        let (left, right) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
        Some((path, left.map(|entry| entry.1), right.map(|entry| entry.1)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overrides_add_replace_and_remove_files() {
        let listing = ["b", "a", "c"].map(|path| (RepoPath::from(path), ContentId::of_bytes(path.as_bytes())));
        let old = Snapshot::new(listing.to_vec(), Snapshot::empty().store);
        let mut new = old.clone();
        new.remove("a".into());
        new.set_content("b".into(), b"b"[..].into());
        new.set_content("d".into(), b"new"[..].into());
        assert_eq!(new.files().map(|(path, _)| path.as_str()).collect::<Vec<_>>(), ["b", "c", "d"]);
        assert_eq!(old.differences(&new), ["a", "d"]);
        assert_eq!(Snapshot::empty().differences(&new), ["b", "c", "d"]);
    }
}
