//! The call graph: what a call may run, what a function may run, and who uses a function.

mod callers;
mod dispatch;
mod edges;
mod escape;
mod filters;
mod hierarchy;
mod implicit;
mod opaque;
mod protocols;
mod reads;
mod replacements;
mod targets;
mod twins;
mod wrappers;

pub use callers::Reference;
pub use dispatch::is_abstract_method;
pub use edges::{Edge, EdgeKind, Edges};
pub use escape::{Destination, destination};
pub use hierarchy::whole_words;
pub use opaque::{Opacity, OpaqueCall};
pub use protocols::{Protocol, protocols_at};
pub use replacements::{decorator_names, provided_type};
pub use targets::{Remainder, Targets};
