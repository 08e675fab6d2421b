//! The way up of a migration, as a row of words. That reads SQL, SQL in strings and the calls of any tool alike.

use std::ops::Range;

use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node, Span};

use super::TABLE;
use crate::context::Version;
use crate::words::{is_in_identifier, words};

struct Token {
    /// An identifier, or a mark that ends a step or joins names.
    written: String,
    /// Its words in lower case, with spaces between them.
    phrase: String,
    line: u32,
}

pub struct Script {
    tokens: Vec<Token>,
}

pub struct Loss {
    pub verb: &'static str,
    pub subject: String,
    pub line: u32,
    /// The change also makes it, so that it may never have held data.
    pub is_remade: bool,
}

impl Script {
    pub fn of(version: Version<'_>) -> Script {
        let Some(text) = version.text() else { return Script { tokens: Vec::new() } };
        let mut bytes = text.as_str().as_bytes().to_vec();
        let unread = match version.module() {
            Some(module) => {
                let comments = module.node.file().comments(Span { start: 0, end: bytes.len() as u32 });
                let parts = module.descendants_until(is_unread).filter(|node| is_unread(*node)).map(Node::span);
                parts.chain(comments.iter().map(|comment| comment.span)).map(Span::range).collect()
            }
            None => unread_text(text.as_str()),
        };
        unread
            .into_iter()
            .for_each(|range| bytes[range].iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = b' '));
        let (up, mut tokens) = (String::from_utf8_lossy(&bytes), Vec::new());
        for (line, code) in (1..).zip(up.lines()) {
            let code = code.split("-- ").next().unwrap_or(code);
            for piece in code.split_inclusive(|it| !is_in_identifier(it)) {
                let name = piece.trim_end_matches(|it| !is_in_identifier(it));
                let mark = piece[name.len()..].trim_matches(|it| !".;)>".contains(it));
                for written in [name, mark].into_iter().filter(|it| !it.is_empty()) {
                    let phrase = Vec::from_iter(words(written)).join(" ").to_lowercase();
                    tokens.push(Token { written: written.to_lowercase(), phrase, line });
                }
            }
        }
        Script { tokens }
    }

    /// The line at which two versions first do something else.
    pub fn first_difference(&self, old: &Script) -> Option<u32> {
        let [new, old] = [self, old].map(|script| Vec::from_iter(script.tokens.iter().filter(|it| !it.is_mark())));
        let index = (0..new.len().max(old.len()))
            .find(|&at| new.get(at).map(|it| &it.written) != old.get(at).map(|it| &it.written))?;
        Some(new.get(index).or(new.last()).map_or(1, |token| token.line))
    }

    /// What it drops or empties, and neither it nor an `earlier` migration of the change has copied.
    pub fn losses(&self, earlier: &[Script]) -> Vec<Loss> {
        /// Each step costs a search of the script. One with more than this is a dump, and the first few speak for it.
        const MOST_STEPS: usize = 200;
        let steps = (0..self.tokens.len()).filter_map(|at| Some((at, self.step(at)?))).take(MOST_STEPS);
        let losses = steps.filter_map(|(at, (verb, subject))| {
            let names = |script: &Script| script.tokens.iter().any(|it| it.written == subject);
            let is_made_at =
                |at: usize| self.after(at, &TABLE.creates).is_some_and(|end| self.names(end).first() == Some(&subject));
            let is_copied = self.copies(subject, at) || earlier.iter().any(|it| it.copies(subject, it.tokens.len()));
            let is_remade = earlier.iter().any(names) || (0..self.tokens.len()).any(is_made_at);
            let is_temporary = TABLE.disposable.matches(subject) || (0..at).any(is_made_at);
            (!is_copied && !is_temporary).then(|| Loss {
                verb,
                subject: subject.to_owned(),
                line: self.tokens[at].line,
                is_remade,
            })
        });
        losses.collect()
    }

    /// What a destructive step that starts at a token does, and to what.
    fn step(&self, at: usize) -> Option<(&'static str, &str)> {
        let is_sql = |end: usize| end - at > 1;
        if let Some(end) = self.after(at, &TABLE.drops_table) {
            return Some(("drops", self.names(end).first()?));
        }
        if let Some(end) = self.after(at, &TABLE.drops_column) {
            let names = self.names(end);
            return Some(("drops the column", names.get(usize::from(!is_sql(end))).or(names.first())?));
        }
        let is_method =
            at > 0 && self.tokens[at - 1].written == "." && TABLE.emptying_methods.matches(&self.tokens[at].written);
        if let Some(end) = self.after(at, &TABLE.empties).or(is_method.then_some(at + 1)) {
            const NEARBY: usize = 12;
            let before = self.tokens[..at]
                .iter()
                .rev()
                .take(NEARBY)
                .take_while(|it| it.written != ";" && it.line == self.tokens[at].line);
            let after = self.tokens[end..].iter().take(NEARBY).take_while(|it| it.written != ";");
            let mut statement = before.chain(after);
            let named_before = self.tokens[..at].iter().rfind(|it| !it.is_mark()).map(|it| it.written.as_str());
            let subject = self.names(end).first().copied().or(named_before)?;
            return (!statement.any(|it| TABLE.filters.matches(&it.written))).then_some(("empties", subject));
        }
        // SQL lets `COLUMN` be left out.
        let is_bare = self.tokens[at].written == "drop"
            && self.tokens.get(at.checked_sub(3)?)?.written == "alter"
            && self.tokens[at - 2].written == "table"
            && self.tokens.get(at + 2).is_none_or(Token::is_mark);
        is_bare.then(|| Some(("drops the column", self.tokens.get(at + 1)?.written.as_str())))?
    }

    /// Where the longest of some phrases ends, if one starts at a token.
    fn after(&self, at: usize, phrases: &[String]) -> Option<usize> {
        let end_of = |phrase: &String| {
            let mut rest = phrase.as_str();
            let mut tokens = self.tokens[at..].iter().zip(at + 1..).filter(|(it, end)| *end == at + 1 || !it.is_mark());
            tokens.find_map(|(token, end)| {
                match rest.strip_prefix(&token.phrase).filter(|_| !token.phrase.is_empty()) {
                    Some("") => Some(Some(end)),
                    Some(left) if left.starts_with(' ') => {
                        rest = &left[1..];
                        None
                    }
                    _ => Some(None),
                }
            })?
        };
        phrases.iter().filter_map(end_of).max()
    }

    /// The names from a token to the end of its step, without their qualifiers.
    fn names(&self, start: usize) -> Vec<&str> {
        let is_call_on =
            self.tokens.get(start + 1).is_some_and(|it| it.written == ".") && self.tokens[start].written == ")";
        let step =
            self.tokens[start + if is_call_on { 2 } else { 0 }..].split(|it| it.is_mark() && it.written != ".").next();
        let step = step.unwrap_or_default();
        let is_qualifier = |at: usize| step.get(at + 1).is_some_and(|next| next.written == ".");
        let names =
            (0..step.len()).filter(|&at| !step[at].is_mark() && !is_qualifier(at)).map(|at| step[at].written.as_str());
        let plain: Vec<&str> = names.clone().filter(|name| !TABLE.filler.matches(name)).take(2).collect();
        if plain.is_empty() { names.rev().take(1).collect() } else { plain }
    }

    /// Whether the tokens before `end` copy something, and name the subject other than to drop or alter it.
    fn copies(&self, subject: &str, end: usize) -> bool {
        let is_referred_to = |at: usize| at > 0 && matches!(self.tokens[at - 1].written.as_str(), "on" | "references");
        let Some(first) = (0..end).find(|&at| self.after(at, &TABLE.copies).is_some() && !is_referred_to(at)) else {
            return false;
        };
        // A function that copies stands above the step that runs it.
        let start = if self.tokens[first].phrase.starts_with("run") { 0 } else { first };
        (start..end).any(|at| self.tokens[at].written == subject && !is_referred_to(at))
    }
}

