//! What stands in for a function without overriding it, and which overrides go together.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind, Node, TypeRef};

use super::dispatch::has_keys;
use super::{is_abstract_method, whole_words};
use crate::View;
use crate::names::Definition;
use crate::variables::{fields, initializer};

impl<'a> View<'a> {
    /// The classes that an object may be of, and that assign a value to the name of one of its methods.
    pub(crate) fn classes_replacing(&self, class: NodeRef<'a>, is_exact: bool, name: &str) -> Arc<Vec<NodePtr>> {
        self.memo(("classes replacing", class.ptr(), is_exact, name), || {
            let class = self.code(class.ptr());
            let has_the_method = |class: NodeRef<'a>| !self.methods(class, Some(name)).is_empty();
            // `this.run = this.run.bind(this)` is still that method.
            let is_another = |target: &NodeRef<'a>| {
                initializer(*target).value.is_some_and(|value| value.descendants().all(|part| part.text() != name))
            };
            let replaces = |class: &NodeRef<'a>| {
                let declared = self.declared_field(*class, name).filter(|_| !has_the_method(*class));
                declared.or_else(|| self.assigned_field(*class, name)).filter(is_another).is_some()
            };
            let mut family = self.lineage(class);
            let nearest = family.iter().position(|it| has_the_method(*it));
            family.truncate(nearest.map_or(usize::MAX, |nearest| nearest + 1));
            family.extend(if is_exact { Vec::new() } else { self.subtypes(class) });
            family.into_iter().filter(replaces).map(NodeRef::ptr).collect()
        })
    }

    /// The assignments by which the product replaces a method on a class itself, as in `Base.check = …`.
    pub(crate) fn patches_of(&self, class: NodeRef<'a>, name: &str) -> Vec<ast::Assign<NodeRef<'a>>> {
        if class.text().is_empty() {
            return Vec::new();
        }
        let patches = self.memo(("patches of", class.ptr()), || -> Vec<NodePtr> {
            let class = self.code(class.ptr());
            let may_patch = |file: &FileId| {
                let text = self.text(*file).map_or("", |text| text.as_str());
                whole_words(text, class.text()).any(|(_, after)| starts_with_a_store(after))
            };
            let is_patch = |node: &NodeRef<'a>| {
                let owner =
                    ast::Assign::cast(*node).and_then(|it| ast::Member::cast(it.target())).map(ast::Member::object);
                let owner = owner.map(|it| {
                    ast::Member::cast(it).filter(|it| it.text() == "prototype").map_or(it, ast::Member::object)
                });
                owner.is_some_and(|it| it.text() == class.text() && self.resolve(it) == Definition::Class(class))
            };
            let files = self.peers_mentioning(class.text(), class).into_iter().filter(may_patch);
            let modules = files.filter_map(|file| self.module(file).ok());
            let nodes = modules.flat_map(|module| module.node.descendants().map(move |node| module.at(node)));
            nodes.filter(is_patch).filter(|it| !function::is_test_only(it.node)).map(NodeRef::ptr).collect()
        });
        let patches = patches.iter().map(|&patch| ast::Assign::of(self.code(patch)));
        patches.filter(|patch| patch.target().text() == name).collect()
    }

    /// The functions that are registered with a generic one, which runs them by the type of its argument.
    pub(super) fn registered_with(&self, generic: NodeRef<'a>) -> Vec<NodePtr> {
        let (marks, name) = (&generic.language().data().implicit.dispatch_marks, generic.text());
        let is_mark = |it: Node<'a>| marks.iter().any(|mark| mark == it.text());
        if marks.is_empty() || !decorator_names(generic.node).any(is_mark) {
            return Vec::new();
        }
        let registers = |it: Node<'a>| ast::Member::cast(it).is_some_and(|it| it.object().text() == name);
        let modules = self.peers_mentioning(name, generic).into_iter().filter_map(|file| self.module(file).ok());
        let functions = modules.flat_map(NodeRef::functions);
        functions.filter(|it| decorator_names(it.node).any(registers)).map(NodeRef::ptr).collect()
    }

    /// The functions that records with an interface's members name for one of them, as in `{ settle }`.
    pub(super) fn functions_named_in_records(
        &self,
        interface: NodeRef<'a>,
        key: &str,
        methods: &[&str],
    ) -> Vec<NodePtr> {
        let has_function_type = |field: NodeRef<'a>| {
            matches!(initializer(field).declared_type.and_then(|it| it.written_type()), Some(TypeRef::Function(_)))
        };
        if !methods.contains(&key) && !self.field(interface, key).is_some_and(has_function_type) {
            return Vec::new();
        }
        let is_required = |field: &NodeRef<'a>| !field.parent().is_some_and(|it| it.has(Flags::OPTIONAL));
        let fields = fields(interface).filter(is_required).map(|field| field.node.text());
        let required = Vec::from_iter(fields.chain(methods.iter().copied()));
        let fits = |record: Node<'a>| has_keys(record, &required) || record.children().any(|it| it.is(Kind::Spread));
        let entries = self.entries_that_name_a_value(key, interface).into_iter();
        let entries = entries.filter(|entry| entry.parent().is_some_and(fits));
        entries.filter_map(|entry| self.declared_function(entry.value())).collect()
    }

    fn entries_that_name_a_value(&self, key: &str, from: NodeRef<'a>) -> Vec<ast::Pair<NodeRef<'a>>> {
        let in_file = |file: FileId| {
            let entries = self.memo(("entries that name a value", file), || {
                let mut by_key = FxHashMap::<SmolStr, Vec<NodePtr>>::default();
                for entry in self.module(file).into_iter().flat_map(named_entries) {
                    by_key.entry(entry.key().text().into()).or_default().push(entry.ptr());
                }
                by_key
            });
            entries.get(key).cloned().unwrap_or_default()
        };
        let files = self.peers_mentioning(key, from).into_iter().filter(|&file| self.may_declare(file, key));
        files.flat_map(in_file).map(|entry| ast::Pair::of(self.code(entry))).collect()
    }

    /// The functions that annotated factories, such as those of beans, return for an interface with one method.
    pub(super) fn provided_functions(&self, interface: NodeRef<'a>, name: &str) -> Vec<NodePtr> {
        let mut methods = ast::Class::of(interface.node).members().filter(|it| is_abstract_method(*it));
        if methods.next().is_none_or(|only| only.text() != name) || methods.next().is_some() {
            return Vec::new();
        }
        let may_provide = |file: &FileId| {
            let text = self.text(*file).map_or("", |text| text.as_str());
            let is_annotated = |before: &str| before.rsplit(['{', '}', ';']).next().is_some_and(|it| it.contains('@'));
            (text.contains("->") || text.contains("::"))
                && whole_words(text, interface.text()).any(|(before, _)| is_annotated(before))
        };
        let files = self.peers_mentioning(interface.text(), interface).into_iter().filter(may_provide);
        let factories = files.filter_map(|file| self.module(file).ok()).flat_map(NodeRef::functions);
        let factories = factories.filter(|it| provided_type(it.node) == Some(interface.text()));
        let results = factories.flat_map(|it| function::results(it.node).map(move |result| it.at(result)));
        results.filter_map(|result| self.declared_function(result)).collect()
    }

    /// The function that some code is or names. Following values would ask for implementations again.
    fn declared_function(&self, code: NodeRef<'a>) -> Option<NodePtr> {
        if let Definition::Function(function) = self.resolve(code) { Some(function.ptr()) } else { None }
    }

    /// Whether one object can have both of two methods. One that overrides the first may have to override the second.
    pub fn may_share_an_object(&self, first: NodePtr, second: NodePtr) -> bool {
        *self.memo(("may share an object", first, second), || {
            let methods = [self.code(first), self.code(second)];
            let [Some(left), Some(right)] = methods.map(|method| self.owning_class(method)) else { return true };
            let own = |class: NodeRef<'a>, method: NodeRef<'a>| {
                function::name(method.node).and_then(|name| self.method_for(class, name, method))
            };
            // Overloads are told apart only at a call.
            let has = |class, method: NodeRef<'a>| {
                own(class, method).is_some_and(|it| self.owning_class(it) == self.owning_class(method))
            };
            let mut family = [left, right].into_iter().flat_map(|it| [it].into_iter().chain(self.subtypes(it)));
            // Where types embed each other, a third may get one method from each.
            let is_family_known = left.language().data().subclasses
                || (own(left, methods[1]).is_some() && own(right, methods[0]).is_some());
            !is_family_known || family.any(|class| methods.iter().all(|method| has(class, *method)))
        })
    }
}

