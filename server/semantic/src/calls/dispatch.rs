//! Which methods a call of one method may run: overrides, and implementations of interfaces.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::hierarchy::whole_words;
use crate::View;
use crate::names::Definition;
use crate::values::Values;
use crate::variables::initializer;

impl<'a> View<'a> {
    /// The methods with a body that an object of a class may have under a name. `at` is the code that selects it.
    pub(crate) fn dispatch(&self, class: NodeRef<'a>, is_exact: bool, name: &str, at: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let own = self.method_for(class, name, at);
        let is_bound = own.is_some_and(|method| method.has(Flags::STATIC) && !class.has(Flags::INTERFACE));
        let has_body = |method: &NodeRef<'a>| function::body(method.node).is_some();
        if is_exact || is_bound {
            return own.into_iter().filter(has_body).collect();
        }
        let implementers = self.implementers(class, name);
        let call = call::of_callee(at.node);
        // A subtype's method with other parameters is an overload.
        let overrides = |method: &NodeRef<'a>| match (own, call) {
            (Some(own), _) if at.language().data().overloading => has_same_parameters(own.node, method.node),
            (_, Some(call)) if !at.language().data().functions_are_objects => call::fits(call, method.node),
            _ => true,
        };
        let others = implementers.iter().map(|&owner| self.code(owner)).filter_map(|owner| match owner.kind() {
            Kind::Class => self.method_for(owner, name, at),
            _ => Some(owner),
        });
        let is_generic = !class.type_parameters().is_empty();
        let takes_its_arguments =
            |method: &NodeRef<'a>| !is_generic || call.is_none_or(|it| self.may_take(at.at(it), *method));
        let mut methods: Vec<NodeRef<'a>> =
            others.filter(has_body).filter(overrides).filter(takes_its_arguments).collect();
        let is_inherited_by_none = is_abstract(class.node) && !methods.is_empty();
        methods.extend(own.filter(|own| has_body(own) && !is_inherited_by_none));
        methods.sort_by_key(|method| method.ptr());
        methods.dedup();
        methods
    }

    /// False where a method is for one class of the repository, and a call passes an unrelated one.
    fn may_take(&self, call: NodeRef<'a>, method: NodeRef<'a>) -> bool {
        let concrete = |it: Definition<'a>| it.class().filter(|class| !class.has(Flags::INTERFACE));
        let differs = |(argument, parameter): (Node<'a>, Node<'a>)| {
            let taken = concrete(self.instance_of(method.at(ast::declared_type(parameter)?)))?;
            let given = concrete(self.resolve(call.at(argument)))?;
            (!self.lineage(given).contains(&taken) && !self.lineage(taken).contains(&given)).then_some(())
        };
        !call.language().data().types().checked
            || call::bind(call.node, method.node).into_iter().find_map(differs).is_none()
    }

    /// What `super` means in a mixin: the method of the bases that follow it in each class which uses it.
    pub(crate) fn next_in_line(&self, mixin: NodeRef<'a>, name: &str, at: NodeRef<'a>) -> Vec<Option<NodeRef<'a>>> {
        let next = |user: NodeRef<'a>| {
            let bases = self.bases(user);
            let position = bases.iter().position(|base| *base == mixin)?;
            Some(bases[position + 1..].iter().find_map(|base| self.method_for(*base, name, at)))
        };
        let is_a_mixin = ast::Class::of(mixin).bases().next().is_none();
        if is_a_mixin { self.subtypes(mixin).into_iter().filter_map(next).collect() } else { Vec::new() }
    }

    /// A method, and each one that a call of it may run in its place.
    pub fn implementations(&self, method: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let (Some(class), Some(name)) = (self.owning_class(method), function::name(method.node)) else {
            return vec![method];
        };
        let mut found = self.dispatch(class, false, name, method);
        if method.language().data().functions_are_objects {
            let classes = self.classes_replacing(class, false, name);
            let fields = classes.iter().filter_map(|&class| self.declared_field(self.code(class), name));
            let values: Values =
                fields.filter_map(|field| initializer(field).value).map(|it| self.values(it)).collect();
            found.extend(Vec::from_iter(values.functions().map(|it| self.code(it)).filter(|it| !found.contains(it))));
        }
        found
    }

    /// The concrete classes whose objects may stand for a class's, and the methods of object literals that may.
    fn implementers(&self, class: NodeRef<'a>, name: &str) -> Arc<Vec<NodePtr>> {
        self.memo(("implementers", class.ptr(), name), || {
            let class = self.code(class.ptr());
            let subtypes = self.subtypes(class);
            let is_concrete = |it: &NodeRef<'a>| !is_abstract(it.node) || self.subtypes(*it).is_empty();
            let mut found: Vec<NodePtr> = subtypes.into_iter().filter(is_concrete).map(NodeRef::ptr).collect();
            if class.has(Flags::INTERFACE) && class.language().data().structural_interfaces {
                found.extend(self.structural_implementers(class, name));
            } else if class.has(Flags::INTERFACE) && class.language().data().overloading {
                found.extend(self.provided_functions(class, name));
            } else if class.language().data().members_by_index && is_abstract(class.node) {
                found.extend(
                    self.methods_named(name, class)
                        .into_iter()
                        .filter(|it| stands_beside(it.node, class.text()))
                        .map(NodeRef::ptr),
                );
            }
            found
        })
    }

    fn structural_implementers(&self, interface: NodeRef<'a>, name: &str) -> Vec<NodePtr> {
        let members = self.lineage(interface).into_iter().flat_map(|each| self.methods(each, None));
        let required: Vec<&str> = members.filter_map(|method| function::name(method.node)).collect();
        let has_all = |class: &NodeRef<'a>| required.iter().all(|name| self.method(*class, name).is_some());
        let mut found = Vec::new();
        let declared = self.method(interface, name);
        for method in self.methods_named(name, interface) {
            if declared.is_some_and(|declared| !self.may_implement(declared, method)) {
                continue;
            }
            if let Some(class) = self.owning_class(method) {
                // A struct that embeds this one gets its method.
                let by_base = self.embedders_in(class.file);
                let embedders = by_base.get(&class.ptr()).into_iter().flatten().map(|&other| self.code(other));
                found.extend([class].into_iter().chain(embedders).filter(has_all).map(NodeRef::ptr));
            } else if let Some(record) = method.ancestors().nth(1).filter(|it| it.is(Kind::Record)) {
                found.extend(has_keys(record, &required).then(|| method.ptr()));
            }
        }
        if interface.language().data().members_by_index {
            found.extend(self.functions_named_in_records(interface, name, &required));
        }
        found
    }

    /// False where a method that only has the name of an interface's could not take that one's arguments.
    fn may_implement(&self, declared: NodeRef<'a>, method: NodeRef<'a>) -> bool {
        let (offered, taken) = (function::parameters(declared.node), function::parameters(method.node));
        let is_open = offered.clone().any(|it| it.has(Flags::REST)) || !function::wrappers(method.node).is_empty();
        let needs_more = taken.clone().filter(|it| !function::is_optional(*it)).count() > offered.clone().count();
        if declared.language().data().functions_are_objects || declared.language().data().members_by_index {
            let is_overloaded =
                || self.owning_class(declared).is_some_and(|it| self.methods(it, Some(declared.text())).len() > 1);
            return is_open || !needs_more || is_overloaded();
        }
        // A type parameter or an alias may stand for a primitive, but nothing that resolves to a class or a library does.
        let is_primitive =
            |parameter: Node<'a>| declared.language().data().types().primitives.contains(ast::type_text(parameter));
        let is_an_object = |parameter: NodeRef<'a>| {
            let held = ast::declared_type(parameter.node).map(|it| self.instance_of(parameter.at(it)));
            matches!(held, Some(Definition::Instance(_) | Definition::Outside))
        };
        let differ = |(left, right): (Node<'a>, Node<'a>)| match (is_primitive(left), is_primitive(right)) {
            (true, false) => is_an_object(method.at(right)),
            (false, true) => is_an_object(declared.at(left)),
            _ => false,
        };
        !offered.zip(taken).any(differ)
    }

    /// The classes of a file, by their bases. A generated file may have thousands.
    fn embedders_in(&self, file: FileId) -> Arc<FxHashMap<NodePtr, Vec<NodePtr>>> {
        self.memo(("embedders", file), || {
            let mut by_base = FxHashMap::<NodePtr, Vec<NodePtr>>::default();
            for class in self.module(file).into_iter().flat_map(NodeRef::classes) {
                self.bases(class).into_iter().for_each(|base| by_base.entry(base.ptr()).or_default().push(class.ptr()));
            }
            by_base
        })
    }

    /// The class whose method a function is, also where it is declared apart from it.
    pub fn owning_class(&self, method: NodeRef<'a>) -> Option<NodeRef<'a>> {
        function::class_of(method.node).map(|class| self.whole_class(method.at(class))).or_else(|| {
            match self.written(method.at(ast::Param::of(function::receiver(method.node)?).target())) {
                Definition::Instance(class) => Some(class),
                _ => None,
            }
        })
    }

    /// The product's methods with a body and this name, that code in the language of `from` could call.
    pub fn methods_named(&self, name: &str, from: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        self.functions_named(name, from).into_iter().filter(|it| function::is_method(it.node)).collect()
    }

    /// The same, with the functions that are no methods.
    pub fn functions_named(&self, name: &str, from: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let key =
            ("functions named", name, from.language(), self.program.has_test_path(from.file).then_some(from.file));
        let found = self.memo(key, || -> Vec<NodePtr> {
            let mut files = self.peers_mentioning(name, from);
            files.retain(|&file| self.may_declare(file, name));
            self.prefetch(&files);
            let functions = files.into_iter().filter_map(|file| self.module(file).ok()).flat_map(NodeRef::functions);
            let is_it = |it: &NodeRef<'a>| function::name(it.node) == Some(name);
            functions.filter(is_it).filter(|it| function::body(it.node).is_some()).map(NodeRef::ptr).collect()
        });
        found.iter().map(|&method| self.code(method)).filter(|it| self.counts_as_product(*it, from)).collect()
    }

    /// Whether a name occurs in a file other than as a method that is called.
    pub(crate) fn may_declare(&self, file: FileId, name: &str) -> bool {
        let Ok(text) = self.text(file).map(|text| text.as_str()) else { return false };
        whole_words(text, name).any(|(before, after)| {
            ![".", "::", "->"].iter().any(|mark| before.ends_with(mark)) || after.starts_with(" =")
        })
    }

    /// The files that mention a name and could work with `from`. Test doubles are no part of the product.
    pub(crate) fn peers_mentioning(&self, name: &str, from: NodeRef<'a>) -> Vec<FileId> {
        let program = self.program;
        let is_peer = |file: &FileId| {
            program.language(*file).is_some_and(|language| language.interoperates_with(from.language()))
                && (*file == from.file || !program.has_test_path(*file))
        };
        self.mentioning(name).iter().copied().filter(is_peer).collect()
    }

    pub(super) fn counts_as_product(&self, code: NodeRef<'a>, from: NodeRef<'a>) -> bool {
        !function::is_test_only(code.node) || function::is_test_only(from.node)
    }
}

