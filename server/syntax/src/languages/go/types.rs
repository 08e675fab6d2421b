//! Go's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::lowerer::{Expressions, Types};
use crate::recovery::first_part;

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "type_identifier" | "qualified_type" => Some(self.expression(syntax)),
            "pointer_type" | "parenthesized_type" | "generic_type" | "type_elem" => self.type_path(first_part(syntax)?),
            _ => None,
        }
    }
}
