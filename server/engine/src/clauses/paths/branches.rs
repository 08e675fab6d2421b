//! Which way a branch goes.

use uphold_db::NodeRef;
use uphold_semantic::cfg::Test;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Meaning};

use super::Walker;
use super::state::{Leaving, Slot, State};
use super::value::Truth;
use super::walk::Frame;

impl<'a> Walker<'_, 'a> {
    /// The ways that a branch can go in a state, each with what that shows.
    pub(super) fn test(&mut self, frame: &mut Frame<'a>, test: Test, mut state: State) -> Vec<(bool, State)> {
        let code = |id| frame.function.at_id(id);
        let (tested, known) = match test {
            Test::Truth(node) => (Some(code(node)), state.value(code(node)).truth.is_true()),
            Test::Failed(node) => {
                (Some(code(node)), state.value(code(node)).truth.succeeded().map(|succeeded| !succeeded))
            }
            Test::Fits { value, pattern } => {
                let held = state.value(code(value));
                (
                    Some(code(value)),
                    held.truth.fits(code(pattern).node).or_else(|| held.constant()?.equals(code(pattern))),
                )
            }
            Test::More => (None, None),
            Test::Built(node) => (None, state.get(Slot::Built(node)).and_then(|known| known.truth.is_true())),
            Test::Deferred(node) => (None, Some(state.get(Slot::Deferred(node)).is_some())),
            Test::Catches(catch) => (None, self.catches(code(catch), &state)),
        };
        if let Some(tested) = tested {
            self.heed_test(tested, known.is_some(), &mut state);
        }
        let outcomes = [true, false].into_iter().filter(|outcome| known.is_none_or(|known| known == *outcome));
        outcomes
            .map(|outcome| {
                let mut state = state.clone();
                match test {
                    Test::Truth(node) => {
                        state.learn(code(node), outcome);
                        // The left side of `a or b` may still become its value.
                        if !code(node).parent().is_some_and(|parent| matches!(parent.kind(), Kind::And | Kind::Or)) {
                            state.discard(code(node).node);
                        }
                    }
                    Test::Fits { value, pattern } => {
                        if outcome && call::meaning(code(pattern).node) == Some(Meaning::Error) {
                            state.refine(code(value), Truth::Err);
                        }
                        self.compared(code(value), code(pattern), outcome, &mut state);
                    }
                    Test::Built(node) => state.set(Slot::Built(node), Truth::from(Some(outcome)).into()),
                    _ => {}
                }
                (outcome, state)
            })
            .collect()
    }

    /// Whether a handler takes what is being thrown, if that can be told.
    fn catches(&self, catch: NodeRef<'a>, state: &State) -> Option<bool> {
        let caught: Vec<&str> =
            ast::Catch::of(catch.node).types().filter_map(|each| ast::last_name(each.children().next()?)).collect();
        let thrown = match state.leaving {
            Leaving::Failed => return Some(false),
            Leaving::Thrown(place) => ast::Throw::cast(self.context.view.code(place).node).and_then(ast::Throw::value),
            _ => None,
        };
        let thrown = thrown.and_then(|value| ast::last_name(ast::Call::cast(value).map_or(value, ast::Call::callee)));
        let takes =
            |name: &&str| Some(*name) == thrown || catch.language().data().catch_all.iter().any(|each| each == name);
        (ast::Catch::of(catch).types().next().is_none() || caught.iter().any(takes)).then_some(true)
    }
}
