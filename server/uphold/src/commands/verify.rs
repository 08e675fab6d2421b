//! `uphold verify`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use uphold_evidence::proof::{self, StoredProof, Verification, VerifyRequest};
use uphold_workspace::NewState;

use super::current_repository;
use super::shared::{Format, TimeLimit, exit_code, read_patch};
use crate::output::{self, escape};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// The proof; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "note", conflicts_with = "note")]
    file: Option<PathBuf>,

    /// Read the proof from the note on REV
    #[arg(long, value_name = "REV", num_args = 0..=1, default_missing_value = "HEAD")]
    note: Option<String>,

    /// Compare the proof with the commit REV
    #[arg(long, value_name = "REV", group = "new_state")]
    head: Option<String>,

    /// Compare the proof with the index
    #[arg(long, group = "new_state")]
    staged: bool,

    /// Compare the proof with its baseline under this unified diff
    #[arg(long, value_name = "FILE", group = "new_state")]
    patch: Option<PathBuf>,

    /// Demand a signature by a key in this file, which has the format of ssh-keygen and git
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,

    /// Demand that the signer is this one of the allowed signers
    #[arg(long, value_name = "IDENTITY", requires = "allowed_signers")]
    signer: Option<String>,

    /// Read the proof's traces again; may be repeated
    #[arg(long, value_name = "FILE")]
    traces: Vec<PathBuf>,

    /// Run the proof's commands again
    #[arg(long)]
    run: bool,

    #[command(flatten)]
    time_limit: TimeLimit,

    /// Exit with status 1 if anything was taken from the proof and not computed again
    #[arg(long)]
    strict: bool,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    verified: bool,
    #[serde(flatten)]
    verification: &'a Verification,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let stored = match &arguments.file {
        Some(file) => StoredProof::read(file)?,
        None => StoredProof::from_note(&repository, arguments.note.as_deref().unwrap_or("HEAD"))?,
    };
    let state = match (arguments.head, &arguments.patch) {
        (Some(revision), _) => Some(NewState::Commit(revision)),
        (_, Some(file)) => Some(NewState::Patch(read_patch(file)?)),
        _ => arguments.staged.then_some(NewState::Staged),
    };
    let request = VerifyRequest {
        state,
        note: arguments.note.as_deref(),
        run: arguments.run.then(|| arguments.time_limit.get()),
        traces: &arguments.traces,
        allowed_signers: arguments.allowed_signers.as_deref(),
        signer: arguments.signer.as_deref(),
    };
    let verification = &proof::verify(uphold_review::engine(), &repository, &stored, &request)?;
    let verified = verification.differences.is_empty() && (verification.unchecked.is_empty() || !arguments.strict);
    match arguments.format {
        Format::Text => terminal::print(&output::verify::render(verification, verified))?,
        Format::Json => terminal::print_raw(&escape::json(&Document { schema: 1, verified, verification })?)?,
    }
    Ok(exit_code(!verified))
}
