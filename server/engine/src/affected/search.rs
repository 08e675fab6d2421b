//! Follows something to the code that uses it, and on from there.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef, parallel};
use uphold_diff::Diff;
use uphold_semantic::Program;
use uphold_semantic::names::module_word;

use super::declarations::{self, ANY_NAME, Altered};
use super::uses;
use crate::RepoPath;
use crate::scope::ResolvedScope;

/// Reading this many files is never worth avoiding.
const FEW_FILES: usize = 150;

/// How far a search goes.
pub struct Bounds {
    /// About how many files must be read if the search gives up.
    whole_scope: usize,
    /// Each test, and whether other code names its file. Empty where tests are few, or are covered themselves.
    tests: FxHashMap<RepoPath, bool>,
}

impl Bounds {
    /// For contracts with these scopes in `program`, each with whether it is evaluated on about all of its files. They
    /// must agree on what is a test.
    pub fn of(program: &Program, scopes: &[(&ResolvedScope<'_>, bool)]) -> Bounds {
        let covered: FxHashSet<FileId> = scopes.iter().flat_map(|(it, _)| it.files()).collect();
        let broad = scopes.iter().filter(|(_, is_broad)| *is_broad).flat_map(|(it, _)| it.files());
        let broad = FxHashSet::from_iter(broad);
        let is_test = |file: &FileId| scopes.first().is_some_and(|(it, _)| it.is_test_file(*file));
        let (tests, others): (Vec<FileId>, Vec<FileId>) = program.sources().partition(is_test);
        let tests =
            if tests.len() > FEW_FILES && !tests.iter().any(|it| covered.contains(it)) { tests } else { Vec::new() };
        let names: Vec<SmolStr> = tests.iter().map(|&test| module_word(program.path(test))).collect();
        let are_named = if names.is_empty() { Vec::new() } else { program.view().mentioned_in_any(&names, &others) };
        let tests = tests.into_iter().map(|test| program.path(test).clone()).zip(are_named).collect();
        Bounds { whole_scope: broad.len(), tests }
    }
}

/// The files that use, at any remove, something that the change altered. `None` means that any file might.
pub fn dependents(diff: Diff<'_>, bounds: &Bounds) -> Option<BTreeSet<FileId>> {
    let pairs = &diff.pairing.files;
    if pairs.iter().any(|&pair| super::is_manifest(diff, pair)) {
        return None;
    }
    let altered = parallel::map(pairs, |&pair| declarations::altered(diff, pair));
    let (before, after): (Vec<_>, Vec<_>) = altered.into_iter().map(<(_, _)>::from).unzip();
    let (functions, names): (Vec<_>, Vec<_>) = before.into_iter().flatten().partition(|each| each.function.is_some());
    // What is found must then be evaluated, and the changed files have been parsed anyway.
    let most_files = FEW_FILES + bounds.whole_scope / 2 + pairs.len();
    let [mut old, mut new] = [diff.old, diff.new].map(|program| Search::new(program, bounds, most_files));
    // What used a function may no longer lead to it, so that first step is taken in the baseline.
    let users = old.step(&functions)?.into_iter().filter_map(|each| match each.function {
        Some(function) => Some(Altered { function: Some(diff.new_function(function)?), ..each }),
        None => Some(each),
    });
    new.found.extend(old.found.iter().filter_map(|&file| diff.new_file(file)));
    new.finish(after.into_iter().flatten().chain(names).chain(users).collect())
}

/// The files that may run any of some code, at any remove. `None` means that any file might.
pub fn runners<'a>(program: &'a Program, bounds: &Bounds, targets: &[NodeRef<'a>]) -> Option<BTreeSet<FileId>> {
    let search = Search {
        found: targets.iter().map(|it| it.file).collect(),
        ..Search::new(program, bounds, bounds.whole_scope)
    };
    search.finish(uses::altered_by(targets.iter().map(|&code| (code, ""))))
}

struct Search<'a> {
    program: &'a Program,
    bounds: &'a Bounds,
    most_files: usize,
    read: FxHashSet<FileId>,
    found: BTreeSet<FileId>,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program, bounds: &'a Bounds, most_files: usize) -> Self {
        Search { program, bounds, most_files, read: FxHashSet::default(), found: BTreeSet::new() }
    }

    fn finish(mut self, mut pending: Vec<Altered>) -> Option<BTreeSet<FileId>> {
        let mut seen = FxHashSet::default();
        while !pending.is_empty() {
            pending.retain(|each| seen.insert(each.clone()));
            pending = self.step(&pending)?;
        }
        Some(self.found)
    }

    /// Notes the files that use what is altered, and gives what that alters in turn.
    fn step(&mut self, altered: &[Altered]) -> Option<Vec<Altered>> {
        let (program, mut questions) = (self.program, Vec::new());
        for each in altered {
            let (view, files) = (program.view(), program.view().mentioning(&each.name));
            // Tests have the commonest names, and are only called by code that names their file.
            let home =
                each.function.map(|it| it.file).filter(|&file| self.bounds.tests.contains_key(program.path(file)));
            let may_use = |&&file: &&FileId| {
                self.bounds.tests.get(program.path(file)).is_none_or(|is_reachable| *is_reachable)
                    && home.is_none_or(|home| home == file || view.mentions(file, &module_word(program.path(home))))
            };
            self.found.extend(each.function.map(|function| function.file));
            for &file in files.iter().filter(may_use) {
                self.read.insert(file);
                questions.push((file, each));
            }
            if each.name == ANY_NAME || self.read.len() > self.most_files {
                return None;
            }
        }
        questions.sort_by_key(|(file, _)| *file);
        let by_file: Vec<_> = questions.chunk_by(|left, right| left.0 == right.0).collect();
        let answers = parallel::map(&by_file, |questions| {
            let (view, file) = (program.view(), questions[0].0);
            let Ok(module) = view.module(file) else { return (Some(file), Vec::new()) };
            let uses = uses::find(&view, module, questions.iter().map(|(_, altered)| *altered));
            let is_user = !uses.is_empty() || !module.node.file().errors().is_empty();
            (is_user.then_some(file), uses::altered_by(uses.into_iter()))
        });
        self.found.extend(answers.iter().filter_map(|(user, _)| *user));
        Some(answers.into_iter().flat_map(|(_, next)| next).collect())
    }
}
