//! The names that a file offers to other code.

use uphold_db::NodeRef;
use uphold_grammars::project::Modules;
use uphold_semantic::View;
use uphold_semantic::names::{Definition, module_word};
use uphold_syntax::ast::{self, assignment, function};
use uphold_syntax::languages::file_name;
use uphold_syntax::{Flags, Kind, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    Type,
    /// A constant, a field, a declaration with no body, or a name that is passed on.
    Other,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub code: NodeRef<'a>,
    /// The class or type that it is a member of, or `""`.
    pub owner: &'a str,
    pub name: &'a str,
    pub role: Role,
}

/// Which declarations count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Public,
    /// Also those that are open to the rest of their package, as with `pub(crate)`.
    Package,
    Private,
}

/// What the tables say about the modules of some code's language.
pub fn conventions(code: NodeRef<'_>) -> &'static Modules {
    &code.language().data().project().modules
}

/// Whether a file says that it is a program, and no library.
pub fn declares_a_program(root: NodeRef<'_>) -> bool {
    let clause = conventions(root).program_clause.as_deref();
    root.children().any(|it| it.is(Kind::Import) && it.has(Flags::INERT) && Some(it.source()) == clause)
}

/// How far a name of a file must be open to serve everyone who can import that file.
pub fn reach_of(view: &View<'_>, root: NodeRef<'_>) -> Reach {
    let Modules { program_file, private_module, restricted_with, .. } = conventions(root);
    if declares_a_program(root) || program_file.as_deref() == Some(file_name(root.path)) {
        return Reach::Private;
    }
    let (Some(private), Some(restricted)) = (private_module, restricted_with) else { return Reach::Public };
    let hides_it = |parent: NodeRef<'_>| {
        let mut declared = parent.children().filter(|it| it.is(Kind::Import) && it.source().starts_with(private));
        declared.any(|it| view.imported_files(parent.at(it)).contains(&root.file))
    };
    let is_internal = root.node.file().text().as_str().contains(restricted)
        && view.mentioning(&module_word(root.path)).iter().filter_map(|&file| view.module(file).ok()).any(hides_it);
    if is_internal { Reach::Package } else { Reach::Public }
}

pub fn items<'a>(view: &View<'a>, root: NodeRef<'a>, reach: Reach) -> Vec<Item<'a>> {
    let mut found = exported(view, root);
    let exported = found.iter().flat_map(|it| [it.name, it.code.text()]).collect();
    let surface = Surface { reach, exported, listed: listed_names(root) };
    let nodes = root.descendants_until(|node| node.is(Kind::Function) || surface.hides_module(node));
    found.extend(nodes.filter_map(|node| declared(root.at(node))).filter(|item| surface.has(item)));
    for class in root.classes().filter(|class| surface.is_open(*class)) {
        let constructors =
            ast::Class::of(class).members().filter(|it| it.is(Kind::Function) && it.has(Flags::CONSTRUCTS));
        let properties = constructors
            .flat_map(|it| function::parameters(it.node))
            .filter(|it| it.flags().contains(Flags::FIELD | Flags::PUBLIC));
        found.extend(properties.map(|it| Item {
            code: root.at(it),
            owner: class.node.text(),
            name: ast::Param::of(it).target().text(),
            role: Role::Other,
        }));
    }
    found.retain(|item| reach == Reach::Private || view.prototype(item.code).is_none_or(|it| it.has(Flags::PUBLIC)));
    found
}

/// What a node declares, if anything.
fn declared(code: NodeRef<'_>) -> Option<Item<'_>> {
    let (name, role) = match code.kind() {
        Kind::Function if function::body(code.node).is_some() => (function::name(code.node)?, Role::Function),
        Kind::Function => (function::name(code.node)?, Role::Other),
        Kind::Class if !code.has(Flags::EXTENSION) => (code.text(), Role::Type),
        Kind::Import => (ast::local_name(code.node), Role::Other),
        _ => {
            let (target, value) = assignment(code.node).filter(|(_, value)| !value.is(Kind::Function))?;
            let keyword = conventions(code).alias_keyword.as_deref();
            let is_alias =
                value.is(Kind::Missing) && code.source().split_whitespace().take(2).any(|it| Some(it) == keyword);
            (ast::last_name(target)?, if is_alias { Role::Type } else { Role::Other })
        }
    };
    let owner = match code.kind() {
        Kind::Function => function::owner(code.node),
        _ => function::class_of(code.node).map(Node::text),
    };
    let item = Item { code, owner: owner.unwrap_or_default(), name, role };
    (!name.is_empty() && !function::is_test_only(code.node)).then_some(item)
}

/// Decides which of a file's declarations count.
struct Surface<'a> {
    reach: Reach,
    /// The names that are exported apart from their declarations.
    exported: Vec<&'a str>,
    listed: Option<Vec<&'a str>>,
}

