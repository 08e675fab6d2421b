//! What a local variable does by being alive, and when its life ends.

use smol_str::{SmolStr, format_smolstr};
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::lowering::span;
use crate::respelling::is_in_word;
use crate::shapes::{call_of, variable};
use crate::{Flags, Kind, Language, Modifiers, Span};

/// How far before a declaration its attributes may start, in bytes.
const MAX_ATTRIBUTES: usize = 200;

impl Lowerer<'_> {
    /// Whether a local object is made and never named again, so that only its life matters.
    pub(super) fn is_guard(&self, local: &Draft, block: Span) -> bool {
        local.kind == Kind::Let && is_made(local) && self.is_never_named_again(local, block)
    }

    fn is_never_named_again(&self, local: &Draft, block: Span) -> bool {
        let [_, name, _, _] = &local.children[..] else { return false };
        let rest = self.source.get(local.span.end as usize..block.end as usize).unwrap_or_default();
        let is_whole = |(at, word): (usize, &str)| {
            !rest[..at].ends_with(is_in_word) && !rest[at + word.len()..].starts_with(is_in_word)
        };
        name.kind == Kind::Name
            && !local.flags.contains(Flags::STATIC)
            && !rest.match_indices(name.text.as_str()).any(is_whole)
    }

    /// A local variable, and what runs on every way out because of it.
    pub(super) fn with_its_end(&self, mut local: Draft, declaration: Syntax<'_>, is_indirect: bool) -> Vec<Draft> {
        if let Some(call) = self.cleanup_call(&local, declaration) {
            return vec![local, call.inside(Kind::Defer)];
        }
        if is_indirect || self.scope.language != Language::Cpp {
            return vec![local];
        }
        // One that is named again may be told not to run its work.
        let has_work = work_of(&mut local).is_some()
            && declaration.parent().is_some_and(|block| self.is_never_named_again(&local, span(block)));
        let guards = &self.scope.language.data().implicit.scope_guards;
        let is_listed = class_of(&local).is_some_and(|class| guards.iter().any(|it| *it == class.text));
        if let Some(work) = work_of(&mut local).filter(|_| has_work && is_listed) {
            let work = std::mem::replace(work, Draft::missing());
            return vec![call_of(local.span, work, []).inside(Kind::Defer)];
        }
        let Some(mut call) = destructor_call(&local) else { return vec![local] };
        let mut statements = Vec::new();
        if let Some(work) = work_of(&mut local).filter(|_| has_work) {
            let name = Draft::leaf(Kind::Name, work.span, "&work");
            let value = std::mem::replace(work, name.clone());
            call.children.push(Draft { span: call.span, ..name.clone() }.with_flags(Flags::TRAILING));
            statements.push(Draft::plain_let(value.span, name.with_flags(Flags::BINDS), value));
        }
        statements.extend([local, call.inside(Kind::Defer).with_flags(Flags::IMPLICIT)]);
        statements
    }

    /// The call that `__attribute__((cleanup(f)))` asks for. The parser is not shown the attribute.
    fn cleanup_call(&self, local: &Draft, declaration: Syntax<'_>) -> Option<Draft> {
        let earliest = self.source.ceil_char_boundary(declaration.start_byte().saturating_sub(MAX_ATTRIBUTES));
        let start = earliest + self.source[earliest..declaration.start_byte()].rfind([';', '{', '}'])?;
        let heading = self.source[start..declaration.end_byte()].split('=').next()?;
        let (before, argument) = heading.split_once("cleanup(").or_else(|| heading.split_once("__cleanup__("))?;
        let function = argument.split(')').next().filter(|_| before.ends_with("((") || before.ends_with("gnu::"))?;
        let at = end_of(local);
        let address = Draft::leaf(Kind::Name, at, local.children[1].text.clone()).with_modifiers(Modifiers::REFERENCE);
        Some(call_of(at, Draft::leaf(Kind::Name, at, function.trim()), [address]))
    }
}

fn end_of(local: &Draft) -> Span {
    Span { start: local.span.end, ..local.span }
}

/// Whether a variable's value is a new object, or what a call gives to `auto`.
fn is_made(local: &Draft) -> bool {
    let [_, _, class, value] = &local.children[..] else { return false };
    value.flags.contains(Flags::CONSTRUCTS) || (value.kind == Kind::Call && class.kind == Kind::Missing)
}

/// The name of a variable's class, or of the function that makes it.
fn class_of(local: &Draft) -> Option<&Draft> {
    let holder = local.children.get(if is_made(local) { 3 } else { 2 })?;
    holder.children.first().filter(|it| matches!(it.kind, Kind::Name | Kind::Member))
}

/// The lambda that is all that an object is made from.
fn work_of(local: &mut Draft) -> Option<&mut Draft> {
    let value = local.children.get_mut(3)?;
    let is_only_argument = value.kind == Kind::Call && value.children.len() == 2;
    Some(if is_only_argument { &mut value.children[1] } else { value }).filter(|it| it.kind == Kind::Function)
}

/// The standard library's destructors have no code to follow.
fn destructor_call(local: &Draft) -> Option<Draft> {
    let ([_, name, _, value], class) = (&local.children[..], class_of(local)?) else { return None };
    let is_class = value.flags.contains(Flags::CONSTRUCTS) || class.text.starts_with(char::is_uppercase);
    let is_standard = class.as_type().path().is_some_and(|path| path.starts_with("std."));
    let has_one =
        name.kind == Kind::Name && is_class && !is_standard && (is_made(local) || value.kind == Kind::Missing);
    let object = Draft::leaf(Kind::Name, end_of(local), name.text.clone());
    let callee = object.inside(Kind::Member).with_text(format_smolstr!("~{}", class.text));
    has_one.then(|| call_of(end_of(local), callee, []).with_flags(Flags::IMPLICIT))
}

/// A destructor that calls a field takes it as a parameter, so that each guard of the class runs its own lambda.
pub(super) fn pass_work_to_destructor(members: &mut [Draft]) {
    let is_destructor = |it: &Draft| it.kind == Kind::Function && it.text.starts_with('~');
    let Some(position) = members.iter().position(is_destructor) else { return };
    let fields = members.iter().filter(|it| it.kind == Kind::Let).map(|it| &it.children[1].text);
    let called: Vec<SmolStr> = fields.filter(|field| calls(&members[position], field)).cloned().collect();
    let ([field], destructor) = (&called[..], &mut members[position]) else { return };
    let at = Span { end: destructor.span.start, ..destructor.span };
    let own = Draft::leaf(Kind::Name, at, "this").inside(Kind::Member).with_text(field.clone());
    let name = Draft::leaf(Kind::Name, at, field.clone()).with_flags(Flags::BINDS);
    let parameter = variable(Kind::Param, at, name, Draft::missing(), own).with_flags(Flags::TRAILING);
    if let Some(parameters) = destructor.children.get_mut(1) {
        *parameters = Draft::group([parameter]);
    }
}

fn calls(code: &Draft, name: &str) -> bool {
    let is_it = matches!(&code.children[..], [callee] if callee.kind == Kind::Name && callee.text == name);
    (code.kind == Kind::Call && is_it) || code.children.iter().any(|part| calls(part, name))
}
