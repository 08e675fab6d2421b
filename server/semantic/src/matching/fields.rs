//! What a record's fields hold where it is used: after its spreads, and after what is done to its variable.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Modifiers, Node};

use super::sources::Sources;
use super::unify::{Unifier, initial_value};
use crate::behaviour::errors::uses;
use crate::names::Definition;
use crate::operations::{Operation, operation, values_data};
use crate::variables::{always_runs_before, fields, initializer};

/// One of the things that make a record what it is, in their order.
#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    /// A `Pair`, a `Spread` or a positional value of a literal or a call.
    Written(NodeRef<'a>),
    Store {
        key: &'a str,
        value: NodeRef<'a>,
        is_certain: bool,
    },
    /// The fields of this value are copied over those so far.
    Merge(NodeRef<'a>),
    /// This field, or any, may be gone or hold anything.
    Loss(Option<&'a str>),
}

impl<'a> Entry<'a> {
    pub fn key(self) -> Option<&'a str> {
        match self {
            Entry::Written(entry) => ast::Pair::cast(entry.node).map(|pair| pair.key().text()),
            Entry::Store { key, .. } => Some(key),
            _ => None,
        }
    }

    pub fn written(self) -> Option<NodeRef<'a>> {
        if let Entry::Written(entry) = self { Some(entry) } else { None }
    }
}

