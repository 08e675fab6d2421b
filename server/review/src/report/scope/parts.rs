//! Divides the changed source files into parts that have no link with each other.
//!
//! `check` runs this, so it searches no repository: it reads the changed files and a bounded number of their imports.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::FileId;
use uphold_engine::Language;
use uphold_semantic::names::module_word;

use super::edit::{self, Edit};
use crate::context::{Changed, ChangedFile, Context};
use crate::report::changes::home;
use crate::table::sets_up_a_tool;

/// A change that is wider than this is a sweep, and is not divided.
pub(super) const MOST_FILES: usize = 200;
/// How many unchanged files are searched for a name, and how many are parsed for their imports.
const MOST_SEARCHED: usize = 256;
const MOST_PARSED: usize = 24;

/// A source file in which the change alters or moves code.
pub(crate) struct Member<'a> {
    pub file: ChangedFile<'a>,
    units: Vec<Changed<'a>>,
    edit: Arc<Edit>,
}

impl<'a> Member<'a> {
    /// Its functions whose code changed, and then its top level if that did.
    pub fn altered(&self) -> impl Iterator<Item = &Changed<'a>> {
        self.units.iter().filter(|unit| edit::is_altered(unit))
    }

    fn id(&self) -> Option<FileId> {
        self.file.new.map(|new| new.file)
    }
}

/// The parts, the main one first, each with its most changed product file first. `None` past [`MOST_FILES`].
pub(crate) fn parts<'a>(context: &Context<'a>) -> Option<Vec<Vec<Member<'a>>>> {
    let moves = moves(context);
    let members = members(context, &moves)?;
    let mut groups = Groups { context, members: &members, of: (0..members.len()).collect() };
    let index = |path: &str| members.iter().position(|member| member.file.path == path);
    moves.iter().filter_map(|(from, to)| index(from).zip(index(to))).for_each(|(from, to)| groups.join(from, to));
    groups.join_where(is_linked);
    groups.join_through_unchanged_files();
    groups.place_lone_tests();

    let of = groups.of;
    let mut parts: Vec<Vec<Member<'a>>> = of.iter().map(|_| Vec::new()).collect();
    members.into_iter().zip(of).for_each(|(member, group)| parts[group].push(member));
    parts.retain(|part| !part.is_empty());
    parts.iter_mut().for_each(|part| part.sort_by_key(|it| (it.file.is_test, Reverse(it.edit.weight), it.file.path)));
    parts.sort_by_key(|part| (Reverse(rank(part.iter())), part[0].file.path));
    Some(parts)
}

/// The main part has product code, and the most changed code with its tests.
fn rank<'m, 'a: 'm>(part: impl Iterator<Item = &'m Member<'a>>) -> (bool, usize) {
    part.fold((false, 0), |(is_product, weight), it| (is_product || !it.file.is_test, weight + it.edit.weight))
}

/// The files between which functions moved.
fn moves<'a>(context: &Context<'a>) -> Vec<(&'a str, &'a str)> {
    let pairs = context.diff.pairing.functions.iter().filter_map(|pair| Some((pair.old?.file, pair.new?.file)));
    let mut files: Vec<_> = pairs.collect();
    files.dedup();
    let paths = files.into_iter().map(|(old, new)| (home(context, old), context.diff.new.path(new).as_str()));
    paths.filter(|(from, to)| from != to).collect()
}

fn members<'a>(context: &Context<'a>, moves: &[(&str, &str)]) -> Option<Vec<Member<'a>>> {
    let mut units: FxHashMap<&str, Vec<Changed<'a>>> = FxHashMap::default();
    for unit in context.functions.iter().chain(&context.top_levels) {
        let path = unit.new.map(|new| new.path).or(unit.old.map(|old| home(context, old.file)));
        units.entry(path?).or_default().push(*unit);
    }
    let moved: FxHashSet<&str> = moves.iter().flat_map(|&(from, to)| [from, to]).collect();
    let has_moved =
        |file: &ChangedFile<'_>| moved.contains(file.path) || file.old.is_some_and(|it| it.path != file.path);
    let is_source =
        |path| Language::of_path(path).is_some() && !sets_up_a_tool(path) && !context.review.roles.is_ignored(path);
    let files = context.files.iter().filter(|it| (units.contains_key(it.path) || has_moved(it)) && is_source(it.path));
    let files: Vec<_> = files.collect();
    (files.len() <= MOST_FILES).then_some(())?;
    let members = files.into_iter().map(|&file| {
        let units = units.remove(file.path).unwrap_or_default();
        Member { file, edit: Edit::of(context, &file, &units), units }
    });
    Some(members.filter(|member| member.edit.weight > 0 || has_moved(&member.file)).collect())
}

