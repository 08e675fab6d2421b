//! The files on which a contract is worth evaluating.

use std::collections::BTreeSet;
use std::sync::Arc;

use uphold_contract::{Clause, Spanned};
use uphold_db::{FileId, NodeRef, Unexamined};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;

use super::analysis::Analysis;
use super::context::Guesses;
use super::evaluator::Evaluator;
use super::flow::{FlowRule, Source, Wanted};
use super::following::Leads;
use crate::affected::{self, Bounds};

/// A subject is rare if at most one in this many files mentions it.
const SCOPE_FOR_EACH_MATCH: usize = 10;

impl<'a> Evaluator<'a> {
    /// The files whose result can change with their callers, wherever those are.
    pub fn files_that_defer(&self, view: &View<'a>) -> Vec<FileId> {
        self.deferring_subjects()
            .flat_map(|subject| self.scope.files_mentioning(view, subject, self.scope.files()))
            .collect()
    }

    /// Whether any function of some files may run what those files defer, so that it could be one of the callers.
    pub fn calls_what_defers(&self, view: &View<'a>, files: &[FileId]) -> bool {
        let may_be_caller = |file: &FileId| self.scope.has_file(*file) || !self.scope.is_test_file(*file);
        let files: Vec<FileId> = files.iter().copied().filter(may_be_caller).collect();
        let is_unread = |file: &FileId| view.module(*file).is_err_and(|cause| *cause != Unexamined::NotSource);
        let mut deferring = self.analyses.iter().enumerate().filter(|(_, it)| it.defers_to_callers());
        !self.scope.is_selective()
            && deferring.any(|(index, analysis)| {
                let mentions =
                    |subject: &Matcher| !self.scope.files_mentioning(view, subject, files.iter().copied()).is_empty();
                files.iter().any(is_unread) || analysis.subject().is_some_and(mentions) || {
                    let guesses = self.guesses(index, Leads::ToTheSubject);
                    files
                        .iter()
                        .any(|&file| view.program.language(file).is_some() && guesses.may_be_called_in(view, file))
                }
            })
    }

    /// The files that may call a subject by a name which the package of one of some files gives it.
    pub fn files_with_package_aliases(&self, view: &View<'a>, files: &[FileId]) -> Vec<FileId> {
        let subjects = self.analyses.iter().filter_map(Analysis::subject);
        subjects.flat_map(|subject| view.files_with_package_aliases(subject, files)).collect()
    }

    /// Whether code in some files leaves a tainted value where the code of any other file may find it.
    pub fn leaves_taint_behind(&self, view: &View<'a>, files: &[FileId]) -> bool {
        let guesses = Guesses::new();
        self.analyses.iter().any(|analysis| match analysis {
            Analysis::Flow(rule) => rule.leaves_taint_behind(self.context(view, &guesses), files),
            _ => false,
        })
    }

    /// Whether evaluating the contract everywhere means reading much of its scope, and not only a few files.
    pub fn is_broad(&self, view: &View<'a>) -> bool {
        let is_common = |subject: &Matcher| {
            let holders = self.scope.files_mentioning(view, subject, self.scope.files());
            holders.len() * SCOPE_FOR_EACH_MATCH > self.scope.files().count()
        };
        let is_broad =
            |analysis: &Analysis<'_>| !analysis.matchers().is_empty() && analysis.subject().is_none_or(is_common);
        !self.scope.is_selective() && (self.preserves() || self.analyses.iter().any(is_broad))
    }

    fn deferring_subjects(&self) -> impl Iterator<Item = &Matcher> {
        let deferring = self.analyses.iter().filter(|it| it.defers_to_callers() && !self.scope.is_selective());
        deferring.filter_map(Analysis::subject)
    }

    /// The files that could have a violation.
    pub fn candidates(&self, view: &View<'a>) -> Vec<FileId> {
        let in_scope: Vec<FileId> = self.scope.files().filter(|&file| self.program.language(file).is_some()).collect();
        if self.scope.is_selective() {
            view.index(&in_scope);
            let may_select = |file: &FileId| {
                (0..self.contract.scope.on.len()).any(|selector| self.scope.may_select(view, selector, *file))
            };
            return in_scope.into_iter().filter(may_select).collect();
        }
        let mut files = Vec::new();
        for analysis in &self.analyses {
            if let Analysis::Flow(rule @ FlowRule { wanted: Wanted::NoSink, source: Source::Parameter(names), .. }) =
                analysis
            {
                view.index(&in_scope);
                let has_the_name = |file: &FileId| names.iter().any(|name| view.mentions(*file, name));
                let holders: Vec<FileId> = in_scope.iter().copied().filter(has_the_name).collect();
                if !rule.leaves_taint_behind(self.context(view, &Guesses::new()), &holders) {
                    files.extend(holders);
                    continue;
                }
            }
            match analysis.subject() {
                Some(subject) if !self.is_reached_from_afar(view, analysis) => {
                    files.extend(self.scope.files_mentioning(view, subject, in_scope.iter().copied()))
                }
                Some(subject) => {
                    match self.files_that_may_run(view, subject, analysis.binds_arguments(), in_scope.len()) {
                        Some(runners) => files.extend(in_scope.iter().filter(|file| runners.contains(file))),
                        None => return in_scope,
                    }
                }
                _ if matches!(analysis, Analysis::Comparison) && !self.preserves() => {}
                _ => return in_scope,
            }
        }
        files
    }

