//! A request, by a literal path, for a route that is gone.

use std::collections::BTreeSet;

use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_semantic::routes::{COMPUTED, Route, has_rest, method_in};
use uphold_syntax::ast::{self, call, last_name};
use uphold_syntax::{Flags, Kind, Node, Span};

use super::{CHECK, HELP};
use crate::code::nodes_near;
use crate::context::{Context, differing_lines};
use crate::findings::Details;
use crate::lexicon::LEXICON;

pub(super) fn stale_requests(context: &Context<'_>) -> Vec<Finding> {
    if !may_lose_a_route(context) {
        return Vec::new();
    }
    let (before, after) = (context.old.routes(), context.new.routes());
    let kept: BTreeSet<_> = after.iter().map(|route| (route.shape(), route.method)).collect();
    let is_kept = |old: &Route| kept.contains(&(old.shape(), old.method)) || kept.contains(&(old.shape(), None));
    let gone = Vec::from_iter(before.iter().filter(|old| old.doubt.is_none() && !has_rest(&old.path) && !is_kept(old)));
    if gone.is_empty() {
        return Vec::new();
    }
    let declarations: BTreeSet<u64> = before.iter().map(|it| context.old.code(it.declaration).fingerprint()).collect();
    let words: BTreeSet<&str> = gone.iter().filter_map(|route| last_word(&route.path)).collect();
    let mut files = BTreeSet::from_iter(words.iter().flat_map(|word| context.new.mentioning(word).to_vec()));
    files.retain(|&file: &FileId| context.review.wants(context.diff.new.path(file)));
    context.new.prefetch(&Vec::from_iter(files.iter().copied()));
    let calls = files.into_iter().filter_map(|file| context.new.module(file).ok()).flat_map(NodeRef::calls);
    let finding = |request: Request<'_>| {
        let serves = |route: &Route| {
            route.serves(&request.path) && request.method.zip(route.method).is_none_or(|(one, other)| one == other)
        };
        let route = gone.iter().find(|route| serves(route))?;
        // A route for all paths only says that there is no such page.
        let is_served = after.iter().any(|new| serves(new) && !has_rest(&new.path));
        let is_declaration = declarations.contains(&request.call.fingerprint())
            || after.iter().any(|it| it.declaration == request.call.ptr());
        // A test that the change writes may be there to show that the route is gone.
        let is_meant =
            context.review.roles.is_test(request.call.path) && context.diff.alters(request.call.unit().ptr());
        (!is_served && !is_declaration && !is_meant).then_some(())?;
        let message = format!("`{route}` is gone, but it is still requested here");
        Some(
            CHECK.finding(request.url.location(), message).help(HELP).removed_name(context.old.code(route.declaration)),
        )
    };
    calls.filter_map(Request::of).filter_map(finding).collect()
}

/// Whether the change takes away anything that routes are made of. Finding the routes reads the whole repository.
fn may_lose_a_route(context: &Context<'_>) -> bool {
    context.files.iter().filter(|file| !file.is_test && file.new_error.is_none()).any(|file| {
        let Some(old) = file.old_module() else { return false };
        let new = file.new_module();
        if old.language().may_be_served(old.path)
            && new.is_none_or(|new| new.path != old.path || exported(new) != exported(old))
        {
            return true;
        }
        let edited = differing_lines(old.node.file().text(), file.new_text());
        let at_stake = ingredients(old, edited);
        !at_stake.is_empty() && new.is_none_or(|new| !at_stake.is_subset(&ingredients(new, new.span())))
    })
}

fn exported(module: NodeRef<'_>) -> BTreeSet<&str> {
    let public =
        ast::Block::of(module.node).statements().filter(|each| each.has(Flags::PUBLIC) || each.is(Kind::Export));
    public.map(|each| ast::assignment(each).map_or(each, |(target, _)| target).text()).collect()
}

