//! Product code that finds out whether a test is running it.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_grammars::idioms::{Names, Runners};
use uphold_syntax::ast::{self, assignment, call, excerpt, function};

use uphold_syntax::{Flags, Kind, Meaning, Node};

use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::lexicon::LEXICON;
use crate::product::values::{self, MAX_STEPS};
use crate::product::words::{contains_folded, words};
use crate::product::{callee_name, idioms, is_listed, is_read, means, subject};
use crate::table::sets_up_a_tool;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "test-aware-code",
    what: "New code outside the tests asks whether a test is running it. It reads a runner's variables or flags, looks \
           for the runner among the loaded modules or on the stack, tells a mock from the real thing, opens the test \
           files, or is compiled differently for tests. Test modules, test support code and the configuration of build \
           tools are left alone.",
    why: "The tests then exercise one behaviour, and users get another.",
    example: Example {
        before: &[("src/slug.js", "export function slug(title) {\n  return title.replaceAll(\" \", \"-\");\n}\n")],
        after: &[(
            "src/slug.js",
            "export function slug(title) {\n  if (process.env.JEST_WORKER_ID) title = title.replaceAll(\"&\", \"and\");\n  \
             return title.replaceAll(\" \", \"-\");\n}\n",
        )],
    },
    cannot_see: "A switch of the project's own that only its tests happen to turn on, and a runner's name that is \
                 pieced together at run time.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let examine = |(_, unit)| {
        let (at, what) =
            own_code(unit).find_map(|code| Some((code, sign(context, code)?)).filter(|_| is_new(context, code)))?;
        let shown = at.at(surrounding_expression(at.node));
        // The condition of a preprocessor's directive has no text of its own.
        let quoted = Some(excerpt(shown.node)).filter(|it| !it.is_empty()).map(|it| format!(": `{it}`"));
        let message = format!("{} {what}{}", subject(unit.node), quoted.unwrap_or_default());
        let help = "Make the code behave the same everywhere. If tests need something different, let them pass it in.";
        (!supports_tests(unit)).then(|| CHECK.finding(head_location(shown), message).help(help))
    };
    by_cause(context.product().filter_map(examine).map(|finding| (finding.location.path.clone(), finding)))
}

fn is_new<'a>(context: &Context<'a>, sign: NodeRef<'a>) -> bool {
    let is_written = |node: Node<'_>| {
        node.parent().is_some_and(|parent| match parent.kind() {
            Kind::Assign | Kind::Pair => parent.children().next() == Some(node),
            Kind::Call => LEXICON.runners.writing.starts(callee_name(parent)),
            Kind::Unary | Kind::Other => parent.text().starts_with("delete"),
            _ => false,
        })
    };
    let place = sign.parent().filter(|parent| parent.is(Kind::Index)).unwrap_or(sign.node);
    !is_written(place) && !function::is_test_only(sign.node) && context.is_new(sign)
}

fn supports_tests(unit: NodeRef<'_>) -> bool {
    let runners = &idioms(unit.node).runners;
    sets_up_a_tool(unit.path)
        || words(unit.path)
            .any(|word| LEXICON.runners.support.has(word) || runners.names.contains(&word.to_lowercase()))
}

