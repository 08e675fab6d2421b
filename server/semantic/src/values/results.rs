//! What a call runs, and what it returns.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, TypeRef};

use super::containers::Key;
use super::{Effort, Evaluator, Value, Values};
use crate::names::{Conversions, Definition, is_receiver};

impl<'a> Evaluator<'_, 'a> {
    /// What a `Call` calls: functions, classes, and whatever else its callee may hold.
    pub fn callees(&mut self, call: NodeRef<'a>) -> Values {
        let callee = call.at(call::callee(call.node));
        let invokes = &call.language().data().implicit.call;
        let is_method = callee.is(Kind::Member) && !invokes.iter().any(|name| name == callee.text());
        let outer = self.effort;
        self.effort.sees_through_outside_code |= !is_method && self.active.is_empty();
        let mut values = self.evaluate(callee);
        if call.language().data().implicit.index_reads_as_type && !call.type_arguments().is_empty() {
            values = self.entries_if_table(callee, values);
        }
        let mut values = values.replace(|value| self.called(value, callee));
        if values.functions().next().is_none() {
            let Conversions { functions, are_all } = self.view.conversions(call);
            if are_all && !functions.is_empty() {
                values = Values::default();
            }
            functions.into_iter().for_each(|function| values.push(Value::Function(function)));
        }
        self.effort = outer;
        if call.language().data().overloading { self.with_overloads(values, call) } else { values }
    }

    fn entries_if_table(&mut self, callee: NodeRef<'a>, values: Values) -> Values {
        let is_generic = values.iter().any(|it| matches!(it, Value::Function(_) | Value::Class(_)));
        if is_generic { values } else { self.look_up(callee, values, &Key::Any, callee) }
    }

    /// Puts the functions that a call fits in the place of one that only has its name.
    fn with_overloads(&self, values: Values, call: NodeRef<'a>) -> Values {
        let (view, callee) = (self.view, call::callee(call.node));
        let as_values = |functions: Vec<NodeRef<'a>>| -> Values {
            functions.into_iter().map(|it| Values::from(Value::Function(it.ptr()))).collect()
        };
        let is_method = |it: NodeRef<'a>| !it.has(Flags::EXTENSION) && call::fits(call.node, it.node);
        let object = call::receiver(call.node).filter(|_| !values.functions().any(|it| is_method(view.code(it))));
        let extensions = object.map(|it| view.extension_functions(call, || view.resolve(call.at(it)).class()));
        if let Some(extensions) = extensions.filter(|it| !it.is_empty()) {
            return as_values(extensions);
        }
        values.replace(|value| match value {
            Value::Function(it)
                if view.code(it).text() == callee.text() && !function::is_method(view.code(it).node) =>
            {
                as_values(view.namesakes(call, view.code(it)))
            }
            _ => value.into(),
        })
    }

    fn called(&mut self, value: Value, callee: NodeRef<'a>) -> Values {
        let view = self.view;
        match value {
            Value::Object { class, .. } if is_receiver(callee) && is_function_type(view.code(class)) => {
                self.converted_to(view.code(class))
            }
            // `this(…)`, `Self(…)` and `cls(…)`.
            Value::Object { class, .. } if is_receiver(callee) => Value::Class(class).into(),
            Value::Object { .. } => {
                let methods = self.methods_among(&value.into(), &callee.language().data().implicit.call, callee);
                let methods: Values = methods.into_iter().map(|method| Value::Function(method).into()).collect();
                if methods.is_empty() { Value::Outside.into() } else { methods }
            }
            Value::Module { from, spelled, .. } => match view.default_export(from, &spelled) {
                Some(export @ (Definition::Function(_) | Definition::Class(_) | Definition::Unparsed(_))) => {
                    Value::from(export).into()
                }
                _ => Value::Outside.into(),
            },
            Value::Holder(items) => {
                let functions = items.into_iter().filter(|item| matches!(item, Value::Function(_) | Value::Class(_)));
                functions.chain([Value::Outside]).map(Values::from).collect()
            }
            Value::Parameter(parameter) => {
                let parameter = view.code(parameter);
                // Each caller answers for the function that it passes, so that one's callback is not another's.
                let is_callers_own = parameter.unit() == callee.unit() && !self.effort.follows_callers;
                let passed = match is_callers_own {
                    true => [self.default_of(parameter), Value::Outside.into()].into_iter().collect(),
                    false => self.arguments(parameter),
                };
                passed.replace(|value| match value {
                    Value::Parameter(_) => Value::Unknown.into(),
                    other => self.called(other, callee),
                })
            }
            other => other.into(),
        }
    }

    /// The functions that the product converts to a type, as in `HandlerFunc(serve)`.
    fn converted_to(&mut self, class: NodeRef<'a>) -> Values {
        self.elsewhere(("converted to", class.ptr()), |this| {
            let (view, class) = (this.view, this.view.code(class.ptr()));
            let files = this.files_to_search(class.text(), class).unwrap_or_default();
            let calls = files.into_iter().filter_map(|file| view.module(file).ok()).flat_map(NodeRef::calls);
            let calls = calls.filter_map(ast::Call::cast).filter(|it| it.callee().text() == class.text());
            let conversions = calls.filter(|it| view.resolve(it.callee()) == Definition::Class(class));
            let given: Values = conversions.filter_map(|it| it.argument(0)).map(|it| this.evaluate(it)).collect();
            given.functions().map(Value::Function).chain([Value::Outside]).map(Values::from).collect()
        })
    }

    /// What a `Call` returns.
    pub(super) fn result(&mut self, call: NodeRef<'a>) -> Values {
        if let Some(operand) = call::handed_back(call.node) {
            return self.evaluate(call.at(operand));
        }
        if let Some((Meaning::Selects, object)) = call::known(call.node) {
            return self.selected(call, call.at(object));
        }
        // Its wrappers are edges of its own.
        if let Some(wrapped) = call::wrapped_function(call.node) {
            let function = Value::Function(call.at(wrapped).ptr());
            match self.view.resolve(call).class() {
                None => return function.into(),
                // The constants of a class, such as an enum's, differ only in the function that each is given.
                Some(class) if class.file == call.file && class.contains(call.node) => {
                    let object = Value::Object { class: class.ptr(), is_exact: true };
                    return [function, object].into_iter().map(Values::from).collect();
                }
                Some(_) => {}
            }
        }
        if let Some(anonymous) = call.children().last().filter(|last| last.is(Kind::Class)) {
            return Value::Object { class: call.at(anonymous).ptr(), is_exact: true }.into();
        }
        let callees = self.callees(call);
        let is_own_class = is_receiver(call.at(call::callee(call.node)));
        let result = |callee: &Value| match *callee {
            Value::Class(class) => Value::Object { class, is_exact: !is_own_class }.into(),
            Value::Function(class) if call.has(Flags::CONSTRUCTS) => Value::Object { class, is_exact: true }.into(),
            Value::Function(function) => self.returned_to(call, self.view.code(function)),
            Value::Base(_) | Value::Unparsed(_) => callee.clone().into(),
            _ => self.result_of_outside(call),
        };
        callees.iter().map(result).collect()
    }

    /// What a call such as `getattr(object, name, default)` gives.
    fn selected(&mut self, call: NodeRef<'a>, object: NodeRef<'a>) -> Values {
        let (owners, keys) = (self.objects(object), self.keys(call.at(call::argument(call.node, 1))));
        let mut members = self.evaluate(call.at(call::argument(call.node, 2)));
        for (owner, key) in owners.iter().flat_map(|owner| keys.iter().map(move |key| (owner, key))) {
            members.add(match key {
                Key::Name(name) => self.member(owner.clone(), name, call),
                Key::Any => self.any_member(owner, call),
            });
        }
        members
    }

    fn result_of_outside(&mut self, call: NodeRef<'a>) -> Values {
        let mut held = Values::default();
        if let Some(container) = call::receiver(call.node).map(|it| call.at(ast::peel(it))) {
            let name = call::callee(call.node).text();
            let looks_up = call.language().data().implicit.look_up.iter().any(|it| it == name);
            if looks_up || self.effort.sees_through_outside_code {
                let owners = self.evaluate(container);
                let is_table = owners.iter().any(|owner| matches!(owner, Value::Literal(_)));
                let keys = if looks_up && is_table {
                    self.keys(call.at(call::argument(call.node, 0)))
                } else {
                    vec![Key::Any]
                };
                held = keys.iter().map(|key| self.look_up(container, owners.clone(), key, call)).collect();
                if looks_up && is_table {
                    held.add(self.union(call, call::arguments(call.node).skip(1).map(call::value_of)));
                    return held;
                }
            }
        }
        if !self.effort.sees_through_outside_code {
            return Value::Unknown.into();
        }
        for argument in call::arguments(call.node) {
            let given = self.evaluate(call.at(call::value_of(argument)));
            // A table is often made from a list of pairs.
            let items = self.opened(given, call);
            held.add(self.opened(items, call));
        }
        // Only a function is handed back under its own name.
        if held.functions().next().is_none() {
            held.origins.clear();
        }
        [held.held(), Value::Unknown.into()].into_iter().collect()
    }

    /// Puts the entries of each collection in its place.
    fn opened(&mut self, values: Values, at: NodeRef<'a>) -> Values {
        values.replace(|value| match value {
            Value::Literal(_) | Value::Holder(_) => self.entries(value.into(), &Key::Any, at),
            other => other.into(),
        })
    }

    /// What the repository's methods for an operator return, if its left operand has any.
    pub(super) fn result_of_operator(&mut self, operation: ast::Binary<NodeRef<'a>>) -> Values {
        let Some(names) = operation.language().data().implicit.operators.get(operation.text()) else {
            return Value::Unknown.into();
        };
        let objects = self.evaluate(operation.left());
        let objects = self.without_parameters(objects);
        let methods = self.methods_among(&objects, names, *operation);
        let results: Values = methods.into_iter().map(|method| self.returned(self.view.code(method))).collect();
        let is_known = !results.is_empty() && objects.iter().all(|it| matches!(it, Value::Object { .. }));
        let results = self.without_parameters(results);
        if is_known { results } else { [results, Value::Unknown.into()].into_iter().collect() }
    }

    /// What a function returns to one call, with that call's arguments for its parameters.
    fn returned_to(&mut self, call: NodeRef<'a>, function: NodeRef<'a>) -> Values {
        let returned = self.returned(function);
        let mut substitute = |value: Value| match value {
            Value::Parameter(parameter) if function.contains(self.view.code(parameter).node) => {
                self.passed(call, self.view.code(parameter))
            }
            other => other.into(),
        };
        returned.replace(|value| match value {
            Value::Holder(items) => items.into_iter().map(&mut substitute).collect::<Values>().held(),
            other => substitute(other),
        })
    }

    /// What a function returns or yields, in terms of its parameters.
    pub fn returned(&mut self, function: NodeRef<'a>) -> Values {
        let outer = self.effort;
        self.effort = Effort { follows_callers: false, ..outer };
        let values = self.elsewhere(("returned", function.ptr()), |this| {
            let function = this.view.code(function.ptr());
            // A class is all that is wanted of an object, and a declared one spares reading the body.
            let declared = this.within_declared_type(Values::default(), Some(function));
            let is_settled = |value: &Value| matches!(value, Value::Object { class, .. } if !this.view.code(*class).has(Flags::INTERFACE));
            if declared.iter().any(is_settled) {
                return declared;
            }
            let own = || function.descendants_until(|each| each.is(Kind::Function));
            let yields: Vec<_> = own().filter_map(ast::Yield::cast).map(ast::Yield::value).collect();
            if !yields.is_empty() {
                let item = |value: uphold_syntax::Node<'a>| match value.kind() {
                    Kind::Spread => this.items(function.at(ast::Spread::of(value).value())),
                    _ => this.evaluate(function.at(value)),
                };
                return yields.into_iter().flatten().map(item).collect::<Values>().held();
            }
            let values = this.union(function, function::results(function.node));
            this.within_declared_type(values, Some(function))
        });
        self.effort = outer;
        values
    }
}

fn is_function_type(class: NodeRef<'_>) -> bool {
    matches!(class.written_type(), Some(TypeRef::Function(_)))
}
