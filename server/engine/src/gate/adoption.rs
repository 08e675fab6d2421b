//! Source that the change hides in an ignored file or under a test's name is examined all the same.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef, interruption, parse_changed};
use uphold_diff::{Diff, is_paired_kind};
use uphold_semantic::Program;
use uphold_semantic::names::module_word;
use uphold_syntax::Flags;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::{folder_of, folders_upwards, join};

use crate::{Language, RepoPath, Roles, Snapshot};

/// The modules that a changed file imports and did not import before, as they are spelled.
fn new_imports<'a>(old: &Program, new: &'a Program, file: FileId) -> Vec<NodeRef<'a>> {
    let Ok(module) = new.view().module(file) else { return Vec::new() };
    let before = old.file(module.path).and_then(|file| old.view().module(file).ok());
    let known: BTreeSet<u64> =
        before.iter().flat_map(|before| before.imports().map(|import| import.fingerprint())).collect();
    let imports = module.imports();
    imports.filter(|import| !known.contains(&import.fingerprint()) && !function::is_test_only(import.node)).collect()
}

/// The new state with the git-ignored files that its changed files have begun to import. `None` if there are none.
pub fn with_ignored_imports(old: &Program, new: &Program, changed: &[RepoPath]) -> Option<Snapshot> {
    let mut snapshot = None::<Snapshot>;
    let sources: Vec<FileId> =
        changed.iter().filter_map(|path| new.file(path)).filter(|&file| new.language(file).is_some()).collect();
    let versions = |&file: &FileId| [Some((new, file)), old.file(new.path(file)).map(|before| (old, before))];
    parse_changed(&Vec::from_iter(sources.iter().flat_map(versions).flatten()));
    let mut ignored = BTreeMap::new();
    for import in sources
        .into_iter()
        .flat_map(|file| new_imports(old, new, file))
        .filter(|import| !import.language().is_test_path(import.path))
    {
        let language = import.language();
        let mut parts: Vec<SmolStr> = language.module_parts(import.text());
        parts.extend(ast::Import::cast(import).and_then(ast::Import::imported).map(|name| name.text().into()));
        // Listing every ignored folder would mean walking `node_modules`, so only likely folders are looked at.
        let bases = folders_upwards(folder_of(import.path)).flat_map(|base| [base.to_owned(), format!("{base}/src")]);
        let folders: BTreeSet<String> = bases
            .flat_map(|base| {
                (0..=parts.len())
                    .flat_map(|end| (0..=end).map(move |start| start..end))
                    .filter_map(|range| join(&base, &parts[range].join("/")))
                    .collect::<Vec<_>>()
            })
            .collect();
        let is_candidate = |path: &RepoPath| {
            Language::of_path(path).is_some_and(|own| own.interoperates_with(language))
                && new.file(path).is_none()
                && parts.iter().any(|part| path.contains(part.as_str()))
        };
        let candidates: Vec<_> = folders
            .into_iter()
            .flat_map(|folder| ignored.entry(folder).or_insert_with_key(|it| new.snapshot().ignored_in(it)).clone())
            .filter(|(path, _)| is_candidate(path))
            .collect();
        if candidates.is_empty() {
            continue;
        }
        let mut trial = new.snapshot().clone();
        candidates.iter().for_each(|(path, id)| trial.set_stored(path.clone(), *id));
        let trial = Program::new(&trial, Some(new), None);
        let again = trial.file(import.path).and_then(|file| trial.view().module(file).ok());
        for file in again
            .into_iter()
            .flat_map(|module| trial.view().imported_files(module.at_id(import.id())))
            .filter(|&file| new.file(trial.path(file)).is_none())
        {
            snapshot
                .get_or_insert_with(|| new.snapshot().clone())
                .set_stored(trial.path(file).clone(), trial.content_id(file));
        }
    }
    snapshot
}

/// A changed test or ignored file, by the words that code needs to use it.
struct Hidden<'a> {
    module: SmolStr,
    language: Language,
    declared: Vec<&'a str>,
}

impl<'a> Hidden<'a> {
    fn of(module: NodeRef<'a>) -> Self {
        let names = |it: NodeRef<'a>| [function::name(it.node), function::owner(it.node)];
        let declared = module.functions().flat_map(names).flatten().collect();
        Hidden { module: module_word(module.path), language: module.language(), declared }
    }
}

/// The files that a file's changed functions call into by a name that a hidden file declares. A neighbour in a package,
/// or a full path, needs no import.
fn newly_called(diff: Diff<'_>, file: FileId, hidden: &[Hidden<'_>]) -> Vec<FileId> {
    let view = diff.new.view();
    let Ok(module) = view.module(file) else { return Vec::new() };
    let is_named =
        |it: &&Hidden<'_>| it.language.interoperates_with(module.language()) && view.has_word(file, &it.module);
    let names = FxHashSet::from_iter(hidden.iter().filter(is_named).flat_map(|it| it.declared.iter().copied()));
    if names.is_empty() {
        return Vec::new();
    }
    let is_altered =
        |it: &NodeRef<'_>| is_paired_kind(it.node) && diff.alters(it.ptr()) && !function::is_test_only(it.node);
    let code = module.functions().filter(is_altered).flat_map(|it| function::own_nodes(it.node));
    let mentions = code.filter(|node| ast::last_name(*node).is_some_and(|name| names.contains(name)));
    let used = mentions.flat_map(|name| view.functions_used_by(module.at(name)));
    used.map(|function| function.file).collect()
}

/// Makes ordinary source of each changed test or ignored file that ordinary source has begun to use.
///
/// With `searches_unchanged`, so does a file that unchanged source imports, which takes a search of the repository.
pub fn adopt(diff: Diff<'_>, roles: &mut Roles, searches_unchanged: bool) {
    let (view, changed) = (diff.new.view(), || diff.pairing.files.iter().filter_map(|pair| pair.new));
    let is_hidden =
        |roles: &Roles, file: FileId| diff.new.language(file).is_some() && !roles.is_product_file(diff.new, file);
    if !changed().any(|file| is_hidden(roles, file)) {
        return;
    }
    if searches_unchanged {
        let imported = interruption::postponable(|| super::in_use::imported_by_product(diff, roles));
        imported.into_iter().flatten().for_each(|file| roles.adopt(diff.new.path(file).clone()));
    }
    // What looks generated or vendored is parsed only once other source is seen to import it.
    let mut unread = diff.pairing.unread.clone();
    let is_source = |file: &FileId| roles.is_product_file(diff.new, *file) && !unread.contains(file);
    let mut pending: Vec<FileId> = changed().filter(is_source).collect();
    let is_read_and_hidden = |file: &FileId| is_hidden(roles, *file) && !unread.contains(file);
    let hidden = changed().filter(is_read_and_hidden).filter_map(|file| view.module(file).ok());
    let hidden = Vec::from_iter(hidden.map(Hidden::of));
    while let Some(file) = pending.pop() {
        let imports = new_imports(diff.old, diff.new, file).into_iter().filter(|import| !import.has(Flags::INERT));
        let mut used: Vec<FileId> = imports.flat_map(|import| view.imported_files(import)).collect();
        used.extend(newly_called(diff, file, &hidden));
        for imported in used {
            if diff.touches(imported) && is_hidden(roles, imported) {
                roles.adopt(diff.new.path(imported).clone());
                pending.push(imported);
            } else if unread.remove(&imported) {
                pending.push(imported);
            }
        }
    }
}
