//! What one function contributes to a search: its own matches, and the calls that are worth following.

use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::calls::{Destination, Edge, EdgeKind, Edges, Reference, destination};
use uphold_syntax::ast::{call, function};
use uphold_syntax::{Kind, Node};

use super::{Reach, Where};
use crate::clauses::breach::Doubt;
use crate::clauses::context::{Interest, Sought};

/// A function that is reached, and whether that is inside the region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Visit {
    pub function: NodePtr,
    pub is_inside: bool,
    /// Which of its parameters hold a transaction's handle, as bits. The lowest is for its object.
    pub handles: u32,
}

/// Where a search ends: at a match, or at something that could hide one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct End {
    /// `None` for the function as a whole.
    pub code: Option<NodePtr>,
    pub doubt: Option<Doubt>,
}

#[derive(Default)]
pub struct Scan {
    pub ends: Vec<End>,
    pub calls: Vec<(NodePtr, Visit)>,
}

impl<'a> Reach<'_, 'a> {
    pub(super) fn scan(&self, visit: Visit, is_root: bool) -> Scan {
        leave_if_cancelled();
        let (view, scope) = (self.context.view, self.context.scope);
        let function = view.code(visit.function);
        let interest = Interest { matchers: &[self.subject], kind: Sought::Sure };
        let matches = self.subject.find_in(view, function);
        let needs_edges = self.follows_calls || (!matches.is_empty() && !matches!(self.place, Where::Anywhere));
        let edges = if needs_edges { self.edges(is_root, function) } else { Edges::default() };
        // Without `on`, a clause is about all the code in its files, whether anything runs it or not.
        let is_followed_strictly = needs_edges && (scope.is_selective() || !scope.has_file(function.file));
        let is_own = |node: Node<'a>| {
            let is_dead =
                || is_followed_strictly && node.ancestors().any(|it| is_never_run(function.at(it), function, &edges));
            self.holder(function, node, &edges) == function.node && !scope.excepts(function.at(node)) && !is_dead()
        };
        let handle_opener = self.handle_opener(function);
        let is_inside = |code: NodeRef<'a>| match self.place {
            Where::Anywhere => Some(false),
            _ if handle_opener.is_some() => self.runs_on_handle(handle_opener?, visit, code),
            Where::Inside(region) | Where::Outside(region) if visit.is_inside => {
                Some(!region.is_put_off(self.context, function, code))
            }
            Where::Inside(region) | Where::Outside(region) => region.contains(self.context, function, code),
        };
        let doubtful = |code: NodeRef<'a>, doubt| End { code: Some(code.ptr()), doubt: Some(doubt) };

        let mut scan = Scan::default();
        if !is_root && function.is_broken() {
            scan.ends.push(End { code: None, doubt: Some(Doubt::Unparsed(function.file)) });
        }
        for &code in matches.iter().filter(|code| is_own(code.node)) {
            match is_inside(code) {
                None => scan.ends.push(doubtful(code, Doubt::TooDeep)),
                Some(is_inside) if is_inside != matches!(self.place, Where::Inside(_)) => {}
                Some(_) => scan.ends.push(End { code: Some(code.ptr()), doubt: None }),
            }
        }
        for edge in edges.iter() {
            let at = function.at_id(edge.at);
            // A covered file is unknown by itself, but that says nothing of the region that it is called from.
            let brings_region = || matches!(self.place, Where::Inside(_)) && is_inside(at) != Some(false);
            if let EdgeKind::Unparsed(file) = edge.kind
                && self.context.may_hide(interest, file, None)
                && (!(self.skips_covered && scope.has_file(file)) || brings_region())
            {
                scan.ends.push(doubtful(at, Doubt::Unparsed(file)));
            }
            let Some(target) = edge.target().map(|target| view.code(target)) else { continue };
            let is_local = function.contains(target.node) && !function::is_unit(target.node);
            let is_skipped = || self.skips_covered && !is_local && scope.covers(view, target);
            if matches.contains(&at) || (matches!(self.place, Where::Anywhere) && (is_local || is_skipped())) {
                continue;
            }
            if (function.contains(at.node) && !is_own(at.node))
                || scope.excepts(target)
                || !self.context.reaches(interest, target.ptr())
            {
                continue;
            }
            let Some(is_inside) = (if matches!(edge.kind, EdgeKind::Wrapper(_)) { Some(false) } else { is_inside(at) })
            else {
                scan.ends.push(doubtful(at, Doubt::TooDeep));
                continue;
            };
            let is_entry_point = matches!(edge.kind, EdgeKind::Value(_))
                && !is_local
                && !scope.is_selective()
                && scope.covers(view, target);
            let handles = handle_opener.and_then(|opener| self.passed_handles(opener, visit, at, target)).unwrap_or(0);
            // Inside a block, a helper may still do work that is not on its handle, or put some off.
            let is_inside = is_inside && handle_opener.is_none();
            let follows = match self.place {
                Where::Anywhere => true,
                Where::Inside(_) => is_inside || !is_skipped(),
                Where::Outside(_) if is_inside => self.may_put_off(target),
                Where::Outside(_) => !is_entry_point || handles != 0,
            };
            if follows {
                scan.calls.push((at.ptr(), Visit { function: target.ptr(), is_inside, handles }));
            }
        }
        scan
    }

    fn may_put_off(&self, helper: NodeRef<'a>) -> bool {
        let mut arguments = helper.descendants().filter(|it| it.is(Kind::Function) && *it != helper.node);
        arguments.any(|callback| self.context.view.is_deferred(helper.at(callback)))
    }

    /// What a function hands back is run by its caller, so only a root whose result is handed on answers for it.
    fn edges(&self, is_root: bool, function: NodeRef<'a>) -> Edges {
        let edges = if is_root { self.context.root_edges(function) } else { self.context.edges(function) };
        let running = |edge: &Edge| match edge.kind {
            EdgeKind::Returned(target) => {
                let is_own = function.contains(self.context.view.code(target).node);
                let runs = is_root && self.is_result_handed_on(function, is_own);
                runs.then_some(Edge { kind: EdgeKind::Value(target), ..*edge })
            }
            _ => Some(*edge),
        };
        edges.iter().filter_map(running).collect()
    }

    /// Whether a function's result may go to outside code. Any doubt counts where the result is its own closure.
    fn is_result_handed_on(&self, function: NodeRef<'a>, is_own_closure: bool) -> bool {
        let (view, scope) = (self.context.view, self.context.scope);
        let is_handed_on = |reference: &Reference| {
            let at = view.code(reference.ptr());
            match (reference, destination(at)) {
                (Reference::Call(_), _) if at.parent().is_some_and(|it| it.is(Kind::Decorator)) => is_own_closure,
                (Reference::Call(_), Destination::Kept) | (_, Destination::Returned) => false,
                (_, Destination::Argument(argument)) => {
                    is_own_closure
                        || call::taking(argument).is_none_or(|it| view.targets(at.at(it)).remainder.is_some())
                }
                _ => is_own_closure,
            }
        };
        let is_called_by_the_language =
            || function::name(function.node).is_some_and(|name| function.language().data().implicit.includes(name));
        match scope.is_selective().then(|| scope.references(view, function.ptr())) {
            Some(references) if references.is_empty() => is_own_closure || !is_called_by_the_language(),
            Some(references) => references.iter().any(is_handed_on),
            None => true,
        }
    }

    /// The function that runs a node: a local helper runs where it is called, and any other closure where it stands.
    fn holder(&self, function: NodeRef<'a>, node: Node<'a>, edges: &[Edge]) -> Node<'a> {
        let is_separate = |each: &Node<'a>| {
            let is_called = || {
                edges.iter().any(|edge| {
                    edge.target() == Some(function.at(*each).ptr()) && !each.contains(function.at_id(edge.at).node)
                })
            };
            *each == function.node
                || function::is_unit(*each)
                || (each.is(Kind::Function) && !matches!(self.place, Where::Anywhere) && is_called())
        };
        node.ancestors().find(is_separate).unwrap_or(function.node)
    }
}

