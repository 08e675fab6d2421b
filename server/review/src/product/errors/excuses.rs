//! The good reasons for a handler to go on as if nothing had failed.
//!
//! Either the guarded code is no part of the function's work, or the failure is made up for, or the caller is told in
//! another way, or the failure is itself the answer to a question.

use uphold_db::NodeRef;
use uphold_semantic::calls::Reference;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::handlers::{Handler, Outcome, is_error_variable};
use super::is_log;
use crate::code::{is_read_in, last_result, variable_of};
use crate::context::Context;
use crate::lexicon::LEXICON;
use crate::product::words::words;
use crate::product::{callee_name, following, idioms, is_listed, is_read, means, result_of, statements, values};

/// The most nodes that one question takes.
const SMALL: u32 = 30;

/// Whether a call only tidies up, so that nothing depends on its success.
pub fn is_clean_up(call: Node<'_>) -> bool {
    LEXICON.errors.cleaning.starts(callee_name(call)) || is_listed(&idioms(call).errors.clean_ups, call)
}

/// `is_established` says that the guarded code ran before this change, and its errors then reached the caller.
pub fn is_excused<'a>(
    context: &Context<'a>,
    handler: &Handler<'a>,
    outcome: Outcome<'a>,
    is_established: bool,
) -> bool {
    let errors = &idioms(handler.at.node).errors;
    let value = match outcome {
        Outcome::MatchesMessage => return false,
        Outcome::Gives(value) => Some(values::unwrapped(value)),
        Outcome::CarriesOn => None,
    };
    let is_signal = !handler.types.is_empty() && handler.types.iter().all(|name| errors.signals.contains(*name));
    // Whoever catches everything has not said which failure the other way is for.
    let may_try_another_way = !is_established && !handler.is_needlessly_broad();
    is_signal
        || is_incidental(handler, is_established)
        || is_retried(handler)
        || (!is_established && waits_its_turn(handler))
        || is_used_later(handler)
        || (value.is_none() && is_heeded_elsewhere(handler))
        || (may_try_another_way && value.is_none() && tries_another_way(handler))
        || value.is_some_and(|value| errors.deferrals.contains(value.text()) || is_exit_status(handler, value))
        || answers_yes_or_no(handler, outcome, is_established)
        || is_the_question(handler, outcome, is_established)
        || (!is_established && value.is_some_and(is_nothing) && is_tested_by_callers(context, handler.at))
}

/// Whether the guarded code is no part of the function's work, whatever it fails with.
pub fn is_incidental(handler: &Handler<'_>, is_established: bool) -> bool {
    only_imports(handler) || only_cleans_up(handler, is_established)
}

fn only_imports(handler: &Handler<'_>) -> bool {
    let imports = |step: &Node<'_>| step.descendants().any(|each| matches!(each.kind(), Kind::Import | Kind::Load));
    let steps = statements(handler.guarded);
    steps.first().is_some_and(imports) && steps.iter().all(|step| imports(step) || step.size() < SMALL / 2)
}

/// The calls that do the work of the guarded statements, without those that only prepare an argument.
pub fn main_calls<'a>(handler: &Handler<'a>) -> Vec<Node<'a>> {
    if handler.guarded.is(Kind::Call) {
        return vec![handler.guarded];
    }
    let header =
        |node: Node<'a>| ast::If::cast(node).map(ast::If::condition).or_else(|| ast::Loop::cast(node)?.iterable());
    let is_in_a_header = |call: &Node<'a>| {
        let outer = call.ancestors().take_while(|each| handler.guarded.contains(*each));
        outer.filter_map(header).any(|header| header.contains(*call))
    };
    let outermost = handler.guarded.descendants_until(|each| each.is(Kind::Call)).filter(|each| each.is(Kind::Call));
    outermost.filter(|call| !is_in_a_header(call)).collect()
}