impl<'a> Unifier<'_, 'a> {
    /// The values that a field can hold. For a match that must be sure, `None` unless it holds one of them.
    pub(super) fn values_of_field(&self, entries: &[Entry<'a>], name: &str) -> Option<Vec<NodeRef<'a>>> {
        let (values, is_set) = self.candidates(entries, name)?;
        (is_set || (!self.is_sure && !values.is_empty())).then_some(values)
    }

    /// Also whether the field is surely there.
    fn candidates(&self, entries: &[Entry<'a>], name: &str) -> Option<(Vec<NodeRef<'a>>, bool)> {
        let mut values = Vec::new();
        for &entry in entries.iter().rev() {
            let offered = match entry {
                Entry::Written(pair) if entry.key() == Some(name) => {
                    values.push(ast::Pair::of(pair).value());
                    return Some((values, true));
                }
                Entry::Store { key, value, is_certain } if key == name => {
                    values.push(value);
                    if is_certain {
                        return Some((values, true));
                    }
                    continue;
                }
                Entry::Written(spread) if overrides(spread) => self.offered(ast::Spread::of(spread).value(), name),
                Entry::Merge(other) => self.offered(other, name),
                Entry::Loss(key) if key.is_none_or(|key| key == name) => None,
                _ => continue,
            };
            values.extend(if self.is_sure { offered? } else { offered.unwrap_or_default() });
        }
        Some((values, false))
    }

    /// The values that a spread may give a field. `None` if they are not all known.
    pub(super) fn offered(&self, spread: NodeRef<'a>, name: &str) -> Option<Vec<NodeRef<'a>>> {
        let spread = spread.at(peel(spread.node));
        let Sources { values, passed } = match spread.kind() {
            Kind::Null | Kind::Bool => return Some(Vec::new()),
            Kind::Name if is_rest_without(spread, name) => return Some(Vec::new()),
            Kind::Record => return self.candidates(&self.entries_of(spread)?, name).map(|(values, _)| values),
            Kind::And => Sources::of([ast::Binary::of(spread).right()])?,
            Kind::Or => Sources::of(spread.children().map(|side| spread.at(side)))?,
            _ => self.sources(spread)?,
        };
        let offered = |inner: &Unifier<'_, 'a>| {
            values.iter().map(|&value| inner.offered(value, name)).collect::<Option<Vec<_>>>()
        };
        Some(self.within(spread, &passed, offered)??.concat())
    }

    /// The entries of a literal or a call, with those of each literal that is spread in it. A spread that can be
    /// several literals gives as many lists.
    pub(super) fn entry_lists(&self, code: NodeRef<'a>) -> Vec<Vec<Entry<'a>>> {
        const MAX_LISTS: usize = 8;
        let mut lists = vec![Vec::new()];
        let mut parts = Vec::from_iter(self.bound_keywords(code).into_iter().map(|it| (it, false)).chain(parts(code)));
        if code.is(Kind::Record)
            && parts.iter().any(|(it, _)| it.is(Kind::Spread))
            && values_data(code.node).spread_fills_gaps
        {
            parts.sort_by_key(|(entry, _)| !entry.is(Kind::Spread));
        }
        for (entry, is_merged) in parts {
            let spread = if is_merged { Some(entry) } else { ast::Spread::cast(entry).map(ast::Spread::value) };
            let inner =
                spread.and_then(|value| self.literals_of(value)).filter(|it| it.len() * lists.len() <= MAX_LISTS);
            let inner = inner
                .unwrap_or_else(|| vec![vec![if is_merged { Entry::Merge(entry) } else { Entry::Written(entry) }]]);
            lists = lists.iter().flat_map(|list| inner.iter().map(move |more| [&list[..], more].concat())).collect();
        }
        let changes = self.changes(code);
        lists.iter_mut().for_each(|list| list.extend(&changes));
        lists
    }

    /// The keyword arguments that a call's callee already has, because `partial` has made it.
    fn bound_keywords(&self, code: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let callee = ast::Call::cast(code).map(ast::Call::callee).filter(|it| it.is(Kind::Name));
        let binder = callee.and_then(|it| initial_value(self.view, it));
        let binder = binder.filter(|it| call::meaning(it.node) == Some(Meaning::Binds)).and_then(ast::Call::cast);
        binder.into_iter().flat_map(ast::Call::arguments).filter(|it| it.is(Kind::Pair)).collect()
    }

    /// The fields of an object whose class does nothing with its arguments but to keep them, as a record does.
    pub(super) fn entries_of_object(&self, made: NodeRef<'a>) -> Option<Vec<Entry<'a>>> {
        let callee = ast::Call::cast(made)?.callee();
        let Definition::Class(class) = call::makes_an_object(made.node).then(|| self.view.resolve(callee))? else {
            return None;
        };
        let is_plain = (class.has_modifier(Modifiers::RECORD) || class.language().data().functions_are_objects)
            && self.view.constructor(class, None).is_none()
            && self.view.lineage(class).len() == 1;
        if !is_plain {
            return None;
        }
        let is_of_each_object = |field: &NodeRef<'a>| !field.parent().is_some_and(|it| it.has(Flags::STATIC));
        let mut positions = fields(class).filter(is_of_each_object);
        let store = |key, value| Entry::Store { key, value, is_certain: true };
        let defaults = fields(class).filter_map(|it| Some(store(it.node.text(), initializer(it).value?)));
        let mut entries = Vec::from_iter(defaults);
        for argument in ast::Call::of(made).arguments() {
            entries.push(match argument.kind() {
                Kind::Pair => Entry::Written(argument),
                Kind::Spread => return None,
                _ => store(positions.next()?.node.text(), argument),
            });
        }
        entries.extend(self.changes(made));
        Some(entries)
    }

    /// The entries of a literal that can be only one list of them.
    pub(super) fn entries_of(&self, record: NodeRef<'a>) -> Option<Vec<Entry<'a>>> {
        <[_; 1]>::try_from(self.entry_lists(record)).ok().map(|[only]| only)
    }

    fn literals_of(&self, value: NodeRef<'a>) -> Option<Vec<Vec<Entry<'a>>>> {
        let value = value.at(peel(value.node));
        let is_all_keys = value.is(Kind::Call)
            && value.size() > 2
            && call::arguments(value.node).all(|each| each.is(Kind::Pair))
            && self.view.bodies(value).is_empty();
        if value.is(Kind::Record) || is_all_keys || is_copy_with_keys(value) || is_merger(value) {
            return self.within(value, &[], |inner| inner.entry_lists(value));
        }
        let Sources { values, passed } = self.sources(value)?;
        let each = |inner: &Unifier<'_, 'a>| values.iter().map(|&it| inner.literals_of(it)).collect::<Option<Vec<_>>>();
        Some(self.within(value, &passed, each)??.concat())
    }

    /// What is done to the variable that holds a literal, up to the use through which the literal was reached.
    fn changes(&self, literal: NodeRef<'a>) -> Vec<Entry<'a>> {
        let target = literal.parent().and_then(assignment).map(|(target, _)| target).filter(|it| it.is(Kind::Name));
        let Some(variable) = target.and_then(|it| literal.outline.variable(it)).filter(|it| it.is_local()) else {
            return Vec::new();
        };
        let mut steps =
            self.trail.iter().rev().filter(|step| step.file == literal.file).map(|it| literal.at_id(it.node));
        let Some(used) = steps.find(|it| it.is(Kind::Name) && it.outline.variable(it.node) == Some(variable)) else {
            return self.completions(literal, variable.declaration);
        };
        let between = uses(used).filter(|mention| (literal.end()..used.id()).contains(&mention.id()));
        let changes = between.flat_map(|mention| {
            let is_certain = always_runs_before(mention.node, used.node);
            [changes_at(mention, is_certain), self.changes_by_helper(mention, is_certain)]
        });
        changes.flatten().collect()
    }

    /// The fields that a struct gets after its literal. Those that it surely has before its first other use count as sure.
    fn completions(&self, literal: NodeRef<'a>, variable: Node<'a>) -> Vec<Entry<'a>> {
        if ast::Record::cast(literal).and_then(ast::Record::type_path).is_none() {
            return Vec::new();
        }
        let later = || uses(literal.at(variable)).filter(|mention| mention.id() >= literal.end());
        let selects_a_field = |mention: &NodeRef<'a>| {
            mention.parent().is_some_and(|it| it.is(Kind::Member)) && call::chained(mention.node).is_none()
        };
        let escapes = Vec::from_iter(later().filter(|mention| !selects_a_field(mention)));
        let comes_first = |mention: NodeRef<'a>| {
            escapes.iter().all(|it| mention.id() < it.id() && always_runs_before(mention.node, it.node))
        };
        later().flat_map(|mention| changes_at(mention, comes_first(mention))).collect()
    }

    /// What a helper does to a record that it is given.
    fn changes_by_helper(&self, argument: NodeRef<'a>, is_certain: bool) -> Vec<Entry<'a>> {
        let Some(taker) = call::taking(argument.node).map(|it| argument.at(it)) else { return Vec::new() };
        let (helpers, mut changes) = (self.view.bodies(taker), Vec::new());
        for &helper in &helpers {
            let mut bound = call::bind(taker.node, helper.node).into_iter();
            let Some((_, parameter)) = bound.find(|(each, _)| call::value_of(*each) == argument.node) else { continue };
            let (marks, declared) = (&values_data(parameter).reference_marks, ast::type_text(parameter));
            let is_shared = marks.is_empty() || marks.iter().any(|mark| declared.starts_with(mark.as_str()));
            for mention in helper.outline.uses(ast::Param::of(parameter).target()).filter(|_| is_shared) {
                let always_runs = helpers.len() == 1
                    && ast::statement_of(mention).parent() == function::body(helper.node)
                    && function::returns(helper.node).all(|exit| exit.id() > mention.id());
                changes.extend(changes_at(helper.at(mention), is_certain && always_runs));
            }
        }
        changes
    }
}

/// Whether some code makes one record of several, as `Object.assign` and `|` do.
pub(super) fn is_merger(code: NodeRef<'_>) -> bool {
    if code.is(Kind::Binary) {
        return code.text() == "|"
            && code.language().data().spreads_override
            && code.children().any(|it| it.is(Kind::Record));
    }
    let arguments = || call::arguments(code.node).count();
    operation(code.node)
        .is_some_and(|(operation, operands)| operation == Operation::Merges && operands.len() == arguments())
}

/// The entries of a literal or a call as they are written, each with whether it is a record that is merged in.
fn parts(code: NodeRef<'_>) -> impl Iterator<Item = (NodeRef<'_>, bool)> {
    let is_merged = is_merger(code);
    code.children().skip(usize::from(!code.is(Kind::Binary))).map(move |entry| (code.at(entry), is_merged))
}

/// Whether a call makes a collection from another and then from keywords, as `dict(other, key=1)` does.
fn is_copy_with_keys(code: NodeRef<'_>) -> bool {
    call::argument(code.node, 1).is(Kind::Pair) && matches!(operation(code.node), Some((Operation::Indexes, _)))
}

fn overrides(entry: NodeRef<'_>) -> bool {
    entry.is(Kind::Spread)
        && entry.language().data().spreads_override
        && entry.parent().is_some_and(|holder| holder.is(Kind::Record))
}

/// What the code around one mention of a variable does to the record that it holds.
fn changes_at(mention: NodeRef<'_>, is_certain: bool) -> Vec<Entry<'_>> {
    let Some(parent) = mention.parent() else { return Vec::new() };
    let store = |key, value| match key {
        Some(key) => Entry::Store { key, value: mention.at(value), is_certain },
        None => Entry::Loss(None),
    };
    let called = call::chained(mention.node).or(call::taking(mention.node)).and_then(operation);
    if let Some((operation, operands)) = called.filter(|(_, operands)| operands.first() == Some(&mention.node)) {
        return match (operation, &operands[1..]) {
            (Operation::Removes, &[key, ..]) => vec![Entry::Loss(text_of(key))],
            (Operation::Stores, &[key, value]) => vec![store(text_of(key), value)],
            (Operation::Merges, others) => Vec::from_iter(others.iter().map(|&other| match ast::Pair::cast(other) {
                Some(pair) => store(Some(pair.key().text()), pair.value()),
                None => Entry::Merge(mention.at(other)),
            })),
            _ => Vec::new(),
        };
    }
    let is_place = matches!(parent.kind(), Kind::Member | Kind::Index) && ast::root_of(parent) == mention.node;
    let (key, holder) = (ast::member(parent).map(|(_, name)| name), parent.parent().filter(|_| is_place));
    Vec::from_iter(holder.and_then(|holder| {
        match ast::Assign::cast(holder) {
            Some(assign) if assign.target() != parent => None,
            Some(assign) if assign.text().is_empty() => Some(store(key, assign.value())),
            Some(_) => Some(Entry::Loss(key)),
            None => holder
                .text()
                .starts_with("delete")
                .then_some(Entry::Loss(key))
                .filter(|_| matches!(holder.kind(), Kind::Unary | Kind::Other)),
        }
    }))
}

fn text_of(key: Node<'_>) -> Option<&str> {
    key.is(Kind::String).then(|| key.text())
}

/// Whether a name is `rest` in `const { field, ...rest } = …`.
fn is_rest_without(name: NodeRef<'_>, field: &str) -> bool {
    let spread = name.outline.variable(name.node).and_then(|variable| variable.declaration.parent());
    let target = spread.filter(|it| it.is(Kind::Spread)).and_then(Node::parent).and_then(ast::Record::cast);
    target.is_some_and(|record| record.entries().filter_map(ast::Pair::cast).any(|pair| pair.key().text() == field))
}
