//! Calls whose meaning the language's data gives.

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_semantic::names::Callee;
use uphold_syntax::ast;
use uphold_syntax::ast::{call, function};
use uphold_syntax::{Kind, Meaning};

use super::Run;
use super::variables::slot;
use crate::testing::model::claim::anything;
use crate::testing::model::discover::body_of;
use crate::testing::model::forms::predicate;
use crate::testing::model::names::Called;
use crate::testing::model::term::{Term, known, mix};

impl<'a> Run<'_, 'a> {
    /// The value of a call that has a role in tests, or a meaning in any code.
    pub(super) fn library_call(
        &mut self,
        code: NodeRef<'a>,
        called: &Called<'a>,
        is_statement: bool,
    ) -> Option<Term<'a>> {
        if let Some((usage, is_method)) = called.usage(&self.data.predicates).filter(|_| !is_statement) {
            return predicate(usage, self.operands(code, called, is_method), code);
        }
        if called.is(Role::CurrentRow) {
            return self.setting.rows.iter().rfind(|row| !row.is_subtest).map(|row| row.value.clone());
        }
        if called.is(Role::EachRow) && called.object.is_none() {
            return self.run_for_each_row(code, code.at(body_of(code.node)?));
        }
        let roles = [
            Role::List,
            Role::MarkedRow,
            Role::Same,
            Role::Enumerate,
            Role::Entries,
            Role::Length,
            Role::Message,
            Role::CallCount,
            Role::UnwrapError,
            Role::Difference,
            Role::Absolute,
            Role::Wildcard,
            Role::Partial,
            Role::Approximate,
            Role::Mock,
        ];
        let Some((role, is_method)) = roles.into_iter().find_map(|role| Some((role, called.as_role(role)?))) else {
            return self.meaningful_call(code, called, is_statement);
        };
        let mut operands = self.operands(code, called, is_method);
        let first = operands.first().cloned().unwrap_or_else(|| Term::list(Vec::new(), code));
        let paired = |pair: &dyn Fn(usize, &Term<'a>) -> Vec<Term<'a>>| {
            let rows =
                first.parts.iter().enumerate().map(|(position, row)| Term::list(pair(position, row), row.origin));
            Term::list(rows.collect(), code)
        };
        Some(match role {
            Role::List => Term::list(operands, code),
            Role::MarkedRow => {
                operands.retain(|operand| !operand.is(Kind::Pair));
                Term::list(operands, code)
            }
            Role::Enumerate if first.is(Kind::List) => {
                paired(&|at, row| vec![Term::numeric(at as f64, code), row.clone()])
            }
            Role::Entries if first.is(Kind::Record) => paired(&|_, entry| entry.parts.clone()),
            Role::Same | Role::Enumerate | Role::Entries => first,
            Role::Length => first.member(known::LENGTH, code),
            Role::Message => first.member(known::MESSAGE, code),
            Role::CallCount => first.member(known::CALLS, code),
            Role::UnwrapError => self.unwrap(&first, known::ERROR, code),
            Role::Difference => Term::known(known::DIFFERENCE, operands, code),
            Role::Absolute => Term::known(known::ABSOLUTE, operands, code),
            Role::Partial => Term::known(known::PARTIAL, operands, code),
            Role::Approximate => Term::known(known::APPROXIMATE, operands, code),
            Role::Mock => {
                let mock = Term::known(known::MOCK, operands, code);
                self.note_patch(code, called, &mock);
                mock
            }
            _ => anything(code),
        })
    }

    fn meaningful_call(&mut self, code: NodeRef<'a>, called: &Called<'a>, is_statement: bool) -> Option<Term<'a>> {
        if let Some(wrapper) = self.wrapper_of(code) {
            return Some(Term::known(wrapper, self.arguments(code), code));
        }
        let (meaning, operand) = call::known(code.node)?;
        let operand = code.at(operand);
        let is_wrapped = |run: &mut Self, wrapper| {
            let parts = vec![run.evaluate(operand), Term::known(wrapper, vec![anything(code)], code)];
            Some(Term::new(Kind::Binary, "==", parts, code))
        };
        match meaning {
            Meaning::Copies => {
                // What is done to a container later leaves its copy as it was.
                let value = self.evaluate(operand);
                let is_container = matches!(value.kind, Kind::List | Kind::Record) && slot(operand).is_some();
                let copy = || Term::new(value.kind, value.text.clone(), value.parts.clone(), code);
                Some(if is_container { copy().with_state(value.state) } else { value })
            }
            Meaning::IsSuccess => is_wrapped(self, known::VALUE),
            Meaning::IsError => is_wrapped(self, known::ERROR),
            Meaning::Unwraps => {
                let result = self.evaluate(operand);
                if is_statement {
                    self.touch(operand, mix(result.identity()));
                }
                Some(self.unwrap(&result, known::VALUE, code))
            }
            Meaning::Iterates if is_statement && called.object.is_some() => {
                let callback = ast::Call::of(code).argument(0).filter(|it| it.is(Kind::Function))?;
                self.run_for_each_row(code, callback)
            }
            Meaning::Appends if self.region == 0 && code.children().count() == 2 => {
                let (held, _) = self.values.get(&slot(operand)?)?;
                let list = held.is(Kind::List).then(|| self.evaluate(operand)).filter(|list| list.state == 0)?;
                let item = self.evaluate(ast::Call::of(code).argument(0)?);
                let added = if called.name.contains("extend") { item } else { Term::list(vec![item], code) };
                self.bind(operand, &Term::folded(Kind::Binary, "+", vec![list, added], code));
                Some(anything(code))
            }
            _ => None,
        }
    }

    fn run_for_each_row(&mut self, call: NodeRef<'a>, callback: NodeRef<'a>) -> Option<Term<'a>> {
        let (body, table) = (callback.at(function::body(callback.node)?), self.visited_rows(call)?);
        self.for_rows(&[table], callback, &mut |run| _ = run.execute(body));
        Some(anything(call))
    }

    /// The value of a library's call on operands that the test spells out. `parts` are the callee and the arguments.
    pub(super) fn computed_in_place(
        &mut self,
        code: NodeRef<'a>,
        called: &Called<'a>,
        parts: &[Term<'a>],
    ) -> Option<Term<'a>> {
        let roles = [Role::Slice, Role::Take, Role::Filter, Role::Pure];
        let (role, is_method) = roles.into_iter().find_map(|role| Some((role, called.as_role(role)?)))?;
        let object = if is_method { Some(parts[0].parts.first()?) } else { None };
        let operands: Vec<_> = object.into_iter().chain(&parts[1..]).cloned().collect();
        if role != Role::Pure {
            return self.narrowed(role, &operands, code);
        }
        let is_fixed = !operands.is_empty() && operands.iter().all(Term::is_constant);
        let is_declared = || code.outline.variable(call::callee(code.node)).is_some();
        (is_fixed && !is_declared() && !matches!(self.view.callee(code), Callee::Function(_)))
            .then(|| Term::new(Kind::Other, called.name, operands, code))
    }
}
