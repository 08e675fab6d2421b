//! Uphold's language server: the only crate that knows the protocol.
//!
//! Handlers run on one thread and apply each edit before their first `await`, so edits keep their order. Each
//! repository has a thread of its own, in [`analysis`], which gets immutable copies of the buffers. What those threads
//! have to say goes through the [`outbox`].

mod analysis;
mod capabilities;
mod contract;
mod document;
mod initialize;
mod input;
mod outbox;
mod output;
mod position;
mod protocol;
mod server;
mod transport;
mod workspace;

pub use transport::serve;
