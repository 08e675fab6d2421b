//! What a check found. Every front end renders this and adds nothing of its own.

use serde::{Deserialize, Serialize};
pub use uphold_db::Location;
pub use uphold_diff::hunks::{AddedIn, Removed};

use crate::Severity;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    pub verdict: Verdict,
    /// New findings first, then the more severe, then by place.
    pub findings: Vec<Finding>,
    pub contracts: Vec<ContractState>,
    /// Empty when only some paths were checked.
    pub migrations: Vec<Progress>,
    /// The digest of what needs approval, or got it; `None` when there is nothing of the kind.
    pub approval_digest: Option<String>,
    /// What the user should know about the run itself, such as that there was no baseline.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Review,
    Block,
}

impl Verdict {
    /// The verdict when these findings count.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Verdict {
        match findings.into_iter().map(|finding| finding.severity).max() {
            Some(Severity::Error) => Verdict::Block,
            Some(Severity::Warning) => Verdict::Review,
            _ => Verdict::Pass,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ContractState {
    pub id: String,
    pub status: Status,
    /// How many places the contract was evaluated at.
    pub sites: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Untouched,
    Held,
    NotRun,
    Unknown,
    Violated,
}

/// How much is left of what a migration retires.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Progress {
    pub id: String,
    pub remaining: usize,
    /// How much the old state had.
    pub before: usize,
    pub retired: Vec<Remainder>,
}

/// The files, manifests, imports or matches that one `retire` entry finds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Remainder {
    pub subject: String,
    pub remaining: usize,
    pub before: usize,
}

impl Progress {
    pub fn new(id: &str, retired: Vec<Remainder>) -> Self {
        let (remaining, before) = retired.iter().fold((0, 0), |sum, it| (sum.0 + it.remaining, sum.1 + it.before));
        Progress { id: id.to_owned(), remaining, before, retired }
    }

    /// "3 left, down from 4 (2 of import "requests", 1 of dependency "requests")"
    pub fn summary(&self) -> String {
        let mut summary = match self.remaining {
            0 => "nothing retired is left".to_owned(),
            remaining => format!("{remaining} left"),
        };
        if self.remaining != self.before {
            summary += &format!(", {} from {}", if self.remaining < self.before { "down" } else { "up" }, self.before);
        }
        let left = self.retired.iter().filter(|each| each.remaining > 0);
        let left: Vec<String> = left.map(|each| format!("{} of {}", each.remaining, each.subject)).collect();
        if left.is_empty() { summary } else { format!("{summary} ({})", left.join(", ")) }
    }
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "migration `{}`: {}", self.id, self.summary())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: String,
    pub kind: &'static str,
    pub severity: Severity,
    pub new: bool,
    /// In the new state. For a file that was deleted, in the baseline.
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
    /// The path or chain of calls that shows it, in order, then the clause that it breaks.
    pub related: Vec<Related>,
    /// The contract's reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// What to do. It never suggests a waiver or an amendment, so an agent may be shown it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The baseline's code that the change took away or altered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed: Option<Removed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
    /// Whether `--approve` accepts this finding, or has.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approvable: bool,
    /// What people see in the place of `rule`, when that only stands in for all the review checks.
    #[serde(skip)]
    pub heading: Option<&'static str>,
}

impl Finding {
    /// The kind of a finding about code that could not be examined.
    pub const UNKNOWN: &str = "unknown";

    /// A new finding with nothing but its message.
    pub fn new(rule: &str, kind: &'static str, severity: Severity, location: Location, message: String) -> Self {
        Finding {
            rule: rule.to_owned(),
            kind,
            severity,
            new: true,
            location,
            message,
            related: Vec::new(),
            why: None,
            help: None,
            removed: None,
            fixes: Vec::new(),
            approvable: false,
            heading: None,
        }
    }

    /// Its name for people.
    pub fn label(&self) -> &str {
        self.heading.unwrap_or(&self.rule)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
    /// The place is in the baseline's version of the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub baseline: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fix {
    pub kind: FixKind,
    pub title: String,
    /// Edits to the new state, which do not overlap.
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixKind {
    /// A contract's own `fix`. Only these are applied by `--fix`.
    Rewrite,
    /// Puts back code from the baseline.
    Restore,
    /// Updates a contract after a rename, or mends a name in it.
    Anchor,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Edit {
    #[serde(flatten)]
    pub location: Location,
    /// Uses `\n`, whatever line ends the file has.
    pub text: String,
}
