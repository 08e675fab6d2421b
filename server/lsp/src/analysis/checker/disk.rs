//! Keeps the work tree and the baseline up to date.

use std::mem::take;

use uphold_workspace::{BaselineChoice, DiskChanges, LiveTree};

use super::Checker;
use crate::analysis::Event;
use crate::outbox::Outgoing;
use crate::protocol::{BRANCH_POINT, DEFAULT_BASELINE};

impl Checker {
    pub(super) fn read_disk(&mut self) -> uphold_workspace::Result<()> {
        let tree = match &mut self.tree {
            Some(tree) => tree,
            None => {
                let events = self.events.clone();
                self.tree
                    .insert(LiveTree::open(&self.setup.root, move |changes| _ = events.send(Event::Disk(changes)))?)
            }
        };
        let warn = |message: String| self.setup.outbox.send(Outgoing::Warning(message));
        if let Some(cause) = self.pending.disk.blind.take() {
            warn(format!("Uphold will miss changes made outside the editor: {cause}."));
        }
        for (revision, reply) in take(&mut self.pending.baselines) {
            let outcome = tree.set_baseline(baseline_choice(&revision)).map_err(|error| error.to_string());
            if outcome.is_ok() {
                self.baseline = revision;
                self.current = None;
            }
            match (reply, outcome) {
                (Some(reply), outcome) => _ = reply.send(outcome),
                (None, Err(error)) => warn(format!("Uphold keeps {} as its baseline: {error}", self.baseline)),
                (None, Ok(())) => {}
            }
        }
        if self.pending.disk != DiskChanges::default() {
            // After a failure the changes stay pending, for the next event to try again.
            if let Err(error) = tree.update(&self.pending.disk) {
                // The likeliest cause is that the baseline's branch is gone.
                if self.baseline == DEFAULT_BASELINE || tree.set_baseline(BaselineChoice::Head).is_err() {
                    return Err(error);
                }
                warn(format!("Uphold goes back to {DEFAULT_BASELINE} as its baseline: {error}"));
                (self.baseline, self.current) = (DEFAULT_BASELINE.to_owned(), None);
                tree.update(&self.pending.disk)?;
            }
            self.pending.disk = DiskChanges::default();
            if self.engine.forget_failed_reads(tree.work_tree()) {
                self.current = None;
            }
            self.buffers.forget_what_is_ignored();
        }
        Ok(())
    }
}

fn baseline_choice(revision: &str) -> BaselineChoice {
    match revision {
        DEFAULT_BASELINE => BaselineChoice::Head,
        BRANCH_POINT => BaselineChoice::DefaultBranch,
        _ => BaselineChoice::MergeBase(revision.to_owned()),
    }
}
