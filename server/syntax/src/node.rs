//! A handle on one node of a file's neutral tree.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::label::Label;
use crate::{Flags, Kind, SourceFile, Span};

/// A node's index in its file. Nodes are stored in source order, parents first, so a subtree is a range of ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// Everything but `span` is relative, so an unchanged function is copied from the file's previous version.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NodeData {
    pub kind: Kind,
    pub label: Label,
    pub flags: Flags,
    pub span: Span,
    /// The number of nodes in the subtree.
    pub size: u32,
    /// How far back the parent is; 0 for the root.
    pub parent_distance: u32,
}

// Nodes are most of the memory that a large repository takes.
const _: () = assert!(size_of::<NodeData>() == 24);

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) file: &'a SourceFile,
    pub(crate) index: u32,
}

impl<'a> Node<'a> {
    #[inline]
    fn data(self) -> &'a NodeData {
        &self.file.nodes[self.index as usize]
    }

    #[inline]
    fn at(self, index: u32) -> Node<'a> {
        Node { file: self.file, index }
    }

    #[inline]
    pub fn file(self) -> &'a SourceFile {
        self.file
    }

    #[inline]
    pub fn id(self) -> NodeId {
        NodeId(self.index)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.data().kind
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    #[inline]
    pub fn flags(self) -> Flags {
        self.data().flags
    }

    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.flags().contains(flags)
    }

    /// The name, operator or value; see [`Kind`].
    #[inline]
    pub fn text(self) -> &'a str {
        self.data().label.read(self.span(), self.file.text(), &self.file.stored_texts)
    }

    #[inline]
    pub fn span(self) -> Span {
        self.data().span
    }

    /// The code as it is written.
    #[inline]
    pub fn source(self) -> &'a str {
        self.file.text().slice(self.span())
    }

    pub fn line(self) -> u32 {
        self.file.text().line_of(self.span().start)
    }

    /// A hash of the subtree that is blind to position, layout and comments.
    #[inline]
    pub fn fingerprint(self) -> u64 {
        self.file.fingerprints()[self.index as usize]
    }

    /// The number of nodes in the subtree.
    #[inline]
    pub fn size(self) -> u32 {
        self.data().size
    }

    /// The id just past the subtree.
    #[inline]
    pub fn end(self) -> NodeId {
        NodeId(self.index + self.size())
    }

    /// `None` for [`Kind::Missing`].
    #[inline]
    pub fn present(self) -> Option<Self> {
        (!self.is(Kind::Missing)).then_some(self)
    }

    #[inline]
    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let within = move |index| (index < self.end().0).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.end().0))
    }

    /// A child by position. One that is not there is [`Kind::Missing`].
    #[inline]
    pub fn child(self, position: usize) -> Node<'a> {
        self.children().nth(position).unwrap_or_else(|| self.file.missing())
    }

    /// The first `N` children, for destructuring by the layout that [`Kind`] gives.
    #[inline]
    pub fn parts<const N: usize>(self) -> [Node<'a>; N] {
        let mut children = self.children();
        std::array::from_fn(|_| children.next().unwrap_or_else(|| self.file.missing()))
    }

    /// This node and everything below it, in source order.
    #[inline]
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Node<'a>> + Clone {
        (self.index..self.end().0).map(move |index| self.at(index))
    }

    /// Like [`Self::descendants`], but does not look inside the nodes below this one that `prune` accepts.
    pub fn descendants_until(self, prune: impl Fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
        std::iter::successors(Some(self), move |&node| {
            let next = if node != self && prune(node) { node.end().0 } else { node.index + 1 };
            (next < self.end().0).then(|| self.at(next))
        })
    }

    #[inline]
    pub fn parent(self) -> Option<Node<'a>> {
        let distance = self.data().parent_distance;
        (distance > 0).then(|| self.at(self.index - distance))
    }

    /// The parent, its parent, and so on.
    #[inline]
    pub fn ancestors(self) -> impl Iterator<Item = Node<'a>> + Clone {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// This node, then its ancestors.
    #[inline]
    pub fn lineage(self) -> impl Iterator<Item = Node<'a>> + Clone {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Whether `other` is this node or lies below it.
    #[inline]
    pub fn contains(self, other: Node<'_>) -> bool {
        std::ptr::eq(self.file, other.file) && (self.index..self.end().0).contains(&other.index)
    }
}

impl PartialEq for Node<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.file, other.file)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::ptr::from_ref(self.file), self.index).hash(state);
    }
}

/// Prints the subtree on one line, such as `(Call (Member "f" (Name "a")) (Number "1"))`, with `_` for what is
/// missing and `[…]` for a group.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Kind::Missing => f.write_str("_"),
            Kind::Group => f.debug_list().entries(self.children()).finish(),
            kind => {
                write!(f, "({kind:?}")?;
                if !self.text().is_empty() {
                    write!(f, " {:?}", self.text())?;
                }
                self.flags().iter_names().try_for_each(|(name, _)| write!(f, " {name}"))?;
                self.children().try_for_each(|child| write!(f, " {child:?}"))?;
                f.write_str(")")
            }
        }
    }
}
