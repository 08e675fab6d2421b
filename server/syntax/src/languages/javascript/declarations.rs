//! Variables, functions, namespaces and the targets that they bind.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::classes::is_object_type;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::variable;
use crate::{Flags, Kind, Modifiers, Span};

/// What a declaration takes from the code before it, such as `export` or decorators.
#[derive(Clone, Copy)]
pub(super) struct Site<'s, 't> {
    pub span: Span,
    pub flags: Flags,
    pub decorators: &'s [Syntax<'t>],
}

impl Site<'_, '_> {
    pub fn of(syntax: Syntax<'_>) -> Self {
        Site { span: span(syntax), flags: Flags::empty(), decorators: &[] }
    }
}

impl Lowerer<'_> {
    /// Anything that is not a declaration is lowered as an expression.
    pub(super) fn declaration(&self, syntax: Syntax<'_>, site: Site<'_, '_>, block: &mut Vec<Draft>) {
        let draft = match syntax.kind() {
            "lexical_declaration" | "variable_declaration" | "using_declaration" => {
                return self.variables(syntax, site, block);
            }
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                self.function(syntax, site)
            }
            "class_declaration" | "abstract_class_declaration" | "interface_declaration" | "enum_declaration" => {
                self.class(syntax, site)
            }
            "internal_module" | "module" => self.namespace(syntax, site),
            "type_alias_declaration" if syntax.child_in("value").is_some_and(is_object_type) => {
                self.class(syntax, site)
            }
            "type_alias_declaration" => {
                let name = self.field_as(syntax, "name", |this, name| this.binding(name));
                let aliased = self.field_as(syntax, "value", Self::written_type);
                variable(Kind::Let, site.span, name, aliased, Draft::missing())
                    .with_flags(site.flags)
                    .with_modifiers(Modifiers::ALIAS)
                    .with_type_parameters(self.type_parameters(syntax))
            }
            "import_alias" => match *parts(syntax) {
                [name, value] => {
                    Draft::plain_let(site.span, self.binding(name), self.expression(value)).with_flags(site.flags)
                }
                _ => self.other(syntax),
            },
            "ambient_declaration" => match first_part(syntax) {
                Some(body) if body.kind() == "statement_block" => {
                    Draft::new(Kind::Namespace, site.span, [Draft::group([]), self.block(body)]).with_text("global")
                }
                Some(declared) => return self.declaration(declared, site, block),
                None => self.other(syntax),
            },
            _ => self.expression(syntax),
        };
        block.push(draft);
    }

    fn variables(&self, syntax: Syntax<'_>, site: Site<'_, '_>, block: &mut Vec<Draft>) {
        let (binding, flags) = match syntax.child(0).map_or("", |keyword| keyword.kind()) {
            "var" => (Flags::BINDS | Flags::HOISTED, site.flags),
            "let" => (Flags::BINDS, site.flags),
            _ => (Flags::BINDS, site.flags | Flags::CONSTANT),
        };
        for declarator in parts(syntax) {
            let children = [
                Draft::group([]),
                declarator.child_in("name").map(|name| self.target(name, binding)).into(),
                self.field_as(declarator, "type", Self::written_type),
                self.field(declarator, "value"),
            ];
            let variable = Draft::new(Kind::Let, site.span, children).with_flags(flags);
            block.push(variable.modified_if(syntax.kind() == "using_declaration", Modifiers::DISPOSED));
        }
    }

    pub(super) fn namespace(&self, syntax: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        let body = syntax.child_in("body").map(|body| self.block(body));
        let body = body.unwrap_or_else(|| Draft::new(Kind::Block, Span::default(), []));
        Draft::new(Kind::Namespace, site.span, [Draft::group([]), body])
            .with_text(self.field_text(syntax, "name").trim_matches(['"', '\'']))
            .with_flags(site.flags)
    }

    /// Any function, method or signature.
    pub(super) fn function(&self, syntax: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        self.reusable(site.span, site.flags.bits().into(), || {
            let decorators = self.decorators(syntax, site);
            let parameters = match syntax.child_in("parameters") {
                Some(list) => Draft::group(self.each(list, Self::parameter)),
                None => Draft::group(syntax.child_in("parameter").map(|only| self.parameter(only))),
            };
            let result = self.field_as(syntax, "return_type", Self::written_type);
            let body = self.field_as(syntax, "body", |this, body| match body.kind() {
                "statement_block" => this.block(body),
                _ => this.expression(body).returned(),
            });
            let name = syntax.child_in("name").map(|name| self.function_name(syntax, name));
            Draft::new(Kind::Function, site.span, [decorators, parameters, result, body])
                .with_text(name.unwrap_or_default())
                .with_flags(site.flags)
                .flagged_if(has_token(syntax, "async"), Flags::ASYNC)
                .flagged_if(has_token(syntax, "get"), Flags::GETTER)
                .with_modifiers(self.written_modifiers(syntax))
                .with_type_parameters(self.type_parameters(syntax))
        })
    }

    /// The name of Flow's `hook` starts before that of the function as which it was respelled.
    fn function_name(&self, function: Syntax<'_>, name: Syntax<'_>) -> SmolStr {
        match self.source[function.start_byte()..name.end_byte()].strip_prefix("hook ") {
            Some(whole) => whole.trim_start().into(),
            None => self.member_name(name),
        }
    }

    pub(super) fn decorators(&self, syntax: Syntax<'_>, site: Site<'_, '_>) -> Draft {
        let mut written = site.decorators.to_vec();
        if syntax.named_child(0).is_some_and(|first| first.kind() == "decorator") {
            written.extend(syntax.children_by_field_name("decorator", &mut syntax.walk()));
        }
        Draft::group(written.into_iter().map(|decorator| self.with_operand(Kind::Decorator, decorator)))
    }

    fn parameter(&self, syntax: Syntax<'_>) -> Draft {
        let mut flags = Flags::empty();
        let (mut target, default) = match syntax.kind() {
            kind @ ("required_parameter" | "optional_parameter") => {
                flags.set(Flags::OPTIONAL, kind == "optional_parameter");
                let modifiers = ["accessibility_modifier", "override_modifier", "readonly"];
                flags.set(
                    Flags::FIELD,
                    syntax.children(&mut syntax.walk()).any(|child| modifiers.contains(&child.kind())),
                );
                (syntax.child_in("pattern"), syntax.child_in("value"))
            }
            "assignment_pattern" => (syntax.child_in("left"), syntax.child_in("right")),
            _ => (Some(syntax), None),
        };
        if let Some(rest) = target.filter(|target| target.kind() == "rest_pattern") {
            flags |= Flags::REST;
            target = first_part(rest);
        }
        flags.set(Flags::RECEIVER, target.is_some_and(|target| target.kind() == "this"));
        let children = [
            self.decorators(syntax, Site::of(syntax)),
            target.map(|target| self.target(target, Flags::BINDS)).into(),
            self.field_as(syntax, "type", Self::written_type),
            self.optional(default),
        ];
        let parameter = Draft::new(Kind::Param, span(syntax), children).with_flags(flags);
        if flags.contains(Flags::FIELD) { parameter.with_modifiers(self.written_modifiers(syntax)) } else { parameter }
    }

    /// What is assigned to. Its names get the `binding` flags.
    pub(super) fn target(&self, syntax: Syntax<'_>, binding: Flags) -> Draft {
        let at = span(syntax);
        let target_of = |inner: Option<Syntax<'_>>| Draft::from(inner.map(|inner| self.target(inner, binding)));
        match syntax.kind() {
            "identifier" | "shorthand_property_identifier_pattern" | "this" => self.name(syntax).with_flags(binding),
            "rest_pattern" => Draft::new(Kind::Spread, at, [target_of(first_part(syntax))]),
            "assignment_pattern" | "object_assignment_pattern" => {
                let target = target_of(syntax.child_in("left"));
                Draft::new(Kind::Assign, at, [target, self.field(syntax, "right")])
            }
            "pair_pattern" => {
                let target = target_of(syntax.child_in("value"));
                Draft::new(Kind::Pair, at, [self.field_as(syntax, "key", Self::key), target])
            }
            "array_pattern" => self.array(syntax, |this, element| this.target(element, binding)),
            "object_pattern" => {
                let entries = parts(syntax).into_iter().map(|entry| {
                    let (name, target) = (entry.child_in("left").unwrap_or(entry), self.target(entry, binding));
                    match name.kind() {
                        "shorthand_property_identifier_pattern" => {
                            Draft::new(Kind::Pair, span(entry), [self.key(name), target])
                        }
                        _ => target,
                    }
                });
                Draft::new(Kind::Record, at, std::iter::once(Draft::missing()).chain(entries))
            }
            _ => self.expression(syntax),
        }
    }
}
