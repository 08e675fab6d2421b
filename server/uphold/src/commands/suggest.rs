//! `uphold suggest`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Serialize;
use uphold_suggest::{Request, Suggestion};
use uphold_syntax::languages::is_within;
use uphold_workspace::ChangeRequest;

use super::shared::Format;
use super::{current_repository, repo_path};
use crate::output::escape;
use crate::terminal;

const NOTHING: &str = "# Found no habit that is worth a contract and does not have one yet.\n\
                       # To write one by hand, see docs/cookbook.md in the repository of Uphold.\n";

#[derive(clap::Args)]
pub struct Arguments {
    /// Suggest only contracts that rest on code in these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The most contracts to suggest
    #[arg(long, value_name = "N", default_value_t = Request::default().limit as u32, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    /// How to print the suggestions
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    suggestions: &'a [Suggestion],
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let state = repository.states(&ChangeRequest::default())?.new;
    let mut paths = Vec::new();
    for argument in &arguments.paths {
        let path = repo_path(&repository, argument)?;
        ensure!(
            state.files().any(|(file, _)| is_within(file, &path)),
            "there is no file in {} that git tracks or would add\nhelp: paths start from the current folder",
            argument.display()
        );
        paths.push(path);
    }
    let suggestions = uphold_suggest::suggest(&state, &Request { limit: arguments.limit as usize, paths: &paths });
    terminal::print_raw(&match arguments.format {
        Format::Json => escape::json(&Document { schema: 1, suggestions: &suggestions })?,
        Format::Text if suggestions.is_empty() => NOTHING.to_owned(),
        Format::Text => uphold_suggest::contract_file(&suggestions),
    })?;
    Ok(ExitCode::SUCCESS)
}
