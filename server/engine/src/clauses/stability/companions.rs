//! `change … requires …`: some files change only together with others.

use uphold_contract::{Glob, Spanned};
use uphold_diff::FilePair;

use super::data::{data_tokens, first_difference};
use super::departure::{Additions, departure};
use super::{Compared, Comparison};

impl Comparison<'_, '_> {
    pub(super) fn change_requires(&self, changed: &[Spanned<Glob>], required: &[Spanned<Glob>]) -> Compared {
        let paths = |pair: FilePair| {
            [pair.new.map(|file| self.diff.new.path(file)), pair.old.map(|file| self.diff.old.path(file))]
        };
        let is_in = |globs: &[Spanned<Glob>], path: &str| globs.iter().any(|glob| glob.matches(path));
        let scope = &self.new.contract.scope;
        let is_first = |path: &str| {
            let is_covered =
                (scope.within.is_empty() || is_in(&scope.within, path)) && !self.new.scope.is_left_out(path);
            is_covered && is_in(changed, path) && !is_in(required, path) && !uphold_contract::is_contract_file(path)
        };
        let is_altered = |pair: &FilePair| match paths(*pair).map(|path| path.is_some_and(|path| is_first(path))) {
            [true, true] => self.differs_beyond_layout(*pair),
            [is_now, was] => is_now || was,
        };
        let altered = Vec::from_iter(self.changed_regular_files().filter(is_altered));
        let mut touched = self.changed_regular_files().flat_map(paths).flatten();
        if touched.any(|path| is_in(required, path)) {
            return Compared { sites: altered.len(), findings: Vec::new() };
        }
        let places = Vec::from_iter(required.iter().map(|glob| format!("{:?}", glob.as_str()))).join(" or ");
        let finding = |pair: &FilePair| {
            let location = self.first_change(*pair);
            let message = format!("the change alters {}, and touches nothing in {places}", location.path);
            self.finding(location, message, &format!("add what goes with it in {places}"))
        };
        Compared { sites: altered.len(), findings: altered.iter().map(finding).collect() }
    }

    fn differs_beyond_layout(&self, pair: FilePair) -> bool {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let Some((from, to)) = pair.old.zip(pair.new) else { return true };
        let path = new.program.path(to);
        match (old.module(from), new.module(to), old.text(from), new.text(to)) {
            (Ok(before), Ok(after), ..) if old.is_sound(from) && new.is_sound(to) => {
                departure(before.node, after.node, Additions::Nothing).is_some()
            }
            (.., Ok(before), Ok(after)) => {
                first_difference(&data_tokens(path, before.as_str()), &data_tokens(path, after.as_str()), false)
                    .is_some()
            }
            _ => true,
        }
    }
}
