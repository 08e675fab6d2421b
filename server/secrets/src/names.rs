//! What a name says of its value.

use crate::vocabulary::VOCABULARY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likelihood {
    Certain,
    /// The name has other meanings too, as `token` has in a lexer.
    Likely,
}

/// The words of a name in any style, in lower case.
pub struct Name {
    words: Vec<String>,
    is_in_capitals: bool,
}

impl Name {
    pub fn new(name: &str) -> Name {
        let (mut spaced, mut previous) = (String::new(), ' ');
        for character in name.chars() {
            if character.is_ascii_uppercase() && previous.is_ascii_lowercase() {
                spaced.push(' ');
            }
            spaced.push(if character.is_ascii_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
            previous = character;
        }
        let words = spaced.split_whitespace().map(str::to_owned).collect();
        Name { words, is_in_capitals: !name.contains(char::is_lowercase) }
    }

    /// `None` for a name that does not suggest a secret.
    pub fn likelihood(&self) -> Option<Likelihood> {
        let names = &VOCABULARY.names;
        let mut words = self.words.iter().rev().skip_while(|word| names.endings.contains(word) || word.len() == 1);
        let (last, qualifier) = (words.next()?, words.next());
        let ends_in = |list: &[String]| list.iter().any(|word| last.ends_with(word.as_str()));
        match qualifier {
            _ if ends_in(&names.certain) => Some(Likelihood::Certain),
            Some(word) if last == "key" && names.certain.contains(&format!("{word}key")) => Some(Likelihood::Certain),
            Some(word) if last == "key" && (self.is_in_capitals || names.keys.contains(word)) => {
                Some(Likelihood::Likely)
            }
            Some(_) if names.abbreviations.contains(last) => Some(Likelihood::Certain),
            _ if ends_in(&names.likely) || names.abbreviations.contains(last) => Some(Likelihood::Likely),
            _ => None,
        }
    }

    /// Whether a secret may stand near it.
    pub fn is_telling(&self) -> bool {
        self.likelihood().is_some() || self.is_login()
    }

    pub fn is_in_capitals(&self) -> bool {
        self.is_in_capitals
    }

    pub fn is_reader(&self) -> bool {
        self.words.iter().any(|word| VOCABULARY.names.readers.contains(word))
    }

    pub fn is_login(&self) -> bool {
        let last_two = self.words[self.words.len().saturating_sub(2)..].concat();
        VOCABULARY.names.logins.iter().any(|login| self.words.last() == Some(login) || last_two == *login)
    }
}
