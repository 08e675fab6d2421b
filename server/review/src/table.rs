//! The parts that the checks' data files are made of.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use uphold_syntax::Language;
use uphold_syntax::languages::{file_name, folder_of};

use crate::lexicon::Phrases;
use crate::words::Patterns;

pub static PLACES: LazyLock<Places> = LazyLock::new(|| load(include_str!("places.toml")));

/// See `places.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Places {
    samples: Patterns,
    documents: Patterns,
    tooling: Patterns,
    showcases: Patterns,
    tool_settings: Patterns,
    example_folders: Patterns,
    pub test_support: Patterns,
    pub vendored: Patterns,
    pub generated_names: Patterns,
    pub generated_notices: Phrases,
}

pub fn load<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the table is compiled in, and tests read it")
}

/// A section for each language, under the name of its folder in `grammars/languages`.
#[derive(Deserialize)]
pub struct ByLanguage<T>(BTreeMap<String, T>);

impl<T> ByLanguage<T> {
    pub fn of(&self, language: Language) -> Option<&T> {
        self.0.get(language.folder())
    }
}

/// Whether a file of any kind is there for tests or as an example, going by its path.
pub fn is_sample(path: &str) -> bool {
    // The folders below a Java source root spell a package, such as `com/example`.
    let (outer, package) = path.split_once("/java/").or_else(|| path.split_once("/kotlin/")).unwrap_or((path, ""));
    package.contains("/examples/") || outer.split(['/', '.', '-', '_']).any(|part| PLACES.samples.matches(part))
}

pub fn is_document(path: &str) -> bool {
    PLACES.documents.matches(path)
}

/// Whether a file is no part of what runs in production.
pub fn is_aside(path: &str) -> bool {
    is_sample(path) || is_document(path)
}

pub fn is_showcase(path: &str) -> bool {
    PLACES.showcases.matches(path)
}

pub fn is_tooling(path: &str) -> bool {
    PLACES.tooling.matches(path)
}

pub fn sets_up_a_tool(path: &str) -> bool {
    path.starts_with('.') || PLACES.tool_settings.matches(file_name(path))
}

/// Below `src`, such a name is that of a package.
pub fn is_example(path: &str) -> bool {
    folder_of(path)
        .split('/')
        .take_while(|folder| *folder != "src")
        .any(|folder| PLACES.example_folders.matches(folder))
}
