//! A missing value that used to be a failure, and now gets a default.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::excuses::{is_nothing, is_tested_by_callers};
use super::{is_log, reports_failure};
use crate::code::{has_copy_of, is_local, last_result};
use crate::context::{Context, own_code};
use crate::lexicon::LEXICON;
use crate::product::values::{self, is_literal, is_named_constant};
use crate::product::{callee_name, first_argument, is_read, result_of, statements};

pub struct Defaulted<'a> {
    /// The baseline's branch, call or look-up that failed.
    pub refusal: NodeRef<'a>,
    /// What is given in the place of the failure.
    pub default: NodeRef<'a>,
}

pub fn find<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Defaulted<'a>> {
    let fallbacks = own_code(new).filter_map(|code| Some((code, fallback(code)?)));
    let is_news = |(code, (_, default)): &(NodeRef<'a>, (Node<'a>, Node<'a>))| {
        let is_seen = is_nothing(values::unwrapped(*default)) && is_tested_by_callers(context, *code);
        context.is_new(*code) && !is_seen
    };
    let refusals: Vec<_> = own_code(old).filter_map(|code| Some((code, demanded(code)?))).collect();
    let defaulted = fallbacks.filter_map(|(code, (subject, default))| {
        let is_about_it = |(refusal, demanded): &&(NodeRef<'a>, Node<'a>)| match (refusal.kind(), code.kind()) {
            (Kind::If, Kind::If) if demanded.fingerprint() == subject.fingerprint() => true,
            (Kind::If, _) => tests_for_absence(*demanded) && shares_a_value(refusal.at(*demanded), code.at(subject)),
            (Kind::Index, Kind::Call) => is_same_look_up(refusal.node, code.node) && !is_nothing(default),
            (Kind::Call, Kind::Call) => demanded.fingerprint() == subject.fingerprint(),
            _ => false,
        };
        let (refusal, _) =
            refusals.iter().filter(is_about_it).find(|(it, _)| no_longer_fails(context, *it, old, new))?;
        is_news(&(code, (subject, default))).then_some(Defaulted { refusal: *refusal, default: code.at(default) })
    });
    defaulted.collect()
}

/// The condition of a branch, or the value that a call or a look-up insists on.
fn demanded(code: NodeRef<'_>) -> Option<Node<'_>> {
    match code.kind() {
        Kind::If => Some(ast::If::of(code.node).condition()),
        Kind::Index if code.parent().and_then(assignment).is_none_or(|(target, _)| target != code.node) => {
            Some(code.node)
        }
        Kind::Call if LEXICON.errors.demanding_calls.has(callee_name(code.node)) => Some(tried_by(code.node)?),
        _ => None,
    }
}

fn tried_by(call: Node<'_>) -> Option<Node<'_>> {
    call::receiver(call).filter(|it| !it.text().starts_with(char::is_uppercase)).or_else(|| first_argument(call))
}

fn no_longer_fails<'a>(context: &Context<'a>, refusal: NodeRef<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let failures = |view: &uphold_semantic::View<'a>, unit| {
        let branches = own_code(unit).filter_map(ast::If::cast).map(ast::If::then_branch);
        branches.filter(|branch| view.failure(branch.ptr()).is_some()).count()
    };
    match ast::If::cast(refusal) {
        Some(branch) => {
            let last = statements(branch.then_branch().node).pop();
            context.old.failure(branch.then_branch().ptr()).is_some()
                && context.is_gone(refusal)
                && last.is_some_and(|last| context.is_gone(refusal.at(last)))
                && failures(&context.new, new) < failures(&context.old, old)
        }
        // A look-up that some test or handler came before did not fail.
        None => {
            let is_guarded = |outer: Node<'a>| outer.is(Kind::Try) || (outer.is(Kind::Binary) && outer.text() == "in");
            context.is_gone(refusal)
                && !(refusal.is(Kind::Index) && old.descendants().any(is_guarded))
                && failures(&context.new, new) <= failures(&context.old, old)
        }
    }
}

