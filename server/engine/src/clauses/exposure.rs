//! Decides which of a function's breaches stand: a helper is fine when every call to it is.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::calls::{Edge, EdgeKind, Reference};
use uphold_semantic::matching::within;
use uphold_syntax::ast::{call, function};
use uphold_syntax::{Kind, NodeId};

use super::analysis::{Analysis, Condition};
use super::breach::Breach;
use super::context::{Context, Interest, Route, Sought};
use super::evaluator::Evaluator;
use super::region::Region;

/// The helpers whose matches may get no finding of their own, so that a root has to look into them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unanswered {
    None,
    /// Those that the contract does not cover.
    Outside,
    Any,
}

impl<'a> Evaluator<'a> {
    pub(super) fn breaches(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        root: NodeRef<'a>,
        follows_calls: bool,
    ) -> Arc<Vec<Breach>> {
        let view = context.view;
        let key = hash_of(("breaches", self.key, index, context.guesses, context.route, root.ptr()));
        if let Some(known) = view.recall(key) {
            return known;
        }
        let (breaches, reads) = view.tracked(|| {
            let mut breaches = self.breaches_by_route(context, index, view.code(root.ptr()), follows_calls);
            breaches.retain(|breach| {
                !breach
                    .chain
                    .iter()
                    .any(|&link| self.scope.excepts(view.code(link)) && !root.contains(view.code(link).node))
            });
            Arc::new(breaches)
        });
        // Finding again that a function reaches no match is cheap, and nearly all functions are such.
        if !breaches.is_empty() || !matches!(self.analyses[index], Analysis::Reach { .. }) {
            view.store(key, breaches.clone(), reads);
        }
        breaches
    }

    /// The breaches to report for a file's roots, each with the function that it is seen from.
    pub(super) fn standing_breaches(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        roots: impl Iterator<Item = NodeRef<'a>>,
    ) -> Vec<(NodeRef<'a>, Breach)> {
        let (view, analysis) = (context.view, &self.analyses[index]);
        let is_left_to_callers = analysis.defers_to_callers() && !self.scope.is_selective();
        let mut roots = roots.peekable();
        let Some(file) = roots.peek().map(|root| root.file) else { return Vec::new() };
        let helpers = match () {
            _ if !is_left_to_callers || self.may_run_broken_code(view, file) => Unanswered::Any,
            _ if self.is_reached_from_afar(view, analysis) => Unanswered::Outside,
            _ => Unanswered::None,
        };
        let own =
            roots.filter(|&root| !is_left_to_callers || !self.leaves_it_to_its_helpers(context, index, root, helpers));
        own.flat_map(|root| self.standing_breaches_of(context, index, root, helpers)).collect()
    }

