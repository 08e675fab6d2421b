//! What a function's surviving effects had before a change and have no longer, and which of its steps are gone.
//!
//! Two [verbatim summaries](Focus::verbatim) are loaded into one space, and their effects and tests are paired. The
//! comparison runs in both directions: what the new version has and the old one lacks is a gain, and a gain may
//! stand in for a loss. This module states facts. Which of them deserve a warning is for its readers to judge.

mod conditions;
mod defusals;
mod elsewhere;
mod helpers;
mod order;
mod places;
mod regions;
mod side;
mod steps;
mod subject;
mod values;

use std::collections::BTreeSet;

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::summary::{Focus, Origin, TooComplex};
use uphold_semantic::symbolic::{Space, TermId};
use uphold_semantic::{View, queries};
use uphold_syntax::{Kind, Node, ast};

pub use elsewhere::{Elsewhere, Move};
pub use places::{Edit, edits, may_lose};
pub use values::is_query;

use self::places::Places;
use self::side::Side;
use self::subject::{Subject, Went};

/// A function or a module, in one state.
#[derive(Clone, Copy)]
pub struct Version<'v, 'a> {
    pub view: &'v View<'a>,
    pub unit: NodeRef<'a>,
}

/// Something that one version has, and the other lacks.
#[derive(Debug, Clone)]
pub struct Difference<'a> {
    pub what: What,
    /// The code itself, which may lie in a helper.
    pub code: NodeRef<'a>,
    /// The same, or the function's own call of that helper.
    pub site: NodeRef<'a>,
    /// For a test, the branch that it decides. For a part of a value, what takes that value. Otherwise the code.
    pub whole: NodeRef<'a>,
    /// In the other version: the effect that is there without it.
    pub effect: Option<NodeRef<'a>>,
    /// In the other version: the code that takes its place, or that defeats it.
    pub successor: Option<NodeRef<'a>>,
    /// The edit that it belongs to. Differences with one place have one cause.
    pub place: Option<usize>,
    /// For a test: whether the one in its place lets through all that it did, and more.
    pub is_weakened: bool,
    /// The value that something was applied to.
    input: Option<TermId>,
    subject: Subject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum What {
    /// A test that had to pass, or with `is_partial` a part of one. Its successor asks about the same values.
    Test {
        otherwise: Otherwise,
        is_partial: bool,
        asks: Question,
    },
    /// A test or a check that is still made, and lets through what it used to stop.
    Defused(Defusal),
    /// A call that was applied to a value, or a step of a chain.
    Applied,
    /// An argument, an entry, or a clause of a query's text.
    Operand,
    /// The same, where another has taken its place.
    Replaced,
    /// A step's argument as it arrived: something is now applied to it first.
    Altered,
    /// A block that holds something, or a call that runs a callback.
    Region,
    /// A `try` with a handler.
    Handler,
    /// A step that ran on every way out.
    Cleanup,
    Await,
    /// A decorator, a base class, an injected parameter or the like.
    Annotation,
    /// A call or a write that was made only for its effect.
    Step,
    /// A step that is still there, and no longer runs whenever the one before it does.
    Skipped,
    /// A call that gave a value. Only gains have these.
    Call,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Whether a value is there. `is_read` says that the new version reads a member of it.
    Presence {
        is_read: bool,
    },
    /// Whether a collection has something.
    Membership,
    Other,
}

/// What became of the work when a test did not pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Otherwise {
    Fails,
    /// The function or the turn of a loop ended early.
    Leaves,
    /// It was passed over.
    Skips,
    /// It got another value.
    Corrects,
    /// Other work was done.
    Chooses,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Defusal {
    Inverted,
    /// Its outcome decides nothing.
    Unheeded(Otherwise),
    Late,
    Caught,
    Bypassed,
}

#[derive(Debug, Clone)]
pub struct Loss<'a> {
    pub lost: Difference<'a>,
    /// The gains that are in its place, or are about the same values.
    pub stand_ins: Vec<Difference<'a>>,
    /// How many effects its edit took away, besides those in the branches of a lost test.
    pub extent: usize,
    /// How many it took away in those branches.
    pub branch_size: usize,
    /// Whether it was about a variable that went too, with its other uses.
    pub is_moot: bool,
}

impl<'a> Loss<'a> {
    pub fn alone(lost: Difference<'a>) -> Self {
        Loss { lost, stand_ins: Vec::new(), extent: 0, branch_size: 0, is_moot: false }
    }
}

