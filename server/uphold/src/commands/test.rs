//! `uphold test`

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use uphold_contract::closest;
use uphold_engine::Contracts;
use uphold_engine::trials::{self, Survivor, Tested};
use uphold_workspace::ChangeRequest;

use super::current_repository;
use super::shared::{Format, exit_code};
use crate::output::escape;
use crate::terminal::{self, GREEN, RED, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// Test only the contracts with these ids
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    contracts: &'a [Tested],
}

pub fn run(Arguments { ids, format }: Arguments) -> Result<ExitCode> {
    let state = current_repository()?.states(&ChangeRequest::default())?.new;
    let contracts = Contracts::of(uphold_review::engine().change(None, &state).diff().new);
    let known = Vec::from_iter(contracts.all().map(|written| written.contract.id.as_str()));
    ensure!(!known.is_empty(), "there is no contract to test\nhelp: `uphold init` writes a first one");
    if let Some(id) = ids.iter().find(|id| !known.contains(&id.as_str())) {
        let meant = closest(id, known.iter().copied()).map(|meant| format!("did you mean `{meant}`?"));
        bail!("there is no contract `{id}`\nhelp: {}", meant.unwrap_or_else(|| "give no id to test them all".into()));
    }
    let tested = trials::run(&state, |id| ids.is_empty() || ids.iter().any(|wanted| wanted == id));
    match format {
        Format::Json => terminal::print_raw(&escape::json(&Document { schema: 1, contracts: &tested })?)?,
        Format::Text => terminal::print(&String::from_iter(tested.iter().map(text)))?,
    }
    Ok(exit_code(!tested.iter().all(Tested::has_passed)))
}

fn text(tested: &Tested) -> String {
    let (id, style) = (escape::line(&tested.id), if tested.has_passed() { GREEN } else { RED });
    let mut out = match tested.tried {
        0 => format!("{style}{id}{style:#}: nothing to break\n"),
        tried => format!("{style}{id}{style:#}: caught {} of {}\n", tested.caught, count(tried, "break")),
    };
    for Survivor { location, clause, description } in &tested.survivors {
        let place = format!("{}:{}", location.path, location.line);
        _ = writeln!(
            out,
            "  survived at {}\n    {}",
            escape::line(&format!("{place}: {description}")),
            escape::line(clause)
        );
    }
    tested.untried.iter().for_each(|clause| _ = writeln!(out, "  not tried: {}", escape::line(clause)));
    out
}
