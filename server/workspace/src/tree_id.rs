//! The git tree of a new state: the one that committing it would make. Nothing is written.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::EmissionMode;
use gix::hash::Kind as HashKind;
use gix::index::entry::{Flags, Mode, Stage};
use gix::objs::tree::EntryKind;
use gix::objs::{WriteTo, compute_hash, tree};
use uphold_engine::{ContentId, RepoPath};

use crate::git::{Git, blob_id, object_id, streamed_blob_id};
use crate::states::Origin;
use crate::{Error, Repository, Result, States, disk};

pub struct GitTree {
    pub id: String,
    /// The commit, when the state is one.
    pub commit: Option<String>,
    /// The paths that differ from the baseline, each with its mode and object unless it was deleted.
    pub changes: BTreeMap<String, Option<(String, String)>>,
}

type Entries = BTreeMap<BString, (EntryKind, ObjectId)>;

impl Repository {
    /// The files in `left_out` are taken as the baseline has them.
    pub fn tree_of(&self, states: &States, left_out: &[RepoPath]) -> Result<GitTree> {
        let git = self.git_if_any();
        let of_commit = |commit: Option<&String>| match git.zip(commit) {
            Some((git, commit)) => entries_of(git, &*git.index_of(git.commit(commit)?)?),
            None => Ok(Entries::new()),
        };
        let staged = || git.map_or(Ok(Entries::new()), |git| entries_of(git, &git.index()?.state));
        let old = of_commit(states.base_commit.as_ref())?;
        let mut new = match &states.origin {
            Origin::Commit(commit) => of_commit(Some(commit))?,
            Origin::Index => staged()?,
            Origin::WorkTree => self.on_disk(states, &staged()?)?,
            Origin::Patch { executable } => patched(states, &old, executable),
        };
        for path in left_out {
            new.remove(path.as_bytes().as_bstr());
            new.extend(old.get_key_value(path.as_bytes().as_bstr()).map(|(path, entry)| (path.clone(), *entry)));
        }
        let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
        let describe = |(kind, id): &(EntryKind, ObjectId)| (kind.as_octal_str().to_string(), id.to_string());
        let changes = changed.map(|path| (path.to_string(), new.get(path).map(describe))).collect();
        let commit = if let Origin::Commit(commit) = &states.origin { Some(commit.clone()) } else { None };
        let id = match &commit {
            Some(commit) if left_out.is_empty() => self.commit_and_tree(commit)?.1,
            _ => hash(self.hash(), &new.iter().map(|(path, entry)| (path.as_slice(), *entry)).collect::<Vec<_>>())?
                .to_string(),
        };
        Ok(GitTree { id, commit, changes })
    }

    /// The full ids of a revision's commit and of its tree.
    pub fn commit_and_tree(&self, revision: &str) -> Result<(String, String)> {
        let git = self.git("--head")?;
        let commit = git.commit(revision)?;
        Ok((commit.to_string(), git.tree_of(commit)?.to_string()))
    }

