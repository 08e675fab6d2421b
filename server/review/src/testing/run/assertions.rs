//! Recognises assertions that are functions, such as `assertEqual`.

use uphold_db::NodeRef;
use uphold_grammars::testing::{Form, Role, Usage};
use uphold_semantic::names::{Callee, is_receiver};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};

use super::Run;
use super::variables::slot;
use crate::code::{imported_from, is_local};
use crate::lexicon::LEXICON;
use crate::testing::model::claim::Claim;
use crate::testing::model::names::{Called, is_context, is_expectation};
use crate::testing::model::term::{Term, known};

impl<'a> Run<'_, 'a> {
    fn is_asserter(&self, called: &Called<'a>, code: NodeRef<'a>) -> bool {
        called
            .qualifier
            .is_some_and(|it| self.data.lists(Role::Asserter, it) || self.data.lists(Role::PureAsserter, it))
            || called.object.and_then(slot).and_then(|slot| self.values.get(&slot)).is_some_and(|(held, _)| {
                // `checks := assert.New(t)`
                let maker = call::receiver(held.origin.node).filter(|_| held.origin.is(Kind::Call));
                maker.is_some_and(|it| self.data.lists(Role::PureAsserter, it.text())) && held.parts.len() == 2
            })
            || imported_from(code.at(call::callee(code.node)))
                .is_some_and(|it| self.data.lists(Role::AssertionModule, it))
    }

    /// How a call asserts, and whether its object is the subject.
    fn usage(&self, called: &Called<'a>, code: NodeRef<'a>) -> Option<(Usage, bool)> {
        let forms = &self.data.assertions;
        let plain = forms.get(called.name).or_else(|| forms.get(called.name.strip_suffix('f')?));
        let is_free = !self.data.roles.contains_key(&Role::Asserter) || called.name.starts_with("assert");
        match plain.filter(|_| is_free || self.is_asserter(called, code)) {
            Some(usage) => Some((usage, false)),
            None => called.usage(forms).filter(|(_, is_method)| *is_method),
        }
    }

    /// Reads a call of a function that the data lists, and gives its value.
    pub(super) fn read_assertion(&mut self, code: NodeRef<'a>, called: &Called<'a>) -> Option<Term<'a>> {
        let (usage, is_method) = self.usage(called, code)?;
        let mut operands = self.operands(code, called, is_method);
        if takes_the_context(code) && !operands.is_empty() {
            operands.remove(0);
        }
        if operands.is_empty() && usage.form != Form::Pass {
            return None;
        }
        if matches!(usage.form, Form::Raises | Form::Instance) {
            let named = type_arguments(code);
            let position = if usage.form == Form::Raises || usage.swapped { 0 } else { operands.len() };
            operands.splice(position..position, named);
        }
        if usage.form == Form::Raises {
            return Some(self.read_raises(usage, operands, code));
        }
        let is_text = |operand: &Term<'_>| operand.is(Kind::String) || operand.text == "+";
        let needed = if matches!(usage.form, Form::Truthy | Form::Null) { 1 } else { 2 };
        if self.data.leading_message
            && operands.len() > needed
            && is_text(&operands[0])
            && operands.last().is_some_and(|last| !is_text(last) && !last.is(Kind::Function))
        {
            operands.remove(0);
        }
        let mut written = call::arguments(code.node).filter(|each| !is_context(code.at(*each)));
        let is_comparison = matches!(usage.form, Form::Equal | Form::Near | Form::NearPlaces) && !is_method;
        let is_expected_first = match (written.next(), written.next()) {
            (Some(first), Some(second)) if is_comparison && is_expectation(first) != is_expectation(second) => {
                is_expectation(first)
            }
            _ => usage.swapped,
        };
        if is_expected_first && operands.len() > 1 {
            operands.swap(0, 1);
        }
        self.assert(Claim::of_form(usage.form, usage.negated, &operands, code), code);
        Some(Term::leaf(Kind::Assert, "", code))
    }

    /// The function that must throw may come first, or after the type and be followed by its own arguments.
    fn read_raises(&mut self, usage: Usage, mut operands: Vec<Term<'a>>, code: NodeRef<'a>) -> Term<'a> {
        let is_type = |operand: &Term<'_>| {
            operand.is(Kind::List) || operand.text.starts_with(char::is_uppercase) || operand.text == "class"
        };
        let position = match is_type(&operands[0]) {
            true => operands.iter().skip(1).position(|each| !each.is_literal).map_or(0, |position| position + 1),
            false => operands.iter().position(|each| each.is(Kind::Function)).unwrap_or(0),
        };
        let mut thrower = operands.remove(position);
        if position > 0 && !thrower.is(Kind::Function) && code.language().data().named_arguments {
            thrower = Term::new(Kind::Call, "", [vec![thrower], operands.split_off(position)].concat(), code);
        }
        self.assert_raises(usage.negated, &thrower, &operands, code)
    }

    /// Asserts that `thrower`, a function or the result of a call, throws.
    pub(super) fn assert_raises(
        &mut self,
        negated: bool,
        thrower: &Term<'a>,
        details: &[Term<'a>],
        at: NodeRef<'a>,
    ) -> Term<'a> {
        let subject = thrown_by(thrower);
        self.assert(Claim::of_raising(negated, &subject, details, at), at);
        if negated { subject } else { subject.member(known::ERROR, at) }
    }

    /// What a context manager such as `raises(E)` says of the exception. `None` for any other resource.
    pub(super) fn expected_exception(&mut self, resource: NodeRef<'a>) -> Option<Vec<Term<'a>>> {
        let (usage, _) = resource.is(Kind::Call).then(|| self.usage(&Called::of(resource), resource))??;
        (usage.form == Form::Raises).then(|| self.arguments(resource))
    }

    /// Reads a call that no table lists and that is named like an assertion. False for any other call.
    pub(super) fn read_unknown_assertion(
        &mut self,
        code: NodeRef<'a>,
        called: &Called<'a>,
        arguments: &[Term<'a>],
    ) -> bool {
        let name = called.name.trim_start_matches('_').to_lowercase();
        let says = |word: &str| name.starts_with(word) || name.contains(&format!("_{word}")) || name.contains("equal");
        let compares = LEXICON.tests.comparing.iter().any(says) && !self.data.lists(Role::Loose, called.name);
        let is_statement = ast::peel(ast::statement_of(code.node)) == code.node;
        let is_named = LEXICON.tests.asserting.starts(&name)
            || (called.object.is_none() && self.data.roles.contains_key(&Role::Verify) && name.starts_with("verify"))
            || (ast::is_macro_name(call::callee(code.node)) && (compares || self.is_asserting_macro(code)));
        let is_on_asserter = called.qualifier.is_some_and(|qualifier| self.data.lists(Role::PureAsserter, qualifier));
        if !is_statement || !(is_named || is_on_asserter) {
            return false;
        }
        let mut operands = arguments[usize::from(takes_the_context(code)).min(arguments.len())..].to_vec();
        // `result.assert_outcomes(passed=1)` is about `result`.
        let is_result = |object: &NodeRef<'a>| {
            is_local(*object)
                && !is_on_asserter
                && !is_receiver(*object)
                && !is_context(*object)
                && operands.iter().all(Term::is_constant)
        };
        if let Some(object) = called.object.filter(|it| it.is(Kind::Call) || operands.is_empty() || is_result(it)) {
            operands.insert(0, self.evaluate(object));
        }
        if compares && operands.len() > 1 {
            self.assert(Claim::of_form(Form::Equal, name.contains("not"), &operands[..2], code), code);
        } else {
            let subject =
                if operands.is_empty() { Term::leaf(Kind::Name, called.name, code) } else { operands.remove(0) };
            self.assert(vec![Claim::other(called.name, false, &subject, operands, code)], code);
        }
        true
    }

    fn is_asserting_macro(&self, call: NodeRef<'a>) -> bool {
        matches!(self.view.callee(call), Callee::Function(it) if self.is_test_code(it) && it.source().contains("assert"))
    }

    /// Reads `caught.match("…")`. False for any other call.
    pub(super) fn read_message_check(&mut self, code: NodeRef<'a>, called: &Called<'a>) -> bool {
        let object = called.object.filter(|_| self.data.lists(Role::MessageKeyword, called.name));
        let held = object.and_then(slot).and_then(|slot| self.values.get(&slot));
        let is_caught = held.is_some_and(|(held, _)| held.object_of(known::ERROR).is_some());
        if is_caught {
            let operands = self.operands(code, called, true);
            self.assert(Claim::of_form(Form::MessageContains, false, &operands, code), code);
        }
        is_caught
    }
}

/// The classes that a call such as `assertThrows<E> { … }` names between angle brackets.
pub(super) fn type_arguments(call: NodeRef<'_>) -> Vec<Term<'_>> {
    let names = call.node.type_arguments().iter().filter_map(|it| it.name());
    names.filter(|_| call.language().data().reified_types).map(|name| Term::leaf(Kind::Name, name, call)).collect()
}

fn takes_the_context(call: NodeRef<'_>) -> bool {
    ast::Call::of(call).argument(0).is_some_and(is_context)
}

/// The step of a function that is expected to throw: its last.
pub(super) fn thrown_by<'a>(thrower: &Term<'a>) -> Term<'a> {
    thrower.parts.last().filter(|_| thrower.is(Kind::Function)).unwrap_or(thrower).clone()
}
