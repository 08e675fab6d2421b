//! Rust's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, field_children};
use crate::recovery::{first_part, parts};
use crate::{TypeParameter, TypeRef};

/// The standard types that only hold a value of their first argument's type.
const WRAPPERS: [&str; 13] = [
    "Arc",
    "Box",
    "Cow",
    "LazyLock",
    "Mutex",
    "MutexGuard",
    "Option",
    "Pin",
    "Rc",
    "RefCell",
    "RwLock",
    "RwLockReadGuard",
    "RwLockWriteGuard",
];

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "type_identifier" | "scoped_type_identifier" => Some(self.expression(syntax)),
            "reference_type" | "pointer_type" => self.type_path(syntax.child_in("type")?),
            "dynamic_type" | "abstract_type" => self.type_path(syntax.child_in("trait")?),
            "bounded_type" => self.type_path(first_part(syntax)?),
            "tuple_type" if parts(syntax).len() == 1 => self.type_path(first_part(syntax)?),
            "generic_type" => {
                let path = self.field(syntax, "type");
                if !WRAPPERS.contains(&path.text.as_str()) && !path.text.ends_with("Result") {
                    return Some(path);
                }
                let arguments = parts(syntax.child_in("type_arguments")?);
                arguments
                    .into_iter()
                    .find(|each| each.kind() != "lifetime")
                    .map_or(Some(path), |held| self.type_path(held))
            }
            _ => None,
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match syntax.kind() {
            "type_identifier" | "scoped_type_identifier" | "identifier" | "scoped_identifier" => {
                self.expression(syntax).as_type()
            }
            "primitive_type" | "unit_type" | "never_type" => TypeRef::Primitive,
            "reference_type" | "pointer_type" | "type_binding" | "higher_ranked_trait_bound" => {
                self.field_type(syntax, "type")
            }
            "dynamic_type" | "abstract_type" => self.field_type(syntax, "trait"),
            "bounded_type" => TypeRef::Intersection(self.type_refs(Some(syntax))),
            "array_type" => self.field_type(syntax, "element").array(),
            "tuple_type" if syntax.child_count() == 3 => self.optional_type(first_part(syntax)),
            "tuple_type" => TypeRef::Tuple(self.type_refs(Some(syntax))),
            "generic_type" | "generic_type_with_turbofish" => {
                self.field_type(syntax, "type").applied_to(self.type_refs(syntax.child_in("type_arguments")))
            }
            "function_type" => {
                let parameters = self.type_refs(syntax.child_in("parameters")).into_iter();
                TypeRef::Function(parameters.chain([self.field_type(syntax, "return_type")]).collect())
            }
            // What an enum's variant holds.
            "ordered_field_declaration_list" => {
                TypeRef::Tuple(field_children(syntax, "type").into_iter().map(|each| self.type_ref(each)).collect())
            }
            "field_declaration_list" => {
                let fields = parts(syntax).into_iter().filter(|each| each.kind() == "field_declaration");
                TypeRef::Fields(
                    fields.map(|each| (self.field_text(each, "name").into(), self.field_type(each, "type"))).collect(),
                )
            }
            _ => TypeRef::Unknown,
        }
    }
}

impl Lowerer<'_> {
    /// An item's type parameters, with their own bounds and those of its `where` clause.
    pub(super) fn type_parameters(&self, item: Syntax<'_>) -> Vec<TypeParameter> {
        let Some(list) = item.child_in("type_parameters") else { return Vec::new() };
        let predicates = child_of_kind(item, "where_clause").map(parts).unwrap_or_default();
        let parameter = |syntax: Syntax<'_>| {
            let name = self.field_text(syntax, "name");
            let own_predicates = predicates.iter().filter(|predicate| self.field_text(**predicate, "left") == name);
            let bounded = std::iter::once(syntax).chain(own_predicates.copied());
            let bounds = bounded.flat_map(|each| self.type_refs(each.child_in("bounds"))).collect();
            TypeParameter { name: name.into(), bounds }
        };
        let declared =
            parts(list).into_iter().filter(|each| matches!(each.kind(), "type_parameter" | "const_parameter"));
        declared.map(parameter).collect()
    }
}
