//! The parts of a function, and the names that it goes by.

pub use uphold_grammars::language::Stage;

use super::{assignment, call, is_macro_name, last_name, member};
use crate::{Flags, Kind, Meaning, Node, Span};

/// The nearest function above a node.
pub fn enclosing(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|each| each.is(Kind::Function))
}

/// Whether a function has a name and lies in no other function.
pub fn is_unit(function: Node<'_>) -> bool {
    function.is(Kind::Function) && enclosing(function).is_none() && name(function).is_some()
}

/// Whether a function is a rule of a macro.
pub fn is_macro(function: Node<'_>) -> bool {
    function.is(Kind::Function) && (function.has(Flags::MACRO) || is_macro_name(function))
}

/// The text of the `Other` at the start of an action, where the filters that it inherits run.
pub(crate) const PLACE_OF_FILTERS: &str = "filters";

pub fn is_place_of_filters(node: Node<'_>) -> bool {
    node.is(Kind::Other) && node.has(Flags::IMPLICIT) && node.text() == PLACE_OF_FILTERS
}

/// Whether a function stands for the declaration of a filter, and runs it for the classes that inherit it.
pub fn is_filter(function: Node<'_>) -> bool {
    filter_stage(function).is_some()
}

/// When the filter runs that a function stands for.
pub fn filter_stage(function: Node<'_>) -> Option<Stage> {
    let word =
        function.text().split(' ').next().filter(|_| function.is(Kind::Function) && function.has(Flags::IMPLICIT))?;
    let filters = &function.file().language().data().filters;
    filters.includes(word).then(|| filters.stage(word))
}

/// Whether a node is a macro's `return` or `?`, which leaves the function that uses the macro.
pub fn leaves_the_user(exit: Node<'_>) -> bool {
    let is_exit = exit.is(Kind::Propagate) || (exit.is(Kind::Return) && !exit.has(Flags::IMPLICIT));
    is_exit && enclosing(exit).is_some_and(is_macro)
}

