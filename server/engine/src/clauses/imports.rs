//! `forbid import`: what a file depends on, directly or through other files.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_contract::Glob;
use uphold_db::{FileId, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::names::{Dependency, dependencies, module_word};
use uphold_syntax::ast::function;
use uphold_syntax::languages::{file_name, folder_of};

use super::analysis::Analysis;
use super::evaluator::Evaluator;
use super::violation::Violation;
use crate::report::Related;

pub(crate) struct Forbidden<'f> {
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

pub(super) fn violations<'a>(
    evaluator: &Evaluator<'a>,
    view: &View<'a>,
    index: usize,
    module: NodeRef<'a>,
) -> Vec<Violation> {
    let Analysis::Import { module: name, files, direct } = evaluator.analyses[index] else { return Vec::new() };
    let (forbidden, scope) = (Forbidden { module: name, files }, &evaluator.scope);
    let counts = |dependency: &&Dependency| {
        !function::is_test_only(view.code(dependency.at).node) && !scope.excepts(view.code(dependency.at))
    };
    // Files from which the module has already turned out to be out of reach.
    let mut cleared = FxHashSet::from_iter([module.file]);
    let mut violations = Vec::<Violation>::new();
    for first in dependencies(view, module.file).iter().filter(counts) {
        let mut seen = cleared.clone();
        let mut pending: VecDeque<_> =
            first.files.iter().filter(|file| !direct && seen.insert(**file)).map(|&file| (file, Vec::new())).collect();
        let mut chain = forbidden.is(view, first).then(Vec::new);
        while let Some((file, way)) = pending.pop_front().filter(|_| chain.is_none()) {
            for next in dependencies(view, file).iter().filter(counts) {
                let way = || way.iter().cloned().chain([(next.at, next.spelled.clone())]).collect::<Vec<_>>();
                chain = chain.or_else(|| forbidden.is(view, next).then(way));
                pending.extend(next.files.iter().filter(|file| seen.insert(**file)).map(|&file| (file, way())));
            }
        }
        let Some(chain) = chain else {
            cleared = seen;
            continue;
        };
        let at = view.code(first.at);
        let message = match chain.is_empty() {
            true => format!("this file imports `{}`, and {name:?} is forbidden here", first.spelled),
            false => format!("`{}` brings in {name:?}, which is forbidden here", first.spelled),
        };
        let mut finding = evaluator.finding(
            Some(&evaluator.contract.clauses[index]),
            at.location(),
            message,
            "do without that dependency".to_owned(),
        );
        finding.related.extend(chain.iter().map(|(place, spelled)| {
            let import = view.code(*place);
            Related {
                location: import.location(),
                message: format!("{} imports `{spelled}`", import.path),
                baseline: false,
            }
        }));
        // The names of one statement are one finding.
        if !violations.iter().any(|known| {
            known.finding.location.line == finding.location.line && known.finding.message == finding.message
        }) {
            let is_echo = chain.iter().any(|(place, _)| scope.has_file(place.file));
            violations.push(Violation {
                fingerprint: hash_of(&first.spelled),
                is_echo,
                ..Violation::new(Some(index), finding, module, at)
            });
        }
    }
    violations
}
