//! The contracts' history in each of its formats.

mod html;
mod text;

use anyhow::Result;
use uphold_evidence::drift::{Condition, Event, EventKind, Timeline};

use super::tone::Tone;
use super::{day, escape, short_id};
use crate::drift::Drift;
use crate::terminal::{self, count};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// One object, for programs
    Json,
    /// One self-contained page, with a timeline
    Html,
}

impl Format {
    pub fn print(self, drift: &Drift) -> Result<()> {
        match self {
            Format::Text => terminal::print(&text::render(drift)),
            Format::Json => terminal::print_raw(&escape::json(drift)?),
            Format::Html => terminal::print_raw(&html::render(drift)),
        }
    }
}

fn condition(condition: Condition) -> (&'static str, Tone) {
    match condition {
        Condition::Absent => ("absent", Tone::Plain),
        Condition::Held => ("held", Tone::Good),
        Condition::Waived => ("waived", Tone::Warn),
        Condition::Violated => ("violated", Tone::Bad),
        Condition::Unknown => ("unknown", Tone::Plain),
        Condition::NotRun => ("not run", Tone::Plain),
    }
}

fn kind(kind: EventKind) -> (&'static str, Tone) {
    match kind {
        EventKind::Added => ("added", Tone::Info),
        EventKind::Edited => ("edited", Tone::Info),
        EventKind::Amended => ("amended", Tone::Warn),
        EventKind::Removed => ("removed", Tone::Warn),
        EventKind::Broke => ("broke", Tone::Bad),
        EventKind::Waived => ("waived", Tone::Warn),
        EventKind::Mended => ("mended", Tone::Good),
        EventKind::Restored => ("restored", Tone::Good),
        EventKind::Escaped => ("escaped", Tone::Warn),
        EventKind::Unknown => ("unknown", Tone::Plain),
        EventKind::Held => ("held", Tone::Good),
    }
}

/// Whether an event's details are violations that it ended, and not ones that it began.
fn is_mending(kind: EventKind) -> bool {
    matches!(kind, EventKind::Mended | EventKind::Restored)
}

/// "1000 commits from 1a2b3c4d (2024-01-31) to 5e6f7a8b (2025-06-30), under today's contracts"
fn range(drift: &Drift) -> String {
    let [first, last] = [&drift.first, &drift.last].map(|it| format!("{} ({})", short_id(&it.id), day(&it.date)));
    let contracts = if drift.today { "today's contracts" } else { "the contracts that each had" };
    format!("{} from {first} to {last}, under {contracts}", count(drift.commit_count, "commit"))
}

/// Since when a contract has had the status that it ends with.
fn since(timeline: &Timeline) -> String {
    let is_final = |event: &&Event| event.status == timeline.status;
    let unbroken: Vec<&Event> = timeline.events.iter().rev().take_while(is_final).collect();
    let is_constant = unbroken.len() == timeline.events.len() && timeline.initial_status == timeline.status;
    match unbroken.last().filter(|_| !is_constant) {
        Some(event) => format!("since {} ({})", short_id(&event.commit.id), day(&event.commit.date)),
        None if timeline.status == Condition::Held && timeline.events.iter().any(|it| it.kind == EventKind::Broke) => {
            "but for the commits below".to_owned()
        }
        None => "throughout".to_owned(),
    }
}