/// The unit that holds a node, or else the module. Closures belong to what holds them.
pub fn unit_of(node: Node<'_>) -> Node<'_> {
    let outermost = node.lineage().filter(|each| each.is(Kind::Function)).last();
    outermost.filter(|function| name(*function).is_some()).unwrap_or_else(|| node.file().root())
}

/// The code of a function with its closures, or the code of a module without its units.
pub fn own_nodes(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function.descendants_until(move |each| function.is(Kind::Module) && is_unit(each))
}

/// The statements of a function, a module or a class's initialiser. `None` for a declaration with no body.
pub fn body(function: Node<'_>) -> Option<Node<'_>> {
    if matches!(function.kind(), Kind::Module | Kind::Block) { Some(function) } else { function.child(3).present() }
}

/// The parameters that a call passes, so without the receiver.
pub fn parameters(function: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let all = function.is(Kind::Function).then(|| function.child(1).children());
    all.into_iter().flatten().filter(|parameter| !parameter.has(Flags::RECEIVER))
}

pub fn receiver(function: Node<'_>) -> Option<Node<'_>> {
    Some(function.child(1).child(0)).filter(|first| first.is(Kind::Param) && first.has(Flags::RECEIVER))
}

/// The `Name`s that a parameter declares: one, or several if it destructures.
pub fn parameter_names(parameter: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    parameter.child(1).descendants().filter(|name| name.is(Kind::Name) && name.has(Flags::BINDS))
}

/// Whether a call may leave a parameter out.
pub fn is_optional(parameter: Node<'_>) -> bool {
    parameter.flags().intersects(Flags::OPTIONAL | Flags::REST) || parameter.child(3).present().is_some()
}

/// The calls that a function literal is handed to on its way to a name, innermost first, as in
/// `const handler = withSession(async () => …)`.
fn wrapping_calls(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let wraps = |inner: &Node<'_>, outer: &Node<'_>| {
        outer.is(Kind::Call)
            && outer.child(0) != *inner
            && call::meaning(*outer) != Some(Meaning::Iterates)
            && call::callback(*outer) == Some(*inner)
    };
    let outermost = enclosing(function).is_none();
    std::iter::successors(Some(function), move |inner| inner.parent().filter(|outer| outermost && wraps(inner, outer)))
        .skip(1)
}

/// The `Let`, `Assign`, `Pair` or `Export` that gives a function literal its name.
pub fn holder(function: Node<'_>) -> Option<Node<'_>> {
    let value = wrapping_calls(function).last().unwrap_or(function);
    value.parent().filter(|holder| match holder.kind() {
        Kind::Let | Kind::Assign => {
            assignment(*holder).is_some_and(|(target, own)| own == value && last_name(target).is_some())
        }
        Kind::Pair => holder.child(0).is(Kind::String) && holder.parent().is_some_and(|record| record.is(Kind::Record)),
        Kind::Export => true,
        _ => false,
    })
}

/// The name that a function is declared with or assigned to.
pub fn name(function: Node<'_>) -> Option<&str> {
    let own = Some(function.text()).filter(|name| !name.is_empty() && function.is(Kind::Function));
    let Some(holder) = holder(function) else { return own };
    match holder.kind() {
        Kind::Pair => Some(holder.child(0).text()),
        Kind::Export => own.or(Some(holder.text())),
        _ => last_name(assignment(holder)?.0),
    }
}

/// The name that code uses a function by. For a constructor, that is its class's.
pub fn known_as(function: Node<'_>) -> Option<&str> {
    class_of(function).filter(|_| function.has(Flags::CONSTRUCTS)).map(Node::text).or_else(|| name(function))
}

/// Whether a function is a member of a class or an object.
pub fn is_method(function: Node<'_>) -> bool {
    owner(function).is_some() || holder(function).is_some_and(|holder| holder.is(Kind::Pair))
}

/// The class whose body declares a function or field.
pub fn class_of(member: Node<'_>) -> Option<Node<'_>> {
    let declaration = if member.is(Kind::Function) { holder(member).unwrap_or(member) } else { member };
    declaration.parent()?.parent().filter(|class| class.is(Kind::Class))
}

/// The name of the class, type or object that a function is a method of.
pub fn owner(function: Node<'_>) -> Option<&str> {
    if let Some(class) = class_of(function) {
        return Some(class.text());
    }
    if let Some(receiver) = receiver(function) {
        return last_name(receiver.child(2).child(0));
    }
    let holder = holder(function)?;
    let object = match holder.kind() {
        Kind::Pair => assignment(holder.parent()?.parent()?)?.0,
        _ => member(assignment(holder)?.0)?.0,
    };
    match member(object) {
        Some((class, "prototype")) => last_name(class),
        _ => last_name(object),
    }
}

/// `Refunds.issue`, or for a callback the call that takes it, such as `router.post("/carts")`.
pub fn label(function: Node<'_>) -> String {
    let mut label = String::new();
    push_label(function, &mut label);
    label
}

pub fn push_label(function: Node<'_>, label: &mut String) {
    match (name(function), function.parent()) {
        (Some(name), _) => {
            label.extend(owner(function).filter(|owner| !owner.is_empty()).into_iter().flat_map(|owner| [owner, "."]));
            label.push_str(name);
        }
        (None, None) => label.push_str("the top level"),
        (None, Some(call)) if call.is(Kind::Call) && call.child(0) != function => {
            let title = Some(call.child(1)).filter(|first| first.is(Kind::String));
            let title = title.map_or("…".to_owned(), |title| format!("{:?}", title.text()));
            let callee = if call.child(0).is(Kind::Call) { call.child(0).child(0) } else { call.child(0) };
            label.extend([&call::dotted(callee), "(", &title, ")"]);
        }
        (None, Some(_)) => label.push_str("a closure"),
    }
}

/// Where a finding about a whole function or class points: its name, or else its first line.
pub fn name_span(function: Node<'_>) -> Span {
    let declaration = holder(function).unwrap_or(function);
    let name = if function.is(Kind::Class) { Some(function.text()) } else { name(function) };
    let decorators = (function.is(Kind::Function) || function.is(Kind::Class))
        .then(|| function.child(0).children().last())
        .flatten();
    let after_receiver = receiver(function).filter(|_| class_of(function).is_none());
    let skipped = after_receiver.or(decorators).filter(|_| declaration == function);
    let start = skipped.map_or(declaration.span().start, |part| part.span().end);
    let text = function.file().text();
    let header = text.slice(Span { start, end: declaration.span().end.max(start) });
    let is_word = |each: char| each.is_alphanumeric() || each == '_';
    let found = name.filter(|name| !name.is_empty()).and_then(|name| {
        let alone = |&(at, _): &(usize, &str)| {
            !header[..at].ends_with(is_word) && !header[at + name.len()..].starts_with(is_word)
        };
        header.match_indices(name).find(alone).map(|(at, _)| start as usize + at..start as usize + at + name.len())
    });
    found.map_or_else(
        || Span { start: function.span().start, end: function.span().end.min(text.line_span(function.line()).end) },
        Span::from,
    )
}

/// The decorators of a function or class, and the calls that wrap a function literal, outermost first.
pub fn wrappers(function: Node<'_>) -> Vec<Node<'_>> {
    if matches!(function.kind(), Kind::Module | Kind::Block) {
        return Vec::new();
    }
    let holder = holder(function);
    let mut wrappers: Vec<Node<'_>> =
        holder.iter().flat_map(|_| wrapping_calls(function)).map(|call| call.child(0)).collect();
    wrappers.reverse();
    let declarations = holder.filter(|holder| holder.is(Kind::Let)).into_iter().chain([function]);
    wrappers.extend(declarations.flat_map(|each| each.child(0).children()).map(|decorator| decorator.child(0)));
    wrappers
}

/// Whether a node lies in code that exists only for tests, inside a file of any kind.
pub fn is_test_only(node: Node<'_>) -> bool {
    node.lineage().any(|each| each.has(Flags::TEST))
}

/// The `Return`s of a function, without those of its closures.
pub fn returns(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function.descendants_until(|each| each.is(Kind::Function)).filter(|each| each.is(Kind::Return))
}

/// The value of each of those, which is [`Kind::Missing`] where there is none.
pub fn results(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    returns(function).map(|exit| exit.child(0))
}
