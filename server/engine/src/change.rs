//! The engine's entry point: two snapshots in, a report out.

use std::ops::Range;
use std::sync::Arc;

use uphold_db::FileId;
use uphold_db::interruption::{self, Reasons};
use uphold_diff::{Diff, FilePair, Pairing};
use uphold_semantic::Program;

use crate::gate::adoption;
use crate::report::{Edit, Fix, FixKind};
use crate::{Cancelled, Finding, Options, Report, Reviewer, Snapshot, Text, check, restore, secrets};

/// Keeps parsed files and results from one change to the next.
pub struct Engine {
    plugins: Plugins,
    old: Option<Arc<Program>>,
    new: Option<Arc<Program>>,
}

/// What the crates above this one add to it.
#[derive(Clone, Copy)]
pub(crate) struct Plugins {
    pub reviewer: Reviewer,
    is_skipped: SkipTest,
}

/// Whether the reviewer passes over a version of a changed file, such as a generated one.
pub type SkipTest = fn(&Program, FileId) -> bool;

/// A baseline and a new state.
pub struct Change {
    sides: Sides,
}

pub(crate) struct Sides {
    pub plugins: Plugins,
    pub has_baseline: bool,
    old: Arc<Program>,
    new: Arc<Program>,
    pairing: Pairing,
}

impl Sides {
    pub fn diff(&self) -> Diff<'_> {
        Diff { old: &self.old, new: &self.new, pairing: &self.pairing }
    }
}

impl Engine {
    pub fn new(reviewer: Reviewer) -> Self {
        Engine { plugins: Plugins { reviewer, is_skipped: |_, _| false }, old: None, new: None }
    }

    /// Where there are no contracts, the files that the reviewer skips are not parsed.
    pub fn with_skipping(self, is_skipped: SkipTest) -> Self {
        Engine { plugins: Plugins { is_skipped, ..self.plugins }, ..self }
    }

    /// Forgets everything if a file could not be read because it was being rewritten, and is now as it was listed.
    /// Says whether it did. Call it when the disk has changed.
    pub fn forget_failed_reads(&mut self, disk: &Snapshot) -> bool {
        let has_failed = self.new.as_ref().is_some_and(|new| new.has_missed_a_file(disk));
        if has_failed {
            (self.old, self.new) = (None, None);
        }
        has_failed
    }

    /// Prepares a change. The cost follows how much the snapshots differ from those of the previous call.
    pub fn change(&mut self, baseline: Option<&Snapshot>, new: &Snapshot) -> Change {
        let (old, new) = (baseline.map_or_else(Snapshot::empty, Snapshot::through_links), &new.through_links());
        let old = Arc::new(Program::new(&old, self.old.as_deref(), self.new.as_deref()));
        let mut new = Arc::new(Program::new(new, self.new.as_deref(), Some(&old)));
        (self.old, self.new) = (Some(old.clone()), Some(new.clone()));
        let mut changed = old.snapshot().differences(new.snapshot());
        let has_contracts = !old.contract_files().is_empty() || !new.contract_files().is_empty();
        // Each round takes in at least one more git-ignored file, so the rounds end.
        while baseline.is_some()
            && has_contracts
            && let Some(fuller) = adoption::with_ignored_imports(&old, &new, &changed)
        {
            new = Arc::new(Program::new(&fuller, Some(&new), None));
            changed = old.snapshot().differences(&fuller);
        }
        let plugins = self.plugins;
        let is_skipped = |program, file: Option<FileId>| file.is_none_or(|file| (plugins.is_skipped)(program, file));
        let is_read = |pair: &FilePair| {
            baseline.is_some() && (has_contracts || !is_skipped(&old, pair.old) || !is_skipped(&new, pair.new))
        };
        let pairing = Pairing::new(&old, &new, &changed, is_read);
        Change { sides: Sides { plugins, has_baseline: baseline.is_some(), old, new, pairing } }
    }
}

impl Change {
    pub fn check(&self, options: &Options<'_>) -> Result<Report, Cancelled> {
        let reasons = Reasons {
            cancel: options.cancel.cloned(),
            is_provisional: options.is_provisional,
            is_hasty: options.is_hasty,
        };
        reasons.during(|| interruption::cancellable(|| check::run(&self.sides, options)))
    }

    pub fn has_baseline(&self) -> bool {
        self.sides.has_baseline
    }

