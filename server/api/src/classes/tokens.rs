//! The words, strings and marks of a written type.

use super::serializer::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    /// Its text is without the quotes.
    String,
    Symbol,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'s> {
    pub kind: TokenKind,
    pub text: &'s str,
    pub line: u32,
}

impl Token<'_> {
    pub fn is(self, symbol: &str) -> bool {
        self.kind == TokenKind::Symbol && self.text == symbol
    }
}

/// The last is always [`TokenKind::End`].
pub fn tokens<'s>(source: &'s str, first_line: u32, dialect: &Dialect) -> Vec<Token<'s>> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), source, first_line);
    let is_word = |each: char| each.is_alphanumeric() || matches!(each, '_' | '$');
    while let Some(first) = rest.chars().next() {
        let until = |is_end: &dyn Fn(char) -> bool| {
            rest[first.len_utf8()..].find(is_end).map_or(rest.len(), |it| it + first.len_utf8())
        };
        let (kind, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if rest.starts_with("//") || dialect.comment == Some(first) => (None, until(&|each| each == '\n')),
            _ if rest.starts_with("/*") => (None, rest.find("*/").map_or(rest.len(), |end| end + 2)),
            _ if dialect.quotes.contains(first) => (Some(TokenKind::String), string_length(rest, first)),
            // A lifetime.
            '\'' => (None, until(&|each| !is_word(each))),
            '0'..='9' => (Some(TokenKind::Number), until(&|each| !is_word(each) && each != '.')),
            _ if is_word(first) => (Some(TokenKind::Word), until(&|each| !is_word(each))),
            _ => {
                let long = ["...", "::", "=>", "->"].into_iter().find(|symbol| rest.starts_with(symbol));
                (Some(TokenKind::Symbol), long.map_or(first.len_utf8(), str::len))
            }
        };
        let (written, later) = rest.split_at(length);
        let text = if kind == Some(TokenKind::String) { written.trim_matches(first) } else { written };
        let is_ignored = kind == Some(TokenKind::Word)
            && dialect.ignored.iter().any(|word| word == text)
            && !later.trim_start().starts_with([':', '?']);
        tokens.extend(kind.filter(|_| !is_ignored).map(|kind| Token { kind, text, line }));
        line += written.matches('\n').count() as u32;
        rest = later;
    }
    tokens.push(Token { kind: TokenKind::End, text: "", line });
    tokens
}

fn string_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let is_end = |each: char| !std::mem::replace(&mut is_escaped, each == '\\') && each == quote;
    text[1..].find(is_end).map_or(text.len(), |end| end + 2)
}
