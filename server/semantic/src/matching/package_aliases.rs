//! The variables and fields in which a package keeps a function, where its files share their names without imports.
//!
//! They are found in the text, so a file is parsed only if it has the function's name or one of these.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::FileId;
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Extensions, Language, ast};

use super::Matcher;
use crate::View;
use crate::calls::whole_words;

pub(super) fn shares_by_folder(language: Language) -> bool {
    language.data().extensions == Extensions::Folder
}

impl View<'_> {
    /// The files that use a name under which one of some files' packages stores what a matcher calls.
    pub fn files_with_package_aliases(&self, matcher: &Matcher, files: &[FileId]) -> FxHashSet<FileId> {
        let (mut found, mut folders) = (FxHashSet::default(), FxHashSet::default());
        for &file in files {
            let folder = folder_of(self.program.path(file));
            let language = self.program.language(file).filter(|it| shares_by_folder(*it) && folders.insert(folder));
            let names = language.into_iter().flat_map(|it| matcher.callees(self, it)).filter_map(ast::last_name);
            for alias in names.flat_map(|name| self.package_aliases(file, name).to_vec()) {
                found.extend(self.program.in_folder(folder).filter(|&other| self.mentions(other, &alias)));
            }
        }
        found
    }

    /// The names under which the product code of a file's package stores something of this name.
    pub(super) fn package_aliases(&self, file: FileId, name: &str) -> Arc<Vec<SmolStr>> {
        let Some(language) = self.program.language(file).filter(|it| shares_by_folder(*it)) else {
            return Arc::default();
        };
        let folder = folder_of(self.program.path(file));
        self.memo(("package aliases", folder, language, name), || {
            let is_part =
                |it: &FileId| self.program.language(*it) == Some(language) && !self.program.has_test_path(*it);
            let files = self.program.in_folder(folder).filter(is_part).filter(|&it| self.mentions(it, name));
            let texts = files.filter_map(|file| self.text(file).ok());
            let mentions = texts.flat_map(|text| whole_words(text.as_str(), name));
            let mut aliases =
                Vec::from_iter(mentions.filter_map(stored_as).filter(|it| *it != name).map(SmolStr::from));
            aliases.sort();
            aliases.dedup();
            aliases
        })
    }
}

/// `run` in `run = exec.Command` and `run: exec.Command`, given the text before and after the last name.
fn stored_as<'t>((before, after): (&'t str, &'t str)) -> Option<&'t str> {
    let is_in_a_name = |each: char| each.is_alphanumeric() || each == '_';
    if after.starts_with(['(', '{', '.', '[']) {
        return None;
    }
    let before = before.trim_end_matches(|each| is_in_a_name(each) || each == '.').trim_end_matches(' ');
    let target = before.strip_suffix(['=', ':'])?.trim_end_matches(' ');
    Some(&target[target.trim_end_matches(is_in_a_name).len()..]).filter(|name| !name.is_empty())
}
