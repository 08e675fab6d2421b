//! Which baseline the user wants, and how it is put in words.

use uphold_workspace::{BaselineChoice, LiveTree};

use crate::protocol::{BRANCH_POINT, DEFAULT_BASELINE, Offer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Baseline {
    /// As the user spelled it.
    pub spelling: String,
    /// The commit that a revision such as `HEAD~1` stood for when it was given.
    pinned: Option<String>,
    /// A command gave it, and not a setting.
    is_chosen: bool,
}

impl Default for Baseline {
    fn default() -> Self {
        Baseline::configured(DEFAULT_BASELINE)
    }
}

impl Baseline {
    pub fn configured(spelling: &str) -> Self {
        Baseline { spelling: spelling.to_owned(), pinned: None, is_chosen: false }
    }

    pub fn chosen(spelling: &str) -> Self {
        Baseline { is_chosen: true, ..Baseline::configured(spelling) }
    }

    pub fn is_head(&self) -> bool {
        self.spelling == DEFAULT_BASELINE
    }

    /// Changes nothing when it fails.
    pub fn apply(mut self, tree: &mut LiveTree) -> uphold_workspace::Result<Self> {
        tree.set_baseline(match self.spelling.as_str() {
            DEFAULT_BASELINE => BaselineChoice::Head,
            BRANCH_POINT => BaselineChoice::DefaultBranch,
            revision => BaselineChoice::MergeBase(revision.to_owned()),
        })?;
        // It would move with each commit, and take the oldest one out of the review.
        if self.spelling.contains(['~', '^']) || self.spelling.starts_with("HEAD@{") {
            self.pinned = tree.baseline().map(|baseline| baseline.commit.clone());
            if let Some(commit) = &self.pinned {
                tree.set_baseline(BaselineChoice::MergeBase(commit.clone()))?;
            }
        }
        Ok(self)
    }

    /// What a client passes to get the same baseline again, if a command chose it.
    pub fn choice(&self) -> Option<String> {
        self.is_chosen.then(|| self.pinned.as_ref().unwrap_or(&self.spelling).clone())
    }

    /// "the branch point", when it is at `commit`.
    pub fn words(&self, commit: &str) -> String {
        match self.spelling.as_str() {
            DEFAULT_BASELINE => "the last commit".to_owned(),
            BRANCH_POINT => "the branch point".to_owned(),
            revision if self.pinned.is_some() || commit.starts_with(revision) => format!("commit {commit:.8}"),
            revision => revision.to_owned(),
        }
    }

    /// One sentence on what is being compared.
    pub fn summary(&self, commit: Option<&str>, files: usize) -> String {
        let Some(commit) = commit else {
            return "There is no git commit to compare with, so only contracts are checked.".to_owned();
        };
        let (words, short) = (self.words(commit), format!("{commit:.8}"));
        let since = if words.ends_with(&short) { words } else { format!("{words} ({short})") };
        match files {
            0 => format!("Nothing has changed since {since}."),
            1 => format!("1 file has changed since {since}."),
            _ => format!("{files} files have changed since {since}."),
        }
    }
}

/// A baseline from which the commits after `earlier` are still a part of the change. `None` after a checkout.
pub fn offer(tree: &LiveTree, earlier: &str) -> Option<Offer> {
    let leads_to = |commit: &str, later: &str| tree.common_commit(commit, later).as_deref() == Some(commit);
    if !leads_to(earlier, DEFAULT_BASELINE) {
        return None;
    }
    // On the default branch itself, the branch point moves with each commit too.
    let has_branch = tree.branch_point().is_some_and(|point| leads_to(&point, earlier));
    let revision = if has_branch { BRANCH_POINT } else { earlier };
    Some(Offer { revision: revision.to_owned(), since: Baseline::chosen(revision).words(earlier) })
}