/// How a name begins, as in `cancel_order`, does not outweigh that the errors used to reach the caller.
fn only_cleans_up(handler: &Handler<'_>, is_established: bool) -> bool {
    let is_cleaning =
        |name: &str| LEXICON.errors.cleaning.starts(name) && (!is_established || words(name).count() == 1);
    let calls = main_calls(handler);
    let is_aftermath = handler.at.ancestors().skip(2).any(|each| {
        let finally = ast::Try::cast(each).and_then(ast::Try::finally);
        each.is(Kind::Defer) || each.is(Kind::Catch) || finally.is_some_and(|it| it.contains(handler.at.node))
    });
    let statement = handler.at.ancestors().find(|each| ast::is_statement(*each)).filter(|each| !each.is(Kind::Try));
    let words_a_failure = statement.is_some_and(|it| following(it).take(1).chain([it]).any(|it| it.is(Kind::Throw)));
    let is_in_cleaner = function::enclosing(handler.at.node).and_then(function::name).is_some_and(is_cleaning);
    let tidies = |call: &Node<'_>| {
        is_cleaning(callee_name(*call)) || is_listed(&idioms(*call).errors.clean_ups, *call) || is_log(*call)
    };
    (!calls.is_empty() && calls.iter().all(tidies))
        || ((is_aftermath || words_a_failure || is_in_cleaner) && calls.len() <= 2)
}

/// A result in a variable that the code only looks at here, and passes on afterwards.
fn is_used_later(handler: &Handler<'_>) -> bool {
    let result = handler.guarded;
    let leaves = |each: Node<'_>| matches!(each.kind(), Kind::Return | Kind::Continue | Kind::Break);
    result.is(Kind::Name)
        && !handler.at.descendants().any(leaves)
        && following(ast::statement_of(result)).any(|later| is_read_in(later, result.text()))
}

/// An error in a variable that an earlier branch has dealt with, or that later code hands on.
fn is_heeded_elsewhere(handler: &Handler<'_>) -> bool {
    let at = handler.at;
    let Some(error) = handler.binding.filter(|_| at.is(Kind::If)) else { return false };
    let Some(variable) = variable_of(at.at(error)) else { return false };
    let next_write = at.outline.writes(variable).find(|write| write.id() >= at.end());
    let end = next_write.map_or(variable.scope.end(), |write| ast::statement_of(write).end());
    let names = variable.scope.descendants().filter(|name| (handler.guarded.end()..end).contains(&name.id()));
    let reads = names.filter(|name| is_read(*name) && at.outline.variable(*name) == Some(variable));
    let (earlier, later): (Vec<_>, Vec<_>) =
        reads.filter(|read| !at.contains(*read) && Some(*read) != next_write).partition(|read| read.id() < at.id());

    let deals_with_it = |read: Node<'_>| {
        let branch = read.ancestors().find(|each| each.is(Kind::If)).filter(|each| !each.contains(at.node));
        let other = branch.and_then(|branch| Handler::at(at.at_id(branch.id())));
        other.is_some_and(|it| it.guarded == handler.guarded && it.discards().is_none())
    };
    let hands_it_on = |read: Node<'_>| {
        let is_compared = read.parent().is_some_and(|user| user.is(Kind::Binary));
        !is_compared && !is_log(ast::statement_of(read))
    };
    let leaves = |each: Node<'_>| matches!(each.kind(), Kind::Return | Kind::Continue | Kind::Break);
    let goes_on = !ast::If::of(at.node).then_branch().descendants().any(leaves);
    (handler.discards().is_some() && earlier.into_iter().any(deals_with_it))
        || (goes_on && later.into_iter().any(hands_it_on))
}

/// As in `queue = queue.catch(() => {}).then(next)`, where the failure is that of earlier work.
fn waits_its_turn(handler: &Handler<'_>) -> bool {
    let is_continued = call::chained(handler.at.node).is_some_and(|next| means(next, Meaning::Then));
    handler.at.is(Kind::Call) && matches!(handler.guarded.kind(), Kind::Name | Kind::Member) && is_continued
}

