//! `change only` and `limit`: how far a change reaches.

use uphold_contract::{Glob, Spanned, Unit};
use uphold_diff::{FilePair, hunks};

use super::{Compared, Comparison, links};
use crate::report::Location;

impl Comparison<'_, '_> {
    pub(super) fn change_only(&self, allowed: &[Spanned<Glob>]) -> Compared {
        let except = &self.new.contract.scope.except;
        let is_allowed =
            |path: &str| path.ends_with(".contract") || allowed.iter().chain(except).any(|glob| glob.matches(path));
        let places: Vec<String> = allowed.iter().map(|glob| format!("{:?}", glob.as_str())).collect();
        let files = self.changed_regular_files().filter_map(|pair| {
            let paths = [pair.new.map(|file| self.diff.new.path(file)), pair.old.map(|file| self.diff.old.path(file))];
            let path = paths.into_iter().flatten().find(|path| !is_allowed(path) && !self.is_changed_link(path))?;
            let location = if paths[0] == Some(path) { self.first_change(pair) } else { Location::file(path) };
            Some(self.finding(
                location,
                format!("the change touches {path}, which is outside {}", places.join(", ")),
                "undo the change to this file",
            ))
        });
        let links = self.changed_links().filter(|change| !is_allowed(change.path)).map(|change| {
            let (path, places) = (change.path, places.join(", "));
            let message = format!("the change touches {path}, which is outside {places} and {}", links::fate(change));
            self.finding(Location::file(path), message, "undo the change to it")
        });
        let sites = self.changed_regular_files().count() + self.changed_links().count();
        Compared { sites, findings: files.chain(links).collect() }
    }

    pub(super) fn limit(&self, most: u64, unit: Unit) -> Compared {
        let is_in_scope = |pair: &FilePair| {
            pair.old.is_some_and(|file| self.old.scope.has_code_file(file))
                || pair.new.is_some_and(|file| self.new.scope.has_code_file(file))
        };
        let size = |pair: FilePair| match unit {
            Unit::Files => 1,
            Unit::Lines => {
                hunks::of_pair(self.diff, pair).iter().map(|hunk| (hunk.old.len() + hunk.new.len()) as u64).sum()
            }
        };
        let files = self.changed_regular_files().filter(is_in_scope).map(|pair| (size(pair), self.first_change(pair)));
        // Git shows a link as a file of one line.
        let links = self.changed_links().filter(|change| self.new.scope.has_link(change.path)).map(|change| {
            let lines = change.old.iter().chain(&change.new).count() as u64;
            (if unit == Unit::Files { 1 } else { lines }, Location::file(change.path))
        });
        let sizes: Vec<(u64, Location)> = files.chain(links).collect();
        let total: u64 = sizes.iter().map(|(size, _)| size).sum();
        let largest = sizes.iter().rev().max_by_key(|(size, _)| size).filter(|_| total > most);
        let finding = largest.map(|(_, location)| {
            let what = if unit == Unit::Files {
                format!("touches {total} files")
            } else {
                format!("adds and removes {total} lines")
            };
            self.finding(
                location.clone(),
                format!("the change {what}, and the limit is {most}"),
                "make the change smaller, or split it",
            )
        });
        Compared { sites: sizes.len(), findings: finding.into_iter().collect() }
    }

    /// The first line of a file that the change alters.
    pub(super) fn first_change(&self, pair: FilePair) -> Location {
        let (Some(file), Some(hunk)) = (pair.new, hunks::of_pair(self.diff, pair).first().cloned()) else {
            let path = pair.new.map(|file| self.diff.new.path(file)).or(pair.old.map(|file| self.diff.old.path(file)));
            return Location::file(path.map_or("", |path| path));
        };
        hunks::line_location(self.diff.new, file, hunk.new.start)
    }
}
