//! The functions that run in a root's place, or because it is given them.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::calls::EdgeKind;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use super::Tracer;
use super::sinks::Hit;
use super::store::{Passed, Store};
use crate::clauses::context::Context;

/// Each parameter that a selected root calls, with a function that some caller passes for it.
pub fn passed_functions(context: Context<'_, '_>, root: NodeRef<'_>) -> Vec<(NodePtr, NodePtr)> {
    if !context.scope.is_selective() {
        return Vec::new();
    }
    let edges = context.view.edges_through_parameters(root.ptr());
    let passed = edges.iter().filter_map(|edge| {
        let code = root.at_id(edge.at);
        let name = ast::root_of(if code.is(Kind::Call) { call::callee(code.node) } else { code.node });
        let variable = name.is(Kind::Name).then(|| root.outline.variable(name)).flatten()?;
        Some((root.at(variable.declaration).ptr(), edge.target()?))
    });
    passed.collect()
}

impl<'a> Tracer<'_, 'a> {
    /// Runs each decorator that has a source, with the root as the function that it wraps.
    pub(super) fn add_hits_through_wrappers(&mut self, root: NodeRef<'a>, hits: &mut Vec<Hit>) {
        for edge in self.context.edges(root).iter() {
            let EdgeKind::Wrapper(wrapper) = edge.kind else { continue };
            let decorator = self.view.code(wrapper).unit();
            if !self.reaches_a_source(self.view.code(wrapper)) {
                continue;
            }
            let mut start = Store::default();
            let functions = decorator.descendants().filter(|node| node.is(Kind::Function));
            for first in functions.filter_map(|function| function::parameters(function).next()) {
                start.pass(decorator.at(ast::Param::of(first).target()).ptr(), Passed::Function(root.ptr()));
            }
            // What goes wrong before the root is entered is the decorator's own fault.
            for mut hit in self.summarize(decorator, start).hits.iter().cloned() {
                let chain = &mut hit.breach.chain;
                let is_in_root =
                    |place: &NodePtr| place.file == root.file && root.contains(root.at_id(place.node).node);
                if let Some(entered) = chain.iter().position(is_in_root) {
                    chain.drain(..entered);
                    hit.add_to(hits);
                }
            }
        }
    }
}
