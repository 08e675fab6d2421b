//! Expressions with their variables replaced by what they hold.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use smol_str::{SmolStr, format_smolstr};
use uphold_engine::program::Code;
use uphold_syntax::Kind;

/// The names of the things that frameworks spell in many ways. No source can spell these.
pub mod known {
    pub const ANYTHING: &str = "«anything»";
    pub const PARTIAL: &str = "«partial»";
    pub const APPROXIMATE: &str = "«approximate»";
    pub const PREDICATE: &str = "«predicate»";
    pub const DIFFERENCE: &str = "«difference»";
    pub const ABSOLUTE: &str = "«absolute»";
    pub const MOCK: &str = "«mock»";
    /// A field that a literal leaves out.
    pub const UNSET: &str = "«unset»";
    /// A successful or present result, and the member that it holds.
    pub const VALUE: &str = "«value»";
    /// A failed result, and the member that it holds or throws.
    pub const ERROR: &str = "«error»";
    pub const LENGTH: &str = "«length»";
    pub const MESSAGE: &str = "«message»";
    pub const CALLS: &str = "«calls»";
    /// The arguments of each call.
    pub const CALL_LIST: &str = "«call list»";
    pub const ARGUMENTS: &str = "«arguments»";
}

/// Beyond these, a term keeps its identity and forgets its parts.
const MAX_SIZE: u32 = 50_000;
const MAX_DEPTH: u32 = 120;
const MAX_TEXT: usize = 1 << 20;

#[derive(Clone)]
pub struct Term<'a>(Rc<Data<'a>>);

#[derive(Clone)]
pub struct Data<'a> {
    pub kind: Kind,
    pub text: SmolStr,
    /// As the children of a node, except that a `Record` has only entries, and its type as its text.
    pub parts: Vec<Term<'a>>,
    /// The code whose value this is.
    pub origin: Code<'a>,
    /// Equal for terms that are spelled alike.
    pub hash: u64,
    /// A hash of what was done to the objects in it since they were made; 0 for nothing.
    pub state: u64,
    /// It is made of literals alone.
    pub is_literal: bool,
    size: u32,
    depth: u32,
}

pub fn mix(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl<'a> std::ops::Deref for Term<'a> {
    type Target = Data<'a>;

    fn deref(&self) -> &Data<'a> {
        &self.0
    }
}

impl<'a> Term<'a> {
    pub fn new(kind: Kind, text: impl Into<SmolStr>, parts: Vec<Term<'a>>, origin: Code<'a>) -> Self {
        let text = text.into();
        let (mut hash, mut state, mut size, mut depth) = (mix((kind, &text)), 0, 1, 0);
        for part in &parts {
            // The order of named entries does not matter.
            hash = if part.is(Kind::Pair) { hash.wrapping_add(part.hash) } else { mix((hash, part.hash)) };
            state = part.state.wrapping_add(state);
            (size, depth) = (size + part.size, depth.max(part.depth + 1));
        }
        let is_literal = match kind {
            Kind::String | Kind::Number | Kind::Bool | Kind::Null => true,
            Kind::List | Kind::Record | Kind::Pair | Kind::Template | Kind::Spread => true,
            Kind::Not | Kind::And | Kind::Or | Kind::Unary | Kind::Binary | Kind::Index | Kind::Member => true,
            Kind::Other => text != known::MOCK && (!parts.is_empty() || text.starts_with('«')),
            _ => false,
        } && parts.iter().all(|part| part.is_literal);
        let data = Data { kind, text, parts, origin, hash: mix(hash), state, is_literal, size, depth };
        if size > MAX_SIZE || depth > MAX_DEPTH {
            return Term(Rc::new(Data { kind: Kind::Other, parts: Vec::new(), size: 1, depth: 0, ..data }));
        }
        Term(Rc::new(data))
    }

    pub fn leaf(kind: Kind, text: impl Into<SmolStr>, origin: Code<'a>) -> Self {
        Term::new(kind, text, Vec::new(), origin)
    }

    pub fn known(name: &'static str, parts: Vec<Term<'a>>, origin: Code<'a>) -> Self {
        Term::new(Kind::Other, SmolStr::new_static(name), parts, origin)
    }

    pub fn list(parts: Vec<Term<'a>>, origin: Code<'a>) -> Self {
        Term::new(Kind::List, "", parts, origin)
    }

    /// A named entry or argument.
    pub fn pair(key: &str, value: Term<'a>, origin: Code<'a>) -> Self {
        Term::new(Kind::Pair, "", vec![Term::leaf(Kind::String, key, origin), value], origin)
    }

    pub fn boolean(value: bool, origin: Code<'a>) -> Self {
        Term::leaf(Kind::Bool, if value { "true" } else { "false" }, origin)
    }

    pub fn numeric(value: f64, origin: Code<'a>) -> Self {
        Term::leaf(Kind::Number, format_smolstr!("{value}"), origin)
    }

