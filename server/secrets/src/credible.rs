//! The secrets that are worth a warning. Masking may err on the safe side, and a warning may not.

use std::ops::Range;

use crate::shapes::looks_random;
use crate::vocabulary::VOCABULARY;
use crate::{Context, Evidence, Secret, find};

/// In bytes: how much of a line before a value says what it is.
const NEARBY: usize = 120;

/// The places in a file's text that hold what looks like a real credential.
pub fn credentials(text: &str, path: &str) -> Vec<Range<usize>> {
    let words = &VOCABULARY.credible;
    let has = |text: &str, parts: &[String]| parts.iter().any(|part| text.contains(part.as_str()));
    if has(path, &words.public_files) {
        return Vec::new();
    }
    // A file of secrets also has ports and certificates, so its values must show what they are.
    let context = Some(Context::of_file(path)).filter(|it| *it == Context::Code).unwrap_or(Context::Settings);
    let is_credible = |Secret { range, evidence }: &Secret| {
        let value = &text[range.clone()];
        let before = &text[text.ceil_char_boundary(range.start.saturating_sub(NEARBY))..range.start];
        let before = before.rsplit('\n').next().unwrap_or(before).to_lowercase();
        let is_public = has(
            before.rsplit(',').find(|it| it.contains(char::is_alphabetic)).unwrap_or_default(),
            &words.public_names,
        );
        let is_shown = match evidence {
            Evidence::Shape => is_opaque(value) || looks_random(value),
            Evidence::Name => is_opaque(value) && !is_public,
            _ => looks_random(value) && has(&before, &words.takers) && !is_public,
        };
        is_shown && !has(&format!("^{}", value.to_lowercase()), &words.placeholders)
    };
    find(text, context).into_iter().filter(is_credible).map(|secret| secret.range).collect()
}

/// Whether a value has letters and digits, and is no name, path, expression or sentence.
fn is_opaque(value: &str) -> bool {
    const SHORTEST: usize = 8;
    const LONGEST_NUMBER: usize = 2;
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|it: char| it.is_ascii_digit());
        let is_short = part.len() - letters.len() <= LONGEST_NUMBER;
        (letters.is_empty() || is_short) && letters.chars().all(char::is_alphabetic) || part.len() <= 4
    };
    let is_name = value.split(['_', '-', '.', '/', ':', '@', ',', '=']).all(is_word) && !looks_random(value);
    // A generated key can have brackets, and then it has many other signs too.
    let is_scrambled = "!@#$%^&*".chars().filter(|sign| value.contains(*sign)).count() >= 4 && !value.contains("${");
    value.len() >= SHORTEST
        && value.is_ascii()
        && value.contains(|it: char| it.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains([' ', '\n', '\\'])
        && (is_scrambled || !value.contains(['(', '{', '<', '[']))
        && !value.starts_with(['$', '/', '.', '~', '#', '%'])
        && !value.contains("://")
        && !is_name
}
