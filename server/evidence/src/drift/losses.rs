//! What a commit took away against a `preserve` or `freeze` clause, and whether a later one put it back.

use uphold_engine::{Finding, RepoPath, Snapshot};

use super::Detail;
use super::standing::State;

/// Each look costs a check, and most losses are meant.
const MOST_LOOKS: usize = 8;

pub(super) struct Loss {
    details: Vec<Detail>,
    /// The state before the commit, and the files that the commit changed.
    before: Snapshot,
    files: Vec<RepoPath>,
    looks: usize,
}

fn is_loss(finding: &Finding, contract: &str) -> bool {
    finding.rule == contract && matches!(finding.kind, "preserve" | "freeze")
}

impl Loss {
    /// `gate` has the findings of a commit that changed `changed` in `before`.
    pub fn of(contract: &str, gate: &[Finding], before: &Snapshot, changed: &[RepoPath]) -> Option<Loss> {
        let details: Vec<Detail> = gate.iter().filter(|it| is_loss(it, contract)).map(Detail::from).collect();
        let files = changed.iter().filter(|path| !path.ends_with(".contract")).cloned();
        (!details.is_empty()).then(|| Loss { details, before: before.clone(), files: files.collect(), looks: 0 })
    }

    /// Whether a state has what these files had before the loss.
    fn is_made_good(&self, contract: &str, state: &State) -> bool {
        let mut baseline = state.snapshot().clone();
        for path in &self.files {
            match self.before.id(path) {
                Some(id) => baseline.set_stored(path.clone(), id),
                None => baseline.remove(path.clone()),
            }
        }
        !state.findings_against(&baseline).iter().any(|finding| is_loss(finding, contract))
    }
}

/// Takes a contract's losses that a commit has made good out of the list, and gives their details.
pub(super) fn made_good(losses: &mut Vec<Loss>, contract: &str, state: &State, changed: &[RepoPath]) -> Vec<Detail> {
    let mut details = Vec::new();
    losses.retain_mut(|loss| {
        if !loss.files.iter().any(|file| changed.contains(file)) {
            return true;
        }
        loss.looks += 1;
        let is_made_good = loss.is_made_good(contract, state);
        if is_made_good {
            details.append(&mut loss.details);
        }
        !is_made_good && loss.looks < MOST_LOOKS
    });
    details
}
