//! What can be wrong with a pattern, given the repository that it is for.

use std::ops::Range;

use uphold_contract::{Problem, Spanned};
use uphold_semantic::View;
use uphold_semantic::matching::compile;
use uphold_syntax::pattern::{is_type_of_literals, mistake_in, types_in};

use crate::{Language, nearest};

/// Why a pattern cannot be used on code in some languages, or in any if none is given.
pub fn problem(view: &View<'_>, pattern: &Spanned<String>, in_scope: &[Language]) -> Option<Problem> {
    let placed = |span: Range<usize>| pattern.span.start + span.start..pattern.span.start + span.end;
    if let Some(mistake) = mistake_in(pattern) {
        return Some(Problem::new(placed(mistake.span), mistake.message, mistake.remedy));
    }
    let languages = if in_scope.is_empty() { &Language::ALL } else { in_scope };
    if !languages.iter().any(|&language| compile(view, language, pattern).is_some()) {
        return Some(not_code(pattern, in_scope));
    }
    let span = types_in(pattern).into_iter().find(|span| is_unknown_type(view, &pattern[span.clone()], languages))?;
    let name = type_name(&pattern[span.clone()]);
    let remedy = match nearest::words(view, view.program.sources(), &[name]).concat().first() {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => {
            "check its spelling; a library's type that no code uses yet needs its package, as in `sql.DB`".to_owned()
        }
    };
    Some(Problem::new(placed(span), format!("there is no type `{name}` in this repository"), remedy))
}

fn type_name(written: &str) -> &str {
    let head = written.split(['<', '[', '(', '|']).next().unwrap_or(written);
    head.trim().rsplit([' ', '*', '&']).next().unwrap_or(head)
}

fn is_unknown_type(view: &View<'_>, written: &str, languages: &[Language]) -> bool {
    let name = type_name(written);
    let is_built_in = |language: &Language| {
        let types = language.data().types();
        types.primitives.contains(name) || types.builtins.contains(name) || types.family(name).is_some()
    };
    let is_bare = !name.is_empty() && name.chars().all(|each| each.is_alphanumeric() || each == '_');
    is_bare && !is_type_of_literals(name) && !languages.iter().any(is_built_in) && view.mentioning(name).is_empty()
}

fn not_code(pattern: &Spanned<String>, in_scope: &[Language]) -> Problem {
    let names = if in_scope.is_empty() {
        "any language that Uphold reads".to_owned()
    } else {
        in_scope.iter().map(|language| language.name()).collect::<Vec<_>>().join(" or ")
    };
    let count = |marks: [char; 3]| marks.map(|mark| pattern.matches(mark).count());
    let suggestion = match count(['(', '[', '{']) == count([')', ']', '}']) {
        _ if pattern.contains(['“', '”', '‘', '’', '…']) => {
            "type straight quotes, not curly ones, and `...` as three dots"
        }
        _ if pattern.contains(|it: char| !it.is_ascii() && (it.is_whitespace() || it == '\u{200b}')) => {
            "it holds a no-break or invisible space; type an ordinary one"
        }
        _ if pattern.contains("<...") && !pattern.contains("...>") => "end a deep expression with `...>`",
        true if pattern.trim_start().starts_with(['*', '&']) => {
            "patterns see through pointers and references; name the code around this one"
        }
        true => {
            "write one expression or statement as it stands in the source, with `...` for any arguments and `$X` for any expression"
        }
        false => "its brackets do not pair up; close each one that it opens",
    };
    Problem::new(pattern.span.clone(), format!("`{}` is not code in {names}", pattern.value), suggestion)
}
