//! Where a function is used.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use super::Remainder;
use crate::View;
use crate::names::{Callee, is_handed_on, module_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    /// A `Call` that names the function, or that has it among its targets.
    Call(NodePtr),
    /// A name that hands the function to other code.
    Value(NodePtr),
    /// A `Call` of a method of that name, on an object whose class is not known.
    Unresolved(NodePtr),
}

impl Reference {
    pub fn ptr(self) -> NodePtr {
        let (Reference::Call(place) | Reference::Value(place) | Reference::Unresolved(place)) = self;
        place
    }
}

impl<'a> View<'a> {
    /// Every use of a named function in the repository, tests included. Exports and imports are not uses.
    pub fn references(&self, function: NodePtr) -> Arc<Vec<Reference>> {
        self.references_among(function, 0, |_| true)
    }

    /// The uses in some of the files. `key` must hold all that the choice of files depends on.
    pub fn references_among(
        &self,
        function: NodePtr,
        key: u64,
        counts: impl Fn(FileId) -> bool,
    ) -> Arc<Vec<Reference>> {
        self.memo(("references", function, key), || {
            let uses = self.uses_of_its_name(self.code(function), key, counts);
            let own = uses.by_function.get(&function).into_iter().flatten();
            let mut found = Vec::from_iter(own.chain(&uses.unresolved).copied());
            found.sort_by_key(|(name, _)| *name);
            found.dedup_by_key(|(name, _)| *name);
            found.into_iter().map(|(_, reference)| reference).collect()
        })
    }

    /// A thousand methods may share a name, so its mentions are sorted out once for all of them.
    fn uses_of_its_name(&self, function: NodeRef<'a>, key: u64, counts: impl Fn(FileId) -> bool) -> Arc<Uses> {
        let name =
            (function::known_as(function.node), function.language(), is_default(function).then_some(function.path));
        self.memo(("uses of a name", name, key), || {
            let (mut files, mut uses) = (self.files_that_may_use(function), Uses::default());
            files.retain(|&file| counts(file));
            for name in self.mentions_of(function, &files).into_iter().filter(|it| !self.is_in_unused_filter(*it)) {
                let used = self.use_of(name.ptr());
                let call = call::of_callee(name.node).map(|call| name.at(call).ptr());
                let reference = call.map_or(Reference::Value(name.ptr()), Reference::Call);
                for &target in &used.functions {
                    uses.by_function.entry(target).or_default().push((name.ptr(), reference));
                }
                uses.unresolved
                    .extend(call.filter(|_| used.is_unresolved).map(|it| (name.ptr(), Reference::Unresolved(it))));
            }
            uses
        })
    }

    pub fn has_several_targets(&self, call: NodeRef<'a>) -> bool {
        self.use_of(ast::Call::of(call).callee().ptr()).has_several_targets
    }

    /// The functions that a name calls or hands on.
    pub fn functions_used_by(&self, name: NodeRef<'a>) -> Vec<NodePtr> {
        self.use_of(name.ptr()).functions.clone()
    }

    /// The files that [`Self::references`] reads.
    pub fn files_that_may_use(&self, function: NodeRef<'a>) -> Vec<FileId> {
        let Some(name) = function::known_as(function.node) else { return Vec::new() };
        let mut files = self.mentioning(name).to_vec();
        // A default export is imported by the name of its file.
        if is_default(function) {
            files.extend(self.mentioning(&module_word(function.path)).iter());
        }
        files.retain(|&file| self.program.language(file).is_some_and(|it| it.interoperates_with(function.language())));
        files.sort();
        files.dedup();
        files
    }

    /// The names and members in some files that are spelled like a function, or like an alias of it.
    pub(crate) fn mentions_of(&self, function: NodeRef<'a>, files: &[FileId]) -> Vec<NodeRef<'a>> {
        let Some(name) = function::known_as(function.node) else { return Vec::new() };
        self.prefetch(files);
        let in_module = |module: NodeRef<'a>| {
            let aliases = self.aliases(module.file);
            let names = aliases.of(name).chain([name.into()]);
            let mut found: Vec<_> = names.flat_map(|name| self.occurrences(module.file, &name)).collect();
            found.sort();
            found.dedup();
            found.into_iter().map(move |id| module.at_id(id))
        };
        files.iter().filter_map(|&file| self.module(file).ok()).flat_map(in_module).collect()
    }

    /// How a name uses a function, if it does.
    pub fn reference(&self, name: NodeRef<'a>, function: NodeRef<'a>) -> Option<Reference> {
        let (used, function) = (self.use_of(name.ptr()), function.ptr());
        match call::of_callee(name.node).map(|call| name.at(call).ptr()) {
            Some(call) if used.functions.contains(&function) => Some(Reference::Call(call)),
            Some(call) => used.is_unresolved.then_some(Reference::Unresolved(call)),
            None => used.functions.contains(&function).then(|| Reference::Value(name.ptr())),
        }
    }

    /// Every function of a name asks about each of its mentions, so the answer is remembered.
    fn use_of(&self, name: NodePtr) -> Arc<Use> {
        self.memo(("use", name), || {
            let name = self.code(name);
            let declared =
                || if let Callee::Function(function) = self.callable(name) { Some(function.ptr()) } else { None };
            let Some(call) = call::of_callee(name.node).map(|call| name.at(call)) else {
                let is_exported =
                    name.ancestors().take_while(|it| !it.is(Kind::Function)).any(|it| it.is(Kind::Export));
                if !is_handed_on(name.node) || is_exported {
                    return Use::default();
                }
                return Use { functions: self.values(name).functions().chain(declared()).collect(), ..Use::default() };
            };
            let targets = self.targets(call);
            Use {
                functions: targets.functions.iter().copied().chain(declared()).collect(),
                is_unresolved: targets.remainder == Some(Remainder::AnyOfItsName),
                has_several_targets: targets.functions.len() > 1,
            }
        })
    }
}

/// The functions that a name calls or hands on.
#[derive(Default)]
struct Use {
    functions: Vec<NodePtr>,
    is_unresolved: bool,
    has_several_targets: bool,
}

/// Each with the mention that makes it, which gives their order.
#[derive(Default)]
struct Uses {
    by_function: FxHashMap<NodePtr, Vec<(NodePtr, Reference)>>,
    unresolved: Vec<(NodePtr, Reference)>,
}

fn is_default(function: NodeRef<'_>) -> bool {
    function.exports().any(|export| export.text() == "default")
}
