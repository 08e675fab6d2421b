//! Finds the class or alias that the name of a type stands for.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, declarer};
use uphold_syntax::{Flags, Kind, Modifiers};

/// How many imports in a row are followed.
const MAX_HOPS: usize = 8;

/// A `Class`, a `Function`, or the `Let` or `Assign` of an alias or a constant.
pub fn find<'a>(view: &View<'a>, at: NodeRef<'a>, path: &str) -> Option<NodeRef<'a>> {
    match view.type_named(at, path) {
        Definition::Class(declaration) | Definition::Function(declaration) => Some(declaration),
        // The semantic model sees through an alias, to what is too little here.
        _ => match path.rsplit_once('.') {
            None => variable(view, at, path, MAX_HOPS),
            Some((module, name)) => {
                let import = declaring(at, module.split('.').next()?).filter(|it| it.is(Kind::Import))?;
                imported(view, import, name, MAX_HOPS)
            }
        },
    }
}

/// The name that a library has for a type, which may be imported under another.
pub fn outside_name<'p>(at: NodeRef<'p>, path: &'p str) -> &'p str {
    let imported = declaring(at, path).and_then(ast::Import::cast).and_then(ast::Import::imported);
    let name = imported.map(|name| name.text()).filter(|name| *name != "default");
    name.unwrap_or_else(|| path.rsplit('.').next().unwrap_or(path))
}

fn declaring<'a>(at: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
    let declaration = at.outline.variable_at(name, at.node)?.declaration;
    Some(at.at(if declaration.is(Kind::Name) { declarer(declaration)? } else { declaration }))
}

fn variable<'a>(view: &View<'a>, at: NodeRef<'a>, name: &str, hops: usize) -> Option<NodeRef<'a>> {
    let hops = hops.checked_sub(1)?;
    // A constant and a type may share a name.
    if let Some(alias) = aliases(at.root()).find(|alias| name_of(*alias) == name) {
        return Some(alias);
    }
    let Some(declaration) = declaring(at, name) else {
        let mut wildcards = at.imports().filter(|import| import.has(Flags::WILDCARD) && import.has(Flags::PUBLIC));
        return wildcards.find_map(|import| imported(view, import, name, hops));
    };
    match ast::Import::cast(declaration) {
        Some(import) => imported(view, declaration, import.imported()?.text(), hops),
        None => Some(declaration).filter(|it| matches!(it.kind(), Kind::Let | Kind::Assign | Kind::Class)),
    }
}

fn imported<'a>(view: &View<'a>, import: NodeRef<'a>, name: &str, hops: usize) -> Option<NodeRef<'a>> {
    let mut modules = view.imported_files(import).into_iter().filter_map(|file| view.module(file).ok());
    modules.find_map(|module| variable(view, module, name, hops))
}

fn aliases(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    ast::Block::of(module).statements().filter(|each| each.is(Kind::Let) && each.has_modifier(Modifiers::ALIAS))
}

/// The classes and the type aliases of a file.
pub fn types_in(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let is_type = |class: &NodeRef<'_>| !class.has(Flags::EXTENSION) && !class.text().is_empty();
    module.classes().filter(is_type).chain(aliases(module))
}

pub fn name_of(declaration: NodeRef<'_>) -> &str {
    ast::assignment(declaration.node).map_or(declaration.node, |(target, _)| target).text()
}
