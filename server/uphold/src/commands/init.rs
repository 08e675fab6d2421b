//! `uphold init`

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use uphold_contract::is_contract_file;
use uphold_suggest::Request;
use uphold_workspace::{ChangeRequest, Repository};

use super::current_repository;
use crate::hook::Agent;
use crate::output::escape;
use crate::setup::{self, Edit, Effect};
use crate::terminal::{self, BOLD, count};

const CONTRACT_FILE: &str = "uphold.contract";
const HEADING: &str = "# What must stay true in this project. `uphold check` holds each change to it.\n";
/// Few enough to read before the first commit.
const FIRST_CONTRACTS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check each commit, in git's pre-commit hook
    #[arg(long)]
    git_hook: bool,

    /// Check Claude Code's work, in .claude/settings.json
    #[arg(long)]
    claude: bool,

    /// Check Codex's work, in .codex/hooks.json
    #[arg(long)]
    codex: bool,

    /// Check Cursor's work, in .cursor/hooks.json
    #[arg(long)]
    cursor: bool,

    /// Check each pull request, in .github/workflows/uphold.yml
    #[arg(long)]
    github: bool,
}

pub fn run(Arguments { git_hook, claude, codex, cursor, github }: Arguments) -> Result<ExitCode> {
    let repository = current_repository()?;
    let root = repository.root();
    let agents = [(claude, Agent::Claude), (codex, Agent::Codex), (cursor, Agent::Cursor)];
    let mut edits = Vec::from_iter(git_hook.then(|| setup::git_hook::edit(&repository)).transpose()?);
    for (_, agent) in agents.into_iter().filter(|(is_wanted, _)| *is_wanted) {
        edits.push(setup::agents::edit(root, agent)?);
    }
    edits.extend(github.then(|| setup::github::edit(root)).transpose()?);
    let mut notes = Vec::new();
    edits.splice(..0, first_contracts(&repository, &mut notes)?);

    for edit in &edits {
        let (word, is_news) = match edit.save()? {
            Effect::Created => ("created", true),
            Effect::Updated => ("updated", true),
            Effect::Unchanged => ("unchanged", false),
        };
        let path = escape::line(&edit.path.strip_prefix(root).unwrap_or(&edit.path).to_string_lossy());
        terminal::print(&format!("{BOLD}{word:>9}{BOLD:#} {path}\n"))?;
        notes.extend(edit.notes.iter().filter(|_| is_news).cloned());
    }
    if (claude || codex || cursor) && !setup::is_on_path() {
        notes.push("the hooks run `uphold`, which is not on your PATH; put it there".to_owned());
    }
    if !(git_hook || claude || codex || cursor || github) {
        notes.push("to check every change, add --git-hook, --claude, --codex, --cursor or --github".to_owned());
    }
    let notes: String = notes.iter().map(|note| terminal::note(note)).collect();
    terminal::print(&notes)?;
    Ok(ExitCode::SUCCESS)
}

/// A project that has contracts keeps them as they are.
fn first_contracts(repository: &Repository, notes: &mut Vec<String>) -> Result<Option<Edit>> {
    let states = repository.states(&ChangeRequest::default())?;
    let mut edit = Edit::open(&repository.root().join(CONTRACT_FILE), &[repository.root()])?;
    let listed = states.new.files().map(|(path, _)| path.as_str()).find(|path| is_contract_file(path));
    if let Some(path) = listed.or(edit.text().map(|_| CONTRACT_FILE)) {
        notes.push(format!("{path} is there already, so no contract file was written"));
        return Ok(None);
    }
    if io::stderr().is_terminal() {
        _ = writeln!(io::stderr(), "Looking for the contracts that the code already keeps…");
    }
    let suggestions = uphold_suggest::suggest(&states.new, &Request { limit: FIRST_CONTRACTS, ..Request::default() });
    if suggestions.is_empty() {
        edit.set_text(include_str!("../setup/starter.txt"));
        edit.notes.push(format!("the code has no habit that is worth a contract yet; {CONTRACT_FILE} has an example"));
    } else {
        edit.set_text(&format!("{HEADING}\n{}", uphold_suggest::contract_file(&suggestions)));
        let found = count(suggestions.len(), "contract");
        edit.notes.push(format!(
            "{CONTRACT_FILE} has {found} that the code keeps today; delete any that you do not mean, then commit it"
        ));
    }
    Ok(Some(edit))
}
