//! What comparing a collection with a set of constants tells about its items.

use uphold_db::NodeRef;
use uphold_semantic::operations::{Operation, operation, values_data};
use uphold_syntax::ast;

use super::Tracer;
use super::constants::is_container;
use super::guards::Answer;
use super::store::Store;

impl<'a> Tracer<'_, 'a> {
    /// A collection is clean if it is a subset of constants, or if nothing is left of it without them.
    pub(super) fn assume_of_sets(&self, test: NodeRef<'a>, answer: Answer, store: &mut Store) {
        let (items, allowed) = match (binary_operation(test), answer) {
            (Some((Operation::IsSubset, left, right)), Answer::True) => (left, right),
            (Some((Operation::IsSuperset, left, right)), Answer::True) => (right, left),
            (Some((Operation::Subtracts, left, right)), Answer::False) => (left, right),
            _ => return,
        };
        if self.is_a_set_of_constants(allowed, store) {
            self.assume_visited(items, store);
        }
    }

    /// Whether some code keeps only those items of a collection that are among constants.
    pub(super) fn keeps_only_constants(&self, code: NodeRef<'a>, store: &Store) -> bool {
        let Some((Operation::Intersects, left, right)) = binary_operation(code) else { return false };
        self.is_a_set_of_constants(left, store) || self.is_a_set_of_constants(right, store)
    }

    fn is_a_set_of_constants(&self, code: NodeRef<'a>, store: &Store) -> bool {
        is_container(self.view, code) && self.is_constant(code, store) && self.value(code, store).is_empty()
    }
}

/// What an operator or a call with two operands does.
fn binary_operation(code: NodeRef<'_>) -> Option<(Operation, NodeRef<'_>, NodeRef<'_>)> {
    if let Some(binary) = ast::Binary::cast(code) {
        return Some((*values_data(code.node).calls.get(code.text())?, binary.left(), binary.right()));
    }
    let (operation, operands) = operation(code.node)?;
    let [left, right] = operands[..] else { return None };
    Some((operation, code.at(left), code.at(right)))
}
