//! The rules of compatibility: what a client of the old interface could do, and cannot do with the new one.

mod alternatives;
mod bounds;
mod fields;
mod types;
mod wording;

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::interruption::leave_if_cancelled;

use self::wording::Fault;
use crate::model::{Entry, Field, Flow, Interface, Place, Role, TypeId};

/// Steps of work that any comparison may take, and that it may take for each type and entry.
const BUDGET: usize = 1_000_000;
const BUDGET_FOR_EACH: usize = 100;
/// How many of the fields on the way to a break are looked at for the changed line.
const MOST_SUSPECTS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Old,
    New,
}

/// A change that some client does not survive.
#[derive(Debug, Clone)]
pub struct Break {
    /// What changed, and which client breaks how.
    pub message: String,
    /// The operation or type that it was found from.
    pub entry: String,
    /// The lines that may have caused it, the likeliest first. There is at least one.
    pub suspects: Vec<(Side, Place)>,
    /// False if the rules cannot tell.
    pub is_certain: bool,
}

/// Each break once, however many operations lead to it. `unread` says whether an old field may be in a file whose
/// new version could not be read, so that it is not known to be gone.
pub fn compare(old: &Interface, new: &Interface, unread: &dyn Fn(&Entry, &Field) -> bool) -> Vec<Break> {
    let size = old.types().len() + new.types().len() + old.entries.len();
    let mut comparer = Comparer {
        old,
        new,
        unread,
        type_names: [old, new].map(type_names),
        search: Search::default(),
        steps: Vec::new(),
        trials: FxHashMap::default(),
        trial_depth: 0,
        budget: BUDGET + BUDGET_FOR_EACH * size,
        reported: FxHashSet::default(),
        breaks: Vec::new(),
    };
    let (before, after) = (by_key(old), by_key(new));
    for entry in &old.entries {
        leave_if_cancelled();
        comparer.entry(entry, counterpart(entry, &before, &after));
        if comparer.budget == 0 {
            let at = comparer.step(entry, None, None, &entry.field, None);
            comparer.report(at, Fault::TooComplex, []);
            break;
        }
    }
    comparer.breaks
}

type Entries<'a> = FxHashMap<&'a str, Vec<&'a Entry>>;

fn by_key(interface: &Interface) -> Entries<'_> {
    let mut entries = Entries::default();
    interface.entries.iter().for_each(|entry| entries.entry(&entry.field.key).or_default().push(entry));
    entries
}

/// The entry in the same file, or else one that has come to another file. What another file had before is not it.
fn counterpart<'a>(entry: &Entry, before: &Entries<'_>, after: &Entries<'a>) -> Option<&'a Entry> {
    let mut keys = std::iter::once(&entry.field.key).chain(&entry.field.wider_keys);
    keys.find_map(|key| {
        let (olds, news) = (before.get(key.as_str()), after.get(key.as_str())?);
        let has_come = |new: &&&Entry| olds.is_none_or(|olds| olds.iter().all(|old| old.origin != new.origin));
        let in_place = news.iter().find(|new| new.origin == entry.origin);
        in_place.or_else(|| news.iter().find(has_come)).copied()
    })
}

fn type_names(interface: &Interface) -> FxHashSet<&str> {
    let named = interface.types().iter().filter(|_| interface.is_nominal);
    named.filter_map(|each| each.name.as_deref()).collect()
}

/// Two versions of a type, and how its values travel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    old: TypeId,
    new: TypeId,
    flow: Flow,
}

/// A field on the way from an entry.
#[derive(Clone, Copy)]
struct Step<'a> {
    entry: &'a Entry,
    parent: Option<StepId>,
    /// The last step before it that is no field of a type.
    landmark: Option<StepId>,
    /// The name of the type that has the field.
    owner: Option<&'a str>,
    /// The old version. Of a field that is added, the new one.
    field: &'a Field,
    new: Option<&'a Field>,
    /// What is compared is an item or a value inside the field.
    is_inside: bool,
}

#[derive(Clone, Copy)]
struct StepId(usize);

/// Breadth first, so that a break is told by the shortest way to it, and a long chain of types needs no stack.
#[derive(Default)]
struct Search {
    pending: VecDeque<(Pair, StepId)>,
    seen: FxHashSet<Pair>,
    has_failed: bool,
}

/// What makes two breaks the same one.
type Identity<'a> = ((Side, Place), Discriminant<Fault<'a>>, &'a str);

struct Comparer<'a> {
    old: &'a Interface,
    new: &'a Interface,
    unread: &'a dyn Fn(&Entry, &Field) -> bool,
    type_names: [FxHashSet<&'a str>; 2],
    search: Search,
    steps: Vec<Step<'a>>,
    /// Whether each pair that has been tried is compatible.
    trials: FxHashMap<Pair, bool>,
    trial_depth: usize,
    budget: usize,
    reported: FxHashSet<Identity<'a>>,
    breaks: Vec<Break>,
}

impl<'a> Comparer<'a> {
    fn entry(&mut self, old: &'a Entry, new: Option<&'a Entry>) {
        let at = self.step(old, None, None, &old.field, new.map(|new| &new.field));
        match new {
            None => _ = self.gone(at, old.flow, None),
            Some(new) if [old, new].iter().any(|each| each.field.ty == TypeId::UNKNOWN) => {}
            Some(new) => {
                self.access(at, old, new);
                self.field(at, &new.field, old.flow);
                self.finish_search();
            }
        }
    }

