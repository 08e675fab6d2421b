//! What happens to a state at the code that the clause names.

use std::sync::Arc;

use uphold_db::{FileId, NodeRef};
use uphold_semantic::matching::{Arguments, Match, Matcher, Matches};
use uphold_syntax::{Kind, ast};

use super::heeding::Heed;
use super::state::{Fact, Leaving, State};
use super::value::{Mark, Truth, Value};
use super::walk::Frame;
use super::{Goal, Walker, calls_a_new_stub, evidence};
use crate::clauses::breach::{Breach, Hint};

/// Where each of the clause's patterns may match in a file.
pub struct Roles {
    subject: Arc<Matches>,
    guard: Arc<Matches>,
    when: Arc<Matches>,
    fails: Arc<Matches>,
}

/// The ways in which one node matches each of the clause's patterns.
#[derive(Default)]
pub struct Event<'a> {
    subject: Vec<Match<'a>>,
    guard: Vec<Match<'a>>,
    when: Vec<Match<'a>>,
    fails: bool,
}

impl Event<'_> {
    pub fn is_subject(&self) -> bool {
        !self.subject.is_empty()
    }

    pub fn is_guard(&self) -> bool {
        !self.guard.is_empty()
    }

    pub fn is_nothing(&self) -> bool {
        !self.is_subject() && !self.is_guard() && self.when.is_empty() && !self.fails
    }
}

