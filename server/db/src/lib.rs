//! Snapshots of a repository, and the queries that are remembered about them.

mod content;
mod database;
pub mod interruption;
mod listing;
mod location;
mod manifests;
mod memo;
mod node_ref;
pub mod parallel;
mod reader;
mod sieve;
pub mod snapshot;
mod words;

pub use content::Unexamined;
pub use database::{Database, parse_changed};
pub use listing::{FileId, Imported};
pub use location::Location;
pub use memo::hash_of;
pub use node_ref::{NodePtr, NodeRef};
pub use reader::Reader;
pub use snapshot::{ContentId, Snapshot};
pub use words::namespace_word;

/// A path from the repository's root, with `/` between its parts.
pub type RepoPath = smol_str::SmolStr;
