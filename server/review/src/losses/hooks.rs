//! A method that a base class or a framework ran, and that is gone from a class which stays.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, Loss};
use uphold_semantic::purpose::purpose_of;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Modifiers, Node};

use super::clues::purpose;
use super::shapes::refuses;
use super::topics::{Setting, Topic, names_in, suggests};
use crate::context::Context;
use crate::product::is_decorated;

/// Each with the new version of its class's module. No caller breaks when one goes, so nothing else shows the loss.
pub fn lost<'a>(context: &Context<'a>) -> impl Iterator<Item = (Loss<'a>, NodeRef<'a>)> {
    let removed = context.functions.iter().filter(|unit| unit.new.is_none() && unit.is_wanted && !unit.is_test);
    removed.filter_map(|unit| {
        let method = unit.old.filter(|it| is_marked(*it) || is_expected_by_a_base(context, *it))?;
        let (class, guard) = (function::class_of(method.node)?, guard_of(method)?);
        let module = context.new.module(context.diff.new_file(method.file)?).ok()?;
        let stays = module.classes().any(|it| it.text() == class.text());
        let lost = Difference::of_step(method);
        (stays && context.is_gone(guard)).then_some((Loss::alone(lost), module))
    })
}

/// A library's base class cannot be read, so a check that nothing calls is taken to be one that it does.
fn is_expected_by_a_base<'a>(context: &Context<'a>, method: NodeRef<'a>) -> bool {
    let class = function::class_of(method.node).filter(|it| ast::Class::of(*it).bases().next().is_some());
    let Some(class) = class.filter(|_| guard_of(method).is_some()) else { return false };
    let mut bases = context.old.bases(method.at(class)).into_iter();
    let is_a_check = suggests(Topic::Clean, &[method.text()], Setting::Values) && !is_decorated(method.node);
    bases.any(|base| context.old.method(base, method.text()).is_some() && purpose_of(method.text()).is_some())
        || (is_a_check && context.old.references(method.ptr()).is_empty())
}

fn is_marked(method: NodeRef<'_>) -> bool {
    let is_inherited = |callee: Node<'_>| {
        let object = ast::Member::cast(callee).filter(|it| it.text() == method.text()).map(ast::Member::object);
        object.is_some_and(|it| it.descendants().any(|it| it.is(Kind::Name) && it.text() == "super"))
    };
    let marks = Vec::from_iter(function::wrappers(method.node).into_iter().flat_map(names_in));
    let is_a_hook = suggests(Topic::Hook, &marks, Setting::Marks);
    method.has_modifier(Modifiers::OVERRIDE) || is_a_hook || method.descendants().any(is_inherited)
}

/// The first code of a method that may refuse, or that protects the rest.
fn guard_of(method: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let guards = |code: &NodeRef<'_>| refuses(*code) || purpose(*code).is_some();
    let validates = |mark: Node<'_>| suggests(Topic::Clean, &names_in(mark), Setting::Marks);
    let body = function::body(method.node).filter(|_| function::wrappers(method.node).into_iter().any(validates));
    method.descendants().map(|it| method.at(it)).find(guards).or(body.map(|it| method.at(it)))
}
