//! The constants by which a helper tells its caller how a test came out, such as `"denied"` or `Access.ALLOWED`.

use uphold_db::{NodeRef, hash_of};
use uphold_semantic::names::is_receiver;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind};

/// A text is kept as its hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    Literal(u32),
    Named(u32),
    /// A new object of the class of that name.
    Instance(u32),
    /// A list that has an item.
    Filled,
}

impl Constant {
    pub fn of(code: NodeRef<'_>) -> Option<Constant> {
        match code.kind() {
            Kind::String | Kind::Number => Some(Constant::Literal(key(code.text()))),
            Kind::Name | Kind::Member if is_named_constant(code) => Some(Constant::Named(key(code.text()))),
            Kind::List if code.children().any(|item| !item.is(Kind::Spread)) => Some(Constant::Filled),
            Kind::Call if call::makes_an_object(code.node) => {
                Some(Constant::Instance(key(call::callee(code.node).text())))
            }
            _ => None,
        }
    }

    /// Whether it is equal to some code. A name says nothing of which literal it stands for.
    pub fn equals(self, code: NodeRef<'_>) -> Option<bool> {
        match (self, Constant::of(code)?) {
            (Constant::Literal(own), Constant::Literal(other)) | (Constant::Named(own), Constant::Named(other)) => {
                Some(own == other)
            }
            _ => None,
        }
    }

    pub fn is_instance_of(self, class: NodeRef<'_>) -> Option<bool> {
        (self == Constant::Instance(key(class.text()))).then_some(true)
    }
}

fn key(text: &str) -> u32 {
    hash_of(text) as u32
}

fn is_named_constant(name: NodeRef<'_>) -> bool {
    let root = name.at(ast::root_of(name.node));
    if !root.is(Kind::Name) || name.has(Flags::BINDS) || is_receiver(root) {
        return false;
    }
    let variable = name.outline.variable(root.node);
    let is_fixed = || variable.and_then(|it| it.declaration.parent()).is_some_and(|it| it.has(Flags::CONSTANT));
    !variable.is_some_and(ast::Variable::is_local)
        && (name.text().starts_with(char::is_uppercase) || (root == name && is_fixed()))
}
