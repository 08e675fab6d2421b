//! The walk of a folder without git.

use std::path::Path;

use ignore::WalkBuilder;

use super::{LARGEST_UNTRACKED_HASH, Unhashed};
use crate::listing::{Entries, Subtrees};
use crate::repository::relative_path;
use crate::{Error, Result, links};

/// Past these, the folder is more likely a home folder than a project.
const MOST_ENTRIES: usize = 30_000;
const MOST_BYTES: u64 = 1 << 30;

/// Folders of tools and dependencies, which a project with git would ignore.
const JUNK: [&str; 15] = [
    ".cache",
    ".git",
    ".gradle",
    ".hg",
    ".jj",
    ".mypy_cache",
    ".next",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
    "site-packages",
];

/// Files by which build folders and virtual environments of any name mark themselves.
const JUNK_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub(super) fn scan(root: &Path, scope: &Subtrees) -> Result<(Entries, Vec<Unhashed>)> {
    let (walk_root, walk_scope) = (root.to_owned(), scope.clone());
    let walk = WalkBuilder::new(root)
        .standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .filter_entry(move |entry| {
            let is_wanted = relative_path(&walk_root, entry.path()).is_some_and(|path| walk_scope.reaches(&path));
            is_wanted && !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_junk(entry.path()))
        })
        .build();
    let too_much = |bound: String| Err(Error::HugeFolder { folder: root.to_owned(), bound });
    let (mut entries, mut files, mut bytes) = (Entries::default(), Vec::new(), 0);
    for (count, entry) in walk.flatten().enumerate() {
        if count > MOST_ENTRIES {
            return too_much(format!("{MOST_ENTRIES} files and folders"));
        }
        let path = relative_path(root, entry.path()).filter(|path| scope.includes(path));
        if entry.path_is_symlink() {
            entries.links.extend(path.zip(links::symbolic(entry.path())));
            continue;
        }
        let Some(metadata) = entry.metadata().ok().filter(|metadata| metadata.is_file()) else { continue };
        bytes += if metadata.len() > LARGEST_UNTRACKED_HASH { 0 } else { metadata.len() };
        if bytes > MOST_BYTES {
            return too_much(format!("{} GB", MOST_BYTES >> 30));
        }
        if let Some(path) = path {
            files.push(Unhashed { path, on_disk: entry.into_path() });
        }
    }
    Ok((entries, files))
}

pub(super) fn is_junk(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| JUNK.iter().any(|junk| name == *junk))
        || JUNK_MARKERS.iter().any(|marker| folder.join(marker).exists())
}
