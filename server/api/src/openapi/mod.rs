//! OpenAPI 3, in YAML or JSON.

mod document;
mod limits;
mod operations;
mod references;
mod schemas;
mod security;

use rustc_hash::FxHashMap;
use uphold_db::FileId;

use self::document::{Node, NodeKey};
use self::references::Documents;
use self::schemas::Parts;
use crate::model::{Interface, Place, Problem, TypeId};
use crate::source::Source;

/// Steps of work that any description may take, and that it may take for each of its nodes.
const BUDGET: usize = 1_000_000;
const BUDGET_FOR_EACH: usize = 20;

/// Whether a text has the key that starts a description. It need not parse.
pub fn may_be_root(text: &str) -> bool {
    has_version(text, "openapi") || has_version(text, "swagger")
}

/// Whether a text gives a version under a key.
pub fn has_version(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(start, _)| {
        let is_whole = !text[..start].ends_with(|it: char| it.is_alphanumeric() || "-_/.".contains(it));
        let value = text[start + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':');
        let version = value.map(|value| value.trim_start().trim_start_matches(['"', '\'']));
        is_whole && version.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
    })
}

/// Whether a text may have a reference to another file.
pub fn may_link(text: &str) -> bool {
    let is_local = |rest: &str| rest.trim_start_matches(['"', '\'', ':', ' ']).starts_with('#');
    text.split("$ref").skip(1).any(|rest| !is_local(rest))
}

/// Those of some YAML and JSON files that start a description, or did in the baseline.
pub fn roots(source: Source<'_>, files: &[FileId]) -> Vec<FileId> {
    let was_root = |file: FileId| {
        let Some(program) = source.baseline else { return false };
        let old = program.file(source.program.path(file));
        old.is_some_and(|old| may_be_root(Source { program, baseline: None }.text(old)))
    };
    let is_root =
        |file: FileId| may_be_root(source.text(file)) || (source.in_baseline(file).is_none() && was_root(file));
    files.iter().copied().filter(|&file| is_root(file)).collect()
}

pub fn prefetch(source: Source<'_>, file: FileId) {
    source.parsed::<document::Document>(file);
}

pub fn lower(source: Source<'_>, roots: &[FileId]) -> Interface {
    let documents = Documents::load(source, roots);
    let mut lowerer = Lowerer {
        source,
        documents: &documents,
        interface: Interface::default(),
        known: FxHashMap::default(),
        pending: Vec::new(),
        budget: BUDGET + BUDGET_FOR_EACH * documents.size(),
    };
    lowerer.interface.files.extend(documents.files());
    for &file in roots {
        lowerer.description(file);
    }
    lowerer.interface
}

struct Lowerer<'d> {
    source: Source<'d>,
    documents: &'d Documents<'d>,
    interface: Interface,
    /// The type of each set of schemas that apply together.
    known: FxHashMap<Vec<NodeKey>, TypeId>,
    /// Types that have an id, and no shape yet.
    pending: Vec<(TypeId, Parts<'d>)>,
    budget: usize,
}

impl<'d> Lowerer<'d> {
    fn description(&mut self, file: FileId) {
        let Some(root) = self.checked(self.documents.root(file)) else { return };
        match (root.get("openapi"), root.get("swagger")) {
            (Some(version), _) if version.text().is_some_and(|it| it.starts_with('3')) => self.operations(root),
            (Some(version), _) | (None, Some(version)) if version.text().is_some() => {
                self.interface.give_up(version.place(), "only version 3 of OpenAPI is read".to_owned());
            }
            _ if root.get("paths").is_some() => {
                self.interface.give_up(root.place(), "it does not say its version of OpenAPI".to_owned());
            }
            _ => {}
        }
        self.finish_schemas();
        if self.budget == 0 {
            self.interface.give_up(Place::new(file, 1), "its schemas combine in too many ways".to_owned());
        }
    }

    fn checked<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.interface.problems.push(problem)).ok()
    }

    fn resolve(&mut self, node: Node<'d>) -> Option<Node<'d>> {
        self.checked(self.documents.resolve(node))
    }

    /// Says whether there was enough left.
    fn spend(&mut self, work: usize) -> bool {
        self.budget = self.budget.saturating_sub(work);
        self.budget > 0
    }
}
