//! The paths of a database, and what depends on nothing but them and its manifests.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;
use uphold_syntax::languages::{Files, file_name, folder_of, is_test_path};
use uphold_syntax::{Language, Text, embedded};

use crate::manifests::is_ignored;
use crate::{Database, hash_of};
use crate::{RepoPath, Snapshot};

/// A file of one [`Database`]. The two sides of a change number their files differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The part of the repository that an import refers to. With no files, it is outside code or is missing.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Imported {
    pub files: Vec<FileId>,
    /// The names that lead from the files' top level to the module, when it is declared inside them.
    pub item: Vec<SmolStr>,
    /// It has no files although it looks like the repository's own, and nothing says that a build makes it.
    pub is_missing: bool,
}

pub(crate) struct Listing {
    /// Differs from that of every other listing.
    pub serial: u64,
    paths: Vec<RepoPath>,
    languages: Vec<Option<Language>>,
    /// Each of those once.
    present: OnceLock<Vec<Language>>,
    may_be_script: Vec<bool>,
    contract_files: Vec<FileId>,
    has_test_path: Vec<OnceLock<bool>>,
    module_names: Vec<OnceLock<Vec<SmolStr>>>,
    /// For each file, the first one in which every import means the same.
    importers: OnceLock<Vec<FileId>>,
    by_name: OnceLock<FxHashMap<SmolStr, Vec<FileId>>>,
    imports: DashMap<(FileId, SmolStr), Arc<Imported>, FxBuildHasher>,
    remembered: DashMap<SmolStr, Arc<dyn Any + Send + Sync>, FxBuildHasher>,
}

