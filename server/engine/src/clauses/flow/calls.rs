//! How values enter and leave the repository's own functions.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::Failure;
use uphold_semantic::libraries::Effect;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::guards::Answer;
use super::invocation::{Invocation, binder_of};
use super::places::local_variable;
use super::sinks::Hit;
use super::solve::Frame;
use super::store::{Holder, Passed, Store};
use super::summaries::Summary;
use super::taint::{Strength, Taint};
use super::{Purpose, Source, Tracer};
use crate::clauses::breach::{Breach, Doubt};
use crate::clauses::context::{Interest, MAX_CHAIN, Sought};

/// A helper that was followed.
struct Followed {
    start: Store,
    summary: Arc<Summary>,
}

/// Why a helper was not followed.
enum Unfollowed {
    /// It is given no taint, and leads to no source or sink.
    Irrelevant,
    Doubt(Doubt),
}

impl<'a> Tracer<'_, 'a> {
    /// The functions that an argument is, or hands to other code.
    pub(super) fn functions_in(&self, argument: NodeRef<'a>, store: &Store) -> Vec<NodeRef<'a>> {
        if argument.is(Kind::Function) {
            return vec![argument];
        }
        let functions = self.edges.handed_on(argument.node).chain(passed_functions(argument, store));
        functions.map(|function| self.view.code(function)).collect()
    }

    /// The functions that a call may run, and whether it may run outside code instead.
    fn targets(&self, call: NodeRef<'a>, store: &Store) -> (Vec<NodePtr>, bool) {
        if let Some((Meaning::Binds, function)) = call::known(call.node) {
            // What is bound stays in the result, which outside code makes.
            return (self.view.values(call.at(function)).functions().collect(), true);
        }
        let mut targets: Vec<NodePtr> = self.edges.callees(call.node).collect();
        let passed: Vec<NodePtr> = passed_functions(called_value(call), store).collect();
        let is_complete = self.edges.is_complete(call.node) || !passed.is_empty();
        targets.extend(passed);
        (targets, !is_complete)
    }

    pub(super) fn call(&mut self, call: NodeRef<'a>, frame: &mut Frame<'a>) {
        let is_sanitizer = self.is_match(&self.rule.sanitizer, call);
        let is_opaque = is_sanitizer || self.is_match(&self.rule.sink, call);
        let (targets, may_go_outside) = if is_opaque { (Vec::new(), true) } else { self.targets(call, &frame.store) };
        if !is_opaque {
            self.doubt_unparsed_targets(call, frame);
        }
        self.run_callbacks(call, &targets, may_go_outside, frame);

        // Each target starts from the same store, and what they leave is joined.
        let every = self.rule.on_every_path();
        let ways: Vec<Option<NodePtr>> = targets.into_iter().map(Some).chain(may_go_outside.then_some(None)).collect();
        let before = (ways.len() > 1).then(|| frame.store.clone());
        let (mut after, mut always_fails) = (None::<Store>, true);
        for target in ways {
            before.iter().for_each(|before| frame.store = before.clone());
            let result = match target {
                Some(helper) => self.call_helper(call, self.view.code(helper), frame),
                None => self.outside(call, is_opaque, frame),
            };
            always_fails &= std::mem::take(&mut frame.has_failed);
            frame.store.set(Holder::Temporary(call.id()), result);
            if before.is_some() {
                frame.store.join_into(&mut after, every);
            }
        }
        after.into_iter().for_each(|after| frame.store = after);
        self.resume_generators(call, frame);
        self.fill_arguments(call, &mut frame.store);
        self.write_file(call, &mut frame.store);
        frame.has_failed = always_fails || self.always_fails(call);
        if is_sanitizer {
            self.sanitizer_returned(call, &mut frame.store);
        }
    }

    fn always_fails(&self, call: NodeRef<'a>) -> bool {
        self.view.is_fatal(call)
            || self.is_match(&self.rule.fails, call)
            || (ends_a_block(call.node) && self.effect(call) == Some(Effect::Fail))
    }

    fn never_returns(&self, function: NodeRef<'a>) -> bool {
        let last = function::body(function.node).and_then(|body| body.children().last()).map(ast::peel);
        let ends_in_failure = |last: Node<'a>| last.is(Kind::Call) && self.always_fails(function.at(last));
        last.is_some_and(ends_in_failure) || self.view.failure(function.ptr()) == Some(Failure::Throws)
    }

    fn doubt_unparsed_targets(&self, call: NodeRef<'a>, frame: &mut Frame<'a>) {
        let Some(file) = self.edges.unparsed(call.node) else { return };
        if self.context.may_hide(Interest { matchers: &self.rule.matchers(), kind: Sought::Sure }, file, None) {
            Hit::from(Breach::doubtful(vec![call.ptr()], Doubt::Unparsed(file))).add_to(&mut frame.summary.hits);
        }
    }

    fn call_helper(&mut self, call: NodeRef<'a>, helper: NodeRef<'a>, frame: &mut Frame<'a>) -> Taint {
        let invocation = Invocation::of_call(self.view, call, helper);
        // What such a function was given earlier is not in this store, but in the value that stands for it.
        let is_made_elsewhere = invocation.is_of_a_closure() && helper.unit() != call.unit();
        let held =
            (is_made_elsewhere || binder_of(self.view, call).is_some()).then(|| self.callee_value(call, &frame.store));
        Taint::one_of(held.into_iter().chain([self.helper(&invocation, frame)]))
    }

    /// Follows code into one function, and gives its result.
    pub(super) fn helper(&mut self, invocation: &Invocation<'a>, frame: &mut Frame<'a>) -> Taint {
        let (at, helper) = (invocation.at, invocation.function);
        let operands = |this: &Self, store: &Store| match at.kind() {
            Kind::Call => this.operands(at, store),
            _ => Taint::computed_from(invocation.operands().map(|operand| this.value(operand, store))),
        };
        let Followed { start, summary } = match self.follow(invocation, &frame.store) {
            Ok(followed) => followed,
            Err(Unfollowed::Irrelevant) => return self.carried_by_result(at),
            Err(Unfollowed::Doubt(doubt)) => {
                return self.give_up(at, helper, doubt, operands(self, &frame.store), frame);
            }
        };
        frame.summary.height = frame.summary.height.max(summary.height + 1);
        self.take_over_hits(at, helper, !start.is_empty(), &summary.hits, frame);
        frame.thrown.add(&summary.thrown);
        let Some(returned) = &summary.returned else {
            frame.has_failed = ends_a_block(at.node);
            return Taint::default();
        };
        let result = match invocation.makes_an_object() {
            // A base class from outside may keep what it is given.
            true if has_a_base(helper) => returned.get(&Holder::Receiver).or_else(|| operands(self, &frame.store)),
            true => returned.get(&Holder::Receiver),
            false => summary.result.clone(),
        };
        self.take_effects(invocation, &start, returned, &mut frame.store);
        let reshapes_its_argument =
            start.iter().any(|(holder, taint)| *holder != Holder::Receiver && taint.is_unread());
        if reshapes_its_argument { result } else { Taint::one_of([result, self.carried_by_result(at)]) }
    }

    fn follow(&mut self, invocation: &Invocation<'a>, store: &Store) -> Result<Followed, Unfollowed> {
        let (at, helper) = (invocation.at, invocation.function);
        let start = self.start_of(invocation, store);
        let may_give_the_text = matches!(self.rule.source, Source::Text(_)) && !ast::is_statement(at.node);
        let only_fails = || ends_a_block(at.node) && self.never_returns(helper);
        if start.is_empty() && !may_give_the_text && !self.matters(helper) && !only_fails() {
            return Err(Unfollowed::Irrelevant);
        }
        if helper.is_broken() {
            return Err(Unfollowed::Doubt(Doubt::Unparsed(helper.file)));
        }
        let summary = self.summarize_callee(helper, start.clone()).ok_or(Unfollowed::Doubt(Doubt::TooDeep))?;
        Ok(Followed { start, summary })
    }

    /// `None` when the chain of calls would be too long.
    pub(super) fn summarize_callee(&mut self, function: NodeRef<'a>, start: Store) -> Option<Arc<Summary>> {
        if self.depth >= MAX_CHAIN {
            return None;
        }
        if self.rule.on_every_path() && self.recursion.times_entered(function.ptr()) > 1 {
            // What holds on every path may be assumed of a further round: it passes on what it is given.
            let result = Taint::computed_from(start.iter().map(|(_, taint)| taint.clone()));
            return Some(Arc::new(Summary { result, returned: Some(start), ..Summary::default() }));
        }
        self.depth += 1;
        let summary = self.summarize(function, start);
        self.depth -= 1;
        Some(summary)
    }

    /// Doubts a function that cannot be followed, or else only what it gives back.
    pub(super) fn give_up(
        &mut self,
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        doubt: Doubt,
        given: Taint,
        frame: &mut Frame<'a>,
    ) -> Taint {
        if self.matters(function) {
            Hit::from(Breach::doubtful(vec![at.ptr()], doubt)).add_to(&mut frame.summary.hits);
        }
        if doubt != Doubt::TooDeep {
            return given;
        }
        frame.summary.height = MAX_CHAIN + 1;
        if self.rule.on_every_path() { given } else { given.with_strength(Strength::Doubtful) }
    }

    /// Narrows the caller's store to the ways in which a call's helpers give some answer.
    pub(super) fn assume_of_helpers(&mut self, call: NodeRef<'a>, answer: Answer, store: &mut Store) {
        let (targets, may_go_outside) = self.targets(call, store);
        if may_go_outside || self.is_match(&self.rule.sink, call) {
            return;
        }
        let mut narrowed = None;
        for helper in targets.into_iter().map(|target| self.view.code(target)) {
            let invocation = Invocation::of_call(self.view, call, helper);
            let Ok(Followed { start, summary }) = self.follow(&invocation, store) else { return };
            let is_optional = !helper.has(Flags::FALLIBLE) && helper.language().data().words.error_type.is_none();
            let end = match answer {
                Answer::True => &summary.accepted,
                Answer::False => &summary.rejected,
                Answer::Success if is_optional => &summary.accepted,
                Answer::Success => &summary.succeeded,
            };
            let Some(end) = end else { continue };
            let mut own = store.clone();
            self.take_effects(&invocation, &start, end, &mut own);
            own.join_into(&mut narrowed, false);
        }
        narrowed.into_iter().for_each(|narrowed| *store = narrowed);
    }

    /// Takes over a helper's hits, but for those that it has by itself and is itself covered for.
    pub(super) fn take_over_hits(
        &mut self,
        call: NodeRef<'a>,
        helper: NodeRef<'a>,
        is_given_taint: bool,
        found: &[Hit],
        frame: &mut Frame<'a>,
    ) {
        let scope = self.context.scope;
        let is_inline = !function::is_unit(helper.node) && frame.function.contains(helper.node);
        let reports_itself = !is_inline
            && !found.is_empty()
            && matches!(self.purpose, Purpose::FindSinks(_))
            && !self.rule.on_every_path()
            && !scope.is_selective()
            && scope.covers(self.view, helper);
        let own = reports_itself.then(|| self.summarize_callee(helper, self.entry_store(helper))).flatten();
        // What was not examined is the caller's doubt too, if a value can go there from the caller or come back.
        let is_helpers_alone =
            |hit: &&Hit| hit.breach.doubt.is_none() || !(is_given_taint || self.reaches_a_source(helper));
        let own: Vec<_> = own.iter().flat_map(|own| &own.hits).filter(is_helpers_alone).collect();
        for hit in found.iter().filter(|hit| !own.iter().any(|own| own.breach.identity() == hit.breach.identity())) {
            let mut hit = if is_inline { hit.clone() } else { hit.through(call.ptr()) };
            // A helper that runs this function's own closure is no part of the way to the sink.
            let is_in_own_closure = |place: &NodePtr| {
                let code = self.view.code(*place);
                let closure = function::enclosing(code.node).filter(|it| *it != frame.function.node);
                place.file == frame.function.file
                    && closure.is_some_and(|it| !function::is_unit(it) && frame.function.contains(it))
            };
            let reentered = hit.breach.chain.iter().position(is_in_own_closure);
            hit.breach.chain.drain(..reentered.unwrap_or(0));
            hit.add_to(&mut frame.summary.hits);
        }
    }
}

