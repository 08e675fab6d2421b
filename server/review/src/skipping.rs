//! The changed files that are not reviewed, and saying so.

use uphold_db::{FileId, Unexamined};
use uphold_engine::report::Location;
use uphold_engine::{Finding, Language, Text};
use uphold_semantic::Program;
use uphold_syntax::Span;
use uphold_syntax::languages::file_name;

use crate::context::{ChangedFile, Context, Version};
use crate::table::PLACES;
use crate::{CHECKS, Check};

const HEADER_LINES: usize = 25;
const MINIFIED_LINE_LENGTH: usize = 500;
const MINIFIED_FILE_LENGTH: usize = 5000;

/// The `kind` of the note that a file was skipped.
const SKIPPED: &str = "skipped";
const UNREVIEWED: &str = "unreviewed";
/// The checks of how code is written, on which a generator or another project has its own views.
const ABOUT_STYLE: [&str; 4] = ["code-copied", "convention-broken", "scope-creep", "suppression-added"];

#[derive(Clone, Copy)]
pub(crate) enum Skip<'a> {
    /// Nobody wrote it here by hand. The word says what it is instead.
    Foreign(&'static str),
    /// It should have been reviewed, and could not be.
    Unreadable(&'a Unexamined),
}

pub(crate) fn reason<'a>(context: &Context<'a>, file: ChangedFile<'a>) -> Option<Skip<'a>> {
    // A notice or a move that the change itself adds must not take a file out of the review.
    if file.old.is_none_or(|old| foreign(old).is_some())
        && !file.new.is_some_and(|new| context.foreign_in_use.reviewed.contains(&new.file))
        && let Some(what) = foreign(file.new.or(file.old)?)
    {
        return Some(Skip::Foreign(what));
    }
    match context.new.module(file.new?.file) {
        Ok(_) => None,
        // What was read before, and is not now, must not look as if it were gone.
        Err(Unexamined::NotSource)
            if file.old_module().is_none() || context.new.program.language(file.new?.file).is_none() =>
        {
            None
        }
        Err(cause) => Some(Skip::Unreadable(cause)),
    }
}

/// Whether a finding is only about the style of a file that may well be generated or vendored.
pub(crate) fn is_foreign_style(context: &Context<'_>, finding: &Finding) -> bool {
    ABOUT_STYLE.contains(&finding.rule.as_str())
        && !context.review.is_raised(&finding.rule)
        && context
            .diff
            .new
            .file(&finding.location.path)
            .is_some_and(|file| context.foreign_in_use.reviewed.contains(&file))
}

pub(crate) fn is_foreign(program: &Program, file: FileId) -> bool {
    foreign(Version::new(program, file)).is_some()
}

fn foreign(version: Version<'_>) -> Option<&'static str> {
    let name = file_name(version.path);
    if is_vendored(version.path) {
        return Some("vendored");
    }
    let Some(text) = version.text() else {
        return Language::of_file(name).is_none().then_some("binary");
    };
    Language::of_path(name)?;
    if name.contains(".min.") || is_minified(text) {
        return Some("minified");
    }
    (has_generated_name(name) || has_generated_notice(text.as_str())).then_some("generated")
}

pub(crate) fn is_vendored(path: &str) -> bool {
    path.split('/').rev().skip(1).any(|folder| PLACES.vendored.matches(folder))
}

pub(crate) fn has_generated_name(path: &str) -> bool {
    PLACES.generated_names.occurs_in(file_name(path))
}

/// Most of it is in lines that are long because they hold many statements, and not because one holds a large value.
///
/// A bundle may have thousands of short lines too, in the texts that it embeds.
fn is_minified(text: &Text) -> bool {
    let length = text.as_str().len();
    let long = || text.as_str().lines().filter(|line| line.len() > MINIFIED_LINE_LENGTH);
    let packed: usize = long().map(str::len).sum();
    length >= MINIFIED_FILE_LENGTH
        && 2 * packed > length
        && long().map(|line| line.matches(';').count()).sum::<usize>() > packed / MINIFIED_LINE_LENGTH
}

/// The comments that a file starts with.
pub(crate) fn header(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().take(HEADER_LINES).map(str::trim).filter(|line| !line.is_empty());
    lines.take_while(|line| !line.starts_with(char::is_alphabetic))
}

fn has_generated_notice(text: &str) -> bool {
    header(text).map(str::to_ascii_lowercase).any(|line| {
        PLACES.generated_notices.occurs_in(&line)
            || (line.contains("generated") && (line.contains("do not edit") || line.contains("by running")))
            || (line.contains("generated from ") && line.contains(" by "))
    })
}

/// The first syntax error of a file that has more of them than it had.
///
/// Valid code that a grammar does not know is an error too. It must not be reported at every later edit.
pub(crate) fn new_error(file: ChangedFile<'_>) -> Option<Span> {
    let new = file.new_module()?.node.file();
    let Some(old) = file.old_module().map(|module| module.node.file()) else {
        return new.errors().first().copied();
    };
    let was_there = |error: &Span| {
        let line = new.text().line(new.text().line_of(error.start)).trim();
        old.errors().iter().any(|each| old.text().line(old.text().line_of(each.start)).trim() == line)
    };
    new.errors().iter().copied().find(|error| new.errors().len() > old.errors().len() && !was_there(error))
}

/// One finding for each wanted file that the checks left out, in whole or in part.
pub(crate) fn findings(context: &Context<'_>) -> Vec<Finding> {
    let skipped = context.skipped.iter().filter(|(file, _)| file.is_wanted).filter_map(|(file, reason)| {
        let (check, location) = (undecided(context, file)?, Location::file(file.new?.path));
        let is_in_use = context.foreign_in_use.left_out.contains(&file.new?.file);
        Some(match reason {
            Skip::Foreign(what) if is_in_use => Finding {
                heading: Some(UNREVIEWED),
                help: Some("Check where it came from, or leave its folder out with `ignore` in `settings`.".to_owned()),
                ..check.unknown(location, format!("this {what} file is in use, and the change adds too many to review"))
            },
            Skip::Foreign(what) => Finding {
                kind: SKIPPED,
                heading: Some(SKIPPED),
                ..check.info(location, format!("the review skipped this {what} file"))
            },
            Skip::Unreadable(cause) => Finding {
                heading: Some(UNREVIEWED),
                ..check.unknown(location, format!("this file was not reviewed, because {cause}"))
            },
        })
    });
    let broken = context.files.iter().filter(|file| file.is_wanted).filter_map(|file| {
        let (error, text) = (file.new_error?, file.new?.text()?);
        let line_end = text.line_span(text.line_of(error.start)).end;
        let location = Location::new(file.path, text, Span { end: error.end.min(line_end), ..error });
        let finding =
            undecided(context, file)?.unknown(location, "this code was not reviewed, because it does not parse");
        Some(Finding { heading: Some(UNREVIEWED), help: Some("Mend the syntax error.".to_owned()), ..finding })
    });
    skipped.chain(broken).collect()
}

/// Every check is left undecided by such a file. One that is on, and suits the file, stands for them all.
fn undecided(context: &Context<'_>, file: &ChangedFile<'_>) -> Option<&'static Check> {
    let fitting = Check::named(if file.is_test { "test-removed" } else { "stubbed-out" });
    fitting.into_iter().chain(CHECKS).find(|check| context.review.is_on(check.name))
}
