//! Old against new: which files and functions are which, and which lines differ.

mod files;
mod functions;
pub mod hunks;
mod labels;
pub mod losses;
mod pairing;
mod similarity;
mod statements;
pub mod unread;
pub mod weakening;

pub use labels::{declaration, is_paired_kind, owner_of, qualified_label};
pub use pairing::{Diff, FilePair, FunctionPair, Pairing};
pub use similarity::{Features, Matching};
pub use statements::Splice;
