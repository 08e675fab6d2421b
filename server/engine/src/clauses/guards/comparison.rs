//! Summarises two versions of a guard so that they can be compared: each sees through the same helpers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::owner_of;
use uphold_diff::weakening::{self, Duty, Loss, Version};
use uphold_semantic::View;
use uphold_semantic::behaviour::{MAX_HELPERS, is_tested};
use uphold_semantic::summary::{Focus, TooComplex};
use uphold_syntax::ast;
use uphold_syntax::{Flags, Kind, Node};

use super::{Reliance, Relied};

/// The functions of one state that a guard may run.
struct Helpers {
    /// Those that the change alters, nearest first.
    altered: Vec<NodePtr>,
    /// Those that are altered, or lie on the way to one that is.
    affected: BTreeSet<NodePtr>,
}

impl<'a> Reliance<'_, 'a> {
    pub(super) fn loss(&self, before: NodeRef<'a>, after: NodeRef<'a>, duty: Duty) -> Result<Option<Loss>, TooComplex> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        if self.altered_helpers(after).iter().any(|&function| new.code(function).is_broken()) {
            return Ok(None);
        }
        let [old_focus, new_focus] = self.foci(before, after);
        let is_same_function = self.diff.new_function(before.ptr()) == Some(after.ptr());
        if self.only_edits_bodies && is_same_function && old_focus.expanded.is_empty() && new_focus.expanded.is_empty()
        {
            return Ok(None);
        }
        let compare = |adjust: fn(Focus) -> Focus| {
            let earlier = old.summary(before.ptr(), &adjust(old_focus.clone()))?;
            let later = new.summary(after.ptr(), &adjust(new_focus.clone()))?;
            weakening::loss(
                Version {
                    summary: &earlier,
                    fails_at: &|at| fails_at(&old, self.old, at) || self.ends_request(&old, at),
                    hands_on_at: &|at| self.hands_on(&old, at),
                    is_tested_at: &|at| is_tested(old.code(at).node),
                },
                Version {
                    summary: &later,
                    fails_at: &|at| fails_at(&new, self.new, at) || self.ends_request(&new, at),
                    hands_on_at: &|at| self.hands_on(&new, at),
                    is_tested_at: &|at| is_tested(new.code(at).node),
                },
                duty,
                &|name| self.is_renamed(name),
            )
        };
        let loss = compare(|focus| focus).or_else(|_| compare(|focus| Focus { max_size: 0, ..focus }))?;
        // A test may have moved to or from a function that the first reading took for outside code.
        let is_explained = || {
            matches!(compare(|focus| Focus { max_size: 4 * focus.max_size, guesses_methods: true, ..focus }), Ok(None))
        };
        Ok(loss.filter(|_| !is_explained()))
    }

    /// For the old and the new version.
    fn foci(&self, before: NodeRef<'a>, after: NodeRef<'a>) -> [Focus; 2] {
        let (diff, new) = (self.diff, self.diff.new.view());
        let was_altered = |function: NodePtr| diff.new_function(function).is_none_or(|now| diff.alters(now));
        let mut old_expanded = helpers(&diff.old.view(), before, &was_altered).affected;
        let mut new_expanded = helpers(&new, after, &|function| diff.alters(function)).affected;
        old_expanded.extend(new_expanded.iter().filter_map(|&function| diff.old_function(function)));
        new_expanded.extend(old_expanded.iter().filter_map(|&function| diff.new_function(function)));

        // Among a call's several targets, the one that the change alters is the one that could have been weakened.
        let (old_preferred, mut new_preferred): (BTreeSet<_>, BTreeSet<_>) =
            diff.pairing.touched.iter().copied().unzip();
        // A function that wraps the old guard may reach it through their interface.
        let wrapped = diff.new_function(before.ptr()).filter(|kept| *kept != after.ptr());
        new_preferred.extend(wrapped);
        new_expanded.extend(wrapped);
        [(old_expanded, old_preferred), (new_expanded, new_preferred)].map(|(expanded, preferred)| Focus {
            expanded,
            preferred,
            ..Focus::default()
        })
    }

    pub(super) fn altered_helpers(&self, guard: NodeRef<'a>) -> Vec<NodePtr> {
        helpers(&self.diff.new.view(), guard, &|function| self.diff.alters(function)).altered
    }

    /// Whether a changed file declares a name that only its own state mentions at all.
    fn is_renamed(&self, name: &str) -> bool {
        let (old, new, files) = (self.diff.old.view(), self.diff.new.view(), &self.diff.pairing.files);
        let declares = |view: &View<'a>, file| declared_names(view, file).contains(name);
        (files.iter().filter_map(|pair| pair.old).any(|file| declares(&old, file)) && new.mentioning(name).is_empty())
            || (files.iter().filter_map(|pair| pair.new).any(|file| declares(&new, file))
                && old.mentioning(name).is_empty())
    }
}

fn declared_names(view: &View<'_>, file: FileId) -> Arc<FxHashSet<SmolStr>> {
    let is_declared = |node: &Node<'_>| {
        let is_target = node.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == *node);
        let is_key = node.parent().and_then(ast::Pair::cast).is_some_and(|pair| pair.key() == *node);
        node.has(Flags::BINDS) || node.is(Kind::Function) || is_target || is_key
    };
    view.memo(("declared names", file), || {
        let nodes = view.module(file).into_iter().flat_map(|module| module.node.descendants());
        nodes.filter(is_declared).map(|node| node.text().into()).collect()
    })
}

fn helpers<'a>(view: &View<'a>, guard: NodeRef<'a>, is_altered: &dyn Fn(NodePtr) -> bool) -> Helpers {
    let (mut found, mut callers) = (vec![guard.ptr()], BTreeMap::from([(guard.ptr(), Vec::new())]));
    let mut level = 0..1;
    for _ in 0..MAX_HELPERS {
        for function in level.clone().map(|index| found[index]).collect::<Vec<_>>() {
            for target in view.edges(function).iter().filter_map(|edge| edge.target()) {
                found.extend((!callers.contains_key(&target)).then_some(target));
                callers.entry(target).or_default().push(function);
            }
        }
        level = level.end..found.len();
    }
    found.retain(|&function| is_altered(owner_of(view.code(function)).ptr()));
    let (mut affected, mut pending) = (BTreeSet::new(), found.clone());
    while let Some(function) = pending.pop() {
        if affected.insert(function) {
            pending.extend(&callers[&function]);
        }
    }
    Helpers { altered: found, affected }
}

/// Whether a contract's `fails` line has some code, or the value that it returns.
fn fails_at(view: &View<'_>, relied: Relied<'_>, at: NodePtr) -> bool {
    let Some(matcher) = relied.rule.map(|rule| &rule.fails).filter(|fails| !fails.is_empty()) else { return false };
    let code = view.code(at);
    let result = ast::Return::cast(code).and_then(ast::Return::value).unwrap_or(code);
    let is_found = |node: NodeRef<'_>| matcher.find(view, at.file).sure.binary_search(&node.id()).is_ok();
    is_found(code) || is_found(result)
}
