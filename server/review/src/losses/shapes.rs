//! What the shape of lost code says about it.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, What};
use uphold_semantic::behaviour::errors::{errors_are_nullable, is_used_as_an_error};
use uphold_semantic::behaviour::literals::{constant_truth, is_markup};
use uphold_semantic::behaviour::{Exit, own_exits};
use uphold_semantic::routes;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::clues::{checks, compares_identities};
use crate::code::last_value;
use crate::product::{callee_name, values};

fn is_a_further_choice(branch: Node<'_>) -> bool {
    branch.is(Kind::If) || (branch.children().count() == 1 && branch.children().all(|it| it.is(Kind::If)))
}

/// None for anything but an `If`, and no `else if`.
pub fn branches(choice: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    ast::If::cast(choice)
        .into_iter()
        .flat_map(|it| [Some(it.then_branch()), it.else_branch().filter(|it| !is_a_further_choice(it.node))])
        .flatten()
}

/// Whether a choice is a `switch`, or a link of a chain of three or more `else if`.
pub fn is_one_case_of_many(choice: NodeRef<'_>) -> bool {
    let is_a_link = |link: &Node<'_>| link.is(Kind::If) || is_a_further_choice(*link);
    let first = choice.lineage().take_while(is_a_link).filter(|it| it.is(Kind::If)).last();
    let chain = std::iter::successors(first, |link| {
        let next = ast::If::of(*link).else_branch().filter(|it| is_a_further_choice(*it))?;
        next.descendants().find(|it| it.is(Kind::If))
    });
    choice.is(Kind::Switch) || chain.count() >= 3
}

/// Both values, where a constant operand gave way to one that is read from a variable.
pub fn constant_to_variable<'a>(lost: &Difference<'a>) -> Option<(NodeRef<'a>, NodeRef<'a>)> {
    let [before, after] = [lost.code, lost.successor?].map(|it| it.at(call::value_of(it.node)));
    let is_constant = |value: Node<'_>| values::is_literal(value) || values::is_named_constant(value);
    (lost.what == What::Replaced && is_constant(before.node) && !is_blank(before.node) && !is_constant(after.node))
        .then_some((before, after))
}

/// Whether a value only holds a place, as null and an empty list do.
pub fn is_blank(value: Node<'_>) -> bool {
    value.is(Kind::Null) || (values::is_literal(value) && value.text().is_empty())
}

pub fn takes(function: Node<'_>, name: &str) -> bool {
    function::parameters(function).flat_map(function::parameter_names).any(|it| it.text() == name)
}

/// Whether a branch is short enough to be a refusal, and leaves or is one small call that may.
pub fn is_short_way_out(branch: Node<'_>) -> bool {
    let leaves = branch.descendants().any(|it| matches!(it.kind(), Kind::Return | Kind::Throw | Kind::Continue));
    match branch.children().count() {
        1 => (leaves && branch.children().all(|it| !holds_statements(it))) || branch.size() < 12,
        statements => leaves && statements <= 3,
    }
}

fn holds_statements(statement: Node<'_>) -> bool {
    matches!(statement.kind(), Kind::With | Kind::Loop | Kind::Try | Kind::Switch)
}

/// Whether a branch of an `If` always fails.
pub fn refuses(choice: NodeRef<'_>) -> bool {
    branches(choice).any(|branch| own_exits(branch).iter().all(|exit| exit.is_failure()))
}

/// Whether two tests put the same values to different functions.
pub fn is_another_question<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let [before, after] =
        [old.node, new.node].map(|it| ast::peel(ast::Unary::cast(it).map_or(it, ast::Unary::operand)));
    let given = |call| Vec::from_iter(call::arguments(call).map(Node::fingerprint));
    before.is(Kind::Call)
        && after.is(Kind::Call)
        && callee_name(before) != callee_name(after)
        && !given(before).is_empty()
        && given(before) == given(after)
}

/// Whether a test kept real work from running, and is more than one case among others.
pub fn stands_guard(test: &Difference<'_>) -> bool {
    let is_a_way_out = |branch: NodeRef<'_>| is_short_way_out(branch.node) && !own_exits(branch).contains(&Exit::Ends);
    let is_a_refusal = |effect: NodeRef<'_>| {
        let block = effect.parent().filter(|it| it.is(Kind::Block) && it.parent().is_some_and(|it| it.is(Kind::If)));
        checks(effect) || block.is_some_and(|it| is_a_way_out(effect.at(it)))
    };
    let is_a_case =
        test.code.is(Kind::Binary) && !compares_identities(test.code.node) && !branches(test.whole).any(is_a_way_out);
    test.whole.is(Kind::If) && !is_a_case && !test.effect.is_some_and(is_a_refusal)
}

