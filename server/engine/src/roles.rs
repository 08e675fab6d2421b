//! Which files are tests and which are ignored.

use std::collections::BTreeSet;
use std::sync::Arc;

use uphold_contract::{Glob, Settings};
use uphold_db::FileId;
use uphold_diff::Diff;
use uphold_semantic::Program;
use uphold_syntax::languages::is_test_path;
use uphold_syntax::unread;

use crate::{Language, RepoPath, Snapshot};

#[derive(Debug, Clone, Default, Hash)]
pub struct Roles {
    ignored: Vec<Glob>,
    tests: Vec<Glob>,
    /// Files that count as ordinary source whatever their names, because source imports them or they are served.
    adopted: BTreeSet<RepoPath>,
    /// Paths that lead through a link to a file which is reviewed under its own path.
    repeats: Arc<BTreeSet<RepoPath>>,
}

impl Roles {
    pub fn new(settings: &Settings) -> Roles {
        let globs = |globs: &[uphold_contract::Spanned<Glob>]| globs.iter().map(|glob| glob.value.clone()).collect();
        Roles { ignored: globs(&settings.ignore), tests: globs(&settings.tests), ..Roles::default() }
    }

    pub(crate) fn adopt(&mut self, path: RepoPath) {
        self.adopted.insert(path);
    }

    /// The roles for the review checks, which look at a file once however many links lead to it.
    pub(crate) fn for_review(&self, diff: Diff<'_>) -> Roles {
        let is_repeat = |path: &RepoPath, real: &RepoPath| {
            let is_reviewed_alike = Language::of_file(path) == Language::of_file(real)
                && !self.is_ignored(real)
                && (self.is_test(path) || !self.is_test(real));
            let is_regular = |state: &Snapshot| state.id(path).is_some() && state.alias(path).is_none();
            is_reviewed_alike && !is_regular(diff.old.snapshot()) && !is_regular(diff.new.snapshot())
        };
        let aliases = diff.old.snapshot().real_paths().chain(diff.new.snapshot().real_paths());
        let repeats = aliases.filter(|(path, real)| is_repeat(path, real)).map(|(path, _)| path.clone());
        // They depend on paths and links alone, which no edit changes.
        let repeats = diff.new.view().memo(("repeats", self, diff.old.identity()), || repeats.collect());
        Roles { repeats, ..self.clone() }
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        (self.ignored.iter().any(|glob| glob.matches(path)) && !self.adopted.contains(path))
            || self.repeats.contains(path)
    }

    /// Whether `settings` ignore a file or call it a test.
    pub(crate) fn is_set_aside(&self, path: &str) -> bool {
        self.ignored.iter().chain(&self.tests).any(|glob| glob.matches(path))
    }

    /// Whether code in a language that is not read would be product code at this path.
    pub fn may_be_unread_product(&self, path: &str) -> bool {
        Language::of_path(path).is_none()
            && unread::is_product_path(path)
            && !self.is_test(path)
            && !self.is_ignored(path)
    }

    /// Whether a file may be a schema or a part of one, and is neither a test's nor ignored.
    pub fn may_be_product_schema(&self, path: &str) -> bool {
        /// The usual globs also have `spec`, which is where many projects keep their real schemas.
        const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "e2e"];
        let is_for_tests = || path.split('/').any(|folder| TEST_FOLDERS.contains(&folder));
        uphold_api::Format::of_path(path).is_some() && !self.is_test(path) && !self.is_ignored(path) && !is_for_tests()
    }

    /// Whether a file holds tests or supports them, by its language's conventions or by `settings`.
    pub fn is_test(&self, path: &str) -> bool {
        self.is_test_given(path, is_test_path(path))
    }

    /// The same, and faster for a file that is asked about again.
    pub fn is_test_file(&self, program: &Program, file: FileId) -> bool {
        self.is_test_given(program.path(file), program.has_test_path(file))
    }

    fn is_test_given(&self, path: &str, by_convention: bool) -> bool {
        (by_convention || self.tests.iter().any(|glob| glob.matches(path))) && !self.adopted.contains(path)
    }

    /// Whether a file is source code that is neither a test nor ignored.
    pub fn is_product(&self, path: &str) -> bool {
        Language::of_file(path).is_some() && !self.is_test(path) && !self.is_ignored(path)
    }

    /// The same, and faster for a file that is asked about again.
    pub fn is_product_file(&self, program: &Program, file: FileId) -> bool {
        program.language(file).is_some() && !self.is_test_file(program, file) && !self.is_ignored(program.path(file))
    }
}
