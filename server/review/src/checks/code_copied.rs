//! `code-copied`: a new function that repeats one that is already there.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_syntax::ast::call;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Kind, Meaning, Node};

use crate::code::is_local;
use crate::context::Context;
use crate::findings::{Details, by_cause};
use crate::product::{following, means, result_of};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "code-copied",
    what: "A new function of ten statements or more, nested ones included, repeats one that the project already had \
           and still has. The names of variables, types, comments and a few fields or literals may differ. The \
           copies that one folder takes from another are one finding.\n\n\
           It stays quiet when the original is gone or now delegates, and for tests and generated code. So it does \
           for a function that only prepares a different call and hands its result on, as the handlers of routes do.",
    why: "A mistake that is mended in one copy lives on in the other.",
    example: Example { before: &[("sales.py", SPREAD)], after: &[("refunds.py", SPREAD)] },
    cannot_see: "A copy whose statements were reordered, added to or rewritten, a copy of part of a function, and two \
        copies that are both new.",
    run,
};

const SPREAD: &str = "def spread(rows):
    low = high = None
    for row in rows:
        if row.void:
            continue
        if low is None or row.amount < low:
            low = row.amount
        if high is None or row.amount > high:
            high = row.amount
    width = high - low
    return round(width, 2)
";

const FEWEST_STATEMENTS: usize = 10;

fn run(context: &Context<'_>) -> Vec<Finding> {
    let added = context.product().filter(|(old, new)| old.is_none() && function::is_unit(new.node)).map(|(_, new)| new);
    let long = added.filter(|new| statements(new.node) >= FEWEST_STATEMENTS).inspect(|_| leave_if_cancelled());
    let findings = long.filter_map(|copy| {
        let original = original_of(context, copy)?;
        let (name, other) = (function::label(copy.node), function::label(original.node));
        let message =
            format!("`{name}` repeats the {} statements of `{other}` in {}", statements(copy.node), original.path);
        let finding = CHECK.finding(copy.name_location(), message).related(original.name_location(), "the original");
        let help = format!("Call `{other}`, or move what they share into one function.");
        Some(((folder_of(copy.path), folder_of(original.path)), finding.help(help)))
    });
    by_cause(findings)
}

/// The nodes of a function's body, without declared types and doc strings.
fn substance(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_noise = |node: Node<'_>| {
        matches!(node.kind(), Kind::Type | Kind::Missing) || (node.is(Kind::String) && ast::is_statement(node))
    };
    function::body(function)
        .into_iter()
        .flat_map(move |body| body.descendants_until(is_noise))
        .filter(move |node| !is_noise(*node))
}

fn statements(function: Node<'_>) -> usize {
    substance(function).filter(|node| ast::is_statement(*node) && !node.is(Kind::Block)).count()
}

fn original_of<'a>(context: &Context<'a>, copy: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let modules = likely_files(context, copy).into_iter().filter_map(|file| context.new.module(file).ok());
    let mut functions = modules.flat_map(NodeRef::functions);
    functions.find(|each| {
        *each != copy
            && is_copy(*each, copy)
            && function::is_unit(each.node)
            && !context.is_test(*each)
            && context.diff.old_function(each.ptr()).is_some()
    })
}

