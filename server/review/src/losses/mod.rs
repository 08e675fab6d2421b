//! What the changed functions lost, as `guard-removed`, `step-removed` and the report's *Behaviour* tell it.

mod budget;
mod clients;
mod clues;
pub mod exemptions;
pub mod fields;
mod holders;
mod hooks;
mod reworking;
mod shapes;
mod substitutions;
mod topics;
mod weight;
pub mod wording;

use std::cmp::Reverse;

use uphold_db::NodeRef;
use uphold_diff::losses::{self, Changes, Difference, Elsewhere, Loss, Move, Otherwise, Question, Version, What};
use uphold_diff::{FilePair, hunks};
use uphold_engine::report::{Edit, Location};
use uphold_engine::{Finding, Position, Severity};
use uphold_semantic::names::Callee;
use uphold_semantic::summary::TooComplex;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use self::budget::Edited;
pub use self::topics::names_a_safeguard;
use self::weight::{Weight, weigh};
use crate::Check;
use crate::code::last_value;
use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause};
use crate::product::{result_of, subject};
use crate::table::is_showcase;

/// Beyond these, further losses are only places of the last finding.
const MAX_FOR_A_FUNCTION: usize = 2;
const HELP: &str = "Put it back. If the task was to take it away, say so when you hand the change over.";

#[derive(Default)]
pub struct Alarms<'a> {
    pub all: Vec<Alarm<'a>>,
    /// Both versions of each function that got shorter, and was too complex to compare.
    unexamined: Vec<Edited<'a>>,
    /// The functions for which the budget of a very large change did not last.
    pub left_out: Vec<Edited<'a>>,
}

/// A loss that deserves a finding.
pub struct Alarm<'a> {
    pub loss: Loss<'a>,
    /// The new version of the function or module.
    pub unit: NodeRef<'a>,
    weight: Weight,
    rule: &'static str,
}

impl Alarm<'_> {
    pub fn is_a_warning(&self) -> bool {
        self.weight > Weight::Minor
    }
}

pub fn compare<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Result<Changes<'a>, TooComplex> {
    let (old, new) = (Version { view: &context.old, unit: old }, Version { view: &context.new, unit: new });
    losses::compare(old, new)
}

pub fn with_elsewhere<'a, T>(context: &Context<'a>, look: impl FnOnce(&Elsewhere<'_, 'a>) -> T) -> T {
    let units = context.functions.iter().chain(&context.top_levels).filter(|unit| !unit.is_test);
    let units = units.filter_map(|unit| Some((unit.old, unit.new?))).collect();
    look(&Elsewhere::new(context.diff, &context.new, units, &|code| context.is_test(code)))
}

pub fn alarms<'a>(context: &Context<'a>) -> Alarms<'a> {
    with_elsewhere(context, |elsewhere| alarms_given(context, elsewhere))
}

fn alarms_given<'a>(context: &Context<'a>, elsewhere: &Elsewhere<'_, 'a>) -> Alarms<'a> {
    let (compared, left_out) = budget::divide(context);
    let mut alarms = Alarms { left_out, ..Alarms::default() };
    for (old, unit) in compared {
        let changes = compare(context, old, unit).unwrap_or_else(|TooComplex| {
            alarms.unexamined.extend((unit.size() < old.size()).then_some((old, unit)));
            Changes::default()
        });
        let edits = losses::edits(old, unit);
        let weighed = changes.losses.iter().map(|loss| match is_switched_off(context, loss, unit) {
            true => (loss.clone(), Weight::Grave),
            false => (loss.clone(), weigh(context, loss, &changes)),
        });
        let substituted = substitutions::lost(context, (old, unit), &edits).into_iter();
        let weighed = weighed.chain(substituted.map(|loss| (loss, Weight::Notable))).map(|(loss, weight)| {
            let is_minor = match weight {
                Weight::Slight => false,
                _ if is_showcase(old.path) && is_showcase(unit.path) => true,
                _ => weight == Weight::Notable && reworking::explains(&loss.lost, (old, unit), &edits),
            };
            Alarm { rule: rule_of(&loss), loss, unit, weight: if is_minor { Weight::Minor } else { weight } }
        });
        let mut own = Vec::from_iter(weighed.filter(|alarm| alarm.weight > Weight::Slight));
        own.sort_by_key(|Alarm { weight, rule, loss: Loss { lost, .. }, .. }| {
            // A condition that went with all its work is told by that work.
            let was_only_around = matches!(lost.what, What::Test { otherwise: Otherwise::Skips, .. });
            let is_vague = was_only_around && lost.effect.is_none();
            (Reverse(*weight), is_vague, *rule, lost.is_in_a_helper(), lost.what == What::Step)
        });
        // An edit is judged by its weightiest loss. What went with that is excused with it.
        let mut judged = Vec::new();
        for alarm in own {
            let lost = &alarm.loss.lost;
            let cause = (lost.place, lost.place.is_none().then_some(lost.effect));
            if !judged.iter().any(|&(other, site)| other == cause || site == lost.site) {
                judged.push((cause, lost.site));
                let is_quiet = is_excused(elsewhere, &alarm) || is_no_longer_null(context, lost);
                alarms.all.extend((!is_quiet).then_some(alarm));
            }
        }
    }
    let alarm = |(loss, unit)| Alarm { loss, unit, weight: Weight::Notable, rule: "guard-removed" };
    alarms.all.extend(hooks::lost(context).map(alarm));
    alarms
}

