//! Which functions a function may run.

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Node, NodeId};

use super::{Destination, Remainder, Targets, destination, protocols};
use crate::View;
use crate::behaviour::MAX_HELPERS;
use crate::values::{Effort, Evaluator, Value, Values};

/// A way in which one function can run another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The call, or the value that is passed on, or the decorator's expression.
    pub at: NodeId,
    pub kind: EdgeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    /// One target of a call.
    Call(NodePtr),
    /// The language calls the function by itself, as it does a property or an operator.
    Implicit(NodePtr),
    /// The function is handed to other code, which may call it.
    Value(NodePtr),
    /// The function is in the result, so it is for the caller to run.
    Returned(NodePtr),
    /// What a decorator, or a call around a function literal, puts in this function's place.
    Wrapper(NodePtr),
    /// A call that has targets in the repository may also go to outside code.
    Outside,
    /// A call of a method whose object has no known class.
    Unresolved,
    Unparsed(FileId),
}

impl Edge {
    pub fn target(self) -> Option<NodePtr> {
        use EdgeKind::{Call, Implicit, Outside, Returned, Unparsed, Unresolved, Value, Wrapper};
        match self.kind {
            Call(target) | Implicit(target) | Value(target) | Returned(target) | Wrapper(target) => Some(target),
            Outside | Unresolved | Unparsed(_) => None,
        }
    }

    /// The edges that stand for a call's targets.
    pub fn of_call(at: NodeId, targets: &Targets) -> impl Iterator<Item = Edge> {
        let remainder = match targets.remainder {
            Some(Remainder::Outside) if !targets.functions.is_empty() => Some(EdgeKind::Outside),
            Some(Remainder::AnyOfItsName) => Some(EdgeKind::Unresolved),
            Some(Remainder::Unparsed(file)) => Some(EdgeKind::Unparsed(file)),
            _ => None,
        };
        targets.functions.iter().copied().map(EdgeKind::Call).chain(remainder).map(move |kind| Edge { at, kind })
    }

    /// Whether it stands for one of a call's targets, or for the remainder.
    pub fn is_of_call(self) -> bool {
        matches!(self.kind, EdgeKind::Call(_) | EdgeKind::Outside | EdgeKind::Unresolved | EdgeKind::Unparsed(_))
    }
}

/// Edges in the order of their nodes. A node may have several.
#[derive(Debug, Clone, Default)]
pub struct Edges(Box<[Edge]>);

impl Edges {
    pub fn at(&self, node: Node<'_>) -> impl Iterator<Item = EdgeKind> + Clone {
        let (id, start) = (node.id(), self.partition_point(|edge| edge.at < node.id()));
        self[start..].iter().take_while(move |edge| edge.at == id).map(|edge| edge.kind)
    }

    /// The repository's functions that a call may run.
    pub fn callees(&self, call: Node<'_>) -> impl Iterator<Item = NodePtr> + Clone {
        self.at(call).filter_map(|kind| if let EdgeKind::Call(target) = kind { Some(target) } else { None })
    }

    /// The functions that an expression hands to other code.
    pub fn handed_on(&self, value: Node<'_>) -> impl Iterator<Item = NodePtr> + Clone {
        self.at(value).filter_map(|kind| if let EdgeKind::Value(target) = kind { Some(target) } else { None })
    }

    /// Whether a call surely runs one of its [`Self::callees`].
    pub fn is_complete(&self, call: Node<'_>) -> bool {
        let is_remainder = |kind| matches!(kind, EdgeKind::Outside | EdgeKind::Unresolved | EdgeKind::Unparsed(_));
        self.callees(call).next().is_some() && !self.at(call).any(is_remainder)
    }

    /// The file that a call's target should be in, if that does not parse.
    pub fn unparsed(&self, call: Node<'_>) -> Option<FileId> {
        self.at(call).find_map(|kind| if let EdgeKind::Unparsed(file) = kind { Some(file) } else { None })
    }
}

impl Deref for Edges {
    type Target = [Edge];

    fn deref(&self) -> &[Edge] {
        &self.0
    }
}

impl FromIterator<Edge> for Edges {
    fn from_iter<I: IntoIterator<Item = Edge>>(edges: I) -> Edges {
        let mut edges = Vec::from_iter(edges);
        edges.sort_by_key(|edge| edge.at);
        edges.dedup();
        Edges(edges.into())
    }
}

impl<'a> View<'a> {
    /// The edges that leave a function and its closures, or a module's top level.
    pub fn edges(&self, function: NodePtr) -> Arc<Edges> {
        self.memo(("edges", function), || {
            let function = self.code(function);
            let mut edges = self.edges_within(function);
            for wrapper in function::wrappers(function.node) {
                let targets = self.wrapping_functions(function.at(wrapper)).into_iter();
                edges.extend(targets.map(|target| Edge { at: wrapper.id(), kind: EdgeKind::Wrapper(target) }));
            }
            edges.into_iter().collect()
        })
    }

