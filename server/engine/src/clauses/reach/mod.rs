//! Finds the matches that a function may run, itself or through helpers.
//!
//! Each helper is scanned once, and is told once how far it is from each match. A root only reads its chains off that.

mod distances;
mod handles;
mod scan;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::matching::Matcher;

use self::scan::{End, Scan, Visit};
use super::breach::{Breach, Chain, Doubt};
use super::context::{Context, MAX_CHAIN};
use super::excuses::Excuse;
use super::region::Region;

#[derive(Clone, Copy)]
pub enum Where<'m> {
    Anywhere,
    Inside(Region<'m>),
    Outside(Region<'m>),
}

pub struct Reach<'r, 'a> {
    pub context: Context<'r, 'a>,
    pub subject: &'r Matcher,
    /// Matches of the subject that also match this are left alone.
    pub unless: Option<&'r Matcher>,
    pub place: Where<'r>,
    /// Whether helpers that are themselves covered are passed over, since they get findings of their own.
    pub skips_covered: bool,
    pub follows_calls: bool,
}

impl<'a> Reach<'_, 'a> {
    pub fn from(&self, root: NodeRef<'a>) -> Vec<Breach> {
        self.ways_from(root).collect()
    }

    /// The same, with each chain worked out only when it is asked for.
    pub fn ways_from(&self, root: NodeRef<'a>) -> impl Iterator<Item = Breach> {
        let root = Visit { function: root.ptr(), is_inside: false, handles: 0 };
        let Scan { ends, calls } = self.scan(root, true);
        let own = ends.into_iter().filter_map(|end| self.breach(Chain::new(), end));
        // Each call in the root is a place to report.
        let by_call = Vec::from_iter(calls.chunk_by(|left, right| left.0 == right.0).map(<[_]>::to_vec));
        let through_helpers = by_call.into_iter().flat_map(move |targets| self.ways_through(root, targets));
        let mut seen = FxHashSet::default();
        own.chain(through_helpers).filter(move |breach| seen.insert(breach.identity()))
    }

    /// `targets` are those of one call.
    fn ways_through(&self, root: Visit, targets: Vec<(NodePtr, Visit)>) -> impl Iterator<Item = Breach> {
        let (key, call) = (self.key(), targets[0].0);
        let mut ends = Vec::from_iter(targets.into_iter().flat_map(|(_, helper)| self.ends_below(key, helper)));
        ends.sort_by_key(|&(_, _, distance)| distance);
        // Of the ways to one end, the shortest will do.
        let mut reported = FxHashSet::default();
        ends.into_iter().filter_map(move |(helper, end, _)| {
            let way = (!reported.contains(&end)).then(|| self.way(key, helper, end, root))??;
            let chain = Chain::from_iter([call].into_iter().chain(way).take(MAX_CHAIN + 1));
            let breach = match chain.len() > MAX_CHAIN {
                true => Breach::doubtful(chain, Doubt::TooDeep),
                false => self.breach(chain, end)?,
            };
            reported.insert(end);
            Some(breach)
        })
    }

    /// The ends that a helper leads to, nearest first. Of those that are too far away, one says as much as all.
    fn ends_below(&self, key: u64, helper: Visit) -> Vec<(Visit, End, u32)> {
        let mut ends = Vec::from_iter(self.summary(key, helper).distances.iter().map(|&(end, far)| (helper, end, far)));
        ends.sort_by_key(|&(_, _, distance)| distance);
        ends.truncate(ends.partition_point(|&(_, _, distance)| (distance as usize) < MAX_CHAIN) + 1);
        ends
    }

    /// All that a helper's summary depends on.
    fn key(&self) -> u64 {
        let place = match self.place {
            Where::Anywhere => None,
            Where::Inside(region) => Some((true, region.key())),
            Where::Outside(region) => Some((false, region.key())),
        };
        let context = (self.context.key(), self.context.route);
        hash_of(("reach", self.subject.key(), place, self.skips_covered, self.follows_calls, context))
    }

    fn breach(&self, mut chain: Chain, End { code, doubt }: End) -> Option<Breach> {
        let view = self.context.view;
        let excuse =
            self.unless.filter(|_| doubt.is_none()).map(|unless| Excuse { view, subject: self.subject, unless });
        if excuse.zip(code).is_some_and(|(excuse, code)| excuse.covers(view.code(code), &chain)) {
            return None;
        }
        chain.extend(code);
        Some(Breach { doubt, ..Breach::at(chain) })
    }

    /// The shortest chain of calls from a helper to an end that does not lead back through the root.
    ///
    /// This is A*. The distances are exact, so it goes straight there unless the root is in the way.
    fn way(&self, key: u64, from: Visit, end: End, root: Visit) -> Option<Chain> {
        let mut pending = BinaryHeap::from([(Reverse(0), 0, Reverse(Chain::new()), from)]);
        let mut seen = FxHashSet::from_iter([root]);
        while let Some((_, length, Reverse(chain), visit)) = pending.pop() {
            if !seen.insert(visit) {
                continue;
            }
            let summary = self.summary(key, visit);
            if summary.distance(end) == Some(0) {
                return Some(chain);
            }
            for &(call, next) in summary.calls.iter().filter(|(_, next)| !seen.contains(next)) {
                if let Some(rest) = self.summary(key, next).distance(end) {
                    pending.push((
                        Reverse(length + 1 + rest),
                        length + 1,
                        Reverse([&chain[..], &[call]].concat()),
                        next,
                    ));
                }
            }
        }
        None
    }
}
