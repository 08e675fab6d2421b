//! `uphold prove`

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use uphold_evidence::proof::{self, ProveRequest, StoredProof};
use uphold_workspace::NOTES;

use super::{check, current_repository};
use crate::output::Outcome;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the proof to FILE, which must be new or a proof; with neither this nor --note, or with `-`, it is printed in place of the findings
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Store the proof in refs/notes/uphold, on the commit of --head or else on HEAD
    #[arg(long)]
    note: bool,

    /// Sign the proof with this SSH key; with --output, the signature goes in FILE.sig
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,

    #[command(flatten)]
    check: check::Shared,
}

pub fn run(Arguments { output, note, sign, check }: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let file = output.as_deref().filter(|file| *file != Path::new("-"));
    if let Some(file) = file {
        StoredProof::ensure_room(file, sign.is_some())?;
    }
    let prints_proof = file.is_none() && (output.is_some() || !note);
    // With `> FILE`, the shell has already made the file.
    let redirected = prints_proof.then(|| Path::new("/dev/stdout").canonicalize().ok()).flatten();
    let request = ProveRequest {
        change: check.change.request()?,
        all: check.all,
        approval: check.verdict.approval(),
        run: check.run.then(|| check.time_limit.get()),
        traces: &check.traces,
        key: sign.as_deref(),
        destination: file.or(redirected.as_deref()),
    };
    let mut proved = ManuallyDrop::new(proof::prove(uphold_review::engine(), &repository, &request)?);
    let mut places = Vec::new();
    if let Some(file) = file {
        proved.proof.write(file)?;
        places.push(file.display().to_string());
    }
    if note {
        places.push(format!("{NOTES}, on commit {}", proved.write_note(&repository)?));
    }
    if prints_proof {
        terminal::print_raw(&proved.proof.joined())?;
    } else {
        let signed = if sign.is_some() { "signed " } else { "" };
        let remark = format!("the {signed}proof of tree {} is in {}", proved.tree, places.join(" and in "));
        proved.report.notes.push(remark);
        let (report, base) = (&proved.report, proved.base.as_deref());
        check.format.print(&Outcome { report, base, all: check.all, sources: &proved.change })?;
    }
    Ok(check.verdict.exit_code(proved.report.verdict))
}
