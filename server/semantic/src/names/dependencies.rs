//! What a file depends on: its imports, and the qualified paths that need none.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node, TypeRef};

use super::namespaces::Declared;
use crate::View;

/// One import, or one fully qualified path.
pub struct Dependency {
    pub at: NodePtr,
    pub spelled: String,
    /// Its full name, unless it is spelled relative to the importer.
    pub parts: Vec<SmolStr>,
    pub files: Vec<FileId>,
}

pub fn dependencies(view: &View<'_>, file: FileId) -> Arc<Vec<Dependency>> {
    view.memo(("dependencies", file), || {
        let Ok(module) = view.module(file) else { return Vec::new() };
        let language = module.language();
        let imports = module.imports().filter(|import| !import.has(Flags::INERT));
        let mut found: Vec<Dependency> = imports
            .map(|import| {
                let name =
                    ast::imported_name(import.node).filter(|_| language.data().module_separator != "/").map(Into::into);
                let parts = if import.text().starts_with('.') {
                    Vec::new()
                } else {
                    language.module_parts(import.text()).into_iter().chain(name).collect()
                };
                Dependency {
                    at: import.ptr(),
                    spelled: import.text().to_owned(),
                    parts,
                    files: view.imported_files(import),
                }
            })
            .collect();
        if language.data().declared_namespaces && language.data().headers.is_empty() {
            add_uses(view, module, &mut found);
        }
        if language.data().autoload.is_some() {
            found.extend(view.autoloaded_dependencies(module));
            return found;
        }
        found.extend(module.descendants().filter_map(|node| qualified_path(view, module.at(node))));
        found.extend(
            module.descendants().filter(|node| node.is(Kind::Type)).flat_map(|it| type_arguments(view, module.at(it))),
        );
        found
    })
}

/// An import of a namespace brings in the files whose names are used. A name that needs no import does so itself.
fn add_uses(view: &View<'_>, module: NodeRef<'_>, found: &mut Vec<Dependency>) {
    let (module, mut seen) = (view.code(module.ptr()), FxHashSet::default());
    for node in module.descendants() {
        let is_free = node.is(Kind::Name) && module.outline.variable(node).is_none();
        let own = (is_free || call::of_callee(node).is_some()).then(|| node.text());
        let types = node.written_type().into_iter().chain(node.type_arguments()).flat_map(TypeRef::walk);
        for name in own.into_iter().chain(types.filter_map(TypeRef::path)).filter(|name| seen.insert(*name)) {
            let is_used = |it: &&Declared| {
                let is_method = view.code(it.at).has(Flags::EXTENSION);
                it.at.file != module.file && (is_method || !node.is(Kind::Member)) && view.sees(module, it)
            };
            let all = view.declared_as(name, module.language());
            let Some(namespace) = all.iter().find(is_used).map(|it| &it.namespace) else { continue };
            let used = all.iter().filter(|it| it.namespace == *namespace).map(|it| it.at);
            let files = view.nearest(module.file, used).into_iter().map(|it| it.file);
            match found.iter_mut().find(|it| it.spelled == *namespace && view.code(it.at).has(Flags::WILDCARD)) {
                Some(import) => import.files.extend(files),
                None => {
                    let parts =
                        namespace.split('.').filter(|it| !it.is_empty()).chain([name]).map(SmolStr::from).collect();
                    found.push(Dependency {
                        at: module.at(node).ptr(),
                        spelled: name.to_owned(),
                        parts,
                        files: files.collect(),
                    });
                }
            }
        }
    }
}

/// Whether a name can start the full name of a class.
fn may_be_package(code: NodeRef<'_>, name: &str) -> bool {
    let data = code.language().data();
    let is_spelled_so = if data.words.capitalised_namespaces { char::is_uppercase } else { char::is_lowercase };
    name.starts_with(is_spelled_so) && name != "this"
}

/// The qualified paths among a type's arguments, which only its text holds.
fn type_arguments(view: &View<'_>, declared: NodeRef<'_>) -> Vec<Dependency> {
    let data = declared.language().data();
    let arguments = declared.text().split_once('<').map_or("", |(_, arguments)| arguments);
    let paths = arguments.split(|each: char| !each.is_alphanumeric() && !"_.:".contains(each));
    let qualified = paths.map(|path| path.split(data.module_separator.as_str()).collect::<Vec<_>>()).filter(|names| {
        let is_imported = || declared.outline.is_imported(names[0]);
        names.len() > 2 && may_be_package(declared, names[0]) && !is_imported()
    });
    qualified.map(|names| written_in_full(view, declared, &names)).collect()
}

/// `std::process::exit` or `java.sql.Connection`, written where it is used.
fn qualified_path(view: &View<'_>, code: NodeRef<'_>) -> Option<Dependency> {
    let (language, root) = (code.language(), ast::root_of(code.node));
    let is_whole = code.is(Kind::Member)
        && !code
            .parent()
            .is_some_and(|parent| parent.is(Kind::Member) && parent.has(Flags::PATH) == code.has(Flags::PATH));
    let is_package = |name: Node<'_>| name.is(Kind::Name) && may_be_package(code, name.text());
    if !is_whole || !is_package(root) || !(code.has(Flags::PATH) || language.data().paths_as_members) {
        return None;
    }
    let dotted = call::dotted(code.node);
    let names: Vec<&str> = dotted.split('.').collect();
    let is_declared = code
        .outline
        .variable(root)
        .is_some_and(|variable| !variable.declaration.parent().is_some_and(|import| import.has(Flags::INERT)));
    let names_a_class = names.iter().skip(2).any(|name| name.starts_with(char::is_uppercase));
    let is_object = || language.data().declared_namespaces && view.declaration(code.at(root)).is_some();
    if is_declared || is_object() || !(code.has(Flags::PATH) || names_a_class) {
        return None;
    }
    Some(written_in_full(view, code, &names))
}

fn written_in_full(view: &View<'_>, code: NodeRef<'_>, names: &[&str]) -> Dependency {
    let language = code.language();
    let spelled = |length: usize| names[..length].join(&language.data().module_separator);
    let files = (1..=names.len())
        .rev()
        .map(|length| view.import(code.file, &spelled(length)))
        .find(|imported| !imported.files.is_empty());
    Dependency {
        at: code.ptr(),
        parts: language.module_parts(&spelled(names.len())),
        spelled: spelled(names.len()),
        files: files.map(|found| found.files.clone()).unwrap_or_default(),
    }
}