fn is_excused<'a>(elsewhere: &Elsewhere<'_, 'a>, alarm: &Alarm<'a>) -> bool {
    let (lost, is_grave) = (&alarm.loss.lost, alarm.weight == Weight::Grave);
    // A safeguard's own helper or constant goes with it, and is not what it was about.
    let stands_guard = || match lost.what {
        What::Test { .. } if lost.is_reworded() => lost.is_weakened,
        What::Test { .. } => {
            let asks_a_helper = lost.code.descendants().any(|it| it.is(Kind::Call));
            (lost.is_a_refusal() && asks_a_helper) || clues::is_topical(lost)
        }
        What::Replaced if lost.successor.is_some_and(|it| clues::asks_less(lost.code, it)) => true,
        What::Step if clues::is_global_setting(lost.code) => true,
        What::Step | What::Applied | What::Operand | What::Replaced => clues::is_topical(lost),
        _ => is_grave,
    };
    match lost.what {
        What::Await | What::Altered | What::Defused(_) => false,
        What::Operand if elsewhere.is_no_longer_taken(lost) => true,
        _ if !stands_guard() && elsewhere.is_retired(lost) => true,
        _ => elsewhere.find(lost, alarm.unit).is_some_and(|to| to == Move::OnEveryPath || !is_grave),
    }
}

/// Whether a test was for the null of a function that the change makes give a value always.
fn is_no_longer_null<'a>(context: &Context<'a>, lost: &Difference<'a>) -> bool {
    if !matches!(lost.what, What::Test { asks: Question::Presence { .. }, .. }) {
        return false;
    }
    let gives_null = |function: NodeRef<'_>| {
        function::returns(function.node)
            .flat_map(|exit| result_of(exit).descendants())
            .any(|it| it.is(Kind::Null) && it.parent().is_some_and(|it| matches!(it.kind(), Kind::Return | Kind::If)))
    };
    let values = lost.code.descendants().map(|it| lost.code.at(it)).map(|it| last_value(it).unwrap_or(it));
    let mut makers = values.filter(|it| it.is(Kind::Call)).flat_map(|call| context.old.likely_targets(call));
    makers.any(|old| {
        let new = context.diff.new_function(old.ptr()).map(|it| context.new.code(it));
        new.is_some_and(|new| gives_null(old) && !gives_null(new))
    })
}

/// Whether a step is still in the text, as a comment or where it cannot run; or is a route whose handler is left over.
fn is_switched_off<'a>(context: &Context<'a>, loss: &Loss<'a>, unit: NodeRef<'a>) -> bool {
    let lost = &loss.lost;
    if lost.what != What::Step || lost.is_in_a_helper() {
        return false;
    }
    let is_orphan = |argument: Node<'a>| {
        let Callee::Function(handler) = context.old.callable(lost.code.at(argument)) else { return false };
        context
            .diff
            .new_function(handler.ptr())
            .is_some_and(|kept| !argument.is(Kind::Function) && context.new.references(kept).is_empty())
    };
    if lost.successor.is_some() {
        return call::arguments(lost.code.node).last().is_some_and(is_orphan);
    }
    let mut copies = unit.descendants().filter(|it| it.fingerprint() == lost.code.fingerprint());
    copies.any(|copy| !context.new.may_run(unit.at(copy))) && context.old.may_run(lost.code) && !clues::is_aside(lost)
}

