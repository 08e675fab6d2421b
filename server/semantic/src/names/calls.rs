//! The declaration that a call names. [`crate::calls`] has all that it may run.

use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node};

use super::resolve::{Definition, Resolver};
use crate::View;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee<'a> {
    /// A function of the repository. It may be a declaration with no body.
    Function(NodeRef<'a>),
    Outside,
    /// It should be in this file, which does not parse.
    Unparsed(FileId),
    Unknown,
}

impl<'a> View<'a> {
    /// The function that a `Call` runs. For a class, that is its constructor.
    pub fn callee(&self, call: NodeRef<'a>) -> Callee<'a> {
        // The analysis of paths asks again for each state that it brings to a call.
        let known = self.memo(("callee", call.ptr()), || {
            let call = self.code(call.ptr());
            match self.callable(call.at(call::callee(call.node))) {
                Callee::Function(function) => Ok(function.ptr()),
                Callee::Outside => Err(Callee::<'static>::Outside),
                Callee::Unparsed(file) => Err(Callee::Unparsed(file)),
                Callee::Unknown => Err(Callee::Unknown),
            }
        });
        (*known).map_or_else(|other| other, |function| Callee::Function(self.code(function)))
    }

    /// The function that would run if an expression were called.
    pub fn callable(&self, code: NodeRef<'a>) -> Callee<'a> {
        let mut resolver = Resolver::new(self, code);
        let mut definition = resolver.resolve(code);
        if let Definition::Module { from, spelled, .. } = &definition {
            let exported = resolver.default_export(*from, spelled).unwrap_or(Definition::Outside);
            definition = resolver.erased(exported);
        }
        let constructor = match definition {
            Definition::Function(function) => return Callee::Function(function),
            Definition::Class(class) => self.constructor(class, resolver.call),
            Definition::Inherited(class) => {
                self.bases(class).into_iter().find_map(|base| self.constructor(base, resolver.call))
            }
            Definition::Unparsed(file) => return Callee::Unparsed(file),
            Definition::Unknown => return Callee::Unknown,
            _ => None,
        };
        constructor.map_or(Callee::Outside, Callee::Function)
    }

    /// The constructor that makes an object of a class: its own that fits the call, or else one that it inherits.
    pub fn constructor(&self, class: NodeRef<'a>, call: Option<NodeRef<'a>>) -> Option<NodeRef<'a>> {
        let own = |class: NodeRef<'a>| {
            let members = self.parts_of(class).into_iter().flat_map(|part| ast::Class::of(part).members());
            let constructors = Vec::from_iter(members.filter(|it| it.is(Kind::Function) && it.has(Flags::CONSTRUCTS)));
            let fitting = constructors.iter().find(|each| call.is_some_and(|call| call::fits(call.node, each.node)));
            fitting.or(constructors.first()).copied()
        };
        own(class).or_else(|| self.lineage(class).into_iter().find_map(own))
    }
}

/// Whether an expression's value goes where this function cannot see what becomes of it.
pub fn is_handed_on(node: Node<'_>) -> bool {
    let Some(parent) = node.parent().filter(|_| !node.has(Flags::BINDS)) else { return false };
    match parent.kind() {
        Kind::Call => ast::Call::of(parent).callee() != node,
        Kind::Pair | Kind::List | Kind::Return | Kind::Tail => true,
        Kind::Assign => ast::assignment(parent).is_some_and(|(target, value)| value == node && !target.is(Kind::Name)),
        _ => false,
    }
}
