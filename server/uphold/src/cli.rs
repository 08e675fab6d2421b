//! The command line.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use crate::commands::{
    audit, check, completions, drift, explain, fmt, hook, init, lsp, mcp, prove, query, review, routes, suggest, test,
    verify,
};
use crate::{resident, terminal};

/// Checks a change against what a project has declared must stay true.
#[derive(Parser)]
#[command(name = "uphold", version, after_help = "Exit status: 0 pass or review, 1 block, 2 no verdict.")]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    directory: Option<PathBuf>,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Global options")]
    color: ColorChoice,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check a change and give the verdict
    Check(check::Arguments),
    /// Report on a change for its reviewer: findings, changed functions, blast radius and scope
    Review(review::Arguments),
    /// Show the commits that broke, waived, amended or restored each contract
    Drift(drift::Arguments),
    /// Run the language server, on standard input and output
    Lsp(lsp::Arguments),
    /// Print contracts that the code already keeps
    Suggest(suggest::Arguments),
    /// List the routes, each with its handler and what runs before it
    Routes(routes::Arguments),
    /// Say what a contract or a rule means
    Explain(explain::Arguments),
    /// List the code that a pattern matches, or the nearest misses
    Query(query::Arguments),
    /// Show that each contract can fail, by breaking the code in memory
    Test(test::Arguments),
    /// Demand that a migration is finished
    Audit(audit::Arguments),
    /// Format contract files
    Fmt(fmt::Arguments),
    /// Write a first contract file, and set up hooks and CI
    Init(init::Arguments),
    /// Answer a coding agent's event, which comes on standard input
    Hook(hook::Arguments),
    /// Run the MCP server for coding agents, on standard input and output
    Mcp(mcp::Arguments),
    /// Check a change, and write a proof of what was found
    Prove(prove::Arguments),
    /// Compute a proof again, and name what differs
    Verify(verify::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    /// What `check` and `hook` start in a large repository
    #[command(hide = true)]
    Resident,
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        terminal::set_color(self.color);
        if let Some(directory) = &self.directory {
            env::set_current_dir(directory).with_context(|| format!("cannot enter {} (-C)", directory.display()))?;
        }
        match self.command {
            Command::Check(arguments) => check::run(arguments),
            Command::Review(arguments) => review::run(arguments),
            Command::Drift(arguments) => drift::run(arguments),
            Command::Lsp(_) => lsp::run(),
            Command::Routes(arguments) => routes::run(arguments),
            Command::Suggest(arguments) => suggest::run(arguments),
            Command::Explain(arguments) => explain::run(arguments),
            Command::Query(arguments) => query::run(arguments),
            Command::Test(arguments) => test::run(arguments),
            Command::Audit(arguments) => audit::run(arguments),
            Command::Fmt(arguments) => fmt::run(arguments),
            Command::Init(arguments) => init::run(arguments),
            Command::Hook(arguments) => hook::run(arguments),
            Command::Mcp(arguments) => mcp::run(arguments),
            Command::Prove(arguments) => prove::run(arguments),
            Command::Verify(arguments) => verify::run(arguments),
            Command::Completions(arguments) => completions::run(arguments),
            Command::Resident => resident::serve(),
        }
    }
}

/// Whether the command is `hook`, even if the rest of the line is wrong.
pub fn is_hook() -> bool {
    let cli = Cli::command();
    let is_command = |word: &std::ffi::OsString| cli.find_subcommand(word).is_some();
    env::args_os().skip(1).find(is_command).is_some_and(|word| word == "hook")
}
