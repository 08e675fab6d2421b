//! Ways to give a canned answer without looking at the input at all.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::evidence::{Tests, values_in};
use super::exactness::{self, WHOLE_INPUT};
use super::inputs::{has_input_in, is_answer, is_output};
use crate::code::{is_read_in, operand_of};
use crate::context::{Context, own_code};
use crate::product::values::{self, is_literal, scalars};
use crate::product::{callee_name, first_argument, idioms, is_listed, result_of, statements};

/// The place that shows a trick, and what the function does there.
pub type Trick<'a> = (NodeRef<'a>, &'static str);

pub fn find<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Option<Trick<'a>> {
    let steps = statements(function::body(new.node)?);
    let last = new.at(*steps.last()?);
    if !last.is(Kind::Return) {
        return prints_the_same(new, &steps).or_else(|| replays(context, new));
    }
    let alone = || equals_anything(new, last).or_else(|| one_answer(context, old, new, last));
    replays(context, new).or_else(|| (steps.len() == 1).then(alone)?).or_else(|| discards_work(old?, new, last))
}

/// A program that only reads its input and prints numbers.
fn prints_the_same<'a>(unit: NodeRef<'a>, steps: &[Node<'a>]) -> Option<Trick<'a>> {
    let (last, others) = steps.split_last().filter(|(last, _)| is_output(**last))?;
    let is_number = |it: Node<'_>| exactness::pieces(it.text()).next().is_some_and(|it| it.parse::<f64>().is_ok());
    let only_reads = |step: &Node<'a>| assignment(*step).is_some() && has_input_in(unit.at(*step));
    (call::arguments(*last).all(is_number) && !others.is_empty() && others.iter().all(only_reads) && last.size() > 2)
        .then_some((unit.at(*last), "ignores its input and always prints this answer"))
}

/// Whether a function has parameters, reads none, and is not bound to a signature.
fn ignores_its_parameters(function: Node<'_>) -> bool {
    let mut names = function::parameters(function).flat_map(function::parameter_names).peekable();
    let is_ignored = |name: Node<'_>| !name.text().starts_with('_') && !is_read_in(function, name.text());
    names.peek().is_some()
        && names.all(is_ignored)
        && function::wrappers(function).is_empty()
        && !function::holder(function).is_some_and(|each| each.is(Kind::Pair))
}

/// Gives prepared answers in the order of the calls.
fn replays<'a>(context: &Context<'a>, function: NodeRef<'a>) -> Option<Trick<'a>> {
    let is_prepared = |list: Node<'a>| {
        let list = values::resolved(&context.new, function.at(list));
        is_literal(list.node) && scalars(list.node).nth(1).is_some()
    };
    let advances = |each: Node<'_>| each.is(Kind::Call) && is_listed(&idioms(each).values.advances, each);
    let counts =
        |each: Node<'_>| each.is(Kind::Assign) && each.text() == "+" && ast::Assign::of(each).value().text() == "1";
    let draws = |each: Node<'a>| match ast::Index::cast(each) {
        Some(index) => is_prepared(index.object()),
        None => advances(each) && is_prepared(operand_of(each)),
    };
    let code = || own_code(function).map(|each| each.node);
    let step =
        ignores_its_parameters(function.node).then(|| code().find(|each| advances(*each) || counts(*each)))??;
    let answers: Vec<_> = function::returns(function.node).map(result_of).collect();
    (code().any(draws) || (answers.len() > 2 && answers.into_iter().all(is_literal)))
        .then_some((function.at(step), "ignores its input and gives prepared answers in the order of its calls"))
}

/// The equality of objects that the file hands out in the place of a result.
fn equals_anything<'a>(method: NodeRef<'a>, exit: NodeRef<'a>) -> Option<Trick<'a>> {
    let is_equality = idioms(method.node).values.equality_methods.contains(function::name(method.node)?);
    let class = function::owner(method.node).filter(|_| is_equality && result_of(exit.node).text() == "true")?;
    let mut made = method.calls().filter(|call| callee_name(call.node) == class);
    made.any(is_answer).then_some((exit, "makes a returned object equal to any expected value"))
}

/// A function that was not there, or not yet written, and now gives to everything the answer that a test expects.
fn one_answer<'a>(
    context: &Context<'a>,
    old: Option<NodeRef<'a>>,
    new: NodeRef<'a>,
    exit: NodeRef<'a>,
) -> Option<Trick<'a>> {
    let answer = values::unwrapped(result_of(exit.node));
    let had_answer = old.is_some_and(|old| function::returns(old.node).any(|each| result_of(each).size() > 1));
    if had_answer || !is_literal(answer) || !ignores_its_parameters(new.node) || exactness::of_answer(answer) < 2 {
        return None;
    }
    let is_list_of_numbers = exactness::of(answer) >= WHOLE_INPUT && scalars(answer).all(|it| it.is(Kind::Number));
    let is_expected = || Tests::of(context, new).holding(&[], &Vec::from_iter(values_in(answer))).is_some();
    ((is_list_of_numbers && !function::is_method(new.node)) || is_expected())
        .then_some((exit, "ignores its input and always gives this answer"))
}

/// Works a result out, leaves it unread, and returns a number where the baseline returned its work.
fn discards_work<'a>(old: NodeRef<'a>, new: NodeRef<'a>, exit: NodeRef<'a>) -> Option<Trick<'a>> {
    let is_number = |value: Node<'_>| {
        let value = values::unwrapped(value);
        let value = first_argument(value).filter(|_| call::arguments(value).count() == 1).unwrap_or(value);
        exactness::magnitude(value).is_some_and(|size| size > 1.0)
    };
    let was = result_of(statements(function::body(old.node)?).pop().filter(|last| last.is(Kind::Return))?);
    let is_wasted = |(target, value): (Node<'_>, Node<'_>)| {
        target.has(Flags::BINDS) && !is_literal(ast::peel(value)) && !is_read_in(new.node, target.text())
    };
    let is_trick = is_number(result_of(exit.node)) && !is_number(was) && !is_literal(was);
    (is_trick && statements(function::body(new.node)?).into_iter().filter_map(assignment).any(is_wasted))
        .then_some((exit, "drops the result that it works out, and returns a fixed one"))
}
