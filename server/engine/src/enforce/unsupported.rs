//! The lines that are read, and cannot be checked by this version.

use uphold_contract::Selector;

use super::Enforcer;
use crate::Finding;

impl Enforcer<'_> {
    pub(super) fn unsupported(&self) -> Vec<Finding> {
        let contract = &self.rule.contract;
        let has_routes = !contract.scope.except_routes.is_empty()
            || contract.scope.on.iter().any(|selector| matches!(selector.value, Selector::Route(_)));
        let clauses = contract.clauses.iter().zip(&self.rule.clause_places);
        let unsupported = clauses.filter(|_| has_routes).map(|(clause, place)| {
            let message = format!("cannot check `{}` here, because it is not supported", clause.keyword());
            self.new.finding(None, place.location.clone(), message, "have a person check it".to_owned())
        });
        unsupported.collect()
    }
}
