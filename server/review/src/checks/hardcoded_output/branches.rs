//! Special cases that are written as conditions, and as the arms of a switch.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::case::{Pin, SpecialCase};
use super::inputs::{Input, Reach, is_answer, is_fixed, is_output};
use crate::code::is_local;
use crate::context::own_code;
use crate::product::errors::{is_log, tells_of_failure};
use crate::product::values::{self, MAX_STEPS, is_literal, is_scalar};
use crate::product::{callee_name, first_argument, following, idioms, is_listed, means, result_of, statements};

/// A condition with more alternatives than this describes a set of inputs, and no special case.
const MOST_ALTERNATIVES: usize = 32;

/// The ways in which a condition can hold, each with what it says about the inputs.
type Alternatives<'a> = Vec<Vec<Pin<'a>>>;

/// What a branch gives. `None` if it only corrects the general result, or an input, by a fixed amount.
type Answer<'a> = Option<NodeRef<'a>>;

pub fn special_cases<'a>(view: &View<'a>, unit: NodeRef<'a>) -> Vec<SpecialCase<'a>> {
    let cases = own_code(unit).flat_map(|code| match code.kind() {
        Kind::If => of_branch(view, ast::If::of(code)),
        Kind::Switch => of_switch(view, ast::Switch::of(code)),
        // `return general(x) || x == literal`, where the comparison is itself the answer.
        Kind::Return if matches!(result_of(code.node).kind(), Kind::Or | Kind::And) => {
            let condition = code.at(result_of(code.node));
            cases(view, condition, alternatives(view, condition, MAX_STEPS), || Some(None))
        }
        _ => Vec::new(),
    });
    cases.collect()
}

fn of_branch<'a>(view: &View<'a>, branch: ast::If<NodeRef<'a>>) -> Vec<SpecialCase<'a>> {
    let condition = branch.condition();
    if !condition.is(Kind::Not) {
        return cases(view, condition, alternatives(view, condition, MAX_STEPS), || answer_of(branch.then_branch()));
    }
    let leaves = statements(branch.then_branch().node).last().is_some_and(|last| last.is(Kind::Return));
    let next = following(branch.node).next().filter(|_| leaves).map(|next| branch.at(next));
    let matched = alternatives(view, ast::Unary::of(condition).operand(), MAX_STEPS);
    cases(view, condition, matched, || answer_of(branch.else_branch().or(next)?))
}

fn of_switch<'a>(view: &View<'a>, switch: ast::Switch<NodeRef<'a>>) -> Vec<SpecialCase<'a>> {
    let arms = switch.cases().filter_map(ast::Case::cast);
    let of_arm = |(position, arm): (usize, ast::Case<NodeRef<'a>>)| {
        let has_body = |each: &ast::Case<NodeRef<'a>>| !each.has(Flags::FALLS_THROUGH) || each.body().size() > 1;
        let body = arms.clone().skip(position).find(has_body).map(ast::Case::body);
        let guard = arm.guard().map_or(vec![Vec::new()], |guard| alternatives(view, guard, MAX_STEPS));
        arm.patterns().chain(arm.guard().filter(|_| arm.patterns().next().is_none())).flat_map(move |pattern| {
            let matched = match switch.subject() {
                _ if Some(pattern) == arm.guard() => vec![Vec::new()],
                Some(subject) => vec![pins(subject, pattern)],
                None => alternatives(view, pattern, MAX_STEPS),
            };
            cases(view, arm.guard().unwrap_or(pattern), both(matched, guard.clone()), || answer_of(body?))
        })
    };
    arms.clone().enumerate().flat_map(of_arm).collect()
}

/// A case for each way in which a condition holds together with those of the branches around it.
fn cases<'a>(
    view: &View<'a>,
    at: NodeRef<'a>,
    mut matched: Alternatives<'a>,
    answer: impl FnOnce() -> Option<Answer<'a>>,
) -> Vec<SpecialCase<'a>> {
    let Some(answer) = matched.iter().any(|pins| !pins.is_empty()).then(answer).flatten() else { return Vec::new() };
    let outer = at.ancestors().take_while(|each| !each.is(Kind::Function)).filter_map(ast::If::cast);
    for branch in outer.filter(|each| each.then_branch().contains(at.node)) {
        matched = both(alternatives(view, at.at(branch.condition()), MAX_STEPS), matched);
    }
    let pinned = matched.into_iter().filter(|pins| !pins.is_empty());
    pinned.map(|pins| SpecialCase { at, pins, answer, lookup: None }).collect()
}

