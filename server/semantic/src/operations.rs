//! What the standard library's calls do with values, by each language's `values.toml`.

use smol_str::{SmolStr, format_smolstr};
use uphold_grammars::values::ValuesData;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

pub use uphold_grammars::values::Operation;

pub fn values_data(node: Node<'_>) -> &'static ValuesData {
    node.file().language().data().values()
}

/// What a call does, and its operands. The first of them is its subject.
pub fn operation(call: Node<'_>) -> Option<(Operation, Vec<Node<'_>>)> {
    let callee = call.is(Kind::Call).then(|| call::callee(call))?;
    if let Some(operation) = operation_of_name(callee) {
        return Some(with_subject_first(operation, call::arguments(call).collect()));
    }
    let receiver = call::receiver(call)?;
    let without_arguments = || {
        let name = ast::last_name(callee).filter(|_| call::arguments(call).next().is_none())?;
        values_data(call).calls.get(format_smolstr!(".{name}()").as_str()).copied()
    };
    let operation = operation_of_method(callee).or_else(without_arguments)?;
    Some(with_subject_first(operation, std::iter::once(receiver).chain(call::arguments(call)).collect()))
}

fn with_subject_first(operation: Operation, operands: Vec<Node<'_>>) -> (Operation, Vec<Node<'_>>) {
    match (operation, &operands[..]) {
        (Operation::IsAmong, &[item, collection, ..]) => (Operation::Contains, vec![collection, item]),
        _ => (operation, operands),
    }
}

/// What a method of this name does, whatever its object.
pub fn operation_of_method(method: Node<'_>) -> Option<Operation> {
    values_data(method).calls.get(format_smolstr!(".{}", ast::last_name(method)?).as_str()).copied()
}

/// What a function or a type's constructor does. A method of an object has no such name.
pub fn operation_of_name(name: Node<'_>) -> Option<Operation> {
    let calls = &values_data(name).calls;
    let Some((object, last)) = ast::member(name) else { return calls.get(ast::last_name(name)?).copied() };
    calls.get(format_smolstr!("{}.{last}", ast::last_name(object)?).as_str()).copied()
}

/// `name` for the methods `getName` and `get_name`.
pub fn getter_field(callee: Node<'_>) -> Option<SmolStr> {
    field_after(callee, &values_data(callee).getter_prefixes)
}

/// `name` for the methods `setName` and `add_name`.
pub fn setter_field(callee: Node<'_>) -> Option<SmolStr> {
    field_after(callee, &values_data(callee).setter_prefixes)
}

fn field_after(callee: Node<'_>, prefixes: &[String]) -> Option<SmolStr> {
    let (_, method) = ast::member(callee)?;
    let prefix = prefixes.iter().find(|prefix| method.starts_with(prefix.as_str()))?;
    let rest = &method[prefix.len()..];
    if let Some(field) = rest.strip_prefix('_') {
        return Some(field.into());
    }
    let mut letters = rest.chars();
    let first = letters.next().filter(|first| first.is_uppercase())?;
    // Where methods are capitalised, so are the fields that they stand for.
    let is_capitalised = prefix.starts_with(char::is_uppercase);
    Some(if is_capitalised { rest.into() } else { first.to_lowercase().chain(letters).collect() })
}