/// What a call calls, where that may be a function that is held as a value: `f` in `f()`, `f.call()` and `f.accept()`.
pub fn called_value(call: NodeRef<'_>) -> NodeRef<'_> {
    let (data, callee) = (call.language().data(), call::callee(call.node));
    let invokes = |method: &str| data.functional_interfaces || data.implicit.call.iter().any(|each| each == method);
    call.at(ast::member(callee).filter(|(_, method)| invokes(method)).map_or(callee, |(object, _)| object))
}

fn passed_functions(name: NodeRef<'_>, store: &Store) -> impl Iterator<Item = NodePtr> {
    let parameter =
        if let Some(Holder::Variable(declaration)) = local_variable(name) { Some(declaration) } else { None };
    let passed = parameter.into_iter().flat_map(|parameter| store.passed(parameter));
    passed.filter_map(|each| if let Passed::Function(function) = each { Some(function) } else { None })
}

fn has_a_base(constructor: NodeRef<'_>) -> bool {
    function::class_of(constructor.node).is_some_and(|class| ast::Class::of(class).bases().next().is_some())
}

/// Whether a call is the last statement of its block, which is where one that never returns stands.
fn ends_a_block(call: Node<'_>) -> bool {
    let statement = ast::statement_of(call);
    ast::peel(statement) == call && statement.parent().is_some_and(|block| block.end() == statement.end())
}
