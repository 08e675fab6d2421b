//! The JavaScript in markup: where an expression ends, which elements are scripts, and how code is written out.

use std::ops::Range;

use super::code::Writer;
use super::markup::{Braces, Expression, Markup, Part, Tag};
use crate::{Language, Unreadable};

/// An expression that lies deeper runs to the end of the file, and so does not parse.
const MAX_DEPTH: usize = 100;
const ENTITIES: [(&str, &str); 7] =
    [("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#34;", "\""), ("&apos;", "'"), ("&#39;", "'")];

type Runs = Vec<(Range<usize>, Vec<Expression>)>;

impl Markup<'_> {
    /// Reads from after an opening brace to after the one that closes it.
    pub fn expression(&mut self) -> Expression {
        let (start, mut markup) = (self.at, Runs::new());
        // Svelte's `{/if}` starts no regular expression.
        let after_word = self.rest().strip_prefix('/').map(|rest| rest.trim_start_matches(char::is_alphabetic));
        if after_word.is_some_and(|rest| rest.trim_start().starts_with('}')) {
            return Expression { range: self.until("}"), markup };
        }
        self.skip_code(&mut markup);
        let range = start..self.at;
        self.eat("}");
        Expression { range, markup }
    }

    /// Moves to the first closing brace that has no partner.
    fn skip_code(&mut self, runs: &mut Runs) {
        let (mut open, mut expects_operand) = (0, true);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.advance(None);
        }
        while let Some(next) = self.rest().chars().next().filter(|next| *next != '}' || open > 0) {
            if self.eat("//") {
                self.until("\n");
            } else if self.eat("/*") {
                self.until("*/");
            } else if next.is_whitespace() {
                self.skip_space();
            } else if next.is_alphanumeric() || next == '_' {
                let word = self.advance(self.rest().find(|each: char| !each.is_alphanumeric() && each != '_'));
                expects_operand = &self.text[word] == "return";
            } else if expects_operand && self.braces == Braces::Nesting && self.is_at_markup() {
                runs.push(self.elements());
                expects_operand = false;
            } else {
                self.skip_one();
                open += i32::from(next == '{') - i32::from(next == '}');
                let is_quote = matches!(next, '"' | '\'') || (next == '/' && expects_operand);
                match next {
                    '`' => self.skip_template(runs),
                    _ if is_quote => self.skip_quoted(next),
                    _ => {}
                }
                // After an operand, `!` only says that it is not null.
                expects_operand = if next == '!' { expects_operand } else { !is_quote && !")]}`$".contains(next) };
            }
        }
        self.depth -= 1;
    }

    fn skip_quoted(&mut self, quote: char) {
        let mut is_in_class = false;
        while let Some(next) = self.rest().chars().next() {
            self.skip_one();
            match next {
                '\\' => self.skip_one(),
                '[' | ']' if quote == '/' => is_in_class = next == '[',
                _ if next == '\n' || (next == quote && !is_in_class) => return,
                _ => {}
            }
        }
    }

    /// Moves past the end of a string that a backtick has opened.
    pub fn skip_template(&mut self, runs: &mut Runs) {
        while !self.rest().is_empty() && !self.eat("`") {
            if self.eat("${") {
                self.skip_code(runs);
            } else {
                self.eat("\\");
            }
            self.skip_one();
        }
    }

    fn is_at_markup(&self) -> bool {
        self.is_at_tag() || self.rest().starts_with("<!--")
    }

    /// Reads elements that stand side by side in an expression.
    fn elements(&mut self) -> (Range<usize>, Vec<Expression>) {
        let (start, mut open, mut expressions) = (self.at, Vec::new(), Vec::new());
        while let Some(part) = self.next() {
            match part {
                Part::Open(tag) => {
                    open.extend((!tag.is_complete).then_some(tag.name));
                    expressions.extend(tag.attributes.into_iter().flat_map(|attribute| attribute.expressions));
                }
                Part::Close(name) => open.truncate(open.iter().rposition(|each| *each == name).unwrap_or(open.len())),
                Part::Expression(expression) => expressions.push(expression),
                Part::Comment(_) => {}
            }
            if open.is_empty() {
                self.skip_space();
                if !self.is_at_markup() {
                    break;
                }
            }
        }
        (start..self.at, expressions)
    }
}

/// The first place outside brackets and strings where a mark stands in some code.
pub(super) fn find_outermost(text: &str, range: Range<usize>, marks: &[&str]) -> Option<Range<usize>> {
    let (mut depth, mut quote) = (0, None);
    text[range.clone()].char_indices().find_map(|(offset, each)| {
        let at = range.start + offset;
        let is_whole = |mark: &&&str| {
            let is_word = mark.starts_with(char::is_alphabetic);
            let is_apart = || {
                !text[range.start..at].ends_with(|last: char| last.is_alphanumeric() || "_$.".contains(last))
                    && !text[at + mark.len()..range.end].starts_with(|next: char| next.is_alphanumeric() || next == '_')
            };
            text[at..range.end].starts_with(**mark) && (!is_word || is_apart())
        };
        let found = marks.iter().filter(|_| depth == 0 && quote.is_none()).find(is_whole);
        match each {
            '"' | '\'' | '`' if quote.is_none_or(|open| open == each) => quote = quote.xor(Some(each)),
            '(' | '[' | '{' if quote.is_none() => depth += 1,
            ')' | ']' | '}' if quote.is_none() => depth -= 1,
            _ => {}
        }
        found.map(|mark| at..at + mark.len())
    })
}

