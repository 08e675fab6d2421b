//! `uphold review`

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use uphold_engine::Options;
use uphold_workspace::{BaselineChoice, NewState, Repository};

use super::current_repository;
use super::shared::{ChangeArguments, VerdictArguments, selected_paths};
use crate::output::Outcome;
use crate::output::review::{Format, Review, Subject};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report only on these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    change: ChangeArguments,

    #[command(flatten)]
    verdict: VerdictArguments,

    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let request = arguments.change.request()?;
    repository.ensure_comparable()?;
    let states = repository.states_to_judge(&request)?;
    let paths = selected_paths(&repository, &states, &arguments.paths)?;
    let options = Options { paths: &paths, approval: arguments.verdict.approval(), ..Options::default() };
    // Freeing all that the engine holds takes longer than a small review, and the process is about to end.
    let mut engine = ManuallyDrop::new(uphold_review::engine());
    let change = ManuallyDrop::new(engine.change(states.baseline.as_ref(), &states.new));
    let mut report = change.check(&options).map_err(|_| anyhow!("the review was cancelled"))?;
    report.notes.extend(states.notes.iter().cloned());
    let mut overview = uphold_review::report::overview(&change, &options);
    let (mut blame, base) = (repository.blame(), states.base_commit.as_deref());
    blame.findings(base, &mut report.findings);
    blame.lines(base, overview.behaviour.iter_mut().filter_map(|line| line.removed.as_mut()));

    let outcome = Outcome { report: &report, base, all: false, sources: &*change };
    let subject = subject(&repository, &request.new, outcome.base)?;
    arguments.format.print(&Review { outcome, overview: &overview, change: &change, subject })?;
    Ok(arguments.verdict.exit_code(report.verdict))
}

fn subject(repository: &Repository, new: &NewState, base: Option<&str>) -> Result<Subject> {
    Ok(match new {
        NewState::WorkTree => Subject::Uncommitted("The work tree"),
        NewState::Staged => Subject::Uncommitted("The staged changes"),
        NewState::Patch(_) => Subject::Uncommitted("A patch"),
        NewState::Commit(revision) => {
            let is_alone = repository.baseline_commit(&parent_of(revision)).ok().flatten().as_deref() == base;
            Subject::Commit { head: repository.commit(revision)?, is_alone }
        }
    })
}

fn parent_of(revision: &str) -> BaselineChoice {
    BaselineChoice::Revision(format!("{revision}^"))
}
