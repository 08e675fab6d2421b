//! Splits a page or a component into tags, comments and expressions.

use std::ops::Range;

/// Elements that have no end tag.
const VOID: [&str; 14] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"];
/// Attributes that make plain text of what an element holds.
const VERBATIM: [&str; 2] = ["v-pre", "is:raw"];

/// How a template marks its expressions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Braces {
    None,
    /// `{{ a }}`, in text only.
    Double,
    /// `{a}`, also inside the quotes of an attribute.
    Single,
    /// `{a}`, where `a` may hold markup again.
    Nesting,
}

pub(super) enum Part<'t> {
    Open(Tag<'t>),
    Close(&'t str),
    Comment(Range<usize>),
    Expression(Expression),
}

pub(super) struct Tag<'t> {
    pub name: &'t str,
    pub name_range: Range<usize>,
    pub attributes: Vec<Attribute<'t>>,
    /// No [`Part::Close`] follows for it.
    pub is_complete: bool,
    /// What a script, or another element that holds no markup, has between its tags.
    pub body: Range<usize>,
}

pub(super) struct Attribute<'t> {
    /// Empty for `{a}` and `{...a}`.
    pub name: &'t str,
    pub name_range: Range<usize>,
    /// Without its quotes.
    pub value: Range<usize>,
    pub expressions: Vec<Expression>,
}

pub(super) struct Expression {
    /// Without its braces.
    pub range: Range<usize>,
    /// Each run of elements in it, with their expressions.
    pub markup: Vec<(Range<usize>, Vec<Expression>)>,
}

impl<'t> Tag<'t> {
    pub fn is(&self, name: &str) -> bool {
        // `<Script>` and `<Input>` are components, and `<SCRIPT>` is not.
        self.name == name || (self.name.eq_ignore_ascii_case(name) && !self.name.contains(char::is_lowercase))
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute<'t>> {
        self.attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name))
    }
}

pub(super) struct Markup<'t> {
    pub text: &'t str,
    pub at: usize,
    pub braces: Braces,
    /// How many expressions are open.
    pub depth: usize,
}

impl<'t> Iterator for Markup<'t> {
    type Item = Part<'t>;

    fn next(&mut self) -> Option<Part<'t>> {
        loop {
            self.advance(self.rest().find(['<', '{']));
            if self.rest().is_empty() {
                return None;
            }
            match self.part() {
                Some(part) => return Some(part),
                None => self.at += 1,
            }
        }
    }
}

impl<'t> Markup<'t> {
    pub fn new(text: &'t str, braces: Braces) -> Self {
        Markup { text, at: 0, braces, depth: 0 }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Moves on by a length, or else to the end.
    pub fn advance(&mut self, length: Option<usize>) -> Range<usize> {
        let start = self.at;
        self.at = length.map_or(self.text.len(), |length| start + length);
        start..self.at
    }

    /// Moves past the next `end`, and gives what lies before it.
    pub fn until(&mut self, end: &str) -> Range<usize> {
        let range = self.advance(self.rest().find(end));
        self.eat(end);
        range
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        self.at += if is_there { prefix.len() } else { 0 };
        is_there
    }

    pub fn skip_space(&mut self) {
        self.advance(self.rest().find(|each: char| !each.is_whitespace()));
    }

    pub fn skip_one(&mut self) {
        self.advance(self.rest().chars().next().map(char::len_utf8));
    }

    /// Moves to the end tag of an element that holds no markup, and gives what it holds.
    pub fn body_of(&mut self, name: &str) -> Range<usize> {
        let rest = self.rest();
        let is_its_end =
            |at: &usize| rest.get(at + 2..at + 2 + name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        let body = self.advance(rest.match_indices("</").map(|(at, _)| at).find(is_its_end));
        self.until(">");
        body
    }

    pub fn is_at_tag(&self) -> bool {
        let starts_name = |first: char| first.is_ascii_alphabetic() || (first == '>' && self.braces == Braces::Nesting);
        self.rest().strip_prefix('<').is_some_and(|rest| rest.starts_with(starts_name))
    }

    fn has_single_braces(&self) -> bool {
        matches!(self.braces, Braces::Single | Braces::Nesting)
    }

    fn part(&mut self) -> Option<Part<'t>> {
        if self.eat("<!--") {
            Some(Part::Comment(self.until("-->")))
        } else if self.eat("</") {
            Some(Part::Close(self.text[self.until(">")].trim()))
        } else if self.is_at_tag() {
            Some(Part::Open(self.tag()))
        } else if self.braces == Braces::Double && self.eat("{{") {
            Some(Part::Expression(Expression { range: self.until("}}"), markup: Vec::new() }))
        } else {
            (self.has_single_braces() && self.eat("{")).then(|| Part::Expression(self.expression()))
        }
    }

    fn name(&mut self) -> Range<usize> {
        let ends_at_brace = self.has_single_braces();
        let is_past =
            |each: char| each.is_whitespace() || matches!(each, '>' | '=' | '/') || (ends_at_brace && each == '{');
        self.advance(self.rest().find(is_past))
    }

    fn tag(&mut self) -> Tag<'t> {
        self.eat("<");
        let name_range = self.name();
        let name = &self.text[name_range.clone()];
        let mut tag = Tag { name, name_range, attributes: Vec::new(), is_complete: false, body: 0..0 };
        while !self.rest().is_empty() && !self.eat(">") {
            tag.is_complete = self.rest().starts_with("/>");
            match self.attribute() {
                Some(attribute) => tag.attributes.push(attribute),
                None => self.skip_one(),
            }
        }
        let is_text = tag.is("textarea") && self.braces == Braces::None;
        let is_plain =
            is_text || tag.is("script") || tag.is("style") || VERBATIM.iter().any(|it| tag.attribute(it).is_some());
        // A browser takes no notice of the slash in `<script/>`.
        let is_closed = tag.is_complete && !(self.braces == Braces::None && tag.is("script"));
        tag.is_complete = is_closed || VOID.iter().any(|void| tag.is(void));
        if is_plain && !tag.is_complete {
            (tag.body, tag.is_complete) = (self.body_of(name), true);
        }
        tag
    }

    fn attribute(&mut self) -> Option<Attribute<'t>> {
        let name_range = self.name();
        let name = &self.text[name_range.clone()];
        let mut attribute = Attribute { name, name_range, value: 0..0, expressions: Vec::new() };
        if name.is_empty() {
            (self.has_single_braces() && self.rest().starts_with('{')).then_some(())?;
        } else {
            self.skip_space();
            if !self.eat("=") {
                return Some(attribute);
            }
            self.skip_space();
        }
        attribute.value = self.value(&mut attribute.expressions);
        Some(attribute)
    }

    fn value(&mut self, expressions: &mut Vec<Expression>) -> Range<usize> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote));
        let start = self.at;
        match quote {
            Some(quote) if self.braces == Braces::Single => loop {
                let text = self.advance(self.rest().find(|each| each == '{' || quote.starts_with(each)));
                if !self.eat("{") {
                    self.eat(quote);
                    return start..text.end;
                }
                expressions.push(self.expression());
            },
            Some(quote) => return self.until(quote),
            None if self.has_single_braces() && self.eat("{") => expressions.push(self.expression()),
            None if self.braces == Braces::Nesting && self.eat("`") => {
                let mut markup = Vec::new();
                self.skip_template(&mut markup);
                expressions.push(Expression { range: start..self.at, markup });
            }
            None => _ = self.advance(self.rest().find(|each: char| each.is_whitespace() || each == '>')),
        }
        start..self.at
    }
}
