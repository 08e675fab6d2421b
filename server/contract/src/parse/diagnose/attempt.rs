//! Follows a line along the forms of its keyword, to say what was expected where it left them.

use super::Token;
use crate::Problem;
use crate::parse::forms::Form;
use crate::parse::spelling;

/// With more forms than this, a suggestion shows only those that differ at the mistake.
const MAX_FORMS: usize = 5;

/// One element of a [`Form`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Keyword(&'static str),
    Pattern,
    String,
    Name,
    Number,
    Variable,
    End,
}

impl Element {
    fn choices(text: &'static str) -> impl Iterator<Item = Element> {
        text.split('|').map(|choice| match choice {
            "N" => Element::Number,
            "$X" => Element::Variable,
            "NAME" | "PERCENTILE" => Element::Name,
            _ if choice.starts_with('`') => Element::Pattern,
            _ if choice.starts_with('"') => Element::String,
            _ => Element::Keyword(choice),
        })
    }

    fn accepts(self, token: &Token) -> bool {
        match self {
            Element::Keyword(keyword) => token.text == keyword,
            Element::Pattern => token.kind == "pattern",
            Element::String => token.kind == "string",
            Element::Name => !matches!(token.kind, "pattern" | "string" | "," | "{" | "}" | "class"),
            Element::Number => token.kind == "number",
            Element::Variable => token.kind == "variable",
            Element::End => false,
        }
    }

    fn describe(self) -> String {
        match self {
            Element::Keyword(keyword) => format!("`{keyword}`"),
            Element::Pattern => "a pattern in backticks".into(),
            Element::String => "a string in double quotes".into(),
            Element::Name => "a name".into(),
            Element::Number => "a number".into(),
            Element::Variable => "a variable in capitals, such as `$SQL`".into(),
            Element::End => "the end of the line".into(),
        }
    }
}

/// How far a line gets along some forms.
pub(super) struct Attempt<'a> {
    tokens: &'a [Token<'a>],
    /// The index of the first token that no form accepts.
    furthest: usize,
    /// What would have been accepted there, and by which form.
    expected: Vec<(Element, &'static Form)>,
    pub(super) is_complete: bool,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(tokens: &'a [Token<'a>], forms: impl Iterator<Item = &'static Form>) -> Self {
        let mut attempt = Attempt { tokens, furthest: 0, expected: Vec::new(), is_complete: false };
        for form in forms {
            let mut end = attempt.follow(form, form.text, 0);
            while let Some(at) = end {
                attempt.is_complete |= at == tokens.len();
                end = form.tails.iter().filter_map(|tail| attempt.follow(form, tail, at)).max();
                attempt.expect(Element::End, form, at);
            }
        }
        attempt
    }

    /// The index after `elements`, if the tokens from `at` spell them.
    fn follow(&mut self, form: &'static Form, elements: &'static str, mut at: usize) -> Option<usize> {
        let mut elements = elements.split(' ').peekable();
        while let Some(element) = elements.next() {
            at = self.take(form, element, at)?;
            // A list at the end of a form is one of its tails.
            let separator = match element {
                "\"GLOB\"" if elements.peek() == Some(&"requires") => Some(","),
                _ => element.starts_with('`').then_some("or"),
            };
            while let Some(next) = separator.and_then(|separator| self.take(form, separator, at)) {
                at = self.take(form, element, next)?;
            }
        }
        Some(at)
    }

    fn take(&mut self, form: &'static Form, element: &'static str, at: usize) -> Option<usize> {
        if self.tokens.get(at).is_some_and(|token| Element::choices(element).any(|choice| choice.accepts(token))) {
            return Some(at + 1);
        }
        Element::choices(element).for_each(|choice| self.expect(choice, form, at));
        None
    }

    fn expect(&mut self, element: Element, form: &'static Form, at: usize) {
        if at > self.furthest {
            self.furthest = at;
            self.expected.clear();
        }
        if at == self.furthest {
            self.expected.push((element, form));
        }
    }

    fn expects(&self, wanted: Element) -> bool {
        self.expected.iter().any(|(element, _)| *element == wanted)
    }

    pub(super) fn problem(&self) -> Problem {
        let last = &self.tokens[self.tokens.len() - 1];
        if self.is_complete {
            let span = self.tokens[0].span.start..last.span.end;
            return Problem::new(span, "the parts of this line do not go together", self.forms());
        }
        let Some(found) = self.tokens.get(self.furthest) else {
            let message = format!("expected {} after {}", self.expectation(), last.describe());
            let suggestion = if last.text == "," { "remove the comma, or add an entry".into() } else { self.forms() };
            return Problem::new(last.span.clone(), message, suggestion);
        };
        let message = format!("expected {}, found {}", self.expectation(), found.describe());
        Problem::new(found.span.clone(), message, self.remedy(found).unwrap_or_else(|| self.forms()))
    }

    fn remedy(&self, found: &Token) -> Option<String> {
        let keywords = self.expected.iter().filter_map(|(element, _)| match element {
            Element::Keyword(keyword) => Some(*keyword),
            _ => None,
        });
        let is_quoted = matches!(found.kind, "string" | "pattern");
        let has_wrong_quote = !is_quoted && found.text.starts_with(spelling::QUOTES);
        let remedy = if has_wrong_quote && self.expects(Element::String) && !self.expects(Element::Pattern) {
            "use straight double quotes (\"), not single or curly ones"
        } else if (has_wrong_quote || is_quoted) && self.expects(Element::Pattern) {
            "put the code between backticks (`), not quotes"
        } else if is_quoted && self.expects(Element::Name) {
            "write the name bare, without quotes or backticks"
        } else if found.text.starts_with("//") {
            "start the comment with `#`"
        } else if found.text == ";" {
            "remove the semicolon, and write one statement a line"
        } else if matches!(found.kind, "," | "pattern") && self.expects(Element::Keyword("or")) {
            "join alternative patterns with `or`"
        } else if self.expects(Element::Keyword(",")) && found.kind != "pattern" {
            "separate the entries with commas, and write one statement a line"
        } else {
            let keyword =
                spelling::closest(found.text, keywords).filter(|_| !is_quoted && !found.text.contains('('))?;
            return Some(format!("did you mean `{keyword}`?"));
        };
        Some(remedy.into())
    }

    fn expectation(&self) -> String {
        let (ends, others): (Vec<_>, Vec<_>) =
            self.expected.iter().map(|each| each.0).partition(|each| *each == Element::End);
        let mut choices = distinct(others.into_iter().chain(ends).map(Element::describe));
        let last = choices.pop().unwrap_or_default();
        if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
    }

    fn forms(&self) -> String {
        let spell = |form: &Form| {
            let tails =
                form.tails.iter().map(|tail| if tail.starts_with(',') { ", …".into() } else { format!(" [{tail}]") });
            format!("{}{}", form.text, distinct(tails).concat())
        };
        let mut shown = self.expected.clone();
        shown.dedup_by_key(|(_, form)| form.text);
        if shown.len() > MAX_FORMS {
            shown.dedup_by_key(|(element, _)| *element);
        }
        format!("write: {}", distinct(shown.iter().map(|(_, form)| spell(form))).join("; or: "))
    }
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
