//! Steps that are still there, and no longer stand in the same relation to the others.

use uphold_semantic::summary::{EffectKind, Region, Usage};
use uphold_semantic::symbolic::Relation;

use super::{Comparison, Defusal, Difference, What};

/// How many steps on either side of one are compared with it.
const NEIGHBOURS: usize = 6;

impl<'a> Comparison<'_, 'a> {
    /// Any call may be a check that throws, so each is judged both as a guard and as a sequel.
    pub(super) fn defused_steps(&mut self) -> Vec<Difference<'a>> {
        let (old, new) = (self.old, self.new);
        let is_last_result = |own: usize| old.effect(own).usage() == Some(Usage::Returned);
        let is_awaited = |own: usize| matches!(old.effect(own).kind, EffectKind::Call { is_awaited: true, .. });
        let is_newly_tried = |own: usize, theirs: usize| new.effect(theirs).is_in_try() && !old.effect(own).is_in_try();
        let matters = |&(own, theirs): &(usize, usize)| {
            old.is_step[own] || is_last_result(own) || is_awaited(own) || is_newly_tried(own, theirs)
        };
        let (steps, mut found) = (Vec::from_iter(old.pairs().filter(matters)), Vec::new());
        for (position, &(own, theirs)) in steps.iter().enumerate() {
            if !matches!(old.effect(own).kind, EffectKind::Call { .. })
                || !(old.is_step[own] || is_newly_tried(own, theirs))
            {
                continue;
            }
            let later = steps[position + 1..]
                .iter()
                .filter(|work| old.is_step[work.0] || is_last_result(work.0))
                .take(NEIGHBOURS);
            let defused =
                later.copied().find_map(|work| Some((What::Defused(self.defusal((own, theirs), work)?), work.1)));
            let mut earlier = steps[..position].iter().rev().take(NEIGHBOURS);
            // A handler's step does not follow the work, but its failure.
            let is_a_sequel = !old.effect(own).regions.contains(&Region::Handler);
            let skipped = earlier
                .find(|&&work| is_a_sequel && self.is_skipped((own, theirs), work))
                .map(|work| (What::Skipped, work.1));
            for (what, work) in defused.into_iter().chain(skipped) {
                let difference = self.difference(what, old.map.effects[own], old.effect(own).result.as_slice());
                found.push(Difference {
                    effect: Some(new.site(work)),
                    successor: Some(new.site(theirs)),
                    ..difference
                });
            }
        }
        found
    }

    /// How some work that came only after a check can now do without it.
    fn defusal(&mut self, check: (usize, usize), work: (usize, usize)) -> Option<Defusal> {
        let (old, new, formulas) = (self.old, self.new, &mut self.space.formulas);
        let is_cleanup = old.effect(work.0).regions.iter().any(|it| matches!(it, Region::Cleanup | Region::Handler));
        if is_cleanup || !formulas.implies(old.runs[work.0], old.runs[check.0]) {
            return None;
        }
        if work.1 < check.1 {
            return Some(Defusal::Late);
        }
        if !formulas.implies(new.runs[work.1], new.runs[check.1]) {
            return Some(Defusal::Bypassed);
        }
        let name = &new.effect(check.1).name;
        let throws =
            new.atoms.iter().find(|&&it| matches!(&self.space.atom(it).relation, Relation::Throws(own) if own == name));
        let throws = *throws.filter(|_| new.effect(check.1).is_in_try() && !old.effect(check.0).is_in_try())?;
        self.space.formulas.given(new.effect(work.1).runs, throws, true).is_possible().then_some(Defusal::Caught)
    }

    /// Whether a step followed some work on every successful way out, and no longer does.
    fn is_skipped(&mut self, step: (usize, usize), work: (usize, usize)) -> bool {
        let mut follows = |side: &super::Side<'_, 'a>, step: usize, work: usize| {
            let done = self.space.formulas.and(side.effect(work).runs, side.summary.succeeds);
            let throws = self
                .space
                .formulas
                .support([done])
                .into_iter()
                .filter(|&it| matches!(self.space.atom(it).relation, Relation::Throws(_)));
            let calm = throws.map(|variable| (variable, false.into())).collect();
            let done = self.space.formulas.substitute(done, &calm);
            self.space.formulas.implies(done, side.runs[step])
        };
        self.old.runs[step.0] != self.new.runs[step.1]
            && follows(self.old, step.0, work.0)
            && !follows(self.new, step.1, work.1)
    }
}
