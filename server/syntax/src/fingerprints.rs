//! Hashes of subtrees. Most files are never compared with anything, so they are worked out on demand.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::copies::Copies;
use crate::{Flags, Kind, SourceFile};

/// One for each node. `copies` are the subtrees that came from a version with the fingerprints `known`.
pub(crate) fn compute(file: &SourceFile, copies: &Copies, known: &[u64]) -> Box<[u64]> {
    let mut fingerprints = vec![0; file.nodes.len()];
    for (source, start) in copies.iter() {
        fingerprints[*start as usize..][..source.len()]
            .copy_from_slice(&known[source.start as usize..source.end as usize]);
    }
    let has_reified_types = file.language().data().reified_types;
    // From the end, so that children come before their parent.
    for node in copies.gaps(file.nodes.len() as u32).rev().map(|id| file.node(id)) {
        let mut seed = u64::from((node.flags() - Flags::IMPLICIT).bits()) << 8 | node.kind() as u64;
        if has_reified_types && node.is(Kind::Call) {
            seed ^= FxBuildHasher.hash_one(node.type_arguments());
        }
        fingerprints[node.id().0 as usize] =
            node.children().fold(xxh3_64_with_seed(node.text().as_bytes(), seed), |hash, child| {
                xxh3_64_with_seed(&fingerprints[child.id().0 as usize].to_le_bytes(), hash)
            });
    }
    fingerprints.into()
}
