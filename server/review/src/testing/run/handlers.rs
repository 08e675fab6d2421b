//! Blocks that expect or catch an exception.

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::{Kind, ast};

use super::Run;
use super::statements::Flow;
use crate::product::callee_name;
use crate::testing::model::Guard;
use crate::testing::model::claim::Claim;
use crate::testing::model::names::Called;
use crate::testing::model::term::known;

impl<'a> Run<'_, 'a> {
    pub(super) fn attempt(&mut self, code: NodeRef<'a>) -> Flow<'a> {
        let [body, catches, otherwise, finally] = code.parts().map(|part| code.at(part));
        let (start, effects) = (self.asserted(), self.effects.len());
        let ends_in_failure =
            body.children().last().is_some_and(|last| !last.is(Kind::Throw) && self.fails(body.at(last)));
        let must_throw = ends_in_failure || self.fails(otherwise);
        let flow = self.execute(body);
        let (subject, end) = (self.last_effect(effects, body), self.asserted());
        for catch in catches.children().map(|catch| code.at(catch)) {
            let (handler, before) = (ast::Catch::of(catch).body(), self.asserted());
            let rethrows = handler.descendants().any(|each| each.is(Kind::Throw)) || self.fails(handler);
            if must_throw && !self.fails(handler) {
                let types: Vec<_> = ast::Catch::of(catch)
                    .types()
                    .take(1)
                    .filter_map(|it| ast::Type::cast(it)?.path())
                    .map(|it| self.evaluate(it))
                    .collect();
                self.assert(Claim::of_raising(false, &subject, &types, code), code);
            }
            if let Some(target) = ast::Catch::of(catch).target() {
                self.bind(target, &subject.member(known::ERROR, catch));
            }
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

    pub(super) fn with(&mut self, code: NodeRef<'a>) -> Flow<'a> {
        let mocks = self.mocks.len();
        let (mut expectations, mut watchers) = (Vec::new(), Vec::new());
        for resource in ast::With::of(code).resources() {
            let (target, value) = ast::assignment(resource.node).unzip();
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
        let flow = self.execute(ast::With::of(code).body());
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
