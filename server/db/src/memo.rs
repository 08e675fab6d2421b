//! Results that stay valid for as long as what they read is unchanged.
//!
//! Inputs are spread over a fixed number of buckets, each with a version that depends only on what is in it. A
//! result keeps the set of buckets that it read, and their combined version. So checking a result costs the same
//! however much it read, no history is needed, and databases that differ in a few files can share one table.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::FileId;
use crate::interruption::is_hasty;
use crate::words::Word;

const SOURCE_BUCKETS: usize = 704;
const DATA_BUCKETS: usize = 63;
const FILE_BUCKETS: usize = SOURCE_BUCKETS + DATA_BUCKETS + 1;
const WORD_BUCKETS: usize = 254;
const BUCKETS: usize = FILE_BUCKETS + WORD_BUCKETS + 2;
/// Stale results are only overwritten, never removed, so a table that grows past this starts again.
const MAX_ENTRIES: usize = 1_000_000;

pub fn hash_of(value: impl Hash) -> u64 {
    /// Keys are short, and hashing them whole is several times faster than piece by piece.
    #[derive(Default)]
    struct Buffered(SmallVec<[u8; 128]>);
    impl Hasher for Buffered {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            xxhash_rust::xxh3::xxh3_64(&self.0)
        }
    }
    let mut hasher = Buffered::default();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Copy)]
pub(crate) enum Input {
    /// A result about the whole repository reads a source file in every bucket, so other files have their own.
    Source(FileId),
    Data(FileId),
    Contracts,
    /// Which files mention a word.
    Word(Word),
    /// Read by every search for a word.
    Search,
    /// A value that may be out of date. What rests on one serves hasty checks only.
    Outdated,
}

impl Input {
    fn bucket(self) -> usize {
        match self {
            Input::Source(file) => file.index() % SOURCE_BUCKETS,
            Input::Data(file) => SOURCE_BUCKETS + file.index() % DATA_BUCKETS,
            Input::Contracts => FILE_BUCKETS - 1,
            Input::Word(word) => FILE_BUCKETS + word.number() % WORD_BUCKETS,
            Input::Search => BUCKETS - 2,
            Input::Outdated => BUCKETS - 1,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Reads([u64; BUCKETS / 64]);

impl Reads {
    pub(crate) fn insert(&mut self, input: Input) {
        self.set(input.bucket());
    }

    fn set(&mut self, bucket: usize) {
        self.0[bucket / 64] |= 1 << (bucket % 64);
    }

    pub(crate) fn extend(&mut self, other: &Reads) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    fn buckets(&self) -> impl Iterator<Item = usize> {
        set_bits(self.0.iter().copied())
    }
}

/// The positions of the bits that are set in a row of blocks.
pub(crate) fn set_bits(blocks: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    blocks.enumerate().flat_map(|(index, bits)| {
        let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}

#[derive(Clone)]
pub(crate) struct Versions {
    buckets: Box<[u64; BUCKETS]>,
    /// Of all the buckets together.
    whole: u64,
}

impl Default for Versions {
    fn default() -> Self {
        Versions { buckets: Box::new([0; BUCKETS]), whole: 0 }
    }
}

impl Versions {
    /// Adds a fact to an input's bucket, or takes it out if it is there.
    pub fn toggle(&mut self, input: Input, fact: impl Hash) {
        let hash = hash_of(fact);
        self.buckets[input.bucket()] ^= hash;
        self.whole ^= hash;
    }

    pub fn total(&self) -> u64 {
        self.buckets[..FILE_BUCKETS].iter().fold(0, |total, version| total ^ version)
    }
}

/// A set of reads as it is stored. Most results read only a few buckets.
#[derive(Clone)]
enum Packed {
    Few { count: u8, buckets: [u16; 7] },
    Many(Box<Many>),
}

struct Many {
    reads: Reads,
    /// The last whole version for which the result was valid. This spares going through the buckets again.
    valid_for: AtomicU64,
}

impl Clone for Many {
    fn clone(&self) -> Self {
        Many { reads: self.reads, valid_for: self.valid_for.load(Ordering::Relaxed).into() }
    }
}

impl Packed {
    fn new(reads: &Reads, versions: &Versions) -> Packed {
        let (mut count, mut buckets) = (0, [0; 7]);
        for bucket in reads.buckets() {
            let Some(slot) = buckets.get_mut(usize::from(count)) else {
                return Packed::Many(Box::new(Many { reads: *reads, valid_for: versions.whole.into() }));
            };
            (*slot, count) = (bucket as u16, count + 1);
        }
        Packed::Few { count, buckets }
    }

    fn version(&self, versions: &Versions) -> u64 {
        let combine = |total: u64, bucket: usize| total ^ versions.buckets[bucket];
        match self {
            Packed::Few { count, buckets } => {
                buckets[..usize::from(*count)].iter().map(|&it| it.into()).fold(0, combine)
            }
            Packed::Many(many) => many.reads.buckets().fold(0, combine),
        }
    }

    fn has_version(&self, version: u64, versions: &Versions) -> bool {
        let Packed::Many(many) = self else { return self.version(versions) == version };
        if many.valid_for.load(Ordering::Relaxed) == versions.whole {
            return true;
        }
        let is_valid = self.version(versions) == version;
        if is_valid {
            many.valid_for.store(versions.whole, Ordering::Relaxed);
        }
        is_valid
    }

    fn has(&self, input: Input) -> bool {
        let bucket = input.bucket();
        match self {
            Packed::Few { count, buckets } => buckets[..usize::from(*count)].contains(&(bucket as u16)),
            Packed::Many(many) => many.reads.0[bucket / 64] >> (bucket % 64) & 1 == 1,
        }
    }

    fn add_to(&self, reads: &mut Reads) {
        match self {
            Packed::Few { count, buckets } => {
                buckets[..usize::from(*count)].iter().for_each(|&it| reads.set(it.into()))
            }
            Packed::Many(many) => reads.extend(&many.reads),
        }
    }
}

#[derive(Clone)]
struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    reads: Packed,
    version: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Memo(DashMap<u64, Entry, FxBuildHasher>);

impl Memo {
    /// A result that is still valid. What it read is added to `reads`.
    pub fn get<V: Any + Send + Sync>(&self, key: u64, versions: &Versions, reads: &mut Reads) -> Option<Arc<V>> {
        let is_valid = |entry: &Entry| {
            entry.reads.has_version(entry.version, versions) && (!entry.reads.has(Input::Outdated) || is_hasty())
        };
        let entry = self.0.get(&typed::<V>(key)).filter(|entry| is_valid(entry))?;
        entry.reads.add_to(reads);
        entry.value.clone().downcast().ok()
    }

    pub fn insert<V: Any + Send + Sync>(&self, key: u64, value: Arc<V>, reads: &Reads, versions: &Versions) {
        let reads = Packed::new(reads, versions);
        self.0.insert(typed::<V>(key), Entry { value, version: reads.version(versions), reads });
    }

    pub fn trim(&self) {
        if self.0.len() > MAX_ENTRIES {
            self.0.clear();
        }
    }
}

fn typed<V: Any>(key: u64) -> u64 {
    key ^ FxBuildHasher.hash_one(TypeId::of::<V>())
}
