//! New or widened handlers that discard their errors.

use uphold_db::NodeRef;
use uphold_engine::report::Edit;
use uphold_engine::{Finding, Severity};
use uphold_syntax::ast::{self, call, excerpt, function};
use uphold_syntax::{Flags, Kind, Node};

use super::designed::{has_a_reason, is_designed, is_one_more_refusal, is_unawaited, stores};
use super::{CHECK, HELP};
use crate::code::{has_copy_of, imported_from, is_local};
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location, indentation, reindented_span, replacement, with_semicolon};

use crate::product::errors::excuses::{is_excused, is_incidental, is_nothing};
use crate::product::errors::fates::{Fate, fate, is_origin};
use crate::product::errors::handlers::{Handler, Outcome, Response, handlers, is_error_variable};
use crate::product::errors::{is_made_up, tells_of_failure, tells_of_success};
use crate::product::{following, result_of, subject, values};
use crate::table::{is_aside, is_showcase};

pub fn find<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Vec<Finding> {
    handlers(new).iter().filter_map(|handler| swallowing(context, old, new, handler)).collect()
}

fn swallowing<'a>(
    context: &Context<'a>,
    old: Option<NodeRef<'a>>,
    new: NodeRef<'a>,
    handler: &Handler<'a>,
) -> Option<Finding> {
    let response = handler.response().filter(|_| !old.is_some_and(|old| was_ignored(old, handler)))?;
    let outcome = response.outcome;
    let before = old.map(handlers).unwrap_or_default();
    let covers = |earlier: &&Handler<'_>| {
        earlier.is_broad() || (!handler.is_broad() && handler.types.iter().all(|name| earlier.types.contains(name)))
    };
    // A log line is a loss only where the error was passed on, and silence is one wherever it was heeded.
    let is_as_lenient = |earlier: &&Handler<'_>| match response.is_silent() {
        true => earlier.discards().is_some(),
        false => !earlier.passes_on(),
    };
    let as_lenient: Vec<_> = before.iter().filter(covers).filter(is_as_lenient).collect();
    // The guarded steps that the function took before, and whose errors it did not discard then.
    let is_exposed = |step: &NodeRef<'a>| !as_lenient.iter().any(|earlier| earlier.guarded.contains(step.node));
    let is_guarded_now = |step: &NodeRef<'a>| has_copy_of(handler.guarded, step.node);
    let was_guarded = |step: &NodeRef<'a>| as_lenient.iter().any(|earlier| has_copy_of(earlier.guarded, step.node));
    let can_fail = |step: &NodeRef<'a>| match step.kind() {
        _ if response.is_silent() => matches!(step.kind(), Kind::Call | Kind::Index | Kind::Binary),
        Kind::Call if step.language().data().error_values => matches!(fate(*step), Fate::Heeded(_)),
        Kind::Call => is_origin(step.node) && !values::is_literal(step.node),
        _ => false,
    };
    // A step that the function still takes as often with no such handler has only been written once more.
    let is_one_fewer = |step: &NodeRef<'a>| {
        let lenient = Vec::from_iter(handlers(new).into_iter().filter(|it| it.response().is_some()));
        let copies = |unit| own_code(unit).filter(|it| it.fingerprint() == step.fingerprint());
        let bare = copies(new).filter(|copy| !lenient.iter().any(|it| it.guarded.contains(copy.node)));
        bare.count() < old.into_iter().flat_map(copies).filter(is_exposed).count()
    };
    let established = old
        .into_iter()
        .flat_map(own_code)
        .filter(can_fail)
        .filter(is_exposed)
        .filter(is_guarded_now)
        .find(|step| !was_guarded(step) && is_one_fewer(step))
        .filter(|_| !catches_only_new_errors(context, handler));
    let is_new =
        context.is_new(handler.at) && (as_lenient.is_empty() || established.is_some() || is_one_more(new, &before));
    let is_extended = handler.is_broad() && established.is_some_and(|step| ast::is_statement(step.node));
    // Whoever passed these very errors on has said that they matter.
    let was_passed_on = before.iter().any(|earlier| handler.succeeds(earlier) && earlier.passes_on());
    let was_narrow =
        |earlier: &Handler<'_>| !earlier.is_broad() && earlier.guarded.fingerprint() == handler.guarded.fingerprint();
    let was_lenient_here = |earlier: &Handler<'_>| was_narrow(earlier) && earlier.discards().is_some();
    let is_excused = || match () {
        _ if was_passed_on => false,
        _ if handler.is_broad() && before.iter().any(was_narrow) => is_incidental(handler, established.is_some()),
        _ => is_excused(context, handler, outcome, established.is_some()),
    };
    if !(is_new || is_extended) || !misleads_the_caller(handler, response, established.is_some()) || is_excused() {
        return None;
    }
    if established.is_none() && old.is_some_and(|old| is_extracted(context, old, handler, outcome)) {
        return None;
    }
    let earlier = established.and_then(|step| before.iter().find(|earlier| earlier.guarded.contains(step.node)));
    let replaced = earlier.filter(|earlier| earlier.at.kind() == handler.at.kind() && context.is_gone(earlier.at));
    let finding = finding(new, handler, response, replaced);
    // The failure of a promise that nobody waited for never reached the caller.
    let was_left_to_run = |step: NodeRef<'a>| handler.at.is(Kind::Call) && is_unawaited(step.node);
    let loses_nothing = established.is_none_or(was_left_to_run) && !was_passed_on;
    let is_meant =
        || if established.is_none() { is_designed(context, handler, response) } else { has_a_reason(handler) };
    let extends_a_choice = !was_passed_on
        && (old.is_some_and(|old| is_one_more_refusal(old, handler, outcome))
            || (!handler.is_broad() && has_a_reason(handler) && before.iter().any(was_lenient_here)));
    let is_a_choice =
        is_showcase(new.path) || extends_a_choice || (loses_nothing && (is_aside(new.path) || is_meant()));
    Some(if is_a_choice { Finding { severity: Severity::Info, ..finding } } else { finding })
}

