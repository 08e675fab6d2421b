//! What the code that sets up routes works with.

use std::rc::Rc;

use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr};
use uphold_grammars::library::NamePattern;
use uphold_grammars::routing::{Framework, MiddlewareKind, Row};

use super::router::{Filter, RouterId};
use crate::libraries::OutsideName;
use crate::routes::path::COMPUTED;

/// The most expressions that a value remembers having been spelled as.
const MAX_SPELLINGS: usize = 8;

#[derive(Clone, Default)]
pub struct Value {
    pub shape: Shape,
    /// The names and calls that have stood for it, the latest last.
    pub spellings: SmallVec<[NodePtr; 2]>,
}

#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Nothing,
    Flag(bool),
    /// A string or a number. It may have [`COMPUTED`] parts.
    Text(SmolStr),
    List(usize),
    Object(usize),
    Function(Closure),
    Class(NodePtr),
    Module(FileId, SmolStr),
    Outside(Rc<Outside>),
    Router(RouterId),
    /// A method of a router, before it is called.
    Method(RouterId, SmolStr),
    /// A call of a row that lacks its function, which it will get as a decorator.
    Pending(Rc<Invocation>),
    /// What a row has adapted.
    Adapted(Rc<Adapted>),
    /// A decorator that changes nothing.
    Transparent,
    /// The rest of a chain of middleware.
    Rest,
    /// One of several values, by a condition.
    Either(Rc<[Value]>),
    /// Each item of a list in turn, in a loop that counts.
    Each(usize),
}

#[derive(Clone)]
pub struct Closure {
    pub function: NodePtr,
    pub frame: usize,
    pub this: Option<Rc<Value>>,
    /// The function around it has returned it.
    pub is_result: bool,
}

/// Outside code, or the result of calling it.
#[derive(Clone, Default)]
pub struct Outside {
    pub names: Vec<OutsideName>,
    /// Those of the first call, if it has been called.
    pub arguments: Option<Arguments>,
    /// The handler that it was given.
    pub wrapped: Option<Value>,
}

#[derive(Default)]
pub struct Adapted {
    pub inner: Value,
    pub kind: Option<&'static MiddlewareKind>,
    pub is_unscoped: bool,
    /// The routes that it does not run for, by their whole paths.
    pub except: Vec<Filter>,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(SmolStr, Value)>,
}

/// One use of a row.
#[derive(Clone)]
pub struct Invocation {
    pub framework: &'static Framework,
    pub row: &'static Row,
    pub receiver: Option<RouterId>,
    /// The last name of what is called.
    pub name: SmolStr,
    pub arguments: Arguments,
    pub at: NodePtr,
}

#[derive(Default)]
pub struct Object {
    pub class: Option<NodePtr>,
    pub fields: Vec<(SmolStr, Value)>,
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Value {
        Value { shape, spellings: SmallVec::new() }
    }
}

impl Value {
    pub fn text(text: impl Into<SmolStr>) -> Value {
        Shape::Text(text.into()).into()
    }

    pub fn outside(outside: Outside) -> Value {
        Shape::Outside(Rc::new(outside)).into()
    }

    /// The one of some values that a condition leaves. A missing one is an error's, and does not count.
    pub fn either(values: impl IntoIterator<Item = Value>) -> Value {
        const MAX_ALTERNATIVES: usize = 8;
        let mut kept: Vec<Value> = Vec::new();
        for value in values.into_iter().flat_map(|value| value.alternatives()) {
            if !matches!(value.shape, Shape::Nothing) && !kept.iter().any(|other| other.is_same(&value)) {
                kept.push(value);
            }
        }
        if kept.iter().any(|it| matches!(it.shape, Shape::Router(_) | Shape::Object(_))) {
            kept.retain(|it| !it.is_opaque());
        }
        match kept.len() {
            0 => Shape::Nothing.into(),
            1 => kept.remove(0),
            2..=MAX_ALTERNATIVES => Shape::Either(kept.into()).into(),
            _ => Value::default(),
        }
    }

    pub fn alternatives(&self) -> Vec<Value> {
        if let Shape::Either(all) = &self.shape { all.to_vec() } else { vec![self.clone()] }
    }

    pub fn spelled(mut self, spelling: NodePtr) -> Value {
        if self.spellings.len() == MAX_SPELLINGS {
            self.spellings.remove(1);
        }
        self.spellings.push(spelling);
        self
    }

    /// This value, which `outer` stands for.
    pub fn spelled_as(self, outer: &Value) -> Value {
        outer.spellings.iter().copied().fold(self, Value::spelled)
    }

    /// As a part of a path.
    pub fn as_text(&self) -> &str {
        if let Shape::Text(text) = &self.shape { text } else { COMPUTED }
    }

    /// A string, a truth, or the last name of an outside constant.
    pub fn word(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) => Some(text),
            Shape::Flag(flag) => Some(if *flag { "true" } else { "false" }),
            Shape::Outside(outside) => outside.last_name(),
            _ => None,
        }
    }

    pub fn router(&self) -> Option<RouterId> {
        match &self.shape {
            Shape::Router(router) => Some(*router),
            Shape::Either(all) => all.iter().find_map(Value::router),
            _ => None,
        }
    }

    /// Whether nothing is known of what it holds.
    pub fn is_opaque(&self) -> bool {
        match &self.shape {
            Shape::Outside(outside) => outside.wrapped.is_none(),
            shape => matches!(shape, Shape::Unknown),
        }
    }

    pub fn is_same(&self, other: &Value) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Unknown, Shape::Unknown) | (Shape::Rest, Shape::Rest) => true,
            (Shape::Text(left), Shape::Text(right)) => left == right,
            (Shape::Router(left), Shape::Router(right)) => left == right,
            (Shape::List(left), Shape::List(right)) | (Shape::Object(left), Shape::Object(right)) => left == right,
            (Shape::Class(left), Shape::Class(right)) => left == right,
            (Shape::Function(left), Shape::Function(right)) => {
                (left.function, left.frame) == (right.function, right.frame)
            }
            (Shape::Outside(left), Shape::Outside(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }
}

impl Outside {
    pub fn is_named(&self, patterns: &[NamePattern]) -> bool {
        patterns.iter().any(|pattern| self.names.iter().any(|name| name.matches(pattern)))
    }

    pub fn last_name(&self) -> Option<&str> {
        Some(self.names.first()?.parts.last()?)
    }
}

impl Arguments {
    pub fn of(values: impl IntoIterator<Item = Value>) -> Arguments {
        Arguments { positional: values.into_iter().collect(), named: Vec::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

impl Object {
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().rev().find(|(each, _)| each == name).map(|(_, value)| value)
    }
}
