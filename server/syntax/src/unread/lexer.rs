//! Splits text into words, strings and marks, knowing only how its comments are written.

use super::Format;
use crate::Span;

/// A token's text, and its line.
pub type Token<'t> = (&'t str, u32);

pub fn tokens<'t>(format: &Format, text: &'t str) -> Vec<Token<'t>> {
    // A comment that is never closed is more likely a part of a string.
    let last_ends: Vec<_> = format.comments.iter().map(|(_, end)| text.rfind(end.as_str())).collect();
    let (mut tokens, mut at, mut line) = (Vec::new(), 0, 1);
    while let Some(first) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let run = |keep: fn(char) -> bool| rest.find(|each| !keep(each)).unwrap_or(rest.len());
        let comment = format.comments.iter().zip(&last_ends).find_map(|((start, end), last_end)| {
            let can_end = end == "\n" || last_end.is_some_and(|last| last > at);
            can_end.then(|| comment_length(before, rest, start, end))?
        });
        let (length, counts) = match (comment, first) {
            (Some(length), _) => (length, false),
            (None, ' ' | '\t') if format.indented && before.ends_with('\n') => {
                let length = run(|each| each == ' ' || each == '\t');
                (length, length < rest.len() && !rest[length..].starts_with(['\n', '#']))
            }
            (None, _) if let Some(length) = long_string_length(rest) => (length, true),
            (None, '"' | '\'' | '`') => (string_length(rest, first).unwrap_or(1), true),
            (None, _) if is_word(first) => (run(is_word), true),
            (None, _) => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(counts.then_some((&rest[..length], line)));
        line += rest[..length].matches('\n').count() as u32;
        at += length;
    }
    tokens
}

/// Where the comments are, and where the strings are. Comments that follow each other are one.
pub fn comments_and_strings(format: &Format, text: &str) -> (Vec<Span>, Vec<Span>) {
    let (mut comments, mut strings, mut done) = (Vec::new(), Vec::new(), 0);
    let span = |part: &str| {
        let start = part.as_ptr() as usize - text.as_ptr() as usize;
        start..start + part.len()
    };
    for token in tokens(format, text).into_iter().map(|(token, _)| token).chain([&text[text.len()..]]) {
        let between = text[done..span(token).start].trim();
        comments.extend((!between.is_empty()).then(|| Span::from(span(between))));
        strings.extend((token.len() > 1 && token.ends_with(['"', '\''])).then(|| Span::from(span(token))));
        done = span(token).end;
    }
    (comments, strings)
}

fn is_word(each: char) -> bool {
    each.is_alphanumeric() || each == '_'
}

/// The length of the comment that `rest` starts with, without the end of its line.
fn comment_length(before: &str, rest: &str, start: &str, end: &str) -> Option<usize> {
    let body = rest.strip_prefix(start)?;
    if end != "\n" {
        return Some(start.len() + body.find(end)? + end.len());
    }
    // These marks are also in addresses, and `#{` interpolates.
    let is_within_a_word = matches!(start, "#" | "//") && before.ends_with(|last: char| !last.is_whitespace());
    (!is_within_a_word && !rest.starts_with("#{")).then(|| rest.find('\n').unwrap_or(rest.len()))
}

/// The length of the string that `rest` starts with, if it is of a kind that may span lines.
fn long_string_length(rest: &str) -> Option<usize> {
    const QUOTES: [(&str, &str); 3] = [("\"\"\"", "\"\"\""), ("'''", "'''"), ("R\"(", ")\"")];
    QUOTES.iter().find_map(|(open, close)| Some(open.len() + rest.strip_prefix(open)?.find(close)? + close.len()))
}

/// The length of the string that `rest` starts with, if it ends on the same line.
fn string_length(rest: &str, quote: char) -> Option<usize> {
    let mut characters = rest.char_indices().skip(1).take_while(|(_, each)| *each != '\n');
    loop {
        match characters.next()? {
            (at, each) if each == quote => return Some(at + 1),
            (_, '\\') => _ = characters.next(),
            _ => {}
        }
    }
}