    fn access(&mut self, at: StepId, old: &'a Entry, new: &'a Entry) {
        for way in &old.access {
            let missing = new.access.iter().map(|other| other.credentials.difference(&way.credentials).count());
            let Some((count, nearest)) = missing.zip(&new.access).min_by_key(|(count, _)| *count) else { continue };
            if count > 0 {
                let needed = nearest.credentials.difference(&way.credentials).map(|each| each.as_str()).collect();
                let places = suspects(Side::New, &nearest.places).chain(suspects(Side::Old, &way.places));
                self.report(at, Fault::Credentials(needed), places);
            }
        }
    }

    fn step(
        &mut self,
        entry: &'a Entry,
        parent: Option<StepId>,
        owner: Option<&'a str>,
        field: &'a Field,
        new: Option<&'a Field>,
    ) -> StepId {
        self.spend(1);
        let landmark = parent.and_then(|parent| match self.steps[parent.0] {
            Step { field: Field { role: Role::Field, .. }, landmark, .. } => landmark,
            _ => Some(parent),
        });
        self.steps.push(Step { entry, parent, landmark, owner, field, new, is_inside: false });
        StepId(self.steps.len() - 1)
    }

    /// A step and those before it, back to its entry.
    fn trail(&self, at: StepId) -> impl Iterator<Item = Step<'a>> {
        std::iter::successors(Some(self.steps[at.0]), |step| step.parent.map(|parent| self.steps[parent.0]))
    }

    fn spend(&mut self, work: usize) {
        self.budget = self.budget.saturating_sub(work);
    }

    fn enqueue(&mut self, at: StepId, pair: Pair) {
        let is_settled = self.trial_depth > 0 && self.trials.get(&pair) == Some(&true);
        if !is_settled && self.search.seen.insert(pair) {
            self.search.pending.push_back((pair, at));
        }
    }

    fn enqueue_inner(&mut self, at: StepId, pair: Pair) {
        self.steps.push(Step { is_inside: true, ..self.steps[at.0] });
        self.enqueue(StepId(self.steps.len() - 1), pair);
    }

    fn finish_search(&mut self) {
        while self.budget > 0
            && !self.search.has_failed
            && let Some((pair, at)) = self.search.pending.pop_front()
        {
            self.spend(1);
            self.alternatives(at, pair);
        }
    }

    /// Whether two types are compatible, with no report if they are not. This only chooses which members of a union
    /// are compared, so a pair that is still being tried may be taken to fit.
    fn fits(&mut self, at: StepId, pair: Pair) -> bool {
        const MAX_DEPTH: usize = 64;
        self.spend(1);
        if let Some(&known) = self.trials.get(&pair) {
            return known;
        }
        if self.trial_depth == MAX_DEPTH {
            return true;
        }
        let outer = std::mem::take(&mut self.search);
        self.enqueue(at, pair);
        self.trials.insert(pair, true);
        self.trial_depth += 1;
        self.finish_search();
        self.trial_depth -= 1;
        let trial = std::mem::replace(&mut self.search, outer);
        if trial.has_failed {
            self.trials.insert(pair, false);
        } else {
            self.trials.extend(trial.seen.into_iter().map(|pair| (pair, true)));
        }
        !trial.has_failed
    }

    /// `places` are more telling than those of the field.
    fn report(&mut self, at: StepId, fault: Fault<'a>, places: impl IntoIterator<Item = (Side, Place)>) {
        if self.trial_depth > 0 {
            self.search.has_failed = true;
            return;
        }
        let mut all = Vec::from_iter(places);
        for step in self.trail(at).take(MOST_SUSPECTS) {
            let is_added = step.new.is_some_and(|new| std::ptr::eq(new, step.field));
            let old = (!is_added).then_some((Side::Old, step.field));
            let versions = step.new.map(|new| (Side::New, new)).into_iter().chain(old);
            all.extend(versions.clone().map(|(side, field)| (side, field.place)));
            all.extend(versions.flat_map(|(side, field)| suspects(side, &field.causes)));
        }
        let step = self.steps[at.0];
        // What is wrong with a shared type is told once, and not for each field that has the type.
        let label = if fault.is_about_a_type() { "" } else { step.field.label.as_str() };
        if self.reported.insert((all[0], discriminant(&fault), label)) {
            // The middle of a long way is of no interest.
            let mut trail = Vec::from_iter(self.trail(at).take(MOST_SUSPECTS));
            let skipped_to = trail.last().and_then(|last| last.landmark);
            trail.extend(skipped_to.into_iter().flat_map(|landmark| self.trail(landmark).take(MOST_SUSPECTS)));
            self.breaks.push(Break {
                message: wording::message(&trail, &fault, [self.old, self.new]),
                entry: step.entry.field.label.to_string(),
                suspects: all,
                is_certain: !matches!(fault, Fault::TooComplex | Fault::Custom | Fault::Unresolved),
            });
        }
    }
}

fn suspects(side: Side, places: &[Place]) -> impl Iterator<Item = (Side, Place)> {
    places.iter().map(move |&place| (side, place))
}
