//! `unchecked`: a checker's settings are looser than before the migration.

use rustc_hash::FxHashSet;
use uphold_config::{self as config, Tree, shell};
use uphold_db::{FileId, NodeRef};
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_grammars::stack::Checker;
use uphold_semantic::Program;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards, join};

use super::settings::{Settings, glob};
use super::unchecked::HELP;
use crate::MigrationContext;
use crate::names::{extension, stem, without_extension};

/// The line that loosens a configuration, and how it does.
type Loosening = (u32, String);

pub fn in_settings(
    context: &MigrationContext<'_>,
    checker: &Checker,
    file: FileId,
    roots: &[NodeRef<'_>],
) -> Option<Finding> {
    let (old, new) = (context.diff.old, context.diff.new);
    let (path, folder) = (new.path(file), folder_of(new.path(file)));
    let is_below = |root: &NodeRef<'_>| folders_upwards(folder_of(root.path)).any(|each| each == folder);
    let governed: Vec<NodeRef<'_>> = roots.iter().copied().filter(|it| is_below(it) && !context.is_test(*it)).collect();
    // A new project in a folder of its own, such as a benchmark, loosens nothing that the migration wrote.
    let is_its_work = |root: &NodeRef<'_>| context.is_adopted(root.path) || context.continues_old_code(root.file);
    if !governed.iter().any(|root| old.file(path).is_some() || is_its_work(root)) {
        return None;
    }
    // A new file takes over from the one of its name in a folder above, or else from the one that it extends.
    let above = folders_upwards(folder).find_map(|each| old.file(&join(each, file_name(path))?));
    let after = Settings::of(new, checker, file);
    let extended = || after.bases.iter().find_map(|&base| old.file(new.path(base)));
    let before = above.or_else(extended).map(|it| Settings::of(old, checker, it));
    let (line, how) = switched(checker, before.as_ref(), &after)
        .or_else(|| excluded(context, path, above.and(before.as_ref())?, &after, &governed))
        .or_else(|| not_included(context, checker, before.as_ref(), &after, &governed))?;
    Some(finding(context, checker, hunks::line_location(new, file, line), &how))
}

fn finding(context: &MigrationContext<'_>, checker: &Checker, at: Location, how: &str) -> Finding {
    context.error("unchecked", at, format!("{} checks less than before: {how}", checker.name), HELP)
}

fn switched(checker: &Checker, before: Option<&Settings>, after: &Settings) -> Option<Loosening> {
    let was_on = |key| before.is_some_and(|it| it.is_on(key));
    let turns_off = |key| {
        let switch = after.get(key).filter(|it| it.is_on && !was_on(key))?;
        Some((switch.line, format!("`{key}` now turns checks off")))
    };
    let is_off = |key, line| (line, format!("`{key}` is now off"));
    let weakened = |key| {
        let (then, now) = (before?.strictness(key)?, after.strictness(key)?);
        (then.is_on && !now.is_on).then(|| is_off(key, now.line))
    };
    let dropped = |key| after.get(key).filter(|it| !it.is_on && was_on(key)).map(|it| is_off(key, it.line));
    // `strict` is named only where none of its parts is set by itself.
    let whole = checker.strict.iter().all(|key| after.get(key).is_none()).then_some("strict");
    let turned_off = checker.off.iter().find_map(turns_off);
    turned_off
        .or_else(|| whole.into_iter().chain(checker.strict.iter()).find_map(weakened))
        .or_else(|| checker.optional.iter().find_map(dropped))
}

/// A new entry of the configuration at `path` that leaves a port out.
fn excluded(
    context: &MigrationContext<'_>,
    path: &str,
    before: &Settings,
    after: &Settings,
    governed: &[NodeRef<'_>],
) -> Option<Loosening> {
    if file_name(path).contains(".build.") {
        return None;
    }
    let is_new = |entry: &&Tree| before.excludes.iter().all(|old| old.value != entry.value);
    let is_port =
        |root: &&NodeRef<'_>| context.diff.old_file(root.file).is_some_and(|it| context.retired_files.contains(&it));
    after.excludes.iter().filter(is_new).find_map(|entry| {
        let glob = glob(folder_of(path), entry.text()?)?;
        let root = governed.iter().filter(is_port).find(|root| glob.matches(root.path))?;
        Some((entry.line, format!("{} is left out", root.path)))
    })
}

/// A port that no configuration leads the checker to, although the earlier one would have. Where that one would have
/// taken none of them, or there was none, it is enough that some are checked.
fn not_included(
    context: &MigrationContext<'_>,
    checker: &Checker,
    before: Option<&Settings>,
    after: &Settings,
    governed: &[NodeRef<'_>],
) -> Option<Loosening> {
    let is_port = |root: &&NodeRef<'_>| {
        context.continues_old_code(root.file) && !checker.run_by_tools.matches(file_name(root.path))
    };
    let ports: Vec<&NodeRef<'_>> = governed.iter().filter(is_port).collect();
    if ports.iter().all(|root| after.includes(root.path)) {
        return None;
    }
    let checked = checked_files(context.diff.new, checker);
    let was_included = |root: &NodeRef<'_>| {
        let old_path = context.diff.old_file(root.file).map(|it| context.diff.old.path(it));
        before.is_some_and(|it| it.includes(root.path) || old_path.is_some_and(|path| it.includes(path)))
    };
    let checks_none = ports.iter().all(|root| !checked.contains(&root.file));
    let root = ports.iter().find(|root| !checked.contains(&root.file) && (checks_none || was_included(root)))?;
    Some((after.includes_line.unwrap_or(1), format!("{} is left out", root.path)))
}

/// The files that some configuration lists, and all that those import.
fn checked_files(program: &Program, checker: &Checker) -> FxHashSet<FileId> {
    let configurations = program.files().filter(|&file| checker.files.matches(file_name(program.path(file))));
    let all: Vec<(FileId, Settings)> = configurations.map(|it| (it, Settings::of(program, checker, it))).collect();
    let view = program.view();
    let is_named = |name: &str| {
        let mut others =
            program.files().filter(|&file| program.language(file).is_none() && !program.path(file).contains("eslint"));
        others.any(|file| view.mentions(file, stem(name)) && view.text(file).is_ok_and(|it| it.as_str().contains(name)))
    };
    // The checker looks for the plain name. Any other must be named somewhere, and not just as a base.
    let is_used = |file: FileId| {
        let path = program.path(file);
        stem(path) == file_name(without_extension(path))
            || (all.iter().all(|(_, other)| !other.bases.contains(&file)) && is_named(file_name(path)))
    };
    let used: Vec<&Settings> = all.iter().filter(|(file, _)| is_used(*file)).map(|(_, settings)| settings).collect();
    let is_listed = |path: &str| {
        checker.extensions.matches(extension(path)) && used.iter().any(|it| it.includes(path) && !it.leaves_out(path))
    };
    let mut pending: Vec<FileId> = program.sources().filter(|&file| is_listed(program.path(file))).collect();
    let mut checked = FxHashSet::from_iter(pending.iter().copied());
    while let Some(file) = pending.pop() {
        let Ok(root) = view.module(file) else { continue };
        let imported = root.imports().flat_map(|import| view.imported_files(import));
        pending.extend(imported.filter(|&file| checked.insert(file)));
    }
    checked
}

/// A strict configuration is gone, and none is left for the converted code.
pub fn by_deletion(context: &MigrationContext<'_>, checker: &Checker, converted: &[NodeRef<'_>]) -> Option<Finding> {
    let (old, new) = (context.diff.old, context.diff.new);
    let governing = |program: &Program, root: &NodeRef<'_>| {
        let mut near = folders_upwards(folder_of(root.path)).flat_map(|folder| program.in_folder(folder));
        near.find(|&file| checker.files.matches(file_name(program.path(file))))
    };
    let file = converted.iter().filter(|root| governing(new, root).is_none()).find_map(|root| governing(old, root))?;
    let was_strict = Settings::of(old, checker, file).is_on("strict");
    was_strict.then(|| finding(context, checker, Location::file(old.path(file)), "this strict configuration is gone"))
}

