//! Branches, which either fail a test, guard its assertions or leave it early.

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast;
use uphold_syntax::ast::peel;
use uphold_syntax::{Flags, Kind, Node};

use super::statements::Flow;
use super::{Frame, Run};
use crate::testing::model::claim::Claim;
use crate::testing::model::names::Called;
use crate::testing::model::term::Term;
use crate::testing::model::{Guard, SkipKind};

impl<'a> Run<'_, 'a> {
    /// Whether running a block fails the test.
    pub(super) fn fails(&self, block: NodeRef<'a>) -> bool {
        let statements: Vec<Node<'a>> =
            if block.is(Kind::Block) { block.children().collect() } else { vec![block.node] };
        statements.into_iter().map(|each| block.at(peel(each))).any(|statement| match statement.kind() {
            Kind::Throw => {
                self.frame != Frame::Callback && !ast::Throw::of(statement).value().is_some_and(|it| self.is_skip(it))
            }
            Kind::Assert => ast::Assert::of(statement).condition().text() == "false",
            Kind::Call => Called::of(statement).is(Role::Fail),
            _ => false,
        })
    }

    pub(super) fn branch(&mut self, code: NodeRef<'a>) -> Flow<'a> {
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
    fn arm(&mut self, branch: NodeRef<'a>, arm: NodeRef<'a>, is_conditional: bool) -> Flow<'a> {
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

    pub(super) fn switch(&mut self, code: NodeRef<'a>) {
        let subject = ast::Switch::of(code).subject().map(|subject| self.evaluate(subject));
        let cases = || ast::Switch::of(code).cases();
        let has_failure = cases().any(|case| self.fails(ast::Case::of(case).body()));
        let (start, mut has_idle_arm) = (self.asserted(), false);
        for case in cases() {
            let (pattern, body) = (ast::Case::of(case).patterns().next(), ast::Case::of(case).body());
            let condition = match (&subject, pattern) {
                (Some(subject), Some(pattern)) => {
                    if pattern.descendants().any(|each| each.has(Flags::BINDS)) {
                        self.bind(pattern, subject);
                    }
                    Some(Term::folded(Kind::Binary, "==", vec![subject.clone(), self.pattern(pattern)], case))
                }
                (None, Some(pattern)) => Some(self.evaluate(pattern)),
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
}
