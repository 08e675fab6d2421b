//! `uphold audit`

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use uphold_migration::Agreement;

use super::shared::{ChangeArguments, TimeLimit, VerdictArguments, exit_code};
use super::{current_repository, repo_path};
use crate::migration::Migration;
use crate::output::{self, Format, Outcome, escape};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// The migration's id
    id: String,

    #[command(flatten)]
    change: ChangeArguments,

    /// Also run the `verify` commands and the probes, in scratch copies
    #[arg(long)]
    run: bool,

    /// Run only this probe, whatever the other stages would say
    #[arg(long, value_name = "FILE", requires = "run")]
    probe: Option<PathBuf>,

    /// Print what an agent needs to write probes, instead of auditing
    #[arg(long, conflicts_with = "run")]
    brief: bool,

    #[command(flatten)]
    time_limit: TimeLimit,

    #[command(flatten)]
    verdict: VerdictArguments,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let (request, approval) = (arguments.change.request()?, arguments.verdict.approval());
    // Freeing both programs takes time, and the process is about to end.
    let migration = ManuallyDrop::new(Migration::open(&repository, &request, &arguments.id, &approval)?);
    let (time_limit, is_json) = (arguments.time_limit.get(), arguments.format == Format::Json);
    if arguments.brief {
        let brief = migration.brief();
        terminal::print_raw(&if is_json { escape::json(&brief)? } else { escape::lines(&brief.to_string()) + "\n" })?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(path) = &arguments.probe {
        let probe = migration.probe(&repo_path(&repository, path)?, time_limit)?;
        terminal::print_raw(&if is_json { escape::json(&probe)? } else { output::audit::probe(&probe) })?;
        return Ok(exit_code(probe.result != Agreement::Agrees));
    }
    let audit = migration.audit(arguments.run.then_some(time_limit));
    match arguments.format {
        Format::Json => terminal::print_raw(&escape::json(&audit)?)?,
        Format::Text => terminal::print(&output::audit::render(&migration, &audit, arguments.run))?,
        format => format.print(&Outcome {
            report: &audit.report(),
            base: audit.base.as_deref(),
            all: false,
            sources: &*migration,
        })?,
    }
    Ok(arguments.verdict.exit_code(audit.verdict))
}
