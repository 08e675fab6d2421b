//! The English words that the checks of tests and of product code know. They are listed in `lexicon.toml`.

use std::ops::Deref;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::table::load;
use crate::words::{Vocabulary, contains_folded};

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| load(include_str!("lexicon.toml")));

#[derive(Deserialize)]
pub struct Lexicon {
    pub tests: Tests,
    pub errors: Errors,
    pub stubs: Stubs,
    pub elisions: Elisions,
    pub habits: Habits,
    pub answers: Answers,
    pub runners: Runners,
    pub secrets: Secrets,
    pub calls: Calls,
    pub types: Types,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Types {
    pub wrappers: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tests {
    pub asserting: Phrases,
    pub waiting: Words,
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
    pub other_processes: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Errors {
    pub failure: Words,
    pub variables: Words,
    pub status: Words,
    pub cleaning: Words,
    pub asking: Words,
    pub lenient: Words,
    pub loggers: Words,
    pub harmless_messages: Phrases,
    pub reasons: Phrases,
    pub no_reasons: Words,
    pub storing: Words,
    pub reading: Words,
    pub removing: Words,
    pub outcomes: Words,
    pub traces: Words,
    pub exit_statuses: Words,
    pub demanding_calls: Words,
    pub defaulting_calls: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Stubs {
    pub makeshift: Words,
    pub makeshift_phrases: Phrases,
    pub callbacks: Words,
    pub doc_readers: Phrases,
    pub verifying: Words,
    pub acting: Words,
    pub fetching: Words,
    pub responding: Words,
    pub made_up: Words,
    pub random: Words,
    pub idle: Words,
    pub doubles: Words,
    pub mock_libraries: Phrases,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Elisions {
    pub the_rest: Words,
    pub code: Words,
    pub left_out: Words,
    pub stays: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Habits {
    pub settings: Words,
    pub system_variables: Words,
    pub injecting: Words,
    pub framework_settings: Words,
    pub ending: Words,
    pub installing: Words,
    pub special_methods: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Answers {
    pub selectors: Words,
    pub characters: Words,
    pub translators: Words,
    pub made_up: Words,
    pub familiar: Vec<u64>,
    pub limits: Vec<u64>,
    pub tests: Words,
    pub bending: Phrases,
    pub denials: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runners {
    pub testing: Words,
    pub around_testing: Words,
    pub support: Words,
    pub writing: Words,
    pub data_folders: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    pub credentials: Phrases,
    pub harmless: Words,
    pub formatting: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Calls {
    pub requesting: Phrases,
    pub route_marks: Phrases,
    pub mounting: Phrases,
    pub own_hosts: Words,
    pub usually_optional: Words,
}

impl Stubs {
    /// Whether a comment admits that the code beside it does not do its job.
    pub fn admits(&self, comment: &str) -> bool {
        self.makeshift.occurs_in(comment) || self.makeshift_phrases.occurs_in(comment)
    }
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
