//! Values that are secret because of the name, or the call, that they are given to.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::literals::{ahead, is_name_character, lines, quoted, run, runs};
use crate::names::{Likelihood, Name};
use crate::vocabulary::VOCABULARY;
use crate::{Context, Evidence, Secret};

/// In bytes: how far from a name its type, its line's start or its call's end is looked for.
const NEARBY: usize = 400;

pub fn find(text: &str, context: Context) -> Vec<Secret> {
    let mut found = Vec::new();
    // A large file repeats a few thousand words, and few of them say anything.
    let mut is_telling = FxHashMap::default();
    for place in runs(text, is_name_character) {
        let word = &text[place.clone()];
        if !*is_telling.entry(word).or_insert_with(|| Name::new(word).is_telling()) {
            continue;
        }
        let mention = Mention { text, context, name: Name::new(word), place };
        if let Some(likelihood) = mention.name.likelihood() {
            let value = mention.value().filter(|value| is_secret(&text[value.clone()], likelihood));
            found.extend(value.map(|range| Secret { range, evidence: Evidence::Name }));
        }
        if mention.name.is_login() {
            found
                .extend(mention.later_arguments().into_iter().map(|range| Secret { range, evidence: Evidence::Login }));
        }
    }
    found
}

pub fn is_secret(value: &str, likelihood: Likelihood) -> bool {
    const SHORTEST_LIKELY: usize = 8;
    // A message such as "Enter your password" is often kept under that name too.
    let is_sentence = value.contains(' ') && value.split(' ').any(is_plain_secret_word);
    let is_long_enough = likelihood == Likelihood::Certain || value.len() >= SHORTEST_LIKELY;
    is_long_enough && !is_sentence && !is_placeholder(value)
}

fn is_plain_secret_word(word: &str) -> bool {
    VOCABULARY.names.certain.iter().any(|secret| word.eq_ignore_ascii_case(secret))
}

/// Whether a value stands for another, or for none.
pub fn is_placeholder(value: &str) -> bool {
    let values = &VOCABULARY.values;
    let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphabetic() || matches!(it, '_' | '.' | '-'));
    let is_enclosed =
        |(open, close)| value.strip_prefix(open).and_then(|it| it.strip_suffix(close)).is_some_and(is_name);
    let is_variable = value.strip_prefix('$').is_some_and(is_name) || matches!(value, "%s" | "%v" | "?");
    is_variable
        || [('{', '}'), ('<', '>')].into_iter().any(is_enclosed)
        || values.placeholders.iter().any(|mark| value.contains(mark.as_str()) && value.ends_with(['}', ')', '>', 's']))
        || values.constants.iter().any(|constant| value.eq_ignore_ascii_case(constant))
}

/// A name in its text.
struct Mention<'a> {
    text: &'a str,
    context: Context,
    name: Name,
    place: Range<usize>,
}