/// `steps` is how many variables or helpers in a row may still be followed. Each can double the work.
fn alternatives<'a>(view: &View<'a>, condition: NodeRef<'a>, steps: usize) -> Alternatives<'a> {
    let [left, right] = condition.parts().map(|part| condition.at(part));
    let is = |names| is_listed(names, condition.node);
    let values = &idioms(condition.node).values;
    let found = match (condition.kind(), condition.text()) {
        (Kind::And, _) => both(alternatives(view, left, steps), alternatives(view, right, steps)),
        (Kind::Or, _) => [alternatives(view, left, steps), alternatives(view, right, steps)].concat(),
        (Kind::Fits, _) => vec![pins(right, left)],
        (Kind::Binary, "==") if right.text() == "0" && is_listed(&values.orderings, left.node) => {
            operands(left).map(equality).into_iter().collect()
        }
        (Kind::Binary, "==") => vec![equality((left, right))],
        (Kind::Binary, "in") => membership(left, right),
        // `abs(input - literal) < tolerance`
        (Kind::Binary, "<" | "<=") if left.is(Kind::Call) && callee_name(left.node).eq_ignore_ascii_case("abs") => {
            let difference = left
                .descendants()
                .find(|it| it.is(Kind::Binary) && it.text() == "-")
                .map(|it| ast::Binary::of(left.at(it)));
            difference.map(|it| equality((it.left(), it.right()))).into_iter().collect()
        }
        (Kind::Name, _) if steps > 0 => {
            let value = values::followed(condition);
            if !value.is(Kind::Name) && value.end() <= condition.id() {
                alternatives(view, value, steps - 1)
            } else {
                Vec::new()
            }
        }
        (Kind::Call, _) if is(&values.equalities) => operands(condition).map(equality).into_iter().collect(),
        (Kind::Call, _) if let Some(pin) = spelled_out_pattern(view, condition) => vec![vec![pin]],
        (Kind::Call, _) if is(&values.searches) => {
            operands(condition).map_or(Vec::new(), |(all, one)| membership(one, all))
        }
        _ => Vec::new(),
    };
    if found.is_empty() || found.len() > MOST_ALTERNATIVES { vec![Vec::new()] } else { found }
}

fn both<'a>(left: Alternatives<'a>, right: Alternatives<'a>) -> Alternatives<'a> {
    let pairs = left.iter().flat_map(|first| right.iter().map(move |second| [&first[..], &second[..]].concat()));
    pairs.take(MOST_ALTERNATIVES).collect()
}

/// The two values that a call compares: its arguments, or its receiver and its one argument.
fn operands(call: NodeRef<'_>) -> Option<(NodeRef<'_>, NodeRef<'_>)> {
    let mut arguments = call::arguments(call.node).filter(|argument| !argument.is(Kind::Pair)).map(|it| call.at(it));
    let first = arguments.next()?;
    arguments.next().map(|second| (first, second)).or_else(|| Some((call.at(call::receiver(call.node)?), first)))
}

fn equality<'a>((left, right): (NodeRef<'a>, NodeRef<'a>)) -> Vec<Pin<'a>> {
    // A name for a single number or word makes it a constant of the domain.
    let spelled_out = |code: NodeRef<'a>| {
        let is_tidied = code.is(Kind::Call) && is_listed(&idioms(code.node).values.recasts, code.node);
        let text = call::receiver(code.node).filter(|_| is_tidied && first_argument(code.node).is_none());
        let value = text
            .map(|it| values::followed(code.at(it)))
            .filter(|it| it.is(Kind::String))
            .unwrap_or(values::followed(code));
        let is_single = is_scalar(value.node) && !value.text().contains(char::is_whitespace);
        if values::is_named_constant(code.node) && is_single { code } else { value }
    };
    Some(pins(left, spelled_out(right))).filter(|it| !it.is_empty()).unwrap_or_else(|| pins(right, spelled_out(left)))
}

fn membership<'a>(item: NodeRef<'a>, holder: NodeRef<'a>) -> Alternatives<'a> {
    let listed =
        if is_local(holder) || function::enclosing(holder.node).is_none() { values::followed(holder) } else { holder };
    if listed.is(Kind::List) && is_literal(listed.node) {
        return listed.children().map(|each| pins(item, listed.at(each))).collect();
    }
    let input = Input::of(holder).filter(|_| is_literal(item.node));
    vec![input.map(|input| Pin { input: input.at_most(Reach::Part), value: item }).into_iter().collect()]
}

