//! Finds the methods and fields of classes and objects.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, ClassMember, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Extensions, Flags, Kind, Modifiers, Node};

use super::autoload::is_on_a_class;
use super::member_table::own_methods;
use super::resolve::{Definition, Resolver};
use super::types::Substitution;
use crate::View;

impl<'a> View<'a> {
    /// The repository's classes that a class directly extends or implements.
    pub fn bases(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        Resolver::new(self, class).bases(class)
    }

    /// The method that a class has under a name, its own or inherited.
    pub fn method(&self, class: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        if let Some(Definition::Function(method)) = Resolver::new(self, class).class_member(class, name) {
            Some(method)
        } else {
            None
        }
    }

    /// The methods that a class declares, in its body or in extensions of it. With a name, only those.
    pub fn methods(&self, class: NodeRef<'a>, name: Option<&str>) -> Vec<NodeRef<'a>> {
        let mut methods = Vec::new();
        for part in self.parts_of(class) {
            let method = |member| if let ClassMember::Method(id) = member { Some(part.at_id(id)) } else { None };
            match name {
                Some(name) => methods.extend(self.members_named(part, name).filter_map(method)),
                None => methods.extend(own_methods(part.node).map(|each| part.at(each))),
            }
        }
        if let Some(name) = name
            .filter(|name| methods.is_empty() && !name.starts_with(|first: char| first == '@' || first.is_uppercase()))
        {
            let others = self.reopenings(class, name).into_iter();
            methods.extend(
                others.flat_map(|other| {
                    own_methods(other.node).filter(|it| it.text() == name).map(move |it| other.at(it))
                }),
            );
        }
        if class.language().data().extensions != Extensions::Nowhere && (name.is_none() || methods.is_empty()) {
            let detached = self
                .memo(("detached methods", class.ptr(), name), || self.detached_methods(self.code(class.ptr()), name));
            methods.extend(detached.iter().map(|&place| self.code(place)));
        }
        methods
    }

    fn detached_methods(&self, class: NodeRef<'a>, name: Option<&str>) -> Vec<NodePtr> {
        let declared_in = |file: FileId| -> Vec<NodePtr> {
            if !self.mentions(file, class.text())
                || name.is_some_and(|name| !self.mentions(file, name) || !self.may_declare(file, name))
            {
                return Vec::new();
            }
            let all = self.memo(("detached methods in", class.ptr(), file), || -> Vec<NodePtr> {
                let class = self.code(class.ptr());
                let is_method = |function: &NodeRef<'a>| {
                    function::owner(function.node) == Some(class.text())
                        && !class.contains(function.node)
                        && (file == class.file
                            || Resolver::new(self, *function).name(*function, class.text()) == Definition::Class(class))
                };
                self.module(file).into_iter().flat_map(NodeRef::functions).filter(is_method).map(NodeRef::ptr).collect()
            });
            all.iter().copied().filter(|&method| name.is_none_or(|name| self.code(method).text() == name)).collect()
        };
        let mut found = declared_in(class.file);
        if name.is_none() || found.is_empty() {
            let others: Vec<FileId> = match class.language().data().extensions {
                Extensions::Anywhere => self.files_that_may_extend(class.text()).to_vec(),
                _ => self.program.in_folder(folder_of(class.path)).collect(),
            };
            let is_other =
                |file: &FileId| *file != class.file && self.program.language(*file) == Some(class.language());
            found.extend(others.into_iter().filter(is_other).flat_map(declared_in));
        }
        found
    }
}

