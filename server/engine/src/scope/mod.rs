//! The files, functions and classes that a contract is about, in one program.

mod indirect;
mod interfaces;
mod places;
mod routes;
mod selection;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use uphold_contract::{NamePattern, Scope, Selector};
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::Diff;
use uphold_semantic::calls::Reference;
use uphold_semantic::matching::Matcher;
use uphold_semantic::routes::Route;
use uphold_semantic::{Program, View};
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, Language, Node, embedded};

use self::indirect::Among;
use self::selection::is_named;
use crate::Roles;

pub struct ResolvedScope<'a> {
    pub written: &'a Scope,
    roles: &'a Roles,
    program: &'a Program,
    /// One for each selector. It is empty where the selector has no patterns.
    matchers: Vec<Matcher>,
    /// What was covered in the baseline, and has moved or been renamed out of the contract's words.
    kept_files: BTreeSet<FileId>,
    kept_functions: BTreeSet<NodePtr>,
    kept_routes: Vec<Route>,
    key: u64,
    listed: OnceLock<Arc<Listed>>,
}

/// The files that `in` and `except` select.
struct Listed {
    files: Vec<FileId>,
    languages: Vec<Language>,
}

impl<'a> ResolvedScope<'a> {
    pub fn new(scope: &'a Scope, roles: &'a Roles, program: &'a Program) -> Self {
        let matchers = scope.on.iter().map(|selector| match &selector.value {
            Selector::Marked(patterns) | Selector::PassedTo(patterns) => Matcher::of(patterns),
            _ => Matcher::new([""; 0]),
        });
        ResolvedScope {
            written: scope,
            roles,
            program,
            matchers: matchers.collect(),
            kept_files: BTreeSet::new(),
            kept_functions: BTreeSet::new(),
            kept_routes: Vec::new(),
            key: hash_of((scope, roles)),
            listed: OnceLock::new(),
        }
    }

    /// Also covers the new versions of whatever `baseline` covers.
    pub fn keeping(mut self, baseline: &ResolvedScope<'_>, diff: Diff<'_>) -> Self {
        let (old, new) = (diff.old.view(), self.program.view());
        for pair in &diff.pairing.files {
            if let (Some(from), Some(to)) = (pair.old, pair.new)
                && baseline.has_file(from)
                && !self.has_file(to)
            {
                self.kept_files.insert(to);
            }
        }
        self.key = hash_of((self.key, &self.kept_files));
        if self.has_routes() {
            self.kept_routes = self.moved_routes(baseline, diff);
            self.key = hash_of((self.key, &self.kept_routes));
        }
        let mut kept = BTreeSet::new();
        if self.is_selective() && diff.touches_code() {
            let is_far = baseline.may_deselect_afar(&old, diff);
            let registered = if is_far { baseline.indirect(&old, Among::All) } else { Arc::default() };
            let files = diff
                .pairing
                .files
                .iter()
                .filter_map(|pair| pair.old)
                .chain(registered.iter().map(|each| each.function.file));
            let roots = files.collect::<BTreeSet<_>>().into_iter().flat_map(|file| baseline.roots(&old, file).to_vec());
            kept.extend(
                roots
                    .filter(|root| !baseline.has_routes() || baseline.selects_without_route(&old, *root))
                    .filter_map(|root| diff.new_function(root))
                    .filter(|root| !self.roots(&new, root.file).contains(root)),
            );
        } else {
            let moves = diff.pairing.functions.iter().filter_map(|pair| Some((pair.old?, pair.new?)));
            // A file keeps its scope, so a function can leave only by going to another or by changing its name.
            let may_leave = |(from, to): &(NodePtr, NodePtr)| {
                !self.written.except_on.is_empty() || diff.new_file(from.file) != Some(to.file)
            };
            let left = moves.filter(may_leave).filter(|(from, to)| {
                let is_let_out =
                    !self.has_file(to.file) || (!self.written.except_on.is_empty() && self.excepts(new.code(*to)));
                is_let_out && baseline.covers(&old, old.code(*from)) && function::is_unit(new.code(*to).node)
            });
            kept.extend(left.map(|(_, to)| to));
        }
        self.key = hash_of((self.key, &kept));
        ResolvedScope { kept_functions: kept, ..self }
    }