impl Listing {
    pub fn new(snapshot: &Snapshot) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let paths: Vec<RepoPath> = snapshot.files().map(|(path, _)| path.clone()).collect();
        let contracts = (0..).zip(&paths).filter(|(_, path)| path.ends_with(".contract"));
        Listing {
            serial: hash_of(NEXT.fetch_add(1, Ordering::Relaxed)),
            languages: paths.iter().map(|path| Language::of_file(path)).collect(),
            present: OnceLock::new(),
            may_be_script: paths.iter().map(|path| embedded::may_be_script(path)).collect(),
            contract_files: contracts.map(|(index, _)| FileId(index)).collect(),
            has_test_path: vec![OnceLock::new(); paths.len()],
            module_names: vec![OnceLock::new(); paths.len()],
            paths,
            importers: OnceLock::new(),
            by_name: OnceLock::new(),
            imports: DashMap::default(),
            remembered: DashMap::default(),
        }
    }

    pub fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.paths.len() as u32).map(FileId)
    }

    pub fn file(&self, path: &str) -> Option<FileId> {
        self.paths.binary_search_by(|each| each.as_str().cmp(path)).ok().map(|index| FileId(index as u32))
    }

    pub fn language(&self, file: FileId) -> Option<Language> {
        self.languages[file.index()]
    }

    /// Whether only its content can tell a file's language.
    pub fn may_be_script(&self, file: FileId) -> bool {
        self.may_be_script[file.index()]
    }

    pub fn has_test_path(&self, file: FileId) -> bool {
        *self.has_test_path[file.index()].get_or_init(|| is_test_path(&self.paths[file.index()]))
    }

    fn importer(&self, file: FileId) -> FileId {
        let importers = self.importers.get_or_init(|| {
            let mut firsts = FxHashMap::default();
            let importer = |file: FileId| match self.language(file).filter(|it| it.data().imports_by_folder) {
                Some(language) => {
                    *firsts.entry((language as usize, folder_of(&self.paths[file.index()]))).or_insert(file)
                }
                None => file,
            };
            self.files().map(importer).collect()
        });
        importers[file.index()]
    }

    pub fn contract_files(&self) -> &[FileId] {
        &self.contract_files
    }

    /// The indices of the files below a folder.
    fn below(&self, folder: &str) -> Range<usize> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.paths.partition_point(|path| path.as_str() < prefix.as_str());
        start..start + self.paths[start..].partition_point(|path| path.starts_with(&prefix))
    }

    pub fn in_folder(&self, folder: &str) -> impl Iterator<Item = FileId> {
        let name_start = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let direct = self.below(folder).filter(move |&index| !self.paths[index][name_start..].contains('/'));
        direct.map(|index| FileId(index as u32))
    }

    pub fn named(&self, name: &str) -> &[FileId] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<SmolStr, Vec<FileId>>::default();
            for file in self.files() {
                by_name.entry(file_name(&self.paths[file.index()]).into()).or_default().push(file);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Database {
    /// The languages that the names of its files show. The tables of the others need never be read.
    pub fn languages(&self) -> &[Language] {
        let is_present = |language: &Language| self.listing.languages.contains(&Some(*language));
        self.listing.present.get_or_init(|| Language::ALL.into_iter().filter(is_present).collect())
    }

    /// What the file `from` means by a module's name.
    pub fn import(&self, from: FileId, spelled: &str) -> Arc<Imported> {
        let from = self.listing.importer(from);
        let key = (from, SmolStr::from(spelled));
        let known = self.listing.imports.get(&key).map(|imported| imported.clone());
        known.unwrap_or_else(|| {
            // Most look-ups fail, so they share their answer.
            static OUTSIDE: LazyLock<Arc<Imported>> = LazyLock::new(Arc::default);
            let imported = self.resolve(from, spelled).map_or_else(|| OUTSIDE.clone(), Arc::new);
            self.listing.imports.insert(key, imported.clone());
            imported
        })
    }

    fn resolve(&self, from: FileId, spelled: &str) -> Option<Imported> {
        let (language, from) = (self.language(from)?, self.path(from));
        if let Some(target) = language.resolve_module(from, spelled, self) {
            let files = target.files.iter().filter_map(|path| self.file(path)).collect();
            return Some(Imported { files, item: target.item, is_missing: false });
        }
        let expected = language.missing_paths(from, spelled, self);
        let extension = from.rsplit('.').next().unwrap_or_default();
        let is_built =
            |path: &String| is_ignored(path, true, self) || is_ignored(&format!("{path}.{extension}"), false, self);
        (!expected.is_empty() && !expected.iter().any(is_built))
            .then(|| Imported { is_missing: true, ..Imported::default() })
    }

    /// The parts of the name that other files import a source file by.
    pub fn module_name(&self, file: FileId) -> Vec<SmolStr> {
        let name = || self.language(file).map(|it| it.module_name(self.path(file), self)).unwrap_or_default();
        self.listing.module_names[file.index()].get_or_init(name).clone()
    }

    /// Whether each import that `other`, a database with the same paths, has followed leads to the same place here,
    /// and each module that it has named has the same name.
    pub(crate) fn has_imports_of(&self, other: &Database) -> bool {
        let has_its_name = |file: FileId| {
            other.listing.module_names[file.index()].get().is_none_or(|name| *name == self.module_name(file))
        };
        self.files().all(has_its_name)
            && other.listing.imports.iter().all(|known| self.import(known.key().0, &known.key().1) == *known.value())
    }
}

impl Files for Database {
    fn exists(&self, path: &str) -> bool {
        self.file(path).is_some()
    }

    fn has_folder(&self, folder: &str) -> bool {
        !self.listing.below(folder).is_empty()
    }

    fn in_folder(&self, folder: &str) -> Vec<SmolStr> {
        Database::in_folder(self, folder).map(|file| self.path(file).clone()).collect()
    }

    fn named(&self, file_name: &str) -> Vec<SmolStr> {
        Database::named(self, file_name).iter().map(|&file| self.path(file).clone()).collect()
    }

    fn manifest(&self, path: &str) -> Option<Arc<Text>> {
        self.reader().text(self.file(path)?).ok().cloned()
    }

    fn remember(&self, key: &str, compute: &dyn Fn() -> Arc<dyn Any + Send + Sync>) -> Arc<dyn Any + Send + Sync> {
        let known = self.listing.remembered.get(key).map(|value| value.clone());
        known.unwrap_or_else(|| {
            let value = compute();
            self.listing.remembered.insert(key.into(), value.clone());
            value
        })
    }
}