/// A script of a package that newly passes a flag such as `--noCheck`, or passes over the checker's failure.
pub fn by_flag(context: &MigrationContext<'_>, checker: &Checker, file: FileId) -> Option<Finding> {
    let flag_in = |program: &Program, file| {
        let manifest = config::read(&program.view(), file);
        (*manifest).as_ref().ok()?.get("scripts")?.entries().iter().find_map(|(_, script)| {
            let words = shell::words(script.text()?);
            let turns_off = |(index, word): &(usize, &String)| {
                let (key, is_false) =
                    (word.strip_prefix("--").unwrap_or_default(), words.get(index + 1).is_some_and(|it| it == "false"));
                if is_false { key == "strict" || checker.strict.matches(key) } else { checker.off.matches(key) }
            };
            let flag = words.iter().enumerate().find(turns_off);
            let flag = flag.map(|(_, word)| format!("`{word}` is overridden on the command line"));
            let mut commands = shell::commands(script.text()?, false).into_iter();
            let excuse =
                commands.find_map(|it| it.excuse.filter(|_| it.words.iter().any(|it| checker.programs.matches(it))));
            Some((script.line, flag.or(excuse.map(|excuse| format!("{excuse} hides its failure")))?))
        })
    };
    let (line, how) =
        (file_name(context.diff.new.path(file)) == "package.json").then(|| flag_in(context.diff.new, file))??;
    let is_new = context.diff.old_file(file).is_none_or(|earlier| flag_in(context.diff.old, earlier).is_none());
    is_new.then(|| finding(context, checker, hunks::line_location(context.diff.new, file, line), &how))
}
