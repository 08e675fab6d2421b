//! Reading the words in names and messages.

pub use uphold_grammars::patterns::{Patterns, fits, words};

/// A list of lower-case words, separated by white space.
pub struct Vocabulary(pub &'static str);

impl Vocabulary {
    pub fn has(&self, word: &str) -> bool {
        self.0.split_whitespace().any(|each| each.eq_ignore_ascii_case(word))
    }

    /// Whether any word of a name or a sentence is listed.
    pub fn occurs_in(&self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }

    pub fn starts(&self, text: &str) -> bool {
        words(text).next().is_some_and(|word| self.has(word))
    }

    pub fn ends(&self, text: &str) -> bool {
        words(text).last().is_some_and(|word| self.has(word))
    }
}

/// The runs of letters, digits and underscores in a text.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each| !is_in_identifier(each)).filter(|word| !word.is_empty())
}

pub fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a text contains a lower-case part, in any letter case.
pub fn contains_folded(text: &str, part: &str) -> bool {
    text.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
