//! `uphold query`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use serde::Serialize;
use uphold_engine::query::{Answer, Found};
use uphold_engine::{Change, RepoPath};
use uphold_workspace::ChangeRequest;

use super::current_repository;
use super::shared::{Format, exit_code, selected_paths};
use crate::output::escape;
use crate::terminal::{self, note};

#[derive(clap::Args)]
pub struct Arguments {
    /// Code with holes, as between a contract's backticks; put it in single quotes
    #[arg(allow_hyphen_values = true)]
    pattern: String,

    /// Search only these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to print the matches
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
pub struct Document {
    schema: u32,
    #[serde(flatten)]
    pub answer: Answer,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let states = repository.states(&ChangeRequest::default())?;
    let paths = selected_paths(&repository, &states, &arguments.paths)?;
    let document = search(&uphold_review::engine().change(None, &states.new), &arguments.pattern, &paths)?;
    match arguments.format {
        Format::Json => terminal::print_raw(&escape::json(&document)?)?,
        Format::Text => terminal::print(&text(&document.answer))?,
    }
    Ok(exit_code(document.answer.matches.is_empty()))
}

/// A pattern may come with the backticks that it has in a contract.
pub fn search(change: &Change, pattern: &str, paths: &[RepoPath]) -> Result<Document> {
    let pattern = pattern.trim();
    let pattern = pattern.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(pattern);
    let answer = change.query(pattern, paths).map_err(|it| anyhow!("{}\nhelp: {}", it.message, it.suggestion))?;
    Ok(Document { schema: 1, answer })
}

fn text(answer: &Answer) -> String {
    let row = |Found { location, text }: &Found| {
        let code = text.split_whitespace().collect::<Vec<_>>().join(" ");
        format!(
            "{}:{}:{}: {}",
            escape::line(&location.path),
            location.line,
            location.column,
            escape::shortened(&code, 120)
        )
    };
    let mut out = String::new();
    answer.matches.iter().for_each(|found| _ = writeln!(out, "{}", row(found)));
    _ = match (answer.matches.len(), answer.misses.is_empty()) {
        (0, true) => writeln!(out, "no match, and nothing like one"),
        (0, false) => writeln!(out, "no match; the nearest misses:"),
        (1, _) => writeln!(out, "1 match"),
        (count, _) => writeln!(out, "{count} matches"),
    };
    answer.misses.iter().for_each(|miss| _ = writeln!(out, "{}\n  {}", row(&miss.code), escape::line(&miss.reason)));
    out.extend(answer.unexamined.iter().map(|path| note(&format!("{path} could not be searched in full"))));
    out
}
