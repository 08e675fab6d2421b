//! Names the values of a row that gives its fields by position.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::names::Definition;
use uphold_syntax::ast;
use uphold_syntax::ast::{function, last_name};
use uphold_syntax::{Kind, Span};

use super::Run;
use crate::code::field_names;
use crate::product::words::identifiers;
use crate::testing::model::term::Term;

impl<'a> Run<'_, 'a> {
    /// The names of the fields of a `Record`, in order. Empty if they cannot be told.
    pub(super) fn fields_of_record(&self, record: NodeRef<'a>) -> Vec<SmolStr> {
        if let Some(path) = ast::Record::of(record.node).type_path() {
            return self.fields_named(record, last_name(path).unwrap_or_default());
        }
        // The type is written once, before the first row, and the neutral form does not keep it.
        let holder = record.parent().filter(|parent| parent.is(Kind::Pair)).unwrap_or(record.node).parent();
        let Some((table, first)) = holder.and_then(|it| Some((it, it.children().find(|row| row.present().is_some())?)))
        else {
            return Vec::new();
        };
        let header = record.node.file().text().slice(Span { start: table.span().start, end: first.span().start });
        let Some((before, after)) = header.split_once('{') else { return Vec::new() };
        match self.fields_named(record, identifiers(before).last().unwrap_or_default()) {
            fields if fields.is_empty() => fields_in_place(after),
            fields => fields,
        }
    }

    fn fields_named(&self, at: NodeRef<'a>, class: &str) -> Vec<SmolStr> {
        let declaration = at.outline.variable_at(class, at.node).map(|variable| variable.declaration);
        declaration.filter(|it| it.is(Kind::Class)).map(|class| fields_of_class(at.at(class))).unwrap_or_default()
    }

    /// The fields of the class that a call makes, if it is a plain record in test code.
    pub(super) fn fields_of_call(&self, call: NodeRef<'a>) -> Vec<SmolStr> {
        let callee = ast::Call::of(call).callee();
        let is_class = callee.is(Kind::Name) && callee.text().starts_with(char::is_uppercase);
        match is_class.then(|| self.view.resolve(callee)) {
            Some(Definition::Class(class)) if self.is_test_code(class) => {
                let mut members = ast::Class::of(class.node).members();
                let is_plain = members.all(|each| each.is(Kind::Let) || function::name(each).is_none());
                if is_plain { fields_of_class(class) } else { Vec::new() }
            }
            _ => Vec::new(),
        }
    }
}

fn fields_of_class(class: NodeRef<'_>) -> Vec<SmolStr> {
    field_names(class.node).map(SmolStr::from).collect()
}

/// The names in the body of a type that is declared where it is used: `a, b int; c string }`.
fn fields_in_place(body: &str) -> Vec<SmolStr> {
    let (mut fields, mut depth) = (Vec::new(), 0);
    for line in body.lines().flat_map(|line| line.split("//").take(1)).flat_map(|line| line.split(';')) {
        if depth == 0 {
            for word in line.split_whitespace().take_while(|word| word.starts_with(char::is_alphabetic)) {
                fields.extend(word.split(',').filter(|name| !name.is_empty()).map(SmolStr::from));
                if !word.ends_with(',') {
                    break;
                }
            }
        }
        depth += line.matches('{').count() as i32 - line.matches('}').count() as i32;
        if depth < 0 {
            break;
        }
    }
    fields
}

/// Gives each value that has no name the name of its field.
pub(super) fn named<'a>(values: Vec<Term<'a>>, fields: &[SmolStr]) -> Vec<Term<'a>> {
    let entries = values.into_iter().enumerate().map(|(position, value)| match fields.get(position) {
        Some(field) if !value.is(Kind::Pair) => {
            let origin = value.origin;
            Term::pair(field, value, origin)
        }
        _ => value,
    });
    entries.collect()
}
