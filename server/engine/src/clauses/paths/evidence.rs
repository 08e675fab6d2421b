//! What kind of thing a call is, judging by its declaration or, for outside code, by how the project uses it.

use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_semantic::behaviour::{MAX_HELPERS, errors, is_generator};
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use crate::clauses::context::Context;

/// A way of using a call's result.
#[derive(Clone, Copy, Hash)]
enum Usage {
    Awaited,
    AwaitedOrChained,
    AsAnError,
    /// Compared with null, where the code goes on only if it is null.
    StopsUnlessNull,
    /// What it holds when it succeeds is a condition.
    AsAVerdict,
    /// A condition, where the code goes on only if it is true.
    StopsWhenFalse,
    /// A code, where the work goes on only if it is zero, or not below zero.
    StopsUnlessZero,
}

impl Usage {
    fn fits<'a>(self, view: &View<'a>, call: NodeRef<'a>) -> bool {
        let is_awaited = call.parent().is_some_and(|parent| parent.is(Kind::Await));
        match self {
            Usage::Awaited => is_awaited,
            Usage::AwaitedOrChained => {
                is_awaited || call::chained(call.node).and_then(call::meaning) == Some(Meaning::Then)
            }
            Usage::AsAnError => is_used_as_a_result(call),
            Usage::StopsUnlessNull => stops_unless_null(view, call),
            Usage::StopsUnlessZero => stops_unless_zero(view, call),
            Usage::AsAVerdict => conditions(call).any(|(_, _, is_payload)| is_payload),
            Usage::StopsWhenFalse => conditions(call).any(|(choice, is_negated, _)| {
                let otherwise = if is_negated { Some(choice.then_branch()) } else { choice.else_branch() };
                otherwise.is_some_and(|branch| view.always_leaves(call.at(branch)))
            }),
        }
    }

    /// Whether a file uses some match in this way. `None` when it has no match.
    fn is_in(self, view: &View<'_>, matcher: &Matcher, file: FileId) -> Option<bool> {
        *view.memo(("usage", matcher.key(), file, self), || {
            let mut matches = matcher.find_in(view, view.module(file).ok()?);
            matches.retain(|each| each.is(Kind::Call) && ast::last_name(call::callee(each.node)).is_some());
            (!matches.is_empty()).then(|| matches.into_iter().any(|call| self.fits(view, call)))
        })
    }

    /// The same for the baseline's file at that path, or for a new file, for any that its code may have come from.
    ///
    /// The pairing of the change would tell which, but it is no input of the memoised results that ask this.
    fn was_in(self, context: Context<'_, '_>, matcher: &Matcher, file: NodeRef<'_>) -> Option<bool> {
        let old = context.diff?.old.view();
        if let Some(namesake) = old.program.file(file.path) {
            return self.is_in(&old, matcher, namesake);
        }
        Usage::users(&old, matcher, file).into_iter().filter_map(|other| self.is_in(&old, matcher, other)).max()
    }

    /// The product's files that may have a match, in the language of some code.
    fn users(view: &View<'_>, matcher: &Matcher, code: NodeRef<'_>) -> Vec<FileId> {
        let words = matcher.key_words(view, code.language()).unwrap_or_default();
        let files = words.iter().flat_map(|word| view.mentioning(word).to_vec());
        let is_source = |other: &FileId| {
            !view.program.has_test_path(*other)
                && view.program.language(*other).is_some_and(|it| it.interoperates_with(code.language()))
        };
        files.filter(is_source).collect()
    }

    /// Whether other files have a match, and each uses one in this way. Where they differ, so may what they call.
    fn is_customary(self, view: &View<'_>, matcher: &Matcher, call: NodeRef<'_>) -> bool {
        *view.memo(("customary usage", matcher.key(), call.file, self), || {
            let others = Usage::users(view, matcher, call).into_iter().filter(|other| *other != call.file);
            let mut verdicts = others.filter_map(|other| self.is_in(view, matcher, other)).peekable();
            verdicts.peek().is_some() && verdicts.all(|is_used_so| is_used_so)
        })
    }

    /// Whether this call is used in this way, or another match: in its file, in the baseline's version, or elsewhere.
    fn is_ever<'a>(self, context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
        self.fits(context.view, call) || self.is_in(context.view, matcher, call.file) == Some(true) || {
            let before = self.was_in(context, matcher, call);
            before == Some(true)
                || self.is_customary(context.view, matcher, call)
                || (before.is_none() && self.is_shown_elsewhere(context.view, matcher, call))
        }
    }

    /// Whether another file calls the very same function of a library in this way.
    fn is_shown_elsewhere<'a>(self, view: &View<'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
        *view.memo(("usage elsewhere", matcher.key(), call.ptr(), self), || {
            let call = view.code(call.ptr());
            let mut files = Usage::users(view, matcher, call);
            files.retain(|&file| self.is_in(view, matcher, file) == Some(true));
            let modules = files.into_iter().filter_map(|file| view.module(file).ok());
            let mut others = modules.flat_map(|module| matcher.find_in(view, module)).filter(|it| it.is(Kind::Call));
            view.call_the_same_outside_code(call, call)
                && others.any(|other| self.fits(view, other) && view.call_the_same_outside_code(call, other))
        })
    }
}

