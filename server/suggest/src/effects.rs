//! The calls that change something which lasts, and patterns for them.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::libraries::Effect;
use uphold_semantic::steps::callee_name;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Meaning, Node};

use crate::{names, spelling};

/// Whether a node is a call that does more than log, convert or make an error.
pub fn is_work(node: Node<'_>) -> bool {
    node.is(Kind::Call)
        && call::meaning(node).is_none_or(|it| it == Meaning::Appends)
        && !node.ancestors().any(|it| it.is(Kind::Throw))
}

pub fn is_write<'a>(view: &View<'a>, code: NodeRef<'a>) -> bool {
    let name = callee_name(code.node);
    // `res.status(204).send()` only answers the request.
    if names::is_a_response(ast::root_of(innermost_callee(code.node)).text()) {
        return false;
    }
    let is_sent = || view.library_row(code).is_some_and(|row| matches!(row.does, Effect::Database | Effect::Network));
    let is_on_a_session = || call::receiver(code.node).is_some_and(|it| names::is_session(&call::dotted(it)));
    let is_on_a_store = || names::is_store(&call::dotted(call::callee(code.node)));
    if names::writes(name) {
        return !names::is_collection_verb(name) || is_on_a_store() || is_on_a_session() || is_sent();
    }
    names::ends_a_write(name) && (is_on_a_session() || is_sent())
}

/// One pattern for each callee, in the order of the calls.
pub fn subjects<'a>(calls: impl Iterator<Item = NodeRef<'a>>) -> Vec<String> {
    let mut patterns = Vec::new();
    for pattern in calls.filter_map(spelling::call) {
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    patterns
}

/// The callee of the call that a chain starts with.
fn innermost_callee(last: Node<'_>) -> Node<'_> {
    let calls = std::iter::successors(Some(last), |it| call::receiver(*it).filter(|it| it.is(Kind::Call)));
    call::callee(calls.last().unwrap_or(last))
}