/// Whether the baseline made the same call, and already went on without telling of its error.
fn was_ignored(old: NodeRef<'_>, handler: &Handler<'_>) -> bool {
    let is_ignored = |call: NodeRef<'_>| match fate(call) {
        // As in `if err == nil && found { … }`.
        Fate::Heeded(user) => ast::If::cast(user).is_some_and(|branch| {
            matches!(branch.condition().kind(), Kind::And | Kind::Or)
                && branch.else_branch().is_none()
                && !tells_of_failure(branch.then_branch())
                && !branch.then_branch().descendants().any(is_error_variable)
        }),
        other => other.loss().is_some(),
    };
    let mut same = own_code(old).filter(|it| it.fingerprint() == handler.guarded.fingerprint()).peekable();
    old.language().data().error_values
        && handler.guarded.is(Kind::Call)
        && same.peek().is_some()
        && same.all(is_ignored)
}

/// An error whose class the change adds never reached the caller.
fn catches_only_new_errors(context: &Context<'_>, handler: &Handler<'_>) -> bool {
    let declares =
        |module: Option<NodeRef<'_>>, name: &str| module.is_some_and(|it| it.classes().any(|it| it.text() == name));
    let is_new = |name: &&str| {
        let mut files = context.files.iter().filter(|file| file.new_text().contains(name));
        files.any(|file| declares(file.new_module(), name))
            && !context.files.iter().any(|file| file.old_text().contains(name))
    };
    !handler.is_broad() && handler.types.iter().all(is_new)
}

/// Whether a handler that leaves a trace of the error still lets the caller take the failure for a success.
fn misleads_the_caller(handler: &Handler<'_>, response: Response<'_>, is_established: bool) -> bool {
    let has_result = |function: Node<'_>| {
        function.has(Flags::FALLIBLE) || function::returns(function).any(|exit| result_of(exit).present().is_some())
    };
    let answers = matches!(response.outcome, Outcome::Gives(value) if handler.answers_as_if_well(value));
    let returns_something = answers || function::enclosing(handler.at.node).is_some_and(has_result);
    match response.outcome {
        _ if response.is_silent() => true,
        Outcome::Gives(value) if response.is_placeholder => {
            is_established && returns_something && (handler.is_broad() || is_a_marker(handler.at.at_id(value.id())))
        }
        _ if !is_established && stores(handler) && claims_success(handler, response.outcome) => true,
        // In new code, only a value that looks like a result misleads.
        Outcome::Gives(value) if !is_established => {
            let is_data = values::scalars(value).nth(1).is_some() || is_made_up(ast::peel(value));
            !is_nothing(values::unwrapped(value)) && returns_something && (handler.is_broad() || is_data)
        }
        _ => is_established && returns_something,
    }
}

