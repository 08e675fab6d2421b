//! A range of commits along first parents, and their snapshots.

use std::sync::Arc;

use gix::ObjectId;
use gix::date::time::format::ISO8601_STRICT;
use serde::Serialize;
use uphold_engine::Snapshot;

use crate::git::Git;
use crate::{Error, Repository, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub email: String,
    /// When it was written, in ISO 8601 and the author's time zone.
    pub date: String,
    pub subject: String,
}

pub struct History {
    git: Arc<Git>,
    /// The first commit's parent.
    before: Option<ObjectId>,
    ids: Vec<ObjectId>,
    /// The oldest first.
    pub commits: Vec<Commit>,
}

impl Repository {
    /// Who made a commit, when, and what they called it.
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let git = self.git("--head")?;
        describe(git, git.commit(revision)?)
    }

    /// The commits of `A..B`, or all that lead to one revision; or only the `most` recent of them.
    pub fn history(&self, range: &str, most: Option<usize>) -> Result<History> {
        let git = self.git_if_any().ok_or(Error::NoHistory)?.clone();
        if range == "HEAD" && git.head()?.is_none() {
            return Err(Error::NoHistory);
        }
        if range.contains("...") {
            return Err(Error::SymmetricRange(range.to_owned()));
        }
        let resolve = |revision: &str| git.commit(if revision.is_empty() { "HEAD" } else { revision });
        let (hidden, tip) = match range.split_once("..") {
            Some((from, to)) => (Some(resolve(from)?), resolve(to)?),
            None => (None, resolve(range)?),
        };
        let mut ids = git.with(|repository| -> Result<Vec<ObjectId>> {
            let walk = repository.rev_walk([tip]).first_parent_only().with_hidden(hidden).all()?;
            walk.take(most.unwrap_or(usize::MAX)).map(|commit| Ok(commit?.id)).collect()
        })?;
        ids.reverse();
        let before = match ids.first().map(|&first| git.first_parent(first, range)) {
            Some(Err(Error::ShallowBoundary(_))) => return Err(Error::ShallowHistory { commits: ids.len() }),
            parent => parent.transpose()?.flatten(),
        };
        let commits = ids.iter().map(|&id| describe(&git, id)).collect::<Result<_>>()?;
        Ok(History { git, before, ids, commits })
    }
}

impl History {
    /// The state before the first commit, unless that is a root, and then the state after each.
    pub fn snapshots(&self) -> Result<(Option<Snapshot>, impl Iterator<Item = Result<Snapshot>>)> {
        let before = self.before.map(|id| self.git.snapshot(id)).transpose()?;
        let mut last = self.before.zip(before.clone());
        let next = move |&id: &ObjectId| {
            let snapshot = match &last {
                Some((parent, snapshot)) => self.git.snapshot_from(id, *parent, snapshot)?,
                None => self.git.snapshot(id)?,
            };
            last = Some((id, snapshot.clone()));
            Ok(snapshot)
        };
        Ok((before, self.ids.iter().map(next)))
    }
}

fn describe(git: &Git, id: ObjectId) -> Result<Commit> {
    git.with(|repository| {
        let commit = repository.find_commit(id)?;
        let author = commit.author()?.trim();
        Ok(Commit {
            id: id.to_string(),
            author: author.name.to_string(),
            email: author.email.to_string(),
            date: author.time().unwrap_or_default().format_or_unix(ISO8601_STRICT),
            subject: commit.message()?.summary().to_string(),
        })
    })
}
