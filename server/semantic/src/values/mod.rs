//! Which functions and objects an expression may hold: a points-to analysis that works backwards, on demand.
//!
//! [`crate::names`] says what a name is declared as. This says what reaches it, through assignments, results,
//! fields, tables and parameters. Each step into another function lowers a depth, so recursion needs no fixed
//! point, and an answer does not depend on the order in which questions were asked.

mod bindings;
mod containers;
mod members;
mod parameters;
mod results;

use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, peel};
use uphold_syntax::{Flags, Kind};

use crate::View;
use crate::names::Definition;

/// How many functions a value is followed through.
const MAX_DEPTH: u8 = 4;
/// How many expressions one question may evaluate, besides those whose answers are remembered.
const MAX_STEPS: u32 = 2_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Function(NodePtr),
    Class(NodePtr),
    /// An object of this class or, unless it is exact, of a subtype.
    Object {
        class: NodePtr,
        is_exact: bool,
    },
    /// What an object inherits from the bases of this class.
    Base(NodePtr),
    /// A list, record or constant, as it is written.
    Literal(NodePtr),
    /// A collection or a library's object that holds these, in no known order.
    Holder(Box<[Value]>),
    /// Whatever is passed for this `Param`.
    Parameter(NodePtr),
    Namespace(NodePtr),
    /// See [`Definition::Module`].
    Module {
        from: FileId,
        spelled: SmolStr,
        certain: bool,
    },
    Outside,
    /// It should be in this file, which does not parse.
    Unparsed(FileId),
    Unknown,
}

/// All that an expression may hold. Null is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Values {
    items: SmallVec<[Value; 2]>,
    /// The names and members at which the search ended, such as `os.system` for a variable that holds it.
    origins: SmallVec<[NodePtr; 1]>,
}

impl Values {
    pub fn iter(&self) -> std::slice::Iter<'_, Value> {
        self.items.iter()
    }

    pub fn origins(&self) -> &[NodePtr] {
        &self.origins
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        !self.items.contains(&Value::Unknown)
    }

    pub fn functions(&self) -> impl Iterator<Item = NodePtr> {
        self.iter().filter_map(|value| if let Value::Function(function) = value { Some(*function) } else { None })
    }

    pub(crate) fn push(&mut self, value: Value) {
        if !self.items.contains(&value) {
            self.items.push(value);
        }
    }

    pub(crate) fn add(&mut self, other: Values) {
        other.items.into_iter().for_each(|value| self.push(value));
        other.origins.into_iter().for_each(|origin| self.add_origin(origin));
    }

    fn add_origin(&mut self, origin: NodePtr) {
        if !self.origins.contains(&origin) {
            self.origins.push(origin);
        }
    }

    /// Replaces each value with a set, and keeps the origins.
    pub(crate) fn replace(self, mut each: impl FnMut(Value) -> Values) -> Values {
        let mut result = Values { origins: self.origins, ..Values::default() };
        self.items.into_iter().for_each(|value| result.add(each(value)));
        result
    }

    /// A collection of these values.
    fn held(self) -> Values {
        Values { origins: self.origins, ..Value::Holder(self.items.into_boxed_slice()).into() }
    }
}

impl From<Value> for Values {
    fn from(value: Value) -> Values {
        Values { items: SmallVec::from_iter([value]), origins: SmallVec::new() }
    }
}

impl FromIterator<Values> for Values {
    fn from_iter<I: IntoIterator<Item = Values>>(sets: I) -> Values {
        let mut union = Values::default();
        sets.into_iter().for_each(|set| union.add(set));
        union
    }
}

impl From<Definition<'_>> for Value {
    fn from(definition: Definition<'_>) -> Value {
        match definition {
            Definition::Function(function) => Value::Function(function.ptr()),
            Definition::Class(class) => Value::Class(class.ptr()),
            Definition::Instance(class) => Value::Object { class: class.ptr(), is_exact: false },
            Definition::Inherited(class) => Value::Base(class.ptr()),
            Definition::Namespace(namespace) => Value::Namespace(namespace.ptr()),
            Definition::Module { from, spelled, certain } => Value::Module { from, spelled, certain },
            Definition::Value(literal) => Value::Literal(literal.ptr()),
            Definition::Outside => Value::Outside,
            Definition::Unparsed(file) => Value::Unparsed(file),
            Definition::Inferred(_) | Definition::Unknown => Value::Unknown,
        }
    }
}

/// How far a question is followed. It is a part of the key of each answer that is remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Effort {
    depth: u8,
    /// Whether a parameter holds what its callers pass, and not just something of its declared type.
    pub follows_callers: bool,
    /// Whether a function that is given to outside code may be in what that code returns.
    pub sees_through_outside_code: bool,
}

