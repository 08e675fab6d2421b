//! Two versions of a type, each seen as the alternatives that a value of it may be: null, constants and other types.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::wording::Fault;
use super::{Comparer, Pair, Side, StepId, suspects};
use crate::model::{Field, Flow, Interface, Literal, Place, Presence, Shape, Type, TypeId};

#[derive(Default)]
struct Alternatives<'a> {
    unknown: Option<&'a Type>,
    is_any: bool,
    is_nullable: bool,
    /// It is declared as an enum or a union, so that a client expects it to grow.
    is_choice: bool,
    values: Vec<&'a Literal>,
    /// Those of the values that have a name in code.
    variants: Vec<(&'a str, &'a Literal)>,
    members: Vec<TypeId>,
    custom: u64,
    /// How many types were looked at.
    size: usize,
}

impl<'a> Alternatives<'a> {
    fn of(interface: &'a Interface, id: TypeId) -> Self {
        let (mut all, mut pending, mut seen) = (Alternatives::default(), vec![id], FxHashSet::default());
        while let Some(id) = pending.pop() {
            all.size += 1;
            all.custom = all.custom.wrapping_add(interface[id].custom.unwrap_or_default());
            match &interface[id].shape {
                Shape::Unknown => all.unknown = Some(&interface[id]),
                Shape::Any => all.is_any = true,
                Shape::Null => all.is_nullable = true,
                Shape::Enum(values) => {
                    all.is_choice = true;
                    all.size += values.len() / 8;
                    all.values.extend(values);
                    all.variants.extend(interface[id].variant.as_deref().zip(values.first()));
                }
                Shape::Union(members) => {
                    let present = members.iter().filter(|&&each| !matches!(interface[each].shape, Shape::Null)).count();
                    all.is_choice |= present > 1 || present == members.len();
                    pending.extend(members.iter().rev().filter(|&&each| seen.insert(each)));
                }
                Shape::Same(other) => pending.extend(seen.insert(*other).then_some(other)),
                _ => all.members.push(id),
            }
        }
        all
    }

    /// The values of `other` that this does not allow.
    fn lacking(&self, interface: &Interface, other: &Alternatives<'a>) -> Vec<&'a Literal> {
        let listed: FxHashSet<&str> = self.values.iter().map(|value| value.text.as_str()).collect();
        let has_kind_of = |value: &Literal| {
            self.members.iter().any(|&member| match (&interface[member].shape, value.kind()) {
                (Shape::Scalar(scalar), Some(kind)) => scalar.kind.includes(kind),
                _ => false,
            })
        };
        other.values.iter().copied().filter(|it| !listed.contains(it.text.as_str()) && !has_kind_of(it)).collect()
    }
}

impl<'a> Comparer<'a> {
    pub(super) fn alternatives(&mut self, at: StepId, pair: Pair) {
        let (old, new) = (Alternatives::of(self.old, pair.old), Alternatives::of(self.new, pair.new));
        let flow = pair.flow;
        self.spend(old.size + new.size);
        if old.unknown.is_some() || new.unknown.is_some() {
            let is_told = [old.unknown, new.unknown].iter().flatten().any(|unknown| unknown.name.is_none());
            let names = [old.unknown, new.unknown].map(|unknown| unknown.map(|it| &it.name));
            if !is_told && names[0] != names[1] {
                self.report_type(at, pair, Fault::Unresolved);
            }
            return;
        }
        if old.custom != new.custom {
            self.report_type(at, pair, Fault::Custom);
            if old.is_any || new.is_any {
                return;
            }
        }
        if old.is_any || new.is_any {
            if (!new.is_any && flow.is_input()) || (!old.is_any && flow.is_output()) {
                self.report_type(at, pair, Fault::Type(pair.old, pair.new, flow));
            }
            return;
        }
        let is_told = self.members_and_values(at, pair, &old, &new);
        // Where null stands for absence, the field has been reported as required or optional.
        let step = self.steps[at.0];
        let is_required = |field: &Field| field.presence == Presence::Required;
        let goes_with_presence = step.field.ty == pair.old
            && is_required(step.field) != old.is_nullable
            && step.new.is_some_and(|field| is_required(field) != new.is_nullable);
        match (old.is_nullable, new.is_nullable) {
            _ if is_told || goes_with_presence => {}
            (true, false) if flow.is_input() => self.report_type(at, pair, Fault::NotNullable),
            (false, true) if flow.is_output() => self.report_type(at, pair, Fault::Nullable),
            _ => {}
        }
    }

