//! A loss or a gain in one sentence.

use uphold_db::NodeRef;
use uphold_diff::losses::{Defusal, Difference, Otherwise, What};
use uphold_semantic::behaviour::errors::{errors_are_nullable, is_used_as_an_error};
use uphold_semantic::behaviour::{Exit, own_exits};
use uphold_semantic::routes;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, excerpt, function};

use super::clues::{is_aside, only_tells};
use super::shapes::constant_to_variable;
use crate::code::last_value;
use crate::product::subject;

/// Whether a difference says something about behaviour by itself, even if it is no cause for a warning.
pub fn is_telling(difference: &Difference<'_>) -> bool {
    match difference.what {
        What::Operand => difference.code.is(Kind::Pair) && difference.whole.is(Kind::Call),
        What::Annotation => !difference.code.is(Kind::Param) && !difference.code.is(Kind::Type),
        What::Step => difference.code.is(Kind::Call) && !is_aside(difference),
        What::Defused(how) => difference.is_a_test() && how != Defusal::Late,
        What::Applied => !difference.code.is(Kind::Name),
        What::Replaced => constant_to_variable(difference).is_some(),
        What::Altered | What::Call => false,
        _ => true,
    }
}

/// The route that a difference is about, or else its function.
fn subject_of(difference: &Difference<'_>, unit: NodeRef<'_>) -> String {
    let declarations =
        function::wrappers(unit.node).into_iter().chain(unit.parent().filter(|_| function::name(unit.node).is_none()));
    let effect = difference
        .effect
        .filter(|_| matches!(difference.what, What::Operand | What::Replaced) && unit.is(Kind::Module));
    let route =
        effect.map(|it| it.node).into_iter().chain(declarations).find_map(|call| Some((call, routes::path_of(call)?)));
    let class = difference.site.ancestors().find(|it| it.is(Kind::Class)).filter(|_| unit.is(Kind::Module));
    let Some((call, path)) = route else {
        return class.map_or_else(|| subject(unit.node), |it| format!("`{}`", it.text()));
    };
    let method = ast::last_name(call::callee(call)).and_then(routes::method_in);
    format!("the route `{}{path}`", method.map(|method| format!("{method} ")).unwrap_or_default())
}

pub fn loss(lost: &Difference<'_>, unit: NodeRef<'_>) -> String {
    let (code, does) = (quoted(lost.code), action(lost.effect));
    let through = if lost.is_in_a_helper() { format!(" (in {})", quoted(lost.site)) } else { String::new() };
    let successor = lost.successor.map(quoted).unwrap_or_default();
    let sentence = match lost.what {
        What::Test { .. } if lost.is_reworded() => {
            format!("now asks {successor} in the place of {code} before it {does}")
        }
        What::Test { is_partial: true, .. } if lost.effect.is_none() => {
            format!("no longer asks {code} in {}", tested(lost))
        }
        What::Test { is_partial: true, .. } => format!("now {does} without asking {}", quoted(lost.code)),
        What::Test { otherwise, .. } => match (otherwise, refusal(lost)) {
            (Otherwise::Fails, Some(refusal)) => format!("now {does} without first failing {refusal}"),
            (Otherwise::Leaves, Some(refusal)) => format!("now {does} without first leaving {refusal}"),
            _ => format!("now {does} without testing {}", tested(lost)),
        },
        What::Defused(how) => {
            let check = if lost.is_a_test() { format!("the test {}", tested(lost)) } else { code };
            match how {
                Defusal::Inverted => format!("now {does} in just the cases that {check} used to stop"),
                Defusal::Unheeded(_) => format!("now {does} whatever {check} finds"),
                Defusal::Late => format!("now {does} before {check}"),
                Defusal::Caught => format!("now {does} even when {check} fails"),
                Defusal::Bypassed => format!("now {does} on a way that gets round {check}"),
            }
        }
        What::Applied if matches!(lost.code.kind(), Kind::String | Kind::Template) => {
            format!("now {does} without a clause of {code}")
        }
        What::Applied => format!("now {does} without {}", link(lost.code)),
        What::Operand => format!("now {does} without {code}"),
        What::Replaced if let Some((old, new)) = callees(lost) => format!("now calls {new} in the place of {old}"),
        What::Replaced | What::Annotation if lost.successor.is_some() => {
            format!("now has {successor} in the place of {code}")
        }
        What::Annotation | What::Replaced => format!("no longer has {code}{}", host(lost)),
        What::Altered => format!("now {does} with {successor}, and no longer with the value as it arrived"),
        What::Region => format!(
            "now {does} outside {}",
            if lost.code.is(Kind::Call) { callee(lost.code) } else { first_line(lost.whole) }
        ),
        What::Handler => format!("now {does} with no handler for its failure"),
        What::Cleanup => format!("no longer runs {code} on every way out"),
        What::Await => format!("no longer waits for {code}"),
        What::Step if lost.successor.is_some() => format!("has {successor} in the place of {code}"),
        What::Step if lost.code.is(Kind::Function) => {
            format!("no longer has its own `{}`, which other code called as a guard", lost.code.text())
        }
        What::Step if function::enclosing(lost.code.node).is_none() && !lost.code.is(Kind::Call) => {
            format!("no longer has {code}")
        }
        What::Step | What::Call => format!("no longer runs {code}"),
        What::Skipped => format!("no longer runs {code} whenever it {does}"),
    };
    format!("{} {sentence}{through}", subject_of(lost, unit))
}

