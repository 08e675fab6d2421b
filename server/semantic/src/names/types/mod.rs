//! The types that say more than a [`Definition`]'s other variants can: what a collection holds, or a future gives.
//!
//! They exist only while a name is being resolved. [`Resolver::erased`] turns each into what decides whose methods it
//! has. Their arguments are worked out when they are needed, so a `Vec<Order>` that is only counted costs no look-up.

mod conversions;
mod extensions;
mod generated;
mod generics;
mod library;
mod targets;
#[cfg(test)]
mod tests;
mod written;

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::types::{Family, Shape, TypeData};
use uphold_syntax::{Kind, TypeRef};

pub(crate) use self::conversions::Conversions;
use self::library::Site;
use super::resolve::{Definition, Resolver};

/// A type with its arguments. [`crate::View::resolve`] never gives one.
#[derive(Clone)]
pub struct Inferred<'a>(Arc<Applied<'a>>);

pub(super) struct Applied<'a> {
    pub head: Head<'a>,
    arguments: Vec<Lazy<'a>>,
    /// The list or record that a variable of this type was given.
    pub literal: Option<NodeRef<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    /// A generic class of the repository.
    Class(NodeRef<'a>),
    /// A library's type that the language's data describes.
    Family(&'static TypeData, &'static Family),
    /// Any other type of a library. The arguments are those of its type, or of its constructor.
    Opaque(&'static TypeData),
    Primitive,
    Tuple,
    /// The arguments are the types of these fields.
    Fields(&'a [(SmolStr, TypeRef)]),
    Intersection,
    /// Some function. The arguments are the types of its parameters, and last that of its result.
    Function,
    /// A method with no source, such as a record's accessor. The argument is its result.
    Generated,
}

/// What gives type parameters their arguments while a member's declared type is read.
#[derive(Clone, Default)]
pub(super) struct Substitution<'a>(Option<Arc<generics::Use<'a>>>);

#[derive(Clone)]
enum Lazy<'a> {
    Known(Definition<'a>),
    Written(NodeRef<'a>, &'a TypeRef, Substitution<'a>),
    Expression(NodeRef<'a>, Substitution<'a>),
    Shaped(&'static Shape, Arc<Site<'a>>),
}

impl<'a> Head<'a> {
    fn of(self, arguments: impl IntoIterator<Item = Lazy<'a>>) -> Definition<'a> {
        let applied = Applied { head: self, arguments: arguments.into_iter().collect(), literal: None };
        Definition::Inferred(Inferred(Arc::new(applied)))
    }
}

impl<'a> Definition<'a> {
    pub(super) fn primitive() -> Self {
        Head::Primitive.of([])
    }

    pub(super) fn generated(result: Definition<'a>) -> Self {
        Head::Generated.of([Lazy::Known(result)])
    }

    pub(super) fn head(&self) -> Option<Head<'a>> {
        if let Definition::Inferred(inferred) = self { Some(inferred.0.head) } else { None }
    }

    /// The repository's class that this is an object of.
    pub(crate) fn class(&self) -> Option<NodeRef<'a>> {
        match (self, self.head()) {
            (&Definition::Instance(class), _) | (_, Some(Head::Class(class))) => Some(class),
            _ => None,
        }
    }

    /// Whether all that is known of a value is that it is not the repository's.
    pub(super) fn is_merely_outside(&self) -> bool {
        *self == Definition::Outside || matches!(self.head(), Some(Head::Primitive | Head::Opaque(_)))
    }

    /// Whether a type leaves open which code its values run, so that a look at the value may tell more.
    pub(super) fn is_vague(&self) -> bool {
        *self == Definition::Unknown || matches!(self.head(), Some(Head::Function | Head::Fields(_)))
    }

    fn arguments(&self) -> &[Lazy<'a>] {
        if let Definition::Inferred(inferred) = self { &inferred.0.arguments } else { &[] }
    }

    fn literal(&self) -> Option<NodeRef<'a>> {
        if let Definition::Inferred(inferred) = self { inferred.0.literal } else { None }
    }

    /// What a variable holds, where this is its declared type and it is given the value `held`.
    pub(super) fn holding(self, held: Definition<'a>) -> Definition<'a> {
        let is_left_open = match self.arguments().first() {
            Some(Lazy::Written(_, written, _)) => **written == TypeRef::Unknown || written.path() == Some("_"),
            _ => false,
        };
        match (self, held) {
            (declared, Definition::Unknown) => declared,
            (Definition::Inferred(declared), Definition::Value(literal))
                if matches!(literal.kind(), Kind::List | Kind::Record | Kind::Loop) =>
            {
                let (head, arguments) = (declared.0.head, declared.0.arguments.clone());
                Definition::Inferred(Inferred(Arc::new(Applied { head, arguments, literal: Some(literal) })))
            }
            (declared, held) if declared.class().is_some() && declared.class() == held.class() => declared,
            (declared, held) if declared == Definition::Unknown || held.class().is_some() => held,
            (declared, held @ (Definition::Outside | Definition::Inferred(_))) => {
                if is_left_open && declared.has_head_of(&held) { held } else { declared }
            }
            (_, held) => held,
        }
    }

    /// Whether two values have the same methods.
    pub(super) fn has_head_of(&self, other: &Definition<'a>) -> bool {
        match (self.head(), other.head()) {
            (Some(Head::Family(_, left)), Some(Head::Family(_, right))) => std::ptr::eq(left, right),
            (Some(Head::Tuple), Some(Head::Tuple)) => true,
            _ if self.class().is_some() => self.class() == other.class(),
            _ => self == other || (self.is_merely_outside() && other.is_merely_outside()),
        }
    }
}

impl<'a> Resolver<'_, 'a> {
    fn force(&mut self, lazy: &Lazy<'a>) -> Definition<'a> {
        match lazy {
            Lazy::Known(known) => {
                known.class().inspect(|class| self.spell_class(*class));
                known.clone()
            }
            Lazy::Written(at, written, substitution) => {
                self.substituting(substitution.clone(), |this| this.value_of_type(*at, written))
            }
            Lazy::Expression(code, substitution) => {
                let value = self.substituting(substitution.clone(), |this| this.aside(|this| this.evaluate(*code)));
                self.force(&Lazy::Known(widened(value)))
            }
            Lazy::Shaped(shape, site) => self.shaped(shape, site),
        }
    }

    fn lazily(&self, at: NodeRef<'a>, types: impl IntoIterator<Item = &'a TypeRef>) -> Vec<Lazy<'a>> {
        types.into_iter().map(|written| Lazy::Written(at, written, self.substitution.clone())).collect()
    }

    /// A value of one of a type's arguments.
    pub(super) fn argument(&mut self, of: &Definition<'a>, position: usize) -> Definition<'a> {
        of.arguments().get(position).map_or(Definition::Unknown, |lazy| self.force(lazy))
    }

    pub(super) fn last_argument(&mut self, of: &Definition<'a>) -> Definition<'a> {
        self.argument(of, of.arguments().len().saturating_sub(1))
    }

    /// What decides whose methods a value has. An optional value or a future counts as what it holds.
    pub fn erased(&mut self, value: Definition<'a>) -> Definition<'a> {
        let Some(head) = value.head() else { return value };
        if let Some(literal) = value.literal() {
            return Definition::Value(literal);
        }
        match head {
            Head::Class(class) => Definition::Instance(class),
            Head::Family(_, Family { wraps: true, .. }) | Head::Intersection => {
                let held = self.unspelled(|this| this.argument(&value, 0));
                if self.out_of_steps() { Definition::Unknown } else { self.erased(held) }
            }
            Head::Family(..) | Head::Opaque(_) | Head::Primitive | Head::Tuple | Head::Generated => Definition::Outside,
            Head::Fields(_) | Head::Function => Definition::Unknown,
        }
    }

    /// A member of a value that has a [`Head`].
    pub(super) fn inferred_member(&mut self, owner: &Definition<'a>, name: &str) -> Option<Definition<'a>> {
        let record = owner.literal().filter(|literal| literal.is(Kind::Record));
        if let Some(entry) = record.and_then(|record| self.entry(record, name)) {
            return Some(entry);
        }
        match owner.head()? {
            Head::Class(class) => self.object_member(owner, class, name),
            Head::Family(data, family) => Some(self.family_member(owner, data, family, name)),
            Head::Opaque(data) => Some(self.opaque_member(owner, data, name)),
            Head::Primitive if self.call.is_none() => Some(owner.clone()),
            Head::Tuple if let Ok(position) = name.parse() => Some(self.argument(owner, position)),
            Head::Primitive | Head::Tuple => Some(self.outside_member(name)),
            Head::Fields(fields) => Some(self.argument(owner, fields.iter().position(|(field, _)| field == name)?)),
            Head::Intersection => owner.arguments().iter().find_map(|part| {
                let part = self.aside(|this| this.force(part));
                Some(self.member(part, name))
                    .filter(|found| !matches!(found, Definition::Unknown | Definition::Outside))
            }),
            Head::Function | Head::Generated => None,
        }
    }

    /// Whether no object or function of the repository can be in a value.
    fn is_plain(&mut self, value: &Definition<'a>) -> bool {
        if self.out_of_steps() {
            return false;
        }
        match (value, value.head()) {
            (Definition::Outside, _) | (_, Some(Head::Primitive | Head::Family(_, Family { closed: true, .. }))) => {
                true
            }
            (Definition::Module { from, spelled, .. }, _) => self.is_outside_module(*from, spelled),
            (&Definition::Value(code), _) => self.is_plain_literal(code),
            // With checked types, a library can hand on only what its callback returns.
            (&Definition::Function(closure), _) if closure.language().data().types().checked => {
                let gives_nothing = function::returns(closure.node).next().is_none();
                gives_nothing || {
                    let result = self.aside(|this| this.returned(closure));
                    self.is_plain(&result)
                }
            }
            (_, Some(Head::Family(..))) if value.arguments().is_empty() => false,
            (_, Some(Head::Family(..) | Head::Opaque(_) | Head::Tuple)) => value.arguments().iter().all(|lazy| {
                let held = self.aside(|this| this.force(lazy));
                self.is_plain(&held)
            }),
            _ => false,
        }
    }

    fn is_plain_literal(&mut self, code: NodeRef<'a>) -> bool {
        let mut is_plain = |part| self.is_plain_expression(code.at(call::value_of(part)));
        match code.kind() {
            _ if is_primitive(code) => true,
            // What starts empty is there to be filled.
            Kind::List => code.size() > 1 && code.children().all(is_plain),
            Kind::Record => code.size() > 2 && ast::Record::of(code.node).entries().all(is_plain),
            Kind::Binary | Kind::Unary | Kind::And => code.children().all(&mut is_plain),
            _ => false,
        }
    }

    fn is_plain_expression(&mut self, code: NodeRef<'a>) -> bool {
        let value = self.aside(|this| this.evaluate(code));
        self.is_plain(&value)
    }
}

/// Whether an expression is a text, a number or a truth value by its form alone.
fn is_primitive(code: NodeRef<'_>) -> bool {
    let is_literal = |kind| matches!(kind, Kind::String | Kind::Template | Kind::Number | Kind::Bool | Kind::Null);
    match code.kind() {
        Kind::Not | Kind::Fits => true,
        Kind::Binary if code.text() == "==" => true,
        Kind::Binary => ast::Binary::of(code).left().is(Kind::String),
        Kind::Other => code.text() == "regex",
        kind => is_literal(kind),
    }
}

/// The type of a value, where the value is only one of those that a place may have.
pub(super) fn widened(value: Definition<'_>) -> Definition<'_> {
    match value {
        Definition::Value(code) if code.is(Kind::Null) => Definition::Unknown,
        Definition::Value(code) if is_primitive(code) => Definition::primitive(),
        Definition::Value(code) if !code.is(Kind::Record) => Definition::Unknown,
        other => other,
    }
}

impl PartialEq for Inferred<'_> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Inferred<'_> {}

impl fmt::Debug for Inferred<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inferred").finish_non_exhaustive()
    }
}
