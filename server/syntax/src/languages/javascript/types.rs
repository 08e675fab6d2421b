//! TypeScript's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Types;
use crate::recovery::{first_part, parts};
use crate::{Annotation, TypeParameter, TypeRef};

/// A value of one of these has the methods of the first type argument.
const WRAPPERS: [&str; 7] = ["Awaited", "NonNullable", "Partial", "Promise", "PromiseLike", "Readonly", "Required"];

impl Lowerer<'_> {
    /// A type, with or without the colon before it.
    pub(super) fn written_type(&self, syntax: Syntax<'_>) -> Draft {
        let syntax = first_part(syntax).filter(|_| syntax.kind().ends_with("annotation")).unwrap_or(syntax);
        self.declared_type(Some(syntax))
    }

    pub(super) fn type_parameters(&self, declaration: Syntax<'_>) -> Vec<TypeParameter> {
        let declared = declaration.child_in("type_parameters").map(parts).unwrap_or_default();
        let parameter = |syntax: Syntax<'_>| TypeParameter {
            name: self.field_text(syntax, "name").into(),
            bounds: self.type_refs(syntax.child_in("constraint")),
        };
        declared.into_iter().map(parameter).collect()
    }

    /// `value as T`, `value satisfies T` or `<T>value`.
    pub(super) fn assertion(&self, syntax: Syntax<'_>) -> Draft {
        match *parts(syntax) {
            [target, value] if syntax.kind() == "type_assertion" => {
                self.cast(self.optional(Some(value)), first_part(target))
            }
            [value, target] if syntax.kind() == "satisfies_expression" => {
                let satisfies = Annotation::Satisfies(self.type_text(target));
                self.optional(Some(value)).cast_to(self.type_ref(target)).annotated(satisfies)
            }
            [value, target] => self.cast(self.optional(Some(value)), Some(target)),
            [_] if self.text(syntax).ends_with("const") => {
                self.operand(syntax).annotated(Annotation::Cast("const".into()))
            }
            _ => self.operand(syntax),
        }
    }

    fn signature(&self, syntax: Syntax<'_>) -> TypeRef {
        let parameters = syntax.child_in("parameters").map(parts).unwrap_or_default();
        let parameters = parameters.into_iter().map(|each| self.field_type(each, "type"));
        TypeRef::Function(parameters.chain([self.field_type(syntax, "return_type")]).collect())
    }

    fn object_type(&self, syntax: Syntax<'_>) -> TypeRef {
        let field = |member: Syntax<'_>| {
            let is_method = member.kind() == "method_signature";
            let written = if is_method { self.signature(member) } else { self.field_type(member, "type") };
            Some((self.member_name(member.child_in("name")?), written))
        };
        match *parts(syntax) {
            [only] if only.kind() == "index_signature" => {
                TypeRef::Map(Box::new([TypeRef::Primitive, self.field_type(only, "type")]))
            }
            ref members => TypeRef::Fields(members.iter().copied().filter_map(field).collect()),
        }
    }
}

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "type_identifier" => Some(self.name(syntax)),
            "nested_type_identifier" => Some(self.member(syntax, "module", "name")),
            "parenthesized_type" => self.type_path(first_part(syntax)?),
            "generic_type" if WRAPPERS.contains(&self.field_text(syntax, "name")) => {
                self.type_path(first_part(syntax.child_in("type_arguments")?)?)
            }
            "generic_type" => self.type_path(syntax.child_in("name")?),
            "union_type" => {
                let (mut pending, mut only) = (parts(syntax), None);
                while let Some(alternative) = pending.pop() {
                    if alternative.kind() == "union_type" {
                        pending.extend(parts(alternative));
                    } else if !matches!(self.text(alternative), "null" | "undefined" | "void")
                        && only.replace(alternative).is_some()
                    {
                        return None;
                    }
                }
                self.type_path(only?)
            }
            _ => None,
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match syntax.kind() {
            "type_identifier" | "this_type" => TypeRef::named(self.text(syntax)),
            "nested_type_identifier" => self.member(syntax, "module", "name").as_type(),
            "generic_type" => {
                self.field_type(syntax, "name").applied_to(self.type_refs(syntax.child_in("type_arguments")))
            }
            "predefined_type" | "literal_type" | "template_literal_type" => match self.text(syntax) {
                "any" | "unknown" | "object" => TypeRef::Unknown,
                "null" | "undefined" | "void" | "never" => TypeRef::Null,
                _ => TypeRef::Primitive,
            },
            "type_annotation" | "parenthesized_type" | "readonly_type" | "optional_type" => {
                self.optional_type(first_part(syntax))
            }
            "required_parameter" | "optional_parameter" => self.field_type(syntax, "type"),
            "array_type" => {
                let Some(element) = first_part(syntax) else { return TypeRef::Unknown };
                // Respelling puts an array in the place of a type that it hides.
                let is_written = self.source.get(element.end_byte()..syntax.end_byte()) == Some("[]");
                if is_written { self.type_ref(element).array() } else { TypeRef::Unknown }
            }
            "tuple_type" => TypeRef::Tuple(self.type_refs(Some(syntax))),
            "intersection_type" => TypeRef::Intersection(self.type_refs(Some(syntax))),
            "union_type" => {
                let flattened = self.type_refs(Some(syntax)).into_iter().flat_map(|each| match each {
                    TypeRef::Union(alternatives) => alternatives.into_vec(),
                    alternative => vec![alternative],
                });
                TypeRef::Union(flattened.collect())
            }
            "function_type" => self.signature(syntax),
            "object_type" => self.object_type(syntax),
            _ => TypeRef::Unknown,
        }
    }
}
