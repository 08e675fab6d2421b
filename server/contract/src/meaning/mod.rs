//! What each line of a contract file means, in a sentence.

mod clauses;
mod terms;

use crate::{Clause, Term};

/// Longer keywords come before those that they start with.
const KEYWORDS: [(&str, &str); 20] = [
    ("contract", "Something that must stay true of some code. Its id is the `rule` of its findings."),
    ("settings", "What holds for all contracts and review checks."),
    ("migration", "Something old that may only shrink, and what takes its place."),
    ("why", "The reason, which is shown with every finding."),
    ("severity", "An `error` blocks a change, a `warning` asks for a review, and `info` only tells."),
    ("in", "The files that this is about. Without it, that is all source that is not a test."),
    ("except on route", "Routes to leave out."),
    ("except on", "Functions or classes to leave out, even as helpers."),
    ("except", "Files to leave out, even as helpers."),
    ("on route", "The handlers of these routes, after their middleware. `*` is one segment, and `**` any number."),
    ("on marked", "The functions with this decorator, annotation or attribute, and the methods of classes with it."),
    ("on passed to", "The function that is the last argument of this call."),
    ("on class extends", "The public methods of the classes that extend this one."),
    ("on class", "The public methods of this class, and their overrides."),
    ("on", "The functions that the clauses are about, with their helpers in any file."),
    ("fails", "A path that reaches this ends there, as a failure."),
    ("check", "Gives a review check another severity, or turns it off."),
    ("ignore", "Files at which neither contracts nor review checks look."),
    ("tests", "Files that are tests, besides those that each language's conventions name."),
    ("from", "The revision at which the migration starts."),
];

/// The keywords that a line starts with, and their meaning, if it is no clause.
pub fn keyword_meaning(line: &str) -> Option<(&'static str, &'static str)> {
    let ends_a_word = |rest: &str| !rest.starts_with(|next: char| next.is_alphanumeric() || "_.,*".contains(next));
    KEYWORDS.into_iter().find(|(keywords, _)| line.strip_prefix(keywords).is_some_and(ends_a_word))
}

impl Clause {
    pub fn meaning(&self) -> &'static str {
        clauses::meaning(self)
    }
}

impl Term {
    pub fn meaning(&self) -> &'static str {
        terms::meaning(self)
    }
}
