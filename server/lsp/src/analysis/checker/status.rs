//! How the change stands, once all of it has been checked.

use uphold_engine::{Finding, Severity, Verdict};

use super::Checker;
use crate::analysis::baseline;
use crate::protocol::{Offer, Status};

pub const LAPSED: &str = "Uphold's approval has lapsed: it was for the exact text of the files that needed it, \
                          and that has changed. Review the change, and approve it again.";

impl Checker {
    pub(super) fn status(&self, verdict: Verdict, findings: &[Finding]) -> Status {
        let new = |severity| findings.iter().filter(|each| each.new && each.severity == severity).count();
        let current = self.current.as_ref().filter(|current| current.base.is_some());
        let base = current.and_then(|current| current.base.as_deref());
        let files = current.map_or(0, |current| current.change.diff().pairing.files.len());
        let status = Status {
            verdict: Some(verdict),
            errors: new(Severity::Error),
            warnings: new(Severity::Warning),
            approvable: findings.iter().filter(|each| each.approvable && !self.is_approved).count(),
            base: base.map(str::to_owned),
            since: base.map(|commit| self.baseline.words(commit)),
            files,
            summary: Some(self.baseline.summary(base, files)),
            choice: self.baseline.choice(),
            ..Status::unchecked(self.setup.uri.clone(), &self.baseline.spelling, None)
        };
        Status { offer: self.offer(&status), ..status }
    }

    /// It stands from a commit that took findings out of the change, until another baseline is chosen.
    fn offer(&self, now: &Status) -> Option<Offer> {
        let (before, _) = self.announced.as_ref().filter(|_| self.baseline.is_head())?;
        if before.baseline != now.baseline {
            return None;
        }
        if before.base == now.base {
            return before.offer.clone();
        }
        let has_lost_findings =
            now.errors < before.errors || now.errors + now.warnings < before.errors + before.warnings;
        let (tree, earlier) = (self.tree.as_ref()?, before.base.as_deref()?);
        let offer = (has_lost_findings || before.offer.is_some()).then(|| baseline::offer(tree, earlier))??;
        // What an earlier commit took out must come back too.
        before.offer.clone().or(Some(offer))
    }
}
