//! What a parameter holds: something of its type, its default, or what its callers pass.

use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::{Effort, Evaluator, Value, Values};
use crate::names::is_handed_on;

/// A name that more files than this mention is not searched for. What depends on it is then unknown.
const MAX_FILES: usize = 60;

impl<'a> Evaluator<'_, 'a> {
    pub fn without_parameters(&mut self, values: Values) -> Values {
        if !values.iter().any(|value| matches!(value, Value::Parameter(_))) {
            return values;
        }
        values.replace(|value| {
            let Value::Parameter(parameter) = value else { return value.into() };
            let parameter = self.view.code(parameter);
            let passed = match self.effort.follows_callers {
                true => self.arguments(parameter),
                false => [self.default_of(parameter), Value::Unknown.into()].into_iter().collect(),
            };
            let passed =
                passed.replace(|it| if matches!(it, Value::Parameter(_)) { Value::Unknown } else { it }.into());
            self.within_declared_type(passed, Some(parameter))
        })
    }

    pub(super) fn default_of(&mut self, parameter: NodeRef<'a>) -> Values {
        ast::Param::of(parameter).default().map(|default| self.evaluate(default)).unwrap_or_default()
    }

    /// The functions that a callback is given one by one and calls, as in `hooks.forEach(hook => hook())`.
    pub(super) fn visited_functions(&mut self, parameter: NodeRef<'a>) -> Values {
        let Some(list) = visited_list(parameter) else { return Values::default() };
        self.items(list).functions().map(|function| Value::Function(function).into()).collect()
    }

    /// What one call passes for a parameter.
    pub(super) fn passed(&mut self, call: NodeRef<'a>, parameter: NodeRef<'a>) -> Values {
        let Some(function) = function::enclosing(parameter.node) else { return Value::Unknown.into() };
        let bound = call::bind(call.node, function).into_iter().filter(|(_, each)| *each == parameter.node);
        let arguments: Vec<_> = bound.map(|(argument, _)| argument).collect();
        if arguments.iter().any(|argument| argument.is(Kind::Spread)) {
            return Value::Unknown.into();
        }
        match self.union(call, arguments.iter().copied().map(call::value_of)) {
            values if parameter.has(Flags::REST) => values.held(),
            _ if arguments.is_empty() => self.default_of(parameter),
            values => values,
        }
    }

    /// What any caller in the product passes for a parameter.
    pub(super) fn arguments(&mut self, parameter: NodeRef<'a>) -> Values {
        let outer = self.effort;
        self.effort = Effort { follows_callers: true, ..outer };
        let values = self.elsewhere(("arguments", parameter.ptr()), |this| {
            let parameter = this.view.code(parameter.ptr());
            let Some(function) = function::enclosing(parameter.node) else { return Value::Unknown.into() };
            let values = this.passed_by_all(parameter.at(function), parameter);
            let values = values.replace(|value| match value {
                Value::Parameter(outer) => this.arguments(this.view.code(outer)),
                other => other.into(),
            });
            match values.is_empty() {
                true => [this.default_of(parameter), Value::Unknown.into()].into_iter().collect(),
                false => values,
            }
        });
        self.effort = outer;
        values
    }

    fn passed_by_all(&mut self, function: NodeRef<'a>, parameter: NodeRef<'a>) -> Values {
        let view = self.view;
        // What a decorator returns is given the decorated function too.
        let named = if function::is_unit(function.node) { function } else { function.unit() };
        let Some(files) = function::known_as(named.node).and_then(|name| self.files_to_search(name, named)) else {
            return Value::Unknown.into();
        };
        let mut uses = view.mentions_of(named, &files);
        if named != function {
            uses.retain(|name| decorated_by(*name).is_some());
            uses.extend(view.mentions_of(function, &[function.file]));
            uses.extend(function::name(function.node).is_none().then_some(function));
        }
        let is_first = function::parameters(function.node).next() == Some(parameter.node);
        let mut values = Values::default();
        for name in uses {
            let this = Value::Function(function.ptr());
            let outer = std::mem::replace(&mut self.effort.follows_callers, false);
            let mut callees = match call::of_callee(name.node) {
                Some(call) => self.callees(name.at(call)),
                None => self.evaluate(name),
            };
            self.effort.follows_callers = outer;
            callees = callees.replace(|callee| match callee {
                Value::Class(class) if view.constructor(view.code(class), None) == Some(named) => this.clone().into(),
                other => other.into(),
            });
            let is_it = callees.iter().any(|callee| *callee == this);
            match (call::of_callee(name.node), decorated_by(name)) {
                (call, Some(decorated)) if is_first && call.is_some() == (named != function) => {
                    values.add(self.evaluate(decorated));
                }
                (Some(call), _) if is_it => values.add(self.passed(name.at(call), parameter)),
                (Some(_), _) if !callees.is_complete() => values.push(Value::Unknown),
                (None, _) if is_it && is_handed_on(name.node) => values.add(self.passed_to_callback(name, parameter)),
                _ => {}
            }
        }
        values
    }

    /// What a helper passes to a function that it is given.
    fn passed_to_callback(&mut self, callback: NodeRef<'a>, parameter: NodeRef<'a>) -> Values {
        let Some(taker) = call::taking(callback.node).map(|it| callback.at(it)) else { return Value::Unknown.into() };
        let mut values = Values::default();
        for callee in self.callees(taker).iter() {
            let Value::Function(helper) = *callee else { return Value::Unknown.into() };
            let helper = self.view.code(helper);
            let bound = call::bind(taker.node, helper.node);
            let own = bound.iter().find(|(argument, _)| argument.contains(callback.node));
            for name in own.into_iter().flat_map(|(_, own)| helper.outline.uses(ast::Param::of(*own).target())) {
                values.add(match call::of_callee(name) {
                    Some(call) => self.passed(helper.at(call), parameter),
                    None => Value::Unknown.into(),
                });
            }
        }
        values
    }

    /// The product's files that mention a name, unless there are too many.
    pub(super) fn files_to_search(&self, name: &str, from: NodeRef<'a>) -> Option<Vec<FileId>> {
        Some(self.view.peers_mentioning(name, from)).filter(|files| files.len() <= MAX_FILES)
    }
}

/// The list whose items a callback gets in a parameter, if it calls them.
fn visited_list(parameter: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let callback =
        function::enclosing(parameter.node).filter(|it| function::parameters(*it).next() == Some(parameter.node))?;
    let (Meaning::Iterates | Meaning::Maps, mut list) = call::known(call::taking(callback)?)? else { return None };
    while let Some((Meaning::Sequence, inner)) = call::known(list) {
        list = inner;
    }
    let invokes = &parameter.language().data().implicit.call;
    let is_called = |name: Node<'_>| {
        let invoker = name.parent().filter(|it| it.is(Kind::Member) && invokes.iter().any(|each| each == it.text()));
        call::of_callee(invoker.unwrap_or(name)).is_some()
    };
    parameter.outline.uses(ast::Param::of(parameter.node).target()).any(is_called).then(|| parameter.at(list))
}

/// The function or class that a name is the decorator of, as `route` is in `@route` and in `@route("/")`.
fn decorated_by(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let decorator = call::of_callee(name.node).unwrap_or(name.node).parent().filter(|it| it.is(Kind::Decorator))?;
    decorator.ancestors().nth(1).filter(|it| matches!(it.kind(), Kind::Function | Kind::Class)).map(|it| name.at(it))
}
