//! The gate inside a coding agent: from one of its events to the reply.

mod agent;
mod feedback;
mod findings;
mod memory;
mod protocol;
mod transcript;

use std::path::Path;

pub use agent::Agent;
use anyhow::Result;
use findings::Examination;
use memory::{Memory, Ruling};
pub use protocol::{Event, Moment, Reply};
use uphold_engine::Engine;
use uphold_workspace::{AgentMemory, AgentPlaces, AgentTree, Error};

pub fn respond(event: &Event, engine: &mut Engine) -> Reply {
    let mut reply = Reply::default();
    let (mut trees, places) = trees_of(event, &mut reply);
    if event.moment == Moment::Fork {
        let parents = event.transcript.as_deref().map(transcript::conversations_in).unwrap_or_default();
        // The conversation may have left its repository before it was forked.
        let earlier = parents.iter().flat_map(|parent| AgentPlaces::of(parent).into_roots());
        for root in earlier.chain(event.project.clone()).filter(|root| root.exists()) {
            add_trees(&mut trees, &root, event, &mut reply);
        }
        trees.iter().for_each(|tree| record(&mut reply, tree.inherit(&parents)));
    }
    let Some(first) = trees.first() else { return reply };
    // An agent is let go sooner without a memory, but it is still checked.
    let kept = first.memory().inspect_err(|error| tracing::warn!(%error, "cannot keep a memory"));
    let mut memory = Memory::decode(&kept.as_ref().map(AgentMemory::read).unwrap_or_default());
    let save = |memory: &Memory| kept.as_ref().is_ok_and(|kept| kept.write(&memory.encode()).is_ok());
    let subagent = event.subagent.as_deref();
    if event.moment == Moment::Start && subagent.is_none() {
        trees.iter().for_each(|tree| record(&mut reply, tree.begin()));
        AgentPlaces::prune();
    }
    if let Some(Err(error)) = subagent.is_none().then(|| places.remember(&trees)) {
        tracing::warn!(%error, "cannot record where the agent works");
    }
    match event.moment {
        Moment::Start | Moment::Fork => {
            if subagent.is_some() {
                memory.of(subagent).inherit(&examine(engine, &trees, event, None, &mut reply).found);
            }
            memory.of(subagent).end_streak();
            save(&memory);
        }
        Moment::Compacting => {
            memory.of(subagent).note_compaction();
            save(&memory);
        }
        Moment::AfterTool | Moment::Compacted => {
            if event.moment == Moment::Compacted {
                memory.of(subagent).note_compaction();
            }
            // Most commands change no file. A stop is always checked in full.
            let mut examination = examine(engine, &trees, event, Some(memory.of(subagent)), &mut reply);
            subagent.inspect(|id| memory.keep_own(id, &mut examination.found));
            reply.to_agent = news(memory.of(subagent), &examination);
            save(&memory);
        }
        Moment::Stop { is_repeat } => {
            // Walking out of a work tree does not settle what was left in it.
            for root in memory.of(subagent).unfinished_trees().filter(|root| root.exists()) {
                add_trees(&mut trees, &root, event, &mut reply);
            }
            let mut examination = examine(engine, &trees, event, None, &mut reply);
            subagent.inspect(|id| memory.keep_own(id, &mut examination.found));
            let Examination { found, notes, .. } = &examination;
            reply.to_user.extend(memory.unsaid(notes));
            let is_same_turn = event.sender.is_same_turn(is_repeat, memory.of(subagent).was_sent_back());
            let ruling = memory.of(subagent).rule_on_stop(found, is_same_turn, event.sender.most_blocks());
            memory.of(subagent).remember_told(&examination, &[]);
            // Blocks that cannot be counted could go on for ever.
            let ruling = if save(&memory) || !is_repeat { ruling } else { Ruling::GiveUp };
            match ruling {
                Ruling::Block { is_last } => reply.to_agent = Some(feedback::block(found, is_last)),
                _ if found.is_empty() => {}
                Ruling::GiveUp => {
                    reply.to_user.push(feedback::gave_up(found));
                    reply.to_user.extend(kept.as_ref().err().map(feedback::unrecorded));
                }
                Ruling::Allow => reply.to_user.extend(is_same_turn.then(|| feedback::left(found))),
            }
        }
    }
    reply
}

