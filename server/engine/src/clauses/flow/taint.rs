//! Which parts of a value the source has reached.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;
use uphold_db::NodePtr;

/// The field that stands for a container's items, and for whatever is stored under a key that is not known.
pub const ITEM: &str = "[]";
/// The keys of a map.
pub const KEY: &str = "[key]";
/// The error that a result may hold in place of its value.
pub const FAILURE: &str = "[failure]";
/// What a closure puts into its arguments, by their positions.
pub const OUTPUT: &str = "[output]";

/// These say nothing of the fields that code names, and are clean unless they are listed.
const SLOTS: [&str; 4] = [ITEM, KEY, FAILURE, OUTPUT];

/// Fields that are nested deeper, or are more than this many, count as one. That can only add taint.
const MAX_DEPTH: usize = 5;
const MAX_FIELDS: usize = 100;
/// A longer trail tells the reader of a finding nothing new.
const MAX_TRAIL: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    /// A field that the source's pattern names, of an object that has the pattern's name. It counts once it is read.
    Named,
    /// A field that is a source, of an object whose class declares it. It also counts when the whole object is
    /// written out or reaches a sink, but other outside code does not pass it on.
    Declared,
    /// The value went into a file, which may be the one that it was read from.
    Stored,
    /// The value went into a helper that was too deep to follow, and may have come out again.
    Doubtful,
    Sure,
}

/// How a value came by its taint. The places only explain a finding, so trails of one strength are equal.
#[derive(Debug, Clone)]
pub struct Trail {
    pub strength: Strength,
    /// In a function's summary, the index of the caller's trail that this one continues.
    input: Option<usize>,
    /// The source, then the places that the value passed.
    pub places: Arc<[NodePtr]>,
}

impl PartialEq for Trail {
    fn eq(&self, other: &Trail) -> bool {
        self.strength == other.strength
    }
}

impl Eq for Trail {}

impl Hash for Trail {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.strength.hash(state);
    }
}

impl Trail {
    /// Moves this trail to `inputs`, and leaves a reference to it.
    pub fn make_symbolic(&mut self, inputs: &mut Vec<Trail>) {
        let symbol = Trail { strength: self.strength, input: Some(inputs.len()), places: Arc::default() };
        inputs.push(std::mem::replace(self, symbol));
    }

    /// Puts the trail that this one refers to in front of it.
    pub fn continue_from(&mut self, inputs: &[Trail]) {
        let Some(input) = self.input.map(|index| &inputs[index]) else { return };
        self.places = input.places.iter().chain(self.places.iter()).copied().take(MAX_TRAIL).collect();
        self.input = input.input;
    }

    fn is_unread(&self) -> bool {
        self.strength <= Strength::Declared
    }
}

fn stronger<'t>(left: Option<&'t Trail>, right: Option<&'t Trail>) -> Option<&'t Trail> {
    let strength = |trail: Option<&Trail>| trail.map(|trail| trail.strength);
    if strength(right) > strength(left) { right } else { left }
}

/// The taint of one value.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    /// That of every part which `fields` does not list.
    whole: Option<Trail>,
    /// The fields that differ from the rest, so also the clean fields of a tainted value.
    fields: BTreeMap<SmolStr, Taint>,
}

impl Taint {
    pub fn new(strength: Strength, source: NodePtr) -> Taint {
        Taint::of(Some(&Trail { strength, input: None, places: [source].into() }))
    }

    fn of(trail: Option<&Trail>) -> Taint {
        Taint { whole: trail.cloned(), fields: BTreeMap::new() }
    }

    /// A value that is one of several.
    pub fn one_of(values: impl IntoIterator<Item = Taint>) -> Taint {
        let mut joined = Taint::default();
        values.into_iter().for_each(|value| _ = joined.add(&value));
        joined
    }

    /// A value that is computed from several.
    pub fn computed_from(parts: impl IntoIterator<Item = Taint>) -> Taint {
        Taint::one_of(parts.into_iter().map(|part| part.merged()))
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_none() && self.fields.values().all(Taint::is_empty)
    }

