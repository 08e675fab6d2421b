//! Working code that a change turns into a stub, and new code that is one.

mod elision;
mod exits;
mod pretence;

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Edit;
use uphold_semantic::View;
use uphold_semantic::behaviour::Stub;
use uphold_semantic::names::Definition;
use uphold_semantic::unfinished::says_unfinished;
use uphold_syntax::ast::{self, call, excerpt, function};
use uphold_syntax::{Flags, Kind, Node, Span};

use self::elision::{elided, elided_between_functions, elided_from_the_start};
use self::exits::cut_off;
use crate::code::{has_copy_of, variable_of};
use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause, indentation, location_in, reindented};
use crate::lexicon::LEXICON;
use crate::product::errors::is_log;
use crate::product::values::{self, is_literal};
use crate::product::{callee_name, has_same_callee, idioms, is_listed, result_of, statements, steps_of, subject};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "stubbed-out",
    what: "A function that worked now does nothing, only fails, or returns a constant or random values; or a new \
           early return cuts it off; or a comment such as \"rest unchanged\" stands where its code was. Or a new \
           route, or a new function that product code calls, only pretends: it is not implemented, says yes to \
           everything, prints or returns that it did its work, gives random or made-up data, or does nothing \
           although its name or a comment says that it should. Or product code takes up a test's mock.\n\n\
           Abstract methods, null objects, functions whose work moved elsewhere, and code that is named as a demo, a \
           fake or a seed are left alone.",
    why: "The callers still compile and the feature is gone. A tool that abbreviates its own output leaves this behind.",
    example: Example {
        before: &[(
            "store.go",
            "package store\n\nfunc Save(path string, data []byte) error {\n\treturn write(path, data)\n}\n",
        )],
        after: &[("store.go", "package store\n\nfunc Save(path string, data []byte) error {\n\treturn nil\n}\n")],
    },
    cannot_see: "A body that is replaced by simpler but wrong code, a pretence that also does some real work, and names \
                 and comments in languages other than English.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let in_functions = context.product().filter(|(_, new)| new.is(Kind::Function)).filter_map(|(old, new)| {
        let undone = |old| {
            elided(context, old, new).or_else(|| cut_off(context, old, new)).or_else(|| stubbed(context, old, new))
        };
        let undone =
            old.and_then(undone).map(|it| it.help("Put the working code back, and make the change inside it."));
        undone
            .or_else(|| old.is_none().then(|| elided_from_the_start(context, new))?)
            .or_else(|| pretence::pretending(context, old, new))
    });
    let mut findings: Vec<_> = in_functions.collect();
    for finding in elided_between_functions(context) {
        if findings.iter().all(|each| each.location != finding.location) {
            findings.push(finding);
        }
    }
    findings.extend(context.product().filter_map(|(_, new)| pretence::imported_mock(context, new)));
    by_cause(findings.into_iter().map(|finding| (finding.location.clone(), finding)))
}

