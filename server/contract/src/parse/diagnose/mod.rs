//! Says what is wrong with a line that the grammar rejected, and where.

mod attempt;

use std::ops::Range;

use tree_sitter::Node;

use self::attempt::Attempt;
use super::forms::{FORMS, Place};
use super::{outline, spelling};
use crate::Problem;

struct Token<'a> {
    kind: &'a str,
    text: &'a str,
    span: Range<usize>,
}

impl Token<'_> {
    fn describe(&self) -> String {
        match self.kind {
            "string" | "unclosed_string" => "a string".into(),
            "pattern" | "unclosed_pattern" => "a pattern".into(),
            _ => format!("`{}`", excerpt(self.text)),
        }
    }
}

fn tokens<'a>(text: &'a str, nodes: &[Node<'a>]) -> Vec<Token<'a>> {
    let leaves = nodes.iter().flat_map(|node| outline::leaves(*node)).filter(|leaf| leaf.kind() != "comment");
    leaves.map(|leaf| Token { kind: leaf.kind(), text: &text[leaf.byte_range()], span: leaf.byte_range() }).collect()
}

/// As much of `text` as a message can quote.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|each| if each.is_control() { char::REPLACEMENT_CHARACTER } else { each });
    let start: String = characters.by_ref().take(40).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// Text outside of any block, or a block whose header is not understood.
pub fn stray(text: &str, node: Node) -> Problem {
    let first = outline::leaves(node)[0];
    let (span, word) = (first.byte_range(), &text[first.byte_range()]);
    let headers = "start a block with `contract ID {` or `settings {`";
    if let Some(problem) = foreign_line(word, span.clone()) {
        problem
    } else if word == "}" {
        Problem::new(span, "this `}` closes no block", "remove it")
    } else if word == "{" {
        Problem::new(span, "this block has no header", headers)
    } else if let Some(keyword) = spelling::closest(word, Place::ALL.map(Place::keyword)) {
        misspelt(word, span, keyword)
    } else if let Some(form) = FORMS.iter().find(|form| form.keyword() == word) {
        let suggestion = format!("move it between `{}` and `}}`", form.places[0].header());
        Problem::new(span, format!("`{word}` is outside of any block"), suggestion)
    } else {
        let message = format!("expected a block, found `{}`", excerpt(word));
        Problem::new(span, message, format!("{headers}, or a comment with `#`"))
    }
}

/// A well-formed statement in the wrong kind of block.
pub fn misplaced(text: &str, line: Node, place: Place) -> Problem {
    let tokens = tokens(text, &[line]);
    let home = Place::ALL.into_iter().find(|home| Attempt::new(&tokens, home.forms()).is_complete);
    wrong_block(line.byte_range(), home.unwrap_or(Place::Contract), place)
}

fn wrong_block(span: Range<usize>, home: Place, place: Place) -> Problem {
    let message = format!("this line does not belong in a `{}` block", place.keyword());
    Problem::new(span, message, format!("move it between `{}` and `}}`", home.header()))
}

/// A line that is no statement. `nodes` are the line and its continuations.
pub fn invalid_line(text: &str, nodes: &[Node], place: Place) -> Problem {
    let tokens = tokens(text, nodes);
    let keywords = place.keywords();
    let Some(first) = tokens.first() else { return unknown_line(nodes[0].byte_range(), "a comment", &keywords) };
    if !keywords.contains(&first.text) {
        return unknown_keyword(first, place);
    }
    if let Some(problem) = tokens.iter().find_map(unclosed) {
        return problem;
    }
    Attempt::new(&tokens, place.forms().filter(|form| form.keyword() == first.text)).problem()
}

fn unknown_keyword(first: &Token, place: Place) -> Problem {
    let span = first.span.clone();
    if let Some(problem) = foreign_line(first.text, span.clone()) {
        problem
    } else if let Some(form) = FORMS.iter().find(|form| form.keyword() == first.text) {
        wrong_block(span, form.places[0], place)
    } else if matches!(first.kind, "string" | "pattern" | "," | "or" | "only" | "unless" | "after" | "when" | "with") {
        let suggestion = "join it to the line above; a statement continues on the next line only after a comma";
        Problem::new(span, format!("a statement cannot begin with {}", first.describe()), suggestion)
    } else if let Some(keyword) = place.intended_keyword(first.text) {
        misspelt(first.text, span, keyword)
    } else {
        unknown_line(span, &first.describe(), &place.keywords())
    }
}

fn unknown_line(span: Range<usize>, found: &str, keywords: &[&str]) -> Problem {
    let suggestion = format!("a line here begins with one of: {}", keywords.join(", "));
    Problem::new(span, format!("expected a keyword, found {found}"), suggestion)
}

/// Lines that belong to another syntax.
fn foreign_line(word: &str, span: Range<usize>) -> Option<Problem> {
    let starts_with = |marks: &[&str]| marks.iter().any(|mark| word.starts_with(mark));
    if starts_with(&["//", "/*", "--"]) {
        Some(Problem::new(
            span,
            "this is not how a comment is written in a contract file",
            "start the comment with `#`",
        ))
    } else if starts_with(&["<<<<<<<", "=======", ">>>>>>>", "|||||||"]) {
        Some(Problem::new(span, "this is the marker of a merge conflict", "resolve the conflict"))
    } else {
        None
    }
}

fn misspelt(word: &str, span: Range<usize>, keyword: &str) -> Problem {
    let message = if word.to_lowercase() == keyword {
        format!("keywords are written in lower case, and `{word}` is not")
    } else {
        format!("unknown keyword `{}`", excerpt(word))
    };
    Problem::new(span, message, format!("did you mean `{keyword}`?"))
}

fn unclosed(token: &Token) -> Option<Problem> {
    let (what, mark) = match token.kind {
        "unclosed_string" => ("string", "a straight double quote (\")"),
        "unclosed_pattern" => ("pattern", "a backtick (`)"),
        _ => return None,
    };
    let suggestion = format!("begin and end it with {mark}, on one line");
    Some(Problem::new(token.span.clone(), format!("this {what} is never closed"), suggestion))
}