/// Whether a call puts something in the place of a mark that has a meaning in markup, a query or a path.
pub fn escapes(code: NodeRef<'_>) -> bool {
    const MARKS: [char; 11] = ['<', '>', '&', '"', '\'', '\\', '%', '/', '.', '\n', '\r'];
    let [pattern, replacement] = call::arguments(code.node).collect::<Vec<_>>()[..] else { return false };
    // A regular expression stands between slashes.
    let expression = pattern.source().strip_prefix('/').and_then(|it| it.rsplit_once('/')).map(|(inside, _)| inside);
    let text = expression.or(pattern.is(Kind::String).then(|| pattern.text())).unwrap_or_default();
    let is_encoded = replacement.text().len() > 2 && replacement.text().starts_with(['%', '&']);
    replacement.is(Kind::String) && (text.contains(MARKS) || is_encoded) && !text.contains(char::is_alphanumeric)
}

/// Whether a call is a function of a value, and no step of a chain.
pub fn wraps(code: NodeRef<'_>) -> bool {
    let is_a_module =
        |root: Node<'_>| root.is(Kind::Name) && code.outline.variable(root).is_none_or(|it| !it.is_local());
    code.is(Kind::Call)
        && call::callback(code.node).is_none()
        && call::receiver(code.node).map(ast::root_of).is_none_or(is_a_module)
}

/// Whether a call stands in the middle of a chain, as a step of a query does.
pub fn is_link(code: NodeRef<'_>) -> bool {
    let object = ast::Call::cast(code).and_then(|it| call::receiver(it.node));
    object.is_some_and(|it| matches!(it.kind(), Kind::Call | Kind::Member)) && call::chained(code.node).is_some()
}

pub fn returns_nothing(exit: NodeRef<'_>) -> bool {
    ast::Return::cast(exit).is_some_and(|it| it.value().is_none_or(|it| it.is(Kind::Null)))
}

pub fn is_slice(code: NodeRef<'_>) -> bool {
    ast::Index::cast(code)
        .map(ast::Index::index)
        .is_some_and(|it| matches!(it.kind(), Kind::Other | Kind::Binary) && it.size() > 1)
}

pub fn is_off(value: Node<'_>) -> bool {
    value.is(Kind::Null) || constant_truth(value) == Some(false)
}

/// Whether an operand is a fixed option of a call, or a part of what a class declares for its framework.
pub fn is_an_option(operand: NodeRef<'_>, holder: NodeRef<'_>) -> bool {
    let value = call::value_of(operand.node);
    let is_declared = function::enclosing(holder.node).is_none() && holder.ancestors().any(|it| it.is(Kind::Class));
    match holder.kind() {
        Kind::Call if is_declared => !operand.is(Kind::String) && !operand.is(Kind::Number),
        Kind::Call => operand.is(Kind::Pair) && (value.is(Kind::Bool) || values::is_named_constant(value)),
        Kind::Record => {
            call::taking(holder.node).is_some() && !is_markup(holder.node) && is_off(value) && value.is(Kind::Bool)
        }
        _ => false,
    }
}

/// Whether a region is one of the language's own locks, which no name gives away.
pub fn holds_a_monitor(region: &Difference<'_>) -> bool {
    ["synchronized", "lock (", "lock("].iter().any(|keyword| region.whole.source().starts_with(keyword))
}

/// Whether a block names what it holds, for its code to use.
pub fn binds_its_resource(block: NodeRef<'_>) -> bool {
    ast::With::cast(block.node).is_some_and(|it| it.resources().any(|it| ast::assignment(it).is_some()))
}

/// Whether a parameter is there for the body, and not to have a framework provide something first.
pub fn is_ordinary_parameter(code: NodeRef<'_>) -> bool {
    ast::Param::cast(code).is_some_and(|it| {
        it.default().is_none_or(|it| !it.is(Kind::Call))
            && it.decorators().next().is_none()
            && code.outline.uses(it.target().node).next().is_some()
    })
}

/// Whether an operand is a function that runs before a route's handler.
pub fn is_middleware(operand: NodeRef<'_>, taker: NodeRef<'_>) -> bool {
    let taker = taker.parent().filter(|_| taker.is(Kind::List)).unwrap_or(taker.node);
    let is_the_handler = ast::Call::cast(taker).is_some_and(|it| it.arguments().count() == 2);
    matches!(operand.kind(), Kind::Name | Kind::Member | Kind::Call)
        && routes::path_of(taker).is_some()
        && !is_the_handler
}

/// Whether a branch returns the very thing that a call has found, as in `if receipt: return receipt`.
pub fn returns_what_it_found(test: &Difference<'_>) -> bool {
    let Some(choice) =
        ast::If::cast(test.whole).filter(|it| !it.condition().is(Kind::Not) || it.condition().size() > 2)
    else {
        return false;
    };
    let found = choice
        .condition()
        .node
        .descendants()
        .filter(|it| call::taking(*it).is_none())
        .filter(|it| last_value(test.whole.at(*it)).is_some_and(|it| it.is(Kind::Call)));
    let results =
        Vec::from_iter(function::returns(choice.then_branch().node).filter_map(|it| ast::Return::of(it).value()));
    let is_an_error = |name: &Node<'_>| errors_are_nullable(test.whole) && is_used_as_an_error(test.whole.at(*name));
    found
        .filter(|name| !is_an_error(name))
        .any(|name| results.iter().any(|result| result.is(Kind::Name) && result.text() == name.text()))
}
