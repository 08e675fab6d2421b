//! The values of a type that is written in the code.

use smallvec::SmallVec;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, Variable, declarer};
use uphold_syntax::{Extensions, Flags, Kind, Modifiers, TypeRef};

use super::{Head, Substitution};
use crate::View;
use crate::names::resolve::{Definition, Resolver};

impl<'a> View<'a> {
    /// What the dotted path of a type would name if it were written at a node.
    pub fn type_named(&self, at: NodeRef<'a>, path: &str) -> Definition<'a> {
        Resolver::new(self, at).type_named(at, path)
    }
}

impl<'a> Resolver<'_, 'a> {
    /// A value of a declared `Type`.
    pub fn instance_of(&mut self, declared: NodeRef<'a>) -> Definition<'a> {
        match (declared.written_type(), ast::Type::cast(declared).and_then(ast::Type::path)) {
            // A base class may be any expression.
            (Some(TypeRef::Unknown) | None, Some(computed)) => match self.aside(|this| this.resolve(computed)) {
                Definition::Class(class) | Definition::Instance(class) => Definition::Instance(class),
                _ => Definition::Unknown,
            },
            (Some(written), _) => self.value_of_type(declared, written),
            (None, None) => Definition::Unknown,
        }
    }

    /// A value of a type that is written at a node.
    pub fn value_of_type(&mut self, at: NodeRef<'a>, written: &'a TypeRef) -> Definition<'a> {
        if self.out_of_steps() {
            return Definition::Unknown;
        }
        let data = at.language().data().types();
        let inside = self.lazily(at, written.arguments());
        match written {
            TypeRef::Named { path, .. } => {
                let (first, call) = (self.spelled(), self.call.take());
                let value = self.value_of_named(at, path, written);
                self.call = call;
                self.spelled_since(first).iter_mut().for_each(|spelling| spelling.bare = false);
                value
            }
            TypeRef::Primitive | TypeRef::Null => Definition::primitive(),
            TypeRef::Array(_) => self.of_family(data, "[]", inside),
            TypeRef::Map(_) => self.of_family(data, "{}", inside),
            TypeRef::Tuple(_) => Head::Tuple.of(inside),
            TypeRef::Function(_) => Head::Function.of(inside),
            TypeRef::Fields(fields) => Head::Fields(fields).of(self.lazily(at, fields.iter().map(|(_, field)| field))),
            TypeRef::Intersection(parts) => self.value_of_all(at, parts),
            TypeRef::Union(alternatives) => {
                let present = alternatives.iter().filter(|each| **each != TypeRef::Null);
                self.common(present, |this, each| this.value_of_type(at, each))
            }
            TypeRef::Unknown => Definition::Unknown,
        }
    }

