//! The weight of an argument, an entry or an annotation that is gone or replaced.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, What};
use uphold_semantic::behaviour::literals::is_markup;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use super::{Company, Scale, Weight};
use crate::code::{last_value, parameter_of};
use crate::losses::clients::is_sent;
use crate::losses::clues;
use crate::losses::shapes::{self, is_off};
use crate::losses::topics::Topic::{Access, Atomic, Audit, Bound, Clean, Once, Scope};

impl Scale<'_, '_> {
    pub(super) fn operand(&self) -> Weight {
        let Difference { code, whole, effect, .. } = *self.lost;
        if shapes::is_middleware(code, whole) {
            return self.grave_if(self.is_topical(), self.is(Company::Plain));
        }
        if self.has(&[Scope]) && clues::is_in_a_query(code) {
            return if self.is_passed_on() { Weight::Slight } else { Weight::Grave };
        }
        let is_typed = ast::Record::cast(whole).is_some_and(|it| it.type_path().is_some() && !is_markup(it.node));
        let is_for_a_call = effect.is_some_and(|it| it.is(Kind::Call));
        let is_in_a_setting = effect.is_some_and(clues::is_setting);
        let is_weighty = match self.topics.first() {
            _ if clues::loads_ahead(whole) => self.is(Company::None),
            _ if is_in_a_setting => self.is(Company::Plain),
            Some(&topic) if topic < Scope => {
                (is_for_a_call || is_typed || (code.is(Kind::Pair) && clues::is_in_settings(code)))
                    && self.is(Company::Plain)
            }
            _ if shapes::is_an_option(code, whole)
                && !clues::is_prose(code.node)
                && !self.only_tells()
                && self.is(Company::None) =>
            {
                true
            }
            Some(Scope) if is_for_a_call => self.is(Company::Bare) && self.loss.extent <= 1,
            // Any predicate that is gone widens a query.
            _ => code.is(Kind::Pair) && clues::is_in_a_query(code) && self.is(Company::Bare),
        };
        self.grave_if(self.has(&[Access, Atomic]) && whole.is(Kind::Call), is_weighty)
    }

    /// Whether new code in a lost predicate's place uses its value, or for a constant, whether there is any such code.
    fn is_passed_on(&self) -> bool {
        let root = ast::root_of(call::value_of(self.lost.code.node));
        let uses_it =
            |gain: &Difference<'_>| gain.code.descendants().any(|it| it.is(Kind::Name) && it.text() == root.text());
        let is_there = |gain: &Difference<'_>| gain.place == self.lost.place && root.is(Kind::Name) && uses_it(gain);
        self.gains.iter().any(is_there)
            || self.loss.stand_ins.iter().any(|gain| !root.is(Kind::Name) || gain.is_a_test() || uses_it(gain))
    }

    /// Whether an operand's successor is switched off, or lacks what the words of the old one promised.
    pub(super) fn is_weakened(&self) -> bool {
        let (code, Some(successor)) = (self.lost.code, self.lost.successor) else { return false };
        // Only a framework reads a type for more than its shape.
        let is_for_a_framework = function::enclosing(code.node).is_some_and(|it| !function::wrappers(it).is_empty());
        if code.is(Kind::If) || (code.is(Kind::Type) && !is_for_a_framework && !self.has(&[Clean])) {
            return false;
        }
        let [before, after] = [code, successor].map(|it| call::value_of(it.node));
        let is_made_optional = before.is(Kind::Bool) && !matches!(after.kind(), Kind::Bool | Kind::Name);
        let is_switched_off = code.is(Kind::Pair) && !is_off(before) && (is_off(after) || is_made_optional);
        match self.topics.first() {
            _ if clues::asks_less(code, successor) => true,
            _ if clues::is_boundless(after) => {
                before.is(Kind::Number) || (self.has(&[Bound]) && !clues::is_boundless(before))
            }
            Some(Access)
                if self.lost.what == What::Annotation
                    && !code.is(Kind::Type)
                    && clues::admits_more(code, successor) =>
            {
                true
            }
            Some(&topic) if topic < Scope && is_switched_off => true,
            Some(topic @ (Access | Once | Clean)) => {
                !successor.is(Kind::Name) && !clues::of_successor(successor).contains(topic)
            }
            _ => false,
        }
    }

    /// Whether a value gave way to what a client sends, or a constant that protected or was always on to an old parameter.
    pub(super) fn is_opened_up(&self) -> bool {
        let (before, Some(after)) = (self.lost.code, self.lost.successor) else { return false };
        let [before, after] = [before, after].map(|it| it.at(call::value_of(it.node)));
        let had_it = |name: &str| function::enclosing(before.node).is_some_and(|it| shapes::takes(it, name));
        let is_an_old_parameter = parameter_of(after).is_some() && had_it(after.text());
        let was_firm = shapes::constant_to_variable(self.lost).is_some()
            && (self.has(&[Access, Bound]) || before.text() == "true");
        let is_now_sent = || {
            !shapes::is_blank(before.node) && is_sent(&self.context.new, after) && !is_sent(&self.context.old, before)
        };
        let looks_at_it = |gain: &Difference<'_>| {
            let is_it = |part: NodeRef<'_>| {
                [Some(part), last_value(part)].into_iter().flatten().any(|it| it.fingerprint() == after.fingerprint())
            };
            let has_it = || gain.code.descendants().any(|part| is_it(gain.code.at(part)));
            gain.is_a_test() || (gain.code.is(Kind::Call) && !gain.code.contains(after.node) && has_it())
        };
        !self.is_reworked()
            && !self.only_tells()
            && !self.gains.iter().any(looks_at_it)
            && ((is_an_old_parameter && was_firm) || is_now_sent())
    }

    pub(super) fn annotation(&self) -> Weight {
        let code = self.lost.code;
        let was_off = code.is(Kind::Pair) && is_off(call::value_of(code.node));
        let is_weighty = self.is_topical()
            && !was_off
            && !shapes::is_ordinary_parameter(code)
            && (!code.is(Kind::Param) || self.has(&[Access, Clean]));
        self.grave_if(is_weighty && self.has(&[Access, Atomic, Once, Audit]), is_weighty && !self.is_made_up_for())
    }
}
