//! A baseline and a work tree that are kept up to date with the disk.

use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};

use gix::ObjectId;
use gix::index::entry::Mode;
use uphold_db::snapshot::Store;
use uphold_engine::{ContentId, Finding, RepoPath, Snapshot};

use crate::disk::Disk;
use crate::git::Git;
use crate::{
    Baseline, BaselineChoice, Blame, DiskChanges, Error, Repository, Result, Watcher, create_atomically, real_path,
};

pub struct LiveTree {
    repository: Repository,
    /// Each opening of the repository. Snapshots go on reading through the earlier ones.
    opened: Vec<Weak<Git>>,
    choice: BaselineChoice,
    baseline: Option<Baseline>,
    /// The commit of the default branch that is being merged, and that the baseline includes.
    incoming: Option<ObjectId>,
    work_tree: Snapshot,
    /// Opened before `work_tree` was listed, so it can vouch for the same files.
    disk: Arc<Disk>,
    report: Arc<dyn Fn(DiskChanges) + Send + Sync>,
    watcher: Option<Watcher>,
    blame: Option<Blame>,
}

impl LiveTree {
    /// Reads a repository and starts watching it. Pass what `report` gets to [`LiveTree::update`].
    pub fn open(root: &Path, report: impl Fn(DiskChanges) + Send + Sync + 'static) -> Result<LiveTree> {
        let (repository, choice) = (Repository::discover(root)?, BaselineChoice::Head);
        repository.ensure_comparable()?;
        let (disk, work_tree, report) = (Arc::new(repository.disk()?), Snapshot::empty(), Arc::new(report));
        let opened = repository.git_if_any().into_iter().map(Arc::downgrade).collect();
        let mut tree = LiveTree {
            repository,
            opened,
            choice,
            baseline: None,
            incoming: None,
            work_tree,
            disk,
            report,
            watcher: None,
            blame: None,
        };
        tree.choose_baseline(BaselineChoice::Head, true)?;
        tree.watch();
        Ok(tree)
    }

    pub fn baseline(&self) -> Option<&Baseline> {
        self.baseline.as_ref()
    }

    /// Names the commits that added the lines which findings miss.
    pub fn blame(&mut self, findings: &mut [Finding]) {
        let base = self.baseline.as_ref().map(|baseline| baseline.commit.as_str());
        self.blame.get_or_insert_with(|| self.repository.blame()).findings(base, findings);
        self.close_packs();
    }

    pub fn work_tree(&self) -> &Snapshot {
        &self.work_tree
    }

    /// Gives files in a copy of the work tree the content, and the id, that they have in the baseline.
    pub fn revert(&self, snapshot: &mut Snapshot, paths: Vec<RepoPath>) {
        let Some(Baseline { snapshot: baseline, .. }) = self.baseline.as_ref().filter(|_| !paths.is_empty()) else {
            return;
        };
        for (path, id) in paths.iter().filter_map(|path| Some((path, baseline.id(path)?))) {
            snapshot.set_stored(path.clone(), id);
        }
        *snapshot =
            snapshot.with_store(Arc::new(Reverted { paths, baseline: baseline.clone(), disk: self.disk.clone() }));
    }

    /// Writes a deleted file back to the disk, with the baseline's bytes and mode. It never replaces a file.
    pub fn restore(&self, path: &str) -> Result<()> {
        let file = real_path(&self.repository.root().join(path));
        let failure = |cause| Error::io("restore", path)(cause);
        let Some(baseline) = self.baseline.as_ref().filter(|baseline| baseline.snapshot.id(path).is_some()) else {
            return Err(failure(io::Error::other("the baseline has no such file")));
        };
        if !file.starts_with(self.repository.root()) {
            return Err(failure(io::Error::other("a symbolic link leads its folder out of the repository")));
        }
        let git = self.repository.git("restore")?;
        let committed = git.index_of(git.commit(&baseline.commit)?)?;
        let is_executable = committed.entry_by_path(path.into()).is_some_and(|it| it.mode == Mode::FILE_EXECUTABLE);
        create_atomically(&file, &baseline.snapshot.read(path).map_err(failure)?, is_executable)
    }

