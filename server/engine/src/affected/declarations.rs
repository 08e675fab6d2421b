//! The declarations by which other code can depend on a file, and which of them a change altered.

use std::collections::BTreeSet;
use std::sync::Arc;

use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::{Diff, FilePair};
use uphold_semantic::View;
use uphold_semantic::calls::{Destination, destination, provided_type};
use uphold_semantic::names::module_word;
use uphold_syntax::ast::{self, assignment, function};
use uphold_syntax::{Flags, Kind, Node, NodeId};

use super::wiring;

/// Stands for the names that a wildcard passes on.
pub const ANY_NAME: &str = "*";

/// Something that may mean or do another thing than it did.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Altered {
    pub name: SmolStr,
    /// With a function, only the uses of the name that lead to it matter.
    pub function: Option<NodePtr>,
}

impl Altered {
    pub fn name(name: impl Into<SmolStr>) -> Altered {
        Altered { name: name.into(), function: None }
    }

    /// What is altered along with a declaration.
    pub fn with(declaration: NodeRef<'_>) -> Vec<Altered> {
        let is_followed = declaration.is(Kind::Function) && !declaration.has(Flags::GETTER);
        let function = is_followed.then(|| declaration.ptr());
        let name = |name| if name == "default" { module_word(declaration.path) } else { SmolStr::from(name) };
        let names = declared_names(declaration.node).into_iter().filter(|name| !name.is_empty());
        let mut altered: Vec<Altered> = names.map(|each| Altered { name: name(each), function }).collect();
        // The language calls some methods without their name, wherever their class is used.
        let implicit = &declaration.language().data().implicit;
        if function::name(declaration.node).is_some_and(|name| implicit.includes(name))
            || function::is_filter(declaration.node)
        {
            altered.extend(function::owner(declaration.node).map(Altered::name));
        }
        // Methods use their class's bases, and the fields that its constructors assign, without naming either.
        let class = match declaration.kind() {
            Kind::Class => Some(declaration.node),
            // The functions in a macro's rule are declared wherever it is invoked.
            Kind::Function if function::is_macro(declaration.node) => function::body(declaration.node),
            _ => function::class_of(declaration.node).filter(|_| declaration.has(Flags::CONSTRUCTS)),
        };
        let members = class.into_iter().flat_map(|class| class.descendants_until(|each| each.is(Kind::Function)));
        let methods = members.filter(|each| each.is(Kind::Function) && !each.has(Flags::CONSTRUCTS));
        altered.extend(methods.flat_map(|method| Altered::with(declaration.at(method))));
        if is_followed {
            altered.extend(methods_made_by(declaration));
            altered.extend(provided_type(declaration.node).map(Altered::name));
        }
        altered
    }
}

/// The methods of the objects that a function makes for other code, which calls them without naming the function.
fn methods_made_by(factory: NodeRef<'_>) -> impl Iterator<Item = Altered> {
    let closures = factory.node.descendants().skip(1).filter(|each| each.is(Kind::Function));
    closures.filter_map(move |closure| {
        let is_returned_entry = |value: Node<'_>| {
            value.parent().is_some_and(|it| it.is(Kind::Pair))
                && destination(factory.at_id(value.id())) == Destination::Returned
        };
        let name = function::name(closure)?;
        let overrides = function::class_of(closure).is_some_and(|it| ast::Class::of(it).bases().next().is_some());
        let is_offered = overrides
            || is_returned_entry(closure)
            || (factory.language().data().members_by_index && {
                let variable = function::holder(closure).and_then(assignment).map_or(closure, |(target, _)| target);
                factory.outline.uses(variable).any(is_returned_entry)
            });
        is_offered.then(|| Altered { name: name.into(), function: Some(factory.at(closure).ptr()) })
    })
}

