//! Loops, and the standard library's work on lists, maps and text.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::{Arguments, Interpreter, Shape, Value};
use crate::operations::{Operation, operation};

impl<'a> Interpreter<'_, 'a> {
    /// The items of a list. Anything else stands for one that is not known, or for itself.
    pub(super) fn items(&self, value: &Value) -> Vec<Value> {
        match &value.shape {
            Shape::List(list) => self.lists[*list].clone(),
            Shape::Nothing => Vec::new(),
            _ => vec![value.clone()],
        }
    }

    /// The keys and items that a loop goes through.
    fn entries(&self, value: &Value) -> Vec<(Value, Value)> {
        match &value.shape {
            Shape::List(list) => self.lists[*list].iter().map(|item| (Value::default(), item.clone())).collect(),
            Shape::Object(object) if self.objects[*object].class.is_none() => self.objects[*object]
                .fields
                .iter()
                .map(|(key, item)| (Value::text(key.clone()), item.clone()))
                .collect(),
            Shape::Either(all) => all.iter().flat_map(|each| self.entries(each)).collect(),
            Shape::Nothing => Vec::new(),
            _ => vec![Default::default()],
        }
    }

    pub(super) fn repeat(&mut self, each: ast::Loop<NodeRef<'a>>, frame: usize) -> Value {
        let iterable = each.iterable().map(|iterable| self.evaluate(iterable, frame)).unwrap_or_default();
        if self.request.is_none() {
            return self.go_through(each, &iterable, frame);
        }
        // What only one of several lists has is not in each result.
        let results: Vec<Value> = iterable.alternatives().iter().map(|it| self.go_through(each, it, frame)).collect();
        Value::either(results)
    }

    fn go_through(&mut self, each: ast::Loop<NodeRef<'a>>, iterable: &Value, frame: usize) -> Value {
        let is_map = matches!(iterable.shape, Shape::Object(_));
        // The loop's own steps count its counter up, so its first value says nothing.
        let steps = each.step().into_iter().flat_map(|step| step.node.descendants());
        for counter in steps.filter(|it| it.is(Kind::Name)) {
            self.assign(each.at(counter), Value::default(), frame);
        }
        let mut results = Vec::new();
        for (key, item) in self.entries(iterable) {
            if let Some(target) = each.target() {
                let value = match (each.has(Flags::OVER_KEYS), target.is(Kind::List)) {
                    (true, true) => self.list(vec![key, item]),
                    (true, false) => key,
                    (false, _) if is_map => key,
                    (false, _) => item,
                };
                self.bind(target, value, frame);
            }
            results.push(self.execute(each.body(), frame).value);
        }
        if each.has(Flags::COMPREHENSION) { self.list(results) } else { Value::default() }
    }

    /// The result of a well-known call, if it is one. `object` is its receiver.
    pub(super) fn standard_call(&mut self, code: NodeRef<'a>, object: &Value, arguments: &Arguments) -> Option<Value> {
        let operands = |first| {
            let is_method = call::receiver(code.node) == Some(first);
            is_method.then_some(object).into_iter().chain(&arguments.positional).cloned().collect::<Vec<_>>()
        };
        if let Some((meaning, first)) = call::known(code.node)
            && let [subject, others @ ..] = &operands(first)[..]
        {
            match (meaning, &subject.shape) {
                (Meaning::Error, _) => return Some(Shape::Nothing.into()),
                (Meaning::Copies | Meaning::Binds | Meaning::Success | Meaning::Present, _)
                | (Meaning::Unwraps | Meaning::Demands | Meaning::Preserves | Meaning::Sequence, _) => {
                    return Some(subject.clone());
                }
                (Meaning::Appends, Shape::List(list)) => {
                    let lists = others.iter().filter(|it| !matches!(it.shape, Shape::Text(_)) || others.len() == 1);
                    let add = |item: &Value| match self.request {
                        Some(_) if self.is_undecided() => Value::either([item.clone(), Shape::Flag(false).into()]),
                        Some(_) => item.clone(),
                        None => as_added(item.clone(), code, first),
                    };
                    let added: Vec<Value> = lists.map(add).collect();
                    self.lists[*list].extend(added);
                    return Some(Value::default());
                }
                (Meaning::Selects, _) => return Some(self.member(subject, others.first()?.as_text(), code)),
                _ => {}
            }
        }
        let (operation, written) = operation(code.node)?;
        let operands = operands(*written.first()?);
        let [subject, others @ ..] = &operands[..] else { return None };
        let is_collection = matches!(subject.shape, Shape::List(_) | Shape::Object(_));
        let results = match operation {
            Operation::Renders => return Some(formatted(subject, others)),
            Operation::Extends | Operation::Repacks if !subject.is_opaque() => {
                let is_first = matches!(subject.shape, Shape::Nothing);
                let added = others.iter().flat_map(|each| self.items(each));
                let added = added.map(|it| if is_first { as_added(it, code, written[0]) } else { it });
                self.items(subject).into_iter().chain(added).collect()
            }
            Operation::Filters if is_collection => return Some(subject.clone()),
            Operation::Keys if is_collection => self.entries(subject).into_iter().map(|(key, _)| key).collect(),
            Operation::Values if is_collection => self.entries(subject).into_iter().map(|(_, item)| item).collect(),
            Operation::Entries if is_collection => {
                self.entries(subject).into_iter().map(|(key, item)| self.list(vec![key, item])).collect()
            }
            Operation::Visits | Operation::Maps if is_collection => {
                let callback = others.first()?;
                let items = self.entries(subject).into_iter();
                items.map(|(_, item)| self.invoke(callback, Arguments::of([item]), code)).collect()
            }
            _ => return None,
        };
        Some(self.list(results))
    }
}

/// An item that a call adds to a list. Under a condition that the list is not under, it may be missing.
fn as_added(item: Value, call: NodeRef<'_>, list: Node<'_>) -> Value {
    let declaration = call.outline.variable(list).filter(|_| list.is(Kind::Name)).map(|it| it.declaration);
    let is_condition = |it: Node<'_>| it.is(Kind::If) && declaration.is_some_and(|list| !it.contains(list));
    let is_code = matches!(item.shape, Shape::Function(_) | Shape::Adapted(_) | Shape::Outside(_) | Shape::Class(_));
    let is_optional = is_code && call.ancestors().any(is_condition);
    if is_optional { Value::either([item, Shape::Flag(false).into()]) } else { item }
}

/// Fills in `%s` or `{}`, in their order.
fn formatted(format: &Value, values: &[Value]) -> Value {
    let Shape::Text(format) = &format.shape else { return Value::default() };
    let fill = |text: String, value: &Value| {
        let first = ["%s", "%v", "%d", "{}"].into_iter().filter_map(|hole| text.find(hole)).min();
        first.map_or(text.clone(), |at| [&text[..at], value.as_text(), &text[at + 2..]].concat())
    };
    Value::text(values.iter().fold(format.to_string(), fill))
}