pub fn is_async<'a>(context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
    let usage = if call.language().data().error_values { Usage::Awaited } else { Usage::AwaitedOrChained };
    let opens_a_block = call.ancestors().take(3).any(|each| {
        ast::With::cast(each).is_some_and(|it| it.resources().any(|resource| resource.contains(call.node)))
    });
    call.is(Kind::Call)
        && !opens_a_block
        && match context.view.callee(call) {
            Callee::Function(function) => returns_a_promise(context.view, function, 0),
            _ => usage.is_ever(context, matcher, call),
        }
}

pub fn returns_a_promise<'a>(view: &View<'a>, function: NodeRef<'a>, depth: usize) -> bool {
    let passes_one_on = |value: Node<'a>| {
        let value = function.at(value);
        value.is(Kind::Call)
            && (matches!(call::meaning(value.node), Some(Meaning::Then | Meaning::Catches))
                && !value.language().data().error_values
                || matches!(view.callee(value), Callee::Function(inner) if returns_a_promise(view, inner, depth + 1)))
    };
    (function.has(Flags::ASYNC) && !is_generator(function.node))
        || ast::type_text(function.node).starts_with("Promise<")
        || (depth < MAX_HELPERS
            && ast::declared_type(function.node).is_none()
            && function::results(function.node).any(passes_one_on))
}

/// The expression that has a call's outcome, after `await` and the methods that only dress up an error.
fn dressed(call: Node<'_>) -> Node<'_> {
    let outer = |inner: &Node<'_>| -> Option<uphold_syntax::NodeId> {
        let keeps = |next: &Node<'_>| matches!(call::meaning(*next), Some(Meaning::Preserves | Meaning::Demands));
        inner
            .parent()
            .filter(|parent| parent.is(Kind::Await))
            .or_else(|| call::chained(*inner).filter(keeps))
            .map(Node::id)
    };
    std::iter::successors(Some(call), |inner| outer(inner).map(|id| call.file().node(id))).last().unwrap_or(call)
}

/// The meanings of the methods and patterns that a value is examined with.
fn examined_by(value: Node<'_>) -> Vec<Meaning> {
    let patterns: Vec<Node<'_>> = match value.parent() {
        Some(fits) if fits.is(Kind::Fits) => vec![ast::Fits::of(fits).pattern()],
        Some(switch) if switch.is(Kind::Switch) => {
            ast::Switch::of(switch).cases().filter_map(ast::Case::cast).flat_map(ast::Case::patterns).collect()
        }
        _ => Vec::new(),
    };
    patterns.into_iter().chain(call::chained(value)).filter_map(call::meaning).collect()
}

/// The variable that gets a call's last result, and whether it has others.
fn last_target(call: NodeRef<'_>) -> Option<(NodeRef<'_>, bool)> {
    let (target, _) = assignment(dressed(call.node).parent()?)?;
    Some((errors::error_part(call.at(target)), target.is(Kind::List)))
}

