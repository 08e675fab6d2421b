//! Each contract over a range of commits, as data for any front end.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use uphold_contract::is_contract_file;
use uphold_engine::{RepoPath, Snapshot};
use uphold_evidence::drift::{Timeline, Tracker};
use uphold_workspace::Commit;
use uphold_workspace::{BaselineChoice, Error, History, Repository};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// `A..B`, `A..`, or one revision. The default is `HEAD`.
    pub range: Option<String>,
    /// Apply the work tree's contracts to every commit.
    pub today: bool,
    /// Follow only this many commits, the last of the range.
    pub max_count: Option<usize>,
    /// The ids to report on. Empty means all.
    pub contracts: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Drift {
    pub schema: u32,
    /// Whether today's contracts were applied, and not those of each commit.
    pub today: bool,
    pub commit_count: usize,
    pub first: Commit,
    pub last: Commit,
    pub contracts: Vec<Timeline>,
    pub notes: Vec<String>,
    /// The oldest first.
    #[serde(skip)]
    pub commits: Vec<Commit>,
}

type ContractFiles = Vec<(RepoPath, Arc<[u8]>)>;

/// Follows the first parents of a range. `progress` is told how many commits are done, and of how many.
pub fn drift(repository: &Repository, request: &Request, mut progress: impl FnMut(usize, usize)) -> Result<Drift> {
    let range = request.range.as_deref().unwrap_or("HEAD");
    let history = repository.history(range, request.max_count)?;
    let (first, last) = history.commits.first().zip(history.commits.last()).with_context(|| {
        format!("there is no commit in `{range}`\nhelp: write the older revision first, as in `v1.0..HEAD`")
    })?;
    let mut notes = Vec::new();
    let mut contracts = if request.today { Vec::new() } else { follow(&history, None, &mut progress)? };
    let today = contracts.is_empty();
    if today {
        let files = todays_contracts(repository)?;
        contracts = if files.is_empty() { Vec::new() } else { follow(&history, Some(&files), &mut progress)? };
        ensure!(
            !contracts.is_empty(),
            "there is no contract to follow\nhelp: write one in a `*.contract` file; it need not be committed"
        );
        let note = "no commit of the range has a contract, so today's contracts were applied";
        notes.extend((!request.today).then(|| note.to_owned()));
    }
    let contracts = chosen(contracts, &request.contracts)?;
    if !today && contracts.iter().any(Timeline::was_violated_when_added) {
        notes.push("`--today` tells when code first broke a contract that was added later".to_owned());
    }
    if contracts.iter().any(|timeline| timeline.has_clauses_not_run) {
        notes.push("clauses that need `--run` or `--traces` are not followed".to_owned());
    }
    let (first, last, commit_count) = (first.clone(), last.clone(), history.commits.len());
    Ok(Drift { schema: 1, today, commit_count, first, last, contracts, notes, commits: history.commits })
}

fn follow(
    history: &History,
    today: Option<&ContractFiles>,
    progress: &mut impl FnMut(usize, usize),
) -> Result<Vec<Timeline>> {
    let prepared = |snapshot: Snapshot| today.map_or(snapshot.clone(), |files| with_contracts(&snapshot, files));
    let (before, snapshots) = history.snapshots()?;
    let mut tracker = Tracker::new(before.map(prepared).as_ref());
    for (done, (commit, snapshot)) in history.commits.iter().zip(snapshots).enumerate() {
        progress(done, history.commits.len());
        tracker.advance(commit, &prepared(snapshot?));
    }
    Ok(tracker.finish())
}

fn contract_paths(snapshot: &Snapshot) -> impl Iterator<Item = &RepoPath> {
    snapshot.files().map(|(path, _)| path).filter(|path| is_contract_file(path))
}

fn todays_contracts(repository: &Repository) -> Result<ContractFiles> {
    let snapshot = match repository.work_tree(None) {
        Err(Error::Bare) => repository.baseline(&BaselineChoice::Head)?.map_or_else(Snapshot::empty, |it| it.snapshot),
        snapshot => snapshot?,
    };
    let read =
        |path: &RepoPath| Ok((path.clone(), snapshot.read(path).with_context(|| format!("cannot read {path}"))?));
    contract_paths(&snapshot).map(read).collect()
}

fn with_contracts(snapshot: &Snapshot, files: &ContractFiles) -> Snapshot {
    let mut changed = snapshot.clone();
    contract_paths(snapshot).for_each(|path| changed.remove(path.clone()));
    files.iter().for_each(|(path, content)| changed.set_content(path.clone(), content.clone()));
    changed
}

fn chosen(mut timelines: Vec<Timeline>, ids: &[String]) -> Result<Vec<Timeline>> {
    let known: Vec<&str> = timelines.iter().map(|timeline| timeline.id.as_str()).collect();
    if let Some(id) = ids.iter().find(|id| !known.contains(&id.as_str())) {
        bail!("there is no contract `{id}` in this range\nhelp: choose from {}", known.join(", "));
    }
    timelines.retain(|timeline| ids.is_empty() || ids.contains(&timeline.id));
    Ok(timelines)
}
