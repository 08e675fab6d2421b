//! Passwords that a call gets by position, where no name says what they are.

use std::ops::Range;

use crate::literals::{runs, strings_of};
use crate::named::is_placeholder;
use crate::vocabulary::VOCABULARY;

const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];
const QUOTES: [char; 2] = ['"', '\''];

pub fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part =
        |it: char| it.is_ascii_alphanumeric() || SYMBOLS.contains(&it) || matches!(it, '_' | '-' | '.' | '?' | '+');
    strings_of(text, is_part).filter(|token| {
        let (before, value) = (text[..token.start - 1].trim_end(), &text[token.clone()]);
        let is_argument = before.ends_with(['(', ',']) && !is_placeholder(value);
        is_argument && (looks_like_a_password(value) || (follows_an_account(before) && !is_a_name(value)))
    })
}

fn follows_an_account(before: &str) -> bool {
    let previous =
        before.strip_suffix(',').and_then(|it| it.strip_suffix(QUOTES)).and_then(|it| it.rsplit_once(QUOTES));
    previous.is_some_and(|(_, user)| VOCABULARY.names.accounts.iter().any(|account| account == user))
}

/// Words with nothing but separators between them, or a number.
fn is_a_name(value: &str) -> bool {
    let is_word =
        |part: &str| part.bytes().all(|it| it.is_ascii_alphabetic()) || part.bytes().all(|it| it.is_ascii_digit());
    value.split(['_', '-', '.', '@', '*']).all(is_word)
}

/// A name has its digits in one place, as `HmacSHA256` does, and has no symbols among them.
fn looks_like_a_password(value: &str) -> bool {
    const SHORTEST: usize = 8;
    let numbers = runs(value, |it| it.is_ascii_digit()).count();
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_format = value.starts_with(['%', '$', '#', '^', '@']) || value.contains('.');
    let is_mixed = numbers > 1 && has_both_cases && !value.contains(['_', '-']);
    let has_symbol = numbers > 0 && value.contains(char::is_alphabetic) && value.contains(SYMBOLS);
    value.len() >= SHORTEST && !is_format && (is_mixed || has_symbol)
}
