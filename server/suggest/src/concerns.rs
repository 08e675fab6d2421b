//! What a test that a function makes is there for, and patterns for its passing.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::literals::is_scalar;
use uphold_semantic::constants::followed;
use uphold_semantic::matching::compile;
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::purpose::Purpose;
use uphold_semantic::steps::callee_name;
use uphold_syntax::ast::{self, call, peel};
use uphold_syntax::{Kind, Node};

use crate::inline_tests::InlineTest;
use crate::names::WORDS;
use crate::precautions::{refused, worth_at};
use crate::{names, spelling};

/// More alternatives than this are not read by anyone.
const MOST_ALTERNATIVES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// The record is the caller's.
    Owner,
    /// A signature, a token or a password is right.
    Genuine,
    /// The work has not been done or claimed already.
    Once,
    /// The caller is known, or has some right.
    Access,
}

/// Whether an `if` may have a test with a concern. This is cheap.
pub fn may_have_one(choice: ast::If<NodeRef<'_>>) -> bool {
    let condition = choice.condition();
    let is_telling = |part: NodeRef<'_>| compared_owners(part).is_some() || by_call(part).is_some() || is_claim(part);
    condition.descendants().any(|part| is_telling(condition.at(part)))
        || [Some(choice.then_branch()), choice.else_branch()].into_iter().flatten().any(|it| refused(it.node).is_some())
}

pub fn of(test: &InlineTest<'_>) -> Option<Concern> {
    let of_one = |(condition, must_be): (NodeRef<'_>, bool)| {
        let (tested, must_be) = without_not(condition, must_be);
        match by_call(tested) {
            // That input is not genuine, or that a right is missing, protects nothing.
            Some(concern) => Some(concern).filter(|_| must_be || concern == Concern::Once),
            None if is_claim(tested) => Some(Concern::Once),
            None => (must_be && compared_owners(tested).is_some()).then_some(Concern::Owner),
        }
    };
    // That two values differ, or that a setting is off, is a rule of the business and no right of the caller.
    let is_a_right = |(condition, must_be): (NodeRef<'_>, bool)| {
        let (tested, must_be) = without_not(condition, must_be);
        names::is_about_rights(tested.source()) && (must_be || ast::Binary::cast(tested).is_none())
    };
    let by_refusal = || {
        let refusal = test.refusal.filter(|_| test.alternatives().into_iter().all(is_a_right))?;
        refused(refusal.node).map(|_| Concern::Access)
    };
    // What is left of a nested condition cannot be said in a clause that anyone would read.
    if test.alternatives().iter().any(|(it, _)| matches!(it.kind(), Kind::And | Kind::Or)) {
        return None;
    }
    test.alternatives().into_iter().filter_map(of_one).min().or_else(by_refusal)
}

/// The variables whose owner a test compares with the caller.
pub fn records<'a>(test: &InlineTest<'a>) -> Vec<&'a str> {
    let pairs = test.condition.descendants().filter_map(|it| compared_owners(test.condition.at(it)));
    pairs.map(|[record, _]| start_of(record).text()).collect()
}

/// Patterns of which one is true wherever a test has let the function go on.
pub fn patterns<'a>(view: &View<'a>, test: &InlineTest<'a>) -> Option<Vec<String>> {
    let alternatives = Some(test.alternatives()).filter(|it| it.len() <= MOST_ALTERNATIVES)?;
    alternatives.into_iter().map(|(condition, must_be)| pattern(view, condition, must_be)).collect()
}

fn pattern<'a>(view: &View<'a>, condition: NodeRef<'a>, must_be: bool) -> Option<String> {
    let written = spelling::verbatim(condition)?;
    let (tested, _) = without_not(condition, must_be);
    let called = held_call(tested).filter(|it| by_call(tested).is_some() && !is_unpacked(*it));
    let text = match called {
        // A string says which right is needed.
        Some(call) if call::arguments(call.node).all(|it| it.is(Kind::String)) => spelling::verbatim(call)?,
        Some(call) => spelling::call(call)?,
        None if is_claim(tested) => {
            let count = ast::Binary::of(tested).left();
            written.replacen(&spelling::verbatim(count)?, &spelling::call(held_call(count)?)?, 1)
        }
        None => with_any_record(tested, written),
    };
    if must_be {
        return Some(text);
    }
    if condition.is(Kind::Not) && text.matches("!=").count() == 1 {
        return Some(text.replace("!=", "=="));
    }
    let is_whole = called.is_some() || matches!(condition.kind(), Kind::Name | Kind::Member | Kind::Call);
    let operand = if is_whole { text } else { format!("({text})") };
    let negations = [format!("!{operand}"), format!("not {operand}")];
    negations.into_iter().find(|it| compile(view, condition.language(), it).is_some())
}

