//! What the changed functions gained and lost, in a line each.

use rustc_hash::FxHashSet;
use serde::Serialize;
use uphold_db::NodeRef;
use uphold_diff::hunks::removed_code;
use uphold_diff::losses::{Difference, Loss, What};
use uphold_engine::report::Removed;

use super::Symbol;
use crate::context::Context;
use crate::losses::{self, wording};

/// How many lines one function gets for its losses, and for its gains.
const MOST_LINES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Lost,
    Gained,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Behaviour {
    #[serde(flatten)]
    pub function: Symbol,
    pub change: Direction,
    /// One sentence, which starts with the function or the route.
    pub message: String,
    /// Whether a reviewer would ask about it, so that it is a warning too.
    pub notable: bool,
    pub removed: Option<Removed>,
}

/// Notable losses first, then the other losses, then the gains.
pub(super) fn of<'a>(context: &Context<'a>) -> Vec<Behaviour> {
    let mut lines = Vec::from_iter(
        context.alarms().all.iter().map(|alarm| lost(&alarm.loss.lost, alarm.unit, alarm.is_a_warning())),
    );
    losses::with_elsewhere(context, |elsewhere| {
        let left_out = FxHashSet::from_iter(context.alarms().left_out.iter().map(|(_, new)| new.ptr()));
        let edited = context.product().filter_map(|(old, new)| Some((old?, new)));
        for (old, unit) in edited.filter(|(_, new)| !left_out.contains(&new.ptr())) {
            let Ok(changes) = losses::compare(context, old, unit) else { continue };
            let mut places =
                Vec::from_iter(context.alarms().all.iter().filter(|it| it.unit == unit).map(|it| it.loss.lost.place));
            let is_worth_a_line = |loss: &&Loss<'a>| {
                let is_a_fact = loss.stand_ins.is_empty()
                    && !loss.is_moot
                    && !loss.lost.is_in_a_helper()
                    && wording::is_telling(&loss.lost);
                is_a_fact && !places.contains(&loss.lost.place) && {
                    places.push(loss.lost.place);
                    elsewhere.find(&loss.lost, unit).is_none()
                }
            };
            let others = changes.losses.iter().filter(is_worth_a_line).take(MOST_LINES);
            lines.extend(others.map(|loss| lost(&loss.lost, unit, false)));
            lines.extend(gained(changes.gains, unit));
        }
    });
    lines.sort_by(|one, other| {
        (!one.notable, one.change, &one.function).cmp(&(!other.notable, other.change, &other.function))
    });
    lines
}

fn lost<'a>(lost: &Difference<'a>, unit: NodeRef<'a>, notable: bool) -> Behaviour {
    let (message, removed) = (wording::loss(lost, unit), Some(removed_code(losses::shown(lost))));
    Behaviour { function: Symbol::of(unit), change: Direction::Lost, message, notable, removed }
}

/// One line for each edit. A test says more than the steps inside it.
fn gained<'a>(mut gains: Vec<Difference<'a>>, unit: NodeRef<'a>) -> Vec<Behaviour> {
    gains.retain(|gain| gain.place.is_some() && wording::is_telling(gain));
    gains.sort_by_key(|gain| (gain.place, gain.what == What::Step));
    let mut messages = Vec::from_iter(gains.iter().filter_map(|gain| Some((gain, wording::gain(gain, unit)?))));
    messages.dedup_by_key(|(gain, _)| gain.place);
    messages.sort_by_key(|(gain, _)| gain.what == What::Step);
    let line = |(_, message)| Behaviour {
        function: Symbol::of(unit),
        change: Direction::Gained,
        message,
        notable: false,
        removed: None,
    };
    messages.into_iter().take(MOST_LINES).map(line).collect()
}
