//! Cuts C, C++, C# and Kotlin into tokens, for the work that comes before parsing.

use std::ops::Range;

/// Deeper templates are read as plain text.
const MAX_TEMPLATE_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    C,
    CSharp,
    Kotlin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Number,
    /// A string or a character, with its prefix and the code in it.
    Quoted,
    /// `::`, `->`, or any one other character.
    Mark,
    /// A line for the preprocessor, without the comment at its end.
    Directive,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub start: usize,
    pub text: &'a str,
    pub starts_line: bool,
}

impl Token<'_> {
    /// Stands for what lies beyond either end of a file.
    pub const NONE: Token<'static> = Token { class: Class::Mark, start: usize::MAX, text: "", starts_line: true };

    pub fn end(self) -> usize {
        self.start.saturating_add(self.text.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_word(self) -> bool {
        self.class == Class::Word
    }
}

/// For each opening bracket, the index of the token that closes it. Every other token has its own index.
pub(super) fn partners(tokens: &[Token<'_>]) -> Vec<usize> {
    let (mut partners, mut open) = (Vec::from_iter(0..tokens.len()), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => open.pop().into_iter().for_each(|opener| partners[opener] = index),
            _ => {}
        }
    }
    partners
}

pub(super) fn tokens(dialect: Dialect, source: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer { dialect, bytes: source.as_bytes(), at: 0, depth: 0 };
    let mut found = Vec::with_capacity(source.len() / 6);
    loop {
        let starts_line = lexer.skip_layout(false) || found.is_empty();
        let start = lexer.at;
        let class = match lexer.peek(0) {
            _ if start >= source.len() => return found,
            b'#' if starts_line && dialect != Dialect::Kotlin => lexer.directive(),
            _ => lexer.token(),
        };
        lexer.at = source.ceil_char_boundary(lexer.at);
        found.push(Token { class, start, text: &source[start..lexer.at], starts_line });
    }
}

struct Lexer<'a> {
    dialect: Dialect,
    bytes: &'a [u8],
    at: usize,
    /// How many strings lie around this place.
    depth: usize,
}

