//! What becomes of an error.

pub mod defaults;
pub mod disguises;
pub mod excuses;
pub mod fates;
pub mod handlers;

use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Meaning, Node};

use super::{callee_name, means};
use crate::lexicon::LEXICON;

/// Whether a fixed value tells whoever gets it that something went wrong.
pub fn tells_of_failure(value: Node<'_>) -> bool {
    let failure = &LEXICON.errors.failure;
    value.descendants().any(|each| match each.kind() {
        Kind::Call => means(each, Meaning::Error),
        Kind::Pair => {
            let (key, value) = (ast::Pair::of(each).key().text(), ast::Pair::of(each).value());
            (key.starts_with("status") && is_bad_status(value))
                || (LEXICON.errors.outcomes.has(key) && value.text() == "false")
        }
        Kind::String => each != value && failure.occurs_in(each.text()),
        _ => ast::last_name(each).is_some_and(|name| failure.occurs_in(name)),
    })
}

/// Whether a record says that all went well, as `{ success: true }` does.
pub fn tells_of_success(value: Node<'_>) -> bool {
    let mut entries = value.descendants().filter_map(ast::Pair::cast);
    entries.any(|entry| LEXICON.errors.outcomes.has(entry.key().text()) && entry.value().text() == "true")
}

/// Like [`tells_of_failure`], for what a handler returns, where a bare message or status is enough.
fn reports_failure(value: Node<'_>) -> bool {
    tells_of_failure(value) || LEXICON.errors.failure.occurs_in(value.text()) || value.descendants().any(is_bad_status)
}

fn is_bad_status(value: Node<'_>) -> bool {
    value.is(Kind::Number) && matches!(value.text().parse(), Ok(400..=599_u32))
}

/// Whether a statement only writes a message.
pub fn is_log(step: Node<'_>) -> bool {
    let step = ast::peel(step);
    let prints_a_trace = || LEXICON.errors.traces.has(callee_name(step));
    // On anything but a logger, as in `Response.error(…)` or `toast.error(…)`, this tells somebody of the failure.
    let reports = callee_name(step) == "error" && call::receiver(step).is_some() && !is_on_a_logger(step);
    step.is(Kind::Call)
        && !reports
        && call::meaning(step).map_or_else(|| is_on_a_logger(step) || prints_a_trace(), |it| it == Meaning::Logs)
}

pub fn is_on_a_logger(call: Node<'_>) -> bool {
    call::receiver(call).and_then(ast::last_name).is_some_and(|it| LEXICON.errors.loggers.ends(it))
}

/// Whether a value, or the function that gives it, is named as mock or sample data.
pub fn is_made_up(value: Node<'_>) -> bool {
    let name = ast::last_name(if value.is(Kind::Call) { call::callee(value) } else { value });
    name.is_some_and(|name| LEXICON.stubs.made_up.occurs_in(name))
}
