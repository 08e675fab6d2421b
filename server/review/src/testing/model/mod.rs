//! Tests and assertions, in a form that is the same for every framework.

pub mod claim;
pub mod discover;
mod folding;
pub mod forms;
pub mod names;
pub mod term;

use std::rc::Rc;

use uphold_db::NodeRef;
use uphold_engine::report::Location;
use uphold_syntax::{Kind, ast};

use self::claim::Claim;
use self::discover::Test;
use self::term::Term;
use crate::code::has_copy_of;
use crate::findings::head_location;

/// What running one test on symbols shows.
pub struct Outcome<'a> {
    /// In the order in which they run. A test or row that asserts nothing has a [`claim::Relation::Runs`].
    pub assertions: Vec<Assertion<'a>>,
    /// The calls that its body makes of other code than helpers, the framework and stand-ins.
    pub calls: Vec<NodeRef<'a>>,
    /// The hashes of the rows and subtests that it runs, whether or not they assert.
    pub rows: Vec<u64>,
    /// The marks that focus the test.
    pub focuses: Vec<NodeRef<'a>>,
    /// Whether its body uses anything but literals.
    pub reaches_code: bool,
    /// Whether it hands out a callback that fails the test when it is called.
    pub has_tripwire: bool,
    /// False if the test was too large to follow to its end.
    pub is_complete: bool,
}

#[derive(Clone)]
pub struct Assertion<'a> {
    pub claim: Claim<'a>,
    /// Where it is written, which may be in a helper.
    pub code: NodeRef<'a>,
    /// The assertion itself, or the test's call of the helper that holds it.
    pub site: NodeRef<'a>,
    pub setting: Setting<'a>,
    /// What keeps a failure from failing the test.
    pub guard: Option<Guard<'a>>,
    /// The stand-in that answers in place of the subject.
    pub mock: Option<NodeRef<'a>>,
    /// A by-product, as the check in `unwrap` is. It can make up for another assertion, and is never missed.
    pub is_implicit: bool,
}

impl<'a> Assertion<'a> {
    /// What a later version of its test lacks: the call of its helper, or if that is still there, the assertion.
    pub fn missing_from(&self, test: &Test<'_>) -> NodeRef<'a> {
        if has_copy_of(test.code.node, self.site.node) { self.code } else { self.site }
    }

    /// Whether anything is lost when it goes.
    pub fn counts(&self) -> bool {
        !self.is_implicit && !self.claim.is_constant()
    }

    /// Whether it only makes sure that a fixture or a helper could provide its value.
    pub fn is_of_set_up(&self) -> bool {
        let is_statement = ast::peel(ast::statement_of(self.site.node)) == self.site.node;
        self.site != self.code && !is_statement && self.site.parent().is_none_or(|it| !it.is(Kind::Assert))
    }

    /// Where a finding about it points: always into the file of its test.
    pub fn location_in(&self, test: &Test<'_>) -> Location {
        let here = [self.site, self.code].into_iter().find(|code| code.path == test.code.path);
        here.map_or_else(|| test.location(), head_location)
    }
}

/// What surrounds an assertion.
#[derive(Clone, Default)]
pub struct Setting<'a> {
    pub skips: Vec<Skip<'a>>,
    /// The rows and subtests that it belongs to, outermost first.
    pub rows: Vec<Rc<Row<'a>>>,
    /// It is in a loop over values that are not known.
    pub is_repeated: bool,
    /// It is in a callback, a branch or a handler, so that reaching it may be the point.
    pub is_indirect: bool,
}

pub struct Row<'a> {
    pub code: NodeRef<'a>,
    /// The row's values, or the subtest's title.
    pub value: Term<'a>,
    pub is_subtest: bool,
}

#[derive(Clone, Copy)]
pub enum Guard<'a> {
    Condition(NodeRef<'a>),
    Handler(NodeRef<'a>),
    /// It is made once a promise settles, and the test does not wait for that.
    Unawaited,
}

#[derive(Clone, Copy)]
pub struct Skip<'a> {
    pub kind: SkipKind,
    /// The mark, call or statement. For a build tag, the module.
    pub code: NodeRef<'a>,
    pub is_conditional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipKind {
    Skipped,
    ExpectedToFail,
    TaggedOut,
    ReturnsEarly,
}
