//! Which objects the language calls methods of at a node, and under which names.

use smallvec::SmallVec;
use smol_str::format_smolstr;
use uphold_grammars::language::ImplicitCalls;
use uphold_syntax::ast::{self, assignment, call, is_resource};
use uphold_syntax::{Kind, Modifiers, Node};

use crate::operations::values_data;

#[derive(Clone, Copy)]
pub struct Protocol<'a> {
    pub object: Node<'a>,
    pub methods: &'static [String],
    /// Nearly any object may stand there, and few have the methods. So subtypes are searched only if its class has one.
    pub is_incidental: bool,
}

#[derive(Default)]
struct Protocols<'a>(SmallVec<[Protocol<'a>; 2]>);

impl<'a> Protocols<'a> {
    fn add(&mut self, object: Node<'a>, methods: &'static [String]) {
        self.push(Protocol { object, methods, is_incidental: false });
    }

    fn add_incidental(&mut self, object: Node<'a>, methods: &'static [String]) {
        self.push(Protocol { object, methods, is_incidental: true });
    }

    fn push(&mut self, protocol: Protocol<'a>) {
        if !protocol.methods.is_empty() && may_be_object(protocol.object) {
            self.0.push(protocol);
        }
    }

    /// What a node does with its operands.
    fn add_own(&mut self, node: Node<'a>, implicit: &'static ImplicitCalls) {
        let listed = |table: &'static std::collections::HashMap<String, Vec<String>>, key: &str| {
            table.get(key).map_or(&[][..], Vec::as_slice)
        };
        match node.kind() {
            Kind::With => ast::With::of(node).resources().for_each(|it| self.add(resource_value(it), &implicit.exit)),
            Kind::Index if is_deleted(node, implicit) => self.add(ast::Index::of(node).object(), &implicit.delete),
            Kind::Index => self.add(ast::Index::of(node).object(), &implicit.index),
            Kind::Template => node.children().for_each(|part| self.add(part, &implicit.format)),
            Kind::Unary => self.add_incidental(ast::Unary::of(node).operand(), listed(&implicit.unary, node.text())),
            Kind::Await if is_at_hand(ast::Unary::of(node).operand()) => {
                self.add_incidental(ast::Unary::of(node).operand(), &implicit.awaited);
            }
            Kind::Let if !implicit.dispose.is_empty() && node.has_modifier(Modifiers::DISPOSED) => {
                self.add(resource_value(node), &implicit.dispose);
            }
            Kind::Assign => {
                let target = ast::Assign::of(node).target();
                if let Some(entry) = ast::Index::cast(target) {
                    return self.add(entry.object(), &implicit.store);
                }
                if let Some(member) = ast::Member::cast(target) {
                    self.add_incidental(member.object(), &implicit.set_member);
                }
                self.add(target, listed(&implicit.operators, node.text()));
            }
            Kind::Binary => {
                let [left, right] = node.parts();
                self.add(if node.text() == "in" { right } else { left }, listed(&implicit.operators, node.text()));
                self.add_incidental(right, listed(&implicit.reflected, node.text()));
                if implicit.concatenates && is_text(node) {
                    [left, right].into_iter().for_each(|part| self.add_incidental(part, &implicit.format));
                }
            }
            Kind::Call if !implicit.builtins.is_empty() => {
                let callee = call::callee(node);
                let Some(methods) = methods_run_by(callee, implicit) else { return };
                for (position, argument) in call::arguments(node).enumerate() {
                    let is_incidental = position > 0 || !callee.is(Kind::Name);
                    self.push(Protocol { object: argument, methods, is_incidental });
                }
            }
            _ => {}
        }
    }

    /// What its parent does with a node, as soon as that has been evaluated.
    fn add_by_place(&mut self, node: Node<'a>, implicit: &'static ImplicitCalls) {
        let Some(parent) = node.parent() else { return };
        if is_iterable(node) {
            self.add(node, &implicit.iterate);
        } else if is_resource(node) {
            self.add(resource_value(node), &implicit.enter);
        } else if implicit.unpacks && is_unpacked(node, parent) && is_at_hand(node) {
            self.add_incidental(node, &implicit.iterate);
        } else if !implicit.truth.is_empty() && is_condition(node, parent) && is_at_hand(node) {
            self.add_incidental(node, &implicit.truth);
        }
    }
}

pub fn protocols_at(node: Node<'_>) -> SmallVec<[Protocol<'_>; 2]> {
    let (implicit, mut protocols) = (&node.file().language().data().implicit, Protocols::default());
    protocols.add_own(node, implicit);
    protocols.add_by_place(node, implicit);
    protocols.0
}

/// The names of the methods that run because an object is looped over or held as a resource.
pub(super) fn protocols_of(object: Node<'_>) -> Vec<&'static [String]> {
    let implicit = &object.file().language().data().implicit;
    let resource = object.parent().filter(|it| assignment(*it).is_some()).unwrap_or(object);
    match () {
        _ if is_iterable(object) => vec![&implicit.iterate],
        _ if is_resource(resource) => vec![&implicit.enter, &implicit.exit],
        _ => Vec::new(),
    }
}

pub(super) fn is_iterable(node: Node<'_>) -> bool {
    node.parent().and_then(ast::Loop::cast).is_some_and(|each| each.iterable() == Some(node))
}

fn methods_run_by(callee: Node<'_>, implicit: &'static ImplicitCalls) -> Option<&'static Vec<String>> {
    let Some(member) = ast::Member::cast(callee) else { return implicit.builtins.get(callee.text()) };
    let qualified = format_smolstr!("{}.{}", member.object().text(), callee.text());
    let as_method = &qualified[member.object().text().len()..];
    implicit.builtins.get(qualified.as_str()).or_else(|| implicit.builtins.get(as_method))
}

fn may_be_object(node: Node<'_>) -> bool {
    let node = ast::peel(node);
    match node.kind() {
        Kind::Name | Kind::Member | Kind::Call | Kind::Index | Kind::Record => true,
        Kind::Binary if node.file().language().data().implicit.operators.contains_key(node.text()) => {
            may_be_object(ast::Binary::of(node).left())
        }
        _ => false,
    }
}

/// Whether an object's class shows without reading what some function returns.
pub(super) fn is_at_hand(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Name | Kind::Member => true,
        Kind::Call => call::callee(node).text().starts_with(char::is_uppercase),
        _ => false,
    }
}

fn is_text(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::String | Kind::Template)
        || (node.is(Kind::Binary) && node.text() == "+" && node.parts::<2>().into_iter().rev().any(is_text))
}

fn is_deleted(entry: Node<'_>, implicit: &ImplicitCalls) -> bool {
    let statement = entry.parent().filter(|it| it.is(Kind::Other) && !implicit.delete.is_empty());
    statement.is_some_and(|it| values_data(it).delete.as_deref() == Some(it.text()))
}

fn is_unpacked(node: Node<'_>, parent: Node<'_>) -> bool {
    match assignment(parent) {
        Some((target, value)) => value == node && target.is(Kind::List),
        None => parent.is(Kind::Spread) && parent.parent().is_some_and(|whole| !whole.is(Kind::Record)),
    }
}

fn is_condition(node: Node<'_>, parent: Node<'_>) -> bool {
    match parent.kind() {
        Kind::Not | Kind::And | Kind::Or => true,
        Kind::If => ast::If::of(parent).condition() == node,
        Kind::Loop => ast::Loop::of(parent).condition() == Some(node),
        _ => false,
    }
}

fn resource_value(resource: Node<'_>) -> Node<'_> {
    assignment(resource).map_or(resource, |(_, value)| value)
}
