//! Which differences between two versions of a contract need approval, and what is enforced until they have it.

mod clauses;
mod entries;
mod migration;
mod repair;
mod settings;

use std::ops::Range;

use self::clauses::ClauseChanges;
use self::entries::{Comparison, Entry, Harmless};
pub use self::migration::{added_terms, migration_amendments};
pub use self::settings::{enforced_settings, settings_amendments};
use crate::Contract;
use crate::parse::forms::Place;

/// Whether two patterns differ only in layout.
type SamePattern<'a> = &'a dyn Fn(&str, &str) -> bool;

/// A difference that is not known to be harmless.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Amendment {
    /// Such as "the clause `freeze` was removed".
    pub description: String,
    /// In the new file. What was removed has no place.
    pub span: Option<Range<usize>>,
    /// The file that `span` is in, for settings. A contract's amendments are in the new contract's file.
    pub path: Option<String>,
}

/// The baseline's version of a contract, with the change's new clauses and higher severity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Enforced {
    pub contract: Contract,
    /// The indexes of the clauses that came from the new version. Their spans are in the new file, and all others in
    /// the baseline's.
    pub added: Vec<usize>,
}

/// The differences from `old` to `new` that need approval.
pub fn amendments(old: &Contract, new: &Contract, same_pattern: SamePattern) -> Vec<Amendment> {
    let invalid_lines: Vec<&str> = old.invalid_lines.iter().map(|line| line.as_str()).collect();
    let mut comparison = Comparison { invalid_lines, place: Place::Contract, same_pattern };
    let mut found = Vec::new();

    if new.severity < old.severity && !comparison.repairs_severity(new.severity) {
        let description = format!("the severity was lowered from {} to {}", old.severity, new.severity);
        found.push(Amendment { description, span: Some(new.id.span.clone()), path: None });
    }

    let mut compare = |keyword, harmless, entries: fn(&Contract) -> Vec<Entry>| {
        found.extend(comparison.amendments(keyword, harmless, &entries(old), &entries(new)));
    };
    compare("in", Harmless::More, |contract| entries::globs(None, &contract.scope.within));
    compare("except", Harmless::Fewer, |contract| entries::globs(None, &contract.scope.except));
    compare("on", Harmless::More, |contract| entries::selectors(&contract.scope.on));
    compare("except on", Harmless::Fewer, |contract| entries::names(&contract.scope.except_on));
    compare("except on", Harmless::Fewer, |contract| entries::routes(&contract.scope.except_routes));
    compare("fails", Harmless::Neither, |contract| entries::patterns(None, "", &contract.scope.fails));

    for (before, after) in ClauseChanges::new(&old.clauses, &new.clauses, same_pattern).lost {
        let description = match after {
            Some(after) => format!("the clause {} was changed to {}", code(&before.value), code(&after.value)),
            None => format!("the clause {} was removed", code(&before.value)),
        };
        found.push(Amendment { description, span: after.map(|after| after.span.clone()), path: None });
    }
    found
}

/// What is enforced while the amendments from `old` to `new` are not approved. An edited clause is not a new one.
pub fn enforced(old: &Contract, new: &Contract, same_pattern: SamePattern) -> Enforced {
    let additions = ClauseChanges::new(&old.clauses, &new.clauses, same_pattern).added;
    let mut contract = old.clone();
    contract.severity = old.severity.max(new.severity);
    contract.clauses.extend(additions.into_iter().cloned());
    Enforced { added: (old.clauses.len()..contract.clauses.len()).collect(), contract }
}

/// Contract syntax as a Markdown code span, which needs two backticks around a text that has one.
fn code(syntax: impl ToString) -> String {
    let syntax = syntax.to_string();
    if syntax.contains('`') { format!("`` {syntax} ``") } else { format!("`{syntax}`") }
}

/// Whether each item of either list is the `same` as one of the other.
fn same_set<T>(left: &[T], right: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    left.iter().all(|a| right.iter().any(|b| same(a, b))) && right.iter().all(|b| left.iter().any(|a| same(a, b)))
}