/// A range without the space at its ends.
pub(super) fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[range].trim().len()
}

/// Whether an element is a script that runs. It fails for one in a language that is not read.
fn is_script(tag: &Tag<'_>, writer: &mut Writer<'_>) -> Result<bool, Unreadable> {
    if !tag.is("script") {
        return Ok(false);
    }
    let declared = tag.attribute("lang").or_else(|| tag.attribute("type"));
    let declared = declared.map_or("", |attribute| writer.saved[attribute.value.clone()].trim()).to_ascii_lowercase();
    let kind = declared.split(';').next().unwrap_or_default().rsplit(['/', '-']).next().unwrap_or_default();
    match kind {
        "" | "js" | "javascript" | "ecmascript" | "module" | "partytown" => {}
        "ts" | "typescript" if writer.grammar == Language::JavaScript => writer.grammar = Language::TypeScript,
        "ts" | "typescript" => {}
        "tsx" | "jsx" | "babel" => writer.grammar = Language::Tsx,
        "coffee" | "coffeescript" | "py" | "python" | "mpy" | "vbscript" => return Err(Unreadable::Foreign),
        _ if tag.attribute("lang").is_some() => return Err(Unreadable::Foreign),
        // A browser runs no script of any other type.
        _ => return Ok(false),
    }
    Ok(true)
}

/// A template's values stand in lists, as values that are handed to the framework.
impl Writer<'_> {
    /// Adds the scripts among some markup as they stand, and notes its comments.
    pub fn scripts(&mut self, parts: &[Part<'_>]) -> Result<(), Unreadable> {
        for part in parts {
            match part {
                Part::Open(tag) if is_script(tag, self)? => {
                    self.script(tag.body.clone(), &self.saved[tag.body.clone()])
                }
                Part::Comment(range) => self.comment(range.clone()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Copies the value of an attribute between two texts, with its entities decoded.
    pub fn decoded(&mut self, before: &str, range: Range<usize>, after: &str) {
        let (saved, mut done) = (self.saved, range.start);
        self.join(before);
        for (offset, _) in saved[range.clone()].match_indices('&') {
            let at = range.start + offset;
            if let Some((entity, character)) = ENTITIES.iter().find(|(it, _)| saved[at..range.end].starts_with(it)) {
                self.copy(done..at);
                done = at + entity.len();
                self.spell(at..done, character);
            }
        }
        self.wrap("", done..range.end, after);
    }

    pub fn value(&mut self, range: Range<usize>) {
        if !self.saved[range.clone()].trim().is_empty() {
            self.decoded("[", range, "\n];");
        }
    }

    /// The value of an attribute that says what to do on an event: a function, or else statements.
    pub fn handler(&mut self, range: Range<usize>) {
        let code = self.saved[range.clone()].trim();
        let is_name = code.chars().all(|each| each.is_alphanumeric() || "_$.".contains(each));
        let first_mark = find_outermost(self.saved, range.clone(), &["=>", "function", "=", ";"]);
        if is_name || first_mark.is_some_and(|mark| mark.len() > 1) {
            self.value(range);
        } else {
            self.decoded("[($event) => {", range, "\n}];");
        }
    }

    /// A tag that starts with a capital is a use of that name.
    pub fn component(&mut self, tag: &Tag<'_>) {
        let is_name = tag.name.split('.').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric));
        if is_name && tag.name.starts_with(char::is_uppercase) && tag.name.contains(char::is_lowercase) {
            self.wrap("[", tag.name_range.clone(), "];");
        }
    }

    /// An expression in braces, with a list of their own expressions in the place of any elements.
    pub fn expression(&mut self, expression: &Expression, after: &str) {
        let mut done = expression.range.start;
        self.join("[");
        for (run, inner) in &expression.markup {
            self.wrap("", done..run.start, "[");
            inner.iter().for_each(|each| self.expression(each, ","));
            self.join("]");
            done = run.end;
        }
        self.wrap("", done..expression.range.end, "\n]");
        self.join(after);
    }

    /// Opens a loop. The first of `names` takes each item, and the others its key and its position.
    pub fn open_loop(&mut self, names: Range<usize>, items: Range<usize>) {
        let comma = find_outermost(self.saved, names.clone(), &[","]);
        let item = trimmed(self.saved, names.start..comma.as_ref().map_or(names.end, |comma| comma.start));
        self.wrap(if item.is_empty() { "for (const _" } else { "for (const " }, item, " of ");
        self.decoded("(", items, "\n)) {");
        if let Some(comma) = comma {
            self.wrap("let ", comma.end..names.end, ";");
        }
    }
}
