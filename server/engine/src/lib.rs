//! Checks a change between two snapshots against its contracts.

mod affected;
mod change;
mod check;
mod clauses;
pub mod covering;
mod enforce;
mod gate;
pub mod inventory;
pub mod migration;
mod nearest;
mod options;
pub mod query;
pub mod report;
pub mod restore;
mod review;
mod roles;
pub mod scope;
mod secrets;
pub mod traces;
pub mod trials;
mod verify;

pub use change::{Change, Engine, SkipTest};
pub use gate::contracts::{Contracts, Written};
pub use gate::waivers::silences;
pub use options::{Approval, Options};
pub use report::{Finding, Report, Verdict};
pub use review::{Review, Reviewer};
pub use roles::Roles;
pub use uphold_contract::Severity;
pub use uphold_db::interruption::Cancelled;
pub use uphold_db::{ContentId, RepoPath, Snapshot};
pub use uphold_syntax::{Language, Position, Text};
pub use verify::{CommandOutcome, CommandRunner};
