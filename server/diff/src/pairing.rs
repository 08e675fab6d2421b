//! The one matcher: which of the new state's files and functions are which of the baseline's.

use std::hash::Hash;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use uphold_db::{FileId, NodePtr, RepoPath};
use uphold_semantic::Program;

use crate::{Splice, files, functions};

/// A file that the change touches. With both sides, it was edited, moved, or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FilePair {
    pub old: Option<FileId>,
    pub new: Option<FileId>,
}

/// A function of a changed file, whether or not the function itself changed.
///
/// Functions that have a name are paired, and so are callbacks that have a title or stand at the top level, such
/// as tests and routes. Other closures are part of the function that holds them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FunctionPair {
    pub old: Option<NodePtr>,
    pub new: Option<NodePtr>,
    /// It kept its file, its name, its very text, and the code that declares it.
    pub is_intact: bool,
}

#[derive(Default)]
pub struct Pairing {
    pub files: Vec<FilePair>,
    pub functions: Vec<FunctionPair>,
    /// Those that are in both states, and not intact, in the order of their new places.
    pub touched: Vec<(NodePtr, NodePtr)>,
    /// The old functions that seem to be gone, but were not compared with every new one, as there were too many.
    pub unexamined: Vec<NodePtr>,
    /// The files of the new state that were not parsed, since they look generated or vendored.
    pub unread: FxHashSet<FileId>,
    pub(crate) splices: OnceLock<Option<Vec<Splice>>>,
    old_files: FxHashMap<FileId, Option<FileId>>,
    new_files: FxHashMap<FileId, Option<FileId>>,
    old_functions: FxHashMap<NodePtr, Option<NodePtr>>,
    new_functions: FxHashMap<NodePtr, Option<NodePtr>>,
}

impl Pairing {
    /// Only the files that `is_read` accepts are parsed, and have their functions paired.
    pub fn new(old: &Program, new: &Program, changed: &[RepoPath], is_read: impl Fn(&FilePair) -> bool) -> Pairing {
        let files = files::pair(old, new, changed);
        let (read, unread): (Vec<_>, Vec<_>) = files.iter().copied().partition(is_read);
        let (functions, unexamined) = functions::pair(old, new, &read);
        let mut touched: Vec<_> =
            functions.iter().filter(|pair| !pair.is_intact).filter_map(|pair| pair.old.zip(pair.new)).collect();
        touched.sort_by_key(|(_, new)| *new);
        Pairing {
            old_files: partners(files.iter().map(|pair| (pair.old, pair.new))),
            new_files: partners(files.iter().map(|pair| (pair.new, pair.old))),
            old_functions: partners(functions.iter().map(|pair| (pair.old, pair.new))),
            new_functions: partners(functions.iter().map(|pair| (pair.new, pair.old))),
            files,
            functions,
            touched,
            unexamined,
            splices: OnceLock::new(),
            unread: unread.into_iter().filter_map(|pair| pair.new).collect(),
        }
    }

    /// The part of `touched` that is in a file of the new state.
    pub fn touched_in(&self, file: FileId) -> &[(NodePtr, NodePtr)] {
        let rest = &self.touched[self.touched.partition_point(|(_, new)| new.file < file)..];
        &rest[..rest.partition_point(|(_, new)| new.file == file)]
    }
}

fn partners<T: Eq + Hash>(pairs: impl ExactSizeIterator<Item = (Option<T>, Option<T>)>) -> FxHashMap<T, Option<T>> {
    let mut partners = FxHashMap::with_capacity_and_hasher(pairs.len(), FxBuildHasher);
    partners.extend(pairs.filter_map(|(own, other)| Some((own?, other))));
    partners
}

/// A change: its two programs, and how they correspond.
#[derive(Clone, Copy)]
pub struct Diff<'a> {
    /// Empty when there is no baseline.
    pub old: &'a Program,
    pub new: &'a Program,
    pub pairing: &'a Pairing,
}

impl Diff<'_> {
    /// Whether the change adds, edits or moves a file of the new state.
    pub fn touches(self, new: FileId) -> bool {
        self.pairing.new_files.contains_key(&new)
    }

    /// Whether it touches a source file, or a manifest that says where imports lead.
    pub fn touches_code(self) -> bool {
        let is_code = |side: &Program, file: Option<FileId>| {
            file.is_some_and(|it| side.language(it).is_some() || side.is_manifest(it))
        };
        self.pairing.files.iter().any(|pair| is_code(self.old, pair.old) || is_code(self.new, pair.new))
    }

    pub fn old_file(self, new: FileId) -> Option<FileId> {
        self.pairing.new_files.get(&new).copied().unwrap_or_else(|| self.old.file(self.new.path(new)))
    }

    pub fn new_file(self, old: FileId) -> Option<FileId> {
        self.pairing.old_files.get(&old).copied().unwrap_or_else(|| self.new.file(self.old.path(old)))
    }

    /// The baseline's version of a paired function, or of a module, in any file.
    pub fn old_function(self, new: NodePtr) -> Option<NodePtr> {
        let same_node = !self.touches(new.file) || new.node.0 == 0;
        let old = if same_node {
            Some(NodePtr { file: self.old_file(new.file)?, ..new })
        } else {
            *self.pairing.new_functions.get(&new)?
        };
        old.filter(|old| self.old.view().module(old.file).is_ok())
    }

    /// The new state's version of a paired function, or of a module, in any file.
    pub fn new_function(self, old: NodePtr) -> Option<NodePtr> {
        let same_node = !self.pairing.old_files.contains_key(&old.file) || old.node.0 == 0;
        let new = if same_node {
            Some(NodePtr { file: self.new_file(old.file)?, ..old })
        } else {
            *self.pairing.old_functions.get(&old)?
        };
        new.filter(|new| self.new.view().module(new.file).is_ok())
    }

    /// Whether a paired function or a module of the new state is new, or differs in more than layout.
    pub fn alters(self, new: NodePtr) -> bool {
        self.touches(new.file)
            && self
                .old_function(new)
                .is_none_or(|old| self.old.view().code(old).fingerprint() != self.new.view().code(new).fingerprint())
    }
}
