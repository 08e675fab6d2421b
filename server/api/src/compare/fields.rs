//! Two versions of a list of fields, and of one field.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::wording::Fault;
use super::{Comparer, Pair, Side, StepId, suspects};
use crate::model::{Attribute, Field, Flow, Presence, Reserved};

/// One version of the fields of a record, or of the arguments of a field.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub owner: Option<&'a str>,
    pub fields: &'a [Field],
    pub reserved: Option<&'a Reserved>,
}

impl<'a> Fields<'a> {
    fn arguments_of(field: &'a Field) -> Self {
        Fields { owner: None, fields: &field.arguments, reserved: None }
    }
}

impl<'a> Comparer<'a> {
    pub(super) fn fields(&mut self, parent: StepId, old: Fields<'a>, new: Fields<'a>, flow: Flow) {
        let entry = self.steps[parent.0].entry;
        let travelling = new.fields.iter().filter(|field| field.flow.within(flow).is_some());
        let by_key: FxHashMap<&str, &'a Field> = travelling.map(|it| (it.key.as_str(), it)).collect();
        let known: FxHashSet<&str> = old.fields.iter().map(|field| field.key.as_str()).collect();
        let mut kept = FxHashSet::default();
        for (position, field) in old.fields.iter().enumerate() {
            let Some(flow) = field.flow.within(flow) else { continue };
            let found = by_key.get(field.key.as_str()).copied().or_else(|| stand_in(field, &by_key, new.fields, flow));
            let at = self.step(entry, Some(parent), old.owner, field, found);
            match (found, new.reserved) {
                (Some(found), _) => {
                    kept.insert(&found.key);
                    self.field(at, found, flow);
                }
                (None, Some(reserved)) if field.presence != Presence::Required => {
                    self.retired(at, new.fields, reserved);
                }
                (None, _) => {
                    // One edit that renames a field is one break.
                    let is_new = |other: &&Field| other.role == field.role && !known.contains(other.key.as_str());
                    let successor = new.fields.get(position).filter(is_new);
                    if self.gone(at, flow, successor.filter(|other| other.label != field.label)) {
                        kept.extend(successor.map(|other| &other.key));
                    }
                }
            }
        }
        let is_demanded = |field: &&Field| field.presence == Presence::Required && field.flow.is_input();
        for field in new.fields.iter().filter(is_demanded).filter(|it| flow.is_input() && !kept.contains(&it.key)) {
            let at = self.step(entry, Some(parent), new.owner, field, Some(field));
            self.report(at, Fault::AddedAsRequired, []);
        }
        if let (Some(before), Some(after)) = (old.reserved, new.reserved) {
            self.reservations(parent, old.owner, before, after);
            self.spend(new.fields.len() * (before.numbers.len() + before.names.len()) / 64);
            let is_reserved = |field: &&Field| {
                field.key.parse().is_ok_and(|number| covers(before, number..=number))
                    || before.names.iter().any(|(name, _)| field.names.contains(name))
            };
            for field in new.fields.iter().filter(is_reserved).filter(|it| !known.contains(it.key.as_str())) {
                let at = self.step(entry, Some(parent), new.owner, field, Some(field));
                self.report(at, Fault::Reused, []);
            }
        }
    }

    /// Says whether a client misses it.
    pub(super) fn gone(&mut self, at: StepId, flow: Flow, successor: Option<&'a Field>) -> bool {
        let step = self.steps[at.0];
        let is_missed = !step.field.may_go && !(self.unread)(step.entry, step.field);
        if is_missed {
            self.report(at, Fault::Gone(flow, successor), []);
        }
        is_missed
    }

    /// A numbered field may go if its number and its names can never mean anything else.
    fn retired(&mut self, at: StepId, new: &'a [Field], reserved: &Reserved) {
        let field = self.steps[at.0].field;
        self.spend((new.len() + reserved.numbers.len() + reserved.names.len()) / 16);
        if let Some(same) = new.iter().find(|it| it.label == field.label) {
            return self.report(at, Fault::Renumbered(&same.key), [(Side::New, same.place)]);
        }
        let has_number = field.key.parse().is_ok_and(|number| covers(reserved, number..=number));
        let has_names = field.names.iter().all(|name| reserved.names.iter().any(|(each, _)| each == name));
        if !has_number || !has_names {
            self.report(at, Fault::Unreserved { has_number, has_names }, []);
        }
    }

