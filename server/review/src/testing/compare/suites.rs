//! The tests of the changed files: which old one is which new one, and which of them the change altered.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_contract::Glob;
use uphold_db::NodeRef;
use uphold_diff::{Features, Matching};
use uphold_syntax::ast::{self, function, shape};
use uphold_syntax::{Flags, Kind, Node};

use crate::context::{ChangedFile, Context};
use crate::testing::model::Outcome;
use crate::testing::model::discover::{Test, is_shared, tests_in};
use crate::testing::model::names::data;
use crate::testing::model::term::mix;
use crate::testing::run::{Runner, run};

/// How alike the bodies of two tests must be, by what else speaks for their being one.
const ALIKE_WITH_SAME_NAME: f32 = 0.4;
const ALIKE_WITH_SIMILAR_NAME: f32 = 0.6;
const ALIKE_WITH_ANY_NAME: f32 = 0.9;
const SIMILAR_NAME: f64 = 0.75;

pub struct Entry<'a> {
    pub test: Test<'a>,
    /// Its position in [`Context::files`].
    pub file: usize,
    /// Its position among the tests of the other state.
    pub partner: Option<usize>,
    /// It is added, removed or edited, or something that it uses is.
    pub is_altered: bool,
    /// A helper, table or constant that it uses is edited.
    pub uses_altered: bool,
    outcome: OnceCell<Outcome<'a>>,
    features: OnceCell<Features>,
}

pub struct Suites<'c, 'a> {
    context: &'c Context<'a>,
    old_runner: Runner<'c, 'a>,
    new_runner: Runner<'c, 'a>,
    /// The new tests by [`Entry::copy_key`].
    copies: OnceCell<FxHashSet<u64>>,
    pub olds: Vec<Entry<'a>>,
    pub news: Vec<Entry<'a>>,
}

impl<'a> Entry<'a> {
    fn new(test: Test<'a>, file: usize) -> Self {
        Entry {
            test,
            file,
            partner: None,
            is_altered: true,
            uses_altered: false,
            outcome: OnceCell::new(),
            features: OnceCell::new(),
        }
    }

    pub fn is_broken(&self) -> bool {
        self.test.code.is_broken()
    }

    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| self.test.function.map(Features::of_function).unwrap_or_default())
    }

    /// Equal for tests that differ only in names and marks.
    fn body(&self) -> Option<u64> {
        match self.test.function {
            Some(function) => Some(shape(function::body(function.node)?, function.outline)),
            None => Some(mix(self.test.code.children().skip(2).map(Node::fingerprint).collect::<Vec<_>>())),
        }
    }

    /// Equal for tests that differ only in names.
    fn marked_body(&self) -> Option<(u64, u64)> {
        Some((self.body()?, self.test.code.children().next()?.fingerprint()))
    }

    /// Equal for tests of one suite that are copies of each other.
    fn copy_key(&self) -> u64 {
        mix((self.file, &self.test.suites, self.test.code.size(), self.marked_body()))
    }

    /// Equal for tests with the same values, if they have enough to tell by.
    fn literals(&self) -> Option<u64> {
        let nodes = self.test.function?.descendants().filter(|it| matches!(it.kind(), Kind::String | Kind::Number));
        let literals: Vec<&str> = nodes.map(Node::text).collect();
        let structure =
            || self.test.function.map(|function| function.descendants().map(Node::kind).collect::<Vec<_>>());
        match literals.len() {
            0 => None,
            1 => Some(mix((literals, structure()))),
            _ => Some(mix(literals)),
        }
    }
}

impl<'c, 'a> Suites<'c, 'a> {
    pub fn of(context: &'c Context<'a>) -> Self {
        let mut suites = Suites {
            context,
            old_runner: Runner::of_baseline(context),
            new_runner: Runner::of_new_state(context),
            copies: OnceCell::new(),
            olds: Vec::new(),
            news: Vec::new(),
        };
        for (index, file) in context.files.iter().enumerate() {
            suites.olds.extend(entries(context, index, file.old_module()));
            if !leaves_the_collection(file) {
                suites.news.extend(entries(context, index, file.new_module()));
            }
        }
        suites.pair();
        suites.mark_unaltered();
        suites.add_shared_helpers();
        suites
    }

