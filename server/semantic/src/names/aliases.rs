//! The other names that a file gives to things.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Flags, Kind, Language, NodeId};

use crate::View;
use crate::calls::whole_words;

/// Each new name with the one that it stands for. A default import may stand for any.
#[derive(Default)]
pub struct Aliases(Vec<(SmolStr, Option<SmolStr>)>);

impl Aliases {
    /// Those that other files can get from this one.
    pub fn at_top_of(module: NodeRef<'_>) -> Self {
        find(module, false)
    }

    pub fn of(&self, name: &str) -> impl Iterator<Item = SmolStr> {
        let own = self
            .0
            .iter()
            .filter(move |(alias, original)| *alias != name && original.as_ref().is_none_or(|it| it == name));
        own.map(|(alias, _)| alias.clone())
    }
}

fn find(module: NodeRef<'_>, everywhere: bool) -> Aliases {
    let nodes = module.descendants_until(|node| !everywhere && node.is(Kind::Function));
    let renamings = nodes.filter_map(|node| match node.kind() {
        Kind::Import if everywhere && ast::imported_name(node) == Some("default") => {
            Some((ast::local_name(node), None))
        }
        Kind::Import => Some((ast::local_name(node), Some(ast::imported_name(node).unwrap_or_default()))),
        Kind::Export => Some((node.text(), Some(ast::last_name(ast::Export::of(node).value())?))),
        Kind::Pair => match node.parts() {
            [key, value] if value.has(Flags::BINDS) => Some((value.text(), Some(key.text()))),
            [key, value] => Some((key.text(), Some(ast::last_name(value)?))),
        },
        _ => {
            let (target, value) = assignment(node)?;
            let original = match everywhere && value.is(Kind::Load) {
                true => None,
                false => Some(ast::last_name(call::known(value).map_or(value, |known| known.1))?),
            };
            Some((ast::last_name(target)?, original))
        }
    });
    let renamings = renamings.filter(|(alias, original)| Some(*alias) != *original && !alias.is_empty());
    Aliases(renamings.map(|(alias, original)| (alias.into(), original.map(SmolStr::from))).collect())
}

impl View<'_> {
    /// A file's aliases, also those inside functions, and its default imports.
    pub fn aliases(&self, file: FileId) -> Arc<Aliases> {
        self.memo(("aliases in", file), || self.module(file).map(|module| find(module, true)).unwrap_or_default())
    }

    /// The names and members in a file that are spelled in one way.
    pub(crate) fn occurrences(&self, file: FileId, name: &str) -> SmallVec<[NodeId; 2]> {
        let index = self.memo(("occurrences", file), || {
            let mut index = FxHashMap::<SmolStr, SmallVec<[NodeId; 2]>>::default();
            for node in self.module(file).into_iter().flat_map(|module| module.descendants()) {
                ast::last_name(node).into_iter().for_each(|name| index.entry(name.into()).or_default().push(node.id()));
            }
            index
        });
        index.get(name).cloned().unwrap_or_default()
    }

    /// Some names, and the names under which any file of a language passes those on to other files.
    pub fn with_aliases(&self, mut names: Vec<SmolStr>, language: Language) -> Vec<SmolStr> {
        let mut next = 0;
        while let Some(name) = names.get(next).cloned().filter(|_| language.data().reexports) {
            let found = self.memo(("aliases", &name, language), || {
                let mut files = self.mentioning_in(&name, |it| it.interoperates_with(language) && it.data().reexports);
                // Only a name that is not being called can be getting another name.
                files.retain(|&file| self.text(file).is_ok_and(|text| occurs_uncalled(text.as_str(), &name)));
                self.prefetch(&files);
                let modules = files.into_iter().filter_map(|file| self.module(file).ok());
                let named = modules.flat_map(|module| {
                    let aliases: Vec<SmolStr> = Aliases::at_top_of(module).of(&name).collect();
                    aliases
                        .into_iter()
                        .map(move |alias| if alias == "default" { module_word(module.path) } else { alias })
                });
                named.collect::<Vec<_>>()
            });
            for alias in found.iter() {
                if !names.contains(alias) {
                    names.push(alias.clone());
                }
            }
            next += 1;
        }
        names
    }
}

fn occurs_uncalled(text: &str, name: &str) -> bool {
    whole_words(text, name).any(|(_, after)| !after.starts_with('('))
}

/// The word that an import of a file must contain.
pub fn module_word(path: &str) -> SmolStr {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let folder_module = Language::of_path(path).and_then(|language| language.data().words.folder_module.as_deref());
    let names_its_folder = folder_module == Some(stem) && path.contains('/');
    if names_its_folder { file_name(folder_of(path)).into() } else { stem.into() }
}
