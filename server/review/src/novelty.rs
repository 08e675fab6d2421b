//! Tells code that a change wrote from code that it kept or moved.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use uphold_db::{NodePtr, NodeRef};
use uphold_diff::owner_of;
use uphold_syntax::ast::shape;
use uphold_syntax::{Kind, NodeId};

use crate::context::{Changed, own_code};

/// The nodes of one kind in the changed code of one state, by size.
type Census<'a> = FxHashMap<u32, Peers<'a>>;

/// Where a node stands: the index of its unit, and its place in that.
type Place = (usize, NodeId);

/// Nodes of one kind and size, each with the index of its unit.
#[derive(Default)]
struct Peers<'a> {
    nodes: Vec<(usize, NodeRef<'a>)>,
    index: OnceCell<Index>,
}

/// Places in order. A large change has thousands of copies of some code, so they are counted and never listed.
#[derive(Default)]
struct Index {
    by_shape: FxHashMap<u64, Vec<Place>>,
    /// For each text, the places of each shape that it has where its names are bound in another way.
    by_fingerprint: FxHashMap<u64, FxHashMap<u64, Vec<Place>>>,
}

struct Side<'a> {
    units: Vec<Option<NodeRef<'a>>>,
    index_of: FxHashMap<NodePtr, usize>,
    by_kind: RefCell<FxHashMap<Kind, Rc<Census<'a>>>>,
}

pub(crate) struct Novelty<'a> {
    old: Side<'a>,
    new: Side<'a>,
}

impl<'a> Novelty<'a> {
    pub fn new(units: Vec<Changed<'a>>) -> Self {
        Novelty {
            old: Side::new(units.iter().map(|unit| unit.old).collect()),
            new: Side::new(units.iter().map(|unit| unit.new).collect()),
        }
    }

    pub fn is_new(&self, code: NodeRef<'a>) -> bool {
        self.new.has_in_excess(code, &self.old)
    }

    pub fn is_gone(&self, code: NodeRef<'a>) -> bool {
        self.old.has_in_excess(code, &self.new)
    }
}

impl<'a> Side<'a> {
    fn new(units: Vec<Option<NodeRef<'a>>>) -> Self {
        let index_of = units.iter().enumerate().filter_map(|(index, unit)| Some((unit.as_ref()?.ptr(), index)));
        Side { index_of: index_of.collect(), units, by_kind: RefCell::default() }
    }

    /// Copies pair one to one: first within a function and its other version, then anywhere in the change.
    fn has_in_excess(&self, code: NodeRef<'a>, other: &Side<'a>) -> bool {
        let Some(&unit) = self.index_of.get(&owner_of(code).ptr()) else { return false };
        let (form, last) = (form_of(code), (unit, code.id()));
        let (up_to_here, ours) = self.count_copies(code, form, |place| *place <= last, unit);
        let (in_counterpart, theirs) = other.count_copies(code, form, |place| place.0 <= unit, unit);
        up_to_here > in_counterpart && ours > theirs
    }

    /// How many copies of some code a unit has up to some place, and how many all units have.
    fn count_copies(
        &self,
        code: NodeRef<'a>,
        form: u64,
        is_early: impl Fn(&Place) -> bool,
        unit: usize,
    ) -> (usize, usize) {
        let census = self.census(code.kind());
        let Some(index) = census.get(&code.size()).map(Peers::index) else { return (0, 0) };
        let same_text = index.by_fingerprint.get(&code.fingerprint()).into_iter().flatten();
        let others = same_text.filter(|(own, _)| **own != form).map(|(_, places)| places);
        index.by_shape.get(&form).into_iter().chain(others).fold((0, 0), |(early, all), places| {
            let before = places.partition_point(|place| place.0 < unit);
            (early + places.partition_point(&is_early) - before, all + places.len())
        })
    }

    fn census(&self, kind: Kind) -> Rc<Census<'a>> {
        let count = || {
            let mut census = Census::default();
            for (index, unit) in self.units.iter().enumerate() {
                for code in unit.iter().flat_map(|unit| own_code(*unit)).filter(|code| code.is(kind)) {
                    census.entry(code.size()).or_default().nodes.push((index, code));
                }
            }
            Rc::new(census)
        };
        self.by_kind.borrow_mut().entry(kind).or_insert_with(count).clone()
    }
}

impl Peers<'_> {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for &(unit, code) in &self.nodes {
                let (form, place) = (form_of(code), (unit, code.id()));
                index.by_shape.entry(form).or_default().push(place);
                index.by_fingerprint.entry(code.fingerprint()).or_default().entry(form).or_default().push(place);
            }
            let same_texts = index.by_fingerprint.values_mut().flat_map(|shapes| shapes.values_mut());
            index.by_shape.values_mut().chain(same_texts).for_each(|places| places.sort_unstable());
            index
        })
    }
}

/// Equal for code that differs only in the names of its variables. A single name is known by its text.
fn form_of(code: NodeRef<'_>) -> u64 {
    if code.size() > 1 { shape(code.node, code.outline) } else { code.fingerprint() }
}