    /// Equal for scopes that cover the same.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// Whether the contract has an `on` line.
    pub fn is_selective(&self) -> bool {
        !self.written.on.is_empty()
    }

    /// The patterns in its `on` lines.
    pub(crate) fn selecting_patterns(&self) -> &[Matcher] {
        &self.matchers
    }

    pub fn kept_functions(&self) -> impl Iterator<Item = NodePtr> {
        self.kept_functions.iter().copied()
    }

    pub(crate) fn is_left_out(&self, path: &str) -> bool {
        self.written.except.iter().any(|glob| glob.matches(path)) || self.roles.is_ignored(path)
    }

    /// Whether a file breaks no clause even as a helper.
    pub fn leaves_out(&self, path: &str) -> bool {
        self.is_left_out(path) || (self.written.within.is_empty() && self.roles.is_test(path))
    }

    pub fn is_product(&self, file: FileId) -> bool {
        self.roles.is_product_file(self.program, file)
    }

    pub fn is_test_file(&self, file: FileId) -> bool {
        self.roles.is_test_file(self.program, file)
    }

    pub fn is_test(&self, code: NodeRef<'_>) -> bool {
        self.is_test_in(code) || function::is_test_only(code.node)
    }

    /// The code may be of the other state, whose files have other ids.
    fn is_test_in(&self, code: NodeRef<'_>) -> bool {
        let is_own = self.program.holds(code.file, code.path);
        if is_own { self.is_test_file(code.file) } else { self.roles.is_test(code.path) }
    }

    /// The uses of a function, but for those in tests that the contract does not cover.
    pub fn references(&self, view: &View<'_>, function: NodePtr) -> Arc<Vec<Reference>> {
        let counts = |file: FileId| !self.is_test_file(file) || self.has_file(file);
        view.references_among(function, self.key, counts)
    }

    /// Whether the contract's own words select a file.
    pub fn lists(&self, path: &str) -> bool {
        let is_script = || {
            embedded::may_be_script(path)
                && self.program.file(path).is_some_and(|it| self.program.language(it).is_some())
        };
        let is_within = match &self.written.within[..] {
            [] => (Language::of_file(path).is_some() || is_script()) && !self.roles.is_test(path),
            globs => globs.iter().any(|glob| glob.matches(path)),
        };
        is_within && !self.is_left_out(path) && !self.repeats_a_listed_file(path)
    }

    fn listed(&self) -> &Listed {
        self.listed.get_or_init(|| {
            self.program.view().memo(("listed", &self.written.within, &self.written.except, self.roles), || {
                let files: Vec<FileId> =
                    self.program.files().filter(|&file| self.lists(self.program.path(file))).collect();
                let languages = Language::ALL
                    .into_iter()
                    .filter(|&language| files.iter().any(|&file| self.program.language(file) == Some(language)));
                Listed { languages: languages.collect(), files }
            })
        })
    }

    pub fn has_file(&self, file: FileId) -> bool {
        let is_listed = self.listed.get().map(|listed| listed.files.binary_search(&file).is_ok());
        is_listed.unwrap_or_else(|| self.lists(self.program.path(file))) || self.kept_files.contains(&file)
    }

