//! Small questions about code that several checks ask.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, Variable, call, peel};
use uphold_syntax::{Flags, Kind, Node, Span};

use crate::product::is_read;
use crate::product::words::identifiers;

/// The variable that an expression is. `None` for anything but a name that its file declares.
pub fn variable_of(code: NodeRef<'_>) -> Option<Variable<'_>> {
    code.is(Kind::Name).then(|| code.outline.variable(code.node))?
}

/// The `Param` that declares a name.
pub fn parameter_of(code: NodeRef<'_>) -> Option<Node<'_>> {
    variable_of(code)?.parameter()
}

/// Whether an expression is a variable or a parameter of some function.
pub fn is_local(code: NodeRef<'_>) -> bool {
    variable_of(code).is_some_and(Variable::is_local)
}

/// Whether some code reads a variable of this name.
pub fn is_read_in(code: Node<'_>, name: &str) -> bool {
    code.descendants().any(|each| is_read(each) && each.text() == name)
}

/// Whether some code holds a node that is written like another, layout aside.
pub fn has_copy_of(code: Node<'_>, original: Node<'_>) -> bool {
    code.descendants().any(|each| each.fingerprint() == original.fingerprint())
}

/// The module that the first name of an expression is imported from, as it is spelled.
pub fn imported_from(code: NodeRef<'_>) -> Option<&str> {
    let root =
        Some(ast::root_of(code.node)).filter(|root| root.is(Kind::Name) && code.outline.is_imported(root.text()))?;
    let declaration = code.outline.variable(root)?.declaration;
    let holder = declaration.ancestors().find(|each| !matches!(each.kind(), Kind::Pair | Kind::Record))?;
    let import = ast::assignment(holder).map_or(holder, |(_, value)| ast::root_of(peel(value)));
    matches!(import.kind(), Kind::Import | Kind::Load).then(|| import.text())
}

/// The span of some code and of the text on a few lines above it, in which to look for comments.
pub fn with_lines_above(code: NodeRef<'_>, lines: u32) -> Span {
    let text = code.node.file().text();
    let whole = text.line_span(code.line().saturating_sub(lines).max(1)).cover(code.span());
    Span { start: whole.end - text.slice(whole).trim_start().len() as u32, ..whole }
}

/// What a local variable was last given, in the text before a mention of it.
pub fn last_value(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = variable_of(name).filter(|it| it.is_local())?;
    let write = name.outline.writes_before(variable, name.id()).next_back()?;
    let (_, value) = ast::assignment(ast::declarer(write).unwrap_or(write))?;
    Some(name.at(peel(value.present()?)))
}

/// What a call works on: the object of a method, or else the first argument.
pub fn operand_of(call: Node<'_>) -> Node<'_> {
    call::receiver(call).unwrap_or(call::argument(call, 0))
}

/// The last of several results, which is where an error stands, or else the only one.
pub fn last_result(value: Node<'_>) -> Node<'_> {
    if value.is(Kind::List) { value.children().last().unwrap_or(value) } else { value }
}

/// The block that holds a statement together with the one in its header, as in `if err := save(); err != nil {…}`.
pub fn unspelled_block(statement: Node<'_>) -> Option<Node<'_>> {
    let is_unclosed = |block: &Node<'_>| block.children().last().is_some_and(|it| it.span().end == block.span().end);
    statement.parent().filter(|block| block.is(Kind::Block) && ast::is_statement(*block)).filter(is_unclosed)
}

/// Whether a decorator applies to what holds it, as `#![…]` does, and not to the statement after it.
pub fn is_inner_attribute(node: Node<'_>) -> bool {
    node.is(Kind::Decorator) && node.source().starts_with("#!")
}

/// Whether a keyword that the neutral form does not keep stands in the heading of a function or class.
pub fn has_modifier(declaration: Node<'_>, keyword: &str) -> bool {
    let start =
        ast::Decorated::of(declaration).decorators().last().map_or(declaration.span().start, |last| last.span().end);
    let source = declaration.file().text().slice(Span { start, ..declaration.span() });
    let heading = source.split(['(', '{']).next().unwrap_or_default();
    identifiers(heading).take_while(|word| *word != declaration.text()).any(|word| word == keyword)
}

/// The fields that a class declares for each of its objects, in order.
pub fn field_names(class: Node<'_>) -> impl Iterator<Item = &str> {
    let fields = ast::Class::of(class).members().filter(|member| member.is(Kind::Let) && !member.has(Flags::STATIC));
    fields.map(|field| ast::Let::of(field).target().text())
}

/// The lines of a field, with the annotations and tags that the neutral form does not count as part of it.
pub fn field_source(field: Node<'_>) -> &str {
    let text = field.file().text();
    let spans = ast::Let::of(field).decorators().map(Node::span);
    let whole = spans.fold(field.span(), Span::cover);
    text.slice(text.line_span(text.line_of(whole.start)).cover(text.line_span(text.line_of(whole.end))))
}

/// Whether an attribute stands before a statement or on a declaration, and may leave it out of the build.
pub fn is_conditional(item: Node<'_>) -> bool {
    let Some(mark) = item.file().language().data().words.conditional_attribute.as_deref() else { return false };
    let before: Vec<_> = item.parent().into_iter().flat_map(Node::children).take_while(|it| *it != item).collect();
    let own = ast::Decorated::cast(item).into_iter().flat_map(ast::Decorated::decorators);
    let mut attributes = before.into_iter().rev().take_while(|it| it.is(Kind::Decorator)).chain(own);
    attributes.any(|attribute| attribute.descendants().any(|name| name.text().starts_with(mark)))
}

/// Whether an expression is assigned to.
pub fn is_target(code: Node<'_>) -> bool {
    code.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == code)
}

/// Whether a file shares its top level with others, as one does that could import and export, and does neither.
pub fn is_script(code: NodeRef<'_>) -> bool {
    code.language().data().project().calls.explicit_exports
        && code.imports().chain(code.exports()).next().is_none()
        && !code.root().children().any(|item| item.has(Flags::PUBLIC))
}

/// The span of some code, with its decorators if it is a declaration.
pub fn whole_span(node: Node<'_>) -> Span {
    let decorators = ast::Decorated::cast(node).and_then(|it| it.decorators().next());
    decorators.map_or(node.span(), |first| first.span().cover(node.span()))
}

/// The nodes of a module, without the inside of the functions that lie outside a span.
pub fn nodes_near(module: Node<'_>, span: Span) -> impl Iterator<Item = Node<'_>> {
    let is_apart = move |own: Span| own.end < span.start || own.start > span.end;
    module.descendants_until(move |node| node.is(Kind::Function) && is_apart(whole_span(node)))
}
