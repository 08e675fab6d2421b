//! Runs a test on symbols: tables are unrolled, helpers are followed, and the code under test stays a name.

mod assertions;
mod branches;
mod calls;
mod expressions;
mod fields;
mod handlers;
mod helpers;
mod library;
mod marks;
mod matchers;
mod mocks;
mod runner;
mod statements;
mod surroundings;
mod tables;
mod variables;
mod waits;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_grammars::testing::TestingData;
use uphold_semantic::View;
use uphold_syntax::{Kind, Node};

pub use self::runner::Runner;
use self::variables::Slot;
use super::model::claim::{Claim, Relation, anything};
use super::model::discover::Test;
use super::model::names::data;
use super::model::term::Term;
use super::model::{Assertion, Guard, Outcome, Setting};
use crate::context::is_test_code;

/// A test may take its share of its file's steps, within these bounds, and some more for each node of its own. So the
/// work for a file grows no faster than the file.
const STEPS_OF_A_FILE: usize = 6_000_000;
const FEWEST_STEPS: usize = 20_000;
const MOST_STEPS: usize = 300_000;
const STEPS_OF_A_NODE: usize = 20;
/// Copying or comparing this many parts or letters counts as one step.
const PARTS_OF_A_STEP: usize = 16;
const MAX_NESTING: u32 = 150;

struct Run<'v, 'a> {
    view: &'v View<'a>,
    runner: &'v Runner<'v, 'a>,
    data: &'static TestingData,
    /// What each variable holds, and the region that wrote it.
    values: FxHashMap<Slot<'a>, (Term<'a>, u32)>,
    /// What has been done to each object.
    states: FxHashMap<u64, u64>,
    /// The branch, callback or loop that is running, which may in truth run never or many times. 0 for none.
    region: u32,
    regions: u32,
    frame: Frame,
    /// The helpers that are being followed, each with its call.
    helpers: Vec<(Node<'a>, NodeRef<'a>)>,
    setting: Setting<'a>,
    /// The calls whose results were not used.
    effects: Vec<Term<'a>>,
    /// The names and modules that are replaced by stand-ins.
    mocks: Vec<(SmolStr, NodeRef<'a>)>,
    /// The names of the members that were given product code, which runs even if their object is a stand-in.
    real_members: Vec<&'a str>,
    outcome: Outcome<'a>,
    /// The test's own body has not started yet.
    is_setting_up: bool,
    steps_left: usize,
    nesting: u32,
}

/// Whose statements are running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    Test,
    Helper,
    Callback,
}

pub fn run<'a>(test: &Test<'a>, runner: &Runner<'_, 'a>) -> Outcome<'a> {
    let share = (STEPS_OF_A_FILE / test.siblings.len().max(1)).clamp(FEWEST_STEPS, MOST_STEPS);
    let mut run = Run {
        view: runner.view(),
        runner,
        data: data(test.code.language()),
        values: FxHashMap::default(),
        states: FxHashMap::default(),
        region: 0,
        regions: 0,
        frame: Frame::Test,
        helpers: Vec::new(),
        setting: Setting::default(),
        effects: Vec::new(),
        mocks: Vec::new(),
        real_members: Vec::new(),
        outcome: Outcome {
            assertions: Vec::new(),
            calls: Vec::new(),
            rows: Vec::new(),
            focuses: Vec::new(),
            reaches_code: false,
            has_tripwire: false,
            is_complete: true,
        },
        is_setting_up: true,
        steps_left: share + STEPS_OF_A_NODE * test.code.size() as usize,
        nesting: 0,
    };
    run.whole(test);
    run.outcome
}

impl<'a> Run<'_, 'a> {
    /// Counts a step, and tells whether the test is too large to go on.
    fn is_spent(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.outcome.is_complete &= self.steps_left > 0 && self.nesting < MAX_NESTING;
        !self.outcome.is_complete
    }

    /// Counts the work of a step that handles many parts at once.
    fn charge(&mut self, parts: usize) {
        self.steps_left = self.steps_left.saturating_sub(parts / PARTS_OF_A_STEP);
    }

    fn is_test_code(&self, code: NodeRef<'a>) -> bool {
        let in_test_folder =
            code.path.split('/').rev().skip(1).any(|part| self.data.folders.iter().any(|it| it == part));
        is_test_code(self.runner.context.review.roles, code) || in_test_folder
    }

    /// The number of assertions so far.
    fn asserted(&self) -> usize {
        self.outcome.assertions.len()
    }

    fn has_asserted_since(&self, start: usize) -> bool {
        self.outcome.assertions[start..].iter().any(|assertion| !assertion.is_implicit)
    }

    fn assert(&mut self, claims: Vec<Claim<'a>>, code: NodeRef<'a>) {
        for claim in claims {
            self.charge(claim.subject.size() + claim.expected.size());
            let site = self.helpers.first().map_or(code, |(_, call)| *call);
            let (setting, mock) = (self.setting.clone(), self.mock_of(&claim.subject));
            self.outcome.assertions.push(Assertion {
                claim,
                code,
                site,
                setting,
                guard: None,
                mock,
                is_implicit: false,
            });
        }
    }

    /// Records what keeps the assertions since `start` from failing the test.
    fn guard(&mut self, start: usize, guard: Guard<'a>) {
        for assertion in &mut self.outcome.assertions[start..] {
            assertion.guard.get_or_insert(guard);
        }
    }

    /// Runs a test's body or a row's. If it asserts nothing, it at least runs something.
    fn or_runs(&mut self, code: NodeRef<'a>, body: impl FnOnce(&mut Self)) {
        let (asserted, effects) = (self.asserted(), self.effects.len());
        body(self);
        if !self.has_asserted_since(asserted) {
            let subject = Term::new(Kind::Block, "", self.effects[effects..].to_vec(), code);
            self.assert(vec![Claim::new(Relation::Runs, false, subject, anything(code))], code);
        }
    }

    /// Runs code that may run never or many times.
    fn in_region<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.regions += 1;
        let region = std::mem::replace(&mut self.region, self.regions);
        let was_indirect = std::mem::replace(&mut self.setting.is_indirect, true);
        let result = body(self);
        (self.region, self.setting.is_indirect) = (region, was_indirect);
        result
    }

    /// Runs code whose skips and rows end with it.
    fn in_setting<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let setting = self.setting.clone();
        let result = body(self);
        self.setting = setting;
        result
    }

    fn in_frame<T>(&mut self, frame: Frame, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = body(self);
        self.frame = outer;
        result
    }
}
