//! Contract files as typed clauses: parsing, formatting and amendments.

mod amend;
mod display;
mod format;
mod glob;
mod meaning;
mod migration;
mod model;
mod parse;
mod patterns;
mod route;
mod settings;
mod trace;

pub use uphold_grammars::wildcard;

pub use amend::{
    Amendment, Enforced, added_terms, amendments, enforced, enforced_settings, migration_amendments,
    settings_amendments,
};
pub use display::quoted;
pub use format::format;
pub use glob::Glob;
pub use meaning::keyword_meaning;
pub use migration::{Migration, Subject, Term};
pub use model::*;
pub use parse::forms::{Form, Place};
pub use parse::spelling::closest;
pub use parse::{BUILT_IN_RULES, MAX_FILE_BYTES, parse};
pub use route::RoutePattern;
pub use settings::{REVIEW_CHECKS, default_severity};
pub use trace::{Demand, Percentile, Trace, duration};

pub fn is_contract_file(path: &str) -> bool {
    path.ends_with(".contract")
}