/// Whether a value is a name from outside the function, and so the same whatever the input.
fn is_a_marker(value: NodeRef<'_>) -> bool {
    let root = value.at(ast::root_of(value.node));
    let is_a_name = value.descendants().all(|part| matches!(part.kind(), Kind::Name | Kind::Member));
    is_a_name && (value.is(Kind::Name) || imported_from(root).is_some()) && !is_local(root)
}

/// Whether a handler, or the statement after it, tells the caller that all went well.
fn claims_success(handler: &Handler<'_>, outcome: Outcome<'_>) -> bool {
    let attempt = handler.at.lineage().find(|each| matches!(each.kind(), Kind::Try | Kind::If));
    let next = attempt.and_then(|it| following(it).next()).filter(|next| next.is(Kind::Return));
    match outcome {
        Outcome::Gives(value) => handler.is_success(value) && values::is_literal(value),
        _ => next.is_some_and(|next| result_of(next).text() == "true" || tells_of_success(next)),
    }
}

/// `replaced` is the baseline's handler that this one took the place of.
fn finding(new: NodeRef<'_>, handler: &Handler<'_>, response: Response<'_>, replaced: Option<&Handler<'_>>) -> Finding {
    let errors =
        if handler.is_broad() { "every error".to_owned() } else { format!("`{}`", handler.types.join("`, `")) };
    let instead = match response.outcome {
        Outcome::CarriesOn => "and carries on".to_owned(),
        Outcome::Gives(value) => format!("and gives `{}` instead", excerpt(value)),
        Outcome::MatchesMessage => "when its message matches".to_owned(),
    };
    let from = match handler.guarded.kind() {
        Kind::Call => format!(" from `{}`", call::dotted(call::callee(handler.guarded))),
        _ => String::new(),
    };
    let verb = if response.is_logged { "only logs" } else { "discards" };
    let message = format!("{} {verb} {errors}{from} {instead}", subject(new.node));
    let finding = CHECK.finding(head_location(handler.at), message).help(HELP);
    match replaced {
        Some(earlier) => {
            finding.removed(earlier.at).restore("Restore the handler", vec![replacement(handler.at, earlier.at)])
        }
        None => match without_handler(handler) {
            Some(edit) => finding.restore("Let the error through", vec![edit]),
            None => finding,
        },
    }
}

/// Whether the failing steps moved into a new helper, and the function gives for its error what it gave for theirs.
fn is_extracted<'a>(context: &Context<'a>, old: NodeRef<'a>, handler: &Handler<'a>, outcome: Outcome<'a>) -> bool {
    let Outcome::Gives(value) = outcome else { return false };
    let is_about_an_error = |branch: Node<'_>| branch.is(Kind::If) && branch.descendants().any(is_error_variable);
    let mut exits = function::returns(old.node).filter(|exit| result_of(*exit).fingerprint() == value.fingerprint());
    let is_new = |helper: NodeRef<'a>| context.diff.old_function(helper.ptr()).is_none();
    handler.guarded.is(Kind::Call)
        && !old.has(Flags::FALLIBLE)
        && exits.any(|exit| exit.ancestors().any(is_about_an_error))
        && context.new.bodies(handler.at.at(handler.guarded)).into_iter().any(is_new)
}

/// Whether a function has more handlers that discard everything than it had. A narrow one may be copied.
fn is_one_more(new: NodeRef<'_>, before: &[Handler<'_>]) -> bool {
    let count = |all: &[Handler<'_>]| all.iter().filter(|each| each.is_broad() && each.discards().is_some()).count();
    count(&handlers(new)) > count(before)
}

/// The edit that leaves only the guarded code.
fn without_handler(handler: &Handler<'_>) -> Option<Edit> {
    let at = handler.at;
    if at.is(Kind::Call) {
        return (call::arguments(at.node).count() == 1).then(|| replacement(at, at.at(handler.guarded)));
    }
    let whole = at.at(at.parent()?.parent().filter(|each| each.is(Kind::Try) && at.is(Kind::Catch))?);
    let attempt = ast::Try::of(whole.node);
    let body = attempt.body();
    let is_plain = attempt.catches().count() == 1 && attempt.else_branch().is_none() && attempt.finally().is_none();
    let is_spelled_out = body.span().end <= at.span().start
        && body.children().all(|step| step.span().start > whole.span().start && step.line() > whole.line());
    let (first, last) = (at.at(body.children().next()?), body.children().last()?);
    let text = reindented_span(first, with_semicolon(at, first.span().cover(last.span())), indentation(whole));
    (is_plain && is_spelled_out).then(|| Edit { location: whole.location(), text })
}
