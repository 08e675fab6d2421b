//! Calls: of the framework, of helpers, and of the code under test.

use crate::product::first_argument;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_semantic::names::Callee;
use uphold_syntax::ast;
use uphold_syntax::ast::{assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning};

use super::fields::named;
use super::mocks::is_mock;
use super::variables::slot;
use super::{Frame, Run};
use crate::testing::model::Guard;
use crate::testing::model::claim::anything;
use crate::testing::model::discover::body_of;
use crate::testing::model::names::{Called, keyed};
use crate::testing::model::term::{Term, mix};

impl<'a> Run<'_, 'a> {
    pub(super) fn call(&mut self, code: NodeRef<'a>, is_statement: bool) -> Term<'a> {
        let called = Called::of(code);
        let nothing = || anything(code);
        if called.is(Role::SkipSometimes) && self.read_skip_call(code, &called) {
            return Term::leaf(Kind::Name, first_argument(code.node).map_or("", |it| it.text()), code);
        }
        if self.subtest(code, &called) || self.read_skip_call(code, &called) || self.read_matchers(code) {
            return nothing();
        }
        if self.read_message_check(code, &called) {
            return nothing();
        }
        if called.is(Role::Fail) {
            // Reaching it is the failure. Under a condition, the condition is the assertion.
            self.outcome.has_tripwire |= self.setting.is_indirect;
            self.outcome.reaches_code = true;
            return nothing();
        }
        if let Some(value) = self.read_assertion(code, &called) {
            return value;
        }
        if called.is(Role::Inert) || (is_statement && call::meaning(code.node) == Some(Meaning::Logs)) {
            self.arguments(code);
            return nothing();
        }
        if let Some(value) = self.library_call(code, &called, is_statement) {
            return value;
        }
        let start = self.asserted();
        let arguments = self.arguments(code);
        if is_statement && !self.has_asserted_since(start) && self.read_wait(code, &called, &arguments) {
            return nothing();
        }
        let followed = self.helper(code).map(|helper| self.follow(helper, code, arguments.clone()));
        if !self.has_asserted_since(start) && self.read_unknown_assertion(code, &called, &arguments) {
            return nothing();
        }
        match followed {
            Some(Some(value)) => value,
            Some(None) if is_statement => nothing(),
            _ => self.opaque_call(code, &called, arguments, is_statement, start),
        }
    }

    fn opaque_call(
        &mut self,
        code: NodeRef<'a>,
        called: &Called<'a>,
        mut arguments: Vec<Term<'a>>,
        is_statement: bool,
        start: usize,
    ) -> Term<'a> {
        let fields = self.fields_of_call(code);
        if !fields.is_empty() {
            return Term::new(Kind::Record, called.name, named(arguments, &fields), code);
        }
        let is_unread = is_statement || code.parent().and_then(assignment).is_some_and(|(it, _)| it.text() == "_");
        if is_unread && called.is(Role::Catcher) {
            self.guard(start, Guard::Handler(code));
        }
        self.drop_needless_keywords(code, &mut arguments);
        let handled = self.asserted();
        arguments.insert(0, self.evaluate(ast::Call::of(code).callee()));
        // `.catch(() => {})` hides the failures of the assertions before it.
        let forgives = call::meaning(code.node) == Some(Meaning::Catches) && start == handled;
        if forgives
            && first_argument(code.node)
                .is_some_and(|it| it.is(Kind::Function) && !it.descendants().any(|it| it.is(Kind::Throw)))
        {
            self.outcome.assertions[handled..].iter_mut().for_each(|it| it.guard = Some(Guard::Handler(code)));
        }
        if let Some(value) = self.computed_in_place(code, called, &arguments) {
            return value;
        }
        self.outcome.reaches_code = true;
        if !self.is_setting_up && !is_mock(&arguments[0]) {
            self.outcome.calls.push(code);
        }
        let value = Term::new(Kind::Call, "", arguments, code);
        self.note_patch(code, called, &value);
        let step = mix(value.identity());
        let appends = call::meaning(code.node) == Some(Meaning::Appends);
        if let Some(object) = called.object.filter(|_| is_statement || appends) {
            self.touch(object, step);
        }
        for argument in call::arguments(code.node).map(|each| code.at(call::value_of(each))) {
            let held = slot(argument).and_then(|slot| self.values.get(&slot));
            // A call whose result is used is taken to fill the containers that it is given, and to change nothing else.
            let is_container =
                held.is_some_and(|(held, _)| held.is_literal || held.is(Kind::Record) || held.origin.has(Flags::BINDS));
            if held.is_some() && (is_statement || is_container) {
                self.touch(argument, step);
            }
        }
        value
    }

    /// `f(minutes = 60)` is `f(60)` where that is the parameter in its place.
    fn drop_needless_keywords(&self, code: NodeRef<'a>, arguments: &mut [Term<'a>]) {
        let has_keywords = code.language().data().named_arguments && arguments.iter().any(|it| it.is(Kind::Pair));
        let Some(Callee::Function(callee)) = has_keywords.then(|| self.view.callee(code)) else { return };
        let written = call::arguments(code.node).zip(function::parameters(callee.node));
        for (argument, (written, parameter)) in arguments.iter_mut().zip(written) {
            let is_in_place = keyed(written).is_some_and(|(key, _)| key == ast::Param::of(parameter).target().text());
            if let Some(value) = argument.parts.last().filter(|_| is_in_place).cloned() {
                *argument = value;
            }
        }
    }

    /// The arguments of a call, after the object if it is a method.
    pub(super) fn operands(&mut self, code: NodeRef<'a>, called: &Called<'a>, is_method: bool) -> Vec<Term<'a>> {
        let object = called.object.filter(|_| is_method).map(|object| self.evaluate(object));
        object.into_iter().chain(self.arguments(code)).collect()
    }

    /// Runs a titled part of a test. False for any other call.
    fn subtest(&mut self, code: NodeRef<'a>, called: &Called<'a>) -> bool {
        let is_modified = || called.qualifier.is_some_and(|word| word != "t" && self.data.lists(Role::Subtest, word));
        let Some(function) = body_of(code.node).filter(|_| called.is(Role::Subtest) || is_modified()) else {
            return false;
        };
        let others = call::arguments(code.node).filter(|each| each.is(Kind::Function) && *each != function);
        let bodies: Vec<_> = others.chain([function]).filter_map(function::body).collect();
        let run_bodies = |run: &mut Self| {
            run.read_modifiers(code);
            for body in &bodies {
                run.in_frame(Frame::Test, |run| run.execute(code.at(*body)));
            }
        };
        if let Some(title) = first_argument(code.node).filter(|it| it.is(Kind::String) && bodies.len() == 1) {
            let title = Term::leaf(Kind::String, title.text(), code);
            self.in_row(&title, true, |run| run.or_runs(code, run_bodies));
        } else {
            self.in_setting(run_bodies);
        }
        true
    }
}
