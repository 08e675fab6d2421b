//! Two versions of a type that is no union.

use super::bounds::{implies, includes};
use super::fields::Fields;
use super::wording::Fault;
use super::{Comparer, Pair, Side, StepId};
use crate::model::{Flow, Record, Relation, Relative, Shape, Type, TypeId};

impl<'a> Comparer<'a> {
    /// `written` is the same pair with its nulls. Says whether the type as a whole has been reported.
    pub(super) fn types(&mut self, at: StepId, pair: Pair, written: Pair) -> bool {
        let (old, new, flow): (&'a Type, &'a Type, Flow) = (&self.old[pair.old], &self.new[pair.new], pair.flow);
        if !self.is_same_sort(old, new, flow) {
            // A field that names another type is at fault, and not that type.
            let field = self.steps[at.0].new.filter(|_| old.name != new.name).map(|field| (Side::New, field.place));
            let places = field.into_iter().chain(self.places(pair)).chain(self.places(written));
            self.report(at, Fault::Type(written.old, written.new, flow), places);
            return true;
        }
        // The same record may be reached with and without null, and is compared once.
        if pair != written {
            self.enqueue(at, pair);
            return false;
        }
        match (&old.shape, &new.shape) {
            (Shape::List(old), Shape::List(new)) => self.enqueue_inner(at, Pair { old: *old, new: *new, flow }),
            (Shape::Tuple(olds), Shape::Tuple(news)) | (Shape::Opaque(_, olds), Shape::Opaque(_, news)) => {
                olds.iter().zip(news).for_each(|(&old, &new)| self.enqueue_inner(at, Pair { old, new, flow }));
            }
            (Shape::Record(before), Shape::Record(after)) => {
                let fields = |owner: &'a Type, record: &'a Record| Fields {
                    owner: owner.name.as_deref(),
                    fields: &record.fields,
                    reserved: record.reserved.as_ref(),
                };
                self.fields(at, fields(old, before), fields(new, after), flow);
                self.relatives(at, old, &before.relatives, &after.relatives);
                if before.rest.is_some() || after.rest.is_some() {
                    let [old, new] = [before, after].map(|record| record.rest.unwrap_or(TypeId::ANY));
                    self.enqueue_inner(at, Pair { old, new, flow });
                }
            }
            _ => {}
        }
        for limit in new.limits.iter().filter(|_| flow.is_input()) {
            if !old.limits.iter().any(|known| known.what == limit.what && implies(&known.bound, &limit.bound)) {
                self.report(at, Fault::Limit(limit), [(Side::New, limit.place)]);
            }
        }
        false
    }

    /// Whether the two can be compared part by part.
    fn is_same_sort(&self, old: &Type, new: &Type, flow: Flow) -> bool {
        match (&old.shape, &new.shape) {
            (Shape::Scalar(old), Shape::Scalar(new)) => {
                (!flow.is_input() || includes(new, old)) && (!flow.is_output() || includes(old, new))
            }
            (Shape::List(_), Shape::List(_)) => true,
            (Shape::Tuple(old), Shape::Tuple(new)) => old.len() == new.len(),
            (Shape::Opaque(old, before), Shape::Opaque(new, after)) => old == new && before.len() == after.len(),
            (Shape::Record(before), Shape::Record(after)) => {
                before.kind == after.kind && (!self.old.is_nominal || old.name == new.name || self.is_renamed(old, new))
            }
            _ => false,
        }
    }

    /// Whether the old name has gone and the new one has come.
    fn is_renamed(&self, old: &Type, new: &Type) -> bool {
        let [old_names, new_names] = &self.type_names;
        let names = old.name.as_deref().zip(new.name.as_deref());
        names.is_some_and(|(old, new)| !new_names.contains(old) && !old_names.contains(new))
    }

    fn relatives(&mut self, at: StepId, owner: &'a Type, olds: &'a [Relative], news: &'a [Relative]) {
        let (old, new) = (self.old, self.new);
        self.spend(olds.len() * news.len() / 256);
        for relative in olds {
            let before = &old[relative.ty];
            let others = || news.iter().filter(|other| other.relation == relative.relation).map(|other| other.ty);
            if others().any(|other| new[other].name == before.name) {
                continue;
            }
            let pair = |new: TypeId| Pair { old: relative.ty, new, flow: Flow::Output };
            let renamed = Vec::from_iter(others().filter(|&other| self.is_renamed(before, &new[other])));
            let is_kept = renamed.into_iter().any(|other| self.fits(at, pair(other)));
            // A type that is still there tells of its lost interface itself.
            let is_told = relative.relation == Relation::Implementation
                && before.name.as_deref().is_some_and(|name| self.type_names[1].contains(name));
            let is_unread = new.problems.iter().any(|problem| problem.is_whole_file);
            if !is_kept && !is_told && !is_unread {
                let fault = Fault::Relative { owner, relation: relative.relation, relative: before };
                self.report(at, fault, [(Side::Old, relative.place)]);
            }
        }
    }
}
