//! Unified diffs, applied in memory.

mod hunk;
mod link;
mod name;
mod parse;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::Arc;

use parse::{FileDiff, Mode};
use uphold_db::snapshot::{Link, Store};
use uphold_engine::{ContentId, Language, RepoPath, Snapshot, Text};

use crate::git::blob_id;
use crate::listing::is_safe;
use crate::text_file::binary_stand_in;

const AGAINST_BASE: &str = "the patch applies to HEAD, not to the work tree; if it was made against another commit, name that with `--base REV`";
const MAKE_AGAIN: &str = "make the patch again with `git diff` or `diff -u`, and do not edit it";

#[derive(Debug, thiserror::Error)]
#[error("{problem}\nhelp: {remedy}")]
pub struct PatchError {
    problem: String,
    remedy: &'static str,
}

impl PatchError {
    fn malformed(line: usize, problem: &str) -> Self {
        PatchError { problem: format!("line {line} of the patch: {problem}"), remedy: MAKE_AGAIN }
    }

    fn mismatch(problem: String) -> Self {
        PatchError { problem, remedy: AGAINST_BASE }
    }
}

pub(crate) struct Patched {
    pub(crate) snapshot: Snapshot,
    /// Whether a file is executable, where the patch says.
    pub(crate) executable: BTreeMap<RepoPath, bool>,
}

/// The files that a patch wrote, over those of the baseline.
#[derive(Clone)]
struct Overlay {
    baseline: Snapshot,
    /// `None` is a deletion.
    written: BTreeMap<RepoPath, Option<Content>>,
    /// All of them, changed or not.
    links: BTreeMap<RepoPath, Link>,
}

#[derive(Clone)]
enum Content {
    Bytes(Arc<[u8]>),
    /// That of this file in the baseline.
    Baseline(RepoPath),
    /// A binary notice says that it changed, but not to what. These bytes stand in for it.
    Withheld(Arc<[u8]>),
}

