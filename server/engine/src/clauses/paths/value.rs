//! What is known of a value on one path.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::call;
use uphold_syntax::{Kind, Meaning, Node};

use super::constants::Constant;

/// As a count of the wrappers that have been entered: all of them, so that the function itself runs.
pub const BARE: u8 = u8::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Value {
    pub truth: Truth,
    pub mark: Mark,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Truth {
    #[default]
    Unknown,
    True,
    False,
    Null,
    Truthy,
    Falsy,
    /// A number below zero, which is how many functions report a failure.
    Negative,
    NotNull,
    /// The empty string, or zero.
    Empty,
    /// A guard's result that is true or present, in whatever way the code tests it.
    Yes,
    /// A guard's result that is false, empty or absent, in whatever way the code tests it.
    No,
    /// A success, and whether what it holds is true. As an error value, it is null.
    Ok(Option<bool>),
    Err,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Mark {
    #[default]
    None,
    /// The value that arrived in the parameter which must stay unchanged.
    Argument,
    /// A pack of arguments that holds that value.
    Packed,
    /// The result that must be checked, or something taken from it.
    Result,
    /// That result, still to be awaited.
    PromisedResult,
    /// A call that has been started, and takes effect where it is awaited.
    Pending(NodePtr),
    /// A function, inside the first `unwrapped` of its wrappers.
    Function { function: NodePtr, unwrapped: u8 },
    /// How many turns a loop has begun.
    Turns(u8),
    /// What a helper returned, where it spells that out.
    Constant(Constant),
    /// A record or a tuple that a helper returned, with what is known of its first parts, by the hashes of their keys.
    Fields([(u16, Truth); MAX_FIELDS]),
}

/// Nothing is known of further parts.
pub const MAX_FIELDS: usize = 4;

pub fn field_key(name: &str) -> u16 {
    uphold_db::hash_of(name) as u16
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Value {
        Value { truth, mark: Mark::None }
    }
}

impl From<Option<bool>> for Truth {
    fn from(known: Option<bool>) -> Truth {
        known.map_or(Truth::Unknown, |known| if known { Truth::True } else { Truth::False })
    }
}

impl Value {
    pub const UNKNOWN: Value = Value { truth: Truth::Unknown, mark: Mark::None };

    /// Something computed from this value, which is no longer the value itself.
    pub fn derived(self, truth: Truth) -> Value {
        Value { truth, mark: if self.mark == Mark::Result { Mark::Result } else { Mark::None } }
    }

    /// A part of this value, by its name or its position.
    pub fn field(self, name: &str) -> Value {
        let Mark::Fields(fields) = self.mark else { return self.derived(Truth::Unknown) };
        fields.iter().find(|(key, _)| *key == field_key(name)).map_or(Truth::Unknown, |(_, truth)| *truth).into()
    }

    pub fn with_constant(self, constant: Constant) -> Value {
        Value {
            truth: if constant == Constant::Filled { Truth::Yes } else { self.truth },
            mark: Mark::Constant(constant),
        }
    }

    pub fn constant(self) -> Option<Constant> {
        if let Mark::Constant(constant) = self.mark { Some(constant) } else { None }
    }

    /// Whether it is equal to a literal or a constant.
    pub fn equals(self, code: NodeRef<'_>) -> Option<bool> {
        self.truth.equals(code.node).or_else(|| self.constant()?.equals(code))
    }

    /// What holds of both.
    pub fn common(self, other: Value) -> Value {
        let truth = match (self.truth.is_true(), other.truth.is_true()) {
            _ if self.truth == other.truth => self.truth,
            _ if matches!((self.truth, other.truth), (Truth::Ok(_), _) | (_, Truth::Ok(_))) => Truth::Unknown,
            (Some(true), Some(true)) => Truth::Truthy,
            (Some(false), Some(false)) => Truth::Falsy,
            _ => Truth::Unknown,
        };
        Value { truth, mark: if self.mark == other.mark { self.mark } else { Mark::None } }
    }
}

impl Truth {
    pub fn of_guard(outcome: bool) -> Truth {
        if outcome { Truth::Yes } else { Truth::No }
    }

    pub fn is_true(self) -> Option<bool> {
        match self {
            Truth::True | Truth::Truthy | Truth::Negative | Truth::Yes | Truth::Ok(_) | Truth::Err => Some(true),
            Truth::False | Truth::Null | Truth::Falsy | Truth::No | Truth::Empty => Some(false),
            Truth::Unknown | Truth::NotNull => None,
        }
    }

    pub fn is_null(self) -> Option<bool> {
        match self {
            Truth::Null | Truth::No | Truth::Ok(_) => Some(true),
            Truth::Unknown | Truth::Falsy => None,
            _ => Some(false),
        }
    }

    /// Whether it is a success or present, as opposed to an error or absent.
    pub fn succeeded(self) -> Option<bool> {
        if self == Truth::Err { Some(false) } else { self.is_true() }
    }

    /// What a success holds.
    pub fn payload(self) -> Truth {
        match self {
            Truth::Ok(Some(held)) => Truth::of_guard(held),
            _ => Truth::Unknown,
        }
    }

    /// Whether it is equal to a literal.
    pub fn equals(self, literal: Node<'_>) -> Option<bool> {
        let is_empty = matches!((literal.kind(), literal.text()), (Kind::Number, "0") | (Kind::String, ""))
            || (literal.is(Kind::List) && literal.size() == 1);
        let is_empty = is_empty && !literal.file().language().data().empty_is_true;
        match (literal.kind(), self) {
            (Kind::Null, _) => self.is_null(),
            (Kind::Bool, Truth::True | Truth::Yes) => Some(literal.text() == "true"),
            (Kind::Bool, Truth::False | Truth::No) => Some(literal.text() == "false"),
            (Kind::Bool, Truth::Null) => Some(false),
            (Kind::String | Kind::Number, Truth::Empty) => Some(is_empty),
            (Kind::String | Kind::Number, Truth::Truthy | Truth::Negative) if is_empty => Some(false),
            (_, Truth::Yes | Truth::No) if is_empty => Some(self == Truth::No),
            (Kind::Number, Truth::Yes | Truth::No) if literal.text() == "1" => Some(self == Truth::Yes),
            _ => None,
        }
    }

    /// Whether it fits the pattern of a `Case` or a `Fits`.
    pub fn fits(self, pattern: Node<'_>) -> Option<bool> {
        let always_fits =
            |inner: Node<'_>| inner.is(Kind::Name) && (inner.has(uphold_syntax::Flags::BINDS) || inner.text() == "_");
        let holds = |inner: Node<'_>| {
            if inner.size() == 1 && inner.is(Kind::List) { Some(true) } else { self.payload().fits(inner) }
        };
        match (call::known(pattern), self.succeeded()) {
            (Some((Meaning::Success | Meaning::Present, _)), Some(false)) | (Some((Meaning::Error, _)), Some(true)) => {
                Some(false)
            }
            (Some((Meaning::Success | Meaning::Present, inner)), Some(true)) => holds(inner),
            (Some((Meaning::Error, inner)), Some(false)) => always_fits(inner).then_some(true),
            (Some(_), _) => None,
            _ if always_fits(pattern) => Some(true),
            _ => self.equals(pattern),
        }
    }

    /// The result of a well-known call on an operand, where that follows from the operand alone.
    pub fn after(self, meaning: Meaning, fallback: Truth) -> Truth {
        let keeps_guard = |known: Option<bool>| known.map_or(Truth::Unknown, Truth::of_guard);
        let is_guard = matches!(self, Truth::Yes | Truth::No);
        match meaning {
            Meaning::Success => Truth::Ok(self.is_true().filter(|_| !matches!(self, Truth::Ok(_)))),
            Meaning::Error => Truth::Err,
            Meaning::Present => Truth::Truthy,
            Meaning::Copies | Meaning::Preserves => self,
            Meaning::IsPresent if is_guard || self == Truth::Null => keeps_guard(self.is_true()),
            Meaning::IsPresent if matches!(self, Truth::True | Truth::False) => self,
            Meaning::IsPresent if self == Truth::Truthy => Truth::True,
            Meaning::IsAbsent if matches!(self, Truth::Truthy | Truth::Empty) => (Some(self == Truth::Empty)).into(),
            Meaning::Absent => Truth::Null,
            Meaning::IsAbsent if is_guard || self == Truth::Null => self.is_true().map(|present| !present).into(),
            Meaning::IsSuccess => self.succeeded().into(),
            Meaning::IsError => self.succeeded().map(|succeeded| !succeeded).into(),
            Meaning::Unwraps => self.payload(),
            Meaning::Demands if matches!(self, Truth::Ok(_)) => self,
            Meaning::Demands => {
                self.succeeded().map_or(Truth::Unknown, |present| if present { Truth::Ok(None) } else { Truth::Err })
            }
            Meaning::Forgives => match self {
                Truth::Ok(held) => Truth::of_guard(held.unwrap_or(true)),
                Truth::Yes => self,
                Truth::Err | Truth::No | Truth::Null => fallback,
                _ => Truth::Unknown,
            },
            _ => Truth::Unknown,
        }
    }
}
