//! Source text, syntax trees, and their language-neutral form.
//!
//! [`SourceFile::parse`] lowers a tree-sitter tree to a flat tree of [`Node`]s whose [`Kind`]s mean the same in
//! every language. Nothing outside [`languages`] knows one language from another.

pub mod ast;
mod copies;
mod depth;
mod details;
mod draft;
pub mod embedded;
mod fields;
mod file;
mod fingerprints;
mod kind;
mod label;
pub mod languages;
mod literals;
mod lowerer;
mod lowering;
mod node;
mod optional_calls;
mod parse;
pub mod pattern;
mod recovery;
mod respelling;
pub mod rewrite;
mod shapes;
pub mod text;
mod type_ref;
pub mod unread;

pub use details::{Annotation, Modifiers, Visibility};
pub use file::{Comment, SourceFile, Token};
pub use kind::{Flags, Kind};
pub use languages::Language;
pub use node::{Node, NodeId};
pub use parse::Unreadable;
pub use text::{Position, Span, Text, shared_ends};
pub use type_ref::{TypeParameter, TypeRef};
pub use uphold_grammars::builtins::Builtin;
pub use uphold_grammars::language::{Extensions, LanguageData, Meaning, Scoping};
pub use uphold_grammars::types;
