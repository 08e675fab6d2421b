//! Secrets that show what they are, wherever they stand.

use std::ops::Range;

use memchr::memmem;

use crate::literals::{ahead, is_name_character, run, runs, strings_of};
use crate::named::is_placeholder;
use crate::vocabulary::VOCABULARY;

pub fn find(text: &str) -> Vec<Range<usize>> {
    [tokens(text), private_keys(text), passwords_in_urls(text), passwords_before_hosts(text)].concat()
}

fn is_token_character(character: char) -> bool {
    is_name_character(character) || matches!(character, '+' | '/' | '=')
}

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '/' | '=')
}

fn ends_address(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '`')
}

/// The prefix stays, and says what kind of token it was.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for kind in &VOCABULARY.shapes.tokens {
        for prefix in &kind.prefixes {
            let mut done = 0;
            for start in memmem::find_iter(text.as_bytes(), prefix) {
                if start < done || text[..start].ends_with(|before: char| before.is_ascii_alphanumeric()) {
                    continue;
                }
                let body = run(text, start + prefix.len(), is_token_character);
                done = body.end;
                if body.len() >= kind.length && !is_words(&text[body.clone()]) {
                    found.push(body);
                }
            }
        }
    }
    found
}

/// Such as `learn-compatible-estimator`, which also follows `sk-`.
fn is_words(text: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    let is_word = |part: &str| part.len() <= LONGEST_WORD && !part.contains(|it: char| it.is_ascii_digit());
    text.split(['_', '-', '.', '/', '=']).all(is_word)
}

/// The lines of a PEM block, which code may have quoted and joined.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    /// No name in code is as long as a full line of a key.
    const FULL_LINE: usize = 32;
    let mut found = Vec::new();
    for heading in memmem::find_iter(text.as_bytes(), "-----BEGIN ") {
        let label = run(text, heading + "-----BEGIN ".len(), |it| it.is_ascii_alphanumeric() || it == ' ');
        if !text[label.clone()].contains("PRIVATE KEY") {
            continue;
        }
        let rest = ahead(text, label.end);
        let rest = rest.split("-----BEGIN").next().unwrap_or(rest);
        let (body, is_closed) = rest.split_once("-----END").map_or((rest, false), |(body, _)| (body, true));
        let is_only_data = is_closed && !body.contains(['(', ';', '{']);
        let lines = runs(body, is_base64).filter(|line| line.len() >= FULL_LINE || (is_only_data && line.len() > 1));
        found.extend(lines.map(|line| label.end + line.start..label.end + line.end));
    }
    found
}

/// `scheme://user:password@host`
fn passwords_in_urls(text: &str) -> Vec<Range<usize>> {
    let password = |scheme_end: usize| {
        let user = run(text, scheme_end + "://".len(), |it| !ends_address(it) && !matches!(it, ':' | '/'));
        let start = text[user.end..].starts_with(':').then_some(user.end + 1)?;
        let rest = &text[run(text, start, |it| !ends_address(it))];
        let first_at = rest.find('@')?;
        let host_end = rest[first_at..].find(['?', ',']).map_or(rest.len(), |length| first_at + length);
        let password = &rest[..rest[..host_end].rfind('@')?];
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (!is_port && !is_placeholder(password)).then_some(start..start + password.len())
    };
    memmem::find_iter(text.as_bytes(), "://").filter_map(password).collect()
}

/// `user:password@tcp(host)`
fn passwords_before_hosts(text: &str) -> Vec<Range<usize>> {
    const LONGEST_LOGIN: usize = 200;
    let password = |end: usize| {
        let before = &text[text.ceil_char_boundary(end.saturating_sub(LONGEST_LOGIN))..end];
        let (_, password) = before.rsplit(ends_address).next()?.split_once(':')?;
        (!is_placeholder(password)).then_some(end - password.len()..end)
    };
    let hosts = VOCABULARY.shapes.hosts.iter().flat_map(|host| memmem::find_iter(text.as_bytes(), host));
    hosts.filter_map(password).collect()
}

/// Strings that are one random token, from quote to quote.
pub fn random_strings(text: &str) -> impl Iterator<Item = Range<usize>> {
    strings_of(text, is_token_character).filter(|token| {
        let token = &text[token.clone()];
        looks_random(token) && !VOCABULARY.shapes.digests.iter().any(|digest| token.starts_with(digest))
    })
}

/// Random text changes between capitals, small letters and digits far more often than a name does.
pub fn looks_random(token: &str) -> bool {
    const SHORTEST: usize = 20;
    if token.len() < SHORTEST {
        return false;
    }
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    let sequence: Vec<usize> = token.bytes().filter_map(|byte| classes.iter().position(|has| has(&byte))).collect();
    // A small letter after a capital is how a word begins.
    let changes = sequence.windows(2).filter(|pair| pair[0] != pair[1] && *pair != [0, 1]).count();
    (0..classes.len()).all(|class| sequence.contains(&class)) && changes * 3 >= token.len()
}
