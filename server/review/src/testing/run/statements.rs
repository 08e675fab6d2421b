//! Statements, in the order in which they run.

use crate::product::is_decorated;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::call;
use uphold_syntax::ast::{self, function, peel};
use uphold_syntax::{Kind, Node};

use super::variables::{Slot, slot};
use super::{Frame, Run};
use crate::product::is_read;
use crate::testing::model::claim::Claim;
use crate::testing::model::names::Called;
use crate::testing::model::term::{Term, known, mix};
use crate::testing::model::{Guard, SkipKind};

/// How a statement ends.
pub(super) enum Flow<'a> {
    Next,
    Returns(NodeRef<'a>, Option<Term<'a>>),
    /// `continue` or `break`.
    Jumps(NodeRef<'a>),
}

impl<'a> Run<'_, 'a> {
    pub(super) fn execute(&mut self, code: NodeRef<'a>) -> Flow<'a> {
        if self.is_spent() {
            return Flow::Next;
        }
        self.nesting += 1;
        let flow = self.statement(code.at(if code.is(Kind::Propagate) { code.node } else { peel(code.node) }));
        self.nesting -= 1;
        flow
    }

    fn statement(&mut self, code: NodeRef<'a>) -> Flow<'a> {
        match code.kind() {
            Kind::Missing => {}
            Kind::Block => return self.block(code),
            Kind::If => return self.branch(code),
            Kind::Try => return self.attempt(code),
            Kind::With => return self.with(code),
            Kind::Switch => self.switch(code),
            Kind::Loop => self.repeat(code),
            Kind::Break | Kind::Continue => return Flow::Jumps(code),
            Kind::Yield if self.frame == Frame::Helper => {
                let value = ast::Yield::of(code).value().map(|value| self.evaluate(value));
                return Flow::Returns(code, Some(value.unwrap_or_else(|| Term::leaf(Kind::Missing, "", code))));
            }
            Kind::Return if self.frame == Frame::Test => {
                ast::Return::of(code).value().into_iter().for_each(|value| _ = self.execute(value));
                return Flow::Returns(code, None);
            }
            Kind::Return => {
                return Flow::Returns(code, ast::Return::of(code).value().map(|value| self.returned(value)));
            }
            Kind::Let | Kind::Assign => self.assign(code),
            Kind::Assert => {
                let condition = self.evaluate(ast::Assert::of(code).condition());
                self.assert(Claim::of_condition(&condition, false), code);
            }
            Kind::Throw if ast::Throw::of(code).value().is_some_and(|thrown| self.is_skip(thrown)) => {
                self.skip(SkipKind::Skipped, code, self.region != 0)
            }
            Kind::And | Kind::Or => {
                let before = self.asserted();
                let left = self.evaluate(ast::Binary::of(code).left());
                let start = self.asserted();
                self.effects.extend((!left.is_literal).then_some(left));
                self.in_region(|run| run.execute(ast::Binary::of(code).right()));
                if before == start {
                    self.guard(start, Guard::Condition(code));
                }
            }
            Kind::Function if !is_called_by_name(code, code.text()) && !is_unused(code) => {
                let value = self.closure(code);
                self.values.insert(Slot::Variable(code.node), (value, self.region));
            }
            Kind::Function => {}
            Kind::Class => {
                // Its methods may fill the test's containers whenever the code under test calls them.
                code.descendants().filter(|each| is_read(*each)).for_each(|name| self.touch(code.at(name), 1));
                let class = self.evaluate(code);
                self.effects.push(class);
            }
            Kind::Import => self.outcome.reaches_code = true,
            Kind::Defer => return self.in_frame(Frame::Callback, |run| run.execute(ast::Defer::of(code).call())),
            Kind::Spawn => return self.in_frame(Frame::Callback, |run| run.execute(ast::Spawn::of(code).call())),
            Kind::Member if self.read_matchers(code) => {}
            _ => {
                let value = if code.is(Kind::Call) { self.call(code, true) } else { self.evaluate(code) };
                self.effects.extend((!value.is_literal).then_some(value));
            }
        }
        Flow::Next
    }

    fn returned(&mut self, value: NodeRef<'a>) -> Term<'a> {
        let value = value.at(peel(value.node));
        if value.is(Kind::Member) && self.read_matchers(value) {
            return Term::leaf(Kind::Null, "", value);
        }
        self.evaluate(value)
    }

    pub(super) fn is_skip(&self, thrown: NodeRef<'a>) -> bool {
        match ast::last_name(thrown.node) {
            Some(class) => self.data.lists(Role::SkipCall, &format!("*{class}")),
            None => thrown.is(Kind::Call) && Called::of(thrown).is(Role::SkipCall),
        }
    }

    fn block(&mut self, block: NodeRef<'a>) -> Flow<'a> {
        let mut statements = block.children().peekable();
        while let Some(statement) = statements.next() {
            // `if all is well { return }`, and then the failure.
            if let Some(branch) = ast::If::cast(statement)
                && branch.then_branch().children().next().is_some_and(|first| first.is(Kind::Return))
                && branch.else_branch().is_none()
                && statements.peek().is_some_and(|next| !next.is(Kind::Throw) && self.fails(block.at(*next)))
            {
                let condition = self.evaluate(block.at(branch.condition()));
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

    fn assign(&mut self, code: NodeRef<'a>) {
        let Some((target, written)) = ast::assignment(code.node) else { return };
        let (target, written) = (code.at(target), code.at(written));
        let declared =
            ast::Let::cast(code).and_then(ast::Let::declared_type).and_then(|it| ast::Type::cast(it)?.path());
        self.outcome.reaches_code |= declared.is_some_and(|class| class.text().starts_with(char::is_uppercase));
        let is_helper = written.is(Kind::Function) && target.is(Kind::Name) && is_called_by_name(code, target.text());
        let mut value = match written.kind() {
            Kind::Missing if self.is_mock_field(code) => Term::known(known::MOCK, Vec::new(), code),
            Kind::Missing => Term::leaf(Kind::Name, target.text(), target),
            _ if ast::root_of(peel(written.node)).is(Kind::Load) => return,
            _ if is_helper => Term::leaf(Kind::Function, "", written).with_state(written.fingerprint()),
            _ => self.evaluate(written),
        };
        if code.is(Kind::Assign) && !code.text().is_empty() {
            value = Term::folded(Kind::Binary, code.text(), vec![self.evaluate(target), value], code);
            self.charge(value.unshared_size());
        }
        self.note_replacement(target, &value);
        if slot(target).is_some() || !matches!(target.kind(), Kind::Member | Kind::Index) {
            self.effects.extend((!value.is_literal && !value.is(Kind::Name)).then(|| value.clone()));
            return self.bind(target, &value);
        }
        let object = ast::Selection::of(target).object();
        let (place, record) = (self.evaluate(target), self.evaluate(object));
        match ast::member(target.node).filter(|_| record.is(Kind::Record) && record.state == 0 && self.region == 0) {
            Some((_, key)) if slot(object).is_some() => {
                let others = record.parts.iter().filter(|entry| entry.as_pair().is_none_or(|(each, _)| each != key));
                self.charge(record.parts.len());
                let entry = Term::pair(key, value, code);
                let entries = others.cloned().chain([entry]).collect();
                self.bind(object, &Term::new(Kind::Record, record.text.clone(), entries, code));
            }
            _ => {
                self.touch(target, mix((place.hash, value.identity())));
                self.effects.push(Term::new(Kind::Assign, "", vec![place, value], code));
            }
        }
    }

    fn repeat(&mut self, code: NodeRef<'a>) {
        let [target, items, condition, body] = code.parts().map(|part| code.at(part));
        let items = self.evaluate(items);
        self.evaluate(condition);
        // What follows a jump may not run, so what it writes is not certain.
        let may_jump = body.descendants().any(|each| matches!(each.kind(), Kind::Break | Kind::Continue));
        self.for_items(target, &items, &mut |run| {
            let flow = if may_jump { run.in_region(|run| run.execute(body)) } else { run.execute(body) };
            !matches!(flow, Flow::Jumps(jump) if jump.is(Kind::Break))
        });
    }
}

/// Whether the code around a declaration calls it, as opposed to handing it on.
fn is_called_by_name(declaration: NodeRef<'_>, name: &str) -> bool {
    let scope = function::enclosing(declaration.node).unwrap_or(declaration.node);
    let is_plain = !declaration.is(Kind::Function) || !is_decorated(declaration.node);
    let calls = &declaration.outline.calls;
    let within = calls[calls.partition_point(|id| *id < scope.id())..].iter().take_while(|id| **id < scope.end());
    is_plain
        && within
            .map(|id| call::callee(declaration.at_id(*id).node))
            .any(|callee| callee.is(Kind::Name) && callee.text() == name)
}

/// Whether a function is declared inside another, and never mentioned again.
fn is_unused(declaration: NodeRef<'_>) -> bool {
    let is_mention = |each: Node<'_>| each.is(Kind::Name) && each.text() == declaration.text();
    !is_decorated(declaration.node)
        && function::class_of(declaration.node).is_none()
        && function::enclosing(declaration.node).is_some_and(|scope| !scope.descendants().any(is_mention))
}
