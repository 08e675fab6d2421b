//! One state of the repository, with everything that has been worked out about it so far.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use uphold_syntax::Language;

use crate::content::Content;
use crate::listing::Listing;
use crate::memo::{Input, Memo, Versions};
use crate::sieve::Sieve;
use crate::words::{Word, Words};
use crate::{ContentId, FileId, Reader, RepoPath, Snapshot, parallel};

/// With more edited files than this, starting afresh is cheaper than finding out which results survive.
const MAX_INCREMENTAL_FILES: usize = 64;
/// Building a sieve costs about as much as this many searches of every file.
const SEARCHES_WITHOUT_A_SIEVE: usize = 48;

/// Files are read and parsed when they are first needed. Look at a database through a [`Reader`].
pub struct Database {
    pub(crate) snapshot: Snapshot,
    pub(crate) listing: Arc<Listing>,
    pub(crate) contents: Vec<Arc<Content>>,
    pub(crate) versions: Versions,
    pub(crate) memo: Arc<Memo>,
    /// Shared by the versions that have the same paths.
    searches: Arc<Searches>,
    /// The files whose content is not what the sieve knows.
    unsieved: OnceLock<Vec<FileId>>,
}

#[derive(Default)]
struct Searches {
    count: AtomicUsize,
    sieve: OnceLock<Sieve>,
}

impl Database {
    /// Takes over what `previous`, an earlier version of this state, and `sibling`, the other side of the change,
    /// know about the files that they share with `snapshot`.
    pub fn new(snapshot: &Snapshot, previous: Option<&Database>, sibling: Option<&Database>) -> Database {
        previous.and_then(|previous| previous.edited(snapshot)).unwrap_or_else(|| {
            let listing = Listing::new(snapshot);
            let mut donors = [previous, sibling].map(|donor| donor.into_iter().flat_map(Database::entries).peekable());
            let contents = snapshot.files().map(|(path, id)| {
                let known = donors.iter_mut().filter_map(|donor| {
                    while donor.next_if(|(each, _)| *each < path).is_some() {}
                    donor.next_if(|(each, _)| *each == path).filter(|(_, content)| content.id == id)
                });
                known.map(|(_, content)| content.clone()).next().unwrap_or_else(|| Arc::new(Content::new(id, None)))
            });
            Database {
                snapshot: snapshot.clone(),
                contents: contents.collect(),
                listing: Arc::new(listing),
                versions: Versions::default(),
                memo: Arc::default(),
                searches: Arc::default(),
                unsieved: OnceLock::new(),
            }
        })
    }

    /// The database for a snapshot that has the same paths. It keeps this one's results, unless imports lead elsewhere.
    fn edited(&self, snapshot: &Snapshot) -> Option<Database> {
        if self.snapshot.links() != snapshot.links() {
            return None;
        }
        let edits: Vec<(FileId, ContentId)> = self
            .snapshot
            .differences(snapshot)
            .iter()
            .map(|path| Some((self.file(path)?, snapshot.id(path)?)))
            .collect::<Option<_>>()
            .filter(|edits: &Vec<_>| edits.len() <= MAX_INCREMENTAL_FILES)?;
        let mut next = Database {
            snapshot: snapshot.clone(),
            listing: self.listing.clone(),
            contents: self.contents.clone(),
            versions: self.versions.clone(),
            memo: self.memo.clone(),
            searches: self.searches.clone(),
            unsieved: OnceLock::new(),
        };
        next.memo.trim();
        for &(file, id) in &edits {
            let (path, old) = (self.path(file), &self.contents[file.index()]);
            let new = Arc::new(Content::new(id, Some(old)));
            next.versions.toggle(self.input(file), (file, old.id));
            next.versions.toggle(self.input(file), (file, id));
            if self.language(file).is_some() {
                match old.known_words() {
                    Some(words) => {
                        let changed = words.symmetric_difference(new.words_after(old, snapshot, path));
                        changed.for_each(|word| next.versions.toggle(Input::Word(word), (file, word)));
                    }
                    // Nothing has searched this file, so no result rests on its words; but later ones must not
                    // be mistaken for results about the old database.
                    None => next.versions.toggle(Input::Search, (file, old.id, id)),
                }
            }
            next.contents[file.index()] = new;
            // A script's first line has changed, and with it the list of source files.
            if next.language(file) != self.language(file) {
                return None;
            }
        }
        if edits.iter().any(|&(file, _)| self.is_manifest(file) || next.is_manifest(file)) {
            next.listing = Arc::new(Listing::new(snapshot));
            // The table is a copy, because imports that are followed later may resolve differently in the two.
            next.memo = Arc::new(if next.has_imports_of(self) { Memo::clone(&self.memo) } else { Memo::default() });
        }
        Some(next)
    }