/// The trees that an event names, and those of the repositories that the agent has left.
fn trees_of(event: &Event, reply: &mut Reply) -> (Vec<AgentTree>, AgentPlaces) {
    let mut named = Vec::new();
    event.folders.iter().for_each(|folder| add_trees(&mut named, folder, event, reply));
    if event.moment == Moment::Start && event.subagent.is_none() && !event.is_resumed {
        return (named, AgentPlaces::none(&event.id));
    }
    let mut places = AgentPlaces::of(&event.id);
    // The list is kept in the user's home, which a sandbox may not let a hook write.
    if let Some(project) = event.project.clone() {
        places.include(project);
    }
    (places.with(named), places)
}

/// What the agent has not been told yet.
fn news(memory: &mut Memory, examination: &Examination) -> Option<String> {
    let has_forgotten = memory.take_forgetting();
    memory.forget(&examination.recent);
    let untold = if has_forgotten { examination.found.iter().collect() } else { memory.untold(&examination.found) };
    let message = if has_forgotten { feedback::reminder(&untold) } else { feedback::context(&untold) };
    memory.remember_told(examination, &untold[message.shown..]);
    memory.note_activity();
    (!untold.is_empty()).then_some(message.text)
}

/// Tells the user if a baseline could not be recorded.
fn record(reply: &mut Reply, result: Result<(), Error>) {
    match result {
        Err(error @ Error::Io { action: "create" | "write", .. }) => reply.to_user.push(feedback::unrecorded(&error)),
        result => _ = attempt(reply, || Ok(result?)),
    }
}

fn add_trees(trees: &mut Vec<AgentTree>, folder: &Path, event: &Event, reply: &mut Reply) {
    for tree in attempt(reply, || Ok(AgentTree::around(folder, &event.id)?)).unwrap_or_default() {
        if trees.iter().all(|known| known.root() != tree.root()) {
            trees.push(tree);
        }
    }
}

/// What the agent answers for, errors first. Trees that are as a `memory` last saw them are passed over, and
/// so are large changes whose last step was harmless.
fn examine(
    engine: &mut Engine,
    trees: &[AgentTree],
    event: &Event,
    memory: Option<&Memory>,
    reply: &mut Reply,
) -> Examination {
    let mut all = Examination::default();
    for tree in trees {
        let is_at_root = matches!(&event.folders[..], [folder] if uphold_workspace::real_path(folder) == tree.root());
        let settled = memory.and_then(|memory| memory.settled(tree.root()));
        let checkpoint = tree.checkpoint(event.subagent.as_deref());
        match memory
            .filter(|memory| !memory.has_forgotten())
            .and_then(|_| findings::of_last_step(engine, tree, &checkpoint))
        {
            Some(marks) if marks.is_empty() => continue,
            marks => all.recent.extend(marks.into_iter().flatten()),
        }
        let own =
            attempt(reply, || findings::examine(engine, tree, &checkpoint, is_at_root, settled)).unwrap_or_default();
        all.found.extend(own.found);
        all.notes.extend(own.notes);
        all.checked.extend(own.checked);
    }
    all.found.sort_by_key(|each| !each.is_error());
    all
}

/// Trouble with one work tree is told to the user, and does not keep the others from being checked.
fn attempt<T>(reply: &mut Reply, work: impl FnOnce() -> Result<T>) -> Option<T> {
    work()
        .inspect_err(|error| match error.downcast_ref() {
            // An agent may be started anywhere, and these are no projects.
            Some(Error::HugeFolder { .. } | Error::Bare) => tracing::info!(%error, "nothing to check"),
            _ => reply.to_user.push(feedback::failure(error)),
        })
        .ok()
}
