//! Classes, interfaces, traits and enums.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{child_of_kind, children, span};
use crate::recovery::{first_part, parts};
use crate::{Flags, Kind, Modifiers, Span};

impl Lowerer<'_> {
    /// The flags and the modifiers that a declaration's keywords give it.
    pub(super) fn keywords(&self, declaration: Syntax<'_>) -> (Flags, Modifiers) {
        let (mut flags, mut modifiers) = (Flags::PUBLIC, Modifiers::empty());
        for keyword in parts(declaration).into_iter().filter(|part| part.kind().ends_with("_modifier")) {
            match self.text(keyword) {
                "private" => modifiers |= Modifiers::PRIVATE,
                "protected" => modifiers |= Modifiers::PROTECTED,
                "abstract" => modifiers |= Modifiers::ABSTRACT,
                "final" => modifiers |= Modifiers::FINAL,
                "static" => flags |= Flags::STATIC,
                _ => {}
            }
        }
        flags.set(Flags::PUBLIC, !modifiers.intersects(Modifiers::PRIVATE | Modifiers::PROTECTED));
        (flags, modifiers)
    }

    pub(super) fn attributes(&self, declaration: Syntax<'_>) -> Vec<Draft> {
        let groups = declaration.child_in("attributes").map(parts).unwrap_or_default();
        let attribute = |group: Syntax<'_>, attribute: Syntax<'_>| {
            let mut value = self.operand(attribute);
            if let Some(list) = attribute.child_in("parameters") {
                value = self.call_with(span(attribute), value, Some(list));
            }
            Draft::new(Kind::Decorator, span(if group.named_child_count() == 1 { group } else { attribute }), [value])
        };
        groups.into_iter().flat_map(|group| parts(group).into_iter().map(move |each| attribute(group, each))).collect()
    }

    /// A trait is a base like any other. Its methods hide those of the superclass, so it comes first.
    pub(super) fn class(&self, syntax: Syntax<'_>) -> Draft {
        let (name, body) = (self.field_text(syntax, "name"), syntax.child_in("body"));
        let traits = body.map(parts).unwrap_or_default().into_iter().filter(|each| each.kind() == "use_declaration");
        let clauses = ["base_clause", "class_interface_clause"].into_iter().filter_map(|it| child_of_kind(syntax, it));
        let bases = traits.chain(clauses).flat_map(parts).filter(|base| base.kind() != "use_list");
        let bases = Draft::group(bases.map(|base| self.declared_type(Some(base))));
        let inner = self.inside(name);
        let members = inner.sequence(body.map(children).unwrap_or_default(), Self::member_declaration);
        let body = Draft::new(Kind::Block, span(body.unwrap_or(syntax)), members);
        Draft::new(Kind::Class, span(syntax), [Draft::group(self.attributes(syntax)), bases, body])
            .with_text(name)
            .flagged_if(!name.is_empty(), Flags::PUBLIC | Flags::HOISTED)
            .flagged_if(matches!(syntax.kind(), "interface_declaration" | "trait_declaration"), Flags::INTERFACE)
            .with_modifiers(self.keywords(syntax).1)
            .modified_if(syntax.kind() == "enum_declaration", Modifiers::ENUM | Modifiers::FINAL)
    }

    pub(super) fn member_declaration(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        match syntax.kind() {
            "use_declaration" => {}
            "method_declaration" => {
                let parameters = syntax.child_in("parameters").map(parts).unwrap_or_default();
                for promoted in parameters.into_iter().filter(|each| each.kind() == "property_promotion_parameter") {
                    let name = promoted.child_in("name").map(|name| self.property_name(name));
                    into.push(self.field_declaration(promoted, span(promoted), name.into(), Draft::missing()));
                    self.hooks(promoted, self.field_text(promoted, "name"), into);
                }
                into.push(self.function(syntax));
            }
            "property_declaration" => {
                for element in parts(syntax).into_iter().filter(|each| each.kind() == "property_element") {
                    let name = element.child_in("name").map(|name| self.property_name(name));
                    into.push(self.field_declaration(
                        syntax,
                        span(syntax),
                        name.into(),
                        self.field(element, "default_value"),
                    ));
                    self.hooks(syntax, self.field_text(element, "name"), into);
                }
            }
            "const_declaration" => {
                for element in parts(syntax).into_iter().filter(|each| each.kind() == "const_element") {
                    let name = first_part(element).map(|name| self.binding(name));
                    let value = self.optional(parts(element).get(1).copied());
                    let constant = self.field_declaration(syntax, span(syntax), name.into(), value);
                    into.push(
                        constant.with_flags(Flags::CONSTANT).flagged_if(!self.scope.class.is_empty(), Flags::STATIC),
                    );
                }
            }
            "enum_case" => {
                let name = self.field_as(syntax, "name", |this, name| this.binding(name));
                let case = self.field_declaration(syntax, span(syntax), name, self.field(syntax, "value"));
                into.push(case.with_flags(Flags::CONSTANT | Flags::STATIC).with_modifiers(Modifiers::ENUM));
            }
            _ => into.push(self.other(syntax)),
        }
    }

    /// A property is used without its `$`.
    fn property_name(&self, variable: Syntax<'_>) -> Draft {
        self.binding(variable).with_text(self.text(variable).trim_start_matches(['&', '$']))
    }

    fn field_declaration(&self, declaration: Syntax<'_>, at: Span, name: Draft, value: Draft) -> Draft {
        let (flags, modifiers) = self.keywords(declaration);
        let declared = self.declared_type(declaration.child_in("type"));
        Draft::new(Kind::Let, at, [Draft::group(self.attributes(declaration)), name, declared, value])
            .with_flags(flags)
            .with_modifiers(modifiers)
    }

    /// The `get` and `set` of a property.
    fn hooks(&self, property: Syntax<'_>, name: &str, into: &mut Vec<Draft>) {
        for hook in child_of_kind(property, "property_hook_list").map(parts).unwrap_or_default() {
            let is_getter = child_of_kind(hook, "name").is_some_and(|word| self.text(word) == "get");
            let function = self.inside(self.scope.class).function_parts(hook, Vec::new());
            let function = function.with_text(name.trim_start_matches('$')).with_flags(Flags::PUBLIC);
            into.push(function.flagged_if(is_getter, Flags::GETTER).modified_if(!is_getter, Modifiers::SETTER));
        }
    }
}
