//! Errors that used to reach somebody, and now reach nobody.

use uphold_engine::Finding;
use uphold_engine::facts::{self, call, excerpt, function};
use uphold_engine::program::Code;
use uphold_engine::report::Edit;
use uphold_syntax::{Flags, Kind, Node};

use crate::code::{has_copy_of, unspelled_block};
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location, indentation, location_in, reindented_span, replacement, with_semicolon};
use crate::guards::helper_at;
use crate::product::errors::disguises;
use crate::product::errors::excuses::{is_clean_up, is_excused, is_incidental};
use crate::product::errors::fates::{Fate, fate, is_origin};
use crate::product::errors::handlers::{Handler, Outcome, handlers, is_error_variable};
use crate::product::{callee_name, subject};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "error-swallowed",
    what: "A new or widened handler discards an error and carries on with nothing, `continue` or a constant; or an \
           error that was checked or propagated is now dropped, with `_ =`, `.ok()`, `unwrap_or_default()` or a \
           success; or a bad status is no longer turned into an error. Handlers that re-raise, wrap, log or return the error are left alone, and so are optional \
           imports, best-effort clean-up, and a narrow handler that is itself the question, such as a cache miss.",
    why: "The failure still happens. Now the caller takes it for a success, and nothing shows where it began.",
    example: Example {
        before: &[("shop/orders.py", "def total(items):\n    return sum(item.price * item.count for item in items)\n")],
        after: &[(
            "shop/orders.py",
            "def total(items):\n    try:\n        return sum(item.price * item.count for item in items)\n    \
             except TypeError:\n        return 0\n",
        )],
    },
    cannot_see: "Whether a fallback that is computed, or a log line, is the right response. It does not know the types \
                 of calls, so in Go and Rust a result that new code ignores from the start is not reported.",
    run,
};

const HELP: &str = "Mend the cause, or let the error reach a caller that can act on it.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A script that tries something out is often written as a test, in a file that is not named like one.
    for (old, new) in context.product().filter(|(old, new)| old.is_some() || !new.text().starts_with("test_")) {
        let discarding = handlers(new).into_iter().filter_map(|handler| Some((handler.discards()?, handler)));
        findings.extend(discarding.filter_map(|(outcome, handler)| swallowing(context, old, new, &handler, outcome)));
        if let Some(old) = old.filter(|_| new.language().data().error_values) {
            findings.extend(dropped(context, old, new));
        }
        for (at, how) in disguises::find(context, old, new) {
            findings.push(CHECK.finding(head_location(at), format!("{} {how}", subject(new.node))).help(HELP));
        }
    }
    findings
}

