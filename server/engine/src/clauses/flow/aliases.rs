//! The other places that a write changes, because they hold the same object.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::operations::{Operation, operation, values_data};
use uphold_semantic::variables::{initializer, is_dereferenced, last_write};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Modifiers, Node};

use super::Tracer;
use super::places::local_variable;
use super::store::{Place, Store};
use super::taint::{ITEM, Taint};

impl<'a> Tracer<'_, 'a> {
    /// Repeats a write to `part`, which is at `path` in its variable, for that variable's aliases.
    pub(super) fn add_to_aliases(&self, part: NodeRef<'a>, path: &[SmolStr], taint: &Taint, store: &mut Store) {
        let variable = part.at(ast::root_of(part.node));
        if taint.is_empty() || variable.has(Flags::BINDS) {
            return;
        }
        let changes_the_object = !path.is_empty() || is_dereferenced(part.node);
        let mut places = self.originals(variable, changes_the_object);
        if changes_the_object && local_variable(variable).is_some() {
            let earlier = variable.outline.uses(variable.node).filter(|each| each.id() < variable.id());
            places.extend(earlier.filter_map(|each| self.destination(variable.at(each))));
        }
        for place in places {
            store.add(path.iter().fold(place, |place, name| place.field(name)), taint.clone());
        }
    }

    /// After `b = a`, what goes into a field of `b` is in `a` too. After `b = a.lock()`, so is what replaces `b`.
    fn originals(&self, alias: NodeRef<'a>, changes_the_object: bool) -> Vec<Place> {
        let declarer = alias.is(Kind::Name).then(|| alias.outline.variable(alias.node)?.declaration.parent()).flatten();
        if let Some(list) = declarer.and_then(|it| ast::Loop::cast(alias.at(it))).and_then(ast::Loop::iterable) {
            let place = (changes_the_object && is_shared(list.node)).then(|| self.place(list)).flatten();
            return Vec::from_iter(place.map(|place| place.field(ITEM)));
        }
        let Some((write, parent)) = last_write(alias).and_then(|it| Some((it, it.parent()?))) else {
            return Vec::new();
        };
        let Some(original) = initializer(write).value else { return Vec::new() };
        let does = |call: Node<'a>, wanted| operation(call).is_some_and(|(operation, _)| operation == wanted);
        if does(original.node, Operation::Connects) {
            return parent.children().filter_map(|end| self.place(alias.at(end))).collect();
        }
        let is_alias = match original.kind() {
            _ if ast::declarer(write.node) != Some(parent) => false,
            Kind::Call if original.descendants().any(|it| does(it, Operation::Borrows)) => true,
            Kind::Call => {
                let gives_a_part =
                    does(original.node, Operation::LooksUp) || self.field_returned_by(original).is_some();
                changes_the_object && gives_a_part && is_shared(original.node)
            }
            _ => changes_the_object && is_shared(original.node),
        };
        Vec::from_iter(is_alias.then(|| self.place(original)).flatten())
    }

    /// Where an assignment has put an object, by itself or in a literal.
    fn destination(&self, object: NodeRef<'a>) -> Option<Place> {
        let parent = object.at(object.parent().filter(|_| is_shared(object.node))?);
        match parent.kind() {
            Kind::Pair if call::value_of(parent.node) == object.node => {
                let record = parent.at(parent.parent().filter(|it| it.is(Kind::Record))?);
                Some(self.destination(record)?.field(&self.key(ast::Pair::of(parent).key())))
            }
            Kind::List => Some(self.destination(parent)?.field(ITEM)),
            _ => {
                let (target, _) = ast::assignment(parent.node).filter(|(_, value)| *value == object.node)?;
                self.place(object.at(target))
            }
        }
    }
}

/// Whether assigning a value gives the same object, and not a copy.
fn is_shared(value: Node<'_>) -> bool {
    values_data(value).reference_marks.is_empty() || value.has_modifier(Modifiers::REFERENCE) || value.is(Kind::Record)
}
