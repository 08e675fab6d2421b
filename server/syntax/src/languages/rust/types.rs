//! Rust's types.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::recovery::{first_part, parts};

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
}
