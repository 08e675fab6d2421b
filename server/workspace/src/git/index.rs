//! The index as a sorted list with one entry for each path.

use std::fs::Metadata;
use std::path::Path;

use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode, Stage};
use uphold_engine::{ContentId, RepoPath};

use super::{Git, content_id};
use crate::Result;
use crate::disk::Stamp;
use crate::links::GitEntry;

pub(crate) struct Index {
    pub(crate) state: gix::index::File,
    pub(crate) entries: Vec<Tracked>,
    file_stamp: Option<Stamp>,
}

pub(crate) struct Tracked {
    pub(crate) path: RepoPath,
    pub(crate) kind: Kind,
    /// What a commit would hold. `None` after `git add -N`; in a conflict, our side.
    pub(crate) id: Option<ContentId>,
    pub(crate) conflicted: bool,
    /// A sparse checkout leaves it out of the work tree, so its absence there is no deletion.
    pub(crate) sparse: bool,
    /// While the file has this stamp, it has that id.
    stamp: Option<Stamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    File,
    Link,
    Submodule,
}

impl Tracked {
    pub(crate) fn staged(&self) -> Option<GitEntry> {
        self.id.map(|id| (self.path.clone(), self.kind, id))
    }

    /// The file's id, if its metadata shows that it has not changed. No flag or setting is taken as proof of that.
    pub(crate) fn id_if_untouched(&self, metadata: &Metadata) -> Option<ContentId> {
        self.id.filter(|_| self.stamp == Some(Stamp::of(metadata)))
    }
}

impl Index {
    pub(super) fn read(git: &Git, file: &Path) -> Result<Index> {
        let file_stamp = Stamp::at(file);
        let sparse_checkout = git.setting("core.sparseCheckout").unwrap_or(false);
        // Like git, do not verify the checksum: that would cost more than all the rest.
        let state = gix::index::File::at_or_default(file, git.hash(), true, Default::default())?;
        let mut entries: Vec<Tracked> = Vec::with_capacity(state.entries().len());
        for entry in state.entries() {
            let path = RepoPath::from(entry.path(&state).to_str_lossy());
            let kind = match entry.mode {
                Mode::DIR => {
                    let files = git.list_tree(path.trim_end_matches('/'), entry.id, None)?;
                    entries.extend(files.into_iter().map(|(path, kind, id)| Tracked {
                        path,
                        kind,
                        id: Some(id),
                        conflicted: false,
                        sparse: true,
                        stamp: None,
                    }));
                    continue;
                }
                Mode::SYMLINK => Kind::Link,
                Mode::COMMIT => Kind::Submodule,
                _ => Kind::File,
            };
            let conflicted = entry.stage() != Stage::Unconflicted;
            let is_staged = matches!(entry.stage(), Stage::Unconflicted | Stage::Ours)
                && !entry.flags.contains(Flags::INTENT_TO_ADD);
            if conflicted && entries.last().is_some_and(|last| last.path == path) {
                if !is_staged {
                    continue;
                }
                entries.pop();
            }
            let stamp = Stamp::from_index(&entry.stat);
            entries.push(Tracked {
                path,
                kind,
                id: is_staged.then(|| content_id(&entry.id)),
                conflicted,
                sparse: sparse_checkout && entry.flags.contains(Flags::SKIP_WORKTREE),
                stamp: file_stamp.is_some_and(|index| !conflicted && stamp.is_settled_by(index)).then_some(stamp),
            });
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Index { state, entries, file_stamp })
    }

    pub(super) fn is_current(&self, file: &Path) -> bool {
        self.file_stamp == Stamp::at(file)
    }

    pub(crate) fn staged_below(&self, folder: &str) -> Vec<GitEntry> {
        Index::below(&self.entries, folder).iter().filter_map(Tracked::staged).collect()
    }

    /// Those of some sorted entries that lie below a folder.
    pub(crate) fn below<'a>(entries: &'a [Tracked], folder: &str) -> &'a [Tracked] {
        if folder.is_empty() {
            return entries;
        }
        let prefix = [folder, "/"].concat();
        let rest = &entries[entries.partition_point(|entry| entry.path.as_str() < prefix.as_str())..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(&prefix))]
    }

    pub(crate) fn find<'a>(entries: &'a [Tracked], path: &str) -> Option<&'a Tracked> {
        entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok().map(|found| &entries[found])
    }
}
