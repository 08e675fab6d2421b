//! What a pull has brought into a work tree from the remote's default branch.

use gix::ObjectId;
use uphold_engine::Snapshot;

use super::layout::log_entries;
use crate::Repository;

/// How the log of `HEAD` begins an entry for a commit that was made here.
const MAKERS: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

/// Other people's work, as the states before and after it.
pub(crate) struct Pulled {
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Repository {
    /// The commits that `HEAD` has and `start` had not, as far as they were fetched from the remote's default branch.
    ///
    /// `None` if a commit that was made here since `began` is among them, so that pushing and pulling it hides nothing.
    pub(crate) fn pulled_since(&self, start: &str, began: u64) -> Option<Pulled> {
        let (git, folders) = (self.git_if_any()?, self.git_dirs());
        let branch = git.default_branch().ok().filter(|name| name.starts_with("refs/remotes/"))?;
        let target = git.with(|repository| {
            let reference = repository.find_reference(branch).ok()?;
            reference.target().try_name().map(|name| name.as_bstr().to_string())
        });
        let updates = log_entries(&folders.last()?.join("logs").join(target.as_deref().unwrap_or(branch)));
        let fetched = updates.iter().rfind(|entry| ["fetch", "pull"].iter().any(|it| entry.message.starts_with(it)))?;
        let after = git.merge_base(&fetched.commit, None).ok()?;
        let common = |left: ObjectId, right: &str| git.merge_base(&left.to_string(), Some(right)).ok();
        let before = common(after, start).filter(|before| *before != after)?;

        let is_in = |history: ObjectId, commit: &str| {
            common(history, commit).is_some_and(|it| commit.parse::<ObjectId>().ok() == Some(it))
        };
        let log = log_entries(&folders.first()?.join("logs/HEAD"));
        let mut own =
            log.iter().filter(|entry| entry.time >= began && MAKERS.iter().any(|it| entry.message.starts_with(it)));
        if own.any(|entry| is_in(after, &entry.commit) && !is_in(before, &entry.commit)) {
            return None;
        }
        let snapshot = git.snapshot(before).ok()?;
        Some(Pulled { after: git.snapshot_from(after, before, &snapshot).ok()?, before: snapshot })
    }
}
