//! Kotlin's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, find_child, span};
use crate::recovery::parts;
use crate::{Kind, TypeParameter, TypeRef};

/// A longer name would make too deep a tree.
const MAX_PARTS: usize = 64;

/// The type that is written directly in a node.
pub(super) fn type_in(holder: Syntax<'_>) -> Option<Syntax<'_>> {
    find_child(holder, |it| it.kind().ends_with("_type") && it.kind() != "receiver_type")
}

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "user_type" => Some(self.class_name(syntax)),
            "function_type" => None,
            _ => self.type_path(type_in(syntax)?),
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match syntax.kind() {
            "user_type" if self.text(syntax) == "Unit" => TypeRef::Null,
            "user_type" => self.class_name(syntax).as_type().applied_to(self.type_arguments(syntax)),
            "function_type" => {
                let parameters = child_of_kind(syntax, "function_type_parameters").into_iter().flat_map(parts);
                TypeRef::Function(parameters.chain(type_in(syntax)).map(|each| self.type_ref(each)).collect())
            }
            _ => self.optional_type(type_in(syntax)),
        }
    }
}

impl Lowerer<'_> {
    /// `a.b.C`, without type arguments.
    pub(super) fn class_name(&self, syntax: Syntax<'_>) -> Draft {
        let mut names = parts(syntax).into_iter().filter(|it| it.kind() == "type_identifier").take(MAX_PARTS);
        let first = names.next().map(|name| self.expression(name)).into();
        names.fold(first, |object: Draft, name| {
            Draft::new(Kind::Member, object.span.cover(span(name)), [object]).with_text(self.word(name))
        })
    }

    pub(super) fn type_arguments(&self, holder: Syntax<'_>) -> Box<[TypeRef]> {
        self.type_refs(child_of_kind(holder, "type_arguments"))
    }

    pub(super) fn type_parameters(&self, declaration: Syntax<'_>) -> Vec<TypeParameter> {
        let parameter = |syntax: Syntax<'_>| TypeParameter {
            name: self.name_in(syntax),
            bounds: type_in(syntax).map(|bound| self.type_ref(bound)).into_iter().collect(),
        };
        child_of_kind(declaration, "type_parameters").into_iter().flat_map(parts).map(parameter).collect()
    }
}
