//! The commit that added some lines which a change takes away.

use std::sync::Arc;

use gix::ObjectId;
use rustc_hash::FxHashMap;
use uphold_engine::report::{AddedIn, Removed};
use uphold_engine::{Finding, RepoPath, Severity};

use crate::git::Git;
use crate::{Repository, Result};

/// How far back history is read, and for how many losses of one change.
const MAX_COMMITS: usize = 20_000;
const MAX_LOSSES: usize = 20;
/// How many merges and renames the lines are followed through.
const MAX_HOPS: usize = 8;

/// Remembers its answers, so that an editor can ask at every keystroke.
pub struct Blame {
    git: Option<Arc<Git>>,
    known: FxHashMap<(ObjectId, RepoPath, String), Option<AddedIn>>,
}

impl Repository {
    pub fn blame(&self) -> Blame {
        Blame { git: self.git_if_any().cloned(), known: FxHashMap::default() }
    }
}

impl Blame {
    /// Names the commit beside the lost lines of each new warning and error. With no `base`, history ends at `HEAD`.
    pub fn findings(&mut self, base: Option<&str>, findings: &mut [Finding]) {
        let serious = findings.iter_mut().filter(|finding| finding.new && finding.severity > Severity::Info);
        self.lines(base, serious.filter_map(|finding| finding.removed.as_mut()));
    }

    /// History that is cut off or cannot be read gives no commit, and is no error.
    pub fn lines<'r>(&mut self, base: Option<&str>, lost: impl Iterator<Item = &'r mut Removed>) {
        let Some(git) = &self.git else { return };
        for removed in lost.take(MAX_LOSSES) {
            let Ok(tip) = git.commit(base.unwrap_or("HEAD")) else { return };
            // The longest line is the least likely to stand elsewhere too.
            let Some(line) = removed.text.lines().map(str::trim).max_by_key(|line| line.len()) else { continue };
            let find = || git.origin(tip, removed.path.clone(), line).ok().flatten();
            removed.added_in =
                self.known.entry((tip, removed.path.clone(), line.to_owned())).or_insert_with(find).clone();
        }
    }
}

impl Git {
    fn origin(self: &Arc<Self>, mut commit: ObjectId, mut path: RepoPath, line: &str) -> Result<Option<AddedIn>> {
        let wanted = self.copies(commit, &path, line)?;
        for _ in (0..MAX_HOPS).take_while(|_| wanted > 0) {
            let has_it = |commit: ObjectId, path: &str| Ok(self.copies(commit, path, line)? >= wanted);
            let Some(oldest) = self.oldest(commit, &|commit| has_it(commit, &path))? else { break };
            let (parents, subject) = self.with(|repository| -> Result<(Vec<ObjectId>, String)> {
                let commit = repository.find_commit(oldest)?;
                Ok((commit.parent_ids().map(gix::Id::detach).collect(), commit.message()?.summary().to_string()))
            })?;
            let merged = parents.iter().skip(1).map(|&parent| (parent, path.clone()));
            let renamed = match parents.first() {
                Some(&parent) if self.file(parent, &path)?.is_none() => {
                    self.deleted(parent, oldest)?.into_iter().map(|path| (parent, path)).collect()
                }
                _ => Vec::new(),
            };
            match merged.chain(renamed).find(|(commit, path)| has_it(*commit, path).unwrap_or(false)) {
                Some(earlier) => (commit, path) = earlier,
                None => return Ok(Some(AddedIn { commit: oldest.to_string(), subject })),
            }
        }
        Ok(None)
    }

    /// The oldest of a row of first parents that all have something. Steps double, and then halve, so few files are read.
    fn oldest(&self, tip: ObjectId, has_it: &dyn Fn(ObjectId) -> Result<bool>) -> Result<Option<ObjectId>> {
        let (mut row, mut oldest_with) = (vec![tip], 0);
        loop {
            for _ in 0..row.len() {
                let Some(parent) = self.first_parent(row[row.len() - 1], "HEAD")? else { break };
                row.push(parent);
            }
            let last = row.len() - 1;
            match last {
                _ if last == oldest_with => return Ok(Some(row[last])),
                _ if !has_it(row[last])? => break,
                MAX_COMMITS.. => return Ok(None),
                _ => oldest_with = last,
            }
        }
        let between = &row[oldest_with..];
        Ok(Some(between[between.partition_point(|&commit| has_it(commit).unwrap_or(false)).max(1) - 1]))
    }

    fn file(&self, commit: ObjectId, path: &str) -> Result<Option<Vec<u8>>> {
        self.with(|repository| {
            let entry = repository.find_commit(commit)?.tree()?.lookup_entry(path.split('/').map(str::as_bytes))?;
            let blob = entry.filter(|entry| entry.mode().is_blob()).map(|entry| entry.object()).transpose()?;
            Ok(blob.map(|blob| blob.detach().data))
        })
    }

    fn copies(&self, commit: ObjectId, path: &str, line: &str) -> Result<usize> {
        Ok(self.file(commit, path)?.map_or(0, |bytes| memchr::memmem::find_iter(&bytes, line).count()))
    }

    fn deleted(self: &Arc<Self>, parent: ObjectId, commit: ObjectId) -> Result<Vec<RepoPath>> {
        let before = self.snapshot(parent)?;
        let after = self.snapshot_from(commit, parent, &before)?;
        Ok(before.differences(&after).into_iter().filter(|path| after.id(path).is_none()).collect())
    }
}
