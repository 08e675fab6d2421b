//! Where middleware lets a request go on, and where it turns one away.

use uphold_db::{NodePtr, NodeRef};
pub use uphold_grammars::routing::Continues;
use uphold_grammars::routing::MiddlewareKind;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use crate::View;
use crate::constants::followed;
use crate::steps::callee_name;

/// How many helpers in a row the rest of the chain, or a refusal, is followed through.
const MAX_HELPERS: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handover {
    /// The calls that run the rest of the chain, and the `yield`s that wait for it.
    pub sites: Vec<NodePtr>,
    /// Calls that give the rest of the chain to outside code.
    pub delegations: Vec<NodePtr>,
    /// Calls and `return`s after which the request does not go on.
    pub refusals: Vec<NodePtr>,
    /// `return`s after which it does, though they have a value.
    pub passes: Vec<NodePtr>,
    /// The calls of helpers that hold some of those.
    pub leads: Vec<NodePtr>,
    declared: Option<Continues>,
}

impl Handover {
    /// Of a wrapper, which goes on where it calls what it wraps.
    pub(super) fn at(sites: Vec<NodePtr>) -> Handover {
        Handover { sites, ..Handover::default() }
    }

    pub(super) fn of<'a>(view: &View<'a>, middleware: NodeRef<'a>, kind: &MiddlewareKind) -> Handover {
        let mut search = Search { view, kind, found: Handover { declared: kind.continues, ..Handover::default() } };
        let parameters: Vec<_> = function::parameters(middleware.node).map(|it| middleware.at(it)).collect();
        let target_at = |position: Option<isize>| {
            let position = position?;
            let index = usize::try_from(position).ok().or(parameters.len().checked_add_signed(position))?;
            Some(ast::Param::of(*parameters.get(index)?).target())
        };
        for name in target_at(kind.next).map(|target| search.names_of_next(target)).unwrap_or_default() {
            search.follow(name, Carrier::Next, 0);
        }
        if let Some(name) = target_at(kind.context) {
            search.follow(name, Carrier::Context, 0);
        }
        for node in middleware.descendants() {
            let is_named = node.is(Kind::Call) && has(&kind.hands_on, callee_name(node));
            if is_named || (node.is(Kind::Yield) && kind.continues == Some(Continues::Always)) {
                search.found.sites.push(middleware.at(node).ptr());
            }
        }
        match kind.continues {
            Some(Continues::OnNothing) => search.sort_returns(middleware),
            // An error that is returned as a future.
            _ => {
                let holds_error = |exit: &Node<'a>| {
                    let future = ast::Return::of(*exit).value().and_then(ast::Call::cast);
                    future.and_then(|it| it.argument(0)).and_then(call::meaning) == Some(Meaning::Error)
                };
                let exits = function::returns(middleware.node).filter(holds_error);
                search.found.refusals.extend(exits.map(|exit| middleware.at(exit).ptr()));
            }
        }
        search.found
    }

    pub fn hands_on(&self) -> bool {
        !self.sites.is_empty() || !self.delegations.is_empty()
    }

    /// When the request goes on after the function has returned. If it is nowhere seen to hand on, it always may.
    pub fn continues(&self) -> Continues {
        self.declared.unwrap_or(if self.hands_on() { Continues::Never } else { Continues::Always })
    }

    /// Whether a function holds code that decides if the request goes on.
    pub fn is_decided_in(&self, function: NodeRef<'_>) -> bool {
        let mut all = [&self.sites, &self.delegations, &self.refusals, &self.leads].into_iter().flatten();
        all.any(|each| each.file == function.file && (function.id()..function.end()).contains(&each.node))
    }
}

/// What a parameter that is followed stands for.
#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    /// The rest of the chain.
    Next,
    /// The object that can end the request.
    Context,
}

struct Search<'s, 'a> {
    view: &'s View<'a>,
    kind: &'s MiddlewareKind,
    found: Handover,
}

