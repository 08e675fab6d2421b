//! `forbid import` and `layers`: what a file depends on, directly or through other files.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_contract::{Glob, Spanned};
use uphold_db::{FileId, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::names::{Dependency, dependencies, module_word};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;
use uphold_syntax::languages::{file_name, folder_of};

use super::evaluator::Evaluator;
use super::violation::Violation;
use crate::report::Related;
use crate::scope::ResolvedScope;

/// What a clause keeps a file from importing.
pub enum Ban<'c> {
    Module { forbidden: Forbidden<'c>, direct: bool },
    EarlierLayers(&'c [Spanned<Glob>]),
}

impl Ban<'_> {
    pub fn follows_imports(&self) -> bool {
        !matches!(self, Ban::Module { direct: true, .. })
    }

    /// The layer of a file. Where globs overlap, the longest has it.
    fn layer(&self, path: &str) -> Option<usize> {
        let Ban::EarlierLayers(layers) = self else { return None };
        let holders = (0..layers.len()).rev().filter(|&layer| layers[layer].matches(path));
        holders.max_by_key(|&layer| layers[layer].as_str().replace('*', "").len())
    }

    /// The module or the earlier layer that a dependency is, for a file in the layer `own`.
    fn target(&self, view: &View<'_>, own: Option<usize>, dependency: &Dependency) -> Option<&str> {
        match self {
            Ban::Module { forbidden, .. } => forbidden.is(view, dependency).then_some(forbidden.module),
            Ban::EarlierLayers(layers) => {
                let layer = dependency.files.iter().filter_map(|&file| self.layer(view.program.path(file))).min()?;
                (layer < own?).then(|| layers[layer].as_str())
            }
        }
    }
}

pub struct Forbidden<'f> {
    pub module: &'f str,
    pub files: Option<&'f Glob>,
}

impl Forbidden<'_> {
    pub fn is(&self, view: &View<'_>, dependency: &Dependency) -> bool {
        let (program, from) = (view.program, dependency.at.file);
        let Some(language) = program.language(from) else { return false };
        let parts = language.module_parts(self.module);
        let is_named = |name: &[SmolStr]| !parts.is_empty() && name.starts_with(&parts);
        let own_files = view.import(from, self.module);
        let is_part = |&file: &FileId| {
            let path = program.path(file).as_str();
            // A file that stands for its folder has the rest of the folder as its parts.
            let heads_folder = |head: &str| {
                file_name(folder_of(head)) == module_word(head) && path.starts_with(&format!("{}/", folder_of(head)))
            };
            let is_in_module = own_files.item.is_empty()
                && own_files
                    .files
                    .iter()
                    .any(|&own| own == file || (language.data().reexports && heads_folder(program.path(own))));
            self.files.is_some_and(|glob| glob.matches(path)) || is_in_module || is_named(&program.module_name(file))
        };
        is_named(&dependency.parts) || dependency.files.iter().any(is_part)
    }
}

/// Whether an import is one that a contract is about.
pub(super) fn counts(view: &View<'_>, scope: &ResolvedScope<'_>, dependency: &Dependency) -> bool {
    !function::is_test_only(view.code(dependency.at).node) && !scope.excepts(view.code(dependency.at))
}

pub(super) fn imports_it(import: NodeRef<'_>) -> Related {
    let module = if import.is(Kind::Member) { import.source() } else { import.text() };
    Related { location: import.location(), message: format!("{} imports `{module}`", import.path), baseline: false }
}

pub(super) fn violations<'a>(
    evaluator: &Evaluator<'a>,
    view: &View<'a>,
    index: usize,
    ban: &Ban<'_>,
    module: NodeRef<'a>,
) -> Vec<Violation> {
    let (scope, layer) = (&evaluator.scope, ban.layer(module.path));
    let is_layered = matches!(ban, Ban::EarlierLayers(_));
    if is_layered && layer.is_none_or(|layer| layer == 0) {
        return Vec::new();
    }
    let counts = |dependency: &&Dependency| counts(view, scope, dependency);
    // A file in a layer answers for its own imports.
    let is_followed =
        |file: FileId| ban.follows_imports() && !(ban.layer(view.program.path(file)).is_some() && scope.has_file(file));
    // Files from which the module has already turned out to be out of reach.
    let mut cleared = FxHashSet::from_iter([module.file]);
    let mut violations = Vec::<Violation>::new();
    for first in dependencies(view, module.file).iter().filter(counts) {
        let mut seen = cleared.clone();
        let unseen = first.files.iter().filter(|file| is_followed(**file) && seen.insert(**file));
        let mut pending: VecDeque<_> = unseen.map(|&file| (file, Vec::new())).collect();
        let mut chain = ban.target(view, layer, first).map(|name| (name, Vec::new()));
        while let Some((file, way)) = pending.pop_front().filter(|_| chain.is_none()) {
            for next in dependencies(view, file).iter().filter(counts) {
                let way = || way.iter().copied().chain([next.at]).collect::<Vec<_>>();
                chain = chain.or_else(|| ban.target(view, layer, next).map(|name| (name, way())));
                let unseen = next.files.iter().filter(|file| is_followed(**file) && seen.insert(**file));
                pending.extend(unseen.map(|&file| (file, way())));
            }
        }
        let Some((name, chain)) = chain else {
            cleared = seen;
            continue;
        };
        let at = view.code(first.at);
        let message = match (chain.is_empty(), is_layered) {
            (true, false) => format!("this file imports `{}`, and {name:?} is forbidden here", first.spelled),
            (false, false) => format!("`{}` brings in {name:?}, which is forbidden here", first.spelled),
            (true, true) => format!("this file imports `{}`, which is in the earlier layer {name:?}", first.spelled),
            (false, true) => format!("`{}` brings in the earlier layer {name:?}", first.spelled),
        };
        let mut finding = evaluator.finding(
            Some(&evaluator.contract.clauses[index]),
            at.location(),
            message,
            "do without that dependency".to_owned(),
        );
        finding.related.extend(chain.iter().map(|&place| imports_it(view.code(place))));
        // The names of one statement are one finding.
        if !violations.iter().any(|known| {
            known.finding.location.line == finding.location.line && known.finding.message == finding.message
        }) {
            let is_echo = !is_layered && chain.iter().any(|place| scope.has_file(place.file));
            violations.push(Violation {
                fingerprint: hash_of(&first.spelled),
                is_echo,
                ..Violation::new(Some(index), finding, module, at)
            });
        }
    }
    violations
}
