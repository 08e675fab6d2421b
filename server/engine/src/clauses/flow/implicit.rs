//! The functions that the language runs by itself: accessors, operators, iterators and resources.

use uphold_db::NodeRef;
use uphold_semantic::calls::{EdgeKind, protocols_at};
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use super::Tracer;
use super::invocation::Invocation;
use super::solve::Frame;
use super::store::Holder;
use super::taint::Taint;

impl<'a> Tracer<'_, 'a> {
    fn implicit_functions(&self, code: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let target = |kind| if let EdgeKind::Implicit(target) = kind { Some(self.view.code(target)) } else { None };
        self.edges.at(code.node).filter_map(target).collect()
    }

    /// Whether an assignment to a member runs code, which decides what is stored.
    pub(super) fn has_a_setter(&self, target: NodeRef<'a>) -> bool {
        let assignment = target.parent().filter(|parent| parent.is(Kind::Assign) && target.is(Kind::Member));
        let setters = assignment.filter(|it| it.text().is_empty()).map(|it| self.implicit_functions(target.at(it)));
        setters.into_iter().flatten().any(|setter| !is_for_any_member(setter))
    }

    /// Runs what evaluating some code does, and adds the results to its value.
    pub(super) fn run_implicit(&mut self, code: NodeRef<'a>, frame: &mut Frame<'a>) {
        let implicit = &code.language().data().implicit;
        let is_iterable = code.parent().is_some_and(|parent| parent.is(Kind::Loop));
        for function in self.implicit_functions(code) {
            let is_run_by_binding = is_named(function, &implicit.enter) && code.is(Kind::Let)
                || (is_named(function, &implicit.iterate) && is_iterable);
            if !is_run_by_binding {
                let result = self.run(&self.implicit_invocation(code, function), frame);
                frame.store.add(Holder::Temporary(code.id()).into(), result);
            }
        }
    }

    /// The items that the repository's own iterator gives a loop.
    pub(super) fn iterated(&mut self, iterable: NodeRef<'a>, frame: &mut Frame<'a>) -> Taint {
        let results = self.run_on(iterable, iterable, &iterable.language().data().implicit.iterate, frame);
        Taint::one_of(results.into_iter().map(|result| if result.is_list() { result.item() } else { result }))
    }

    /// What entering a resource gives to its variable.
    pub(super) fn entered(&mut self, target: NodeRef<'a>, resource: NodeRef<'a>, frame: &mut Frame<'a>) -> Taint {
        let Some(declaration) = target.parent().filter(|parent| parent.is(Kind::Let)) else { return Taint::default() };
        Taint::one_of(self.run_on(target.at(declaration), resource, &target.language().data().implicit.enter, frame))
    }

    fn run_on(&mut self, at: NodeRef<'a>, object: NodeRef<'a>, names: &[String], frame: &mut Frame<'a>) -> Vec<Taint> {
        let methods = self.implicit_functions(at).into_iter().filter(|method| is_named(*method, names));
        let at = at.parent().map_or(at, |parent| at.at(if at == object { parent } else { at.node }));
        methods.map(|method| self.run(&Invocation::new(at, method, Some(object), []), frame)).collect()
    }

    fn run(&mut self, invocation: &Invocation<'a>, frame: &mut Frame<'a>) -> Taint {
        let result = self.helper(invocation, frame);
        // Another class's method may have run instead.
        frame.has_failed = false;
        result
    }

    fn implicit_invocation(&self, code: NodeRef<'a>, function: NodeRef<'a>) -> Invocation<'a> {
        let node = code.node;
        let protocol = protocols_at(node).into_iter().find(|it| is_named(function, it.methods));
        let (object, arguments): (Option<Node<'a>>, Vec<Node<'a>>) = match code.kind() {
            _ if protocol.is_some_and(|it| it.object == node) => (Some(node), Vec::new()),
            Kind::Member => (Some(ast::Member::of(node).object()), Vec::new()),
            Kind::Index => (Some(ast::Index::of(node).object()), vec![ast::Index::of(node).index()]),
            Kind::Binary => {
                let [left, right] = node.parts();
                if protocol.is_some_and(|it| it.object == right) {
                    (Some(right), vec![left])
                } else {
                    (Some(left), vec![right])
                }
            }
            Kind::Assign => {
                let (object, mut arguments) = operands_of_assignment(ast::Assign::of(node));
                // It is first told which member, or whose.
                arguments.splice(..0, object.filter(|_| is_for_any_member(function)));
                (object, arguments)
            }
            Kind::Call | Kind::Unary | Kind::Await if protocol.is_some() => (protocol.map(|it| it.object), Vec::new()),
            Kind::Template | Kind::With => {
                let is_an_object = |part: &Node<'a>| {
                    part.is(Kind::Name) && matches!(self.view.resolve(code.at(*part)), Definition::Instance(_))
                };
                (node.descendants().find(is_an_object), Vec::new())
            }
            _ => (Some(node), Vec::new()),
        };
        Invocation::new(code, function, object.map(|object| code.at(object)), arguments)
    }
}

fn operands_of_assignment(assignment: ast::Assign<Node<'_>>) -> (Option<Node<'_>>, Vec<Node<'_>>) {
    let (target, value) = (assignment.target(), assignment.value());
    match target.kind() {
        Kind::Member => (Some(ast::Member::of(target).object()), vec![value]),
        Kind::Index => (Some(ast::Index::of(target).object()), vec![ast::Index::of(target).index(), value]),
        _ => (Some(target), vec![value]),
    }
}

fn is_named(method: NodeRef<'_>, names: &[String]) -> bool {
    function::name(method.node).is_some_and(|name| names.iter().any(|each| each == name))
}

/// Whether a method runs for assignments to members that it is not named after.
fn is_for_any_member(method: NodeRef<'_>) -> bool {
    let implicit = &method.language().data().implicit;
    is_named(method, &implicit.set_member) || is_named(method, &implicit.describes_set)
}
