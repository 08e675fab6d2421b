//! What a pull or a merge has brought into an agent's work tree from the default branch.

use crate::Repository;
use crate::incoming::Incoming;

/// How the log of `HEAD` begins an entry for a commit that was made here.
const MAKERS: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

impl Repository {
    /// The commits that `HEAD` has and `start` had not, as far as the default branch had them at the time `began`,
    /// when it was at `known_tips`, or they were fetched from it since.
    pub(crate) fn pulled_since(&self, start: &str, began: u64, known_tips: &[String]) -> Option<Incoming> {
        let tips: Vec<String> = known_tips.iter().cloned().chain(self.fetched_tip(start, began)).collect();
        self.incoming(&tips, start)
    }

    /// `None` if a commit that was made here since `began` leads to it, so that pushing and pulling it hides nothing.
    fn fetched_tip(&self, start: &str, began: u64) -> Option<String> {
        let git = self.git_if_any()?;
        let branch = git.default_branch().ok().filter(|name| name.starts_with("refs/remotes/"))?;
        let updates = git.log(git.target_of(branch).as_deref().unwrap_or(branch));
        let fetched = updates.iter().rfind(|entry| ["fetch", "pull"].iter().any(|it| entry.message.starts_with(it)))?;
        let tip = git.merge_base(&fetched.commit, None).ok()?.to_string();
        if git.leads_to(&tip, start) {
            return None;
        }
        let log = git.log("HEAD");
        let mut own =
            log.iter().filter(|entry| entry.time >= began && MAKERS.iter().any(|it| entry.message.starts_with(it)));
        let has_own = own.any(|entry| git.leads_to(&entry.commit, &tip) && !git.leads_to(&entry.commit, start));
        (!has_own).then_some(tip)
    }
}
