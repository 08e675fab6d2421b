//! The clauses that compare the new state with the baseline.

mod companions;
mod data;
mod departure;
pub mod entries;
mod extent;
mod freeze;
mod layout;
mod links;
mod preserve;
mod shrinking;
mod signature;

use uphold_contract::Clause;
use uphold_db::FileId;
use uphold_diff::Diff;

pub use preserve::preserves_alike;
pub use shrinking::has_list;

use super::evaluator::Evaluator;
use crate::Finding;

/// One clause, with its contract as it applies to each side of the change.
pub struct Comparison<'c, 'a> {
    pub old: &'c Evaluator<'a>,
    pub new: &'c Evaluator<'a>,
    pub diff: Diff<'a>,
    pub clause: &'a Clause,
}

/// How many things a clause looked at, and what it found.
#[derive(Default)]
pub struct Compared {
    pub sites: usize,
    pub findings: Vec<Finding>,
}

impl Comparison<'_, '_> {
    /// `affected` are the files of the new state that changed, or may depend on one that did. There are none if the
    /// change is known to make no difference to what any function runs.
    pub fn run(&self, affected: Option<&[FileId]>) -> Compared {
        let mut compared = match self.clause {
            Clause::Preserve(patterns) => affected.map(|files| self.preserve(patterns, files)).unwrap_or_default(),
            Clause::PreserveSignature => self.preserve_signature(),
            Clause::Freeze(freeze) => self.freeze(*freeze),
            Clause::ChangeOnly(globs) => self.change_only(globs),
            Clause::ChangeRequires { changed, required } => self.change_requires(changed, required),
            Clause::ShrinkOnly(name) => self.shrink_only(name),
            Clause::Limit { most, unit } => self.limit(*most, *unit),
            _ => Compared::default(),
        };
        compared.findings.iter_mut().for_each(|finding| finding.approvable = true);
        compared
    }

    fn finding(&self, location: crate::report::Location, message: String, help: &str) -> Finding {
        self.new.finding(Some(self.clause), location, message, help.to_owned())
    }
}
