//! From the names of revisions to commits.

use std::fs;

use gix::ObjectId;

use super::Git;
use crate::{Error, Result};

const DEFAULT_BRANCHES: [&str; 6] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
];

/// In the clone of a fork, the project itself is by custom `upstream`.
const UPSTREAM_BRANCHES: [&str; 3] =
    ["refs/remotes/upstream/HEAD", "refs/remotes/upstream/main", "refs/remotes/upstream/master"];

impl Git {
    pub(crate) fn commit(&self, revision: &str) -> Result<ObjectId> {
        let peel = |id: ObjectId| self.with(|it| Some(it.find_object(id).ok()?.peel_to_commit().ok()?.id));
        match self.resolve(revision)?.and_then(peel) {
            Some(commit) => Ok(commit),
            None if revision == "HEAD" && matches!(self.head(), Ok(None)) => Err(Error::NoHistory),
            None => Err(Error::UnknownRevision { revision: revision.to_owned(), shallow: self.is_shallow() }),
        }
    }

    /// `None` for a root commit. `name` is what the user called the commit.
    pub(crate) fn first_parent(&self, commit: ObjectId, name: &str) -> Result<Option<ObjectId>> {
        self.with(|repository| match repository.find_commit(commit)?.parent_ids().next() {
            Some(parent) if !repository.has_object(parent) && self.is_shallow() => {
                Err(Error::ShallowBoundary(name.to_owned()))
            }
            parent => Ok(parent.map(gix::Id::detach)),
        })
    }

    /// The merge base of `base` and `head`, or of `base` and the commit that would be made next.
    pub(crate) fn merge_base(&self, base: &str, head: Option<&str>) -> Result<ObjectId> {
        let base_commit = self.commit(base)?;
        let mut tips = vec![self.commit(head.unwrap_or("HEAD"))?];
        if head.is_none() {
            tips.extend(self.being_merged());
        }
        let bases = self.with(|repository| {
            repository.merge_bases_many(base_commit, &tips).map(|bases| bases.first().map(|id| id.detach()))
        })?;
        bases.ok_or_else(|| Error::NoMergeBase {
            base: base.to_owned(),
            head: head.unwrap_or("HEAD").to_owned(),
            shallow: self.is_shallow(),
        })
    }

    pub(crate) fn default_branch(&self) -> Result<&'static str> {
        DEFAULT_BRANCHES.into_iter().find(|name| self.commit(name).is_ok()).ok_or(Error::NoDefaultBranch)
    }

    /// The commit of each branch, here or on a remote, that goes by a default branch's name.
    pub(crate) fn default_tips(&self) -> Vec<String> {
        let names = DEFAULT_BRANCHES.into_iter().chain(UPSTREAM_BRANCHES);
        names.filter_map(|name| Some(self.commit(name).ok()?.to_string())).collect()
    }

    /// Whether `commit` is `descendant`, or in its history.
    pub(crate) fn leads_to(&self, commit: &str, descendant: &str) -> bool {
        self.merge_base(commit, Some(descendant)).is_ok_and(|common| commit.parse::<ObjectId>().ok() == Some(common))
    }

    pub(crate) fn is_merging(&self) -> bool {
        !self.being_merged().is_empty()
    }

    fn being_merged(&self) -> Vec<ObjectId> {
        let heads = fs::read_to_string(self.git_dir().join("MERGE_HEAD")).unwrap_or_default();
        heads.lines().filter_map(|line| line.trim().parse().ok()).collect()
    }

    fn is_shallow(&self) -> bool {
        self.with(|repository| repository.is_shallow().unwrap_or(false))
    }
}
