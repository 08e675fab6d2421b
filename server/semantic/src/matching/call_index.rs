//! A file's calls by name, so that a pattern is tried only on those that could match it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node, NodeId};

use super::function_values::{handed_functions, indirect_callees, is_handed_on};
use super::within;
use crate::View;
use crate::calls::whole_words;
use crate::names::{Definition, may_be_imported};

type Names = SmallVec<[SmolStr; 1]>;

/// Each call is under the last name of its callee, as that is written and as it resolves.
pub(super) fn calls_by_name(view: &View<'_>, file: FileId) -> Arc<FxHashMap<SmolStr, SmallVec<[NodeId; 4]>>> {
    view.memo(("calls by name", file), || {
        let mut calls = FxHashMap::<SmolStr, SmallVec<[NodeId; 4]>>::default();
        let Ok(module) = view.module(file) else { return calls };
        if module.language().data().reexports {
            view.prefetch(&called_modules(view, module));
        }
        let mut rest = &module.outline.calls[..];
        while let Some(&first) = rest.first() {
            let unit = module.at_id(first).unit();
            let count = if unit.is(Kind::Module) { 1 } else { within(rest, unit.node).len() };
            let own = rest.split_off(..count).unwrap_or_default();
            let name = |&id| names_of(view, module.at_id(id));
            let offset = |(name, id): (SmolStr, NodeId)| (name, id.0 - unit.id().0);
            let named = view.latest("called names", unit, || Vec::from_iter(own.iter().flat_map(name).map(offset)));
            for (name, offset) in named.iter() {
                calls.entry(name.clone()).or_default().push(NodeId(unit.id().0 + offset));
            }
        }
        calls
    })
}

/// A file's calls of some names, if it does nothing else with those names. Nothing need be resolved to find them.
pub(super) fn plain_calls<S: AsRef<str>>(module: NodeRef<'_>, names: &[S]) -> Option<Vec<NodeId>> {
    let is_named = |node: &Node<'_>| {
        let spelled = ast::last_name(*node).or_else(|| node.is(Kind::String).then(|| node.text()));
        spelled.is_some_and(|it| names.iter().any(|name| name.as_ref() == it))
    };
    module.descendants().filter(is_named).map(|name| call::of_callee(name).map(Node::id)).collect()
}

/// Whether no call can be of something with a name without spelling it, as that takes some other use of the name.
///
/// It is false where finding out would cost more than resolving each of a file's calls.
pub(super) fn is_always_spelled(view: &View<'_>, name: &str, from: NodeRef<'_>) -> bool {
    const MANY_CALLS: usize = 200;
    const MOST_FILES: usize = 30;
    let language = from.language();
    if !language.data().reexports {
        return true;
    }
    let is_plain = |node: Node<'_>| match node.kind() {
        Kind::Function => !node.parent().is_some_and(|it| it.is(Kind::Export)) && !node.has(Flags::CONSTRUCTS),
        Kind::String => !language.data().functions_are_objects,
        Kind::Name | Kind::Member => {
            let import = node.parent().filter(|it| it.is(Kind::Import));
            call::of_callee(node).is_some()
                || import.is_some_and(|it| ast::imported_name(it) == Some(name) && ast::local_name(it) == name)
        }
        _ => false,
    };
    let has_only_plain_uses = |file: &FileId| {
        let Ok(text) = view.text(*file).map(|text| text.as_str()) else { return false };
        let is_obvious = whole_words(text, name).all(|(before, after)| before.ends_with('.') && after.starts_with('('));
        let mentions = |module: NodeRef<'_>| module.descendants().filter(|it| it.text() == name).all(is_plain);
        is_obvious || (view.is_sound(*file) && view.module(*file).is_ok_and(mentions))
    };
    let search = || {
        *view.memo(("is always spelled", name, language), || {
            let files = view.mentioning_in(name, |it| it.interoperates_with(language));
            files.len() <= MOST_FILES && files.iter().all(has_only_plain_uses)
        })
    };
    // A class is also called as `cls`, `Self` or `super`.
    let is_worth_it = name.starts_with(char::is_lowercase) && from.outline.calls.len() > MANY_CALLS;
    is_worth_it && view.if_at_hand(search) == Some(true)
}