    fn standing_breaches_of(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        root: NodeRef<'a>,
        helpers: Unanswered,
    ) -> Vec<(NodeRef<'a>, Breach)> {
        let view = context.view;
        let (alone, analysis) = ([root.ptr()], &self.analyses[index]);
        let follows_calls = self.follows_calls(analysis);
        let route = match helpers {
            Unanswered::None if self.climbs(index) => Route::Along(&alone),
            Unanswered::Outside if self.climbs(index) => Route::Outward,
            _ => Route::Any,
        };
        let breaches = self.breaches(context.by(route), index, root, follows_calls);
        let deeper_roots = |breach: &Breach| -> Vec<NodeRef<'a>> {
            let later = breach
                .chain
                .iter()
                .skip(1)
                .map(|&link| view.code(link))
                .filter(|link| !root.contains(link.node) && self.scope.covers(view, *link));
            later.map(|link| link.unit()).collect()
        };
        if self.scope.is_selective() {
            // A selected function that calls another does not repeat that one's findings.
            let is_repeat = |breach: &&Breach| {
                let has_it_too = |other: NodeRef<'a>| {
                    self.breaches(context, index, other, follows_calls)
                        .iter()
                        .any(|own| own.chain.last() == breach.chain.last() && own.chain.len() < breach.chain.len())
                };
                deeper_roots(breach).into_iter().any(has_it_too)
            };
            return breaches.iter().filter(|breach| !is_repeat(breach)).map(|breach| (root, breach.clone())).collect();
        }
        if !self.analyses[index].defers_to_callers() {
            return breaches.iter().map(|breach| (root, breach.clone())).collect();
        }
        // A helper answers for its matches, but cannot know that its caller relies on what was not examined.
        // Nor does it answer for a match in a callback that it only runs.
        let is_in_callback = |breach: &Breach| {
            let last = breach.chain.last().map(|&link| view.code(link));
            last.is_some_and(|last| {
                last.unit() == root && function::enclosing(last.node).is_some_and(|it| it != root.node)
            })
        };
        let own = breaches.iter().filter(|breach| {
            self.ends_a_path(index, breach) || is_in_callback(breach) || deeper_roots(breach).is_empty()
        });
        own.flat_map(|breach| self.exposures(context, index, root, breach)).collect()
    }

    /// Whether a clause is decided by climbing from each match through its callers, one chain of calls at a time.
    pub(super) fn climbs(&self, index: usize) -> bool {
        self.analyses[index].defers_to_callers() && !matches!(self.analyses[index], Analysis::Flow(_))
    }

    /// Whether the analysis gave up on a path, so that nothing after that place was seen either.
    fn ends_a_path(&self, index: usize, breach: &Breach) -> bool {
        breach.doubt.is_some() && matches!(self.analyses[index], Analysis::Paths(_))
    }

    /// Whether every breach that a root could have lies in a covered helper, whose own search for entry points finds it.
    fn leaves_it_to_its_helpers(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        root: NodeRef<'a>,
        helpers: Unanswered,
    ) -> bool {
        let (view, analysis) = (context.view, &self.analyses[index]);
        let Some(subject) = analysis.subject() else { return false };
        let found = subject.find(view, root.file);
        let leads_out = |edge: &Edge| match edge.target().map(|target| view.code(target)) {
            Some(target) if self.scope.covers(view, target) && target.node.file().errors().is_empty() => false,
            Some(target) => context.reaches(Interest { matchers: &[subject], kind: Sought::Either }, target.ptr()),
            None => matches!(edge.kind, EdgeKind::Unparsed(_)),
        };
        let is_own = |id: &NodeId| !root.is(Kind::Module) || function::unit_of(root.at_id(*id).node) == root.node;
        ![&found.sure, &found.conditional].iter().any(|matches| within(matches, root.node).iter().any(is_own))
            && (helpers == Unanswered::None || !context.edges(root).iter().any(leads_out))
    }

    /// The entry points from which a helper's breach is still one.
    fn exposures(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        helper: NodeRef<'a>,
        breach: &Breach,
    ) -> Vec<(NodeRef<'a>, Breach)> {
        let (mut exposed, mut pending) = (Vec::new(), vec![(helper, breach.clone())]);
        let (mut seen, mut is_ever_guarded) = (FxHashSet::default(), false);
        let mut found = FxHashSet::default();
        while let Some((function, own)) = pending.pop() {
            let Some(callers) = self.callers(context, index, function).filter(|_| own.doubt.is_none()) else {
                exposed.push((function, own));
                continue;
            };
            for caller in
                callers.into_iter().filter(|caller| *caller != helper && seen.insert((caller.ptr(), function.ptr())))
            {
                let below = own.chain.iter().map(|&link| context.view.code(link).unit());
                let units: Vec<NodePtr> = below.chain([function, caller]).map(NodeRef::ptr).collect();
                let route = if self.climbs(index) { Route::Along(&units) } else { Route::Any };
                let breaches = if self.scope.excepts(caller) {
                    Arc::default()
                } else {
                    self.breaches(context.by(route), index, caller, true)
                };
                let leads_here = |other: &&Breach| {
                    other.chain.last() == breach.chain.last()
                        || self.ends_a_path(index, other)
                        || (other.doubt.is_some()
                            && other.chain.iter().any(|link| function.contains(context.view.code(*link).node)))
                };
                is_ever_guarded |= !breaches.iter().any(|other| leads_here(&other));
                let fresh =
                    breaches.iter().filter(leads_here).filter(|other| found.insert((caller.ptr(), other.identity())));
                pending.extend(fresh.map(|other| (caller, other.clone())));
            }
        }
        // Functions that only call each other have no caller to rely on.
        if exposed.is_empty() && !is_ever_guarded { vec![(helper, breach.clone())] } else { exposed }
    }

    /// The functions that call one. `None` for an entry point, which must hold by itself.
    fn callers(&self, context: Context<'_, 'a>, index: usize, function: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let view = context.view;
        let wrapping = &function.language().data().words.wrapping_modules;
        // `@app.route(…)` hands the function to a framework.
        let registers = |wrapper| {
            call::receiver(wrapper).is_some_and(|_| wrapper.is(Kind::Call))
                && !wrapping.iter().any(|module| call::dotted(call::callee(wrapper)).starts_with(module))
        };
        if function.is(Kind::Module) || function::wrappers(function.node).into_iter().any(registers) {
            return None;
        }
        let is_run_at =
            |call: NodeRef<'a>| context.edges(call.unit()).callees(call.node).any(|it| it == function.ptr());
        let mut callers = Vec::new();
        for reference in self.scope.references(view, function.ptr()).iter() {
            let at = view.code(reference.ptr());
            let caller = at.unit();
            if self.scope.is_test(at) || caller == function {
                continue;
            }
            match (reference, &self.analyses[index]) {
                (Reference::Value(_), Analysis::Reach { condition: Condition::Outside(opener), .. })
                    if Region::OpenedBy(opener).contains(context, caller, at) != Some(false)
                        && call::taking(at.node).is_some() => {}
                (Reference::Value(_), _) => return None,
                (Reference::Call(_) | Reference::Unresolved(_), _) if !is_run_at(at) => continue,
                _ => {}
            }
            callers.push(caller);
        }
        Some(callers).filter(|callers| !callers.is_empty())
    }
}
