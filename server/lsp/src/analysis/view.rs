//! What a question is answered from.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use uphold_db::interruption::{self, Reasons};
use uphold_engine::{Approval, Cancelled, Change, Options, Report, Snapshot, Text};

use super::diagnostics::Places;
use super::files;
use super::shown::Shown;
use crate::protocol::Review;

/// The change as it is now.
pub(super) struct Current {
    pub base: Option<String>,
    pub baseline: Option<Snapshot>,
    pub snapshot: Snapshot,
    pub change: Change,
    /// `None` until the whole change has been checked.
    pub report: Option<Report>,
}

pub struct View<'a> {
    pub change: &'a Change,
    pub snapshot: &'a Snapshot,
    pub shown: &'a Shown,
    pub places: Places<'a>,
    /// Set when an edit is waiting.
    pub(super) interrupt: &'a Arc<AtomicBool>,
    pub(super) is_approved: bool,
    pub(super) current: &'a Current,
    pub(super) baseline: &'a str,
}

impl View<'_> {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Runs work that the next edit cancels.
    pub fn yielding<T>(&self, work: impl FnOnce() -> T) -> Result<T, Cancelled> {
        let reasons = Reasons { cancel: Some(self.interrupt.clone()), ..Reasons::default() };
        reasons.during(|| interruption::cancellable(work))
    }

    /// For a check that agrees with the diagnostics, and that the next edit cancels.
    pub fn options(&self) -> Options<'_> {
        let approval = if self.is_approved { Approval::Everything } else { Approval::Nothing };
        Options { approval, cancel: Some(self.interrupt), ..Options::default() }
    }

    /// `None` unless the question [`Needs::Report`].
    pub fn review(&self, with_files: bool) -> Result<Option<Review>, Cancelled> {
        let Some(report) = self.current.report.clone() else { return Ok(None) };
        let Report { verdict, findings, contracts, migrations, approval_digest, notes } = report;
        let files = with_files.then(|| files::of(self, &findings)).transpose()?;
        let (root, baseline, base) =
            (self.places.setup.uri.clone(), self.baseline.to_owned(), self.current.base.clone());
        Ok(Some(Review {
            root,
            baseline,
            verdict,
            base,
            findings,
            contracts,
            migrations,
            approval_digest,
            notes,
            files,
        }))
    }

    /// A file as the baseline has it, under whatever name it had there.
    pub fn baseline_text(&self, path: &str) -> Option<Arc<Text>> {
        let diff = self.change.diff();
        let old = diff.new.file(path).and_then(|new| diff.old_file(new));
        self.change.baseline_text(old.map_or(path, |old| diff.old.path(old)))
    }
}
