//! Single steps of resolution, for the layers that follow values.

use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, ClassMember, call};
use uphold_syntax::{Flags, Kind, Node, TypeRef};

use super::resolve::{Definition, Resolver};
use crate::View;
use crate::operations::values_data;

impl<'a> View<'a> {
    /// A member of something. If `at` is a callee, its call decides between overloads.
    pub(crate) fn member(&self, owner: Definition<'a>, name: &str, at: NodeRef<'a>) -> Definition<'a> {
        Resolver::new(self, at).member(owner, name)
    }

    /// A class's method or field, its own or inherited.
    pub(crate) fn class_member(&self, class: NodeRef<'a>, name: &str, at: NodeRef<'a>) -> Option<NodeRef<'a>> {
        self.method_for(class, name, at)
            .or_else(|| self.lineage(class).into_iter().find_map(|it| self.declared_field(it, name)))
    }

    /// The nearest method of a name, getters included. If `at` is a callee, its call decides between overloads.
    pub(crate) fn method_for(&self, class: NodeRef<'a>, name: &str, at: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let mut methods = self.methods(class, Some(name));
        let is_overloaded = at.language().data().overloading;
        if methods.is_empty() || is_overloaded {
            let inherited = self.lineage(class).into_iter().skip(1).map(|base| self.methods(base, Some(name)));
            let wanted = if is_overloaded { usize::MAX } else { 1 };
            methods.extend(inherited.filter(|methods| !methods.is_empty()).take(wanted).flatten());
        }
        let declared_by_a_macro = || self.macro_item(class.file, Some(class.text()), name);
        Resolver::new(self, at).overload(methods).or_else(|| declared_by_a_macro().filter(|it| it.is(Kind::Function)))
    }

    /// Whether a bare name calls a method of the current object.
    pub(crate) fn is_own_method(&self, name: NodeRef<'a>) -> bool {
        let mut classes = name.ancestors().filter(|each| each.is(Kind::Class));
        name.language().data().implicit_receiver
            && name.is(Kind::Name)
            && call::of_callee(name.node).is_some()
            && classes.any(|class| {
                self.method_for(name.at(class), name.text(), name).is_some_and(|it| !it.has(Flags::STATIC))
            })
    }

    /// The node that declares a field or a nested class in a class's own body.
    pub(crate) fn declared_field(&self, class: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        let parts = if class.has(Flags::PARTIAL) { self.parts_of(class) } else { vec![self.whole_class(class)] };
        parts.into_iter().find_map(|part| {
            self.members_named(part, name).find_map(|member| match member {
                ClassMember::Declared(field) => Some(part.at_id(field)),
                ClassMember::Method(_) => None,
            })
        })
    }

    /// Whether a class has a field of this name where it may also have a method.
    pub(crate) fn has_field(&self, class: NodeRef<'a>, name: &str) -> bool {
        !class.language().data().functions_are_objects
            && self.lineage(class).into_iter().any(|it| self.declared_field(it, name).is_some())
    }

    /// What a declaration, or the target of an assignment, is declared or inferred to be.
    pub(crate) fn written(&self, write: NodeRef<'a>) -> Definition<'a> {
        Resolver::new(self, write).written(write)
    }

    /// A value of a declared `Type`.
    pub(crate) fn instance_of(&self, declared_type: NodeRef<'a>) -> Definition<'a> {
        Resolver::new(self, declared_type).instance_of(declared_type)
    }

    /// The class that a record makes, also where a collection's type stands for its own, as in `[]Hook{{…}}`.
    pub fn class_of_record(&self, record: NodeRef<'a>) -> Option<NodeRef<'a>> {
        match elided_type(record.node) {
            Some(written) => Resolver::new(self, record).value_of_type(record, written).class(),
            None => ast::Record::cast(record)?.type_path().and_then(|_| self.resolve(record).class()),
        }
    }

    /// What is called when a module itself is.
    pub(crate) fn default_export(&self, from: FileId, spelled: &str) -> Option<Definition<'a>> {
        Resolver::new(self, self.module(from).ok()?).default_export(from, spelled)
    }
}

/// The type that a record leaves to the collection around it.
pub(crate) fn elided_type(record: Node<'_>) -> Option<&TypeRef> {
    if !values_data(record).terse_literals || ast::Record::cast(record)?.type_path().is_some() {
        return None;
    }
    match record.ancestors().find(|each| !each.is(Kind::Pair))?.cast_type()? {
        collection @ (TypeRef::Array(_) | TypeRef::Map(_)) if record.cast_type().is_none() => {
            collection.arguments().last()
        }
        _ => None,
    }
}