/// A loop that stops at the first success, and fails after the last attempt.
fn is_retried(handler: &Handler<'_>) -> bool {
    let mut outer = handler.at.ancestors().take_while(|each| !each.is(Kind::Function));
    let Some(attempt) =
        outer.clone().find(|each| each.is(Kind::Loop)).or_else(|| outer.find(|each| each.is(Kind::Try)))
    else {
        return false;
    };
    let repeat = ast::Loop::cast(attempt);
    // A loop over candidates does not try the same thing again.
    let is_search = repeat.and_then(ast::Loop::iterable).is_some_and(|items| {
        let is_count = items.descendants().any(|each| each.is(Kind::Number) || each.text() == "range");
        !is_count
            && repeat
                .and_then(ast::Loop::target)
                .is_some_and(|it| it.descendants().any(|name| is_read_in(handler.guarded, name.text())))
    });
    let is_endless =
        repeat.is_some_and(|it| it.iterable().is_none() && it.condition().is_none_or(|it| it.text() == "true"));
    let otherwise = repeat.and_then(ast::Loop::else_branch).into_iter().flat_map(Node::children);
    let mut after = following(attempt).chain(attempt.parent().into_iter().flat_map(following).take(1)).chain(otherwise);
    let fails = |step: Node<'_>| step.is(Kind::Throw) || (step.is(Kind::Return) && super::tells_of_failure(step));
    attempt.descendants().any(|each| matches!(each.kind(), Kind::Return | Kind::Break))
        && (is_endless || after.any(fails))
        && !(is_search && handler.is_needlessly_broad())
}

/// One small way to get the result is tried, and then another, or the same on the next candidate.
fn tries_another_way(handler: &Handler<'_>) -> bool {
    let Some(attempt) = handler.guarded.parent().filter(|_| is_small(handler)) else { return false };
    let returns = statements(handler.guarded).pop().is_some_and(|last| last.is(Kind::Return));
    let is_worked_out = |each: Node<'_>| {
        each.is(Kind::Return) && result_of(each).is(Kind::Call) && !values::is_literal(result_of(each))
    };
    let round =
        attempt.parent().filter(|body| attempt.is(Kind::Try) && body.parent().is_some_and(|it| it.is(Kind::Loop)));
    let stops = |each: Node<'_>| each.is(Kind::Break) && !handler.at.contains(each);
    (returns && following(attempt).flat_map(Node::descendants).any(is_worked_out))
        || round.is_some_and(|body| body.descendants().any(stops))
}

/// A status other than 0, from a function that returns 0 when all is well.
fn is_exit_status(handler: &Handler<'_>, value: Node<'_>) -> bool {
    let succeeds = |function| function::returns(function).any(|exit| result_of(exit).text() == "0");
    LEXICON.errors.exit_statuses.has(value.text())
        && function::enclosing(handler.at.node).is_some_and(|function| function.text() == "main" || succeeds(function))
}

/// In a function that returns a Boolean, "no" is how a failure is told.
fn answers_yes_or_no(handler: &Handler<'_>, outcome: Outcome<'_>, is_established: bool) -> bool {
    let Some(function) = function::enclosing(handler.at.node) else { return false };
    let Outcome::Gives(given) = outcome else {
        let next = handler.at.ancestors().find(|each| each.is(Kind::Try)).and_then(|each| following(each).next());
        return next.is_some_and(|next| next.is(Kind::Return) && result_of(next).text() == "false");
    };
    let value = values::unwrapped(given);
    let value = if handler.is_success(given) { value } else { last_result(value) };
    let name = function::name(function).unwrap_or_default();
    let is_question = LEXICON.errors.asking.starts(name) || LEXICON.errors.asking.ends(name);
    let compares = |result: Node<'_>| {
        let mut tests = result.descendants_until(|each| !matches!(each.kind(), Kind::Not | Kind::And | Kind::Or));
        tests.any(|test| test.is(Kind::Binary) && test.text() == "==")
    };
    let says_yes = || {
        function.descendants().any(|each| each.is(Kind::Bool) && each.text() == "true")
            || (!is_established && function::results(function).any(compares))
    };
    let is_narrow = !handler.is_broad() || tells_kinds_apart(handler);
    match value.text() {
        "false" if handler.is_success(given) => is_question && is_small(handler),
        "false" => is_question || says_yes() || (is_narrow && is_small(handler)),
        "true" => {
            is_small(handler) && (tells_kinds_apart(handler) || (is_question && (is_narrow || is_probe(handler))))
        }
        _ => false,
    }
}

