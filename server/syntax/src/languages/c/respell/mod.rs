//! Spells what macros add to the syntax so that it parses, without knowing what they stand for.
//!
//! A macro that only annotates a declaration is left out. One that takes a block becomes an `if`, whose keyword is
//! then the macro's name. An argument that is no expression becomes a name.

mod expressions;
mod headings;
mod reserved;

use std::ops::Range;

use crate::Language;
use crate::languages::lexer::{Class, Dialect, Token, partners};
use crate::languages::preprocessor::Preprocessed;
use crate::respelling::Respelling;

/// Code that lies deeper is left as it is.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    File,
    Class,
    Function,
}

/// Ranges and positions count tokens.
struct Speller<'c, 'a> {
    copy: &'c mut Respelling<'a>,
    code: Vec<Token<'a>>,
    partners: Vec<usize>,
    is_cpp: bool,
    depth: usize,
}

pub(super) fn respell(copy: &mut Respelling<'_>) {
    let mut read = Preprocessed::new(Dialect::C, copy.source);
    if copy.grammar == Language::Cpp && reserved::is_only_c(&read.code) {
        copy.grammar = Language::C;
    }
    if copy.grammar == Language::C {
        read.code.iter_mut().for_each(reserved::make_ordinary);
    }
    read.hidden.into_iter().chain(read.directives.iter().map(|it| it.range())).for_each(|range| copy.blank(range));
    let (all, is_cpp) = (0..read.code.len(), copy.grammar == Language::Cpp);
    let mut speller = Speller { copy, partners: partners(&read.code), code: read.code, is_cpp, depth: 0 };
    all.clone().for_each(|index| speller.pointer(index));
    all.clone().for_each(|index| speller.thrown_operand(index));
    speller.statements(all, Place::File);
}

/// Whether a name is spelled as macros are.
fn is_macro_like(token: Token<'_>) -> bool {
    let is_capitals = token.text.len() > 1 && !token.text.contains(char::is_lowercase);
    token.is_word() && (is_capitals || token.text.starts_with("__") || token.text.starts_with("_In_"))
}

/// Whether a macro that takes a statement repeats it.
pub(super) fn is_loop(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("each") || name.contains("iter") || name.split('_').any(|word| matches!(word, "for" | "loop"))
}