    /// A value that has several types. A library's interface among them does not say whose code it runs.
    pub(super) fn value_of_all(&mut self, at: NodeRef<'a>, types: &'a [TypeRef]) -> Definition<'a> {
        let values = types.iter().map(|each| self.value_of_type(at, each));
        let mut telling =
            Vec::from_iter(values.filter(|each| *each != Definition::Unknown && !each.is_merely_outside()));
        match telling.len() {
            0 | 1 => telling.pop().unwrap_or(Definition::Unknown),
            _ => Head::Intersection.of(telling.into_iter().map(super::Lazy::Known)),
        }
    }

    fn value_of_named(&mut self, at: NodeRef<'a>, path: &'a str, written: &'a TypeRef) -> Definition<'a> {
        let data = at.language().data().types();
        let (name, first) = (written.name().unwrap_or(path), self.spelled());
        if let Some(value) = self.type_parameter(at, path.split('.').next().unwrap_or(path)) {
            return if name == path { value } else { Definition::Unknown };
        }
        if data.receiver_types.contains(name) {
            return self.substitution.object().unwrap_or_else(|| self.receiver(at, false));
        }
        let arguments = self.lazily(at, written.arguments());
        let is_outside = match self.type_named(at, path) {
            Definition::Class(class) => {
                let object =
                    if arguments.is_empty() { Definition::Instance(class) } else { Head::Class(class).of(arguments) };
                return self.without_alias(class, object);
            }
            // `Self`, or an alias that is declared as a variable is.
            value @ (Definition::Instance(_) | Definition::Inferred(_)) => return value,
            Definition::Module { from, spelled, .. } => self.is_outside_module(from, &spelled),
            Definition::Outside => true,
            Definition::Unknown => self.is_builtin(at, name),
            _ => return Definition::Unknown,
        };
        let family = data.family(name).filter(|family| !data.checked || family.closed || !arguments.is_empty());
        let is_seen_through =
            !arguments.is_empty() && (data.transparent.contains(name) || family.is_some_and(|it| it.wraps));
        if is_seen_through {
            self.unspell_since(first);
        }
        match family {
            Some(family) => self.applied(data, family, arguments),
            None if is_seen_through => self.force(&arguments[0]),
            None if data.primitives.contains(name) => Definition::primitive(),
            None if !is_outside || data.top.contains(name) || data.transparent.contains(name) => Definition::Unknown,
            None if arguments.is_empty() => Definition::Outside,
            None => Head::Opaque(data).of(arguments),
        }
    }

    /// The type that an alias stands for, unless the alias has methods of its own.
    fn without_alias(&mut self, class: NodeRef<'a>, object: Definition<'a>) -> Definition<'a> {
        let is_extended = || class.classes().any(|each| each.has(Flags::EXTENSION) && each.text() == class.text());
        match class.written_type().filter(|_| class.has_modifier(Modifiers::ALIAS) && !is_extended()) {
            Some(aliased) => self.substituting(Substitution::of(object), |this| this.value_of_type(class, aliased)),
            None => object,
        }
    }

    /// What the dotted path of a type names.
    fn type_named(&mut self, at: NodeRef<'a>, path: &str) -> Definition<'a> {
        let data = at.language().data();
        let mut parts = path.split('.');
        let root = parts.next().unwrap_or(path);
        // In `url *url.URL` the parameter does not hide the package.
        let is_hidden = at.outline.variable_at(root, at.node).is_some_and(is_local_value);
        let first = self.spelled();
        let mut owner = self.name(if is_hidden { at.root() } else { at }, root);
        let may_be_in_full = root != path
            && (data.paths_as_members || data.autoload.is_some() || data.extensions == Extensions::Anywhere);
        if owner == Definition::Unknown && may_be_in_full {
            self.unspell_since(first);
            if data.paths_as_members {
                return self.whole_module(at.file, path);
            }
            owner = self.whole_module(at.file, root);
        }
        parts.fold(owner, |owner, part| {
            self.spelled_since(first).iter_mut().for_each(|spelling| spelling.parts.push(part.into()));
            self.member(owner, part)
        })
    }

    /// Whether a name that nothing in the repository declares is known to be the language's or a library's.
    pub fn is_builtin(&mut self, at: NodeRef<'a>, name: &str) -> bool {
        let data = at.language().data();
        let is_listed = data.types().builtins.contains(name) || data.types().primitives.contains(name);
        // Where macros declare nothing, a name that is not found comes from a package that is imported whole.
        let may_be_imported =
            data.types().checked && data.extensions == Extensions::Nowhere && name.starts_with(char::is_uppercase);
        let is_outside_wildcard = |import: NodeRef<'a>| {
            import.has(Flags::WILDCARD) && !import.has(Flags::INERT) && self.is_outside_module(at.file, import.text())
        };
        let is_known = is_listed || (may_be_imported && at.imports().any(is_outside_wildcard));
        is_known && at.outline.variable_at(name, at.node).is_none() && !self.out_of_steps()
    }

    pub fn spell_class(&mut self, class: NodeRef<'a>) {
        self.spell(false, || SmallVec::from_iter([class.text().into()]));
    }
}

/// Whether a variable is a parameter or a local one, and so no type or module.
fn is_local_value(variable: Variable<'_>) -> bool {
    let declarer = declarer(variable.declaration).filter(|_| variable.declaration.is(Kind::Name));
    let is_value =
        |declarer: uphold_syntax::Node<'_>| !declarer.is(Kind::Import) && !declarer.has_modifier(Modifiers::ALIAS);
    variable.is_local() && declarer.is_some_and(is_value)
}
