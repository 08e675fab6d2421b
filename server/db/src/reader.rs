//! Reading a database, in a way that records what was read.

use std::any::Any;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_syntax::{Kind, Language, Text};

use crate::memo::{Input, Reads};
use crate::words::{Word, Words};
use crate::{Database, FileId, NodePtr, NodeRef, Unexamined, hash_of};
use crate::{interruption, parallel};

/// One thread's access to a [`Database`]. Readers are cheap: make one for each task.
pub struct Reader<'a> {
    pub database: &'a Database,
    reads: RefCell<Reads>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(database: &'a Database) -> Self {
        Reader { database, reads: RefCell::default() }
    }

    fn read(&self, input: Input) {
        self.reads.borrow_mut().insert(input);
    }

    pub fn text(&self, file: FileId) -> Result<&'a Arc<Text>, &'a Unexamined> {
        self.read(self.database.input(file));
        self.database.contents[file.index()].text(&self.database.snapshot, self.database.path(file))
    }

    /// The root of a file's neutral tree.
    pub fn module(&self, file: FileId) -> Result<NodeRef<'a>, &'a Unexamined> {
        self.read(self.database.input(file));
        let path = self.database.path(file);
        if !self.database.contents[file.index()].is_parsed() {
            interruption::leave_if_cancelled();
        }
        let parsed = self.database.contents[file.index()].parsed(&self.database.snapshot, path)?;
        Ok(NodeRef { file, path, outline: &parsed.outline, node: parsed.source.root() })
    }

    /// Whether a file can be examined and has no syntax error, so that it hides nothing.
    pub fn is_sound(&self, file: FileId) -> bool {
        self.module(file).is_ok_and(|module| module.node.file().errors().is_empty())
    }

    pub fn code(&self, place: NodePtr) -> NodeRef<'a> {
        self.module(place.file).expect("a place comes from a file that was parsed").at_id(place.node)
    }

    /// Whether a name may occur in a file, even in a comment. Much cheaper than parsing it.
    pub fn mentions(&self, file: FileId, name: &str) -> bool {
        self.read(Input::Word(Word::of(name)));
        self.read(Input::Search);
        self.database.words(file).contains(Word::of(name))
    }

    /// The same, for a computation that reads the file anyway. It is not disturbed by the word's use elsewhere.
    pub fn has_word(&self, file: FileId, name: &str) -> bool {
        self.read(self.database.input(file));
        self.database.words(file).contains(Word::of(name))
    }

    /// Why a file mentions nothing, if that is because it has no text.
    pub fn why_unsearched(&self, file: FileId) -> Option<&'a Unexamined> {
        if *self.database.words(file) == Words::default() { self.text(file).err() } else { None }
    }

    /// Whether a name may occur in a file as the member of something. The file is not parsed for it.
    pub fn mentions_as_member(&self, file: FileId, name: &str) -> bool {
        let selected = || self.text(file).map(|text| Words::selected_in(text.as_str())).unwrap_or_default();
        self.memo(("selected words", file), selected).contains(Word::of(name))
    }

    /// The source files in which a name may occur. The first call reads every source file.
    pub fn mentioning(&self, name: &str) -> Arc<Vec<FileId>> {
        let (word, database) = (Word::of(name), self.database);
        self.memo(("mentioning", word), || {
            self.read(Input::Word(word));
            self.read(Input::Search);
            database.search(word, || self.index(&database.sources().collect::<Vec<_>>()))
        })
    }

    /// The same among the files of some languages. Where those are few, the others are not read.
    pub fn mentioning_in(&self, name: &str, is_wanted: impl Fn(Language) -> bool) -> Vec<FileId> {
        let database = self.database;
        let is_listed = |file: &FileId| database.language(*file).is_some_and(&is_wanted);
        let wanted = Vec::from_iter(database.languages().iter().filter(|it| is_wanted(**it)));
        let few = self.memo(("few files in", wanted), || {
            let files = Vec::from_iter(database.sources().filter(is_listed));
            (files.len() * 4 < database.sources().count()).then_some(files)
        });
        let Some(files) = &*few else { return self.mentioning(name).iter().copied().filter(is_listed).collect() };
        self.index(files);
        files.iter().copied().filter(|&file| self.mentions(file, name)).collect()
    }

    /// For each of many names, whether it may occur in any of some source files.
    pub fn mentioned_in_any(&self, names: &[SmolStr], files: &[FileId]) -> Vec<bool> {
        let words: Vec<Word> = names.iter().map(|name| Word::of(name)).collect();
        words.iter().for_each(|&word| self.read(Input::Word(word)));
        self.read(Input::Search);
        self.index(files);
        let mut absent: FxHashSet<Word> = words.iter().copied().collect();
        for &file in files {
            interruption::leave_if_cancelled();
            self.database.words(file).iter().for_each(|word| _ = absent.remove(&word));
        }
        words.iter().map(|word| !absent.contains(word)).collect()
    }

    /// Reads the words of source files on all cores, ahead of a loop that will ask what they mention.
    pub fn index(&self, files: &[FileId]) {
        let database = self.database;
        let is_unread = |file: &FileId| {
            database.language(*file).is_some() && database.contents[file.index()].known_words().is_none()
        };
        let unread: Vec<FileId> = files.iter().copied().filter(is_unread).collect();
        interruption::before_indexing(unread.len());
        parallel::for_each(&unread, |&file| _ = database.words(file));
    }

    /// Parses files on all cores, ahead of a loop that will need them.
    pub fn prefetch(&self, files: &[FileId]) {
        let database = self.database;
        let mut unparsed: Vec<FileId> =
            files.iter().copied().filter(|file| !database.contents[file.index()].is_parsed()).collect();
        // The large ones go first, so that the cores finish together. Their words tell their size without a read.
        let size = |file: &FileId| database.contents[file.index()].known_words().map(|words| words.iter().len());
        // Another thread may read more words meanwhile, so each key is taken once.
        unparsed.sort_by_cached_key(|file| Reverse(size(file)));
        parallel::for_each(&unparsed, |&file| _ = database.reader().module(file));
    }

    /// Computes a value once for as long as what `compute` reads through this reader stays the same.
    ///
    /// `key` must hold everything else that the value depends on. A [`NodeRef`] from outside the closure does not
    /// count as read: fetch it again with [`Self::code`].
    pub fn memo<V: Any + Send + Sync>(&self, key: impl Hash, compute: impl FnOnce() -> V) -> Arc<V> {
        let key = hash_of(key);
        self.recall(key).unwrap_or_else(|| {
            let (value, reads) = self.tracked(|| Arc::new(compute()));
            self.store(key, value.clone(), reads);
            value
        })
    }

    /// Computes a fact about a function, which must hold no position. A hasty check takes the last one instead, if the
    /// function reads as it did then. So a keystroke costs what one function does, and not what its file does.
    pub fn latest<V: Any + Send + Sync>(
        &self,
        fact: &str,
        function: NodeRef<'_>,
        compute: impl FnOnce() -> V,
    ) -> Arc<V> {
        if !function.is(Kind::Function) || !self.database.contents[function.file.index()].is_edited() {
            return Arc::new(compute());
        }
        let key = hash_of(("latest", fact, function.file, function.fingerprint()));
        if let Some(last) = interruption::is_hasty().then(|| self.recall(key)).flatten() {
            self.read(Input::Outdated);
            return last;
        }
        let value = Arc::new(compute());
        self.store(key, value.clone(), Reads::default());
        value
    }

    /// `None` when the check is provisional and `work` would have to wait for the index. The next check does it all.
    pub fn if_at_hand<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let value = interruption::postponable(work);
        if value.is_none() {
            self.read(Input::Outdated);
        }
        value
    }

    /// `None` in a hasty check, for work that searches the repository. The next check does it.
    pub fn unless_hasty<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if interruption::is_hasty() {
            self.read(Input::Outdated);
            return None;
        }
        Some(work())
    }

    pub fn recall<V: Any + Send + Sync>(&self, key: u64) -> Option<Arc<V>> {
        self.database.memo.get(key, &self.database.versions, &mut self.reads.borrow_mut())
    }

    pub fn store<V: Any + Send + Sync>(&self, key: u64, value: Arc<V>, reads: Reads) {
        self.database.memo.insert(key, value, &reads, &self.database.versions);
    }

    /// Runs `compute`, and tells what it read.
    pub fn tracked<T>(&self, compute: impl FnOnce() -> T) -> (T, Reads) {
        /// Gives the reader its earlier reads back, also when `compute` is interrupted.
        struct Restore<'v>(&'v RefCell<Reads>, Reads);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.borrow_mut().extend(&self.1);
            }
        }
        interruption::leave_if_cancelled();
        let _outer = Restore(&self.reads, self.reads.take());
        let value = compute();
        let inner = *self.reads.borrow();
        (value, inner)
    }
}
