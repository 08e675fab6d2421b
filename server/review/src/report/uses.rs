//! The ways in which a function comes to run, other than by a call in another function.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::{owner_of, qualified_label};
use uphold_semantic::names::Callee;
use uphold_semantic::{View, routes};
use uphold_syntax::ast::{self, function};

use uphold_syntax::{Flags, Kind, Node};

/// What runs some code: its function, or for the value of a field its class's constructor, or else the class.
pub(super) fn user(code: NodeRef<'_>) -> NodeRef<'_> {
    let unit = owner_of(code);
    let Some(class) = code.ancestors().find(|each| each.is(Kind::Class)).filter(|_| unit.is(Kind::Module)) else {
        return unit;
    };
    let constructor = ast::Class::of(class).members().find(|it| it.is(Kind::Function) && it.has(Flags::CONSTRUCTS));
    code.at(constructor.unwrap_or(class))
}

/// Whether a function or its name is declared as a route's handler. What builds a router does not run all its handlers.
pub(super) fn is_routed(code: NodeRef<'_>) -> bool {
    let takers =
        code.ancestors().take_while(|each| matches!(each.kind(), Kind::Call | Kind::Member | Kind::List | Kind::Pair));
    let decorators = code.is(Kind::Function).then(|| function::wrappers(code.node)).into_iter().flatten();
    takers.chain(decorators).any(|call| routes::path_of(call).is_some())
}

/// Where a property is read, or a function is taken as a value that stays nearby, as in `compare || byName`.
pub(super) fn readings<'a>(view: &View<'a>, function: NodeRef<'a>, files: &[FileId]) -> Vec<NodePtr> {
    let is_readable = function.has(Flags::GETTER) || function::owner(function.node).is_none();
    let Some(name) = function::name(function.node).filter(|_| is_readable) else { return Vec::new() };
    let is_read = |node: Node<'_>| {
        node.parent().is_some_and(|parent| match parent.kind() {
            Kind::Import | Kind::Export => false,
            Kind::Or | Kind::If | Kind::Param => !node.has(Flags::BINDS),
            _ => function.has(Flags::GETTER) && node.is(Kind::Member),
        })
    };
    let is_near =
        |file: &&FileId| view.program.language(**file).is_some_and(|it| it.interoperates_with(function.language()));
    let nodes = files.iter().filter(is_near).filter_map(|&file| view.module(file).ok()).flat_map(|module| {
        let named = module.descendants().filter(|node| ast::last_name(*node) == Some(name) && is_read(*node));
        named.map(move |node| module.at(node))
    });
    nodes.filter(|code| view.callable(*code) == Callee::Function(function)).map(NodeRef::ptr).collect()
}

/// Whether the language runs some code with no call that names it: a top level, a property, an operator.
pub(super) fn runs_uncalled(code: NodeRef<'_>) -> bool {
    let is_special = code.text().starts_with("__") && code.text().ends_with("__") && !code.has(Flags::CONSTRUCTS);
    !code.is(Kind::Function) || code.has(Flags::GETTER) || is_special
}

/// Whether outside code may call a function: it is handed over or decorated, or may override an outside method.
pub(super) fn is_run_from_outside<'a>(view: &View<'a>, function: NodeRef<'a>) -> bool {
    let extends_outside =
        |class: Node<'a>| ast::Class::of(class).bases().count() > view.bases(function.at(class)).len();
    function::name(function.node).is_none_or(|name| name == "main")
        || (!function.has(Flags::STATIC) && !function::wrappers(function.node).is_empty())
        || (!function.has(Flags::CONSTRUCTS) && function::class_of(function.node).is_some_and(extends_outside))
}

/// The function that runs when one of its overloaded signatures is called, or else the function itself.
pub(super) fn implementation(function: NodeRef<'_>) -> NodeRef<'_> {
    let is_stub = |function: Node<'_>| function::body(function).is_none_or(|body| body.size() <= 2);
    if !is_stub(function.node) || function::name(function.node).is_none() {
        return function;
    }
    let (label, siblings) = (qualified_label(function.node), function.parent().into_iter().flat_map(Node::children));
    let is_namesake = |each: &Node<'_>| each.is(Kind::Function) && qualified_label(*each) == label;
    let mut later = siblings.skip_while(|each| *each != function.node).take_while(is_namesake);
    later.find(|each| !is_stub(*each)).map_or(function, |found| function.at(found))
}
