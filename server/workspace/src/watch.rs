//! Reports what changes on disk, in the work tree and among git's references.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use notify::event::ModifyKind;
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use uphold_engine::RepoPath;

use crate::Repository;
use crate::listing::{Subtrees, is_safe};
use crate::repository::relative_path;

/// Events are gathered until none has come for this long, so that a checkout is seen whole.
const QUIET: Duration = Duration::from_millis(15);
const LONGEST_BATCH: Duration = Duration::from_millis(300);

/// These systems watch a whole tree at no cost. Others pay for each folder, so ignored folders are left out there.
const WATCHES_TREES: bool = cfg!(any(target_os = "macos", windows));

#[derive(Debug, Default, PartialEq, Eq)]
pub struct DiskChanges {
    /// Files and folders that were written, made or removed.
    pub paths: BTreeSet<RepoPath>,
    /// `HEAD` or another reference may have moved.
    pub references: bool,
    /// Anything may have changed.
    pub everything: bool,
    /// Why some changes will go unseen. It is reported once.
    pub blind: Option<String>,
}

impl DiskChanges {
    pub fn add(&mut self, later: DiskChanges) {
        self.paths.extend(later.paths);
        self.references |= later.references;
        self.everything |= later.everything;
        self.blind = self.blind.take().or(later.blind);
    }
}

/// Watches until it is dropped.
pub struct Watcher(Sender<Signal>);

enum Signal {
    Event(notify::Result<Event>),
    Stop,
}

impl Watcher {
    /// Returns at once. The first report says that `everything` changed, which covers the time it took to set up.
    pub fn start(repository: Repository, report: impl Fn(DiskChanges) + Send + 'static) -> io::Result<Watcher> {
        let (sender, signals) = channel();
        let events = sender.clone();
        // Reads must not be events, or each check would cause the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let system = RecommendedWatcher::new(move |event| _ = events.send(Signal::Event(event)), config)
            .map_err(io::Error::other)?;
        let mut git_dirs = repository.git_dirs();
        if git_dirs.is_empty() {
            git_dirs.push(repository.root().join(".git"));
        }
        let watches = Watches { repository, git_dirs, system, folders: BTreeSet::new(), has_failed: false };
        thread::Builder::new().name("watcher".into()).spawn(move || watches.run(&signals, report))?;
        Ok(Watcher(sender))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.0.send(Signal::Stop);
    }
}

struct Watches {
    repository: Repository,
    /// Without git, where `git init` would put its folder.
    git_dirs: Vec<PathBuf>,
    system: RecommendedWatcher,
    folders: BTreeSet<RepoPath>,
    has_failed: bool,
}

#[derive(Default)]
struct Batch {
    changes: DiskChanges,
    /// Where folders may have come, gone, or stopped being ignored.
    rewatch: Vec<RepoPath>,
}

impl Watches {
    fn run(mut self, signals: &Receiver<Signal>, report: impl Fn(DiskChanges)) {
        let mut batch = Batch::default();
        batch.changes.everything = true;
        if WATCHES_TREES {
            let root = self.repository.root().to_owned();
            self.watch(&root, RecursiveMode::Recursive, &mut batch.changes);
        }
        loop {
            // Watches come before the report, so that a file in a new folder is either listed or seen later.
            self.rewatch(&mut batch);
            if batch.changes != DiskChanges::default() {
                report(batch.changes);
            }
            batch = Batch::default();
            let mut signal = signals.recv().ok();
            let started = Instant::now();
            while let Some(received) = signal {
                let Signal::Event(event) = received else { return };
                self.note(event, &mut batch);
                signal = (started.elapsed() < LONGEST_BATCH).then(|| signals.recv_timeout(QUIET).ok()).flatten();
            }
        }
    }

