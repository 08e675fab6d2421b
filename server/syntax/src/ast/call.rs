//! The parts of a call.

use smol_str::format_smolstr;

use super::{function, is_macro_name, is_statement, last_name, member, peel, root_of};
use crate::{Flags, Kind, Meaning, Node};

pub fn callee(call: Node<'_>) -> Node<'_> {
    peel(call.child(0))
}

pub fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    call.children().skip(1)
}

/// An argument by its position from 0, which is [`Kind::Missing`] if the call has fewer.
pub fn argument(call: Node<'_>, position: usize) -> Node<'_> {
    call.child(position + 1)
}

/// The value of an argument or entry, whether or not it has a key or is spread.
pub fn value_of(argument: Node<'_>) -> Node<'_> {
    match argument.kind() {
        Kind::Pair => argument.child(1),
        Kind::Spread => argument.child(0),
        _ => argument,
    }
}

/// The object whose method is called.
pub fn receiver(call: Node<'_>) -> Option<Node<'_>> {
    member(callee(call)).filter(|_| !callee(call).has(Flags::PATH)).map(|(object, _)| object)
}

/// Whether some code is written as the making of an object: with `new`, or where classes are called, with a capital.
pub fn makes_an_object(code: Node<'_>) -> bool {
    let calls_a_class =
        || code.file().language().data().functions_are_objects && callee(code).text().starts_with(char::is_uppercase);
    code.is(Kind::Call) && (code.has(Flags::CONSTRUCTS) || calls_a_class())
}

/// Whether a null may leave a call out.
pub fn is_optional(call: Node<'_>) -> bool {
    call.has(Flags::OPTIONAL) || callee(call).has(Flags::OPTIONAL)
}

/// Whether a node invokes a macro among the items of a file or a type, where it can only declare things.
pub fn is_item_macro(node: Node<'_>) -> bool {
    let is_item = || node.parent().is_some_and(|parent| parent.is(Kind::Module)) || function::class_of(node).is_some();
    node.is(Kind::Call) && is_macro_name(callee(node)) && is_item()
}

/// The call that takes a node as an argument.
pub fn taking(argument: Node<'_>) -> Option<Node<'_>> {
    let argument = argument.parent().filter(|pair| pair.is(Kind::Pair)).unwrap_or(argument);
    argument.parent().filter(|call| call.is(Kind::Call) && call.child(0) != argument)
}

/// The call whose callee a node is.
pub fn of_callee(callee: Node<'_>) -> Option<Node<'_>> {
    callee.parent().filter(|call| call.is(Kind::Call) && call.child(0) == callee)
}

/// Whether a name is the callback of something like `map` or `submit`, which calls it as surely as a lambda would.
pub fn is_called_back(name: Node<'_>) -> bool {
    let calls_it = |taker: Node<'_>| match meaning(taker) {
        Some(Meaning::Iterates | Meaning::Maps | Meaning::Then | Meaning::Runs) => {
            // An executor may come first, and be left out.
            taker.child(1 + usize::from(taker.child(1).is(Kind::Null))) == name
        }
        _ => false,
    };
    matches!(name.kind(), Kind::Name | Kind::Member) && taking(name).is_some_and(calls_it)
}

/// The call of a method on a node, as `x.f()` is for `x`.
pub fn chained(object: Node<'_>) -> Option<Node<'_>> {
    object.parent()?.parent().filter(|call| call.is(Kind::Call) && receiver(*call) == Some(object))
}

/// The last argument that is a function literal, or a call that in turn takes one.
pub fn callback(call: Node<'_>) -> Option<Node<'_>> {
    arguments(call)
        .filter(|argument| argument.is(Kind::Function) || (argument.is(Kind::Call) && callback(*argument).is_some()))
        .last()
}

/// The function literal that a call only wraps on its way to a name, as in `const handler = wrap(() => …)`.
pub fn wrapped_function(call: Node<'_>) -> Option<Node<'_>> {
    let inner = std::iter::successors(Some(call), |outer| callback(*outer).filter(|_| outer.is(Kind::Call))).last()?;
    (inner.is(Kind::Function) && function::holder(inner).is_some()).then_some(inner)
}

/// The operand whose value a call's result stands for, as that of `x.clone()`, `Some(x)` or `x.unwrap()` does.
pub fn handed_back(call: Node<'_>) -> Option<Node<'_>> {
    use Meaning::{Binds, Copies, Demands, Present, Preserves, Success, Unwraps};
    let (meaning, operand) = known(call)?;
    matches!(meaning, Binds | Copies | Unwraps | Preserves | Demands | Present | Success).then_some(operand)
}

/// A name or chain of members as `a.b.c`, with `…` for any other part.
pub fn dotted(node: Node<'_>) -> String {
    match member(peel(node)) {
        Some((object, name)) => format!("{}.{name}", dotted(object)),
        None => last_name(peel(node)).unwrap_or("…").to_owned(),
    }
}

/// What the language's data says that a call does.
pub fn meaning(call: Node<'_>) -> Option<Meaning> {
    known(call).map(|(meaning, _)| meaning)
}

/// A call's meaning, and its operand: the receiver of a method, or else the first argument.
pub fn known(call: Node<'_>) -> Option<(Meaning, Node<'_>)> {
    let (language, callee) = (call.file().language(), callee(call));
    let name = last_name(callee).filter(|_| call.is(Kind::Call))?;
    let as_function = |spelled: &str| Some((language.meaning_of(spelled)?, call.child(1)));
    let Some((object, _)) = member(callee) else { return as_function(name) };
    let qualified = last_name(object).and_then(|qualifier| as_function(&format_smolstr!("{qualifier}.{name}")));
    // A promise that is neither returned nor awaited does nothing to the function that makes it.
    if qualified.is_some_and(|(meaning, _)| meaning == Meaning::Fails)
        && last_name(object) == language.data().words.promise.as_deref()
        && is_statement(call)
    {
        return None;
    }
    qualified.or_else(|| match callee.has(Flags::PATH) {
        true => as_function(name),
        false => Some((language.meaning_of(&format_smolstr!(".{name}"))?, object)),
    })
}

/// The parameter of `function` that each argument of a call arrives in.
///
/// A spread argument is paired with every parameter that it might fill.
pub fn bind<'a, 'b>(call: Node<'a>, function: Node<'b>) -> Vec<(Node<'a>, Node<'b>)> {
    if let Some(object) = extended_object(call, function) {
        let parameters = Vec::from_iter(function::parameters(function));
        let rest = parameters.get(usize::from(object.is_none())..).unwrap_or_default();
        return bind_to(object.into_iter().chain(arguments(call)), rest);
    }
    let passes_receiver = function::receiver(function).is_some() && names_the_type(call, function);
    let parameters: Vec<_> = function::receiver(function)
        .filter(|_| passes_receiver)
        .into_iter()
        .chain(function::parameters(function))
        .collect();
    bind_to(arguments(call), &parameters)
}

/// If a call does not pass the first parameter of an extension or a conversion among its arguments: the object, unless that is implicit.
fn extended_object<'a>(call: Node<'a>, function: Node<'_>) -> Option<Option<Node<'a>>> {
    if converts(call, function) {
        return receiver(call).map(Some);
    }
    let first = function::parameters(function).next().filter(|_| function.has(Flags::EXTENSION))?;
    let is_implicit = function.file().language().data().receivers.iter().any(|it| it == first.child(1).text());
    match member(callee(call)) {
        Some((object, _)) if is_implicit || last_name(object) != function::owner(function) => Some(Some(object)),
        None if is_implicit => Some(None),
        _ => None,
    }
}

/// Whether a call such as `value.into()` runs a function such as `from`.
fn converts(call: Node<'_>, function: Node<'_>) -> bool {
    let conversions = &call.file().language().data().implicit.conversions;
    !conversions.is_empty()
        && function::receiver(function).is_none()
        && conversions.get(callee(call).text()).is_some_and(|name| name == function.text())
}

/// The same for any arguments and parameters.
pub fn bind_to<'a, 'b>(
    arguments: impl Iterator<Item = Node<'a>>,
    parameters: &[Node<'b>],
) -> Vec<(Node<'a>, Node<'b>)> {
    let rest = |named: bool| {
        parameters.iter().copied().find(|each| each.has(Flags::REST) && each.has(Flags::NAMED_ONLY) == named)
    };
    let is_positional = |each: &Node<'b>| !each.flags().intersects(Flags::REST | Flags::NAMED_ONLY | Flags::TRAILING);
    let mut positional = parameters.iter().copied().filter(is_positional);
    let mut pairs = Vec::new();
    for argument in arguments {
        let parameter = match argument.kind() {
            _ if argument.has(Flags::TRAILING) => parameters.iter().copied().find(|each| each.has(Flags::TRAILING)),
            Kind::Function if is_trailing_lambda(argument) => positional.clone().next_back().or_else(|| rest(false)),
            Kind::Pair
                if argument.file().language().data().keywords_fill_a_table
                    && !parameters.iter().any(|each| each.has(Flags::NAMED_ONLY)) =>
            {
                positional.clone().next().or_else(|| rest(false))
            }
            Kind::Pair => parameters
                .iter()
                .copied()
                .find(|each| each.child(1).text() == argument.child(0).text())
                .or_else(|| rest(true)),
            Kind::Spread => {
                pairs.extend(
                    positional.clone().chain(rest(false)).chain(rest(true)).map(|parameter| (argument, parameter)),
                );
                None
            }
            _ => positional.next().or_else(|| rest(false)),
        };
        pairs.extend(parameter.map(|parameter| (argument, parameter)));
    }
    pairs
}

/// Whether an argument is a lambda that stands after the brackets of its call, and so is for the last parameter.
pub fn is_trailing_lambda(argument: Node<'_>) -> bool {
    argument.is(Kind::Function)
        && argument.file().language().data().trailing_lambdas
        && taking(argument).is_some_and(|call| call.span().end == argument.span().end)
}

/// Whether a method is called on its type, as in `Base.save(self)`, so that the object is the first argument.
fn names_the_type(call: Node<'_>, method: Node<'_>) -> bool {
    let of_the_class = method.file().language().data().words.class_receiver.as_deref();
    let takes_an_instance =
        function::receiver(method).is_some_and(|receiver| Some(receiver.child(1).text()) != of_the_class);
    let on_the_type = member(callee(call))
        .is_some_and(|(object, _)| last_name(object).is_some() && last_name(object) == function::owner(method));
    // `server := &server{}` gives a variable the name of its type, and `s.Store` may be a field of that type.
    let is_shadowed = || {
        let root = root_of(callee(call)).text();
        let mut locals = function::enclosing(call).into_iter().flat_map(|inner| function::unit_of(inner).descendants());
        locals.any(|name| name.has(Flags::BINDS) && name.text() == root)
    };
    takes_an_instance && (callee(call).has(Flags::PATH) || (on_the_type && !is_shadowed()))
}

/// Whether a call passes as many arguments as a function takes, by names that it knows.
pub fn fits(call: Node<'_>, function: Node<'_>) -> bool {
    if arguments(call).any(|argument| argument.is(Kind::Spread)) {
        return true;
    }
    let pairs = bind(call, function);
    let is_given =
        |parameter: Node<'_>| function::is_optional(parameter) || pairs.iter().any(|(_, bound)| *bound == parameter);
    let object = extended_object(call, function);
    // Any method may be given a block.
    let is_bound = |argument: Node<'_>| argument.has(Flags::TRAILING) || pairs.iter().any(|(it, _)| *it == argument);
    arguments(call).all(is_bound) && function::parameters(function).skip(usize::from(object.is_some())).all(is_given)
}
