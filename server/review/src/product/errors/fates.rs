//! What becomes of a call's error, in languages where an error is a value.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::handlers::{Handler, compared_with_null, is_error_variable};
use super::is_log;
use crate::code::{is_read_in, last_result, unspelled_block};
use crate::product::values::is_literal;
use crate::product::{callee_name, first_argument, following, means, result_of, statements, steps_of};

#[derive(Clone, Copy)]
pub enum Fate<'a> {
    /// It is passed on or dealt with. The node is the last of the statements that do so.
    Heeded(Node<'a>),
    /// It ends the program.
    Fatal,
    /// Nothing looks at it. The node is the expression that loses it.
    Dropped(Node<'a>),
    /// It is turned into a default value by this expression.
    Defaulted(Node<'a>),
    Unknown,
}

impl<'a> Fate<'a> {
    /// The expression that loses the error, if one does.
    pub fn loss(self) -> Option<Node<'a>> {
        if let Fate::Dropped(at) | Fate::Defaulted(at) = self { Some(at) } else { None }
    }
}

/// Whether a call does something, as opposed to adapting the result of another.
pub fn is_origin(call: Node<'_>) -> bool {
    call.is(Kind::Call)
        && call::meaning(call).is_none_or(|meaning| matches!(meaning, Meaning::Appends | Meaning::Releases))
}

pub fn fate(call: NodeRef<'_>) -> Fate<'_> {
    let Some(parent) = call.parent() else { return Fate::Unknown };
    let in_fallible = || function::enclosing(call.node).is_some_and(|function| function.has(Flags::FALLIBLE));
    let heeded = Fate::Heeded(ast::statement_of(call.node));
    match parent.kind() {
        Kind::Await => fate(call.at(parent)),
        Kind::Propagate | Kind::Return if in_fallible() => heeded,
        Kind::Return => of_items(call).unwrap_or(Fate::Unknown),
        Kind::Block | Kind::Defer => Fate::Dropped(call.node),
        Kind::Call if means(parent, Meaning::Releases) && call::callee(parent).is(Kind::Name) => Fate::Dropped(parent),
        Kind::Member => call::chained(call.node).map_or(Fate::Unknown, |next| adapted(call.at(next))),
        Kind::Let | Kind::Assign => stored(call.at(parent)),
        Kind::Switch => {
            let mut handlers = ast::Switch::of(parent).cases().filter_map(|arm| Handler::at(call.at(arm)));
            if handlers.any(|handler| handler.discards().is_none()) { heeded } else { Fate::Unknown }
        }
        Kind::Fits => {
            let branch = parent.ancestors().find(|each| !each.is(Kind::Not)).filter(|each| each.is(Kind::If));
            let is_one_sided = |branch: Node<'_>| {
                ast::If::of(branch).condition() == parent && ast::If::of(branch).else_branch().is_none()
            };
            match branch.and_then(|branch| Handler::at(call.at(branch))) {
                Some(handler) if handler.discards().is_none() => heeded,
                None if means(ast::Fits::of(parent).pattern(), Meaning::Success)
                    && branch.is_some_and(is_one_sided) =>
                {
                    Fate::Dropped(parent)
                }
                _ => Fate::Unknown,
            }
        }
        _ => Fate::Unknown,
    }
}

/// The fate of the results that a callback gives for the items of a sequence.
fn of_items(result: NodeRef<'_>) -> Option<Fate<'_>> {
    let mapping = call::taking(function::enclosing(result.node)?).filter(|call| means(*call, Meaning::Maps))?;
    let gathering = call::chained(mapping).filter(|call| matches!(callee_name(*call), "collect" | "sum"))?;
    Some(fate(result.at(gathering)))
}

fn adapted(adapter: NodeRef<'_>) -> Fate<'_> {
    match call::meaning(adapter.node) {
        Some(Meaning::Unwraps) => Fate::Fatal,
        Some(Meaning::Forgives) => {
            let mut callback = call::arguments(adapter.node).filter(|each| each.is(Kind::Function));
            let does_more = |each: Node<'_>| each.is(Kind::Call) && !is_literal(each) && !is_log(each);
            match fate(adapter) {
                _ if callback.any(|callback| callback.descendants().any(does_more)) => Fate::Unknown,
                Fate::Dropped(_) => Fate::Dropped(adapter.node),
                Fate::Heeded(_) if call::chained(adapter.node).is_some() => Fate::Unknown,
                _ => Fate::Defaulted(adapter.node),
            }
        }
        Some(Meaning::IsSuccess | Meaning::IsError) if matches!(fate(adapter), Fate::Dropped(_)) => {
            Fate::Dropped(adapter.node)
        }
        Some(Meaning::Preserves | Meaning::Demands | Meaning::Then | Meaning::Iterates) => fate(adapter),
        None if matches!(callee_name(adapter.node), "or" | "or_else")
            && first_argument(adapter.node).is_some_and(is_made_up_success) =>
        {
            Fate::Defaulted(adapter.node)
        }
        _ => Fate::Unknown,
    }
}

/// A success, or a callback that gives a fixed one.
fn is_made_up_success(fallback: Node<'_>) -> bool {
    match ast::Function::cast(fallback).map(|it| steps_of(*it)).unwrap_or_default()[..] {
        [only] => means(result_of(only), Meaning::Success) && is_literal(result_of(only)),
        _ => means(fallback, Meaning::Success),
    }
}

fn stored(statement: NodeRef<'_>) -> Fate<'_> {
    let Some((target, _)) = assignment(statement.node) else { return Fate::Unknown };
    let error = last_result(target);
    let is_unread = || following(statement.node).flat_map(Node::descendants).all(|each| each.text() != error.text());
    if error.text() == "_" || (error.is(Kind::Name) && error.text().starts_with('_') && is_unread()) {
        return Fate::Dropped(statement.node);
    }
    if !is_error_variable(error) {
        return Fate::Unknown;
    }
    let Some(next) = following(statement.node).find(|each| names(*each, error)) else { return Fate::Unknown };
    let silences = assignment(next)
        .is_some_and(|(target, value)| target.text() == "_" && value.is(Kind::Name) && value.text() == error.text());
    match Handler::at(statement.at(next)) {
        _ if overwrites(next, error) || silences || only_asks_for_success(next, error) => Fate::Dropped(statement.node),
        Some(handler) if handler.discards().is_some() => Fate::Unknown,
        _ if next.is(Kind::Block) || falls_back(next, error) => Fate::Unknown,
        _ => Fate::Heeded(next),
    }
}

/// Whether some code reads or writes the variable that holds an error.
fn names(code: Node<'_>, error: Node<'_>) -> bool {
    code.descendants().any(|each| each.is(Kind::Name) && each.text() == error.text())
}

fn overwrites(step: Node<'_>, error: Node<'_>) -> bool {
    assignment(step).is_some_and(|(_, value)| !is_read_in(value, error.text()))
}

/// `if err == nil { … }`, after which the code goes on as if all were well.
fn only_asks_for_success(step: Node<'_>, error: Node<'_>) -> bool {
    let Some(branch) = ast::If::cast(step) else { return false };
    let mut tests = branch.condition().descendants_until(|each| !each.is(Kind::And));
    let asks = matches!(branch.condition().kind(), Kind::And | Kind::Binary)
        && tests.any(|test| compared_with_null(test).is_some_and(|it| it.text() == error.text()));
    let leaves = |each: Node<'_>| matches!(each.kind(), Kind::Return | Kind::Continue | Kind::Break);
    let is_forgotten = || {
        let mut later = following(step).chain(step.ancestors().take(2).flat_map(following));
        later.all(|step| overwrites(step, error) || step.is(Kind::If) || !names(step, error))
            && following(step).next().is_none_or(|next| !next.children().take(1).any(|head| names(head, error)))
    };
    // A variable that the branch's own header declares ends with it.
    let ends_here = unspelled_block(step).is_some() && error.has(Flags::BINDS);
    asks && branch.else_branch().is_none()
        && !step.descendants().any(leaves)
        && !names(branch.then_branch(), error)
        && (ends_here || is_forgotten())
}

/// `if err == nil { … } else { value = fallback }`, which never passed the error on.
fn falls_back(branch: Node<'_>, error: Node<'_>) -> bool {
    let Some(branch) = ast::If::cast(branch) else { return false };
    let otherwise = branch.else_branch().map(statements).unwrap_or_default();
    branch.condition().text() == "=="
        && !otherwise.is_empty()
        && otherwise.into_iter().all(|step| step.is(Kind::Assign) && !names(step, error))
}
