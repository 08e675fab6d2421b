//! Follows a request through a route's middleware, one after the other, and then through its handler.

use std::sync::Arc;

use smallvec::SmallVec;
use uphold_db::{NodeRef, hash_of};
use uphold_semantic::routes::{Certainty, Continues, Handover, Middleware, Route};
use uphold_syntax::Kind;

use super::heeding::Heed;
use super::state::{Fact, Leaving, State};
use super::value::{BARE, Truth};
use super::walk::Frame;
use super::{Goal, Helpers, PathRule, Walker};
use crate::clauses::breach::{Breach, Doubt};
use crate::clauses::context::{Context, Interest, Sought};

/// What a clause has seen happen on one way through the middleware.
type Facts = SmallVec<[Fact; 1]>;

/// How a root is entered, where it is a part of a route.
#[derive(Default)]
pub(super) struct Entrance {
    pub facts: Facts,
    /// How many of its wrappers are not to be entered.
    pub unwrapped: u8,
    /// For middleware, where it lets the request go on.
    pub handover: Option<Arc<Handover>>,
    /// The ways in which it has, so far.
    handed_on: Vec<(Facts, Heed)>,
}

impl Entrance {
    fn hand_on(&mut self, state: &State) {
        let way = (state.facts.clone(), state.heed);
        if !self.handed_on.contains(&way) {
            self.handed_on.push(way);
        }
    }

    /// A result that must be checked has not been, if the request also goes on where it has failed.
    fn onward(&self) -> Vec<Facts> {
        let goes_on_when_passed = self.handed_on.iter().any(|(facts, heed)| !facts.is_empty() && !heed.has_failed());
        let mut onward = Vec::new();
        for (facts, heed) in &self.handed_on {
            let is_unheeded = heed.has_failed() && (goes_on_when_passed || heed.is_oriented);
            add(&mut onward, &if is_unheeded { Facts::new() } else { facts.clone() });
        }
        onward
    }
}

/// What becomes of a request in some middleware.
#[derive(Default)]
struct Passage {
    onward: Vec<Facts>,
    breaches: Vec<Breach>,
}

impl PathRule {
    /// What goes wrong on a route. Middleware counts if it is at least as certain as `weakest`.
    pub fn route_breaches(&self, context: Context<'_, '_>, route: &Route, weakest: Certainty) -> Vec<Breach> {
        let handler = route.handler.map(|handler| context.view.code(handler));
        // What follows a trigger is a matter of the handler and its own wrappers.
        if !matches!(self.goal, Goal::Require { .. }) && !self.needs_completion() {
            return handler.map(|handler| self.breaches(context, handler)).unwrap_or_default();
        }
        let (mut ways, mut breaches) = (vec![Facts::new()], Vec::new());
        for middleware in route.before.iter().filter(|it| it.certainty <= weakest) {
            let mut onward = Vec::new();
            for passage in ways.iter().map(|facts| self.through(context, middleware, facts)) {
                passage.breaches.iter().for_each(|breach| breach.clone().add_to(&mut breaches));
                passage.onward.iter().for_each(|facts| add(&mut onward, facts));
            }
            ways = onward;
        }
        for facts in ways {
            let own = match handler {
                Some(handler) => self.in_handler(context, handler, route, facts),
                None if facts.is_empty() && self.subject.is_empty() => vec![Breach::at(Vec::new())],
                None if facts.is_empty() && route.doubt.is_some() => vec![Breach::at(Vec::new())],
                None => Vec::new(),
            };
            own.into_iter().for_each(|breach| breach.add_to(&mut breaches));
        }
        breaches
    }

