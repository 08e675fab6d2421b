//! Counts a contract's sites without evaluating it.

use uphold_db::FileId;
use uphold_semantic::View;

use super::analysis::Analysis;
use super::evaluator::Evaluator;

impl<'a> Evaluator<'a> {
    pub fn files_with_sites(&self, view: &View<'a>) -> Vec<FileId> {
        if self.scope.is_selective() {
            return self.candidates(view);
        }
        let sources = || self.scope.files().filter(|&file| self.program.language(file).is_some());
        let of = |analysis: &Analysis<'_>| match analysis.subject() {
            Some(subject) => self.scope.files_mentioning(view, subject, sources()),
            None => sources().collect(),
        };
        let mut files = Vec::from_iter(self.analyses.iter().flat_map(of));
        files.sort_unstable();
        files.dedup();
        files
    }

    /// The selected functions of a file; or else the matches of each subject, and one for each other clause.
    pub fn sites_in(&self, view: &View<'a>, file: FileId) -> usize {
        if self.scope.is_selective() {
            return self.scope.roots(view, file).len() * self.analyses.len();
        }
        let of = |analysis: &Analysis<'_>| analysis.subject().map_or(1, |subject| subject.find(view, file).sure.len());
        self.analyses.iter().map(of).sum()
    }
}