/// A comparison of owners with a hole for the local variable that holds the record, which may be renamed.
fn with_any_record(test: NodeRef<'_>, written: String) -> String {
    let with_hole = || {
        let [record, _] = compared_owners(test)?;
        let start = Some(start_of(record)).filter(|it| it.is(Kind::Name) && *it != record)?;
        test.outline.variable(start).filter(|it| it.is_local() && it.parameter().is_none())?;
        let rest = record.source().strip_prefix(start.source())?;
        (written.matches(record.source()).count() == 1).then(|| written.replace(record.source(), &format!("$_{rest}")))
    };
    with_hole().unwrap_or(written)
}

fn without_not(condition: NodeRef<'_>, must_be: bool) -> (NodeRef<'_>, bool) {
    match condition.kind() {
        Kind::Not => without_not(ast::Unary::of(condition).operand(), !must_be),
        _ => (condition.at(peel(condition.node)), must_be),
    }
}

/// The concern of a call, or of a flag that holds its answer, by that call's name.
fn by_call(tested: NodeRef<'_>) -> Option<Concern> {
    let held = held_call(tested)?;
    // A list of what one run has seen stops no retry.
    let is_in_memory =
        || spelling::call(held).is_some_and(|it| it.starts_with("$_")) && WORDS.lookups.has(callee_name(held.node));
    match worth_at(held)?.purpose {
        Purpose::Authorisation | Purpose::Authentication => Some(Concern::Access),
        Purpose::Signature => Some(Concern::Genuine),
        Purpose::Idempotency if !is_in_memory() => Some(Concern::Once),
        _ => None,
    }
}

/// A call, or the one call whose result a variable gets. Its other values may only be constants.
fn held_call(code: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let code = code.at(peel(code.node));
    if code.is(Kind::Call) {
        return Some(code);
    }
    let variable = code.is(Kind::Name).then(|| code.outline.variable(code.node))?.filter(|it| it.is_local())?;
    let assigned = code.outline.writes(variable).map(|write| write.ancestors().take(2).find_map(ast::assignment));
    let values: Vec<Node<'_>> = assigned.map(|sides| Some(peel(sides?.1))).collect::<Option<_>>()?;
    let mut computed = values.into_iter().filter(|it| !it.is(Kind::Missing) && !is_scalar(*it));
    computed.next().filter(|it| it.is(Kind::Call) && computed.next().is_none()).map(|it| code.at(it))
}

/// Whether a call's result is taken apart, so that a test is of a part of it.
fn is_unpacked(call: NodeRef<'_>) -> bool {
    ast::assignment(ast::statement_of(call.node)).is_some_and(|(target, _)| !target.is(Kind::Name))
}

/// Whether a test asks how many rows a conditional update has changed, which tells who won a race.
fn is_claim(tested: NodeRef<'_>) -> bool {
    let comparison = ast::Binary::cast(tested).filter(|it| it.is(Kind::Binary) && it.right().is(Kind::Number));
    let count = comparison.filter(|it| matches!(it.text(), "==" | ">" | "<")).and_then(|it| held_call(it.left()));
    count.is_some_and(|it| names::is_update(callee_name(it.node)))
}

/// The record's owner and the caller, if a test is for their equality.
fn compared_owners(test: NodeRef<'_>) -> Option<[Node<'_>; 2]> {
    let [left, right] = match test.kind() {
        Kind::Binary if test.text() == "==" => [ast::Binary::of(test.node).left(), ast::Binary::of(test.node).right()],
        Kind::Call => operation(test.node).filter(|(it, _)| *it == Operation::Equals)?.1.try_into().ok()?,
        _ => return None,
    };
    let is_value = |side: Node<'_>| matches!(side.kind(), Kind::Name | Kind::Member | Kind::Call);
    let is_field = |side: Node<'_>| {
        let is_of_an_owner =
            || ast::member(side).is_some_and(|(it, _)| it.is(Kind::Member) && names::is_owner(it.text()));
        is_value(side)
            && !side.is(Kind::Name)
            && (ast::last_name(spelling::named(side)).is_some_and(names::is_owner) || is_of_an_owner())
    };
    let is_caller = |side: Node<'_>| {
        let origin = followed(test.at(side));
        is_value(side)
            && names::is_owner(side.source())
            && [side, origin.node].iter().any(|it| names::is_caller(it.source()))
    };
    let sides = [[left, right], [right, left]];
    // The id of the user that a request is about.
    let is_asked_for = |side: Node<'_>| side.is(Kind::Name) && names::has_owner_key(side.text());
    sides.into_iter().find(|[record, caller]| (is_field(*record) || is_asked_for(*record)) && is_caller(*caller))
}

fn start_of(mut side: Node<'_>) -> Node<'_> {
    while ast::root_of(side).is(Kind::Call) {
        side = call::callee(ast::root_of(side));
    }
    ast::root_of(side)
}