/// `None` for what is not worth a line.
pub fn gain(gained: &Difference<'_>, unit: NodeRef<'_>) -> Option<String> {
    let (code, does) = (quoted(gained.code), action(gained.effect));
    let sentence = match gained.what {
        What::Test { otherwise: Otherwise::Fails, is_partial: false, .. } => {
            format!("now fails {}", refusal(gained)?)
        }
        What::Test { otherwise: Otherwise::Leaves, is_partial: false, .. } => {
            format!("now leaves early {}", refusal(gained)?)
        }
        What::Test { .. } if gained.effect.is_some() => format!("now asks {} before it {does}", quoted(gained.code)),
        What::Applied if gained.code.is(Kind::Call) => format!("now {does} with {}", link(gained.code)),
        What::Operand => format!("now {does} with {code}"),
        What::Annotation => format!("now has {code}{}", host(gained)),
        What::Region => format!(
            "now {does} inside {}",
            if gained.code.is(Kind::Call) { callee(gained.code) } else { first_line(gained.whole) }
        ),
        What::Handler => format!("now handles a failure when it {does}"),
        What::Cleanup => format!("now runs {code} on every way out"),
        What::Step => format!("now runs {code}"),
        _ => return None,
    };
    Some(format!("{} {sentence}", subject_of(gained, unit)))
}

fn quoted(code: NodeRef<'_>) -> String {
    format!("`{}`", excerpt(code.node))
}

fn callee(call: NodeRef<'_>) -> String {
    let name = call::dotted(call::callee(call.node));
    let name = if name == "…" { excerpt(call::callee(call.node)) } else { name };
    format!("`{}`", name.trim_start_matches("…."))
}

/// The callees of two calls that differ in nothing else.
fn callees(lost: &Difference<'_>) -> Option<(String, String)> {
    let (old, new) = (ast::Call::cast(lost.code)?, ast::Call::cast(lost.successor?)?);
    let has_same_arguments = old.arguments().map(|it| it.fingerprint()).eq(new.arguments().map(|it| it.fingerprint()));
    has_same_arguments.then(|| (quoted(old.callee()), quoted(new.callee())))
}

fn first_line(code: NodeRef<'_>) -> String {
    let heading = ast::With::cast(code).and_then(|with| with.resources().next());
    heading.map_or_else(|| quoted(code), quoted)
}

/// A call, without the chain that leads to it.
fn link(code: NodeRef<'_>) -> String {
    let is_chained = code.is(Kind::Call) && call::receiver(code.node).is_some_and(|it| it.size() > 3);
    let Some(name) = ast::last_name(call::callee(code.node)).filter(|_| is_chained) else { return quoted(code) };
    format!("`.{name}({})`", Vec::from_iter(call::arguments(code.node).map(excerpt)).join(", "))
}

/// The field or parameter that an annotation is on.
fn host(difference: &Difference<'_>) -> String {
    let holder = difference
        .code
        .ancestors()
        .find(|it| matches!(it.kind(), Kind::Class | Kind::Let | Kind::Param | Kind::Function));
    let name = holder
        .filter(|it| !it.is(Kind::Function) && !it.is(Kind::Class))
        .map(|it| ast::Declaration::cast(it).map_or(it, ast::Declaration::target));
    name.map_or(String::new(), |name| format!(" on `{}`", name.text()))
}

fn action(effect: Option<NodeRef<'_>>) -> String {
    match effect.map(|effect| (effect, ast::assignment(effect.node))) {
        Some((effect, _)) if routes::path_of(effect.node).is_some() && effect.unit().is(Kind::Module) => {
            "runs".to_owned()
        }
        Some((effect, _)) if only_tells(effect) => "goes on".to_owned(),
        Some((effect, _)) if effect.is(Kind::Call) => format!("calls {}", callee(effect)),
        Some((_, Some((target, _)))) => format!("writes `{}`", excerpt(target)),
        Some((effect, _)) if let Some(value) = ast::Return::cast(effect).and_then(ast::Return::value) => {
            format!("returns {}", quoted(value))
        }
        _ => "succeeds".to_owned(),
    }
}

fn tested(test: &Difference<'_>) -> String {
    quoted(ast::If::cast(test.whole).map_or(test.code, ast::If::condition))
}

fn condition(test: &Difference<'_>) -> String {
    asked(ast::If::cast(test.whole).map_or(test.code, ast::If::condition))
}

/// A variable that is only there to be tested is shown by what it holds.
fn asked(test: NodeRef<'_>) -> String {
    // Where errors are values, `err != nil` says nothing without the call that gave it.
    let status = ast::Unary::cast(test)
        .and_then(|it| ast::Binary::cast(it.operand()))
        .filter(|it| it.right().is(Kind::Null))
        .map(ast::Binary::left);
    let maker = status.filter(|name| errors_are_nullable(test) && is_used_as_an_error(*name)).and_then(last_value);
    if let Some(maker) = maker.filter(|it| it.is(Kind::Call)) {
        return format!("{} fails", quoted(maker));
    }
    let made = |name| last_value(name).filter(|it| !it.is(Kind::If) && !it.is(Kind::Switch));
    match ast::Unary::cast(test).filter(|it| it.is(Kind::Not)).and_then(|it| made(it.operand())) {
        Some(value) => format!("{} gives nothing", quoted(value)),
        None => made(test).map_or_else(|| quoted(test), |value| format!("{} gives something", quoted(value))),
    }
}

/// "when `…`" or "unless `…`", by the branch that leaves.
fn refusal(test: &Difference<'_>) -> Option<String> {
    let (branch, leaves) = (ast::If::cast(test.whole)?, |it| !own_exits(it).contains(&Exit::Ends));
    let leaves_otherwise = branch.else_branch().is_some_and(leaves) && !leaves(branch.then_branch());
    let is_clear = leaves_otherwise || branch.else_branch().is_none() && leaves(branch.then_branch());
    is_clear.then(|| format!("{} {}", if leaves_otherwise { "unless" } else { "when" }, condition(test)))
}
