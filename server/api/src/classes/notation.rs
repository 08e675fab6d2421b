//! A type as it is written, with all that decides its serialised form.
//!
//! The neutral form keeps of a type only what finds its methods. It has no literal types, optional members or tags, and
//! does not tell a number from a string. So the few types that a contract reaches are read again, from their text.

use smol_str::{SmolStr, format_smolstr};
use uphold_db::FileId;

use super::marks::{self, Mark};
use super::serializer::{Meaning, Serializer};
use super::tokens::{Token, TokenKind, tokens};
use crate::model::Place;

/// A type that nests more deeply is only compared as text.
const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Notation {
    /// The parts of the path are joined by dots.
    Named {
        path: SmolStr,
        arguments: Vec<Notation>,
    },
    /// As in JSON.
    Literal(SmolStr),
    List(Box<Notation>),
    Map(Box<Notation>),
    Tuple(Vec<Notation>),
    Union(Vec<Notation>),
    Intersection(Vec<Notation>),
    Pointer(Box<Notation>),
    Nullable(Box<Notation>),
    Object(Vec<Property>),
    /// The tokens of a type that is worked out from others.
    Computed(Vec<SmolStr>),
}

/// A member of a class, or of a type that has no name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Property {
    pub name: SmolStr,
    pub ty: Option<Notation>,
    pub place: Place,
    pub marks: Vec<Mark>,
    pub is_optional: bool,
    pub is_required: bool,
    /// Its fields stand in its place, unless it is given a name.
    pub is_embedded: bool,
}

impl Property {
    pub fn new(name: &str, ty: Option<Notation>, place: Place) -> Property {
        Property {
            name: name.into(),
            ty,
            place,
            marks: Vec::new(),
            is_optional: false,
            is_required: false,
            is_embedded: false,
        }
    }
}

impl Notation {
    pub fn parse(source: &str, place: Place, serializer: &Serializer) -> Notation {
        Parser::new(source, place, serializer, 0).whole()
    }

    /// The type with which a text starts.
    pub fn parse_start(source: &str, place: Place, serializer: &Serializer) -> Option<Notation> {
        Parser::new(source, place, serializer, 0).primary()
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Notation::Computed(tokens) if tokens.first().is_some_and(|it| it == "(") && tokens.iter().any(|it| it == "=>"))
    }

    /// The last part of its path.
    pub fn name(&self) -> Option<&str> {
        if let Notation::Named { path, .. } = self { path.rsplit('.').next() } else { None }
    }
}