impl<'a> Search<'_, 'a> {
    /// A parameter's name, or those that it gives to the fields that go on.
    fn names_of_next(&self, target: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let Some(record) = ast::Record::cast(target) else { return vec![target] };
        let pairs = record.entries().filter_map(ast::Pair::cast);
        pairs.filter(|pair| has(&self.kind.next_methods, pair.key().text())).map(ast::Pair::value).collect()
    }

    fn follow(&mut self, name: NodeRef<'a>, carrier: Carrier, depth: usize) {
        if !name.is(Kind::Name) || depth > MAX_HELPERS {
            return;
        }
        for used in name.outline.uses(name.node) {
            let mut methods = std::iter::successors(call::chained(used), |inner| call::chained(*inner));
            if let Some(called) = call::of_callee(used).filter(|_| carrier == Carrier::Next) {
                let reports_error = call::arguments(called).next().is_some_and(|it| !it.is(Kind::Null));
                if !(self.kind.next_takes_errors && reports_error) {
                    self.found.sites.push(name.at(called).ptr());
                }
            } else if let Some(method) = methods.find(|it| has(self.methods_of(carrier), callee_name(*it))) {
                let found = if carrier == Carrier::Next { &mut self.found.sites } else { &mut self.found.refusals };
                found.push(name.at(method).ptr());
            } else if let Some(taker) = call::taking(used) {
                self.follow_into(name.at(taker), used, carrier, depth);
            } else if let Some((target, _)) = used.parent().and_then(ast::assignment).filter(|(_, it)| *it == used) {
                let copies = if carrier == Carrier::Next { self.names_of_next(name.at(target)) } else { Vec::new() };
                copies.into_iter().for_each(|copy| self.follow(copy, carrier, depth + 1));
            }
        }
    }

    fn methods_of(&self, carrier: Carrier) -> &[String] {
        if carrier == Carrier::Next { &self.kind.next_methods } else { &self.kind.refuses }
    }

    fn follow_into(&mut self, taker: NodeRef<'a>, argument: Node<'a>, carrier: Carrier, depth: usize) {
        let (helpers, before) = (self.view.bodies(taker), self.count());
        for &helper in &helpers {
            let bound = call::bind(taker.node, helper.node).into_iter();
            for (_, parameter) in bound.filter(|(given, _)| call::value_of(*given) == argument) {
                self.follow(helper.at(ast::Param::of(parameter).target()), carrier, depth + 1);
            }
        }
        if self.count() > before {
            self.found.leads.push(taker.ptr());
        }
        // Where the last parameter is only perhaps the chain, it is one if it is a function, and not a reply.
        let is_function = carrier == Carrier::Next && self.kind.next_methods.is_empty() && self.kind.context.is_none();
        if helpers.is_empty() && is_function && call::meaning(taker.node) != Some(Meaning::Catches) {
            self.found.delegations.push(taker.ptr());
        }
    }

    fn count(&self) -> usize {
        self.found.sites.len() + self.found.delegations.len() + self.found.refusals.len()
    }

    fn sort_returns(&mut self, middleware: NodeRef<'a>) {
        for exit in function::returns(middleware.node).map(|exit| middleware.at(exit)) {
            match ast::Return::of(exit).value().and_then(|value| self.lets_pass(value, 0)) {
                Some(true) => self.found.passes.push(exit.ptr()),
                Some(false) => self.found.refusals.push(exit.ptr()),
                None => {}
            }
        }
    }

    /// Whether a result lets the request go on, if its code shows that.
    fn lets_pass(&self, value: NodeRef<'a>, depth: usize) -> Option<bool> {
        let value = followed(value.at(ast::peel(value.node)));
        let value = value.at(ast::peel(value.node));
        match value.kind() {
            Kind::String | Kind::Template | Kind::List | Kind::Record => Some(false),
            Kind::Call if has(&self.kind.passes, callee_name(value.node)) => Some(true),
            Kind::Call if depth < MAX_HELPERS => {
                let helpers = self.view.bodies(value);
                let [helper] = helpers[..] else { return helpers.is_empty().then_some(false) };
                if !self.view.always_leaves(helper.at(function::body(helper.node)?)) {
                    return None;
                }
                let results = function::returns(helper.node).map(|exit| ast::Return::of(helper.at(exit)).value());
                let verdicts: Option<Vec<bool>> = results.map(|result| self.lets_pass(result?, depth + 1)).collect();
                verdicts.map(|verdicts| verdicts.contains(&true))
            }
            _ => None,
        }
    }
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|each| each == name)
}