/// Whether a closure inside a function is only defined there.
fn is_never_run(closure: NodeRef<'_>, function: NodeRef<'_>, edges: &[Edge]) -> bool {
    let is_run_by = |edge: &Edge| {
        let at = function.at_id(edge.at);
        edge.target() == Some(closure.ptr()) && (at == closure || !closure.contains(at.node))
    };
    // One that only hands the closure back does not run it.
    let decorators_are_seen = || {
        let hands_back = |edge: &Edge| {
            edge.target()
                .is_some_and(|it| it.file == closure.file && only_returns_its_parameter(closure.at_id(it.node).node))
        };
        let applied = edges.iter().filter(|edge| edge.at == closure.id() && matches!(edge.kind, EdgeKind::Implicit(_)));
        applied.filter(|edge| hands_back(edge)).count() == function::wrappers(closure.node).len()
    };
    closure.is(Kind::Function)
        && closure != function
        && function.contains(closure.node)
        && decorators_are_seen()
        && function::class_of(closure.node).is_none()
        && matches!(destination(closure), Destination::Kept | Destination::Returned)
        && !edges.iter().any(is_run_by)
}

fn only_returns_its_parameter(decorator: Node<'_>) -> bool {
    let Some(parameter) = function::parameters(decorator).flat_map(function::parameter_names).next() else {
        return false;
    };
    let mut uses =
        decorator.descendants().filter(|it| it.is(Kind::Name) && it.text() == parameter.text() && *it != parameter);
    uses.all(|name| name.parent().is_some_and(|it| it.is(Kind::Return)))
}
