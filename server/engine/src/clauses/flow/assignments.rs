//! What assigning, destructuring and deleting do to the store.

use uphold_db::NodeRef;
use uphold_semantic::behaviour::errors;
use uphold_semantic::names::Definition;
use uphold_semantic::operations::values_data;
use uphold_semantic::variables::fields;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Modifiers, Node};

use super::Tracer;
use super::places::local_variable;
use super::solve::Frame;
use super::store::{Holder, Store};
use super::taint::{FAILURE, ITEM, KEY, Strength, Taint};

impl<'a> Tracer<'_, 'a> {
    pub(super) fn bind(&mut self, target: NodeRef<'a>, value: Option<NodeRef<'a>>, frame: &mut Frame<'a>) {
        let is_pattern = target.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Group | Kind::Fits));
        let names_a_constant = is_pattern && !target.has(Flags::BINDS) && ast::last_name(target.node).is_some();
        if names_a_constant {
            return;
        }
        let mut taint = match value {
            Some(value) if self.is_outside_error(target, value) => Taint::default(),
            Some(value) => Taint::one_of([self.value(value, &frame.store), self.entered(target, value, frame)]),
            None if target.parent().is_some_and(|it| it.is(Kind::Catch)) => frame.store.take(&Holder::Thrown),
            None => self.carried_by(target),
        };
        if let Some((object, field)) = ast::member(target.node) {
            self.check_late_field(target, target.at(object), field, &taint, frame);
        }
        if let Some(entry) = ast::Index::cast(target) {
            let key = self.value(entry.index(), &frame.store).merged().through(target.ptr());
            self.add_to(entry.object(), KEY, key, &mut frame.store);
        }
        if is_a_resource(target) && taint.is_list() {
            // A generator that serves as a resource yields it.
            taint = taint.item();
        }
        if !self.has_a_setter(target) {
            self.assign(target, taint, &mut frame.store);
        }
    }

    /// Outside code's error says what went wrong, and not what the value was. One that is surely made is not tested.
    fn is_outside_error(&self, target: NodeRef<'a>, value: NodeRef<'a>) -> bool {
        let is_status =
            target.is(Kind::Name) && target.language().data().words.statuses.iter().any(|it| it == target.text());
        let is_outside = || self.edges.callees(value.node).next().is_none() && call::meaning(value.node).is_none();
        let is_tested = |each: NodeRef<'a>| each.parent().is_some_and(|it| it.is(Kind::Binary));
        is_status && value.is(Kind::Call) && is_outside() && errors::uses(target).any(is_tested)
    }

    pub(super) fn assign(&self, target: NodeRef<'a>, taint: Taint, store: &mut Store) {
        let taint = taint.through(target.ptr());
        match target.kind() {
            Kind::Name | Kind::Member | Kind::Index => self.write(target, taint, store),
            // `*cell.lock() = …` writes through a call, and `Some(x)` takes a value apart.
            Kind::Call if call::receiver(target.node).is_some() && call::arguments(target.node).count() == 0 => {
                self.write(target, taint, store)
            }
            Kind::Record => {
                let variant = ast::Record::of(target).type_path().and_then(|path| self.variant(path));
                self.assign_fields(target, variant.map(|name| taint.field(name)).unwrap_or(taint), store)
            }
            Kind::List => self.assign_positions(target, &taint, store),
            Kind::Assign => self.assign(ast::Assign::of(target).target(), taint, store),
            Kind::Call => self.assign_arguments(ast::Call::of(target), taint, store),
            _ => target.children().for_each(|part| self.assign(target.at(part), taint.clone(), store)),
        }
    }

    /// A pattern such as `Some(x)` or `Point(x, y)`.
    fn assign_arguments(&self, pattern: ast::Call<NodeRef<'a>>, taint: Taint, store: &mut Store) {
        let variant = self.variant(pattern.callee()).map(|name| taint.field(name));
        let taint = variant.unwrap_or(taint);
        let is_placed =
            taint.is_list() && !pattern.arguments().any(|part| part.is(Kind::Spread) || part.is(Kind::Other));
        let class = taint.is_record().then(|| self.view.resolve(pattern.callee()));
        let names = match class {
            Some(Definition::Class(class)) if class.has_modifier(Modifiers::RECORD) => fields(class).collect(),
            _ => Vec::new(),
        };
        for (index, part) in pattern.arguments().enumerate() {
            let held = match call::meaning(pattern.node) {
                Some(Meaning::Error) => taint.slot(FAILURE),
                Some(_) => taint.clone().success(),
                None if let Some(field) = names.get(index) => taint.field(field.text()),
                None if is_placed => taint.field(&index.to_string()),
                None => taint.item(),
            };
            self.assign(part, held, store);
        }
    }

    /// Overwrites a variable or a field. Storing under a key that is not known only adds.
    pub(super) fn write(&self, target: NodeRef<'a>, taint: Taint, store: &mut Store) {
        if taint.is_empty() && store.is_empty() && local_variable(target).is_none() {
            return;
        }
        let Some(place) = self.place(target) else { return };
        self.add_to_aliases(target, &place.path, &taint, store);
        store.write(&place, taint);
    }

    /// Adds to an object, under the name of a field or as an item.
    pub(super) fn add_to(&self, object: NodeRef<'a>, field: &str, taint: Taint, store: &mut Store) {
        let Some(place) = (!taint.is_empty()).then(|| self.place_of_field(object, field)).flatten() else { return };
        self.add_to_aliases(object, &place.path, &taint, store);
        store.add(place, taint);
    }

    fn assign_fields(&self, record: NodeRef<'a>, taint: Taint, store: &mut Store) {
        let mut rest = taint.clone();
        for entry in ast::Record::of(record).entries() {
            if let Some(pair) = ast::Pair::cast(entry) {
                let (key, target) = (self.key(pair.key()), pair.value());
                let held = if key == ITEM { taint.item() } else { taint.field(&key) };
                let source = self.takes_out_a_source(entry.node).then(|| Taint::new(Strength::Sure, entry.ptr()));
                self.assign(target, held.or_else(|| source.unwrap_or_default()), store);
                rest.set_field(&key, Taint::default());
            } else {
                self.assign(entry, rest.clone(), store);
            }
        }
    }

    fn assign_positions(&self, list: NodeRef<'a>, taint: &Taint, store: &mut Store) {
        let statuses = &list.language().data().words.statuses;
        let has_spread = list.children().any(|part| part.is(Kind::Spread));
        let names = self.fields_by_position(list).unwrap_or_default();
        for (index, part) in list.children().enumerate() {
            let own = match index {
                _ if let Some(field) = names.get(index) => taint.field(field.text()),
                // Outside code's error says what went wrong, and not what the value was.
                1.. if !taint.has_field(&index.to_string()) && statuses.iter().any(|name| name == part.text()) => {
                    Taint::default()
                }
                0 if taint.is_record() => Taint::one_of([taint.clone().without_positions(), taint.slot("0")]),
                _ if part.is(Kind::Spread) => taint.clone().reordered(),
                1.. if has_spread => taint.item(),
                _ => taint.field(&index.to_string()),
            };
            self.assign(list.at(part), own, store);
        }
    }

    /// The fields of the object that a list of targets takes apart.
    fn fields_by_position(&self, list: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let (_, value) = ast::assignment(list.parent().filter(|_| values_data(list.node).fields_by_position)?)?;
        let Definition::Instance(class) = self.view.resolve(list.at(value)) else { return None };
        Some(fields(class).collect())
    }

    /// The operators that change their operand: deleting a field, and sending to a channel.
    pub(super) fn apply_operator(&self, code: NodeRef<'a>, store: &mut Store) {
        let data = values_data(code.node);
        let is = |operator: &Option<String>| operator.as_deref() == Some(code.text());
        if is(&data.delete) {
            let fields = code.children().filter(|part: &Node<'_>| ast::member(*part).is_some());
            fields.for_each(|field| self.write(code.at(field), Taint::default(), store));
        } else if is(&data.send)
            && let Some(send) = ast::Binary::cast(code)
        {
            // A loop over a channel gives its items where it would give a map's keys.
            let sent = self.value(send.right(), store).through(code.ptr());
            [ITEM, KEY].into_iter().for_each(|slot| self.add_to(send.left(), slot, sent.clone(), store));
        } else if (is(&data.stream) || is(&data.stream_input))
            && let Some((stream, operand)) = streamed(code)
        {
            let (from, to) = if is(&data.stream) { (operand, stream) } else { (stream, operand) };
            let value = self.value(from, store).rendered().through(code.ptr());
            self.place(to).into_iter().for_each(|place| store.add(place, value.clone()));
        }
    }
}

/// The stream at the start of a chain of one operator, and this link's operand. `None` for a shift, whose value is used.
fn streamed(code: NodeRef<'_>) -> Option<(NodeRef<'_>, NodeRef<'_>)> {
    let link = ast::Binary::cast(code)?;
    let chain =
        std::iter::successors(Some(link), |it| ast::Binary::cast(it.left()).filter(|it| it.text() == code.text()));
    let whole = code.ancestors().take_while(|it| it.text() == code.text()).last().unwrap_or(code.node);
    let is_tested = whole.parent().and_then(ast::Loop::cast).is_some_and(|it| it.condition() == Some(whole));
    (ast::is_statement(whole) || is_tested).then_some((chain.last()?.left(), link.right()))
}

fn is_a_resource(target: NodeRef<'_>) -> bool {
    target.ancestors().nth(1).is_some_and(|it| it.is(Kind::Group) && it.parent().is_some_and(|it| it.is(Kind::With)))
}
