//! Which nodes of a file came from its previous version, so that what is known about them can be carried over.

use std::cmp::Reverse;
use std::ops::Range;

use crate::NodeId;

/// Copied subtrees, each as its old ids and its first new one. They are in the old order, and do not overlap.
#[derive(Default)]
pub(crate) struct Copies(Vec<(Range<u32>, u32)>);

impl Copies {
    /// Code that was copied twice counts once, so that no old node has two new ones.
    pub fn new(mut copies: Vec<(Range<u32>, u32)>) -> Self {
        copies.sort_unstable_by_key(|(source, start)| (source.start, Reverse(source.end), *start));
        copies.dedup_by(|(later, _), (kept, _)| later.start < kept.end);
        Copies(copies)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Range<u32>, u32)> {
        self.0.iter()
    }

    #[inline]
    pub fn of(&self, old: u32) -> Option<u32> {
        let (source, start) = self.0[..self.0.partition_point(|(source, _)| source.start <= old)].last()?;
        (old < source.end).then(|| start + old - source.start)
    }

    /// The ids below `end` that are not copies, in order.
    pub fn gaps(&self, end: u32) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        let mut taken = Vec::from_iter(self.0.iter().map(|(source, start)| *start..start + source.len() as u32));
        taken.sort_unstable_by_key(|range| range.start);
        taken.push(end..end);
        let mut done = 0;
        taken.iter_mut().for_each(|range| *range = std::mem::replace(&mut done, range.end)..range.start);
        taken.into_iter().flatten().map(NodeId)
    }
}