impl<'a> Speller<'_, 'a> {
    fn at(&self, index: usize) -> Token<'a> {
        self.code.get(index).copied().unwrap_or(Token::NONE)
    }

    fn text(&self, index: usize) -> &'a str {
        self.at(index).text
    }

    /// What follows a token, or the brackets that it opens.
    fn after(&self, index: usize) -> usize {
        self.partners.get(index).unwrap_or(&index) + 1
    }

    /// What follows a word and its arguments, if it has any.
    fn after_word(&self, index: usize) -> usize {
        if self.text(index + 1) == "(" { self.after(index + 1) } else { index + 1 }
    }

    fn inside(&self, index: usize) -> Range<usize> {
        index + 1..self.after(index) - 1
    }

    fn blank(&mut self, tokens: Range<usize>) {
        for token in self.code.get(tokens).unwrap_or_default() {
            self.copy.blank(token.range());
        }
    }

    /// Makes one name of some tokens.
    fn fuse(&mut self, tokens: Range<usize>) {
        self.copy.fill(self.at(tokens.start).start..self.at(tokens.end - 1).end(), b'x');
    }

    /// Puts a semicolon in the place of the space before a token.
    fn end_statement(&mut self, next: usize) {
        let end = self.at(next - 1).end();
        if self.copy.source.as_bytes().get(end).is_some_and(u8::is_ascii_whitespace) {
            self.copy.write(end, ";");
        }
    }

    /// Makes a plain pointer of `Class::*name` and of `(CONVENTION *name)(`.
    fn pointer(&mut self, index: usize) {
        let is_called = || self.text(index + 3) == ")" && self.text(index + 4) == "(";
        match (self.text(index.wrapping_sub(1)), self.text(index), self.text(index + 1)) {
            (_, "::", "*") => self.blank(index.saturating_sub(1)..index + 1),
            ("(", _, "*") if is_macro_like(self.at(index)) && is_called() => self.blank(index..index + 1),
            _ => {}
        }
    }

    /// Makes an operator of the `throw` in `a ? b : throw c`, which the grammar knows only as a statement.
    fn thrown_operand(&mut self, index: usize) {
        const REACH: usize = 64;
        if !self.is_cpp || self.text(index) != "throw" || !matches!(self.text(index.wrapping_sub(1)), "?" | ":") {
            return;
        }
        let before = (index.saturating_sub(REACH)..index).rev().map(|it| self.text(it));
        if before.take_while(|it| !matches!(*it, ";" | "{" | "}")).any(|it| it == "?") {
            self.copy.write(self.at(index).start, "compl");
        }
    }

    fn statements(&mut self, range: Range<usize>, place: Place) {
        self.depth += 1;
        let mut next = range.start;
        while next < range.end && self.depth < MAX_DEPTH {
            next = self.statement(next, range.end, place).max(next + 1);
        }
        self.depth -= 1;
    }

    /// Reads a statement, or what only introduces one, and gives what follows.
    fn statement(&mut self, start: usize, end: usize, place: Place) -> usize {
        let (first, second) = (self.at(start), self.at(start + 1));
        match (first.text, second.text) {
            (";" | "else" | "do" | "try" | "__try" | "__finally", _) => start + 1,
            ("{", _) => {
                self.statements(self.inside(start), place);
                self.after(start)
            }
            ("if", "constexpr") => self.after(start + 2),
            ("if" | "for" | "while" | "switch" | "catch" | "__except", "(") => {
                self.expression(self.inside(start + 1));
                self.after(start + 1)
            }
            ("template", "<") => self.after_angles(start + 1).unwrap_or(start + 1),
            ("namespace", _) | ("inline", "namespace") => {
                let body = (start..end).find(|&it| matches!(self.text(it), "{" | ";")).unwrap_or(end);
                if let Some(annotation) = (start + 2..body).find(|&it| self.text(it + 1) == "(") {
                    self.blank(annotation..body);
                }
                body
            }
            ("extern", _) if second.class == Class::Quoted => start + 2,
            ("case", _) => {
                let colon = (start..end).find(|&it| matches!(self.text(it), ":" | ";")).unwrap_or(end);
                // A range of values.
                (start..colon).find(|&it| self.text(it) == ".").into_iter().for_each(|it| self.blank(it..colon));
                colon + 1
            }
            ("public" | "private" | "protected", "slots" | "Q_SLOTS") => {
                self.blank(start + 1..start + 2);
                start + 3
            }
            ("signals" | "Q_SIGNALS", ":") if place == Place::Class => {
                self.blank(start..start + 2);
                start + 2
            }
            ("emit" | "Q_EMIT", _) if second.is_word() && place == Place::Function => {
                self.blank(start..start + 1);
                start + 1
            }
            (_, ":") if first.is_word() && !headings::is_tag(first.text) => {
                if self.text(start + 2) == "}" && place == Place::Function {
                    self.end_statement(start + 2);
                }
                start + 2
            }
            _ => self.macro_statement(start, place).unwrap_or_else(|| self.declaration(start, end, place)),
        }
    }

    /// Reads a macro that is a statement by itself, or that takes one.
    fn macro_statement(&mut self, start: usize, place: Place) -> Option<usize> {
        let (name, after) = (self.at(start), self.after_word(start));
        let (next, has_arguments) = (self.at(after), after > start + 1);
        if !name.is_word() || headings::is_keyword(name.text) || headings::is_attribute(name.text) {
            return None;
        }
        let takes_a_statement = match place {
            Place::Function => next.text == "{" || (next.is_word() && is_loop(name.text)),
            Place::File => next.text == "{" && is_macro_like(name),
            Place::Class => false,
        };
        if has_arguments && takes_a_statement && name.text.len() > 2 {
            self.arguments(start + 1);
            self.copy.blank(name.range());
            if after == start + 3 {
                self.copy.write(name.start, "if(");
                self.copy.write(self.at(start + 1).start, "0");
            } else {
                self.copy.write(name.start, "if");
            }
            if next.text != "{" {
                return Some(after);
            }
            self.statements(self.inside(after), Place::Function);
            return Some(self.after(after));
        }
        if has_arguments && place == Place::Function && next.text == ";" && self.statements_as_argument(start) {
            return Some(after);
        }
        let declares_next = next.is_word() && !headings::is_keyword(next.text) && !is_macro_like(next);
        let is_type = match place {
            Place::Function => declares_next && !next.starts_line && has_arguments,
            _ => declares_next && matches!(self.text(after + 1), ";" | "=" | "," | "[" | "("),
        };
        let has_own_line = place == Place::Function || (place == Place::Class && !declares_next);
        let is_whole = match next.text {
            ";" => place == Place::Class && has_arguments,
            "}" | "" => true,
            "const" | "noexcept" | "override" if !next.starts_line => false,
            _ => next.is_word() && !is_type && (has_arguments || (next.starts_line && has_own_line)),
        };
        if !is_macro_like(name) || !is_whole {
            return None;
        }
        if place == Place::Function || (place == Place::File && has_arguments) {
            self.expression(start..after);
            self.end_statement(after);
        } else {
            self.blank(start..after + usize::from(next.text == ";"));
        }
        Some(after)
    }

    /// Spells `each(a, b, statements)` as `if (a, b) { statements }`. False for any other call.
    fn statements_as_argument(&mut self, name: usize) -> bool {
        let (arguments, close) = (self.split(name + 1), self.after(name + 1) - 1);
        let is_statement = |it: &Range<usize>| matches!(self.text(it.start), "if" | "for" | "while" | "switch");
        let Some(first) = arguments.iter().skip(1).find(|it| is_statement(it)).map(|it| it.start) else { return false };
        let comma = self.at(first - 1);
        if self.at(name).text.len() < 2
            || comma.end() == self.at(first).start
            || !matches!(self.text(close - 1), ";" | "}")
        {
            return false;
        }
        self.copy.blank(self.at(name).range());
        self.copy.write(self.at(name).start, "if");
        self.copy.write(comma.start, "){");
        self.copy.write(self.at(close).start, "}");
        arguments.into_iter().take_while(|it| it.start < first).for_each(|argument| self.argument(argument));
        self.statements(first..close, Place::Function);
        true
    }

    /// Leaves out the arguments of the macros among a class's bases or an enum's members.
    fn invocations(&mut self, range: Range<usize>, after: &[&str]) {
        for name in range {
            if is_macro_like(self.at(name)) && after.contains(&self.text(name - 1)) {
                self.blank(name + 1..self.after_word(name));
            }
        }
    }

    /// Reads a declaration or any other simple statement.
    fn declaration(&mut self, start: usize, end: usize, place: Place) -> usize {
        let heading = self.heading(start, end);
        let mut next = heading.end;
        if heading.is_only_macros {
            self.blank(start..next);
            return next;
        }
        if let Some(tag) = heading.tag.filter(|_| matches!(self.text(next), "{" | ":")) {
            let body = (next..end).find(|&it| matches!(self.text(it), "{" | ";")).unwrap_or(end);
            if self.text(body) == "{" {
                match self.text(tag) {
                    "enum" => {
                        self.blank(next..body);
                        self.invocations(self.inside(body), &["{", ","]);
                    }
                    _ => {
                        self.invocations(next..body, &[":", "public", "private", "protected"]);
                        self.statements(self.inside(body), Place::Class);
                    }
                }
                next = self.after(body);
                let is_name =
                    !self.at(next + 1).is_word() && !self.text(next).starts_with("__") && self.text(next + 1) != "(";
                next = if is_name { next } else { self.annotations(next, true) };
            }
        }
        let is_function = place != Place::Function && self.text(next) == "(" && next > start;
        if is_function {
            self.parameters(next);
            next = self.annotations(self.after(next), false);
        }
        if place == Place::Class
            && is_function
            && is_macro_like(self.at(start))
            && self.is_constructor(start + 1..heading.end, next)
        {
            self.blank(start..start + 1);
        }
        if place == Place::File && (self.text(next), self.text(next + 1)) == ("=", "delete") {
            self.blank(next..next + 2);
        }
        // The grammar takes `T& name(value)` for a prototype, whatever the value.
        let is_reference = next > start + 2
            && self.at(next - 1).is_word()
            && matches!(self.text(next - 2), "*" | "&")
            && self.text(next) == "(";
        if is_reference
            && self.is_cpp
            && place == Place::Function
            && self.split(next).len() == 1
            && !self.inside(next).is_empty()
        {
            self.copy.write(self.at(next).start, "=");
            self.blank(self.after(next) - 1..self.after(next));
        }
        let (rest, mut has_value) = (next, false);
        while next < end && self.text(next) != ";" {
            has_value |= self.text(next) == "=";
            let before = self.at(next.wrapping_sub(1));
            if !has_value
                && place != Place::Function
                && matches!(before.text, ")" | "]")
                && is_macro_like(self.at(next))
            {
                self.blank(next..self.after_word(next));
            }
            let initializes = self.text(rest) == ":" && (before.is_word() || before.text == ">");
            if is_function && !has_value && self.text(next) == "{" && !initializes {
                self.expression(rest..next);
                self.statements(self.inside(next), Place::Function);
                return self.after(next);
            }
            next = self.after(next);
        }
        self.expression(if is_function { rest } else { rest.saturating_sub(1).max(start) }..next.min(end));
        next + 1
    }
}
