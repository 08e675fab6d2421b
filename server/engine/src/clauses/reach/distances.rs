//! How many calls lie between each helper and each end of a search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{NodePtr, hash_of};

use super::Reach;
use super::scan::{End, Scan, Visit};

pub struct Summary {
    pub calls: Vec<(NodePtr, Visit)>,
    /// Sorted by the end.
    pub distances: Vec<(End, u32)>,
}

impl Summary {
    pub fn distance(&self, end: End) -> Option<u32> {
        self.distances.binary_search_by_key(&end, |&(each, _)| each).ok().map(|index| self.distances[index].1)
    }
}

/// A helper that has no summary yet.
struct Open {
    visit: Visit,
    scan: Scan,
    /// By their positions among the open ones.
    callers: Vec<usize>,
}

impl Reach<'_, '_> {
    /// Works out the summaries of all the helpers below one together, since they may call each other.
    pub(super) fn summary(&self, key: u64, visit: Visit) -> Arc<Summary> {
        let view = self.context.view;
        if let Some(known) = view.recall(hash_of((key, visit))) {
            return known;
        }
        let ((open, known), reads) = view.tracked(|| self.explore(key, visit));
        let distances = spread(&open, known);
        let summaries = open.into_iter().zip(distances).map(|(helper, distances)| {
            let summary = Arc::new(Summary { calls: helper.scan.calls, distances });
            view.store(hash_of((key, helper.visit)), summary.clone(), reads);
            summary
        });
        Vec::from_iter(summaries).swap_remove(0)
    }

    /// The open helpers from one on, and the distances that their own code and the other helpers' summaries show.
    fn explore(&self, key: u64, first: Visit) -> (Vec<Open>, Vec<(End, u32, usize)>) {
        let opened = |visit| Open { visit, scan: self.scan(visit, false), callers: Vec::new() };
        let (mut open, mut positions) = (vec![opened(first)], FxHashMap::from_iter([(first, 0)]));
        let (mut known, mut caller) = (Vec::new(), 0);
        while let Some(Open { scan, .. }) = open.get(caller) {
            known.extend(scan.ends.iter().map(|&end| (end, 0, caller)));
            let mut callees = Vec::from_iter(scan.calls.iter().map(|&(_, callee)| callee));
            callees.sort();
            callees.dedup();
            for callee in callees {
                let position = match positions.entry(callee) {
                    Entry::Occupied(position) => *position.get(),
                    Entry::Vacant(position) => {
                        if let Some(summary) = self.context.view.recall::<Summary>(hash_of((key, callee))) {
                            known.extend(summary.distances.iter().map(|&(end, distance)| (end, distance + 1, caller)));
                            continue;
                        }
                        open.push(opened(callee));
                        *position.insert(open.len() - 1)
                    }
                };
                open[position].callers.push(caller);
            }
            caller += 1;
        }
        (open, known)
    }
}

/// Dijkstra's search from each end up through the callers. It gives each helper its distances, sorted by the end.
fn spread(open: &[Open], mut known: Vec<(End, u32, usize)>) -> Vec<Vec<(End, u32)>> {
    let mut distances = vec![Vec::<(End, u32)>::new(); open.len()];
    known.sort_unstable();
    // For each helper, the last search that has met it as a caller. The first way that it finds there is the shortest.
    let mut met = vec![usize::MAX; open.len()];
    for (search, starts) in known.chunk_by(|left, right| left.0 == right.0).enumerate() {
        leave_if_cancelled();
        let end = starts[0].0;
        let mut pending =
            BinaryHeap::from_iter(starts.iter().map(|&(_, distance, helper)| (Reverse(distance), helper)));
        while let Some((Reverse(distance), helper)) = pending.pop() {
            if distances[helper].last().is_none_or(|&(last, _)| last != end) {
                distances[helper].push((end, distance));
                let callers = open[helper]
                    .callers
                    .iter()
                    .filter(|&&caller| std::mem::replace(&mut met[caller], search) != search);
                pending.extend(callers.map(|&caller| (Reverse(distance + 1), caller)));
            }
        }
    }
    distances
}
