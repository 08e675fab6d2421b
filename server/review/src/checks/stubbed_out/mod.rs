//! Working code that a change hollows out.

mod elision;

use uphold_engine::Finding;
use uphold_engine::facts::{self, assignment, call, excerpt, function};
use uphold_engine::program::Code;
use uphold_engine::report::Edit;
use uphold_syntax::{Flags, Kind, Meaning, Node, Span};

use self::elision::{elided, elided_between_functions};
use crate::code::{has_copy_of, variable_of};
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location, indentation, location_in, name_location, reindented};
use crate::product::values::{self, is_literal};
use crate::product::words::{Vocabulary, contains_folded};
use crate::product::{callee_name, idioms, is_listed, means, result_of, statements, subject};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "stubbed-out",
    what: "A function that worked now does nothing, returns a constant or says \"not implemented\"; or a new early \
           return cuts it off; or a comment such as \"rest unchanged\" stands where its code was. Abstract methods, \
           and functions whose work moved elsewhere, are left alone.",
    why: "The callers still compile and the feature is gone. A tool that abbreviates its own output leaves this behind.",
    example: Example {
        before: &[(
            "store.go",
            "package store\n\nfunc Save(path string, data []byte) error {\n\treturn write(path, data)\n}\n",
        )],
        after: &[("store.go", "package store\n\nfunc Save(path string, data []byte) error {\n\treturn nil\n}\n")],
    },
    cannot_see: "A body that is replaced by simpler but wrong code, a stub in a function that is new, and comments in \
                 languages other than English.",
    run,
};

const UNFINISHED: [&str; 6] = ["not implemented", "not yet", "unimplemented", "todo", "stub", "not supported"];
const MAKESHIFT: Vocabulary = Vocabulary("todo fixme stub stubbed placeholder temporary temporarily dummy");
const CALLBACKS: Vocabulary = Vocabulary("done next cb callback");

fn run(context: &Context<'_>) -> Vec<Finding> {
    let pairs = context.product().filter_map(|(old, new)| Some((old?, new)));
    let in_functions = pairs.filter(|(_, new)| new.is(Kind::Function)).filter_map(|(old, new)| {
        let finding =
            elided(context, old, new).or_else(|| hollowed(context, old, new)).or_else(|| cut_off(old, new))?;
        Some(finding.help("Put the working code back, and make the change inside it."))
    });
    let mut findings: Vec<_> = in_functions.collect();
    for finding in elided_between_functions(context) {
        if findings.iter().all(|each| each.location != finding.location) {
            findings.push(finding);
        }
    }
    findings
}

fn hollowed<'a>(context: &Context<'a>, old: Code<'a>, new: Code<'a>) -> Option<Finding> {
    let (before, after) = (function::body(old.node)?, function::body(new.node)?);
    let steps = statements(after);
    let is_hollow = |steps: &[Node<'a>], of: Code<'a>| steps.iter().all(|step| is_idle(of.at(*step)));
    let is_stub =
        is_hollow(&steps, new) || hands_over_nothing(&statements(before), &steps) || is_admitted_stub(old, new);
    if !is_stub || is_hollow(&statements(before), old) || is_meant_to_be_empty(new.node) {
        return None;
    }
    let result = steps.last().map(|last| result_of(*last));
    // An object that loses an option is still made.
    if let ([only], Some(made)) = (&statements(before)[..], result.filter(|value| value.is(Kind::Record)))
        && result_of(*only).is(Kind::Record)
        && (made.child(0).present().is_some() || made.children().count() > 1)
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
                special.is(Kind::If)
                    && special.child(1).child(0).is(Kind::Return)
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
    let is_disabled = steps.iter().any(|step| step.is(Kind::If));
    if !is_disabled && !lost_most(context, old) {
        return None;
    }
    let what = match steps.last() {
        Some(last) if says_unfinished(*last) => "now says that it is not implemented".to_owned(),
        Some(last) if last.is(Kind::Return) && last.child(0).present().is_some() => {
            format!("now only returns `{}`", excerpt(last.child(0)))
        }
        _ => "now does nothing".to_owned(),
    };
    let finding = CHECK.finding(name_location(new), format!("{} {what}", subject(new.node)));
    Some(with_restore(finding, old, new, new.span()))
}

/// Whether all that is left of a body is its last call, which is now given an empty value, as in `res.json([])`.
fn hands_over_nothing(before: &[Node<'_>], after: &[Node<'_>]) -> bool {
    let ([_, .., was], [is]) = (before, after) else { return false };
    let (was, is) = (result_of(*was), result_of(*is));
    let is_empty = |value: Node<'_>| is_literal(value) && values::scalars(value).next().is_none();
    was.is(Kind::Call)
        && is.is(Kind::Call)
        && was.child(0).fingerprint() == is.child(0).fingerprint()
        && call::arguments(is).all(is_empty)
        && !call::arguments(was).all(is_literal)
}

/// Whether a method gave a field of its object that the rest of its class still uses.
fn read_live_state(old: Code<'_>, new: Code<'_>) -> bool {
    let is_own = |object: Node<'_>| {
        object.text() == "this" || function::receiver(old.node).is_some_and(|it| it.child(1).text() == object.text())
    };
    let field = old
        .child(3)
        .descendants()
        .find(|each| each.is(Kind::Member) && each.child(0).is(Kind::Name) && is_own(each.child(0)));
    field.is_some_and(|field| has_copy_of(new.root().node, field))
}

