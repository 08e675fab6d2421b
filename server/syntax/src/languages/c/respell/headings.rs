//! The words of a declaration up to its name, and the macros that stand among them.

use std::ops::Range;

use super::{Speller, is_macro_like};
use crate::languages::lexer::Class;

/// How many tokens a list of type arguments may have.
const MAX_ANGLED: usize = 256;

pub(super) struct Heading {
    pub end: usize,
    /// Where it says `struct` or the like.
    pub tag: Option<usize>,
    /// It is no part of what follows.
    pub is_only_macros: bool,
}

/// A type, a name or a macro.
struct Word {
    tokens: Range<usize>,
    is_type: bool,
    is_macro_like: bool,
}

pub(super) fn is_tag(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum")
}

pub(super) fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "_Pragma")
}

pub(super) fn is_primitive(word: &str) -> bool {
    matches!(
        word,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned" | "bool" | "auto"
    )
}

pub(super) fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "volatile"
            | "static"
            | "extern"
            | "inline"
            | "register"
            | "restrict"
            | "typedef"
            | "constexpr"
            | "consteval"
            | "constinit"
            | "virtual"
            | "explicit"
            | "friend"
            | "mutable"
            | "thread_local"
            | "typename"
            | "final"
            | "override"
            | "_Atomic"
            | "_Noreturn"
            | "__thread"
            | "__extension__"
    )
}

pub(super) fn is_keyword(word: &str) -> bool {
    is_tag(word)
        || is_primitive(word)
        || is_qualifier(word)
        || matches!(
            word,
            "if" | "else"
                | "for"
                | "while"
                | "do"
                | "switch"
                | "case"
                | "default"
                | "return"
                | "goto"
                | "break"
                | "continue"
                | "sizeof"
                | "alignof"
                | "offsetof"
                | "_Generic"
                | "throw"
                | "try"
                | "catch"
                | "new"
                | "delete"
                | "using"
                | "namespace"
                | "template"
                | "public"
                | "private"
                | "protected"
                | "operator"
                | "noexcept"
                | "requires"
                | "co_await"
                | "co_return"
                | "co_yield"
                | "and"
                | "or"
                | "not"
                | "asm"
                | "__asm__"
                | "__asm"
                | "__volatile__"
                | "decltype"
                | "static_assert"
                | "concept"
        )
}

impl Speller<'_, '_> {
    /// What follows the type arguments that start at a `<`. `None` if it is an operator.
    pub(super) fn after_angles(&self, start: usize) -> Option<usize> {
        let (mut depth, mut next) = (0, start);
        while self.is_cpp && self.text(start) == "<" && self.text(start + 1) != "<" && next < start + MAX_ANGLED {
            match self.text(next) {
                "<" => depth += 1,
                ">" if depth == 1 => return Some(next + 1),
                ">" => depth -= 1,
                ";" | "{" | "}" | ")" | "]" | "" => break,
                _ => {}
            }
            next = self.after(next);
        }
        None
    }

    /// What follows `a::b<c>::d`.
    fn after_path(&self, start: usize) -> usize {
        let mut next = start;
        loop {
            next = self.after_angles(next + 1).unwrap_or(next + 1);
            if self.text(next) != "::" {
                return next;
            }
            next += 1 + usize::from(self.text(next + 1) == "~");
            if self.text(next) == "operator" {
                return self.after_operator(next);
            }
        }
    }

    fn after_operator(&self, keyword: usize) -> usize {
        (keyword + 2..keyword + MAX_ANGLED).find(|&it| matches!(self.text(it), "(" | ";" | "")).unwrap_or(keyword + 1)
    }

    /// Reads up to the end of the declared name, and leaves out all but that name and one type.
    pub(super) fn heading(&mut self, start: usize, end: usize) -> Heading {
        let (mut words, mut next, mut tag) = (Vec::<Word>::new(), start, None);
        while next < end {
            let (token, after) = (self.at(next), self.after_word(next));
            let has_arguments = after > next + 1;
            let is_followed = (self.at(after).is_word() && !matches!(self.text(after), "noexcept" | "override"))
                || self.text(after) == "*";
            let (word_end, is_type) = match token.text {
                "[" if self.text(next + 1) == "[" => {
                    next = self.after(next);
                    continue;
                }
                "*" | "&" if !words.is_empty() => {
                    next += 1;
                    continue;
                }
                text if is_qualifier(text) && !has_arguments || matches!(text, "~" | "::") => {
                    next += 1;
                    continue;
                }
                _ if has_arguments && self.is_annotation(next) => {
                    self.blank(next..after);
                    next = after;
                    continue;
                }
                // A header in C may use these as names.
                "template" | "class" | "namespace" | "operator" | "this" if !words.is_empty() && next + 1 == end => {
                    self.copy.unreserve(token.start);
                    (next + 1, false)
                }
                "operator" if self.is_cpp => (self.after_operator(next), false),
                "decltype" => (after, true),
                text if is_tag(text) && (self.is_cpp || text != "class") => {
                    tag = Some(next);
                    (self.after_tag(next), true)
                }
                text if is_primitive(text) => {
                    ((next..end).find(|&it| !is_primitive(self.text(it))).unwrap_or(end), true)
                }
                text if !token.is_word() || is_keyword(text) => break,
                // A macro that makes a type.
                text if has_arguments
                    && is_followed
                    && words.is_empty()
                    && (is_macro_like(token) || matches!(text, "typeof" | "_Atomic")) =>
                {
                    self.fuse(next..after);
                    (after, true)
                }
                _ => (self.after_path(next), false),
            };
            match words.last_mut().filter(|last| last.is_type && is_primitive(token.text)) {
                Some(last) => last.tokens.end = word_end,
                None => words.push(Word {
                    tokens: next..word_end,
                    is_type,
                    is_macro_like: is_macro_like(token) && word_end == next + 1,
                }),
            }
            next = word_end;
        }
        let starts_anew = matches!(
            self.text(next),
            "namespace" | "template" | "using" | "public" | "private" | "protected" | "signals" | "}" | ""
        );
        let is_only_macros = starts_anew && !words.is_empty() && words.iter().all(|word| word.is_macro_like);
        Heading { end: self.drop_surplus(words, next), tag, is_only_macros }
    }

