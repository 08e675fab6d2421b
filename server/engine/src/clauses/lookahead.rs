//! Tells whether a change could matter to a clause through a method that the nearby guesses lack.
//!
//! Then the search for guesses is made again over the whole repository. So its limit saves time, and decides nothing.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use uphold_db::{NodeRef, hash_of};
use uphold_diff::Diff;
use uphold_semantic::calls::{Edge, EdgeKind};
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::analysis::Analysis;
use super::context::{Context, Guesses, Interest, Route, Sought};
use super::evaluator::Evaluator;

/// Past this many functions, looking ahead is no cheaper than the whole search.
const MAX_FUNCTIONS: usize = 2000;

impl<'a> Evaluator<'a> {
    /// Whether a change may open a way to a clause's subject, or take away what protects one.
    pub(super) fn may_open_a_way(&self, diff: Diff<'a>, analysis: &Analysis<'_>) -> bool {
        let (old, new, nothing) = (diff.old.view(), diff.new.view(), Guesses::new());
        let [before, after] = [&old, &new].map(|view| Context { diff: None, ..self.context(view, &nothing) });
        let subjects = analysis.subject().map_or_else(|| analysis.matchers(), |subject| vec![subject]);
        // Any edit near a guard may weaken it, and any edit near a source or a sink may join the two.
        let is_sensitive = |it: &&Matcher| {
            matches!(analysis, Analysis::Flow(_)) || Some(it.key()) != analysis.subject().map(Matcher::key)
        };
        let sensitive = Vec::from_iter(analysis.patterns().into_iter().filter(is_sensitive));
        let [subjects, sensitive] = [&subjects, &sensitive].map(|matchers| Interest { matchers, kind: Sought::Either });

        let modules = diff.pairing.files.iter().filter_map(|pair| new.module(pair.new?).ok());
        let units =
            modules.flat_map(|module| module.functions().filter(|it| function::is_unit(it.node)).chain([module]));
        units.filter(|unit| !self.scope.is_test(*unit) || self.scope.lists(unit.path)).any(|unit| {
            let earlier = diff.old_function(unit.ptr()).map(|earlier| old.code(earlier));
            if earlier.is_some_and(|earlier| earlier.fingerprint() == unit.fingerprint()) {
                return false;
            }
            let is_near = |context: Context<'_, 'a>, unit: NodeRef<'a>| {
                unit.is(Kind::Function)
                    && !sensitive.matchers.is_empty()
                    && context.by(Route::Sure).reaches(sensitive, unit.ptr())
            };
            let kept =
                FxHashSet::from_iter(earlier.into_iter().flat_map(|it| function::own_nodes(it.node)).map(placement));
            let gained = FxHashSet::from_iter(
                function::own_nodes(unit.node).filter(|it| !kept.contains(&placement(*it))).map(Node::id),
            );
            let edges = || {
                let reads = gained.iter().map(|&id| unit.at_id(id)).filter(|it| it.is(Kind::Member));
                let mut edges = new.edges(unit.ptr()).to_vec();
                edges.extend(reads.flat_map(|member| new.guessed_reads_in(member)));
                edges.retain(|edge| gained.contains(&edge.at));
                edges
            };
            subjects.matchers.iter().any(|it| it.find(&new, unit.file).sure.iter().any(|id| gained.contains(id)))
                || earlier.is_some_and(|earlier| is_near(before, earlier))
                || (matches!(analysis, Analysis::Flow(_)) && is_near(after, unit))
                || (!gained.is_empty() && after.may_lead_to_a_match(subjects, unit, &edges()))
        })
    }
}

/// Equal for the same code under the same kinds of statement.
fn placement(code: Node<'_>) -> u64 {
    code.ancestors().fold(code.fingerprint(), |hash, holder| hash_of((hash, holder.kind())))
}

impl<'a> Context<'_, 'a> {
    /// Whether some edges of a function lead to a match, if a call on an object of unknown class may run any method of its name.
    pub fn may_lead_to_a_match(&self, interest: Interest<'_>, function: NodeRef<'a>, edges: &[Edge]) -> bool {
        let view = self.view;
        let mut pending = VecDeque::from_iter(edges.iter().map(|edge| (function.at_id(edge.at), *edge)));
        let mut seen = FxHashSet::default();
        while let Some((at, edge)) = pending.pop_front() {
            let name = (edge.kind == EdgeKind::Unresolved).then(|| ast::last_name(call::callee(at.node))).flatten();
            let namesakes = name.into_iter().flat_map(|name| view.functions_named(name, at));
            let methods = namesakes.filter(|it| function::is_method(it.node) && call::fits(at.node, it.node));
            for target in methods
                .chain(edge.target().map(|it| view.code(it)))
                .filter(|it| seen.insert(it.ptr()))
                .collect::<Vec<_>>()
            {
                if seen.len() > MAX_FUNCTIONS || self.holds(interest, target) {
                    return true;
                }
                pending.extend(view.edges(target.ptr()).iter().map(|edge| (target.at_id(edge.at), *edge)));
            }
        }
        false
    }
}
