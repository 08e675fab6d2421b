//! The contract grammar, and the data that describes each source language.

pub mod builtins;
pub mod contract;
mod deferred;
pub mod idioms;
pub mod language;
pub mod library;
pub mod modules;
pub mod patterns;
pub mod project;
pub mod route_files;
pub mod routing;
pub mod stack;
pub mod testing;
pub mod types;
pub mod unread;
pub mod values;
pub mod wildcard;