pub(crate) fn apply(patch: &[u8], baseline: &Snapshot, hash: gix::hash::Kind) -> Result<Patched, PatchError> {
    // PowerShell saves redirected output as UTF-16. A lone CR is part of a line, unless no line ends otherwise.
    let needs_decoding = matches!(patch, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || !patch.contains(&b'\n');
    let decoded = needs_decoding.then(|| Text::decode(patch)).flatten();
    let patch = decoded.as_ref().map_or(patch, |text| text.as_str().as_bytes());
    let mut overlay = Overlay { baseline: baseline.clone(), written: BTreeMap::new(), links: baseline.links().clone() };
    let mut executable = BTreeMap::new();
    for commit in parse::commits(patch.strip_prefix(b"\xef\xbb\xbf").unwrap_or(patch))? {
        let (before, mut created) = (overlay.clone(), HashSet::new());
        let moved_away: HashSet<&str> = commit
            .iter()
            .filter(|diff| diff.is_rename || diff.new.is_none())
            .flat_map(|it| it.old.as_deref())
            .collect();
        for diff in &commit {
            let (old, new) = overlay.paths_of(diff)?;
            let old_link = old.as_ref().and_then(|old| before.links.get(old));
            if old_link.is_some() || matches!(diff.mode, Some(Mode::Link | Mode::Submodule)) {
                overlay.patch_link(old.zip(old_link), new, diff)?;
                continue;
            }
            if let Some(new) = new.as_ref().filter(|new| old.as_ref() != Some(new))
                && overlay.get(new).is_some()
                && !moved_away.contains(new.as_str())
            {
                return Err(PatchError::mismatch(format!("the patch creates {new}, which already exists")));
            }
            // Within one commit, renames and copies start from the files as they were, whatever their order.
            let source = if new.is_some() && old != new { &before } else { &overlay };
            let content = source.patched(&old, diff)?;
            if let Some(old) = old.filter(|old| (diff.is_rename || new.is_none()) && !created.contains(old)) {
                overlay.written.insert(old, None);
            }
            if let Some(new) = new {
                executable.extend(diff.mode.map(|mode| (new.clone(), mode == Mode::Executable)));
                created.insert(new.clone());
                overlay.written.insert(new, Some(content));
            }
        }
    }
    Ok(Patched { snapshot: overlay.into_snapshot(hash), executable })
}

impl Overlay {
    fn get(&self, path: &str) -> Option<Content> {
        match self.written.get(path) {
            Some(content) => content.clone(),
            None => self.baseline.id(path).map(|_| Content::Baseline(path.into())),
        }
    }

    fn bytes(&self, content: &Content) -> io::Result<Arc<[u8]>> {
        match content {
            Content::Bytes(bytes) | Content::Withheld(bytes) => Ok(bytes.clone()),
            Content::Baseline(path) => self.baseline.read(path),
        }
    }

    /// The file that a diff reads and the one that it writes.
    fn paths_of(&self, diff: &FileDiff<'_>) -> Result<(Option<RepoPath>, Option<RepoPath>), PatchError> {
        let (mut old, mut new) = (diff.old.as_deref(), diff.new.as_deref());
        if !diff.is_git {
            let existing = name::guesses(old, new).find(|path| self.get(path).is_some());
            let is_new = old.is_none()
                || (existing.is_none() && new.is_some() && diff.hunks.iter().all(hunk::Hunk::starts_from_nothing));
            let path = existing.filter(|_| !is_new).or_else(|| name::likeliest(old, new));
            (old, new) = (path.filter(|_| !is_new), new.and(path));
        }
        match [old, new].into_iter().flatten().find(|path| !is_safe(path)) {
            Some(path) => Err(PatchError {
                problem: format!("the patch names {path}, which is outside the work tree"),
                remedy: "make the patch at the repository's root, with relative paths",
            }),
            None => Ok((old.map(RepoPath::from), new.map(RepoPath::from))),
        }
    }

    fn patched(&self, old: &Option<RepoPath>, diff: &FileDiff<'_>) -> Result<Content, PatchError> {
        let content = match old {
            None => Content::Bytes(Arc::default()),
            Some(path) => self.get(path).ok_or_else(|| {
                PatchError::mismatch(format!("the patch changes {path}, which is not in the baseline"))
            })?,
        };
        if diff.is_binary {
            return Ok(Content::Withheld(binary_stand_in(diff.blob_ids)));
        } else if diff.hunks.is_empty() {
            return Ok(content);
        }
        let path = old.as_deref().or(diff.new.as_deref()).unwrap_or_default();
        let bytes =
            self.bytes(&content).map_err(|error| PatchError::mismatch(format!("cannot read {path}: {error}")))?;
        let bytes = hunk::apply(path, &bytes, &diff.hunks)?;
        if diff.new.is_none() && !bytes.is_empty() {
            return Err(PatchError::mismatch(format!("the patch deletes {path}, but not all of its lines")));
        }
        Ok(Content::Bytes(bytes.into()))
    }

    fn patch_link(
        &mut self,
        old: Option<(RepoPath, &Link)>,
        new: Option<RepoPath>,
        diff: &FileDiff<'_>,
    ) -> Result<(), PatchError> {
        if let Some((old, _)) = old.as_ref().filter(|_| diff.is_rename || new.is_none()) {
            self.links.remove(old);
        }
        if let Some(new) = new {
            let link = link::patched(&new, old.map(|(_, link)| link), diff)?;
            self.written.insert(new.clone(), None);
            self.links.insert(new, link);
        }
        Ok(())
    }

    fn into_snapshot(self, hash: gix::hash::Kind) -> Snapshot {
        let mut snapshot = self.baseline.clone();
        self.baseline.links().keys().for_each(|path| snapshot.set_link(path.clone(), None));
        self.links.iter().for_each(|(path, link)| snapshot.set_link(path.clone(), Some(link.clone())));
        for (path, content) in &self.written {
            let id = content.as_ref().and_then(|content| match content {
                Content::Bytes(bytes) | Content::Withheld(bytes) => Some(blob_id(hash, bytes)),
                Content::Baseline(source) => self.baseline.id(source),
            });
            match id {
                Some(id) => snapshot.set_stored(path.clone(), id),
                None => snapshot.remove(path.clone()),
            }
        }
        snapshot.with_store(Arc::new(self))
    }
}

impl Store for Overlay {
    fn read(&self, path: &str, _: ContentId) -> io::Result<Arc<[u8]>> {
        match self.get(path).ok_or(io::ErrorKind::NotFound)? {
            // Code must not go unexamined because a patch calls it binary.
            Content::Withheld(_) if Language::of_path(path).is_some() || path.ends_with(".contract") => {
                Err(io::Error::other("the patch treats it as binary; make the patch with `git diff --text`"))
            }
            content => self.bytes(&content),
        }
    }
}

#[cfg(test)]
mod tests;
