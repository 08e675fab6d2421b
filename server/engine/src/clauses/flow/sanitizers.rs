//! When a sanitizer vouches for its argument, and not only for its result.

use uphold_db::NodeRef;
use uphold_semantic::behaviour::Exit;
use uphold_semantic::names::Callee;
use uphold_semantic::operations::{Operation, operation};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::Tracer;
use super::store::Store;

impl<'a> Tracer<'_, 'a> {
    /// Cleans a sanitizer's arguments, or without any its receiver.
    pub(super) fn clean_operands(&self, call: NodeRef<'a>, store: &mut Store) {
        let has_arguments = |call: NodeRef<'a>| ast::Call::cast(call).is_some_and(|call| call.argument(0).is_some());
        match call::receiver(call.node).map(|receiver| call.at(receiver)).filter(|_| !has_arguments(call)) {
            Some(receiver) if has_arguments(receiver) => self.clean_operands(receiver, store),
            Some(receiver) => self.clean(receiver, store),
            None => ast::Call::of(call).arguments().for_each(|argument| self.clean(argument, store)),
        }
    }

    /// Cleans what a sanitizer was given, if the sanitizer would have thrown at a bad value.
    pub(super) fn sanitizer_returned(&self, call: NodeRef<'a>, store: &mut Store) {
        let failure_is_a_value = call.language().data().error_values;

        let validates = match self.view.callee(call) {
            Callee::Function(function) if function::body(function.node).is_some() => self.throws_to_refuse(function),
            _ => !failure_is_a_value && (is_dropped(call.node) || parses(call.node)),
        };
        if validates {
            self.clean_operands(call, store);
        }
    }

    /// Whether a call gives what the sanitizer, which it is handed by name, makes of each item.
    pub(super) fn maps_through_the_sanitizer(&self, call: NodeRef<'a>) -> bool {
        let is_sanitizer = |it: Node<'a>| call::is_called_back(it) && self.is_match(&self.rule.sanitizer, call.at(it));
        let maps = || call::receiver(call.node).is_none() || matches!(operation(call.node), Some((Operation::Maps, _)));
        call::arguments(call.node).any(is_sanitizer) && maps()
    }

    /// Whether a sanitizer can succeed and still say no.
    pub(super) fn answers_in_its_result(&self, call: NodeRef<'a>) -> bool {
        let Callee::Function(function) = self.view.callee(call) else { return false };
        let result_type = ast::Function::of(function.node).result_type().map_or("", Node::text);
        let truth_types = &function.language().data().words.truth_types;
        function.has(Flags::FALLIBLE) && truth_types.iter().any(|name| result_type.contains(name.as_str()))
    }

    /// A function that only transforms its argument, or that refuses in its result, says nothing by returning.
    pub(super) fn throws_to_refuse(&self, function: NodeRef<'a>) -> bool {
        let results = || function::returns(function.node).filter_map(|exit| ast::Return::of(exit).value());
        let is_true = |value: Node<'_>| value.is(Kind::Bool) && value.text() == "true";
        if function.has(Flags::FALLIBLE) || results().any(|value| is_a_test(value) && !is_true(value)) {
            return false;
        }
        let is_a_parameter = |value| function.outline.variable(value).is_some_and(|it| it.parameter().is_some());
        let makes_nothing = results().all(|value| is_true(value) || is_a_parameter(value));
        self.view.exits(function).contains(&Exit::Throws)
            || function.descendants().any(|node| parses(node) || (makes_nothing && may_be_a_check(node)))
    }
}

/// Whether a call is made only for its effect: nothing uses its result, nor a list of such results.
fn is_dropped(call: Node<'_>) -> bool {
    let whole = call.parent().filter(|parent| parent.is(Kind::Await)).unwrap_or(call);
    let callback =
        whole.parent().filter(|it| it.is(Kind::Return) && it.has(Flags::IMPLICIT)).and_then(function::enclosing);
    ast::is_statement(whole) || callback.and_then(call::taking).is_some_and(visits)
}

/// Whether a call only runs its callback for every item, as `forEach` and `await Promise.all(items.map(…))` do.
pub(super) fn visits(call: Node<'_>) -> bool {
    match operation(call) {
        Some((Operation::Visits, _)) => true,
        Some((Operation::Maps, _)) => is_joined(call),
        _ => false,
    }
}

/// Whether a call's promises are all awaited, and their results dropped.
pub(super) fn is_joined(call: Node<'_>) -> bool {
    let join = call::taking(call).filter(|it| call::meaning(*it) == Some(Meaning::Joins));
    join.and_then(Node::parent).is_some_and(|it| it.is(Kind::Await) && ast::is_statement(it))
}

fn is_a_test(value: Node<'_>) -> bool {
    matches!(value.kind(), Kind::Bool | Kind::Not | Kind::And | Kind::Fits)
        || (value.is(Kind::Binary) && matches!(value.text(), "==" | "in"))
        || matches!(operation(value), Some((Operation::Contains | Operation::Equals, _)))
}

fn may_be_a_check(node: Node<'_>) -> bool {
    let is_for_effect = || node.is(Kind::Call) && ast::is_statement(node);
    call::meaning(node).map_or_else(is_for_effect, |meaning| meaning == Meaning::Unwraps)
}

fn parses(call: Node<'_>) -> bool {
    matches!(operation(call), Some((Operation::Parses, _)))
}
