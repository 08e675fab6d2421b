//! Checks a change between two snapshots against its contracts.

mod affected;
mod change;
mod check;
mod clauses;
pub mod coverage;
pub mod covering;
pub mod drift;
mod enforce;
pub mod evidence;
pub mod facts;
mod gate;
pub mod hunks;
pub mod interruption;
pub mod matching;
pub mod migration;
pub mod names;
mod options;
pub mod pairing;
pub mod parallel;
pub mod program;
pub mod report;
mod restore;
mod review;
mod roles;
pub mod snapshot;
pub mod traces;
mod verify;

pub use change::{Change, Engine, SkipTest};
pub use interruption::Cancelled;
pub use options::{Approval, Options};
pub use report::{Finding, Report, Verdict};
pub use review::{Review, Reviewer};
pub use roles::Roles;
pub use snapshot::{ContentId, Snapshot};
pub use uphold_contract::Severity;
pub use uphold_syntax::{Language, Position, Text};
pub use verify::{CommandOutcome, CommandRunner};

/// A path from the repository's root, with `/` between its parts.
pub type RepoPath = smol_str::SmolStr;
