//! A git work tree, a bare repository or a plain folder, and its snapshots.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;
use uphold_engine::{RepoPath, Snapshot};

use crate::disk::Disk;
use crate::git::Git;
use crate::host::{is_jujutsu_only, real_path, work_tree_around};
use crate::listing::{self, Subtrees};
use crate::spelling::without_verbatim_prefix;
use crate::{Error, Result};

/// Cheap to clone, and to share between threads.
#[derive(Clone)]
pub struct Repository {
    root: PathBuf,
    git: Option<Arc<Git>>,
}

/// Which commit a change starts from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum BaselineChoice {
    #[default]
    Head,
    /// Exactly this revision.
    Revision(String),
    /// Where the current branch left this revision.
    MergeBase(String),
    /// Where the current branch left the default one.
    DefaultBranch,
}

#[derive(Clone)]
pub struct Baseline {
    /// The commit's full id.
    pub commit: String,
    pub snapshot: Snapshot,
}

impl Repository {
    /// The repository that holds a folder, or else that folder itself.
    pub fn discover(folder: &Path) -> Result<Repository> {
        Repository::open(folder, false)
    }

    /// The same, but obeying `GIT_DIR`, `GIT_INDEX_FILE` and the other variables that git sets for a hook.
    pub fn discover_with_environment(folder: &Path) -> Result<Repository> {
        Repository::open(folder, true)
    }

    fn open(folder: &Path, use_environment: bool) -> Result<Repository> {
        let folder = canonical(folder)?;
        // Git would look further up, and find another work tree or none.
        let is_named = use_environment && std::env::var_os("GIT_DIR").is_some();
        if !is_named && let Some(root) = work_tree_around(&folder).filter(|root| is_jujutsu_only(root)) {
            return Ok(Repository { root, git: None });
        }
        Ok(match Git::discover(&folder, use_environment)? {
            Some(git) => {
                Repository { root: canonical(git.work_dir().unwrap_or(git.git_dir()))?, git: Some(Arc::new(git)) }
            }
            None => Repository { root: folder, git: None },
        })
    }

    /// Absolute, with symbolic links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_git(&self) -> bool {
        self.git.is_some()
    }

    /// Whether it is a jj workspace whose commits git does not see.
    pub(crate) fn is_jujutsu(&self) -> bool {
        !self.is_git() && is_jujutsu_only(&self.root)
    }

    /// Fails where the code has a history that cannot be read. A change there must not pass for want of a baseline.
    pub fn ensure_comparable(&self) -> Result<()> {
        if self.is_jujutsu() { Err(Error::Jujutsu) } else { Ok(()) }
    }

    /// What names its files' contents.
    pub(crate) fn hash(&self) -> gix::hash::Kind {
        self.git.as_ref().map_or(gix::hash::Kind::Sha1, |git| git.hash())
    }

    /// The folders that hold `HEAD`, the index and the references: one, or two for a linked work tree.
    pub fn git_dirs(&self) -> Vec<PathBuf> {
        let Some(git) = &self.git else { return Vec::new() };
        let common = git.with(|repository| canonical(repository.common_dir()));
        let mut folders: Vec<PathBuf> = [canonical(git.git_dir()), common].into_iter().flatten().collect();
        folders.dedup();
        folders
    }

    /// The path from the root of a file or folder, which need not exist. `""` is the root, and `None` is outside it.
    pub fn repo_path(&self, absolute: &Path) -> Option<RepoPath> {
        let real = relative_path(&self.root, &real_path(absolute));
        let Some(written) = relative_path(&self.root, absolute) else { return real };
        // A link keeps its own name. Where the file system ignores letter case, the path gets that of the disk.
        real.filter(|real| real.to_lowercase() == written.to_lowercase()).or(Some(written))
    }

    /// The id of the baseline's commit. It is cheap, so use it to see whether the baseline has moved.
    ///
    /// `None` without git, or before the first commit.
    pub fn baseline_commit(&self, choice: &BaselineChoice) -> Result<Option<String>> {
        Ok(self.resolve(choice)?.map(|commit| commit.to_string()))
    }

    /// `None` without git, or before the first commit.
    pub fn baseline(&self, choice: &BaselineChoice) -> Result<Option<Baseline>> {
        let (Some(git), Some(commit)) = (&self.git, self.resolve(choice)?) else { return Ok(None) };
        Ok(Some(Baseline { commit: commit.to_string(), snapshot: git.snapshot(commit)? }))
    }

    fn resolve(&self, choice: &BaselineChoice) -> Result<Option<ObjectId>> {
        if *choice == BaselineChoice::Head {
            return self.git.as_ref().map_or(Ok(None), |git| git.head());
        }
        let git = self.git("--base")?;
        match choice {
            BaselineChoice::Revision(revision) => git.commit(revision),
            BaselineChoice::MergeBase(revision) => git.merge_base(revision, None),
            _ => git.merge_base(git.default_branch()?, None),
        }
        .map(Some)
    }

    /// The files on disk that git tracks or does not ignore. It shares the baseline's listing, if given one.
    pub fn work_tree(&self, baseline: Option<&Snapshot>) -> Result<Snapshot> {
        let (disk, everything) = (Arc::new(self.disk()?), Subtrees::everything());
        let entries = disk.list(&everything)?;
        let Some(baseline) = baseline else { return Ok(entries.into_snapshot(disk)) };
        let mut snapshot = baseline.with_store(disk);
        listing::replace(&mut snapshot, &everything, entries);
        Ok(snapshot)
    }

    /// Reads these files and folders of a [`Repository::work_tree`] again. They may be new, or gone.
    pub fn refresh(&self, snapshot: &mut Snapshot, paths: &[RepoPath]) -> Result<()> {
        let scope = Subtrees::of(paths.iter().map(|path| match path.rsplit_once('/').unwrap_or(("", path)) {
            (folder, ".gitignore" | ".gitattributes") => folder,
            _ => path,
        }));
        listing::replace(snapshot, &scope, self.disk()?.list(&scope)?);
        Ok(())
    }

    pub(crate) fn disk(&self) -> Result<Disk> {
        match &self.git {
            Some(git) if git.work_dir().is_none() => Err(Error::Bare),
            git => Disk::open(&self.root, git.as_ref()),
        }
    }

    pub(crate) fn git_if_any(&self) -> Option<&Arc<Git>> {
        self.git.as_ref()
    }

    /// `needed_by` is the option to blame when there is no git.
    pub(crate) fn git(&self, needed_by: &'static str) -> Result<&Arc<Git>> {
        self.git.as_ref().ok_or(Error::NotGit(needed_by))
    }
}

/// Like [`crate::real_path`], for a path that must exist.
pub(crate) fn canonical(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().map_err(Error::io("open", path))?;
    Ok(real.to_str().and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

pub(crate) fn relative_path(root: &Path, path: &Path) -> Option<RepoPath> {
    let mut parts = Vec::new();
    for component in path.strip_prefix(root).ok()?.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_string_lossy()),
            Component::ParentDir => _ = parts.pop()?,
            _ => {}
        }
    }
    Some(parts.join("/").into())
}