    pub fn or_else(self, other: impl FnOnce() -> Taint) -> Taint {
        if self.is_empty() { other() } else { self }
    }

    fn strongest(&self) -> Option<&Trail> {
        let content = self.fields.iter().filter(|(name, _)| *name != FAILURE);
        content.map(|(_, field)| field.strongest()).fold(self.whole.as_ref(), stronger)
    }

    /// What a sink sees when it gets the whole value.
    pub fn trail(&self) -> Option<&Trail> {
        let failure = self.fields.get(FAILURE).and_then(Taint::strongest);
        stronger(self.strongest(), failure).filter(|trail| trail.strength >= Strength::Declared)
    }

    /// Whether all of its taint lies in fields that no code has read yet.
    pub fn is_unread(&self) -> bool {
        self.strongest().is_some_and(Trail::is_unread)
    }

    /// The result of code that may use any part of this value.
    pub fn merged(&self) -> Taint {
        Taint::of(self.strongest().filter(|trail| !trail.is_unread()))
    }

    /// This value as text, which shows all of its fields.
    pub fn rendered(&self) -> Taint {
        Taint::of(self.trail()).read()
    }

    fn read(mut self) -> Taint {
        self.whole.iter_mut().filter(|trail| trail.is_unread()).for_each(|trail| trail.strength = Strength::Sure);
        self
    }

    /// The same value, of which less is sure.
    pub fn with_strength(&self, strength: Strength) -> Taint {
        let mut merged = self.merged();
        merged.for_each_trail(&mut |trail| trail.strength = strength);
        merged
    }

    /// The taint of a field that is not listed.
    fn rest(&self) -> Taint {
        Taint::one_of([Taint::of(self.whole.as_ref())].into_iter().chain(self.fields.get(ITEM).cloned()))
    }

    /// A field as it is stored.
    pub fn part(&self, name: &str) -> Taint {
        match name {
            ITEM => self.rest(),
            _ if SLOTS.contains(&name) => self.slot(name),
            _ => self.fields.get(name).cloned().unwrap_or_else(|| self.rest()),
        }
    }

    pub fn slot(&self, name: &str) -> Taint {
        self.fields.get(name).cloned().unwrap_or_default()
    }

    pub fn with(mut self, name: &str, value: Taint) -> Taint {
        self.set_field(name, value);
        self
    }

    pub fn without(self, names: &[&str]) -> Taint {
        names.iter().fold(self, |rest, name| rest.with(name, Taint::default()))
    }

    pub fn only(&self, names: &[&str]) -> Taint {
        names.iter().fold(Taint::default(), |kept, name| kept.with(name, self.part(name)))
    }

    /// What a result holds when it is no error.
    pub fn success(self) -> Taint {
        self.with(FAILURE, Taint::default())
    }

    /// A field as code reads it.
    pub fn field(&self, name: &str) -> Taint {
        self.fields.get(name).filter(|_| name != ITEM).map_or_else(|| self.rest(), |field| field.clone().read())
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }

    /// The fields that code can name.
    pub fn fields(&self) -> impl Iterator<Item = (&SmolStr, &Taint)> {
        self.fields.iter().filter(|(name, _)| !SLOTS.contains(&name.as_str()))
    }

    /// Any one item or field.
    pub fn item(&self) -> Taint {
        let is_read = |field: &&Taint| !field.whole.as_ref().is_some_and(Trail::is_unread);
        let held = self.fields().map(|(_, field)| field).chain(self.fields.get(ITEM));
        Taint::one_of(held.filter(is_read).cloned().chain([Taint::of(self.whole.as_ref())]))
    }

    /// Any one key. A list of pairs may have been made into a map.
    pub fn key(&self) -> Taint {
        let of_pairs = self.fields.get(ITEM).map(|pair| pair.slot("0"));
        Taint::one_of([Taint::of(self.whole.as_ref()).merged(), self.slot(KEY)].into_iter().chain(of_pairs))
    }