impl Surface<'_> {
    fn has(&self, &Item { code, owner, name, role }: &Item<'_>) -> bool {
        let holder = code.is(Kind::Function).then(|| function::holder(code.node)).flatten();
        let is_open = self.is_open(holder.map_or(code, |it| code.at(it)));
        let owner_is_exported = self.exported.contains(&owner);
        let is_public = match function::class_of(code.node) {
            Some(class) => {
                is_open && (self.is_open(code.at(class)) || class.has(Flags::EXTENSION) || owner_is_exported)
            }
            // `Shape.prototype.area = …` and `api = { area() {…} }` are as public as what they belong to.
            None => is_open || (owner_is_exported && !owner.is_empty()),
        };
        let outermost = if owner.is_empty() { name } else { owner };
        let is_listed = role == Role::Other || self.listed.as_ref().is_none_or(|names| names.contains(&outermost));
        self.reach == Reach::Private || (is_public && is_listed && !name.starts_with('_'))
    }

    fn is_open(&self, declaration: NodeRef<'_>) -> bool {
        let header = || declaration.node.source().split('{').next().unwrap_or_default();
        let is_restricted =
            || conventions(declaration).restricted_with.as_ref().is_some_and(|it| header().contains(it));
        declaration.has(Flags::PUBLIC) || (self.reach == Reach::Package && is_restricted())
    }

    fn hides_module(&self, node: Node<'_>) -> bool {
        node.is(Kind::Namespace)
            && !node.has(Flags::PUBLIC)
            && !self.exported.contains(&node.text())
            && self.reach != Reach::Private
    }
}

/// Whether a declaration is also its module's default export, so that importers do not see its name.
pub fn is_default_export(code: NodeRef<'_>) -> bool {
    let mut exports = code.exports();
    exports.any(|export| export.text() == "default" && export.span() == code.span())
}

/// What `export { a as b }`, `exports.a = …` and `module.exports = { a }` offer.
fn exported<'a>(view: &View<'a>, root: NodeRef<'a>) -> Vec<Item<'a>> {
    let item = |name: &'a str, value: NodeRef<'a>| match (value.kind(), view.resolve(value)) {
        (Kind::Function, _) => Item { code: value, owner: "", name, role: Role::Function },
        (Kind::Class, _) => Item { code: value, owner: "", name, role: Role::Type },
        (_, Definition::Function(code)) if code.file == root.file => {
            Item { code, owner: "", name, role: Role::Function }
        }
        (_, Definition::Class(code)) if code.file == root.file => Item { code, owner: "", name, role: Role::Type },
        _ => Item { code: value, owner: "", name, role: Role::Other },
    };
    let mut found = Vec::new();
    for export in root.exports() {
        let value = ast::Export::of(export).value();
        let record = uphold_semantic::constants::followed(value);
        if export.text() == "default" && record.is(Kind::Record) {
            let pairs = record.children().filter_map(ast::Pair::cast);
            found.extend(pairs.map(|pair| item(pair.key().text(), root.at(pair.value()))));
        } else {
            found.push(item(export.text(), value));
        }
    }
    found.retain(|it| !it.name.starts_with('_'));
    found
}

/// Whether a method exists because a trait or a base class asks for it.
pub fn is_required_by_base(code: NodeRef<'_>) -> bool {
    let class = function::class_of(code.node).filter(|_| code.is(Kind::Function));
    let class = class.filter(|class| ast::Class::of(*class).bases().next().is_some());
    let is_marker = |name: &str| conventions(code).overrides.iter().any(|it| it == name);
    let overrides = || function::wrappers(code.node).into_iter().filter_map(ast::last_name).any(is_marker);
    class.is_some_and(|class| class.has(Flags::EXTENSION) || overrides())
}

/// The names that a module lists as public, as Python's `__all__` does.
fn listed_names(root: NodeRef<'_>) -> Option<Vec<&str>> {
    let listing = conventions(root).listing.as_ref()?;
    let mut assignments = root.children().filter_map(assignment);
    let (_, value) = assignments.find(|(target, value)| target.text() == listing && value.is(Kind::List))?;
    Some(value.children().map(Node::text).collect())
}

/// The declared type of each parameter, or `""`. This is what tells overloads apart.
pub fn parameter_types(code: NodeRef<'_>) -> Vec<&str> {
    function::parameters(code.node)
        .map(|parameter| ast::Param::of(parameter).declared_type().map_or("", |it| it.text()))
        .collect()
}