    /// Some functions, and all that they may run, each once. Nothing is read before it is asked for.
    pub fn reachable(&self, starts: impl IntoIterator<Item = NodePtr>) -> impl Iterator<Item = NodePtr> {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(starts.into_iter().filter(|start| seen.insert(*start)));
        std::iter::from_fn(move || {
            let function = pending.pop()?;
            pending.extend(self.edges(function).iter().filter_map(|edge| edge.target()).filter(|it| seen.insert(*it)));
            Some(function)
        })
    }

    /// The edges that leave any piece of code.
    pub fn edges_within(&self, code: NodeRef<'a>) -> Vec<Edge> {
        let mut edges = Vec::new();
        running_nodes(code.node).for_each(|node| self.add_edges_at(code.at(node), &mut edges));
        edges
    }

    /// The edges that a function has through what its callers pass to it.
    ///
    /// A search that comes from a caller has seen that value handed on. One that starts here needs these.
    pub fn edges_through_parameters(&self, function: NodePtr) -> Arc<Edges> {
        self.memo(("edges through parameters", function), || {
            let (function, own) = (self.code(function), self.edges(function));
            let is_passed = |node: Node<'a>| {
                self.values(function.at(ast::root_of(node))).iter().any(|it| matches!(it, Value::Parameter(_)))
            };
            let mut edges = Vec::new();
            for code in running_nodes(function.node).map(|node| function.at(node)) {
                let mut add = |kind: fn(NodePtr) -> EdgeKind, targets: &[NodePtr]| {
                    edges.extend(targets.iter().map(|&target| Edge { at: code.id(), kind: kind(target) }));
                };
                if code.is(Kind::Call) && !own.is_complete(code.node) && is_passed(call::callee(code.node)) {
                    add(EdgeKind::Call, &self.wired_targets(code).functions);
                } else if code.is(Kind::Name)
                    && call::taking(code.node).is_some()
                    && is_passed(code.node)
                    && self.is_called_by_its_taker(code, MAX_HELPERS)
                {
                    add(
                        EdgeKind::Value,
                        &Vec::from_iter(Evaluator::new(self, Effort::WITH_CALLERS).objects(code).functions()),
                    );
                } else if code.is(Kind::Name)
                    && code.parent().is_some_and(|it| it.is(Kind::Loop))
                    && is_passed(code.node)
                {
                    add(EdgeKind::Implicit, &self.implicit_calls(code, Effort::WITH_CALLERS));
                }
            }
            edges.into_iter().collect()
        })
    }

    /// Whether an argument is surely a function to whatever takes it.
    fn is_called_by_its_taker(&self, argument: NodeRef<'a>, depth: usize) -> bool {
        let Some(taker) = call::taking(argument.node).map(|it| argument.at(it)) else { return false };
        let is_called_in = |helper: NodeRef<'a>| {
            let is_called = |name: Node<'a>| {
                call::of_callee(name).is_some()
                    || (depth > 0 && self.is_called_by_its_taker(helper.at(name), depth - 1))
            };
            uses_of_argument(taker.node, argument.node, helper).is_some_and(|uses| uses.into_iter().any(is_called))
        };
        let is_called_by_a_helper = || {
            let callee = self.values(taker.at(call::callee(taker.node)));
            let is_passed = callee.iter().any(|it| matches!(it, Value::Parameter(_)));
            let helpers = if is_passed { self.wired_targets(taker) } else { self.targets(taker) };
            helpers.functions.iter().any(|&helper| is_called_in(self.code(helper)))
        };
        call::is_called_back(argument.node)
            || *self.memo(("is called by its taker", argument.ptr(), depth), || {
                self.code(argument.ptr());
                is_called_by_a_helper()
            })
    }

    fn add_edges_at(&self, code: NodeRef<'a>, edges: &mut Vec<Edge>) {
        let at = code.id();
        if code.is(Kind::Call) {
            edges.extend(Edge::of_call(at, &self.targets(code)));
        }
        let implicit = self.implicit_calls(code, Effort::LOCAL);
        edges.extend(implicit.into_iter().map(|target| Edge { at, kind: EdgeKind::Implicit(target) }));
        if !matches!(code.kind(), Kind::Name | Kind::Member | Kind::Index | Kind::Call | Kind::Function) {
            return;
        }
        if code.is(Kind::Function) && function::enclosing(code.node).is_some() {
            let decorators = ast::Function::of(code).decorators().map(|it| ast::Decorator::of(it).expression());
            let applied = decorators.flat_map(|decorator| self.decorators(decorator));
            edges.extend(applied.map(|target| Edge { at, kind: EdgeKind::Implicit(target.ptr()) }));
        }
        let (kind, functions): (fn(NodePtr) -> EdgeKind, _) = match destination(code) {
            Destination::Kept => return,
            Destination::Returned => (EdgeKind::Returned, self.functions_in(code, &|_| true)),
            // A function literal that is handed on runs where it stands.
            _ if code.is(Kind::Function) => return,
            Destination::Unseen => (EdgeKind::Value, self.functions_in(code, &|_| true)),
            Destination::Argument(argument) => (EdgeKind::Value, self.functions_taken(code, argument, edges)),
        };
        if functions.is_empty() || self.is_stored_in_own_object(code) {
            return;
        }
        let has_body = |target: &NodePtr| function::body(self.code(*target).node).is_some();
        edges.extend(functions.functions().filter(has_body).map(|target| Edge { at, kind: kind(target) }));
    }

    /// Whether a value is assigned to a member of the repository's own objects or tables, whose readers are seen.
    fn is_stored_in_own_object(&self, value: NodeRef<'a>) -> bool {
        let store = value.parent().and_then(assignment).filter(|(_, own)| *own == value.node);
        let object = store.and_then(|(target, _)| match target.kind() {
            Kind::Member => Some(ast::Member::of(target).object()),
            _ => ast::Index::cast(target).map(ast::Index::object),
        });
        object.is_some_and(|object| {
            let owners = Evaluator::new(self, Effort::WITH_CALLERS).objects(value.at(object));
            owners.iter().all(|owner| match *owner {
                Value::Object { class, .. } => !self.has_outside_base(self.code(class)),
                _ => matches!(owner, Value::Literal(_)),
            })
        })
    }

    /// The functions that an expression is or holds, under the keys that `admits` accepts.
    fn functions_in(&self, code: NodeRef<'a>, admits: &dyn Fn(&str) -> bool) -> Values {
        let mut evaluator = Evaluator::new(self, Effort::LOCAL);
        let values = evaluator.evaluate(code);
        let mut functions = evaluator.functions_within(&values, admits);
        let calls = evaluator.methods_among(&values, &code.language().data().implicit.handed_on, code);
        calls.into_iter().for_each(|method| functions.push(Value::Function(method)));
        functions
    }

    /// The functions in a part of an argument that its call may run. `earlier` has the call's own edges.
    fn functions_taken(&self, code: NodeRef<'a>, argument: Node<'a>, earlier: &[Edge]) -> Values {
        let Some(taker) = argument.parent() else { return Values::default() };
        let of_taker =
            earlier.iter().rev().take_while(|edge| edge.at >= taker.id()).filter(|edge| edge.at == taker.id());
        let helpers: Option<Vec<NodeRef<'a>>> =
            of_taker.filter(|edge| edge.is_of_call()).map(|edge| Some(self.code(edge.target()?))).collect();
        let Some(helpers) = helpers.filter(|helpers| !helpers.is_empty()) else {
            return self.functions_in(code, &|_| true);
        };
        let uses: Option<Vec<_>> = helpers.iter().map(|helper| uses_of_argument(taker, argument, *helper)).collect();
        let Some(mut uses) = uses.map(|uses| uses.concat()) else { return self.functions_in(code, &|_| true) };
        // What a helper only hands back is followed in its result.
        let is_helper = |function: Node<'a>| helpers.iter().any(|helper| helper.node == function);
        let is_handed_back = |exit: Node<'a>| exit.is(Kind::Return) && function::enclosing(exit).is_some_and(is_helper);
        uses.retain(|name| !name.parent().is_some_and(is_handed_back));
        if uses.is_empty() {
            return Values::default();
        }
        let selects = |name: &Node<'a>, key: &str| name.parent().and_then(ast::member).is_none_or(|(_, it)| it == key);
        let mut functions = self.functions_in(code, &|key| uses.iter().any(|name| selects(name, key)));
        for names in uses.iter().flat_map(|name| protocols::protocols_of(*name)) {
            let mut evaluator = Evaluator::new(self, Effort::LOCAL);
            let objects = evaluator.evaluate(code);
            evaluator
                .methods_among(&objects, names, code)
                .into_iter()
                .for_each(|it| functions.push(Value::Function(it)));
        }
        functions
    }
}

/// A function's nodes, but for its types and the names of its decorators.
fn running_nodes(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function::own_nodes(function)
        .filter(|node| !node.parent().is_some_and(|it| matches!(it.kind(), Kind::Decorator | Kind::Type)))
}

/// Where a helper uses the parameter that an argument arrives in. `None` if that is no plain parameter.
fn uses_of_argument<'a>(call: Node<'_>, argument: Node<'_>, helper: NodeRef<'a>) -> Option<Vec<Node<'a>>> {
    let (_, parameter) = call::bind(call, helper.node).into_iter().find(|(each, _)| each.contains(argument))?;
    let name = ast::Param::of(parameter).target();
    let is_plain = name.is(Kind::Name) && !parameter.has(uphold_syntax::Flags::FIELD);
    is_plain.then(|| helper.outline.uses(name).collect())
}
