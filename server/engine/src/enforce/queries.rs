//! The files whose queries a change may finish in another way.

use std::collections::BTreeSet;

use uphold_contract::{Clause, Forbidden};
use uphold_db::{FileId, NodePtr};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_semantic::queries::link_of;

use super::Enforcer;

/// How many helpers in a row may hand a query back.
const MAX_HELPERS: usize = 3;

impl Enforcer<'_> {
    /// A query that a helper starts is excused by what its callers add, so the helpers of changed code count too.
    pub(super) fn files_starting_queries(&self, view: &View<'_>) -> BTreeSet<FileId> {
        let is_excused_later = |clause: &Clause| {
            let Clause::Forbid { condition: Forbidden::Unless(excuse), .. } = clause else { return false };
            let excuse = Matcher::of(excuse);
            self.new
                .scope
                .languages()
                .iter()
                .any(|&language| excuse.roots(view, language).any(|root| link_of(root).is_some()))
        };
        if !self.rule.contract.clauses.iter().any(|clause| is_excused_later(clause)) {
            return BTreeSet::new();
        }
        let modules = self.changed_files().filter_map(|file| view.module(file).ok());
        let units = modules.flat_map(|module| module.functions()).filter(|it| it.unit() == *it).map(|it| it.ptr());
        let mut functions: BTreeSet<NodePtr> = units.filter(|&it| self.check.diff.alters(it)).collect();
        for _ in 0..MAX_HELPERS {
            let called =
                functions.iter().flat_map(|&it| Vec::from_iter(view.edges(it).iter().filter_map(|edge| edge.target())));
            functions.extend(Vec::from_iter(called));
        }
        functions.into_iter().map(|function| function.file).collect()
    }
}
