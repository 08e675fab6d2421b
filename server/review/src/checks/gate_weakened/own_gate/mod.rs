//! Changes that take Uphold itself out of a pipeline, a hook or a task, or that blunt it there.

mod arguments;
mod invocations;
pub mod stand_ins;

use uphold_engine::report::Location;
use uphold_engine::{Finding, Severity};
use uphold_syntax::Language;

pub use self::invocations::{Call, position_of_uphold};
use self::invocations::{Invocation, Invocations};
use super::strictness::Spot;
use super::tasks::Stage;
use super::{CHECK, location};
use crate::context::Context;
use crate::findings::Details;

const HELP: &str = "Put the check back as it was, and mend what it reports.";

pub fn findings(context: &Context<'_>) -> Vec<Finding> {
    let scripts =
        context.files.iter().filter(|file| Language::of_path(file.old.map_or(file.path, |old| old.path)).is_none());
    if !scripts.clone().any(|file| file.is_wanted && invocations::may_matter(file)) {
        return Vec::new();
    }
    let old = Invocations::of(&context.old, scripts.clone().filter_map(|file| Some(file.old?.file)));
    if old.all.is_empty() {
        return Vec::new();
    }
    let new = Invocations::of(&context.new, scripts.filter_map(|file| Some(file.new?.file)));
    let mut findings: Vec<Finding> = Vec::new();
    for before in old.all.iter().filter(|before| before.excuse.is_none()) {
        // One cause gives one finding, however many jobs and hooks lead to it.
        let found = weakening(context, before, &old, &new);
        findings.extend(found.filter(|found| findings.iter().all(|earlier| earlier.location != found.location)));
    }
    findings
}

fn weakening(context: &Context<'_>, before: &Invocation, old: &Invocations, new: &Invocations) -> Option<Finding> {
    let heirs = new.all.iter().filter(|after| can_stand_for(after, before, old, new));
    let shortfalls = heirs.map(|after| Some((after, after.shortfall(before)?))).collect::<Option<Vec<_>>>()?;
    let closest = shortfalls.into_iter().max_by_key(|(after, _)| {
        (after.task == before.task, after.trail[0].path == before.trail[0].path, after.command == before.command)
    });
    let (place, command) = (before.place(), &before.command);
    let (message, spots) = match closest {
        Some((after, (how, at))) => {
            (format!("Uphold stops less in {place}: {how}"), [&[at][..], &after.trail_upwards()].concat())
        }
        None => (format!("{place} no longer runs `{command}`"), Vec::new()),
    };
    let at = changed_place(context, &spots, &before.trail_upwards())?;
    let finding = Finding { severity: Severity::Error, approvable: true, ..CHECK.finding(at, message).help(HELP) };
    let was = before.trail.last()?;
    let text = context.old.text(context.old.program.file(&was.path)?).ok()?;
    Some(finding.removed_span(&was.path, text, text.line_span(was.line)))
}

/// Whether a run comes at least as surely as an old one did. A hook can be skipped, and a task need not be started.
fn can_stand_for(after: &Invocation, before: &Invocation, old: &Invocations, new: &Invocations) -> bool {
    let is_same_task =
        |one: &Invocation, other: &Invocation| (&one.task, &one.trail[0].path) == (&other.task, &other.trail[0].path);
    let is_gained = || !old.all.iter().any(|earlier| is_same_task(earlier, after));
    match (before.stage, after.stage) {
        (Stage::Agent, Stage::Agent) => before.agent() == after.agent() && before.task == after.task,
        (Stage::Agent, _) | (_, Stage::Agent) => false,
        (Stage::Pipeline, stage) => stage == Stage::Pipeline,
        (Stage::GitHook, stage) => stage == Stage::GitHook || (stage == Stage::Pipeline && is_gained()),
        (Stage::Called, _) => is_same_task(before, after) || is_gained() || !new.has_task(before),
    }
}

/// The first of some lines that is in a changed file, because an approval covers the text of the finding's file.
fn changed_place(context: &Context<'_>, new: &[Spot], old: &[Spot]) -> Option<Location> {
    let in_new = new.iter().find(|spot| context.files.iter().any(|file| file.path == spot.path));
    let in_old = || {
        old.iter().find_map(|spot| {
            let file = context.files.iter().find(|file| file.old.is_some_and(|old| old.path == spot.path))?;
            Some(match file.new {
                Some(_) => location(&context.new, &Spot { path: file.path.into(), line: spot.line }),
                None => location(&context.old, spot),
            })
        })
    };
    let anywhere = || context.files.iter().find(|file| invocations::may_matter(file)).map(|it| Location::file(it.path));
    in_new.map(|spot| location(&context.new, spot)).or_else(in_old).or_else(anywhere)
}
