//! The macros inside expressions.

use std::ops::Range;

use super::headings::{is_attribute, is_keyword, is_primitive, is_qualifier, is_tag};
use super::{MAX_DEPTH, Place, Speller, is_macro_like};
use crate::languages::lexer::Class;

impl Speller<'_, '_> {
    pub(super) fn expression(&mut self, range: Range<usize>) {
        self.depth += 1;
        let mut next = range.start;
        while next < range.end && self.depth < MAX_DEPTH {
            next = self.part(next).max(next + 1);
        }
        self.depth -= 1;
    }

    /// Reads a token or what it opens, and gives what follows.
    fn part(&mut self, index: usize) -> usize {
        let (before, token, next) = (self.at(index.wrapping_sub(1)), self.at(index), self.at(index + 1));
        let is_name = |text: &str| !is_keyword(text);
        match token.text {
            "(" if before.is_word() && is_name(before.text) => self.arguments(index),
            "{" if self.opens_statements(index) => self.statements(self.inside(index), Place::Function),
            "(" | "[" | "{" => self.expression(self.inside(index)),
            "typename" if self.is_cpp && next.is_word() => self.blank(index..index + 1),

            _ if is_attribute(token.text) => {
                self.blank(index..self.after_word(index));
                return self.after_word(index);
            }
            "decltype" if matches!(self.text(self.after_word(index)), "{" | "(" | "::") => {
                self.fuse(index..self.after_word(index));
                return self.after_word(index);
            }
            // A pointer to a member, and an array of pointers.
            "*" if (matches!(before.text, "->" | ".") && self.at(index.wrapping_sub(2)).class != Class::Number)
                || (next.text == "[" && self.is_cpp && before.is_word()) =>
            {
                self.blank(index..index + 1)
            }
            // A header in C may use it as a name.
            "new"
                if self.is_cpp && !next.is_word() && !matches!(next.text, "(" | "::") && before.text != "operator" =>
            {
                self.copy.unreserve(token.start);
            }
            // A macro among strings is one too.
            text if token.is_word() && is_name(text) => {
                let after = self.after_word(index);
                let follows_string =
                    before.class == Class::Quoted && (before.end() < token.start || is_macro_like(token));
                let is_chained =
                    self.at(after).class == Class::Quoted || (is_macro_like(token) && is_macro_like(before));
                if follows_string || is_chained {
                    self.blank(index..after);
                    return after;
                }
            }
            _ => {}
        }
        self.after(index)
    }

    /// Whether a brace starts a lambda's body, or statements that stand for a value.
    fn opens_statements(&self, brace: usize) -> bool {
        let mut own = std::iter::successors(Some(brace + 1), |&it| Some(self.after(it)))
            .take_while(|&it| it < self.after(brace) - 1);
        own.any(|it| matches!(self.text(it), ";" | "if" | "for" | "while" | "switch" | "try"))
    }

    /// The parts of a list in brackets.
    pub(super) fn split(&self, open: usize) -> Vec<Range<usize>> {
        let inside = self.inside(open);
        let (mut parts, mut start, mut next) = (Vec::new(), inside.start, inside.start);
        while next < inside.end {
            if self.text(next) == "," {
                parts.push(start..next);
                start = next + 1;
            }
            next = self.after_angles(next).unwrap_or_else(|| self.after(next));
        }
        parts.push(start..inside.end);
        parts
    }

    pub(super) fn arguments(&mut self, open: usize) {
        let arguments = self.split(open);
        let mut has_earlier = false;
        for (position, argument) in arguments.iter().cloned().enumerate() {
            if position > 0 && (argument.is_empty() || !has_earlier) {
                self.blank(argument.start - 1..argument.start);
            }
            has_earlier |= !argument.is_empty();
            self.argument(argument);
        }
    }

    pub(super) fn argument(&mut self, argument: Range<usize>) {
        // A declaration with a value becomes an assignment.
        let equals = argument.clone().skip(2).find(|&it| self.text(it) == "=" && self.at(it - 1).is_word());
        if let Some(equals) = equals.filter(|&it| self.is_type_or_operator(argument.start..it)) {
            self.fuse(argument.start..equals);
            return self.expression(equals..argument.end);
        }
        if !argument.is_empty() && self.is_type_or_operator(argument.clone()) {
            self.fuse(argument)
        } else {
            self.expression(argument)
        }
    }

    fn is_type_or_operator(&self, argument: Range<usize>) -> bool {
        let (first, second, last) = (self.at(argument.start), self.at(argument.start + 1), self.at(argument.end - 1));
        let starts_a_type =
            is_primitive(first.text) || is_qualifier(first.text) || (is_tag(first.text) && second.is_word());
        let is_declaration = argument.len() == 2
            && first.is_word()
            && matches!(second.class, Class::Word | Class::Number)
            && !is_keyword(first.text);
        let has_code = argument.clone().any(|it| matches!(self.text(it), "(" | "{" | ";"));
        !has_code
            && (starts_a_type
                || is_declaration
                || matches!(last.text, "*" | "&" | "<" | "=")
                || (last.text == ">" && argument.len() == 1))
    }
}
