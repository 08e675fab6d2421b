//! `checked`: a failing result must stop the work, or go to the caller.
//!
//! Where the required code has run, the state splits into one in which it passed and one in which it failed. Each
//! remembers the last work that it did since the result was tested. A failure that ends as a pass does has gone on.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::Exit;
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::state::{Leaving, State};
use super::value::{Mark, Truth, Value};
use super::{Walker, evidence};
use crate::clauses::breach::Hint;

/// What has become of the result that must be checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Heed {
    /// `None` before the required code runs, and once its failure is known to be dealt with.
    has_passed: Option<bool>,
    /// Whether it is known which way round the result is. Some functions return their complaints.
    pub is_oriented: bool,
    pub is_tested: bool,
    /// The required code has thrown, or later code has.
    pub has_thrown: bool,
    /// The last call, assignment or choice of a value since that test.
    pub work: Option<Work>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Work {
    at: NodePtr,
    fingerprint: u64,
}

impl Heed {
    /// A handler takes the place of a test.
    pub const THROWN: Heed =
        Heed { has_passed: Some(false), is_oriented: false, is_tested: true, has_thrown: true, work: None };

    pub fn has_failed(self) -> bool {
        self.has_passed == Some(false)
    }
}

impl<'a> Walker<'_, 'a> {
    /// A state for each way in which required code can come out.
    pub(super) fn split_by_result(&self, code: NodeRef<'a>, state: State) -> Vec<State> {
        let own = state.value(code);
        let is_settled = !state.facts.is_empty() && !state.heed.has_failed();
        if is_settled || !matches!(own.mark, Mark::Result | Mark::PromisedResult) {
            return vec![state];
        }
        let (context, guard) = (self.context, &self.rule.guard);
        let is_fallible = evidence::is_fallible(context, guard, code, false);
        let results: &[(Truth, bool)] = match is_fallible {
            true if evidence::holds_a_verdict(context, guard, code) => {
                &[(Truth::Ok(Some(true)), true), (Truth::Ok(Some(false)), false), (Truth::Err, false)]
            }
            true => &[(Truth::Ok(None), true), (Truth::Err, false)],
            false if evidence::is_boolean(context.view, code) => &[(Truth::True, true), (Truth::False, false)],
            false => &[(Truth::Yes, true), (Truth::No, false)],
        };
        let is_oriented = is_fallible || evidence::stopped_when_false(context, guard, code);
        let came_out = |&(truth, has_passed): &(Truth, bool)| {
            let heed = Heed { has_passed: Some(has_passed), is_oriented, ..Heed::default() };
            let mut state = State { facts: Default::default(), heed, ..state.clone() };
            state.hold(code.node, Value { truth, ..own });
            state
        };
        results.iter().map(came_out).collect()
    }

    /// Notes a branch on a value. Unless it `is_decided` by whether the result failed, it is about a part of that.
    pub(super) fn heed_test(&self, tested: NodeRef<'a>, is_decided: bool, state: &mut State) {
        let value = state.value(tested);
        if value.mark != Mark::Result || state.heed.is_tested {
            return;
        }
        if is_decided && state.heed.has_passed.is_some() {
            state.add(0, &[]);
            state.heed.is_tested = true;
        } else if self.may_stop_the_work(tested) {
            self.hand_on(value, state);
        } else {
            state.hint = state.hint.map(|(place, _)| (place, Hint::Failed));
        }
    }

    /// Notes that a value goes to code that will act on its failure, or to the caller.
    pub(super) fn hand_on(&self, value: Value, state: &mut State) {
        if value.mark == Mark::Result {
            state.add(0, &[]);
            state.heed = Heed::default();
        }
    }

    /// Whether the branches of a test may do more than report what it found, and carry on.
    fn may_stop_the_work(&self, tested: NodeRef<'a>) -> bool {
        let holder = tested.ancestors().find(|each| !matches!(each.kind(), Kind::Not | Kind::And | Kind::Or));
        let Some(choice) = holder.and_then(ast::If::cast).filter(|it| ast::is_statement(**it)) else { return true };
        let branches = || [Some(choice.then_branch()), choice.else_branch()].into_iter().flatten();
        let is_last = choice.parent().is_some_and(|block| block.end() == choice.end());
        let works = |branch: Node<'a>| branch.descendants().any(|it| it.is(Kind::Call) && is_work(it));
        branches().any(|branch| self.context.view.exits(tested.at(branch)) != [Exit::Ends])
            || branches().flat_map(Node::descendants).any(|it| it.is(Kind::Assign))
            || (branches().all(works) && (is_last || choice.else_branch().is_some()))
    }
}

