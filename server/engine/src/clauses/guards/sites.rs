//! The calls of a guard that a contract's code can reach, and what each was before the change.

use std::collections::BTreeSet;

use uphold_db::{FileId, NodePtr, NodeRef, interruption};
use uphold_diff::owner_of;
use uphold_semantic::View;
use uphold_syntax::Kind;
use uphold_syntax::ast::{call, function};

use super::Reliance;
use crate::clauses::context::{Guesses, Interest, Sought};
use crate::clauses::paths::{PathRule, calls_in_turn};

pub struct Site<'a> {
    pub call: NodeRef<'a>,
    /// The call that the same function spelled in the same way.
    pub before: Option<NodeRef<'a>>,
}

impl<'a> Reliance<'_, 'a> {
    pub(super) fn sites(&self, affected: &[FileId], is_whole: bool) -> Vec<Site<'a>> {
        let view = self.diff.new.view();
        let mut files: BTreeSet<FileId> = affected.iter().copied().collect();
        // A keystroke searches for the callers only of a function that has the guard's name.
        if !is_whole && (!interruption::is_hasty() || self.touches_a_namesake(&view)) {
            files.extend(self.evaluator.candidates(&view));
        }
        let calls: BTreeSet<NodePtr> = files.into_iter().flat_map(|file| self.reached_from(&view, file)).collect();
        calls.into_iter().map(|call| view.code(call)).map(|call| Site { call, before: self.before(call) }).collect()
    }

    fn touches_a_namesake(&self, view: &View<'a>) -> bool {
        let mut touched = self.diff.pairing.touched.iter().map(|&(_, function)| view.code(function));
        touched
            .any(|it| function::name(it.node).is_some_and(|name| self.new.guard.calls_name(view, it.language(), name)))
    }

    fn reached_from(&self, view: &View<'a>, file: FileId) -> Vec<NodePtr> {
        let (guesses, matchers) = (Guesses::default(), self.new.rule.map(PathRule::matchers).unwrap_or_default());
        let context = self.evaluator.context(view, &guesses);
        let reaches =
            |function: &NodePtr| context.reaches(Interest { matchers: &matchers, kind: Sought::Either }, *function);
        let reached = view.memo(("guard sites", self.evaluator.key, self.new.guard.key(), file), || {
            let mut pending: Vec<NodePtr> = self.evaluator.scope.roots(view, file).to_vec();
            let routes = self.evaluator.scope.routes(view);
            let own = routes.iter().filter(|route| route.site().file == file);
            pending.extend(BTreeSet::from_iter(own.flat_map(|route| &route.before).filter_map(|it| it.function)));
            let (mut seen, mut calls) = (BTreeSet::from_iter(pending.iter().copied()), Vec::new());
            while let Some(function) = pending.pop() {
                let mut matches = self.new.guard.find_in(view, view.code(function));
                matches.extend(calls_in_turn(view, self.new.guard, view.code(function)));
                let is_own = |call: &NodeRef<'a>| function.node.0 != 0 || call.unit().is(Kind::Module);
                calls.extend(matches.into_iter().filter(|it| it.is(Kind::Call)).filter(is_own).map(NodeRef::ptr));
                // Where every helper is covered, a call that depends on the change is in one of the affected files.
                if self.evaluator.leaves_the_scope() && reaches(&function) {
                    let edges = view.edges(function);
                    pending.extend(edges.iter().filter_map(|edge| edge.target()).filter(|next| seen.insert(*next)));
                }
            }
            calls
        });
        reached.to_vec()
    }

    fn before(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let old = self.diff.old.view();
        let holder = old.code(self.diff.old_function(owner_of(call).ptr())?);
        let spelling = |call: NodeRef<'a>| call::dotted(call::callee(call.node));
        let mut matches = self.old.guard.find_in(&old, holder).into_iter();
        matches.find(|other| other.is(Kind::Call) && spelling(*other) == spelling(call))
    }
}
