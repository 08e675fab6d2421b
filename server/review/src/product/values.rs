//! Telling fixed values from computed ones.

pub use uphold_semantic::behaviour::literals::{is_literal, is_named_constant, is_scalar, scalars, unwrapped};
pub use uphold_semantic::constants::{MAX_STEPS, followed, resolved};
