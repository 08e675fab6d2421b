//! A new field that lacks the tag or annotation which all the others of its type have.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node, Span};

use super::CHECK;
use crate::code::is_target;
use crate::context::Context;
use crate::findings::{Details, head_location};
use crate::lexicon::LEXICON;

/// The fields of one type are closer kin than the functions of a file, so fewer make a habit.
const FEWEST: usize = 4;

pub fn unmarked<'a>(context: &Context<'a>, module: NodeRef<'a>) -> Vec<Finding> {
    let findings = module.classes().filter_map(|class| {
        let is_field = |each: &NodeRef<'_>| each.is(Kind::Let) && !each.has(Flags::STATIC) && !is_hidden(each.node);
        let (added, kept): (Vec<_>, Vec<_>) =
            ast::Class::of(class).members().filter(is_field).partition(|it| context.is_new(*it));
        let habit = mark(kept.first()?.node).filter(|_| kept.len() >= FEWEST)?;
        let field = added.into_iter().find(|field| mark(field.node).is_none() && !was_unmarked(context, *field))?;
        let (name, count) = (ast::Let::of(field).target().node.text(), kept.len());
        let message =
            format!("the field `{name}` lacks `{habit}`, which the {count} others of `{}` have", class.text());
        // A field that the class fills by itself needs no framework to do so.
        let is_written = |it: Node<'_>| is_target(it) && ast::last_name(it) == Some(name);
        let is_filled = ast::Let::of(field).value().is_some() || class.descendants().any(is_written);
        let is_habit = !(is_filled && LEXICON.habits.injecting.has(habit))
            && kept.iter().all(|each| mark(each.node) == Some(habit))
            && !name.is_empty();
        is_habit
            .then(|| CHECK.finding(head_location(field), message).help(format!("Add `{habit}`, as its siblings do.")))
    });
    findings.collect()
}

/// Whether the baseline has the field too, with another type and no mark.
fn was_unmarked<'a>(context: &Context<'a>, field: NodeRef<'a>) -> bool {
    let name = |it: Node<'a>| (function::class_of(it).map(Node::text), ast::Let::of(it).target().text());
    let old = context.diff.old_file(field.file).and_then(|file| context.old.module(file).ok());
    let mut members = old.into_iter().flat_map(NodeRef::classes).flat_map(|class| ast::Class::of(class.node).members());
    members.any(|it| it.is(Kind::Let) && name(it) == name(field.node) && mark(it).is_none())
}

/// Where capitals export a name, no library sees the other fields.
fn is_hidden(field: Node<'_>) -> bool {
    field.file().language().data().project().habits.capitals_export && !field.has(Flags::PUBLIC)
}

/// The name of a field's first annotation, or the key of its first tag.
fn mark(field: Node<'_>) -> Option<&str> {
    let annotation = ast::Let::of(field).decorators().next().map(|it| ast::Decorator::of(it).expression());
    let name = |it| ast::last_name(if Node::is(it, Kind::Call) { call::callee(it) } else { it });
    let text = field.file().text();
    let line = text.slice(Span { end: text.line_span(text.line_of(field.span().end)).end, ..field.span() });
    annotation.and_then(name).or_else(|| Some(line.split_once('`')?.1.split_once(":\"")?.0))
}