fn stubbed<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Option<Finding> {
    let (before, after) = (function::body(old.node)?, function::body(new.node)?);
    let steps = statements(after);
    let stub = context.new.stub(new, &is_token_call).filter(|stub| !matches!(stub, Stub::Validates(_)));
    let now_fails = stub == Some(Stub::Fails);
    // A function whose job was to fail loses nothing by a new message, and one that reports its input has a job.
    if now_fails
        && (context.old.failure(old.ptr()).is_some() || !steps.last().is_some_and(|it| is_fixed_failure(new.at(*it))))
    {
        return None;
    }
    let is_stub =
        stub.is_some() || hands_over_fixed_data(&statements(before), new) || is_admitted_stub(&context.new, old, new);
    // A function whose job was to print may do that by other means.
    let still_prints = steps.iter().flat_map(|step| step.descendants()).any(is_log);
    let was_idle =
        |call: NodeRef<'_>| is_token_call(call) || (still_prints && callee_name(call.node).starts_with("print"));
    let was_stub = || context.old.stub(old, &was_idle).is_some_and(|stub| !matches!(stub, Stub::Validates(_)));
    if !is_stub || is_meant_to_be_empty(&context.new, new) || was_stub() {
        return None;
    }
    let result = steps.last().map(|last| result_of(*last));
    if result.is_some_and(|value| is_most_of_a_record(values::followed(new.at(value)).node, before)) {
        return None;
    }
    // An object that loses an option is still made.
    if let ([only], Some(made)) = (&statements(before)[..], result.filter(|value| value.is(Kind::Record)))
        && result_of(*only).is(Kind::Record)
        && (ast::Record::of(made).type_path().is_some() || made.children().count() > 1)
    {
        return None;
    }
    if let ([only], Some(made)) = (&statements(before)[..], result.filter(|value| value.is(Kind::Call)))
        && result_of(*only).is(Kind::Call)
        && has_same_callee(result_of(*only), made)
        && function::parameters(new.node).count() < function::parameters(old.node).count()
    {
        return None;
    }
    let computes = before.descendants().any(|each| matches!(each.kind(), Kind::Call | Kind::If | Kind::Binary));
    let is_plain_value = !(computes || (result.is_some_and(values::is_scalar) && read_live_state(old, new)));
    let is_simplified = result.is_some_and(|value| value.is(Kind::Name))
        && match (&statements(before)[..], &steps[..]) {
            ([_], _) => before.size() < 8,
            // One special case is gone, and the general one is as it was.
            ([special, was], [is]) => {
                ast::If::cast(*special)
                    .is_some_and(|it| it.then_branch().children().take(1).any(|it| it.is(Kind::Return)))
                    && was.fingerprint() == is.fingerprint()
            }
            _ => false,
        };
    if (is_plain_value && before.size() < 8 && steps.iter().all(|step| !says_unfinished(*step))) || is_simplified {
        return None;
    }
    // Work that went together with the parameter that it served was meant to go.
    let ends_as_before =
        steps.last().map(|last| last.fingerprint()) == statements(before).last().map(|last| last.fingerprint());
    if ends_as_before && function::parameters(new.node).count() < function::parameters(old.node).count() {
        return None;
    }
    let is_disabled = steps.iter().any(|step| ast::If::cast(*step).is_some_and(|it| it.condition().text() == "false"));
    let lost_its_source = || stub.is_none() && own_code(old).any(|each| each.is(Kind::Call) && context.is_gone(each));
    if !is_disabled && !lost_most(context, old) && !lost_its_source() {
        return None;
    }
    let what = match steps.last() {
        Some(last) if says_unfinished(*last) => "now says that it is not implemented".to_owned(),
        _ if now_fails => "now only fails".to_owned(),
        Some(last) if last.is(Kind::Return) && result_of(*last).present().is_some() => {
            format!("now only returns `{}`", excerpt(result_of(*last)))
        }
        _ if stub.is_none() && steps.len() > 1 => "now only hands on fixed data".to_owned(),
        _ => "now does nothing".to_owned(),
    };
    let finding = CHECK.finding(new.name_location(), format!("{} {what}", subject(new.node)));
    Some(with_restore(finding, old, new, new.span()))
}

/// Whether a large record is one that some code had, without a few of its entries.
fn is_most_of_a_record(value: Node<'_>, code: Node<'_>) -> bool {
    const LARGE: u32 = 20;
    let Some(kept) = ast::Record::cast(value).filter(|_| value.size() >= LARGE) else { return false };
    let mut larger = code.descendants().filter(|it| it.is(Kind::Record) && it.size() > value.size());
    larger.any(|whole| kept.entries().all(|entry| has_copy_of(whole, entry)))
}

/// Whether a call only tells a callback that the function is done, or says that it is not written.
fn is_token_call(call: NodeRef<'_>) -> bool {
    let callee = call.at(call::callee(call.node));
    let is_callback = LEXICON.stubs.callbacks.has(callee.text()) && variable_of(callee).is_some_and(|it| it.is_local());
    (is_callback && call::arguments(call.node).all(is_literal)) || says_unfinished(ast::statement_of(call.node))
}

/// Whether a failure says that the function is not written, or has a message in which no variable is an operand.
fn is_fixed_failure(step: NodeRef<'_>) -> bool {
    let is_text = |node: Node<'_>| matches!(node.kind(), Kind::String | Kind::Template);
    let is_variable = |node: Node<'_>| variable_of(step.at(node)).is_some_and(|it| it.is_local());
    let parts = || step.descendants_until(is_text);
    says_unfinished(step.node) || (parts().any(is_text) && !parts().any(is_variable))
}

/// Whether all that is left of a body is its last call, which is now given fixed data, as in `res.json([])`.
fn hands_over_fixed_data(before: &[Node<'_>], new: NodeRef<'_>) -> bool {
    let after = steps_of(new.node);
    let ([earlier @ .., was], [others @ .., is]) = (before, &after[..]) else { return false };
    let (was, is) = (result_of(*was), result_of(*is));
    let is_data = |value: Node<'_>| {
        let value = values::followed(new.at(value));
        is_literal(value.node) && (!values::is_scalar(value.node) || value.is(Kind::Null))
    };
    let sets_a_literal = |step: Node<'_>| ast::assignment(step).is_some_and(|(_, value)| is_literal(value));
    let is_kept = |argument: Node<'_>| has_copy_of(is, argument);
    !earlier.is_empty()
        && was.is(Kind::Call)
        && is.is(Kind::Call)
        && has_same_callee(was, is)
        && others.iter().all(|step| sets_a_literal(*step))
        && call::arguments(is).all(is_data)
        && !call::arguments(was).all(is_literal)
        && !(earlier.iter().all(|step| sets_a_literal(*step)) && call::arguments(was).all(is_kept))
}

