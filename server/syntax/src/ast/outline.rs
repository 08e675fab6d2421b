//! A file's declarations, and which variable each name means.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::bindings::{Binding, Bindings};
use super::name_table::{NameHash, NameTable};
use super::{assignment, function, peel, root_of};
use crate::{Flags, Kind, Node, NodeId, SourceFile};

#[derive(Default)]
pub struct Outline {
    /// Every function, closures too, in source order.
    pub functions: Vec<NodeId>,
    pub classes: Vec<NodeId>,
    /// Every `Import` and `Load`.
    pub imports: Vec<NodeId>,
    pub exports: Vec<NodeId>,
    pub calls: Vec<NodeId>,
    imported_names: NameTable<NodeId>,
    names: NameTable<Bindings>,
    /// One for each class.
    members: Box<[Members]>,
}

/// What a class declares in its own body.
#[derive(Clone, Copy)]
pub enum ClassMember {
    Method(NodeId),
    /// The node that declares a field or a nested class.
    Declared(NodeId),
}

/// A class's tables, each made when it is first needed.
#[derive(Default)]
pub struct Members {
    pub declared: OnceLock<NameTable<ClassMember>>,
    /// The targets of `this.name = …`. Finding them means reading every method.
    pub assigned: OnceLock<NameTable<NodeId>>,
}

