//! `code-unread`: the change removes or rewrites product code that no check can read.

use uphold_diff::{FilePair, hunks, unread};
use uphold_engine::Finding;
use uphold_engine::report::{Location, Related};
use uphold_syntax::languages::is_within;
use uphold_syntax::unread::is_sample_path;

use crate::context::{ChangedFile, Context};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "code-unread",
    what: "The change removes or rewrites product code that Uphold does not read: another language such as Swift or \
        Elixir, or a template, notebook or script in one. Source that is replaced by a link which cannot be followed counts too. A change gets one such finding, of kind \
        `unknown`, which lists the files.\n\n\
        It stays quiet when lines are only added, and about comments, layout, styles, the text of a page, tests, \
        examples, documentation and build scripts.",
    why: "No other check has seen this code, so a guard may be gone from it although they all pass.",
    example: Example {
        before: &[("pages.ex", "def remove(user, page) do\n  authorize!(user, page)\n  delete(page)\nend\n")],
        after: &[("pages.ex", "def remove(user, page) do\n  delete(page)\nend\n")],
    },
    cannot_see: "What the edit does. A line that is only added can defeat a guard too.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let files = context.files.iter().filter(|file| file.is_wanted);
    let places: Vec<Location> = files.filter_map(|file| first_loss(context, file)).chain(hidden(context)).collect();
    let Some((first, others)) = places.split_first() else { return Vec::new() };
    let subject = match others.len() {
        0 => first.path.to_string(),
        1 => format!("{} and 1 other file", first.path),
        count => format!("{} and {count} other files", first.path),
    };
    let related = |location: &Location| Related {
        location: location.clone(),
        message: "this is not read either".to_owned(),
        baseline: context.diff.new.file(&location.path).is_none() && context.diff.old.file(&location.path).is_some(),
    };
    let message = format!("the change removes or rewrites code that Uphold does not read, in {subject}");
    vec![Finding {
        related: others.iter().map(related).collect(),
        help: Some("Have a person review that code.".to_owned()),
        ..CHECK.unknown(first.clone(), message)
    }]
}

/// Where the change first takes unread product code out of a file.
fn first_loss(context: &Context<'_>, file: &ChangedFile<'_>) -> Option<Location> {
    let (diff, roles) = (context.diff, context.review.roles);
    let old = file.old.filter(|old| roles.may_be_unread_product(old.path) && !is_sample_path(old.path))?;
    let pair = FilePair { old: Some(old.file), new: file.new.map(|new| new.file) };
    let (old_line, new_line) = unread::edits(diff, pair).iter().find_map(|it| Some((it.old_line?, it.new_line)))?;
    Some(match pair.new.zip(new_line) {
        Some((new, line)) => hunks::line_location(diff.new, new, line),
        None => diff.where_it_was(old.file, old_line),
    })
}

/// The links that cannot be followed, and stand where the baseline has product code.
fn hidden(context: &Context<'_>) -> Vec<Location> {
    let (diff, review) = (context.diff, context.review);
    let was_product = |path: &str| {
        let mut files = diff.pairing.files.iter().filter_map(|pair| pair.old).map(|file| diff.old.path(file));
        files.any(|file| is_within(file, path) && review.roles.is_product(file))
    };
    let paths = diff.new.snapshot().dead_ends().keys().filter(|path| review.wants(path) && was_product(path));
    paths.map(|path| Location::file(path)).collect()
}
