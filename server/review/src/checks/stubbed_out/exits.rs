//! New early exits that cut a function off.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Edit;
use uphold_semantic::View;
use uphold_semantic::behaviour::Exit;
use uphold_syntax::ast::{excerpt, function};
use uphold_syntax::{Kind, Node, Span};

use super::{CHECK, is_token_call};
use crate::context::Context;
use crate::findings::{Details, head_location, indentation, location_in};
use crate::product::{statements, subject};

pub fn cut_off<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Option<Finding> {
    let (exit, dead) = early_exit(&context.new, new)?;
    let ran_before = |step: &&Node<'_>| {
        let before = function::body(old.node).map(statements).unwrap_or_default();
        before.iter().any(|each| each.fingerprint() == step.fingerprint())
    };
    let matters = |step: &&Node<'a>| {
        !matches!(step.kind(), Kind::Function | Kind::Class)
            && (context.new.does_work(new.at(**step), &is_token_call)
                || context.new.exits(new.at(**step)) != [Exit::Ends])
    };
    dead.iter().filter(matters).find(ran_before).filter(|_| early_exit(&context.old, old).is_none())?;
    let text = new.node.file().text();
    let (first, last) = (text.line_span(exit.line()), text.line_span(text.line_of(exit.span().end - 1)));
    let is_alone = dead[0].span().start > last.end && indentation(exit).len() as u32 == exit.span().start - first.start;
    let removal = if is_alone {
        Span { start: first.start, end: last.end + 1 }
    } else {
        Span { end: dead[0].span().start, ..exit.span() }
    };
    let message = format!("`{}` cuts off the rest of {}", excerpt(exit.node), subject(new.node));
    let edit = Edit { location: location_in(new, removal), text: String::new() };
    Some(CHECK.finding(head_location(exit), message).restore("Remove the early exit", vec![edit]))
}

/// A statement that does no work and always leaves a function, and the statements after it.
fn early_exit<'a>(view: &View<'a>, function: NodeRef<'a>) -> Option<(NodeRef<'a>, Vec<Node<'a>>)> {
    let mut steps = statements(function::body(function.node)?);
    let is_exit = |step: NodeRef<'a>| {
        !matches!(step.kind(), Kind::Try | Kind::Function | Kind::Class)
            && view.always_leaves(step)
            && !view.does_work(step, &is_token_call)
    };
    let position = steps[..steps.len().checked_sub(1)?].iter().position(|step| is_exit(function.at(*step)))?;
    let dead = steps.split_off(position + 1);
    // A jump leads past the exit.
    let has_way_in = dead.iter().any(|step| step.is(Kind::Label));
    (!has_way_in).then(|| (function.at(steps[position]), dead))
}
