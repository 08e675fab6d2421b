//! Lists of files, and parts of a repository to list.

use std::collections::HashSet;
use std::iter;
use std::sync::Arc;

use uphold_db::snapshot::{Link, Store};
use uphold_engine::{ContentId, RepoPath, Snapshot};

pub(crate) type Listing = Vec<(RepoPath, ContentId)>;

/// All that is listed in a state, or in a part of one.
#[derive(Default)]
pub(crate) struct Entries {
    pub(crate) files: Listing,
    pub(crate) links: Vec<(RepoPath, Link)>,
}

impl Entries {
    pub(crate) fn into_snapshot(self, store: Arc<dyn Store>) -> Snapshot {
        let mut snapshot = Snapshot::new(self.files, store);
        self.links.into_iter().for_each(|(path, link)| snapshot.set_link(path, Some(link)));
        snapshot
    }
}

pub(crate) fn join(folder: &str, name: &str) -> RepoPath {
    if folder.is_empty() { name.into() } else { [folder, "/", name].concat().into() }
}

/// The folders above a path, from the nearest to the root, which is `""`.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain(iter::once(""))
}

/// Whether a path stays below the root and out of git's own folder.
pub(crate) fn is_safe(path: &str) -> bool {
    let is_special = |part: &str| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git");
    let has_other_separator = cfg!(windows) && path.contains(['\\', ':']);
    !has_other_separator && !path.split('/').any(is_special)
}

/// Some files and folders, with everything below those folders.
#[derive(Clone)]
pub(crate) struct Subtrees {
    paths: HashSet<RepoPath>,
    above: HashSet<RepoPath>,
    everything: bool,
}

impl Subtrees {
    pub(crate) fn everything() -> Self {
        Subtrees::of([""])
    }

    pub(crate) fn of<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let paths: HashSet<RepoPath> = paths.into_iter().map(RepoPath::from).collect();
        let above = paths.iter().flat_map(|path| folders_above(path)).map(RepoPath::from).collect();
        Subtrees { everything: paths.contains(""), paths, above }
    }

    pub(crate) fn includes(&self, path: &str) -> bool {
        self.everything || iter::once(path).chain(folders_above(path)).any(|each| self.paths.contains(each))
    }

    /// Whether anything in the scope is at or below this path.
    pub(crate) fn reaches(&self, path: &str) -> bool {
        self.includes(path) || self.above.contains(path)
    }
}

/// Makes these the snapshot's entries within a scope, with an override only where they differ.
pub(crate) fn replace(snapshot: &mut Snapshot, scope: &Subtrees, Entries { mut files, links }: Entries) {
    files.sort_by(|a, b| a.0.cmp(&b.0));
    let before = snapshot.clone();
    let old_links = before.links().keys().filter(|path| scope.includes(path));
    old_links.for_each(|path| snapshot.set_link(path.clone(), None));
    links.into_iter().for_each(|(path, link)| snapshot.set_link(path, Some(link)));
    let mut old_files = before.files().filter(|(path, _)| scope.includes(path)).peekable();
    for (path, id) in files {
        while let Some((gone, _)) = old_files.next_if(|(old, _)| **old < path) {
            snapshot.remove(gone.clone());
        }
        if old_files.next_if(|(old, _)| **old == path).is_none_or(|(_, old_id)| old_id != id) {
            snapshot.set_stored(path, id);
        }
    }
    old_files.for_each(|(gone, _)| snapshot.remove(gone.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing_leaves_the_rest_alone() {
        let id = |text: &str| ContentId::of_bytes(text.as_bytes());
        let mut old = Snapshot::empty();
        for path in ["a/gone", "a/kept", "a/z", "ab", "b/other"] {
            old.set_stored(path.into(), id(path));
        }
        let mut new = old.clone();
        let files = vec![("a/new".into(), id("new")), ("a/kept".into(), id("a/kept"))];
        replace(&mut new, &Subtrees::of(["a"]), Entries { files, links: Vec::new() });
        assert_eq!(old.differences(&new), ["a/gone", "a/new", "a/z"]);
    }

    #[test]
    fn paths_that_leave_the_work_tree_are_not_safe() {
        assert!(is_safe("a/.github/b..c"));
        for path in ["", "/a", "a/../b", ".git/config", "a/.GIT/x"] {
            assert!(!is_safe(path), "{path}");
        }
    }
}