    pub fn old_outcome<'e>(&self, entry: &'e Entry<'a>) -> &'e Outcome<'a> {
        entry.outcome.get_or_init(|| run(&entry.test, &self.old_runner))
    }

    pub fn new_outcome<'e>(&self, entry: &'e Entry<'a>) -> &'e Outcome<'a> {
        entry.outcome.get_or_init(|| run(&entry.test, &self.new_runner))
    }

    /// Whether a copy of an old test remains beside it.
    pub fn has_twin(&self, old: &Entry<'a>) -> bool {
        self.copies.get_or_init(|| self.news.iter().map(Entry::copy_key).collect()).contains(&old.copy_key())
    }

    fn pair(&mut self) {
        let (olds, news) = (&self.olds, &self.news);
        let keys: [fn(&Entry<'a>) -> Option<u64>; 6] = [
            |each| Some(mix((each.file, &each.test.suites, each.test.code.fingerprint()))),
            |each| Some(mix((each.test.name, each.body()?))),
            |each| Some(mix((each.file, &each.test.suites, each.test.name, each.test.is_redefinition))),
            |each| Some(mix((each.file, each.marked_body()?))),
            |each| each.marked_body().map(mix),
            |each| Some(mix((each.file, each.literals()?))),
        ];
        let mut matching = Matching::new(olds.len(), news.len());
        for key in keys {
            matching.by_key(|index| key(&olds[index]), |index| key(&news[index]));
        }
        matching.by_score(|old, new| {
            let (old, new) = (&olds[old], &news[new]);
            let successor = || self.context.diff.new_function(old.test.function?.ptr());
            let needed = match old.test.name == new.test.name {
                _ if new.test.is_redefinition => return None,
                true => ALIKE_WITH_SAME_NAME,
                false if successor()? != new.test.function?.ptr() => return None,
                false if strsim::sorensen_dice(old.test.name, new.test.name) >= SIMILAR_NAME => ALIKE_WITH_SIMILAR_NAME,
                false => ALIKE_WITH_ANY_NAME,
            };
            let score = old.features().similarity(new.features());
            (score >= needed).then_some(score - needed)
        });
        for (old, new) in matching.pairs().filter_map(|(old, new)| old.zip(new)) {
            (self.olds[old].partner, self.news[new].partner) = (Some(new), Some(old));
        }
    }

    /// The edited functions of files that only support tests. The tests that use them need not be in the change.
    fn add_shared_helpers(&mut self) {
        let context = self.context;
        for unit in context.functions.iter().filter(|unit| unit.is_test) {
            let Some((old, new)) = unit.old.zip(unit.new).filter(|(_, new)| function::is_unit(new.node)) else {
                continue;
            };
            let Some(file) = context.files.iter().position(|file| file.path == new.path) else { continue };
            if !self.olds.iter().chain(&self.news).any(|entry| entry.file == file && !entry.test.is_helper()) {
                let partners = (Some(self.news.len()), Some(self.olds.len()));
                self.olds.push(Entry { partner: partners.0, ..Entry::new(Test::of_helper(old), file) });
                self.news.push(Entry { partner: partners.1, ..Entry::new(Test::of_helper(new), file) });
            }
        }
    }

    fn mark_unaltered(&mut self) {
        let changed = self.changed_names();
        let mut is_touched = FxHashMap::<Node<'a>, bool>::default();
        for old in &mut self.olds {
            let Some(new) = old.partner.map(|index| &mut self.news[index]) else { continue };
            let test = &new.test;
            // A table may be in a loop or a suite around the test.
            let is_used_around = |outer: Node<'a>| {
                let mut around = outer.children().filter(|part| !test.has_tests_in(*part) && !is_shared(*part));
                *is_touched.entry(outer).or_insert_with(|| around.any(|part| mentions(part, &changed)))
            };
            let uses_changed = !changed.is_empty()
                && (mentions(test.code.node, &changed) || test.code.ancestors().any(is_used_around));
            let is_altered = uses_changed || old.test.signature != test.signature;
            (old.is_altered, new.is_altered, new.uses_altered) = (is_altered, is_altered, uses_changed);
        }
    }

    /// The shared constants, tables and helpers of test code that the change altered, or that use one which it did.
    fn changed_names(&self) -> FxHashSet<&'a str> {
        let mut balance = FxHashMap::<(&str, u64), i32>::default();
        let mut current = Vec::new();
        for (index, file) in self.context.files.iter().enumerate() {
            for (version, entries, sign) in [(file.old, &self.olds, -1), (file.new, &self.news, 1)] {
                let Some(module) = version.and_then(|version| version.module()) else { continue };
                let first = entries.get(entries.partition_point(|entry| entry.file < index));
                let any_test = first.filter(|entry| entry.file == index).map(|entry| &entry.test);
                let is_test_file = file.is_test || (any_test.is_some() && !data(module.language()).inline);
                for (name, declaration) in support(module.node, is_test_file, any_test) {
                    *balance.entry((name, declaration.fingerprint())).or_default() += sign;
                    current.extend((sign > 0).then_some((name, declaration)));
                }
            }
        }
        let altered = balance.into_iter().filter(|(_, sum)| *sum != 0);
        let mut changed: FxHashSet<&str> = altered.map(|((name, _), _)| name).collect();
        let mut known = 0;
        while known < changed.len() {
            known = changed.len();
            let users: Vec<_> = current.extract_if(.., |(_, declaration)| mentions(*declaration, &changed)).collect();
            changed.extend(users.into_iter().map(|(name, _)| name));
        }
        changed
    }
}

