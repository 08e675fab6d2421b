//! Tells a fallback that new code was designed with from one that hides a failure.
//!
//! No caller ever got these errors, so nothing is lost. A reviewer still asks when the handler invents a result, when it
//! drops a write, and when it drops every error of the function's work with no sign that somebody chose to.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::code::{parameter_of, variable_of, with_lines_above};
use crate::context::Context;
use crate::lexicon::LEXICON;
use crate::product::errors::excuses::{is_nothing, main_calls};
use crate::product::errors::handlers::{Handler, Outcome, Response};
use crate::product::errors::is_made_up;
use crate::product::{callee_name, result_of, statements, values};
use crate::words::words;

pub fn is_designed<'a>(context: &Context<'a>, handler: &Handler<'a>, response: Response<'a>) -> bool {
    let value = if let Outcome::Gives(value) = response.outcome { Some(value) } else { None };
    match value {
        Some(value) if is_made_up(ast::peel(value)) => return false,
        Some(value) if is_an_ordinary_answer(handler, value) => return true,
        Some(value) if !shows_absence(values::unwrapped(value)) => return false,
        _ => {}
    }
    // An empty collection reads as "there are none", whatever the log says.
    let is_told = response.is_logged && !value.is_some_and(|it| is_empty_collection(values::unwrapped(it)));
    let is_lesser = is_told
        || passes_over_an_item(handler, response)
        || !handler.is_broad()
        || is_left_to_run(handler)
        || is_side_work(handler);
    has_a_reason(handler) || (!stores(handler) && (is_lesser || is_a_habit(context, handler.at)))
}

/// Whether a value is blank, or has a part that says that there is no result.
fn shows_absence(value: Node<'_>) -> bool {
    let is_blank = values::is_literal(value) && values::scalars(value).all(|it| matches!(it.text(), "" | "0"));
    is_blank || value.descendants().any(is_nothing)
}

fn is_empty_collection(value: Node<'_>) -> bool {
    let is_unit = value.is(Kind::List) && value.file().language().data().error_values && value.source() == "()";
    !values::is_scalar(value) && !is_nothing(value) && !is_unit && values::scalars(value).next().is_none()
}

/// Whether a value is the function's input, or one that it also gives where nothing has failed. A yes is never that.
fn is_an_ordinary_answer(handler: &Handler<'_>, value: Node<'_>) -> bool {
    let is_given = |copy: Node<'_>| {
        copy.parent().is_some_and(|user| match ast::If::cast(user) {
            Some(choice) => choice.condition() != copy,
            None => matches!(user.kind(), Kind::Return | Kind::Or) || starts_the_same_variable(handler.at, user, value),
        })
    };
    let unit = function::enclosing(handler.at.node).unwrap_or(handler.at.root().node);
    let mut copies = unit.descendants().filter(|it| it.fingerprint() == value.fingerprint() && *it != value);
    let is_fixed = values::is_literal(value) || !value.descendants().any(|it| it.is(Kind::Member));
    let is_a_yes = values::unwrapped(value).text() == "true" || (handler.is_success(value) && is_fixed);
    !is_a_yes && (parameter_of(handler.at.at(value)).is_some() || copies.any(is_given))
}

/// Whether an assignment gives its first value to the variable that a fallback goes to.
fn starts_the_same_variable(at: NodeRef<'_>, assignment: Node<'_>, fallback: Node<'_>) -> bool {
    let target = |it: Node<'_>| ast::assignment(it).map(|(target, _)| target.id());
    let variable = fallback.parent().and_then(target).and_then(|it| variable_of(at.at_id(it)));
    variable.is_some_and(|it| Some(it.declaration.id()) == target(assignment))
}

pub fn stores(handler: &Handler<'_>) -> bool {
    handler.calls().any(|call| LEXICON.errors.storing.starts(callee_name(call)))
}

/// Whether a loop goes on to its next item, because this one cannot be read or is not the one that it looks for.
fn passes_over_an_item(handler: &Handler<'_>, response: Response<'_>) -> bool {
    let mut outer = handler.at.ancestors().take_while(|each| !each.is(Kind::Function));
    let is_a_search = statements(handler.guarded).pop().is_some_and(|last| last.is(Kind::Return));
    let only_reads = || main_calls(handler).into_iter().all(|call| LEXICON.errors.reading.starts(callee_name(call)));
    matches!(response.outcome, Outcome::CarriesOn)
        && !handler.is_needlessly_broad()
        && outer.any(|each| each.is(Kind::Loop))
        && (is_a_search || only_reads())
}

/// Whether named errors of one step now get the answer with which the baseline already said that it has no result.
pub fn is_one_more_refusal(old: NodeRef<'_>, handler: &Handler<'_>, outcome: Outcome<'_>) -> bool {
    let Outcome::Gives(value) = outcome else { return false };
    let refusals = function::results(old.node).filter(|result| result.fingerprint() == value.fingerprint());
    !handler.is_broad()
        && is_nothing(value)
        && statements(handler.guarded).len() == 1
        && refusals.count() > 1
        && !stores(handler)
        && has_a_reason(handler)
}

/// Whether the code does not wait for the guarded work, or waits for work that other code started.
fn is_left_to_run(handler: &Handler<'_>) -> bool {
    handler.at.is(Kind::Call) && (is_unawaited(handler.at.node) || handler.guarded.is(Kind::Name))
}

pub fn is_unawaited(call: Node<'_>) -> bool {
    call.parent().is_some_and(|user| user.is(Kind::Block) || user.text() == "void")
}

/// Whether the guarded code is the smaller part of a function that promises no result.
fn is_side_work(handler: &Handler<'_>) -> bool {
    function::enclosing(handler.at.node).is_some_and(|function| {
        let gives_a_result = function::returns(function).any(|exit| result_of(exit).present().is_some());
        !gives_a_result && function::body(function).is_some_and(|body| body.size() > 3 * handler.guarded.size())
    })
}

/// Whether the baseline's code around a handler often discards every error.
fn is_a_habit<'a>(context: &Context<'a>, at: NodeRef<'a>) -> bool {
    context.is_a_habit_near(at, |file| {
        let Ok(module) = context.old.module(file) else { return 0 };
        let alike = module.descendants().filter(|it| it.kind() == at.kind()).map(|it| module.at(it));
        alike.filter_map(Handler::at).filter(|it| it.is_broad() && it.discards().is_some()).count()
    })
}

/// Whether a comment says more than that the error is ignored, and does not call that makeshift.
pub fn has_a_reason(handler: &Handler<'_>) -> bool {
    const FEWEST_WORDS: usize = 2;
    const LINES_ABOVE: u32 = 3;
    let (at, known) = (handler.at, &LEXICON.errors);
    let (file, text) = (at.node.file(), at.node.file().text());
    let mut comments = file.comments(at.span().cover(text.line_span(text.line_of(at.span().end.saturating_sub(1)))));
    // A handler with no block of its own is explained beside the code that it guards.
    if comments.is_empty() && (at.is(Kind::Call) || at.span().start < handler.guarded.span().start) {
        comments = file.comments(with_lines_above(at, LINES_ABOVE).cover(handler.guarded.span()));
        if !comments.iter().any(|comment| known.reasons.occurs_in(comment.text)) {
            return false;
        }
    }
    let telling = comments.iter().flat_map(|comment| words(comment.text)).filter(|word| !known.no_reasons.has(word));
    telling.count() >= FEWEST_WORDS && !comments.iter().any(|comment| LEXICON.stubs.admits(comment.text))
}
