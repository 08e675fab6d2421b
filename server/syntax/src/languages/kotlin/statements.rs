//! Kotlin's statements, most of which are expressions too.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::types::type_in;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, find_child, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, each_loop, operation, while_loop};
use crate::{Flags, Kind, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        let is_file = parent.kind() == "source_file";
        self.sequence(children(parent), |this, syntax, into| match this.construct(syntax) {
            Some(statement) => into.push(statement),
            None => this.declaration(syntax, if is_file { Flags::PUBLIC } else { Flags::empty() }, into),
        })
    }
}

impl Lowerer<'_> {
    /// Lowers what directs control, as it is where its value is not used.
    pub(super) fn construct(&self, syntax: Syntax<'_>) -> Option<Draft> {
        let body = || self.branch(child_of_kind(syntax, "control_structure_body"));
        let head = || self.optional(parts(syntax).into_iter().rfind(|it| it.kind() != "control_structure_body"));
        let repeated = match syntax.kind() {
            "if_expression" => return Some(self.if_expression(syntax)),
            "when_expression" => return Some(self.when(syntax)),
            "try_expression" => return Some(self.try_expression(syntax)),
            "call_expression" => return Some(self.invocation(syntax)),
            "anonymous_initializer" => return Some(self.braces(syntax)),
            "for_statement" => {
                let target = find_child(syntax, |it| it.kind().ends_with("variable_declaration"));
                each_loop(span(syntax), target.map(|it| self.target(it)).into(), head(), body())
            }
            "while_statement" => while_loop(span(syntax), head(), body(), Draft::missing()),
            "do_while_statement" => {
                while_loop(span(syntax), head(), body(), Draft::missing()).with_flags(Flags::BODY_FIRST)
            }
            _ => return None,
        };
        Some(repeated.with_text(self.label(syntax.prev_named_sibling()).unwrap_or_default()))
    }

    pub(super) fn label(&self, syntax: Option<Syntax<'_>>) -> Option<&str> {
        syntax.filter(|it| it.kind() == "label").map(|label| self.text(label).trim_end_matches('@'))
    }

    /// The block between a node's own braces.
    pub(super) fn braces(&self, holder: Syntax<'_>) -> Draft {
        let brace = |kind: &str| holder.children(&mut holder.walk()).find(|it| it.kind() == kind).map(span);
        let at = brace("{").zip(brace("}")).map_or(span(holder), |(open, close)| open.cover(close));
        Draft::new(
            Kind::Block,
            at,
            child_of_kind(holder, "statements").map(|it| self.statements(it)).unwrap_or_default(),
        )
    }

    fn branch(&self, body: Option<Syntax<'_>>) -> Draft {
        match body {
            Some(body) if has_token(body, "{") => self.braces(body),
            Some(body) => self.block(body),
            None => Draft::new(Kind::Block, Span::default(), []),
        }
    }

    fn if_expression(&self, syntax: Syntax<'_>) -> Draft {
        let otherwise = syntax.child_in("alternative").map(|other| match first_part(other) {
            Some(next) if next.kind() == "if_expression" => self.if_expression(next),
            _ => self.branch(Some(other)),
        });
        let then = self.branch(syntax.child_in("consequence"));
        Draft::new(Kind::If, span(syntax), [self.field(syntax, "condition"), then, otherwise.into()])
    }

    fn when(&self, syntax: Syntax<'_>) -> Draft {
        let heading = child_of_kind(syntax, "when_subject");
        let mut subject = self.optional(heading.and_then(|it| parts(it).pop()));
        let mut declaration = None;
        if let Some(target) = heading.and_then(|it| child_of_kind(it, "variable_declaration")).map(|it| self.target(it))
        {
            let name = Draft::leaf(Kind::Name, target.span, target.text.clone());
            declaration =
                Some(Draft::plain_let(target.span.cover(subject.span), target, std::mem::replace(&mut subject, name)));
        }
        let entries = parts(syntax).into_iter().filter(|it| it.kind() == "when_entry");
        let cases: Vec<Draft> = entries.map(|entry| self.case(entry)).collect();
        let switch = Draft::new(Kind::Switch, span(syntax), [subject].into_iter().chain(cases));
        match declaration {
            Some(declaration) => Draft::new(Kind::Block, span(syntax), [declaration, switch]),
            None => switch,
        }
    }

    fn case(&self, entry: Syntax<'_>) -> Draft {
        let pattern = |test: Syntax<'_>| match test.kind() {
            "type_test" if !has_token(test, "!") => {
                call_of(span(test), self.optional(type_in(test)), [Draft::leaf(Kind::Name, span(test), "_")])
            }
            "type_test" | "range_test" => {
                let operator = format!("{}{}", if has_token(test, "!") { "!" } else { "" }, test.kind());
                self.with_operand(Kind::Other, test).with_text(operator)
            }
            _ => self.expression(test),
        };
        let tests = parts(entry).into_iter().filter(|it| it.kind() == "when_condition").filter_map(first_part);
        let guard = child_of_kind(entry, "guard_condition").map(|it| self.operand(it));
        let body = self.branch(child_of_kind(entry, "control_structure_body"));
        Draft::new(Kind::Case, span(entry), [Draft::group(tests.map(pattern)), guard.into(), body])
    }

    fn try_expression(&self, syntax: Syntax<'_>) -> Draft {
        let catch = |clause: Syntax<'_>| {
            let target = child_of_kind(clause, "simple_identifier").map(|name| self.variable_name(name));
            let types = Draft::group([self.declared_type(type_in(clause))]);
            Draft::new(Kind::Catch, span(clause), [types, target.into(), self.braces(clause)])
        };
        let catches = Draft::group(parts(syntax).into_iter().filter(|it| it.kind() == "catch_block").map(catch));
        let finally = child_of_kind(syntax, "finally_block").map(|clause| self.braces(clause));
        Draft::new(Kind::Try, span(syntax), [self.braces(syntax), catches, Draft::missing(), finally.into()])
    }

    /// A `Return` keeps its label until the lambda that it names is lowered.
    pub(super) fn leaving(&self, syntax: Syntax<'_>) -> Draft {
        let label = self.label(first_part(syntax)).unwrap_or_default();
        let value = self.optional(parts(syntax).pop().filter(|last| last.kind() != "label"));
        let leaving = match syntax.child(0).map_or("", |keyword| keyword.kind().trim_end_matches('@')) {
            "throw" => Draft::new(Kind::Throw, span(syntax), [value]),
            "break" => Draft::new(Kind::Break, span(syntax), [value]),
            "continue" => Draft::new(Kind::Continue, span(syntax), []),
            _ => Draft::new(Kind::Return, span(syntax), [value]),
        };
        leaving.with_text(label)
    }

    /// `in`, `is` and their negations.
    pub(super) fn check(&self, syntax: Syntax<'_>) -> Draft {
        let operator = if has_token(syntax, "in") { "in" } else { "instanceof" };
        let test =
            operation(operator, span(syntax), [self.operand(syntax), self.optional(parts(syntax).into_iter().nth(1))]);
        if has_token(syntax, "!") { test.inside(Kind::Not) } else { test }
    }
}
