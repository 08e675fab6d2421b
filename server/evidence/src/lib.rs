//! Evidence beyond one check: how contracts fare over a line of commits, what a run's traces show, and proofs.

pub mod drift;
pub mod proof;
pub mod traces;
