//! The globs in a contract's clauses.

use uphold_contract::{Clause, Glob, Spanned};
use uphold_semantic::Program;
use uphold_syntax::languages::folder_of;

use super::Anchors;
use crate::nearest;

impl Anchors<'_, '_> {
    pub(super) fn globs_of_clauses(&mut self) {
        for clause in &self.contract().clauses {
            match &clause.value {
                Clause::Layers(layers) => self.unmatched(layers, 2),
                Clause::ChangeRequires { changed, required } => {
                    self.unmatched(changed, 1);
                    self.unmatched(required, 0);
                }
                _ => {}
            }
        }
    }

    /// A glob may name files that are yet to come. It is lost if it looks mistyped, or if fewer than the `needed` number
    /// of its list have a file, so that the clause cannot fail.
    fn unmatched(&mut self, globs: &[Spanned<Glob>], needed: usize) {
        let (old, new) = (self.diff.old, self.diff.new);
        let empty = Vec::from_iter(globs.iter().filter(|glob| !has_a_file(new, glob) && !has_a_file(old, glob)));
        let is_dead = globs.len() - empty.len() < needed;
        for glob in empty {
            let folder = folder_of(&self.written.source.path);
            let fits = |written: &str| Glob::new(written, folder).is_ok_and(|it| has_a_file(new, &it));
            let meant = nearest::glob(new.files().map(|file| new.path(file).as_str()), glob.written(), fits);
            if is_dead || meant.is_some() {
                self.lost(&glob.span, format!("`{}`", self.source_of(&glob.span)), false, meant);
            }
        }
    }
}

fn has_a_file(program: &Program, glob: &Glob) -> bool {
    program.files().any(|file| glob.matches(program.path(file)))
}