#[derive(Debug, Default)]
pub struct Changes<'a> {
    /// Without what is restated, and what went together with the parameter that it was about.
    pub losses: Vec<Loss<'a>>,
    pub gains: Vec<Difference<'a>>,
    /// Whether so many calls and writes are gone that this is hardly the same function.
    pub is_rewritten: bool,
    /// The sites of the calls and writes that are gone.
    gone: Vec<NodeRef<'a>>,
    /// The tests that have a successor. These are no reason to read helpers.
    reworded: Vec<Loss<'a>>,
}

/// Helpers are read only when something seems to be lost, and only those that just one version calls.
pub fn compare<'a>(old: Version<'_, 'a>, new: Version<'_, 'a>) -> Result<Changes<'a>, TooComplex> {
    let places = Places::between(old.unit, new.unit);
    let shallow = changes(old, new, &places, BTreeSet::new())?;
    let names = if shallow.losses.is_empty() && !helpers::is_one_swapped(&shallow) {
        BTreeSet::new()
    } else {
        helpers::to_follow(old, new)
    };
    let deep = (!names.is_empty()).then(|| changes(old, new, &places, names).ok()).flatten();
    let mut changes = match deep {
        Some(deep) => helpers::confirmed(shallow, deep),
        None => shallow,
    };
    changes.losses.append(&mut changes.reworded);
    Ok(changes)
}

fn changes<'a>(
    old: Version<'_, 'a>,
    new: Version<'_, 'a>,
    places: &Places,
    helpers: BTreeSet<SmolStr>,
) -> Result<Changes<'a>, TooComplex> {
    let space = &mut Space::default();
    let (old, new) = &side::load(space, old, new, places, &Focus::verbatim(helpers))?;
    let lost = Comparison { space, old, new, places, is_forward: true }.differences();
    let gains = Comparison { space, old: new, new: old, places: &places.reversed(), is_forward: false }.differences();
    let weigh = |mut lost: Difference<'a>| {
        let stand_ins = Vec::from_iter(gains.iter().filter(|gain| lost.may_be_replaced_by(gain, space)).cloned());
        let is_restated = stand_ins.iter().any(|gain| lost.is_restated_by(gain));
        if lost.is_a_refusal() && (is_restated || lost.is_weakened) {
            lost.successor = stand_ins.iter().find(|it| it.is_a_test() && it.place == lost.place).map(|it| it.code);
        }
        let is_restated = is_restated && !lost.is_reworded();
        let gone = old.gone().map(|effect| old.site(effect)).filter(|site| places.of(*site) == lost.place);
        let is_in_a_branch = |site: &NodeRef<'a>| lost.is_a_test() && lost.whole.contains(site.node);
        let (inside, outside): (Vec<_>, Vec<_>) = gone.partition(is_in_a_branch);
        let went = subject::went_too(&lost, old, new, places);
        let (extent, branch_size, is_moot) = (outside.len(), inside.len(), went.is_some());
        // A query needs its predicate whether or not the function is still told whose rows to read.
        let is_void = went == Some(Went::Parameter) && !is_in_a_query(&lost);
        (!is_restated && !is_void).then_some(Loss { lost, stand_ins, extent, branch_size, is_moot })
    };
    // A test that stood under one of a parameter goes with that parameter.
    let served_a_parameter = |it: &&Difference<'a>| {
        it.is_a_test() && it.whole.is(Kind::If) && subject::went_too(it, old, new, places) == Some(Went::Parameter)
    };
    let branches = Vec::from_iter(lost.iter().filter(served_a_parameter).map(|it| it.whole));
    let is_inside = |it: &Difference<'a>| {
        branches.iter().any(|branch| branch.file == it.site.file && branch.contains(it.site.node))
    };
    let losses = lost.into_iter().filter(|it| !(it.is_a_test() && is_inside(it))).filter_map(weigh);
    let (reworded, losses) = losses.partition(|it: &Loss<'a>| it.lost.is_reworded());
    let (is_rewritten, gone) = (old.is_rewritten(), old.gone().map(|effect| old.site(effect)).collect());
    if space.formulas.is_spent() {
        Err(TooComplex)
    } else {
        Ok(Changes { losses, gains, is_rewritten, gone, reworded })
    }
}

/// Whether an operand or a step of a chain picks the rows of a query.
fn is_in_a_query(lost: &Difference<'_>) -> bool {
    let narrows =
        |code: Node<'_>| queries::link_of(code).is_some_and(|it| it.narrows) || ast::key_text(code) == Some("where");
    matches!(lost.what, What::Operand | What::Applied) && lost.code.lineage().take(3).any(narrows)
}

/// Two versions in one space. Backwards, `old` is the new version.
struct Comparison<'c, 'a> {
    space: &'c mut Space,
    old: &'c Side<'c, 'a>,
    new: &'c Side<'c, 'a>,
    places: &'c Places,
    is_forward: bool,
}

