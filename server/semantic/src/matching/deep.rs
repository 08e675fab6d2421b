//! The holes that skip over code: `<... P ...>`, `a. ... .b()`, and the operands beside `b and c`.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, peel};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Node};

use super::Match;
use super::sources::{Key, destructured};
use super::unify::{Arguments, Solutions, Unifier, fits, untouched_parameter};

impl<'a> Unifier<'_, 'a> {
    /// Matches anywhere in some code, and in the values that went into it.
    pub(super) fn anywhere_in(&self, wanted: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Solutions<'a> {
        self.among(peel(wanted), &Vec::from_iter(code.descendants().map(|part| code.at(part))), found)
    }

    fn among(&self, wanted: Node<'_>, parts: &[NodeRef<'a>], found: &Match<'a>) -> Solutions<'a> {
        let written = self.first_few(parts.iter().flat_map(|&part| self.literally(wanted, part, found.clone())));
        if !written.is_empty() {
            return written;
        }
        let mut held = parts.iter().filter(|part| is_used_whole(part.node)).map(|&it| self.held_by(wanted, it, found));
        held.find(|solutions| !solutions.is_empty()).unwrap_or_default()
    }

    /// Matches in what a variable, a field or a helper's result is made of.
    fn held_by(&self, wanted: Node<'_>, holder: NodeRef<'a>, found: &Match<'a>) -> Solutions<'a> {
        if matches!(self.arguments, Arguments::Anything) && untouched_parameter(holder).is_some() {
            return vec![found.clone()];
        }
        if let (Some((object, name)), Some((whole, Key::Field(key)))) =
            (ast::member(wanted), destructured(holder, self.arguments))
            && fits(name, key)
        {
            return self.node(object, whole, found.clone());
        }
        let Some(sources) = self.sources(holder) else { return Vec::new() };
        // What makes code safe where it is written still does once it has been given a name.
        let parts = |value: NodeRef<'a>| match self.is_sure {
            true => value.descendants().map(|part| value.at(part)).collect(),
            false => ingredients(value),
        };
        let each = |inner: &Unifier<'_, 'a>| {
            inner.of_alternatives(sources.values.iter().map(|&value| inner.among(wanted, &parts(value), found)))
        };
        self.within(holder, &sources.passed, each).unwrap_or_default()
    }

    /// Matches `start. ...`: a chain that begins with a match of `start`. `chain` is that whole pattern.
    pub(super) fn chain(&self, chain: Node<'_>, start: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let earlier = match code.kind() {
            Kind::Call => Some(call::receiver(code.node).unwrap_or(call::callee(code.node))),
            Kind::Member => Some(ast::Member::of(code.node).object()),
            Kind::Index => Some(ast::Index::of(code.node).object()),
            _ => None,
        };
        let here = self.literally(peel(start), code, found.clone());
        if !here.is_empty() && here.iter().all(|it| it.variables.len() == found.variables.len()) {
            return here;
        }
        let before = earlier.into_iter().flat_map(|earlier| self.node(chain, code.at(earlier), found.clone()));
        self.first_few(here.into_iter().chain(before))
    }

    /// Of a run of `and` or `or`, the shortest part that holds the pattern's operands is the match.
    pub(super) fn junction(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let whole = self.sequence(
            &Vec::from_iter(pattern.children()),
            &Vec::from_iter(code.children().map(|it| code.at(it))),
            false,
            found.clone(),
        );
        if !whole.is_empty() {
            return whole;
        }
        let mut parts = code.children().filter(|part| are_same_junction(pattern, *part));
        let is_in_a_part = parts.any(|part| !self.some_operands(pattern, code.at(part), &found).is_empty());
        if is_in_a_part { Vec::new() } else { self.some_operands(pattern, code, &found) }
    }

    /// Matches an operator that code repeats more often: `b and c`, flags such as `B | C`, or `"a" + ...`.
    pub(super) fn longer_run(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let is_sum = |node: Node<'_>| node.is(Kind::Binary) && node.text() == "+";
        if is_sum(pattern) && is_sum(code.node) {
            let given = Vec::from_iter(operands(code.node).into_iter().map(|operand| code.at(operand)));
            let has_a_run = operands(pattern).into_iter().any(|it| Hole::of(it) == Some(Hole::Ellipsis));
            return if has_a_run { self.sequence(&operands(pattern), &given, false, found) } else { Vec::new() };
        }
        // Within a guard, more operands could let more through.
        let may_be_longer = are_same_junction(pattern, code.node) && !self.is_sure && !self.is_test;
        if may_be_longer { self.some_operands(pattern, code, &found) } else { Vec::new() }
    }

    /// Matches `b and c` where it is a part of a longer run of `and`, and likewise `or`.
    pub(super) fn some_operands(&self, pattern: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Solutions<'a> {
        let wanted = Vec::from_iter(operands(pattern).into_iter().filter(|it| Hole::of(*it) != Some(Hole::Ellipsis)));
        let given = Vec::from_iter(operands(code.node).into_iter().map(|operand| code.at(operand)));
        let is_partial = given.len() > wanted.len();
        let found = Match { is_partial: found.is_partial || is_partial, ..found.clone() };
        // Flags have no order.
        self.each_once(&wanted, &given, !pattern.is(Kind::Binary), found)
    }

    /// Matches each pattern against a piece of code of its own.
    fn each_once(&self, wanted: &[Node<'_>], given: &[NodeRef<'a>], in_order: bool, found: Match<'a>) -> Solutions<'a> {
        let Some((&first, rest)) = wanted.split_first() else { return vec![found] };
        let starts = (0..given.len()).take_while(|_| !self.has_given_up());
        self.first_few(starts.flat_map(|start| {
            self.tries.set(self.tries.get() + 1);
            self.node(first, given[start], found.clone()).into_iter().flat_map(move |found| {
                let left = [&given[..if in_order { 0 } else { start }], &given[start + 1..]].concat();
                self.each_once(rest, &left, in_order, found)
            })
        }))
    }
}

