//! Uses of a record whose components changed. Its constructor and accessors are not written, so no function shows it.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node};

use super::{CHECK, HELP, Users, twin};
use crate::context::Context;
use crate::findings::{Details, head_location};

pub fn stale_uses<'a>(context: &Context<'a>, users: &Users<'_, 'a>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (old, new) in reshaped(context) {
        let finding = |at: NodeRef<'a>, fault: &str| {
            let finding = CHECK.finding(head_location(at), format!("{fault}, and this still uses the old form"));
            finding.help(HELP).related(new.name_location(), "the record as it is now")
        };
        let (before, after) = (components(old), components(new));
        for name in before.iter().filter(|name| !after.contains(name) && !has_method(context, new, name)) {
            let calls =
                users.modules(new, name).flat_map(NodeRef::calls).filter(|call| reads(context, *call, new, name));
            let fault = format!("`{}.{name}` has been removed", new.text());
            findings.extend(calls.map(|call| finding(call, &fault)));
        }
        if before.len() != after.len() {
            let calls = users.modules(new, new.text()).flat_map(NodeRef::calls);
            let stale =
                calls.filter(|call| call::arguments(call.node).count() == before.len() && misfits(context, *call, new));
            let fault = format!("`{}` is now made of `{}`", new.text(), after.join(", "));
            findings.extend(stale.map(|call| finding(call, &fault)));
        }
    }
    findings
}

/// The records whose components differ, as they were and as they are.
fn reshaped<'a>(context: &Context<'a>) -> Vec<(NodeRef<'a>, NodeRef<'a>)> {
    let mut pairs = Vec::new();
    for file in context.files.iter().filter(|file| file.new_error.is_none()) {
        for old in file.old_module().into_iter().flat_map(NodeRef::classes).filter(|old| !components(*old).is_empty()) {
            let namesakes: Vec<_> = file
                .new_module()
                .into_iter()
                .flat_map(NodeRef::classes)
                .filter(|new| new.text() == old.text())
                .collect();
            if let [new] = namesakes[..]
                && !components(new).is_empty()
                && components(new) != components(old)
            {
                pairs.push((old, new));
            }
        }
    }
    pairs
}

/// The fields that a class declares in its heading.
fn heading_fields(class: NodeRef<'_>) -> impl Iterator<Item = Node<'_>> {
    let body = ast::Class::of(class.node).body();
    body.children().take_while(move |member| member.is(Kind::Let) && member.span().end <= body.span().start)
}

fn components(class: NodeRef<'_>) -> Vec<&str> {
    heading_fields(class).map(|field| ast::Let::of(field).target().text()).collect()
}

fn has_method<'a>(context: &Context<'a>, class: NodeRef<'a>, name: &str) -> bool {
    context.new.lineage(class).into_iter().any(|each| !context.new.methods(each, Some(name)).is_empty())
}

/// Whether a call, which the baseline has too, reads a component of a record.
fn reads<'a>(context: &Context<'a>, call: NodeRef<'a>, record: NodeRef<'a>, component: &str) -> bool {
    ast::member(call::callee(call.node)).is_some_and(|(object, name)| {
        name == component
            && call::arguments(call.node).next().is_none()
            && context.new.resolve(call.at(object)) == Definition::Instance(record)
            && twin(context, call, |_| true).is_some()
    })
}

/// Whether a call makes a record, and none of the constructors that are written out takes its arguments.
fn misfits<'a>(context: &Context<'a>, call: NodeRef<'a>, record: NodeRef<'a>) -> bool {
    let takes_any_number = heading_fields(record).any(|field| ast::type_text(field).ends_with("..."));
    let takes_them = |member: Node<'_>| member.has(Flags::CONSTRUCTS) && call::fits(call.node, member);
    call.has(Flags::CONSTRUCTS)
        && ast::last_name(call::callee(call.node)) == Some(record.text())
        && !takes_any_number
        && !ast::Class::of(record.node).members().any(takes_them)
        && context.new.resolve(call.at(call::callee(call.node))) == Definition::Class(record)
}
