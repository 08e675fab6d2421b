//! Guards that are still called, and refuse less or do less.

use std::collections::BTreeMap;

use uphold_db::{NodePtr, NodeRef};
use uphold_diff::weakening::{Duty, Loss, Lost};
use uphold_diff::{hunks, owner_of};
use uphold_semantic::View;
use uphold_syntax::Kind;
use uphold_syntax::ast::{excerpt, function};

use super::Reliance;
use super::sites::Site;
use crate::Finding;
use crate::clauses::context::Guesses;
use crate::clauses::paths::{Goal, calls_a_new_stub};
use crate::clauses::wording;
use crate::report::Related;

/// A longer one would not help to explain a finding.
const LONGEST_TEST: usize = 80;

impl<'a> Reliance<'_, 'a> {
    pub(super) fn weakened(&self, sites: &[Site<'a>]) -> Vec<Finding> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let guesses = Guesses::default();
        let is_tested = self.new.rule.is_some_and(|rule| matches!(rule.goal, Goal::OnlyIf(_)));
        let mut pairs = BTreeMap::new();
        // A stub is a violation where it is called.
        for site in
            sites.iter().filter(|it| !calls_a_new_stub(self.evaluator.context(&new, &guesses), it.call, is_tested))
        {
            let before = site.before.map(|call| old.likely_targets(call)).unwrap_or_default();
            let after = new.likely_targets(site.call);
            for &guard in &after {
                let earlier = self.predecessor(guard, &before, &after);
                pairs.extend(earlier.map(|earlier| ((earlier, guard.ptr(), self.duty(&new, site.call)), site.call)));
            }
        }
        let judged = pairs.into_iter().filter_map(|((before, after, duty), call)| {
            Some(relied_on_at(self.judge(old.code(before), new.code(after), duty)?, call))
        });
        judged.collect()
    }

    /// The function that a target must be as strict as: its old self, or else one whose place it takes or that it wraps.
    fn predecessor(&self, guard: NodeRef<'a>, before: &[NodeRef<'a>], after: &[NodeRef<'a>]) -> Option<NodePtr> {
        let own = self.diff.old_function(guard.ptr());
        if before.is_empty() || before.iter().any(|target| Some(target.ptr()) == own) {
            return own;
        }
        let edges = self.diff.new.view().edges(guard.ptr());
        let gives_way = |target: &NodePtr| {
            self.diff.new_function(*target).is_none_or(|now| {
                !after.iter().any(|other| other.ptr() == now) || edges.iter().any(|edge| edge.target() == Some(now))
            })
        };
        let stands_beside = || before.iter().find(|other| self.varies(guard, other.ptr())).map(|other| other.ptr());
        before.iter().map(|target| target.ptr()).find(gives_way).or(own).or_else(stands_beside)
    }

    /// Whether a new function overrides one of the baseline, or runs in its place on some platforms or runs. Another
    /// implementation of an interface may refuse for reasons of its own, and is neither.
    fn varies(&self, new: NodeRef<'a>, old: NodePtr) -> bool {
        let view = self.diff.new.view();
        let Some(kept) = self.diff.new_function(old).map(|kept| view.code(kept)) else { return false };
        let class_of = |method: NodeRef<'a>| function::class_of(method.node).map(|class| method.at(class));
        let overrides =
            || class_of(new).zip(class_of(kept)).is_some_and(|(own, base)| view.lineage(own).contains(&base));
        function::owner(new.node).is_none() || function::label(new.node) == function::label(kept.node) || overrides()
    }

    pub(super) fn duty(&self, view: &View<'a>, call: NodeRef<'a>) -> Duty {
        let Some(rule) = self.new.rule else { return Duty::Wrapper };
        match rule.goal {
            Goal::OnlyIf(wanted) => {
                let is_negated = self.new.guard.solve(view, call).first().is_some_and(|found| found.negated);
                Duty::Answer(wanted != is_negated)
            }
            Goal::OnlyAfter => Duty::Guard,
            Goal::Require { checked: true, .. } => Duty::CheckedStep,
            Goal::Require { .. } | Goal::After { .. } => Duty::Step,
        }
    }

    pub(super) fn judge(&self, before: NodeRef<'a>, after: NodeRef<'a>, duty: Duty) -> Option<Finding> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let loss = self.loss(before, after, duty).transpose()?;
        let altered = self.altered_helpers(after);
        let name = wording::named(after);
        let Ok(Loss { lost, when }) = loss else {
            let message = format!("cannot tell whether the change weakens {name}: it has too many paths");
            let finding = self.evaluator.finding(None, after.name_location(), message, "split the function".to_owned());
            return Some(finding).filter(|_| !altered.is_empty());
        };
        let (lost, message, note) = match lost {
            Lost::Refusal(at) => {
                (Vec::from_iter(at), format!("{name} can now let through what it refused"), "it used to refuse here")
            }
            Lost::Work(effects) => {
                let message = format!("{name} can now succeed without `{}`", excerpt(old.code(effects[0]).node));
                (effects, message, "it used to do this")
            }
        };
        let related = lost.iter().map(|&at| Related {
            location: old.code(at).location(),
            message: note.to_owned(),
            baseline: true,
        });
        let lost = lost.first().map(|&at| old.code(at));
        let holder = lost.and_then(|lost| self.diff.new_function(owner_of(lost).ptr()));
        let edited = holder.filter(|holder| altered.contains(holder)).or(altered.first().copied());
        let location = edited.map_or(after, |function| new.code(function)).name_location();
        let when =
            when.filter(|test| test.len() <= LONGEST_TEST).map(|test| format!(" when `{test}`")).unwrap_or_default();
        let message = format!("{message}{when}, and the contract relies on {}", self.new.guard);
        let help = "make it refuse, and do, all that it did".to_owned();
        Some(Finding {
            related: related.collect(),
            removed: lost.and_then(|lost| self.removed(lost)),
            approvable: true,
            ..self.evaluator.finding(Some(self.clause), location, message, help)
        })
    }

    /// The test around some code of the baseline, if the change edits its lines.
    fn removed(&self, lost: NodeRef<'a>) -> Option<hunks::Removed> {
        let mut holders = lost.ancestors().take_while(|each| !each.is(Kind::Function));
        let whole = lost.at(holders.find(|each| each.is(Kind::If)).unwrap_or(lost.node));
        let text = self.diff.new_file(lost.file).and_then(|file| self.diff.new.view().text(file).ok());
        let is_kept = text.is_some_and(|text| text.as_str().contains(whole.source()));
        (!is_kept && !lost.is(Kind::Function)).then(|| hunks::removed_code(whole))
    }
}

pub(super) fn relied_on_at(mut finding: Finding, site: NodeRef<'_>) -> Finding {
    let message = "the clause relies on it here".to_owned();
    finding.related.push(Related { location: site.location(), message, baseline: false });
    finding
}
