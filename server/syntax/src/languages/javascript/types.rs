//! TypeScript's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Types;
use crate::recovery::{first_part, parts};

/// A value of one of these has the methods of the first type argument.
const WRAPPERS: [&str; 7] = ["Awaited", "NonNullable", "Partial", "Promise", "PromiseLike", "Readonly", "Required"];

impl Lowerer<'_> {
    /// A type, with or without the colon before it.
    pub(super) fn written_type(&self, syntax: Syntax<'_>) -> Draft {
        let syntax = first_part(syntax).filter(|_| syntax.kind().ends_with("annotation")).unwrap_or(syntax);
        self.declared_type(Some(syntax))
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
}
