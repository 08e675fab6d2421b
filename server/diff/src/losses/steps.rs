//! Calls and writes that are gone.

use uphold_db::NodeRef;
use uphold_semantic::routes;
use uphold_semantic::summary::{Effect, EffectKind, Region};
use uphold_semantic::symbolic::Formula;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::side::{parts_near, resembles};
use super::subject::Subject;
use super::{Comparison, Difference, What};

impl<'a> Comparison<'_, 'a> {
    pub(super) fn lost_steps(&mut self) -> Vec<Difference<'a>> {
        let old = self.old;
        let mut found = Vec::new();
        let is_forward = self.is_forward;
        for own in old.gone().filter(|&own| old.is_step[own] || !is_forward) {
            let effect = old.effect(own);
            if self.is_forward && (self.is_still_done(own) || self.is_folded_away(own) || self.is_spelled_anew(own)) {
                continue;
            }
            let what = match old.is_step[own] {
                true if is_forward && self.is_done_only_on_success(own) => What::Cleanup,
                true => What::Step,
                false => What::Call,
            };
            let about = Vec::from_iter(effect.result.into_iter().chain(effect.operands()));
            let mut difference = self.difference(what, old.map.effects[own], &about);
            if effect.kind == EffectKind::Write {
                difference.subject = Subject::of(self.space, &about).named(&effect.name);
            }
            let neighbour = old
                .pairs()
                .filter(|&(it, _)| old.effect(it).kind != EffectKind::Declare)
                .min_by_key(|&(it, _)| (old.effect(it).is_exit(), it.abs_diff(own)));
            found.push(Difference {
                effect: neighbour.map(|(_, theirs)| self.new.site(theirs)),
                successor: self.route_in_place_of(own),
                ..difference
            });
        }
        found
    }

    /// Whether its copies, or those of another branch, were merged into a step that runs whenever it did.
    fn is_still_done(&mut self, own: usize) -> bool {
        let (effect, mut runs) = (self.old.effect(own), Formula::FALSE);
        for (theirs, other) in self.new.summary.effects.iter().enumerate().filter(|(_, it)| it.name == effect.name) {
            let partner = self.new.partners[theirs].map(|it| self.old.effect(it));
            let was_apart = partner.is_some_and(|it| !self.space.formulas.and(it.runs, effect.runs).is_possible());
            let is_alike = other.arguments.len() == effect.arguments.len()
                && other.operands().zip(effect.operands()).all(|(a, b)| resembles(self.space, a, b, 2));
            if was_apart || is_alike {
                runs = self.space.formulas.or(runs, self.new.runs[theirs]);
            }
        }
        self.space.formulas.implies(effect.runs, runs)
    }

    /// Whether a step that ran on every way out gave way to one on the same value that does not.
    fn is_done_only_on_success(&self, own: usize) -> bool {
        let (effect, is_cleanup) = (self.old.effect(own), |it: &Effect| it.regions.contains(&Region::Cleanup));
        let is_its_successor = |other: &Effect| {
            other.object.is_some_and(|object| {
                effect.arguments.iter().any(|&it| parts_near(self.space, vec![it], 2).any(|it| it == object))
            })
        };
        let mut successors = self.new.gone().filter(|&it| self.new.is_step[it]).map(|it| self.new.effect(it));
        is_cleanup(effect) && !self.new.summary.effects.iter().any(is_cleanup) && successors.any(is_its_successor)
    }

    /// Whether the new version has the step's code where it could run, and only its summary does not reach it.
    fn is_folded_away(&self, own: usize) -> bool {
        let code = self.old.code(own);
        let copies = |unit: NodeRef<'a>| unit.descendants().filter(move |it| it.fingerprint() == code.fingerprint());
        let is_live = |copy| self.new.view.may_run(self.new.unit.at(copy));
        code == self.old.site(own)
            && copies(self.new.unit).filter(|it| is_live(*it)).count() >= copies(self.old.unit).count()
    }

    /// Whether a write became an entry of a literal, or a call is now made by others.
    fn is_spelled_anew(&self, own: usize) -> bool {
        let code = self.old.code(own);
        let Some((target, value)) = ast::assignment(code.node) else { return self.is_handed_on(code) };
        let key = ast::Index::cast(target).map_or(target, ast::Index::index).text();
        let is_its_entry =
            |it: ast::Pair<Node<'a>>| it.key().text() == key && it.value().fingerprint() == value.fingerprint();
        self.has_more(&|it| ast::Pair::cast(it).is_some_and(is_its_entry))
    }

    /// Whether a call became the function itself, or its name, handed on for others to call.
    pub(super) fn is_handed_on(&self, code: NodeRef<'a>) -> bool {
        let Some(callee) = ast::Call::cast(code.node).map(ast::Call::callee) else { return false };
        self.has_more(&|it| {
            let is_handed_on = it.parent().is_some_and(|it| it.is(Kind::Return)) || call::taking(it).is_some();
            let is_its_name = it.is(Kind::String) && callee.is(Kind::Name) && it.text() == callee.text();
            is_handed_on && (is_its_name || it.fingerprint() == callee.fingerprint())
        })
    }

    fn has_more(&self, is_it: &dyn Fn(Node<'a>) -> bool) -> bool {
        let count = |unit: NodeRef<'a>| unit.descendants().filter(|it| is_it(*it)).count();
        count(self.new.unit) > count(self.old.unit)
    }

    /// The new route that stands where an old one did.
    fn route_in_place_of(&self, own: usize) -> Option<NodeRef<'a>> {
        routes::path_of(self.old.code(own).node)?;
        let (place, theirs) = (self.places.of(self.old.site(own)), self.places.reversed());
        let mut routes =
            self.new.gone().filter(|&it| routes::path_of(self.new.code(it).node).is_some()).map(|it| self.new.site(it));
        routes.find(|route| theirs.of(*route) == place)
    }
}
