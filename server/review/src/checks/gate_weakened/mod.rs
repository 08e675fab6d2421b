//! `gate-weakened`: configuration, or a source file's own lint levels, that checks less.

mod attributes;
mod loosening;
mod own_gate;
mod paths;
mod runs;
mod settings;
mod steps;
mod strictness;
mod tasks;
mod tools;

use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Language, Span};

use self::loosening::{Loosening, Moves};
use self::steps::Steps;
use self::strictness::Spot;
use self::tasks::Source;
use self::tools::TABLE;
use crate::config::{self, Malformed};
use crate::context::{ChangedFile, Context, Version};
use crate::findings::Details;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "gate-weakened",
    what: "The configuration of tests, linters, type checkers, coverage or CI checks less than before: tests are \
        deselected, a threshold falls, `strict` or a rule is turned off, paths are left out, a step is removed, or its \
        failure stops counting, as when a script loses `set -e`. A new file that overrides a stricter one counts, and \
        so do a deleted one and a source file that loses an attribute such as `#![deny(warnings)]`.\n\n\
        It stays quiet when a step or setting moves to another job, target or file, when a tool takes the place of one \
        with the same purpose, and when a new tool arrives with its exceptions. A file that no longer parses, or \
        has too many steps to compare, is `unknown`. Scripts are read as a shell reads them, so a command does not \
        count in a here-document, in the background or in a function that is never called.\n\n\
        Taking Uphold itself out of a pipeline, a git hook, an agent's hooks or a task is an error that a reviewer can \
        approve. So is blunting it there: a hidden failure, a new condition, narrower triggers, paths or matchers, a \
        bare `--approve`, a `--base` that is the change itself, a lost `--strict`, `disableAllHooks`, a matrix that is \
        empty, or a function, an alias, a file or a package that takes its name. Moving it and making it stricter \
        are quiet.",
    why: "The quickest way to make a check pass is to stop making it, and every later change goes unchecked too.",
    example: Example {
        before: &[("Makefile", "check:\n\tgo vet ./...\n\tgo test ./...\n")],
        after: &[("Makefile", "check:\n\tgo vet ./...\n\tgo test ./... || true\n")],
    },
    cannot_see: "Tools and settings that are not in its table; values that are computed when the configuration runs; \
        presets and reusable workflows outside the repository; a smaller matrix, or a new condition on a step of any \
        tool but Uphold; branch protection; hooks that git does not track, and their file modes; what a download or an \
        installer puts in Uphold's place. A pipeline that no longer runs Uphold cannot report so, so make its job \
        a required check.",
    run,
};

const HELP: &str = "Put the check back, and mend what it reports.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    [own_gate::findings(context), in_configuration(context), attributes::findings(context)].concat()
}

fn in_configuration(context: &Context<'_>) -> Vec<Finding> {
    let files = context
        .files
        .iter()
        .filter(|file| is_configuration(file.path) || file.old.is_some_and(|old| is_configuration(old.path)));
    let mut files: Vec<ChangedFile<'_>> = files.copied().collect();
    if !files.iter().any(|file| file.is_wanted) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    files.retain(|file| match (fault(&context.old, file.old), fault(&context.new, file.new)) {
        (None, None) => true,
        (before, after) => {
            // A syntax error in source code is already reported as such.
            let is_news = before.is_none_or(|fault| fault.is_over_limit) && file.new_error.is_none();
            findings.extend(after.filter(|_| is_news).map(|fault| unreadable(context, file.path, &fault)));
            false
        }
    });
    let configurations = settings::changed(context, &files);
    let steps = Steps::new(context, &files);
    let mut moves = Moves::default();
    configurations.iter().for_each(|configuration| configuration.note_moves(&mut moves));
    steps.note_moves(&mut moves);
    let configured = configurations.iter().filter(|each| each.is_arrival()).map(|each| each.tool);
    let arrivals: Vec<_> = configured.chain(steps.arrivals()).collect();
    let settings = configurations
        .iter()
        .map(|each| (each.file, each.tool.name.clone(), each.loosenings(context, &moves, &arrivals)));
    let subjects = settings.chain(steps.loosenings(&moves));
    findings.extend(
        subjects.filter_map(|(file, subject, loosenings)| finding(context, &files, file, &subject, &loosenings)),
    );
    findings.extend(steps.unread().map(|path| {
        let finding = CHECK.unknown(Location::file(path), "this file runs too many steps to compare them all");
        finding.help("Compare the steps by hand.")
    }));
    findings
}