impl Mention<'_> {
    fn value(&self) -> Option<Range<usize>> {
        let end = run(self.text, self.place.end, |it| matches!(it, '"' | '\'' | '\\' | ']' | ')')).end;
        let next = self.after_spaces(end);
        self.assigned(next)
            .or_else(|| self.passed(next))
            .or_else(|| self.in_markup(next))
            .or_else(|| self.declared(next))
    }

    /// `name = value`, `name: value`, `name == value`
    fn assigned(&self, at: usize) -> Option<Range<usize>> {
        let operator = VOCABULARY.values.operators.iter().find(|it| self.text[at..].starts_with(it.as_str()))?;
        let end = at + operator.len();
        if self.text[end..].starts_with(':') {
            return None;
        }
        // In `"password: " + name`, the quote closes a string.
        let closes_string = self.is_in_string() && at == self.place.end && self.ends_string(self.after_spaces(end));
        if closes_string {
            return None;
        }
        let has_room = self.context == Context::Code && operator != ":";
        let start = if has_room { run(self.text, end, char::is_whitespace).end } else { self.after_spaces(end) };
        let is_assignment = matches!(operator.as_str(), "=" | ":" | "?=" | ":=");
        self.literal(start).or_else(|| self.unquoted(start).filter(|_| is_assignment))
    }

    /// `setPassword("…")`, `put("password", "…")`, `--password …`
    fn passed(&self, at: usize) -> Option<Range<usize>> {
        let (before, rest) = (self.before(), &self.text[at..]);
        if self.text[self.place.clone()].starts_with("--") && at > self.place.end {
            let start = run(self.text, at, |it| matches!(it, ',' | ' ')).end;
            let is_option = self.text[start..].starts_with('-');
            return self.literal(start).or_else(|| (start == at && !is_option).then(|| self.word(at)));
        }
        let is_call = rest.starts_with('(') && at == self.place.end && !self.name.is_reader() && !self.name.is_login();
        let is_first_argument = rest.starts_with(',') && (before.ends_with("(\"") || before.ends_with("('"));
        let value =
            self.literal(run(self.text, at + usize::from(is_call || is_first_argument), char::is_whitespace).end);
        // The first of several arguments, as in `set_cookie("name", value)`, says what the others are for.
        let is_label = |value: &Range<usize>| {
            self.name.likelihood() == Some(Likelihood::Likely) && self.text[value.end..].chars().nth(1) == Some(',')
        };
        value.filter(|value| is_first_argument || (is_call && !is_label(value)))
    }

    /// `<password>…</password>`, and a name whose value is under the next key, `value`.
    fn in_markup(&self, at: usize) -> Option<Range<usize>> {
        let rest = &self.text[at..];
        if rest.starts_with('>') && self.before().ends_with('<') {
            let content = run(self.text, at + 1, |it| it != '<' && it != '\n');
            return self.text[content.end..].starts_with("</").then_some(content);
        }
        let key = run(self.text, at, |it| it.is_whitespace() || matches!(it, ',' | '"')).end;
        let is_value_key = key > self.place.end && self.text[key..].starts_with("value");
        let operator = is_value_key.then(|| run(self.text, key + "value".len(), |it| it == '"').end)?;
        let start = self.text[operator..].starts_with([':', '=']).then(|| self.after_spaces(operator + 1))?;
        self.literal(start).or_else(|| (self.context == Context::Settings).then(|| self.rest_of_line(start)))
    }

    /// `name: Type = "…"`, `name Type = "…"`
    fn declared(&self, at: usize) -> Option<Range<usize>> {
        let is_of_type = |it: char| it.is_ascii_alphanumeric() || " :&'_.|?<>[]".contains(it);
        let annotation = run(self.text, at, is_of_type);
        let is_type = self.text[at..].starts_with(':') || !self.text[annotation.clone()].trim().contains(' ');
        let is_assigned = is_type && !annotation.is_empty() && self.text[annotation.end..].starts_with("= ");
        is_assigned.then(|| self.literal(self.after_spaces(annotation.end + 1)))?
    }

    /// The strings that a call gets by position, after its first argument.
    fn later_arguments(&self) -> Vec<Range<usize>> {
        let opening = run(self.text, self.place.end, |it| matches!(it, '=' | ' ')).end;
        let (mut found, mut at) = (Vec::new(), opening + 1);
        if !self.text[opening..].starts_with('(') {
            return found;
        }
        let (end, mut depth) = (self.text.floor_char_boundary(at + NEARBY), 0);
        while at < end {
            if let Some(string) = quoted(self.text, at, self.context) {
                let is_later_argument = depth == 0 && self.text[opening..at].trim_end().ends_with(',');
                if is_later_argument && !is_placeholder(&self.text[string.content.clone()]) {
                    found.push(string.content);
                }
                at = string.end;
                continue;
            }
            match self.text.as_bytes()[at] {
                b')' if depth == 0 => break,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            at = self.text.ceil_char_boundary(at + 1);
        }
        found
    }

    fn literal(&self, at: usize) -> Option<Range<usize>> {
        let wrappers = VOCABULARY.values.wrappers.iter().filter(|it| self.text[at..].starts_with(it.as_str()));
        let mut starts = wrappers.map(|wrapper| at + wrapper.len()).chain([at]);
        starts.find_map(|start| quoted(self.text, start, self.context)).map(|string| string.content)
    }

    /// In code, a value without quotes is an expression, unless all this is inside a string or an address.
    fn unquoted(&self, at: usize) -> Option<Range<usize>> {
        let before = self.before();
        if self.context == Context::Settings && matches!(before.trim(), "" | "-" | "#") {
            return Some(self.block(at).unwrap_or_else(|| self.rest_of_line(at)));
        }
        let (word, is_tight) = (self.word(at), &self.text[self.place.end..at] == "=");
        let value = &self.text[word.clone()];
        let is_parameter = before.ends_with(['?', '&']) || self.text[self.place.clone()].starts_with('-');
        let is_variable = self.name.is_in_capitals() && value.contains(|it: char| it.is_lowercase() || it.is_numeric());
        let is_printed = self.context != Context::Code && value.contains(|it: char| it.is_ascii_digit());
        let is_literal = match self.context {
            _ if value.contains(['(', '[']) => false,
            Context::Settings => is_tight || is_printed,
            _ => is_printed || (is_tight && (is_parameter || is_variable || self.is_in_string())),
        };
        is_literal.then_some(word)
    }

    /// The lines under `name: |` in YAML.
    fn block(&self, at: usize) -> Option<Range<usize>> {
        let header = run(self.text, at, |it| it != '\n');
        let is_header = matches!(self.text[header.clone()].trim_end(), "|" | "|-" | "|+" | ">" | ">-" | ">+");
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let below = lines(ahead(self.text, is_header.then_some(header.end)?));
        let last = below.take_while(|(_, line)| indentation(line) > self.before().len()).last();
        Some(header.end..header.end + last.map_or(0, |(start, line)| start + line.len()))
    }

    fn rest_of_line(&self, at: usize) -> Range<usize> {
        let line = &self.text[run(self.text, at, |it| it != '\n')];
        at..at + line.split(" #").next().unwrap_or(line).trim_end().len()
    }

    fn word(&self, at: usize) -> Range<usize> {
        run(self.text, at, |it| !it.is_whitespace() && !matches!(it, '"' | '\'' | '`' | '&' | ';' | '\\' | '…'))
    }

    fn after_spaces(&self, at: usize) -> usize {
        run(self.text, at, |it| matches!(it, ' ' | '\t')).end
    }

    /// What its line has before the name.
    fn before(&self) -> &str {
        let before =
            &self.text[self.text.ceil_char_boundary(self.place.start.saturating_sub(NEARBY))..self.place.start];
        before.rsplit('\n').next().unwrap_or(before)
    }

    /// The quote of the string that the name is in.
    fn open_quote(&self) -> Option<char> {
        let quotes = self.before().chars().filter(|it| matches!(it, '"' | '\''));
        quotes.fold(None, |open, quote| if open == Some(quote) { None } else { open.or(Some(quote)) })
    }

    fn is_in_string(&self) -> bool {
        self.open_quote().is_some()
    }

    /// A quote that a word follows opens a string, whatever an apostrophe earlier in the line made it seem.
    fn ends_string(&self, at: usize) -> bool {
        let after = self.open_quote().and_then(|quote| self.text[at..].strip_prefix(quote));
        after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
    }
}
