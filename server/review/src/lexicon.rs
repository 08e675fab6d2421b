//! The English words that the checks of tests and of product code know. They are listed in `lexicon.toml`.

use std::ops::Deref;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::words::{Vocabulary, contains_folded};

pub static LEXICON: LazyLock<Lexicon> =
    LazyLock::new(|| toml::from_str(include_str!("lexicon.toml")).expect("it is compiled in, and tests read it"));

#[derive(Deserialize)]
pub struct Lexicon {
    pub tests: Tests,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tests {
    pub asserting: Phrases,
    pub checking: Words,
    pub comparing: Phrases,
    pub expected: Words,
    pub failure: Words,
    pub sameness: Phrases,
    pub reflexivity: Phrases,
    pub base_classes: Words,
    pub folders: Words,
    pub recorded: Words,
    pub snapshot_endings: Phrases,
    pub snapshot_entries: Phrases,
    pub document_endings: Phrases,
}

/// Whole words of a name or a sentence.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Words(Vocabulary);

impl From<String> for Words {
    fn from(list: String) -> Self {
        Words(Vocabulary(list.leak()))
    }
}

impl Deref for Words {
    type Target = Vocabulary;

    fn deref(&self) -> &Vocabulary {
        &self.0
    }
}

/// Parts of a text, in lower case.
#[derive(Deserialize)]
pub struct Phrases(Vec<String>);

impl Phrases {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        self.iter().any(|phrase| contains_folded(text, phrase))
    }

    pub fn starts(&self, text: &str) -> bool {
        self.iter().any(|phrase| text.starts_with(phrase))
    }

    pub fn ends(&self, text: &str) -> bool {
        self.iter().any(|phrase| text.ends_with(phrase))
    }
}
