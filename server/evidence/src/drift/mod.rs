//! Follows each contract through a line of commits.
//!
//! Each commit is evaluated as a state, which parses only what the contracts read and reuses the facts of the commit
//! before. Where two states differ, the gate judges the change between them, so both tell the same story.

mod events;
mod losses;
mod standing;

use std::collections::BTreeMap;

use serde::Serialize;
use uphold_engine::{Engine, RepoPath, Snapshot};
use uphold_workspace::Commit;

use self::events::Step;
use self::losses::Loss;
use self::standing::{Standing, State};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// The commit has no such contract.
    #[default]
    Absent,
    Held,
    /// It has violations, and each has a waiver.
    Waived,
    Violated,
    Unknown,
    /// All its clauses need a command or a trace.
    NotRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Added,
    /// Its text changed in a way that needs no approval.
    Edited,
    Amended,
    Removed,
    Broke,
    Waived,
    /// Some violations went, and others stayed.
    Mended,
    Restored,
    /// The violations are still there, but their code left the contract's scope.
    Escaped,
    /// It can no longer be decided.
    Unknown,
    /// It can be decided again, or for the first time, and holds.
    Held,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Detail {
    pub path: RepoPath,
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Event {
    pub kind: EventKind,
    pub commit: Commit,
    /// How many commits of the range come before it.
    pub position: usize,
    /// After the commit.
    pub status: Condition,
    /// After the commit, without those that are waived.
    pub violations: usize,
    pub details: Vec<Detail>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Timeline {
    pub id: String,
    pub why: Option<String>,
    /// Before the first commit.
    pub initial_status: Condition,
    /// After the last commit.
    pub status: Condition,
    /// The oldest first.
    pub events: Vec<Event>,
    /// After the last commit: the violations, or else the waivers, or what left it unknown.
    pub findings: Vec<Detail>,
    #[serde(skip)]
    pub has_clauses_not_run: bool,
}

impl Timeline {
    pub fn was_violated_when_added(&self) -> bool {
        let has_past = |event: &&Event| event.kind == EventKind::Added && event.position > 0;
        self.events.iter().filter(has_past).any(|event| event.status == Condition::Violated)
    }

    /// Its last status that was not unknown.
    fn last_known(&self) -> Condition {
        let mut statuses = self.events.iter().rev().map(|event| event.status).chain([self.initial_status]);
        statuses.find(|status| *status != Condition::Unknown).unwrap_or(Condition::Unknown)
    }

    fn settle(&mut self, standing: &Standing) {
        (self.status, self.findings) = (standing.condition, standing.details());
        if let Some(contract) = &standing.contract {
            self.why.clone_from(&contract.why);
            self.has_clauses_not_run |= standing.has_clauses_not_run;
        }
    }
}

pub struct Tracker {
    engine: Engine,
    /// The last state that was evaluated. `None` while there is no commit.
    last: Option<State>,
    position: usize,
    timelines: BTreeMap<String, Timeline>,
    /// By contract.
    losses: BTreeMap<String, Vec<Loss>>,
}

impl Tracker {
    /// `before` is the state that the first commit starts from.
    pub fn new(before: Option<&Snapshot>) -> Tracker {
        let mut engine = Engine::new(|_| Vec::new());
        let last = before.map(|snapshot| State::of(&mut engine, snapshot));
        let timelines = last.iter().flat_map(|state| &state.standings).map(|(id, standing)| {
            let mut timeline = Timeline { id: id.clone(), initial_status: standing.condition, ..Timeline::default() };
            timeline.settle(standing);
            (id.clone(), timeline)
        });
        Tracker { engine, timelines: timelines.collect(), last, position: 0, losses: BTreeMap::new() }
    }

    pub fn advance(&mut self, commit: &Commit, snapshot: &Snapshot) {
        let position = self.position;
        self.position += 1;
        let changed = self.last.as_ref().map(|last| last.snapshot().differences(snapshot)).unwrap_or_default();
        if let Some(last) = &mut self.last
            && !changed.iter().any(|path| last.is_concerned_with(path))
        {
            last.pass_over(snapshot);
            return;
        }
        let state = State::of(&mut self.engine, snapshot);
        let gate = self.last.as_ref().map(|last| state.judge(last, &changed)).unwrap_or_default();
        for id in state.standings.keys().filter(|id| !self.timelines.contains_key(*id)).collect::<Vec<_>>() {
            self.timelines.insert(id.clone(), Timeline { id: id.clone(), ..Timeline::default() });
        }
        let absent = Standing::default();
        let has_new_settings = self.last.as_ref().is_some_and(|last| !last.has_same_settings(&state));
        for (id, timeline) in &mut self.timelines {
            let before = self.last.as_ref().and_then(|last| last.standings.get(id)).unwrap_or(&absent);
            let after = state.standings.get(id).unwrap_or(&absent);
            let step = Step { id, before, after, gate: &gate, has_new_settings, last_known: timeline.last_known() };
            let mut events = step.events();
            let losses = self.losses.entry(id.clone()).or_default();
            if events.iter().any(|(kind, _)| matches!(kind, EventKind::Amended | EventKind::Removed)) {
                losses.clear();
            }
            let made_good = losses::made_good(losses, id, &state, &changed);
            // Undoing an edit of a frozen file is an edit too, but it breaks nothing.
            let is_revert = !made_good.is_empty() && gate.iter().all(|it| it.rule != *id || it.kind == "freeze");
            if is_revert {
                events.retain(|(kind, _)| *kind != EventKind::Broke);
            } else {
                losses.extend(self.last.as_ref().and_then(|last| Loss::of(id, &gate, last.snapshot(), &changed)));
            }
            let is_whole = losses.is_empty() && after.condition == Condition::Held;
            let kind = if is_whole { EventKind::Restored } else { EventKind::Mended };
            events.extend((!made_good.is_empty()).then_some((kind, made_good)));
            timeline.events.extend(events.into_iter().map(|(kind, details)| Event {
                kind,
                commit: commit.clone(),
                position,
                status: after.condition,
                violations: after.violations.len(),
                details,
            }));
            timeline.settle(after);
        }
        self.last = Some(state);
    }

    /// By id.
    pub fn finish(self) -> Vec<Timeline> {
        self.timelines.into_values().collect()
    }
}
