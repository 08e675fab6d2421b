//! Tests that are still made, and no longer stop what they did.

use uphold_semantic::summary::{Effect, EffectKind};
use uphold_semantic::symbolic::Formula;
use uphold_syntax::{Kind, ast};

use super::conditions::Condition;
use super::side::resembles;
use super::{Comparison, Defusal, Difference, What};

impl<'a> Comparison<'_, 'a> {
    pub(super) fn defused_tests(&mut self) -> Vec<Difference<'a>> {
        let conditions = self.conditions(|variable| !self.is_lost(variable));
        let edited = Vec::from_iter(self.conditions(|variable| self.is_lost(variable)).into_iter().map(|it| it.whole));
        let mut openings = self.openings();
        // A value may well be read before the test that it is needed for.
        let has_a_result = |effect: usize| {
            let is_the_same = |own: usize| {
                resembles(self.space, self.old.effect(own).arguments[0], self.new.effect(effect).arguments[0], 0)
            };
            ast::Return::cast(self.new.code(effect)).is_some_and(|it| it.value().is_some())
                && self.new.partners[effect].is_some_and(is_the_same)
        };
        let tested = self.new.atoms.iter().flat_map(|&it| &self.space.atom(it).operands);
        let tested = self.space.subterms(&Vec::from_iter(tested.copied()));
        let is_waited_for = |effect: &Effect| {
            matches!(effect.kind, EffectKind::Call { is_awaited: true, .. })
                && effect.result.is_some_and(|it| !tested.contains(&it))
        };
        let is_work =
            |effect: usize| self.new.is_step[effect] || has_a_result(effect) || is_waited_for(self.new.effect(effect));
        // A new early return lets a function succeed without its tests, but also without its work.
        let is_only_a_guard = !self.old.is_step.contains(&true);
        openings.retain(|opening| opening.effect.map_or(is_only_a_guard, is_work));
        openings.retain(|opening| !self.space.formulas.implies(opening.after, self.new.summary.fails));
        // What a lost test lets through is not held against the others.
        for opening in &mut openings {
            let lost = Vec::from_iter(opening.tests.iter().copied().filter(|&it| self.is_lost(it)));
            opening.before = self.space.formulas.exists(opening.before, lost);
        }
        let defused = conditions.into_iter().filter(|it| !edited.contains(&it.whole)).filter_map(|condition| {
            let Some((opening, cases)) = self.opened_by(&condition, &openings) else {
                return self.new_way_out(&condition);
            };
            let decides = |formula: Formula| {
                self.space.formulas.support([formula]).iter().any(|it| condition.variables.contains(it))
            };
            let how = if !decides(opening.after) {
                let mut surviving =
                    self.new.pairs().filter(|&(own, _)| self.new.is_step[own] || self.new.effect(own).is_exit());
                let stops_others = surviving.any(|(own, theirs)| {
                    decides(self.new.runs[own]) && self.old.site(theirs).id() > condition.whole.end()
                });
                if stops_others || decides(self.new.summary.succeeds) {
                    Defusal::Late
                } else {
                    Defusal::Unheeded(self.otherwise(&condition, cases))
                }
            } else if self.space.formulas.and(opening.before, opening.after).is_possible() {
                Defusal::Bypassed
            } else {
                Defusal::Inverted
            };
            if how == Defusal::Late && self.is_taken_away(&condition) {
                let otherwise = self.otherwise(&condition, cases);
                return self.lost_test(&condition, otherwise, opening.effect);
            }
            // A condition may have become the result that it used to choose.
            let asked = ast::If::cast(condition.whole).map(|it| it.condition().fingerprint());
            let result = opening.effect.map(|it| self.new.code(it)).filter(|it| it.is(Kind::Return));
            let is_the_result =
                result.is_some_and(|it| it.descendants().any(|it| Some(it.fingerprint()) == asked && it.size() > 2));
            (!is_the_result).then(|| self.about_a_test(What::Defused(how), &condition, opening.effect))
        });
        defused.collect()
    }

    /// A new result that is given where a test used to refuse, and is of the kind that came only after that test.
    fn new_way_out(&mut self, condition: &Condition<'a>) -> Option<Difference<'a>> {
        let (old, new) = (self.old, self.new);
        let exits = |side: &super::Side<'_, 'a>| {
            Vec::from_iter((0..side.partners.len()).filter(|&it| side.effect(it).is_exit()))
        };
        let refusal = exits(old)
            .into_iter()
            .find(|&it| condition.whole.is(Kind::If) && condition.whole.contains(old.code(it).node))?;
        let refuses = old.effect(refusal).runs;
        let is_only_a_guard = !old.is_step.contains(&true) && self.space.formulas.implies(refuses, old.summary.fails);
        let way_out = exits(new).into_iter().filter(|&it| new.partners[it].is_none()).find(|&exit| {
            let effect = new.effect(exit);
            let is_like = |&other: &usize| {
                old.site(other).id() > condition.whole.end()
                    && self.space.is(effect.arguments[0], Kind::Call)
                    && resembles(self.space, old.effect(other).arguments[0], effect.arguments[0], 1)
            };
            let passes = is_only_a_guard || exits(old).last().is_some_and(is_like);
            let succeeds = self.space.formulas.and(effect.runs, new.accepts(new.summary.has_boolean_result));
            passes && self.space.formulas.and(succeeds, refuses).is_possible()
        })?;
        Some(self.about_a_test(What::Defused(Defusal::Bypassed), condition, Some(way_out)))
    }
}
