//! Decorators and middleware of the repository, read as helpers around a function's body.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, assignment, call, function, root_of};
use uphold_syntax::{Flags, Kind, Node};

use super::context::Context;

/// The function that a wrapper puts in the place of the one that it is given.
#[derive(Clone, Copy)]
pub struct Wrapping<'a> {
    pub function: NodeRef<'a>,
    /// The declaration of the variable by which it calls the wrapped function.
    pub inner: NodeRef<'a>,
}

/// The expressions that wrap a function, outermost first.
pub fn wrappers<'a>(context: Context<'_, 'a>, function: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let registered = context.scope.registered_wrappers(context.view, function.ptr());
    let own = function::wrappers(function.node).into_iter().map(|wrapper| function.at(wrapper));
    registered.into_iter().map(|wrapper| context.view.code(wrapper)).chain(own).collect()
}

impl<'a> Wrapping<'a> {
    /// `None` for outside code, and for a decorator that hands the function back as it is.
    pub fn of(view: &View<'a>, wrapper: NodeRef<'a>) -> Option<Wrapping<'a>> {
        let found = *view.memo(("wrapping", wrapper.ptr()), || {
            Wrapping::find(view, view.code(wrapper.ptr())).map(|found| (found.function.ptr(), found.inner.ptr()))
        });
        found.map(|(function, inner)| Wrapping { function: view.code(function), inner: view.code(inner) })
    }

    fn find(view: &View<'a>, wrapper: NodeRef<'a>) -> Option<Wrapping<'a>> {
        let name = ast::Call::cast(wrapper.node).map_or(wrapper.node, ast::Call::callee);
        let Callee::Function(decorator) = view.callable(wrapper.at(name)) else { return None };
        let nested = decorator.descendants().skip(1).filter(|each| each.is(Kind::Function));
        nested.map(|each| decorator.at(each)).find_map(|function| {
            let calls = function::body(function.node)
                .into_iter()
                .flat_map(|body| body.descendants())
                .filter(|each| each.is(Kind::Call));
            let inner = calls.into_iter().find_map(|each| wrapped_function(function, each))?;
            Some(Wrapping { function, inner: function.at(inner) })
        })
    }
}

/// The variable that a call goes through, if it holds what the function around `wrapper` was given.
fn wrapped_function<'a>(wrapper: NodeRef<'a>, call: Node<'a>) -> Option<Node<'a>> {
    let callee = call::callee(call);
    let name = root_of(callee);
    let variable =
        wrapper.outline.variable(name).filter(|variable| variable.function() == function::enclosing(wrapper.node))?;
    // `original = descriptor.value` takes the method out of a parameter.
    let source = variable
        .declaration
        .parent()
        .and_then(assignment)
        .and_then(|(_, value)| wrapper.outline.variable(root_of(value)));
    let is_given = source.unwrap_or(variable).parameter().is_some_and(|parameter| !parameter.has(Flags::RECEIVER));
    // `next.ServeHTTP(w, r)` and `original.apply(this, args)` hand the wrapper's own arguments on.
    let is_own_parameter = |argument: Node<'a>| {
        wrapper
            .outline
            .variable(call::value_of(argument))
            .is_some_and(|each| each.scope == wrapper.node && each.parameter().is_some())
    };
    let count = function::parameters(wrapper.node).count();
    let forwards = ast::Selection::cast(callee).map(ast::Selection::object) == Some(name)
        && count > 0
        && call::arguments(call).filter(|argument| is_own_parameter(*argument)).count() >= count;
    (is_given && (callee == name || forwards)).then_some(variable.declaration)
}
