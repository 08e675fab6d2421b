//! What a node says beside its children: modifiers, casts, type arguments and type parameters.
//!
//! They are kept beside the tree, so that no walk over it meets them. Fingerprints ignore them, and so does a
//! pattern that does not have them itself.

use std::ops::Range;

use smol_str::SmolStr;

use crate::{Flags, Node, TypeParameter, TypeRef};

bitflags::bitflags! {
    /// The modifiers that are written on a node, as keywords or as the language's own decorators.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub struct Modifiers: u16 {
        const PRIVATE = 1;
        const PROTECTED = 1 << 1;
        /// Visible in a part of the project, as with `pub(crate)`.
        const PACKAGE = 1 << 2;
        /// `Class` that cannot be extended, or `Function` that cannot be overridden.
        const FINAL = 1 << 3;
        /// `Class` that names all those that extend it.
        const SEALED = 1 << 4;
        const ABSTRACT = 1 << 5;
        const OVERRIDE = 1 << 6;
        /// `Function` that runs when its name is assigned to. Its counterpart is [`Flags::GETTER`].
        const SETTER = 1 << 7;
        /// `Class` that is another name for its [`Node::written_type`], or `Let` that is one for its `Type`.
        const ALIAS = 1 << 8;
        /// `Class` that is an enum, or `Let` that is one of its variants.
        const ENUM = 1 << 9;
        /// `Class` that is an interface, and that a type implements by having its methods.
        const STRUCTURAL = 1 << 10;
        /// `Class` that has a method for reading each field, under the field's name.
        const RECORD = 1 << 11;
        /// An expression whose address is taken, or a `Type` or receiver that is a reference or pointer.
        const REFERENCE = 1 << 12;
        /// With `REFERENCE`: it is marked as one that can be written through.
        const MUTABLE = 1 << 13;
        /// `Member` that is the named type's own method, whatever overrides it, as in `Greeter.super.greet()`.
        const SUPER = 1 << 14;
        /// `Let` whose value is disposed of when its block ends.
        const DISPOSED = 1 << 15;
    }
}

/// Who may use a declaration, from the fewest to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Visibility {
    /// Its class or its module.
    Private,
    /// Its package or crate.
    Package,
    /// Subclasses too.
    Protected,
    Public,
}

/// What is written on an expression for the type checker. A type is its text, without layout.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Annotation {
    Cast(SmolStr),
    Satisfies(SmolStr),
    /// With their brackets.
    TypeArguments(SmolStr),
    NonNull,
}

#[derive(Debug, Clone)]
pub(crate) enum TypeDetail {
    Annotation(Annotation),
    Written(TypeRef),
    Cast(TypeRef),
    Arguments(Box<[TypeRef]>),
    Parameters(Box<[TypeParameter]>),
}

/// The details of a file's nodes.
#[derive(Default, Clone)]
pub(crate) struct Details {
    modifiers: ByNode<Modifiers>,
    types: ByNode<TypeDetail>,
}

impl Details {
    /// Nodes must be added in order.
    pub fn add(&mut self, node: u32, modifiers: Modifiers, types: Vec<TypeDetail>) {
        if !modifiers.is_empty() {
            self.modifiers.push(node, modifiers);
        }
        for detail in types {
            self.types.push(node, detail);
        }
    }

    /// Adds the details of the `nodes` of another version, whose copies begin at `start`.
    pub fn add_copies(&mut self, previous: &Details, nodes: Range<u32>, start: u32) {
        self.modifiers.add_copies(&previous.modifiers, nodes.clone(), start);
        self.types.add_copies(&previous.types, nodes, start);
    }
}

/// Values in the order of their nodes. Most nodes have none.
#[derive(Clone)]
struct ByNode<T> {
    nodes: Vec<u32>,
    values: Vec<T>,
}

impl<T> Default for ByNode<T> {
    fn default() -> Self {
        ByNode { nodes: Vec::new(), values: Vec::new() }
    }
}

impl<T: Clone> ByNode<T> {
    fn push(&mut self, node: u32, value: T) {
        self.nodes.push(node);
        self.values.push(value);
    }

    fn get(&self, node: u32) -> &[T] {
        let first = self.nodes.partition_point(|each| *each < node);
        let count = self.nodes[first..].iter().take_while(|each| **each == node).count();
        &self.values[first..first + count]
    }

    fn add_copies(&mut self, previous: &ByNode<T>, nodes: Range<u32>, start: u32) {
        let position = |node: u32| previous.nodes.partition_point(|each| *each < node);
        let copied = position(nodes.start)..position(nodes.end);
        self.nodes.extend(previous.nodes[copied.clone()].iter().map(|node| node - nodes.start + start));
        self.values.extend_from_slice(&previous.values[copied]);
    }
}

impl<'a> Node<'a> {
    pub fn modifiers(self) -> Modifiers {
        self.file.details.modifiers.get(self.index).first().copied().unwrap_or_default()
    }

    pub fn has_modifier(self, modifiers: Modifiers) -> bool {
        self.modifiers().contains(modifiers)
    }

    /// Of a class, a member of one, or an item of a module.
    pub fn visibility(self) -> Visibility {
        let modifiers = self.modifiers();
        let is_package_by_default = self.file.language().data().visible_in_package;
        if self.has(Flags::PUBLIC) {
            Visibility::Public
        } else if modifiers.contains(Modifiers::PROTECTED) {
            Visibility::Protected
        } else if modifiers.contains(Modifiers::PRIVATE) {
            Visibility::Private
        } else if modifiers.contains(Modifiers::PACKAGE) || is_package_by_default {
            Visibility::Package
        } else {
            Visibility::Private
        }
    }

    /// The whole type that is written for a node.
    ///
    /// Every `Type` has one. So does a `Name` that a loop or a pattern declares with a type, a pattern of a switch
    /// over types, and a `Class` that is defined by another type: an alias, an `impl` block, or `type Orders []Order`.
    pub fn written_type(self) -> Option<&'a TypeRef> {
        self.type_details().find_map(|each| if let TypeDetail::Written(written) = each { Some(written) } else { None })
    }

    /// The type that an expression is cast or asserted to have, or that a literal names. Of several, the outermost.
    pub fn cast_type(self) -> Option<&'a TypeRef> {
        self.type_details().rev().find_map(|each| if let TypeDetail::Cast(cast) = each { Some(cast) } else { None })
    }

    /// Those that a `Call` is written with.
    pub fn type_arguments(self) -> &'a [TypeRef] {
        let arguments = |each: &'a TypeDetail| if let TypeDetail::Arguments(all) = each { Some(&**all) } else { None };
        self.type_details().find_map(arguments).unwrap_or_default()
    }

    /// Those that a `Function` or `Class` declares. So do an alias, and a call of Python's `TypeVar`.
    pub fn type_parameters(self) -> &'a [TypeParameter] {
        let declared = |each: &'a TypeDetail| if let TypeDetail::Parameters(all) = each { Some(&**all) } else { None };
        self.type_details().find_map(declared).unwrap_or_default()
    }

    /// Those of an expression, innermost first.
    pub fn annotations(self) -> impl Iterator<Item = &'a Annotation> {
        self.type_details().filter_map(|each| if let TypeDetail::Annotation(it) = each { Some(it) } else { None })
    }

    fn type_details(self) -> std::slice::Iter<'a, TypeDetail> {
        self.file.details.types.get(self.index).iter()
    }
}