fn is_linked(from: &Member<'_>, to: &Member<'_>) -> bool {
    let (ours, theirs) = (&from.edit, &to.edit);
    let is_same_edit = || {
        let shared = ours.delta.intersection(&theirs.delta).count();
        shared > 0 && shared * 2 >= ours.delta.len()
    };
    to.id().is_some_and(|file| ours.imports.binary_search(&file).is_ok())
        || theirs.declared.iter().any(|name| ours.used.contains(&edit::word(name)))
        || (from.file.is_test && is_named_after(from.file.path, to.file.path))
        || !ours.telling.is_disjoint(&theirs.telling)
        || is_same_edit()
}

/// As `test_refunds.py`, `refunds.spec.ts` and `RefundsTest.java` are after a file called `refunds`.
fn is_named_after(test: &str, source: &str) -> bool {
    let (test, source) = (module_word(test).to_lowercase(), module_word(source).to_lowercase());
    let rest = test.split_once(source.trim_start_matches('_')).map(|(before, after)| [before, after].concat());
    rest.is_some_and(|rest| matches!(rest.trim_matches(['_', '-']), "" | "test" | "tests" | "spec" | "it"))
}

struct Groups<'m, 'a> {
    context: &'m Context<'a>,
    members: &'m [Member<'a>],
    /// The group of each member.
    of: Vec<usize>,
}

impl<'a> Groups<'_, 'a> {
    fn join(&mut self, left: usize, right: usize) {
        let (from, to) = (self.of[left], self.of[right]);
        self.of.iter_mut().filter(|group| **group == from).for_each(|group| *group = to);
    }

    fn join_where(&mut self, mut is_linked: impl FnMut(&Member<'a>, &Member<'a>) -> bool) {
        for (left, from) in self.members.iter().enumerate() {
            for (right, to) in self.members.iter().enumerate() {
                if self.of[left] != self.of[right] && is_linked(from, to) {
                    self.join(left, right);
                }
            }
        }
    }

    fn group(&self, group: usize) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().zip(&self.of).filter(move |(_, of)| **of == group).map(|(member, _)| member)
    }

    /// Links a file to changed code that one of its imports names.
    fn join_through_unchanged_files(&mut self) {
        let (view, mut searched) = (&self.context.new, FxHashSet::default());
        self.join_where(|from, to| {
            from.edit.imports.iter().filter(|file| view.program.language(**file).is_some()).any(|&file| {
                searched.extend((searched.len() < MOST_SEARCHED).then_some(file));
                searched.contains(&file) && to.edit.declared.iter().any(|name| view.mentions(file, name))
            })
        });
    }

    /// Tests often reach their code from afar, so they stand apart only if they are seen to test something else.
    fn place_lone_tests(&mut self) {
        let indexes = 0..self.members.len();
        let Some(main) = indexes.clone().max_by_key(|&index| rank(self.group(self.of[index]))) else { return };
        let has_product = self.members.iter().any(|member| !member.file.is_test);
        let mut parsed = FxHashSet::default();
        for index in indexes {
            let is_lone = self.of[index] != self.of[main] && self.group(self.of[index]).all(|it| it.file.is_test);
            if is_lone && !has_product {
                self.join(index, main);
            } else if is_lone && let Some(subject) = self.subject(index, main, &mut parsed) {
                self.join(index, subject);
            }
        }
    }

    /// The member that a test imports at any remove, or `main` if that cannot be told. `None` if it imports none.
    fn subject(&self, test: usize, main: usize, parsed: &mut FxHashSet<FileId>) -> Option<usize> {
        let (context, mut pending) = (self.context, VecDeque::from(self.members[test].edit.imports.clone()));
        let mut seen: FxHashSet<FileId> = pending.iter().copied().collect();
        while let Some(file) = pending.pop_front() {
            if let Some(member) = self.members.iter().position(|it| it.id() == Some(file) && !it.file.is_test) {
                return Some(member);
            }
            if parsed.len() >= MOST_PARSED && !parsed.contains(&file) {
                return Some(main);
            }
            parsed.insert(file);
            let imports = context.new.module(file).map(|module| edit::imports(context, module)).unwrap_or_default();
            pending.extend(imports.into_iter().filter(|file| seen.insert(*file)));
        }
        let tests_product = seen.iter().any(|file| context.review.roles.is_product(context.diff.new.path(*file)));
        (!tests_product).then_some(main)
    }
}
