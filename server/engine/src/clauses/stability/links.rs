//! What a change does to symbolic links and submodules, for the clauses that are about files.

use uphold_contract::Freeze;
use uphold_db::snapshot::LinkChange;
use uphold_diff::FilePair;
use uphold_syntax::languages::is_within;

use super::Comparison;
use crate::Finding;
use crate::report::Location;

impl<'a> Comparison<'_, 'a> {
    pub(super) fn changed_links(&self) -> impl Iterator<Item = LinkChange<'a>> + use<'a> {
        self.diff.old.snapshot().link_differences(self.diff.new.snapshot())
    }

    /// The changed files as git has them, without the other paths that links give them.
    pub(super) fn changed_regular_files(&self) -> impl Iterator<Item = FilePair> + use<'a> {
        let diff = self.diff;
        let regular = move |pair: &FilePair| FilePair {
            old: pair.old.filter(|&file| diff.old.snapshot().alias(diff.old.path(file)).is_none()),
            new: pair.new.filter(|&file| diff.new.snapshot().alias(diff.new.path(file)).is_none()),
        };
        diff.pairing.files.iter().map(regular).filter(|pair| pair.old.is_some() || pair.new.is_some())
    }

    /// Whether a changed link stands at a file's path, so that the finding about the link says it all.
    pub(super) fn is_changed_link(&self, path: &str) -> bool {
        self.diff.old.snapshot().links().get(path) != self.diff.new.snapshot().links().get(path)
    }

    pub(super) fn frozen_link(&self, change: LinkChange<'_>, freeze: Freeze) -> Option<Finding> {
        let (path, old) = (change.path, &self.old.scope);
        let replaces_files = || old.files().any(|file| is_within(self.diff.old.path(file), path));
        let message = match change.old {
            Some(_) if old.has_link(path) => format!("{path} is frozen, and {}", fate(change)),
            None if replaces_files() => format!("{path} is frozen, and {}", fate(change)),
            None if freeze == Freeze::Strict && self.new.scope.has_link(path) => {
                format!("{path}, {}, was added to files that are frozen", change.new?)
            }
            _ => return None,
        };
        Some(self.finding(Location::file(path), message, "undo the change"))
    }
}

/// It names the target, so that an approval holds for no other.
pub(super) fn fate(change: LinkChange<'_>) -> String {
    match (change.old, change.new) {
        (_, Some(new)) => format!("is now {new}"),
        (Some(old), None) => format!("is no longer {old}"),
        (None, None) => "is unchanged".to_owned(),
    }
}