    /// Says whether the type as a whole has been reported.
    fn members_and_values(&mut self, at: StepId, pair: Pair, old: &Alternatives<'a>, new: &Alternatives<'a>) -> bool {
        let flow = pair.flow;
        if let ([before], [after], [], []) = (&old.members[..], &new.members[..], &old.values[..], &new.values[..]) {
            return self.types(at, Pair { old: *before, new: *after, flow }, pair);
        }
        let (lost, gained) = self.pair_members(at, old, new, flow);
        let (lost_values, gained_values) = (new.lacking(self.new, old), old.lacking(self.old, new));
        let has_gained = !gained.is_empty() || !gained_values.is_empty();
        // Where the same code reads and writes, an enum that becomes a plain string is another type.
        let may_gain = old.is_choice && (flow != Flow::Both || gained.is_empty() || !old.members.is_empty());
        let may_lose = !flow.is_input() && !has_gained;
        if !lost_values.is_empty() && !may_lose && !new.values.is_empty() {
            let places = Vec::from_iter(lost_values.iter().map(|value| (Side::Old, value.place)));
            let changed = suspects(Side::New, &self.new[pair.new].places);
            self.report(at, Fault::Values(lost_values, flow), places.into_iter().chain(changed));
            return false;
        }
        self.variants(at, old, new);
        let has_lost = !lost.is_empty() || !lost_values.is_empty();
        let is_broken = (has_lost && !may_lose) || (has_gained && flow.is_output() && !may_gain);
        match lost.first() {
            _ if !is_broken => {}
            Some(&member) if old.is_choice && (new.is_choice || old.members.len() > 1) => {
                self.report_type(at, pair, Fault::Member(member, flow));
            }
            _ => self.report_type(at, pair, Fault::Type(pair.old, pair.new, flow)),
        }
        is_broken
    }

    /// Numbered variants that change places keep their values, and not what those mean.
    fn variants(&mut self, at: StepId, old: &Alternatives<'a>, new: &Alternatives<'a>) {
        let values = FxHashMap::from_iter(new.variants.iter().copied());
        let changed = old.variants.iter().filter_map(|&(name, before)| {
            values.get(name).filter(|after| after.text != before.text).map(|&after| (name, before, after))
        });
        let changed = Vec::from_iter(changed);
        let Some(&(name, before, after)) = changed.first() else { return };
        // A variant that was put in before them is the likelier cause.
        let others = new.variants.iter().map(|(_, value)| value);
        let places = changed.iter().map(|(.., after)| after).chain(others).map(|value| (Side::New, value.place));
        self.report(at, Fault::Variant(name, &before.text, &after.text), places);
    }

    /// Compares each old member with its counterpart, and gives the old and the new ones that have none.
    fn pair_members(
        &mut self,
        at: StepId,
        old: &Alternatives<'a>,
        new: &Alternatives<'a>,
        flow: Flow,
    ) -> (Vec<TypeId>, Vec<TypeId>) {
        let (mut lost, mut taken) = (Vec::new(), FxHashSet::default());
        for (position, &before) in old.members.iter().enumerate() {
            match self.counterpart(at, before, &new.members, position, flow) {
                Some(after) => {
                    taken.insert(after);
                    self.enqueue(at, Pair { old: before, new: after, flow });
                }
                None => lost.push(before),
            }
        }
        let mut gained = Vec::from_iter(new.members.iter().copied().filter(|after| !taken.contains(after)));
        if flow.is_output() {
            let mut fits_any = |new: TypeId| old.members.iter().any(|&old| self.fits(at, Pair { old, new, flow }));
            gained.retain(|&after| !fits_any(after));
        }
        // What is left on both sides has been edited, if it is of the same sort.
        lost.retain(|&before| {
            let Some(position) = self.likest(before, &gained) else { return true };
            self.enqueue(at, Pair { old: before, new: gained.remove(position), flow });
            false
        });
        (lost, gained)
    }

    /// The member of the same name, or else one that is compatible. That is most often the one at the same position.
    fn counterpart(&mut self, at: StepId, old: TypeId, news: &[TypeId], position: usize, flow: Flow) -> Option<TypeId> {
        let (earlier, later) = news.split_at(position.min(news.len()));
        let mut candidates = later.iter().chain(earlier).copied();
        let name = self.old[old].name.as_ref().filter(|_| matches!(self.old[old].shape, Shape::Record(_)));
        self.spend(news.len() / 64);
        let namesake = name.and_then(|name| candidates.clone().find(|&new| self.new[new].name.as_ref() == Some(name)));
        namesake.or_else(|| candidates.find(|&new| self.budget == 0 || self.fits(at, Pair { old, new, flow })))
    }

    fn likest(&mut self, old: TypeId, news: &[TypeId]) -> Option<usize> {
        self.spend(news.len());
        let likeness = |new: TypeId| match (&self.old[old].shape, &self.new[new].shape) {
            (Shape::Record(before), Shape::Record(after)) => {
                let keys: FxHashSet<&str> = after.fields.iter().map(|field| field.key.as_str()).collect();
                let shared = before.fields.iter().filter(|field| keys.contains(field.key.as_str())).count();
                (shared * 2 >= before.fields.len()).then_some(shared)
            }
            (Shape::Scalar(before), Shape::Scalar(after)) => (before.kind == after.kind).then_some(0),
            (before, after) => (discriminant(before) == discriminant(after)).then_some(0),
        };
        let scored = news.iter().enumerate().filter_map(|(position, &new)| Some((likeness(new)?, position)));
        scored.rev().max_by_key(|(score, _)| *score).map(|(_, position)| position)
    }

    fn report_type(&mut self, at: StepId, pair: Pair, fault: Fault<'a>) {
        self.report(at, fault, self.places(pair));
    }

    pub(super) fn places(&self, pair: Pair) -> Vec<(Side, Place)> {
        suspects(Side::New, &self.new[pair.new].places).chain(suspects(Side::Old, &self.old[pair.old].places)).collect()
    }
}
