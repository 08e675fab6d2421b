//! C#'s statements.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, field_children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{after_setup, block_of, each_loop, held_to_the_end, in_turn, while_loop};
use crate::{Flags, Kind, Language, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        let written = children(parent);
        let is_resource = |it: &&Syntax<'_>| it.kind() == "local_declaration_statement" && has_token(**it, "using");
        let resources: Vec<Span> = written.iter().filter(is_resource).map(|it| span(*it)).collect();
        let statements = self.sequence(written, Self::statement);
        held_to_the_end(self.scope.0.mark(Language::CSharp, self.source, span(parent), statements), &resources)
    }
}

impl Lowerer<'_> {
    pub(super) fn statement(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let at = span(syntax);
        let lowered = match syntax.kind() {
            "empty_statement" | "extern_alias_directive" | "shebang_directive" => return,
            "local_declaration_statement" | "variable_declaration" => {
                return self.variables(syntax, Flags::empty(), into);
            }
            "namespace_declaration" | "file_scoped_namespace_declaration" => return self.namespace(syntax, "", into),
            "global_statement" => return parts(syntax).into_iter().for_each(|each| self.statement(each, into)),
            "global_attribute" => return into.extend(self.attributes(syntax)),
            "labeled_statement" => {
                into.extend(first_part(syntax).map(|label| self.leaf(Kind::Label, label)));
                return parts(syntax).into_iter().skip(1).for_each(|each| self.statement(each, into));
            }
            "using_directive" => self.import(syntax),
            "expression_statement" | "checked_statement" | "unsafe_statement" => self.operand(syntax),
            "return_statement" => self.with_operand(Kind::Return, syntax),
            "throw_statement" => self.with_operand(Kind::Throw, syntax),
            "yield_statement" => {
                self.with_operand(if has_token(syntax, "break") { Kind::Return } else { Kind::Yield }, syntax)
            }
            "break_statement" => self.jump(Kind::Break, syntax),
            "continue_statement" => self.jump(Kind::Continue, syntax),
            "goto_statement" => Draft::leaf(Kind::Goto, at, self.case_label(syntax)),
            "if_statement" => self.if_statement(syntax),
            "while_statement" | "do_statement" | "for_statement" => self.conditional_loop(syntax),
            "foreach_statement" => {
                let target = match syntax.child_in("left") {
                    Some(name) if name.kind() == "identifier" => {
                        self.declared(name).with_type(self.field_type(syntax, "type"))
                    }
                    other => self.optional(other),
                };
                each_loop(at, target, self.field(syntax, "right"), self.braced(syntax.child_in("body")))
            }
            "switch_statement" => self.switch(syntax),
            "try_statement" => self.try_statement(syntax),
            "using_statement" | "lock_statement" | "fixed_statement" => {
                let mut resources = Vec::new();
                first_part(syntax).into_iter().for_each(|each| self.statement(each, &mut resources));
                Draft::new(Kind::With, at, [Draft::group(resources), self.braced(parts(syntax).into_iter().nth(1))])
            }
            _ => return self.declaration(syntax, Flags::empty(), into),
        };
        into.push(lowered);
    }

    fn braced(&self, syntax: Option<Syntax<'_>>) -> Draft {
        let mut statements = Vec::new();
        syntax.into_iter().for_each(|each| self.statement(each, &mut statements));
        block_of(syntax.map(span).unwrap_or_default(), statements)
    }

    fn if_statement(&self, syntax: Syntax<'_>) -> Draft {
        let otherwise = syntax.child_in("alternative").map(|other| match other.kind() {
            "if_statement" => self.if_statement(other),
            _ => self.braced(Some(other)),
        });
        let then = self.braced(syntax.child_in("consequence"));
        Draft::new(Kind::If, span(syntax), [self.field(syntax, "condition"), then, otherwise.into()])
    }

    fn conditional_loop(&self, syntax: Syntax<'_>) -> Draft {
        let statements_in = |field| {
            let mut statements = Vec::new();
            field_children(syntax, field).into_iter().for_each(|each| self.statement(each, &mut statements));
            statements
        };
        let (condition, body) = (self.field(syntax, "condition"), self.braced(syntax.child_in("body")));
        let repeated = while_loop(span(syntax), condition, body, in_turn(statements_in("update")));
        after_setup(
            statements_in("initializer"),
            repeated.flagged_if(syntax.kind() == "do_statement", Flags::BODY_FIRST),
        )
    }

    /// The label that a `goto` names, or that a section of a switch has.
    fn case_label(&self, syntax: Syntax<'_>) -> &str {
        if has_token(syntax, "default") { "default" } else { first_part(syntax).map_or("", |label| self.text(label)) }
    }

    fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let subject = self.field(syntax, "value");
        let has_jumps = ["goto case", "goto default"].iter().any(|jump| self.text(syntax).contains(jump));
        let lower = |section: Syntax<'_>| {
            let mut inside = parts(section).into_iter().peekable();
            let pattern = inside.next_if(|_| has_token(section, "case"));
            let guard = inside.next_if(|part| part.kind() == "when_clause");
            let mut body = self.sequence(inside, Self::statement);
            let is_empty = body.is_empty();
            if has_jumps {
                let start = Span { end: span(section).start, ..span(section) };
                body.insert(0, Draft::leaf(Kind::Label, start, self.case_label(section)));
            }
            let body = self.scope.0.mark(Language::CSharp, self.source, span(section), body);
            let body = Draft::new(Kind::Block, span(section), body);
            self.case(span(section), &subject, pattern, guard, body).flagged_if(is_empty, Flags::FALLS_THROUGH)
        };
        let cases: Vec<Draft> = syntax.child_in("body").into_iter().flat_map(parts).map(lower).collect();
        Draft::new(Kind::Switch, span(syntax), [subject].into_iter().chain(cases)).with_flags(Flags::BREAKABLE)
    }

    fn try_statement(&self, syntax: Syntax<'_>) -> Draft {
        let clauses = parts(syntax).into_iter().filter(|clause| clause.kind() == "catch_clause");
        let catches = Draft::group(clauses.map(|clause| self.catch(clause)));
        let finally = child_of_kind(syntax, "finally_clause").map(|clause| self.braced(first_part(clause)));
        Draft::new(
            Kind::Try,
            span(syntax),
            [self.braced(syntax.child_in("body")), catches, Draft::missing(), finally.into()],
        )
    }

    /// A handler throws again what its filter refuses.
    fn catch(&self, clause: Syntax<'_>) -> Draft {
        let caught = child_of_kind(clause, "catch_declaration");
        let types = Draft::group(caught.map(|it| self.declared_type(it.child_in("type"))));
        let target = caught.and_then(|it| it.child_in("name")).map(|name| self.declared(name));
        let mut body = self.braced(clause.child_in("body"));
        if let Some(filter) = child_of_kind(clause, "catch_filter_clause").map(|it| self.expression(it))
            && filter.kind != Kind::Bool
        {
            let again = Draft::new(Kind::Throw, filter.span, [Draft::missing()]).inside(Kind::Block);
            body.span = body.span.cover(filter.span);
            let refusal = Draft::new(Kind::If, filter.span, [filter.inside(Kind::Not), again, Draft::missing()]);
            body.children.insert(0, refusal.with_flags(Flags::IMPLICIT));
        }
        Draft::new(Kind::Catch, span(clause), [types, target.into(), body])
    }
}
