//! What stood around a surviving effect: its regions, and its `await`.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_semantic::summary::{Effect, EffectKind, Origin, Region, Usage};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::side::resembles;
use super::{Comparison, Difference, What};

impl<'a> Comparison<'_, 'a> {
    pub(super) fn lost_regions(&mut self) -> Vec<Difference<'a>> {
        let (old, new) = (self.old, self.new);
        let mut pairs = Vec::from_iter(old.pairs().filter(|&(own, _)| old.effect(own).kind != EffectKind::Declare));
        pairs.sort_by_key(|&(own, _)| old.rank(self.space, own));
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for (own, theirs) in pairs {
            let lost = old.effect(own).regions.iter().filter_map(|region| self.lost_region(region, own, theirs));
            let lost =
                lost.chain(self.lost_await(own, theirs)).filter(|it| seen.insert((it.code, it.what == What::Await)));
            found.extend(lost.map(|it| Difference { effect: Some(new.site(theirs)), ..it }));
        }
        found
    }

    fn lost_region(&self, region: &Region, own: usize, theirs: usize) -> Option<Difference<'a>> {
        let (effect, regions) = (self.old.effect(own), &self.new.effect(theirs).regions);
        let origin = self.old.map.effects[own];
        let around = |is_it: &dyn Fn(Node<'a>) -> bool| {
            let site = self.old.site(own);
            let code =
                site.at(site.ancestors().take_while(|it| *it != self.old.unit.node).find(|it| is_it(*it))?).ptr();
            Some(Origin { code, site: code })
        };
        // A step that only moved out of a region says less than a region that is gone.
        let remains =
            |is_it: &dyn Fn(&Region) -> bool| self.new.summary.effects.iter().any(|it| it.regions.iter().any(is_it));
        match region {
            &Region::Holding(resource) => {
                let is_it =
                    |it: &Region| matches!(*it, Region::Holding(other) if resembles(self.space, resource, other, 1));
                let is_lost = !regions.iter().any(is_it) && (self.old.is_step[own] || !remains(&is_it));
                let block = around(&|it| it.is(Kind::With)).filter(|_| is_lost);
                let named = self.old.map.terms.get(&resource).copied().filter(|it| {
                    block.is_none_or(|block| self.old.view.code(block.code).contains(self.old.view.code(it.code).node))
                });
                let difference = self.difference(What::Region, named.or(block).filter(|_| is_lost)?, &[resource]);
                Some(Difference {
                    whole: block.map_or(difference.code, |it| self.old.view.code(it.code)),
                    ..difference
                })
            }
            Region::Callback(name)
                if !regions.contains(region) && (self.old.is_step[own] || !remains(&|it| it == region)) =>
            {
                let taker = around(&|it| it.is(Kind::Call) && ast::last_name(call::callee(it)) == Some(name))?;
                let call = self.old.map.effects.iter().position(|it| it.code == taker.code);
                let successor = call.and_then(|it| self.old.partners[it]).map(|it| self.new.site(it));
                let is_still_given = successor.is_some_and(|it| it.contains(self.new.site(theirs).node));
                let made = call.and_then(|it| self.old.effect(it).result);
                (!is_still_given).then(|| self.difference(What::Region, taker, made.as_slice()))
            }
            Region::Try if !regions.contains(region) && !remains(&|it| it == region) && effect.usage().is_some() => {
                Some(self.difference(What::Handler, around(&|it| it.is(Kind::Try))?, &[]))
            }
            Region::Cleanup if !regions.contains(region) && self.old.is_step[own] => {
                Some(self.difference(What::Cleanup, origin, effect.result.as_slice()))
            }
            _ => None,
        }
    }

    fn lost_await(&self, own: usize, theirs: usize) -> Option<Difference<'a>> {
        let is_awaited = |effect: &Effect| matches!(effect.kind, EffectKind::Call { is_awaited: true, .. });
        let (effect, call) = (self.new.effect(theirs), self.new.code(theirs));
        if !is_awaited(self.old.effect(own)) || is_awaited(effect) || !self.is_forward {
            return None;
        }
        let is_left_to_run = match effect.usage()? {
            Usage::Discarded => ast::is_statement(call.node),
            Usage::Returned => is_in_its_own_try(call.node) && self.old.effect(own).is_in_try(),
            Usage::Operand => is_taken_as_a_value(call),
        };
        let callees = self.new.view.likely_targets(call);
        let is_synchronous = |it: &NodeRef<'a>| {
            !it.has(Flags::ASYNC)
                && self.old.view.likely_targets(self.old.code(own)).iter().any(|it| it.has(Flags::ASYNC))
        };
        (is_left_to_run && !callees.iter().any(is_synchronous))
            .then(|| self.difference(What::Await, self.old.map.effects[own], &[]))
    }
}

/// A `try` around the function that a call lies in does not count: whoever runs that function gets the promise.
fn is_in_its_own_try(call: Node<'_>) -> bool {
    call.ancestors().take_while(|it| !it.is(Kind::Function)).any(|it| it.is(Kind::Try))
}

/// Whether a call's result is used as it is: at once, or through a variable that nothing waits for or hands on.
fn is_taken_as_a_value(mut call: NodeRef<'_>) -> bool {
    while let Some(choice) = call.parent().and_then(ast::If::cast).filter(|it| it.condition() != call.node) {
        call = call.at(*choice);
    }
    let may_be_waited_for = |value: Node<'_>| {
        let is_chained = call::chained(value)
            .is_some_and(|it| matches!(call::meaning(it), Some(Meaning::Then | Meaning::Catches | Meaning::Preserves)));
        let is_collected = call::taking(value)
            .is_some_and(|it| matches!(call::meaning(it), Some(Meaning::Appends | Meaning::Joins | Meaning::Copies)));
        is_chained
            || is_collected
            || value.parent().is_some_and(|it| {
                matches!(it.kind(), Kind::Await | Kind::Return | Kind::Tail | Kind::List | Kind::Yield)
            })
    };
    match call.parent().and_then(ast::assignment).filter(|(_, value)| *value == call.node) {
        Some((target, _)) if target.is(Kind::Name) => !call.outline.uses(target).any(may_be_waited_for),
        Some((target, _)) => matches!(target.kind(), Kind::List | Kind::Record),
        None => {
            !may_be_waited_for(call.node)
                && call.parent().is_some_and(|it| !it.is(Kind::Call))
                && call::chained(call.node).is_none()
        }
    }
}
