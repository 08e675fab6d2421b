//! Where the value of an expression goes. Naming a function is not calling it, but handing it on may be.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Node};

use crate::names::is_receiver;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination<'a> {
    /// A variable, table or field whose uses show where the value is called.
    Kept,
    /// The function's result.
    Returned,
    /// This argument of a call, or a part of it.
    Argument(Node<'a>),
    /// Code that is not seen, and that may call it.
    Unseen,
}

pub fn destination(code: NodeRef<'_>) -> Destination<'_> {
    let mut value = code.node;
    while let Some(parent) = value.parent().filter(|_| !value.has(Flags::BINDS)) {
        match parent.kind() {
            Kind::Call | Kind::If | Kind::Record | Kind::Pair if parent.children().next() == Some(value) => break,
            Kind::Call => return Destination::Argument(value),
            // An element or a struct is read by code that knows its type.
            Kind::Record if ast::Record::of(parent).type_path().is_some() => return Destination::Unseen,
            Kind::Record | Kind::Pair | Kind::List | Kind::Spread | Kind::If | Kind::Or | Kind::And => value = parent,
            Kind::Await | Kind::Propagate | Kind::Tail => value = parent,
            Kind::Block if value.is(Kind::Tail) && parent.parent().is_some_and(|it| it.is(Kind::Function)) => {
                return Destination::Returned;
            }
            Kind::Block if value.is(Kind::Tail) => value = parent,
            Kind::Return | Kind::Yield => return Destination::Returned,
            Kind::Let | Kind::Assign => return stored(code.at(parent), value, code.node),
            _ if code.is(Kind::Function) && !ast::is_statement(value) => return Destination::Unseen,
            _ => break,
        }
    }
    Destination::Kept
}

fn stored<'a>(statement: NodeRef<'a>, value: Node<'a>, part: Node<'a>) -> Destination<'a> {
    let Some((target, _)) = assignment(statement.node).filter(|(_, own)| *own == value) else {
        return Destination::Kept;
    };
    // Any module may read a table at the top level.
    if function::enclosing(statement.node).is_none() {
        let is_only_named = value == part && target.is(Kind::Name);
        return if is_only_named { Destination::Kept } else { Destination::Unseen };
    }
    if !matches!(target.kind(), Kind::Member | Kind::Index) {
        return Destination::Kept;
    }
    let root = statement.at(ast::root_of(target));
    let is_called_here = || {
        let mut callees = statement.calls().map(|call| call::callee(call.node));
        callees.any(|callee| callee.is(Kind::Member) && callee.text() == target.text())
    };
    let is_own_table = || {
        let variable = root.outline.variable(root.node).filter(|it| it.is_local());
        let first = variable.and_then(|it| assignment(it.declaration.parent()?));
        first.is_some_and(|(_, value)| matches!(value.kind(), Kind::Record | Kind::List))
    };
    let is_seen = if is_receiver(root) { is_called_here() } else { is_own_table() };
    if is_seen { Destination::Kept } else { Destination::Unseen }
}
