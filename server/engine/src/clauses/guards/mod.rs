//! A clause relies on the functions that it names as guards or required steps. This finds the changes that undo them.
//!
//! These are comparisons of the two states, which read the pairing of the change, so none is memoised.

mod comparison;
mod declared;
mod mounted;
mod rebound;
mod sites;
mod weakened;

use uphold_contract::Clause;
use uphold_db::FileId;
use uphold_diff::Diff;
use uphold_semantic::matching::Matcher;
use uphold_syntax::Node;

use super::analysis::Analysis;
use super::evaluator::Evaluator;
use super::paths::PathRule;
use crate::Finding;

/// One clause's reliance on its guard, on each side of the change.
pub struct Reliance<'c, 'a> {
    evaluator: &'c Evaluator<'a>,
    diff: Diff<'a>,
    clause: &'a Clause,
    old: Relied<'c>,
    new: Relied<'c>,
    /// Then no constant or import can have given a guard's code another meaning.
    only_edits_bodies: bool,
}

#[derive(Clone, Copy)]
struct Relied<'c> {
    guard: &'c Matcher,
    /// `None` for a guard that is declared, and not called.
    rule: Option<&'c PathRule>,
}

impl<'c> Relied<'c> {
    fn of(analysis: &'c Analysis<'_>) -> Option<Self> {
        match analysis {
            Analysis::Paths(rule) => Some(Relied { guard: &rule.guard, rule: Some(rule) }),
            Analysis::Declared(guard) => Some(Relied { guard, rule: None }),
            _ => None,
        }
    }
}

impl<'c, 'a> Reliance<'c, 'a> {
    /// `None` for a clause that has no guard or required step.
    pub fn of(old: &'c Evaluator<'a>, new: &'c Evaluator<'a>, index: usize, only_edits_bodies: bool) -> Option<Self> {
        Some(Reliance {
            evaluator: new,
            diff: new.diff?,
            clause: &new.contract.clauses[index],
            old: Relied::of(old.analyses.get(index)?)?,
            new: Relied::of(&new.analyses[index])?,
            only_edits_bodies,
        })
    }

    /// `affected` are the files in scope that depend on the change. Unless the check `is_whole`, they are only those
    /// that were asked for, and the guard's callers may lie elsewhere.
    ///
    /// A change that `only_adds_calls` weakens nothing, though one of them may patch a guard.
    pub fn findings(&self, affected: &[FileId], is_whole: bool, only_adds_calls: bool) -> Vec<Finding> {
        if self.edited_products().next().is_none() {
            return Vec::new();
        }
        if self.new.rule.is_none() {
            return self.weakened_declarations();
        }
        let sites = if only_adds_calls { Vec::new() } else { self.sites(affected, is_whole) };
        let mut findings = self.weakened(&sites);
        findings.extend(self.weakened_middleware());
        findings.extend(self.shadowed(&sites));
        findings.extend(self.patched());
        findings
    }

    /// The product's source files in which the change alters more than layout.
    fn edited_products(&self) -> impl Iterator<Item = FileId> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let changed = self.diff.pairing.files.iter().filter_map(|pair| Some((pair.old, pair.new?)));
        let edited = changed.filter(move |&(before, after)| {
            let before = || before.and_then(|file| old.module(file).ok()).map(|module| module.node);
            let after_edit = |module: Node<'_>| Some(module.fingerprint()) != before().map(Node::fingerprint);
            self.evaluator.scope.is_product(after) && new.module(after).is_ok_and(|module| after_edit(module.node))
        });
        edited.map(|(_, after)| after)
    }
}