    fn note(&self, event: notify::Result<Event>, batch: &mut Batch) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            batch.changes.everything = true;
            return;
        };
        let comes_or_goes =
            matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for on_disk in &event.paths {
            if let Some(path) = self.git_dirs.iter().find_map(|folder| relative_path(folder, on_disk)) {
                match path.split('/').next().unwrap_or_default() {
                    _ if path.ends_with(".lock") => {}
                    "HEAD" | "MERGE_HEAD" | "refs" | "packed-refs" | "reftable" | "shallow"
                        if self.repository.is_git() =>
                    {
                        batch.changes.references = true;
                    }
                    "" | "index" | "config" | "info" | "HEAD" | "objects" if comes_or_goes && !path.contains('/') => {
                        batch.changes.everything = true;
                    }
                    _ => batch.changes.everything |= path == "info/exclude",
                }
            } else if let Some(path) = relative_path(self.repository.root(), on_disk) {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
                if matches!(name, ".gitignore" | ".git") {
                    batch.rewatch.push(folder.into());
                    batch.changes.paths.insert(folder.into());
                } else if is_safe(&path) {
                    if comes_or_goes && (self.folders.contains(&path) || is_folder(on_disk)) {
                        batch.rewatch.push(path.clone());
                    }
                    batch.changes.paths.insert(path);
                }
            }
        }
    }

    fn rewatch(&mut self, Batch { changes, rewatch }: &mut Batch) {
        // A folder that was removed and made again has lost its watch, though its name is still known.
        let replaced = Subtrees::of(rewatch.iter().map(RepoPath::as_str));
        if changes.everything {
            *rewatch = vec![RepoPath::default()];
            for folder in self.git_dirs.clone() {
                self.watch(&folder, RecursiveMode::NonRecursive, changes);
                for name in ["refs", "reftable", "info"] {
                    self.watch(&folder.join(name), RecursiveMode::Recursive, changes);
                }
            }
        }
        if WATCHES_TREES || rewatch.is_empty() {
            return;
        }
        // A folder or an ignore file that was written between the listing and its watch shows in the next listing.
        let mut has_grown = self.watch_below(rewatch, &replaced, changes);
        while has_grown {
            has_grown = self.watch_below(rewatch, &Subtrees::of([]), changes);
        }
    }

    /// Watches the covered folders at and below some others, and says whether any of them is new.
    fn watch_below(&mut self, tops: &[RepoPath], replaced: &Subtrees, changes: &mut DiskChanges) -> bool {
        let (root, scope) = (self.repository.root().to_owned(), Subtrees::of(tops.iter().map(RepoPath::as_str)));
        let present = tops.iter().filter(|folder| is_folder(&root.join(folder.as_str()))).cloned().collect();
        let wanted: BTreeSet<RepoPath> = match self.repository.disk().and_then(|disk| disk.covered_folders(present)) {
            Ok(folders) => folders.into_iter().collect(),
            Err(error) => {
                tracing::warn!("cannot list the folders to watch: {error}");
                return false;
            }
        };
        for folder in self.folders.extract_if(.., |folder| scope.includes(folder) && !wanted.contains(folder)) {
            _ = self.system.unwatch(&root.join(folder.as_str()));
        }
        let known = self.folders.len();
        for folder in wanted {
            if self.folders.insert(folder.clone()) || replaced.includes(&folder) {
                self.watch(&root.join(folder.as_str()), RecursiveMode::NonRecursive, changes);
            }
        }
        self.folders.len() > known
    }

    fn watch(&mut self, folder: &Path, mode: RecursiveMode, changes: &mut DiskChanges) {
        match self.system.watch(folder, mode).map_err(|error| error.kind) {
            Err(ErrorKind::MaxFilesWatch) if !std::mem::replace(&mut self.has_failed, true) => {
                changes.blind =
                    Some("the system's limit on watches is reached; raise fs.inotify.max_user_watches".into());
            }
            Err(error) => tracing::debug!(?error, "cannot watch {}", folder.display()),
            Ok(()) => {}
        }
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
