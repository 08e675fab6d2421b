//! What Uphold adds to the protocol. docs/editors.md describes it, and clients rely on every name.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Location, Position, Url};
use uphold_engine::report::{ContractState, Progress};
use uphold_engine::{Finding, RepoPath, Verdict};
use uphold_review::report::{ChangeKind, Direction, FileStatus, Lines};

pub const SET_BASELINE: &str = "uphold.setBaseline";
pub const APPROVE: &str = "uphold.approve";
pub const RESTORE_FILE: &str = "uphold.restoreFile";
/// Carried out by the client, which gets a [`Waiver`].
pub const WAIVE: &str = "uphold.waive";
/// Carried out by the client, which gets [`Locations`].
pub const SHOW_LOCATIONS: &str = "uphold.showLocations";

pub const DEFAULT_BASELINE: &str = "HEAD";
/// The point where the branch left the default one. No reference can have this name.
pub const BRANCH_POINT: &str = "@{default}";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InitializationOptions {
    pub baseline: Option<String>,
    /// The `choice` of an earlier status, by its `root`.
    pub choices: HashMap<Url, String>,
    pub diagnostics: Option<Delivery>,
    pub status_notifications: bool,
    pub change_notifications: bool,
    pub prompts_for_reason: bool,
    pub shows_locations: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    Push,
    Pull,
}

/// The argument of the commands and of `uphold/review`. Without a `root` they are about every repository.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub root: Option<Url>,
    pub revision: Option<String>,
    pub digest: Option<String>,
    /// The file to restore.
    pub uri: Option<Url>,
    /// Whether a review lists its `files`.
    pub files: bool,
}

#[derive(Serialize)]
pub struct Reviews {
    pub repositories: Vec<Review>,
}

/// The JSON report of `uphold check`, and which repository it is about.
#[derive(Serialize)]
pub struct Review {
    pub root: Url,
    pub baseline: String,
    pub verdict: Verdict,
    pub base: Option<String>,
    pub findings: Vec<Finding>,
    pub contracts: Vec<ContractState>,
    pub migrations: Vec<Progress>,
    pub approval_digest: Option<String>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<File>>,
}

#[derive(Serialize)]
pub struct File {
    pub path: RepoPath,
    pub old_path: Option<RepoPath>,
    /// `None` for a file that has a finding and has not changed.
    pub status: Option<FileStatus>,
    /// It differs once either version does, so a client can tell whether the user has seen this diff.
    pub digest: String,
    pub lines: Lines,
    /// Whether its code outside functions changed.
    pub top_level: bool,
    pub functions: Vec<Function>,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    pub line: u32,
    pub changes: Vec<ChangeKind>,
    pub behaviour: Vec<Remark>,
}

/// Something that a function gained or lost.
#[derive(Serialize)]
pub struct Remark {
    pub change: Direction,
    pub message: String,
}

#[derive(Deserialize)]
pub struct BaselineTextParams {
    pub uri: Url,
}

#[derive(Serialize)]
pub struct BaselineText {
    pub text: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Status {
    pub root: Url,
    pub verdict: Option<Verdict>,
    pub baseline: String,
    pub errors: usize,
    pub warnings: usize,
    pub approvable: usize,
    pub problem: Option<String>,
    /// The baseline's commit, and the baseline in words. `None` when there is none.
    pub base: Option<String>,
    pub since: Option<String>,
    /// How many files have changed.
    pub files: usize,
    pub summary: Option<String>,
    /// The baseline that a command chose, for the client to keep.
    pub choice: Option<String>,
    pub offer: Option<Offer>,
}

/// A baseline that brings back the findings which a commit has taken out of the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Offer {
    pub revision: String,
    pub since: String,
}

impl Status {
    /// The status of a repository that is not being checked.
    pub fn unchecked(root: Url, baseline: &str, problem: Option<String>) -> Self {
        Status {
            root,
            verdict: None,
            baseline: baseline.to_owned(),
            errors: 0,
            warnings: 0,
            approvable: 0,
            problem,
            base: None,
            since: None,
            files: 0,
            summary: None,
            choice: None,
            offer: None,
        }
    }
}

/// The change was checked anew, so a review may differ though the status does not.
pub enum Changed {}

impl Notification for Changed {
    type Params = serde_json::Value;
    const METHOD: &'static str = "uphold/changed";
}

impl Notification for Status {
    type Params = serde_json::Value;
    const METHOD: &'static str = "uphold/status";
}

/// A waiver's comment, to be inserted with the reason between its two parts.
#[derive(Serialize)]
pub struct Waiver {
    pub uri: Url,
    pub position: Position,
    pub before: String,
    pub after: String,
}

/// Places to go to, and the place where the user asked for them.
#[derive(Serialize)]
pub struct Locations {
    pub uri: Url,
    pub position: Position,
    pub locations: Vec<Location>,
}
