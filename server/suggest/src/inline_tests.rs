//! The conditions that a function tests by itself before it goes on, and the calls that stand behind each.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::libraries::Effect;
use uphold_semantic::steps::callee_name;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use crate::{names, spelling};

/// A longer condition is not read by anyone.
const LONGEST_PATTERN: usize = 160;

pub struct InlineTest<'a> {
    pub condition: NodeRef<'a>,
    /// How it must come out for the function to go on.
    pub must_be: bool,
    /// The calls that run only if it does, in source order.
    pub behind: Vec<NodeRef<'a>>,
}

impl<'a> InlineTest<'a> {
    /// The condition on one line, if a pattern can spell it.
    pub fn pattern(&self) -> Option<String> {
        let text = self.condition.source().split_whitespace().collect::<Vec<_>>().join(" ");
        (text.len() <= LONGEST_PATTERN && !text.contains(['`', '$'])).then_some(text)
    }

    /// Patterns for the calls behind it that change something which lasts.
    pub fn writes(&self, view: &View<'a>) -> Vec<String> {
        let is_write = |code: &NodeRef<'a>| {
            let name = callee_name(code.node);
            let is_sent =
                || view.library_row(*code).is_some_and(|row| matches!(row.does, Effect::Database | Effect::Network));
            (names::writes(name) && !names::is_collection_verb(name))
                || (!names::reads(name) && is_sent())
                || (call::receiver(code.node).is_some_and(|it| names::is_session(&call::dotted(it)))
                    && !names::reads(name))
                || (names::writes(name) && names::is_store(&call::dotted(call::callee(code.node))))
        };
        subjects(self.behind.iter().copied().filter(is_write))
    }

    /// Patterns for any calls behind it.
    pub fn calls(&self) -> Vec<String> {
        subjects(self.behind.iter().copied())
    }
}

/// One pattern for each callee, in the order of the calls.
pub fn subjects<'a>(calls: impl Iterator<Item = NodeRef<'a>>) -> Vec<String> {
    let mut patterns = Vec::new();
    for pattern in calls.filter_map(spelling::call) {
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    patterns
}

/// The tests of a function that have one branch which leaves it.
pub fn of<'a>(view: &View<'a>, holder: NodeRef<'a>) -> Vec<InlineTest<'a>> {
    let own =
        function::body(holder.node).into_iter().flat_map(|body| body.descendants_until(|it| it.is(Kind::Function)));
    let mut tests = Vec::new();
    for choice in own.filter_map(ast::If::cast).map(|it| ast::If::of(holder.at(*it))) {
        let leaves = |branch: &NodeRef<'a>| view.always_leaves(*branch);
        let (must_be, kept) = match (leaves(&choice.then_branch()), choice.else_branch().filter(leaves)) {
            (true, None) => (false, choice.else_branch()),
            (false, Some(_)) => (true, Some(choice.then_branch())),
            _ => continue,
        };
        // In `if x := f(); x {` the test is the last statement of a small block.
        let is_last = |it: &Node<'a>| {
            it.parent().is_some_and(|block| {
                ast::is_statement(block) && block.is(Kind::Block) && block.children().last() == Some(*it)
            })
        };
        let statement = choice.lineage().find(|it| !is_last(it)).unwrap_or(choice.node);
        let later = statement.parent().into_iter().flat_map(Node::children).filter(|it| it.id() > statement.id());
        let nodes = kept.map(|it| it.node).into_iter().chain(later).flat_map(Node::descendants);
        let behind: Vec<NodeRef<'a>> = nodes.filter(|it| is_work(*it)).map(|it| holder.at(it)).collect();
        let parts = parts(choice.condition(), must_be).into_iter().filter(|(part, _)| !tests_an_error(*part));
        tests.extend(parts.map(|(condition, must_be)| InlineTest { condition, must_be, behind: behind.clone() }));
    }
    tests
}

fn is_work(node: Node<'_>) -> bool {
    node.is(Kind::Call)
        && call::meaning(node).is_none_or(|it| it == uphold_syntax::Meaning::Appends)
        && !node.ancestors().any(|it| it.is(Kind::Throw))
}

/// The conditions that must each come out some way, for a whole one to.
fn parts(condition: NodeRef<'_>, must_be: bool) -> Vec<(NodeRef<'_>, bool)> {
    match condition.kind() {
        Kind::And | Kind::Or if condition.is(Kind::And) == must_be => {
            condition.children().flat_map(|side| parts(condition.at(side), must_be)).collect()
        }
        // `a != b` has no operand that is written by itself.
        Kind::Not if ast::Unary::of(condition).operand().span() != condition.span() => {
            parts(ast::Unary::of(condition).operand(), !must_be)
        }
        _ => vec![(condition, must_be)],
    }
}

/// Whether a condition only asks if a call has returned an error value.
fn tests_an_error(condition: NodeRef<'_>) -> bool {
    let has_null = condition.descendants().any(|it| it.is(Kind::Null));
    let is_error = |name: Node<'_>| {
        name.is(Kind::Name) && uphold_semantic::behaviour::errors::is_used_as_an_error(condition.at(name))
    };
    condition.language().data().error_values && has_null && condition.descendants().any(is_error)
}
