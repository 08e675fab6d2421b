//! Code that says that it is not written yet.

use uphold_syntax::ast;
use uphold_syntax::{Kind, Meaning, Node};

use crate::steps::{callee_name, idioms, means};
use crate::words::contains_folded;

/// One phrase to a line. A failure with such a message says that the code is not written.
const ADMISSIONS: &str = include_str!("unfinished.txt");

pub fn is_unfinished_message(message: &str) -> bool {
    ADMISSIONS.lines().any(|phrase| contains_folded(message, phrase))
}

/// Whether a simple statement names a failure of that kind, or fails with such a message.
pub fn says_unfinished(step: Node<'_>) -> bool {
    let names = &idioms(step).errors.unimplemented;
    let is_named_so = |name: &str| names.contains(name) || contains_folded(name, "notimplemented");
    let is_failure = |each: Node<'_>| {
        let is_error_object = each.is(Kind::Call) && callee_name(each).ends_with("Error");
        each.is(Kind::Throw) || means(each, Meaning::Fails) || means(each, Meaning::Error) || is_error_object
    };
    let says_so = |each: Node<'_>| each.is(Kind::String) && is_unfinished_message(each.text());
    let is_compound =
        |it: Node<'_>| matches!(it.kind(), Kind::If | Kind::Switch | Kind::Function | Kind::Loop | Kind::Block);
    let is_simple = matches!(step.kind(), Kind::Throw | Kind::Return | Kind::Tail | Kind::Call)
        && !step.descendants().any(is_compound);
    is_simple
        && (step.descendants().filter_map(ast::last_name).any(is_named_so)
            || (step.descendants().any(is_failure) && step.descendants().any(says_so)))
}