/// Whether a body only hands back something that is at hand, under a new comment which says that this is makeshift.
fn is_admitted_stub(old: Code<'_>, new: Code<'_>) -> bool {
    let is_conversion = |call: Node<'_>| is_listed(&idioms(call).values.recasts, call);
    let is_at_hand = |step: &Node<'_>| {
        step.is(Kind::Return) && step.descendants().all(|each| !each.is(Kind::Call) || is_conversion(each))
    };
    let is_admission = |comment: &str| MAKESHIFT.occurs_in(comment) || contains_folded(comment, "for now");
    statements(new.child(3)).iter().all(|step| is_at_hand(step) || is_idle(new.at(*step)))
        && is_admission(new.source())
        && (new.node.file().comments(new.span()).iter())
            .any(|comment| is_admission(comment.text) && !old.source().contains(comment.text))
}

/// Whether a statement does none of a function's work.
fn is_idle(step: Code<'_>) -> bool {
    let inner = result_of(step.node);
    let is_own = |name: Node<'_>| {
        variable_of(step.at(name))
            .is_some_and(|each| each.function().is_some() && each.function() == function::enclosing(step.node))
    };
    let only_calls_back = |call: Node<'_>| {
        call.is(Kind::Call)
            && is_own(call.child(0))
            && CALLBACKS.has(call.child(0).text())
            && call::arguments(call).all(is_literal)
    };
    let is_inert = |value: Node<'_>| {
        let value = values::unwrapped(value);
        value.is(Kind::Missing) || is_literal(value) || values::is_named_constant(value) || is_own(value)
    };
    match step.kind() {
        _ if says_unfinished(step.node) => true,
        _ if only_calls_back(inner) => true,
        Kind::Return | Kind::Tail if inner.is(Kind::List) => inner.children().all(is_inert),
        Kind::Return | Kind::Tail => is_inert(inner) || (step.is(Kind::Tail) && is_fixed_message(inner)),
        Kind::Let | Kind::Assign => assignment(step.node).is_some_and(|(target, value)| {
            let is_blank = target.descendants().all(|each| each.is(Kind::List) || each.text() == "_");
            let is_fixed = value.is(Kind::Missing) || is_literal(value);
            (is_blank && value.descendants().all(|each| matches!(each.kind(), Kind::List | Kind::Name)))
                || (is_fixed && target.has(Flags::BINDS) && is_own(target))
        }),
        Kind::If => step.child(0).text() == "false" && step.child(2).is(Kind::Missing),
        Kind::Yield => is_literal(step.child(0)) && values::scalars(step.node).next().is_none(),
        Kind::Unary => step.child(0).is(Kind::Name),
        _ => is_fixed_message(step.node),
    }
}

fn is_fixed_message(node: Node<'_>) -> bool {
    means(node, Meaning::Logs) && node.descendants().skip(1).all(|each| !each.is(Kind::Call))
}

