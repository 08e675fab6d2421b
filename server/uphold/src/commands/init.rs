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
const FIRST_CONTRACTS: usize = 12;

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

    /// Check GitHub Copilot's work, in .github/hooks/uphold.json
    #[arg(long)]
    copilot: bool,

    /// Check Cursor's work, in .cursor/hooks.json
    #[arg(long)]
    cursor: bool,

    /// Check Gemini CLI's work, in .gemini/settings.json
    #[arg(long)]
    gemini: bool,

    /// Check OpenCode's work, in .opencode/plugins/uphold.js
    #[arg(long)]
    opencode: bool,

    /// Check each pull request, in .github/workflows/uphold.yml
    #[arg(long)]
    github: bool,
}

impl Arguments {
    fn agents(&self) -> Vec<Agent> {
        let all = [
            (self.claude, Agent::Claude),
            (self.codex, Agent::Codex),
            (self.copilot, Agent::Copilot),
            (self.cursor, Agent::Cursor),
            (self.gemini, Agent::Gemini),
            (self.opencode, Agent::Opencode),
        ];
        all.into_iter().filter_map(|(is_wanted, agent)| is_wanted.then_some(agent)).collect()
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (agents, Arguments { git_hook, github, .. }) = (arguments.agents(), arguments);
    let repository = current_repository()?;
    let root = repository.root();
    let mut edits = Vec::from_iter(git_hook.then(|| setup::git_hook::edit(&repository)).transpose()?);
    for &agent in &agents {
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
    if !agents.is_empty() && !setup::is_on_path() {
        notes.push("the hooks run `uphold`, which is not on your PATH; put it there".to_owned());
    }
    if agents.is_empty() && !git_hook && !github {
        notes.push(
            "to check every change, add --git-hook, --github, or an agent such as --claude; --help has all".to_owned(),
        );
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
