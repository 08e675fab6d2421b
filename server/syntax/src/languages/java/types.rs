//! Java's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::lowerer::{Expressions, Types};
use crate::lowering::child_of_kind;
use crate::recovery::{first_part, parts};

/// Types that only hold a value of their argument's type.
const WRAPPERS: [&str; 4] = ["Optional", "Future", "CompletableFuture", "CompletionStage"];

impl Types for Lowerer<'_> {
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "type_identifier" | "scoped_type_identifier" => Some(self.expression(syntax)),
            "annotated_type" => self.type_path(parts(syntax).pop()?),
            "generic_type" => {
                let path = self.type_path(first_part(syntax)?)?;
                let held = || self.type_path(first_part(child_of_kind(syntax, "type_arguments")?)?);
                WRAPPERS.contains(&path.text.as_str()).then(held).flatten().or(Some(path))
            }
            _ => None,
        }
    }
}
