//! A method that a base class or a framework ran, and that is gone from a class which stays.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, Loss};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Modifiers, Node};

use super::clues::purpose;
use super::shapes::refuses;
use super::topics::{Setting, Topic, names_in, topics};
use crate::context::Context;

/// Each with the new version of its class's module. No caller breaks when one goes, so nothing else shows the loss.
pub fn lost<'a>(context: &Context<'a>) -> impl Iterator<Item = (Loss<'a>, NodeRef<'a>)> {
    let removed = context.functions.iter().filter(|unit| unit.new.is_none() && unit.is_wanted && !unit.is_test);
    removed.filter_map(|unit| {
        let method = unit.old.filter(|it| is_run_by_others(*it))?;
        let (class, guard) = (function::class_of(method.node)?, guard_of(method)?);
        let module = context.new.module(context.diff.new_file(method.file)?).ok()?;
        let stays = module.classes().any(|it| it.text() == class.text());
        let lost = Difference::of_function(method);
        (stays && context.is_gone(guard)).then_some((Loss::alone(lost), module))
    })
}

fn is_run_by_others(method: NodeRef<'_>) -> bool {
    let is_inherited = |callee: Node<'_>| {
        let object = ast::Member::cast(callee).filter(|it| it.text() == method.text()).map(ast::Member::object);
        object.is_some_and(|it| it.descendants().any(|it| it.is(Kind::Name) && it.text() == "super"))
    };
    let marks = Vec::from_iter(function::wrappers(method.node).into_iter().flat_map(names_in));
    let is_a_hook = topics(&marks, Some(Setting::Marks)).contains(&Topic::Hook);
    method.has_modifier(Modifiers::OVERRIDE) || is_a_hook || method.descendants().any(is_inherited)
}

/// The first code of a method that may refuse, or that protects the rest.
fn guard_of(method: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let guards = |code: &NodeRef<'_>| refuses(*code) || purpose(*code).is_some();
    let validates = |mark: Node<'_>| topics(&names_in(mark), Some(Setting::Marks)).contains(&Topic::Clean);
    let body = function::body(method.node).filter(|_| function::wrappers(method.node).into_iter().any(validates));
    method.descendants().map(|it| method.at(it)).find(guards).or(body.map(|it| method.at(it)))
}