    /// Whether a word with arguments only says something about the declaration that it stands in.
    fn is_annotation(&self, word: usize) -> bool {
        let takes_literals = matches!(self.at(word + 2).class, Class::Number | Class::Quoted);
        is_attribute(self.text(word))
            || (self.at(word).is_word()
                && !is_keyword(self.text(word))
                && takes_literals
                && self.at(self.after_word(word)).is_word())
    }

    /// What follows `struct name`, between which a macro may stand.
    fn after_tag(&mut self, tag: usize) -> usize {
        let mut name = tag + 1 + usize::from(is_tag(self.text(tag + 1)));
        name += usize::from(self.text(name) == "::");
        while is_macro_like(self.at(name)) {
            let after = self.after_word(name);
            let ends_heading =
                |text: &str| matches!(text, "{" | ":" | "final") || (text == ";" && self.text(tag) == "class");
            let is_before_name = self.at(after).is_word()
                && self.text(after) != "final"
                && ends_heading(self.text(self.after_path(after)));
            if !is_before_name && !self.text(name).starts_with("__attribute") {
                break;
            }
            self.blank(name..after);
            name = after;
        }
        if self.at(name).is_word() { self.after_path(name) } else { name }
    }

    /// Gives what follows the heading once the macros at its end are gone too.
    fn drop_surplus(&mut self, mut words: Vec<Word>, mut end: usize) -> usize {
        while let [.., _, name, last] = &words[..]
            && last.is_macro_like
            && !name.is_type
            && (!name.is_macro_like || words.iter().any(|word| word.is_type) && self.text(end) != "(")
        {
            end = end.max(self.after_word(last.tokens.start));
            self.blank(last.tokens.start..end);
            words.pop();
        }
        // The name of a pointer to a function is still to come.
        let has_name = self.text(end.wrapping_sub(1)) != "*" || self.text(end.wrapping_sub(2)) == "operator";
        words.pop_if(|name| !name.is_type && has_name);
        let class =
            words.iter().position(|word| word.is_type).or_else(|| words.iter().rposition(|word| !word.is_macro_like));
        let class = class.unwrap_or(0);
        for (_, word) in words.into_iter().enumerate().filter(|(position, _)| *position != class) {
            self.blank(word.tokens);
        }
        end
    }

    /// Leaves out the macros after a function's parameters or a class's body, and gives what follows them.
    pub(super) fn annotations(&mut self, mut next: usize, precedes_name: bool) -> usize {
        loop {
            let (token, after) = (self.at(next), self.after_word(next));
            let is_name =
                precedes_name && after == next + 1 && !token.text.starts_with("__") && !self.at(after).is_word();
            let takes_literals = after > next + 1 && token.is_word() && self.at(next + 2).class == Class::Number;
            if matches!(token.text, "const" | "volatile" | "noexcept" | "override" | "final" | "throw") {
                next = after;
            } else if (is_macro_like(token) || takes_literals) && !is_name {
                self.blank(next..after);
                next = after;
            } else {
                return next;
            }
        }
    }

    /// Whether the words of a heading after its first are a constructor's. `rest` follows its parameters.
    pub(super) fn is_constructor(&self, mut words: Range<usize>, rest: usize) -> bool {
        let is_alone = words.len() == 1 && (self.text(rest) == ":" || self.text(rest + 1) == "default");
        is_alone || words.any(|it| matches!(self.text(it), "explicit" | "~"))
    }

    pub(super) fn parameters(&mut self, open: usize) {
        let is_invocation = is_macro_like(self.at(open - 1)) && !self.at(open.wrapping_sub(2)).is_word();
        if is_invocation && self.text(self.after(open)) == ";" {
            return self.arguments(open);
        }
        for parameter in self.split(open) {
            let rest = self.heading(parameter.start, parameter.end).end;
            if (self.text(rest), self.text(rest + 1)) == ("=", "{") {
                self.fuse(rest + 1..self.after(rest + 1));
            }
        }
    }
}