impl Token {
    fn is_mark(&self) -> bool {
        !self.written.starts_with(is_in_identifier)
    }
}

/// Whether code is the way down, an import or a docstring.
fn is_unread(node: Node<'_>) -> bool {
    let is_down = |name: &str| words(name).any(|word| TABLE.down.matches(&word.to_lowercase()));
    let is_second = |taker: Node<'_>| {
        ast::Call::of(taker).argument(1) == Some(node) && TABLE.reversible.matches(call::callee(taker).text())
    };
    match node.kind() {
        Kind::Import | Kind::Type => true,
        Kind::String if ast::is_statement(node) => true,
        Kind::Function if function::name(node).is_some_and(|name| TABLE.down.matches(&first_word(name))) => true,
        Kind::Pair => is_down(ast::Pair::of(node).key().text()),
        Kind::Let | Kind::Assign => ast::assignment(node)
            .is_some_and(|(target, _)| is_down(target.text()) && !target.text().contains("revision")),
        _ => call::taking(node).is_some_and(is_second),
    }
}

fn first_word(name: &str) -> String {
    words(name).next().unwrap_or_default().to_lowercase()
}

/// The comments and the way down of a file that is not parsed.
fn unread_text(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (open, close) in [("/*", "*/"), ("<!--", "-->"), ("<rollback>", "</rollback>"), ("<comment>", "</comment>")] {
        let closed = text.match_indices(open).map_while(|(at, _)| Some(at..at + text[at..].find(close)? + close.len()));
        found.extend(closed);
    }
    let (mut start, mut down_depth) = (0, None);
    for line in text.split_inclusive('\n') {
        let (code, range) = (line.trim_start(), start..start + line.len());
        let (depth, is_comment) = (line.len() - code.len(), code.starts_with("--") || code.starts_with('#'));
        let phrase = Vec::from_iter(words(code)).join(" ").to_lowercase();
        if is_comment && TABLE.down_comments.contains(&phrase) || matches!(code.trim_end(), "def down") {
            found.push(start..text.len());
            break;
        }
        // In YAML, the way down is what is indented below its key.
        down_depth = down_depth.filter(|outer| depth > *outer).or((code.trim_end() == "rollback:").then_some(depth));
        found.extend((is_comment || down_depth.is_some()).then_some(range.clone()));
        start = range.end;
    }
    found
}
