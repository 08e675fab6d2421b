//! What keeps a change from loosening its own gate: the rules in force, their anchors, waivers and approval.

pub(crate) mod adoption;
pub(crate) mod anchors;
pub(crate) mod approval;
pub(crate) mod contracts;
mod followed;
mod in_use;
mod moves;
pub(crate) mod patterns;
mod renames;
pub(crate) mod rules;
mod served;
pub(crate) mod waivers;

use uphold_contract::Settings;
use uphold_diff::Diff;

use self::contracts::Contracts;
use self::rules::Rules;
use crate::{Finding, Roles};

/// The contract files of both states, and the settings that are in force between them.
pub struct Gate<'a> {
    diff: Diff<'a>,
    has_baseline: bool,
    is_approved: bool,
    pub old: Contracts,
    pub new: Contracts,
    pub settings: Settings,
    /// To the settings. Those to contracts come with [`Gate::rules`].
    pub amendments: Vec<Finding>,
}

impl<'a> Gate<'a> {
    pub fn new(diff: Diff<'a>, has_baseline: bool, is_approved: bool) -> Self {
        let (old, new) = (Contracts::of(diff.old), Contracts::of(diff.new));
        let (settings, mut amendments) = rules::settings(diff, &old, &new, is_approved || !has_baseline);
        amendments.retain(|_| has_baseline);
        Gate { diff, has_baseline, is_approved, old, new, settings, amendments }
    }

    /// The roles that the settings give, but for the files that the change has made ordinary source.
    pub fn roles(&self) -> Roles {
        let mut roles = Roles::new(&self.settings);
        served::adopt(self.diff, &mut roles);
        if self.has_baseline {
            adoption::adopt(self.diff, &mut roles, !self.old.sources.is_empty());
        }
        roles
    }

    pub fn rules(&self, roles: &Roles) -> Rules<'_> {
        Rules::new(self.diff, &self.old, &self.new, &self.settings, roles, self.is_approved)
    }
}
