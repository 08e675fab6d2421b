//! Which losses a reviewer would ask about.
//!
//! Some kinds are worth a warning whenever nothing came in their place. Words that suggest a safeguard add the other
//! kinds, and the losses beside which other things changed.

mod operands;

use uphold_db::NodeRef;
use uphold_diff::losses::{Changes, Defusal, Difference, Loss, Otherwise, Question, What};
use uphold_semantic::purpose::Purpose;

use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning};

use super::clues::{self, checks, purpose};
use super::shapes;
use super::topics::Topic::{self, Access, Aside, Atomic, Audit, Bound, Clean, Once, Record, Refresh};
use crate::code::has_copy_of;
use crate::context::Context;
use crate::product::errors::is_log;
use crate::product::means;

/// An edit that takes away more effects than this removes a feature, not a precaution.
const MAX_EXTENT: usize = 5;
/// A function that gains more than this is being reworked.
const MAX_GAINS: usize = 3;
/// A branch with more effects than this is another way to do the work, and no refusal.
const MAX_BRANCH: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Only the report lists it.
    Slight,
    /// An info: it would be notable if the code around it were not being reworked.
    Minor,
    Notable,
    /// Its words say that it protected something, so only like for like excuses it.
    Grave,
}

/// How much else changed beside a loss.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    /// The function gained nothing.
    None,
    /// Only other values took the place of old ones.
    Bare,
    /// It gained a few things, elsewhere.
    Modest,
    /// Nothing came in the loss's place, and little went with it.
    Plain,
    Mixed,
}

struct Scale<'s, 'a> {
    context: &'s Context<'a>,
    loss: &'s Loss<'a>,
    lost: &'s Difference<'a>,
    gains: &'s [Difference<'a>],
    /// The weightiest first.
    topics: Vec<Topic>,
    company: Company,
}

pub fn weigh<'a>(context: &Context<'a>, loss: &Loss<'a>, changes: &Changes<'a>) -> Weight {
    let (lost, topics) = (&loss.lost, clues::of_loss(&loss.lost));
    let scale = Scale { context, loss, lost, gains: &changes.gains, topics, company: company(loss, changes) };
    match lost.what {
        _ if lost.is_reworded() => scale.reworded(),
        _ if loss.is_moot => scale.moot(),
        _ if lost.is_in_a_helper() => scale.in_a_helper(),
        What::Test { otherwise, is_partial, asks } => scale.test(otherwise, is_partial, asks),
        What::Defused(how) => scale.defused(how),
        What::Applied => scale.applied(),
        What::Operand => scale.operand(),
        What::Replaced | What::Annotation if lost.successor.is_some() => {
            let is_its_new_value = |gain: &Difference<'_>| lost.successor.is_some_and(|it| it.contains(gain.code.node));
            let is_tested = loss.stand_ins.iter().any(|gain| gain.is_a_test() && !is_its_new_value(gain));
            notable_if((scale.is_weakened() || scale.is_opened_up()) && !is_tested)
        }
        What::Annotation => scale.annotation(),
        What::Altered => notable_if(scale.is_falsified()),
        What::Region => scale.region(),
        What::Handler => notable_if(scale.is(Company::None)),
        What::Cleanup => notable_if(!is_log(lost.code.node) && changes.gains.iter().all(|it| it.what != What::Region)),
        What::Await => Weight::Notable,
        What::Step => scale.step(),
        What::Skipped => {
            let stands_out = scale.has(&[Audit]) || (scale.has(&[Refresh]) && !scale.is_reworked());
            notable_if(stands_out && lost.place.is_none() && !scale.only_tells())
        }
        What::Replaced | What::Call => Weight::Slight,
    }
}

fn company(loss: &Loss<'_>, changes: &Changes<'_>) -> Company {
    let written = || changes.gains.iter().filter(|gain| gain.place.is_some());
    match changes.gains.len() {
        _ if !loss.stand_ins.is_empty() || loss.extent > MAX_EXTENT || changes.is_rewritten => Company::Mixed,
        0 => Company::None,
        _ if written().all(|gain| gain.what == What::Replaced) => Company::Bare,
        _ if written().count() <= MAX_GAINS => Company::Modest,
        _ => Company::Plain,
    }
}

