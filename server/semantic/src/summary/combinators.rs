//! Library calls that run a callback on the items of a collection, or on a value if it is present.

use uphold_db::NodeRef;
use uphold_syntax::ast::call;
use uphold_syntax::{Builtin, Kind};

use super::calls::{Callback, Called};
use super::library::listed;
use super::run::{Runner, State};
use super::{Region, Usage};
use crate::behaviour::iterates;
use crate::names::Callee;
use crate::symbolic::{Formula, Head, TermId};

/// One run of a callback.
pub(super) struct Turn {
    happens: Formula,
    item: TermId,
    result: TermId,
}

impl<'a> Runner<'_, 'a> {
    /// `None` for another built-in, and when the callback is not known.
    pub(super) fn combinator(
        &mut self,
        call: NodeRef<'a>,
        builtin: Builtin,
        operands: &[TermId],
        state: &mut State,
    ) -> Option<Called> {
        use Builtin::{All, AndThen, Any, Filters, Finds, HoldsAnd, Maps, MapsOr};
        // `answers.every(Boolean)` is `all(answers)`.
        let tests_truth = || {
            let callback = call::arguments(call.node).last().filter(|it| it.is(Kind::Name));
            callback.is_some_and(|it| listed(call, it.text()) == Some(Builtin::IsTrue))
        };
        match (builtin, operands) {
            (Any | All | Builtin::None, &[items, ref callback @ ..]) if callback.is_empty() || tests_truth() => {
                let turns = self.space.items(items).into_iter();
                let turns = Vec::from_iter(turns.map(|(happens, item)| Turn { happens, item, result: item }));
                Some((self.of_turns(builtin, &turns), None))
            }
            (Maps | Filters, &[value, _]) if !iterates(call.node) => {
                self.on_optional(call, builtin, value, None, state)
            }
            (Any | All | Builtin::None | Finds | Filters | Maps, &[collection, _]) => {
                let (turns, thrown) = self.on_each(call, collection, state)?;
                if let Some(turn) = turns.first().filter(|_| builtin != Maps && self.is_verbatim()) {
                    let holds = self.space.truth(turn.result);
                    self.note_test(call.at(call::arguments(call.node).last()?), holds);
                }
                Some((self.of_turns(builtin, &turns), thrown))
            }
            (AndThen | HoldsAnd, &[value, _]) => self.on_optional(call, builtin, value, None, state),
            (MapsOr, &[value, default, _]) => self.on_optional(call, builtin, value, Some(default), state),
            _ => None,
        }
    }

    /// The function that a call's last argument is.
    pub(super) fn callback_of(&mut self, call: NodeRef<'a>, state: &State) -> Option<NodeRef<'a>> {
        let argument = call.at(call::arguments(call.node).last()?);
        let value = self.value(argument, state);
        if self.is_verbatim() {
            return self.closure(value).filter(|it| !self.leaves_out(*it));
        }
        self.closure(value).or_else(|| match self.view.callable(argument) {
            Callee::Function(function) => Some(function),
            _ => None,
        })
    }

    pub(super) fn on_each(
        &mut self,
        call: NodeRef<'a>,
        collection: TermId,
        state: &mut State,
    ) -> Option<(Vec<Turn>, Option<State>)> {
        let (function, mut turns, mut thrown) = (self.callback_of(call, state)?, Vec::new(), None);
        let usage = if self.usage(call) == Usage::Discarded { Usage::Discarded } else { Usage::Operand };
        for (happens, item) in self.space.items(collection) {
            let site = Callback { call, function, usage, region: Some(Region::Loop(Some(collection))) };
            let (result, lost) = self.call_back(site, happens, item, state);
            turns.push(Turn { happens, item, result });
            thrown = self.either(thrown, lost);
        }
        Some((turns, thrown))
    }

    fn of_turns(&mut self, builtin: Builtin, turns: &[Turn]) -> TermId {
        let space = &mut self.space;
        let mut outcomes = |wanted: bool| -> Vec<Formula> {
            let outcomes = turns.iter().map(|turn| {
                let truth = space.truth(turn.result);
                let outcome = space.formulas.choose(truth, wanted.into(), (!wanted).into());
                space.formulas.and(turn.happens, outcome)
            });
            outcomes.collect()
        };
        let hits = match builtin {
            Builtin::Maps => turns.iter().map(|turn| turn.happens).collect(),
            _ => outcomes(builtin != Builtin::All),
        };
        let pairs = hits.iter().copied().zip(turns);
        match builtin {
            Builtin::Maps => pairs.fold(space.list([]), |list, (hit, turn)| space.push_if(list, hit, turn.result)),
            Builtin::Filters => pairs.fold(space.list([]), |list, (hit, turn)| space.push_if(list, hit, turn.item)),
            Builtin::Finds => pairs.rfold(space.null(), |later, (hit, turn)| {
                let found = space.term(Head::Wrapped, "", [turn.item]);
                space.choice(hit, found, later)
            }),
            _ => {
                let any = hits.iter().fold(Formula::FALSE, |any, &hit| space.formulas.or(any, hit));
                let answer = if builtin == Builtin::Any { any } else { space.formulas.not(any) };
                space.boolean(answer)
            }
        }
    }

    fn on_optional(
        &mut self,
        call: NodeRef<'a>,
        builtin: Builtin,
        value: TermId,
        default: Option<TermId>,
        state: &mut State,
    ) -> Option<Called> {
        let function = self.callback_of(call, state)?;
        let (is_absent, payload) = (self.space.absent(value), self.space.payload(value));
        let is_present = self.space.formulas.not(is_absent);
        let site = Callback { call, function, usage: self.usage(call), region: None };
        let (result, thrown) = self.call_back(site, is_present, payload, state);
        let (nothing, space) = (self.space.null(), &mut self.space);
        let (if_present, if_absent) = match builtin {
            Builtin::Maps => (space.term(Head::Wrapped, "", [result]), value),
            Builtin::Filters => {
                let passes = space.truth(result);
                (space.choice(passes, value, nothing), value)
            }
            Builtin::HoldsAnd => (result, space.boolean(Formula::FALSE)),
            _ => (result, default.unwrap_or(value)),
        };
        Some((space.choice(is_absent, if_absent, if_present), thrown))
    }

    /// The value that is present, or else a default, which a callback may make.
    pub(super) fn or_else(&mut self, call: NodeRef<'a>, value: TermId, default: TermId, state: &mut State) -> Called {
        let (is_absent, payload) = (self.space.absent(value), self.space.payload(value));
        let (default, thrown) = match self.closure(default) {
            Some(function) => {
                let site = Callback { call, function, usage: Usage::Operand, region: None };
                self.call_back(site, is_absent, value, state)
            }
            None => (default, None),
        };
        (self.space.choice(is_absent, default, payload), thrown)
    }
}
