//! The parts that the checks' data files are made of.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use uphold_contract::wildcard;
use uphold_syntax::Language;

use crate::words::words;

static PLACES: LazyLock<Places> = LazyLock::new(|| load(include_str!("places.toml")));

#[derive(Deserialize)]
struct Places {
    samples: Patterns,
    documents: Patterns,
}

pub fn load<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the table is compiled in, and tests read it")
}

/// Wildcards that are written with spaces between them. The first that fits decides, and one after `!` says no.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub struct Patterns(Vec<String>);

impl From<String> for Patterns {
    fn from(text: String) -> Self {
        Patterns(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Patterns {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, text: &str) -> bool {
        let first = self.iter().find(|pattern| wildcard::matches(pattern.trim_start_matches('!'), text));
        first.is_some_and(|pattern| !pattern.starts_with('!'))
    }

    /// Whether a word of a name, a path or a text fits, in lower case.
    pub fn matches_a_word(&self, text: &str) -> bool {
        words(text).any(|word| self.matches(&word.to_lowercase()))
    }

    /// Whether a text contains an entry as it is written.
    pub fn occurs_in(&self, text: &str) -> bool {
        self.iter().any(|part| text.contains(part))
    }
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
