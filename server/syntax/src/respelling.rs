//! A copy of a file in which valid syntax that a grammar rejects is spelled so that it accepts it.
//!
//! Every byte keeps its place and the code its meaning, because the copy's tree is read with the real text.

use std::ops::Range;

use crate::{Language, Span, Text};

/// How far to look for the other bracket of a pair.
const MAX_BRACKETED: usize = 4096;

pub(crate) struct Respelling<'a> {
    pub source: &'a str,
    /// The language whose grammar reads the copy. It starts as that of the file.
    pub grammar: Language,
    spelled: Vec<u8>,
    changes: Vec<Span>,
}

impl<'a> Respelling<'a> {
    pub fn new(language: Language, source: &'a str) -> Self {
        Respelling { source, grammar: language, spelled: source.into(), changes: Vec::new() }
    }

    pub fn fill(&mut self, range: Range<usize>, filler: u8) {
        if let Some(bytes) = self.spelled.get_mut(range.clone()) {
            bytes.fill(filler);
            self.changes.push(range.into());
        }
    }

    /// Leaves code out, and keeps its line ends.
    pub fn blank(&mut self, range: Range<usize>) {
        if let Some(bytes) = self.spelled.get_mut(range.clone()) {
            bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            self.changes.push(range.into());
        }
    }

    pub fn write(&mut self, at: usize, text: &str) {
        if let Some(bytes) = self.spelled.get_mut(at..at + text.len()) {
            bytes.copy_from_slice(text.as_bytes());
            self.changes.push((at..at + text.len()).into());
        }
    }

    /// Makes an ordinary name of the keyword that starts here.
    pub fn unreserve(&mut self, at: usize) {
        self.write(at, "X");
    }

    /// Where a word stands by itself, and not as a part of a longer one.
    pub fn occurrences(&self, word: &'a str) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let source = self.source;
        let is_whole = move |found: &Range<usize>| {
            !source[..found.start].ends_with(is_in_word) && !source[found.end..].starts_with(is_in_word)
        };
        source.match_indices(word).map(|(at, word)| at..at + word.len()).filter(is_whole)
    }

    /// The end of the pair of brackets that opens at an offset. Strings and comments are not told from code.
    pub fn bracketed(&self, at: usize, [open, close]: [u8; 2]) -> Option<usize> {
        let bytes = self.source.as_bytes().get(at..).filter(|bytes| bytes.first() == Some(&open))?;
        let mut depth = 0;
        let last = bytes.iter().take(MAX_BRACKETED).position(|&byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        });
        Some(at + last? + 1)
    }

    pub fn touches(&self, span: Span) -> bool {
        self.changes.iter().any(|change| change.start <= span.end && span.start <= change.end)
    }

    /// `None` if a change has cut a character in two.
    pub fn text(&self) -> Option<Text> {
        let text = Text::new(std::str::from_utf8(&self.spelled).ok()?);
        (text.as_str().len() == self.source.len()).then_some(text)
    }
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