fn swallowing<'a>(
    context: &Context<'a>,
    old: Option<Code<'a>>,
    new: Code<'a>,
    handler: &Handler<'a>,
    outcome: Outcome<'a>,
) -> Option<Finding> {
    let before = old.map(handlers).unwrap_or_default();
    let covers = |earlier: &&Handler<'_>| {
        earlier.is_broad() || (!handler.is_broad() && handler.types.iter().all(|name| earlier.types.contains(name)))
    };
    let as_lenient: Vec<_> = before.iter().filter(covers).filter(|earlier| earlier.discards().is_some()).collect();
    // The guarded steps that the function took before, and whose errors it did not discard then.
    let is_exposed = |step: &Code<'a>| !as_lenient.iter().any(|earlier| earlier.guarded.contains(step.node));
    let is_guarded_now = |step: &Code<'a>| has_copy_of(handler.guarded, step.node);
    let was_guarded = |step: &Code<'a>| as_lenient.iter().any(|earlier| has_copy_of(earlier.guarded, step.node));
    let can_fail = |step: &Code<'a>| matches!(step.kind(), Kind::Call | Kind::Index | Kind::Binary);
    let established = old
        .into_iter()
        .flat_map(own_code)
        .filter(can_fail)
        .filter(is_exposed)
        .filter(is_guarded_now)
        .find(|step| !was_guarded(step));
    let is_new =
        context.is_new(handler.at) && (as_lenient.is_empty() || established.is_some() || is_one_more(new, &before));
    let is_extended = handler.is_broad() && established.is_some_and(|step| facts::is_statement(step.node));
    // Whoever passed these very errors on has said that they matter.
    let was_passed_on = before.iter().any(|earlier| handler.succeeds(earlier) && earlier.passes_on());
    let was_narrow =
        |earlier: &Handler<'_>| !earlier.is_broad() && earlier.guarded.fingerprint() == handler.guarded.fingerprint();
    let is_excused = || match () {
        _ if was_passed_on => false,
        _ if handler.is_broad() && before.iter().any(was_narrow) => is_incidental(handler),
        _ => is_excused(handler, outcome, established.is_some()),
    };
    if !(is_new || is_extended) || is_excused() {
        return None;
    }
    if established.is_none() && old.is_some_and(|old| is_extracted(context, old, handler, outcome)) {
        return None;
    }
    let errors =
        if handler.is_broad() { "every error".to_owned() } else { format!("`{}`", handler.types.join("`, `")) };
    let instead = match outcome {
        Outcome::CarriesOn => "and carries on".to_owned(),
        Outcome::Gives(value) => format!("and gives `{}` instead", excerpt(value)),
        Outcome::MatchesMessage => "when its message matches".to_owned(),
    };
    let from = match handler.guarded.kind() {
        Kind::Call => format!(" from `{}`", call::dotted(handler.guarded.child(0))),
        _ => String::new(),
    };
    let message = format!("{} discards {errors}{from} {instead}", subject(new.node));
    let finding = CHECK.finding(head_location(handler.at), message).help(HELP);
    let earlier = established.and_then(|step| before.iter().find(|earlier| earlier.guarded.contains(step.node)));
    Some(match earlier.filter(|earlier| earlier.at.kind() == handler.at.kind() && context.is_gone(earlier.at)) {
        Some(earlier) => {
            finding.removed(earlier.at).restore("Restore the handler", vec![replacement(handler.at, earlier.at)])
        }
        None => match without_handler(handler) {
            Some(edit) => finding.restore("Let the error through", vec![edit]),
            None => finding,
        },
    })
}

/// Whether the failing steps moved into a new helper, and the function gives for its error what it gave for theirs.
fn is_extracted<'a>(context: &Context<'a>, old: Code<'a>, handler: &Handler<'a>, outcome: Outcome<'a>) -> bool {
    let Outcome::Gives(value) = outcome else { return false };
    let is_about_an_error = |branch: Node<'_>| branch.is(Kind::If) && branch.descendants().any(is_error_variable);
    let mut exits = function::returns(old.node).filter(|exit| exit.child(0).fingerprint() == value.fingerprint());
    let is_new = |helper: Code<'a>| context.diff.old_function(helper.place()).is_none();
    handler.guarded.is(Kind::Call)
        && !old.has(Flags::FALLIBLE)
        && exits.any(|exit| exit.ancestors().any(is_about_an_error))
        && helper_at(&context.new, handler.at.at(handler.guarded)).is_some_and(is_new)
}