    /// What `git add --all` would stage.
    fn on_disk(&self, states: &States, staged: &Entries) -> Result<Entries> {
        let git = self.git_if_any();
        let is_on = |key: &str| git.and_then(|git| git.setting(key)).unwrap_or(true);
        let (has_modes, has_links) = (is_on("core.fileMode"), is_on("core.symlinks"));
        // A snapshot's paths are text, and git's are bytes.
        let by_text: BTreeMap<_, _> = staged.iter().map(|entry| (entry.0.to_str_lossy(), entry)).collect();
        let mut entries = Entries::new();
        for (path, id) in states.new.files() {
            let (known, file) = (by_text.get(path.as_str()), self.root().join(path.as_str()));
            let was_executable = known.is_some_and(|(_, (kind, _))| *kind == EntryKind::BlobExecutable);
            let is_executable = has_modes.then(|| disk::is_executable(&file)).flatten().unwrap_or(was_executable);
            let id = if is_stand_in(id) { hash_file(self.hash(), &file)? } else { object_id(id) };
            entries.insert(known.map_or(path.as_str().into(), |it| it.0.clone()), (file_kind(is_executable), id));
        }
        let Some(git) = git else { return Ok(entries) };
        let index = git.index()?;
        let is_sparse = |path: &BString| {
            index.state.entry_by_path(path.as_bstr()).is_none_or(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
        };
        for path in staged.keys().cloned().chain(untracked_links(git)?) {
            let Some(file) = path.to_path().ok().filter(|_| !entries.contains_key(&path)) else { continue };
            let (file, known) = (self.root().join(file), staged.get(&path).copied());
            let entry = match (fs::read_link(&file), known) {
                (Ok(target), _) => Some((EntryKind::Link, link_id(self.hash(), &target))),
                (_, Some((EntryKind::Link, _))) if !has_links && file.exists() => known,
                (_, Some((EntryKind::Commit, _)) | None) if file.is_dir() => {
                    Git::head_at(&file).map(|head| (EntryKind::Commit, head)).or(known)
                }
                _ => known.filter(|_| is_sparse(&path)),
            };
            entries.extend(entry.map(|entry| (path, entry)));
        }
        Ok(entries)
    }
}

fn entries_of(git: &Git, index: &gix::index::State) -> Result<Entries> {
    let mut entries = Entries::new();
    for entry in index.entries() {
        let path = entry.path(index);
        if entry.mode == Mode::DIR {
            let folder = git.with(|repository| repository.index_from_tree(&entry.id))?;
            let below = entries_of(git, &folder)?.into_iter();
            entries.extend(below.map(|(name, entry)| ([path.as_bytes(), &name].concat().into(), entry)));
        } else if matches!(entry.stage(), Stage::Unconflicted | Stage::Ours)
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
        {
            entries.extend(entry.mode.to_tree_entry_mode().map(|mode| (path.to_owned(), (mode.kind(), entry.id))));
        }
    }
    Ok(entries)
}

fn patched(states: &States, old: &Entries, executable: &BTreeMap<RepoPath, bool>) -> Entries {
    let mut entries = old.clone();
    entries.retain(|_, (kind, _)| matches!(kind, EntryKind::Link | EntryKind::Commit));
    for (path, id) in states.new.files() {
        let was_executable = old.get(path.as_bytes().as_bstr()).is_some_and(|it| it.0 == EntryKind::BlobExecutable);
        let kind = file_kind(executable.get(path).copied().unwrap_or(was_executable));
        entries.insert(path.as_str().into(), (kind, object_id(id)));
    }
    entries
}

/// The symbolic links and nested repositories that git neither tracks nor ignores.
fn untracked_links(git: &Git) -> Result<Vec<BString>> {
    git.with(|repository| {
        let options = repository.dirwalk_options()?.emit_untracked(EmissionMode::Matching);
        let mut found = gix::dir::walk::delegate::Collect::default();
        repository.dirwalk(&git.index()?.state, [""; 0], &Default::default(), options, &mut found)?;
        let entries = found.into_entries_by_path().into_iter().map(|(entry, _)| entry);
        let links = entries.filter(|entry| {
            entry.status == Status::Untracked && matches!(entry.disk_kind, Some(Kind::Symlink | Kind::Repository))
        });
        Ok(links.map(|entry| entry.rela_path).collect())
    })
}

/// `entries` are sorted, and their paths start at the tree.
fn hash(algorithm: HashKind, mut entries: &[(&[u8], (EntryKind, ObjectId))]) -> Result<ObjectId> {
    let mut tree = gix::objs::Tree::empty();
    while let Some(&(path, entry)) = entries.first() {
        let (name, (kind, oid), count) = match path.find_byte(b'/') {
            None => (path, entry, 1),
            Some(slash) => {
                let below =
                    entries.iter().map_while(|(each, entry)| Some((each.strip_prefix(&path[..=slash])?, *entry)));
                let below: Vec<_> = below.collect();
                (&path[..slash], (EntryKind::Tree, hash(algorithm, &below)?), below.len())
            }
        };
        tree.entries.push(tree::Entry { mode: kind.into(), filename: name.into(), oid });
        entries = &entries[count..];
    }
    let mut bytes = Vec::new();
    tree.write_to(&mut bytes).map_err(|error| Error::Git(error.to_string()))?;
    compute_hash(algorithm, gix::objs::Kind::Tree, &bytes).map_err(|error| Error::Git(error.to_string()))
}

/// A file that is large and untracked, or unreadable, is listed under a shorter hash than git's.
fn is_stand_in(id: ContentId) -> bool {
    id.as_bytes()[16..] == [0; 4]
}

fn hash_file(algorithm: HashKind, path: &Path) -> Result<ObjectId> {
    let hash = |(mut file, metadata): (_, fs::Metadata)| streamed_blob_id(algorithm, &mut file, metadata.len());
    disk::open(path).and_then(hash).map_err(Error::io("read", path))
}

fn link_id(algorithm: HashKind, target: &Path) -> ObjectId {
    let bytes = target.as_os_str().as_encoded_bytes();
    object_id(if cfg!(windows) { blob_id(algorithm, &bytes.replace("\\", "/")) } else { blob_id(algorithm, bytes) })
}

fn file_kind(is_executable: bool) -> EntryKind {
    if is_executable { EntryKind::BlobExecutable } else { EntryKind::Blob }
}