    fn reservations(&mut self, at: StepId, owner: Option<&'a str>, old: &'a Reserved, new: &Reserved) {
        let names: FxHashSet<&str> = new.names.iter().map(|(name, _)| name.as_str()).collect();
        for (name, place) in old.names.iter().filter(|(name, _)| !names.contains(name.as_str())) {
            self.report(at, Fault::Released { owner, what: format!("the name `{name}`") }, [(Side::Old, *place)]);
        }
        self.spend(old.numbers.len() * new.numbers.len() / 64);
        for (range, place) in old.numbers.iter().filter(|(range, _)| !covers(new, range.clone())) {
            let what = match (range.start(), range.end()) {
                (first, last) if first == last => format!("the number {first}"),
                (first, last) => format!("all the numbers from {first} to {last}"),
            };
            self.report(at, Fault::Released { owner, what }, [(Side::Old, *place)]);
        }
    }

    pub(super) fn field(&mut self, at: StepId, new: &'a Field, flow: Flow) {
        let old = self.steps[at.0].field;
        if let Some(lost) = old.names.iter().find(|name| !new.names.contains(name)) {
            return self.report(at, Fault::Renamed { lost, names: &new.names }, []);
        }
        if new.flow.within(flow) != Some(flow) {
            return self.report(at, Fault::Gone(new.flow.reversed(), None), []);
        }
        self.presence(at, old, new, flow);
        self.attributes(at, &old.attributes, &new.attributes);
        if !old.arguments.is_empty() || !new.arguments.is_empty() {
            self.fields(at, Fields::arguments_of(old), Fields::arguments_of(new), flow.reversed());
        }
        self.enqueue(at, Pair { old: old.ty, new: new.ty, flow });
    }

    fn presence(&mut self, at: StepId, old: &'a Field, new: &'a Field, flow: Flow) {
        let causes = || suspects(Side::New, &new.causes).chain(suspects(Side::Old, &old.causes));
        let is_stricter = old.presence == Presence::Optional || new.presence == Presence::Required;
        match (old.presence == new.presence, is_stricter) {
            (false, true) if flow.is_input() => return self.report(at, Fault::NowRequired, causes()),
            (false, false) if flow.is_output() => return self.report(at, Fault::NowOptional, causes()),
            _ => {}
        }
        let Some(before) = old.default.as_ref().filter(|_| old.presence != Presence::Required) else { return };
        let after = new.default.as_ref();
        if after.map_or(flow.is_input(), |after| after.text != before.text) {
            let places = after.map(|after| (Side::New, after.place)).into_iter().chain([(Side::Old, before.place)]);
            self.report(at, Fault::Default(&before.text, after.map(|after| after.text.as_str())), places);
        }
    }

    fn attributes(&mut self, at: StepId, old: &'a [Attribute], new: &'a [Attribute]) {
        let find = |all: &'a [Attribute], what: &str| all.iter().find(|each| each.what == what);
        let added = new.iter().filter(|each| find(old, each.what).is_none());
        for what in old.iter().chain(added).map(|each| each.what) {
            let (before, after) = (find(old, what), find(new, what));
            let values = [before, after].map(|each| each.map(|each| each.value.as_str()));
            if values[0] != values[1] {
                let places = [after.map(|it| (Side::New, it.place)), before.map(|it| (Side::Old, it.place))];
                self.report(at, Fault::Attribute(what, values), places.into_iter().flatten());
            }
        }
    }
}

/// A field with a wider key accepts all that this one did. One with a narrower key only says more of what comes back.
fn stand_in<'a>(old: &Field, by_key: &FxHashMap<&str, &'a Field>, new: &'a [Field], flow: Flow) -> Option<&'a Field> {
    let mut wider = old.wider_keys.iter().filter_map(|key| by_key.get(key.as_str()).copied());
    let is_pattern = flow == Flow::Output && (old.key.contains('*') || old.key.ends_with("XX"));
    let narrower = || is_pattern.then(|| new.iter().find(|each| each.wider_keys.contains(&old.key)))?;
    // What no client may count on cannot take the place of what one does.
    wider.find(|each| old.may_go || !each.may_go).or_else(narrower)
}

fn covers(reserved: &Reserved, wanted: RangeInclusive<i64>) -> bool {
    let mut next = *wanted.start();
    while let Some((range, _)) = reserved.numbers.iter().find(|(range, _)| range.contains(&next)) {
        if range.end() >= wanted.end() {
            return true;
        }
        next = range.end() + 1;
    }
    false
}