    /// Every file in scope, of any type.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.listed().files.iter().chain(&self.kept_files).copied()
    }

    /// The source files that the contract's words do not select.
    pub fn other_files(&self) -> impl Iterator<Item = FileId> {
        let mut listed = self.listed().files.iter().peekable();
        self.program
            .files()
            .filter(move |file| listed.next_if_eq(&file).is_none() && self.program.language(*file).is_some())
    }

    pub fn languages(&self) -> &[Language] {
        &self.listed().languages
    }

    /// The files outside the scope that have a covered function all the same.
    pub fn outlying_files(&self, view: &View<'_>) -> Vec<FileId> {
        let registered = self.indirect(view, Among::All);
        let functions = self.kept_functions().chain(registered.iter().map(|each| each.function));
        functions.map(|function| function.file).chain(self.route_files(view).iter().copied()).collect()
    }

    /// Whether some code is left out, so that it breaks no clause even as a helper.
    pub fn excepts(&self, code: NodeRef<'_>) -> bool {
        let names = |node: Node<'_>, pattern: &NamePattern| match node.kind() {
            Kind::Class => pattern.matches(None, node.text()),
            Kind::Function => {
                is_named(node, pattern) || function::owner(node).is_some_and(|owner| pattern.matches(None, owner))
            }
            _ => false,
        };
        let mut holders = code.lineage();
        let is_kept = self.kept_files.contains(&code.file)
            || holders.clone().any(|each| self.kept_functions.contains(&code.at(each).ptr()));
        let is_test = self.written.within.is_empty() && self.is_test(code);
        !is_kept
            && (self.is_left_out(code.path)
                || is_test
                || holders.any(|each| self.written.except_on.iter().any(|pattern| names(each, pattern))))
    }

    /// Where a file's clauses start: its selected functions, or without `on` its units and its top level.
    pub fn roots(&self, view: &View<'_>, file: FileId) -> Arc<Vec<NodePtr>> {
        view.memo(("roots", self.key, file), || {
            let mut roots: BTreeSet<NodePtr> = self.kept_functions().filter(|function| function.file == file).collect();
            if self.is_selective() {
                roots.extend((0..self.written.on.len()).flat_map(|selector| self.selected_by(view, selector, file)));
            } else if let Some(module) = self.has_file(file).then(|| view.module(file).ok()).flatten() {
                let units = module.functions().filter(|each| function::is_unit(each.node));
                roots.extend(units.chain([module]).filter(|root| !self.excepts(*root)).map(NodeRef::ptr));
            }
            let handlers = self.kept_routes.iter().filter_map(|route| route.handler);
            roots.retain(|root| self.kept_functions.contains(root) || !self.excepts_handler(view, *root));
            roots.extend(handlers.filter(|handler| handler.file == file));
            roots.into_iter().collect()
        })
    }

    /// Whether some code belongs to a root.
    pub fn covers(&self, view: &View<'_>, code: NodeRef<'_>) -> bool {
        if self.is_selective() {
            let roots = self.roots(view, code.file);
            return code.lineage().any(|each| roots.binary_search(&code.at(each).ptr()).is_ok());
        }
        (self.has_file(code.file) && !self.excepts(code) && !self.excepts_handler(view, code.unit().ptr()))
            || self.kept_functions.contains(&code.unit().ptr())
    }

    /// Those of some source files in which a matcher could match: they mention its key words, or aliases of them.
    pub fn files_mentioning(
        &self,
        view: &View<'_>,
        matcher: &Matcher,
        among: impl Iterator<Item = FileId>,
    ) -> Vec<FileId> {
        /// Among more files than this, a search of the whole repository is faster than asking each.
        const MANY_FILES: usize = 2000;
        let among: Vec<FileId> = among.collect();
        let is_searched = among.len() > MANY_FILES;
        let mut words: [Option<Option<Vec<_>>>; Language::ALL.len()] = Default::default();
        let mut could_match = |file: &FileId| {
            let Some(language) = self.program.language(*file) else { return false };
            let words = words[language as usize].get_or_insert_with(|| {
                let words = view.with_aliases(matcher.key_words(view, language)?, language);
                Some(words.into_iter().map(|word| (is_searched.then(|| view.mentioning(&word)), word)).collect())
            });
            let is_in_it = |(found, word): &(Option<Arc<Vec<FileId>>>, SmolStr)| match found {
                Some(files) => files.binary_search(file).is_ok(),
                None => view.mentions(*file, word),
            };
            words.as_ref().is_none_or(|words| words.iter().any(is_in_it))
        };
        leave_if_cancelled();
        view.index(if is_searched { &[] } else { &among });
        let mut found = Vec::from_iter(among.iter().copied().filter(|file| could_match(file)));
        let others = view.files_with_package_aliases(matcher, &found);
        if !others.is_empty() {
            found = among.into_iter().filter(|file| others.contains(file) || could_match(file)).collect();
        }
        found
    }
}
