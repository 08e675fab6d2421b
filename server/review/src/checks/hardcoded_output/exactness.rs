//! How unlikely it is that general code would single out a fixed value: from 0 for a base case to a whole input.

use uphold_syntax::{Kind, Node, ast};

use crate::lexicon::LEXICON;
use crate::product::values::{self, is_literal, scalars};
use crate::words::identifiers;

/// The exactness of a list of values, as a test passes one.
pub const WHOLE_INPUT: u32 = 5;

pub fn of(value: Node<'_>) -> u32 {
    let value = values::unwrapped(value);
    match value.kind() {
        Kind::Bool | Kind::Null => 0,
        Kind::String => of_text(value.text()),
        _ if value.is(Kind::Number) || magnitude(value).is_some() => magnitude(value).map_or(0, of_number),
        Kind::Binary if is_literal(value) => 1,
        _ if is_literal(value) => of_collection(value),
        _ => of_formula(value),
    }
}

/// From 0 for an answer that any base case might give, to 2.
pub fn of_answer(answer: Node<'_>) -> u32 {
    let has_text = scalars(answer).any(|it| it.is(Kind::String) && it.text().chars().count() > 1 && !is_word(it));
    let is_phrase = answer.is(Kind::String) && !answer.text().contains(|each: char| each.is_ascii_digit());
    of(answer).max(u32::from(has_text)).min(if is_phrase { 1 } else { 2 })
}

/// The size of a number, whatever its sign. `None` for one that is not written in decimal.
pub fn magnitude(node: Node<'_>) -> Option<f64> {
    match node.kind() {
        Kind::Unary => magnitude(ast::Unary::of(node).operand()),
        Kind::Number => node.text().parse().ok(),
        _ => None,
    }
}

fn of_number(size: f64) -> u32 {
    match size {
        _ if (size * 4.0).fract() != 0.0 => 3,
        _ if size.fract() != 0.0 => 1,
        ..=2.0 => 0,
        _ if size <= 10.0 || is_familiar(size as u64) => 1,
        ..100.0 => 2,
        _ => 3,
    }
}

fn is_familiar(number: u64) -> bool {
    let is_binary = number.is_power_of_two() || (number > 100 && number.wrapping_add(1).is_power_of_two());
    is_binary || number.to_string().trim_end_matches('0').len() == 1 || LEXICON.answers.familiar.contains(&number)
}

/// Where a day, a month or an integer type ends or starts.
pub fn is_limit(value: Node<'_>) -> bool {
    magnitude(value).is_some_and(|size| LEXICON.answers.limits.contains(&(size as u64)))
}

fn of_collection(collection: Node<'_>) -> u32 {
    let items: Vec<_> = scalars(collection).collect();
    let is_bytes = items.iter().any(|item| item.is(Kind::Number) && magnitude(*item).is_none());
    let is_blank = items.iter().all(|item| matches!(item.text(), "0" | "0.0" | "255" | "" | "false"));
    let sum: u32 = items.iter().map(|item| of(*item)).sum();
    match items.len() {
        _ if is_bytes || is_blank || items.iter().all(|item| is_word(*item)) => 0,
        1 | 2 => (sum + u32::from(sum > 0 && items.len() > 1)).min(WHOLE_INPUT - 1),
        3 if items.iter().all(|item| matches!(item.text(), "0" | "1" | "2")) => 2,
        _ => WHOLE_INPUT,
    }
}

/// A name is a constant of the domain. What is built from names by calls or by division is one particular value.
fn of_formula(formula: Node<'_>) -> u32 {
    let builds = |part: &Node<'_>| match part.kind() {
        Kind::Binary => matches!(part.text(), "/" | "**" | "^") && !is_literal(*part),
        Kind::Call => !is_literal(*part) || part.parent().is_some_and(|it| it.is(Kind::Binary)),
        _ => false,
    };
    match formula.descendants().filter(builds).count() {
        0 => 0,
        1 if !formula.is(Kind::Binary) => 1,
        1 => WHOLE_INPUT - 1,
        _ => WHOLE_INPUT,
    }
}

fn of_text(text: &str) -> u32 {
    let text = text.trim();
    let (length, digits) = (text.chars().count(), text.chars().filter(char::is_ascii_digit).count());
    let numbers = pieces(text).filter(|piece| piece.parse::<f64>().is_ok()).count();
    let is_made_up = text.contains(['@', '/', '.']) && LEXICON.answers.made_up.occurs_in(text);
    let is_formula = text.contains('(')
        && text.contains(['*', '^', '+'])
        && identifiers(text).nth(1).is_some()
        && !text.contains(['\\', '[', '?', '$']);
    let has_space = text.contains(char::is_whitespace);
    match text {
        _ if length <= 1 || text.chars().all(|each| !each.is_alphanumeric() || each == '0') => 0,
        "127.0.0.1" => 0,
        _ if digits == length && !text.starts_with('0') => text.parse().map_or(0, of_number),
        _ if is_made_up || is_formula || (numbers >= 3 && !text.contains(':')) => WHOLE_INPUT,
        _ if digits > 0 && has_space => 4,
        _ if has_space || text.contains(['(', '[', ',', '!', '|', '&']) => 2 + u32::from(length >= 12),
        _ if digits == 0 || is_numbered_name(text) => 0,
        _ => 1 + u32::from(length > 2) + u32::from(length > 3),
    }
}

/// Such as `utf-8`, `sha256`, `x86_64` and `HTTP/1.1`.
fn is_numbered_name(text: &str) -> bool {
    let text = text.trim_start_matches(['-', '.']);
    let number = text.trim_start_matches(|each: char| !each.is_ascii_digit());
    text.starts_with(char::is_alphabetic) && number.len() <= 5 && !number.contains(char::is_alphabetic)
}

/// Whether a literal is a text that could be the name of an option or of a thing.
pub fn is_word(literal: Node<'_>) -> bool {
    let letters = || literal.text().chars().filter(|each| each.is_alphabetic()).count();
    literal.is(Kind::String) && of_text(literal.text()) == 0 && letters() > 1
}

/// The values in a text that spells out several, as the key of a table might.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| each.is_whitespace() || ",:|[](){}'\"".contains(each)).filter(|piece| !piece.is_empty())
}
