//! The new files that look generated or vendored, and that hand-written product code uses.
//!
//! The author of a change chooses a new file's header and folder, so those alone cannot take it out of the review.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use uphold_db::interruption::postponable;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Review;
use uphold_semantic::View;
use uphold_semantic::names::module_word;
use uphold_syntax::ast::{function, last_name};
use uphold_syntax::languages::folder_of;

use crate::skipping::{is_foreign, is_vendored};

/// How many bytes of such files are reviewed. A change with more brings in whole libraries.
const BUDGET: usize = 500_000;

#[derive(Default, Clone)]
pub(crate) struct InUse {
    /// Those that are nearest to hand-written code.
    pub reviewed: FxHashSet<FileId>,
    /// Those for which the budget did not last.
    pub left_out: FxHashSet<FileId>,
}

pub(crate) fn find(review: &Review<'_>) -> InUse {
    let (diff, view, mut found) = (review.diff, review.diff.new.view(), InUse::default());
    let is_product = |file: &FileId| review.roles.is_product_file(diff.new, *file);
    let added = diff.pairing.files.iter().filter(|pair| pair.old.is_none()).filter_map(|pair| pair.new);
    let mut unused: FxHashSet<FileId> = added.filter(is_product).filter(|file| is_foreign(diff.new, *file)).collect();
    if unused.is_empty() {
        return found;
    }
    let words: FxHashSet<_> = unused.iter().map(|file| module_word(diff.new.path(*file))).collect();
    let naming = postponable(|| Vec::from_iter(words.iter().flat_map(|word| view.mentioning(word).to_vec())));
    let changed = diff.pairing.files.iter().filter_map(|pair| pair.new);
    let users: BTreeSet<FileId> = changed.chain(naming.unwrap_or_default()).filter(is_product).collect();
    let is_written_here = |file: &FileId| !is_foreign(diff.new, *file) || was_written_here(review, *file);
    let (mut pending, mut budget) = (VecDeque::from_iter(users.into_iter().filter(is_written_here)), BUDGET);
    while let Some(user) = pending.pop_front().filter(|_| !unused.is_empty()) {
        let names = if diff.touches(user) { callable_names(&view, user, &unused) } else { FxHashSet::default() };
        for file in uses(&view, user, &names).into_iter().filter(|file| unused.remove(file)) {
            let Some(rest) = budget.checked_sub(view.text(file).map_or(0, |text| text.as_str().len())) else {
                found.left_out.insert(file);
                continue;
            };
            budget = rest;
            found.reviewed.insert(file);
            pending.push_back(file);
        }
    }
    found
}

fn was_written_here(review: &Review<'_>, file: FileId) -> bool {
    review.diff.old_file(file).is_some_and(|old| !is_foreign(review.diff.old, old))
}

/// What some files declare, as far as another can use them with no import: as their neighbour, or by their full names.
fn callable_names<'a>(view: &View<'a>, user: FileId, others: &FxHashSet<FileId>) -> FxHashSet<&'a str> {
    let path = |file: FileId| view.program.path(file);
    let is_own = !is_foreign(view.program, user);
    let is_within_reach = |other: &FileId| {
        folder_of(path(*other)) == folder_of(path(user))
            || (is_own && (!is_vendored(path(*other)) || view.mentions(user, &module_word(path(*other)))))
    };
    let modules = others.iter().copied().filter(is_within_reach).filter_map(|file| view.module(file).ok());
    let declared = |module: NodeRef<'a>| {
        let functions = module.functions().filter_map(|it| function::name(it.node));
        functions.chain(module.classes().map(|class| class.node.text()))
    };
    modules.flat_map(declared).collect()
}

/// The files that one imports, and those that its functions call into where they spell one of some names.
fn uses(view: &View<'_>, file: FileId, names: &FxHashSet<&str>) -> Vec<FileId> {
    let Ok(module) = view.module(file) else { return Vec::new() };
    let imports = module.imports().filter(|import| !function::is_test_only(import.node));
    let mut files: Vec<FileId> = imports.flat_map(|import| view.imported_files(import)).collect();
    let units = module.functions().filter(|unit| !names.is_empty() && function::is_unit(unit.node));
    for unit in units.filter(|unit| unit.descendants().filter_map(last_name).any(|name| names.contains(name))) {
        files.extend(view.edges(unit.ptr()).iter().filter_map(|edge| Some(edge.target()?.file)));
    }
    files
}
