//! Runs of characters, and quoted strings.

use std::ops::Range;

use crate::Context;

/// In bytes. No secret is longer, and a search that stops here takes time in proportion to its text.
const LONGEST: usize = 8192;

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// The text from an offset on, as far as a secret could reach.
pub fn ahead(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + LONGEST)]
}

/// The characters from an offset on that are all of one kind.
pub fn run(text: &str, start: usize, is_part: impl Fn(char) -> bool) -> Range<usize> {
    let rest = ahead(text, start);
    start..start + rest.find(|character| !is_part(character)).unwrap_or(rest.len())
}

/// Each longest run of such characters.
pub fn runs(text: &str, is_part: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = done + text[done..].find(&is_part)?;
        done = text[start..].find(|character| !is_part(character)).map_or(text.len(), |length| start + length);
        Some(start..done)
    })
}

/// Those of the runs that fill a string, from its quote to another or to where it was cut. No quote may be a part.
pub fn strings_of(text: &str, is_part: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr2_iter(b'"', b'\'', text.as_bytes()).filter_map(move |quote| {
        let start = quote + 1;
        let end = start + text[start..].find(|character| !is_part(character))?;
        (end > start && text[end..].starts_with(['"', '\'', '…'])).then_some(start..end)
    })
}

/// Each line that is not empty, with its offset.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    runs(text, |character| character != '\n').map(|line| (line.start, &text[line]))
}

pub struct Quoted {
    pub content: Range<usize>,
    /// After the closing quote.
    pub end: usize,
}

/// The string that opens at an offset. It ends with its line, unless it may span lines and the next holds only data.
pub fn quoted(text: &str, start: usize, context: Context) -> Option<Quoted> {
    // `\"` opens a string within a string.
    let quotes = ["\"\"\"", "'''", "\"", "'", "\\\"", "`"];
    let quote = quotes.into_iter().find(|quote| text[start..].starts_with(quote))?;
    if quote == "`" && context == Context::Prose {
        return None;
    }
    let (start, is_one_line) = (start + quote.len(), matches!(quote, "\"" | "'" | "\\\""));
    let (rest, mut is_escaped) = (ahead(text, start), false);
    for (offset, character) in rest.char_indices() {
        if !is_escaped && rest[offset..].starts_with(quote) {
            return Some(Quoted { content: start..start + offset, end: start + offset + quote.len() });
        }
        let is_cut_short = context == Context::Prose && rest[offset..].starts_with("…`");
        let ends_with_line = character == '\n' && (is_one_line || !is_data(&rest[offset + 1..], quote));
        if is_cut_short || ends_with_line {
            return Some(Quoted { content: start..start + offset, end: start + offset });
        }
        is_escaped = !is_escaped && character == '\\';
    }
    Some(Quoted { content: start..start + rest.len(), end: start + rest.len() })
}

/// A quote in a comment must not hide the code below it from a reviewer.
fn is_data(following: &str, quote: &str) -> bool {
    let line = following.lines().next().unwrap_or_default();
    let content = line.split(quote).next().unwrap_or(line).trim();
    content.chars().all(|character| is_name_character(character) || matches!(character, '+' | '/' | '='))
}
