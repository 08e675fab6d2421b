//! The review checks, which need no configuration.

mod check;
mod checks;
mod code;
mod context;
mod documentation;
pub mod findings;
mod guards;
mod in_use;
mod lexicon;
mod losses;
mod novelty;
mod outranking;
pub mod product;
pub mod report;
mod run;
mod skipping;
mod table;
mod testing;
#[cfg(test)]
mod whole_change_tests;

pub use check::{Check, Example};
pub use checks::CHECKS;
pub use documentation::manual_page;
pub use product::words;

use uphold_config as config;
use uphold_engine::Engine;

/// An engine with every review check. All front ends get theirs here.
pub fn engine() -> Engine {
    Engine::new(run::review).with_skipping(skipping::is_foreign)
}
