//! What a step before a handler is called.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::Table;
use crate::routes::setup::Value;

impl<'a> Table<'_, 'a> {
    /// How middleware is spelled where it is mounted, unless that is only a parameter's name.
    pub(super) fn name_of(&self, value: &Value, function: Option<NodePtr>, is_wrapper: bool) -> String {
        let is_local = |it: &NodeRef<'a>| {
            let variable = it.is(Kind::Name).then(|| it.outline.variable(it.node)).flatten();
            variable.is_some_and(|it| {
                it.parameter().is_some() || ast::declarer(it.declaration).is_some_and(|it| it.is(Kind::Loop))
            })
        };
        let mut spellings = value.spellings.iter().rev().chain(&function).map(|it| self.setup.view.code(*it));
        // A wrapper goes by what has made it, and not by the variables that it has been in since.
        let written = || value.spellings.iter().map(|it| self.setup.view.code(*it)).filter(|_| is_wrapper);
        if let Some(decorator) = written().find(|it| it.parent().is_some_and(|it| it.is(Kind::Decorator))) {
            return ast::excerpt(decorator.node);
        }
        let maker = function.map(|it| self.setup.view.code(it).unit()).filter(|it| is_wrapper && it.is(Kind::Function));
        if let Some(maker) = maker {
            return function::label(maker.node);
        }
        if let Some(made) = written().find(|it| it.is(Kind::Call)) {
            return ast::excerpt(call::callee(made.node));
        }
        match spellings.find(|it| !is_local(it) && !it.is(Kind::Index)) {
            Some(named) if named.is(Kind::Function) && function::name(named.node).is_none() => "a closure".to_owned(),
            Some(named) if named.is(Kind::Function) => function::label(named.node),
            Some(named) if matches!(named.kind(), Kind::Class | Kind::String) => named.text().to_owned(),
            Some(call) if call.is(Kind::Call) => name_of_call(call.node),
            Some(written) => ast::excerpt(written.node),
            None => "…".to_owned(),
        }
    }
}

/// A call without the chain that it ends, and without the functions that are written in it.
fn name_of_call(call: Node<'_>) -> String {
    let is_chained = call::receiver(call).is_some_and(|it| it.is(Kind::Call));
    let is_function = |argument: &Node<'_>| call::value_of(*argument).is(Kind::Function);
    if !is_chained && !call::arguments(call).any(|it| is_function(&it)) {
        return ast::excerpt(call);
    }
    let callee = call::callee(call);
    let arguments = Vec::from_iter(call::arguments(call).filter(|it| !is_function(it)).map(ast::excerpt));
    let name = if is_chained { callee.text().to_owned() } else { ast::excerpt(callee) };
    format!("{name}({})", arguments.join(", "))
}
