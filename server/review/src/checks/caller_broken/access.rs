//! Changes to how a function is reached, with its name and its parameters as they were.

use uphold_db::NodeRef;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::twin;
use crate::code::{has_modifier, variable_of};
use crate::context::Context;
use crate::product::is_read;

pub fn is_changed(old: Node<'_>, new: Node<'_>) -> bool {
    audience(new) < audience(old)
        || (old.has(Flags::STATIC) && !new.has(Flags::STATIC))
        || (new.has(Flags::ASYNC) && !old.has(Flags::ASYNC))
}

/// What is wrong with a use of the function's name.
pub fn misuse<'a>(
    context: &Context<'a>,
    name: NodeRef<'a>,
    old: NodeRef<'a>,
    new: NodeRef<'a>,
) -> Option<&'static str> {
    let object = ast::member(name.node).map(|(object, _)| name.at(object));
    let is_on_class = || object.is_some_and(|it| matches!(context.new.resolve(it), Definition::Class(_)));
    let needs_object = old.has(Flags::STATIC) && !new.has(Flags::STATIC) && function::receiver(new.node).is_none();
    let is_not_awaited = || {
        call::of_callee(name.node)
            .is_some_and(|call| needs_value(name.at(call)) && twin(context, name.at(call), |_| true).is_some())
    };
    // A function that already gave a promise gives the same now.
    let was_plain = || function::results(old.node).all(|result| !matches!(result.kind(), Kind::Call | Kind::Name));
    let is_newly_async = new.has(Flags::ASYNC) && !old.has(Flags::ASYNC) && function::wrappers(new.node).is_empty();
    match () {
        _ if audience(new.node) < audience(old.node) && !is_insider(context, name, new) => {
            Some("is no longer visible here")
        }
        _ if needs_object && is_on_class() => Some("is no longer static"),
        _ if is_newly_async
            && (new.language().data().lazy_async || was_plain() || is_operand(name))
            && is_not_awaited() =>
        {
            Some("must now be awaited")
        }
        _ => None,
    }
}

/// The code that may use a function.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Audience {
    File,
    /// Its module and those below it.
    Module,
    Package,
    /// Anything wider than those.
    Wide,
}

fn audience(function: Node<'_>) -> Audience {
    let data = &function.file().language().data().project().calls;
    let has = |keyword: &String| has_modifier(function, keyword);
    match () {
        _ if function.has(Flags::PUBLIC) => Audience::Wide,
        _ if data.private_with.as_ref().is_some_and(has) => Audience::File,
        _ if data.private_without.as_ref().is_some_and(|it| !has(it)) => Audience::Module,
        _ if data.packaged_without.as_ref().is_some_and(|it| !has(it)) => Audience::Package,
        _ => Audience::Wide,
    }
}

fn is_insider(context: &Context<'_>, user: NodeRef<'_>, function: NodeRef<'_>) -> bool {
    let module = |code: NodeRef<'_>| context.new.program.module_name(code.file);
    let (theirs, own) = (module(user), module(function));
    match audience(function.node) {
        Audience::File => user.file == function.file,
        Audience::Module => user.file == function.file || theirs.starts_with(&own),
        Audience::Package => theirs == own,
        Audience::Wide => true,
    }
}

/// Whether the result of calling a name goes straight into a computation.
fn is_operand(name: NodeRef<'_>) -> bool {
    name.parent().and_then(Node::parent).is_some_and(|it| matches!(it.kind(), Kind::Binary | Kind::Template))
}

/// Whether the code around a call goes wrong if it gets a promise.
fn needs_value(call: NodeRef<'_>) -> bool {
    let is_lazy = call.language().data().lazy_async;
    let uses = |value: Node<'_>| {
        value.parent().is_some_and(|parent| match parent.kind() {
            Kind::Binary | Kind::Not | Kind::Index | Kind::Template | Kind::Propagate | Kind::Assert => true,
            Kind::If => ast::If::of(parent).condition() == value,
            Kind::Member => {
                let meaning = call::chained(value).and_then(call::meaning);
                let takes_promise = matches!(meaning, Some(Meaning::Then | Meaning::Catches | Meaning::Preserves));
                !takes_promise && (!is_lazy || call::chained(value).is_none())
            }
            _ => is_lazy && value == call.node && ast::is_statement(value) && parent.is(Kind::Block),
        })
    };
    let kept = call.parent().and_then(assignment).and_then(|(target, _)| variable_of(call.at(target)));
    let Some(variable) = kept else { return uses(call.node) };
    let mut later = variable.scope.descendants().filter(|each| each.id() >= call.end());
    later.find(|each| is_read(*each) && call.outline.variable(*each) == Some(variable)).is_some_and(uses)
}