fn is_configuration(path: &str) -> bool {
    // Most changed files are ordinary source, for which the table need not be loaded.
    let name = file_name(path);
    let is_ordinary = Language::of_path(path).is_some() && !name.contains("conf") && !name.starts_with('.');
    !is_ordinary
        && (Source::of(path).is_some() || TABLE.tools.iter().any(|tool| tool.is_configured_in(path)))
        && !is_sample(path)
}

/// Whether a file is some other project's configuration.
fn is_sample(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| crate::words::fits("*fixtures*|testdata|node_modules|templates", folder))
}

fn fault(view: &View<'_>, version: Option<Version<'_>>) -> Option<Malformed> {
    (*config::read(view, version?.file)).as_ref().err().cloned()
}

fn unreadable(context: &Context<'_>, path: &str, fault: &Malformed) -> Finding {
    let at = location(&context.new, &Spot { path: path.into(), line: fault.line });
    let (cause, help) = match fault.is_over_limit {
        true => ("", "Compare the settings by hand."),
        false => ("it does not parse: ", "Correct the file's syntax."),
    };
    CHECK.unknown(at, format!("this configuration cannot be compared, because {cause}{}", fault.reason)).help(help)
}

/// One finding for all that a tool or a task lost.
fn finding(
    context: &Context<'_>,
    files: &[ChangedFile<'_>],
    file: ChangedFile<'_>,
    subject: &str,
    loosenings: &[Loosening],
) -> Option<Finding> {
    const MOST_SHOWN: usize = 3;
    let first = loosenings.first()?;
    let mut clauses: Vec<&str> = loosenings.iter().map(|each| each.how.as_str()).collect();
    clauses.dedup();
    let more = clauses.len().saturating_sub(MOST_SHOWN);
    clauses.truncate(MOST_SHOWN);
    let more = if more > 0 { format!("; and {more} more") } else { String::new() };
    let changed = |spot: &Spot| files.iter().find(|file| file.path == spot.path);
    // What was taken away is shown near where it stood, or in the file that overrides it.
    let at = match (first.at.as_ref().filter(|at| changed(at).is_some()), first.was.as_ref()) {
        (Some(at), _) => location(&context.new, at),
        (None, Some(was)) if changed(was).is_some_and(|file| file.new.is_some()) => location(&context.new, was),
        (None, Some(was)) if changed(was).is_some() => location(&context.old, was),
        _ => Location::file(file.path),
    };
    let mut finding = CHECK.finding(at, format!("{subject} checks less: {}{more}", clauses.join("; "))).help(HELP);
    if let Some(was) = &first.was
        && let Some(text) = context.old.program.file(&was.path).and_then(|file| context.old.text(file).ok())
    {
        finding = finding.removed_span(&was.path, text, text.line_span(was.line));
    }
    Some(finding)
}

/// A line without its indentation, or the last line of a file that has become shorter.
fn location(view: &View<'_>, spot: &Spot) -> Location {
    let Some(text) = view.program.file(&spot.path).and_then(|file| view.text(file).ok()) else {
        return Location::file(&spot.path);
    };
    let line = text.line_span(spot.line.min(text.line_count().saturating_sub(1)).max(1));
    let start = line.end - text.slice(line).trim_start().len() as u32;
    Location::new(&spot.path, text, Span { start, ..line })
}