/// Notes a call, the target of an assignment, or the branch that gives a value.
pub(super) fn note_work(code: NodeRef<'_>, state: &mut State) {
    if !state.heed.is_tested || state.leaving != Leaving::No || !is_work(code.node) {
        return;
    }
    // `return respond(status)` only passes on what the branches have chosen.
    let earlier = state.heed.work.filter(|work| work.at.file == code.file).map(|work| code.at_id(work.at.node));
    let chosen = earlier.filter(|it| !it.is(Kind::Call)).and_then(|it| it.lineage().find_map(assignment));
    let is_passed_on = |(target, _): (Node<'_>, Node<'_>)| {
        let statement = ast::statement_of(code.node);
        let name = ast::root_of(target).text();
        statement.is(Kind::Return) && statement.descendants().any(|it| it.is(Kind::Name) && it.text() == name)
    };
    if !chosen.is_some_and(is_passed_on) {
        state.heed.work = Some(Work { at: code.ptr(), fingerprint: code.fingerprint() });
    }
}

/// Whether returning a value that comes from the result hands a failure on. A function that can fail does that by
/// failing, and work that is done with the result goes on in spite of it.
pub(super) fn is_handed_on(function: NodeRef<'_>, exit: NodeRef<'_>, state: &State) -> bool {
    let works = || exit.descendants().any(|it| it.is(Kind::Call) && is_work(it));
    !state.heed.is_tested || !(function.has(Flags::FALLIBLE) || works())
}

/// Logging is no work, and neither is cleaning up, or wrapping a result.
fn is_work(code: Node<'_>) -> bool {
    use Meaning::{Absent, Error, IsAbsent, IsError, IsPresent, IsSuccess, Logs, Present, Success};
    let wraps = matches!(
        call::meaning(code),
        Some(Success | Error | Present | Absent | IsSuccess | IsError | IsPresent | IsAbsent)
    );
    let is_cleanup = |each: Node<'_>| each.parent().and_then(ast::Try::cast).and_then(ast::Try::finally) == Some(each);
    !wraps && !code.lineage().any(|each| call::meaning(each) == Some(Logs) || is_cleanup(each))
}

/// A helper that has no failure to report, and that skips its own work when the result fails, has dealt with that.
pub(super) fn settle_in_helper(outcomes: &mut [State]) {
    let has_own_work = passes(outcomes).any(|passed| passed.heed.work.is_some());
    let has_stopped = |state: &State| {
        let tells_its_caller = matches!(state.result.truth, Truth::False | Truth::No);
        has_own_work && state.is_success() && state.heed.has_failed() && !tells_its_caller && !goes_on(state, outcomes)
    };
    let stopped = Vec::from_iter(outcomes.iter().map(has_stopped));
    for (state, _) in outcomes.iter_mut().zip(stopped).filter(|(state, stopped)| *stopped && state.heed.is_tested) {
        state.heed = Heed::default();
    }
}

/// Whether one of a function's `outcomes` is a success in which a failed result has stopped nothing.
pub(super) fn goes_on(outcome: &State, outcomes: &[State]) -> bool {
    let (heed, passes) = (outcome.heed, || passes(outcomes));
    if !heed.has_failed() || !heed.is_tested {
        return false;
    }
    let ends_alike = |passed: &State| {
        (passed.leaving, passed.result.truth, passed.heed.work) == (outcome.leaving, outcome.result.truth, heed.work)
    };
    // A handler may repeat what a pass does, or answer as one does.
    let is_repeated =
        |passed: &State| passed.heed.work.zip(heed.work).is_some_and(|(a, b)| a.fingerprint == b.fingerprint);
    if heed.has_thrown && (outcome.result.truth == Truth::True || passes().any(is_repeated)) {
        return true;
    }
    let passes_do_nothing = passes().all(|passed| passed.heed.work.is_none());
    let is_turned_round = || {
        let leaves_earlier = |passed: &State| match (passed.leaving, outcome.leaving) {
            (Leaving::Returned(early), Leaving::Returned(late)) => early < late,
            _ => false,
        };
        let claims_success = matches!(outcome.result.truth, Truth::Ok(_)) && heed.work.is_some();
        passes().next().is_none() || (claims_success && passes_do_nothing && passes().all(leaves_earlier))
    };
    (passes().any(ends_alike) && (heed.work.is_some() || passes_do_nothing)) || (heed.is_oriented && is_turned_round())
}

/// The successful outcomes in which the result passed, or may have, and nothing went wrong afterwards.
fn passes(outcomes: &[State]) -> impl Iterator<Item = &State> {
    outcomes.iter().filter(|state| {
        state.is_success() && !state.heed.has_failed() && !state.heed.has_thrown && !state.facts.is_empty()
    })
}
