//! Compares a type in a pattern with one in code, as both are written but for layout.

use super::spelling::is_word;
use super::{Hole, name_fits};
use crate::{Kind, Node};

/// Whether a type is the one that a pattern spells.
///
/// A name may leave out the start of its path, and its arguments. A hole is any one type, and `...` any number.
pub fn type_fits(wanted: &str, given: &str) -> bool {
    let (wanted, given) = (tokens(wanted), tokens(given));
    let mut rest = &given[..];
    for (index, &token) in wanted.iter().enumerate() {
        let next = wanted.get(index + 1).copied();
        let taken = match (Hole::named(token), rest) {
            (Some(hole), _) => {
                let ends = |each: &str| Some(each) == next || (each == "," && hole != Hole::Ellipsis);
                length_until(rest, ends)
            }
            (None, [first, after @ ..]) if path_fits(token, first) => {
                let has_arguments = matches!(after, ["<" | "[", second, ..] if *second != "]");
                let are_left_out = token.starts_with(is_word) && has_arguments && next != after.first().copied();
                if are_left_out { 3 + length_until(&after[1..], |_| false) } else { 1 }
            }
            (None, _) => return false,
        };
        rest = rest.get(taken..).unwrap_or_default();
    }
    rest.is_empty()
}

/// The names that the type of a literal has in one language or another.
pub fn types_of_literal(literal: Node<'_>) -> &'static [&'static str] {
    match literal.kind() {
        Kind::String | Kind::Template => TEXT,
        Kind::Number if literal.text().contains('.') => FRACTION,
        Kind::Number => INTEGER,
        Kind::Bool | Kind::Not => TRUTH,
        _ => &[],
    }
}

/// Whether a name is one of those.
pub fn is_type_of_literals(name: &str) -> bool {
    [TEXT, FRACTION, INTEGER, TRUTH].iter().any(|names| names.contains(&name))
}

const TEXT: &[&str] = &["string", "str", "String", "CharSequence"];
const FRACTION: &[&str] = &["number", "float", "double", "float64", "f64"];
const INTEGER: &[&str] = &["number", "int", "Integer", "i32"];
const TRUTH: &[&str] = &["bool", "boolean", "Boolean"];

fn path_fits(wanted: &str, given: &str) -> bool {
    let mut given = path_parts(given).rev();
    let fits = |wanted: &str, given: &str| name_fits(wanted, given) || Hole::named(wanted).is_some();
    path_parts(wanted).rev().all(|wanted| given.next().is_some_and(|given| fits(wanted, given)))
}

fn path_parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('.').flat_map(|part| part.split("::").collect::<Vec<_>>())
}

/// How many tokens come before one that `ends` a type, or closes a bracket that they did not open.
fn length_until(tokens: &[&str], ends: impl Fn(&str) -> bool) -> usize {
    let mut depth = 0_u32;
    for (index, &token) in tokens.iter().enumerate() {
        match token {
            _ if depth == 0 && index > 0 && ends(token) => return index,
            ">" | ")" | "]" | "}" if depth == 0 => return index,
            ">" | ")" | "]" | "}" => depth -= 1,
            "<" | "(" | "[" | "{" => depth += 1,
            _ => {}
        }
    }
    tokens.len()
}

/// Whole paths, arrows, and single marks.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let mut length = 0;
        while let Some(next) = text[length..].chars().next() {
            length += match next {
                ':' if length > 0 && text[length..].starts_with("::") => 2,
                '.' if length > 0 => 1,
                _ if is_word(next) || next == '$' => next.len_utf8(),
                _ => break,
            };
        }
        let mark = if text.starts_with("->") || text.starts_with("=>") { 2 } else { first.len_utf8() };
        let (token, rest) = text.split_at(if length > 0 { length } else { mark });
        tokens.push(token);
        text = rest;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::super::spelling::spell_inline;
    use super::*;

    #[test]
    fn a_type_matches_whole() {
        let fits = |(wanted, given): (&str, &str)| type_fits(&spell_inline(wanted), given);
        let alike = [
            ("Optional<Clerk>", "java.util.Optional<shop.Clerk>"),
            ("List", "List<Map<A,B>>"),
            ("Map<$K,any>", "Map<Array<A,B>,any>"),
            ("Result<...>", "io::Result<A,B>"),
            ("$T[]", "Line[]"),
        ];
        assert_eq!(alike.map(fits), [true; 5]);
        let unlike = [("String", "Option<String>"), ("A", "A[]"), ("A", "A|null"), ("A", "*A"), ("M<$K>", "M<A,B>")];
        assert_eq!(unlike.map(fits), [false; 5]);
    }
}
