//! The files on which a contract must be evaluated for a change.

use std::collections::BTreeSet;

use uphold_db::{FileId, interruption};
use uphold_diff::Splice;

use super::Enforcer;
use crate::clauses::stability::preserves_alike;

impl Enforcer<'_> {
    pub(super) fn is_everywhere(&self) -> bool {
        self.check.options.all || self.rule.is_new
    }

    /// Whether the change cannot alter what the contract says of any function.
    pub(super) fn is_undisturbed(&self) -> bool {
        let is_blind_to = |splice: &Splice| {
            let [removed, added] = &splice.statements;
            // The rest of the unit is the same in both states, and what is known of the baseline outlasts an edit.
            let is_blind = self.new.is_blind_to(splice.units[1], added)
                && self.old.is_blind_to(splice.units[0], removed)
                && !self.old.minds_exits_of(splice.units[0]);
            is_blind || preserves_alike([&self.old, &self.new], splice)
        };
        let decide = || {
            // Any statement may mount a route, or hand a request on.
            let is_worth_asking = !self.rule.is_new
                && !self.new.scope.has_routes()
                && self.new.reads_code()
                && self.new.depends_on_helpers();
            is_worth_asking && self.check.splices().is_some_and(|splices| splices.iter().all(is_blind_to))
        };
        *self.is_undisturbed.get_or_init(|| interruption::postponable(decide).unwrap_or_default())
    }

    /// Whether the files to evaluate are those that depend on the change.
    pub fn needs_dependents(&self) -> bool {
        let is_narrowed = self.check.options.paths.is_empty() && (!self.is_everywhere() || self.new.preserves());
        is_narrowed && self.new.reads_code() && self.new.depends_on_helpers() && !self.is_undisturbed()
    }

    pub fn is_broad(&self) -> bool {
        self.new.is_broad(&self.check.diff.new.view())
    }

    pub(super) fn changed_files(&self) -> impl Iterator<Item = FileId> {
        self.check.diff.pairing.files.iter().filter_map(|pair| pair.new)
    }

    /// The files whose findings the change could alter, among those that are wanted.
    pub fn affected_files(&self) -> Vec<FileId> {
        let (diff, options, view) = (self.check.diff, self.check.options, self.check.diff.new.view());
        let scope = &self.new.scope;
        if !self.new.reads_code() || (diff.pairing.files.is_empty() && !self.is_everywhere()) {
            return Vec::new();
        }
        let wanted = if options.paths.is_empty() { Vec::new() } else { options.wanted_files(diff.new) };
        if !self.is_everywhere() && !diff.touches_code() && wanted.iter().all(|&file| diff.new.language(file).is_none())
        {
            return Vec::new();
        }

        let mut files: BTreeSet<FileId> = self.changed_files().filter(|_| self.check.has_baseline).collect();
        let everywhere = self.is_everywhere() || (self.needs_dependents() && self.check.dependents().is_none());
        if options.paths.is_empty() {
            files.extend(self.new.files_with_package_aliases(&view, &Vec::from_iter(files.iter().copied())));
        }
        if !options.paths.is_empty() {
            files.extend(&wanted);
        } else if let Some(losers) =
            (everywhere && !self.is_everywhere()).then(|| self.old.files_that_may_lose(&diff.old.view())).flatten()
        {
            files.extend(losers.into_iter().filter_map(|file| diff.new_file(file)));
        } else if everywhere || (self.new.follows_imports() && self.check.alters_imports()) {
            files.extend(self.new.candidates(&view));
        } else if self.needs_dependents() {
            files.extend(self.check.dependents().into_iter().flatten());
        } else if self.check.alters_bindings() {
            files.extend(self.new.candidates(&view));
        }
        if options.paths.is_empty()
            && !everywhere
            && self.new.leaves_taint_behind(&view, &Vec::from_iter(files.iter().copied()))
        {
            files.extend(self.new.candidates(&view));
        }
        if everywhere || (diff.touches_code() && !self.is_undisturbed()) {
            let is_whole = options.paths.is_empty();
            if everywhere && is_whole || self.may_alter_callers(&Vec::from_iter(files.iter().copied()), &wanted) {
                files.extend(self.new.files_that_defer(&view));
            }
            files.extend(is_whole.then(|| scope.outlying_files(&view)).into_iter().flatten());
            if is_whole && !everywhere {
                files.extend(self.files_starting_queries(&view));
            }
        }
        let may_have_roots = |file: FileId| match scope.is_selective() {
            true => {
                (0..self.rule.contract.scope.on.len()).any(|selector| scope.may_select(&view, selector, file))
                    || (self.new.follows_imports() && scope.has_file(file))
            }
            false => scope.has_file(file),
        };
        files
            .into_iter()
            .filter(|&file| {
                diff.new.language(file).is_some() && (may_have_roots(file) || scope.selects_indirectly_in(&view, file))
            })
            .collect()
    }

    /// Whether the change may decide what becomes of a breach that a helper leaves to its callers.
    fn may_alter_callers(&self, affected: &[FileId], wanted: &[FileId]) -> bool {
        let diff = self.check.diff;
        if !self.check.options.paths.is_empty() {
            return self.new.calls_what_defers(&diff.new.view(), wanted);
        }
        let replaced = diff.pairing.files.iter().filter_map(|pair| pair.old);
        let before: Vec<FileId> = replaced.chain(affected.iter().filter_map(|&file| diff.old_file(file))).collect();
        self.new.calls_what_defers(&diff.new.view(), affected) || self.old.calls_what_defers(&diff.old.view(), &before)
    }
}
