//! Habits of what a function does: how it logs, reads configuration and fails.

use crate::product::{first_argument, result_of};
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::CHECK;
use super::siblings::{Tally, may_become_habit, survey};
use crate::code::last_result;
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location};
use crate::lexicon::LEXICON;
use crate::product::values::scalars;
use crate::product::words::contains_folded;

/// A job that can be done in a makeshift way, or in the project's own.
struct Habit {
    is_makeshift: fn(Node<'_>) -> bool,
    /// The name of the project's way, if a node takes it.
    proper: fn(Node<'_>) -> Option<String>,
    /// The siblings that do the job at all.
    siblings: &'static str,
}

const HABITS: [Habit; 3] = [
    Habit { is_makeshift: aborts, proper: failure, siblings: "functions that fail" },
    Habit { is_makeshift: prints, proper: logger, siblings: "functions that write messages" },
    Habit { is_makeshift: reads_environment, proper: settings, siblings: "functions that read configuration" },
];

pub fn departures<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Vec<Finding> {
    if !new.is(Kind::Function) || new.text() == "main" {
        return Vec::new();
    }
    let makeshifts = HABITS.iter().filter_map(|habit| {
        let site = own_code(new).find(|code| (habit.is_makeshift)(code.node))?;
        let is_news = !old.is_some_and(|old| old.descendants().any(habit.is_makeshift)) && context.is_new(site);
        makeshift(context, habit, Some(site).filter(|_| is_news)?)
    });
    makeshifts.chain(odd_error(context, old, new)).collect()
}

fn makeshift<'a>(context: &Context<'a>, habit: &Habit, site: NodeRef<'a>) -> Option<Finding> {
    let observe = |sibling: NodeRef<'a>| match sibling.descendants().any(habit.is_makeshift) {
        true => Some(None),
        false => sibling.descendants().find_map(habit.proper).map(Some),
    };
    let (seen, scope) = survey(context, site, observe, |seen| may_become_habit(seen.iter().map(Option::is_some)))?;
    let tally = Some(Tally::of(seen.iter().map(Option::is_some), scope)).filter(|tally| tally.is_habit())?;
    let proper = commonest(seen.iter().flatten().map(String::as_str))?;
    let used = call::dotted(if site.is(Kind::Call) { call::callee(site.node) } else { site.node });
    let message = format!("this uses `{used}`, where {} use `{proper}`", tally.phrase(habit.siblings));
    Some(CHECK.finding(head_location(site), message).help(format!("Use `{proper}`, as its siblings do.")))
}

fn commonest<'s>(names: impl Iterator<Item = &'s str>) -> Option<&'s str> {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    names.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0])
}

/// Whether an expression's dotted name ends in one of some. A name without a dot must stand alone to be a print.
fn is_among(node: Node<'_>, names: &[String]) -> bool {
    let Some(last) = ast::last_name(node) else { return false };
    names.iter().filter(|name| name.ends_with(last)).any(|name| {
        let dotted = call::dotted(node);
        dotted.strip_suffix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    })
}

fn prints(node: Node<'_>) -> bool {
    let is_print = || is_among(call::callee(node), &node.file().language().data().project().habits.prints);
    // `console.print(…)` and `print(…, file=report)` write somewhere else.
    let is_redirected = || {
        call::dotted(call::callee(node)).ends_with(".print") && !call::dotted(call::callee(node)).contains("out.")
            || call::arguments(node).any(|each| {
                ast::Pair::cast(each)
                    .is_some_and(|it| it.key().text() == "file" && !it.value().text().starts_with("std"))
            })
    };
    node.is(Kind::Call) && is_print() && !is_redirected()
}

fn logger(node: Node<'_>) -> Option<String> {
    let callee = Some(call::callee(node)).filter(|_| node.is(Kind::Call))?;
    let object = ast::member(callee).map(|(object, _)| object);
    let is_logger = object.and_then(ast::last_name).is_some_and(|name| LEXICON.errors.loggers.occurs_in(name));
    (is_logger || call::meaning(node) == Some(Meaning::Logs)).then(|| call::dotted(object.unwrap_or(callee)))
}

fn aborts(node: Node<'_>) -> bool {
    node.is(Kind::Call)
        && is_among(call::callee(node), &node.file().language().data().project().habits.aborts)
        && !function::name(function::unit_of(node)).is_some_and(|name| LEXICON.habits.ending.occurs_in(name))
}

fn failure(node: Node<'_>) -> Option<String> {
    error_made(node).map(|error| if error.is(Kind::String) { call::dotted(call::callee(node)) } else { family(error) })
}

fn reads_environment(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Name | Kind::Member)
        && is_among(node, &node.file().language().data().project().habits.environment)
        && !scalars(ast::statement_of(node)).any(|key| LEXICON.habits.system_variables.has(key.text()))
}

