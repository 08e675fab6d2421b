//! The standard library's functions that run a lambda in place, as the statements that they stand for.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::functions::{start_of, valued};
use crate::draft::Draft;
use crate::lowering::span;
use crate::shapes::{call_of, each_loop, implicit, operation};
use crate::{Flags, Kind, Span};

/// A call whose last argument is a lambda.
pub(super) struct Site<'s, 't> {
    pub at: Span,
    pub name: &'s str,
    pub label: &'s str,
    pub lambda: Syntax<'t>,
    /// It is written with `?.`.
    pub is_conditional: bool,
}

impl Lowerer<'_> {
    /// `arguments` counts those before the lambda.
    pub(super) fn is_inlined(&self, site: &Site<'_, '_>, has_object: bool, arguments: usize) -> bool {
        match (site.name, has_object, arguments) {
            ("let" | "also" | "apply" | "use" | "takeIf" | "takeUnless", true, 0)
            | ("run" | "runCatching", _, 0)
            | ("with", false, 1) => true,
            // As a callback it could not leave the function around it.
            ("forEach", true, 0) => self.text(site.lambda).match_indices("return").any(|(at, word)| {
                !self.text(site.lambda)[at + word.len()..]
                    .starts_with(|next: char| next == '@' || next.is_alphanumeric())
            }),
            _ => false,
        }
    }

    pub(super) fn inline(&self, site: &Site<'_, '_>, object: Option<Draft>) -> Draft {
        let (mut targets, mut body) = self.lambda_parts(site.lambda);
        let at = site.at;
        let named = |name: &str| Draft::leaf(Kind::Name, start_of(site.lambda), name).with_flags(Flags::BINDS);
        if leave_by_label(&mut body, site.label, Kind::Break) {
            body.text = site.label.into();
        }
        let target = match site.name {
            "apply" | "run" | "with" | "runCatching" => named("this"),
            _ => targets.pop().unwrap_or_else(|| named("it")),
        };
        let mention = Draft::leaf(Kind::Name, target.span, target.text.clone());
        let place = target.span;
        let nothing = || Draft::new(Kind::Null, place, []);
        let held = match (site.name, object) {
            ("forEach", object) => return each_loop(at, target, object.into(), body),
            (_, object) => object.map(|object| Draft::plain_let(object.span, target, object)),
        };
        match site.name {
            "use" => return Draft::new(Kind::With, at, [Draft::group(held), body]),
            "runCatching" => {
                body.children.splice(0..0, held);
                return self.attempt(at, body);
            }
            "takeIf" | "takeUnless" => {
                let test = only_value(valued(body));
                let test = if site.name == "takeIf" { test } else { test.inside(Kind::Not) };
                let taken = implicit(Kind::Tail, mention.clone()).inside(Kind::Block);
                body = Draft::new(Kind::If, span(site.lambda), [test, taken, nothing()]);
            }
            _ => {}
        }
        if site.is_conditional {
            let is_present = operation("!=", mention.span, [mention.clone(), nothing()]);
            let then = if body.kind == Kind::Block { body } else { body.inside(Kind::Block) };
            body = Draft::new(Kind::If, span(site.lambda), [is_present, then, nothing()]);
        }
        let result = matches!(site.name, "also" | "apply").then(|| implicit(Kind::Tail, mention));
        Draft::new(Kind::Block, at, held.into_iter().chain([body]).chain(result))
    }

    /// `runCatching { … }`, whose handler does nothing until [`handled`] or [`kept`] says what becomes of the failure.
    fn attempt(&self, at: Span, body: Draft) -> Draft {
        let handler =
            Draft::new(Kind::Catch, at, [Draft::group([]), Draft::missing(), Draft::new(Kind::Block, at, [])]);
        Draft::new(Kind::Try, at, [body, Draft::group([handler]), Draft::missing(), Draft::missing()]).with_text(RESULT)
    }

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
        let parts =
            lambda.filter(|_| matches!(name, "onFailure" | "getOrElse" | "recover")).map(|it| self.lambda_parts(it));
        let handler = &mut attempt.children[1].children[0].children;
        match (name, parts) {
            (_, Some((mut targets, mut body))) => {
                if leave_by_label(&mut body, name, Kind::Break) {
                    body.text = name.into();
                }
                body.children.splice(0..0, std::mem::take(&mut handler[2].children));
                handler[2] = if name == "onFailure" { body } else { valued(body) };
                targets.pop().into_iter().for_each(|target| handler[1] = target);
            }
            ("getOrNull", _) => handler[2].children.push(implicit(Kind::Tail, Draft::new(Kind::Null, at, []))),
            ("getOrDefault", _) => handler[2].children.extend(arguments.pop().map(|it| implicit(Kind::Tail, it))),
            ("getOrThrow", _) => handler[2].children.push(Draft::new(Kind::Throw, at, [Draft::missing()])),
            _ => return Err(attempt.into()),
        }
        attempt.span = at;
        attempt.children[1].span = at;
        attempt.children[1].children[0].span = at;
        Ok(attempt.with_text(if name == "onFailure" { RESULT } else { "" }))
    }
}

/// A block that is one expression, as that expression.
fn only_value(mut block: Draft) -> Draft {
    match &mut block.children[..] {
        [only] if only.kind == Kind::Tail => only.children.pop().into(),
        _ => block,
    }
}

/// The text of a `Try` whose value is still a `Result`.
const RESULT: &str = "runCatching";

fn is_result(code: &Draft) -> bool {
    code.kind == Kind::Try && code.text == RESULT
}

/// A `Result` that is not dropped hands its failure on.
pub(super) fn kept(mut code: Draft) -> Draft {
    if !is_result(&code) {
        return code;
    }
    let (at, handler) = (code.span, &mut code.children[1].children[0].children);
    if handler[1].kind == Kind::Missing {
        handler[1] = Draft::leaf(Kind::Name, at, "exception").with_flags(Flags::BINDS);
    }
    let error = Draft::leaf(Kind::Name, at, handler[1].text.clone());
    let failure = Draft::leaf(Kind::Name, at, "Result").inside(Kind::Member).with_text("failure");
    handler[2].children.push(implicit(Kind::Tail, call_of(at, failure, [error])));
    code.with_text("")
}

/// Makes each `return@label` a plain `Return`, or a `Break` with that label. Tells whether there is one.
pub(super) fn leave_by_label(code: &mut Draft, label: &str, kind: Kind) -> bool {
    let is_one = code.kind == Kind::Return && code.text == label && !label.is_empty();
    if is_one {
        (code.kind, code.text) = (kind, if kind == Kind::Break { label } else { "" }.into());
    }
    code.children.iter_mut().fold(is_one, |found, child| leave_by_label(child, label, kind) | found)
}