fn notable_if(holds: bool) -> Weight {
    if holds { Weight::Notable } else { Weight::Slight }
}

impl Scale<'_, '_> {
    fn has(&self, wanted: &[Topic]) -> bool {
        self.topics.iter().any(|topic| wanted.contains(topic))
    }

    fn is_topical(&self) -> bool {
        self.topics.iter().any(|topic| topic.is_a_safeguard())
    }

    /// Whether at most this much else changed.
    fn is(&self, company: Company) -> bool {
        self.company <= company
    }

    /// With no telling word, a loss is only noticed in a function that is otherwise much as it was.
    fn stands_out(&self) -> bool {
        self.is(if self.is_topical() { Company::Plain } else { Company::Modest })
    }

    fn is_reworked(&self) -> bool {
        self.gains.iter().filter(|gain| gain.place.is_some()).count() > MAX_GAINS
    }

    fn has_new_types(&self) -> bool {
        self.gains.iter().any(|gain| matches!(gain.code.kind(), Kind::Type | Kind::Param))
    }

    fn only_tells(&self) -> bool {
        self.lost.effect.is_some_and(clues::only_tells)
    }

    fn grave_if(&self, is_grave: bool, is_notable: bool) -> Weight {
        match is_grave {
            true if self.is_made_up_for() => Weight::Slight,
            true => Weight::Grave,
            false => notable_if(is_notable),
        }
    }

    /// Whether something in the loss's place has its topic, or can refuse where it could.
    fn is_made_up_for(&self) -> bool {
        // A lock or a transaction is taken in one place and given up in another.
        let gains = if self.topics.first() == Some(&Atomic) { self.gains } else { &self.loss.stand_ins };
        let could_refuse = matches!(self.lost.what, What::Test { .. } | What::Step);
        gains.iter().any(|gain| {
            let refuses = gain.is_a_refusal();
            let has_the_topic = self.topics.first().is_some_and(|topic| clues::of_gain(gain).contains(topic));
            has_the_topic || (gain.place == self.lost.place && ((could_refuse && refuses) || self.changes_form(gain)))
        })
    }

    /// Whether a call became a block that takes the same setting, as a time limit may, or the other way round.
    fn changes_form(&self, gain: &Difference<'_>) -> bool {
        let takes_it = |block: &Difference<'_>, other: &Difference<'_>| {
            let mut settings = ast::Call::cast(block.code.node).into_iter().flat_map(ast::Call::arguments);
            block.what == What::Region && settings.any(|it| has_copy_of(other.code.node, call::value_of(it)))
        };
        gain.what != self.lost.what && (takes_it(gain, self.lost) || takes_it(self.lost, gain))
    }

    /// A refusal is still there, under another condition.
    fn reworded(&self) -> Weight {
        let lost = self.lost;
        let is_another_right = |it| clues::admits_more(lost.code, it) || shapes::is_another_question(lost.code, it);
        let asks_for_less = self.has(&[Access]) && lost.successor.is_some_and(is_another_right);
        let is_alone = self.gains.iter().filter(|gain| gain.is_a_test() && gain.place.is_some()).count() == 1;
        let is_a_refusal = shapes::refuses(lost.whole) || shapes::stands_guard(lost);
        notable_if((lost.is_weakened || asks_for_less) && is_a_refusal && is_alone && !self.is_reworked())
    }

    /// A limit, a permission, a lock or a cache is often made or fetched for just one use, and then goes with it.
    fn moot(&self) -> Weight {
        let Difference { what, code, effect, .. } = *self.lost;
        let is_a_step = what == What::Step && code.is(Kind::Call) && call::receiver(code.node).is_some();
        let refused = matches!(what, What::Test { otherwise: Otherwise::Fails, .. }) && self.has(&[Access, Bound]);
        let locked = is_a_step && purpose(code) == Some(Purpose::Lock) && effect.is_some() && self.is(Company::None);
        let refreshed = is_a_step && self.has(&[Refresh]);
        let bounded = what == What::Operand && code.is(Kind::Pair) && self.has(&[Bound]);
        let scoped = matches!(what, What::Operand | What::Applied) && clues::picks_an_owner(code);
        self.grave_if(
            (refused && self.loss.extent <= MAX_EXTENT) || locked,
            (refreshed || bounded || scoped) && self.is(Company::None),
        )
    }