impl<'a> Lexer<'a> {
    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.at + ahead).copied().unwrap_or_default()
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn run_of(&self, byte: u8) -> usize {
        self.rest().iter().take_while(|each| **each == byte).count()
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.at += memchr::memmem::find(self.rest(), end).map_or(self.rest().len(), |found| found + end.len());
    }

    fn is_at_splice(&self) -> bool {
        self.dialect == Dialect::C && self.rest().starts_with(b"\\\n")
    }

    /// Passes over white space and comments. True if it meets the end of a line.
    fn skip_layout(&mut self, stays_on_line: bool) -> bool {
        let mut has_ended_line = false;
        loop {
            match self.rest() {
                [b'\n', ..] if stays_on_line => return true,
                [space, ..] if space.is_ascii_whitespace() => {
                    has_ended_line |= *space == b'\n';
                    self.at += 1;
                }
                [b'/', b'/', ..] => {
                    while !matches!(self.rest(), [] | [b'\n', ..]) {
                        self.at += 1 + usize::from(self.is_at_splice());
                    }
                }
                [b'/', b'*', ..] => self.block_comment(),
                _ if self.is_at_splice() => self.at += 2,
                _ => return has_ended_line,
            }
        }
    }

    fn block_comment(&mut self) {
        let mut depth = 0;
        loop {
            match self.rest() {
                [] => return,
                [b'/', b'*', ..] if depth == 0 || self.dialect == Dialect::Kotlin => depth += 1,
                [b'*', b'/', ..] => depth -= 1,
                _ => {
                    self.at += 1;
                    continue;
                }
            }
            self.at += 2;
            if depth == 0 {
                return;
            }
        }
    }

    fn directive(&mut self) -> Class {
        if self.dialect == Dialect::CSharp {
            while !matches!(self.rest(), [] | [b'\n', ..] | [b'/', b'/', ..]) {
                self.at += 1;
            }
            return Class::Directive;
        }
        loop {
            self.token();
            let end = self.at;
            if self.skip_layout(true) || self.rest().is_empty() {
                self.at = end;
                return Class::Directive;
            }
        }
    }

    fn token(&mut self) -> Class {
        let start = self.at;
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii();
        match self.rest() {
            [b'0'..=b'9', ..] => {
                let is_joint =
                    |lexer: &Self| matches!(lexer.rest(), [b'.' | b'\'', next, ..] if next.is_ascii_hexdigit());
                while is_in_word(self.peek(0)) || is_joint(self) {
                    self.at += 1;
                }
                return Class::Number;
            }
            [b'`', ..] if self.dialect == Dialect::Kotlin => {
                self.at += 1;
                self.skip_past(b"`");
                return Class::Word;
            }
            _ => {}
        }
        while is_in_word(self.peek(0)) || (self.peek(0) == b'@' && self.dialect == Dialect::CSharp) {
            self.at += 1;
        }
        let word = &self.bytes[start..self.at];
        let is_prefix = word.iter().all(|byte| b"$@".contains(byte))
            || (self.dialect == Dialect::C && word.len() <= 3 && word.iter().all(|byte| b"LuU8R".contains(byte)));
        match self.rest() {
            [b'"' | b'\'', ..] if is_prefix => {
                self.quoted(word);
                Class::Quoted
            }
            _ if !word.is_empty() => Class::Word,
            rest => {
                self.at += if matches!(rest, [b':', b':', ..] | [b'-', b'>', ..]) { 2 } else { 1 };
                Class::Mark
            }
        }
    }

    fn quoted(&mut self, prefix: &[u8]) {
        let quote = self.peek(0);
        if prefix.ends_with(b"R") && quote == b'"' {
            let delimiter = self.rest()[1..].split(|byte| *byte == b'(').next().unwrap_or_default();
            return self.skip_past(&[b")", delimiter, b"\""].concat());
        }
        let is_verbatim = prefix.contains(&b'@');
        let quotes = match self.run_of(b'"') {
            3.. if self.dialect == Dialect::Kotlin => 3,
            run @ 3.. if self.dialect == Dialect::CSharp && !is_verbatim => run,
            _ => 1,
        };
        let dollars = prefix.iter().filter(|byte| **byte == b'$').count();
        let is_raw = quotes > 1 || is_verbatim;
        self.at += quotes;
        while let [next, ..] = *self.rest() {
            let run = if next == quote || matches!(next, b'$' | b'{') { self.run_of(next) } else { 1 };
            match next {
                b'\n' if !is_raw => return,
                b'\\' if !is_raw => self.at += 2,
                b'"' if is_verbatim && run % 2 == 0 => self.at += run,
                _ if next == quote && run >= quotes => return self.at += if is_raw { run } else { 1 },
                b'$' if self.dialect == Dialect::Kotlin
                    && quote == b'"'
                    && run >= dollars
                    && self.peek(run) == b'{' =>
                {
                    self.at += run + 1;
                    self.embedded_code();
                }
                b'{' if self.dialect == Dialect::CSharp && dollars > 0 && quotes == 1 && run % 2 == 1 => {
                    self.at += run;
                    self.embedded_code();
                }
                _ => self.at += run,
            }
        }
    }

    /// Passes over the code in a string, and the brace that ends it.
    fn embedded_code(&mut self) {
        self.depth += 1;
        let mut brackets = 0;
        while self.depth < MAX_TEMPLATE_DEPTH && brackets >= 0 {
            self.skip_layout(false);
            match self.rest() {
                [] => break,
                // A format is text, not code.
                [b':', ..] if brackets == 0 && self.dialect == Dialect::CSharp => {
                    self.skip_past(b"}");
                    break;
                }
                [b'{' | b'(' | b'[', ..] => brackets += 1,
                [b'}' | b')' | b']', ..] => brackets -= 1,
                _ => {}
            }
            self.token();
        }
        self.depth -= 1;
    }
}
