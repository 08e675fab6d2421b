//! Valid Ruby that the grammar rejects.

use crate::respelling::{Respelling, is_in_word};

pub(super) fn respell(copy: &mut Respelling<'_>) {
    let source = copy.source;
    // A block with no name, at the end of its line, becomes a name.
    for (at, _) in source.match_indices("&\n") {
        if source[..at].trim_end().ends_with(['(', ',']) && source[at + 1..].trim_start().starts_with(')') {
            copy.write(at, "_");
        }
    }
    // In `def a = b c`, the space before the argument becomes an operator.
    for keyword in copy.occurrences("def") {
        let line = source[keyword.end..].lines().next().unwrap_or_default();
        let is_outside_parameters = |at: &usize| line[..*at].matches('(').count() == line[..*at].matches(')').count();
        let Some(sign) = line.match_indices(" = ").map(|(at, _)| at).find(is_outside_parameters) else { continue };
        let rest = line[sign + " = ".len()..].trim_start_matches(|each| is_in_word(each) || ".@?!".contains(each));
        let is_keyword = ["if ", "unless ", "rescue ", "and ", "or ", "do", "in "]
            .iter()
            .any(|it| rest.trim_start().starts_with(it));
        let is_argument = |rest: &str| rest.starts_with(|first| is_in_word(first) || "\"':@".contains(first));
        if rest.strip_prefix(' ').is_some_and(is_argument) && !is_keyword && !line[sign..].starts_with(" = if ") {
            copy.write(keyword.end + line.len() - rest.len(), "<");
        }
    }
}
