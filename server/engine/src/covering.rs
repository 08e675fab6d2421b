//! Which contracts are in force for a file and for each of its functions.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use uphold_contract::Clause;
use uphold_db::{FileId, NodePtr};
use uphold_semantic::View;
use uphold_syntax::ast::function;

use crate::gate::Gate;
use crate::gate::contracts::Contracts;
use crate::gate::rules::Rule;
use crate::report::Location;
use crate::scope::ResolvedScope;
use crate::{Change, Roles, Severity};

/// A contract as it is enforced on the new state, so with the baseline's words where the change amends it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CoveringContract {
    pub id: String,
    pub severity: Severity,
    pub why: Option<String>,
    /// Its id in the contract file.
    pub written_at: Location,
    /// The change removes it, so `written_at` is in the baseline's version of that file.
    pub baseline: bool,
    /// In canonical syntax.
    pub clauses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CoveredFunction {
    /// Such as `Refunds.issue`, or for a callback the call that takes it.
    pub name: String,
    /// The function's name.
    #[serde(flatten)]
    pub location: Location,
    /// The whole function.
    #[serde(skip)]
    pub extent: Location,
    /// Indexes into [`Covering::contracts`].
    #[serde(skip)]
    pub contracts: Vec<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Covering {
    /// Every contract that covers the file or a function in it, by id.
    pub contracts: Vec<CoveringContract>,
    /// Indexes of the contracts that have no `on`, and so hold for whatever is written in the file.
    pub whole_file: Vec<usize>,
    /// The functions at which some contract's clauses start, from top to bottom. A helper that they call is not one.
    pub functions: Vec<CoveredFunction>,
}

impl Change {
    /// Which files of the new state are tests, and which are ignored, by the settings in force.
    pub fn roles(&self) -> Roles {
        Roles::new(&Gate::new(self.diff(), self.has_baseline(), false).settings)
    }

    /// The contracts that cover a file of the new state, or that would if it were created. It evaluates no clause.
    pub fn contracts_covering(&self, path: &str) -> Covering {
        let (diff, gate) = (self.diff(), Gate::new(self.diff(), self.has_baseline(), false));
        let roles = gate.roles();
        let mut rules = gate.rules(&roles).rules;
        rules.sort_by(|left, right| left.contract.id.value.cmp(&right.contract.id.value));

        let (view, file) = (diff.new.view(), diff.new.file(path));
        let mut covering = Covering::default();
        let mut functions: BTreeMap<NodePtr, Vec<usize>> = BTreeMap::new();
        for rule in &rules {
            let (_, scope) = rule.scopes(&roles, diff);
            let is_listed = file.map_or_else(|| scope.lists(path), |file| scope.has_file(file));
            let is_whole = !scope.is_selective() && (is_listed || judges_every_file(rule, &roles, path));
            let roots = file.map(|file| covered_functions(&view, &scope, file)).unwrap_or_default();
            let Some(contract) = (is_whole || !roots.is_empty()).then(|| describe(rule, &gate.old)).flatten() else {
                continue;
            };
            let index = covering.contracts.len();
            covering.contracts.push(contract);
            covering.whole_file.extend(is_whole.then_some(index));
            roots.into_iter().for_each(|root| functions.entry(root).or_default().push(index));
        }
        covering.functions.extend(functions.into_iter().map(|(place, contracts)| {
            let code = view.code(place);
            let location = code.name_location();
            CoveredFunction { name: function::label(code.node), location, extent: code.location(), contracts }
        }));
        covering.functions.sort_by(|left, right| left.location.cmp(&right.location));
        covering
    }
}

fn covered_functions(view: &View<'_>, scope: &ResolvedScope<'_>, file: FileId) -> BTreeSet<NodePtr> {
    let is_function = |root: &NodePtr| view.code(*root).is(uphold_syntax::Kind::Function);
    scope.roots(view, file).iter().copied().filter(is_function).collect()
}

/// With no `in`, clauses about code pass over tests and data, and those about the change itself do not.
fn judges_every_file(rule: &Rule<'_>, roles: &Roles, path: &str) -> bool {
    let scope = &rule.contract.scope;
    let is_about_change = |clause: &Clause| {
        matches!(
            clause,
            Clause::Freeze(_)
                | Clause::ChangeOnly(_)
                | Clause::ChangeRequires { .. }
                | Clause::Limit { .. }
                | Clause::Verify(_)
        )
    };
    scope.within.is_empty()
        && !roles.is_ignored(path)
        && !scope.except.iter().any(|glob| glob.matches(path))
        && rule.contract.clauses.iter().any(|clause| is_about_change(clause))
}

fn describe(rule: &Rule<'_>, old: &Contracts) -> Option<CoveringContract> {
    let contract = &rule.contract;
    let written = rule.written.or_else(|| old.all().find(|each| each.contract.id == contract.id))?;
    Some(CoveringContract {
        id: contract.id.value.clone(),
        severity: contract.severity,
        why: contract.why.clone(),
        written_at: written.source.location(&written.contract.id.span),
        baseline: rule.written.is_none(),
        clauses: contract.clauses.iter().map(|clause| clause.value.to_string()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Engine, Snapshot};

    const CONTRACTS: &str = "contract once {\n  why \"Retries happen.\"\n  on charge\n  require `seen(...)`\n}\n\
                             contract quiet {\n  in \"pay/**\"\n  forbid `print(...)`\n}\n";
    const CODE: &str = "def charge(key):\n    seen(key)\n\ndef refund():\n    pass\n";

    fn change(new_contracts: &str) -> Change {
        let state = |contracts: &str| {
            let mut snapshot = Snapshot::empty();
            snapshot.set_content("a.contract".into(), contracts.as_bytes().into());
            snapshot.set_content("pay/api.py".into(), CODE.as_bytes().into());
            snapshot
        };
        Engine::new(|_| Vec::new()).change(Some(&state(CONTRACTS)), &state(new_contracts))
    }

    #[test]
    fn each_function_has_the_contracts_that_select_it() {
        let Covering { contracts, whole_file, functions } = change(CONTRACTS).contracts_covering("pay/api.py");
        assert_eq!(contracts.iter().map(|each| each.id.as_str()).collect::<Vec<_>>(), ["once", "quiet"]);
        assert_eq!(contracts[0].clauses, ["require `seen(...)`"]);
        assert_eq!(whole_file, [1]);
        let found: Vec<_> =
            functions.iter().map(|each| (each.name.as_str(), each.location.line, &each.contracts[..])).collect();
        assert_eq!(found, [("charge", 1, &[0, 1][..]), ("refund", 4, &[1][..])]);
    }

    #[test]
    fn a_file_that_does_not_exist_yet_is_covered_by_its_path() {
        assert_eq!(change(CONTRACTS).contracts_covering("pay/new.py").whole_file, [0]);
        assert_eq!(change(CONTRACTS).contracts_covering("other.py"), Covering::default());
    }

    #[test]
    fn a_contract_that_the_change_removes_still_covers() {
        let contracts = change("").contracts_covering("pay/api.py").contracts;
        assert_eq!(contracts.iter().map(|each| each.baseline).collect::<Vec<_>>(), [true, true]);
    }
}
