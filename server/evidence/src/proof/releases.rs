//! What each earlier release knew. A proof claims nothing about a rule that its release lacked.

use uphold_engine::{Finding, Report, Verdict};

/// The built-in rules of each earlier release. Add a row when the version's number moves on.
const RULES: [(&str, &[&str]); 1] = [(
    "0.1.0",
    &[
        "anchor-lost",
        "anchor-moved",
        "caller-broken",
        "code-copied",
        "contract-amended",
        "contract-invalid",
        "convention-broken",
        "error-swallowed",
        "expectation-changed",
        "gate-weakened",
        "guard-removed",
        "hardcoded-output",
        "scope-creep",
        "stubbed-out",
        "suppression-added",
        "test-aware-code",
        "test-disabled",
        "test-removed",
        "test-vacuous",
        "test-weakened",
        "waiver-added",
        "waiver-unused",
    ],
)];

/// Takes out the findings of the rules that a release lacked, and gives the verdict without them.
pub fn take_later_findings(report: &mut Report, release: &str, counts_old: bool) -> Vec<Finding> {
    let Some((_, rules)) = RULES.iter().find(|(version, _)| *version == release) else { return Vec::new() };
    let is_contract = |rule: &str| report.contracts.iter().any(|contract| contract.id == rule);
    let is_later = |finding: &mut Finding| !rules.contains(&finding.rule.as_str()) && !is_contract(&finding.rule);
    let later = report.findings.extract_if(.., is_later).collect();
    report.verdict = Verdict::of(report.findings.iter().filter(|finding| finding.new || counts_old));
    later
}

#[cfg(test)]
mod tests {
    use uphold_engine::Severity;
    use uphold_engine::report::{ContractState, Location, Status};

    use super::*;

    fn report() -> Report {
        let finding = |(rule, severity)| Finding::new(rule, "review", severity, Location::file("a.py"), String::new());
        let found = [("later", Severity::Error), ("test-removed", Severity::Warning), ("no-eval", Severity::Info)];
        Report {
            verdict: Verdict::Block,
            findings: found.map(finding).to_vec(),
            contracts: vec![ContractState { id: "no-eval".to_owned(), status: Status::Violated, sites: 1 }],
            migrations: Vec::new(),
            approval_digest: None,
            notes: Vec::new(),
        }
    }

    #[test]
    fn only_the_rules_that_a_release_lacked_are_taken_out() {
        let mut report = report();
        let later = take_later_findings(&mut report, "0.1.0", false);
        assert_eq!(Vec::from_iter(later.iter().map(|finding| &finding.rule)), ["later"]);
        assert_eq!((report.verdict, report.findings.len()), (Verdict::Review, 2));
    }

    #[test]
    fn the_first_release_answers_for_no_later_check() {
        for rule in ["step-removed", "name-unresolved", "secret-added", "generated-edited"] {
            let mut report = report();
            report.findings[0].rule = rule.to_owned();
            assert_eq!(take_later_findings(&mut report, "0.1.0", false).len(), 1, "{rule}");
        }
    }

    #[test]
    fn this_release_and_unknown_ones_answer_for_every_rule() {
        for release in [env!("CARGO_PKG_VERSION"), "0.0.0", "99.0.0"] {
            assert_eq!(take_later_findings(&mut report(), release, false), []);
        }
    }
}
