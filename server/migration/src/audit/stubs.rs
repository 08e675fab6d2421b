//! The stubs that a port may not leave behind.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::literals::{is_literal, scalars, unwrapped};
use uphold_semantic::behaviour::{Exit, Stub, own_exits};
use uphold_semantic::steps::{callee_name, idioms, means, result_of, statements};
use uphold_semantic::unfinished::says_unfinished;
use uphold_semantic::words::contains_folded;
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pretence {
    /// It fails, saying that it is not written.
    Unfinished,
    /// It does nothing, or gives a result that it did not work out.
    NoWork,
    /// It prints what it is given, and does no other work. That may be its whole job, so [`judge`] never says this.
    Prints,
}

/// `None` for a function that does work, and for a declaration with no body.
pub fn judge<'a>(view: &View<'a>, function: NodeRef<'a>) -> Option<Pretence> {
    if is_unfinished(view, function) {
        return Some(Pretence::Unfinished);
    }
    let prints_a_value = |node: Node<'_>| means(node, Meaning::Logs) && !call::arguments(node).all(is_literal);
    // To check the input or to log it is no work, if nothing comes of it.
    let is_stub = match view.stub(function, &is_inert)? {
        Stub::Returns(Some(result)) | Stub::Validates(Some(result)) if is_empty(result.node) => true,
        Stub::Validates(_) => live_steps(function)?.iter().all(|step| !step.is(Kind::If) && asserts_literals(*step)),
        _ => !function.descendants().any(prints_a_value),
    };
    is_stub.then_some(Pretence::NoWork)
}

fn is_unfinished<'a>(view: &View<'a>, function: NodeRef<'a>) -> bool {
    let steps = live_steps(function).unwrap_or_default();
    let Some((&last, earlier)) = steps.split_last() else { return false };
    let hands_over_to_one = || {
        let value = function.at(unwrapped(peel(result_of(last))));
        let helpers = if value.is(Kind::Call) { view.bodies(value) } else { Vec::new() };
        let says_so =
            |helper: &NodeRef<'a>| matches!(live_steps(*helper).as_deref(), Some(&[only]) if says_unfinished(only));
        !helpers.is_empty() && helpers.iter().all(|it| function::owner(it.node).is_none() && says_so(it))
    };
    let gives_a_result = |step: &Node<'a>| {
        let mut results = step.descendants().filter(|it| it.is(Kind::Return) && !is_empty(result_of(*it)));
        results.any(|exit| own_exits(function.at(exit)).contains(&Exit::Returns))
    };
    ((says_unfinished(last) || hands_over_to_one()) && !earlier.iter().any(gives_a_result))
        || (earlier.is_empty() && announces_unfinished(last))
}

/// Whether a value is an empty collection, an empty string or zero.
fn is_empty(value: Node<'_>) -> bool {
    let value = unwrapped(value);
    match value.kind() {
        Kind::List => value.children().next().is_none(),
        Kind::Record => ast::Record::of(value).entries().next().is_none() && is_literal(value),
        Kind::String => value.text().is_empty(),
        Kind::Number => value.text() == "0",
        _ => false,
    }
}

/// Whether a statement is no assertion, or is one about literals.
fn asserts_literals(step: Node<'_>) -> bool {
    match ast::Assert::cast(step) {
        Some(assertion) => is_literal(assertion.condition()),
        None => !means(step, Meaning::Asserts) || call::arguments(step).all(is_literal),
    }
}

/// The statements up to the first that always leaves.
pub fn live_steps(function: NodeRef<'_>) -> Option<Vec<Node<'_>>> {
    let mut steps = statements(function::body(function.node)?);
    let end = steps.iter().position(|step| !own_exits(function.at(*step)).contains(&Exit::Ends));
    steps.truncate(end.map_or(steps.len(), |end| end + 1));
    Some(steps)
}

/// A reply or a message that says so, though it is no failure.
fn announces_unfinished(step: Node<'_>) -> bool {
    let says_so = |text: &str| ["not implemented", "not ported"].iter().any(|part| contains_folded(text, part));
    let has_inner_call =
        |outer: Node<'_>| call::arguments(outer).flat_map(Node::descendants).any(|it| it.is(Kind::Call));
    let mut calls = step.descendants().filter(|it| it.is(Kind::Call));
    result_of(step).is(Kind::Call) && scalars(step).any(|it| says_so(it.text())) && calls.all(|it| !has_inner_call(it))
}

/// Whether a call makes a default value, or is a part of a test's skip or of its assertion about literals.
pub fn is_inert(call: NodeRef<'_>) -> bool {
    let is_on_a_type = |object: Node<'_>| object.text().starts_with(char::is_uppercase) || is_literal(object);
    let makes_a_default = call.language().stack().makes.matches(callee_name(call.node))
        && call::arguments(call.node).all(is_literal)
        && call::receiver(call.node).is_none_or(is_on_a_type);
    let statement = ast::statement_of(call.node);
    let calls = || statement.descendants().filter(|it| it.is(Kind::Call));
    let is_about_tests =
        |name: &str| name == "fail" || ["assert", "expect", "skip"].iter().any(|word| contains_folded(name, word));
    let is_harness = |argument: Node<'_>| argument.is(Kind::Name) && argument.text() == "t";
    let tests_nothing = || {
        calls().flat_map(call::arguments).all(|it| is_literal(it) && !it.is(Kind::Call) || is_harness(it))
            && calls().any(|it| is_about_tests(&call::dotted(call::callee(it))))
    };
    (makes_a_default && statement != call.node) || tests_nothing()
}

/// Whether a function has no body on purpose, or only sets an object up.
pub fn may_be_empty(function: NodeRef<'_>) -> bool {
    let (abstracts, class) = (&idioms(function.node).errors.abstracts, function::class_of(function.node));
    let bases = class.into_iter().flat_map(|class| ast::Class::of(class).bases());
    let bases = bases.filter_map(|base| ast::Type::cast(base)?.path());
    let mut markers = function::wrappers(function.node).into_iter().chain(bases).filter_map(ast::last_name);
    class.is_some_and(|class| class.has(Flags::INTERFACE)) || markers.any(|name| abstracts.contains(name))
}