/// Whether an arm takes the errors that are left after another arm has named one.
fn tells_kinds_apart(handler: &Handler<'_>) -> bool {
    let arms = handler.at.parent().and_then(ast::Switch::cast).into_iter().flat_map(ast::Switch::cases);
    arms.flat_map(|arm| ast::Case::of(arm).patterns()).filter(|pattern| means(*pattern, Meaning::Error)).count() > 1
}

/// Whether a value says that there is no result.
pub fn is_nothing(value: Node<'_>) -> bool {
    value.is(Kind::Null) || value.text() == "false" || (value.is(Kind::Call) && callee_name(value) == "empty")
}

/// Whether product code calls the function around some code, and each such call asks whether it got a result.
pub fn is_tested_by_callers<'a>(context: &Context<'a>, code: NodeRef<'a>) -> bool {
    let Some(function) = function::enclosing(code.node) else { return false };
    let references = context.new.references(code.at(function).ptr());
    let calls = references.iter().filter(|it| !matches!(it, Reference::Value(_))).map(|it| context.new.code(it.ptr()));
    let mut calls = calls.filter(|call| !context.is_test(*call)).peekable();
    calls.peek().is_some() && calls.all(|call| is_tested(call.node))
}

fn is_tested(value: Node<'_>) -> bool {
    let Some(user) = value.parent() else { return false };
    match (user.kind(), assignment(user)) {
        (Kind::Await, _) => is_tested(user),
        (Kind::Not | Kind::And | Kind::Fits | Kind::Switch | Kind::Propagate, _) => true,
        (Kind::If, _) => ast::If::of(user).condition() == value,
        (Kind::Binary, _) => matches!(user.text(), "==" | "instanceof"),
        (Kind::Member, _) => {
            LEXICON.errors.asking.starts(user.text()) || LEXICON.errors.demanding_calls.has(user.text())
        }
        (_, Some((target, _))) if target != value && !value.is(Kind::Name) => {
            let later = following(ast::statement_of(user)).flat_map(Node::descendants);
            later.filter(|each| is_read(*each) && each.text() == target.text()).any(is_tested)
        }
        _ => false,
    }
}

fn is_small(handler: &Handler<'_>) -> bool {
    let has_loop = handler.guarded.descendants().any(|each| each.is(Kind::Loop));
    handler.guarded.size() <= SMALL && statements(handler.guarded).len() <= 2 && !has_loop
}

/// Whether all that can fail is a call that exists to be tried, such as a conversion.
fn is_probe(handler: &Handler<'_>) -> bool {
    let idioms = idioms(handler.at.node);
    let is_probe = |call: Node<'_>| is_listed(&idioms.errors.probes, call);
    let is_harmless = |call: Node<'_>| {
        is_probe(call)
            || is_listed(&idioms.values.recasts, call)
            || is_listed(&idioms.values.makers, call)
            || values::is_literal(call)
            || [Meaning::Appends, Meaning::Present, Meaning::Copies].into_iter().any(|it| means(call, it))
    };
    handler.calls().any(is_probe) && handler.calls().all(is_harmless)
}

