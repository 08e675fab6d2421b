//! Telling fixed values from computed ones.

use smol_str::format_smolstr;
use uphold_grammars::idioms::Names;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

/// Whether a list of idioms has this name or member, or the one that this call calls.
pub fn is_listed(names: &Names, node: Node<'_>) -> bool {
    let node = if node.is(Kind::Call) { call::callee(node) } else { node };
    let qualified = |object| Some(format_smolstr!("{}.{}", ast::last_name(object)?, node.text()));
    match node.kind() {
        _ if names.is_empty() => false,
        Kind::Name => names.contains(node.text()),
        Kind::Member => {
            names.contains(format_smolstr!(".{}", node.text()).as_str())
                || qualified(ast::Member::of(node).object()).is_some_and(|name| names.contains(name.as_str()))
        }
        _ => false,
    }
}

pub fn is_scalar(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Number | Kind::String | Kind::Bool | Kind::Null)
}

pub fn scalars(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.descendants().filter(|each| is_scalar(*each))
}

/// Whether a node is a JSX element, which the neutral form does not tell from other records.
pub fn is_markup(node: Node<'_>) -> bool {
    node.is(Kind::Record) && node.source().starts_with('<')
}

/// Whether an expression is spelled out in full, with no variable in it.
pub fn is_literal(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::List | Kind::Pair | Kind::Spread | Kind::Template | Kind::Unary | Kind::Binary => {
            node.children().all(is_literal)
        }
        Kind::Record => node.children().skip(1).all(is_literal) && !is_markup(node),
        Kind::Call => call::arguments(node).all(is_literal) && makes_value(node),
        Kind::Other => {
            node.file().language().idioms().values.allocations.contains(node.text())
                && scalars(node).any(|size| size.text() == "0")
        }
        _ => is_scalar(node),
    }
}

fn makes_value(call: Node<'_>) -> bool {
    let values = &call.file().language().idioms().values;
    let is_conversion = matches!(call::meaning(call), Some(Meaning::Success | Meaning::Present | Meaning::Copies));
    let is_maker = is_conversion || is_listed(&values.makers, call) || is_listed(&values.recasts, call);
    let is_constructor = call.has(Flags::CONSTRUCTS)
        || (values.capitals_construct
            && ast::last_name(call::callee(call)).unwrap_or_default().starts_with(char::is_uppercase));
    let on_nothing_variable = call::receiver(call).is_none_or(|object| {
        let is_library = ast::root_of(object).is(Kind::Name) && call::arguments(call).next().is_some();
        is_literal(object)
            || object.text().starts_with(char::is_uppercase)
            || (is_library && !is_listed(&values.recasts, call))
    });
    (is_maker || is_constructor) && on_nothing_variable && call::meaning(call) != Some(Meaning::Error)
}

/// A value without the wrappers that say that it is a success or is present, or that only convert it.
pub fn unwrapped(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        Kind::Call => match call::known(node) {
            Some((Meaning::Success | Meaning::Present | Meaning::Copies, operand)) => unwrapped(operand),
            _ => node,
        },
        Kind::List if node.file().language().data().error_values && node.children().count() == 2 => {
            let is_pair_of_results = node.parent().is_some_and(|parent| parent.is(Kind::Return));
            let [value, error] = node.parts();
            if is_pair_of_results && error.is(Kind::Null) { unwrapped(value) } else { node }
        }
        Kind::Await => unwrapped(ast::Unary::of(node).operand()),
        Kind::Tail => unwrapped(ast::Tail::of(node).value()),
        _ => node,
    }
}

/// Whether an expression names a constant or an enum's member, by the way it is written.
pub fn is_named_constant(node: Node<'_>) -> bool {
    let is_capitalised = |text: &str| text.starts_with(char::is_uppercase);
    match node.kind() {
        Kind::Name => is_capitalised(node.text()) && !node.text().contains(char::is_lowercase),
        Kind::Member => {
            let owner = ast::Member::of(node).object();
            // Where properties have capitals too, `order.Address.City` is none.
            let is_of_an_object = node.file().language().data().words.capitalised_namespaces
                && !is_capitalised(ast::root_of(owner).text());
            is_capitalised(node.text()) && ast::last_name(owner).is_some_and(is_capitalised) && !is_of_an_object
        }
        _ => false,
    }
}

/// The outcome of a condition that its literals decide.
pub fn constant_truth(condition: Node<'_>) -> Option<bool> {
    let decides =
        |outcome: bool| condition.children().any(|part| constant_truth(part) == Some(outcome)).then_some(outcome);
    match condition.kind() {
        Kind::Bool => Some(condition.text() == "true"),
        Kind::Number => Some(condition.text() != "0" || condition.file().language().data().empty_is_true),
        Kind::Not => constant_truth(ast::Unary::of(condition).operand()).map(|truth| !truth),
        Kind::And => decides(false),
        Kind::Or => decides(true),
        _ => None,
    }
}
