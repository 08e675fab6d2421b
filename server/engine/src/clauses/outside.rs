//! Whether the helpers outside a contract's scope can matter to it.
//!
//! Without `on`, each covered function answers for its own matches of a plain `forbid`. Calls are then followed only to
//! find the matches in code that is not covered, and mostly there are none.

use uphold_db::{FileId, interruption};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::module_word;
use uphold_syntax::Language;

use super::analysis::Analysis;
use super::evaluator::Evaluator;

impl Evaluator<'_> {
    pub(super) fn follows_calls(&self, analysis: &Analysis<'_>) -> bool {
        !analysis.matchers().is_empty() && (!self.is_answered_in_place(analysis) || self.looks_outside())
    }

    /// Whether each covered function answers for its own matches, whoever calls it.
    pub(super) fn is_answered_in_place(&self, analysis: &Analysis<'_>) -> bool {
        analysis.is_about_matches_alone() && !self.scope.is_selective()
    }

    /// Whether a root could call code that is no root, and is not left out either.
    pub(super) fn leaves_the_scope(&self) -> bool {
        let find = || self.helpers_outside(false).chain(self.helpers_outside(true)).next().is_some();
        let recall = || *self.program.view().memo(("helpers outside", self.scope.key()), find);
        self.scope.is_selective() || *self.has_helpers_outside.get_or_init(recall)
    }

    /// Whether a clause that is answered in place must follow calls all the same.
    pub(super) fn looks_outside(&self) -> bool {
        let decide = || {
            let in_place = self.analyses.iter().filter(|it| self.is_answered_in_place(it));
            let subjects = Vec::from_iter(in_place.filter_map(Analysis::subject));
            // The answer is a part of each result's key, so what it reads need not be tracked.
            let view = &self.program.view();
            let is_matched = |subject: &&Matcher| {
                self.has_match_outside(view, subject, false)
                    || (self.may_call_tests() && self.has_match_outside(view, subject, true))
            };
            !subjects.is_empty()
                && self.leaves_the_scope()
                && (self.changes_a_helper() || subjects.iter().any(is_matched))
        };
        // Waiting for another thread here could mean waiting for work that this one has put aside.
        let known = self.looks_outside.get().copied();
        let looks = known.unwrap_or_else(|| interruption::postponable(decide).unwrap_or(true));
        *self.looks_outside.get_or_init(|| looks)
    }

    /// Whether there may be a match in the tests outside the scope, or else in the product code there.
    pub(super) fn has_match_outside(&self, view: &View<'_>, subject: &Matcher, in_tests: bool) -> bool {
        *view.memo(("has match outside", self.scope.key(), subject.key(), in_tests), || {
            let helpers = self.helpers_outside(in_tests);
            let mentioning = self.scope.files_mentioning(view, subject, helpers);
            // A test is only called by code that names its file.
            let is_named = |file: &FileId| {
                view.mentioning(&module_word(self.program.path(*file))).iter().any(|&user| self.scope.has_file(user))
            };
            mentioning
                .into_iter()
                .filter(|file| !in_tests || is_named(file))
                .any(|file| subject.may_match_by_its_words(view, file))
        })
    }

    fn helpers_outside(&self, in_tests: bool) -> impl Iterator<Item = FileId> {
        let has_none = in_tests && self.scope.written.within.is_empty();
        let files = self.scope.other_files().take_while(move |_| !has_none);
        files
            .filter(move |&file| self.scope.is_test_file(file) == in_tests)
            .filter(|&file| self.is_helper(self.program.path(file), self.program.language(file)))
    }

    /// Whether covered code could call into a file that is not listed.
    fn is_helper(&self, path: &str, language: Option<Language>) -> bool {
        let is_callable = |other| self.scope.languages().iter().any(|own| own.interoperates_with(other));
        language.is_some_and(is_callable) && !self.scope.leaves_out(path) && !self.scope.repeats_a_listed_file(path)
    }

    fn changes_a_helper(&self) -> bool {
        let Some(diff) = self.change else { return false };
        let versions = diff.pairing.files.iter().flat_map(|pair| [(diff.old, pair.old), (diff.new, pair.new)]);
        let mut paths = versions.filter_map(|(program, file)| Some(program.path(file?)));
        paths.any(|path| self.is_helper(path, Language::of_path(path)) && !self.scope.lists(path))
    }

    /// Only tests call into tests, unless a changed file names one.
    fn may_call_tests(&self) -> bool {
        let Some(diff) = self.change.filter(|_| self.is_focused) else { return true };
        let view = diff.new.view();
        let changed = Vec::from_iter(diff.pairing.files.iter().filter_map(|pair| pair.new));
        let list = || Vec::from_iter(self.helpers_outside(true).map(|file| module_word(self.program.path(file))));
        let tests = self.program.view().memo(("tests outside", self.scope.key()), list);
        changed
            .into_iter()
            .filter(|&file| diff.new.language(file).is_some())
            .any(|file| diff.new.has_test_path(file) || tests.iter().any(|name| view.has_word(file, name)))
    }
}