/// The paths in a file, each with the call that takes it, and its mounts and route annotations. Functions
/// that lie outside a span are passed over.
fn ingredients<'a>(module: NodeRef<'a>, within: Span) -> BTreeSet<(&'a str, u64)> {
    let is_path = |text: &str| {
        !text.contains('\n') && (text.starts_with(['/', '^']) || text.ends_with('/') || text.contains(" /"))
    };
    let callee =
        |node: Node<'_>| last_name(if node.is(Kind::Call) { call::callee(node) } else { node }).map(str::to_lowercase);
    let ingredient = |node: Node<'a>| match node.kind() {
        Kind::String if is_path(node.text()) => {
            let taker = node.ancestors().take(2).find(|each| each.is(Kind::Call));
            let chain = std::iter::successors(taker, |each| call::chained(*each)).map(callee);
            let arguments = taker.into_iter().flat_map(call::arguments);
            let methods = arguments.filter(|it| matches!(it.kind(), Kind::Pair | Kind::String)).map(Node::fingerprint);
            Some((node.text(), uphold_db::hash_of((Vec::from_iter(chain), Vec::from_iter(methods)))))
        }
        Kind::Decorator => {
            let name = callee(ast::Decorator::of(node).expression())?;
            let is_for_routes = method_in(&name).is_some() || LEXICON.calls.route_marks.occurs_in(&name);
            is_for_routes.then(|| ("", node.fingerprint()))
        }
        Kind::Call => {
            let is_mount = callee(node).is_some_and(|name| LEXICON.calls.mounting.occurs_in(&name));
            (is_mount && call::callback(node).is_none()).then(|| ("", node.fingerprint()))
        }
        _ => None,
    };
    nodes_near(module.node, within).filter_map(ingredient).collect()
}

/// The last word that every request for a path has.
fn last_word(path: &str) -> Option<&str> {
    let literal = path.split('/').filter(|segment| segment.starts_with(char::is_alphabetic));
    literal.flat_map(|segment| segment.split(|each: char| !each.is_alphanumeric() && each != '_').next()).next_back()
}

struct Request<'a> {
    call: NodeRef<'a>,
    url: NodeRef<'a>,
    path: String,
    /// `None` if the call does not say.
    method: Option<&'static str>,
}

impl<'a> Request<'a> {
    fn of(code: NodeRef<'a>) -> Option<Request<'a>> {
        let name = last_name(call::callee(code.node))?.to_lowercase();
        let named = method_in(&name);
        let is_decorator = code.parent().is_some_and(|parent| parent.is(Kind::Decorator));
        if is_decorator || (named.is_none() && !LEXICON.calls.requesting.occurs_in(&name)) {
            return None;
        }
        let values = || {
            call::arguments(code.node).flat_map(|argument| {
                let entries = ast::Record::cast(argument).into_iter().flat_map(ast::Record::entries);
                [argument].into_iter().chain(entries).map(call::value_of)
            })
        };
        let (url, path) = values().find_map(|value| Some((code.at(value), path_in(&spelled(code.at(value), 8))?)))?;
        let is_method = |value: &Node<'a>| matches!(value.kind(), Kind::String | Kind::Member) && *value != url.node;
        let given = values().filter(is_method).find_map(|value| method_in(value.text()));
        let is_plain_fetch = name == "fetch" && call::arguments(code.node).count() == 1;
        Some(Request { call: code, url, path, method: named.or(given).or(is_plain_fetch.then_some("GET")) })
    }
}

/// The text of a string, with a mark for each part that is computed.
fn spelled(code: NodeRef<'_>, depth: usize) -> String {
    let code = uphold_semantic::constants::followed(code);
    match code.kind() {
        Kind::String => code.text().to_owned(),
        Kind::Template | Kind::Binary if depth > 0 => {
            code.children().map(|part| spelled(code.at(part), depth - 1)).collect()
        }
        _ => COMPUTED.to_owned(),
    }
}

/// `None` for text that is no URL, or that of another host.
fn path_in(url: &str) -> Option<String> {
    let url = url.split(['?', '#']).next()?;
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_at(rest.find('/')?),
        None => url.split_at(url.find('/')?),
    };
    let name = host.split(':').next()?;
    let is_own = host.is_empty() || name == COMPUTED || LEXICON.calls.own_hosts.has(name);
    is_own.then(|| path.to_owned())
}
