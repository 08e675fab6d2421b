//! `forbid cycle`: the folders in scope, each with its own files, do not import each other in a circle.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::names::dependencies;
use uphold_syntax::languages::folder_of;

use super::evaluator::Evaluator;
use super::imports::{counts, imports_it};
use super::violation::Violation;
use crate::scope::ResolvedScope;

/// The folders of one state. Only those that a search comes to are read.
#[derive(Clone, Copy)]
struct Folders<'f, 'a> {
    view: &'f View<'a>,
    scope: &'f ResolvedScope<'f>,
}

/// For each folder, the folder and the import that lead to it.
type Ways = BTreeMap<String, (String, NodePtr)>;

impl Folders<'_, '_> {
    fn files(self) -> Arc<BTreeMap<String, Vec<FileId>>> {
        let program = self.view.program;
        self.view.memo(("files by folder", self.scope.key()), || {
            let mut folders = BTreeMap::<String, Vec<FileId>>::new();
            for file in program.sources().filter(|&file| self.scope.lists(program.path(file))) {
                folders.entry(folder_of(program.path(file)).to_owned()).or_default().push(file);
            }
            folders
        })
    }

    /// The other folders in scope that a file imports, each with the import.
    fn imports_of_file(self, file: FileId) -> Vec<(String, NodePtr)> {
        let (program, mut found) = (self.view.program, Vec::new());
        for dependency in dependencies(self.view, file).iter().filter(|it| counts(self.view, self.scope, it)) {
            let paths = dependency.files.iter().map(|&target| program.path(target));
            let folders = paths.filter(|path| self.scope.lists(path)).map(|path| folder_of(path));
            let others = folders.filter(|folder| *folder != folder_of(program.path(file)));
            found.extend(others.map(|folder| (folder.to_owned(), dependency.at)));
        }
        // The names of one statement are one import.
        found.dedup_by_key(|(folder, at)| (folder.clone(), self.view.code(*at).line()));
        found
    }

    fn imports(self, folder: &str) -> Arc<BTreeMap<String, NodePtr>> {
        self.view.memo(("folder's imports", self.scope.key(), folder), || {
            let files = self.files().get(folder).cloned().unwrap_or_default();
            self.view.prefetch(&files);
            files.into_iter().flat_map(|file| self.imports_of_file(file)).rev().collect()
        })
    }

    /// The shortest ways from a folder to all that it depends on.
    fn ways_from(self, start: &str) -> Arc<Ways> {
        self.view.memo(("ways from a folder", self.scope.key(), start), || {
            let (mut ways, mut pending) = (Ways::new(), VecDeque::from([start.to_owned()]));
            while let Some(folder) = pending.pop_front() {
                for (next, &import) in self.imports(&folder).iter() {
                    if next != start && !ways.contains_key(next) {
                        ways.insert(next.clone(), (folder.clone(), import));
                        pending.push_back(next.clone());
                    }
                }
            }
            ways
        })
    }
}

pub(super) fn violations<'a>(
    evaluator: &Evaluator<'a>,
    view: &View<'a>,
    index: usize,
    module: NodeRef<'a>,
) -> Vec<Violation> {
    let (now, own) = (Folders { view, scope: &evaluator.scope }, folder_of(module.path));
    // A circle that the change closes is the fault of the import that it adds, and not of those that were there.
    let was_harmless = |target: &str| {
        let Some(diff) = evaluator.diff else { return false };
        let before = Folders { view: &diff.old.view(), scope: &evaluator.scope };
        before.imports(own).contains_key(target) && !before.ways_from(target).contains_key(own)
    };
    let violation = |(target, import): (String, NodePtr)| {
        let ways = now.ways_from(&target);
        let mut way_back = Vec::from_iter(std::iter::successors(ways.get(own), |(folder, _)| ways.get(folder)));
        if way_back.is_empty() || was_harmless(&target) {
            return None;
        }
        way_back.reverse();
        let circle = [own].into_iter().chain(way_back.iter().map(|(folder, _)| folder.as_str())).chain([own]);
        let circle = Vec::from_iter(circle.map(|folder| format!("{}/", if folder.is_empty() { "." } else { folder })));
        let at = view.code(import);
        let mut finding = evaluator.finding(
            Some(&evaluator.contract.clauses[index]),
            at.location(),
            format!("this import closes a circle: {}", circle.join(" → ")),
            "move what both need to a folder that imports neither".to_owned(),
        );
        finding.related.extend(way_back.iter().map(|(_, import)| imports_it(view.code(*import))));
        Some(Violation { fingerprint: hash_of(&target), ..Violation::new(Some(index), finding, module, at) })
    };
    now.imports_of_file(module.file).into_iter().filter_map(violation).collect()
}