    /// Both states, and how they correspond.
    pub fn diff(&self) -> Diff<'_> {
        self.sides.diff()
    }

    /// The fixes that a finding carries, and a restore from the baseline that is known to remove it.
    ///
    /// This checks the change again, so call it for the finding under the cursor and not for each one.
    pub fn fixes(&self, finding: &Finding) -> Vec<Fix> {
        let is_restorable = finding.new
            && finding.kind != Finding::UNKNOWN
            && finding.fixes.iter().all(|fix| fix.kind == FixKind::Rewrite);
        finding.fixes.iter().cloned().chain(is_restorable.then(|| restore::fix(self, finding)).flatten()).collect()
    }

    /// The change as it would be after some edits, which must not overlap.
    pub fn edited(&self, edits: &[Edit]) -> Change {
        let Sides { plugins, has_baseline, old, new, .. } = &self.sides;
        let mut snapshot = new.snapshot().clone();
        let mut edits: Vec<&Edit> = edits.iter().collect();
        edits.sort_by_key(|edit| &edit.location);
        for same_file in edits.chunk_by(|left, right| left.location.path == right.location.path) {
            let path = &same_file[0].location.path;
            let text = self.new_text(path).unwrap_or_default();
            let (mut content, mut done) = (String::new(), 0);
            for edit in same_file {
                let start = (text.offset(edit.location.start()) as usize).max(done);
                content.extend([&text.as_str()[done..start], &edit.text]);
                done = (text.offset(edit.location.end()) as usize).max(start);
            }
            snapshot.set_content(path.clone(), (content + &text.as_str()[done..]).into_bytes().into());
        }
        let mut engine = Engine { plugins: *plugins, old: Some(old.clone()), new: Some(new.clone()) };
        engine.change(has_baseline.then(|| old.snapshot()), &snapshot)
    }

    /// Another state by itself, reusing the files that this change has parsed.
    pub fn without_baseline(&self, state: &Snapshot) -> Change {
        Engine { plugins: self.sides.plugins, old: None, new: Some(self.sides.new.clone()) }.change(None, state)
    }

    /// The change from `baseline` to this one's new state. It shares what `earlier` knows of its own new state.
    pub fn since(&self, earlier: &Change, baseline: &Snapshot) -> Change {
        let (old, new) = (Some(earlier.sides.new.clone()), Some(self.sides.new.clone()));
        Engine { plugins: self.sides.plugins, old, new }.change(Some(baseline), self.sides.new.snapshot())
    }

    /// The bytes of a file's strings that are passed to a parameter such as `password`, among those that are wanted.
    pub fn secret_arguments(
        &self,
        path: &str,
        in_baseline: bool,
        is_wanted: &dyn Fn(Range<usize>) -> bool,
    ) -> Vec<Range<usize>> {
        secrets::arguments(if in_baseline { &self.sides.old } else { &self.sides.new }, path, is_wanted)
    }

    pub fn new_text(&self, path: &str) -> Option<Arc<Text>> {
        text(&self.sides.new, path)
    }

    pub fn baseline_text(&self, path: &str) -> Option<Arc<Text>> {
        text(&self.sides.old, path)
    }
}

fn text(program: &Program, path: &str) -> Option<Arc<Text>> {
    program.view().text(program.file(path)?).ok().cloned()
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::atomic::{AtomicBool, Ordering};

    use uphold_db::snapshot::Store;

    use super::*;
    use crate::ContentId;

    /// Its file is gone the first time that it is read.
    struct Flickering(AtomicBool);

    impl Store for Flickering {
        fn read(&self, _: &str, _: ContentId) -> io::Result<Arc<[u8]>> {
            let is_back = self.0.swap(true, Ordering::Relaxed);
            if is_back { Ok(b"x = 1\n"[..].into()) } else { Err(io::ErrorKind::NotFound.into()) }
        }
    }

    #[test]
    fn a_file_that_was_gone_for_a_moment_is_read_again() {
        let disk = Snapshot::new(vec![("a.py".into(), ContentId::of_bytes(b""))], Arc::new(Flickering(false.into())));
        let mut engine = Engine::new(|_| Vec::new());
        assert!(engine.change(None, &disk).new_text("a.py").is_none());
        assert!(engine.forget_failed_reads(&disk));
        assert!(engine.change(None, &disk).new_text("a.py").is_some());
        assert!(!engine.forget_failed_reads(&disk));
    }
}
