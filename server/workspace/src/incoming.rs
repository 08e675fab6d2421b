//! What a merge brings from the default branch. It has passed the gate there, so it joins the baseline.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use gix::ObjectId;
use similar::{MergeResolution, TextMerge};
use uphold_db::snapshot::Store;
use uphold_engine::{ContentId, RepoPath, Snapshot, Text};

use crate::Repository;
use crate::git::blob_id;

/// Other people's work, as the states before and after it.
pub(crate) struct Incoming {
    before: Snapshot,
    after: Snapshot,
    /// The commit of `after`.
    pub commit: ObjectId,
}

impl Repository {
    /// The commits of the default branch that a merge in progress adds to `HEAD`.
    pub(crate) fn being_merged_in(&self) -> Option<Incoming> {
        let git = self.git_if_any().filter(|git| git.is_merging())?;
        self.incoming(&git.default_tips(), "HEAD")
    }

    /// The commits that lead to one of `tips`, and that the next commit will have and `start` has not.
    pub(crate) fn incoming(&self, tips: &[String], start: &str) -> Option<Incoming> {
        let git = self.git_if_any()?;
        let reached = tips.iter().filter_map(|tip| git.merge_base(tip, None).ok());
        let news = reached.filter(|commit| !git.leads_to(&commit.to_string(), start));
        let commit =
            news.reduce(|one, other| if git.leads_to(&one.to_string(), &other.to_string()) { other } else { one })?;
        let fork = git.merge_base(&commit.to_string(), Some(start)).ok()?;
        let before = git.snapshot(fork).ok()?;
        Some(Incoming { after: git.snapshot_from(commit, fork, &before).ok()?, before, commit })
    }
}

impl Incoming {
    /// The three-way merge. Where the sides conflict it has the incoming lines, which are what CI compares with.
    pub fn merged_into(&self, ours: &Snapshot) -> Snapshot {
        let (mut listing, mut combined) = (ours.clone(), HashMap::new());
        let moves = Moves::between(&self.before, ours);
        for path in self.before.differences(&self.after) {
            let Some(theirs) = self.after.id(&path) else {
                listing.remove(path);
                continue;
            };
            if ours.id(&path) == self.before.id(&path) || ours.id(&path) == Some(theirs) {
                listing.set_stored(path, theirs);
                continue;
            }
            let Some(our_path) = moves.place_of(&path) else { continue };
            let Some(bytes) = self.merge_file(&path, ours, &our_path) else {
                listing.set_stored(our_path, theirs);
                continue;
            };
            let id = blob_id(self.commit.kind(), &bytes);
            listing.set_stored(our_path, id);
            combined.insert(id, bytes);
        }
        for change in self.before.link_differences(&self.after) {
            listing.set_link(change.path.clone(), change.new.cloned());
        }
        listing.with_store(Arc::new(Merged { ours: ours.clone(), theirs: self.after.clone(), combined }))
    }

    /// `None` unless all three versions are text.
    fn merge_file(&self, path: &str, ours: &Snapshot, our_path: &str) -> Option<Arc<[u8]>> {
        let base = if self.before.id(path).is_some() { text(&self.before, path)? } else { Text::default() };
        let (ours, theirs) = (text(ours, our_path)?, text(&self.after, path)?);
        let merge = TextMerge::from_lines(base.as_str(), ours.as_str(), theirs.as_str());
        let mut merged = String::new();
        for region in merge.regions() {
            match region.resolution() {
                MergeResolution::Ours => merged.extend(region.ours_range().filter_map(|line| merge.ours_line(line))),
                _ => merged.extend(region.theirs_range().filter_map(|line| merge.theirs_line(line))),
            }
        }
        Some(merged.into_bytes().into())
    }
}

/// Where our side has put the files of the common ancestor.
struct Moves<'a> {
    before: &'a Snapshot,
    ours: &'a Snapshot,
    added: Vec<RepoPath>,
}

impl<'a> Moves<'a> {
    fn between(before: &'a Snapshot, ours: &'a Snapshot) -> Self {
        let added = before.differences(ours).into_iter().filter(|path| before.id(path).is_none()).collect();
        Moves { before, ours, added }
    }

    /// `None` if our side deleted it. As in git, a new file that has half its lines is that file.
    fn place_of(&self, path: &RepoPath) -> Option<RepoPath> {
        if self.ours.id(path).is_some() {
            return Some(path.clone());
        }
        if let Some(same) = self.added.iter().find(|added| self.ours.id(added) == self.before.id(path)) {
            return Some(same.clone());
        }
        let old = text(self.before, path)?;
        let lines: HashSet<&str> = old.as_str().lines().collect();
        let with_shared_lines = |added: &'_ RepoPath| {
            let new = text(self.ours, added)?;
            let own: HashSet<&str> = new.as_str().lines().collect();
            let shared = own.intersection(&lines).count();
            (shared * 2 >= lines.len().max(own.len())).then(|| (shared, added.clone()))
        };
        self.added.iter().filter_map(with_shared_lines).max().map(|(_, path)| path)
    }
}

fn text(snapshot: &Snapshot, path: &str) -> Option<Text> {
    Text::decode(&snapshot.read(path).ok()?)
}

struct Merged {
    ours: Snapshot,
    theirs: Snapshot,
    combined: HashMap<ContentId, Arc<[u8]>>,
}

impl Store for Merged {
    fn read(&self, path: &str, id: ContentId) -> io::Result<Arc<[u8]>> {
        match self.combined.get(&id) {
            Some(bytes) => Ok(bytes.clone()),
            None if self.ours.id(path) == Some(id) => self.ours.read(path),
            None => self.theirs.read(path),
        }
    }
}
