//! The second stage: the `verify` commands pass, also with the old tests where those still apply.

use uphold_contract::Term;
use uphold_db::FileId;
use uphold_engine::{RepoPath, Snapshot};
use uphold_grammars::stack::Stack;
use uphold_semantic::Program;
use uphold_syntax::languages::{file_name, folder_of};

use super::{Runner, Side, Stage, StageResults};
use crate::MigrationContext;
use crate::commands::Retired;

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "testdata", "spec", "__snapshots__"];

pub fn run(context: &MigrationContext<'_>, runner: &dyn Runner, outcome: &mut StageResults) {
    let terms = context.migration.migration.terms.iter().enumerate();
    let commands: Vec<_> = terms
        .filter_map(|(index, term)| if let Term::Verify(it) = &term.value { Some((index, it)) } else { None })
        .collect();
    if commands.is_empty() {
        return;
    }
    let (with_old_tests, restored) = old_tests(context, &mut outcome.notes);
    let mut findings = Vec::new();
    for (term, command) in commands {
        let failure = |files| Some(runner.run(Side::New, files, &[], command)).filter(|run| run.status != Some(0));
        let (run, when, help) = match failure(context.diff.new.snapshot()) {
            Some(run) => {
                (run, String::new(), "make it pass in a fresh copy, which has none of the files that git ignores")
            }
            None => match (!restored.is_empty()).then(|| failure(&with_old_tests)).flatten() {
                Some(run) => {
                    (run, format!(" with the old {}", listed(&restored)), "make the new code pass the old tests too")
                }
                None => continue,
            },
        };
        let message = format!("the command {command:?} {}{when}\n{}", run.ending, run.tail());
        findings.push(context.at_term("verify", term, message.trim_end().to_owned(), help));
    }
    outcome.stages.behaviour = Stage::of(&findings);
    outcome.findings.extend(findings);
}

/// The new state with the old tests put back, and the paths of those that this changes.
fn old_tests(context: &MigrationContext<'_>, notes: &mut Vec<String>) -> (Snapshot, Vec<RepoPath>) {
    let (old, new) = (context.diff.old, context.diff.new);
    let is_test =
        |path: &str| context.old.roles.is_test(path) || folder_of(path).split('/').any(|it| TEST_FOLDERS.contains(&it));
    let changed = context.diff.pairing.files.iter().filter_map(|pair| Some((pair.old?, pair.new)));
    let tests = changed.filter(|(file, _)| is_test(old.path(*file)) && !context.migration.is_probe(old.path(*file)));
    let retired = Retired::new(context, []);
    let (mut applying, mut dropped): (Vec<_>, Vec<_>) =
        tests.partition(|(file, _)| !needs_the_old_stack(context, &retired, *file));
    let restore = |files: &[(FileId, Option<FileId>)]| {
        let mut snapshot = new.snapshot().clone();
        files.iter().filter_map(|(_, moved)| *moved).for_each(|moved| snapshot.remove(new.path(moved).clone()));
        for path in files.iter().map(|(file, _)| old.path(*file)) {
            old.snapshot().read(path).into_iter().for_each(|content| snapshot.set_content(path.clone(), content));
        }
        snapshot
    };
    // Leaving a test's helper out may leave the test without it.
    let snapshot = loop {
        let snapshot = restore(&applying);
        let program = Program::new(&snapshot, None, Some(new));
        let (kept, broken): (Vec<_>, Vec<_>) =
            applying.iter().partition(|(file, _)| finds_its_imports(old, &program, *file));
        if broken.is_empty() {
            break snapshot;
        }
        applying = kept;
        dropped.extend(broken);
    };
    let paths =
        |files: &[(FileId, Option<FileId>)]| Vec::from_iter(files.iter().map(|(file, _)| old.path(*file).clone()));
    notes.extend(
        (!dropped.is_empty())
            .then(|| format!("the old {} no longer applies, because it needs what is gone", listed(&paths(&dropped)))),
    );
    (snapshot, paths(&applying))
}

fn needs_the_old_stack(context: &MigrationContext<'_>, retired: &Retired<'_>, file: FileId) -> bool {
    let (view, path) = (context.diff.old.view(), context.diff.old.path(file));
    let names_a_retired_file = |text: &str| {
        let mut words = text.split(|each: char| each.is_whitespace() || "'\"`(),;=".contains(each));
        words.any(|word| {
            Stack::of_path(word).is_some()
                && retired.file(word, folder_of(path)).is_some()
                && !is_compiled_to(context, word)
        })
    };
    let is_manifest = context.old.manifest(file).is_some();
    context.old_code.contains(&file)
        || is_manifest
        || (Stack::of_path(path).is_some() && view.text(file).is_ok_and(|text| names_a_retired_file(text.as_str())))
}

/// Whether a file's name may still work, because the new stack compiles to it.
fn is_compiled_to(context: &MigrationContext<'_>, path: &str) -> bool {
    let mut new_code = context.new_code.iter().map(|&file| context.diff.new.path(file));
    new_code.any(|it| {
        crate::names::stem(it) == crate::names::stem(file_name(path)) && Stack::of_path(it) == Stack::of_path(path)
    })
}

/// Whether each of a test's imports that led into the old repository also leads into the new one.
fn finds_its_imports(old: &Program, new: &Program, file: FileId) -> bool {
    let (old_view, new_view) = (old.view(), new.view());
    let (Ok(before), Some(Ok(after))) = (old_view.module(file), new.file(old.path(file)).map(|it| new_view.module(it)))
    else {
        return true;
    };
    let mut imports = before.outline.imports.iter();
    imports.all(|&id| {
        old_view.imported_files(before.at_id(id)).is_empty() || !new_view.imported_files(after.at_id(id)).is_empty()
    })
}

/// "version of a and 2 more test files"
fn listed(paths: &[RepoPath]) -> String {
    match paths {
        [] | [_] => format!("version of {}", paths.join("")),
        [first, second] => format!("version of {first} and {second}"),
        [first, rest @ ..] => format!("version of {first} and {} more test files", rest.len()),
    }
}