    /// It goes by the path alone, so it is the same in all versions of a database.
    pub(crate) fn input(&self, file: FileId) -> Input {
        match self.listing.language(file).is_some() || self.listing.may_be_script(file) {
            true => Input::Source(file),
            false if self.contract_files().contains(&file) => Input::Contracts,
            false => Input::Data(file),
        }
    }

    pub(crate) fn words(&self, file: FileId) -> &Words {
        self.contents[file.index()].words(&self.snapshot, self.path(file))
    }

    /// The source files that have a word. `index` reads the words of all of them.
    pub(crate) fn search(&self, word: Word, index: impl FnOnce()) -> Vec<FileId> {
        let has_it = |file: &FileId| self.words(*file).contains(word);
        if self.searches.sieve.get().is_none() {
            index();
            if self.searches.count.fetch_add(1, Ordering::Relaxed) < SEARCHES_WITHOUT_A_SIEVE {
                return self.sources().filter(has_it).collect();
            }
        }
        let files = || self.sources().map(|file| (file, self.content_id(file))).collect();
        let sieve = self.searches.sieve.get_or_init(|| Sieve::new(files(), |file| self.words(file)));
        let differs = |&(file, id): &(FileId, ContentId)| (self.content_id(file) != id).then_some(file);
        let unsieved = self.unsieved.get_or_init(|| sieve.files.iter().filter_map(differs).collect());
        let mut found: Vec<FileId> = sieve.candidates(word).chain(unsieved.iter().copied()).filter(has_it).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn entries(&self) -> impl Iterator<Item = (&RepoPath, &Arc<Content>)> {
        self.listing.paths().iter().zip(&self.contents)
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Every file, in the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        self.listing.files()
    }

    /// The files in a language that Uphold reads.
    pub fn sources(&self) -> impl Iterator<Item = FileId> {
        self.files().filter(|&file| self.language(file).is_some())
    }

    pub fn file(&self, path: &str) -> Option<FileId> {
        self.listing.file(path)
    }

    pub fn path(&self, file: FileId) -> &RepoPath {
        &self.listing.paths()[file.index()]
    }

    /// Whether an id, which may be of another state, means the file at a path in this one.
    pub fn holds(&self, file: FileId, path: &str) -> bool {
        self.listing.paths().get(file.index()).is_some_and(|own| own == path)
    }

    pub fn language(&self, file: FileId) -> Option<Language> {
        let script = || self.contents[file.index()].script_language(&self.snapshot, self.path(file));
        self.listing.language(file).or_else(|| self.listing.may_be_script(file).then(script)?)
    }

    /// Whether a file is a test by its language's conventions.
    pub fn has_test_path(&self, file: FileId) -> bool {
        self.listing.has_test_path(file)
    }

    pub fn content_id(&self, file: FileId) -> ContentId {
        self.contents[file.index()].id
    }

    /// The files directly in a folder.
    pub fn in_folder(&self, folder: &str) -> impl Iterator<Item = FileId> {
        self.listing.in_folder(folder)
    }

    /// The files that have this name, in any folder.
    pub fn named(&self, file_name: &str) -> &[FileId] {
        self.listing.named(file_name)
    }

    pub fn contract_files(&self) -> &[FileId] {
        self.listing.contract_files()
    }

    /// Whether a file that this database lists had changed or gone by the time that it was read.
    pub fn has_missed_a_file(&self, still_listed_in: &Snapshot) -> bool {
        self.entries().any(|(path, content)| content.was_missed() && still_listed_in.id(path) == Some(content.id))
    }

    /// Equal for two databases only if they hold the same files.
    pub fn identity(&self) -> u64 {
        self.listing.serial ^ self.versions.total()
    }
}

/// Parses the versions of a change's files. In a small change they keep their syntax trees, since their comments and
/// tokens will be wanted. A tree takes about a megabyte, so in a large one those that are wanted are parsed again.
pub fn parse_changed<D: Deref<Target = Database> + Sync>(files: &[(&D, FileId)]) {
    const MOST_TREES: usize = 100;
    parallel::for_each(files, |&(database, file)| {
        if files.len() <= MOST_TREES {
            database.contents[file.index()].keep_tree();
        }
        _ = database.reader().module(file);
    });
}
