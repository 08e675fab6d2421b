//! Recognises passwords, tokens and keys in text, and masks them.
//!
//! It reads text and not trees, because a secret can be in a file of any kind, in a message, or in code that does not
//! parse. Its shapes and words are in `secrets.toml`.

mod arguments;
mod credible;
mod files;
mod literals;
mod named;
mod names;
mod shapes;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;

pub use credible::credentials;
pub use files::Context;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    /// In bytes.
    pub range: Range<usize>,
    pub evidence: Evidence,
}

/// Why some text is taken for a secret, from the surest reason to the least sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// A vendor's token, a private key, or the password in an address.
    Shape,
    /// It is the value of something like `password`.
    Name,
    /// Its file is there to hold secrets.
    File,
    /// It is an argument of something like `login`, or one that looks like a password.
    Login,
    /// It is a string that looks random.
    Randomness,
}

/// The secrets in a text, in order. Those that overlap are one.
pub fn find(text: &str, context: Context) -> Vec<Secret> {
    let with = |evidence| move |range| Secret { range, evidence };
    let mut found = named::find(text, context);
    found.extend(shapes::find(text).into_iter().map(with(Evidence::Shape)));
    found.extend(shapes::random_strings(text).map(with(Evidence::Randomness)));
    found.extend(arguments::passwords(text).map(with(Evidence::Login)));
    found.extend(files::contents(text, context).into_iter().map(with(Evidence::File)));
    found.retain(|secret| !secret.range.is_empty());
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
            earlier.evidence = earlier.evidence.min(later.evidence);
        }
        overlaps
    });
    found
}

/// Whether a value is a secret if something of this name holds it.
pub fn is_secret_under(name: &str, value: &str) -> bool {
    names::Name::new(name).likelihood().is_some_and(|likelihood| named::is_secret(value, likelihood))
}

/// Masks a message, or what a command printed.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_in(text, Context::Prose)
}

/// Every line, column and byte offset stays as it was, so places in the text are places in the result.
pub fn mask_in(text: &str, context: Context) -> Cow<'_, str> {
    mask_with(text, context, &[])
}

/// The same, where some more ranges are known to be secret.
pub fn mask_with<'t>(text: &'t str, context: Context, known: &[Range<usize>]) -> Cow<'t, str> {
    let mut secrets = Vec::from_iter(find(text, context).into_iter().map(|it| it.range).chain(known.iter().cloned()));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for range in secrets {
        let range = range.start.max(done)..range.end.max(done);
        masked += &text[done..range.start];
        done = range.end;
        masked.extend(text[range].chars().map(stand_in));
    }
    (masked + &text[done..]).into()
}

/// Masks a known secret wherever a message quotes it as a string, whole or cut short.
pub fn mask_quoted<'t>(message: &'t str, secret: &str) -> Cow<'t, str> {
    let place = |(quote, _): (usize, &str)| {
        let rest = &message[quote + 1..];
        let shared = rest.chars().zip(secret.chars()).take_while(|(shown, own)| shown == own);
        let length: usize = shared.map(|(shown, _)| shown.len_utf8()).sum();
        let is_whole = length == secret.len() && rest[length..].starts_with(['"', '\'', '`']);
        (is_whole || rest[length..].starts_with('…')).then_some(quote + 1..quote + 1 + length)
    };
    mask_with(message, Context::Prose, &Vec::from_iter(message.match_indices(['"', '\'', '`']).filter_map(place)))
}

/// A part of some code, masked with regard to what stands around it.
pub fn mask_part(code: &str, part: Range<usize>) -> String {
    /// In bytes: enough for the name before a value, and for the end of a token.
    const MARGIN: usize = 200;
    let before = code.floor_char_boundary(part.start.saturating_sub(MARGIN));
    let after = code.ceil_char_boundary(part.end + MARGIN);
    let masked = mask_in(&code[before..after], Context::Code);
    masked.get(part.start - before..part.end - before).unwrap_or_default().to_owned()
}

/// It has as many bytes as the character that it hides.
fn stand_in(character: char) -> char {
    match character.len_utf8() {
        1 if character == '\n' => '\n',
        1 => '*',
        2 => '·',
        3 => '•',
        _ => '🞄',
    }
}

#[cfg(test)]
mod tests;
