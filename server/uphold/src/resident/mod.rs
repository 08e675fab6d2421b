//! A process that keeps a large work tree's parsed files from one command to the next.
//!
//! It only saves time. Whenever it is absent, busy or in trouble, the command does the same work itself. It is asked
//! nothing that runs a command or edits a file, so it lends its caller no rights.

#[cfg(unix)]
mod address;
#[cfg(unix)]
mod client;
#[cfg(unix)]
mod server;

#[cfg(unix)]
pub use {client::ask, server::serve};

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uphold_engine::{Approval, Engine, Options, Verdict};
use uphold_workspace::{ChangeRequest, NewState, Repository};

use crate::commands::check;
use crate::hook::{self, Event, Reply};
use crate::output::Format;

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// The work tree against `HEAD`, or against where it left `base`.
    Check {
        root: PathBuf,
        base: Option<String>,
        approval: Approval,
        format: Format,
    },
    Hook(Event),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Check { output: String, verdict: Verdict },
    Hook(Reply),
}

impl Question {
    #[cfg_attr(not(unix), expect(dead_code))]
    fn answer(self, engine: &mut Engine) -> Result<Answer> {
        match self {
            Question::Check { root, base, approval, format } => {
                let repository = Repository::discover_with_environment(&root)?;
                let states = repository.states_to_judge(&ChangeRequest { base, new: NewState::WorkTree })?;

                engine.forget_failed_reads(&states.new);
                let change = engine.change(states.baseline.as_ref(), &states.new);
                let options = Options { approval, ..Options::default() };
                check::judge(&repository, &states, &change, &options, &[], |outcome| {
                    Ok(Answer::Check { output: format.render(outcome)?, verdict: outcome.report.verdict })
                })
            }
            Question::Hook(event) => Ok(Answer::Hook(hook::respond(&event, engine))),
        }
    }
}

#[cfg(not(unix))]
pub fn ask(_: &Repository, _: &Question) -> Option<Answer> {
    None
}

#[cfg(not(unix))]
pub fn serve() -> Result<std::process::ExitCode> {
    anyhow::bail!("there is no resident process on this platform")
}