/// Whether two nodes are the same one of `and`, `or`, `??`, `|` and `&`.
pub(super) fn are_same_junction(left: Node<'_>, right: Node<'_>) -> bool {
    matches!((left.kind(), left.text()), (Kind::And | Kind::Or, _) | (Kind::Binary, "|" | "&"))
        && (left.kind(), left.text()) == (right.kind(), right.text())
}

fn operands(junction: Node<'_>) -> Vec<Node<'_>> {
    let is_operand = move |node: Node<'_>| (node.kind(), node.text()) != (junction.kind(), junction.text());
    junction.descendants_until(is_operand).filter(|node| is_operand(*node)).collect()
}

/// Whether code stands for a value that is used as it is. `user.id` does not hold all that `user` does.
fn is_used_whole(code: Node<'_>) -> bool {
    let is_taken_apart = |parent: Node<'_>| match parent.kind() {
        Kind::Member => call::of_callee(parent).is_none(),
        Kind::Index => ast::Index::of(parent).object() == code,
        _ => call::of_callee(code).is_some(),
    };
    matches!(code.kind(), Kind::Name | Kind::Member | Kind::Index | Kind::Call)
        && !code.parent().is_some_and(is_taken_apart)
}

/// A value, and the parts that it still shows. What a call is given need not be in its result.
fn ingredients(value: NodeRef<'_>) -> Vec<NodeRef<'_>> {
    let shows_its_parts = |node: Node<'_>| match node.kind() {
        Kind::Binary => matches!(node.text(), "+" | "%"),
        Kind::Template | Kind::List | Kind::Record | Kind::Pair | Kind::Spread | Kind::Or => true,
        _ => peel(node) != node,
    };
    if !shows_its_parts(value.node) {
        return vec![value];
    }
    value.descendants_until(|node| !shows_its_parts(node)).map(|node| value.at(node)).collect()
}