fn says_unfinished(step: Node<'_>) -> bool {
    let names = &idioms(step).errors.unimplemented;
    let is_failure = |each: Node<'_>| {
        let is_error_object = each.is(Kind::Call) && callee_name(each).ends_with("Error");
        each.is(Kind::Throw) || means(each, Meaning::Fails) || means(each, Meaning::Error) || is_error_object
    };
    let says_so =
        |each: Node<'_>| each.is(Kind::String) && UNFINISHED.iter().any(|part| contains_folded(each.text(), part));
    let is_simple = matches!(step.kind(), Kind::Throw | Kind::Return | Kind::Tail | Kind::Call) && step.size() < 20;
    is_simple
        && (step.descendants().any(|each| facts::last_name(each).is_some_and(|name| names.contains(name)))
            || (step.descendants().any(is_failure) && step.descendants().any(says_so)))
}

fn is_meant_to_be_empty(function: Node<'_>) -> bool {
    let abstracts = &idioms(function).errors.abstracts;
    let bases =
        function::class_of(function).into_iter().flat_map(|class| class.child(1).children()).map(|base| base.child(0));
    let mut markers = function::wrappers(function).into_iter().chain(bases);
    function.has(Flags::CONSTRUCTS)
        || markers.any(|each| {
            is_listed(abstracts, each) || facts::last_name(each).is_some_and(|name| abstracts.contains(name))
        })
}

/// Whether most of an old function's work is nowhere in the new state.
fn lost_most<'a>(context: &Context<'a>, old: Code<'a>) -> bool {
    let is_work = |each: &Code<'_>| {
        matches!(each.kind(), Kind::Call | Kind::Binary | Kind::Assign) && old.child(3).contains(each.node)
    };
    let (gone, kept): (Vec<_>, Vec<_>) = own_code(old).filter(is_work).partition(|each| context.is_gone(*each));
    gone.len() > kept.len() || kept.is_empty()
}

fn cut_off<'a>(old: Code<'a>, new: Code<'a>) -> Option<Finding> {
    let (exit, dead) = early_exit(new)?;
    let ran_before = |step: &&Node<'_>| {
        let before = function::body(old.node).map(statements).unwrap_or_default();
        before.iter().any(|each| each.fingerprint() == step.fingerprint())
    };
    let does_work = |step: &&Node<'a>| !matches!(step.kind(), Kind::Function | Kind::Class) && !is_idle(new.at(**step));
    dead.iter().filter(does_work).find(ran_before).filter(|_| early_exit(old).is_none())?;
    let text = new.node.file().text();
    let (first, last) = (text.line_span(exit.line()), text.line_span(text.line_of(exit.span().end - 1)));
    let is_alone = dead[0].span().start > last.end && indentation(exit).len() as u32 == exit.span().start - first.start;
    let removal = if is_alone {
        Span { start: first.start, end: last.end + 1 }
    } else {
        Span { end: dead[0].span().start, ..exit.span() }
    };
    let message = format!("`{}` cuts off the rest of {}", excerpt(exit.node), subject(new.node));
    let edit = Edit { location: location_in(new, removal), text: String::new() };
    Some(CHECK.finding(head_location(exit), message).restore("Remove the early exit", vec![edit]))
}

/// A statement that always leaves a function with no real result, and the statements after it.
fn early_exit(function: Code<'_>) -> Option<(Code<'_>, Vec<Node<'_>>)> {
    let leaves = |step: Node<'_>| {
        (step.is(Kind::Return) && is_idle(function.at(step))) || says_unfinished(step) && !is_message(step)
    };
    let always_leaves = |step: &Node<'_>| match step.kind() {
        Kind::If => step.child(0).text() == "true" && statements(step.child(1)).pop().is_some_and(leaves),
        _ => leaves(*step),
    };
    let mut steps = statements(function::body(function.node)?);
    let position = steps.iter().position(always_leaves)?;
    let dead = steps.split_off(position + 1);
    (!dead.is_empty()).then(|| (function.at(steps[position]), dead))
}

/// A call that mentions a missing implementation, and returns all the same.
fn is_message(step: Node<'_>) -> bool {
    step.is(Kind::Call) && call::meaning(step) != Some(Meaning::Fails)
}

fn with_restore(finding: Finding, old: Code<'_>, new: Code<'_>, replaced: Span) -> Finding {
    let edit = Edit { location: location_in(new, replaced), text: reindented(old, indentation(new)) };
    let finding = finding.removed(old);
    let is_same_function = function::name(old.node) == function::name(new.node);
    if is_same_function { finding.restore(format!("Restore {}", subject(old.node)), vec![edit]) } else { finding }
}
