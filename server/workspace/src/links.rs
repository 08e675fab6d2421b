//! Symbolic links and submodules, as git and the disk hold them.

use std::fs;
use std::path::Path;

use uphold_db::snapshot::{Link, Store};
use uphold_engine::{ContentId, RepoPath};

use crate::git::{Git, Kind};
use crate::listing::Entries;

/// What a tree or the index has at one path.
pub(crate) type GitEntry = (RepoPath, Kind, ContentId);

impl Git {
    /// `None` for a regular file.
    pub(crate) fn link(&self, path: &str, kind: Kind, id: ContentId) -> Option<Link> {
        match kind {
            Kind::File => None,
            Kind::Submodule => Some(Link::Submodule(format!("{id:?}").into())),
            // A partial clone may lack the target. Its id leads nowhere, and still tells one target from another.
            Kind::Link => Some(Link::Symbolic(match self.read(path, id) {
                Ok(target) => String::from_utf8_lossy(&target).into(),
                Err(_) => format!("{id:?}").into(),
            })),
        }
    }

    pub(crate) fn entries(&self, listed: Vec<GitEntry>) -> Entries {
        let mut entries = Entries::default();
        for (path, kind, id) in listed {
            match self.link(&path, kind, id) {
                Some(link) => entries.links.push((path, link)),
                None => entries.files.push((path, id)),
            }
        }
        entries
    }
}

pub(crate) fn symbolic(on_disk: &Path) -> Option<Link> {
    let target = fs::read_link(on_disk).ok()?;
    let target = target.to_string_lossy();
    Some(Link::Symbolic(if cfg!(windows) { target.replace('\\', "/").into() } else { target.into() }))
}

/// A link that git has checked out as a file that holds its target.
pub(crate) fn written_as_file(on_disk: &Path) -> Option<Link> {
    Some(Link::Symbolic(String::from_utf8_lossy(&fs::read(on_disk).ok()?).into()))
}

/// The commit that a submodule has checked out. `None` before it is initialised.
pub(crate) fn submodule(on_disk: &Path) -> Option<Link> {
    Some(Link::Submodule(Git::head_at(on_disk)?.to_string().into()))
}
