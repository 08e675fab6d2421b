//! Configuration files of every format, read into one kind of tree.

mod chain;
mod cmake;
pub mod dependencies;
mod formats;
mod gradle;
pub mod recipes;
mod script;
pub mod shell;

use std::sync::Arc;

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::languages::file_name;

pub use self::chain::Chain;

/// Deeper nesting than this is an attack on the stack, and no configuration.
const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// The line of a scalar, or of the key that leads to a list or map.
    pub line: u32,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A string, number or truth value, as text.
    Scalar(String),
    List(Vec<Tree>),
    /// Some formats may repeat a key.
    Map(Vec<(String, Tree)>),
}

/// Why a file cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Malformed {
    pub line: u32,
    pub reason: String,
    /// It may well be valid, and be obeyed.
    pub is_over_limit: bool,
}

impl Malformed {
    fn new(line: u32, reason: impl ToString) -> Self {
        Malformed { line: line.max(1), reason: reason.to_string(), is_over_limit: false }
    }

    fn over_limit(line: u32, reason: &str) -> Self {
        Malformed { is_over_limit: true, ..Malformed::new(line, reason) }
    }

    fn too_deep(line: u32) -> Self {
        Malformed::over_limit(line, "it is nested too deeply")
    }
}

impl Tree {
    pub fn scalar(line: u32, text: impl Into<String>) -> Tree {
        Tree { line, value: Value::Scalar(text.into()) }
    }

    fn list(line: u32, items: impl IntoIterator<Item = Tree>) -> Tree {
        Tree { line, value: Value::List(items.into_iter().collect()) }
    }

    fn map(line: u32, entries: impl IntoIterator<Item = (String, Tree)>) -> Tree {
        Tree { line, value: Value::Map(entries.into_iter().collect()) }
    }

    /// Places a list or map at its key.
    fn under_key(self, line: u32) -> Tree {
        if self.text().is_some() { self } else { Tree { line, ..self } }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar(text) = &self.value { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[(String, Tree)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// The items of a list. Anything else is a list of itself.
    pub fn items(&self) -> &[Tree] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub fn get(&self, key: &str) -> Option<&Tree> {
        self.entries().iter().find(|(each, _)| each == key).map(|(_, value)| value)
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The texts of a list's scalars, or of a lone scalar.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Tree::text)
    }
}

/// Like [`read`], but gives each document of a YAML file, and not only the first.
pub fn documents(view: &View<'_>, file: FileId) -> Result<Vec<Tree>, Malformed> {
    let first = Result::clone(&read(view, file))?;
    let name = view.program.path(file).to_lowercase();
    match view.text(file) {
        Ok(text) if name.ends_with(".yml") || name.ends_with(".yaml") => formats::yaml_documents(text, usize::MAX),
        _ => Ok(vec![first]),
    }
}

/// Reads a file in the format that its name gives.
pub fn read(view: &View<'_>, file: FileId) -> Arc<Result<Tree, Malformed>> {
    view.memo(("configuration", file), || {
        let text = view.text(file).map_err(|cause| Malformed::new(1, cause))?;
        if text.as_str().len() > MAX_BYTES {
            return Err(Malformed::over_limit(1, "it is larger than 1 MB"));
        }
        if view.program.language(file).is_some() {
            return script::read(view.module(file).map_err(|cause| Malformed::new(1, cause))?.node);
        }
        let name = file_name(view.program.path(file)).to_lowercase();
        match name.trim_end_matches(".dist").rsplit('.').next().unwrap_or_default() {
            _ if name == "cmakelists.txt" => Ok(cmake::read(text)),
            "neon" => formats::neon(text),
            "toml" => formats::toml(text),
            "json" | "jsonc" | "json5" => formats::json(text),
            "yml" | "yaml" => formats::yaml(text),
            "eslintrc" | "nycrc" | "c8rc" | "taprc" => formats::json(text).or_else(|_| formats::yaml(text)),
            "ini" | "cfg" | "coveragerc" | "flake8" | "pylintrc" | "properties" => formats::ini(text),
            "xml" | "csproj" | "props" => formats::xml(text),
            "gradle" | "kts" | "jenkinsfile" => gradle::read(text),
            "makefile" | "gnumakefile" | "mk" => recipes::read(text, recipes::Dialect::Make),
            "justfile" => recipes::read(text, recipes::Dialect::Just),
            "eslintignore" | "config" | "opts" => Ok(formats::lines(text)),
            _ => Ok(Tree::scalar(1, text.as_str())),
        }
    })
}
