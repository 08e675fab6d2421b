//! What code means: names, types, call targets, control flow and patterns.

pub mod behaviour;
pub mod calls;
pub mod cfg;
pub mod constants;
pub mod libraries;
pub mod matching;
pub mod names;
pub mod operations;
mod program;
pub mod purpose;
pub mod queries;
mod requests;
pub mod routes;
pub mod steps;
pub mod summary;
pub mod symbolic;
pub mod transactions;
pub mod unfinished;
pub mod values;
pub mod variables;
pub mod words;

pub use program::{Program, View};
