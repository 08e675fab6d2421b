//! The parts that the checks' data files are made of.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use uphold_syntax::Language;

use crate::words::Patterns;

static PLACES: LazyLock<Places> = LazyLock::new(|| load(include_str!("places.toml")));

#[derive(Deserialize)]
struct Places {
    samples: Patterns,
    documents: Patterns,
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
