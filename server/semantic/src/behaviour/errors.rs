//! Which values are errors, in languages that return them. It goes by how a value is made and used, never by its name.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Node};

/// The part of a function's results that tells whether it failed: the last.
pub fn error_part(results: NodeRef<'_>) -> NodeRef<'_> {
    let results = results.at(peel(results.node));
    ast::List::cast(results).and_then(|list| list.elements().last()).unwrap_or(results)
}

/// Whether a returned value is an error whatever the variables hold: a literal, a sentinel, or a call that makes one.
pub fn is_surely_an_error(value: NodeRef<'_>) -> bool {
    if call::meaning(value.node) == Some(Meaning::Error) {
        return true;
    }
    let is_fallible = function::enclosing(value.node).is_some_and(|function| function.has(Flags::FALLIBLE));
    is_fallible
        && match value.kind() {
            Kind::Record => true,
            Kind::Name | Kind::Member => !is_local(value),
            Kind::Call => errors_are_nullable(value) && is_worded_in_an_early_exit(value),
            _ => false,
        }
}

/// Whether a success is a null error, so that any value at all may be one.
pub fn errors_are_nullable(code: NodeRef<'_>) -> bool {
    code.language().data().words.error_type.is_some()
}

fn is_local(value: NodeRef<'_>) -> bool {
    value.outline.variable(ast::root_of(value.node)).is_some_and(|variable| variable.is_local())
}

/// `if bad { return faults.New("not allowed") }`: a branch ends in a package's function that gets only a message
/// or constants.
fn is_worded_in_an_early_exit(call: NodeRef<'_>) -> bool {
    let callee = call.at(call::callee(call.node));
    let is_of_a_package = callee.is(Kind::Member) && call.outline.is_imported(ast::root_of(callee.node).text());
    let mut holders = call.ancestors().take_while(|each| !each.is(Kind::Function));
    let is_early = holders.any(|each| matches!(each.kind(), Kind::If | Kind::Case));
    let mut texts = call::arguments(call.node).filter(|each| each.is(Kind::String));
    let is_constant = |argument: Node<'_>| !argument.descendants().any(|each| is_local(call.at(each)));
    let is_worded = texts.clone().any(|text| text.text().contains(' '))
        || (texts.next().is_some() && call::arguments(call.node).all(is_constant));
    is_of_a_package && is_early && is_worded && call::meaning(call.node).is_none()
}

/// The other mentions of the variable that a name refers to.
pub fn uses(name: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let variable = name.variable();
    let candidates = variable.into_iter().flat_map(|variable| variable.scope.descendants());
    let same_names = candidates.filter(move |each| each.is(Kind::Name) && each.text() == name.text());
    same_names.filter(move |each| name.outline.variable(*each) == variable).map(move |each| name.at(each))
}

/// Whether a variable is declared as an error, returned as one, asked for its message, or wrapped in another.
pub fn is_used_as_an_error(name: NodeRef<'_>) -> bool {
    let words = &name.language().data().words;
    let shows_it = |used: NodeRef<'_>| {
        let Some(parent) = used.parent() else { return false };
        if let Some(declaration) = ast::Declaration::cast(parent).filter(|it| it.target() == used.node) {
            return declaration.declared_type().is_some_and(|it| words.error_type.as_deref() == Some(it.text()));
        }
        match parent.kind() {
            Kind::Member => words.error_members.iter().any(|member| member == parent.text()),
            Kind::Call => takes_an_error(used.at(parent), used),
            _ => is_returned_as_the_error(used),
        }
    };
    uses(name).any(shows_it)
}

fn takes_an_error(call: NodeRef<'_>, argument: NodeRef<'_>) -> bool {
    let words = &call.language().data().words;
    let is_first = call::arguments(call.node).next() == Some(argument.node);
    let inspects = words.error_inspectors.contains(&call::dotted(call::callee(call.node)));
    let wraps = |verb: &String| call::arguments(call.node).any(|it| it.is(Kind::String) && it.text().contains(verb));
    (is_first && (inspects || call::meaning(call.node) == Some(Meaning::Preserves)))
        || (call::arguments(call.node).last() == Some(argument.node) && words.wrapping_verb.iter().any(wraps))
}

fn is_returned_as_the_error(value: NodeRef<'_>) -> bool {
    let exit = ast::Return::cast(value.at(ast::statement_of(value.node)));
    let is_fallible = function::enclosing(value.node).is_some_and(|function| function.has(Flags::FALLIBLE));
    is_fallible && exit.and_then(ast::Return::value).is_some_and(|results| error_part(results) == value)
}