/// What comparing an expression with a value or a pattern says about the inputs. A tuple is compared part by part.
pub fn pins<'a>(subject: NodeRef<'a>, value: NodeRef<'a>) -> Vec<Pin<'a>> {
    let tuple = values::followed(subject);
    if tuple.is(Kind::List) && value.is(Kind::List) && tuple.children().count() == value.children().count() {
        return tuple
            .children()
            .zip(value.children())
            .flat_map(|(part, it)| pins(tuple.at(part), value.at(it)))
            .collect();
    }
    let is_wildcard = |part: Node<'_>| part.has(Flags::BINDS) || part.text() == "_";
    let is_open_pattern = value.descendants().any(is_wildcard);
    let input = (is_open_pattern || is_fixed(value)).then(|| Input::of(subject)).flatten();
    let Some(input) = input else { return Vec::new() };
    let is_in_a_pattern = value.parent().is_some_and(|it| matches!(it.kind(), Kind::Group | Kind::Fits));
    if !is_open_pattern
        && (is_literal(value.node) && !matches!(value.kind(), Kind::Record | Kind::Call) || !is_in_a_pattern)
    {
        return vec![Pin { input, value }];
    }
    // Each literal in a pattern that takes a value apart pins one part of it.
    let is_key = |part: Node<'_>| part.parent().and_then(ast::Pair::cast).is_some_and(|pair| pair.key() == part);
    let part = |literal: Node<'a>| {
        let field = literal.parent().and_then(ast::Pair::cast).map_or("", |pair| pair.key().text());
        Pin {
            input: input.named(field).at_most(if is_open_pattern { Reach::Part } else { Reach::Whole }),
            value: value.at(literal),
        }
    };
    values::scalars(value.node).filter(|it| !is_key(*it)).map(part).collect()
}

/// A regular expression with no class and no repetition, which an input is matched against.
fn spelled_out_pattern<'a>(view: &View<'a>, condition: NodeRef<'a>) -> Option<Pin<'a>> {
    let matchers = &idioms(condition.node).values.matchers;
    let matching = condition.descendants().find(|each| each.is(Kind::Call) && is_listed(matchers, *each))?;
    let operands = call::receiver(matching).into_iter().chain(call::arguments(matching)).map(|it| condition.at(it));
    let input = operands.clone().find_map(Input::of)?;
    let mut parts = operands.flat_map(|each| each.descendants()).map(|part| values::resolved(view, condition.at(part)));
    let value =
        parts.find_map(|part| part.descendants().find(|each| each.is(Kind::String)).map(|text| part.at(text)))?;
    let spaces = [r"\s+", r"\s*", r"\s", "(?i)", "(?:"].into_iter();
    let pattern = spaces.fold(value.text().to_owned(), |pattern, blank| pattern.replace(blank, " "));
    let is_general =
        pattern.contains(['*', '+', '?', '[', '{', '|']) || [r"\d", r"\w"].iter().any(|it| pattern.contains(it));
    (!is_general && pattern.contains(|each: char| each == ' ' || each.is_ascii_digit())).then_some(Pin { input, value })
}

/// `None` unless a branch does nothing but give a fixed answer or correct one.
fn answer_of(branch: NodeRef<'_>) -> Option<Answer<'_>> {
    let steps = if branch.is(Kind::Block) { statements(branch.node) } else { vec![branch.node] };
    let mut answer = None;
    for step in steps.into_iter().map(|step| branch.at(step)) {
        let inner = step.at(result_of(step.node));
        let value = match assignment(step.node) {
            _ if is_output(inner.node) || (means(inner.node, Meaning::Appends) && is_answer(inner)) => {
                inner.at(call::arguments(inner.node).last()?)
            }
            _ if matches!(inner.kind(), Kind::Break | Kind::Continue | Kind::Missing) => continue,
            _ if means(inner.node, Meaning::Fails) || is_log(inner.node) => continue,
            Some((_, value)) if is_answer(step) => step.at(value),
            None if is_answer(step) => inner,
            _ => return None,
        };
        let value = values::followed(value.at(values::unwrapped(value.node)));
        let is_correction = step.is(Kind::Assign) && !step.text().is_empty();
        if !(is_fixed(value) || is_printed_text(value)) || tells_of_failure(value.node) {
            return None;
        }
        answer = answer.or(Some((!is_correction).then_some(value)));
    }
    answer
}

/// Whether a value is put together by calls and operators from a text that is written there, as a printer does it.
fn is_printed_text(value: NodeRef<'_>) -> bool {
    let wraps_a_text = |part: Node<'_>| {
        first_argument(part).is_some_and(|it| it.is(Kind::String) && call::arguments(part).count() == 1)
    };
    value.is(Kind::Binary) && value.children().any(wraps_a_text)
}
