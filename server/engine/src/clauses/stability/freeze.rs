//! `freeze`: files or functions stay as they are.

use uphold_contract::Freeze;
use uphold_db::NodeRef;
use uphold_diff::{FilePair, hunks};
use uphold_syntax::ast::function;

use super::data::{data_tokens, first_difference};
use super::departure::{Additions, departure, only_inline_tests_differ};
use super::{Compared, Comparison};
use crate::Finding;
use crate::clauses::wording;
use crate::report::Location;

impl<'a> Comparison<'_, 'a> {
    pub(super) fn freeze(&self, freeze: Freeze) -> Compared {
        let (diff, old) = (self.diff, self.diff.old.view());
        let mut compared = Compared::default();
        for &pair in &diff.pairing.files {
            let path = pair.old.map(|file| diff.old.path(file)).or(pair.new.map(|file| diff.new.path(file)));
            if self.old.scope.is_selective() {
                for root in pair.old.iter().flat_map(|&file| self.old.scope.roots(&old, file).to_vec()) {
                    compared.sites += 1;
                    compared.findings.extend(self.frozen_function(old.code(root), freeze));
                }
            } else if path.is_some_and(|path| self.is_changed_link(path)) {
                continue;
            } else if pair.old.is_some_and(|file| self.old.scope.has_code_file(file)) {
                compared.sites += 1;
                compared.findings.extend(self.frozen_file(pair, freeze));
            } else if let Some(file) =
                pair.new.filter(|&file| freeze == Freeze::Strict && self.new.scope.has_code_file(file))
            {
                let path = diff.new.path(file);
                compared.sites += 1;
                compared.findings.push(self.finding(
                    Location::file(path),
                    format!("{path} was added to files that are frozen"),
                    "put it elsewhere",
                ));
            }
        }
        let links = self.changed_links().filter(|_| !self.old.scope.is_selective());
        for finding in links.filter_map(|change| self.frozen_link(change, freeze)) {
            compared.sites += 1;
            compared.findings.push(finding);
        }
        compared
    }

    fn frozen_function(&self, before: NodeRef<'a>, freeze: Freeze) -> Option<Finding> {
        let name = wording::named(before);
        let Some(after) = self.diff.new_function(before.ptr()).map(|place| self.diff.new.view().code(place)) else {
            let finding =
                self.finding(self.where_it_was(before), format!("{name} is frozen, and was removed"), "restore it");
            return Some(Finding { removed: Some(hunks::removed_code(before)), ..finding });
        };
        let additions = if freeze == Freeze::AppendOnly { Additions::AtTheEnd } else { Additions::Nothing };
        let is_renamed = function::label(before.node) != function::label(after.node);
        let changed = departure(before.node, after.node, additions).or(is_renamed.then_some(after.node))?;
        Some(self.altered(FilePair { old: Some(before.file), new: Some(after.file) }, changed.line(), &name))
    }

    fn frozen_file(&self, pair: FilePair, freeze: Freeze) -> Option<Finding> {
        let (old, new, from) = (self.diff.old.view(), self.diff.new.view(), pair.old?);
        let path = old.program.path(from);
        let Some(to) = pair.new.filter(|&to| new.program.path(to) == path) else {
            let fate = pair.new.map_or("deleted".to_owned(), |to| format!("moved to {}", new.program.path(to)));
            return Some(self.finding(Location::file(path), format!("{path} is frozen, and was {fate}"), "restore it"));
        };
        let line = match (old.module(from), new.module(to), old.text(from), new.text(to)) {
            (Ok(before), Ok(after), ..) if old.is_sound(from) && new.is_sound(to) => {
                let additions = match freeze {
                    Freeze::AppendOnly => Additions::AtTheEnd,
                    Freeze::Plain if self.old.scope.is_test(before) => Additions::Tests,
                    Freeze::Plain if only_inline_tests_differ(before.node, after.node) => return None,
                    _ => Additions::Nothing,
                };
                departure(before.node, after.node, additions)?.line()
            }
            (.., Ok(before), Ok(after)) => first_difference(
                &data_tokens(path, before.as_str()),
                &data_tokens(path, after.as_str()),
                freeze == Freeze::AppendOnly,
            )?,
            _ => 1,
        };
        Some(self.altered(pair, line, path))
    }

    /// A finding at the first edited line from `line` on.
    fn altered(&self, pair: FilePair, line: u32, name: &str) -> Finding {
        let found = hunks::of_pair(self.diff, pair);
        let hunk = found.iter().find(|hunk| hunk.new.end >= line).or(found.last());
        let location = match pair.new {
            Some(file) => hunks::line_location(
                self.diff.new,
                file,
                hunk.map_or(line, |hunk| hunk.new.start.max(line.min(hunk.new.end))),
            ),
            None => self.first_change(pair),
        };
        let what = if matches!(self.clause, uphold_contract::Clause::Freeze(Freeze::AppendOnly)) {
            "may only grow at its end"
        } else {
            "is frozen"
        };
        let removed = pair.old.zip(hunk).and_then(|(file, hunk)| hunk.removed(self.diff.old, file));
        Finding { removed, ..self.finding(location, format!("{name} {what}, and was changed"), "undo the change") }
    }
}
