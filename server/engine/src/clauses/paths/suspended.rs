//! Work that is prepared before a guard and done after it: a generator, an async block, or a closure that a helper makes.
//!
//! Each is put off only where a local variable holds it, so that all the places which can set it going are in sight.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::is_generator;
use uphold_semantic::calls::EdgeKind;
use uphold_semantic::matching::initial_value;
use uphold_semantic::operations::values_data;
use uphold_semantic::variables::uses_of_held;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::Walker;
use super::state::State;
use super::walk::{Frame, is_context_manager};
use crate::clauses::breach::Breach;

impl<'a> Walker<'_, 'a> {
    /// The function whose body some code only sets up, to be run where its variable is used.
    pub(super) fn suspended_by(&self, frame: &Frame<'a>, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let is_held = || self.rule.needs_completion() && uses_of_held(code).is_some();
        let function = match code.kind() {
            Kind::Function if code.has(Flags::ASYNC) && code.language().data().lazy_async => code,
            Kind::Call if frame.edges.is_complete(code.node) && is_held() => {
                let [only] = Vec::from_iter(frame.edges.callees(code.node))[..] else { return None };
                let takes_a_function = call::arguments(code.node)
                    .any(|it| it.is(Kind::Function) || frame.edges.handed_on(call::value_of(it)).next().is_some());
                let is_plain = |it: &NodeRef<'a>| {
                    !values_data(it.node).resumes.is_empty()
                        && is_generator(it.node)
                        && function::wrappers(it.node).is_empty()
                };
                Some(self.context.view.code(only)).filter(|it| is_plain(it) && !takes_a_function)?
            }
            _ => return None,
        };
        // What it would be told of its arguments is lost on the way.
        let needs_no_arguments = self.shared_variables.is_empty() || function == code;
        (is_held() && needs_no_arguments && self.event(frame, code).is_nothing()).then_some(function)
    }

    /// Whether a call only makes a generator, which nothing ever runs.
    pub(super) fn drops_a_generator(&self, frame: &Frame<'a>, call: NodeRef<'a>) -> bool {
        let is_inert = |function: NodeRef<'a>| {
            is_generator(function.node)
                && (function::wrappers(function.node).is_empty() || is_context_manager(function.node))
        };
        ast::is_statement(call.node)
            && !values_data(call.node).resumes.is_empty()
            && frame.edges.callees(call.node).any(|it| is_inert(self.context.view.code(it)))
    }

    /// Any use of the variable may run that body, or not.
    pub(super) fn resume_at(&mut self, frame: &mut Frame<'a>, name: NodeRef<'a>, state: State) -> Vec<State> {
        let is_local = || name.outline.variable(name.node).is_some_and(|it| it.is_local());
        let may_hold_one = name.is(Kind::Name) && self.rule.needs_completion() && is_local();
        let made = may_hold_one.then(|| initial_value(self.context.view, name)).flatten();
        let made = made.filter(|it| frame.function.contains(it.node));
        let Some((made, function)) = made.and_then(|it| Some((it, self.suspended_by(frame, it)?))) else {
            return vec![state];
        };
        let is_awaited = function == made && name.parent().is_some_and(|it| it.is(Kind::Await));
        if !is_awaited || !self.matters(function) {
            return self.run_implicitly(frame, made, function, false, state);
        }
        let summary = self.enter(frame, function, State::default(), &state, Vec::new());
        self.resume(frame, name, function, &summary, &state)
    }

    /// Whether a helper's breach lies in a closure that it only returns, and that its caller only calls.
    pub(super) fn is_only_prepared(
        &self,
        frame: &Frame<'a>,
        at: NodeRef<'a>,
        helper: NodeRef<'a>,
        breach: &Breach,
    ) -> bool {
        let view = self.context.view;
        let (Some(&first), Some(uses)) = (breach.chain.first(), uses_of_held(at)) else { return false };
        let edges = view.edges(helper.ptr());
        let is_called_at = |name: &NodeRef<'a>, closure: NodePtr| {
            call::of_callee(name.node).is_some_and(|call| frame.edges.callees(call).any(|it| it == closure))
        };
        let is_prepared = |closure: NodePtr| {
            let mut ways_in = edges.iter().filter(|edge| edge.target() == Some(closure));
            closure.file == first.file
                && view.code(closure).contains(view.code(first).node)
                && ways_in.all(|edge| matches!(edge.kind, EdgeKind::Returned(_)))
                && uses.iter().all(|name| is_called_at(name, closure))
        };
        edges.iter().any(|edge| matches!(edge.kind, EdgeKind::Returned(closure) if is_prepared(closure)))
    }
}
