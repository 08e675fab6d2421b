//! Whether a migration is finished, in three stages: the audit, the tests' behaviour, and probes.
//!
//! Nothing here does I/O. Commands go through a [`Runner`].

mod audit;
pub mod brief;
mod commands;
mod context;
mod encodings;
mod layout;
mod names;
mod programs;
mod stages;

pub use context::MigrationContext;
pub use stages::{
    Agreement, ProbeResult, Run, Runner, Side, Stage, StageResults, Stages, probe_commands, run, run_probe,
};
