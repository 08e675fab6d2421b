//! The statements of C and C++.

use tree_sitter::Node as Syntax;
use uphold_grammars::testing::Role;

use super::Lowerer;
use super::declarations::Home;
use super::declarators::Declarator;
use super::respell::is_loop;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, span};
use crate::recovery::{first_part, parts};
use crate::respelling::is_in_word;
use crate::shapes::{after_setup, block_of, call_of, closure, each_loop, held_to_the_end, while_loop};
use crate::{Flags, Kind, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        let statements = self.marked(span(parent), self.sequence(children(parent), Self::local));
        let guards: Vec<Span> =
            statements.iter().filter(|it| self.is_guard(it, span(parent))).map(|it| it.span).collect();
        held_to_the_end(statements, &guards)
    }
}

impl Lowerer<'_> {
    fn local(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        self.declaration(syntax, Home::Function, into);
    }

    pub(super) fn statement(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let lowered = match syntax.kind() {
            "expression_statement" => return into.extend(first_part(syntax).map(|it| self.expression(it))),
            "attributed_statement" | "else_clause" => {
                return parts(syntax).pop().into_iter().for_each(|it| self.local(it, into));
            }
            "labeled_statement" => {
                into.extend(first_part(syntax).map(|label| self.leaf(Kind::Label, label)));
                return parts(syntax).into_iter().skip(1).for_each(|each| self.local(each, into));
            }
            "compound_statement" => self.block(syntax),
            "return_statement" | "co_return_statement" => self.with_operand(Kind::Return, syntax),
            "throw_statement" => self.with_operand(Kind::Throw, syntax),
            "co_yield_statement" => self.with_operand(Kind::Yield, syntax),
            "break_statement" => self.jump(Kind::Break, syntax),
            "continue_statement" => self.jump(Kind::Continue, syntax),
            "goto_statement" => Draft::leaf(Kind::Goto, span(syntax), self.field_text(syntax, "label")),
            "if_statement" => self.if_statement(syntax),
            "while_statement" | "do_statement" | "for_statement" => self.conditional_loop(syntax),
            "for_range_loop" => {
                let name = Declarator::read(syntax.child_in("declarator")).name;
                let target = self.target(name).with_type(self.field_type(syntax, "type"));
                let repeated =
                    each_loop(span(syntax), target, self.field(syntax, "right"), self.braced(syntax.child_in("body")));
                after_setup(self.lowered(syntax.child_in("initializer")), repeated)
            }
            "switch_statement" => self.switch(syntax),
            "try_statement" | "seh_try_statement" => self.try_statement(syntax),
            _ => self.expression(syntax),
        };
        into.push(lowered);
    }

    fn lowered(&self, syntax: Option<Syntax<'_>>) -> Vec<Draft> {
        let mut statements = Vec::new();
        syntax.into_iter().for_each(|each| self.local(each, &mut statements));
        statements
    }

    fn braced(&self, syntax: Option<Syntax<'_>>) -> Draft {
        block_of(syntax.map(span).unwrap_or_default(), self.lowered(syntax))
    }

    /// What a statement's condition declares, and what it tests.
    fn condition(&self, statement: Syntax<'_>) -> (Vec<Draft>, Draft) {
        let Some(clause) = statement.child_in("condition").filter(|it| it.kind() == "condition_clause") else {
            return (self.lowered(statement.child_in("initializer")), self.field(statement, "condition"));
        };
        let mut setup = self.lowered(clause.child_in("initializer"));
        let Some(declaration) = clause.child_in("value").filter(|it| it.kind() == "declaration") else {
            return (setup, self.field(clause, "value"));
        };
        setup.extend(self.lowered(Some(declaration)));
        let name = setup.iter_mut().rfind(|it| it.kind == Kind::Let).map(|variable| {
            let name = Draft::leaf(Kind::Name, variable.children[1].span, variable.children[1].text.clone());
            // A loop gives its variable a value in each turn.
            match statement.kind() {
                "while_statement" => Draft::new(
                    Kind::Assign,
                    variable.span,
                    [name, std::mem::replace(&mut variable.children[3], Draft::missing())],
                ),
                _ => name,
            }
        });
        (setup, name.into())
    }

    /// The macro that the respelling made an `if` of, with its arguments.
    fn block_macro(&self, syntax: Syntax<'_>) -> Option<Draft> {
        let written = self.text(syntax);
        let name = written.split(|each| !is_in_word(each)).next().filter(|name| *name != "if")?;
        let (start, list) = (span(syntax).start, syntax.child_in("condition")?);
        let (mut arguments, mut rest) = (Vec::new(), first_part(list).filter(|it| self.text(*it) != "("));
        while let Some(pair) = rest.filter(|it| it.kind() == "comma_expression") {
            arguments.push(self.field(pair, "left"));
            rest = pair.child_in("right");
        }
        arguments.extend(rest.map(|last| self.expression(last)));
        let callee = Draft::leaf(Kind::Name, Span { start, end: start + name.len() as u32 }, name);
        Some(call_of(Span { start, end: span(list).end }, callee, arguments))
    }

    fn is_listed(&self, role: Role, invocation: &Draft) -> bool {
        self.scope.language.data().testing().lists(role, &invocation.children[0].text)
    }

    /// A macro with a body, outside any function: a test, whose title comes first, or else a function.
    pub(super) fn macro_definition(&self, syntax: Syntax<'_>) -> Draft {
        let Some(mut invocation) = self.block_macro(syntax) else { return self.if_statement(syntax) };
        let body = self.braced(syntax.child_in("consequence"));
        if !self.is_listed(Role::Test, &invocation) {
            let name = invocation.children.iter().skip(1).chain(&invocation.children).find(|it| it.kind == Kind::Name);
            let mut function =
                closure(span(syntax), [], body).with_text(name.map(|it| it.text.clone()).unwrap_or_default());
            function.children[0] = Draft::group([invocation.inside(Kind::Decorator)]);
            return function.with_flags(Flags::PUBLIC);
        }
        let arguments = &mut invocation.children[1..];
        let title = arguments.iter().position(|it| it.kind == Kind::String).or(arguments.len().checked_sub(1));
        arguments.iter_mut().filter(|it| it.kind == Kind::Name).for_each(|name| name.kind = Kind::String);
        title.into_iter().for_each(|title| arguments.swap(0, title));
        invocation.children.push(closure(body.span, [], body));
        Draft { span: span(syntax), ..invocation }
    }

    fn if_statement(&self, syntax: Syntax<'_>) -> Draft {
        let (at, then) = (span(syntax), self.braced(syntax.child_in("consequence")));
        let otherwise = syntax.child_in("alternative").and_then(first_part).map(|other| match other.kind() {
            "if_statement" => self.if_statement(other),
            _ => self.braced(Some(other)),
        });
        let (setup, condition) = match self.block_macro(syntax) {
            Some(mut invocation) if otherwise.is_none() && self.is_listed(Role::Subtest, &invocation) => {
                invocation.children.push(closure(then.span, [], then));
                return Draft { span: at, ..invocation };
            }
            Some(invocation) if otherwise.is_none() && is_loop(&invocation.children[0].text) => {
                // By custom, the first argument takes each item.
                let item = invocation.children.get(1).filter(|it| it.kind == Kind::Name).cloned();
                return each_loop(at, item.into(), invocation, then);
            }
            Some(invocation) => (Vec::new(), invocation),
            None => self.condition(syntax),
        };
        let guards: Vec<Span> = setup.iter().filter(|it| self.is_guard(it, at)).map(|it| it.span).collect();
        let mut whole = after_setup(setup, Draft::new(Kind::If, at, [condition, then, otherwise.into()]));
        let is_tested = |guard: &Span| syntax.child_in("condition").is_some_and(|it| guard.end + 1 >= span(it).end);
        if !guards.iter().any(is_tested) {
            whole.children = held_to_the_end(std::mem::take(&mut whole.children), &guards);
        }
        whole
    }

    fn conditional_loop(&self, syntax: Syntax<'_>) -> Draft {
        let ((setup, condition), body) = (self.condition(syntax), self.braced(syntax.child_in("body")));
        let is_body_first = syntax.kind() == "do_statement";
        // `do { … } while (0)` only makes one statement of several.
        let has_jump = || ["break", "continue"].iter().any(|word| self.text(syntax).contains(word));
        if is_body_first && matches!(condition.text.as_str(), "0" | "false") && !has_jump() {
            return Draft { span: span(syntax), ..body };
        }
        let repeated = while_loop(span(syntax), condition, body, self.field(syntax, "update"));
        after_setup(setup, repeated.flagged_if(is_body_first, Flags::BODY_FIRST))
    }

    fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let (mut setup, subject) = self.condition(syntax);
        let mut cases = Vec::<Draft>::new();
        for part in syntax.child_in("body").into_iter().flat_map(parts) {
            if part.kind() != "case_statement" {
                self.local(part, cases.last_mut().map_or(&mut setup, |case| &mut case.children[2].children));
                continue;
            }
            let value = part.child_in("value");
            let steps = self.sequence(children(part).into_iter().filter(|it| Some(*it) != value), Self::local);
            let body = Draft::new(Kind::Block, span(part), self.marked(span(part), steps));
            let parts = [Draft::group(value.map(|it| self.expression(it))), Draft::missing(), body];
            cases.push(Draft::new(Kind::Case, span(part), parts).with_flags(Flags::FALLS_THROUGH));
        }
        cases.last_mut().into_iter().for_each(|last| last.flags -= Flags::FALLS_THROUGH);
        let switch = Draft::new(Kind::Switch, span(syntax), [subject].into_iter().chain(cases));
        after_setup(setup, switch.with_flags(Flags::BREAKABLE))
    }

    fn try_statement(&self, syntax: Syntax<'_>) -> Draft {
        let catch = |clause: Syntax<'_>| {
            let mut caught =
                self.parameters(Some(clause)).pop().map(|it| it.children).unwrap_or_default().into_iter().skip(1);
            let (target, class) = (caught.next(), caught.next().filter(|it| it.kind == Kind::Type));
            Draft::new(
                Kind::Catch,
                span(clause),
                [Draft::group(class), target.into(), self.braced(clause.child_in("body"))],
            )
        };
        let clauses = parts(syntax).into_iter().filter(|it| matches!(it.kind(), "catch_clause" | "seh_except_clause"));
        let finally = child_of_kind(syntax, "seh_finally_clause").map(|it| self.braced(it.child_in("body")));
        let parts =
            [self.braced(syntax.child_in("body")), Draft::group(clauses.map(catch)), Draft::missing(), finally.into()];
        Draft::new(Kind::Try, span(syntax), parts)
    }
}
