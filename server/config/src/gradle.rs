//! The declarative part of a Gradle script, in Groovy or Kotlin: blocks, assignments and calls with literals.

use uphold_syntax::Text;

use super::{MAX_DEPTH, Malformed, Tree};

/// The words of a statement, each with whether it is a string.
type Words = Vec<(String, bool)>;
type Entries = Vec<(String, Tree)>;

/// Each word before a `{` is one level of keys: `tasks.withType<Test> { a = 1 }` is `tasks.withType.Test.a`.
pub fn read(text: &Text) -> Result<Tree, Malformed> {
    let source = text.as_str();
    let mut open: Vec<(Words, u32, Entries)> = Vec::new();
    let (mut entries, mut words, mut line, mut at) = (Vec::new(), Words::new(), 1, 0);
    while let Some(next) = source[at..].chars().next() {
        let rest = &source[at..];
        let length_to =
            |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |found| from + found + end.len());
        if words.is_empty() {
            line = text.line_of(at as u32);
        }
        at += match next {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => length_to("*/", 2),
            '"' | '\'' if rest.starts_with("\"\"\"") || rest.starts_with("'''") => length_to(&rest[..3], 3),
            '"' | '\'' => {
                let mut escaped = false;
                let ends = |each| !std::mem::replace(&mut escaped, each == '\\') && (each == next || each == '\n');
                let length = rest[1..].find(ends).unwrap_or(rest.len() - 1);
                words.push((rest[1..=length].to_owned(), true));
                (length + 2).min(rest.len())
            }
            '{' if open.len() >= MAX_DEPTH => return Err(Malformed::too_deep(line)),
            '{' => {
                open.push((std::mem::take(&mut words), line, std::mem::take(&mut entries)));
                1
            }
            '\n' if source[..at].trim_end().ends_with([',', '(', '[', '=']) => 1,
            '\n' | ';' | '}' => {
                entries.extend(statement(std::mem::take(&mut words), line));
                if next == '}' {
                    let (head, line, outer) = open.pop().ok_or(Malformed::new(line, "a `}` closes nothing"))?;
                    let block = Tree::map(line, std::mem::replace(&mut entries, outer));
                    entries.extend(nested(head.into_iter().map(|(word, _)| word), block));
                }
                1
            }
            _ if next.is_alphanumeric() => {
                let is_part = |each: char| each.is_alphanumeric() || each == '_' || (each == '.' && next.is_numeric());
                let length = rest.find(|each| !is_part(each)).unwrap_or(rest.len());
                words.push((rest[..length].to_owned(), false));
                length
            }
            _ => next.len_utf8(),
        };
    }
    entries.extend(statement(words, line));
    match open.last() {
        Some((_, line, _)) => Err(Malformed::new(*line, "a `{` is never closed")),
        None => Ok(Tree::map(1, entries)),
    }
}

/// The literals of a statement, under the names that come before them.
fn statement(words: Words, line: u32) -> Option<(String, Tree)> {
    let is_literal = |(word, is_string): &(String, bool)| {
        *is_string || word == "true" || word == "false" || word.starts_with(char::is_numeric)
    };
    let names = words.iter().take_while(|word| !is_literal(word)).map(|(word, _)| word.clone());
    let values = words.iter().filter(|word| is_literal(word)).map(|(word, _)| Tree::scalar(line, word));
    nested(names, Tree::list(line, values))
}

fn nested(names: impl Iterator<Item = String>, value: Tree) -> Option<(String, Tree)> {
    let mut names: Vec<String> = names.take(8).collect();
    let innermost = (names.pop()?, value);
    Some(names.into_iter().rev().fold(innermost, |entry, name| (name, Tree::map(entry.1.line, [entry]))))
}