/// Whether the guarded code parses something, and then at most looks at what it got.
fn starts_with_a_probe(handler: &Handler<'_>) -> bool {
    let probes = &idioms(handler.at.node).errors.probes;
    let steps = statements(handler.guarded);
    let waits = |step: &Node<'_>| step.descendants().any(|each| each.is(Kind::Await));
    steps.split_first().is_some_and(|(first, rest)| {
        first.descendants().find(|each| each.is(Kind::Call)).is_some_and(|call| is_listed(probes, call))
            && !rest.iter().any(waits)
    })
}

fn is_absence(name: &str, handler: &Handler<'_>) -> bool {
    let parts: Vec<_> = words(name).collect();
    let says_absent = parts.windows(2).any(|pair| matches!(pair, ["Not", "Found" | "Exist"] | ["No", _]));
    says_absent || parts.contains(&"Miss") || idioms(handler.at.node).errors.absences.contains(name)
}

/// A handler around one small step, whose failure means "there is none".
fn is_the_question(handler: &Handler<'_>, outcome: Outcome<'_>, is_established: bool) -> bool {
    let (is_none, is_success) = match outcome {
        Outcome::Gives(value) => (is_nothing(values::unwrapped(value)), handler.is_success(value)),
        _ => (true, false),
    };
    let (function, words) = (function::enclosing(handler.at.node), &LEXICON.errors);
    let is_lenient = function
        .and_then(function::name)
        .is_some_and(|name| words.lenient.occurs_in(name) || words.asking.starts(name));
    let computes =
        handler.guarded.descendants().any(|each| each.is(Kind::Binary) && matches!(each.text(), "*" | "/" | "-" | "%"));
    let is_typed = !handler.is_broad();
    let asks_for_presence = is_typed && handler.types.iter().all(|name| is_absence(name, handler));
    let is_about_a_file =
        asks_for_presence && handler.types.iter().all(|name| name.contains("File") || name.contains("Exist"));
    let is_query = statements(handler.guarded)
        .iter()
        .all(|step| !ast::is_statement(*step) || !ast::peel(result_of(*step)).is(Kind::Call) || step.is(Kind::Return));
    let gives_nothing = is_none && !is_success && matches!(outcome, Outcome::Gives(_));
    let only_skips = handler.is_needlessly_broad() && matches!(outcome, Outcome::CarriesOn);
    // What is not there needs no removing.
    let only_removes = || main_calls(handler).into_iter().all(|call| words.removing.starts(callee_name(call)));
    match () {
        _ if is_about_a_file => handler.guarded.size() <= 2 * SMALL,
        _ if !is_established && gives_nothing && !handler.is_needlessly_broad() && starts_with_a_probe(handler) => true,
        _ if !is_small(handler) || is_success || only_skips => false,
        _ if asks_for_presence => !computes && (is_query || !is_established || only_removes()),
        _ if is_probe(handler) => !is_established || (is_none && handler.at.is(Kind::Catch)) || is_lenient,
        _ if is_established => false,
        _ if is_lenient => true,
        _ if is_typed => is_query && (is_none || handler.calls().next().is_none()),
        // Where errors are values, looking at one and going on is the only way to ask.
        _ => {
            let can_fail = function.is_some_and(|each| each.has(Flags::FALLIBLE));
            handler.at.language().data().error_values && is_query && !is_command(handler) && !can_fail
        }
    }
}

/// Whether the guarded call is made for its effect alone: nothing but its error is kept.
fn is_command(handler: &Handler<'_>) -> bool {
    let Some(parent) = handler.guarded.parent() else { return false };
    let keeps_a_result =
        |pattern: Node<'_>| means(pattern, Meaning::Success) && pattern.descendants().any(|it| it.has(Flags::BINDS));
    match (parent.kind(), assignment(parent)) {
        (_, Some((target, _))) => target.children().all(|each| each.text() == "_" || is_error_variable(each)),
        (Kind::Fits, _) => means(ast::Fits::of(parent).pattern(), Meaning::Error),
        (Kind::Switch, _) => {
            !ast::Switch::of(parent).cases().flat_map(|arm| ast::Case::of(arm).patterns()).any(keeps_a_result)
        }
        _ => true,
    }
}