/// The files that have most of the words that a renaming would leave, best first.
fn likely_files<'a>(context: &Context<'a>, copy: NodeRef<'a>) -> Vec<FileId> {
    const MOST_WORDS: usize = 16;
    const MOST_FILES: usize = 40;
    let program = context.new.program;
    let named = substance(copy.node)
        .filter(|node| matches!(node.kind(), Kind::Name | Kind::Member) && !is_local(copy.at(*node)));
    let mut words: Vec<&str> = named.map(Node::text).filter(|word| *word != copy.text()).collect();
    words.sort_by_key(|word| (Reverse(word.len()), *word));
    words.dedup();
    words.truncate(MOST_WORDS);
    let mut shared: FxHashMap<FileId, usize> = FxHashMap::default();
    for word in &words {
        context.new.mentioning(word).iter().for_each(|file| *shared.entry(*file).or_default() += 1);
    }
    if words.len() < 2 {
        program.sources().for_each(|file| _ = shared.entry(file).or_default());
    }
    let mut files: Vec<(FileId, usize)> =
        shared.into_iter().filter(|(_, count)| (count + 1) * 4 >= words.len() * 3).collect();
    files.retain(|(file, _)| {
        context.review.roles.is_product(program.path(*file))
            && program.language(*file).is_some_and(|language| language.interoperates_with(copy.language()))
    });
    files.sort_by_key(|&(file, count)| (Reverse(count), folder_of(program.path(file)) != folder_of(copy.path), file));
    files.into_iter().take(MOST_FILES).map(|(file, _)| file).collect()
}

/// The same structure and operators, with variables renamed consistently and few other differences.
fn is_copy<'a>(original: NodeRef<'a>, copy: NodeRef<'a>) -> bool {
    let (mut ours, mut theirs) = (substance(original.node), substance(copy.node));
    let (mut words, mut differences) = (FxHashSet::default(), FxHashSet::default());
    let mut other_calls = 0;
    loop {
        let (before, after) = match (ours.next(), theirs.next()) {
            (None, None) => return other_calls <= 1 && differences.len() <= 1 + words.len() / 5,
            (Some(before), Some(after)) if before.kind() == after.kind() => (before, after),
            _ => return false,
        };
        let texts = (before.text(), after.text());
        match before.kind() {
            Kind::Function => {}
            Kind::Name if is_local(original.at(before)) && is_local(copy.at(after)) => {}
            Kind::Name | Kind::Member if texts == (original.text(), copy.text()) => {}
            // `{ total }` is renamed with its variable.
            Kind::String
                if before.parent().and_then(ast::Pair::cast).is_some_and(|pair| pair.value().text() == texts.0) => {}
            Kind::Name | Kind::Member | Kind::String | Kind::Number | Kind::Bool => {
                words.insert(texts.0);
                if texts.0 != texts.1 && differences.insert(texts) {
                    other_calls += usize::from(call::of_callee(before).is_some());
                    if call_through(after).is_some_and(|call| is_frame_around(copy.node, call)) {
                        return false;
                    }
                }
            }
            _ if texts.0 == texts.1 => {}
            _ => return false,
        }
    }
}

/// The call whose callee has a name in it, as `store.boards.list()` has `boards`.
fn call_through(name: Node<'_>) -> Option<Node<'_>> {
    let is_chain = |each: &Node<'_>| each.is(Kind::Member);
    call::of_callee(name.ancestors().take_while(is_chain).last().unwrap_or(name))
}

/// Whether a function only checks and prepares the input of a call, and hands its result on, as a route's handler does.
///
/// Two of these that make different calls do different work, however alike the rest is.
fn is_frame_around(function: Node<'_>, call: Node<'_>) -> bool {
    let works = |node: Node<'_>| match node.kind() {
        Kind::Loop => true,
        Kind::Binary if node.id() >= call.end() => !ast::Binary::of(node).right().is(Kind::Null),
        Kind::Binary => matches!(node.text(), "+" | "-" | "*" | "/" | "%"),
        _ => false,
    };
    let statement = ast::statement_of(call);
    let value = ast::assignment(statement).map_or_else(|| result_of(statement), |(_, value)| value);
    let later: Vec<_> = following(statement).collect();
    // Only checks of its result may stand between the call and the answer.
    let is_last_step = statement.parent() == function::body(function)
        && (ast::peel(value) == call || statement.is(Kind::Return))
        && later.iter().rev().skip(1).all(|each| each.is(Kind::If));
    is_last_step && !means(call, Meaning::Logs) && !substance(function).any(works)
}
