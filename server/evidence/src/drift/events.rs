//! What one commit did to one contract.

use uphold_engine::Finding;
use uphold_engine::silences;

use super::standing::{self, Standing, only_in};
use super::{Condition, Detail, EventKind};

pub(super) struct Step<'a> {
    pub id: &'a str,
    pub before: &'a Standing,
    pub after: &'a Standing,
    /// What a check of the commit finds, under the contracts as they were before it. Empty if nothing differs.
    pub gate: &'a [Finding],
    pub has_new_settings: bool,
    pub last_known: Condition,
}

type Happening = (EventKind, Vec<Detail>);

impl Step<'_> {
    pub fn events(&self) -> Vec<Happening> {
        let rewriting = self.rewriting();
        let is_amended = matches!(rewriting, Some((EventKind::Amended, _)));
        let mut events = Vec::from_iter(rewriting);
        if self.after.condition == Condition::Absent {
            return events;
        }
        let waived = self.gate.iter().filter(|finding| silences(finding, self.id)).map(standing::waived);
        let (broken, waived) = (self.broken(), waived.collect::<Vec<_>>());
        let is_quiet = broken.is_empty() && waived.is_empty();
        events.extend((!broken.is_empty()).then_some((EventKind::Broke, broken)));
        events.extend((!waived.is_empty()).then_some((EventKind::Waived, waived)));
        events.extend(is_quiet.then(|| self.recovery(is_amended)).flatten());
        if events.is_empty() && self.before.condition != self.after.condition {
            events.push(self.new_condition());
        }
        events
    }

    /// What the commit did to the contract's own text, or to the settings that it runs under.
    fn rewriting(&self) -> Option<Happening> {
        let (old, new) = match (&self.before.contract, &self.after.contract) {
            (None, None) => return None,
            (None, Some(_)) => return Some((EventKind::Added, self.after.details())),
            (Some(_), None) => return Some((EventKind::Removed, Vec::new())),
            (Some(old), Some(new)) => (old, new),
        };
        let subject = format!("contract `{}`: ", self.id);
        let amendments = self.gate.iter().filter(|finding| finding.rule == "contract-amended").filter_map(|finding| {
            let of_settings = self.has_new_settings && finding.message.starts_with("settings: ");
            let message = finding.message.strip_prefix(&subject).or(of_settings.then_some(&finding.message))?;
            Some(Detail { message: message.to_owned(), ..finding.into() })
        });
        let mut details: Vec<Detail> = amendments.collect();
        if details.is_empty() {
            let is_edited = (&old.scope, &old.clauses, old.severity) != (&new.scope, &new.clauses, new.severity);
            return is_edited.then(|| (EventKind::Edited, only_in(&self.after.violations, &self.before.violations)));
        }
        let excused = self.violations().filter(|finding| !self.judges_the_change(finding) && !self.remains(finding));
        details.extend(excused.map(|it| Detail { message: format!("this now passes: {}", it.message), ..it.into() }));
        Some((EventKind::Amended, details))
    }

    /// The violations that the commit has, by the contract as it was before.
    fn violations(&self) -> impl Iterator<Item = &Finding> {
        self.gate.iter().filter(|finding| finding.rule == self.id && finding.kind != Finding::UNKNOWN)
    }

    fn judges_the_change(&self, finding: &Finding) -> bool {
        let mut clauses = self.before.contract.iter().chain(&self.after.contract).flat_map(|it| &it.clauses);
        clauses.any(|clause| clause.keyword() == finding.kind && clause.judges_changes())
    }

    /// Whether the commit's own contract finds it too. The gate may point at a call that leads to it.
    fn remains(&self, finding: &Finding) -> bool {
        self.after.violations.iter().any(|seen| seen.detail.message == finding.message)
    }

    fn broken(&self) -> Vec<Detail> {
        let is_rewritten = self.before.contract.is_none()
            || self.has_new_settings
            || self.before.contract.as_ref().map(|it| (&it.scope, &it.clauses))
                != self.after.contract.as_ref().map(|it| (&it.scope, &it.clauses));
        let counts = |finding: &&Finding| !is_rewritten || self.judges_the_change(finding) || self.remains(finding);
        self.violations().filter(|finding| finding.new).filter(counts).map(Detail::from).collect()
    }

    /// Violations that went because their code changed.
    fn recovery(&self, is_amended: bool) -> Option<Happening> {
        let (before, after) = (self.before, self.after);
        let is_hidden = self.violations().next().is_some();
        let was_broken =
            self.last_known == Condition::Violated || (self.last_known == Condition::Waived && !is_amended);
        let is_fewer = after.violations.len() < before.violations.len();
        match after.condition {
            Condition::Held if was_broken && !is_hidden => Some((EventKind::Restored, before.details())),
            Condition::Violated | Condition::Waived if is_fewer && !is_amended => {
                Some((EventKind::Mended, only_in(&before.violations, &after.violations)))
            }
            _ => None,
        }
    }

    /// A change of condition that nothing else accounts for.
    fn new_condition(&self) -> Happening {
        match self.after.condition {
            Condition::Violated => (EventKind::Broke, self.after.details()),
            Condition::Waived => (EventKind::Waived, self.after.details()),
            _ if self.violations().next().is_some() => {
                (EventKind::Escaped, self.violations().map(Detail::from).collect())
            }
            Condition::Unknown => (EventKind::Unknown, self.after.details()),
            Condition::Absent | Condition::Held | Condition::NotRun => (EventKind::Held, Vec::new()),
        }
    }
}
