//! Patterns in a language whose own variables start with `$`.

use crate::pattern::{Hole, is_variable_name};

/// What follows the `$` of a variable that would else be taken for a hole.
const LITERAL: &str = "UpholdLiteral";
/// After these, only a name can stand.
const BEFORE_A_NAME: [&str; 9] = ["function", "class", "extends", "implements", "use", "#[", "->", "::", "\\"];

/// Makes variables of the holes, which may stand in more places than names may. Keeps `$_GET` from being a hole, and
/// reads `a.b` as `a->b`, so that a pattern which is written for several languages means a call here too.
pub(super) fn spelled(pattern: &str) -> String {
    let (mut spelled, mut quote, mut is_escaped) = (String::new(), None, false);
    let is_in_word = |each: char| each.is_alphanumeric() || each == '_';
    for (at, character) in pattern.char_indices() {
        let (before, after) = (&pattern[..at], &pattern[at + character.len_utf8()..]);
        match character {
            '"' | '\'' if !is_escaped && quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                spelled.push(character);
            }
            '$' if quote.is_none() && !before.ends_with(is_in_word) && is_variable_name(after) => {
                let (name, rest) = after.split_at(after.find(|each| !is_in_word(each)).unwrap_or(after.len()));
                let has_type = rest.starts_with(" :") && before.trim_end().ends_with(['(', ',']);
                let is_type = rest.starts_with(" $") || has_type || (rest.starts_with(": ") && before.ends_with('('));
                spelled.push('$');
                if name == "GLOBALS" || (name.len() > 1 && name.starts_with('_')) {
                    spelled.push_str(LITERAL);
                } else if !is_type && !BEFORE_A_NAME.iter().any(|word| before.trim_end().ends_with(word)) {
                    spelled.push('$');
                }
            }
            '.' if quote.is_none()
                && before.ends_with(|last| is_in_word(last) || last == ')')
                && after.starts_with(|next: char| next.is_alphabetic() || next == '_' || after.starts_with("$*")) =>
            {
                spelled.push_str("->");
            }
            _ => spelled.push(character),
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    spelled
}

/// The name that a variable stands for, if it is one that [`spelled`] has made.
pub(super) fn restored(variable: &str) -> Option<String> {
    let name = variable.strip_prefix('$')?;
    match name.strip_prefix(LITERAL) {
        Some(literal) => Some(format!("${literal}")),
        None => Hole::named(name).map(|_| name.to_owned()),
    }
}