/// The names that a call is under, and those of the functions that it hands on.
fn names_of<'a>(view: &View<'a>, call: NodeRef<'a>) -> SmallVec<[(SmolStr, NodeId); 2]> {
    let last_name = |code: NodeRef<'a>| ast::last_name(code.node).map(SmolStr::from);
    let mut names = SmallVec::new();
    let arguments = call::arguments(call.node).map(|argument| call.at(call::value_of(argument)));
    for handed in arguments.filter(|it| is_handed_on(*it) || call::is_called_back(it.node)) {
        names.extend(handed_functions(view, handed).into_iter().filter_map(last_name).map(|name| (name, handed.id())));
    }
    let callee = call.at(call::callee(call.node));
    let indirect = view.if_at_hand(|| indirect_callees(view, call)).unwrap_or_default();
    let written = [callee].into_iter().chain(indirect).filter_map(last_name);
    names.extend(written.chain(other_names(view, callee)).map(|name| (name, call.id())));
    names
}

/// The files that a module imports something from and calls it, which [`other_names`] is going to read.
fn called_modules<'a>(view: &View<'a>, module: NodeRef<'a>) -> Vec<FileId> {
    let called: FxHashSet<&str> = module.calls().map(|call| ast::root_of(call::callee(call.node)).text()).collect();
    let is_called = |import: &NodeRef<'a>| {
        ast::Import::cast(*import).and_then(ast::Import::local).is_some_and(|it| called.contains(it.text()))
    };
    let mut files: Vec<FileId> = module.imports().filter(is_called).flat_map(|it| view.imported_files(it)).collect();
    files.sort_unstable();
    files.dedup();
    files
}

/// Resolving can parse other files, so it is done only where the name could turn out to be another.
fn other_names<'a>(view: &View<'a>, callee: NodeRef<'a>) -> Names {
    let resolve = || -> Names {
        let names = view.qualified_names(callee).into_iter().filter_map(|mut spelling| spelling.parts.pop());
        names.filter(|name| ast::last_name(callee.node) != Some(name)).collect()
    };
    let (root, outline) = (ast::root_of(callee.node), callee.outline);
    let reexports = callee.language().data().reexports;
    let may_be_variable = callee.is(Kind::Name) || (reexports && may_be_imported(callee.at(root)));
    // A class's members are found in other files, and where functions are no objects, they keep their names.
    let is_of_a_class = || {
        let object = ast::Member::cast(callee).filter(|_| !callee.language().data().functions_are_objects);
        object.is_some_and(|it| matches!(view.resolve(it.object()), Definition::Class(_)))
    };
    let resolve = || if is_of_a_class() { Names::new() } else { resolve() };
    if !may_be_variable {
        return if callee.is(Kind::Call) || (reexports && root.is(Kind::Load)) { resolve() } else { Names::new() };
    }
    let Some(variable) = outline.variable(root) else {
        // A header's macro may be another name for a function.
        let may_be_macro = !callee.language().data().headers.is_empty() && !callee.text().contains(char::is_lowercase);
        return if callee.is(Kind::Name) && !may_be_macro { Names::new() } else { resolve() };
    };
    let is_written_once = outline.writes(variable).nth(1).is_none();
    match variable.declaration.parent().filter(|parent| parent.is(Kind::Import)) {
        Some(_) if !reexports => Names::new(),
        // The import decides, so the answer outlasts edits to the rest of this file.
        Some(import) if is_written_once => {
            let key = ("imported names", callee.file, import.text(), ast::imported_name(import), callee.source());
            Names::clone(&view.memo(key, resolve))
        }
        _ if callee.is(Kind::Name) && variable.parameter().is_some() => Names::new(),
        _ if callee.is(Kind::Name) && is_written_once && !variable.declaration.is(Kind::Name) => Names::new(),
        _ => resolve(),
    }
}
