//! What lists, records and tables hold.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node, NodeId};

use super::{Evaluator, Value, Values};
use crate::View;
use crate::names::elided_type;
use crate::operations::{Operation, operation};
use crate::variables::always_runs_before;

/// Which entries are meant. A position is its number.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Key {
    Name(SmolStr),
    Any,
}

impl Key {
    fn admits(&self, other: &Key) -> bool {
        *self == Key::Any || *other == Key::Any || self == other
    }
}

/// A file's writes into objects and collections.
#[derive(Default)]
pub(super) struct Stores {
    /// Assignments to an entry, and calls that add one, by the last name of the container.
    pub into: FxHashMap<SmolStr, Vec<NodeId>>,
    /// The assignments to a member and the `Pair`s that give one a value, by the member's name.
    pub of_member: FxHashMap<SmolStr, Vec<NodeId>>,
}

impl View<'_> {
    /// Whether a file gives a value to a member of this name, of any object.
    pub(crate) fn assigns_member(&self, file: FileId, name: &str) -> bool {
        self.stores(file).of_member.contains_key(name)
    }

    pub(super) fn stores(&self, file: FileId) -> Arc<Stores> {
        self.memo(("stores", file), || {
            let mut stores = Stores::default();
            for node in self.module(file).into_iter().flat_map(|module| module.descendants()) {
                if let Some(name) = container_of(node).and_then(ast::last_name) {
                    stores.into.entry(name.into()).or_default().push(node.id());
                }
                if let Some(name) = stored_member(node) {
                    stores.of_member.entry(name.into()).or_default().push(node.id());
                }
            }
            stores
        })
    }
}

