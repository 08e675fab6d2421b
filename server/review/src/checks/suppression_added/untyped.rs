//! Typed code that escapes its type checker through `any`.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node, Span};

use super::CHECK;
use crate::code::variable_of;
use crate::context::{Context, Version, differing_lines, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::lexicon::LEXICON;
use crate::table::is_sample;
use crate::words::identifiers;

const HELP: &str = "Give the value its real type, or mend the use that the checker refuses.";

pub fn escapes(context: &Context<'_>) -> Vec<Finding> {
    let files = || context.files.iter().filter(|file| !file.is_test && !is_sample(file.path));
    let mut added: Vec<_> =
        files().filter(|file| file.is_wanted).flat_map(|file| casts(file.new, file.old_text())).collect();
    if !added.is_empty() {
        let mut earlier: Vec<_> = files().flat_map(|file| casts(file.old, file.new_text())).collect();
        let rounds: [fn(NodeRef<'_>, NodeRef<'_>) -> bool; 2] =
            [|old, new| old.fingerprint() == new.fingerprint(), |old, new| old.path == new.path];
        for is_same in rounds {
            added.retain(|new| {
                earlier.iter().position(|old| is_same(*old, *new)).map(|at| earlier.remove(at)).is_none()
            });
        }
    }
    let (typed, others): (Vec<_>, Vec<_>) = added.into_iter().partition(|value| is_typed(context, *value));
    let message =
        |value: NodeRef<'_>| format!("a cast takes `{}` out of the type checker's sight", ast::excerpt(value.node));
    let cast =
        typed.into_iter().map(|value| (value.path, CHECK.finding(head_location(value), message(value)).help(HELP)));
    let widened = context
        .product()
        .filter(|(_, new)| !is_sample(new.path))
        .flat_map(|(old, new)| Some(widened(old?, new)))
        .flatten();
    let notes = others.into_iter().map(|value| (value.path, CHECK.info(head_location(value), message(value))));
    [by_cause(cast.chain(widened)), by_cause(notes)].concat()
}

fn is_any(written: &str) -> bool {
    identifiers(written).any(|word| matches!(word, "any" | "Any"))
}

/// The values that are cast to any type, in the lines that differ from another version.
fn casts<'a>(version: Option<Version<'a>>, other: &str) -> Vec<NodeRef<'a>> {
    let Some(module) = version.and_then(Version::module).filter(|it| it.language().data().functions_are_objects) else {
        return Vec::new();
    };
    let text = module.node.file().text();
    let edited = differing_lines(text, other);
    let is_apart =
        |node: Node<'_>| node.is(Kind::Function) && (node.span().end < edited.start || node.span().start > edited.end);
    // The neutral form has one type for `any` and `unknown`, and only the last of two casts.
    let escapes = |node: &Node<'a>| {
        let after = text.slice(Span { start: node.span().end, end: text.line_span(text.line_of(node.span().end)).end });
        let words: Vec<&str> = identifiers(after).take(3).collect();
        matches!(words[..], ["as", "any" | "never", ..] | ["as", "unknown", "as"])
            || text.as_str()[..node.span().start as usize].ends_with("<any>")
            || (call::callee(*node).text() == "cast"
                && call::arguments(*node).next().and_then(ast::last_name) == Some("Any"))
    };
    let is_held_as_any = |node: &Node<'a>| {
        let holder = node.parent().and_then(ast::Let::cast).filter(|it| it.value() == Some(*node));
        ast::last_name(*node).is_some()
            && holder.and_then(ast::Let::declared_type).is_some_and(|it| matches!(it.text(), "any" | "Any"))
    };
    let nodes =
        module.node.descendants_until(is_apart).filter(|node| (edited.start..=edited.end).contains(&node.span().end));
    nodes
        .filter(|node| (node.cast_type().is_some() && escapes(node)) || is_held_as_any(node))
        .map(|node| module.at(node))
        .collect()
}

/// Whether the project says what type a value has, so that a cast overrules the project and not a library.
fn is_typed<'a>(context: &Context<'a>, value: NodeRef<'a>) -> bool {
    let is_call = value.is(Kind::Call) && call::callee(value.node).text() == "cast";
    let value = if is_call { call::arguments(value.node).last().map_or(value, |it| value.at(it)) } else { value };
    let root = value.at(ast::root_of(value.node));
    let declarer = variable_of(root).and_then(|it| ast::declarer(it.declaration)).and_then(ast::Declaration::cast);
    let declared = declarer.and_then(ast::Declaration::declared_type).map(Node::text);
    match declared {
        Some(written) => !is_any(written) && !written.contains("unknown"),
        None => value.is(Kind::Record) || matches!(context.new.resolve(root), Definition::Instance(_)),
    }
}

/// The declarations of a function or module that had a type, and now have any.
fn widened<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<(&'a str, Finding)> {
    let typed = |unit: NodeRef<'a>| {
        own_code(unit).filter(|it| it.is(Kind::Type) && it.language().data().functions_are_objects).filter_map(
            |written| {
                let holder = written.parent()?;
                let name =
                    ast::Declaration::cast(holder).map(|it| it.target().text()).or_else(|| function::name(holder))?;
                let class = holder.ancestors().find(|it| it.is(Kind::Class)).map(Node::text);
                Some(((class, holder.kind(), name), written))
            },
        )
    };
    let found = typed(new).filter(|(_, written)| is_any(written.text())).filter_map(|(key, written)| {
        let before: Vec<_> = typed(old).filter(|(earlier, _)| *earlier == key).map(|(_, it)| it).collect();
        // A new part that is any, as in a union with a table of anything, takes nothing from the old type.
        let is_narrow = |it: &NodeRef<'a>| !is_any(it.text()) && !written.text().contains(it.text());
        let was = before.first().filter(|_| before.iter().all(is_narrow) && !key.2.is_empty())?;
        let is_whole = identifiers(written.text())
            .all(|word| is_any(word) || LEXICON.types.wrappers.has(word) || was.text().contains(word));
        let finding = CHECK.finding(
            head_location(written),
            format!("`{}` was `{}`, and can now be anything", key.2, ast::excerpt(was.node)),
        );
        is_whole.then(|| (new.path, finding.help(HELP).removed(*was)))
    });
    found.collect()
}