pub(super) fn has_keys(record: Node<'_>, keys: &[&str]) -> bool {
    keys.iter().all(|key| record.children().any(|entry| ast::key_text(entry) == Some(*key)))
}

/// Whether a method's object literal is wired to a class, as in `{ provide: Class, useValue: { method() {} } }`.
fn stands_beside(method: Node<'_>, class: &str) -> bool {
    let mut records = method.ancestors().take_while(|it| !it.is(Kind::Class)).filter(|it| it.is(Kind::Record));
    let entries = records.nth(1).into_iter().flat_map(Node::children).filter_map(ast::Pair::cast);
    entries.map(ast::Pair::value).any(|value| value.is(Kind::Name) && value.text() == class)
}

/// Whether no object is of just this class.
fn is_abstract(class: Node<'_>) -> bool {
    class.has(Flags::INTERFACE) || ast::Class::of(class).members().any(is_abstract_method)
}

/// Whether a member is a method that is only there to be overridden.
pub fn is_abstract_method(member: Node<'_>) -> bool {
    let marks = &member.file().language().data().words.abstract_marks;
    let is_mark = |wrapper: Node<'_>| ast::last_name(wrapper).is_some_and(|name| marks.iter().any(|it| it == name));
    member.is(Kind::Function)
        && (function::body(member).is_none() || function::wrappers(member).into_iter().any(is_mark))
}

fn has_same_parameters(left: Node<'_>, right: Node<'_>) -> bool {
    function::parameters(left).count() == function::parameters(right).count()
}
