//! The functions that code runs without writing a call of their name.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use crate::View;
use crate::calls::{Destination, destination};
use crate::names::is_receiver;
use crate::operations::values_data;

/// The names of the functions that a call through a variable, field or table may run.
pub(super) fn indirect_callees<'a>(view: &View<'a>, call: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let callee = call.at(call::callee(call.node));
    if let Some(supplier) = supplier_of(call) {
        let origins = Vec::from_iter(view.values(supplier).origins().iter().map(|&origin| view.code(origin)));
        return origins
            .into_iter()
            .filter(|it| is_method_reference(it.node))
            .map(without_constructor_reference)
            .collect();
    }
    let is_indirect = match callee.kind() {
        _ if !call.is(Kind::Call) => false,
        Kind::Name => is_assigned(callee),
        Kind::Member => {
            let object = callee.at(ast::Member::of(callee.node).object());
            let data = callee.language().data();
            data.implicit.call.iter().any(|name| name == callee.text())
                || view.assigns_member(call.file, callee.text())
                || may_hold_a_function(object, callee.text())
        }
        Kind::Function => false,
        _ => true,
    };
    if is_indirect {
        view.callee_origins(call).into_iter().map(without_constructor_reference).collect()
    } else {
        Vec::new()
    }
}

/// `clock` in `clock.get()`.
fn supplier_of(call: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let supplies = values_data(call.node).supplies.iter().any(|name| name == call::callee(call.node).text());
    let object = call::receiver(call.node).filter(|_| supplies && call::arguments(call.node).next().is_none())?;
    ast::last_name(object).map(|_| call.at(object))
}

/// Whether some code can only be a function as a value, as `Instant::now` is.
pub(super) fn is_method_reference(code: Node<'_>) -> bool {
    code.is(Kind::Member)
        && code.has(Flags::PATH)
        && code.file().language().data().implicit.constructor_reference.is_some()
        && call::of_callee(code).is_none()
}

/// The function that a callee only passes the call on to, as `f` is for `f.call` and `f.accept`.
pub(super) fn invoked(callee: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let invokes = callee.language().data().implicit.call.iter().any(|name| name == callee.text());
    ast::Member::cast(callee).filter(|_| invokes).map(ast::Member::object)
}

/// Whether an argument names a function, rather than an object or a class, and so may be called by what takes it.
pub(super) fn is_handed_on(argument: NodeRef<'_>) -> bool {
    if is_method_reference(argument.node)
        && matches!(destination(argument), Destination::Unseen | Destination::Returned)
    {
        return true;
    }
    if !matches!(argument.kind(), Kind::Name | Kind::Member) || call::taking(argument.node).is_none() {
        return false;
    }
    let (data, root) = (argument.language().data(), ast::root_of(argument.node));
    let is_class = data.functions_are_objects && argument.text().starts_with(char::is_uppercase);
    let is_function = match argument.outline.variable(root) {
        _ if data.implicit_receiver => argument.has(Flags::PATH),
        Some(variable) => variable.declaration.is(Kind::Function) || argument.outline.is_imported(root.text()),
        None => root.is(Kind::Name) && !is_receiver(argument.at(root)),
    };
    is_function && !is_class && !is_only_bound(argument)
}

/// Whether a function gets some of its arguments and is kept in a variable, which is used only to call it.
fn is_only_bound(function: NodeRef<'_>) -> bool {
    let binder = call::taking(function.node).filter(|it| call::known(*it) == Some((Meaning::Binds, function.node)));
    let Some((target, _)) = binder.and_then(Node::parent).and_then(assignment) else { return false };
    let Some(variable) = function.outline.variable(target).filter(|_| target.is(Kind::Name)) else { return false };
    let uses = || function.outline.uses(target);
    (variable.is_local() || uses().next().is_some()) && uses().all(|name| call::of_callee(name).is_some())
}

/// The names of the functions that an argument may be.
pub(super) fn handed_functions<'a>(view: &View<'a>, argument: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let mut names = vec![argument];
    if argument.is(Kind::Name) && is_assigned(argument) {
        names.extend(view.values(argument).origins().iter().map(|&origin| view.code(origin)));
    }
    names.into_iter().map(without_constructor_reference).collect()
}

/// `Thread` for `Thread::new`.
fn without_constructor_reference(name: NodeRef<'_>) -> NodeRef<'_> {
    let reference = name.language().data().implicit.constructor_reference.as_deref();
    ast::Member::cast(name)
        .filter(|it| it.has(Flags::PATH) && Some(it.text()) == reference)
        .map_or(name, |it| it.object())
}

/// Whether a name is a variable that code gives a value, and not a function, an import or a plain parameter.
fn is_assigned(name: NodeRef<'_>) -> bool {
    let Some(variable) = name.outline.variable(name.node) else { return false };
    let is_given = match variable.parameter() {
        Some(parameter) => ast::Param::of(parameter).default().is_some(),
        None => variable.declaration.is(Kind::Name) && !name.outline.is_imported(name.text()),
    };
    is_given || name.outline.writes(variable).nth(1).is_some()
}

/// Whether an object is made on the spot, or where its variable is declared, with a value for some member.
fn may_hold_a_function(object: NodeRef<'_>, member: &str) -> bool {
    let variable = object.variable();
    let made = variable.and_then(|it| assignment(it.declaration.parent()?)).map_or(object.node, |(_, value)| value);
    match made.kind() {
        Kind::Record => {
            object.language().data().members_by_index || made.children().any(|it| ast::key_text(it) == Some(member))
        }
        Kind::Call => {
            let name = Some(call::callee(made)).filter(|it| it.is(Kind::Name));
            let class = name.and_then(|it| object.outline.variable(it)).and_then(|it| ast::Class::cast(it.declaration));
            let mut fields = class.into_iter().flat_map(ast::Class::members).filter_map(assignment);
            fields.any(|(target, _)| target.text() == member)
        }
        _ => false,
    }
}
