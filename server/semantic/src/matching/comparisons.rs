//! Comparisons, which match whichever way round they are written.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, peel};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Node};

use super::Match;
use super::unify::{Solutions, Unifier};
use crate::operations::{Operation, operation};
use crate::steps::callee_name;

impl<'a> Unifier<'_, 'a> {
    /// `a < b` is `b > a`, and in a test also `not a >= b`. `None` if the pattern is no ordering.
    pub(super) fn ordering(&self, pattern: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Option<Solutions<'a>> {
        let wanted = without_not(pattern);
        let (reverse, given) = (opposite(wanted.text()).filter(|_| wanted.is(Kind::Binary))?, without_not(code.node));
        let Some(comparison) = ast::Binary::cast(code.at(given)).filter(|it| it.is(Kind::Binary)) else {
            return Some(Vec::new());
        };
        let compare = |operator: &str, found: Match<'a>| {
            let (first, second) = match comparison.text() {
                same if same == operator => (left_operand(comparison), comparison.right()),
                other if mirrored(other) == Some(operator) => (comparison.right(), left_operand(comparison)),
                _ => return Vec::new(),
            };
            let wanted = ast::Binary::of(wanted);
            self.each(self.node(wanted.left(), first, found), wanted.right(), second)
        };
        let is_test_itself = self.is_test && is_whole_test(pattern);
        Some(match (wanted != pattern) == (given != code.node) {
            true if is_test_itself => {
                let negated = Match { negated: !found.negated, ..found.clone() };
                [compare(wanted.text(), found.clone()), compare(reverse, negated)].concat()
            }
            true => compare(wanted.text(), found.clone()),
            false if self.is_test => compare(reverse, found.clone()),
            false => Vec::new(),
        })
    }

    pub fn equality(
        &self,
        pattern: Node<'_>,
        left: NodeRef<'a>,
        right: NodeRef<'a>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let wanted = ast::Binary::of(pattern);
        let in_order =
            |(first, second)| self.each(self.node(wanted.left(), first, found.clone()), wanted.right(), second);
        [(left, right), (right, left)].into_iter().flat_map(in_order).collect()
    }

    /// `a.equals(b)` is `b.equals(a)` and `Objects.equals(a, b)`. `None` unless both sides are such calls, and match.
    pub(super) fn equality_call(
        &self,
        pattern: Node<'_>,
        code: NodeRef<'a>,
        found: &Match<'a>,
    ) -> Option<Solutions<'a>> {
        let is_alike = pattern.is(Kind::Call) && code.is(Kind::Call) && callee_name(pattern) == callee_name(code.node);
        let [wanted_left, wanted_right] = is_alike.then(|| equated(pattern))??;
        let [left, right] = equated(code.node)?.map(|side| code.at(side));
        let in_order = |(first, second)| self.each(self.node(wanted_left, first, found.clone()), wanted_right, second);
        [(left, right), (right, left)].into_iter().map(in_order).find(|solutions| !solutions.is_empty())
    }
}

/// In a chain such as `a < f() < b`, only the earlier comparison has the code of the operand that they share.
fn left_operand<'a>(comparison: ast::Binary<NodeRef<'a>>) -> NodeRef<'a> {
    let own = comparison.left();
    let chain = comparison.parent().filter(|it| it.is(Kind::And));
    let shared = chain.and_then(|it| it.descendants().find(|part| part.span() == own.span()));
    shared.map_or(own, |shared| own.at(shared))
}

/// The two values that a call tests for equality.
fn equated(call: Node<'_>) -> Option<[Node<'_>; 2]> {
    let (_, operands) = operation(call).filter(|(operation, _)| *operation == Operation::Equals)?;
    let sides: [Node<'_>; 2] = operands.try_into().ok()?;
    sides.iter().all(|side| Hole::of(*side) != Some(Hole::Ellipsis)).then_some(sides)
}

/// The operator that compares in the same way when the operands change places.
fn mirrored(operator: &str) -> Option<&'static str> {
    [("<", ">"), (">", "<"), ("<=", ">="), (">=", "<=")].iter().find(|pair| pair.0 == operator).map(|pair| pair.1)
}

/// The operator that is true where an ordering is false.
fn opposite(operator: &str) -> Option<&'static str> {
    [("<", ">="), (">", "<="), ("<=", ">"), (">=", "<")].iter().find(|pair| pair.0 == operator).map(|pair| pair.1)
}

fn without_not(test: Node<'_>) -> Node<'_> {
    if test.is(Kind::Not) { peel(ast::Unary::of(test).operand()) } else { test }
}

/// Whether a part of a pattern is all of it but for a leading `not`.
fn is_whole_test(pattern: Node<'_>) -> bool {
    let holder = pattern.ancestors().find(|each| !each.is(Kind::Not));
    holder.is_none_or(|it| !matches!(it.kind(), Kind::And | Kind::Or | Kind::Call | Kind::Pair | Kind::Binary))
}