    /// The latest commit in the history of both of these.
    pub fn common_commit(&self, one: &str, other: &str) -> Option<String> {
        Some(self.repository.git_if_any()?.merge_base(one, Some(other)).ok()?.to_string())
    }

    /// Where the current branch left the default one.
    pub fn branch_point(&self) -> Option<String> {
        self.repository.baseline_commit(&BaselineChoice::DefaultBranch).ok()?
    }

    /// Changes nothing when it fails.
    pub fn set_baseline(&mut self, choice: BaselineChoice) -> Result<()> {
        self.choose_baseline(choice, false)
    }

    pub fn update(&mut self, changes: &DiskChanges) -> Result<()> {
        if changes.everything {
            let repository = Repository::discover(self.repository.root())?;
            repository.ensure_comparable()?;
            let has_moved = repository.git_dirs() != self.repository.git_dirs();
            self.opened.retain(|git| git.upgrade().inspect(|git| git.forget_index()).is_some());
            self.opened.extend(repository.git_if_any().map(Arc::downgrade));
            self.repository = repository;
            self.blame = None;
            if has_moved {
                self.watch();
            }
            return self.choose_baseline(self.choice.clone(), true);
        }
        if !changes.paths.is_empty() {
            self.repository.refresh(&mut self.work_tree, &Vec::from_iter(changes.paths.iter().cloned()))?;
        }
        if changes.references { self.set_baseline(self.choice.clone()) } else { Ok(()) }
    }

    /// Unmaps git's pack files until one is needed again. They count as memory, and on Windows `git gc` cannot
    /// delete them meanwhile.
    pub fn close_packs(&self) {
        self.opened.iter().filter_map(Weak::upgrade).for_each(|git| git.close_packs());
    }

    /// Whether a file is part of the work tree, or would be once it is saved.
    pub fn covers(&self, path: &RepoPath) -> bool {
        self.work_tree.id(path).is_some()
            || self.repository.disk().and_then(|disk| disk.covers_file(path)).unwrap_or(false)
    }

    /// Whether a listed file belongs to a repository inside this folder, as it can only when the folder has no git.
    pub fn is_in_nested_repository(&self, path: &str) -> bool {
        !self.repository.is_git() && self.repository.disk().is_ok_and(|disk| disk.is_in_nested_repository(path))
    }

    fn choose_baseline(&mut self, choice: BaselineChoice, read_disk: bool) -> Result<()> {
        let commit = self.repository.baseline_commit(&choice)?;
        let incoming = self.repository.being_merged_in().filter(|_| choice == BaselineChoice::Head);
        let incoming_commit = incoming.as_ref().map(|incoming| incoming.commit);
        let has_moved = commit.as_ref() != self.baseline.as_ref().map(|baseline| &baseline.commit)
            || incoming_commit != self.incoming;
        if has_moved || read_disk {
            let mut baseline = if has_moved { self.repository.baseline(&choice)? } else { self.baseline.clone() };
            if has_moved && let (Some(baseline), Some(incoming)) = (&mut baseline, incoming) {
                baseline.snapshot = incoming.merged_into(&baseline.snapshot);
            }
            let disk = Arc::new(self.repository.disk()?);
            self.work_tree = self.repository.work_tree(baseline.as_ref().map(|baseline| &baseline.snapshot))?;
            (self.baseline, self.incoming, self.disk) = (baseline, incoming_commit, disk);
        }
        self.choice = choice;
        Ok(())
    }

    fn watch(&mut self) {
        let report = self.report.clone();
        self.watcher = Watcher::start(self.repository.clone(), move |changes| report(changes))
            .inspect_err(|error| (self.report)(DiskChanges { blind: Some(error.to_string()), ..Default::default() }))
            .ok();
    }
}

struct Reverted {
    paths: Vec<RepoPath>,
    baseline: Snapshot,
    disk: Arc<Disk>,
}

impl Store for Reverted {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        if self.paths.iter().any(|each| each == path) { self.baseline.read(path) } else { self.disk.read(path, id) }
    }

    fn ignored_in(&self, folder: &str) -> Vec<(RepoPath, ContentId)> {
        self.disk.ignored_in(folder)
    }
}
