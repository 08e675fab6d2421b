//! Matches a query as a whole: across the steps that a pattern leaves out, and across variables and helpers.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Node};

use super::Match;
use super::sources::Sources;
use super::unify::{Solutions, Unifier};
use crate::constants::followed;
use crate::queries::{Link, is_listed, link_of, synonyms};
use crate::steps::callee_name;

/// No query is built by more calls.
const MAX_LINKS: usize = 64;
/// How deeply conditions that are made of others are taken apart.
const MAX_CONJUNCTIONS: usize = 8;

/// A pattern, taken apart into what its query starts from and the calls on that.
struct Wanted<'p> {
    base: Node<'p>,
    links: Vec<(Node<'p>, Link)>,
}

impl<'p> Wanted<'p> {
    fn of(pattern: Node<'p>) -> Option<Wanted<'p>> {
        let (mut base, mut links) = (pattern, Vec::new());
        while let Some(link) = link_of(base) {
            links.push((base, link));
            base = peel(call::receiver(base)?);
        }
        (!links.is_empty()).then_some(Wanted { base, links })
    }
}

impl<'a> Unifier<'_, 'a> {
    /// The matches of a call in a query, given those that it has as it is `written`.
    pub(super) fn as_query(
        &self,
        pattern: Node<'_>,
        code: NodeRef<'a>,
        written: Solutions<'a>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let is_chained = |call: Node<'_>| call.is(Kind::Call) && call::receiver(call).is_some();
        if !is_chained(pattern) || !is_chained(code.node) || !is_same_method(pattern, code) {
            return written;
        }
        let Some(wanted) = Wanted::of(pattern) else { return written };
        let narrows = |later: NodeRef<'a>, _: &_| link_of(later.node).is_some_and(|link| link.narrows);
        if wanted.takes_all() && !self.is_sure && self.view.query_always_gets(code, &narrows) {
            return Vec::new();
        }
        if !written.is_empty() {
            return written;
        }
        self.back_along(&wanted, code, &[], &found)
    }