    /// A number in one spelling for each value.
    pub fn written_number(text: &str, origin: Code<'a>) -> Self {
        let in_radix = |(prefix, radix)| i128::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
        match ([("0x", 16), ("0b", 2), ("0o", 8), ("", 10)].into_iter().find_map(in_radix), text.parse()) {
            (Some(whole), _) => Term::leaf(Kind::Number, format_smolstr!("{whole}"), origin),
            (None, Ok(fraction)) => Term::numeric(fraction, origin),
            (None, Err(_)) => Term::leaf(Kind::Number, text, origin),
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind
    }

    pub fn is_known(&self, name: &str) -> bool {
        self.is(Kind::Other) && self.text == name
    }

    /// The object, if this is the given member of one.
    pub fn object_of(&self, member: &str) -> Option<&Term<'a>> {
        self.parts.first().filter(|_| self.is(Kind::Member) && self.text == member)
    }

    /// Equal for terms that must have the same value.
    pub fn identity(&self) -> (u64, u64) {
        (self.hash, self.state)
    }

    /// Whether no code under test had a say in its value.
    pub fn is_constant(&self) -> bool {
        self.is_literal && self.state == 0
    }

    /// Whether it is a literal in which no operation is left, so that another spelling is another value.
    pub fn is_worked_out(&self) -> bool {
        let is_value = |part: &Term<'_>| {
            matches!(
                part.kind,
                Kind::String | Kind::Number | Kind::Bool | Kind::Null | Kind::List | Kind::Record | Kind::Pair
            ) || part.is_known(known::VALUE)
                || part.is_known(known::ERROR)
        };
        self.is_literal && self.walk().all(is_value)
    }

    pub fn with_state(&self, state: u64) -> Self {
        if state == 0 || state == self.state {
            self.clone()
        } else {
            Term(Rc::new(Data { state, ..(*self.0).clone() }))
        }
    }

    pub fn number(&self) -> Option<f64> {
        self.text.parse().ok().filter(|_| self.is(Kind::Number) && self.state == 0)
    }

    pub fn string(&self) -> Option<&str> {
        (self.is(Kind::String) && self.state == 0).then_some(&self.text)
    }

    /// Whether it is true, if that can be told.
    pub fn truth(&self) -> Option<bool> {
        match self.kind {
            _ if self.state != 0 => None,
            Kind::Bool => Some(self.text == "true"),
            Kind::Null => Some(false),
            Kind::Number => Some(self.text != "0"),
            Kind::String => Some(!self.text.is_empty()),
            Kind::List | Kind::Record | Kind::Function => (!self.parts.is_empty()).then_some(true),
            _ if self.is_known(known::VALUE) => Some(true),
            _ => self.is_known(known::UNSET).then_some(false),
        }
    }

    /// This term and everything in it.
    pub fn walk(&self) -> impl Iterator<Item = &Term<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|term| pending.extend(term.parts.iter().rev())))
    }

    /// The term that this one is a member, an item or a transformation of.
    pub fn base(&self) -> Option<&Term<'a>> {
        match self.kind {
            Kind::Call if self.parts.len() == 2 && self.parts[0].is(Kind::Name) => self.parts.get(1),
            Kind::Call | Kind::Member | Kind::Index | Kind::Unary | Kind::Not => self.parts.first(),
            _ => None,
        }
    }

    /// The value of a named entry or argument.
    pub fn entry(&self, key: &str) -> Option<&Term<'a>> {
        self.parts.iter().filter_map(Term::as_pair).find(|(each, _)| *each == key).map(|(_, value)| value)
    }

    pub fn as_pair(&self) -> Option<(&str, &Term<'a>)> {
        match self.parts.as_slice() {
            [key, value] if self.is(Kind::Pair) => Some((&key.text, value)),
            _ => None,
        }
    }

    pub fn member(&self, name: &str, origin: Code<'a>) -> Self {
        Term::folded(Kind::Member, name, vec![self.clone()], origin)
    }

    pub fn item(&self, position: usize, origin: Code<'a>) -> Self {
        Term::folded(Kind::Index, "", vec![self.clone(), Term::numeric(position as f64, origin)], origin)
    }

    /// This term with another in the place of `from`.
    pub fn replacing(&self, from: &Term<'_>, to: &Term<'a>) -> Self {
        if self.hash == from.hash {
            return to.clone();
        }
        let parts = self.parts.iter().map(|part| part.replacing(from, to)).collect();
        Term::folded(self.kind, &self.text, parts, self.origin)
    }

    /// A term, worked out as far as its literals allow.
    pub fn folded(kind: Kind, text: &str, parts: Vec<Term<'a>>, origin: Code<'a>) -> Self {
        let value = match (kind, parts.as_slice()) {
            (Kind::Member, [calls]) if text == known::LENGTH && calls.object_of(known::CALL_LIST).is_some() => {
                Some(calls.parts[0].member(known::CALLS, origin))
            }
            (Kind::Index, [calls, _]) if calls.object_of(known::CALL_LIST).is_some() => {
                Some(calls.parts[0].member(known::ARGUMENTS, origin))
            }
            (Kind::Member, [object]) => object.select(text, origin).map(|value| value.with_state(object.state)),
            (Kind::Index, [object, index]) => object.index(index).map(|value| value.with_state(object.state)),
            (Kind::Not, [operand]) => operand.truth().map(|truth| Term::boolean(!truth, origin)),
            (Kind::Unary, [operand]) if text == "-" => operand.number().map(|value| Term::numeric(0.0 - value, origin)),
            (Kind::And, [left, right]) => left.truth().map(|truth| if truth { right } else { left }.clone()),
            (Kind::Or, [left, right]) => left.truth().map(|truth| if truth { left } else { right }.clone()),
            (Kind::Binary, [left, right]) => left.combine(text, right, origin),
            (Kind::Template, _) => {
                let pieces = parts.iter().map(|part| match part.kind {
                    Kind::Bool => part.origin.is(Kind::Bool).then(|| part.origin.node.source()),
                    _ => part.string().or(part.number().map(|_| part.text.as_str())),
                });
                pieces.collect::<Option<String>>().and_then(|text| Term::bounded_string(text, origin))
            }
            _ => None,
        };
        value.unwrap_or_else(|| Term::new(kind, text, parts, origin))
    }

    fn bounded_string(text: String, origin: Code<'a>) -> Option<Self> {
        (text.len() <= MAX_TEXT).then(|| Term::leaf(Kind::String, text, origin))
    }

    fn is_whole(&self) -> bool {
        !self.parts.iter().any(|part| part.is(Kind::Spread))
    }

    fn select(&self, name: &str, origin: Code<'a>) -> Option<Self> {
        match self.kind {
            Kind::List if name == known::LENGTH && self.state == 0 && self.is_whole() => {
                Some(Term::numeric(self.parts.len() as f64, origin))
            }
            Kind::String if name == known::LENGTH && self.text.is_ascii() => {
                self.string().map(|text| Term::numeric(text.len() as f64, origin))
            }
            Kind::List => self.parts.get(name.parse::<usize>().ok()?).filter(|_| self.is_whole()).cloned(),
            Kind::Record => self.entry(name).cloned(),
            _ => self.parts.first().filter(|_| self.is_known(name)).cloned(),
        }
    }

    /// The items of a list from one position up to another. A negative one counts from the end.
    pub fn slice(&self, start: Option<&Term<'a>>, end: Option<&Term<'a>>) -> Option<Self> {
        let length = self.parts.len() as f64;
        let position = |bound: Option<&Term<'a>>, default: f64| {
            let given = bound.filter(|it| !matches!(it.kind, Kind::Null | Kind::Missing));
            let number = given.map_or(Some(default), Term::number)?;
            Some(if number < 0.0 { number + length } else { number.min(length) } as usize)
        };
        let items = self.parts.get(position(start, 0.0)?..position(end, length)?)?;
        (self.is(Kind::List) && self.state == 0 && self.is_whole()).then(|| Term::list(items.to_vec(), self.origin))
    }

    fn index(&self, index: &Term<'a>) -> Option<Self> {
        if let [start, end, step] = &index.parts[..]
            && index.text.starts_with("slice")
        {
            return self.slice(Some(start), Some(end)).filter(|_| matches!(step.kind, Kind::Null | Kind::Missing));
        }
        let is_plain = index.is_constant() && matches!(index.kind, Kind::String | Kind::Number);
        is_plain.then(|| self.select(&index.text, index.origin)).flatten()
    }

    fn combine(&self, operator: &str, right: &Term<'a>, origin: Code<'a>) -> Option<Self> {
        /// Larger numbers would lose digits.
        const EXACT: f64 = 9e15;
        let is_scalar = |term: &Term<'_>| term.parts.is_empty() && term.is_constant();
        if operator == "==" && is_scalar(self) && is_scalar(right) {
            let is_unset = self.is_known(known::UNSET) || right.is_known(known::UNSET);
            let are_equal = if is_unset { self.truth() == right.truth() } else { self.hash == right.hash };
            return Some(Term::boolean(are_equal, origin));
        }
        if let (Some(a), Some(b)) = (self.number(), right.number()) {
            let value = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" if a % b == 0.0 || a.fract() != 0.0 => a / b,
                "**" => a.powf(b),
                "<" => return Some(Term::boolean(a < b, origin)),
                ">" => return Some(Term::boolean(a > b, origin)),
                "<=" => return Some(Term::boolean(a <= b, origin)),
                ">=" => return Some(Term::boolean(a >= b, origin)),
                _ => return None,
            };
            return (value.abs() < EXACT).then(|| Term::numeric(value, origin));
        }
        match (self.kind, right.kind) {
            _ if operator != "+" => None,
            (Kind::String, Kind::String) => Term::bounded_string([self.string()?, right.string()?].concat(), origin),
            (Kind::List, Kind::List) => Some(Term::list([&self.parts[..], &right.parts[..]].concat(), origin)),
            _ => None,
        }
    }
}
