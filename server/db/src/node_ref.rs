//! Nodes that know which file they are in.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use uphold_syntax::ast::{Handle, Outline, Variable, function};
use uphold_syntax::{Kind, Language, Node, NodeId};

use crate::FileId;
use crate::Location;

/// A node that can be stored. It belongs to one [`Database`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodePtr {
    pub file: FileId,
    pub node: NodeId,
}

/// A node, and the file that it is in.
#[derive(Clone, Copy)]
pub struct NodeRef<'a> {
    pub file: FileId,
    pub path: &'a str,
    pub outline: &'a Outline,
    pub node: Node<'a>,
}

impl<'a> NodeRef<'a> {
    /// Another node of the same file.
    pub fn at(self, node: Node<'a>) -> NodeRef<'a> {
        NodeRef { node, ..self }
    }

    pub fn at_id(self, id: NodeId) -> NodeRef<'a> {
        self.at(self.node.file().node(id))
    }

    pub fn root(self) -> NodeRef<'a> {
        self.at(self.node.file().root())
    }

    /// The variable that a `Name` refers to. `None` for any other node.
    pub fn variable(self) -> Option<Variable<'a>> {
        self.is(Kind::Name).then(|| self.outline.variable(self.node))?
    }

    /// Every function of the file, closures too, in source order.
    pub fn functions(self) -> impl DoubleEndedIterator<Item = NodeRef<'a>> + Clone {
        self.outline.functions.iter().map(move |&id| self.at_id(id))
    }

    /// Every class of the file, in source order.
    pub fn classes(self) -> impl DoubleEndedIterator<Item = NodeRef<'a>> + Clone {
        self.outline.classes.iter().map(move |&id| self.at_id(id))
    }

    /// Every `Import` and `Load` of the file, in source order.
    pub fn imports(self) -> impl DoubleEndedIterator<Item = NodeRef<'a>> + Clone {
        self.outline.imports.iter().map(move |&id| self.at_id(id))
    }

    /// Every `Export` of the file, in source order.
    pub fn exports(self) -> impl DoubleEndedIterator<Item = NodeRef<'a>> + Clone {
        self.outline.exports.iter().map(move |&id| self.at_id(id))
    }

    /// Every `Call` of the file, in source order.
    pub fn calls(self) -> impl DoubleEndedIterator<Item = NodeRef<'a>> + Clone {
        self.outline.calls.iter().map(move |&id| self.at_id(id))
    }

    /// The named function, in no other, that holds this code, or else the module.
    pub fn unit(self) -> NodeRef<'a> {
        self.at(function::unit_of(self.node))
    }

    /// Whether a syntax error touches this code.
    pub fn is_broken(self) -> bool {
        self.node.file().error_in(self.span()).is_some()
    }

    pub fn ptr(self) -> NodePtr {
        NodePtr { file: self.file, node: self.id() }
    }

    pub fn language(self) -> Language {
        self.node.file().language()
    }

    /// Where a finding about a whole function or class points.
    pub fn name_location(self) -> Location {
        Location::new(self.path, self.node.file().text(), function::name_span(self.node))
    }

    pub fn location(self) -> Location {
        Location::new(self.path, self.node.file().text(), self.span())
    }
}

impl<'a> Handle<'a> for NodeRef<'a> {
    #[inline]
    fn node(self) -> Node<'a> {
        self.node
    }

    #[inline]
    fn moved_to(self, node: Node<'a>) -> Self {
        self.at(node)
    }
}

impl<'a> Deref for NodeRef<'a> {
    type Target = Node<'a>;

    fn deref(&self) -> &Node<'a> {
        &self.node
    }
}

impl PartialEq for NodeRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Eq for NodeRef<'_> {}

impl Hash for NodeRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node.hash(state);
    }
}

impl fmt::Debug for NodeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {:?}", self.path, self.line(), self.kind())
    }
}