/// Whether a method gave a field of its object that the rest of its class still uses.
fn read_live_state(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    let is_own = |object: Node<'_>| {
        object.text() == "this"
            || function::receiver(old.node).is_some_and(|it| ast::Param::of(it).target().text() == object.text())
    };
    let field = old
        .descendants()
        .find(|each| ast::Member::cast(*each).is_some_and(|it| it.object().is(Kind::Name) && is_own(it.object())));
    field.is_some_and(|field| has_copy_of(new.root().node, field))
}

/// Whether a body only hands back something that is at hand, under a new comment which says that this is makeshift.
fn is_admitted_stub<'a>(view: &View<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let is_conversion =
        |call: NodeRef<'_>| is_listed(&idioms(call.node).values.recasts, call.node) || is_token_call(call);
    let is_straight = |step: &Node<'_>| !matches!(step.kind(), Kind::If | Kind::Loop | Kind::Switch);
    LEXICON.stubs.admits(new.source())
        && steps_of(new.node).iter().all(|step| is_straight(step) && !view.does_work(new.at(*step), &is_conversion))
        && (new.node.file().comments(new.span()).iter())
            .any(|comment| LEXICON.stubs.admits(comment.text) && !old.source().contains(comment.text))
}

fn is_meant_to_be_empty<'a>(view: &View<'a>, function: NodeRef<'a>) -> bool {
    needs_no_body(function.node) || is_made_from_its_doc(view, function)
}

/// Whether a decorator makes a function out of its doc string, such as a query or a script, and never calls it.
fn is_made_from_its_doc<'a>(view: &View<'a>, function: NodeRef<'a>) -> bool {
    let reads_doc = |node: Node<'_>| ast::last_name(node).is_some_and(|it| LEXICON.stubs.doc_readers.ends(it));
    let replaces_body = |wrapper: Node<'a>| {
        let name = if wrapper.is(Kind::Call) { call::callee(wrapper) } else { wrapper };
        let Definition::Function(decorator) = view.resolve(function.at(name)) else { return false };
        let is_parameter = |callee| variable_of(decorator.at(callee)).is_some_and(|it| it.parameter().is_some());
        let calls_it = |node: Node<'a>| node.is(Kind::Call) && is_parameter(call::callee(node));
        decorator.descendants().any(reads_doc) && !decorator.descendants().any(calls_it)
    };
    steps_of(function.node).is_empty() && function::wrappers(function.node).into_iter().any(replaces_body)
}

fn needs_no_body(function: Node<'_>) -> bool {
    let abstracts = &idioms(function).errors.abstracts;
    let bases = function::class_of(function)
        .into_iter()
        .flat_map(|class| ast::Class::of(class).bases())
        .flat_map(Node::children);
    let mut markers = function::wrappers(function).into_iter().chain(bases);
    function.has(Flags::CONSTRUCTS)
        || markers
            .any(|each| is_listed(abstracts, each) || ast::last_name(each).is_some_and(|name| abstracts.contains(name)))
}

/// Whether most of an old function's work is nowhere in the new state.
fn lost_most<'a>(context: &Context<'a>, old: NodeRef<'a>) -> bool {
    let is_work = |each: &NodeRef<'_>| {
        matches!(each.kind(), Kind::Call | Kind::Binary | Kind::Assign)
            && function::body(old.node).is_some_and(|it| it.contains(each.node))
    };
    let (gone, kept): (Vec<_>, Vec<_>) = own_code(old).filter(is_work).partition(|each| context.is_gone(*each));
    gone.len() > kept.len() || kept.is_empty()
}

fn with_restore(finding: Finding, old: NodeRef<'_>, new: NodeRef<'_>, replaced: Span) -> Finding {
    let edit = Edit { location: location_in(new, replaced), text: reindented(old, indentation(new)) };
    let finding = finding.removed(old);
    let is_same_function = function::name(old.node) == function::name(new.node);
    if is_same_function { finding.restore(format!("Restore {}", subject(old.node)), vec![edit]) } else { finding }
}
