//! The functions and classes that a contract names, or could name.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tower_lsp::lsp_types::{self as lsp, CompletionItem, CompletionItemKind};
use uphold_contract::{Scope, Selector, Spanned};
use uphold_db::{FileId, NodeRef};
use uphold_engine::report::Location;
use uphold_engine::scope::ResolvedScope;
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use super::View;
use crate::contract::completion::{Nameable, TypedName, item};

/// Completion parses no more files than this. Typing on narrows them.
const MOST_FILES: usize = 300;

/// The names of what some entries of a scope's `on` select.
pub fn selected(view: &View<'_>, scope: &Scope, entries: Range<usize>) -> Vec<Location> {
    if entries.is_empty() {
        return Vec::new();
    }
    let (program, roles) = (view.change.diff().new.view(), view.change.roles());
    let scope = ResolvedScope::new(scope, &roles, program.program);
    let files = Vec::from_iter(BTreeSet::from_iter(scope.files().chain(scope.outlying_files(&program))));
    program.index(&files);
    let mut found = BTreeSet::new();
    for entry in entries {
        let names_classes = matches!(scope.written.on[entry].value, Selector::Class(_) | Selector::ClassExtends(_));
        let declarations = files.iter().flat_map(|&file| scope.declarations(&program, entry, file));
        found.extend(declarations.filter(|code| !names_classes || code.is(Kind::Class)).map(NodeRef::name_location));
    }
    found.into_iter().collect()
}

/// Where the entry of an `on` or `except on` line at a byte of a contract file leads.
pub fn definitions(view: &View<'_>, path: &str, offset: usize) -> Vec<lsp::Location> {
    let Some(scope) = scope_at(view, path, offset) else { return Vec::new() };
    let touches = |span: &Range<usize>| (span.start..=span.end).contains(&offset);
    let found = if let Some(entry) = scope.on.iter().position(|entry| touches(&entry.span)) {
        selected(view, &scope, entry..entry + 1)
    } else if let Some(name) = scope.except_on.iter().find(|name| touches(&name.span)) {
        let on = [Selector::Function, Selector::Class].map(|of| Spanned { value: of(name.value.clone()), span: 0..0 });
        selected(view, &Scope { on: on.into(), except_on: Vec::new(), ..scope.clone() }, 0..2)
    } else {
        Vec::new()
    };
    found.iter().map(|location| view.places.location(location)).collect()
}

fn scope_at(view: &View<'_>, path: &str, offset: usize) -> Option<Scope> {
    let contracts = uphold_contract::parse(path, view.change.new_text(path)?.as_str()).contracts;
    contracts.into_iter().rfind(|contract| contract.span.start <= offset).map(|contract| contract.scope)
}

/// The names that fit where one is being typed, and whether those are all.
pub fn complete(view: &View<'_>, path: &str, typed: &TypedName) -> (Vec<CompletionItem>, bool) {
    let (program, roles) = (view.change.diff().new.view(), view.change.roles());
    // A pattern may call a function from anywhere.
    let scope = scope_at(view, path, typed.offset).filter(|_| typed.wanted != Nameable::Called).unwrap_or_default();
    let scope = ResolvedScope::new(&scope, &roles, program.program);
    let mut files: Vec<FileId> = scope.files().filter(|&file| program.program.language(file).is_some()).collect();
    let is_complete = files.len() <= MOST_FILES && typed.wanted != Nameable::Called;
    if !is_complete {
        let start = typed.text.split('.').next().unwrap_or_default();
        let mentions = |&file: &FileId| program.text(file).is_ok_and(|text| text.as_str().contains(start));
        files = files.into_iter().take_while(|_| !view.is_interrupted()).filter(mentions).take(MOST_FILES).collect();
    }
    program.prefetch(&files);
    let mut names = BTreeMap::new();
    for module in files.into_iter().filter_map(|file| program.module(file).ok()) {
        let declared = module.classes().chain(module.functions());
        for code in declared.filter(|code| !function::is_test_only(code.node)) {
            for (name, kind) in names_for(code, typed.wanted) {
                names.entry(name).or_insert((kind, code.path));
            }
        }
    }
    names.retain(|name, _| !name.is_empty() && (typed.wanted != Nameable::Called || name.starts_with(&typed.text)));
    let offer = |(name, (kind, path)): (String, (CompletionItemKind, &str))| CompletionItem {
        detail: Some(path.to_owned()),
        ..item(&name, kind, typed.range)
    };
    (names.into_iter().map(offer).collect(), is_complete)
}

fn names_for(code: NodeRef<'_>, wanted: Nameable) -> Vec<(String, CompletionItemKind)> {
    if code.is(Kind::Class) {
        let is_wanted = matches!(wanted, Nameable::Class | Nameable::Either);
        return Vec::from_iter(is_wanted.then(|| (code.text().to_owned(), CompletionItemKind::CLASS)));
    }
    let Some(name) = function::name(code.node).filter(|_| wanted != Nameable::Class) else { return Vec::new() };
    let qualified = Some(function::label(code.node)).filter(|label| label != name && wanted != Nameable::Called);
    let method = qualified.map(|label| (label, CompletionItemKind::METHOD));
    [(name.to_owned(), CompletionItemKind::FUNCTION)].into_iter().chain(method).collect()
}
