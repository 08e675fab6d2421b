//! What can be told from the spelling of a test, where running it on symbols shows nothing.

use uphold_db::NodeRef;
use uphold_diff::Matching;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::Fault;
use crate::context::Context;
use crate::lexicon::LEXICON;
use crate::product::callee_name;
use crate::product::values::scalars;
use crate::testing::Test;
use crate::testing::model::names::Called;

/// The calls that may assert and that now have other literals. `is_read` tells the old calls that are accounted for.
pub fn rephrased<'a>(
    context: &Context<'a>,
    old: &Test<'a>,
    new: &Test<'a>,
    is_read: &dyn Fn(NodeRef<'a>) -> bool,
) -> Vec<Fault<'a>> {
    let (olds, news) = (steps(old), steps(new));
    let mut matching = Matching::new(olds.len(), news.len());
    for key in [Node::fingerprint, |step| call::callee(step).fingerprint()] {
        matching.by_key(|index| Some(key(olds[index].node)), |index| Some(key(news[index].node)));
    }
    let pairs = matching.pairs().filter_map(|(old, new)| Some((olds[old?], news[new?])));
    let has_other_literals =
        |old: NodeRef<'a>, new: NodeRef<'a>| !scalars(old.node).map(Node::text).eq(scalars(new.node).map(Node::text));
    let rephrased =
        pairs.filter(|(old, new)| has_other_literals(*old, *new) && !is_read(*old) && may_assert(context, *new));
    rephrased.map(|(old, call)| Fault::Rephrased { test: new.clone(), old, new: call }).collect()
}

/// The calls of a test whose results are not used, and that hold no further code.
fn steps<'a>(test: &Test<'a>) -> Vec<NodeRef<'a>> {
    let statements = test.code.descendants().filter(|each| ast::is_statement(*each)).map(ast::peel);
    let calls = statements.filter(|each| each.is(Kind::Call) && call::callback(*each).is_none());
    calls.map(|call| test.code.at(call)).collect()
}

fn may_assert<'a>(context: &Context<'a>, call: NodeRef<'a>) -> bool {
    let asserts = |function: &NodeRef<'a>| {
        context.is_test(*function)
            && function.descendants().any(|each| each.is(Kind::Assert) || LEXICON.tests.asserting.starts(each.text()))
    };
    let name = callee_name(call.node);
    LEXICON.tests.checking.occurs_in(name)
        || LEXICON.tests.asserting.occurs_in(name)
        || context.new.bodies(call).iter().any(asserts)
}

/// Whether a test has all its statements still, in order, and has gained only calls that skip nothing.
pub fn only_gains_calls(old: &Test<'_>, new: &Test<'_>) -> bool {
    let body = |test: &Test<'_>| {
        Some(function::body(test.function?.node)?.children().map(Node::fingerprint).collect::<Vec<_>>())
    };
    let Some((before, function)) = body(old).zip(new.function) else { return false };
    let mut before = before.into_iter().peekable();
    let is_plain = |step: Node<'_>| step.is(Kind::Call) && !Called::of(function.at(step)).is(Role::SkipCall);
    let mut steps = function::body(function.node).into_iter().flat_map(Node::children);
    let marks = |test: &Test<'_>| {
        test.function.map(|it| ast::Function::of(it.node).decorators().map(Node::fingerprint).collect::<Vec<_>>())
    };
    steps.all(|step| before.next_if_eq(&step.fingerprint()).is_some() || is_plain(step))
        && before.next().is_none()
        && new.code == function
        && marks(old) == marks(new)
}