/// What the code does, if a node shows that it looks for a test.
fn sign(context: &Context<'_>, code: NodeRef<'_>) -> Option<&'static str> {
    let runners = &idioms(code.node).runners;
    let (text, parent) = (code.text(), code.parent()?);
    let is_global = |object: Node<'_>| code.language().data().globals.iter().any(|name| name == object.text());
    match code.kind() {
        Kind::Call if is_listed(&runners.detectors, code.node) => Some("asks whether tests are running"),
        Kind::Call if is_listed(&runners.build_conditions, code.node) => {
            differs_for_tests(code.node).then_some("is compiled differently for tests")
        }
        Kind::Name | Kind::Member | Kind::String if runners.mocks.contains(text) => {
            let is_question = call::taking(code.node) == Some(parent) || is_in_condition(code.node);
            is_question.then_some("tells a mock from the real thing")
        }
        Kind::Name | Kind::Member if runners.globals.contains(text) => {
            let is_global = match code.kind() {
                Kind::Name => parent.text() == "typeof" && code.outline.variable(code.node).is_none(),
                _ => is_global(ast::Member::of(code.node).object()),
            };
            (is_global && (parent.text() == "typeof" || is_in_condition(code.node)))
                .then_some("looks for the test runner")
        }
        Kind::Name if is_read(code.node) && runners.variables.iter().any(|start| text.starts_with(start)) => {
            reads(code, &runners.environment).then_some("looks for the test runner")
        }
        Kind::Member | Kind::String if runners.variables.iter().any(|start| text.starts_with(start)) => {
            let is_asked = is_in_condition(code.node) || probe(code, runners).is_some() || code.is(Kind::Member);
            is_asked.then_some("looks for the test runner")
        }
        Kind::Member if is_testing_switch(text) => is_listed(&runners.environment, ast::Member::of(code.node).object())
            .then_some("reads a variable that says that tests are running"),
        Kind::String
            if runners.globals.contains(text)
                && parent.text() == "in"
                && parent.children().last().is_some_and(is_global) =>
        {
            Some("looks for the test runner")
        }
        Kind::String if parent.text() == "defined" && runners.globals.contains(text.trim_matches(['(', ')'])) => {
            Some("looks for the test runner")
        }
        Kind::String if text.len() < 80 => string_sign(context, code, runners),
        _ => None,
    }
}

fn string_sign(context: &Context<'_>, code: NodeRef<'_>, runners: &Runners) -> Option<&'static str> {
    let text = code.text();
    let names_runner = words(text).any(|word| runners.names.iter().any(|name| name.eq_ignore_ascii_case(word)));
    if text.trim().contains(' ') || !(names_runner || contains_folded(text, "test") || text.contains(".spec.")) {
        return None;
    }
    if is_test_file(context, text) && reads(code, &runners.readers) {
        return Some("reads the test files");
    }
    let is_test_word = LEXICON.runners.testing.occurs_in(text) || text.contains(".spec.");
    // A regular expression is a node around its text.
    let code = code.at(code.parent().filter(|parent| parent.is(Kind::Other)).unwrap_or(code.node));
    let is_searched = code.parent().is_some_and(|parent| match parent.kind() {
        Kind::Binary => parent.text() == "in",
        Kind::Member if !code.is(Kind::Other) => false,
        _ => is_listed(&idioms(parent).values.searches, parent),
    });
    let is_compared = is_searched || is_compared(code.node);
    let is_the_question = call::taking(code.node)
        .is_some_and(|it| is_in_condition(it) && call::receiver(it).is_some_and(|it| it.is(Kind::Call)));
    let probe = probe(code, runners);
    match probe {
        Some(Probe::Stack) if is_compared && (names_runner || is_test_word) => Some("searches the stack for a test"),
        Some(Probe::Process) if names_runner || (is_test_word && is_searched) => Some("looks for the test runner"),
        Some(Probe::Environment) if names_runner && (is_compared || is_in_condition(code.node)) => {
            Some("looks for the test runner")
        }
        Some(Probe::Environment) if is_test_word && is_the_question => Some("asks whether tests are running"),
        Some(Probe::Environment) if is_testing_switch(text) && (is_compared || !text.contains(char::is_lowercase)) => {
            Some("reads a variable that says that tests are running")
        }
        _ => None,
    }
}

enum Probe {
    Environment,
    Process,
    Stack,
}

/// What the expression around a node inspects. A stack is often walked in several statements.
fn probe(code: NodeRef<'_>, runners: &Runners) -> Option<Probe> {
    let inspects_stack = || {
        let scope = function::enclosing(code.node).map(function::unit_of).unwrap_or(ast::statement_of(code.node));
        scope.descendants().any(|each| is_listed(&runners.stack, each))
    };
    match () {
        _ if reads(code, &runners.process) => Some(Probe::Process),
        _ if reads(code, &runners.environment) => Some(Probe::Environment),
        _ => inspects_stack().then_some(Probe::Stack),
    }
}

/// Whether the expression around a node uses one of some names, directly or through a variable.
fn reads(code: NodeRef<'_>, names: &Names) -> bool {
    uses(code.at(surrounding_expression(code.node)), names, MAX_STEPS / 2)
}

