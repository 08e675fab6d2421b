//! Values and conditions that hold no position and no local name, so that two functions can be compared however
//! they are laid out.
//!
//! A value is a [`Term`] over a function's parameters. A condition is a [`Formula`] over the tests that cannot be
//! taken further apart, which are its [`Atom`]s. Both are numbers in a [`Space`], and mean nothing in another.

mod collections;
mod display;
mod formula;
mod import;
mod logic;
mod terms;

pub use formula::{Formula, Formulas};
pub(crate) use import::Importer;
pub use logic::{Atom, Relation};
pub(crate) use terms::Falsity;
pub use terms::{Head, Space, Term, TermId};
