//! The places where code names a package.

use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_syntax::ast::{call, function};
use uphold_syntax::languages::{file_name, is_within};
use uphold_syntax::{Flags, Kind, Node};

use super::packages::{Naming, Packages};

/// An import, or the start of a path that needs none.
pub struct Import<'a> {
    pub code: NodeRef<'a>,
    pub packages: &'static Packages,
    pub package: String,
}

impl<'a> Import<'a> {
    /// `None` for other code, and for the standard library.
    pub fn at(code: NodeRef<'a>) -> Option<Self> {
        let is_import = match code.kind() {
            Kind::Import | Kind::Load => !code.has(Flags::INERT | Flags::WILDCARD),
            Kind::Name => has_paths(code) && code.parent().is_some_and(|it| it.has(Flags::PATH)),
            _ => false,
        };
        if !is_import || (has_paths(code) && !code.text().starts_with(char::is_lowercase)) {
            return None;
        }
        let packages = Packages::of(code.language())?;
        Some(Import {
            code,
            packages,
            package: packages.in_module(code.text(), &code.language().data().module_separator)?,
        })
    }

    /// Whether the code is prepared to do without it, or only writes it for other code.
    pub fn is_optional(&self) -> bool {
        let is_at_top = function::enclosing(self.code.node).is_none();
        let may_skip = |node: Node<'_>| node.is(Kind::Try) || (node.is(Kind::If) && is_at_top);
        let is_quoted =
            |node: Node<'_>| call::taking(node).is_some_and(|it| call::callee(it).text().starts_with("quote"));
        self.code.ancestors().any(|node| may_skip(node) || is_quoted(node) || function::is_macro(node))
    }

    /// Whether it cannot be the repository's own code, even by way of a search path that is set elsewhere.
    pub fn is_outside(&self, view: &View<'a>) -> bool {
        let (code, package) = (self.code, self.package.as_str());
        let has_own_manifest =
            self.packages.inline_manifests.iter().any(|it| code.node.file().text().as_str().contains(it));
        if has_own_manifest || view.import(code.file, code.text()).is_missing || !view.imported_files(code).is_empty() {
            return false;
        }
        if code.language().data().declared_namespaces && view.is_namespace(package) {
            return false;
        }
        if has_paths(code) {
            let variable = code.outline.variable_at(package, code.node);
            let binds_itself = code.is(Kind::Import) && variable.is_some_and(|it| code.contains(it.declaration));
            return binds_itself || view.is_undeclared(code, package);
        }
        let folder = format!("/{}/", package.trim_start_matches('@').replace('.', "/"));
        let is_namesake = |path: &str| {
            let is_module =
                self.packages.naming == Naming::Resembling && file_name(path).split('.').next() == Some(package);
            is_module || path.starts_with(&folder[1..]) || path.contains(&folder)
        };
        !view.program.files().any(|file| is_namesake(view.program.path(file)))
    }
}

/// Whether a path can start with a package that is not imported.
fn has_paths(code: NodeRef<'_>) -> bool {
    code.language().data().modules().tree.is_some()
}

pub fn imports_in(module: NodeRef<'_>) -> impl Iterator<Item = Import<'_>> {
    module.node.descendants().filter_map(move |node| Import::at(module.at(node)))
}

/// The imports below a folder, in the files that have a name.
pub fn importers<'a>(
    view: &View<'a>,
    packages: &'static Packages,
    folder: &str,
    name: &str,
) -> impl Iterator<Item = Import<'a>> {
    let is_candidate = move |file: &FileId| {
        view.program.language(*file).and_then(Packages::of).is_some_and(|it| std::ptr::eq(it, packages))
            && is_within(view.program.path(*file), folder)
            && view.text(*file).is_ok_and(|text| text.as_str().contains(name))
    };
    let files = view.mentioning(name).to_vec();
    files.into_iter().filter(is_candidate).filter_map(|file| view.module(file).ok()).flat_map(imports_in)
}
