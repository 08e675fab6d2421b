//! `uphold explain`

use std::process::ExitCode;

use anyhow::Result;

use super::current_repository;
use crate::explain::{Reader, pages};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of a contract or a migration, or a rule that is built in, as a finding names it
    rule: String,
}

pub fn run(Arguments { rule }: Arguments) -> Result<ExitCode> {
    terminal::print(&pages(current_repository(), &rule, Reader::Person)?)?;
    Ok(ExitCode::SUCCESS)
}
