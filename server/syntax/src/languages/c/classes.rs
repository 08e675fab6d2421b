//! The classes, structs, enums and aliases of C and C++.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::Home;
use super::declarators::{Declarator, split_path};
use super::lifetimes::pass_work_to_destructor;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{child_of_kind, children, field_children, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, in_turn};
use crate::{Flags, Kind, Modifiers, Span};

impl Lowerer<'_> {
    /// `None` for a type with no body. One with no name of its own takes that of its `typedef`.
    pub(super) fn class(&self, syntax: Syntax<'_>, alias: Option<Syntax<'_>>) -> Option<Draft> {
        let body = syntax.child_in("body")?;
        let name = syntax.child_in("name").or(alias).map(|it| self.simple_name(split_path(it).1)).unwrap_or_default();
        let mut access = if syntax.kind() == "class_specifier" { Modifiers::PRIVATE } else { Modifiers::empty() };
        let mut members =
            self.sequence(children(body), |this, member, into| match (member.kind(), this.text(member)) {
                ("access_specifier", "public") => access = Modifiers::empty(),
                ("access_specifier", "private") => access = Modifiers::PRIVATE,
                ("access_specifier", _) => access = Modifiers::PROTECTED,
                ("enumerator", _) => {
                    let value = Draft::plain_let(
                        span(member),
                        this.target(member.child_in("name")),
                        this.field(member, "value"),
                    );
                    into.push(
                        value
                            .with_flags(Flags::PUBLIC | Flags::STATIC | Flags::CONSTANT)
                            .with_modifiers(Modifiers::ENUM),
                    );
                }
                _ => this.declaration(member, Home::Class { name: &name, access }, into),
            });
        pass_work_to_destructor(&mut members);
        let bases = child_of_kind(syntax, "base_class_clause").into_iter().flat_map(parts);
        let bases = bases.filter(|it| it.kind() != "access_specifier").map(|base| self.declared_type(Some(base)));
        let body = Draft::new(Kind::Block, span(body), self.marked(span(body), members));
        let at = alias.map_or(span(syntax), |alias| span(syntax).cover(span(alias)));
        let class = Draft::new(Kind::Class, at, [Draft::group([]), Draft::group(bases), body]).with_text(name);
        Some(class.with_flags(Flags::PUBLIC).modified_if(syntax.kind() == "enum_specifier", Modifiers::ENUM))
    }

    /// `typedef` and `using name = …`.
    pub(super) fn aliases(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let Some(class) = syntax.child_in("type") else { return };
        let mut declarators = field_children(syntax, "declarator");
        declarators.extend(syntax.child_in("name"));
        let defined = self.class(class, declarators.first().copied().filter(|it| it.kind() == "type_identifier"));
        let own_name = defined.as_ref().map_or_else(|| self.field_text(class, "name").into(), |it| it.text.clone());
        into.extend(defined);
        for declarator in declarators.into_iter().map(|it| Declarator::read(Some(it))) {
            let Some(name) = declarator.name.filter(|name| self.text(*name) != own_name) else { continue };
            let at = if class.child_in("body").is_some() { span(name) } else { span(syntax) };
            let aliased = self.type_of(Some(class), &declarator);
            let written = aliased.written_type();
            let parts =
                [Draft::group([]), Draft::group([]), Draft::new(Kind::Block, at, [Draft { span: at, ..aliased }])];
            let alias = Draft::new(Kind::Class, at, parts).with_text(self.text(name)).with_flags(Flags::PUBLIC);
            into.push(alias.with_modifiers(Modifiers::ALIAS).with_type(written));
        }
    }

    /// `field(value)` or `Base(arguments)` before a constructor's body. By custom, only a class has a capital.
    pub(super) fn field_initializer(&self, syntax: Syntax<'_>) -> Draft {
        let (at, name) = (span(syntax), first_part(syntax).unwrap_or(syntax));
        let arguments = parts(syntax).into_iter().skip(1).last().map(|it| self.expressions(it)).unwrap_or_default();
        if name.kind() != "field_identifier" || self.text(name).starts_with(char::is_uppercase) {
            return call_of(at, Draft::leaf(Kind::Name, span(name), "super"), arguments);
        }
        let field = Draft::leaf(Kind::Name, span(name), "this").inside(Kind::Member).with_text(self.text(name));
        let value = if arguments.len() == 1 { in_turn(arguments) } else { Draft::new(Kind::List, at, arguments) };
        Draft::new(Kind::Assign, at, [field, value])
    }
}

/// A method that is defined outside its class.
pub(super) fn extension(class: SmolStr, method: Draft) -> Draft {
    let parts = [Draft::group([]), Draft::group([]), method.inside(Kind::Block)];
    Draft::new(Kind::Class, parts[2].span, parts).with_text(class).with_flags(Flags::EXTENSION)
}

/// Makes one class of the methods that follow each other.
pub(super) fn join_extensions(items: Vec<Draft>) -> Vec<Draft> {
    let is_extension = |item: &Draft| item.kind == Kind::Class && item.flags.contains(Flags::EXTENSION);
    let (mut joined, mut is_conditional) = (Vec::<Draft>::with_capacity(items.len()), false);
    for mut item in items {
        match joined.last_mut() {
            Some(last) if is_extension(last) && is_extension(&item) && last.text == item.text && !is_conditional => {
                last.span = Span::cover(last.span, item.span);
                last.children[2].span = last.span;
                last.children[2].children.append(&mut item.children[2].children);
            }
            last => {
                is_conditional = last.is_some_and(|last| last.kind == Kind::Decorator);
                joined.push(item);
            }
        }
    }
    joined
}
