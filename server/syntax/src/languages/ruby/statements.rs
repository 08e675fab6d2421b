//! Sequences of statements and control flow.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::results::mark_result;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{children, field_children, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{each_loop, while_loop};
use crate::{Flags, Kind, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        let is_clause = |child: &Syntax<'_>| !parent.is_error() && matches!(child.kind(), "rescue" | "else" | "ensure");
        let (clauses, plain): (Vec<_>, Vec<_>) = children(parent).into_iter().partition(is_clause);
        self.declare_helpers(&plain);
        let statements = self.sequence(plain, Self::statement);
        if clauses.is_empty() { statements } else { vec![self.attempt(parent, statements, &clauses)] }
    }
}

impl Lowerer<'_> {
    pub(super) fn statement(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        if matches!(syntax.kind(), "empty_statement" | "uninterpreted") || self.helper(syntax, into) {
            return;
        }
        let outer = self.scope.has_returning_block.take();
        let statement = self.control(syntax).unwrap_or_else(|| self.expression(syntax).into_branch(|_| false));
        let statement = self.after_response(statement);
        match self.scope.has_returning_block.replace(outer) {
            true => self.with_return_from_block(statement, into),
            false if statement.kind == Kind::Block => into.extend(statement.children),
            false => into.push(statement),
        }
    }

    /// Lowers a construct that has a value only where one is asked of it. `None` for any other.
    pub(super) fn control(&self, syntax: Syntax<'_>) -> Option<Draft> {
        Some(match syntax.kind() {
            "if" | "elsif" | "unless" | "if_modifier" | "unless_modifier" => self.branches(syntax),
            "while" | "until" | "while_modifier" | "until_modifier" | "for" => self.repetition(syntax),
            "case" | "case_match" => self.switch(syntax),
            "begin" | "begin_block" | "end_block" => self.block(syntax),
            "rescue_modifier" => {
                let (body, handler) = (self.body(syntax.child_in("body")), self.body(syntax.child_in("handler")));
                let at = Span { start: body.span.end.min(handler.span.start), ..span(syntax) };
                let start = at.end - self.source[at.range()].trim_start().len() as u32;
                let catch =
                    Draft::new(Kind::Catch, Span { start, ..at }, [Draft::group([]), Draft::missing(), handler]);
                Draft::new(Kind::Try, span(syntax), [body, Draft::group([catch]), Draft::missing(), Draft::missing()])
            }
            _ => return None,
        })
    }

    /// The value of some statements in parentheses, or in an interpolation.
    pub(super) fn parenthesized(&self, syntax: Syntax<'_>) -> Draft {
        match parts(syntax)[..] {
            [only] => self.expression(only),
            _ => valued(self.block(syntax)),
        }
    }

    /// A `Block` of a clause's statements, or of one statement.
    pub(super) fn body(&self, syntax: Option<Syntax<'_>>) -> Draft {
        match syntax {
            Some(list)
                if matches!(list.kind(), "then" | "else" | "do" | "ensure" | "body_statement" | "block_body") =>
            {
                self.block(list)
            }
            Some(only) => Draft::new(Kind::Block, span(only), self.sequence([only], Self::statement)),
            None => Draft::new(Kind::Block, Span::default(), []),
        }
    }

    fn condition(&self, syntax: Syntax<'_>) -> Draft {
        let condition = self.field(syntax, "condition");
        if syntax.kind().starts_with("un") { condition.inside(Kind::Not) } else { condition }
    }

    fn branches(&self, syntax: Syntax<'_>) -> Draft {
        // The code before a modifier comes first in the text, and so may declare what the condition uses.
        let before = syntax.child_in("body").map(|body| self.body(Some(body)));
        let condition = self.condition(syntax);
        let then = before.unwrap_or_else(|| self.body(syntax.child_in("consequence")));
        let otherwise = syntax.child_in("alternative");
        let otherwise = otherwise.map(|it| if it.kind() == "elsif" { self.branches(it) } else { self.body(Some(it)) });
        Draft::new(Kind::If, span(syntax), [condition, then, otherwise.into()])
    }

    fn repetition(&self, syntax: Syntax<'_>) -> Draft {
        let (target, condition) = (self.field_as(syntax, "pattern", Self::target), self.condition(syntax));
        self.scope.loops.update(|open| open + 1);
        let body = self.body(syntax.child_in("body"));
        self.scope.loops.update(|open| open - 1);
        if let Some(items) = syntax.child_in("value") {
            return each_loop(span(syntax), target, self.operand(items), body);
        }
        let is_body_first = syntax.child_in("body").is_some_and(|body| body.kind() == "begin");
        while_loop(span(syntax), condition, body, Draft::missing()).flagged_if(is_body_first, Flags::BODY_FIRST)
    }

    fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let subject = self.field(syntax, "value");
        let cases = parts(syntax).into_iter().filter(|part| matches!(part.kind(), "when" | "in_clause" | "else"));
        let cases: Vec<Draft> = cases.map(|case| self.case(case)).collect();
        let has_default = cases.last().is_some_and(|last| last.children[0].children.is_empty());
        Draft::new(Kind::Switch, span(syntax), std::iter::once(subject).chain(cases))
            .flagged_if(has_default || syntax.kind() == "case_match", Flags::EXHAUSTIVE)
    }

    fn case(&self, syntax: Syntax<'_>) -> Draft {
        let pattern = |it: Syntax<'_>| if it.kind() == "pattern" { self.operand(it) } else { self.pattern(it) };
        let patterns = Draft::group(field_children(syntax, "pattern").into_iter().map(pattern));
        let guard = syntax.child_in("guard").map(|guard| self.condition(guard));
        let body = self.body(if syntax.kind() == "else" { Some(syntax) } else { syntax.child_in("body") });
        Draft::new(Kind::Case, span(syntax), [patterns, guard.into(), body])
    }

    /// What follows `in`. Each name in it takes a part of the value.
    pub(super) fn pattern(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "identifier" => self.target(syntax),
            "keyword_pattern" => {
                let value = syntax
                    .child_in("value")
                    .map_or_else(|| self.field_as(syntax, "key", Self::local), |it| self.pattern(it));
                Draft::new(Kind::Pair, span(syntax), [self.field(syntax, "key"), value])
            }
            "variable_reference_pattern" | "expression_reference_pattern" => self.operand(syntax),
            kind if kind.ends_with("_pattern") || kind.ends_with("splat_parameter") => {
                Draft::new(Kind::List, span(syntax), self.each(syntax, Self::pattern))
            }
            _ => self.expression(syntax),
        }
    }

    fn attempt(&self, whole: Syntax<'_>, statements: Vec<Draft>, clauses: &[Syntax<'_>]) -> Draft {
        let body = Draft { kind: Kind::Block, ..Draft::group(statements) };
        let catches = Draft::group(clauses.iter().filter(|it| it.kind() == "rescue").map(|it| self.catch(*it)));
        let [otherwise, finally] =
            ["else", "ensure"].map(|kind| clauses.iter().find(|it| it.kind() == kind).map(|it| self.block(*it)));
        Draft::new(Kind::Try, span(whole), [body, catches, otherwise.into(), finally.into()])
    }

    fn catch(&self, clause: Syntax<'_>) -> Draft {
        let types = clause.child_in("exceptions").map(parts).unwrap_or_default();
        let types = Draft::group(types.into_iter().map(|each| self.computed_type(each)));
        let target = clause.child_in("variable").and_then(first_part).map(|variable| match variable.kind() {
            "identifier" => self.parameter_name(variable),
            _ => self.target(variable),
        });
        Draft::new(Kind::Catch, span(clause), [types, target.into(), self.body(clause.child_in("body"))])
    }
}

/// A statement whose value is used.
pub(super) fn valued(mut statement: Draft) -> Draft {
    mark_result(&mut statement, Kind::Tail);
    statement
}
