//! The results that must hold the source, and the failures that need not.

use uphold_db::NodeRef;
use uphold_semantic::behaviour::errors;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::solve::Frame;
use super::{Tracer, Wanted};

impl<'a> Tracer<'_, 'a> {
    /// Notes a way out that succeeds without the source.
    pub(super) fn check_result(&self, at: NodeRef<'a>, value: Option<NodeRef<'a>>, frame: &mut Frame<'a>) {
        if self.rule.wanted != Wanted::EachResult || at.is(Kind::Propagate) || self.is_match(&self.rule.fails, at) {
            return;
        }
        let is_fine =
            |value: NodeRef<'a>| is_a_failure(value) || self.value(value, &frame.store).success().trail().is_some();
        if !value.is_some_and(is_fine) && !frame.summary.bare_exits.contains(&at.ptr()) {
            frame.summary.bare_exits.push(at.ptr());
        }
    }
}

/// `return "", err` and `Err(…)` give the caller no value to use.
pub(super) fn is_a_failure(value: NodeRef<'_>) -> bool {
    let is_fallible = function::enclosing(value.node).is_some_and(|function| function.has(Flags::FALLIBLE));
    let error = errors::error_part(value);
    let has_error = is_fallible && value.is(Kind::List) && errors::errors_are_nullable(value) && !error.is(Kind::Null);
    let is_placeholder = |first: Node<'_>| match first.kind() {
        Kind::Record => ast::Record::of(first).entries().next().is_none(),
        kind => kind != Kind::Name && first.size() == 1,
    };
    call::meaning(value.node) == Some(Meaning::Error)
        || (has_error
            && (value.children().next().is_some_and(is_placeholder)
                || errors::is_surely_an_error(error)
                || is_known_not_to_be_null(error)))
}

/// Whether an error, or one that it wraps, has just been tested by `if err != nil`.
pub(super) fn is_known_not_to_be_null(error: NodeRef<'_>) -> bool {
    let choices = error.ancestors().filter_map(ast::If::cast).filter(|it| it.then_branch().contains(error.node));
    let mut tests = choices.map(ast::If::condition).filter(|test| test.is(Kind::Not)).flat_map(Node::children);
    tests.any(|test| {
        let is_used = |side: Node<'_>| side.is(Kind::Name) && error.descendants().any(|it| it.text() == side.text());
        test.text() == "==" && test.children().any(|side| side.is(Kind::Null)) && test.children().any(is_used)
    })
}