/// Whether a function has more handlers that discard everything than it had. A narrow one may be copied.
fn is_one_more(new: Code<'_>, before: &[Handler<'_>]) -> bool {
    let count = |all: &[Handler<'_>]| all.iter().filter(|each| each.is_broad() && each.discards().is_some()).count();
    count(&handlers(new)) > count(before)
}

/// The edit that leaves only the guarded code.
fn without_handler(handler: &Handler<'_>) -> Option<Edit> {
    let at = handler.at;
    if at.is(Kind::Call) {
        return (call::arguments(at.node).count() == 1).then(|| replacement(at, at.at(handler.guarded)));
    }
    let whole = at.at(at.parent()?.parent().filter(|each| each.is(Kind::Try) && at.is(Kind::Catch))?);
    let [body, catches, otherwise, finally] = whole.parts();
    let is_plain = catches.children().count() == 1 && otherwise.is(Kind::Missing) && finally.is(Kind::Missing);
    let is_spelled_out = body.span().end <= at.span().start
        && body.children().all(|step| step.span().start > whole.span().start && step.line() > whole.line());
    let (first, last) = (at.at(body.children().next()?), body.children().last()?);
    let text = reindented_span(first, with_semicolon(at, first.span().cover(last.span())), indentation(whole));
    (is_plain && is_spelled_out).then(|| Edit { location: whole.location(), text })
}

/// Calls whose errors the baseline heeded, and that the new function makes without heeding them.
fn dropped<'a>(context: &Context<'a>, old: Code<'a>, new: Code<'a>) -> Vec<Finding> {
    let fates = |unit: Code<'a>| -> Vec<_> {
        own_code(unit).filter(|each| is_origin(each.node)).map(|each| (each, fate(each))).collect()
    };
    let (before, after) = (fates(old), fates(new));
    let is_lost = |fate: &Fate<'_>| matches!(fate, Fate::Dropped(_) | Fate::Defaulted(_));
    let finding = |(call, fate): &(Code<'a>, Fate<'a>)| {
        let (Fate::Dropped(loss) | Fate::Defaulted(loss)) = *fate else { return None };
        let is_namesake = |other: &Code<'_>| other.child(0).fingerprint() == call.child(0).fingerprint();
        let count = |all: &[(Code<'a>, Fate<'a>)]| {
            all.iter().filter(|(other, fate)| is_namesake(other) && is_lost(fate)).count()
        };
        let was_heeded = |was: &Fate<'_>| matches!((was, fate), (Fate::Heeded(_), _) | (Fate::Fatal, Fate::Dropped(_)));
        let candidates = before.iter().filter(|(other, was)| is_namesake(other) && was_heeded(was));
        let kept = after.iter().filter(|(other, now)| is_namesake(other) && was_heeded(now)).count();
        let (earlier, was) = candidates.clone().min_by_key(|(other, _)| other.fingerprint() != call.fingerprint())?;
        let is_worse = count(&after) > count(&before) && kept < candidates.count();
        if !is_worse || is_clean_up(call.node) || !can_still_fail(context, *call) || was_lost_before(&before, *call) {
            return None;
        }
        let message = format!("{} now drops the error of `{}`", subject(new.node), call::dotted(call.child(0)));
        let finding = CHECK.finding(head_location(call.at(loss)), message).help(HELP);
        let last = if let Fate::Heeded(last) = was { *last } else { earlier.node };
        Some(with_propagation(finding, *earlier, last, *call))
    };
    after.iter().filter_map(finding).collect()
}

fn was_lost_before(before: &[(Code<'_>, Fate<'_>)], call: Code<'_>) -> bool {
    let mut same = before.iter().filter(|(other, _)| other.fingerprint() == call.fingerprint()).peekable();
    same.peek().is_some() && same.all(|(_, fate)| matches!(fate, Fate::Dropped(_) | Fate::Defaulted(_)))
}

/// The change may have made the callee infallible. A method that cannot be resolved is given the doubt if the change
/// alters a function of its name.
fn can_still_fail<'a>(context: &Context<'a>, call: Code<'a>) -> bool {
    let name = callee_name(call.node);
    let mut changed = context.functions.iter().filter_map(|each| each.new);
    !changed.any(|function| function.text() == name && !function.has(Flags::FALLIBLE))
}

/// Offers the baseline's statements in the place of the one that drops the error, if they make the same call.
fn with_propagation(finding: Finding, earlier: Code<'_>, last: Node<'_>, call: Code<'_>) -> Finding {
    let statement = facts::statement_of(earlier.node);
    let header = unspelled_block(statement)
        .filter(|block| block.span().start < statement.span().start && block.span().end == last.span().end);
    let (first, now) = (earlier.at(header.unwrap_or(statement)), call.at(facts::statement_of(call.node)));
    let span = with_semicolon(earlier, first.span().cover(facts::statement_of(last).span()));
    let finding = finding.removed_span(earlier.path, earlier.node.file().text(), span);
    let is_adjacent = last.id() <= statement.end();
    if earlier.fingerprint() != call.fingerprint()
        || !is_adjacent
        || matches!(now.kind(), Kind::If | Kind::Loop | Kind::Switch)
    {
        return finding;
    }
    let restored = reindented_span(first, span, indentation(now));
    let location = location_in(now, with_semicolon(now, now.span()));
    finding.restore("Handle the error again", vec![Edit { location, text: restored }])
}
