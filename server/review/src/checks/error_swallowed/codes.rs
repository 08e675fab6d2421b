//! Return codes that a function tested or passed on, and now drops.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::behaviour::errors::uses;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::{CHECK, HELP};
use crate::code::{is_read_in, last_value};
use crate::context::own_code;
use crate::findings::{Details, head_location};
use crate::product::errors::excuses::is_clean_up;
use crate::product::errors::is_log;
use crate::product::{has_same_callee, subject};

/// Only the baseline shows that a number is an error: it leaves because of it, or hands it to its caller.
pub fn find<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Finding> {
    let calls = |unit: NodeRef<'a>| own_code(unit).filter(|it| it.is(Kind::Call) && call::meaning(it.node).is_none());
    let finding = |call: NodeRef<'a>| {
        let count = |unit: NodeRef<'a>, is_so: fn(NodeRef<'a>) -> bool| {
            calls(unit).filter(|it| has_same_callee(it.node, call.node) && is_so(*it)).count()
        };
        let is_worse = count(new, is_heeded) < count(old, is_heeded) && count(new, is_dropped) > count(old, is_dropped);
        let was_dropped = calls(old).any(|it| it.fingerprint() == call.fingerprint() && is_dropped(it));
        let earlier = calls(old).find(|it| has_same_callee(it.node, call.node) && is_heeded(*it))?;
        let message =
            format!("{} now drops the result of `{}`", subject(new.node), call::dotted(call::callee(call.node)));
        let finding = CHECK.finding(head_location(call), message).help(HELP);
        (is_worse && !was_dropped && !is_clean_up(call.node))
            .then(|| finding.removed(earlier.at(ast::statement_of(earlier.node))))
    };
    calls(new).filter(|call| is_dropped(*call)).filter_map(finding).chain(forgiven(old, new)).collect()
}

/// The branches that returned the code of a call's failure, and now return zero or only write a message.
fn forgiven<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> impl Iterator<Item = Finding> {
    let branches =
        |unit: NodeRef<'a>| own_code(unit).filter_map(ast::If::cast).filter(|it| tests_a_call(it.condition()));
    branches(new).filter(|it| goes_on_as_if_well(it.then_branch().node)).filter_map(move |branch| {
        let alike =
            |unit| branches(unit).filter(move |it| it.condition().fingerprint() == branch.condition().fingerprint());
        let count = |unit, is_so: fn(Node<'_>) -> bool| alike(unit).filter(|it| is_so(it.then_branch().node)).count();
        let is_worse = count(new, returns_a_code) < count(old, returns_a_code)
            && count(new, goes_on_as_if_well) > count(old, goes_on_as_if_well);
        let earlier = alike(old).find(|it| is_worse && returns_a_code(it.then_branch().node))?;
        let message = format!("{} no longer fails when `{}`", subject(new.node), ast::excerpt(branch.condition().node));
        Some(CHECK.finding(head_location(*branch), message).help(HELP).removed(*earlier))
    })
}

fn tests_a_call(condition: NodeRef<'_>) -> bool {
    let is_result = |part: NodeRef<'_>| match part.kind() {
        Kind::Name => last_value(part).is_some_and(|value| value.is(Kind::Call)),
        kind => kind == Kind::Call && call::meaning(part.node).is_none(),
    };
    condition.descendants().any(|part| is_result(condition.at(part)))
}

fn last_result(branch: Node<'_>) -> Option<Node<'_>> {
    ast::Return::cast(branch.children().last()?)?.value()
}

/// Whether a branch ends with a negative number, or with a variable that its condition has tested.
fn returns_a_code(branch: Node<'_>) -> bool {
    let condition = branch.parent().and_then(ast::If::cast).map(ast::If::condition);
    let is_tested = |name: Node<'_>| condition.is_some_and(|it| is_read_in(it, name.text()));
    last_result(branch)
        .is_some_and(|it| (it.is(Kind::Unary) && it.text() == "-") || (it.is(Kind::Name) && is_tested(it)))
}

fn goes_on_as_if_well(branch: Node<'_>) -> bool {
    let only_logs = || branch.children().next().is_some() && branch.children().all(is_log);
    last_result(branch).map_or_else(only_logs, |it| it.is(Kind::Number) && it.text() == "0")
}

fn is_dropped(call: NodeRef<'_>) -> bool {
    ast::is_statement(call.node)
        || variable_given(call).is_some_and(|name| name.has(Flags::BINDS) && later_uses(name).next().is_none())
}

fn is_heeded(call: NodeRef<'_>) -> bool {
    let settles = |value: NodeRef<'_>| decides_an_exit(value.node) || is_the_result(value);
    settles(call) || variable_given(call).is_some_and(|name| later_uses(name).next().is_some_and(settles))
}

fn variable_given(call: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let (target, _) = ast::assignment(call.parent()?)?;
    target.is(Kind::Name).then(|| call.at(target))
}

fn later_uses(name: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    uses(name).filter(move |it| it.id() > name.id())
}

/// Whether a value is tested by an `if` of which a branch leaves.
fn decides_an_exit(value: Node<'_>) -> bool {
    let is_test = |it: &Node<'_>| {
        matches!(it.kind(), Kind::Not | Kind::Binary | Kind::And | Kind::Or | Kind::Assign | Kind::Call | Kind::Member)
    };
    let branch = value.ancestors().find(|it| !is_test(it)).and_then(ast::If::cast);
    let leaves = |it: Node<'_>| {
        matches!(it.kind(), Kind::Return | Kind::Goto | Kind::Throw) || call::meaning(it) == Some(Meaning::Fails)
    };
    branch.is_some_and(|it| it.condition().contains(value) && it.descendants().any(leaves))
}

/// Whether a value is returned by a function that has other ways out too.
fn is_the_result(value: NodeRef<'_>) -> bool {
    let Some(function) = value.parent().filter(|it| it.is(Kind::Return)).and_then(ast::function::enclosing) else {
        return false;
    };
    ast::function::returns(function).count() > 1
}
