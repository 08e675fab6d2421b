//! The sites of a contract that the change does not reach.

use uphold_db::{FileId, interruption};

use super::Enforcer;

impl Enforcer<'_> {
    /// How many sites the contract has in the whole repository, where that is cheap to tell. Otherwise 0.
    pub(super) fn sites_elsewhere(&self) -> usize {
        let (options, program) = (self.check.options, self.check.diff.new);
        let is_whole = options.paths.is_empty() && !options.is_hasty && !options.is_provisional;
        if !is_whole || self.is_everywhere() || !self.new.reads_code() || self.check.has_many_sources() {
            return 0;
        }
        let view = program.view();
        let count = |file: FileId| self.new.sites_in(&view, file);
        interruption::postponable(|| self.new.files_with_sites(&view).into_iter().map(count).sum()).unwrap_or_default()
    }
}
