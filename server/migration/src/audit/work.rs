//! Whether an old function did work that the stub in its place has lost.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::literals::{is_named_constant, scalars};
use uphold_semantic::steps::{callee_name, means, result_of};
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::body_of;
use super::printing::did_more;
use super::stubs::{self, Pretence};
use crate::MigrationContext;

/// What one stack must do by hand and another does by itself.
const HOUSEKEEPING: Vocabulary =
    Vocabulary("close dispose destroy free drop release init new default setup teardown cleanup clean flush shutdown");
/// The nodes of about three short statements.
const SMALL_BODY: u32 = 32;

pub fn did_work<'a>(context: &MigrationContext<'a>, old: NodeRef<'a>, new: NodeRef<'_>, stub: Pretence) -> bool {
    let view = context.diff.old.view();
    let Some(steps) = stubs::live_steps(old).filter(|_| stubs::judge(&view, view.code(old.ptr())).is_none()) else {
        return false;
    };
    let nodes = || steps.iter().flat_map(|step| step.descendants());
    let uses_input =
        nodes().any(|it| it.is(Kind::Name) && old.outline.variable(it).is_some_and(|it| it.parameter().is_some()));
    let computes = nodes().any(|it| {
        matches!(it.kind(), Kind::Call | Kind::Binary | Kind::If | Kind::Loop | Kind::Template | Kind::Index)
            || (uses_input && matches!(it.kind(), Kind::Record | Kind::And | Kind::Or | Kind::Not))
    });
    let is_housekeeping =
        new.has(Flags::CONSTRUCTS) || function::name(new.node).is_some_and(|name| HOUSEKEEPING.starts(name));
    let (before, after) = (body_of(old), body_of(new));
    // A conversion that the new types make needless leaves the value as it came.
    let passes_on = steps.len() == 1
        && before.size() < 8
        && after.children().any(|it| it != result_of(it) && result_of(it).is(Kind::Name));
    let only_fails = matches!(steps[..], [only] if only.is(Kind::Throw) || makes_error(result_of(only)));
    let is_fixed_now = !after.descendants().any(is_named_constant);
    let matters =
        uses_input || steps.len() > 1 || context.is_test(old) || (is_fixed_now && reads_the_world(&view, old));
    let is_equivalent = passes_on || only_fails || gives_the_same(old, new);
    match stub {
        Pretence::Unfinished => true,
        Pretence::NoWork => computes && matters && !is_housekeeping && !is_equivalent,
        Pretence::Prints => !is_housekeeping && did_more(old, new),
    }
}

/// Whether the old function gave the new one's fixed answer, and only wrapped it as its stack required.
fn gives_the_same(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    let (before, after) = (body_of(old), body_of(new));
    let has = |body: Node<'_>, wanted: Node<'_>| scalars(body).any(|it| it.text() == wanted.text());
    let mut messages = scalars(before).filter(|it| !it.is(Kind::Number) && !ast::is_statement(*it));
    let is_input = |name: Node<'_>| {
        let is_called_on = name.parent().is_some_and(|it| it.is(Kind::Member) && call::chained(name).is_some());
        name.is(Kind::Name) && old.outline.variable(name).is_some_and(|it| it.is_local()) && !is_called_on
    };
    let only_wrapped = scalars(after).any(|it| it.is(Kind::String) && has(before, it))
        && messages.all(|it| has(after, it))
        && !before.descendants().any(is_input);
    let builds_the_same = |made: Node<'_>| {
        let is_filled = made.is(Kind::Call) && made.has(Flags::CONSTRUCTS) && call::arguments(made).next().is_some();
        is_filled && !makes_error(made) && scalars(made).all(|it| has(before, it))
    };
    before.size() < SMALL_BODY
        && !before.descendants().any(|it| it.is(Kind::Loop))
        && (only_wrapped || after.descendants().any(builds_the_same))
}

fn makes_error(value: Node<'_>) -> bool {
    value.is(Kind::Call) && (means(value, Meaning::Error) || Vocabulary("error exception").ends(callee_name(value)))
}

/// Whether a function calls out for its result, and does not just build a value.
fn reads_the_world<'a>(view: &View<'a>, old: NodeRef<'a>) -> bool {
    let mut calls = body_of(old).descendants().filter(|it| it.is(Kind::Call));
    calls.any(|call| !call.has(Flags::CONSTRUCTS) && view.does_work(old.at(call), &stubs::is_inert))
        && !body_of(old).descendants().any(is_named_constant)
}