fn settings(node: Node<'_>) -> Option<String> {
    let source = match node.kind() {
        Kind::Member | Kind::Index | Kind::Call => node.children().next()?,
        _ => return None,
    };
    // A function that is handed some options, or loads them, has not chosen where they come from.
    let name = ast::last_name(source)?;
    let is_declared_here =
        || function::unit_of(node).descendants().any(|each| each.has(Flags::BINDS) && each.text() == name);
    let is_loader = node.is(Kind::Call) && source.is(Kind::Member) && !LEXICON.habits.settings.has(name);
    (LEXICON.habits.settings.occurs_in(name) && !is_loader && !is_declared_here()).then(|| call::dotted(source))
}

/// The type or maker of the error that a node throws or returns.
fn error_made(node: Node<'_>) -> Option<Node<'_>> {
    let made = match node.kind() {
        Kind::Throw => ast::Throw::of(node).value()?,
        Kind::Call if call::meaning(node) == Some(Meaning::Error) && call::callee(node).is(Kind::Name) => {
            first_argument(node)?
        }
        Kind::Call if call::meaning(node) == Some(Meaning::Demands) => {
            first_argument(node).filter(|it| !it.is(Kind::String))?
        }
        Kind::Return if function::enclosing(node)?.has(Flags::FALLIBLE) => {
            let last = last_result(result_of(node));
            let maker = last.children().next()?;
            let is_made = matches!(last.kind(), Kind::Call | Kind::Record) && maker.text() != "Err";
            Some(last).filter(|_| is_made && contains_folded(&call::dotted(maker), "err"))?
        }
        _ => return None,
    };
    let made = call::known(made).filter(|(meaning, _)| *meaning == Meaning::Copies).map_or(made, |(_, inner)| inner);
    match made.kind() {
        Kind::Call | Kind::Record => made.children().next()?.present(),
        Kind::String => Some(made),
        _ => Some(made).filter(|_| made.has(Flags::PATH)),
    }
}

/// `AppError` for `AppError::NotFound`, `apperr` for `apperr.New`, and the whole name of a generic error.
fn family(error: Node<'_>) -> String {
    let dotted = call::dotted(error);
    match dotted.rsplit_once('.') {
        _ if error.is(Kind::String) => "a plain string".to_owned(),
        Some((owner, _))
            if !is_generic(error)
                && (error.file().language().data().error_values || owner.starts_with(char::is_uppercase)) =>
        {
            owner.to_owned()
        }
        _ => dotted,
    }
}

fn is_generic(error: Node<'_>) -> bool {
    error.is(Kind::String)
        || error.file().language().data().project().habits.generic_errors.contains(&call::dotted(error))
}

/// Whether an error comes from the project or from a library that it imports, and not with the language.
fn is_chosen<'a>(view: &View<'a>, error: NodeRef<'a>) -> bool {
    let is_declared =
        || matches!(view.resolve(error.at(ast::root_of(error.node))), Definition::Class(_) | Definition::Function(_));
    !is_generic(error.node) && (error.outline.variable(ast::root_of(error.node)).is_some() || is_declared())
}

fn odd_error<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Option<Finding> {
    let errors = |unit: NodeRef<'a>| unit.descendants().filter_map(error_made).map(move |error| unit.at(error));
    let protocol = &new.language().data().project().habits.protocol_errors;
    // Wrapping an error keeps its type.
    let wraps = |error: NodeRef<'a>| {
        error
            .parent()
            .is_some_and(|made| made.children().any(|each| each.is(Kind::String) && each.text().contains("%w")))
    };
    let is_counted = |error: &NodeRef<'a>| !is_among(error.node, protocol) && !wraps(*error);
    let is_news =
        |error: &NodeRef<'a>| old.is_none_or(|old| errors(old).all(|each| family(each.node) != family(error.node)));
    let error = errors(new)
        .filter(is_counted)
        .filter(is_news)
        .find(|error| !is_chosen(&context.new, *error) && context.is_new(*error))?;
    let own = family(error.node);
    // Only a generic error departs from a habit of using the language's own types.
    let keeps = |each: NodeRef<'a>| {
        !is_generic(each.node) && family(each.node) != own && (is_generic(error.node) || is_chosen(&context.old, each))
    };
    let observe = |sibling: NodeRef<'a>| {
        let first = errors(sibling).find(is_counted)?;
        Some(errors(sibling).filter(is_counted).all(keeps).then(|| family(first.node)))
    };
    let is_in_new_file = context.diff.old_file(new.file).is_none();
    let is_promising = |seen: &[Option<String>]| {
        (is_in_new_file || !seen.is_empty()) && may_become_habit(seen.iter().map(Option::is_some))
    };
    let (seen, scope) = survey(context, new, observe, is_promising)?;
    let tally = Some(Tally::of(seen.iter().map(Option::is_some), scope)).filter(|tally| tally.is_habit())?;
    let usual = commonest(seen.iter().flatten().map(String::as_str))?;
    let others = if seen.iter().flatten().all(|each| each == usual) { "" } else { " or the like" };
    let message =
        format!("this fails with `{own}`, where {} use `{usual}`{others}", tally.phrase("functions that fail"));
    Some(
        CHECK
            .finding(head_location(error), message)
            .help(format!("Use `{usual}`, so that callers can handle it as they do the others.")),
    )
}
