//! The types of C and C++.

use smol_str::format_smolstr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarators::{Declarator, split_path};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::lowering::span;
use crate::recovery::first_part;
use crate::{Kind, Modifiers, TypeRef};

/// Types that only hold a value of their argument's type.
const WRAPPERS: [&str; 4] = ["unique_ptr", "shared_ptr", "optional", "reference_wrapper"];

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "type_descriptor" => self.type_path(syntax.child_in("type")?),
            "primitive_type" => None,
            kind if kind.ends_with("_specifier") && syntax.child_in("name").is_none() => None,
            _ => {
                let path = Some(self.expression(syntax)).filter(|it| matches!(it.kind, Kind::Name | Kind::Member))?;
                let held = || self.type_path(first_part(split_path(syntax).1.child_in("arguments")?)?);
                WRAPPERS.contains(&path.text.as_str()).then(held).flatten().or(Some(path))
            }
        }
    }

    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef {
        match syntax.kind() {
            "type_descriptor" => self.field_type(syntax, "type"),
            // Through `void *` any object may pass.
            "primitive_type" if self.text(syntax) == "void" => TypeRef::Unknown,
            "primitive_type" | "sized_type_specifier" => TypeRef::Primitive,
            _ => {
                self.expression(syntax).as_type().applied_to(self.type_refs(split_path(syntax).1.child_in("arguments")))
            }
        }
    }
}

impl Lowerer<'_> {
    /// The type that a declarator makes of the one before it. `auto` is none.
    pub(super) fn type_of(&self, class: Option<Syntax<'_>>, declarator: &Declarator<'_>) -> Draft {
        let Some(class) = class.filter(|it| it.kind() != "placeholder_type_specifier") else { return Draft::missing() };
        let named = class.child_in("name").filter(|_| class.child_in("body").is_some());
        let text = if class.child_in("body").is_some() {
            named.map_or("", |it| self.text(it)).into()
        } else {
            self.type_text(class)
        };
        let (path, written, suffix) = match declarator {
            Declarator { is_function_pointer: true, .. } => (None, TypeRef::Unknown, "(*)()"),
            Declarator { is_array: true, .. } => (None, self.type_ref(class).array(), "[]"),
            Declarator { is_indirect, .. } => {
                (self.type_path(class), self.type_ref(class), if *is_indirect { "*" } else { "" })
            }
        };
        Draft::new(Kind::Type, span(named.unwrap_or(class)), [path.into()])
            .with_text(format_smolstr!("{text}{suffix}"))
            .with_type(written)
            .modified_if(declarator.is_indirect, Modifiers::REFERENCE)
    }
}
