//! Recognises a new line as the repair of one that was invalid in the baseline.
//!
//! Keywords and punctuation may be mended. The globs, names and patterns must be those of the invalid line, all of them
//! and no others, or a typing mistake would be a free pass.

use std::cmp::Reverse;

use super::entries::{Comparison, Entry};
use crate::parse::forms::Place;
use crate::parse::spelling::{QUOTES, closest};
use crate::{CheckSetting, REVIEW_CHECKS, Severity};

const INNER_KEYWORDS: [&str; 8] = ["on", "or", "marked", "passed", "to", "class", "extends", "route"];

impl Comparison<'_> {
    /// The indexes of the entries that repair an invalid line of this kind. A line is repaired only once.
    pub fn repairs(&mut self, keyword: &str, entries: &[Entry]) -> Vec<usize> {
        let (mut repairs, place) = (Vec::new(), self.place);
        self.invalid_lines.retain(|line| {
            let Some(line) = after_keyword(line, keyword, place) else { return true };
            let mut candidates: Vec<_> = entries.iter().map(|entry| normalised(&entry.bare())).enumerate().collect();
            candidates.sort_by_key(|(_, text)| Reverse(text.len()));
            let mut rest = normalised(line);
            candidates.retain(|(_, text)| take(&mut rest, text));
            // An unclosed string takes in the comment after it.
            let rest = rest.split(" #").next().unwrap_or_default();
            let is_repaired = words(rest).all(|word| closest(word, INNER_KEYWORDS).is_some());
            repairs.extend(candidates.into_iter().filter(|_| is_repaired).map(|(index, _)| index));
            !is_repaired
        });
        repairs
    }

    pub fn repairs_severity(&self, severity: Severity) -> bool {
        self.meant_as("severity").any(|line| words(line).next().is_some_and(|word| means_level(word, Some(severity))))
    }

    pub fn repairs_check(&self, check: &CheckSetting) -> bool {
        self.meant_as("check").any(|line| match words(line).collect::<Vec<_>>()[..] {
            [name, level] => closest(name, REVIEW_CHECKS) == Some(&check.name) && means_level(level, check.severity),
            _ => false,
        })
    }

    pub fn repairs_from(&self, revision: &str) -> bool {
        self.meant_as("from").any(|line| words(line).eq(words(revision)))
    }

    fn meant_as(&self, keyword: &str) -> impl Iterator<Item = &str> {
        self.invalid_lines.iter().filter_map(move |line| after_keyword(line, keyword, self.place))
    }
}

/// What follows the first word of `line`, if that resembles the first word of `keyword`.
fn after_keyword<'a>(line: &'a str, keyword: &str, place: Place) -> Option<&'a str> {
    let (word, rest) = line.split_at(line.find(|each: char| !each.is_alphabetic())?);
    (place.intended_keyword(word) == keyword.split(' ').next()).then_some(rest)
}

fn means_level(word: &str, level: Option<Severity>) -> bool {
    closest(word, ["error", "warning", "info", "off"]) == Some(&level.map_or("off".into(), |level| level.to_string()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| !each.is_alphanumeric() && !matches!(each, '*' | '-' | '_')).filter(|word| !word.is_empty())
}

/// Without the differences that mending a path or a name makes.
fn normalised(text: &str) -> String {
    text.replace("\\\\", "/").replace('\\', "/").replace("../", "").replace("::", ".")
}

/// Removes `entry` from `line`, if it stands there whole.
fn take(line: &mut String, entry: &str) -> bool {
    let is_whole = |start: &usize| {
        let (before, after) = (&line[..*start], &line[start + entry.len()..]);
        let after = after.strip_prefix("()").unwrap_or(after);
        let is_closed = after.is_empty() || after.starts_with(QUOTES) || after.starts_with([',', ';']);
        if before.ends_with(QUOTES) {
            is_closed || after.trim_start().starts_with('#')
        } else {
            before.ends_with(|each: char| each.is_whitespace() || matches!(each, ',' | ':'))
                && (is_closed || after.starts_with(char::is_whitespace))
        }
    };
    let start = line.match_indices(entry).map(|(start, _)| start).find(is_whole);
    start.inspect(|start| line.replace_range(*start..start + entry.len(), " ")).is_some()
}
