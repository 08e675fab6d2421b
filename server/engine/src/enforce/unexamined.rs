//! An `unknown` for each file and link in a contract's scope whose code could not be examined at all.

use std::collections::BTreeMap;

use uphold_contract::Selector;
use uphold_db::snapshot::{DeadEnd, Link};
use uphold_db::{FileId, Unexamined};
use uphold_diff::{FilePair, hunks, unread};
use uphold_syntax::ast;
use uphold_syntax::languages::{file_name, is_within};
use uphold_syntax::unread::{format_of_path, is_tool_folder};

use super::{Enforcer, unreadable};
use crate::Finding;
use crate::report::Location;

const HAVE_IT_CHECKED: &str = "have a person check this file";

impl Enforcer<'_> {
    /// `failed` are the files that were to be evaluated, and could not be.
    pub(super) fn unexamined(&self, failed: BTreeMap<FileId, Unexamined>) -> Vec<Finding> {
        if !self.new.reads_code() {
            return Vec::new();
        }
        let mut findings = self.unreadable_files(failed);
        findings.extend(self.unread_files());
        findings.extend(self.dead_ends());
        findings.extend(self.unpaired());
        findings
    }

    fn cannot_check(&self, location: Location, cause: &dyn std::fmt::Display, help: &str) -> Finding {
        let message = format!("cannot check {}, because {cause}", location.path);
        self.new.finding(None, location, message, help.to_owned())
    }

    /// Source files that are past a limit, are not text, or lie behind a link that cannot be followed.
    fn unreadable_files(&self, mut failed: BTreeMap<FileId, Unexamined>) -> Vec<Finding> {
        let (diff, options, scope) = (self.check.diff, self.check.options, &self.new.scope);
        let view = diff.new.view();
        let mut searched: Vec<FileId> = self.changed_files().filter(|&file| scope.has_file(file)).collect();
        if options.all && self.new.searches_unchanged_files() {
            searched.extend(scope.files());
        }
        // A file without text mentions nothing, so it was never chosen.
        searched.retain(|&file| diff.new.language(file).is_some() && options.wants(diff.new.path(file)));
        failed.extend(searched.into_iter().filter_map(|file| Some((file, view.why_unsearched(file)?.clone()))));
        failed.retain(|_, cause| *cause != Unexamined::NotSource);
        failed.retain(|&file, cause| diff.touches(file) || options.all || *cause == Unexamined::Crashed);
        let finding = |(file, cause): (FileId, Unexamined)| {
            let has_crashed = cause == Unexamined::Crashed;
            let help = if has_crashed { "report this to Uphold's maintainers, with the file" } else { HAVE_IT_CHECKED };
            let finding = self.cannot_check(Location::file(diff.new.path(file)), &cause, help);
            let was_unreadable = |old: FileId| self.old.scope.has_file(old) && diff.old.view().module(old).is_err();
            let is_old = || diff.old_file(file).is_some_and(was_unreadable) && !unreadable::alters_text(diff, file);
            match diff.touches(file) && !is_old() {
                true => self.new.left_unreadable(finding),
                false => Finding { new: has_crashed, ..finding },
            }
        };
        failed.into_iter().map(finding).collect()
    }

    /// Files that hold code in a language that is not read.
    fn unread_files(&self) -> Vec<Finding> {
        let (diff, options, scope) = (self.check.diff, self.check.options, &self.new.scope);
        let may_hold_code = |file: &FileId| {
            let path = diff.new.path(*file);
            diff.touches(*file) || format_of_path(path).is_some() || !file_name(path).contains('.')
        };
        let files: Vec<FileId> =
            if options.all { diff.new.files().filter(may_hold_code).collect() } else { self.changed_files().collect() };
        let finding = |file: FileId| {
            let path = diff.new.path(file);
            let is_covered = options.wants(path) && scope.has_code_file(file) && !unread::is_read(diff.new, file);
            let code = is_covered.then(|| unread::code_of(diff.new, file))?;
            let old = diff.old_file(file).filter(|&old| self.old.scope.has_code_file(old));
            let pair = FilePair { old, new: Some(file) };
            let edit = diff.touches(file).then(|| unread::edits(diff, pair).first().copied()).flatten();
            let location = match edit {
                _ if !self.may_select_in(pair) => return None,
                Some(unread::Edit { new_line: Some(line), .. }) => hunks::line_location(diff.new, file, line),
                Some(edit) => diff.where_it_was(old?, edit.old_line?),
                None => hunks::line_location(diff.new, file, code.first().filter(|_| options.all)?.number),
            };
            Some(Finding {
                new: edit.is_some(),
                ..self.cannot_check(location, &Unexamined::NotSource, HAVE_IT_CHECKED)
            })
        };
        files.into_iter().filter_map(finding).collect()
    }

    /// A contract that has no `in`, and only names functions or classes, is about the files that have those names.
    fn may_select_in(&self, pair: FilePair) -> bool {
        let (diff, scope) = (self.check.diff, &self.rule.contract.scope);
        let versions =
            [pair.old.map(|file| diff.old.view().text(file)), pair.new.map(|file| diff.new.view().text(file))];
        let may_select = |selector: &Selector| match selector {
            Selector::Function(pattern) | Selector::Class(pattern) | Selector::ClassExtends(pattern) => {
                let has_name = |text: &str| pattern.name.split('*').all(|part| text.contains(part));
                versions.iter().flatten().any(|text| text.ok().is_none_or(|text| has_name(text.as_str())))
            }
            Selector::Marked(_) | Selector::PassedTo(_) | Selector::Route(_) => true,
        };
        !scope.within.is_empty() || scope.on.is_empty() || scope.on.iter().any(|selector| may_select(selector))
    }

    /// Submodules, and links that cannot be followed, which may be folders of code.
    fn dead_ends(&self) -> Vec<Finding> {
        let (diff, scope) = (self.check.diff, &self.new.scope);
        let finding = |(path, dead_end): (&crate::RepoPath, &DeadEnd)| {
            let is_new = diff.old.snapshot().dead_ends().get(path) != Some(dead_end);
            if !(is_new || self.check.options.all) || !scope.may_cover_below(path) {
                return None;
            }
            let (is_link, is_named) = (matches!(dead_end.link, Link::Symbolic(_)), scope.names_place(path));
            let is_file = file_name(path).contains('.');
            let is_data = is_tool_folder(path) || (is_file && format_of_path(path).is_none());
            let hides_code = is_new && (self.replaces_covered_code(path) || (is_link && self.is_imported(path)));
            let help = "put the code itself in the repository, or have a person check it";
            let finding = Finding { new: is_new, ..self.cannot_check(Location::file(path), dead_end, help) };
            if hides_code || (is_new && is_link && is_named && !is_file && !is_data) {
                return Some(self.new.left_unreadable(finding));
            }
            (!is_data && (is_link || is_named)).then_some(finding)
        };
        diff.new.snapshot().dead_ends().iter().filter_map(finding).collect()
    }

    fn replaces_covered_code(&self, folder: &str) -> bool {
        let diff = self.check.diff;
        let mut sources = diff.pairing.files.iter().filter_map(|pair| pair.old);
        sources.any(|file| {
            is_within(diff.old.path(file), folder) && diff.old.language(file).is_some() && self.old.scope.has_file(file)
        })
    }

    /// Whether a changed file in scope imports a module through a folder of this name.
    fn is_imported(&self, folder: &str) -> bool {
        let (view, name) = (self.check.diff.new.view(), file_name(folder));
        let covered = self.changed_files().filter(|&file| self.new.scope.has_file(file));
        let mut imports = covered.filter_map(|file| view.module(file).ok()).flat_map(|module| module.imports());
        imports.any(|import| {
            ast::imported_name(import.node) == Some(name)
                || import.language().module_parts(import.text()).iter().any(|it| it == name)
        })
    }

    /// Covered code that seems to be gone, in a change that is too large to tell whether it has moved.
    fn unpaired(&self) -> Option<Finding> {
        let (diff, scope) = (self.check.diff, &self.rule.contract.scope);
        let follows_moves = !scope.within.is_empty() || !scope.on.is_empty() || self.new.preserves();
        let gone = diff.pairing.unexamined.iter().filter(|_| follows_moves);
        let old = diff.old.view();
        let function = gone.map(|&function| old.code(function)).find(|it| self.old.scope.covers(&old, *it))?;
        let cause = "the change rewrites too many functions to tell which of them have moved";
        let finding = self.cannot_check(diff.where_it_was(function.file, function.line()), &cause, "split the change");
        Some(self.new.left_unreadable(finding))
    }
}
