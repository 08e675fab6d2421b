//! Statements: assignments, branches, loops and handlers.

use uphold_engine::facts::{self, function, peel};
use uphold_engine::program::Code;
use uphold_grammars::testing::Role;
use uphold_syntax::{Flags, Kind, Node};

use super::variables::{Slot, slot};
use super::{Frame, Run};
use crate::product::callee_name;
use crate::testing::model::claim::Claim;
use crate::testing::model::names::Called;
use crate::testing::model::term::{Term, known, mix};
use crate::testing::model::{Guard, SkipKind};

/// How a statement ends.
pub(super) enum Flow<'a> {
    Next,
    Returns(Code<'a>, Option<Term<'a>>),
    /// `continue` or `break`.
    Jumps(Code<'a>),
}

impl<'a> Run<'_, 'a> {
    pub(super) fn execute(&mut self, code: Code<'a>) -> Flow<'a> {
        if self.is_spent() {
            return Flow::Next;
        }
        self.nesting += 1;
        let flow = self.statement(code.at(if code.is(Kind::Propagate) { code.node } else { peel(code.node) }));
        self.nesting -= 1;
        flow
    }

    fn statement(&mut self, code: Code<'a>) -> Flow<'a> {
        let part = |position| code.at(code.child(position));
        match code.kind() {
            Kind::Missing => {}
            Kind::Block => return self.block(code),
            Kind::If => return self.branch(code),
            Kind::Try => return self.attempt(code),
            Kind::With => return self.with(code),
            Kind::Switch => self.switch(code),
            Kind::Loop => self.repeat(code),
            Kind::Break | Kind::Continue => return Flow::Jumps(code),
            Kind::Yield if self.frame == Frame::Helper => return Flow::Returns(code, Some(self.evaluate(part(0)))),
            Kind::Return if self.frame == Frame::Test => {
                self.execute(part(0));
                return Flow::Returns(code, None);
            }
            Kind::Return => return Flow::Returns(code, part(0).present().map(|_| self.returned(part(0)))),
            Kind::Let | Kind::Assign => self.assign(code),
            Kind::Assert => {
                let condition = self.evaluate(part(0));
                self.assert(Claim::of_condition(&condition, false), code);
            }
            Kind::Throw if self.is_skip(part(0)) => self.skip(SkipKind::Skipped, code, self.region != 0),
            Kind::And | Kind::Or => {
                let before = self.asserted();
                let left = self.evaluate(part(0));
                let start = self.asserted();
                self.effects.extend((!left.is_literal).then_some(left));
                self.in_region(|run| run.execute(part(1)));
                if before == start {
                    self.guard(start, Guard::Condition(code));
                }
            }
            Kind::Function if !is_called_by_name(code, code.text()) && !is_unused(code) => {
                let value = self.closure(code);
                self.values.insert(Slot::Variable(code.node), (value, self.region));
            }
            Kind::Function => {}
            Kind::Import => self.outcome.reaches_code = true,
            Kind::Defer | Kind::Spawn => return self.in_frame(Frame::Callback, |run| run.execute(part(0))),
            Kind::Member if self.read_matchers(code) => {}
            _ => {
                let value = if code.is(Kind::Call) { self.call(code, true) } else { self.evaluate(code) };
                self.effects.extend((!value.is_literal).then_some(value));
            }
        }
        Flow::Next
    }

    fn returned(&mut self, value: Code<'a>) -> Term<'a> {
        let value = value.at(peel(value.node));
        if value.is(Kind::Member) && self.read_matchers(value) {
            return Term::leaf(Kind::Null, "", value);
        }
        self.evaluate(value)
    }

    fn is_skip(&self, thrown: Code<'a>) -> bool {
        match facts::last_name(thrown.node) {
            Some(class) => self.data.lists(Role::SkipCall, &format!("*{class}")),
            None => thrown.is(Kind::Call) && Called::of(thrown).is(Role::SkipCall),
        }
    }

    fn block(&mut self, block: Code<'a>) -> Flow<'a> {
        let mut statements = block.children().peekable();
        while let Some(statement) = statements.next() {
            // `if all is well { return }`, and then the failure.
            let only_returns = statement.is(Kind::If) && statement.child(1).child(0).is(Kind::Return);
            if only_returns
                && statement.child(2).is(Kind::Missing)
                && statements.peek().is_some_and(|next| !next.is(Kind::Throw) && self.fails(block.at(*next)))
            {
                let condition = self.evaluate(block.at(statement.child(0)));
                self.assert(Claim::of_condition(&condition, false), block.at(statement));
                continue;
            }
            match self.execute(block.at(statement)) {
                Flow::Next => {}
                // What an early exit cuts off is still read, to tell that it no longer runs.
                Flow::Returns(exit, _) | Flow::Jumps(exit)
                    if self.frame != Frame::Callback
                        && peel(statement) == exit.node
                        && !exit.is(Kind::Yield)
                        && statements.peek().is_some_and(|next| !next.is(Kind::Function)) =>
                {
                    self.skip(SkipKind::ReturnsEarly, exit, false);
                }
                flow => return flow,
            }
        }
        Flow::Next
    }

    fn assign(&mut self, code: Code<'a>) {
        let Some((target, written)) = facts::assignment(code.node) else { return };
        let (target, written) = (code.at(target), code.at(written));
        self.outcome.reaches_code |=
            code.is(Kind::Let) && code.child(2).child(0).text().starts_with(char::is_uppercase);
        let is_helper = written.is(Kind::Function) && target.is(Kind::Name) && is_called_by_name(code, target.text());
        let mut value = match written.kind() {
            Kind::Missing if self.is_mock_field(code) => Term::known(known::MOCK, Vec::new(), code),
            Kind::Missing => Term::leaf(Kind::Name, target.text(), target),
            _ if facts::root_of(peel(written.node)).is(Kind::Load) => return,
            _ if is_helper => Term::leaf(Kind::Function, "", written).with_state(written.fingerprint()),
            _ => self.evaluate(written),
        };
        if code.is(Kind::Assign) && !code.text().is_empty() {
            value = Term::folded(Kind::Binary, code.text(), vec![self.evaluate(target), value], code);
        }
        self.note_replacement(target, &value);
        if slot(target).is_some() || !matches!(target.kind(), Kind::Member | Kind::Index) {
            self.effects.extend((!value.is_literal && !value.is(Kind::Name)).then(|| value.clone()));
            return self.bind(target, &value);
        }
        let object = target.at(target.child(0));
        let (place, record) = (self.evaluate(target), self.evaluate(object));
        match facts::member(target.node).filter(|_| record.is(Kind::Record) && record.state == 0 && self.region == 0) {
            Some((_, key)) if slot(object).is_some() => {
                let others = record.parts.iter().filter(|entry| entry.as_pair().is_none_or(|(each, _)| each != key));
                let entry = Term::pair(key, value, code);
                self.bind(
                    object,
                    &Term::new(Kind::Record, record.text.clone(), others.cloned().chain([entry]).collect(), code),
                );
            }
            _ => {
                self.touch(target, mix((place.hash, value.identity())));
                self.effects.push(Term::new(Kind::Assign, "", vec![place, value], code));
            }
        }
    }

    /// Whether running a block fails the test.
    fn fails(&self, block: Code<'a>) -> bool {
        let statements: Vec<Node<'a>> =
            if block.is(Kind::Block) { block.children().collect() } else { vec![block.node] };
        statements.into_iter().map(|each| block.at(peel(each))).any(|statement| match statement.kind() {
            Kind::Throw => self.frame != Frame::Callback && !self.is_skip(statement.at(statement.child(0))),
            Kind::Assert => statement.child(0).text() == "false",
            Kind::Call => Called::of(statement).is(Role::Fail),
            _ => false,
        })
    }

    fn branch(&mut self, code: Code<'a>) -> Flow<'a> {
        let [condition, then, otherwise] = code.parts().map(|part| code.at(part));
        let start = self.asserted();
        let condition = self.evaluate(condition);
        if self.fails(then) || self.fails(otherwise) {
            let is_negated = self.fails(then);
            self.assert(Claim::of_condition(&condition, is_negated), code);
            return self.execute(if is_negated { otherwise } else { then });
        }
        if let Some(truth) = condition.truth() {
            return self.arm(code, if truth { then } else { otherwise }, false);
        }
        let is_checked = self.has_asserted_since(start) || self.was_asserted(&condition);
        let first = self.asserted();
        self.in_region(|run| run.arm(code, then, true));
        let second = self.asserted();
        let checks_then = self.has_asserted_since(first);
        self.in_region(|run| run.arm(code, otherwise, true));
        if !is_checked && checks_then != self.has_asserted_since(second) {
            self.guard(first, Guard::Condition(code));
        }
        self.effects.extend((self.frame != Frame::Test).then_some(condition));
        Flow::Next
    }

    /// Runs a branch. One that only leaves skips what follows.
    fn arm(&mut self, branch: Code<'a>, arm: Code<'a>, is_conditional: bool) -> Flow<'a> {
        let start = self.asserted();
        let flow = self.execute(arm);
        let only_leaves = matches!(flow, Flow::Returns(_, None) | Flow::Jumps(_)) && !self.has_asserted_since(start);
        if only_leaves && self.frame != Frame::Callback {
            self.skip(SkipKind::ReturnsEarly, branch, is_conditional);
            return Flow::Next;
        }
        if let Flow::Returns(_, Some(value)) = &flow
            && is_conditional
        {
            self.effects.push(Term::new(Kind::Return, "", vec![value.clone()], branch));
        }
        flow
    }

    /// Whether an earlier assertion settles a condition, so that the branch only narrows a type.
    fn was_asserted(&self, condition: &Term<'a>) -> bool {
        let recent = || self.outcome.assertions.iter().rev().take(16);
        let claims = Claim::of_condition(condition, false);
        claims.iter().all(|claim| recent().any(|earlier| earlier.claim.subject.hash == claim.subject.hash))
    }

    pub(super) fn guard(&mut self, start: usize, guard: Guard<'a>) {
        for assertion in &mut self.outcome.assertions[start..] {
            assertion.guard.get_or_insert(guard);
        }
    }

    fn switch(&mut self, code: Code<'a>) {
        let subject = code.child(0).present().map(|subject| self.evaluate(code.at(subject)));
        let cases = || code.children().skip(1).map(|case| code.at(case));
        let has_failure = cases().any(|case| self.fails(case.at(case.child(2))));
        let (start, mut has_idle_arm) = (self.asserted(), false);
        for case in cases() {
            let (pattern, body) = (case.at(case.child(0).child(0)), case.at(case.child(2)));
            let condition = match (&subject, pattern.present()) {
                (Some(subject), Some(_)) => {
                    if pattern.descendants().any(|each| each.has(Flags::BINDS)) {
                        self.bind(pattern, subject);
                    }
                    Some(Term::folded(Kind::Binary, "==", vec![subject.clone(), self.pattern(pattern)], case))
                }
                (None, Some(_)) => Some(self.evaluate(pattern)),
                _ => None,
            };
            let fails = self.fails(body);
            // Patterns say what passes, and conditions what fails.
            if let Some(condition) = condition.as_ref().filter(|_| has_failure && fails == subject.is_none()) {
                self.assert(Claim::of_condition(condition, fails), code);
            }
            if !fails && condition.and_then(|condition| condition.truth()) != Some(false) {
                self.in_region(|run| run.execute(body));
                has_idle_arm |= !body.descendants().any(|each| each.is(Kind::Call) || each.is(Kind::Assert));
            }
        }
        if has_idle_arm && !has_failure {
            self.guard(start, Guard::Condition(code));
        }
    }

    fn repeat(&mut self, code: Code<'a>) {
        let [target, items, condition, body] = code.parts().map(|part| code.at(part));
        let items = self.evaluate(items);
        self.evaluate(condition);
        self.for_items(target, &items, &mut |run| match run.execute(body) {
            Flow::Jumps(jump) => jump.is(Kind::Continue),
            _ => true,
        });
    }

    fn attempt(&mut self, code: Code<'a>) -> Flow<'a> {
        let [body, catches, otherwise, finally] = code.parts().map(|part| code.at(part));
        let (start, effects) = (self.asserted(), self.effects.len());
        let ends_in_failure =
            body.children().last().is_some_and(|last| !last.is(Kind::Throw) && self.fails(body.at(last)));
        let must_throw = ends_in_failure || self.fails(otherwise);
        let flow = self.execute(body);
        let (subject, end) = (self.last_effect(effects, body), self.asserted());
        for catch in catches.children().map(|catch| code.at(catch)) {
            let (handler, before) = (catch.at(catch.child(2)), self.asserted());
            let rethrows = handler.descendants().any(|each| each.is(Kind::Throw)) || self.fails(handler);
            if must_throw && !self.fails(handler) {
                let types: Vec<_> =
                    catch.child(0).children().take(1).map(|it| self.evaluate(code.at(it.child(0)))).collect();
                self.assert(Claim::of_raising(false, &subject, &types, code), code);
            }
            self.bind(catch.at(catch.child(1)), &subject.member(known::ERROR, catch));
            self.in_region(|run| run.execute(handler));
            let passes_on =
                handler.descendants().any(|each| each.is(Kind::Call) && Called::of(code.at(each)).is(Role::Finish));
            if !rethrows && !passes_on && !self.has_asserted_since(before) {
                for assertion in &mut self.outcome.assertions[start..end] {
                    assertion.guard.get_or_insert(Guard::Handler(code));
                }
            }
        }
        self.execute(otherwise);
        self.execute(finally);
        flow
    }

    fn with(&mut self, code: Code<'a>) -> Flow<'a> {
        let mocks = self.mocks.len();
        let (mut expectations, mut watchers) = (Vec::new(), Vec::new());
        for resource in code.child(0).children().map(|resource| code.at(resource)) {
            let (target, value) = facts::assignment(resource.node).unzip();
            let value = value.unwrap_or(resource.node);
            match self.expected_exception(code.at(value)) {
                Some(details) => expectations.push((target, code.at(value), details)),
                // Such as `with self.assertLogs(…)`, which asserts something about its block.
                None if value.is(Kind::Call) && callee_name(value).starts_with("assert") => {
                    watchers.push((code.at(value), self.arguments(code.at(value))));
                }
                None => _ = self.execute(resource),
            }
        }
        let effects = self.effects.len();
        let flow = self.execute(code.at(code.child(1)));
        let subject = self.last_effect(effects, code);
        for (target, call, details) in expectations {
            self.assert(Claim::of_raising(false, &subject, &details, call), call);
            if let Some(target) = target {
                self.bind(code.at(target), &subject.member(known::ERROR, call));
            }
        }
        for (call, details) in watchers {
            self.assert(vec![Claim::other(callee_name(call.node), false, &subject, details, call)], call);
        }
        self.mocks.truncate(mocks);
        flow
    }
}

/// Whether the code around a declaration calls it, as opposed to handing it on.
fn is_called_by_name(declaration: Code<'_>, name: &str) -> bool {
    let scope = function::enclosing(declaration.node).unwrap_or(declaration.node);
    let is_plain = !declaration.is(Kind::Function) || declaration.child(0).size() == 1;
    let calls = &declaration.outline.calls;
    let within = calls[calls.partition_point(|id| *id < scope.id())..].iter().take_while(|id| **id < scope.end());
    is_plain
        && within.map(|id| declaration.at_id(*id).child(0)).any(|callee| callee.is(Kind::Name) && callee.text() == name)
}

/// Whether a function is declared inside another, and never mentioned again.
fn is_unused(declaration: Code<'_>) -> bool {
    let is_mention = |each: Node<'_>| each.is(Kind::Name) && each.text() == declaration.text();
    declaration.child(0).size() == 1
        && function::class_of(declaration.node).is_none()
        && function::enclosing(declaration.node).is_some_and(|scope| !scope.descendants().any(is_mention))
}
