//! The `uphold` command.

mod cli;
mod commands;
mod drift;
mod explain;
mod fix;
mod hook;
mod mcp;
mod migration;
mod output;
mod resident;
mod rules;
mod runtime;
mod setup;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let status = match cli::Cli::try_parse() {
        Ok(cli) => runtime::run(|| cli.run()),
        Err(error) => {
            _ = error.print();
            ExitCode::from(error.exit_code() as u8)
        }
    };
    // An agent reads the usual status for trouble as an order to go on working, and would never be let go.
    if status == ExitCode::from(runtime::TROUBLE) && cli::is_hook() { ExitCode::FAILURE } else { status }
}