/// A file's names while they are being collected.
#[derive(Default)]
struct Names {
    imported: Vec<(NameHash, NodeId)>,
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
pub fn declarer(name: Node<'_>) -> Option<Node<'_>> {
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
    /// With the outline of the version that the file was parsed from, only the code that is not copied is read.
    pub fn of(file: &SourceFile, previous: Option<&Outline>) -> Outline {
        /// A low guess, which spares a large file most of the table's growth.
        const NODES_FOR_EACH_NAME: usize = 48;
        let (mut outline, mut names) = (Outline::default(), Names::default());
        let mut written = Vec::new();
        if let Some(previous) = previous {
            file.uncopied().for_each(|node| outline.note(node, &mut names));
            written = outline.carry_over(previous, file, &mut names);
        } else {
            names.written.reserve(file.root().size() as usize / NODES_FOR_EACH_NAME);
            file.root().descendants().for_each(|node| outline.note(node, &mut names));
        }
        written.extend(names.written);
        outline.calls.shrink_to_fit();
        Outline {
            imported_names: names.imported.into_iter().collect(),
            names: written.into_iter().collect(),
            members: outline.classes.iter().map(|_| Members::default()).collect(),
            ..outline
        }
    }

    /// What is noted must not depend on anything outside the nearest function or class, which may be copied alone.
    #[inline]
    fn note(&mut self, node: Node<'_>, names: &mut Names) {
        match node.kind() {
            Kind::Name if node.has(Flags::BINDS) => names.note_write(node),
            Kind::Function => {
                self.functions.push(node.id());
                if !node.text().is_empty() && function::receiver(node).is_none() {
                    names.note_write(node);
                }
            }
            Kind::Class => {
                self.classes.push(node.id());
                if !node.has(Flags::EXTENSION) {
                    names.note_write(node);
                }
            }
            Kind::Namespace => names.note_write(node),
            Kind::Import => {
                self.imports.push(node.id());
                names.imported.push((node.child(0).text().into(), node.id()));
            }
            Kind::Load => self.imports.push(node.id()),
            Kind::Export => self.exports.push(node.id()),
            Kind::Call => self.calls.push(node.id()),
            Kind::Let | Kind::Assign => names.note_assignment(node),
            _ => {}
        }
    }

    /// Adds what `previous` knows of the copied code. Takes the names that it has out of `names`, and gives them.
    fn carry_over(&mut self, previous: &Outline, file: &SourceFile, names: &mut Names) -> Vec<(NameHash, Bindings)> {
        for (own, known) in [
            (&mut self.functions, &previous.functions),
            (&mut self.classes, &previous.classes),
            (&mut self.imports, &previous.imports),
            (&mut self.exports, &previous.exports),
            (&mut self.calls, &previous.calls),
        ] {
            own.reserve(known.len());
            own.extend(known.iter().filter_map(|&id| file.copy_of(id)));
            own.sort();
        }
        names.imported.extend(previous.imported_names.iter().filter_map(|(name, &id)| Some((name, file.copy_of(id)?))));
        let mut written = Vec::with_capacity(previous.names.iter().len() + names.written.len());
        written.extend(previous.names.iter().filter_map(|(name, known)| {
            let mut bindings = names.written.remove(&name).unwrap_or_default();
            bindings.add_copies(known, file);
            (!bindings.is_empty()).then_some((name, bindings))
        }));
        written
    }

    /// The members of one of the file's classes.
    pub fn members(&self, class: NodeId) -> Option<&Members> {
        Some(&self.members[self.classes.binary_search(&class).ok()?])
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
        let (file, binding) = (at.file(), self.names.get(name).first()?.at(at)?);
        let variable =
            Variable { declaration: file.node(binding.writes[binding.first]), scope: file.node(binding.scope) };
        // Where modules have names of their own, the `config` of `config::load` is no variable.
        let starts_a_path =
            || at.is(Kind::Name) && at.parent().is_some_and(|it| it.is(Kind::Member) && it.has(Flags::PATH));
        let is_a_value = || {
            variable.declaration.is(Kind::Name) && !variable.declaration.parent().is_some_and(|it| it.is(Kind::Import))
        };
        if file.language().data().modules().tree.is_some() && starts_a_path() && variable.is_local() && is_a_value() {
            return self.variable_at(name, function::unit_of(at).parent()?);
        }
        Some(variable)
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

    /// Every `Name` that refers to the variable that a node declares, but for that node.
    pub fn uses<'a>(&self, declaration: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let variable = self.variable(declaration);
        let names = variable.into_iter().flat_map(|variable| variable.scope.descendants());
        names.filter(move |name| {
            name.is(Kind::Name)
                && *name != declaration
                && name.text() == declaration.text()
                && self.variable(*name) == variable
        })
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
        let is_read = |part: Node<'_>| matches!(part.kind(), Kind::Member | Kind::Index | Kind::Function | Kind::Class);
        if is_read(target) {
            return;
        }
        for name in target.descendants_until(is_read).filter(|name| name.is(Kind::Name)) {
            if is_load {
                self.imported.push((name.text().into(), name.id()));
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Language, Text};

    fn contents(outline: &Outline, file: &SourceFile) -> impl PartialEq + std::fmt::Debug + use<> {
        let meaning = |name: Node<'_>| {
            let variable = outline.variable(name).map(|variable| {
                (
                    variable.declaration.id(),
                    Vec::from_iter(outline.writes(variable).map(Node::id)),
                    outline.is_shared(variable),
                )
            });
            (variable, outline.is_imported(name.text()))
        };
        let lists = [&outline.functions, &outline.classes, &outline.imports, &outline.exports, &outline.calls];
        let names = file.root().descendants().filter(|node| node.is(Kind::Name));
        (lists.map(Vec::clone), outline.names.iter().len(), Vec::from_iter(names.map(meaning)))
    }

    #[test]
    fn an_outline_that_is_carried_over_edits_equals_a_fresh_one() {
        let lines = [
            "import { a } from 'a';",
            "let total = 0;",
            "function add(x) { total = total + x; return () => log(x); }",
            "function load() { const fs = require('fs'); return fs.read(a); }",
            "export const twice = () => log(x);",
            "class Box { open(lid) { lid = 1; add(lid); } shut() { return () => log(x); } }",
            "class Box { open(lid) { lid = 1; add(lid); } }",
            "[total = () => log(x)] = list();",
            "if (ready) {",
            "}",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        let (mut text, mut last, mut copied) = (Vec::new(), None::<(SourceFile, Outline)>, 0);
        for _ in 0..1000 {
            match random.usize(..=text.len()) {
                at if at < text.len() && random.usize(..24) < text.len() => _ = text.remove(at),
                at => text.insert(at, lines[random.usize(..lines.len())]),
            }
            let (source, known) = last.as_ref().map(|(file, outline)| (file, outline)).unzip();
            let file = SourceFile::parse(Language::JavaScript, Arc::new(Text::new(&text.join("\n"))), source).unwrap();
            let outline = Outline::of(&file, known);
            assert_eq!(contents(&outline, &file), contents(&Outline::of(&file, None), &file), "{text:#?}");
            copied += file.root().size() as usize - file.uncopied().count();
            last = Some((file, outline));
        }
        assert!(copied > 10_000, "only {copied} nodes were copied");
    }
}
