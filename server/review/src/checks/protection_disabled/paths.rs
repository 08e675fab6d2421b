//! Lists of the paths that need no login.

use serde::Deserialize;
use uphold_diff::hunks::line_location;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node, Span};

use super::{CHECK, TABLE};
use crate::config::{self, Tree, Value};
use crate::context::{ChangedFile, Context, Version};
use crate::findings::Details;
use crate::words::Patterns;

/// See `switches.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    open: Patterns,
    lenient: Patterns,
    guarding: Patterns,
    others: Patterns,
    routes: Patterns,
}

/// A string, with the names of what holds it.
struct Entry {
    path: String,
    line: u32,
    holders: String,
}

pub fn opened(context: &Context<'_>, file: &ChangedFile<'_>) -> Vec<Finding> {
    let (Some(old), Some(new)) = (file.old, file.new) else { return Vec::new() };
    if public_paths(&context.new, new, Some(file.edited_span())).is_empty() {
        return Vec::new();
    }
    let mut added = public_paths(&context.new, new, None);
    let before = public_paths(&context.old, old, None);
    // The first list comes with the login that it makes exceptions to, and one that does not grow has been renamed.
    let was_guarded = !before.is_empty()
        || added.iter().any(|it| it.holders.split(' ').all(|name| file.old_text().contains(name)))
        || (file.old_text().contains("authenticated()") && added.iter().any(|it| it.holders.contains("permitAll")));
    let is_wider = added.len() > before.len() || added.iter().any(|it| it.path.contains('*'));
    let is_covered = |entry: &Entry| {
        before.iter().any(|it| {
            it.path == entry.path || (it.path.ends_with('*') && entry.path.starts_with(it.path.trim_end_matches('*')))
        })
    };
    added.retain(|entry| was_guarded && is_wider && !is_covered(entry));
    let finding = |entry: Entry| {
        CHECK
            .finding(
                line_location(context.diff.new, new.file, entry.line),
                format!("`{}` joins the paths that are exempt from a security check", entry.path),
            )
            .help("Keep the check on it, unless it is meant for everybody.")
    };
    added.into_iter().map(finding).collect()
}

/// In code, only those `within` a span.
fn public_paths(view: &View<'_>, version: Version<'_>, within: Option<Span>) -> Vec<Entry> {
    let mut entries = Vec::new();
    match version.module() {
        Some(module) => {
            let strings = module.descendants().filter(|it| {
                it.is(Kind::String)
                    && within.is_none_or(|span| span.contains(it.span()))
                    && !function::is_test_only(*it)
            });
            entries.extend(
                strings.filter_map(|it| {
                    Some(Entry { path: it.text().to_owned(), line: it.line(), holders: holders(it)? })
                }),
            );
        }
        None if version.path.contains(".env") => {
            let lines = (1..).zip(version.text().map_or("", |text| text.as_str()).lines());
            for (line, (key, value)) in lines.filter_map(|(line, text)| Some((line, text.split_once('=')?))) {
                in_tree(&Tree::scalar(line, value), key, &mut entries);
            }
        }
        None => config::read(view, version.file).iter().for_each(|tree| in_tree(tree, "", &mut entries)),
    }
    let words = &TABLE.paths;
    let is_guarding = std::cell::LazyCell::new(|| {
        words.guarding.matches_a_word(version.path)
            || (version.module().is_some()
                && version.text().is_some_and(|it| words.guarding.matches_a_word(it.as_str())))
    });
    entries.retain(|Entry { path, holders, .. }| {
        let is_route = is_path(path)
            || (words.routes.matches_a_word(holders) && !path.contains([' ', ':']) && holders.split(' ').count() == 1);
        let is_lenient =
            || words.lenient.matches_a_word(holders) && (words.guarding.matches_a_word(holders) || *is_guarding);
        is_route && !words.others.matches_a_word(holders) && (words.open.matches_a_word(holders) || is_lenient())
    });
    entries
}

/// Such as `/login`, `^/login` or `GET /login`.
fn is_path(text: &str) -> bool {
    let path = text.trim_start_matches(|it: char| it.is_ascii_uppercase() || " ^:".contains(it));
    path.starts_with('/') && !path.starts_with("//") && !path.contains(char::is_whitespace)
}

/// The names of the variable, keys and calls that hold a string as one of a list.
fn holders(string: Node<'_>) -> Option<String> {
    let (mut names, mut is_listed, mut inner) = (Vec::new(), false, string);
    for outer in string.ancestors() {
        match outer.kind() {
            Kind::List | Kind::Record => is_listed = true,
            Kind::Pair if ast::Pair::of(outer).key() != inner => names.push(ast::Pair::of(outer).key().text()),
            Kind::Call if call::callee(outer) != inner => {
                let next = call::chained(outer).filter(|next| call::arguments(*next).next().is_none());
                let previous = call::receiver(outer).map(|it| {
                    ast::Call::cast(it).filter(|it| it.arguments().next().is_none()).map_or(it, ast::Call::callee)
                });
                let previous = previous.filter(|_| call::chained(outer).is_none());
                is_listed |= call::callback(outer).is_none()
                    && (next.is_some() || call::arguments(outer).all(|it| it.is(Kind::String)));
                names.extend(
                    [Some(outer), next]
                        .into_iter()
                        .flatten()
                        .map(|it| call::callee(it).text())
                        .chain(previous.map(Node::text)),
                );
            }
            Kind::Let | Kind::Assign => {
                names.extend(ast::assignment(outer).and_then(|(target, _)| ast::last_name(target)))
            }
            Kind::Pair | Kind::Spread | Kind::Binary | Kind::Other => {}
            _ => break,
        }
        inner = outer;
    }
    is_listed.then(|| names.join(" "))
}

fn in_tree(tree: &Tree, holders: &str, entries: &mut Vec<Entry>) {
    match &tree.value {
        Value::Scalar(text) if !holders.is_empty() => {
            let paths = text
                .split([',', '\n'])
                .map(|it| it.trim().trim_matches(['"', '\'', '[', ']']))
                .filter(|it| is_path(it));
            entries.extend(paths.map(|path| Entry {
                path: path.to_owned(),
                line: tree.line,
                holders: holders.to_owned(),
            }));
        }
        Value::Scalar(_) => {}
        Value::List(items) => items.iter().for_each(|item| in_tree(item, holders, entries)),
        Value::Map(keys) => keys.iter().for_each(|(key, value)| in_tree(value, &format!("{holders} {key}"), entries)),
    }
}
