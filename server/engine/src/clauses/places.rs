//! Where a clause applies, whether it holds there or not.

use uphold_db::{FileId, NodeRef};
use uphold_syntax::Kind;

use super::evaluator::Evaluator;
use crate::report::Location;

impl Evaluator<'_> {
    /// For each clause, the code in a file that it restricts, or else the selected functions that it is about.
    pub fn places(&self, file: FileId) -> Vec<Vec<Location>> {
        let view = self.program.view();
        let Ok(module) = view.module(file) else { return Vec::new() };
        let roots = self.scope.roots(&view, file);
        let functions = roots.iter().map(|&root| view.code(root)).filter(|root| !root.is(Kind::Module));
        let functions: Vec<Location> = functions.map(NodeRef::name_location).collect();
        let places = self.analyses.iter().map(|analysis| {
            let matches = analysis.subject().map(|subject| subject.find_in(&view, module)).unwrap_or_default();
            let covered = matches.into_iter().filter(|code| self.scope.covers(&view, *code));
            let covered: Vec<Location> = covered.map(|code| code.location()).collect();
            if covered.is_empty() && self.scope.is_selective() { functions.clone() } else { covered }
        });
        places.collect()
    }
}
