//! Declared types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::TypeRef;
use crate::draft::Draft;
use crate::lowerer::Types;
use crate::recovery::{first_part, parts};

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "name" | "qualified_name" | "relative_name" => Some(self.class_name(syntax)),
            "named_type" | "optional_type" | "intersection_type" => self.type_path(first_part(syntax)?),
            "union_type" => {
                let mut classes = parts(syntax).into_iter().filter_map(|each| self.type_path(each));
                classes.next().filter(|_| classes.next().is_none())
            }
            _ => None,
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match syntax.kind() {
            "name" | "qualified_name" | "relative_name" => self.class_name(syntax).as_type(),
            "named_type" => self.optional_type(first_part(syntax)),
            "optional_type" => TypeRef::Union([self.optional_type(first_part(syntax)), TypeRef::Null].into()),
            "union_type" | "disjunctive_normal_form_type" => TypeRef::Union(self.type_refs(Some(syntax))),
            "intersection_type" => TypeRef::Intersection(self.type_refs(Some(syntax))),
            "bottom_type" => TypeRef::Null,
            "primitive_type" => match self.text(syntax) {
                "null" | "void" => TypeRef::Null,
                "array" | "iterable" => TypeRef::Unknown.array(),
                "mixed" | "object" | "callable" => TypeRef::Unknown,
                _ => TypeRef::Primitive,
            },
            _ => TypeRef::Unknown,
        }
    }
}
