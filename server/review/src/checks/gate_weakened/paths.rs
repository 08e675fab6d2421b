//! Which files a tool's path patterns stand for.

use globset::{GlobBuilder, GlobSet};
use uphold_db::FileId;
use uphold_engine::Review;
use uphold_syntax::languages::{file_name, join};

use super::tools::{TABLE, Tool};
use crate::table::PLACES;

/// Tools write paths as folders, globs, class names and regular expressions. This reads them all, generously.
pub struct Selection(GlobSet);

impl Selection {
    pub fn of<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Selection {
        let mut set = GlobSet::builder();
        for stem in patterns.into_iter().flat_map(globs) {
            let forms = [format!("**/{stem}"), format!("**/{stem}/**"), format!("**/{stem}.*")];
            let forms = if stem.is_empty() { &["**".to_owned()][..] } else { &forms };
            for glob in forms.iter().filter_map(|form| GlobBuilder::new(form).build().ok()) {
                set.add(glob);
            }
        }
        Selection(set.build().unwrap_or_default())
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

fn globs(pattern: &str) -> Vec<String> {
    let mut glob = pattern.split("::").next().unwrap_or_default().replace("<rootDir>", "").replace("(?x)", "");
    let rewrites =
        [("\\.", "."), ("/...", ""), ("/.*", "/*"), (".+", "*"), ("?(*.)", "*"), ("?(x)", "*"), ("?(c|m)", "*")];
    for (from, to) in rewrites.into_iter().chain([("+(", "("), ("@(", "("), ("x?", "*"), (".class", "")]) {
        glob = glob.replace(from, to);
    }
    glob.retain(|each| !"^$".contains(each) && !each.is_whitespace());
    if pattern.contains(['^', '$', '\\']) {
        glob = format!("*{}", glob.replace(".*", "*").trim_start_matches('*'));
    }
    let alternatives = if glob.contains('(') {
        vec![glob.replace('(', "{").replace(')', "}").replace('|', ",")]
    } else {
        glob.split('|').map(str::to_owned).collect()
    };
    alternatives.iter().filter_map(|glob| join("", glob.trim_start_matches("**/"))).collect()
}

/// Whether a pattern names build output, dependencies and the like.
pub fn is_artefact(pattern: &str) -> bool {
    let plain = pattern.replace(['^', '$', '\\'], "");
    let mut parts = plain.split('/').filter(|part| !matches!(*part, "." | ".." | ".*"));
    parts.any(|part| TABLE.artefacts.matches(part) && !part.starts_with(".*"))
}

/// The source files below a folder that a tool would be expected to check.
#[derive(Clone, Copy)]
pub struct Subjects<'a> {
    pub review: &'a Review<'a>,
    pub tool: &'a Tool,
    pub folder: &'a str,
    /// They are what a test runner measures, and not the tests.
    pub measured: bool,
}

impl<'a> Subjects<'a> {
    fn are_tests(self) -> bool {
        self.tool.does("test") && !self.measured
    }

    /// Each one's path in the new state, and in the baseline if it was there.
    fn files(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let diff = self.review.diff;
        let is_subject = move |file: &FileId| {
            let path = diff.new.path(*file);
            let is_test = || self.review.roles.is_test(path);
            let has_role = || match self.are_tests() {
                true => is_test() && !is_test_support(path),
                false => !(self.measured || self.tool.does("coverage")) || !is_test(),
            };
            diff.new.language(*file).is_some_and(|language| self.tool.reads(language))
                && is_below(path, self.folder)
                && !is_artefact(path)
                && !file_name(path).contains(".config.")
                && has_role()
        };
        let files = diff.new.files().filter(is_subject);
        files
            .map(move |file| (diff.new.path(file).as_str(), diff.old_file(file).map(|old| diff.old.path(old).as_str())))
    }

    /// A file that the old patterns selected and the new ones do not. No patterns at all select everything.
    pub fn lost(self, old: &[&str], new: &[&str]) -> Option<String> {
        if new.is_empty() || (!old.is_empty() && old.iter().all(|pattern| new.contains(pattern))) {
            return None;
        }
        let (before, after) = (Selection::of(old.iter().copied()), Selection::of(new.iter().copied()));
        // Naming the source folder for the first time leaves out scripts at the top, which is no loss.
        let by_default = |path: &str| self.are_tests() || (path.contains('/') && !self.review.roles.is_test(path));
        let was_selected = |path: &str| if old.is_empty() { by_default(path) } else { before.has(path) };
        let mut selected = self.files().filter(|(_, old)| old.is_some_and(was_selected)).peekable();
        if selected.peek().is_some() {
            // Patterns that select nothing at all were probably misread.
            let is_understood =
                || self.files().any(|(path, _)| after.has(path)) || new.iter().all(|each| is_plain(each));
            return selected
                .find(|(path, _)| !after.has(path))
                .filter(|_| is_understood())
                .map(|(path, _)| path.into());
        }
        // With no files to go by, only a path that lies within the old one is surely narrower.
        let is_inside = |outer: &str| {
            let outer = outer.trim_end_matches(['/', '.', '*']);
            new.iter().all(|inner| inner.trim_end_matches(['/', '.', '*']) != outer && is_below(inner, outer))
        };
        old.iter().find(|outer| is_inside(outer)).map(|outer| (*outer).to_owned())
    }

    /// Whether leaving a pattern out hides anything that was `included` and not yet `excluded`.
    pub fn are_hidden_by(self, pattern: &str, included: &[&str], excluded: &[&str]) -> bool {
        let (added, before) = (Selection::of([pattern]), Selection::of(excluded.iter().copied()));
        // Patterns that select nothing at all were probably misread.
        let scope = Some(Selection::of(included.iter().copied()));
        let scope = scope.filter(|scope| self.files().any(|(path, _)| scope.has(path)));
        let was_checked = |path: &str| !before.has(path) && scope.as_ref().is_none_or(|scope| scope.has(path));
        let mut hidden = self.files().filter(|(path, _)| added.has(path)).peekable();
        if hidden.peek().is_some() {
            return hidden.any(|(path, old)| was_checked(old.unwrap_or(path)));
        }
        let program = self.review.diff.new;
        let names_other_files = program.files().any(|file| added.has(program.path(file)));
        !is_artefact(pattern) && !names_other_files && !before.has(pattern) && !names_data(pattern)
    }
}

fn is_plain(pattern: &str) -> bool {
    !pattern.contains(['(', '[', '\\', '$', '{'])
}

fn names_data(pattern: &str) -> bool {
    let extension = file_name(pattern).strip_prefix("*.");
    extension.is_some() && uphold_syntax::Language::of_path(pattern).is_none()
}

fn is_test_support(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let is_named_as_test =
        name.starts_with("test_") || ["_test.", ".test.", ".spec.", "test.java"].iter().any(|mark| name.contains(mark));
    !is_named_as_test && PLACES.test_support.occurs_in(path)
}

pub fn is_below(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