fn is_used_as_a_result(call: NodeRef<'_>) -> bool {
    let value = dressed(call.node);
    let Some(parent) = value.parent() else { return false };
    let is_returned =
        parent.is(Kind::Return) && function::enclosing(parent).is_some_and(|function| function.has(Flags::FALLIBLE));
    let is_of_results = |meaning: &Meaning| {
        use Meaning::{Error, Forgives, IsError, IsSuccess, Success, Then, Unwraps};
        matches!(meaning, Success | Error | IsSuccess | IsError | Unwraps | Forgives | Then)
    };
    let holds_the_error = |(name, has_others): (NodeRef<'_>, bool)| {
        let is_compared = || errors::uses(name).any(|used| null_test(used.node).is_some());
        let is_examined = || errors::uses(name).any(|used| examined_by(used.node).iter().any(is_of_results));
        name.text() == "_" || errors::is_used_as_an_error(name) || (has_others && is_compared()) || is_examined()
    };
    parent.is(Kind::Propagate)
        || is_returned
        || examined_by(value).iter().any(is_of_results)
        || last_target(call).is_some_and(holds_the_error)
}

/// The comparison of a value with null.
fn null_test(value: Node<'_>) -> Option<Node<'_>> {
    let is_null_test = |test: &Node<'_>| test.text() == "==" && test.children().any(|side| side.is(Kind::Null));
    value.parent().filter(|test| test.is(Kind::Binary)).filter(is_null_test)
}

/// Whether a result is treated as an error is: where it is not null, the code leaves or only logs it.
fn stops_unless_null<'a>(view: &View<'a>, call: NodeRef<'a>) -> bool {
    let values: Vec<_> = last_target(call).map_or(vec![call], |(name, _)| errors::uses(name).collect());
    let only_logs = |branch: Node<'a>| branch.children().all(|each| call::meaning(each) == Some(Meaning::Logs));
    let stops = |test: Node<'a>| {
        let is_negated = test.parent().is_some_and(|parent| parent.is(Kind::Not));
        let choice = test.ancestors().find(|each| !matches!(each.kind(), Kind::Not | Kind::And | Kind::Or));
        let Some(choice) = choice.and_then(ast::If::cast) else { return false };
        match if is_negated { Some(choice.then_branch()) } else { choice.else_branch() } {
            Some(unless_null) => only_logs(unless_null) || view.always_leaves(call.at(unless_null)),
            None => !view.always_leaves(call.at(choice.then_branch())),
        }
    };
    let has_members = values.iter().any(|value| value.parent().is_some_and(|parent| parent.is(Kind::Member)));
    errors::errors_are_nullable(call) && !has_members && values.iter().filter_map(|it| null_test(it.node)).any(stops)
}

fn stops_unless_zero<'a>(view: &View<'a>, call: NodeRef<'a>) -> bool {
    let copies = last_target(call).into_iter().flat_map(|(name, _)| errors::uses(name).map(|it| it.node));
    let assigned = call.parent().filter(|it| it.is(Kind::Assign));
    copies.chain(assigned).chain([call.node]).any(|value| {
        let is_with_zero = |it: &ast::Binary<Node<'a>>| it.right().is(Kind::Number) && it.right().text() == "0";
        let comparison = value.parent().and_then(ast::Binary::cast).filter(is_with_zero).map(|it| *it);
        let failed = match comparison {
            Some(test) if test.text() == "==" => test.parent().filter(|it| it.is(Kind::Not)),
            Some(test) => Some(test).filter(|it| it.text() == "<"),
            None => None,
        };
        let choice = failed.and_then(Node::parent).and_then(ast::If::cast);
        choice.is_some_and(|it| view.always_leaves(call.at(it.then_branch())))
    })
}

/// Whether a call gives zero when it succeeds, and a code when it fails. What a macro does with that is not known.
pub fn gives_a_code<'a>(context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
    call.is(Kind::Call)
        && call.language().data().return_codes
        && call::taking(call.node).is_none()
        && Usage::StopsUnlessZero.is_ever(context, matcher, call)
}

/// Whether a call reports failure in its result. Where the clause `wants_nothing` from it, stopping at a result that
/// is not null is no sign of that.
pub fn is_fallible<'a>(context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>, wants_nothing: bool) -> bool {
    if !call.is(Kind::Call) || !call.language().data().error_values {
        return false;
    }
    let is_optional = examined_by(dressed(call.node))
        .iter()
        .any(|meaning| matches!(meaning, Meaning::Present | Meaning::IsPresent | Meaning::IsAbsent));
    // The baseline has the first word, since a test that is turned round would otherwise explain itself.
    let stops_the_work = || {
        let before = Usage::StopsUnlessNull.was_in(context, matcher, call);
        !wants_nothing && before.unwrap_or_else(|| Usage::StopsUnlessNull.is_ever(context, matcher, call))
    };
    match context.view.callee(call) {
        Callee::Function(function) => function.has(Flags::FALLIBLE),
        _ => !is_optional && (Usage::AsAnError.is_ever(context, matcher, call) || stops_the_work()),
    }
}

