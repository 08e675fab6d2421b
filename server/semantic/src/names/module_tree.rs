//! Files that are not where the module tree's conventions put them, as with Rust's `#[path]` and `include!`.
//!
//! A *host* is a file that declares or includes another by its path. The import that says so has that path in quotes.

use std::sync::Arc;

use uphold_db::{FileId, Imported, NodeRef};
use uphold_grammars::modules::ModuleTree;
use uphold_syntax::{Flags, Kind, ast};

use super::module_word;
use crate::View;

#[derive(Clone, Copy)]
pub(super) struct Host {
    pub file: FileId,
    /// The other file's code is a part of the host's own module, and not a module below it.
    pub includes: bool,
}

impl<'a> View<'a> {
    /// What a path means once hosts have had their say.
    pub(super) fn import_in_tree(
        &self,
        from: FileId,
        spelled: &str,
        tree: &ModuleTree,
        separator: &str,
    ) -> Arc<Imported> {
        let (first, rest) = spelled.split_at(spelled.find(separator).unwrap_or(spelled.len()));
        let is_relative = [&tree.root, &tree.parent, &tree.own].iter().any(|name| *name == first);
        let Some(host) = is_relative.then(|| self.host(from)).flatten() else {
            let imported = self.through_hosts(from, spelled, separator);
            if imported.files.is_empty() && !is_relative && self.has_inline_module(from, first) {
                return self.import_in_tree(from, &format!("{}{separator}{spelled}", tree.own), tree, separator);
            }
            return imported;
        };
        if first == tree.own {
            // The modules below such a file lie beside it.
            let beside = self.program.import(from, rest.trim_start_matches(separator));
            let is_beside = !beside.files.is_empty();
            return if is_beside { beside } else { self.through_hosts(from, spelled, separator) };
        }
        let start = if first == tree.parent && !host.includes { &tree.own } else { first };
        self.through_hosts(host.file, &format!("{start}{rest}"), separator)
    }

    fn has_inline_module(&self, file: FileId, name: &str) -> bool {
        let variable = self.module(file).ok().and_then(|module| module.outline.variable_at(name, module.node));
        variable.is_some_and(|it| it.declaration.is(Kind::Namespace))
    }

    /// Follows a path by convention, but for the modules on the way that a host declares.
    fn through_hosts(&self, from: FileId, spelled: &str, separator: &str) -> Arc<Imported> {
        for (end, _) in spelled.match_indices(separator) {
            let outer = self.program.import(from, &spelled[..end]);
            let ([file], []) = (&outer.files[..], &outer.item[..]) else { continue };
            let inner = &spelled[end + separator.len()..];
            let (name, rest) = inner.split_at(inner.find(separator).unwrap_or(inner.len()));
            if let Some(import) = self.imports_by_path(*file).find(|import| ast::local_name(import.node) == name) {
                return self.through_hosts(*file, &format!("{}{rest}", import.text()), separator);
            }
        }
        self.program.import(from, spelled)
    }

    /// The file is parsed only if it has the extension of its language as a word.
    fn imports_by_path(&self, file: FileId) -> impl Iterator<Item = NodeRef<'a>> {
        let module = self.mentions(file, self.program.path(file)).then(|| self.module(file).ok()).flatten();
        module.into_iter().flat_map(NodeRef::imports).filter(|import| import.text().starts_with('"'))
    }

    pub(super) fn host(&self, file: FileId) -> Option<Host> {
        let tree = self.program.language(file)?.data().modules().tree.as_ref()?;
        *self.memo(("host", file), || {
            let (path, parents) = (self.program.path(file), self.program.import(file, &tree.parent));
            let names_it = |other: &FileId| *other != file && self.mentions(*other, &module_word(path));
            let is_root = self.program.import(file, &tree.root).files == [file];
            let candidates = match parents.files.iter().any(names_it) || is_root {
                true => parents.files.clone(),
                false => self.mentioning(path).to_vec(),
            };
            let mut imports = candidates.into_iter().filter(names_it).flat_map(|other| self.imports_by_path(other));
            let import = imports.find(|import| self.program.import(import.file, import.text()).files == [file])?;
            Some(Host { file: import.file, includes: import.has(Flags::WILDCARD) })
        })
    }
}
