//! `freeze shrink-only`: a list, set or map gains no entry.

use std::collections::BTreeSet;

use uphold_db::FileId;
use uphold_diff::FilePair;
use uphold_semantic::View;

use super::entries::{self, Entry};
use super::{Compared, Comparison};
use crate::report::Location;
use crate::scope::ResolvedScope;

impl Comparison<'_, '_> {
    pub(super) fn shrink_only(&self, name: &str) -> Compared {
        let (diff, old, new) = (self.diff, self.diff.old.view(), self.diff.new.view());
        let (mut compared, mut versions) = (Compared::default(), Vec::new());
        for pair in self.holders(name) {
            let read = |view, file: Option<FileId>| file.map_or(Ok(None), |file| entries::of(view, file, name));
            match (read(&old, pair.old), read(&new, pair.new), pair.new) {
                (Ok(before), Ok(after), _) if before.is_some() || after.is_some() => {
                    versions.push((before.unwrap_or_default(), after.unwrap_or_default()));
                }
                (_, Err(cause), Some(file)) if diff.touches(file) => {
                    let path = diff.new.path(file);
                    let message = format!("cannot tell whether `{name}` has grown in {path}, because {cause}");
                    let unknown = self.new.finding(None, Location::file(path), message, format!("mend {path}"));
                    compared.findings.push(self.new.left_unreadable(unknown));
                }
                _ => {}
            }
        }
        let lacks = |entries: &[Entry], entry: &Entry| entries.iter().all(|each| each.key != entry.key);
        // What one file loses, another may take over.
        let moved: BTreeSet<&str> = versions
            .iter()
            .flat_map(|(before, after)| before.iter().filter(|entry| lacks(after, entry)))
            .map(|entry| entry.key.as_str())
            .collect();
        for (before, after) in &versions {
            compared.sites += 1;
            for entry in after.iter().filter(|entry| lacks(before, entry) && !moved.contains(entry.key.as_str())) {
                let message = format!("`{name}` may only shrink, and gains {}", entry.shown);
                compared.findings.push(self.finding(entry.location.clone(), message, "do without the new entry"));
            }
        }
        compared
    }

    /// The files in scope whose entries the change could alter.
    fn holders(&self, name: &str) -> Vec<FilePair> {
        let diff = self.diff;
        let is_covered = |pair: &FilePair| {
            pair.old.is_some_and(|file| self.old.scope.has_code_file(file))
                || pair.new.is_some_and(|file| self.new.scope.has_code_file(file))
        };
        let mut holders = Vec::from_iter(diff.pairing.files.iter().copied().filter(is_covered));
        // A constant may be made from those of other files.
        if diff.pairing.files.iter().filter_map(|pair| pair.new).any(|file| diff.new.language(file).is_some()) {
            let unchanged =
                mentioning(&diff.new.view(), &self.new.scope, name).into_iter().filter(|it| !diff.touches(*it));
            holders.extend(unchanged.map(|file| FilePair { old: diff.old_file(file), new: Some(file) }));
        }
        holders
    }
}

/// Whether a file in scope has something of that name, or cannot be read and may have.
pub fn has_list(view: &View<'_>, scope: &ResolvedScope<'_>, name: &str) -> bool {
    let is_data = |file: &FileId| view.program.language(*file).is_none() && scope.has_code_file(*file);
    let mut files = mentioning(view, scope, name).into_iter().chain(view.program.files().filter(is_data));
    files.any(|file| !matches!(entries::of(view, file, name), Ok(None)))
}

/// The source files in scope that mention a constant.
fn mentioning(view: &View<'_>, scope: &ResolvedScope<'_>, name: &str) -> Vec<FileId> {
    let sources = Vec::from_iter(scope.files().filter(|&file| view.program.language(file).is_some()));
    view.index(&sources);
    sources.into_iter().filter(|&file| view.mentions(file, entries::last_part(name))).collect()
}
