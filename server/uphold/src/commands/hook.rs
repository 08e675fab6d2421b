//! `uphold hook`

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use uphold_workspace::{Repository, work_tree_around};

use crate::hook::{self, Agent, Event, Moment, Reply};
use crate::resident::{self, Answer, Question};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Whose event it is
    agent: Agent,

    /// Say nothing where the project's own settings run the hook too
    #[arg(long)]
    plugin: bool,
}

pub fn run(Arguments { agent, plugin }: Arguments) -> Result<ExitCode> {
    const HELP: &str =
        "help: the agent runs this command with a JSON event as input; `uphold init --help` sets that up";
    ensure!(!io::stdin().is_terminal(), "there is no event on standard input\n{HELP}");
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).context("cannot read the event from standard input")?;
    let event = Event::parse(agent, &String::from_utf8_lossy(&input))
        .map_err(|error| anyhow!("`{}` cannot use this event: {error}\n{HELP}", agent.command()))?;
    let Some(event) = event.filter(|event| (event.sender == agent && !plugin) || !has_own_hook(event)) else {
        return Ok(ExitCode::SUCCESS);
    };
    // Freeing all that the engine holds takes longer than a small check, and the process is about to end.
    let reply =
        ask_resident(&event).unwrap_or_else(|| hook::respond(&event, &mut ManuallyDrop::new(uphold_review::engine())));
    reply.to_user.iter().for_each(|message| _ = writeln!(io::stderr(), "{message}"));
    if reply != Reply::default() {
        terminal::print_raw(&format!("{}\n", event.answer(&reply)))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Only the many events after a tool are handed over. The ruling on a stop rests on nothing that was kept.
fn ask_resident(event: &Event) -> Option<Reply> {
    let folder = event.folders.first().filter(|_| event.moment == Moment::AfterTool)?;
    match resident::ask(&Repository::discover(folder).ok()?, &Question::Hook(event.clone()))? {
        Answer::Hook(reply) => Some(reply),
        Answer::Check { .. } => None,
    }
}

/// Cursor and Copilot run Claude Code's hooks beside their own, as Claude Code does a plugin's. One answer is enough.
fn has_own_hook(&Event { sender, ref folders, ref project, .. }: &Event) -> bool {
    let runs_it = |root: &Path| {
        fs::read_to_string(root.join(sender.settings_file())).is_ok_and(|text| text.contains(sender.command()))
    };
    match sender {
        Agent::Claude => project.as_deref().is_some_and(runs_it),
        Agent::Copilot => folders.iter().any(|folder| runs_it(work_tree_around(folder).as_ref().unwrap_or(folder))),
        _ => folders.iter().any(|folder| runs_it(folder)),
    }
}
