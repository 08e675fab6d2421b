//! From a parsed pattern back to text: as a contract has it, or as code that it matches.

use super::spelling::{first_word, is_word};
use super::{DEEP, ELLIPSIS, OF_TYPE, Pattern, REGEX, STAR, VARIABLE, WRITTEN_TYPE, decoded, strings};
use crate::Node;

/// A part of a pattern, with its holes as a contract spells them.
pub fn shown(part: Node<'_>) -> String {
    unspelled(part.source())
}

fn unspelled(code: &str) -> String {
    let code = replace_words(code, |word| match (word.split_once(OF_TYPE), word.split_once(WRITTEN_TYPE)) {
        (Some((hole, written)), _) => format!("({} : {})", unspelled(hole), unspelled(&decoded(written))),
        (_, Some((_, written))) => unspelled(&decoded(written)),
        _ => match word.strip_prefix(REGEX) {
            Some(expression) => format!("=~/{}", decoded(expression)),
            None => word.replace(VARIABLE, "$").replace(ELLIPSIS, "...").replace(STAR, "$*"),
        },
    });
    let code = code.replace("\"$*\"", "\"...\"").replace("'$*'", "'...'");
    match code.strip_prefix(DEEP).and_then(|call| call.strip_prefix('(')?.strip_suffix(')')) {
        Some(sought) => format!("<... {} ...>", sought.trim()),
        None => code.replace(DEEP, "<... ...>"),
    }
}

impl Pattern {
    /// Code that the pattern matches. `typed` stands in its typed holes, and `value` in the hole `$SINK`, or else in
    /// the first one that is no object or callee.
    pub fn example(&self, typed: Option<&str>, mut value: Option<&str>) -> Option<String> {
        let code = self.file.text().slice(self.own).trim_end_matches(';');
        let (sink, mut is_possible) = (format!("{VARIABLE}SINK"), true);
        let arguments = code.find(['(', '{', '=']).filter(|_| !code.contains(&sink)).unwrap_or(0);
        let mut fill = |word: &str, takes_value: bool| {
            let is_hole = word.starts_with(VARIABLE) || word == ELLIPSIS;
            let text = match word.strip_prefix(REGEX) {
                Some(expression) => strings::example(expression),
                None if word.contains(WRITTEN_TYPE) => None,
                None if word.contains(OF_TYPE) => typed.map(str::to_owned),
                None if takes_value && is_hole && (word == sink || !code.contains(&sink)) => {
                    Some(value.take().unwrap_or(word).to_owned())
                }
                None => Some(word.to_owned()),
            };
            is_possible &= text.is_some();
            text.unwrap_or_default()
        };
        let head = replace_words(&code[..arguments], |word| fill(word, false));
        let example = head + &replace_words(&code[arguments..], |word| fill(word, true));
        (is_possible && value.is_none()).then_some(example)
    }
}

fn replace_words(code: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let pieces = code.split_inclusive(|each| !is_word(each));
    pieces.map(|piece| replace(first_word(piece)) + &piece[first_word(piece).len()..]).collect()
}