impl<'a> Walker<'_, 'a> {
    fn when(&self) -> Option<&Matcher> {
        if let Goal::Require { when, .. } = &self.rule.goal { Some(when) } else { None }
    }

    pub(super) fn roles(&self, file: FileId) -> Roles {
        let find =
            |matcher: &Matcher| if matcher.is_empty() { Arc::default() } else { matcher.find(self.context.view, file) };
        Roles {
            subject: find(&self.rule.subject),
            guard: find(&self.rule.guard),
            when: self.when().map(find).unwrap_or_default(),
            fails: find(&self.rule.fails),
        }
    }

    pub(super) fn event(&self, frame: &Frame<'a>, code: NodeRef<'a>) -> Event<'a> {
        let solve = |matcher: &Matcher, found: &Matches| {
            let is_candidate =
                found.sure.binary_search(&code.id()).is_ok() || found.conditional.binary_search(&code.id()).is_ok();
            if is_candidate {
                matcher.solve_with(self.context.view, code, Arguments::Passed(&self.passed))
            } else {
                Vec::new()
            }
        };
        Event {
            subject: solve(&self.rule.subject, &frame.roles.subject),
            // A callback may run or not, so handing the guard over as one counts for nothing.
            guard: if ast::call::is_called_back(code.node) {
                Vec::new()
            } else {
                solve(&self.rule.guard, &frame.roles.guard)
            },
            when: self.when().map(|when| solve(when, &frame.roles.when)).unwrap_or_default(),
            fails: !solve(&self.rule.fails, &frame.roles.fails).is_empty(),
        }
    }

    /// Evaluates code that is not a call, which starts and completes at once.
    pub(super) fn events(&mut self, frame: &mut Frame<'a>, code: NodeRef<'a>, state: State) -> Vec<State> {
        let event = self.event(frame, code);
        if event.is_nothing() {
            return vec![state];
        }
        self.start(frame, code, &event, &state);
        self.complete(code, &event, state)
    }

    /// Checks that the subject of an `allow` may run.
    pub(super) fn start(&self, frame: &mut Frame<'a>, code: NodeRef<'a>, event: &Event<'a>, state: &State) {
        if self.rule.needs_completion()
            && event.is_subject()
            && !event.subject.iter().any(|found| state.has(self.key(found)))
        {
            Breach { hint: state.hint, ..Breach::at(vec![code.ptr()]) }.add_to(&mut frame.breaches);
        }
    }

    /// Notes a guard that ran and threw. For `require` it has run all the same.
    pub(super) fn threw(&self, code: NodeRef<'a>, event: &Event<'a>, state: &mut State) {
        match &self.rule.goal {
            _ if !event.is_guard() => {}
            Goal::OnlyAfter | Goal::OnlyIf(_) => state.hint = Some((code.ptr(), Hint::Failed)),
            Goal::Require { checked: true, .. } if !state.facts.is_empty() && !state.heed.has_failed() => {}
            Goal::Require { checked: true, .. } => {
                self.perform(code, event, state);
                if matches!(state.hint, Some((_, Hint::Unchecked))) {
                    state.add(0, &[]);
                    (state.heed, state.hint) = (Heed::THROWN, Some((code.ptr(), Hint::Failed)));
                }
            }
            _ => self.perform(code, event, state),
        }
    }

    /// The states after some code has run to its end.
    pub(super) fn complete(&self, code: NodeRef<'a>, event: &Event<'a>, mut state: State) -> Vec<State> {
        if event.fails {
            self.perform(code, event, &mut state);
            state.leaving = Leaving::Failed;
            return vec![state];
        }
        if !self.rule.needs_completion() {
            self.perform(code, event, &mut state);
        }
        if matches!(self.rule.goal, Goal::Require { checked: true, .. }) && event.is_guard() && event.when.is_empty() {
            return self.split_by_result(code, state);
        }
        let (found, is_precondition) = match self.rule.goal {
            Goal::Require { .. } => (&event.when, false),
            Goal::After { .. } => (&event.subject, false),
            Goal::OnlyAfter | Goal::OnlyIf(_) => (&event.guard, true),
        };
        let Some(first) = found.first() else { return vec![state] };
        if is_precondition && calls_a_new_stub(self.context, code, matches!(self.rule.goal, Goal::OnlyIf(_))) {
            state.hint = Some((code.ptr(), Hint::Stubbed));
            return vec![state];
        }
        let matcher = if is_precondition { &self.rule.guard } else { self.when().unwrap_or(&self.rule.subject) };
        let is_fallible =
            evidence::is_fallible(self.context, matcher, code, matches!(self.rule.goal, Goal::OnlyIf(false)));
        let is_tested = matches!(self.rule.goal, Goal::OnlyIf(_) | Goal::Require { .. });
        // Each result that it can have, and whether the clause reads that as true.
        let results: &[(Truth, Option<bool>)] = match (is_fallible, &self.rule.goal) {
            (true, _) if is_tested && evidence::holds_a_truth(self.context, code) => {
                &[(Truth::Ok(Some(true)), Some(true)), (Truth::Ok(Some(false)), Some(false)), (Truth::Err, None)]
            }
            (true, _) => &[(Truth::Ok(None), Some(true)), (Truth::Err, Some(false))],
            (false, Goal::OnlyAfter | Goal::After { .. }) if evidence::gives_a_code(self.context, matcher, code) => {
                &[(Truth::Empty, Some(true)), (Truth::Negative, Some(false))]
            }
            (false, Goal::OnlyAfter) => &[(Truth::Unknown, Some(true))],
            (false, _) if evidence::is_boolean(self.context.view, code) => {
                &[(Truth::True, Some(true)), (Truth::False, Some(false))]
            }
            (false, _) => &[(Truth::Yes, Some(true)), (Truth::No, Some(false))],
        };
        let own = state.value(code);
        let states = results.iter().map(|&(truth, outcome)| {
            let mut state = state.clone();
            state.hold(code.node, Value { truth, ..own });
            match outcome.map(|outcome| outcome != first.negated) {
                Some(outcome) => self.came_out(code, found, outcome, &mut state),
                None => state.hint = Some((code.ptr(), Hint::Failed)),
            }
            state
        });
        states.collect()
    }

    /// Records the outcome of a guard, a `when` or a trigger.
    fn came_out(&self, code: NodeRef<'a>, found: &[Match<'a>], outcome: bool, state: &mut State) {
        let (wanted, hint) = match self.rule.goal {
            Goal::Require { .. } => (false, None),
            Goal::After { .. } => (true, None),
            Goal::OnlyAfter => (true, Some(Hint::Failed)),
            Goal::OnlyIf(wanted) => (wanted, Some(Hint::WrongWay)),
        };
        if outcome == wanted {
            for found in found {
                let tested = if self.rule.needs_completion() { self.tested(code, found) } else { Default::default() };
                state.insert(Fact { key: self.key(found), tested, chain: [code.ptr()].into() });
            }
        } else if let Some(hint) = hint {
            state.hint = Some((code.ptr(), hint));
        }
    }

    /// Runs the code that `require` asks for.
    fn perform(&self, code: NodeRef<'a>, event: &Event<'a>, state: &mut State) {
        if !event.is_guard() || self.rule.needs_completion() {
            return;
        }
        let gets_the_argument = |names: &[_]| {
            let mut given =
                event.guard.iter().flat_map(|found| &found.variables).filter(|(name, _)| names.contains(name));
            given.any(|(_, value)| value.file == code.file && state.value(*value).mark == Mark::Argument)
        };
        let hint = match &self.rule.goal {
            _ if calls_a_new_stub(self.context, code, false) => Hint::Stubbed,
            Goal::Require { unchanged, .. } if !unchanged.is_empty() && !gets_the_argument(unchanged) => Hint::Altered,
            Goal::Require { checked: true, .. } => {
                let is_promised = evidence::is_async(self.context, &self.rule.guard, code);
                state.hold(
                    code.node,
                    Value { mark: if is_promised { Mark::PromisedResult } else { Mark::Result }, ..state.value(code) },
                );
                Hint::Unchecked
            }
            Goal::Require { .. } => return state.add(0, &[]),
            _ => return state.facts.retain(|fact| !event.guard.iter().any(|found| self.key(found) == fact.key)),
        };
        state.hint = Some((code.ptr(), hint));
    }

    /// A guard that is an `and` or an `or` has its outcome where the graph decides it.
    pub(super) fn decided(&self, frame: &Frame<'a>, code: NodeRef<'a>, truth: bool, state: &mut State) {
        let event = self.event(frame, code);
        let mut found = if matches!(self.rule.goal, Goal::OnlyIf(_)) { event.guard } else { event.when };
        // That `a and b and c` is false says nothing of `b and c`.
        found.retain(|each| !each.is_partial || truth == code.is(Kind::And));
        if let Some(first) = found.first() {
            self.came_out(code, &found, truth != first.negated, state);
        }
    }

    /// A case of a `switch` is a comparison, which may be the guard.
    pub(super) fn compared(&self, value: NodeRef<'a>, pattern: NodeRef<'a>, is_equal: bool, state: &mut State) {
        let test = if matches!(self.rule.goal, Goal::OnlyIf(_)) { Some(&self.rule.guard) } else { self.when() };
        let found = test.map(|test| test.solve_equality(self.context.view, value, pattern)).unwrap_or_default();
        if let Some(first) = found.first() {
            self.came_out(pattern, &found, is_equal != first.negated, state);
        }
    }
}
