//! Spells the holes of a pattern as identifiers and strings, so that every grammar accepts them.

use std::ops::Range;

use super::{DEEP, ELLIPSIS, Mistake, OF_TYPE, STAR, VARIABLE, WRITTEN_TYPE, encoded, is_type_of_literals, strings};

/// A pattern with its holes spelled out.
#[derive(Default)]
pub(super) struct Spelled<'t> {
    /// The text between the `...` that are holes, which each language spells in its own way.
    pub pieces: Vec<String>,
    /// Where each typed hole has its type.
    pub types: Vec<Range<usize>>,
    pub mistakes: Vec<Mistake>,
    /// The names of holes such as `$...ARGS`.
    runs: Vec<&'t str>,
}

struct Speller<'t> {
    text: &'t str,
    /// Whether `($X : T)` is a typed hole, and not a list of parameters.
    reads_types: bool,
    spelled: Spelled<'t>,
    piece: String,
    /// How many `<...` are open.
    depth: usize,
}

pub(super) fn spell(text: &str, reads_types: bool) -> Spelled<'_> {
    let mut speller = Speller { text, reads_types, spelled: Spelled::default(), piece: String::new(), depth: 0 };
    let mut at = 0;
    while at < text.len() {
        at += speller.token(at);
    }
    speller.spelled.pieces.push(speller.piece);
    speller.spelled
}

/// Spells a part of a pattern in which a bare identifier can stand for `...`.
pub(super) fn spell_inline(text: &str) -> String {
    spell(text, false).pieces.join(ELLIPSIS)
}

/// The spelling of a pattern that is nothing but a type with arguments, such as `Option<String>`.
pub(super) fn lone_type(text: &str) -> Option<String> {
    let (name, arguments) = text.split_once('<')?;
    let is_path = name.chars().all(|each| is_word(each) || ".:$".contains(each)) && !name.is_empty();
    let is_type = is_path && arguments.ends_with('>') && type_length(text) == text.len();
    is_type.then(|| format!("{VARIABLE}_{WRITTEN_TYPE}{}", encoded(&type_text(text))))
}

impl<'t> Speller<'t> {
    /// Spells what starts at an offset, and gives its length.
    fn token(&mut self, at: usize) -> usize {
        let rest = &self.text[at..];
        let starts_word = !self.piece.ends_with(is_word);
        if let Some(length) = string_length(rest) {
            let spelled = strings::spell(&self.text[..at], &rest[..length], &mut self.spelled.mistakes);
            return self.write(&spelled, length);
        }
        match rest.strip_prefix('$') {
            Some(after) if after.starts_with('*') => return self.write(STAR, 2),
            Some(after) if starts_word && is_variable_name(after) => return self.variable(at),
            Some(after) if after.strip_prefix("...").is_some_and(is_variable_name) => return self.named_run(at),
            _ => {}
        }
        if let Some(length) = self.hole_after_its_type(at) {
            return length;
        }
        if opens_deep_expression(rest) {
            self.depth += 1;
            return self.write(&format!(" {DEEP}("), "<...".len());
        }
        if self.depth > 0 && rest.starts_with("...>") {
            self.depth -= 1;
            return self.write(")", "...>".len());
        }
        if is_ellipsis(&self.piece, rest) && !rest.starts_with(".....") {
            return self.cut("...".len());
        }
        let length = rest.chars().next().map_or(1, char::len_utf8);
        self.write(&rest[..length], length)
    }

    fn write(&mut self, spelled: &str, length: usize) -> usize {
        self.piece.push_str(spelled);
        length
    }

    fn cut(&mut self, length: usize) -> usize {
        self.spelled.pieces.push(std::mem::take(&mut self.piece));
        length
    }

    /// `$X`, with its type if it has one.
    fn variable(&mut self, at: usize) -> usize {
        let name = first_word(&self.text[at + 1..]);
        self.piece.extend([VARIABLE, name]);
        let end = at + 1 + name.len();
        let Some(written) = type_of_hole(self.text, at..end).filter(|_| self.reads_types) else { return end - at };
        self.piece.extend([OF_TYPE, &encoded(&type_text(&self.text[written.clone()]))]);
        self.spelled.types.push(written.clone());
        // Not every grammar lets a statement start with a parenthesis.
        if &self.text[..at] == "(" && self.text[written.end..].starts_with(')') {
            self.piece.remove(0);
            return written.end + 1 - at;
        }
        written.end - at
    }

    /// `(T $X)`, which is how Java declares `($X : T)`.
    fn hole_after_its_type(&mut self, at: usize) -> Option<usize> {
        let inside =
            self.text[at..].strip_prefix('(').filter(|_| self.reads_types && !self.piece.ends_with(is_word))?;
        let (written, hole) = inside[..type_length(inside)].rsplit_once(" $")?;
        let class = written.split(['<', '[']).next()?.rsplit('.').next()?;
        let is_a_type = class.starts_with(char::is_uppercase) || is_type_of_literals(class);
        let is_whole = first_word(class) == class && first_word(hole) == hole && is_variable_name(hole);
        let length = "(".len() + type_length(inside);
        (is_a_type && is_whole && self.text[at + length..].starts_with(')')).then_some(())?;
        self.piece.extend(["(", VARIABLE, hole, OF_TYPE, &encoded(&type_text(written))]);
        self.spelled.types.push(at + 1..at + 1 + written.len());
        Some(length)
    }

