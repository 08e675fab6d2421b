//! The gate inside a coding agent: from one of its events to the reply.

mod feedback;
mod findings;
mod memory;
mod protocol;

use std::path::Path;

use anyhow::Result;
use findings::Examination;
use memory::{Memory, Ruling};
use protocol::Moment;
pub use protocol::{Agent, Event, Reply};
use uphold_workspace::{AgentMemory, AgentTree, Error};

pub fn respond(event: &Event) -> Reply {
    let mut reply = Reply::default();
    let mut trees = Vec::new();
    event.folders.iter().for_each(|folder| add_trees(&mut trees, folder, event, &mut reply));
    let Some(first) = trees.first() else { return reply };
    // An agent is let go sooner without a memory, but it is still checked.
    let kept = first.memory().inspect_err(|error| tracing::warn!(%error, "cannot keep a memory"));
    let mut memory = Memory::decode(&kept.as_ref().map(AgentMemory::read).unwrap_or_default());
    let save = |memory: &Memory| kept.as_ref().is_ok_and(|kept| kept.write(&memory.encode()).is_ok());
    match event.moment {
        Moment::Start => {
            for tree in &trees {
                match tree.begin() {
                    Err(error @ Error::Io { action: "create" | "write", .. }) => {
                        reply.to_user.push(feedback::unrecorded(&error));
                    }
                    result => _ = attempt(&mut reply, || Ok(result?)),
                }
            }
            memory.end_streak();
            save(&memory);
        }
        Moment::AfterTool => {
            // Most commands change no file. A stop is always checked in full.
            let examination = examine(&trees, event, Some(&memory), &mut reply);
            let untold = memory.untold(&examination.found);
            let message = feedback::context(&untold);
            memory.remember_told(&examination, &untold[message.shown..]);
            memory.note_activity();
            save(&memory);
            reply.to_agent = (!untold.is_empty()).then_some(message.text);
        }
        Moment::Stop { is_repeat } => {
            // Walking out of a work tree does not settle what was left in it.
            for root in memory.unfinished_trees().filter(|root| root.exists()) {
                add_trees(&mut trees, &root, event, &mut reply);
            }
            let examination = examine(&trees, event, None, &mut reply);
            let Examination { found, notes, .. } = &examination;
            reply.to_user.extend(memory.unsaid(notes));
            let ruling = memory.rule_on_stop(found, is_repeat);
            memory.remember_told(&examination, &[]);
            // Blocks that cannot be counted could go on for ever.
            let ruling = if save(&memory) || !is_repeat { ruling } else { Ruling::GiveUp };
            match ruling {
                Ruling::Block { is_last } => reply.to_agent = Some(feedback::block(found, is_last)),
                _ if found.is_empty() => {}
                Ruling::GiveUp => {
                    reply.to_user.push(feedback::gave_up(found));
                    reply.to_user.extend(kept.as_ref().err().map(feedback::unrecorded));
                }
                Ruling::Allow => reply.to_user.extend(is_repeat.then(|| feedback::left(found))),
            }
        }
    }
    reply
}

fn add_trees(trees: &mut Vec<AgentTree>, folder: &Path, event: &Event, reply: &mut Reply) {
    for tree in attempt(reply, || Ok(AgentTree::around(folder, &event.id)?)).unwrap_or_default() {
        if trees.iter().all(|known| known.root() != tree.root()) {
            trees.push(tree);
        }
    }
}

/// What the agent answers for, errors first. Trees that are as a `memory` last saw them are passed over.
fn examine(trees: &[AgentTree], event: &Event, memory: Option<&Memory>, reply: &mut Reply) -> Examination {
    let mut all = Examination::default();
    for tree in trees {
        let is_at_root = matches!(&event.folders[..], [folder] if uphold_workspace::real_path(folder) == tree.root());
        let settled = memory.and_then(|memory| memory.settled(tree.root()));
        let own = attempt(reply, || findings::examine(tree, is_at_root, settled)).unwrap_or_default();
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