fn rule_of(loss: &Loss<'_>) -> &'static str {
    let lost = &loss.lost;
    let is_a_step = matches!(lost.what, What::Step | What::Skipped) && !clues::protects(lost);
    if is_a_step { "step-removed" } else { "guard-removed" }
}

pub fn findings(context: &Context<'_>, check: &Check) -> Vec<Finding> {
    let alarms = Vec::from_iter(context.alarms().all.iter().filter(|alarm| alarm.rule == check.name));
    let mut findings = Vec::new();
    for own in alarms.chunk_by(|one, other| one.unit == other.unit) {
        let mut own = own.iter().map(|alarm| (cause(&alarm.loss.lost), finding(context, check, alarm)));
        findings.extend(own.by_ref().take(MAX_FOR_A_FUNCTION));
        let last = findings.pop().map(|(cause, last)| {
            (cause, own.fold(last, |last, (_, other)| last.related(other.location, other.message)))
        });
        findings.extend(last);
    }
    by_cause(findings)
}

/// It is a warning only if some of the code that is gone looks like a guard.
pub fn unexamined<'a>(context: &Context<'a>, check: &Check) -> Vec<Finding> {
    let finding = |&(old, unit): &Edited<'a>, what: &str, help: &str| {
        let is_a_lost_guard = |code: NodeRef<'a>| clues::looks_like_a_guard(code) && context.is_gone(code);
        let severity = if own_code(old).any(is_a_lost_guard) { Severity::Warning } else { Severity::Info };
        let message = format!("{} {what}", subject(unit.node));
        Finding { severity, ..check.unknown(unit.name_location(), message).help(help) }
    };
    let too_complex = context.alarms().unexamined.iter().map(|each| {
        let help = "Compare its two versions by hand, or split it into smaller functions.";
        (0, finding(each, "lost code, and has too many paths to tell what went with it", help))
    });
    let too_many = context.alarms().left_out.iter().map(|each| {
        let help = "Check a part of the change at a time, by naming its paths.";
        (1, finding(each, "was not compared with its old version, because the change is too large", help))
    });
    by_cause(too_complex.chain(too_many))
}

/// The same code, lost in several places, is one cause.
fn cause(lost: &Difference<'_>) -> u64 {
    ast::shape(lost.site.node, lost.site.outline)
}

fn finding<'a>(context: &Context<'a>, check: &Check, alarm: &Alarm<'a>) -> Finding {
    let (lost, unit) = (&alarm.loss.lost, alarm.unit);
    let shown = shown(lost);
    let place = context.diff.where_it_was(shown.file, shown.line());
    let message = wording::loss(lost, unit);
    let finding = match unit.is(Kind::Function) {
        true => check.graded(alarm.is_a_warning(), unit.name_location(), message).related(place, "the change is here"),
        false => check.graded(alarm.is_a_warning(), place, message),
    };
    let title = format!("Restore `{}`", ast::excerpt(shown.node));
    finding.help(HELP).removed(shown).restore(title, sole_deletion(context, shown, unit).into_iter().collect())
}

/// Undoes a file's only edit, if that is a deletion. Any other Restore has to be tried first, which the engine does on demand.
fn sole_deletion(context: &Context<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> Option<Edit> {
    let [hunk] = &hunks::of_pair(context.diff, FilePair { old: Some(old.file), new: Some(new.file) })[..] else {
        return None;
    };
    let start = Position { line: hunk.new.start, column: 1 };
    let has_the_line = hunk.new.start <= new.node.file().text().line_count();
    let removed = hunk.removed(context.diff.old, old.file).filter(|_| hunk.new.is_empty() && has_the_line)?;
    Some(Edit { location: Location::between(new.path, start, start), text: removed.text + "\n" })
}

/// The baseline's code to show for a loss: a short branch as a whole, and for a helper its call.
pub fn shown<'a>(lost: &Difference<'a>) -> NodeRef<'a> {
    const MOST_NODES: u32 = 80;
    match lost.is_in_a_helper() {
        true => lost.site,
        false if lost.is_a_test() && lost.whole.size() < MOST_NODES => lost.whole,
        false => lost.code,
    }
}
