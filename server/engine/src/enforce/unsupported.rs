//! The lines that are read, and cannot be checked by this version.

use uphold_contract::Clause;

use super::Enforcer;
use crate::Finding;

impl Enforcer<'_> {
    pub(super) fn unsupported(&self) -> Vec<Finding> {
        let contract = &self.rule.contract;
        let is_unsupported = |clause: &Clause| *clause == Clause::PreserveApi && self.new.scope.has_routes();
        let clauses = contract.clauses.iter().zip(&self.rule.clause_places);
        let unsupported = clauses.filter(|(clause, _)| is_unsupported(clause)).map(|(clause, place)| {
            let message = format!("cannot check `{}` here, because it is not supported", clause.keyword());
            self.new.finding(None, place.location.clone(), message, "have a person check it".to_owned())
        });
        unsupported.collect()
    }
}