struct Parser<'s> {
    tokens: Vec<Token<'s>>,
    next: usize,
    file: FileId,
    serializer: &'s Serializer,
    depth: usize,
    /// Whether a string is a value here, whatever the dialect.
    is_in_values: bool,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str, place: Place, serializer: &'s Serializer, depth: usize) -> Self {
        let tokens = tokens(source, place.line, &serializer.notation);
        Parser { tokens, next: 0, file: place.file, serializer, depth, is_in_values: false }
    }

    fn peek(&self) -> Token<'s> {
        self.tokens[self.next]
    }

    fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.peek().is(symbol);
        self.next += usize::from(is_next);
        is_next
    }

    fn place(&self) -> Place {
        Place::new(self.file, self.peek().line)
    }

    fn is_on_the_same_line(&self) -> bool {
        self.next > 0 && self.tokens[self.next - 1].line == self.peek().line
    }

    fn is_at_an_end(&self) -> bool {
        let token = self.peek();
        token.kind == TokenKind::End || [",", ";", ")", "]", "}", ">"].iter().any(|symbol| token.is(symbol))
    }

    fn starts_a_type(&self) -> bool {
        let token = self.peek();
        self.is_on_the_same_line() && (token.kind == TokenKind::Word || token.is("*") || token.is("["))
    }

    /// A type up to the next separator, line or tag. What cannot be read is computed.
    fn whole(&mut self) -> Notation {
        let start = self.next;
        self.depth += 1;
        let read = (self.depth < MAX_DEPTH).then(|| self.union()).flatten();
        self.depth -= 1;
        let starts_a_line = !self.is_on_the_same_line() && !self.peek().is("?") && !self.peek().is(":");
        match read {
            Some(read) if self.is_at_an_end() || starts_a_line || self.peek().kind == TokenKind::String => read,
            _ => {
                self.next = start;
                self.skip()
            }
        }
    }

    fn skip(&mut self) -> Notation {
        let (mut skipped, mut depth) = (Vec::new(), 0);
        while self.peek().kind != TokenKind::End && (depth > 0 || !self.is_at_an_end()) {
            let follows_a_type =
                skipped.last().is_some_and(|last: &SmolStr| !["|", "&", "?", ":", "=>"].contains(&last.as_str()));
            if depth == 0 && follows_a_type && !self.is_on_the_same_line() && self.peek().kind == TokenKind::Word {
                break;
            }
            let token = self.advance();
            depth += i32::from(["(", "[", "{", "<"].iter().any(|symbol| token.is(symbol)));
            depth -= i32::from([")", "]", "}", ">"].iter().any(|symbol| token.is(symbol)));
            skipped.push(token.text.into());
        }
        Notation::Computed(skipped)
    }

    fn union(&mut self) -> Option<Notation> {
        self.eat("|");
        self.joined("|", Self::intersection, Notation::Union)
    }

    fn intersection(&mut self) -> Option<Notation> {
        self.joined("&", Self::suffixed, Notation::Intersection)
    }

    fn joined(
        &mut self,
        operator: &str,
        operand: fn(&mut Self) -> Option<Notation>,
        join: fn(Vec<Notation>) -> Notation,
    ) -> Option<Notation> {
        let mut operands = vec![operand(self)?];
        while self.eat(operator) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 { operands.pop() } else { Some(join(operands)) }
    }

    fn suffixed(&mut self) -> Option<Notation> {
        let mut ty = self.primary()?;
        for _ in 0..MAX_DEPTH {
            if self.is_on_the_same_line() && self.eat("[") {
                self.eat("]").then_some(())?;
                ty = Notation::List(Box::new(ty));
            } else if self.is_on_the_same_line() && self.eat("?") {
                ty = Notation::Nullable(Box::new(ty));
            } else {
                return Some(ty);
            }
        }
        None
    }

    /// The type after a prefix.
    fn operand(&mut self) -> Option<Box<Notation>> {
        self.depth += 1;
        let operand = (self.depth < MAX_DEPTH).then(|| self.primary()).flatten();
        self.depth -= 1;
        operand.map(Box::new)
    }

    fn primary(&mut self) -> Option<Notation> {
        let (place, token) = (self.place(), self.advance());
        match (token.kind, token.text) {
            (TokenKind::Word, "true" | "True" | "false" | "False") => {
                Some(Notation::Literal(token.text.to_lowercase().into()))
            }
            (TokenKind::Word, "struct") if self.eat("{") => self.object(Self::field),
            (TokenKind::Word, name) => self.named(name),
            (TokenKind::Number, number) => Some(Notation::Literal(number.into())),
            (TokenKind::String, text) if self.serializer.notation.quoted_types && !self.is_in_values => {
                Some(Parser::new(text, place, self.serializer, self.depth).whole())
            }
            (TokenKind::String, text) => (!text.contains("${")).then(|| Notation::Literal(format_smolstr!("{text:?}"))),
            (TokenKind::Symbol, "-") => Some(Notation::Literal(format_smolstr!("-{}", self.advance().text))),
            (TokenKind::Symbol, "*") => self.operand().map(Notation::Pointer),
            (TokenKind::Symbol, "&" | "::") => self.operand().map(|operand| *operand),
            (TokenKind::Symbol, "?") if self.advance().text == "extends" => self.operand().map(|operand| *operand),
            (TokenKind::Symbol, "@") => {
                self.operand()?;
                self.operand().map(|operand| *operand)
            }
            (TokenKind::Symbol, "{") => self.object(Self::property),
            (TokenKind::Symbol, "(") => {
                let mut parts = self.list(")")?;
                if parts.len() == 1 { parts.pop() } else { Some(Notation::Tuple(parts)) }
            }
            (TokenKind::Symbol, "[") => self.bracketed(),
            _ => None,
        }
    }

    /// `[]T`, `[4]T`, `[T]`, `[T; 4]` or `[A, B]`.
    fn bracketed(&mut self) -> Option<Notation> {
        let mut parts = self.list("]")?;
        let has_length = self.tokens[self.next.saturating_sub(3)].is(";");
        match parts.len() {
            _ if self.starts_a_type() && self.serializer.notation.holds_body => self.operand().map(Notation::List),
            count if count == 1 || (count == 2 && has_length) => Some(Notation::List(Box::new(parts.swap_remove(0)))),
            _ => Some(Notation::Tuple(parts)),
        }
    }

    fn list(&mut self, closer: &str) -> Option<Vec<Notation>> {
        let mut parts = Vec::new();
        while !self.eat(closer) {
            if !self.eat(",") && !self.eat(";") {
                (!self.is_at_an_end()).then_some(())?;
                parts.push(self.whole());
            }
        }
        Some(parts)
    }

    fn named(&mut self, first: &str) -> Option<Notation> {
        let (mut path, mut name) = (first.to_owned(), first);
        while self.eat(".") || self.eat("::") {
            name = self.advance().text;
            path = format!("{path}.{name}");
        }
        let is_list = self.peek().is("[") && self.tokens[self.next + 1].is("]");
        let brackets = [("<", ">"), ("[", "]"), ("(", ")"), ("{", "}")];
        let is_open = |opener: &str| self.peek().is(opener) && (opener != "{" || self.tokens[self.next + 1].is("}"));
        let Some((opener, closer)) =
            brackets.into_iter().find(|(it, _)| is_open(it) && !is_list && self.is_on_the_same_line())
        else {
            return Some(Notation::Named { path: path.into(), arguments: Vec::new() });
        };
        (opener != "[" || !self.serializer.notation.indexes_types).then_some(())?;
        self.advance();
        let takes_values = self.serializer.meaning(name) == Some(Meaning::Values);
        let was_in_values = std::mem::replace(&mut self.is_in_values, takes_values);
        let arguments = self.list(closer);
        self.is_in_values = was_in_values;
        if first == "map" && opener == "[" {
            return self.operand().map(Notation::Map);
        }
        Some(Notation::Named { path: path.into(), arguments: arguments? })
    }

    fn object(&mut self, member: fn(&mut Self, &mut Vec<Property>) -> Option<()>) -> Option<Notation> {
        let mut properties = Vec::new();
        while !self.eat("}") {
            if !self.eat(",") && !self.eat(";") {
                member(self, &mut properties)?;
            }
        }
        Some(Notation::Object(properties))
    }

    /// `#[marks] name?: T`, or `[key: K]: T`.
    fn property(&mut self, into: &mut Vec<Property>) -> Option<()> {
        let (mut place, mut marks) = (self.place(), Vec::new());
        while self.eat("#") {
            self.eat("[").then(|| self.attributes("", "]", &mut marks))??;
        }
        let name = self.advance();
        place.last_line = name.line;
        if name.is("[") {
            let is_index = self.tokens.get(self.next + 1).is_some_and(|token| token.is(":"));
            is_index.then(|| self.list("]"))??;
            let values = self.eat(":").then(|| Notation::Map(Box::new(self.whole())))?;
            into.push(Property { is_embedded: true, ..Property::new("", Some(values), place) });
            return Some(());
        }
        let is_optional = self.eat("?");
        if self.peek().is("(") || self.peek().is("<") {
            self.skip();
            return Some(());
        }
        let ty = self.eat(":").then(|| self.whole())?;
        into.push(Property { marks, is_optional, ..Property::new(name.text, Some(ty), place) });
        Some(())
    }

    fn attributes(&mut self, outer: &str, closer: &str, marks: &mut Vec<Mark>) -> Option<()> {
        (outer.len() < MAX_DEPTH).then_some(())?;
        while !self.eat(closer) {
            let (place, name) = (self.place(), self.advance());
            (name.kind != TokenKind::End).then_some(())?;
            let path = format_smolstr!("{outer}{}", name.text);
            if self.eat("(") {
                self.attributes(&format!("{path}."), ")", marks)?;
            }
            let value = self.eat("=").then(|| format_smolstr!("{:?}", self.advance().text));
            marks.push(Mark { path, value, place });
        }
        Some(())
    }

    /// `A, B T "tag"`, or an embedded `T "tag"`.
    fn field(&mut self, into: &mut Vec<Property>) -> Option<()> {
        let (start, place) = (self.next, self.place());
        let mut names = vec![self.advance()];
        while self.eat(",") {
            names.push(self.advance());
        }
        let is_generic = self.peek().is("[") && self.tokens[self.next + 1].kind == TokenKind::Word && {
            let closer = self.tokens[self.next..].iter().position(|token| token.is("]"))?;
            let after = self.tokens[self.next + closer + 1];
            after.line != place.line || after.kind == TokenKind::String || after.is("}")
        };
        let is_embedded = names[0].kind != TokenKind::Word || !self.starts_a_type() || is_generic;
        if is_embedded {
            self.next = start;
        }
        (!self.is_at_an_end()).then_some(())?;
        let ty = self.whole();
        let (tag_place, has_tag) = (self.place(), self.peek().kind == TokenKind::String);
        let marks =
            if has_tag { marks::of_tag(&self.advance().text.replace("\\\"", "\""), tag_place) } else { Vec::new() };
        for name in names {
            let embedded = if let Notation::Pointer(inner) = &ty { inner } else { &ty };
            let name = embedded.name().filter(|_| is_embedded).unwrap_or(name.text);
            into.push(Property { marks: marks.clone(), is_embedded, ..Property::new(name, Some(ty.clone()), place) });
        }
        Some(())
    }
}