impl<'a> Comparison<'_, 'a> {
    fn differences(&mut self) -> Vec<Difference<'a>> {
        let mut found = [self.lost_tests(), self.lost_values(), self.lost_regions(), self.lost_steps()].concat();
        if self.is_forward {
            found.extend([self.defused_tests(), self.defused_steps()].concat());
        }
        // Code that no edit touched differs only because of what comes before it.
        let needs_an_edit =
            |what| matches!(what, What::Test { .. } | What::Applied | What::Operand | What::Replaced | What::Call);
        found.retain(|it| it.place.is_some() || !needs_an_edit(it.what));
        found
    }

    /// A difference at some code of `old`, which is about some terms.
    fn difference(&self, what: What, origin: Origin, about: &[TermId]) -> Difference<'a> {
        let (code, site) = (self.old.view.code(origin.code), self.old.view.code(origin.site));
        let (place, subject) = (self.places.of(site), Subject::of(self.space, about));
        Difference { what, site, place, subject, ..Difference::of_step(code) }
    }
}

impl<'a> Difference<'a> {
    /// A step that is known by its code alone, such as a function that others ran.
    pub fn of_step(code: NodeRef<'a>) -> Self {
        let (effect, successor, place, is_weakened, input, subject) = Default::default();
        let (what, site, whole) = (What::Step, code, code);
        Difference { what, code, site, whole, effect, successor, place, is_weakened, input, subject }
    }

    pub fn of_substitution(before: NodeRef<'a>, after: NodeRef<'a>, place: usize) -> Self {
        let (effect, successor, place) = (Some(after), Some(after), Some(place));
        Difference { what: What::Replaced, effect, successor, place, ..Difference::of_step(before) }
    }

    /// Whether it is a test that ended the work.
    pub fn is_a_refusal(&self) -> bool {
        matches!(self.what, What::Test { otherwise: Otherwise::Fails | Otherwise::Leaves, .. })
    }

    pub fn is_reworded(&self) -> bool {
        self.is_a_refusal() && self.successor.is_some()
    }

    pub fn is_in_a_helper(&self) -> bool {
        self.code != self.site
    }

    pub fn is_a_test(&self) -> bool {
        matches!(self.what, What::Test { .. }) || (matches!(self.what, What::Defused(_)) && self.successor.is_none())
    }

    fn may_be_replaced_by(&self, gain: &Difference<'_>, space: &Space) -> bool {
        match (self.what, self.input, gain.input) {
            (What::Await, ..) => false,
            (_, Some(own), Some(theirs)) => {
                side::resembles(space, own, theirs, 1) || self.subject.is_within(&gain.subject)
            }
            (What::Applied, ..) if gain.what == What::Call => self.subject.is_within(&gain.subject),
            (What::Test { .. }, ..) if gain.what == What::Call => {
                self.place == gain.place || self.subject.is_within(&gain.subject)
            }
            // It has taken the place of something else.
            _ if gain.what == What::Replaced && self.successor.is_none() => self.subject.is_within(&gain.subject),
            _ => (self.place.is_some() && self.place == gain.place) || self.subject.touches(&gain.subject),
        }
    }

    /// Whether a call's name is only a part of this one's, as `create` is of `get_or_create`.
    fn is_shortened_to(&self, gain: &Difference<'_>) -> bool {
        let names = values::name_of(self.code).zip(values::name_of(gain.code));
        let is_a_part =
            |(own, theirs): (&str, &str)| own != theirs && own.to_lowercase().contains(&theirs.to_lowercase());
        self.code.is(Kind::Call) && gain.code.is(Kind::Call) && names.is_some_and(is_a_part)
    }

    fn is_restated_by(&self, gain: &Difference<'_>) -> bool {
        let is_a_test = |what| matches!(what, What::Test { .. });
        // The branch is still there, under another condition.
        let is_rewritten = is_a_test(self.what) && is_a_test(gain.what) && self.place == gain.place;
        let is_weaker = matches!(
            (self.what, gain.what),
            (
                What::Test { asks: Question::Other | Question::Membership, .. },
                What::Test { asks: Question::Presence { .. }, .. }
            )
        ) && !self.subject.is_within(&gain.subject);
        match self.what {
            What::Defused(_) | What::Altered | What::Skipped => false,
            What::Replaced | What::Annotation if self.successor.is_some() => false,
            What::Step if self.is_shortened_to(gain) => false,
            _ => {
                (is_rewritten && !is_weaker && self.subject.touches(&gain.subject))
                    || self.subject.is_within(&gain.subject)
            }
        }
    }
}