/// What an assignment or a call stores into.
fn container_of(store: Node<'_>) -> Option<Node<'_>> {
    match store.kind() {
        Kind::Assign => ast::Selection::cast(ast::Assign::of(store).target()).map(ast::Selection::object),
        Kind::Call => call::known(store).filter(|(meaning, _)| *meaning == Meaning::Appends).map(|(_, it)| it),
        _ => None,
    }
}

fn stored_member(store: Node<'_>) -> Option<&str> {
    match store.kind() {
        Kind::Assign if store.file().language().data().implicit_receiver => {
            ast::last_name(ast::Assign::of(store).target())
        }
        Kind::Assign => ast::member(ast::Assign::of(store).target()).map(|(_, name)| name),
        Kind::Pair => {
            let whole = ast::Applied::cast(store.parent()?)?;
            let names_a_type = whole.head().present().is_some() || elided_type(*whole).is_some();
            let key = ast::Pair::of(store).key();
            (names_a_type && key.is(Kind::String)).then(|| key.text())
        }
        _ => None,
    }
}

impl<'a> Evaluator<'_, 'a> {
    /// The keys that an index may be.
    pub(super) fn keys(&mut self, index: NodeRef<'a>) -> Vec<Key> {
        let values = self.evaluate(index);
        let values = self.without_parameters(values);
        let key = |value: &Value| match value {
            Value::Literal(literal) => Some(key_of(self.view.code(*literal).node)).filter(|key| *key != Key::Any),
            _ => None,
        };
        let keys: Option<Vec<Key>> = values.iter().map(key).collect();
        keys.filter(|keys| !keys.is_empty()).unwrap_or_else(|| vec![Key::Any])
    }

    /// What `container[key]` holds at a node: its first entries, and those that are stored later.
    pub(super) fn look_up(&mut self, container: NodeRef<'a>, owners: Values, key: &Key, at: NodeRef<'a>) -> Values {
        let stores = self.stores_into(container);
        let overwrites = |store: &NodeRef<'a>| {
            *key != Key::Any
                && replaces_entry(store.node, key)
                && store.file == at.file
                && store.end() <= at.id()
                && function::enclosing(store.node) == function::enclosing(at.node)
                && always_runs_before(store.node, at.node)
        };
        let last = stores.iter().rposition(overwrites);
        let mut values = if last.is_some() { Values::default() } else { self.entries(owners, key, at) };
        for store in &stores[last.unwrap_or_default()..] {
            if key.admits(&stored_key(store.node)) {
                values.add(self.stored(*store, key));
            }
        }
        values
    }

    /// The writes into the variable or field that an expression names, in any file that can see it.
    fn stores_into(&self, container: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let Some(name) = ast::last_name(container.node) else { return Vec::new() };
        let variable = container.variable();
        let is_shared = container.outline.variable(ast::root_of(container.node)).is_some_and(|root| !root.is_local());
        let files = if is_shared { self.files_to_search(name, container) } else { None };
        let in_file = |file: FileId| {
            let ids = self.view.stores(file).into.get(name).cloned().unwrap_or_default();
            self.view
                .module(file)
                .into_iter()
                .flat_map(move |module| Vec::from_iter(ids.iter().map(|&id| module.at_id(id))))
        };
        let is_same = |store: &NodeRef<'a>| {
            let other = container_of(store.node).filter(|other| other.is(Kind::Name));
            let other_variable = other.and_then(|other| store.outline.variable(other));
            match store.file == container.file {
                true => other_variable == variable,
                false => other_variable.is_none_or(|it| {
                    store.outline.is_imported(name)
                        || self.view.declaration(container) == Some(store.at(it.declaration))
                }),
            }
        };
        files.unwrap_or_else(|| vec![container.file]).into_iter().flat_map(in_file).filter(is_same).collect()
    }

    fn stored(&mut self, store: NodeRef<'a>, key: &Key) -> Values {
        let value = assignment(store.node).map(|(_, value)| value).or(call::arguments(store.node).last());
        let values = self.union(store, value.map(call::value_of));
        // `update` and `extend` are given a collection, and `append` an item.
        let is_collection = |value: &Value| matches!(value, Value::Literal(_) | Value::Holder(_));
        let merges = store.is(Kind::Call) && values.iter().any(is_collection);
        if merges { self.entries(values, key, store) } else { values }
    }

    /// The entries that some collections started with.
    pub(super) fn entries(&mut self, owners: Values, key: &Key, at: NodeRef<'a>) -> Values {
        let owners = self.without_parameters(owners);
        let held_origins = owners.iter().any(|owner| matches!(owner, Value::Holder(_))).then(|| owners.origins.clone());
        let mut entries: Values = owners.iter().map(|owner| self.entries_of(owner, key, at)).collect();
        held_origins.into_iter().flatten().for_each(|origin| entries.add_origin(origin));
        entries
    }

    fn entries_of(&mut self, owner: &Value, key: &Key, at: NodeRef<'a>) -> Values {
        match (owner, key) {
            (Value::Literal(literal), _) => self.entries_of_literal(self.view.code(*literal), key),
            (Value::Holder(items), _) => items.iter().cloned().map(Values::from).collect(),
            (Value::Outside, _) => Value::Unknown.into(),
            _ if !at.language().data().members_by_index => Value::Unknown.into(),
            (_, Key::Name(name)) => self.member(owner.clone(), name, at),
            (_, Key::Any) => self.any_member(owner, at),
        }
    }

    fn entries_of_literal(&mut self, literal: NodeRef<'a>, key: &Key) -> Values {
        if !matches!(literal.kind(), Kind::List | Kind::Record) {
            return Value::Outside.into();
        }
        let (mut values, mut has_spread) = (Values::default(), false);
        for (position, entry) in literal.children().skip(usize::from(literal.is(Kind::Record))).enumerate() {
            let own = match entry.kind() {
                Kind::Pair => key_of(ast::Pair::of(entry).key()),
                _ if has_spread => Key::Any,
                _ => Key::Name(position.to_string().into()),
            };
            if entry.is(Kind::Spread) {
                has_spread = true;
                let spread = self.evaluate(literal.at(ast::Spread::of(entry).value()));
                values.add(self.entries(spread, if literal.is(Kind::List) { &Key::Any } else { key }, literal));
            } else if key.admits(&own) {
                if *key != Key::Any && own == *key {
                    values = Values::default();
                }
                values.add(self.evaluate(literal.at(call::value_of(entry))));
            }
        }
        values
    }

    /// What a loop over an expression gets.
    pub(super) fn items(&mut self, iterable: NodeRef<'a>) -> Values {
        let owners = self.evaluate(iterable);
        let owners = self.without_parameters(owners);
        let is_object = |owner: &Value| matches!(owner, Value::Object { .. });
        if !owners.iter().any(is_object) {
            return self.look_up(iterable, owners, &Key::Any, iterable);
        }
        // The last step of the protocol gives the items, unless a step is a generator.
        let names = &iterable.language().data().implicit.iterate;
        let methods: Vec<_> = self.methods_among(&owners, names, iterable);
        let results = methods.into_iter().map(|method| self.returned(self.view.code(method))).collect::<Values>();
        results.replace(|result| match result {
            Value::Holder(items) => items.into_iter().map(Values::from).collect(),
            other => other.into(),
        })
    }

    /// The functions that a value is or holds, for code that is given all of it.
    pub fn functions_within(&mut self, values: &Values, admits: &dyn Fn(&str) -> bool) -> Values {
        let mut found: Values = values.functions().map(|function| Value::Function(function).into()).collect();
        for value in values.iter() {
            let Value::Literal(literal) = value else { continue };
            let literal = self.view.code(*literal);
            let is_part =
                |node: &Node<'a>| matches!(node.kind(), Kind::List | Kind::Record | Kind::Pair | Kind::Spread);
            let is_wanted = |node: &Node<'a>| {
                let key = node.parent().and_then(ast::key_text);
                matches!(node.kind(), Kind::Name | Kind::Member | Kind::Function)
                    && !node.has(Flags::BINDS)
                    && key.is_none_or(admits)
            };
            let leaves = literal.descendants_until(|node| !is_part(&node)).filter(is_wanted);
            self.union(literal, leaves).functions().for_each(|function| found.push(Value::Function(function)));
        }
        found
    }
}

fn key_of(key: Node<'_>) -> Key {
    if matches!(key.kind(), Kind::String | Kind::Number) { Key::Name(key.text().into()) } else { Key::Any }
}

/// Whether a store surely puts something under a key: by an assignment, or by merging in a record that has it.
fn replaces_entry(store: Node<'_>, key: &Key) -> bool {
    let Some(merge) = ast::Call::cast(store) else { return stored_key(store) == *key };
    let entries = merge.argument(0).and_then(ast::Record::cast).into_iter().flat_map(ast::Record::entries);
    let has_key = entries.filter_map(ast::Pair::cast).any(|entry| key_of(entry.key()) == *key);
    has_key && matches!(operation(store), Some((Operation::Merges, _)))
}

fn stored_key(store: Node<'_>) -> Key {
    match ast::Assign::cast(store).map(ast::Assign::target) {
        Some(target) => {
            ast::Index::cast(target).map_or_else(|| Key::Name(target.text().into()), |it| key_of(it.index()))
        }
        None if call::arguments(store).count() == 2 && call::argument(store, 0).is(Kind::String) => {
            key_of(call::argument(store, 0))
        }
        None => Key::Any,
    }
}
