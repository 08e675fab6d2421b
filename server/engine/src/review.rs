//! What the engine hands to the review checks, which live in a crate of their own.

use uphold_contract::Settings;
use uphold_diff::Diff;

use crate::gate::Gate;
use crate::report::Removed;
use crate::roles::Roles;
use crate::{Change, Finding, Options, Severity};

/// Finds what a reviewer would object to. The engine applies `settings`, waivers and the choice of paths to the
/// result: a warning takes the check's configured severity, while an info, an `unknown` or a finding that needs
/// approval stays as it is.
pub type Reviewer = fn(&Review<'_>) -> Vec<Finding>;

pub struct Review<'a> {
    pub diff: Diff<'a>,
    pub roles: &'a Roles,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a Options<'a>,
}

impl Review<'_> {
    pub(crate) fn findings(&self, reviewer: Reviewer) -> Vec<Finding> {
        reviewer(self).into_iter().filter_map(|finding| configured(finding, self.settings, self.roles)).collect()
    }

    /// Whether `settings` leave a check on.
    pub fn is_on(&self, check: &str) -> bool {
        self.settings.severity_of(check).is_some()
    }

    /// Whether `settings` make a check's findings errors.
    pub fn is_raised(&self, check: &str) -> bool {
        self.settings.severity_of(check) == Some(Severity::Error)
    }

    /// Whether findings in a file will be reported. A keystroke asks for one file only, so skip the work for others.
    pub fn wants(&self, path: &str) -> bool {
        self.options.wants(path) && !self.roles.is_ignored(path)
    }
}

impl Change {
    /// Calls `look` with what a check under these options would hand to the reviewer, if nothing were approved.
    pub fn with_review<T>(&self, options: &Options<'_>, look: impl FnOnce(&Review<'_>) -> T) -> T {
        let diff = self.diff();
        let gate = Gate::new(diff, diff.old.files().next().is_some(), false);
        look(&Review { diff, roles: &gate.roles().for_review(diff), settings: &gate.settings, options })
    }
}

/// A review check's finding, as `settings` want it.
fn configured(finding: Finding, settings: &Settings, roles: &Roles) -> Option<Finding> {
    let severity = settings.severity_of(&finding.rule).filter(|_| !roles.is_ignored(&finding.location.path))?;
    if finding.approvable && severity > Severity::Info {
        return Some(finding);
    }
    let is_usual =
        finding.severity == uphold_contract::default_severity(&finding.rule) && finding.kind != Finding::UNKNOWN;
    Some(Finding { severity: if is_usual { severity } else { finding.severity.min(severity) }, ..finding })
}

/// One cause gives one finding, and a contract says better than the review why a guard was there.
pub(crate) fn repeats_a_contract(finding: &Finding, of_contracts: &[Finding]) -> bool {
    if finding.rule == "code-unread" {
        let mut places = finding.related.iter().map(|related| &related.location).chain([&finding.location]);
        let unknown = of_contracts.iter().filter(|other| other.new && other.severity >= finding.severity);
        return places.all(|place| unknown.clone().any(|other| other.location.path == place.path));
    }
    let Some(guard) =
        finding.removed.as_ref().filter(|_| matches!(finding.rule.as_str(), "guard-removed" | "step-removed"))
    else {
        return false;
    };
    let holds_the_guard = |removed: &Removed| {
        let lines = removed.line..removed.line + removed.text.lines().count() as u32;
        removed.path == guard.path && lines.contains(&guard.line)
    };
    of_contracts.iter().any(|other| {
        other.location.path == finding.location.path
            && other.severity >= finding.severity
            && other.removed.as_ref().is_some_and(holds_the_guard)
    })
}