/// Whether some text goes on as `.member = …` does.
fn starts_with_a_store(text: &str) -> bool {
    let rest = text.trim_start_matches(|each: char| each.is_alphanumeric() || matches!(each, '.' | '_'));
    text.starts_with('.') && rest.starts_with(" = ")
}

fn named_entries(module: NodeRef<'_>) -> impl Iterator<Item = ast::Pair<NodeRef<'_>>> {
    let entries = module.node.descendants().filter_map(move |node| ast::Pair::cast(module.at(node)));
    let is_in_a_record = |entry: &ast::Pair<NodeRef<'_>>| entry.parent().is_some_and(|it| it.is(Kind::Record));
    entries.filter(|it| it.value().is(Kind::Name) && !it.value().has(Flags::BINDS)).filter(is_in_a_record)
}

/// The name of an annotated function's result type, if it returns a function for that.
pub fn provided_type(factory: Node<'_>) -> Option<&str> {
    let declared = decorator_names(factory).next().and(ast::declared_type(factory))?;
    let returns_a_function = function::results(factory).any(|it| it.is(Kind::Function) || it.has(Flags::PATH));
    declared.written_type()?.name().filter(|_| returns_a_function)
}

/// The name or member that each decorator of a function or class is, or calls.
pub fn decorator_names(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let decorators = ast::Decorated::cast(declaration).into_iter().flat_map(ast::Decorated::decorators);
    let expressions = decorators.filter_map(ast::Decorator::cast).map(ast::Decorator::expression);
    expressions.map(|it| if it.is(Kind::Call) { ast::call::callee(it) } else { it })
}