impl<'a> Resolver<'_, 'a> {
    pub fn member(&mut self, owner: Definition<'a>, name: &str) -> Definition<'a> {
        let found = match owner {
            Definition::Class(class) | Definition::Instance(class) => self.object_member(&owner, class, name),
            Definition::Inferred(_) => self.inferred_member(&owner, name),
            Definition::Inherited(class) => self.inherited(class, name),
            Definition::Namespace(namespace) => {
                let variable = namespace.outline.variable_at(
                    name,
                    ast::Namespace::cast(namespace.node).map_or(namespace.node, ast::Namespace::body),
                );
                variable.map(|variable| self.variable(namespace.root(), variable))
            }
            Definition::Module { from, spelled, .. } => self.module_member(from, &spelled, name),
            Definition::Value(record) if record.is(Kind::Record) => self.entry(record, name),
            Definition::Value(_) | Definition::Outside => Some(self.outside_member(name)),
            Definition::Unparsed(_) => Some(owner),
            Definition::Function(_) | Definition::Unknown => None,
        };
        found.unwrap_or(Definition::Unknown)
    }

    /// A member of a class or of an object of it, with the type arguments that the object has.
    pub fn object_member(&mut self, owner: &Definition<'a>, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let declared = self.substituting(Substitution::of(owner.clone()), |this| this.class_member(class, name));
        if declared.is_some() || self.call.is_some() {
            return declared;
        }
        let object = if let Definition::Class(class) = *owner { Definition::Instance(class) } else { owner.clone() };
        self.embedded(class, name).or_else(|| self.library_field(&object, name))
    }

    /// A base that is also a field, under the name of its type.
    fn embedded(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let mut bases = ast::Class::of(class).bases().filter(|_| self.data.embeds_bases);
        let base = bases.find(|base| base.written_type().is_some_and(|written| written.name() == Some(name)))?;
        Some(self.instance_of(base))
    }

    pub fn entry(&mut self, record: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let pair = record.children().filter_map(ast::Pair::cast).filter(|pair| pair.key().text() == name).last()?;
        Some(self.evaluate(record.at(pair.value())))
    }

    /// The object or class that `this`, `self` or `super` stands for at a node.
    pub fn receiver(&mut self, at: NodeRef<'a>, inherited: bool) -> Definition<'a> {
        let function_in =
            |entry: Node<'a>| ast::Pair::cast(entry).map(ast::Pair::value).filter(|it| it.is(Kind::Function));
        let holds_method = |record: &Node<'a>| {
            let is_method = |pair: Node<'a>| function_in(pair).is_some_and(|it| !it.text().is_empty());
            record.is(Kind::Record) && record.children().any(|pair| pair.contains(at.node) && is_method(pair))
        };
        let object = || {
            at.ancestors().find(|record| {
                record.is(Kind::Record)
                    && record.children().any(|pair| pair.contains(at.node) && function_in(pair).is_some())
            })
        };
        match at
            .ancestors()
            .find(|each| each.is(Kind::Class) || holds_method(each))
            .or_else(object)
            .map(|owner| at.at(owner))
        {
            Some(record) if record.is(Kind::Record) => Definition::Value(record),
            Some(class) if inherited => Definition::Inherited(self.view.whole_class(class)),
            Some(part) if part.language().data().classes_in_parts => Definition::Instance(self.view.whole_class(part)),
            Some(extension) if extension.has(Flags::EXTENSION) => {
                // The bounds that an `impl` gives its parameters say what the fields are, or in a blanket one what `self` is.
                let has_bounds = extension.type_parameters().iter().any(|it| !it.bounds.is_empty());
                let bounded = has_bounds.then(|| self.aside(|this| this.instance_of(extension)));
                if let Some(object) = bounded.filter(|object| object.class().is_some()) {
                    return object;
                }
                match self.unspelled(|this| this.name(extension, extension.text())) {
                    Definition::Class(class) => Definition::Instance(class),
                    _ => Definition::Instance(extension),
                }
            }
            Some(class) => Definition::Instance(class),
            None => Definition::Unknown,
        }
    }

    pub fn class_member(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        if self.out_of_steps() {
            return None;
        }
        let class = self.view.whole_class(class);
        let field = |this: &mut Self| {
            let field = this.view.declared_field(class, name).or_else(|| this.view.assigned_field(class, name))?;
            if this.call.is_some() && class.has_modifier(Modifiers::RECORD) && !field.is(Kind::Class) {
                return Some(Definition::generated(this.aside(|this| this.field_value(field))));
            }
            Some(this.field_value(field))
        };
        let method = |this: &mut Self| {
            let method = this.overload(this.view.methods(class, Some(name)))?;
            Some(if method.has(Flags::GETTER) { this.returned(method) } else { this.declared(method) })
        };
        let own = if self.call.is_some() {
            method(self).or_else(|| field(self))
        } else {
            field(self).or_else(|| method(self))
        };
        own.or_else(|| self.view.macro_item(class.file, Some(class.text()), name).map(|item| self.written(item)))
            .or_else(|| self.associated_constant(class, name))
            .or_else(|| self.generated_member(class, name))
            .or_else(|| self.autoloaded_member(class, name))
            .or_else(|| self.inherited(class, name))
    }

    /// A constant in one of the extensions that a class has in its own file.
    fn associated_constant(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        if class.language().data().extensions != Extensions::Anywhere || name.contains(char::is_lowercase) {
            return None;
        }
        let extensions = class.classes().filter(|it| it.has(Flags::EXTENSION) && it.text() == class.text());
        let mut constants = extensions.flat_map(|it| ast::Class::of(it).members()).filter_map(ast::Let::cast);
        constants.find(|it| it.target().text() == name).map(|it| self.written(it.target()))
    }

    fn field_value(&mut self, field: NodeRef<'a>) -> Definition<'a> {
        if !field.is(Kind::Member) {
            let declared = self.written(field);
            // What a constructor assigns says more than a declaration with no value, or with an interface.
            let is_vague = declared.is_vague() || declared.class().is_some_and(|class| class.has(Flags::INTERFACE));
            let class = field.ancestors().find(|each| each.is(Kind::Class)).filter(|_| is_vague);
            let assigned = class
                .and_then(|class| self.view.assigned_field(field.at(class), field.text()))
                .map(|target| self.field_value(target));
            return assigned
                .filter(|assigned| !assigned.is_vague() && !assigned.is_merely_outside())
                .unwrap_or(declared);
        }
        self.written(field)
    }

    pub fn overload(&mut self, methods: Vec<NodeRef<'a>>) -> Option<NodeRef<'a>> {
        let (Some(call), [_, _, ..]) = (self.call, &methods[..]) else { return methods.first().copied() };
        methods.into_iter().rev().max_by_key(|method| {
            let same_types = call::bind(call.node, method.node).into_iter().filter(|(argument, parameter)| {
                let declaration = call.outline.variable(*argument).and_then(|variable| variable.declaration.parent());
                declaration.is_some_and(|declaration| ast::type_text(declaration) == ast::type_text(*parameter))
            });
            (
                function::body(method.node).is_some(),
                is_on_a_class(call) == Some(method.has(Flags::STATIC)),
                call::fits(call.node, method.node),
                same_types.count(),
                !method.contains(call.node),
            )
        })
    }

    fn bases(&mut self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let extensions = class.classes();
        let extensions =
            extensions.filter(|each| each.has(Flags::EXTENSION) && each.text() == class.text() && *each != class);
        let parts =
            if class.has(Flags::PARTIAL) { self.view.parts_of(class) } else { vec![self.view.whole_class(class)] };
        let declared = parts.into_iter().chain(extensions).flat_map(|each| ast::Class::of(each).bases());
        let mut bases = Vec::new();
        for written in declared.filter(|base| base.is(Kind::Type)) {
            let own = self.unspelled(|this| this.base(class, written));
            bases.extend(own);
            bases.extend(self.mixed_in(written).into_iter().filter(|base| Some(*base) != own));
        }
        bases.retain(|base| *base != class);
        bases
    }

    fn base(&mut self, class: NodeRef<'a>, written: NodeRef<'a>) -> Option<NodeRef<'a>> {
        match self.instance_of(written).class()? {
            // A class in a module may extend the one of the same name outside it.
            itself if itself == class => match self.autoloaded(class, class.text())? {
                Definition::Class(outer) => Some(outer),
                _ => None,
            },
            base => Some(base),
        }
    }

    fn inherited(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        // Finding a base looks names up in the class, which must not come back here.
        if ast::Class::cast(class).is_some_and(|it| it.bases().next().is_none())
            && !class.has(Flags::PARTIAL)
            && class.language().data().extensions == Extensions::Nowhere
            || self.resolving_bases.contains(&class)
        {
            return None;
        }
        let view = self.view;
        let find = |resolver: &mut Resolver<'_, 'a>| {
            resolver.resolving_bases.push(class);
            let bases = resolver.bases(class);
            resolver.resolving_bases.pop();
            bases
        };
        // Within the search for another class's bases, the answer depends on which look-ups are cut short.
        let bases = if self.resolving_bases.is_empty() && self.exporting.is_empty() {
            let places = view.memo(("bases", class.ptr()), || {
                let found = find(&mut Resolver::new(view, view.code(class.ptr())));
                found.into_iter().map(NodeRef::ptr).collect::<Vec<_>>()
            });
            places.iter().map(|&base| view.code(base)).collect()
        } else {
            find(self)
        };
        bases.into_iter().find_map(|base| self.class_member(base, name))
    }
}
