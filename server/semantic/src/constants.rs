//! The values of variables and fields that are given one only once.

use uphold_db::NodeRef;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, assignment};

use crate::View;
use crate::names::Definition;

/// How many variables in a row are followed to a value.
pub const MAX_STEPS: usize = 6;

/// The value of a variable that is given one exactly once, or else the expression itself.
pub fn followed(mut code: NodeRef<'_>) -> NodeRef<'_> {
    for _ in 0..MAX_STEPS {
        match only_value(code) {
            Some(value) => code = value,
            None => break,
        }
    }
    code
}

fn only_value(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.variable()?;
    let mut writes = name.outline.writes(variable);
    let write = writes.next().filter(|_| writes.next().is_none())?;
    let (target, value) = assignment(write.parent()?)?;
    (target == write).then_some(name.at(value.present()?))
}

/// Like [`followed`], and also through fields and imports.
pub fn resolved<'a>(view: &View<'a>, code: NodeRef<'a>) -> NodeRef<'a> {
    let code = followed(code);
    if let Some(value) = own_field(code) {
        return value;
    }
    let is_variable =
        code.is(Kind::Name) && code.outline.variable(code.node).is_some() && !code.outline.is_imported(code.text());
    match matches!(code.kind(), Kind::Name | Kind::Member) && !is_variable {
        true if let Definition::Value(value) = view.resolve(code) => value,
        _ => code,
    }
}

/// The value that a field of the enclosing class is declared with.
fn own_field(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let is_field = name.is(Kind::Member) || (name.is(Kind::Name) && name.outline.variable(name.node).is_none());
    let class = name.ancestors().find(|each| each.is(Kind::Class)).filter(|_| is_field)?;
    let mut fields = ast::Class::of(class).members().filter_map(assignment);
    fields.find(|(target, _)| target.text() == name.text())?.1.present().map(|value| name.at(value))
}
