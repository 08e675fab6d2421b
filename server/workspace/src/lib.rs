//! All I/O: snapshots from git, the disk and patches; running commands; writing files.
//!
//! Nothing here starts a program that a repository's configuration names. Git itself is started only for a reftable.

mod agent;
mod blame;
mod disk;
mod error;
mod git;
mod history;
mod host;
mod incoming;
mod links;
mod listing;
mod live;
mod notes;
mod patch;
mod repository;
mod run;
mod spelling;
pub mod ssh;
mod states;
mod text_file;
mod tree_id;
mod watch;

pub use agent::{AgentMemory, AgentPlaces, AgentTree, Checkpoint};
pub use blame::Blame;
pub use error::{Error, Result};
pub use history::{Commit, History};
pub use host::{is_too_wide, parent_is_gone, real_path, work_tree_around};
pub use live::LiveTree;
pub use notes::NOTES;
pub use patch::PatchError;
pub use repository::{Baseline, BaselineChoice, Repository};
pub use run::{Shell, Transcript};
pub use spelling::without_slash_before_drive;
pub use states::{ChangeRequest, NewState, States};
pub use text_file::{TextFile, create_atomically, write_atomically};
pub use tree_id::GitTree;
pub use watch::{DiskChanges, Watcher};
