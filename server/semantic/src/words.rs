//! Reading the words in names and messages.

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

#[cfg(test)]
mod tests {
    #[test]
    fn names_split_in_every_style() {
        let split: Vec<_> = super::words("isValid_HTTP-code2größeÄndern").collect();
        assert_eq!(split, ["is", "Valid", "HTTP", "code", "größe", "Ändern"]);
    }
}