    /// The files that may run what a contract preserves, if it has no other clause and finding them is worth it.
    pub fn files_that_may_lose(&self, view: &View<'a>) -> Option<BTreeSet<FileId>> {
        let runners = |clause: &Spanned<Clause>| match &clause.value {
            Clause::Preserve(patterns) => {
                self.files_that_may_run(view, &Matcher::of(patterns), true, self.scope.files().count())
            }
            _ => None,
        };
        let all: Vec<_> = self.contract.clauses.iter().map(runners).collect::<Option<_>>()?;
        Some(all.into_iter().flatten().collect())
    }

    /// Whether a file with no match of a clause's subject can have a violation of it.
    pub(super) fn is_reached_from_afar(&self, view: &View<'a>, analysis: &Analysis<'_>) -> bool {
        let is_decided_near_its_match = analysis.is_about_matches_alone() || analysis.defers_to_callers();
        // Ordinary code does not call into tests. Where a change makes it, they have been adopted.
        let matches_outside = || analysis.subject().is_none_or(|subject| self.has_match_outside(view, subject, false));
        self.follows_calls(analysis) && (self.scope.is_selective() || !is_decided_near_its_match || matches_outside())
    }

    /// Whether a clause has nothing to say of a file in which its subject has no sure match.
    pub(super) fn needs_a_match(&self, view: &View<'a>, analysis: &Analysis<'_>, file: FileId) -> bool {
        let is_absent = |subject: &Matcher| !subject.may_match_in(view, file);
        !self.follows_calls(analysis)
            || (analysis.subject().is_some_and(is_absent)
                && !self.may_run_broken_code(view, file)
                && !self.is_reached_from_afar(view, analysis))
    }

    /// Whether the code of a file could run a changed one that does not parse, which may hide any match.
    pub(super) fn may_run_broken_code(&self, view: &View<'a>, file: FileId) -> bool {
        let broken = self.broken_files(view);
        let mut broken = broken.iter().filter_map(|&it| self.program.language(it));
        self.program.language(file).is_some_and(|own| broken.any(|other| own.interoperates_with(other)))
    }

    /// The changed files that do not parse, and that covered code could run.
    fn broken_files(&self, view: &View<'a>) -> Arc<Vec<FileId>> {
        let Some(diff) = self.diff else { return Arc::default() };
        view.memo(("broken files", self.scope.key(), diff.old.identity(), diff.new.identity()), || {
            let may_be_run = |&file: &FileId| {
                let is_peer = |other| self.scope.languages().iter().any(|own| own.interoperates_with(other));
                self.may_matter(file) && self.program.language(file).is_some_and(is_peer)
            };
            let changed = diff.pairing.files.iter().filter_map(|pair| pair.new);
            changed
                .filter(|&file| self.program.language(file).is_some() && !view.is_sound(file))
                .filter(may_be_run)
                .collect()
        })
    }

    pub(super) fn may_matter(&self, file: FileId) -> bool {
        self.scope.has_file(file) || self.scope.is_product(file)
    }

    /// The files that may hold a match which covered code can run.
    pub(super) fn holders(&self, view: &View<'a>, subject: &Matcher) -> Vec<FileId> {
        let sources = self.program.sources().filter(|&file| self.may_matter(file));
        [&self.scope.files_mentioning(view, subject, sources)[..], &self.broken_files(view)].concat()
    }

    /// The matches in some files, and the functions that may hide one. `None` if a file cannot be read.
    pub(super) fn possible_matches(
        &self,
        view: &View<'a>,
        subject: &Matcher,
        binds_arguments: bool,
        files: &[FileId],
    ) -> Option<Vec<NodeRef<'a>>> {
        view.prefetch(files);
        let mut matches = Vec::new();
        for &file in files {
            let (module, found) = (view.module(file).ok()?, subject.find(view, file));
            let hidden = module.outline.functions.iter().filter(|_| !view.is_sound(file));
            let conditional = found.conditional.iter().filter(|_| binds_arguments);
            matches.extend(found.sure.iter().chain(conditional).chain(hidden).map(|&id| module.at_id(id)));
        }
        Some(matches)
    }

    /// The files from which a match can be reached, where finding them is likely to spare reading the whole scope.
    pub(super) fn files_that_may_run(
        &self,
        view: &View<'a>,
        subject: &Matcher,
        binds_arguments: bool,
        in_scope: usize,
    ) -> Option<BTreeSet<FileId>> {
        const SMALL_SCOPE: usize = 200;
        if let Some(files) = self.horizon.files(subject) {
            return Some(files);
        }
        if in_scope <= SMALL_SCOPE || !self.broken_files(view).is_empty() {
            return None;
        }
        let holders = self.holders(view, subject);
        if holders.len() * SCOPE_FOR_EACH_MATCH > in_scope {
            return None;
        }
        let find = || {
            let targets = self.possible_matches(view, subject, binds_arguments, &holders)?;
            affected::runners(self.program, &Bounds::of(self.program, &[(&self.scope, true)]), &targets)
        };
        // The search reads through views of its own, so its result is kept for this very state.
        let key = ("runners", self.program.identity(), self.scope.key(), subject.key(), binds_arguments);
        Option::clone(&view.memo(key, find))
    }
}