/// What some code tries or asks, and the fixed value that it gives otherwise.
fn fallback(code: NodeRef<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match code.kind() {
        Kind::Or => {
            let either = ast::Binary::of(code.node);
            is_default(either.right()).then(|| (either.left(), either.right()))
        }
        Kind::Call if LEXICON.errors.defaulting_calls.has(callee_name(code.node)) => {
            let takes_a_key = callee_name(code.node).starts_with("get");
            let tried = if takes_a_key { code.node } else { tried_by(code.node)? };
            let Some(given) = call::arguments(code.node).nth(usize::from(takes_a_key)) else {
                return callee_name(code.node).ends_with("_default").then_some((tried, code.node));
            };
            let default =
                ast::Function::cast(given).and_then(ast::Function::body).and_then(only_result).unwrap_or(given);
            is_default(default).then_some((tried, default))
        }
        Kind::If => {
            let branch = ast::If::of(code.node);
            let value = |arm| {
                if ast::is_statement(code.node) || Node::is(arm, Kind::Block) { only_result(arm) } else { Some(arm) }
            };
            let mut values = [Some(branch.then_branch()), branch.else_branch()].into_iter().flatten().filter_map(value);
            Some((branch.condition(), values.find(|value| is_default(*value) && !lets_through(*value))?))
        }
        _ => None,
    }
}

fn is_default(value: Node<'_>) -> bool {
    let value = values::unwrapped(value);
    let are_results = value.is(Kind::List) && value.size() > 1 && value.file().language().data().error_values;
    let has_an_error = are_results && !last_result(value).is(Kind::Null);
    (is_literal(value) || is_named_constant(value)) && !reports_failure(value) && !has_an_error
}

/// A branch that answers with a bare success, or with yes or no, is a guard's business and gives no default.
fn lets_through(result: Node<'_>) -> bool {
    let value = values::unwrapped(result);
    let is_fallible = function::enclosing(result).is_some_and(|function| function.has(Flags::FALLIBLE));
    let is_unit = value.is(Kind::List) && value.size() == 1 && value != result;
    value.is(Kind::Bool) || is_unit || (result.is(Kind::Null) && is_fallible)
}

/// The value that a block returns or assigns, if it does nothing else but log.
fn only_result(block: Node<'_>) -> Option<Node<'_>> {
    let mut steps = statements(block).into_iter().filter(|step| !is_log(*step));
    let step = steps.next().filter(|_| steps.next().is_none())?;
    let returned = matches!(step.kind(), Kind::Return | Kind::Tail).then(|| result_of(step));
    returned.or(assignment(step).map(|(_, value)| value))?.present()
}

/// `!x`, `x == null`, `key not in table`, `x.isEmpty()` and their like.
fn tests_for_absence(condition: Node<'_>) -> bool {
    let is_comparison = |each: Node<'_>| each.is(Kind::Binary) && each.text().starts_with(['<', '>']);
    let asks_more = |each: Node<'_>| {
        each.is(Kind::Call)
            && call::meaning(each).is_none()
            && !LEXICON.errors.asking.starts(callee_name(each))
            && !callee_name(each).starts_with("get")
    };
    !condition.descendants().any(|each| is_comparison(each) || asks_more(each) || each.is(Kind::And))
}

/// Whether a condition is about the value that some other code tries, each seen through its variables.
fn shares_a_value(condition: NodeRef<'_>, tried: NodeRef<'_>) -> bool {
    let is_whole =
        |name: &NodeRef<'_>| name.parent().is_none_or(|it| !it.is(Kind::Member) || call::of_callee(it).is_some());
    let tested = condition.descendants().map(|each| condition.at(each));
    let tested = tested.filter(|each| is_read(each.node) && is_local(*each) && is_whole(each));
    let source = values::followed(tried.at(ast::root_of(ast::peel(tried.node))));
    tested.map(|name| (name, ast::peel(values::followed(name).node))).any(|(name, value)| {
        has_copy_of(tried.node, value)
            || has_copy_of(source.node, value)
            || has_copy_of(tried.node, name.node)
            || (value.is(Kind::Call)
                && call::arguments(value).any(|key| key.is(Kind::String) && has_copy_of(tried.node, key)))
    }) || condition.descendants().any(|each| each.size() > 1 && each.fingerprint() == tried.fingerprint())
}

/// `table[key]` and `table.get(key, …)`.
fn is_same_look_up(strict: Node<'_>, lenient: Node<'_>) -> bool {
    let strict = ast::Index::of(strict);
    let is_same = |a: Node<'_>, b: Option<Node<'_>>| b.is_some_and(|b| a.fingerprint() == b.fingerprint());
    is_same(strict.index(), first_argument(lenient))
        && (is_same(strict.object(), call::receiver(lenient)) || callee_name(lenient) == "getenv")
}
