//! Interfaces that other services rely on, and the changes that break them.
//!
//! Each kind of interface is lowered to one model (`model.rs`), and `compare` holds the rules of compatibility for all.

mod classes;
mod compare;
mod graphql;
mod model;
mod openapi;
mod outcome;
mod protobuf;
mod routes;
mod schemas;
mod source;

pub use classes::{compare_classes, is_serialised, name_of, successor, types_in};
pub use outcome::{Age, Breaking, Doubt, Outcome};
pub use routes::compare_routes;
pub use schemas::{Format, compare_schemas, format_of, supported_format_of};
