//! Lists of wildcards, as data files write them.

use serde::Deserialize;

use crate::wildcard;

/// Wildcards that a data file writes with spaces between them. One may list alternatives, as in `eslint|biome`.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub struct Patterns(Vec<String>);

impl From<String> for Patterns {
    fn from(text: String) -> Self {
        Patterns(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Patterns {
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first pattern that fits decides, and one after `!` says no.
    pub fn matches(&self, text: &str) -> bool {
        let verdict = |pattern: &str| match pattern.strip_prefix('!').filter(|rest| !rest.is_empty()) {
            Some(excluded) => fits(excluded, text).then_some(false),
            None => fits(pattern, text).then_some(true),
        };
        self.iter().find_map(verdict).unwrap_or(false)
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

/// Whether a text is one of a pattern's alternatives.
pub fn fits(pattern: &str, text: &str) -> bool {
    pattern.split('|').any(|each| wildcard::matches(each, text))
}

/// The runs of letters in a text, split again where a lower-case letter meets a capital.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| !each.is_alphabetic()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
            let end = pairs.find(|(a, (_, b))| a.is_lowercase() && b.is_uppercase()).map_or(rest.len(), |(_, b)| b.0);
            let word;
            (word, rest) = rest.split_at(end);
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_pattern_that_fits_decides() {
        let patterns = super::Patterns::from("!latest *test jest|mocha !".to_owned());
        assert!(["pytest", "mocha", "!"].iter().all(|text| patterns.matches(text)));
        assert!(!["latest", "jest|mocha", ""].iter().any(|text| patterns.matches(text)));
    }

    #[test]
    fn names_split_in_every_style() {
        let split: Vec<_> = super::words("isValid_HTTP-code2größeÄndern").collect();
        assert_eq!(split, ["is", "Valid", "HTTP", "code", "größe", "Ändern"]);
    }
}