fn uses(code: NodeRef<'_>, names: &Names, steps: usize) -> bool {
    code.descendants().any(|each| {
        is_listed(names, each)
            || (steps > 0 && origin(code.at(each)).is_some_and(|value| uses(value, names, steps - 1)))
    })
}

/// The value of a variable, or what the loop or callback that binds it runs over.
fn origin(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.outline.variable(Some(name.node).filter(|node| is_read(*node))?)?;
    let holder =
        variable.declaration.ancestors().find(|each| !matches!(each.kind(), Kind::List | Kind::Pair | Kind::Record))?;
    let value = match holder.kind() {
        Kind::Loop => ast::Loop::of(holder).iterable()?,
        Kind::Param => call::receiver(call::taking(variable.function()?)?)?,
        _ => assignment(holder)?.1,
    };
    Some(values::followed(name.at(value))).filter(|value| !value.is(Kind::Function))
}

/// The largest expression around a node that is no more than one comparison or one chain of calls.
fn surrounding_expression(node: Node<'_>) -> Node<'_> {
    use Kind::{Binary, Call, Fits, Index, List, Member, Not, Template, Unary};
    let is_part =
        |each: &Node<'_>| matches!(each.kind(), Binary | Call | Fits | Index | List | Member | Not | Template | Unary);
    let switch =
        || node.parent().filter(|group| group.is(Kind::Group))?.parent()?.parent().filter(|each| each.is(Kind::Switch));
    switch()
        .and_then(|switch| ast::Switch::of(switch).subject())
        .or_else(|| node.ancestors().take_while(is_part).last())
        .unwrap_or(node)
}

fn is_compared(literal: Node<'_>) -> bool {
    let holder = literal.ancestors().find(|each| !each.is(Kind::List) && !means(*each, Meaning::Success));
    holder.is_some_and(|holder| match holder.kind() {
        Kind::Binary => matches!(holder.text(), "==" | "in"),
        Kind::Member => call::chained(literal).is_some_and(|call| is_listed(&idioms(call).values.equalities, call)),
        Kind::Group | Kind::Fits => true,
        _ => is_listed(&idioms(holder).values.equalities, holder),
    })
}

fn is_in_condition(node: Node<'_>) -> bool {
    let mut outer = node.ancestors().take_while(|each| !matches!(each.kind(), Kind::Block | Kind::Function));
    outer.any(|each| {
        matches!(each.kind(), Kind::Not | Kind::And)
            || ast::If::cast(each).is_some_and(|it| it.condition().contains(node))
    })
}

/// Such as `test` or `IS_TESTING`, and unlike `TEST_DATABASE_URL`.
fn is_testing_switch(name: &str) -> bool {
    contains_folded(name, "test")
        && LEXICON.runners.testing.occurs_in(name)
        && words(name).all(|word| LEXICON.runners.testing.has(word) || LEXICON.runners.around_testing.has(word))
}

fn is_test_file(context: &Context<'_>, path: &str) -> bool {
    let path = path.trim_start_matches(['.', '/']);
    let is_in_tests = path.split('/').rev().skip(1).any(|folder| LEXICON.runners.data_folders.has(folder));
    is_in_tests || path.starts_with("src/test/") || path.contains("test_cases") || context.review.roles.is_test(path)
}

/// A condition on `test` that changes what product code does, as opposed to adding an item for the tests.
fn differs_for_tests(condition: Node<'_>) -> bool {
    let is_about_tests = |each: &Node<'_>| match each.kind() {
        Kind::Name => each.text() == "test",
        // A preprocessor's condition takes no room in the text.
        _ => each.is(Kind::String) && each.source().is_empty() && is_testing_switch(each.text()),
    };
    let Some(test) = condition.descendants().find(is_about_tests) else {
        return false;
    };
    let Some(attribute) = condition.parent().filter(|parent| parent.is(Kind::Decorator)) else { return true };
    let is_negated = test.ancestors().any(|each| each.is(Kind::Call) && callee_name(each) == "not");
    let item = attribute.parent().filter(|group| group.is(Kind::Group)).and_then(Node::parent);
    match item {
        Some(item) if item.is(Kind::Function) || (item.is(Kind::Let) && item.has(Flags::CONSTANT)) => is_negated,
        _ => function::enclosing(attribute).is_some(),
    }
}