    /// `$...ARGS` is `...`, as long as nothing asks for the same run again.
    fn named_run(&mut self, at: usize) -> usize {
        let name = first_word(&self.text[at + "$...".len()..]);
        let length = "$...".len() + name.len();
        if self.spelled.runs.contains(&name) {
            self.spelled.mistakes.push(Mistake {
                span: at..at + length,
                message: format!("`$...{name}` is used twice, and a run of code is not remembered"),
                remedy: "write `...` for any run, or `$X` for each expression that must be the same".to_owned(),
            });
        }
        self.spelled.runs.push(name);
        self.cut(length)
    }
}

/// Where the type is in `($X : T)`, or in `f($X : T)`. Without the space, the second is a declaration or a keyword.
fn type_of_hole(text: &str, hole: Range<usize>) -> Option<Range<usize>> {
    let (before, after) = (text[..hole.start].trim_end(), &text[hole.end..]);
    let written = after.trim_start().strip_prefix(':').filter(|written| !written.starts_with([':', '=']))?.trim_start();
    let start = text.len() - written.len();
    let length = type_length(written);
    let is_alone = before.strip_suffix('(').is_some_and(|outside| !outside.ends_with(is_word));
    let is_argument = before.ends_with(['(', ',']) && after.starts_with(' ') && innermost_bracket(before) == Some('(');
    let is_closed = written[length..].starts_with(')') || (is_argument && written[length..].starts_with(','));
    ((is_alone || is_argument) && is_closed && length > 0).then(|| start..start + written[..length].trim_end().len())
}

fn innermost_bracket(before: &str) -> Option<char> {
    let mut open = Vec::new();
    for character in before.chars() {
        match character {
            '(' | '[' | '{' => open.push(character),
            ')' | ']' | '}' => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}

/// How far a type goes: up to a comma or a closing bracket that is not its own.
fn type_length(text: &str) -> usize {
    let mut depth = 0_u32;
    for (offset, character) in text.char_indices() {
        match character {
            '>' if text[..offset].ends_with(['-', '=']) => {}
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' | ',' if depth == 0 => return offset,
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// A type without layout, and without the marks of a reference, which has the type of what it refers to.
fn type_text(mut written: &str) -> String {
    while let Some(rest) = ["&", "*", "mut ", "dyn ", "impl "].iter().find_map(|mark| written.strip_prefix(mark)) {
        written = rest.trim_start();
    }
    spell_inline(written).split_whitespace().collect()
}

/// `List<...>` and `Map<..., V>` have type arguments.
fn opens_deep_expression(rest: &str) -> bool {
    let inside = rest.strip_prefix("<...").map(str::trim_start);
    inside.is_some_and(|inside| !inside.starts_with(['>', ',']) && inside.contains("...>"))
}

/// The length of the string that `rest` starts with, quotes included.
fn string_length(rest: &str) -> Option<usize> {
    let mut characters = rest.char_indices();
    let (_, quote) = characters.next().filter(|(_, first)| matches!(first, '"' | '\''))?;
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            return Some(offset + 1);
        } else if character == '\\' {
            characters.next();
        }
    }
    None
}

/// Whether `rest` starts with the hole `...`. `...args` and `args...` are the languages' own spread syntax.
pub(crate) fn is_ellipsis(before: &str, rest: &str) -> bool {
    let starts_operand = |first: char| is_word(first) || matches!(first, '$' | '[');
    !before.ends_with(is_word) && rest.strip_prefix("...").is_some_and(|after| !after.starts_with(starts_operand))
}

/// `$SQL` is a variable; `$scope` is an identifier of the language.
pub(crate) fn is_variable_name(text: &str) -> bool {
    let name = first_word(text);
    !name.is_empty() && !name.chars().any(char::is_lowercase)
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|each| !is_word(each)).next().unwrap_or_default()
}

pub(super) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_are_not_seen_in_strings_or_spreads() {
        assert_eq!(spell("f(\"$X ...\", ...xs, ys...)", true).pieces, ["f(\"$X ...\", ...xs, ys...)"]);
        assert_eq!(spell("$http.f($X, ...)", true).pieces, ["$http.f(UpholdVariable_X, ", ")"]);
    }

    #[test]
    fn a_type_belongs_to_a_hole_only_in_parentheses() {
        let types = |text: &'static str| Vec::from_iter(spell(text, true).types.into_iter().map(|span| &text[span]));
        assert_eq!(types("($X: Map<K, V>).put(a, $Y : *sql.DB )"), ["Map<K, V>", "*sql.DB"]);
        for untyped in ["$_: Token", "f($K: 1)", "f({a, $K : 1})", "f(c ? $A : b)", "($T::new())"] {
            assert!(types(untyped).is_empty(), "{untyped}");
        }
    }

    #[test]
    fn type_arguments_are_no_deep_expression() {
        assert_eq!(spell("f<...>(<... a ...>)", true).pieces, ["f<", ">( UpholdDeep_( a ))"]);
    }
}
