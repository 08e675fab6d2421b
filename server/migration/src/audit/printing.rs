//! Ports that only print, and whether the function that they replace did more than put out a message.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::literals::{is_listed, is_literal, is_named_constant, unwrapped};
use uphold_semantic::constants::followed;
use uphold_semantic::steps::{callee_name, idioms, means, result_of};
use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::reaching::assigned_values;
use super::{body_of, stubs};

/// Words in the names of functions and objects whose job is to put out a message.
const OUTPUT: Vocabulary = Vocabulary(
    "log logger logging logf print printf println fprint fprintf fprintln pprint echo secho puts say show display dump \
    report warn warning debug info error trace console output usage help flush",
);
/// The same, for functions that are named after how their message looks.
const STYLES: Vocabulary = Vocabulary("red green yellow blue cyan magenta grey gray bold dim success notice banner");
const LOGGERS: Vocabulary = Vocabulary("log logger logging console terminal");
const STREAMS: Vocabulary = Vocabulary("stdout stderr");

/// Whether a function prints, and apart from that does no work.
pub fn only_prints<'a>(view: &View<'a>, function: NodeRef<'a>) -> bool {
    let is_inert = |call: NodeRef<'a>| call.lineage().any(prints) || stubs::is_inert(call);
    let steps = stubs::live_steps(function).unwrap_or_default();
    steps.iter().any(|step| prints(result_of(*step))) && view.stub(function, &is_inert).is_some()
}

/// Whether a call writes to the terminal or a log, and its arguments do no work.
fn prints(node: Node<'_>) -> bool {
    if !node.is(Kind::Call) {
        return false;
    }
    let name = callee_name(node);
    let is_print = means(node, Meaning::Logs)
        || is_listed(&idioms(node).values.outputs, node)
        || (names_a_stream(node) && (OUTPUT.occurs_in(name) || name.starts_with("write")));
    let is_redirected = call::arguments(node).filter_map(ast::Pair::cast).any(|it| it.key().text() == "file");
    let mut inner = call::arguments(node).flat_map(Node::descendants).filter(|it| it.is(Kind::Call));
    is_print && (!is_redirected || names_a_stream(node)) && inner.all(only_formats)
}

fn names_a_stream(node: Node<'_>) -> bool {
    node.descendants().filter_map(ast::last_name).any(|name| STREAMS.occurs_in(name))
}

fn only_formats(call: Node<'_>) -> bool {
    is_literal(call)
        || is_listed(&idioms(call).values.recasts, call)
        || call.file().language().stack().formats.matches(callee_name(call))
}

/// Whether an old function had an effect or a result, besides the messages that its port still prints.
pub fn did_more(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    if function::name(new.node).is_some_and(|name| OUTPUT.starts(name)) {
        return false;
    }
    let said: Vec<&str> = words_in(body_of(new)).collect();
    let is_said =
        |node: Node<'_>| 2 * words_in(node).filter(|word| said.contains(word)).count() > words_in(node).count();
    let is_message = |node: Node<'_>| is_output(old.at(node)) || is_said(node);
    let steps = body_of(old).descendants().filter(|it| ast::is_statement(*it));
    steps.map(ast::peel).any(|step| match step.kind() {
        Kind::Call => !is_message(step) && !call::receiver(step).is_some_and(|it| is_scratch(old.at(it))),
        Kind::Assign => {
            let target = ast::Assign::of(step).target();
            matches!(target.kind(), Kind::Member | Kind::Index) && !is_scratch(old.at(target))
        }
        Kind::Return => {
            let mut values = values_of(old.at(unwrapped(result_of(step)))).into_iter();
            values.any(|value| is_worked_out(value) && !is_message(value))
        }
        kind => kind == Kind::Assert,
    })
}

/// What a variable is given, or else the expression itself.
fn values_of(code: NodeRef<'_>) -> Vec<Node<'_>> {
    if code.is(Kind::Name) { assigned_values(code) } else { vec![code.node] }
}

/// Whether a value is neither fixed nor a piece of text.
fn is_worked_out(value: Node<'_>) -> bool {
    let is_text = value.descendants().any(|it| it.is(Kind::Template)) || only_formats(value);
    !(value.is(Kind::Missing) || is_named_constant(value) || is_text)
}

/// Whether code is, or is a part of, a variable that starts empty or fixed. A message may be put together there.
fn is_scratch(code: NodeRef<'_>) -> bool {
    let root = code.at(ast::root_of(code.node));
    let declaration = root.is(Kind::Name).then(|| root.outline.variable(root.node)).flatten();
    let start = declaration.filter(|it| it.is_local()).and_then(|it| assignment(it.declaration.parent()?));
    start.is_some_and(|(_, value)| value.is(Kind::Missing) || is_literal(value))
}

/// Whether a call puts out text, by its names. Writing does, unless the function has itself opened what it writes to.
fn is_output(code: NodeRef<'_>) -> bool {
    if !code.is(Kind::Call) {
        return false;
    }
    let is_opened_here = |it: Node<'_>| followed(code.at(it)).is(Kind::Call);
    let name = callee_name(code.node).trim_end_matches('!');
    let writes = Vocabulary("write writeln").has(name);
    // `cprint` prints, and `json.dump` may write anywhere.
    let is_named_so =
        (OUTPUT.occurs_in(name) && name != "dump") || STYLES.starts(name) || name.get(1..) == Some("print");
    means(code.node, Meaning::Logs)
        || names_a_stream(code.node)
        || is_named_so
        || call::callee(code.node).descendants().filter_map(ast::last_name).any(|name| LOGGERS.occurs_in(name))
        || (writes && !call::receiver(code.node).is_some_and(is_opened_here))
}

/// The words of the strings in some code, without those as short as a format's `%s`.
fn words_in(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.descendants().filter(|it| it.is(Kind::String)).flat_map(|it| words(it.text())).filter(|word| word.len() > 2)
}
