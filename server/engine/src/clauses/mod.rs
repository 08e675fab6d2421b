//! Evaluates the clauses of a contract.

mod analysis;
mod breach;
mod candidates;
mod composed;
mod context;
mod cycles;
mod declared;
mod evaluator;
mod excuses;
mod exposure;
mod flow;
mod footprint;
pub(crate) mod guards;
mod guesses;
pub(crate) mod imports;
mod inertia;
mod lookahead;
mod opaque;
mod outside;
mod paths;
mod placement;
mod places;
mod reach;
mod region;
mod rewrite;
mod routes;
mod sites;
pub(crate) mod stability;
mod unexamined;
mod violation;
mod wording;
mod wrapping;

pub(crate) use analysis::{ParameterAliases, spellings};
pub(crate) use evaluator::{Evaluator, FileResult, Guessing};
pub(crate) use unexamined::error_in;
pub(crate) use violation::Violation;