pub fn declared_names(node: Node<'_>) -> Vec<&str> {
    match node.kind() {
        Kind::Function if node.has(Flags::CONSTRUCTS) => function::owner(node).into_iter().collect(),
        Kind::Function => function::name(node).into_iter().collect(),
        Kind::Class | Kind::Export => vec![node.text()],
        // It says which of the actions of other classes run a filter.
        Kind::Call if node.file().language().data().filters.includes(ast::call::callee(node).text()) => {
            node.ancestors().find(|each| each.is(Kind::Class)).map(Node::text).into_iter().collect()
        }
        // A macro may declare any name that it is given.
        Kind::Call if ast::call::is_item_macro(node) => {
            let outside_items = node.descendants_until(|each| matches!(each.kind(), Kind::Function | Kind::Class));
            outside_items.filter(|each| each.is(Kind::Name) && !each.text().ends_with('!')).map(Node::text).collect()
        }
        // What an import binds matters to other files only where it can be passed on.
        Kind::Import if node.has(Flags::PUBLIC) => {
            vec![if node.has(Flags::WILDCARD) {
                ANY_NAME
            } else {
                ast::Import::of(node).local().map_or("", Node::text)
            }]
        }
        _ => assignment(node)
            .into_iter()
            .flat_map(|(target, _)| target.descendants())
            .filter_map(ast::last_name)
            .collect(),
    }
}

/// What the change altered in one pair of files: in the baseline, and in the new state.
pub fn altered(diff: Diff<'_>, pair: FilePair) -> [Vec<Altered>; 2] {
    let sides = [(diff.old.view(), pair.old), (diff.new.view(), pair.new)];
    let [from, to] = super::paths(diff, pair);
    let declared = sides.each_ref().map(|(view, file)| file.map(|file| versions(view, file)).unwrap_or_default());
    [0, 1].map(|side| {
        let (view, file) = &sides[side];
        let Some(file) = file.filter(|&file| view.program.language(file).is_some()) else { return Vec::new() };
        let kept: BTreeSet<u64> = declared[1 - side].iter().filter(|_| from == to).map(|(_, it)| *it).collect();
        let changed = declared[side].iter().filter(|(_, version)| !kept.contains(version));
        let mut altered = Vec::new();
        for declaration in changed.map(|&(node, _)| view.code(NodePtr { file, node })) {
            altered.extend(Altered::with(declaration));
            // It may give a field another class, and the code that reads the field calls no constructor.
            let class = function::owner(declaration.node).filter(|_| declaration.has(Flags::CONSTRUCTS));
            altered.extend(class.map(Altered::name));
        }
        altered.extend(wiring::rewired(view, file, (&sides[1 - side].0, sides[1 - side].1)));
        if from != to {
            altered.retain(|each| each.name != ANY_NAME);
            altered.push(Altered::name(module_word(view.program.path(file))));
        }
        altered
    })
}

/// A file's declarations, each with a number that changes whenever what it means may have.
fn versions(view: &View<'_>, file: FileId) -> Arc<Vec<(NodeId, u64)>> {
    view.memo(("declarations", file), || {
        let Ok(module) = view.module(file) else { return Vec::new() };
        // `const f = () => …` declares a function and nothing else.
        let only_names_a_function = |node: Node<'_>| {
            node.children()
                .last()
                .is_some_and(|value| value.is(Kind::Function) && function::holder(value) == Some(node))
        };
        let nodes = module.descendants_until(|each| each.is(Kind::Function));
        let declarations = nodes.filter(|node| !declared_names(*node).is_empty() && !only_names_a_function(*node));
        declarations.map(|node| (node.id(), version(module.at(node)))).collect()
    })
}

fn version(declaration: NodeRef<'_>) -> u64 {
    let is_function = declaration.is(Kind::Function);
    let whole = is_function.then(|| function::holder(declaration.node)).flatten().unwrap_or(declaration.node);
    // A class's members are declarations of their own.
    let parts = || whole.children().take(if whole.is(Kind::Class) { 2 } else { usize::MAX });
    // Code also changes when a name that it uses is imported from somewhere else.
    let outline = declaration.outline;
    let names = parts().flat_map(Node::descendants).filter_map(ast::last_name);
    let imported = names.filter(|name| outline.is_imported(name)).filter_map(|name| outline.variable_at(name, whole));
    let imports = imported.filter_map(|variable| ast::declarer(variable.declaration));
    let owner = function::class_of(declaration.node).map(Node::text);
    let casts: Vec<_> = parts().flat_map(Node::descendants).filter_map(Node::cast_type).collect();
    let annotations: Vec<_> = parts().flat_map(Node::descendants).flat_map(Node::annotations).collect();
    let heading = hash_of((declared_names(declaration.node), owner, whole.text(), whole.flags(), casts, annotations));
    parts().chain(imports).fold(heading, |version, part| version.wrapping_add(part.fingerprint()))
}
