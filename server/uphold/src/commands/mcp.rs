//! `uphold mcp`

use std::env;
use std::process::ExitCode;

use anyhow::{Context as _, Result};

use super::shared::TimeLimit;
use crate::mcp::{self, Context};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also offer the tools that run the repository's own commands
    #[arg(long)]
    allow_run: bool,

    #[command(flatten)]
    time_limit: TimeLimit,
}

pub fn run(Arguments { allow_run, time_limit }: Arguments) -> Result<ExitCode> {
    let folder = env::current_dir().context("cannot tell which folder this is\nhelp: name one with `-C DIR`")?;
    mcp::serve(Context::new(folder, allow_run.then(|| time_limit.get())))?;
    Ok(ExitCode::SUCCESS)
}
