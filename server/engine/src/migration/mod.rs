//! Migrations: which are in force, what they retire and adopt, and the ratchet that `check` applies.
//!
//! The audit of a finished migration is built on this, in a crate of its own.

mod imports;
mod in_force;
pub(crate) mod ratchet;
mod survey;

pub use in_force::InForce;
pub(crate) use in_force::Migrations;
pub use survey::{Survey, Use};

use crate::gate::contracts::Contracts;
use crate::gate::{Gate, approval, waivers};
use crate::{Change, Finding, Roles};

/// One migration, as the gate of a change enforces it.
pub struct Gated {
    /// `None` when it is too broken to run.
    pub migration: Option<InForce>,
    pub roles: Roles,
    /// Its invalid lines, and the amendments to it and to `settings`.
    pub findings: Vec<Finding>,
}

impl Change {
    /// The ids of the migrations of both states, sorted.
    pub fn migration_ids(&self) -> Vec<String> {
        let sources = [self.diff().old, self.diff().new].map(|program| Contracts::of(program).sources).concat();
        let mut ids: Vec<String> =
            sources.iter().flat_map(|source| &source.parsed.migrations).map(|each| each.id.value.clone()).collect();
        ids.sort();
        ids.dedup();
        ids
    }

    /// `None` when neither state has it, or its removal is approved.
    pub fn migration(&self, id: &str, is_approved: bool) -> Option<Gated> {
        let diff = self.diff();
        let Gate { old, new, settings, amendments: mut findings, .. } =
            Gate::new(diff, self.has_baseline(), is_approved);
        let migrations = Migrations::new(diff, &old, &new, is_approved, Some(id));
        findings.extend(migrations.findings);
        findings.extend(in_force::invalid_lines(&new, id));
        if is_approved {
            findings.iter_mut().for_each(approval::approve);
        }
        let migration = migrations.in_force.into_iter().next();
        let exists = migration.is_some() || !migrations.unusable.is_empty();
        exists.then(|| Gated { migration, roles: Roles::new(&settings), findings })
    }

    /// What the new state's waivers leave of a finding that the baseline has no say in.
    pub fn unless_waived(&self, finding: Finding, is_approved: bool) -> Option<Finding> {
        let diff = self.diff();
        let Some(waiver) = waivers::covering(diff.new, &finding) else { return Some(finding) };
        if waivers::is_inherited(diff, &waiver) {
            return None;
        }
        let mut finding = waivers::added(finding, &waiver);
        if is_approved {
            approval::approve(&mut finding);
        }
        Some(finding)
    }

    /// The digest of those findings that need approval, if there are any.
    pub fn approval_digest(&self, findings: &[Finding]) -> Option<String> {
        approval::digest(self.diff(), findings)
    }

    /// What a migration finds in the baseline and in the new state.
    pub fn surveys<'a>(&'a self, migration: &'a InForce, roles: &'a Roles) -> (Survey<'a>, Survey<'a>) {
        Survey::of_both(self.diff(), migration, roles)
    }
}
