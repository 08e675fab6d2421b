//! A file's declarations, and which variable each name means.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use uphold_syntax::{Flags, Kind, Node, NodeId, SourceFile};

use super::bindings::{Binding, Bindings};
use super::name_table::{NameHash, NameTable};
use super::{assignment, function, peel, root_of};

#[derive(Default)]
pub struct Outline {
    /// Every function, closures too, in source order.
    pub functions: Vec<NodeId>,
    pub classes: Vec<NodeId>,
    /// Every `Import` and `Load`.
    pub imports: Vec<NodeId>,
    pub exports: Vec<NodeId>,
    pub calls: Vec<NodeId>,
    imported_names: NameTable<()>,
    names: NameTable<Bindings>,
    /// One for each class.
    members: Box<[OnceLock<NameTable<Member>>]>,
}

/// What a class declares in its own body.
#[derive(Clone, Copy)]
pub(crate) enum Member {
    Method(NodeId),
    /// The node that declares a field or a nested class.
    Declared(NodeId),
    /// The target of `this.name = …`.
    Assigned(NodeId),
}

/// A file's names while they are being collected.
#[derive(Default)]
struct Names {
    imported: Vec<(NameHash, ())>,
    written: FxHashMap<NameHash, Bindings>,
}

/// A variable, parameter, import, function or class that names can refer to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable<'a> {
    /// The first `Name`, `Function`, `Class` or `Namespace` that declares it.
    pub declaration: Node<'a>,
    pub scope: Node<'a>,
}

impl<'a> Variable<'a> {
    /// The function that it belongs to.
    pub fn function(self) -> Option<Node<'a>> {
        if self.scope.is(Kind::Function) { Some(self.scope) } else { function::enclosing(self.scope) }
    }

    pub fn is_local(self) -> bool {
        self.function().is_some()
    }

    /// The `Param` that declares it, if one does.
    pub fn parameter(self) -> Option<Node<'a>> {
        declarer(self.declaration).filter(|declarer| declarer.is(Kind::Param) && self.declaration.is(Kind::Name))
    }
}

/// The statement, parameter or clause whose target holds a name.
pub(crate) fn declarer(name: Node<'_>) -> Option<Node<'_>> {
    let is_target_part = |node: &Node<'_>| match node.kind() {
        Kind::List | Kind::Record | Kind::Pair | Kind::Spread | Kind::Call | Kind::Group | Kind::Other => true,
        // A default inside a target, as opposed to an assignment.
        Kind::Assign => {
            node.parent().is_some_and(|parent| matches!(parent.kind(), Kind::List | Kind::Pair | Kind::Record))
        }
        _ => false,
    };
    name.ancestors().find(|node| !is_target_part(node))
}

impl Outline {
    pub fn of(file: &SourceFile) -> Outline {
        /// A low guess, which spares a large file most of the table's growth.
        const NODES_FOR_EACH_NAME: usize = 48;
        let (mut outline, mut names) = (Outline::default(), Names::default());
        names.written.reserve(file.root().size() as usize / NODES_FOR_EACH_NAME);
        for node in file.root().descendants() {
            match node.kind() {
                Kind::Name if node.has(Flags::BINDS) => names.note_write(node),
                Kind::Function => {
                    outline.functions.push(node.id());
                    if !node.text().is_empty() && function::receiver(node).is_none() {
                        names.note_write(node);
                    }
                }
                Kind::Class => {
                    outline.classes.push(node.id());
                    if !node.has(Flags::EXTENSION) {
                        names.note_write(node);
                    }
                }
                Kind::Namespace => names.note_write(node),
                Kind::Import => {
                    outline.imports.push(node.id());
                    names.imported.push((node.child(0).text().into(), ()));
                }
                Kind::Load => outline.imports.push(node.id()),
                Kind::Export => outline.exports.push(node.id()),
                Kind::Call => outline.calls.push(node.id()),
                Kind::Let | Kind::Assign => names.note_assignment(node),
                _ => {}
            }
        }
        outline.calls.shrink_to_fit();
        Outline {
            imported_names: names.imported.into_iter().collect(),
            names: names.written.into_iter().collect(),
            members: outline.classes.iter().map(|_| OnceLock::new()).collect(),
            ..outline
        }
    }

    /// The members of one of the file's classes, which `find` lists when they are first needed.
    pub(crate) fn members(
        &self,
        class: NodeId,
        find: impl FnOnce() -> NameTable<Member>,
    ) -> Option<&NameTable<Member>> {
        Some(self.members[self.classes.binary_search(&class).ok()?].get_or_init(find))
    }

    /// Whether an import binds this name anywhere in the file.
    pub fn is_imported(&self, name: &str) -> bool {
        !self.imported_names.get(name).is_empty()
    }

    /// The variable that a `Name` refers to or declares. Members of classes are not variables.
    pub fn variable<'a>(&self, name: Node<'a>) -> Option<Variable<'a>> {
        self.variable_at(name.text(), name)
    }

    /// The variable that `name` would refer to if it were written at a node.
    pub fn variable_at<'a>(&self, name: &str, at: Node<'a>) -> Option<Variable<'a>> {
        let binding = self.names.get(name).first()?.at(at)?;
        Some(Variable {
            declaration: at.file().node(binding.writes[binding.first]),
            scope: at.file().node(binding.scope),
        })
    }

    /// Every node that gives a variable a value, its declarations included, in source order.
    pub fn writes<'a>(&self, variable: Variable<'a>) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.writes_before(variable, variable.scope.file().root().end())
    }

    /// Those of the writes that come before a node.
    pub fn writes_before<'a>(&self, variable: Variable<'a>, end: NodeId) -> impl DoubleEndedIterator<Item = Node<'a>> {
        let writes = self.binding(variable).map_or(&[][..], |binding| &binding.writes);
        writes[..writes.partition_point(|write| *write < end)]
            .iter()
            .map(move |&write| variable.scope.file().node(write))
    }

    /// Whether another function than its own assigns to a variable.
    pub fn is_shared(&self, variable: Variable<'_>) -> bool {
        self.binding(variable).is_some_and(|binding| binding.is_shared)
    }

    fn binding(&self, variable: Variable<'_>) -> Option<&Binding> {
        self.names.get(variable.declaration.text()).first()?.at(variable.declaration)
    }
}

impl Names {
    fn note_assignment(&mut self, node: Node<'_>) {
        let Some((target, value)) = assignment(node) else { return };
        let is_load = root_of(peel(value)).is(Kind::Load);
        let names = target.descendants_until(|part| matches!(part.kind(), Kind::Member | Kind::Index));
        for name in names.filter(|name| name.is(Kind::Name) && !matches!(target.kind(), Kind::Member | Kind::Index)) {
            if is_load {
                self.imported.push((name.text().into(), ()));
            }
            if !name.has(Flags::BINDS) && node.is(Kind::Assign) {
                self.note_write(name);
            }
        }
    }

    fn note_write(&mut self, node: Node<'_>) {
        self.written.entry(node.text().into()).or_default().add(node.id());
    }
}
