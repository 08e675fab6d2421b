//! How alike two pieces of code are, and pairing by that.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use uphold_db::NodeRef;
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, Node};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A sorted multiset of hashes of the small parts of some code.
#[derive(Debug, Clone, Default)]
pub struct Features(Vec<u64>);

impl Features {
    /// The parts of a function's body. The names of its variables do not count.
    pub fn of_function(function: NodeRef<'_>) -> Features {
        let nodes = function::body(function.node).into_iter().flat_map(Node::descendants);
        let parts =
            nodes.filter(|node| !matches!(node.kind(), Kind::Missing | Kind::Group | Kind::Block)).map(|node| {
                let is_local =
                    node.is(Kind::Name) && function.outline.variable(node).is_some_and(|variable| variable.is_local());
                let parent =
                    node.parent().map_or(0, |parent| xxh3_64_with_seed(parent.text().as_bytes(), parent.kind() as u64));
                xxh3_64_with_seed(if is_local { &[] } else { node.text().as_bytes() }, parent ^ node.kind() as u64)
            });
        Features::new(parts)
    }

    /// The lines of a text, without their indentation.
    pub fn of_lines(text: &str) -> Features {
        Features::new(text.lines().map(str::trim).filter(|line| line.len() > 2).map(|line| xxh3_64(line.as_bytes())))
    }

    pub fn new(hashes: impl Iterator<Item = u64>) -> Features {
        let mut hashes: Vec<u64> = hashes.collect();
        hashes.sort_unstable();
        Features(hashes)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The similarity, if it is at least `least`. The sizes alone rule most pairs out.
    pub fn similarity_from(&self, least: f32, other: &Features) -> Option<f32> {
        let most = 2.0 * self.count().min(other.count()) as f32 / (self.count() + other.count()).max(1) as f32;
        (most >= least).then(|| self.similarity(other)).filter(|score| *score >= least)
    }

    /// From 0 for nothing in common to 1 for the same parts.
    pub fn similarity(&self, other: &Features) -> f32 {
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(ours), other.0.get(theirs)) {
            shared += usize::from(a == b);
            ours += usize::from(a <= b);
            theirs += usize::from(a >= b);
        }
        2.0 * shared as f32 / (self.count() + other.count()).max(1) as f32
    }
}

/// Pairs items of two lists one to one, in rounds that go from the surest evidence to the weakest.
pub struct Matching {
    new_of_old: Vec<Option<usize>>,
    old_of_new: Vec<Option<usize>>,
    /// The old items that were not compared with every rival, because there were too many.
    passed_over: Vec<usize>,
}

impl Matching {
    /// Comparing every leftover with every other stops being worth it here.
    const MAX_COMPARISONS: usize = 1_000_000;

    pub fn new(old: usize, new: usize) -> Self {
        Matching { new_of_old: vec![None; old], old_of_new: vec![None; new], passed_over: Vec::new() }
    }

    pub fn old_of(&self, new: usize) -> Option<usize> {
        self.old_of_new[new]
    }

    pub fn unpaired_old(&self) -> Vec<usize> {
        (0..self.new_of_old.len()).filter(|&old| self.new_of_old[old].is_none()).collect()
    }

    pub fn unpaired_new(&self) -> Vec<usize> {
        (0..self.old_of_new.len()).filter(|&new| self.old_of_new[new].is_none()).collect()
    }

    fn join(&mut self, old: usize, new: usize) {
        if self.new_of_old[old].is_none() && self.old_of_new[new].is_none() {
            (self.new_of_old[old], self.old_of_new[new]) = (Some(new), Some(old));
        }
    }

    /// Pairs leftovers whose keys are equal, in order.
    pub fn by_key<K: Eq + std::hash::Hash>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) {
        let olds = self.unpaired_old();
        let mut waiting = FxHashMap::<K, SmallVec<[usize; 1]>>::with_capacity_and_hasher(olds.len(), FxBuildHasher);
        for old in olds.into_iter().rev() {
            old_key(old).into_iter().for_each(|key| waiting.entry(key).or_default().push(old));
        }
        for new in self.unpaired_new() {
            if let Some(old) = (!waiting.is_empty()).then(|| waiting.get_mut(&new_key(new)?)?.pop()).flatten() {
                self.join(old, new);
            }
        }
    }

    /// Pairs the leftovers that get a score, best first.
    pub fn by_score(&mut self, score: impl Fn(usize, usize) -> Option<f32>) {
        self.by_score_within(|_| Some(()), |_| Some(()), score);
    }

    /// The same, but only leftovers whose keys are equal are compared.
    pub fn by_score_within<K: Eq + std::hash::Hash>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
        score: impl Fn(usize, usize) -> Option<f32>,
    ) {
        let mut groups = FxHashMap::<K, Vec<usize>>::default();
        for new in self.unpaired_new() {
            new_key(new).into_iter().for_each(|key| groups.entry(key).or_default().push(new));
        }
        let rivals =
            |old: usize| (!groups.is_empty()).then(|| groups.get(&old_key(old)?)).flatten().into_iter().flatten();
        let mut all = self.unpaired_old().into_iter().flat_map(|old| rivals(old).map(move |&new| (old, new)));
        let compared = all.by_ref().take(Self::MAX_COMPARISONS);
        let mut scored: Vec<_> = compared.filter_map(|(old, new)| Some((score(old, new)?, old, new))).collect();
        let first_left = all.next().map_or(usize::MAX, |(old, _)| old);
        self.passed_over = self.unpaired_old().into_iter().filter(|&old| old >= first_left).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().for_each(|(_, old, new)| self.join(old, new));
    }

    /// The old items that have no partner, although the last round of scores could not try them all.
    pub fn unexamined_old(&self) -> impl Iterator<Item = usize> {
        self.passed_over.iter().copied().filter(|&old| self.new_of_old[old].is_none())
    }

    /// Each new item with its old one, then the old items that have none.
    pub fn pairs(&self) -> impl Iterator<Item = (Option<usize>, Option<usize>)> {
        let kept = self.old_of_new.iter().enumerate().map(|(new, old)| (*old, Some(new)));
        kept.chain(self.unpaired_old().into_iter().map(|old| (Some(old), None)))
    }
}
