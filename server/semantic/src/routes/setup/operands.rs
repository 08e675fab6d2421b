//! Reads the arguments that a row names as paths, methods and filters.

use uphold_grammars::routing::{Operand, Place, Row};

use super::{Arguments, Filter, Interpreter, Invocation, Reach, Shape, Value};
use crate::routes::path::{self, COMPUTED};

impl Interpreter<'_, '_> {
    /// The values of all those operands that a call has.
    pub fn operands(&self, operands: &[Operand], arguments: &Arguments) -> Vec<Value> {
        let count = arguments.positional.len();
        let index = |position: isize| usize::try_from(position).ok().or(count.checked_add_signed(position));
        let mut found = Vec::new();
        for Operand { place, field } in operands {
            let values: Vec<&Value> = match place {
                Place::At(position) => Vec::from_iter(index(*position).and_then(|at| arguments.positional.get(at))),
                Place::Range(start, end) => {
                    let range = index(*start).unwrap_or(0)..end.map_or(Some(count), index).unwrap_or(0);
                    arguments.positional.get(range).unwrap_or_default().iter().collect()
                }
                Place::Named(name) => {
                    arguments.named.iter().filter(|(each, _)| each == name).map(|(_, it)| it).collect()
                }
            };
            found.extend(values.into_iter().filter_map(|value| match (field, &value.shape) {
                (None, _) => Some(value.clone()),
                (Some(field), Shape::Object(object)) => self.objects[*object].field(field).cloned(),
                (Some(_), _) => None,
            }));
        }
        found.retain(|value| !matches!(value.shape, Shape::Nothing));
        found
    }

    /// The same, with lists taken apart.
    pub fn flat_operands(&self, operands: &[Operand], arguments: &Arguments) -> Vec<Value> {
        self.operands(operands, arguments).iter().flat_map(|value| self.flattened(value)).collect()
    }

    pub fn fits(&self, row: &Row, arguments: &Arguments) -> bool {
        row.when.as_ref().is_none_or(|when| {
            let values = self.operands(std::slice::from_ref(&when.operand), arguments);
            values.iter().filter_map(Value::word).any(|word| when.is.iter().any(|wanted| wanted == word))
        })
    }

    /// The paths that a call gives, as they are written.
    pub fn paths(&self, row: &Row, arguments: &Arguments) -> Vec<String> {
        let values = self.flat_operands(&row.path, arguments).into_iter().flat_map(|it| it.alternatives());
        let spell = |value: Value| {
            let text = without_placeholders(value.as_text());
            let text = if row.regex { path::from_regex(&text) } else { text };
            row.template.as_ref().map_or(text.clone(), |template| template.replace("{}", &text))
        };
        values.filter(|it| !matches!(it.shape, Shape::Object(_) | Shape::Function(_))).map(spell).collect()
    }

    /// Whether the first argument is the path, where that may be left out.
    pub(super) fn starts_with_path(&self, invocation: &Invocation) -> bool {
        let [first, rest @ ..] = &invocation.arguments.positional[..] else { return false };
        let has_own_path = invocation.receiver.is_some_and(|it| self.routers[it.0].parent.is_some());
        let is_path = |value: &Value| match &value.shape {
            Shape::Text(_) => true,
            Shape::Either(all) => all.iter().any(|each| matches!(each.shape, Shape::Text(_))),
            Shape::Unknown => !rest.is_empty() && !has_own_path,
            // A global, such as the environment, and no package's middleware.
            Shape::Outside(outside) => !rest.is_empty() && outside.names.iter().any(|name| !name.is_qualified),
            _ => false,
        };
        self.flattened(first).first().is_some_and(is_path)
    }

    /// The HTTP methods that a call or an annotation names. Empty if it names none.
    pub fn methods(&self, row: &Row, name: &str, arguments: &Arguments) -> Vec<&'static str> {
        let given = self.flat_operands(&row.http_from, arguments);
        let named = given.iter().filter_map(Value::word).chain(row.http_in_name.then_some(name));
        named.filter_map(path::method_in).collect()
    }

    /// The routes that some values stand for: paths, methods, controllers, or objects with a path and a method.
    pub fn filters(&self, values: &[Value], invocation: &Invocation) -> Reach {
        let (mut reach, mut method) = (Reach::default(), None);
        let spell = |text: &str| {
            let filter = path::as_filter(text, invocation.framework.star_is_segment);
            if invocation.row.subtree { path::join(&filter, "**") } else { filter }
        };
        for value in values.iter().flat_map(Value::alternatives) {
            let arguments = match &value.shape {
                Shape::Object(object) => self.objects[*object].fields.iter().map(|(_, it)| it.clone()).collect(),
                Shape::Outside(outside) => outside.arguments.iter().flat_map(Arguments::all).cloned().collect(),
                _ => Vec::new(),
            };
            let own_method = arguments.iter().filter_map(Value::word).find_map(path::method_named);
            let is_path = |it: &&Value| matches!(&it.shape, Shape::Text(text) if path::method_named(text).is_none());
            let text = arguments.iter().find(is_path).unwrap_or(&value).as_text();
            match (&value.shape, value.word().and_then(path::method_named), path::split_lookahead(text)) {
                (_, Some(named), _) => method = Some(named),
                (Shape::Class(class), ..) => reach.only.push(Filter { class: Some(*class), ..Filter::of("/**") }),
                (.., Some((all, left_out))) => {
                    reach.only.push(Filter::of(all));
                    reach.except.extend(left_out.into_iter().map(Filter::of));
                }
                _ => reach.only.push(Filter { method: own_method.or(method), ..Filter::of(spell(text)) }),
            }
        }
        if method.is_some() && reach.only.is_empty() {
            reach.only.push(Filter { method, ..Filter::of("/**") });
        }
        reach
    }
}

/// A `${setting}` in a path is filled in at run time.
fn without_placeholders(text: &str) -> String {
    match text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?.1))) {
        Some((before, after)) => [before, COMPUTED, &without_placeholders(after)].concat(),
        None => text.to_owned(),
    }
}
