//! C#'s types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::lowering::child_of_kind;
use crate::recovery::{first_part, parts};
use crate::{TypeParameter, TypeRef};

/// Types that only hold a value of their argument's type.
const WRAPPERS: [&str; 4] = ["Task", "ValueTask", "Nullable", "ActionResult"];

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "identifier" | "qualified_name" | "alias_qualified_name" | "generic_name" => {
                let path = self.expression(syntax);
                let held = || self.type_path(first_part(argument_list(syntax)?)?);
                WRAPPERS.contains(&path.text.as_str()).then(held).flatten().or(Some(path))
            }
            "nullable_type" | "pointer_type" | "ref_type" | "scoped_type" => self.type_path(syntax.child_in("type")?),
            _ => None,
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match (syntax.kind(), self.text(syntax)) {
            ("predefined_type", "void") => TypeRef::Null,
            ("predefined_type", "object") | ("identifier", "dynamic") => TypeRef::Unknown,
            ("predefined_type", _) => TypeRef::Primitive,
            ("identifier" | "qualified_name" | "alias_qualified_name" | "generic_name", _) => {
                self.expression(syntax).as_type().applied_to(self.type_refs(argument_list(syntax)))
            }
            ("nullable_type" | "pointer_type" | "ref_type" | "scoped_type" | "tuple_element", _) => {
                self.field_type(syntax, "type")
            }
            ("array_type", _) => self.field_type(syntax, "type").array(),
            ("tuple_type", _) => TypeRef::Tuple(self.type_refs(Some(syntax))),
            _ => TypeRef::Unknown,
        }
    }
}

impl Lowerer<'_> {
    /// A declared type that is not `var`.
    pub(super) fn explicit_type(&self, syntax: Option<Syntax<'_>>) -> Draft {
        self.declared_type(syntax.filter(|class| class.kind() != "implicit_type"))
    }

    pub(super) fn type_parameters(&self, declaration: Syntax<'_>) -> Vec<TypeParameter> {
        let parameter = |syntax: Syntax<'_>| {
            let name = self.field_text(syntax, "name");
            let is_about_it = |clause: &Syntax<'_>| {
                clause.kind() == "type_parameter_constraints_clause"
                    && first_part(*clause).is_some_and(|it| self.text(it) == name)
            };
            let constraints = parts(declaration).into_iter().filter(is_about_it).flat_map(parts);
            let bounds = constraints.filter_map(|it| it.child_in("type")).map(|bound| self.type_ref(bound));
            TypeParameter { name: name.into(), bounds: bounds.collect() }
        };
        child_of_kind(declaration, "type_parameter_list").into_iter().flat_map(parts).map(parameter).collect()
    }
}

/// The type arguments of the last part of a name.
pub(super) fn argument_list(name: Syntax<'_>) -> Option<Syntax<'_>> {
    child_of_kind(name.child_in("name").unwrap_or(name), "type_argument_list")
}
