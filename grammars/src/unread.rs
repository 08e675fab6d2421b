//! What `unread.toml` says about the files that have no grammar.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::deferred::read;
use crate::patterns::Patterns;
use crate::stack::Stack;

pub static UNREAD: LazyLock<UnreadData> = LazyLock::new(|| read(include_str!("../unread.toml")));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct UnreadData {
    /// Globs for the files that hold tests or support them.
    pub tests: Vec<String>,
    /// Globs for the scripts that build and check a project.
    pub tooling: Vec<String>,
    /// Globs for documentation, examples and benchmarks.
    pub samples: Vec<String>,
    /// Globs for the folders of installed packages and of a build's output.
    pub tool_folders: Vec<String>,
    /// The words that an import starts with.
    pub imports: Vec<String>,
    /// The extensions of the files that only go with one that is known by its name.
    pub companions: Vec<String>,
    pub code: Vec<Format>,
    pub data: Vec<Format>,
    pub markup: Markup,
    /// The calls that start a program.
    pub spawns: Patterns,
    pub stack: Vec<Stack>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Format {
    pub extensions: Vec<String>,
    pub names: Vec<String>,
    pub interpreters: Vec<String>,
    /// How each kind of comment starts and ends.
    pub comments: Vec<(String, String)>,
    /// Indentation is structure.
    pub indented: bool,
    /// `None` where the whole file is code.
    pub container: Option<Container>,
}

/// A file that holds code among other things.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Container {
    /// Markup with scripts and event handlers.
    Page,
    /// A page that also has expressions in braces, and may start with code between two `---`.
    Component,
    /// Markdown with imports, exports, elements and expressions. What it fences is only shown.
    MarkdownComponent,
    /// Markdown whose fences run if their language is in braces.
    MarkdownChunks,
    Notebook,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Markup {
    pub data_scripts: Vec<String>,
    pub code_attributes: Vec<String>,
    pub style_attributes: Vec<String>,
}
