//! Valid Kotlin that the grammar rejects or misreads.

use crate::languages::lexer::{Class, Dialect, Token, partners, tokens};
use crate::respelling::Respelling;

pub(super) fn respell(copy: &mut Respelling<'_>) {
    let code = tokens(Dialect::Kotlin, copy.source);
    let partners = partners(&code);
    let at = |index: usize| code.get(index).copied().unwrap_or(Token::NONE);
    // The open brackets, the one that was closed last, and the first tokens of this line and of the one before.
    let (mut open, mut closed, mut lines) = (Vec::<usize>::new(), 0, [0, 0]);
    for (index, &token) in code.iter().enumerate() {
        let (before, next) = (at(index.wrapping_sub(1)), at(index + 1));
        if token.starts_line {
            lines = [index, lines[0]];
        }
        let line_has = |words: &[&str]| code[lines[0]..index].iter().rev().take(64).any(|it| words.contains(&it.text));
        match token.text {
            // An empty array in an annotation.
            "[" if next.text == "]" && matches!(before.text, "=" | "(" | ",") => {
                copy.fill(token.start..next.end(), b'x')
            }
            // `@Composable () -> Unit`, where the brackets are no arguments.
            "@" if next.is_word()
                && at(index + 2).text == "("
                && at(index + 2).start > next.end()
                && !at(index + 2).starts_line =>
            {
                copy.blank(token.start..next.end());
            }
            "context" if token.starts_line && next.text == "(" && at(index + 3).text == ":" => {
                copy.blank(token.start..at(partners[index + 1]).end());
            }
            // A property's explicit backing field.
            "field"
                if token.starts_line && matches!(next.text, "=" | ":") && is_bare_property(&code[lines[1]..index]) =>
            {
                let heading = code[index..]
                    .iter()
                    .take_while(|it| it.text != "=" && (it.start == token.start || !it.starts_line));
                heading.for_each(|it| copy.blank(it.range()));
            }
            "inner" | "open" | "data" if next.text == "@" && next.start == token.end() => copy.unreserve(token.start),
            // In `class A : B by b {` the braces are no lambda.
            "by" if next.is_word() && at(index + 2).text == "{" && !line_has(&["val", "var"]) && before.text != "." => {
                copy.blank(token.start..next.end());
            }
            "(" | "::" if token.starts_line && open.last().is_some_and(|&it| at(it).text == "{") => {
                let ends_heading =
                    before.text == ")" && matches!(at(usize::wrapping_sub(closed, 1)).text, "if" | "for" | "while");
                if ends_expression(before) && !ends_heading {
                    end_statement(copy, token);
                }
            }
            // A class body whose last member shares a line with its end.
            "}" if !token.starts_line
                && !matches!(before.text, "{" | ";" | "," | "->")
                && (open.last().is_some_and(|&it| it < lines[0]) || line_has(&["class", "object", "interface"])) =>
            {
                end_statement(copy, token);
            }
            text if token.class == Class::Quoted && text.starts_with('$') => plain_dollars(copy, token),
            _ => {}
        }
        match token.text {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => closed = open.pop().unwrap_or_default(),
            _ => {}
        }
    }
}

fn is_bare_property(line: &[Token<'_>]) -> bool {
    let is_parameter = line.last().is_some_and(|last| last.text == ",");
    line.iter().any(|token| token.text == "val")
        && !is_parameter
        && !line.iter().any(|token| matches!(token.text, "=" | "{"))
}

fn ends_expression(token: Token<'_>) -> bool {
    match token.class {
        Class::Mark => matches!(token.text, ")" | "]" | "}"),
        _ => !matches!(
            token.text,
            "else" | "if" | "for" | "while" | "when" | "catch" | "in" | "to" | "and" | "or" | "do"
        ),
    }
}

/// Puts a semicolon in the place of the space before a token.
fn end_statement(copy: &mut Respelling<'_>, token: Token<'_>) {
    if copy.source[..token.start].ends_with([' ', '\t']) {
        copy.write(token.start - 1, ";");
    }
}

/// In `$$"…"` it takes two signs to start a value.
fn plain_dollars(copy: &mut Respelling<'_>, string: Token<'_>) {
    let needed = string.text.find('"').unwrap_or_default();
    copy.blank(string.start..string.start + needed);
    let mut run = 0;
    for (offset, byte) in string.text.bytes().enumerate().skip(needed) {
        run = if byte == b'$' { run + 1 } else { 0 };
        let starts_value = run >= needed && string.text.as_bytes().get(offset + 1) != Some(&b'$');
        if run > 0 && !starts_value {
            copy.write(string.start + offset, "'");
        }
    }
}
