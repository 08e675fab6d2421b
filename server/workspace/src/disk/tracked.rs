//! The walk of a git work tree: what `git add --all` would stage.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use gix::index::entry::Mode;
use gix::worktree::stack::state::ignore::Source;
use rayon::prelude::*;
use uphold_db::parallel::Busy;
use uphold_db::snapshot::Link;
use uphold_engine::RepoPath;

use super::{Unhashed, is_repository};
use crate::git::{Git, Index, Kind, Tracked};
use crate::listing::{Entries, Listing, Subtrees, join};
use crate::{Error, Result, links};

#[derive(Default)]
struct Found {
    untouched: Listing,
    touched: Vec<Unhashed>,
    links: Vec<(RepoPath, Link)>,
    /// Files, folders and links, which the ignore rules have yet to judge.
    untracked: Vec<(Unhashed, Mode)>,
}

struct Walk<'a> {
    git: &'a Git,
    scope: &'a Subtrees,
    /// macOS may decompose the names that git has stored composed.
    precompose: bool,
    /// Without this, git checks a link out as a file that holds its target.
    has_links: bool,
}

/// The links and the files whose ids the index vouches for, and the other files.
pub(super) fn scan(root: &Path, git: &Git, index: &Index, scope: &Subtrees) -> Result<(Entries, Vec<Unhashed>)> {
    let walk = Walk {
        git,
        scope,
        precompose: git.setting("core.precomposeUnicode").unwrap_or(false),
        has_links: git.setting("core.symlinks").unwrap_or(true),
    };
    let mut found = walk.folder("", root, &index.entries)?;
    if !found.untracked.is_empty() {
        git.with(|repository| walk.add_untracked(repository, index, &mut found))?;
    }
    let Found { untouched, touched, links, .. } = found;
    let mut entries = Entries { files: untouched, links };
    let mut sparse = index.entries.iter().filter(|entry| entry.sparse && scope.includes(&entry.path)).peekable();
    if sparse.peek().is_some() {
        let files = entries.files.iter().map(|(path, _)| path).chain(touched.iter().map(|file| &file.path));
        let present: HashSet<_> = files.chain(entries.links.iter().map(|(path, _)| path)).collect();
        let left_out = sparse.filter(|entry| !present.contains(&entry.path)).filter_map(Tracked::staged);
        let Entries { files, links } = git.entries(left_out.collect());
        entries.files.extend(files);
        entries.links.extend(links);
    }
    Ok((entries, touched))
}

impl Walk<'_> {
    /// Walks a folder, and in parallel those below it that have tracked files.
    fn folder(&self, folder: &str, on_disk: &Path, tracked: &[Tracked]) -> Result<Found> {
        let mut found = Found::default();
        let entries = match fs::read_dir(on_disk) {
            Ok(entries) => entries,
            // Tracked files that cannot be seen must not be taken as deleted.
            Err(error) if !tracked.is_empty() && error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::io("list", on_disk)(error));
            }
            Err(_) => return Ok(found),
        };
        let mut subfolders = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::io("list", on_disk))?;
            let name = entry.file_name();
            let mut name = name.to_string_lossy();
            if self.precompose {
                name = gix::utils::str::precompose(name);
            }
            let path = join(folder, &name);
            let Ok(kind) = entry.file_type() else { continue };
            if name.eq_ignore_ascii_case(".git") || !self.scope.reaches(&path) {
                continue;
            }
            let known = Index::find(tracked, &path);
            if kind.is_dir() && known.is_none_or(|known| known.kind != Kind::Submodule) {
                match Index::below(tracked, &path) {
                    [] => found.untracked.push((Unhashed { path, on_disk: entry.path() }, Mode::DIR)),
                    below => subfolders.push((path, entry.path(), below)),
                }
            } else if !self.scope.includes(&path) {
                continue;
            } else if kind.is_dir() {
                let staged = || self.git.link(&path, Kind::Submodule, known?.id?);
                let link = links::submodule(&entry.path()).or_else(staged);
                found.links.extend(link.map(|link| (path, link)));
            } else if kind.is_symlink() && known.is_none() {
                found.untracked.push((Unhashed { path, on_disk: entry.path() }, Mode::SYMLINK));
            } else if kind.is_symlink() {
                found.links.extend(links::symbolic(&entry.path()).map(|link| (path, link)));
            } else if kind.is_file() {
                match known {
                    None => found.untracked.push((Unhashed { path, on_disk: entry.path() }, Mode::FILE)),
                    Some(known) if known.kind == Kind::Link && !self.has_links => {
                        found.links.extend(links::written_as_file(&entry.path()).map(|link| (path, link)));
                    }
                    Some(known) => match entry.metadata().ok().and_then(|metadata| known.id_if_untouched(&metadata)) {
                        Some(id) => found.untouched.push((path, id)),
                        None => found.touched.push(Unhashed { path, on_disk: entry.path() }),
                    },
                }
            }
        }
        subfolders.sort_by(|a, b| a.0.cmp(&b.0));
        found.untouched.sort_by(|a, b| a.0.cmp(&b.0));
        let _busy = Busy::start();
        let below = subfolders.into_par_iter().map(|(path, on_disk, tracked)| self.folder(&path, &on_disk, tracked));
        for mut below in below.collect::<Result<Vec<_>>>()? {
            found.untouched.append(&mut below.untouched);
            found.touched.append(&mut below.touched);
            found.links.append(&mut below.links);
            found.untracked.append(&mut below.untracked);
        }
        Ok(found)
    }

    /// Takes in what is untracked and not ignored.
    fn add_untracked(&self, repository: &gix::Repository, index: &Index, found: &mut Found) -> Result<()> {
        let mut rules = repository.excludes(&index.state, None, Source::WorktreeThenIdMappingIfNotSkipped)?;
        while let Some((entry, mode)) = found.untracked.pop() {
            if rules.at_entry(entry.path.as_str(), Some(mode)).is_ok_and(|rule| rule.is_excluded()) {
                continue;
            } else if mode == Mode::FILE {
                found.touched.push(entry);
            } else if mode == Mode::SYMLINK {
                found.links.extend(links::symbolic(&entry.on_disk).map(|link| (entry.path, link)));
            } else if !is_repository(&entry.on_disk) {
                found.untracked.append(&mut self.folder(&entry.path, &entry.on_disk, &[])?.untracked);
            }
        }
        Ok(())
    }
}