    fn in_handler<'a>(
        &self,
        context: Context<'_, 'a>,
        handler: NodeRef<'a>,
        route: &Route,
        facts: Facts,
    ) -> Vec<Breach> {
        if !self.subject.is_empty() && !self.may_run_subject(context, handler) {
            return Vec::new();
        }
        self.near_guards_first(context, |helpers| {
            let mut walker = self.walker(context, handler, helpers);
            if !facts.is_empty() && walker.shared_variables.is_empty() && matches!(self.goal, Goal::Require { .. }) {
                return Vec::new();
            }
            walker.entrance = Entrance {
                facts: facts.clone(),
                unwrapped: if route.lists_wrappers { BARE } else { 0 },
                ..Entrance::default()
            };
            match walker.settle_root(handler) {
                Some(summary) => self.conclude(&summary, helpers),
                None => vec![Breach::doubtful(Vec::new(), Doubt::TooComplex)],
            }
        })
    }

    fn through(&self, context: Context<'_, '_>, middleware: &Middleware, facts: &Facts) -> Arc<Passage> {
        let key = hash_of(("passage", self.key(), context.key(), context.route, middleware, facts));
        context.view.memo(key, || {
            let unchanged = || Passage { onward: vec![facts.clone()], breaches: Vec::new() };
            let mut state = State { facts: facts.clone(), ..State::default() };
            if self.is_met_by_mounting() && middleware.is_matched_by(context.view, &self.guard) {
                state.add(0, &[]);
                return Passage { onward: vec![state.facts], breaches: Vec::new() };
            }
            let interest = Interest { matchers: &self.matchers(), kind: Sought::Either };
            let Some(function) = middleware.function.filter(|it| context.reaches(interest, *it)) else {
                return unchanged();
            };
            let function = context.view.code(function);
            let mut walker = self.walker(context, function, Helpers::All);
            walker.key = key;
            let handover = Some(middleware.handover.clone());
            walker.entrance = Entrance { facts: facts.clone(), unwrapped: BARE, handover, handed_on: Vec::new() };
            let Some(summary) = walker.settle_root(function).filter(|_| !function.is_broken()) else {
                let doubt = if function.is_broken() { Doubt::Unparsed(function.file) } else { Doubt::TooComplex };
                return Passage { onward: Vec::new(), breaches: vec![Breach::doubtful(vec![function.ptr()], doubt)] };
            };

            for outcome in summary.outcomes.iter().filter(|outcome| goes_on(&middleware.handover, outcome)) {
                walker.entrance.hand_on(outcome);
            }
            let onward = walker.entrance.onward();
            // Middleware that is nowhere seen to let a request through vouches for none.
            let onward = if onward.is_empty() && summary.breaches.is_empty() { unchanged().onward } else { onward };
            Passage { onward, breaches: summary.breaches.clone() }
        })
    }

    fn is_met_by_mounting(&self) -> bool {
        match &self.goal {
            Goal::Require { unchanged, .. } => unchanged.is_empty(),
            Goal::OnlyIf(wanted) => *wanted,
            _ => true,
        }
    }
}

/// Whether a request goes on after middleware has ended in some way.
fn goes_on(handover: &Handover, outcome: &State) -> bool {
    let Leaving::Returned(exit) = outcome.leaving else { return false };
    let truth = outcome.result.truth;
    let by_result = match handover.continues() {
        Continues::Never => false,
        Continues::Always => truth != Truth::Err,
        Continues::OnTrue => truth.is_true() != Some(false) && !matches!(truth, Truth::Err | Truth::Ok(Some(false))),
        Continues::OnNothing => handover.passes.contains(&exit) || truth.is_null() != Some(false),
    };
    by_result && !handover.refusals.contains(&exit)
}

fn add(ways: &mut Vec<Facts>, facts: &Facts) {
    if !ways.contains(facts) {
        ways.push(facts.clone());
    }
}

impl<'a> Walker<'_, 'a> {
    /// The states after code by which middleware hands a request on or ends it. `None` for any other code.
    pub(super) fn at_handover(
        &mut self,
        frame: &mut Frame<'a>,
        code: NodeRef<'a>,
        state: &State,
    ) -> Option<Vec<State>> {
        let handover = self.entrance.handover.clone()?;
        let place = code.ptr();
        // The helpers of a path that has done what the clause asks are not entered, though they may hand on.
        if handover.sites.contains(&place) || (code.is(Kind::Call) && self.is_safe_from_here(state)) {
            self.entrance.hand_on(state);
        }
        if handover.sites.contains(&place) || (code.is(Kind::Call) && handover.refusals.contains(&place)) {
            return Some(Vec::new());
        }
        let states = handover.delegations.contains(&place).then(|| self.call(frame, code, state.clone()))?;
        for after in states.iter().filter(|after| after.leaving == state.leaving) {
            self.entrance.hand_on(after);
        }
        Some(states)
    }
}
