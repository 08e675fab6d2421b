//! Follows calls into the functions of test code.

use crate::product::is_decorated;
use uphold_db::NodeRef;
use uphold_semantic::names::{Callee, is_receiver};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::statements::Flow;
use super::variables::slot;
use super::{Frame, Run};
use crate::testing::model::SkipKind;
use crate::testing::model::claim::{Claim, Relation, anything};
use crate::testing::model::term::{Term, mix};

/// How many helpers deep a call is followed into files that the change leaves alone, where no assertion was edited.
const MAX_HELPERS: usize = 4;

impl<'a> Run<'_, 'a> {
    /// The function of the test code that a call runs.
    pub(super) fn helper(&mut self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let callee = code.at(call::callee(code.node));
        if callee.is(Kind::Function) {
            return Some(callee);
        }
        if let Some((held, _)) = slot(callee).and_then(|slot| self.values.get(&slot)).filter(|it| !it.0.is(Kind::Name))
        {
            return (held.is(Kind::Function) && !is_decorated(held.origin.node)).then_some(held.origin);
        }
        let object = callee.at(callee.children().next().unwrap_or(callee.node));
        let is_static = object.is(Kind::Name) && object.text().starts_with(char::is_uppercase);
        let is_free = callee.is(Kind::Name)
            || is_receiver(object)
            || is_static
            || self.is_module(object, callee.has(Flags::PATH));
        let Callee::Function(helper) = is_free.then(|| self.view.callee(code))? else { return None };
        let is_wrapped = is_decorated(helper.node) && function::class_of(helper.node).is_none();
        let is_generator = || helper.descendants().any(|each| each.is(Kind::Yield));
        let is_plain = !helper.has(Flags::CONSTRUCTS) && !is_wrapped && !function::is_macro(helper.node);
        (is_plain && self.is_test_code(helper) && function::body(helper.node).is_some() && !is_generator())
            .then_some(helper)
    }

    /// Runs a helper, and gives its result if it has just one.
    pub(super) fn follow(
        &mut self,
        helper: NodeRef<'a>,
        site: NodeRef<'a>,
        arguments: Vec<Term<'a>>,
    ) -> Option<Term<'a>> {
        if self.is_setting_up && self.runner.declares_tests(helper) {
            self.start_suite(helper, site);
            return None;
        }
        let is_too_deep = self.helpers.len() >= MAX_HELPERS && !self.runner.is_in_changed_file(helper);
        if is_too_deep || self.helpers.iter().any(|(each, _)| *each == helper.node) {
            self.outcome.reaches_code = true;
            return None;
        }
        self.helpers.push((helper.node, site));
        // A call with type arguments has the compiler check them.
        self.outcome.reaches_code |=
            site.is(Kind::Call) && site.source().split('(').next().is_some_and(|it| it.contains('<'));
        self.pass(helper, arguments);
        if !site.is(Kind::Call) {
            self.provide_parameters(helper, &[]);
        }
        let (skips, effects) = (self.setting.skips.len(), self.effects.len());
        let body = function::body(helper.node).map(|body| helper.at(body));
        let flow = body.map(|body| self.in_frame(Frame::Helper, |run| run.execute(body)));
        let own_skips = self.setting.skips.split_off(skips);
        self.setting.skips.extend(own_skips.into_iter().filter(|skip| skip.kind != SkipKind::ReturnsEarly));
        self.helpers.pop();
        let has_other_results = self.effects[effects..].iter().any(|effect| effect.is(Kind::Return));
        match flow? {
            Flow::Returns(_, value) => value.filter(|_| !has_other_results),
            _ => None,
        }
    }

    /// The tests that a function declares are each run by themselves. All that is left to lose here is the call.
    fn start_suite(&mut self, suite: NodeRef<'a>, call: NodeRef<'a>) {
        let Some(place) = self.runner.new_place(suite) else { return };
        let name = Term::leaf(Kind::Name, format!("{:x}", mix(place)), call);
        let runs = Claim::new(Relation::Runs, false, name.clone(), anything(call));
        self.in_row(&name, true, |run| run.assert(vec![runs], call));
    }

    fn pass(&mut self, helper: NodeRef<'a>, arguments: Vec<Term<'a>>) {
        let mut positional = arguments.iter().filter(|argument| !argument.is(Kind::Pair));
        for parameter in function::parameters(helper.node) {
            let (target, default) = (ast::Param::of(parameter).target(), ast::Param::of(parameter).default());
            let by_name = arguments.iter().filter_map(Term::as_pair).find(|(key, _)| *key == target.text());
            let value = match by_name.map(|(_, value)| value) {
                _ if parameter.has(Flags::REST | Flags::NAMED_ONLY) => {
                    let pairs = arguments.iter().filter(|argument| argument.is(Kind::Pair));
                    Term::new(Kind::Record, "", pairs.cloned().collect(), helper.at(parameter))
                }
                _ if parameter.has(Flags::REST) => {
                    Term::list(positional.by_ref().cloned().collect(), helper.at(parameter))
                }
                Some(value) => value.clone(),
                None => match positional.next() {
                    Some(value) => value.clone(),
                    None if let Some(default) = default => self.evaluate(helper.at(default)),
                    None => Term::leaf(Kind::Name, target.text(), helper.at(target)),
                },
            };
            self.bind(helper.at(target), &value);
        }
    }
}
