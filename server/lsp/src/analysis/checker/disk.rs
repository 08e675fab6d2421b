//! Keeps the work tree and the baseline up to date.

use std::mem::take;

use uphold_workspace::{BaselineChoice, DiskChanges, LiveTree};

use super::Checker;
use crate::analysis::{Baseline, Event};
use crate::outbox::Outgoing;
use crate::protocol::DEFAULT_BASELINE;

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
        for (baseline, reply) in take(&mut self.pending.baselines) {
            let applied = baseline.apply(tree).map_err(|error| error.to_string());
            let outcome = applied.map(|baseline| (self.baseline, self.current) = (baseline, None));
            match (reply, outcome) {
                (Some(reply), outcome) => _ = reply.send(outcome),
                (None, Err(error)) => warn(format!("Uphold keeps {} as its baseline: {error}", self.baseline.spelling)),
                (None, Ok(())) => {}
            }
        }
        for (path, reply) in take(&mut self.pending.restores) {
            _ = reply.send(tree.restore(&path).map_err(|error| error.to_string()));
            self.pending.disk.paths.insert(path);
        }
        if self.pending.disk != DiskChanges::default() {
            // After a failure the changes stay pending, for the next event to try again.
            if let Err(error) = tree.update(&self.pending.disk) {
                // The likeliest cause is that the baseline's branch is gone.
                if self.baseline.is_head() || tree.set_baseline(BaselineChoice::Head).is_err() {
                    return Err(error);
                }
                warn(format!("Uphold goes back to {DEFAULT_BASELINE} as its baseline: {error}"));
                (self.baseline, self.current) = (Baseline::default(), None);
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
