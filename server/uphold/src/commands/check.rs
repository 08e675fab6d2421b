//! `uphold check`

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use uphold_engine::{Change, CommandRunner, Options};
use uphold_workspace::{NewState, Repository, Shell, States};

use super::current_repository;
use super::pre_commit::{self, Selection};
use super::shared::{ChangeArguments, TimeLimit, VerdictArguments, selected_paths};
use crate::fix;
use crate::output::{Format, Outcome};
use crate::resident::{self, Answer, Question};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report only findings in these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    shared: Shared,

    /// Apply the contracts' own fixes to the work tree, then report what is left
    #[arg(long, conflicts_with = "new_state")]
    fix: bool,

    /// Check what the pre-commit framework asks for; the paths are the files that it chose
    #[arg(long, conflicts_with_all = ["new_state", "fix"])]
    pre_commit: bool,
}

/// The options that `prove` has too.
#[derive(clap::Args)]
pub struct Shared {
    #[command(flatten)]
    pub change: ChangeArguments,

    /// Check every file, and let old findings affect the verdict
    #[arg(long)]
    pub all: bool,

    #[command(flatten)]
    pub verdict: VerdictArguments,

    /// Also run the commands of `verify` clauses
    #[arg(long)]
    pub run: bool,

    #[command(flatten)]
    pub time_limit: TimeLimit,

    /// Check `trace` clauses against this OTLP JSON file; may be repeated, and `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub traces: Vec<PathBuf>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

pub fn run(Arguments { paths, shared: arguments, fix, pre_commit }: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let request = arguments.change.request()?;
    let is_plain_hook = request.new == NewState::Staged && paths.is_empty() && pre_commit::is_running();
    let Selection { request, all, paths } = match pre_commit || is_plain_hook {
        true => pre_commit::selection(&repository, request.base, pre_commit.then_some(&paths))?,
        false => Selection { request, all: false, paths },
    };
    let all = all || arguments.all;
    if !all {
        repository.ensure_comparable()?;
    }
    let is_plain = !all && !fix && !arguments.run && arguments.traces.is_empty() && paths.is_empty();
    if is_plain && request.new == NewState::WorkTree && arguments.format != Format::Github {
        let (root, base) = (repository.root().to_owned(), request.base.clone());
        let question = Question::Check { root, base, approval: arguments.verdict.approval(), format: arguments.format };
        if let Some(Answer::Check { output, verdict }) = resident::ask(&repository, &question) {
            arguments.format.print_rendered(&output)?;
            return Ok(arguments.verdict.exit_code(verdict));
        }
    }
    let mut states = repository.states_to_judge(&request)?;
    tracing::debug!("read both states");
    let paths = selected_paths(&repository, &states, &paths)?;
    let options = Options { all, paths: &paths, approval: arguments.verdict.approval(), ..Options::default() };
    // Freeing all that the engine holds takes longer than a small check, and the process is about to end.
    let mut engine = ManuallyDrop::new(uphold_review::engine());
    if fix && let Some(summary) = fix::apply(&mut engine, &repository, &states, &options)? {
        states = repository.states_to_judge(&request)?;
        states.notes.push(summary);
    }
    let shell = Shell { repository: &repository, states: &states, time_limit: arguments.time_limit.get() };
    let options = Options { runner: arguments.run.then_some(&shell as &dyn CommandRunner), ..options };
    let change = ManuallyDrop::new(engine.change(states.baseline.as_ref(), &states.new));
    judge(&repository, &states, &change, &options, &arguments.traces, |outcome| {
        arguments.format.print(outcome)?;
        Ok(arguments.verdict.exit_code(outcome.report.verdict))
    })
}

/// Checks a change, and hands the outcome to `show`.
pub fn judge<T>(
    repository: &Repository,
    states: &States,
    change: &Change,
    options: &Options<'_>,
    traces: &[PathBuf],
    show: impl FnOnce(&Outcome<'_>) -> Result<T>,
) -> Result<T> {
    let mut report = uphold_evidence::traces::check(change, options, traces)?;
    report.notes.extend(states.notes.iter().cloned());
    repository.blame().findings(states.base_commit.as_deref(), &mut report.findings);
    tracing::debug!("checked the change");
    show(&Outcome { report: &report, base: states.base_commit.as_deref(), all: options.all, sources: change })
}
