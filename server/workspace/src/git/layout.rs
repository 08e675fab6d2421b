//! The parts of a git folder that hooks use: linked work trees, the folder of hooks, and pinned commits.

use std::path::PathBuf;

use gix::ObjectId;

use super::Expected;
use crate::{Repository, Result, real_path};

/// A reference here keeps the commit that it is named after from `git gc`.
const PINS: &str = "refs/uphold/agents/";

impl Repository {
    /// The git folder that all of the repository's work trees share.
    pub(crate) fn common_dir(&self) -> Option<PathBuf> {
        self.git_dirs().pop()
    }

    /// Git's name for this work tree, if it is a linked one.
    pub(crate) fn linked_name(&self) -> Option<String> {
        let [own, _] = &self.git_dirs()[..] else { return None };
        Some(own.file_name()?.to_string_lossy().into_owned())
    }

    pub(crate) fn linked_names(&self) -> Vec<String> {
        let entries = self.common_dir().and_then(|common| common.join("worktrees").read_dir().ok());
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// The first commit in the log of this work tree's `HEAD`.
    pub(crate) fn first_head(&self) -> Option<String> {
        let git = self.git_if_any()?;
        Some(git.commit(&git.log("HEAD").first()?.commit).ok()?.to_string())
    }

    /// Keeps a commit even if it is amended away. Failing is no error: the commit is nearly always safe without.
    pub(crate) fn pin(&self, commit: &str) {
        let (Some(git), Ok(id)) = (self.git_if_any(), commit.parse::<ObjectId>()) else { return };
        if let Err(error) = git.set_reference(&format!("{PINS}{commit}"), id, Expected::Anything) {
            tracing::warn!(%error, commit, "cannot keep the baseline's commit");
        }
    }

    pub(crate) fn unpin_all_but(&self, needed: &[&str]) {
        let Some(git) = self.git_if_any() else { return };
        git.prune_references(PINS, |name| needed.iter().any(|commit| name.ends_with(commit)));
    }

    /// The folder from which git runs hooks. It need not exist.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        self.git("--git-hook")?.with(|repository| {
            let configured = repository.config_snapshot().trusted_path("core.hooksPath")?;
            Ok(match configured {
                Some(folder) => real_path(&self.root().join(folder)),
                None => real_path(&repository.common_dir().join("hooks")),
            })
        })
    }
}