    pub fn tuple(parts: impl IntoIterator<Item = Taint>) -> Taint {
        parts
            .into_iter()
            .enumerate()
            .fold(Taint::default(), |tuple, (index, part)| tuple.with(&index.to_string(), part))
    }

    /// The same record, where one value stands for a function's several results.
    pub fn without_positions(mut self) -> Taint {
        self.fields.retain(|name, _| !is_position(name));
        self
    }

    /// A container whose items are like this value.
    pub fn in_container(self) -> Taint {
        Taint::default().with(ITEM, self)
    }

    /// Whether it has fields of its own, and so is no list.
    pub fn is_record(&self) -> bool {
        self.fields().any(|(name, _)| !is_position(name))
    }

    /// Whether it is known to hold items, and no fields.
    pub fn is_list(&self) -> bool {
        !self.fields.is_empty() && !self.is_record()
    }

    /// The same items in any order.
    pub fn reordered(self) -> Taint {
        if self.fields.keys().any(|name| is_position(name)) { self.item().in_container() } else { self }
    }

    pub fn set_field(&mut self, name: &str, mut value: Taint) {
        value.truncate(MAX_DEPTH - 1);
        let is_implied = if SLOTS.contains(&name) { value.is_empty() } else { value == self.rest() };
        if is_implied {
            self.fields.remove(name);
        } else {
            self.fields.insert(name.into(), value);
        }
    }

    pub fn merge_fields(&mut self) {
        let failure = Taint::of(self.slot(FAILURE).strongest());
        *self = Taint::of(self.strongest());
        self.fields.extend((!failure.is_empty()).then(|| (FAILURE.into(), failure)));
    }

    fn truncate(&mut self, depth: usize) {
        if depth == 0 || self.size() > MAX_FIELDS {
            self.merge_fields();
        } else {
            self.fields.values_mut().for_each(|field| field.truncate(depth - 1));
        }
    }

    pub fn size(&self) -> usize {
        self.fields.values().map(|field| 1 + field.size()).sum()
    }

    /// Adds the taint of a value that this may be instead, and tells whether that changed anything.
    pub fn add(&mut self, other: &Taint) -> bool {
        if other.is_empty() || self == other {
            return false;
        }
        if self.is_empty() {
            *self = other.clone();
            return true;
        }
        let mut joined = Taint::of(stronger(self.whole.as_ref(), other.whole.as_ref()));
        for slot in SLOTS.into_iter().filter(|slot| self.has_field(slot) || other.has_field(slot)) {
            joined.set_field(slot, Taint::one_of([self.slot(slot), other.slot(slot)]));
        }
        let names: BTreeSet<&SmolStr> = self.fields().chain(other.fields()).map(|(name, _)| name).collect();
        for name in names {
            joined.set_field(name, Taint::one_of([self.part(name), other.part(name)]));
        }
        if joined.fields.len() > MAX_FIELDS {
            joined.merge_fields();
        }
        std::mem::replace(self, joined) != *self
    }

    /// Merges the value of another path, and tells whether that changed anything.
    pub fn join(&mut self, other: &Taint, on_every_path: bool) -> bool {
        if !on_every_path {
            return self.add(other);
        }
        // Either path's taint will do, as long as both have some.
        other.is_empty() && !std::mem::take(self).is_empty()
    }

    pub fn through(mut self, place: NodePtr) -> Taint {
        self.for_each_trail(&mut |trail| {
            if trail.places.len() < MAX_TRAIL && !trail.places.contains(&place) {
                trail.places = trail.places.iter().copied().chain([place]).collect();
            }
        });
        self
    }

    pub fn for_each_trail(&mut self, visit: &mut impl FnMut(&mut Trail)) {
        self.whole.iter_mut().for_each(&mut *visit);
        self.fields.values_mut().for_each(|field| field.for_each_trail(visit));
    }
}

fn is_position(name: &str) -> bool {
    name.parse::<usize>().is_ok()
}
