//! Runs the commands of contract files, each in a scratch copy.

mod copy;
#[cfg(unix)]
mod modes;
mod process;
mod scratch;
mod stream;

use std::time::Duration;

pub use copy::Transcript;
use uphold_engine::{CommandOutcome, CommandRunner};

use crate::{Repository, States};

/// How much is shown of the end of each of a failed command's outputs.
const KEPT_LINES: usize = 20;

pub struct Shell<'a> {
    pub repository: &'a Repository,
    pub states: &'a States,
    pub time_limit: Duration,
}

impl CommandRunner for Shell<'_> {
    fn run(&self, command: &str) -> CommandOutcome {
        let Transcript { ending, status, stdout, stderr, .. } = self.run_in_copy(&self.states.new, &[], command);
        if status == Some(0) {
            return CommandOutcome::Succeeded;
        }
        let last_lines = [&stdout, &stderr].map(|output| {
            let lines: Vec<&str> = output.trim_end().lines().collect();
            lines[lines.len().saturating_sub(KEPT_LINES)..].to_vec()
        });
        CommandOutcome::Failed { reason: ending, output: last_lines.concat().join("\n") }
    }
}