    /// Whether some code is the handle of a transaction on the client that a dotted name stands for.
    pub(super) fn is_handle_of(&self, client: &[&str], code: NodeRef<'a>) -> bool {
        let is_it = |given: &NodeRef<'a>| {
            let is_its_end = matches!(client, [name] if ast::last_name(given.node) == Some(name));
            is_its_end || self.within(code, &[], |inner| inner.name(client, *given)).unwrap_or_default()
        };
        let clients = if client.is_empty() { Vec::new() } else { self.view.clients_of(code) };
        if self.is_sure { !clients.is_empty() && clients.iter().all(is_it) } else { clients.iter().any(is_it) }
    }

    /// Goes back along a chain to where it starts. `later` are the calls that have been passed, the last first.
    fn back_along(
        &self,
        wanted: &Wanted<'_>,
        code: NodeRef<'a>,
        later: &[NodeRef<'a>],
        found: &Match<'a>,
    ) -> Solutions<'a> {
        let code = code.at(peel(code.node));
        let is_link = link_of(code.node).is_some_and(|link| link.continues || later.is_empty());
        let earlier = match call::receiver(code.node).filter(|_| is_link && later.len() < MAX_LINKS) {
            Some(receiver) => self.back_along(wanted, code.at(receiver), &[later, &[code]].concat(), found),
            None => self.chain_of_sources(wanted, code, later, found),
        };
        if !earlier.is_empty() || later.is_empty() {
            return earlier;
        }
        let starts = self.starts_query(wanted.base, code, found);
        let mut solutions = starts.iter().flat_map(|start| self.links(wanted, later, start)).collect::<Vec<_>>();
        // What is restricted is one match in a function, at the first call that makes it one.
        let is_repeat = |(position, earlier): (usize, &NodeRef<'a>)| {
            let is_near = function::unit_of(earlier.node) == function::unit_of(later[0].node);
            let is_alike = is_same_method(earlier.node, later[0]);
            is_near && is_alike && starts.iter().any(|start| !self.links(wanted, &later[position..], start).is_empty())
        };
        if self.sees_values && later.iter().enumerate().skip(1).any(is_repeat) {
            solutions.clear();
        }
        solutions
    }

    fn chain_of_sources(
        &self,
        wanted: &Wanted<'_>,
        code: NodeRef<'a>,
        later: &[NodeRef<'a>],
        found: &Match<'a>,
    ) -> Solutions<'a> {
        let Some(Sources { mut values, passed }) = self.sources(code) else { return Vec::new() };
        // After `if c: q = q.filter(…)`, the query surely has what it had before, and may have the addition.
        let extends = |value: &NodeRef<'a>| {
            let start =
                std::iter::successors(Some(peel(value.node)), |it| link_of(*it).and_then(|_| call::receiver(*it)))
                    .last();
            code.is(Kind::Name) && start.is_some_and(|it| it.is(Kind::Name) && it.text() == code.text())
        };
        if values.len() > 1 && self.is_sure {
            let first = values[0];
            values.retain(|value| *value == first || !extends(value));
        } else if let Some(last) = values.last().copied().filter(|it| extends(it) && it.id() < code.id()) {
            values = vec![last];
        }
        let each = |inner: &Unifier<'_, 'a>| {
            inner.of_alternatives(values.iter().map(|&value| inner.back_along(wanted, value, later, found)))
        };
        self.within(code, &passed, each).unwrap_or_default()
    }

    fn starts_query(&self, base: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Solutions<'a> {
        // As a part of a longer name, `objects` is any member of that name.
        let is_its_end = base.is(Kind::Name) && ast::member(code.node).is_some_and(|(_, name)| name == base.text());
        if is_its_end { vec![found.clone()] } else { self.node(base, code, found.clone()) }
    }

    /// Matches each call of the pattern with some call of the chain.
    fn links(&self, wanted: &Wanted<'_>, chain: &[NodeRef<'a>], found: &Match<'a>) -> Solutions<'a> {
        let narrows = |call: &NodeRef<'a>| link_of(call.node).is_some_and(|link| link.narrows);
        if wanted.takes_all() && chain.iter().any(narrows) {
            return Vec::new();
        }
        let with_scopes = chain.iter().flat_map(|&call| [call].into_iter().chain(self.view.scoped_calls(call)));
        let chain: Vec<NodeRef<'a>> = with_scopes.collect();
        // The conditions before a reset are written, but make nothing safe.
        let reset = chain.iter().position(|it| self.is_sure && self.view.resets_query(*it));
        let in_force = &chain[..reset.map_or(chain.len(), |position| position + 1)];
        let narrowing: Vec<NodeRef<'a>> = in_force.iter().copied().filter(narrows).collect();

        let mut solutions = vec![found.clone()];
        for &(pattern, link) in &wanted.links {
            let calls = if link.narrows { in_force } else { &chain[..] };
            let named: Vec<NodeRef<'a>> = calls.iter().copied().filter(|it| is_same_method(pattern, *it)).collect();
            let arguments: Vec<Node<'_>> = call::arguments(pattern).collect();
            let ellipsis = arguments.iter().copied().find(|it| Hole::of(*it) == Some(Hole::Ellipsis));
            solutions = match (ellipsis, &arguments[..]) {
                (Some(ellipsis), _) if link.narrows && !named.is_empty() => {
                    let required = arguments.iter().filter(|it| Hole::of(**it) != Some(Hole::Ellipsis));
                    required.fold(solutions, |so_far, &one| {
                        self.as_condition(one, &[ellipsis, one, ellipsis], &narrowing, so_far)
                    })
                }
                (None, &[one]) if link.narrows && !one.is(Kind::Pair) => {
                    self.as_condition(one, &arguments, &named, solutions)
                }
                _ => self.in_any(&arguments, &named, solutions),
            };
        }
        solutions
    }

    /// Matches `arguments` with those of one of some calls, or else `condition` with a part of their conjunctions.
    fn as_condition(
        &self,
        condition: Node<'_>,
        arguments: &[Node<'_>],
        calls: &[NodeRef<'a>],
        solutions: Solutions<'a>,
    ) -> Solutions<'a> {
        let whole = self.in_any(arguments, calls, solutions.clone());
        if !whole.is_empty() {
            return whole;
        }
        let given = calls.iter().flat_map(|call| ast::Call::of(*call).arguments());
        let parts = given.flat_map(|it| conjuncts(it, MAX_CONJUNCTIONS));
        parts.flat_map(|part| self.each(solutions.clone(), condition, part)).collect()
    }

    fn in_any(&self, arguments: &[Node<'_>], calls: &[NodeRef<'a>], solutions: Solutions<'a>) -> Solutions<'a> {
        let tries = solutions.iter().flat_map(|found| calls.iter().map(move |&call| (call, found)));
        tries.flat_map(|(call, found)| self.entries(arguments, call, found.clone())).collect()
    }
}

impl Wanted<'_> {
    fn takes_all(&self) -> bool {
        self.links.iter().any(|(_, link)| link.takes_all) && !self.links.iter().any(|(_, link)| link.narrows)
    }
}

fn is_same_method(one: Node<'_>, other: NodeRef<'_>) -> bool {
    let (name, other_name) = (callee_name(one), callee_name(other.node));
    name == other_name || synonyms(other.language(), name).any(|it| it == other_name)
}

/// The conditions that all hold where one that is made of others does.
fn conjuncts(condition: NodeRef<'_>, depth: usize) -> Vec<NodeRef<'_>> {
    let code = followed(condition);
    let joins = || is_listed(code.language(), callee_name(code.node), |it| &it.conjunctions);
    let parts: Vec<Node<'_>> = match code.kind() {
        _ if depth == 0 => Vec::new(),
        Kind::Binary if code.text() == "&" => code.children().collect(),
        Kind::Call if joins() => call::receiver(code.node).into_iter().chain(call::arguments(code.node)).collect(),
        Kind::Spread => {
            let list = ast::List::cast(followed(ast::Spread::of(code).value()).node);
            list.into_iter().flat_map(ast::List::elements).collect()
        }
        _ => Vec::new(),
    };
    let parts = parts.into_iter().map(|part| code.at(part));
    parts.flat_map(|part| [part].into_iter().chain(conjuncts(part, depth - 1))).collect()
}
