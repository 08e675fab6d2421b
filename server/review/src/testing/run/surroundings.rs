//! The way from the top of a file to a test: suites, their marks and set-up, and loops that declare tests.

use crate::product::callee_name;
use crate::product::first_argument;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::tables::Table;
use super::{Frame, Run};
use crate::code::is_inner_attribute;
use crate::product::following;
use crate::testing::model::SkipKind;
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::discover::{Test, body_of, example_output, is_shared};
use crate::testing::model::names::{chain, decorators};
use crate::testing::model::term::Term;

impl<'a> Run<'_, 'a> {
    pub(super) fn whole(&mut self, test: &Test<'a>) {
        let innermost = test.function.unwrap_or(test.code);
        let mut path: Vec<Node<'a>> = innermost.lineage().collect();
        path.reverse();
        self.read_build_tag(test.code.root());
        self.enter(test, &path, Vec::new());
    }

    /// `tables` still wait for the function whose parameters they fill.
    fn enter(&mut self, test: &Test<'a>, path: &[Node<'a>], mut tables: Vec<Table<'a>>) {
        let Some((node, rest)) = path.split_first() else { return self.body(test) };
        let code = test.code.at(*node);
        match code.kind() {
            Kind::Module | Kind::Block if !test.is_helper() => self.set_up(test, code),
            Kind::Class | Kind::Namespace | Kind::Function => {
                for decorator in decorators(code.node) {
                    self.read_mark(decorator, code, false);
                }
                self.read_patching_decorators(code);
                tables.extend(self.decorator_tables(code));
                if code.is(Kind::Function) && (rest.is_empty() || !test.code.is(Kind::Function)) {
                    self.provide_parameters(code, &tables);
                    return self.for_rows(&tables, code, &mut |run| run.enter(test, rest, Vec::new()));
                }
            }
            Kind::Call => tables.extend(self.declaring_call(code)),
            Kind::Loop => {
                let [target, items] = code.parts().map(|part| code.at(part));
                let items = self.evaluate(items);
                return self.for_items(target, &items, &mut |run| {
                    run.enter(test, rest, Vec::new());
                    true
                });
            }
            Kind::If => {
                let is_then = rest.first() == Some(&ast::If::of(code.node).then_branch());
                match self.evaluate(ast::If::of(code).condition()).truth() {
                    Some(truth) if truth == is_then => {}
                    // The row is not meant for this test.
                    Some(_) if !self.setting.rows.is_empty() => return,
                    truth => self.skip(SkipKind::Skipped, code, truth.is_none()),
                }
            }
            _ => {}
        }
        self.enter(test, rest, tables);
    }

    fn declaring_call(&mut self, call: NodeRef<'a>) -> Option<Table<'a>> {
        if let Some(table) = self.visited_rows(call) {
            return Some(table);
        }
        self.read_modifiers(call);
        if self.data.lists(Role::RowTest, callee_name(call.node)) {
            return Some(self.rows_of_suite(call));
        }
        let each = chain(call.node).into_iter().find(|link| self.data.lists(Role::Rows, link.name))?;
        // The rows come before the call that has the test's body, or in a call of their own after it.
        let table = each.call.filter(|table| (*table == call.node) == body_of(call.node).is_none())?;
        Some(Table::of_arguments(&self.evaluate(call.at(first_argument(table)?))))
    }

    /// Runs the statements beside a test, and then its hooks.
    fn set_up(&mut self, test: &Test<'a>, block: NodeRef<'a>) {
        let mut hooks = Vec::new();
        let only_declares = |each: Node<'a>| is_shared(each) || matches!(each.kind(), Kind::Function | Kind::Class);
        let prepares = |each: &Node<'a>| {
            !test.has_tests_in(*each) && (!only_declares(*each) || self.hook(block.at(*each)).is_some())
        };
        let statements = self.runner.set_up.get(block.node, || block.children().filter(prepares).collect());
        for statement in statements.iter().map(|each| block.at(*each)) {
            match self.hook(statement) {
                Some(hook) => hooks.push(hook),
                None if self.read_marks_variable(statement) => {}
                None if statement.is(Kind::Decorator) => {
                    let marked = following(statement.node).find(|next| !next.is(Kind::Decorator));
                    let applies =
                        is_inner_attribute(statement.node) || marked.is_some_and(|it| it.contains(test.code.node));
                    if let Some(link) = chain(statement.node).pop().filter(|_| applies) {
                        self.read_mark(link, statement, false);
                    }
                }
                None if statement.is(Kind::Return) && statement.id() < test.code.id() => {
                    self.skip(SkipKind::ReturnsEarly, statement, false);
                }
                None => _ = self.in_frame(Frame::Callback, |run| run.execute(statement)),
            }
        }
        for body in hooks.into_iter().filter_map(|hook| Some(hook.at(function::body(hook.node)?))) {
            let was_indirect = std::mem::replace(&mut self.setting.is_indirect, true);
            self.in_frame(Frame::Callback, |run| run.execute(body));
            self.setting.is_indirect = was_indirect;
        }
    }

    fn hook(&self, statement: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let is_hook = |name| self.data.lists(Role::Hook, name);
        match statement.kind() {
            Kind::Function => (is_hook(statement.text()) || decorators(statement.node).any(|each| is_hook(each.name)))
                .then_some(statement),
            Kind::Call if is_hook(callee_name(statement.node)) => {
                call::callback(statement.node).map(|callback| statement.at(callback))
            }
            _ => None,
        }
    }

    fn body(&mut self, test: &Test<'a>) {
        self.outcome.reaches_code = false;
        self.is_setting_up = false;
        self.or_runs(test.code, |run| match test.function {
            Some(function) => run.function_body(function),
            None => run.without_body(test.code),
        });
        self.is_setting_up = true;
    }

    fn function_body(&mut self, function: NodeRef<'a>) {
        let effects = self.effects.len();
        if let Some(body) = function::body(function.node) {
            self.in_frame(Frame::Test, |run| run.execute(function.at(body)));
        }
        if let Some((_, text)) = example_output(function) {
            let printed = Term::leaf(
                Kind::Block,
                format!("{:x}", function::body(function.node).map_or(0, Node::fingerprint)),
                function,
            );
            let expected = Term::leaf(Kind::String, text, function);
            self.assert(vec![Claim::new(Relation::Equal, false, printed, expected)], function);
        }
        if let Some((mark, details)) = self.demanded_exception(function) {
            let subject = self.last_effect(effects, function);
            self.assert(Claim::of_raising(false, &subject, &details, mark), mark);
        }
    }

    /// A test that a macro writes runs its arguments. One that is only announced does not run.
    fn without_body(&mut self, call: NodeRef<'a>) {
        for argument in call::arguments(call.node).skip(1) {
            let value = self.evaluate(call.at(argument));
            self.effects.push(value);
            self.outcome.reaches_code = true;
        }
        if call::arguments(call.node).count() == 1 && self.setting.skips.is_empty() {
            self.skip(SkipKind::Skipped, call, false);
        }
    }
}
