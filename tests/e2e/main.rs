//! End-to-end tests of the real binary. They are one target, so that it is linked once.

mod arguments;
mod behaviour;
mod check;
mod drift;
mod explain;
mod fix;
mod fix_behaviour;
mod fmt;
mod formats;
mod git;
#[cfg(unix)]
mod hook;
#[cfg(unix)]
mod init;
mod interfaces;
mod large;
mod limits;
mod links;
mod lsp;
mod manual;
mod mcp;
mod merging;
mod migration;
mod pre_commit;
mod proofs;
mod query;
#[cfg(unix)]
mod resident;
mod review;
mod routes;
mod secrets;
mod snapshots;
mod suggest;
mod support;
mod traces;
mod trials;
mod verify;
