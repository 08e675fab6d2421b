//! The conditions that a function tests by itself before it goes on, and the calls that stand behind each.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::errors::is_used_as_an_error;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::effects;

pub struct InlineTest<'a> {
    pub condition: NodeRef<'a>,
    /// How it must come out for the function to go on.
    pub must_be: bool,
    /// The branch by which the function leaves otherwise. Without one, it only skips some work.
    pub refusal: Option<NodeRef<'a>>,
    /// The code that runs only if it comes out so.
    guarded: Vec<Node<'a>>,
}

impl<'a> InlineTest<'a> {
    /// The calls that depend on it, in source order.
    pub fn behind(&self) -> Vec<NodeRef<'a>> {
        let nodes = self.guarded.iter().copied().flat_map(Node::descendants);
        nodes.filter(|it| effects::is_work(*it)).map(|it| self.condition.at(it)).collect()
    }

    /// The simpler conditions of which any one lets the function go on, each with how it must come out.
    pub fn alternatives(&self) -> Vec<(NodeRef<'a>, bool)> {
        taken_apart(self.condition, self.must_be, Need::Any)
    }
}

/// The tests in those of a function's `if`s that are wanted.
pub fn of<'a>(
    view: &View<'a>,
    holder: NodeRef<'a>,
    is_wanted: impl Fn(ast::If<NodeRef<'a>>) -> bool,
) -> Vec<InlineTest<'a>> {
    let nodes = function::body(holder.node).into_iter().flat_map(Node::descendants);
    let mut tests = Vec::new();
    for choice in nodes.filter_map(|it| ast::If::cast(holder.at(it))).filter(|it| is_wanted(*it)) {
        let leaves = |branch: &NodeRef<'a>| view.always_leaves(*branch);
        let (first, second) = (choice.then_branch(), choice.else_branch());
        let (must_be, kept, refusal) = match (leaves(&first), second.filter(leaves)) {
            (true, None) => (false, second, Some(first)),
            (false, refusal) => (true, Some(first), refusal),
            (true, Some(_)) => continue,
        };
        let later = refusal.into_iter().flat_map(|_| statements_after(choice.node));
        let guarded = Vec::from_iter(kept.map(|it| it.node).into_iter().chain(later));
        let parts = taken_apart(choice.condition(), must_be, Need::All).into_iter();
        for (condition, must_be) in parts.filter(|(part, _)| !tests_an_error(*part)) {
            tests.push(InlineTest { condition, must_be, refusal, guarded: guarded.clone() });
        }
    }
    tests
}

/// The statements that follow one in its block.
pub fn statements_after(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    // In `if x := f(); x {` the test is the last statement of a small block.
    let is_last = |it: &Node<'_>| {
        it.parent().is_some_and(|block| {
            ast::is_statement(block) && block.is(Kind::Block) && block.children().last() == Some(*it)
        })
    };
    let statement = statement.lineage().find(|it| !is_last(it)).unwrap_or(statement);
    statement.parent().into_iter().flat_map(Node::children).filter(move |it| it.id() > statement.id())
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    All,
    Any,
}

/// The conditions of which all, or any one, must come out some way for a whole one to.
fn taken_apart(condition: NodeRef<'_>, must_be: bool, need: Need) -> Vec<(NodeRef<'_>, bool)> {
    match condition.kind() {
        Kind::And | Kind::Or if (condition.is(Kind::And) == must_be) == (need == Need::All) => {
            condition.children().flat_map(|side| taken_apart(condition.at(side), must_be, need)).collect()
        }
        // `a != b` has no operand that is written by itself.
        Kind::Not if ast::Unary::of(condition).operand().span() != condition.span() => {
            taken_apart(ast::Unary::of(condition).operand(), !must_be, need)
        }
        _ => vec![(condition, must_be)],
    }
}

/// Whether a condition only asks if a call has returned an error value.
fn tests_an_error(condition: NodeRef<'_>) -> bool {
    let has_null = condition.descendants().any(|it| it.is(Kind::Null));
    let is_error = |name: Node<'_>| name.is(Kind::Name) && is_used_as_an_error(condition.at(name));
    condition.language().data().error_values && has_null && condition.descendants().any(is_error)
}
