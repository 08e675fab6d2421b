//! The values of expressions.

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::{self, call, function, shape};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::fields::named;
use super::statements::Flow;
use super::variables::slot;
use super::{Frame, Run};
use crate::code::imported_from;
use crate::testing::model::claim::{Claim, anything};
use crate::testing::model::names::is_expectation;
use crate::testing::model::term::{Term, known};

impl<'a> Run<'_, 'a> {
    pub(super) fn evaluate(&mut self, code: NodeRef<'a>) -> Term<'a> {
        if self.is_spent() {
            return Term::leaf(Kind::Missing, "", code);
        }
        self.nesting += 1;
        let value = self.value(code);
        self.nesting -= 1;
        self.charge(value.unshared_size());
        value
    }

    pub(super) fn arguments(&mut self, call: NodeRef<'a>) -> Vec<Term<'a>> {
        let mut arguments = Vec::from_iter(call::arguments(call.node));
        for (position, role) in [Role::FirstKeyword, Role::SecondKeyword].into_iter().enumerate() {
            let is_named =
                |it: &Node<'a>| ast::Pair::cast(*it).is_some_and(|pair| self.data.lists(role, pair.key().text()));
            if let Some(found) = arguments.iter().position(is_named).filter(|found| *found >= position) {
                let pair = arguments.remove(found);
                arguments.insert(position, call::value_of(pair));
            }
        }
        self.all(call, arguments.into_iter())
    }

    /// The values of some nodes, with lists that are spread among them unpacked.
    fn all(&mut self, file: NodeRef<'a>, nodes: impl Iterator<Item = Node<'a>>) -> Vec<Term<'a>> {
        let mut values = Vec::new();
        for node in nodes {
            let value = self.evaluate(file.at(node));
            match value.parts.first().filter(|_| value.is(Kind::Spread)) {
                Some(inner) if matches!(inner.kind, Kind::List | Kind::Record) => {
                    values.extend_from_slice(&inner.parts)
                }
                _ => values.push(value),
            }
        }
        values
    }

    fn value(&mut self, code: NodeRef<'a>) -> Term<'a> {
        if matches!(code.kind(), Kind::Name | Kind::Member) && self.data.lists(Role::Wildcard, code.text()) {
            return anything(code);
        }
        if let Some(slot) = slot(code) {
            return self.read(code, slot);
        }
        match code.kind() {
            Kind::Number => Term::written_number(code.text(), code),
            Kind::Await => self.evaluate(ast::Unary::of(code).operand()),
            Kind::Tail => self.evaluate(ast::Tail::of(code).value()),
            Kind::Propagate => {
                let result = self.evaluate(ast::Unary::of(code).operand());
                self.unwrap(&result, known::VALUE, code)
            }
            Kind::Member => self.member(code),
            Kind::Call => self.call(code, false),
            Kind::Function => self.closure(code),
            Kind::Record => self.record(code),
            Kind::Class | Kind::Type | Kind::Load => {
                self.outcome.reaches_code = true;
                Term::leaf(code.kind(), format_smolstr!("{:x}", code.fingerprint()), code)
            }
            Kind::Fits => {
                let (pattern, value) = (ast::Fits::of(code).pattern(), self.evaluate(ast::Fits::of(code).value()));
                self.bind(pattern, &value);
                Term::new(Kind::Binary, "==", vec![value, self.pattern(pattern)], code)
            }
            Kind::If if !ast::If::of(code).then_branch().is(Kind::Block) => self.choice(ast::If::of(code)),
            Kind::Block | Kind::If | Kind::Loop | Kind::Switch | Kind::Try | Kind::With | Kind::Assign | Kind::Let => {
                self.summary(code, |run| run.execute(code))
            }
            kind => {
                let mut parts = self.all(code, code.children());
                if code.text() == "==" && code.parts().map(is_expectation) == [true, false] {
                    parts.reverse();
                }
                Term::folded(kind, code.text(), parts, code)
            }
        }
    }

    fn choice(&mut self, choice: ast::If<NodeRef<'a>>) -> Term<'a> {
        let condition = self.evaluate(choice.condition());
        let otherwise = |run: &mut Self| match choice.else_branch() {
            Some(value) => run.evaluate(value),
            None => Term::leaf(Kind::Missing, "", *choice),
        };
        match condition.truth() {
            Some(true) => self.evaluate(choice.then_branch()),
            Some(false) => otherwise(self),
            None => {
                Term::new(Kind::If, "", vec![condition, self.evaluate(choice.then_branch()), otherwise(self)], *choice)
            }
        }
    }

    fn member(&mut self, code: NodeRef<'a>) -> Term<'a> {
        let object = ast::Member::of(code).object();
        if self.is_module(object, code.has(Flags::PATH)) {
            self.outcome.reaches_code = true;
            return Term::leaf(Kind::Name, code.text(), code);
        }
        let value = self.evaluate(object);
        let is_called = call::of_callee(code.node).is_some();
        let spellings = [
            (Role::Length, known::LENGTH),
            (Role::Message, known::MESSAGE),
            (Role::CallCount, known::CALLS),
            (Role::CallList, known::CALL_LIST),
            (Role::LastCall, known::ARGUMENTS),
        ];
        let known = spellings.into_iter().find(|(role, _)| self.data.lists(*role, code.text()));
        match known.filter(|_| !is_called && value.entry(code.text()).is_none()) {
            // The records of a stand-in may lie in its member `mock`.
            Some((_, name)) => value.object_of("mock").unwrap_or(&value).member(name, code),
            None if value.object_of(known::ERROR).is_some() && self.data.lists(Role::Caught, code.text()) => value,
            None => self.field(&value, code.text(), code),
        }
    }

    /// Whether a qualifier only says where something is imported from.
    pub(super) fn is_module(&self, object: NodeRef<'a>, is_path: bool) -> bool {
        object.text().starts_with(char::is_lowercase)
            && (is_path || (object.is(Kind::Name) && imported_from(object).is_some()))
    }

    fn record(&mut self, code: NodeRef<'a>) -> Term<'a> {
        let mut entries = self.all(code, ast::Record::of(code.node).entries());
        if self.data.indexed_loops && entries.iter().any(|entry| !entry.is(Kind::Pair)) {
            entries = named(entries, &self.fields_of_record(code));
        }
        // A later entry overrides an earlier one.
        if code.children().any(|entry| entry.is(Kind::Spread)) {
            let mut seen = FxHashSet::default();
            entries.reverse();
            entries.retain(|entry| !entry.is(Kind::Pair) || seen.insert(entry.parts.first().map(|key| key.hash)));
            entries.reverse();
        }
        let type_name = type_name(code).unwrap_or_default();
        self.outcome.reaches_code |= !type_name.is_empty();
        Term::new(Kind::Record, type_name, entries, code)
    }

    /// The value that a pattern stands for, with anything where it binds a name.
    pub(super) fn pattern(&mut self, code: NodeRef<'a>) -> Term<'a> {
        match code.kind() {
            Kind::Spread => anything(code),
            Kind::Name if code.has(Flags::BINDS) || code.text() == "_" => anything(code),
            Kind::Other if code.text() == "or_pattern" => {
                Term::new(Kind::Or, "", code.children().map(|part| self.pattern(code.at(part))).collect(), code)
            }
            Kind::Call | Kind::List | Kind::Record | Kind::Pair => {
                let wrapper = code.is(Kind::Call).then(|| self.wrapper_of(code)).flatten();
                let skipped = usize::from(wrapper.is_some() || code.is(Kind::Record));
                let parts = code.children().skip(skipped).map(|part| self.pattern(code.at(part))).collect();
                let name = type_name(code).unwrap_or_default();
                match wrapper {
                    Some(wrapper) => Term::known(wrapper, parts, code),
                    None => Term::new(code.kind(), name, parts, code),
                }
            }
            _ => self.evaluate(code),
        }
    }

    /// [`known::VALUE`] or [`known::ERROR`], for a call that wraps a result.
    pub(super) fn wrapper_of(&self, call: NodeRef<'a>) -> Option<&'static str> {
        match call::meaning(call.node)? {
            Meaning::Success | Meaning::Present => Some(known::VALUE),
            Meaning::Error if call::callee(call.node).is(Kind::Name) => Some(known::ERROR),
            _ => None,
        }
    }

    /// What a result holds. Taking it out asserts that it is there.
    pub(super) fn unwrap(&mut self, result: &Term<'a>, wrapper: &'static str, at: NodeRef<'a>) -> Term<'a> {
        let start = self.asserted();
        let expected = Term::known(wrapper, vec![anything(at)], at);
        self.assert(Claim::of_condition(&Term::new(Kind::Binary, "==", vec![result.clone(), expected], at), false), at);
        self.outcome.assertions[start..].iter_mut().for_each(|assertion| assertion.is_implicit = true);
        result.member(wrapper, at)
    }

    /// A function as a value. It is run once here, because callbacks assert and write to variables.
    pub(super) fn closure(&mut self, function: NodeRef<'a>) -> Term<'a> {
        let Some(body) = function::body(function.node) else { return Term::leaf(Kind::Function, "", function) };
        for (position, parameter) in function::parameters(function.node).enumerate() {
            let value = Term::leaf(Kind::Param, format_smolstr!("{position}"), function.at(parameter));
            self.bind(function.at(ast::Param::of(parameter).target()), &value);
        }
        let decorators = self.all(function, ast::Function::of(function.node).decorators().flat_map(Node::children));
        let run_body = |run: &mut Self| run.in_region(|run| run.execute(function.at(body)));
        let summary = self.summary(function, |run| run.in_setting(|run| run.in_frame(Frame::Callback, run_body)));
        Term::new(Kind::Function, "", [decorators, summary.parts.clone()].concat(), function)
    }

    /// Stands for some statements by what they call and return.
    fn summary(&mut self, code: NodeRef<'a>, body: impl FnOnce(&mut Self) -> Flow<'a>) -> Term<'a> {
        let start = self.effects.len();
        let flow = body(self);
        let mut parts = self.effects.split_off(start);
        if let Flow::Returns(_, Some(value)) = flow {
            parts.push(value);
        }
        let is_computed = code.is(Kind::Loop) || code.is(Kind::Switch) || code.is(Kind::If);
        let text = if is_computed { format_smolstr!("{:x}", shape(code.node, code.outline)) } else { "".into() };
        Term::new(Kind::Block, text, parts, code)
    }

    /// The last thing that was run since there were `start` effects: what an expected exception comes from.
    pub(super) fn last_effect(&self, start: usize, at: NodeRef<'a>) -> Term<'a> {
        self.effects[start..].last().cloned().unwrap_or_else(|| Term::leaf(Kind::Block, "", at))
    }
}

fn type_name(record: NodeRef<'_>) -> Option<&str> {
    ast::last_name(ast::Record::cast(record.node)?.type_path()?)
}
