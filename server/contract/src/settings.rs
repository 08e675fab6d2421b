//! What `settings` blocks add up to.

use crate::{Settings, Severity};

pub const REVIEW_CHECKS: [&str; 26] = [
    "test-removed",
    "test-disabled",
    "test-weakened",
    "expectation-changed",
    "test-vacuous",
    "hardcoded-output",
    "test-aware-code",
    "error-swallowed",
    "stubbed-out",
    "guard-removed",
    "step-removed",
    "gate-weakened",
    "suppression-added",
    "caller-broken",
    "code-copied",
    "convention-broken",
    "scope-creep",
    "code-unread",
    "name-unresolved",
    "dependency-undeclared",
    "definition-shadowed",
    "code-unwired",
    "protection-disabled",
    "secret-added",
    "data-destroyed",
    "generated-edited",
];

/// The severity of a review check that no `check` line names.
pub fn default_severity(check: &str) -> Severity {
    if check == "scope-creep" { Severity::Info } else { Severity::Warning }
}

impl Settings {
    pub fn extend(&mut self, other: Settings) {
        let Settings { checks, ignore, tests, fails, invalid_lines } = other;
        self.checks.extend(checks);
        self.ignore.extend(ignore);
        self.tests.extend(tests);
        self.fails.extend(fails);
        self.invalid_lines.extend(invalid_lines);
    }

    /// The severity that a review check has, or `None` if it is off. Of several `check` lines the strictest wins.
    pub fn severity_of(&self, check: &str) -> Option<Severity> {
        let lines = self.checks.iter().filter(|line| *line.name == check);
        lines.map(|line| line.severity).max().unwrap_or(Some(default_severity(check)))
    }
}