impl Effort {
    pub const LOCAL: Effort = Effort { depth: MAX_DEPTH, follows_callers: false, sees_through_outside_code: false };
    pub const WITH_CALLERS: Effort = Effort { follows_callers: true, ..Effort::LOCAL };

    fn deeper(self) -> Option<Effort> {
        Some(Effort { depth: self.depth.checked_sub(1)?, ..self })
    }
}

pub(crate) struct Evaluator<'v, 'a> {
    pub view: &'v View<'a>,
    pub effort: Effort,
    steps: u32,
    /// The expressions under way. One that comes back to itself adds nothing.
    active: SmallVec<[NodePtr; 8]>,
}

impl<'a> View<'a> {
    /// What an expression may hold, as far as that shows without looking at its function's callers.
    pub fn values(&self, code: NodeRef<'a>) -> Values {
        Evaluator::new(self, Effort::LOCAL).evaluate(code)
    }
}

impl<'v, 'a> Evaluator<'v, 'a> {
    pub fn new(view: &'v View<'a>, effort: Effort) -> Self {
        Evaluator { view, effort, steps: 0, active: SmallVec::new() }
    }

    pub fn evaluate(&mut self, code: NodeRef<'a>) -> Values {
        let code = code.at(peel(code.node));
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Value::Unknown.into();
        }
        if self.active.contains(&code.ptr()) {
            return Values::default();
        }
        self.active.push(code.ptr());
        let mut values = self.evaluate_by_kind(code);
        self.active.pop();
        if values.origins.is_empty() && ast::last_name(code.node).is_some() {
            values.add_origin(code.ptr());
        }
        values
    }

    fn evaluate_by_kind(&mut self, code: NodeRef<'a>) -> Values {
        if let Some(rule) = self.view.macro_rule(code) {
            return Value::Function(rule.ptr()).into();
        }
        match code.kind() {
            Kind::Name => self.name(code),
            Kind::Member | Kind::Index => self.selection(code),
            Kind::Call => self.result(code),
            Kind::Function => Value::Function(code.ptr()).into(),
            Kind::Class => Value::Class(code.ptr()).into(),
            Kind::Load => self.declared(code),
            Kind::Record if let Some(class) = self.view.class_of_record(code) => {
                Value::Object { class: class.ptr(), is_exact: true }.into()
            }
            Kind::Record | Kind::List | Kind::String | Kind::Template | Kind::Number | Kind::Bool => {
                Value::Literal(code.ptr()).into()
            }
            Kind::Loop if code.has(Flags::COMPREHENSION) => self.evaluate(ast::Loop::of(code).body()).held(),
            Kind::If | Kind::Switch | Kind::And | Kind::Assign => self.union(code, code.children().skip(1)),
            Kind::Or => self.union(code, code.children()),
            Kind::Case => self.union(code, code.children().last()),
            Kind::Block => self.union(code, code.children().last().filter(|last| last.is(Kind::Tail))),
            Kind::Null | Kind::Missing | Kind::Throw | Kind::Return => Values::default(),
            Kind::Not => Value::Outside.into(),
            Kind::Binary => self.result_of_operator(ast::Binary::of(code)),
            _ => Value::Unknown.into(),
        }
    }

    fn union(&mut self, at: NodeRef<'a>, parts: impl IntoIterator<Item = uphold_syntax::Node<'a>>) -> Values {
        parts.into_iter().map(|part| self.evaluate(at.at(part))).collect()
    }

    /// What the declarations say of an expression.
    fn declared(&self, code: NodeRef<'a>) -> Values {
        Value::from(self.view.resolve(code)).into()
    }

    /// The objects that an expression may hold. Where the search for them fails, its static type stands in.
    pub fn objects(&mut self, code: NodeRef<'a>) -> Values {
        let values = self.evaluate(code);
        let values = self.without_parameters(values);
        if values.is_complete() && !values.is_empty() {
            return values;
        }
        let declared = Value::from(self.view.resolve(code));
        // A type that was only inferred from one of the values says nothing of the others.
        let is_one_of_them = values.iter().any(|value| match (value, &declared) {
            (Value::Object { class, is_exact: true }, Value::Object { class: other, .. }) => class == other,
            _ => false,
        });
        if values.is_empty() {
            return declared.into();
        }
        values.replace(|value| if value == Value::Unknown && !is_one_of_them { declared.clone() } else { value }.into())
    }

    /// Answers a question about another function once, with a budget of its own.
    fn elsewhere(&self, key: impl std::hash::Hash, answer: impl FnOnce(&mut Evaluator<'v, 'a>) -> Values) -> Values {
        let Some(effort) = self.effort.deeper() else { return Value::Unknown.into() };
        Values::clone(&self.view.memo((key, effort), || answer(&mut Evaluator::new(self.view, effort))))
    }
}