/// Whether a call gives true or false, so that a comparison with null tests nothing.
pub fn is_boolean<'a>(view: &View<'a>, call: NodeRef<'a>) -> bool {
    let Some(Callee::Function(function)) = call.is(Kind::Call).then(|| view.callee(call)) else { return false };
    let is_truth = |value: Node<'_>| {
        matches!(value.kind(), Kind::Bool | Kind::Not)
            || (value.is(Kind::Binary) && matches!(value.text(), "==" | "in"))
    };
    let ends_in_return = || function::body(function.node)?.children().last().filter(|last| last.is(Kind::Return));
    function.language().data().words.boolean_types.iter().any(|name| name == ast::type_text(function.node))
        || (ends_in_return().is_some() && function::results(function.node).all(is_truth))
}

/// Whether the success of a fallible call holds something that is itself true or false.
pub fn holds_a_truth<'a>(context: Context<'_, 'a>, call: NodeRef<'a>) -> bool {
    if let Callee::Function(function) = context.view.callee(call) {
        return function
            .language()
            .data()
            .words
            .truth_types
            .iter()
            .any(|word| ast::type_text(function.node).contains(word));
    }
    let value = dressed(call.node);
    let Some(parent) = value.parent() else { return false };
    let holds_something = |pattern: Node<'_>| {
        call::meaning(pattern) == Some(Meaning::Success)
            && (pattern.size() > 3 || !matches!(call::argument(pattern, 0).text(), "" | "_"))
    };
    match (parent.kind(), assignment(parent)) {
        (Kind::Propagate, _) => !ast::is_statement(parent),
        (Kind::Fits | Kind::Switch, _) => parent
            .descendants_until(|each| each.is(Kind::Block))
            .any(|each| !value.contains(each) && holds_something(each)),
        (_, Some((target, _))) => {
            target.is(Kind::List) && target.children().next().is_none_or(|first| first.text() != "_")
        }
        _ => call::chained(value).is_some_and(|next| {
            matches!(call::meaning(next), Some(Meaning::Unwraps | Meaning::Forgives)) && !ast::is_statement(next)
        }),
    }
}

/// Each `if` whose condition is a call's result, or the first of its results. With it comes whether the condition is
/// negated, and whether the value was taken out of a success.
fn conditions(call: NodeRef<'_>) -> impl Iterator<Item = (ast::If<Node<'_>>, bool, bool)> {
    let awaited = dressed(call.node);
    let value = awaited.parent().filter(|parent| parent.is(Kind::Propagate)).unwrap_or(awaited);
    let target = value.parent().and_then(assignment).map(|(target, _)| target);
    let first = target.and_then(ast::List::cast).and_then(|targets| targets.elements().next());
    let is_payload = first.is_some() || value != awaited;
    let copies = first.or(target).into_iter().flat_map(move |name| errors::uses(call.at(name)).map(|it| it.node));
    copies.chain([value]).filter_map(move |tested| {
        let operators = tested.ancestors().take_while(|each| matches!(each.kind(), Kind::Not | Kind::And | Kind::Or));
        let whole = operators.clone().last().unwrap_or(tested);
        let choice = whole.parent().and_then(ast::If::cast).filter(|choice| choice.condition() == whole)?;
        Some((choice, operators.filter(|each| each.is(Kind::Not)).count() % 2 == 1, is_payload))
    })
}

/// Whether the success of a fallible call can still be a refusal.
pub fn holds_a_verdict<'a>(context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
    match context.view.callee(call) {
        Callee::Function(_) => holds_a_truth(context, call),
        _ => Usage::AsAVerdict.is_ever(context, matcher, call),
    }
}

/// Whether the baseline shows that a false result is the failure, and not an empty list of complaints.
pub fn stopped_when_false<'a>(context: Context<'_, 'a>, matcher: &Matcher, call: NodeRef<'a>) -> bool {
    Usage::StopsWhenFalse.was_in(context, matcher, call) == Some(true)
}
