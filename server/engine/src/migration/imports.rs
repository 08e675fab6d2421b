//! The places in a file that import a module, or name it in full.

use uphold_contract::{Migration, Subject};
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::{Dependency, dependencies};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node};

use crate::clauses::imports::Forbidden;

/// One place for each imported name, in source order, with the module as it is spelled there.
pub(super) fn find<'a>(
    view: &View<'a>,
    root: NodeRef<'a>,
    migration: &Migration,
    subject: &Subject,
) -> Vec<(NodeRef<'a>, String)> {
    let Subject::Import { module, files } = subject else { return Vec::new() };
    let parts = root.language().module_parts(module);
    // `org.junit.jupiter` is a part of `org.junit`, and may take its place.
    let is_narrower = |other: &str| {
        let own = root.language().module_parts(other);
        own.len() > parts.len() && own.starts_with(&parts)
    };
    let is_retired = migration.retired().any(|each| each == subject);
    let others = if is_retired { Vec::from_iter(migration.adopted()) } else { Vec::from_iter(migration.retired()) };
    let exempt = others.into_iter().filter_map(|other| match other {
        Subject::Import { module, files } if is_narrower(module) => Some(Forbidden { module, files: files.as_ref() }),
        _ => None,
    });
    let exempt: Vec<Forbidden<'_>> = exempt.collect();
    // A module of the repository may share its name with the package that it replaces.
    let is_package = migration.retired().any(|each| matches!(each, Subject::Dependency(name) if name == module));
    let wanted = Forbidden { module, files: files.as_ref() };
    let counts = |dependency: &&Dependency| {
        wanted.is(view, dependency)
            && !exempt.iter().any(|other| other.is(view, dependency))
            && (!is_package || dependency.files.is_empty())
    };
    let (running, typed) = (dependencies(view, root.file), for_types(view, root, module));
    let found = running.iter().chain(&typed).filter(counts);
    let mut found: Vec<_> = found.map(|each| (view.code(each.at), each.spelled.clone())).collect();
    if found.is_empty() {
        found.extend(through_parent(root, module).map(|code| (code, module.clone())));
    }
    found.sort_by_key(|(code, _)| code.id());
    found
}

/// The first place that reaches a module through an import of its parent, as `os.path` after `import os`.
fn through_parent<'a>(root: NodeRef<'a>, module: &str) -> Option<NodeRef<'a>> {
    let (parent, _) = module.split_once('.')?;
    let is_whole_parent = |import: NodeRef<'_>| import.text() == parent && ast::imported_name(import.node).is_none();
    root.outline.imports.iter().find(|&&id| is_whole_parent(root.at_id(id)))?;
    root.descendants().find(|node| node.is(Kind::Member) && call::dotted(*node) == module).map(|node| root.at(node))
}

/// What a file needs only for its types. That is no dependency to `forbid import`, but the package cannot go yet.
fn for_types(view: &View<'_>, root: NodeRef<'_>, module: &str) -> Vec<Dependency> {
    let language = root.language();
    let outside = |code: NodeRef<'_>, spelled: &str| Dependency {
        at: code.ptr(),
        spelled: spelled.to_owned(),
        parts: language.module_parts(spelled),
        files: Vec::new(),
    };
    let imports = root.imports().filter(|import| {
        import.has(Flags::INERT)
            && !import.has(Flags::WILDCARD)
            && !import.text().starts_with('.')
            && view.imported_files(*import).is_empty()
    });
    let mut found: Vec<Dependency> = imports.map(|import| outside(import, import.text())).collect();
    // The neutral form keeps type arguments only as text.
    let prefix = format!("{module}{}", language.data().module_separator);
    // A wrapper such as `anyhow::Result` is seen through, and so is not the type's own path.
    let is_own_path =
        |declared: Node<'_>| ast::Type::of(declared).path().is_some_and(|it| it.source().starts_with(&prefix));
    for declared in root.descendants().filter(|node| node.is(Kind::Type) && !is_own_path(*node)) {
        let mut paths = declared.text().split(|each: char| !each.is_alphanumeric() && !"_.:".contains(each));
        let path = paths.find(|path| path.starts_with(&prefix)).filter(|_| !root.outline.is_imported(module));
        found.extend(path.map(|path| outside(root.at(declared), path)));
    }
    found
}
