//! The standard library's functions that run a lambda in place, as the statements that they stand for.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::functions::{start_of, valued};
use super::results::attempt;
use crate::draft::Draft;
use crate::lowering::span;
use crate::respelling::is_in_word;
use crate::shapes::{each_loop, implicit, operation};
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
            ("forEach" | "onEach" | "map" | "mapNotNull", true, 0) => self.leaves_its_function(site.lambda),
            _ => false,
        }
    }

    /// Whether a lambda has a `return` with no label. As a callback it could not leave the function around it.
    pub(super) fn leaves_its_function(&self, lambda: Syntax<'_>) -> bool {
        let code = self.text(lambda);
        let goes_on = |next: char| next == '@' || is_in_word(next);
        let is_bare = |(at, word): (usize, &str)| !code[at + word.len()..].starts_with(goes_on);
        code.match_indices("return").any(is_bare)
    }

    /// The statements of a lambda that runs in place, which `return@label` leaves.
    pub(super) fn inlined_parts(&self, lambda: Syntax<'_>, label: &str) -> (Option<Draft>, Draft) {
        let (mut targets, mut body) = self.lambda_parts(lambda);
        if leave_by_label(&mut body, label, Kind::Break) {
            body.text = label.into();
        }
        (targets.pop(), body)
    }

    pub(super) fn inline(&self, site: &Site<'_, '_>, object: Option<Draft>) -> Draft {
        let (target, mut body) = self.inlined_parts(site.lambda, site.label);
        let at = site.at;
        let named = |name: &str| Draft::leaf(Kind::Name, start_of(site.lambda), name).with_flags(Flags::BINDS);
        let target = match site.name {
            "apply" | "run" | "with" | "runCatching" => named("this"),
            _ => target.unwrap_or_else(|| named("it")),
        };
        let mention = Draft::leaf(Kind::Name, target.span, target.text.clone());
        let place = target.span;
        let nothing = || Draft::new(Kind::Null, place, []);
        let held = match (site.name, object) {
            ("forEach", object) => return each_loop(at, target, object.into(), body),
            ("onEach" | "map" | "mapNotNull", object) => {
                let mut body = if site.name == "onEach" { body } else { valued(body) };
                body.children.extend((site.name == "onEach").then(|| implicit(Kind::Tail, mention)));
                return each_loop(at, target, object.into(), body).with_flags(Flags::COMPREHENSION);
            }
            (_, object) => object.map(|object| Draft::plain_let(object.span, target, object)),
        };
        match site.name {
            "use" => return Draft::new(Kind::With, at, [Draft::group(held), body]),
            "runCatching" => {
                body.children.splice(0..0, held);
                return attempt(at, body);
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
}

/// A block that is one expression, as that expression.
fn only_value(mut block: Draft) -> Draft {
    match &mut block.children[..] {
        [only] if only.kind == Kind::Tail => only.children.pop().into(),
        _ => block,
    }
}

/// Makes each `return@label` a plain `Return`, or a `Break` with that label. Tells whether there is one.
pub(super) fn leave_by_label(code: &mut Draft, label: &str, kind: Kind) -> bool {
    let is_one = code.kind == Kind::Return && code.text == label && !label.is_empty();
    if is_one {
        (code.kind, code.text) = (kind, if kind == Kind::Break { label } else { "" }.into());
    }
    code.children.iter_mut().fold(is_one, |found, child| leave_by_label(child, label, kind) | found)
}
