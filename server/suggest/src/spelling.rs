//! Writes patterns that match some code, and code like it.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::{Flags, Kind, Node, Span};

/// The last two parts of a name, such as `store.save` for `self.store.save`. A local variable becomes `$_`, as other
/// functions call it something else.
pub fn name(code: NodeRef<'_>) -> Option<String> {
    spell(code, |_| false)
}

fn spell(code: NodeRef<'_>, keeps_local: impl Fn(&str) -> bool) -> Option<String> {
    let node = peel(code.node);
    let last = ast::last_name(node).filter(|name| is_identifier(name))?;
    if node.is(Kind::Name) {
        return (!is_local(code.at(node))).then(|| last.to_owned());
    }
    let object = code.at(peel(ast::member(node).filter(|_| node.is(Kind::Member))?.0));
    if is_receiver(object) && !node.has(Flags::PATH) {
        return Some(last.to_owned());
    }
    let qualifier =
        ast::last_name(object.node).filter(|name| is_identifier(name) && (!is_local(object) || keeps_local(name)));
    Some(format!("{}{}{last}", qualifier.unwrap_or("$_"), if node.has(Flags::PATH) { "::" } else { "." }))
}

/// Any call of the same thing.
pub fn call(code: NodeRef<'_>) -> Option<String> {
    Some(format!("{}(...)", name(callee(code))?))
}

/// Like [`call`], for the subject of a clause, which must not match every method of that name.
pub fn subject<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<String> {
    let callee = callee(code);
    let by_type = || {
        let Callee::Function(method) = view.callee(code) else { return None };
        let (owner, name) = (function::owner(method.node)?, function::name(method.node)?);
        let is_spelled = view.qualified_names(callee).iter().any(|spelling| match &spelling.parts[..] {
            [.., qualifier, last] => qualifier == owner && last == name,
            _ => false,
        });
        let separator = if code.language().data().module_separator == "::" { "::" } else { "." };
        (is_spelled && is_identifier(owner) && is_identifier(name)).then(|| format!("{owner}{separator}{name}"))
    };
    let by_name = || spell(callee, |local| local.len() > 2 || ["db", "tx"].contains(&local));
    Some(format!("{}(...)", call::receiver(code.node).and_then(|_| by_type()).or_else(by_name)?))
}

/// A decorator's expression, with any arguments.
pub fn decorator(expression: NodeRef<'_>) -> Option<String> {
    let is_call = expression.is(Kind::Call);
    let named = expression.at(named(expression.node));
    // `@name` and `@name(...)` match each other, so each decorator has one spelling.
    let inner = spell(named, |_| true)? + if is_call && named.is(Kind::Member) { "(...)" } else { "" };
    let written = expression.parent().filter(|parent| parent.is(Kind::Decorator)).map_or("", Node::source);
    Some(match written.chars().next() {
        Some('#') => format!("#[{inner}]"),
        Some('@') => format!("@{inner}"),
        _ => inner,
    })
}

/// A parameter or a field of this one's type, under some name.
pub fn declaration(declared: Node<'_>, name: &str) -> Option<String> {
    let parts = ast::Declaration::cast(declared)?;
    let (target, its_type) = (parts.target().present()?, parts.declared_type()?);
    let type_name = type_path(its_type).and_then(ast::last_name).unwrap_or(its_type.text());
    if !is_identifier(type_name) {
        return None;
    }
    if its_type.span().start < target.span().start {
        return Some(format!("{type_name} {name}"));
    }
    Some(format!("{name}{} {type_name}", if declared.source().contains(':') { ":" } else { "" }))
}

/// The name in a written type.
pub fn type_path(written: Node<'_>) -> Option<Node<'_>> {
    ast::Type::cast(written)?.path()
}

/// Some code on one line, if it is short and a pattern can spell it as it is.
pub fn verbatim(code: NodeRef<'_>) -> Option<String> {
    const LONGEST: usize = 160;
    let text = Vec::from_iter(code.source().split_whitespace()).join(" ");
    let is_a_hole = |after: &str| !after.starts_with(char::is_lowercase);
    let is_spelled = !text.contains('`') && !text.contains("//") && !text.split('$').skip(1).any(is_a_hole);
    (text.len() <= LONGEST && is_spelled).then_some(text)
}

/// A keyword argument or a field, with another value.
pub fn pair(pair: Node<'_>, value: &str) -> String {
    let (key, old) = (ast::Pair::of(pair).key(), ast::Pair::of(pair).value());
    let between = Span { start: key.span().end, end: old.span().start.max(key.span().end) };
    let joint = if pair.file().text().slice(between).contains('=') { "=" } else { ": " };
    format!("{}{joint}{value}", key.text())
}

/// The name in a pattern, as a sentence would have it.
pub fn title(pattern: &str) -> &str {
    let name = pattern.trim_start_matches(['@', '#', '[']).trim_start_matches("$_").trim_start_matches(['.', ':', ' ']);
    name.split(['(', ']']).next().unwrap_or(name).trim_end_matches(" $_")
}

/// The last part of a pattern's name.
pub fn last_word(pattern: &str) -> &str {
    title(pattern).rsplit(['.', ':']).next().unwrap_or_default()
}

/// Patterns as a clause spells them.
pub fn any_of<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> String {
    patterns.into_iter().map(|pattern| format!("`{}`", pattern.as_ref())).collect::<Vec<_>>().join(" or ")
}

pub fn callee(code: NodeRef<'_>) -> NodeRef<'_> {
    code.at(call::callee(code.node))
}

/// What a call calls, or else the code itself: a decorator or a guard may be written either way.
pub fn named(node: Node<'_>) -> Node<'_> {
    if node.is(Kind::Call) { call::callee(node) } else { node }
}

pub fn is_identifier(name: &str) -> bool {
    let name = name.strip_suffix('!').unwrap_or(name);
    !name.is_empty() && name.chars().all(|each| each.is_alphanumeric() || each == '_' || each == '$')
}

fn is_local(code: NodeRef<'_>) -> bool {
    code.is(Kind::Name) && code.outline.variable(code.node).is_some_and(|variable| variable.is_local())
}

pub fn is_receiver(code: NodeRef<'_>) -> bool {
    let parameter = || code.outline.variable(code.node).and_then(|variable| variable.parameter());
    code.is(Kind::Name)
        && (code.language().data().receivers.iter().any(|name| name == code.text())
            || parameter().is_some_and(|parameter| parameter.has(Flags::RECEIVER)))
}
