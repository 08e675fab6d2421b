//! Mines the contracts that a repository's code already keeps.
//!
//! Each miner reads the neutral form and proposes drafts. Miners only guess: a draft becomes a [`Suggestion`] once the
//! engine has evaluated its text and found no violation and nothing unknown.

mod concerns;
mod draft;
mod effects;
mod inline_tests;
mod miners;
mod names;
mod precautions;
mod protect;
mod ranking;
mod refusers;
mod scopes;
mod spelling;
mod survey;
mod trial;

use serde::Serialize;
use uphold_engine::report::Location;
use uphold_engine::{Engine, RepoPath, Snapshot};

use self::draft::Draft;
pub use self::protect::{protect, protectable};
use self::survey::Survey;

/// A contract that holds today.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suggestion {
    /// Differs from the ids of the other suggestions, and of the repository's own contracts.
    pub id: String,
    pub kind: Habit,
    pub why: String,
    /// The whole block, laid out as `uphold fmt` would. Its globs start at the repository's root.
    pub contract: String,
    /// What it rests on, such as "14 of 14 routes".
    pub evidence: String,
    /// From 0 to 1: how much evidence there is, and how protective the habit looks.
    pub score: f64,
    /// The places that keep it.
    pub sites: Vec<Location>,
    /// The places that do not, and that the contract therefore leaves out.
    pub exceptions: Vec<Location>,
}

/// What kind of thing the code always does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Habit {
    /// Routes are behind a guard.
    Routes,
    /// A list says which paths anyone may call.
    OpenPaths,
    /// A record is touched only once its owner has been compared with the caller.
    Owner,
    /// Queries name the owner of their rows.
    Scoping,
    /// A password never reaches a log.
    Secret,
    /// Sibling functions or classes all run or declare the same thing.
    Siblings,
    /// A call runs only behind a check.
    Guard,
    /// A call runs only in a transaction or under a lock.
    Region,
    /// One call always follows another.
    Sequel,
    /// A call always gets an argument.
    Argument,
    /// One part of the code never imports another.
    Layer,
    /// Only one part of the code uses a library.
    Confinement,
    /// The secrets of a class are kept out of its JSON.
    Fields,
    /// Some functions make a protective call, and should go on making it.
    Step,
    /// Other services rely on a schema.
    Interface,
    /// What one function does.
    Function,
}

#[derive(Debug, Clone)]
pub struct Request<'a> {
    /// The most suggestions to give.
    pub limit: usize,
    /// Give only those that rest on code in these files and folders. Empty means all.
    pub paths: &'a [RepoPath],
}

impl Default for Request<'_> {
    fn default() -> Self {
        Request { limit: 20, paths: &[] }
    }
}

/// The contracts that a state keeps and does not have yet, best first.
pub fn suggest(state: &Snapshot, request: &Request<'_>) -> Vec<Suggestion> {
    /// Drafts that score this much come before any that is only about tidiness.
    const STRONG: f64 = 0.6;
    /// With this file there from the start, each trial reuses what the miners and earlier trials worked out.
    fn with_trial_file(state: &Snapshot) -> Snapshot {
        let mut state = state.clone();
        state.set_content(trial::FILE.into(), [].into());
        state
    }
    let change = Engine::new(|_| Vec::new()).change(None, &with_trial_file(state));
    let survey = Survey::new(&change);
    let mut drafts = miners::mine(&survey);
    if survey.is_small() {
        drafts.extend(miners::mine_widely(&survey));
    }
    drafts.retain(|draft| request.paths.is_empty() || request.paths.iter().any(|path| draft.rests_on(path)));
    for draft in &mut drafts {
        survey.drop_known_claims(draft);
        survey.confine_to_its_language(draft);
    }
    let (strong, others) = drafts.into_iter().partition(|draft| draft.score() >= STRONG && draft.is_feared());
    let mut held = Vec::new();
    fill(&survey, &mut held, strong, request.limit);
    fill(&survey, &mut held, others, request.limit);
    held.truncate(request.limit);
    let mut suggestions = survey.publish(held);
    // A contract is committed, and with a secret masked it would not hold.
    suggestions.retain(|suggestion| uphold_secrets::mask(&suggestion.contract) == suggestion.contract);
    suggestions
}

/// Adds the best of some drafts that hold to a list, until that is long enough.
fn fill(survey: &Survey<'_>, held: &mut Vec<Draft>, drafts: Vec<Draft>, limit: usize) {
    /// Drafts are tried in batches of a fixed size, so that a higher limit only adds to the end of the list.
    const BATCH: usize = 4;
    // Where most drafts fail, the search ends all the same.
    for batch in ranking::ordered(drafts).chunks(BATCH).take(4 + limit / 2) {
        if held.len() < limit {
            let unsaid = batch.iter().filter(|draft| !ranking::is_said(draft, held.iter())).cloned().collect();
            ranking::extend(held, trial::holding(survey, unsaid));
        }
    }
}

/// Suggestions as the text of a contract file, each under a comment that gives its evidence.
pub fn contract_file(suggestions: &[Suggestion]) -> String {
    let block = |suggestion: &Suggestion| {
        let example = suggestion.sites.first().map(|site| format!(", such as {}:{}", site.path, site.line));
        format!("# {}{}\n{}", suggestion.evidence, example.unwrap_or_default(), suggestion.contract)
    };
    suggestions.iter().map(block).collect::<Vec<_>>().join("\n")
}
