//! Whether a client has a say in a value.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::summary::builtin;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Builtin, Kind};

use crate::code::last_value;

/// How many variables, operators and conversions a value is followed through.
const MAX_STEPS: usize = 6;

/// Whether a value is what a client sent, and no function or table has had a say in it.
pub fn is_sent<'a>(view: &View<'a>, value: NodeRef<'a>) -> bool {
    is_sent_within(view, value, MAX_STEPS)
}

fn is_sent_within<'a>(view: &View<'a>, value: NodeRef<'a>, steps: usize) -> bool {
    let value = value.at(ast::peel(call::value_of(value.node)));
    let is_named = matches!(value.kind(), Kind::Name | Kind::Member | Kind::Index | Kind::Call);
    (is_named && view.is_request_input(value))
        || (steps > 0 && sources(value).into_iter().any(|source| is_sent_within(view, source, steps - 1)))
}

fn sources(value: NodeRef<'_>) -> Vec<NodeRef<'_>> {
    match value.kind() {
        Kind::Name => Vec::from_iter(last_value(value)),
        Kind::Member | Kind::Index => vec![ast::Selection::of(value).object()],
        Kind::Or => value.children().map(|side| value.at(side)).collect(),
        Kind::Call => {
            let converted = builtin(value).filter(|(it, _)| matches!(it, Builtin::Converts | Builtin::LooksUp));
            let parsed = operation(value.node).filter(|(it, _)| *it == Operation::Parses);
            let converted = converted.and_then(|(_, operands)| operands.first().copied());
            Vec::from_iter(converted.or_else(|| Some(value.at(*parsed?.1.first()?))))
        }
        _ => Vec::new(),
    }
}
