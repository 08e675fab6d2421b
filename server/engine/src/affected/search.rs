//! Follows something to the code that uses it, and on from there.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef, parallel};
use uphold_diff::Diff;
use uphold_semantic::Program;
use uphold_semantic::names::module_word;
use uphold_syntax::Kind;

use super::declarations::{self, ANY_NAME, Altered};
use super::uses::{self, Calls};

use crate::scope::ResolvedScope;
use crate::{Language, RepoPath};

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
    let languages = || pairs.iter().flat_map(|&pair| super::languages(diff, pair)).flatten();
    let [mut old, mut new] = [diff.old, diff.new].map(|program| Search::new(program, bounds, most_files, languages()));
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
        ..Search::new(program, bounds, bounds.whole_scope, targets.iter().map(|it| it.language()))
    };
    search.finish(uses::altered_by(targets.iter().map(|&code| (code, ""))))
}

/// The units that may run some code, nearest first, as far as a fixed amount of work goes.
#[derive(Default, Clone)]
pub struct Runners {
    pub units: BTreeSet<NodePtr>,
    pub is_cut_short: bool,
}

pub fn nearest_runners<'a>(program: &'a Program, bounds: &Bounds, targets: &[NodeRef<'a>], calls: Calls) -> Runners {
    const MOST_FUNCTIONS: usize = 250;
    const MOST_FILES: usize = 500;
    let (view, languages) = (program.view(), targets.iter().map(|it| it.language()));
    let mut search = Search { calls, ..Search::new(program, bounds, MOST_FILES, languages) };
    let mut runners = Runners { units: targets.iter().map(|it| it.unit().ptr()).collect(), is_cut_short: false };
    let (mut functions, mut is_first_step) = (0, true);
    let (mut pending, mut seen) = (uses::altered_by(targets.iter().map(|&code| (code, ""))), FxHashSet::default());
    while !pending.is_empty() {
        pending.retain(|each| seen.insert(each.clone()));
        runners.units.extend(pending.iter().filter_map(|each| each.function).map(|it| view.code(it).unit().ptr()));
        let mut questions = Vec::new();
        for each in &pending {
            let files = search.files_that_may_use(each);
            if search.read.len() + files.iter().filter(|file| !search.read.contains(file)).count() > MOST_FILES {
                runners.is_cut_short = true;
                continue;
            }
            search.read.extend(&files);
            questions.extend(files.into_iter().map(|file| (file, each)));
        }
        let mut next = Vec::new();
        for answer in search.ask(questions) {
            if functions > MOST_FUNCTIONS && !is_first_step {
                return Runners { is_cut_short: true, ..runners };
            }
            let added = answer.users.into_iter().filter(|&unit| runners.units.insert(unit));
            functions += added.filter(|&unit| view.code(unit).is(Kind::Function)).count();
            next.extend(answer.altered);
        }
        (pending, is_first_step) = (next, false);
    }
    runners
}

struct Search<'a> {
    program: &'a Program,
    bounds: &'a Bounds,
    most_files: usize,
    /// Those of the code at which it starts. No other code can name that.
    languages: FxHashSet<Language>,
    calls: Calls,
    read: FxHashSet<FileId>,
    found: BTreeSet<FileId>,
}

/// What one file does with the things that it was asked about.
struct Answer {
    file: FileId,
    /// Whether it does not parse, and so may use them unseen.
    is_unread: bool,
    /// The units that use them.
    users: Vec<NodePtr>,
    altered: Vec<Altered>,
}

impl<'a> Search<'a> {
    fn new(
        program: &'a Program,
        bounds: &'a Bounds,
        most_files: usize,
        languages: impl IntoIterator<Item = Language>,
    ) -> Self {
        let (languages, (read, found)) = (languages.into_iter().collect(), Default::default());
        Search { program, bounds, most_files, languages, calls: Calls::AlsoGuessed, read, found }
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
        let mut questions = Vec::new();
        for each in altered {
            let files = self.files_that_may_use(each);
            self.found.extend(each.function.map(|function| function.file));
            self.read.extend(&files);
            questions.extend(files.into_iter().map(|file| (file, each)));
            if each.name == ANY_NAME || self.read.len() > self.most_files {
                return None;
            }
        }
        let answers = self.ask(questions);
        self.found.extend(answers.iter().filter(|it| it.is_unread || !it.users.is_empty()).map(|it| it.file));
        Some(answers.into_iter().flat_map(|answer| answer.altered).collect())
    }

    fn files_that_may_use(&self, altered: &Altered) -> Vec<FileId> {
        let (program, view, tests) = (self.program, self.program.view(), &self.bounds.tests);
        // Tests have the commonest names, and are only called by code that names their file.
        let home = altered.function.map(|it| it.file).filter(|&file| tests.contains_key(program.path(file)));
        let is_peer = |other| self.languages.iter().any(|own| own.interoperates_with(other));
        let may_use = |&file: &FileId| {
            program.language(file).is_some_and(is_peer)
                && tests.get(program.path(file)).is_none_or(|is_reachable| *is_reachable)
                && home.is_none_or(|home| home == file || view.mentions(file, &module_word(program.path(home))))
        };
        view.mentioning(&altered.name).iter().copied().filter(may_use).collect()
    }

    fn ask(&self, mut questions: Vec<(FileId, &Altered)>) -> Vec<Answer> {
        questions.sort_by_key(|(file, _)| *file);
        let by_file: Vec<_> = questions.chunk_by(|left, right| left.0 == right.0).collect();
        parallel::map(&by_file, |questions| {
            let (view, file) = (self.program.view(), questions[0].0);
            let altered = questions.iter().map(|(_, altered)| *altered);
            let uses = view.module(file).map(|it| uses::find(&view, it, altered, self.calls)).unwrap_or_default();
            let users = uses.iter().map(|(code, _)| code.unit().ptr()).collect();
            Answer { file, is_unread: !view.is_sound(file), users, altered: uses::altered_by(uses.into_iter()) }
        })
    }
}