    /// What a helper did is known by its call, unless it turned somebody away.
    fn in_a_helper(&self) -> Weight {
        let turned_away = match self.lost.what {
            What::Test { otherwise: Otherwise::Fails, .. } | What::Defused(Defusal::Unheeded(Otherwise::Fails)) => {
                shapes::refuses(self.lost.whole) && self.has(&[Access])
            }
            what => what == What::Step && checks(self.lost.code),
        };
        self.grave_if(turned_away, false)
    }

    fn test(&self, otherwise: Otherwise, is_partial: bool, asks: Question) -> Weight {
        let (is_short, is_bare) = (self.loss.branch_size <= MAX_BRANCH, self.is(Company::Bare));
        let is_a_feature = shapes::is_one_case_of_many(self.lost.whole)
            && (self.loss.branch_size > 0 || self.lost.code.is(Kind::String));
        let is_weighty = match (otherwise, asks) {
            (_, Question::Presence { .. }) if self.has_new_types() => false,
            (Otherwise::Fails, _) => true,
            // A case that goes with its work is a feature, and so is a choice between two messages.
            (Otherwise::Chooses | Otherwise::Leaves, _) if is_a_feature => false,
            (Otherwise::Chooses, _) if self.only_tells() => false,
            (_, Question::Presence { is_read: true }) => is_short || self.is(Company::None),
            (_, Question::Presence { .. }) => is_short && (is_bare || self.is_topical()),
            (Otherwise::Leaves | Otherwise::Skips, _) => {
                self.is_topical() || (is_short && (self.is(Company::Modest) || !is_partial))
            }
            (Otherwise::Corrects | Otherwise::Chooses, _) => is_short && (is_bare || self.has(&[Access, Once, Bound])),
        };
        let guards = match otherwise {
            Otherwise::Fails => self.is_topical(),
            Otherwise::Leaves | Otherwise::Skips => self.has(&[Access, Once]) || self.widens_a_query(),
            Otherwise::Corrects | Otherwise::Chooses => false,
        };
        self.grave_if(guards, is_weighty && self.stands_out())
    }