fn mentions(node: Node<'_>, names: &FxHashSet<&str>) -> bool {
    node.descendants().any(|each| matches!(each.kind(), Kind::Name | Kind::Member) && names.contains(each.text()))
}

/// The declarations of test code that are not tests, each by its name. Methods count on their own.
fn support<'a>(block: Node<'a>, is_test_code: bool, any_test: Option<&Test<'a>>) -> Vec<(&'a str, Node<'a>)> {
    let mut found = Vec::new();
    for statement in block.children() {
        let is_test_code = is_test_code || statement.has(Flags::TEST);
        match (statement.kind(), ast::assignment(statement)) {
            (Kind::Namespace, _) => found.extend(support(ast::Namespace::of(statement).body(), is_test_code, any_test)),
            _ if !is_test_code || any_test.is_some_and(|test| test.has_tests_in(statement)) => {}
            (Kind::Class, _) => found.extend(support(ast::Class::of(statement).body(), true, any_test)),
            (Kind::Function, _) => found.push((statement.text(), statement)),
            (_, Some((target, _))) => found.push((target.text(), statement)),
            _ => {}
        }
    }
    found
}

fn entries<'a>(context: &Context<'a>, file: usize, module: Option<NodeRef<'a>>) -> impl Iterator<Item = Entry<'a>> {
    let tests = module.map(|module| tests_in(module, context.review.roles)).unwrap_or_default();
    tests.into_iter().map(move |test| Entry::new(test, file))
}

/// Whether a file is renamed so that the runner no longer finds it.
fn leaves_the_collection(file: &ChangedFile<'_>) -> bool {
    let Some((old, new)) = file.old.zip(file.new).filter(|(old, new)| old.path != new.path) else { return false };
    let Some(data) = old.module().map(|module| data(module.language())) else { return false };
    let fits = |globs: &[String], path| globs.iter().any(|glob| Glob::new(glob, "").is_ok_and(|it| it.matches(path)));
    let is_collected = |path| fits(&data.collected, path) && !fits(&data.uncollected, path);
    is_collected(old.path) && !is_collected(new.path)
}
