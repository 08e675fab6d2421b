//! What a change alters by giving it another function or object to call.

use rustc_hash::FxHashSet;
use uphold_db::{FileId, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::calls::decorator_names;
use uphold_semantic::names::{Callee, Definition};
use uphold_semantic::operations::{Operation, operation, values_data};
use uphold_semantic::values::Value;
use uphold_semantic::variables::{fields, initializer};
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::{Flags, Kind, Meaning, Node, TypeRef};

use super::declarations::Altered;

/// The functions, fields and tables that a file wires up, where its `other` version does not.
pub(super) fn rewired(view: &View<'_>, file: FileId, other: (&View<'_>, Option<FileId>)) -> Vec<Altered> {
    let Ok(module) = view.module(file) else { return Vec::new() };
    let can_wire = |node: &Node<'_>| matches!(node.kind(), Kind::Call | Kind::Assign | Kind::Record);
    let other_module = other.1.and_then(|file| other.0.module(file).ok());
    let nodes = other_module.into_iter().flat_map(|module| module.descendants());
    let kept: FxHashSet<u64> = nodes.filter(can_wire).map(Node::fingerprint).collect();
    let differing = module.descendants().filter(can_wire).filter(|node| !kept.contains(&node.fingerprint()));
    let is_product = |node: &Node<'_>| !view.program.has_test_path(file) && !ast::function::is_test_only(*node);
    let mut altered = Vec::from_iter(differing.filter(is_product).flat_map(|node| wired_by(view, module.at(node))));
    let decorated_before: FxHashSet<_> = other_module.into_iter().flat_map(decorations).map(|(key, _)| key).collect();
    let added = decorations(module).filter(|(key, name)| !decorated_before.contains(key) && is_product(&name.node));
    altered.extend(added.flat_map(|(_, name)| wired_by_decorator(view, name)));
    altered
}

/// The name of each decorator in a file, with a key for it and what it decorates.
fn decorations(module: NodeRef<'_>) -> impl Iterator<Item = (u64, NodeRef<'_>)> {
    module.functions().chain(module.classes()).flat_map(move |declaration| {
        let key = move |name: Node<'_>| hash_of((declaration.text(), name.parent().map(Node::fingerprint)));
        decorator_names(declaration.node).map(move |name| (key(name), module.at(name)))
    })
}

/// The tables that a decorator puts a function or class into, or the generic function that it is registered with.
fn wired_by_decorator<'a>(view: &View<'a>, name: NodeRef<'a>) -> Vec<Altered> {
    let object = ast::Member::cast(name).map(|it| view.resolve(it.object()));
    match (object, view.callable(name)) {
        (Some(Definition::Function(generic)), _) => Altered::with(generic),
        (_, Callee::Function(decorator)) => tables_filled_by(decorator),
        _ => Vec::new(),
    }
}

/// The shared tables and the fields of structs in which a function, or a closure of it, stores one of its parameters.
fn tables_filled_by(function: NodeRef<'_>) -> Vec<Altered> {
    let is_parameter = |value: Node<'_>| {
        value.is(Kind::Name) && function.outline.variable(value).is_some_and(|it| it.parameter().is_some())
    };
    let table = |store: Node<'_>| match (assignment(store), call::known(store)) {
        (Some((target, value)), _) if value.descendants().any(is_parameter) => {
            let appends = matches!(operation(value), Some((Operation::Extends, _)));
            shared_name(function, ast::Index::cast(target).map(ast::Index::object).or(appends.then_some(target))?)
        }
        (_, Some((Meaning::Appends, table))) if call::arguments(store).any(is_parameter) => {
            shared_name(function, table)
        }
        _ => {
            let field = ast::Pair::cast(store)
                .filter(|it| is_parameter(it.value()) && !function.language().data().subclasses)?;
            let has_type = ast::Record::cast(store.parent()?)?.type_path().is_some();
            has_type.then(|| Altered::name(field.key().text()))
        }
    };
    function.descendants().filter_map(table).collect()
}

fn shared_name(at: NodeRef<'_>, container: Node<'_>) -> Option<Altered> {
    let is_local = container.is(Kind::Name) && at.outline.variable(container).is_some_and(|it| it.is_local());
    ast::last_name(container).filter(|_| !is_local).map(Altered::name)
}

/// Whether a statement names a function or makes an object, which other code may come to call.
pub fn makes_code<'a>(view: &View<'a>, statement: NodeRef<'a>) -> bool {
    let is_value = |node: &Node<'a>| {
        matches!(node.kind(), Kind::Name | Kind::Member | Kind::Call | Kind::Record)
            && !node.has(Flags::BINDS)
            && !node.parent().is_some_and(|it| matches!(it.kind(), Kind::Member | Kind::Type))
            && call::of_callee(*node).is_none()
    };
    statement.descendants().filter(is_value).any(|node| is_code(view, statement.at(node)))
}

fn is_code<'a>(view: &View<'a>, value: NodeRef<'a>) -> bool {
    let data = value.language().data();
    view.values(value).iter().any(|held| match *held {
        Value::Function(_) | Value::Class(_) => true,
        // With declared types, an object can stand for another only through a base.
        Value::Object { class, is_exact: true } => {
            data.structural_interfaces || view.lineage(view.code(class)).len() > 1
        }
        _ => false,
    })
}

fn is_of_a_package(value: NodeRef<'_>) -> bool {
    value.is(Kind::Member) && value.outline.is_imported(ast::root_of(value.node).text())
}

/// Whether a field or a variable is declared with the type of a function.
fn holds_a_function(declaration: Option<NodeRef<'_>>) -> bool {
    let declared = declaration.and_then(|it| initializer(it).declared_type);
    matches!(declared.and_then(|it| it.node.written_type()), Some(TypeRef::Function(_)))
}

fn wired_by<'a>(view: &View<'a>, code: NodeRef<'a>) -> Vec<Altered> {
    let is_code = |value: Node<'a>| is_code(view, code.at(call::value_of(value)));
    if let Some((target, value)) = assignment(code.node) {
        let container = ast::Index::cast(target).map_or(target, ast::Index::object);
        let wires = |_: &Altered| {
            is_code(value) || (is_of_a_package(code.at(value)) && holds_a_function(view.declaration(code.at(target))))
        };
        return shared_name(code, container).filter(wires).into_iter().collect();
    }
    if let Some(record) = ast::Record::cast(code.node) {
        let has_fields = record.type_path().is_some() || values_data(code.node).terse_literals;
        let is_outside_code = |entry: Node<'a>| {
            let field = || view.field(view.class_of_record(code)?, ast::key_text(entry)?);
            is_of_a_package(code.at(call::value_of(entry))) && holds_a_function(field())
        };
        let wired = record.entries().enumerate().filter(|(_, it)| has_fields && (is_code(*it) || is_outside_code(*it)));
        let by_position = |position| Some(fields(view.class_of_record(code)?).nth(position)?.node.text());
        return wired.filter_map(|(at, it)| ast::key_text(it).or_else(|| by_position(at))).map(Altered::name).collect();
    }
    match call::known(code.node) {
        _ if !code.is(Kind::Call) || !call::arguments(code.node).any(is_code) => Vec::new(),
        Some((Meaning::Appends, container)) => shared_name(code, container).into_iter().collect(),
        _ => {
            let targets = view.targets(code).functions.into_iter().map(|target| view.code(target));
            targets.flat_map(|target| [Altered::with(target), tables_filled_by(target)]).flatten().collect()
        }
    }
}