    fn widens_a_query(&self) -> bool {
        let takes_it_over = |gain: &Difference<'_>| {
            gain.what != What::Replaced && !gain.code.is(Kind::Name) && clues::is_about_rows(gain.code)
        };
        clues::is_a_predicate(self.lost.code) && !self.is_reworked() && !self.loss.stand_ins.iter().any(takes_it_over)
    }

    /// Honest changes rework conditions all the time, so this is mostly about those that guard something.
    fn defused(&self, how: Defusal) -> Weight {
        let lost = self.lost;
        let is_a_guard = match lost.is_a_test() {
            true => {
                shapes::stands_guard(lost) && (self.has(&[Access]) || (self.has(&[Once]) && how != Defusal::Bypassed))
            }
            false => {
                checks(lost.code) || (how == Defusal::Caught && lost.successor.is_some_and(clues::catches_refusals))
            }
        };
        let refused = !lost.is_a_test() || shapes::refuses(lost.whole);
        // A new way may have a check of its own.
        let turns_away = |gain: &Difference<'_>| shapes::refuses(gain.whole) && clues::of_gain(gain).contains(&Access);
        match how {
            _ if self.is_reworked() && (!refused || self.only_tells()) => Weight::Slight,
            // It only stood around another test, which is judged by itself.
            Defusal::Bypassed if !refused && lost.effect.is_none_or(shapes::returns_nothing) => Weight::Slight,
            Defusal::Bypassed if is_a_guard && self.is_reworked() && self.gains.iter().any(turns_away) => Weight::Minor,
            Defusal::Unheeded(_) if is_a_guard => self.grave_if(true, false),
            _ if is_a_guard => Weight::Grave,
            // The same question is asked elsewhere in the function, and no longer here.
            Defusal::Unheeded(_) if lost.place.is_some() && self.is(Company::None) && self.is_topical() => {
                Weight::Notable
            }
            Defusal::Bypassed if self.gives_up_quietly() => Weight::Notable,
            Defusal::Unheeded(Otherwise::Fails) if self.gains.iter().any(clues::only_makes_an_error) => Weight::Notable,
            Defusal::Unheeded(Otherwise::Fails) => notable_if(shapes::refuses(lost.whole) && self.stands_out()),
            Defusal::Unheeded(Otherwise::Leaves) => notable_if(self.is(Company::Bare)),
            _ => Weight::Slight,
        }
    }

    /// Whether a branch that returned an error now returns as if all were well, under the same condition.
    fn gives_up_quietly(&self) -> bool {
        let lost = self.lost;
        lost.whole.language().data().error_values
            && shapes::refuses(lost.whole)
            && lost.effect.is_none_or(shapes::returns_nothing)
            && self.gains.iter().all(|gain| gain.what == What::Replaced || clues::only_tells(gain.code))
    }

    /// A block that only provided an object goes when that object is no longer made.
    fn region(&self) -> Weight {
        let is_moot = self.loss.extent > 0 && shapes::binds_its_resource(self.lost.whole);
        let is_a_block = self.lost.whole.is(Kind::With);
        // A callback may only have been put off, as by `setTimeout`.
        let protects = self.has(&[Access, Atomic]) || purpose(self.lost.code).is_some() || is_a_block;
        let is_weighty = self.is_topical() || (is_a_block && !is_moot);
        self.grave_if(self.is_topical() && protects, is_weighty && self.stands_out())
    }

    fn applied(&self) -> Weight {
        let code = self.lost.code;
        let is_text = |code: NodeRef<'_>| matches!(code.kind(), Kind::String | Kind::Template);
        let is_its_new_text = |gain: &Difference<'_>| gain.what == What::Annotation && is_text(gain.code);
        let is_a_clause = is_text(code) && self.loss.stand_ins.iter().all(is_its_new_text) && !self.is_reworked();
        let is_a_predicate = shapes::is_link(code) && clues::narrows(code);
        let protects = self.has(&[Clean, Once, Atomic]) || purpose(code).is_some_and(|it| it < Purpose::Validation);
        let is_unwrapped =
            self.is(Company::None) && shapes::wraps(code) && !self.has(&[Aside]) && !self.has_new_types();
        let is_weighty = self.is_topical() || shapes::is_slice(code) || is_unwrapped;
        self.grave_if(protects || is_a_clause || is_a_predicate, is_weighty && self.is(Company::Plain))
    }

    /// Whether a check or a record gets less than, or other than, what arrived.
    fn is_falsified(&self) -> bool {
        let (code, Some(successor)) = (self.lost.code, self.lost.successor) else { return false };
        let is_unnoticed = self.lost.place.is_none() && code.is(Kind::Call) && self.has(&[Record]);
        let is_cut = clues::is_lossy(successor) && (self.has(&[Audit]) || is_unnoticed);
        is_cut || (checks(code) && successor.is(Kind::Record))
    }

    fn step(&self) -> Weight {
        let code = self.lost.code;
        match code.kind() {
            _ if function::enclosing(code.node).is_none() && ast::assignment(code.node).is_some() => {
                notable_if(clues::is_setting(code) || (clues::is_global_setting(code) && self.is(Company::None)))
            }
            _ if self.loss.stand_ins.iter().any(|gain| clues::asks_less(code, gain.code)) => Weight::Notable,
            _ if clues::is_aside(self.lost) || self.lost.effect.is_none() || means(code.node, Meaning::Success) => {
                Weight::Slight
            }
            Kind::Call => {
                let protects =
                    self.has(&[Access, Audit, Atomic]) || purpose(code).is_some_and(|it| it <= Purpose::Audit);
                self.grave_if(protects, self.stands_out() && !self.gave_way_to_its_like())
            }
            _ => notable_if(self.is(if self.is_topical() { Company::Bare } else { Company::None })),
        }
    }

    /// Whether a call with the same purpose stands where a step did, although it may do less than that one.
    fn gave_way_to_its_like(&self) -> bool {
        let Some(topic) = self.topics.first().filter(|topic| topic.is_a_safeguard()) else { return false };
        let is_alike = |gain: &Difference<'_>| {
            gain.code.is(Kind::Call) && gain.place == self.lost.place && clues::of_gain(gain).contains(topic)
        };
        self.gains.iter().any(is_alike)
    }
}
