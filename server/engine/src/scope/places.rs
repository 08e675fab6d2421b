//! What a contract covers besides source files: code that is not read, links and submodules.

use uphold_db::FileId;
use uphold_diff::unread;
use uphold_syntax::Language;
use uphold_syntax::languages::is_within;

use super::ResolvedScope;

impl ResolvedScope<'_> {
    /// Like [`Self::has_file`], but a contract without `in` also has the product code that is not read.
    pub(crate) fn has_code_file(&self, file: FileId) -> bool {
        let path = self.program.path(file);
        let is_unread_product =
            || self.roles.may_be_unread_product(path) && !unread::code_of(self.program, file).is_empty();
        let is_repeat =
            || self.program.snapshot().real_path(path).is_some_and(|real| self.roles.may_be_unread_product(real));
        self.has_file(file)
            || (self.written.within.is_empty() && !self.is_left_out(path) && !is_repeat() && is_unread_product())
    }

    /// Whether a path leads through a link to a file that is examined in the same way under its own path.
    pub(crate) fn repeats_a_listed_file(&self, path: &str) -> bool {
        let real = self.program.snapshot().real_path(path);
        real.is_some_and(|real| Language::of_file(real) == Language::of_file(path) && self.lists(real))
    }

    /// Whether a link or a submodule is in scope, or stands for a folder that is.
    pub(crate) fn has_link(&self, path: &str) -> bool {
        let is_within_scope = match &self.written.within[..] {
            [] => self.roles.is_product(path),
            globs => globs.iter().any(|glob| glob.matches(path) || is_within(glob.literal_part(), path)),
        };
        is_within_scope && !self.leaves_out_folder(path)
    }

    /// Whether an `in` glob names this folder, one above it or one below it.
    pub(crate) fn names_place(&self, folder: &str) -> bool {
        let mut named = self.written.within.iter().map(|glob| glob.literal_part()).filter(|named| !named.is_empty());
        named.any(|named| is_within(folder, named) || is_within(named, folder))
    }

    /// Whether code below a folder could be in scope.
    pub(crate) fn may_cover_below(&self, folder: &str) -> bool {
        let is_within_scope = match &self.written.within[..] {
            [] => self.roles.may_be_unread_product(&any_file_in(folder)),
            globs => self.names_place(folder) || globs.iter().any(|glob| glob.literal_part().is_empty()),
        };
        is_within_scope && !self.leaves_out_folder(folder)
    }

    fn leaves_out_folder(&self, folder: &str) -> bool {
        self.is_left_out(folder) || self.is_left_out(&any_file_in(folder))
    }
}

/// A path that a glob matches only if it matches all that is in the folder.
fn any_file_in(folder: &str) -> String {
    format!("{folder}/_")
}
