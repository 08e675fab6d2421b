//! `runCatching` and the methods of its `Result`, as the `try` that they stand for.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::functions::valued;
use crate::draft::Draft;
use crate::shapes::{call_of, implicit};
use crate::{Flags, Kind, Span};

/// The text of a `Try` whose value is still a `Result`.
const RESULT: &str = "runCatching";
/// The variable that holds what the `Try` gave. No code can have this name.
const VALUE: &str = "&value";

/// `runCatching { … }`, whose handler does nothing until [`Lowerer::handled`] or [`kept`] says what becomes of the failure.
pub(super) fn attempt(at: Span, body: Draft) -> Draft {
    let handler = Draft::new(Kind::Catch, at, [Draft::group([]), Draft::missing(), Draft::new(Kind::Block, at, [])]);
    Draft::new(Kind::Try, at, [body, Draft::group([handler]), Draft::missing(), Draft::missing()]).with_text(RESULT)
}

fn is_result(code: &Draft) -> bool {
    code.kind == Kind::Try && code.text == RESULT
}

/// The types, the target and the block of a result's handler.
fn handler_of(attempt: &mut Draft) -> &mut [Draft] {
    &mut attempt.children[1].children[0].children
}

impl Lowerer<'_> {
    /// Adds a method of `Result` to the `try` that made the result. Gives that back if it is any other method.
    pub(super) fn handled(
        &self,
        mut attempt: Draft,
        at: Span,
        name: &str,
        lambda: Option<Syntax<'_>>,
        arguments: &mut Vec<Draft>,
    ) -> Result<Draft, Box<Draft>> {
        if !is_result(&attempt) {
            return Err(attempt.into());
        }
        let mut end_handler = |last: Draft| handler_of(&mut attempt)[2].children.push(last);
        match (name, lambda) {
            ("getOrNull", _) => end_handler(implicit(Kind::Tail, Draft::new(Kind::Null, at, []))),
            ("getOrDefault", _) => end_handler(implicit(Kind::Tail, arguments.pop().into())),
            ("getOrThrow", _) => end_handler(Draft::new(Kind::Throw, at, [Draft::missing()])),
            ("onFailure" | "getOrElse" | "recover", Some(lambda)) => {
                let (target, body) = self.inlined_parts(lambda, name);
                on_failure(&mut attempt, target, if name == "onFailure" { body } else { valued(body) });
            }
            ("onSuccess" | "map", Some(lambda)) => {
                let (target, body) = self.inlined_parts(lambda, name);
                on_success(&mut attempt, target, body, name == "onSuccess");
            }
            ("fold", None) if let [success, failure] = &mut arguments[..] => {
                let is_swapped = success.kind == Kind::Pair && success.children[0].text == "onFailure";
                let (success, failure) = if is_swapped { (failure, success) } else { (success, failure) };
                let Some((success, failure)) = in_place(success).zip(in_place(failure)) else {
                    return Err(attempt.into());
                };
                on_success(&mut attempt, success.0, success.1, false);
                on_failure(&mut attempt, failure.0, failure.1);
            }
            _ => return Err(attempt.into()),
        }
        attempt.span = at;
        attempt.children[1].span = at;
        attempt.children[1].children[0].span = at;
        Ok(attempt.with_text(if matches!(name, "onFailure" | "onSuccess" | "map") { RESULT } else { "" }))
    }
}

fn on_failure(attempt: &mut Draft, target: Option<Draft>, mut body: Draft) {
    let handler = handler_of(attempt);
    body.children.splice(0..0, std::mem::take(&mut handler[2].children));
    handler[2] = body;
    target.into_iter().for_each(|target| handler[1] = target);
}

/// Adds to the `else` of the `try`, which gets the value so far through a variable.
fn on_success(attempt: &mut Draft, target: Option<Draft>, mut body: Draft, keeps_the_value: bool) {
    let at = Span { end: body.span.start, ..body.span };
    let value = || Draft::leaf(Kind::Name, at, VALUE);
    body.children.splice(0..0, target.map(|target| Draft::plain_let(at, target, value())));
    let place = if attempt.children[2].kind == Kind::Missing { 0 } else { 2 };
    let earlier = valued(std::mem::replace(&mut attempt.children[place], Draft::missing()));
    let variable = Draft::leaf(Kind::Name, earlier.span, VALUE).with_flags(Flags::BINDS | Flags::HOISTED);
    let mut steps = vec![Draft::new(Kind::Assign, earlier.span, [variable, earlier]), body];
    steps.extend(keeps_the_value.then(value));
    if place == 0 {
        attempt.children[0] = steps.remove(0).inside(Kind::Block);
    }
    attempt.children[2] = Draft { kind: Kind::Block, ..Draft::group(steps) };
}

/// The parameter and the statements of a lambda that is an argument, if it ends only at its end.
fn in_place(argument: &Draft) -> Option<(Option<Draft>, Draft)> {
    fn returns(code: &Draft) -> bool {
        code.kind == Kind::Return || (code.kind != Kind::Function && code.children.iter().any(returns))
    }
    let lambda = if argument.kind == Kind::Pair { argument.children.last()? } else { argument };
    let (Kind::Function, [_, parameters, _, body]) = (lambda.kind, &lambda.children[..]) else { return None };
    let mut body = body.clone();
    body.children
        .iter_mut()
        .filter(|it| it.kind == Kind::Return && it.flags.contains(Flags::IMPLICIT))
        .for_each(|it| it.kind = Kind::Tail);
    let target = parameters.children.first().map(|parameter| parameter.children[1].clone());
    (!returns(&body)).then_some((target, body))
}

/// A `Result` that is not dropped holds its value, or hands its failure on.
pub(super) fn kept(mut code: Draft) -> Draft {
    if !is_result(&code) {
        return code;
    }
    let at = code.span;
    let result = |case: &str, held: Draft| {
        let callee = Draft::leaf(Kind::Name, held.span, "Result").inside(Kind::Member).with_text(case);
        implicit(Kind::Tail, call_of(held.span, callee, [held]))
    };
    let handler = handler_of(&mut code);
    if handler[1].kind == Kind::Missing {
        handler[1] = Draft::leaf(Kind::Name, at, "exception").with_flags(Flags::BINDS);
    }
    let error = Draft::leaf(Kind::Name, at, handler[1].text.clone());
    handler[2].children.push(result("failure", error));

    let place = if code.children[2].kind == Kind::Missing { 0 } else { 2 };
    let mut success = valued(std::mem::replace(&mut code.children[place], Draft::missing()));
    if let Some(mut last) = success.children.pop_if(|last| last.kind == Kind::Tail) {
        success.children.push(result("success", last.children.pop().into()));
    }
    code.children[place] = success;
    code.with_text("")
}
