//! Classes, interfaces and enums.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::Site;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::without_whitespace;
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::{first_part, parts};
use crate::{Flags, Kind, Modifiers, Span};

/// Whether a type is a list of named members, as the body of an interface is.
pub(super) fn is_object_type(syntax: Syntax<'_>) -> bool {
    let is_named = |member: &Syntax<'_>| matches!(member.kind(), "property_signature" | "method_signature");
    syntax.kind() == "object_type" && parts(syntax).iter().all(is_named)
}

impl Lowerer<'_> {
    pub(super) fn class(&self, syntax: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        self.reusable(site.span, site.flags.bits().into(), || self.changed_class(syntax, site))
    }

    fn changed_class(&self, syntax: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        let (decorators, mut bases) = (self.decorators(syntax, site), Vec::new());
        for part in parts(syntax) {
            if matches!(part.kind(), "class_heritage" | "extends_type_clause") {
                self.bases(part, &mut bases);
            }
        }
        let is_alias = syntax.kind() == "type_alias_declaration";
        let is_interface = is_alias || syntax.kind() == "interface_declaration";
        let body = self.field_as(syntax, if is_alias { "value" } else { "body" }, Self::members);
        Draft::new(Kind::Class, site.span, [decorators, Draft::group(bases), body])
            .with_text(self.field_text(syntax, "name"))
            .with_flags(site.flags)
            .flagged_if(is_interface, Flags::INTERFACE)
            .modified_if(is_interface, Modifiers::STRUCTURAL)
            .modified_if(syntax.kind() == "abstract_class_declaration", Modifiers::ABSTRACT)
            .modified_if(syntax.kind() == "enum_declaration", Modifiers::ENUM)
            .with_type_parameters(self.type_parameters(syntax))
    }

    fn bases(&self, clause: Syntax<'_>, bases: &mut Vec<Draft>) {
        let holds_types = matches!(clause.kind(), "implements_clause" | "extends_type_clause");
        for base in parts(clause) {
            match base.kind() {
                "extends_clause" | "implements_clause" => self.bases(base, bases),
                "type_arguments" => {
                    let Some(mut generic) = bases.pop() else { continue };
                    let written = generic.written_type().applied_to(self.type_refs(Some(base)));
                    generic.types.clear();
                    bases.push(generic.with_type(written));
                }
                _ if holds_types => bases.push(self.written_type(base)),
                _ => bases.push(self.computed_type(base)),
            }
        }
    }

    fn members(&self, body: Syntax<'_>) -> Draft {
        let (mut members, mut decorators) = (Vec::new(), Vec::new());
        for member in parts(body) {
            let kind = member.kind();
            // TypeScript's grammar puts a method's decorators beside it.
            if kind == "decorator" {
                decorators.push(member);
                continue;
            }
            let name = member.child_in("name").or_else(|| member.child_in("property"));
            let mut site = Site {
                span: Span { start: span(*decorators.first().unwrap_or(&member)).start, ..span(member) },
                flags: self.modifiers(member, name),
                decorators: &decorators,
            };
            // A member has no place for the code that computes its name.
            let computed =
                name.filter(|name| name.kind() == "computed_property_name" && self.text(*name).contains('('));
            members.extend(computed.map(|name| self.operand(name)));
            match kind {
                "method_definition"
                | "method_signature"
                | "abstract_method_signature"
                | "call_signature"
                | "construct_signature" => {
                    let is_constructor = name.is_some_and(|name| self.text(name) == "constructor");
                    site.flags.set(Flags::CONSTRUCTS, is_constructor || kind == "construct_signature");
                    members.push(self.function(member, site));
                }
                "class_static_block" => members.push(self.field_as(member, "body", Self::block)),
                "index_signature" => {}
                "export_statement" => self.statement(member, &mut members),
                _ => {
                    let is_variant = body.kind() == "enum_body";
                    if is_variant {
                        site.flags |= Flags::STATIC | Flags::CONSTANT;
                    }
                    members.push(
                        self.property(member, name.unwrap_or(member), site).modified_if(is_variant, Modifiers::ENUM),
                    );
                }
            }
            decorators.clear();
        }
        members.extend(decorators.into_iter().map(|decorator| self.with_operand(Kind::Decorator, decorator)));
        Draft::new(Kind::Block, span(body), members)
    }

    fn modifiers(&self, member: Syntax<'_>, name: Option<Syntax<'_>>) -> Flags {
        let mut flags = Flags::PUBLIC;
        let Some(name) = name else { return flags };
        flags.set(Flags::PUBLIC, !self.text(name).starts_with('#'));
        if name.start_byte() == member.start_byte() {
            return flags;
        }
        for modifier in member.children(&mut member.walk()).take_while(|child| *child != name) {
            match modifier.kind() {
                "static" => flags |= Flags::STATIC,
                "static get" => flags |= Flags::STATIC | Flags::GETTER,
                "readonly" => flags |= Flags::CONSTANT,
                "accessibility_modifier" if self.text(modifier) != "public" => flags -= Flags::PUBLIC,
                _ => {}
            }
        }
        flags
    }

    /// The keywords before the name of a member or a parameter.
    pub(super) fn written_modifiers(&self, member: Syntax<'_>) -> Modifiers {
        let modifier = |word: Syntax<'_>| match word.kind() {
            "accessibility_modifier" if self.text(word) == "protected" => Modifiers::PROTECTED,
            "accessibility_modifier" if self.text(word) == "private" => Modifiers::PRIVATE,
            "private_property_identifier" => Modifiers::PRIVATE,
            "override_modifier" => Modifiers::OVERRIDE,
            "abstract" => Modifiers::ABSTRACT,
            "set" => Modifiers::SETTER,
            _ => Modifiers::empty(),
        };
        member.children(&mut member.walk()).map(modifier).collect()
    }

    fn property(&self, syntax: Syntax<'_>, name: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        let children = [
            self.decorators(syntax, site),
            Draft::leaf(Kind::Name, span(name), self.member_name(name)).with_flags(Flags::BINDS),
            self.field_as(syntax, "type", Self::written_type),
            self.field(syntax, "value"),
        ];
        Draft::new(Kind::Let, site.span, children)
            .with_flags(site.flags)
            .flagged_if(has_token(syntax, "?"), Flags::OPTIONAL)
            .with_modifiers(self.written_modifiers(syntax))
    }

    /// A name that is computed keeps its brackets, unless it is a plain string.
    pub(super) fn member_name(&self, syntax: Syntax<'_>) -> SmolStr {
        match syntax.kind() {
            "string" => self.expression(syntax).text,
            "computed_property_name" => match first_part(syntax).filter(|inner| inner.kind() == "string") {
                Some(string) => self.member_name(string),
                None => without_whitespace(self.text(syntax)),
            },
            _ => self.text(syntax).into(),
        }
    }
}
