//! Java's statements.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, field_children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{after_setup, each_loop, flag_if, implicit, in_turn, labelled_part, while_loop};
use crate::{Flags, Kind, Span};

/// The label of every switch expression, so that a `yield` in a loop leaves the switch and not the loop.
const YIELD: &str = "yield";

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        self.sequence(children(parent), Self::statement)
    }
}

impl Lowerer<'_> {
    pub(super) fn statement(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        match syntax.kind() {
            ";" => {}
            "local_variable_declaration" | "field_declaration" => self.variables(syntax, Flags::empty(), into),
            "constant_declaration" => self.variables(syntax, Flags::PUBLIC | Flags::STATIC | Flags::CONSTANT, into),
            _ => into.push(self.single_statement(syntax)),
        }
    }

    fn single_statement(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "expression_statement" => match first_part(syntax) {
                Some(switch) if switch.kind() == "switch_expression" => self.switch(switch),
                expression => self.optional(expression),
            },
            "return_statement" => self.with_operand(Kind::Return, syntax),
            "throw_statement" => self.with_operand(Kind::Throw, syntax),
            "if_statement" => self.if_statement(syntax),
            "while_statement" | "do_statement" | "for_statement" | "enhanced_for_statement" => self.any_loop(syntax),
            "switch_expression" => self.switch(syntax),
            "try_statement" | "try_with_resources_statement" => self.try_statement(syntax),
            "synchronized_statement" => {
                let lock = Draft::group([self.operand(syntax)]);
                Draft::new(Kind::With, at, [lock, self.field(syntax, "body")])
            }
            "assert_statement" => {
                let mut parts = self.expressions(syntax).into_iter();
                Draft::new(Kind::Assert, at, [parts.next().into(), parts.next().into()])
            }
            "break_statement" => self.jump(Kind::Break, syntax),
            "continue_statement" => self.jump(Kind::Continue, syntax),
            "yield_statement" => self.with_operand(Kind::Break, syntax).with_text(YIELD),
            "labeled_statement" => self.labelled(syntax),
            "static_initializer" => self.operand(syntax).with_flags(Flags::STATIC),
            "package_declaration" | "import_declaration" => self.import(syntax),
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration" => self.class(syntax, Flags::empty()),
            "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
                self.method(syntax, Flags::empty())
            }
            _ => self.expression(syntax),
        }
    }

    /// A block, whether or not it is written with braces.
    fn braced(&self, syntax: Option<Syntax<'_>>) -> Draft {
        match syntax {
            Some(block) if block.kind() == "block" => self.block(block),
            Some(statement) => {
                let mut statements = Vec::new();
                self.statement(statement, &mut statements);
                Draft::new(Kind::Block, span(statement), statements)
            }
            None => Draft::new(Kind::Block, Span::default(), []),
        }
    }

    fn if_statement(&self, syntax: Syntax<'_>) -> Draft {
        let otherwise = syntax.child_in("alternative").map(|other| match other.kind() {
            "if_statement" => self.if_statement(other),
            _ => self.braced(Some(other)),
        });
        let then = self.braced(syntax.child_in("consequence"));
        Draft::new(Kind::If, span(syntax), [self.field(syntax, "condition"), then, otherwise.into()])
    }

    fn any_loop(&self, syntax: Syntax<'_>) -> Draft {
        let body = self.braced(syntax.child_in("body"));
        if let Some(name) = syntax.child_in("name") {
            let target = self.declared(name).with_type(self.field_type(syntax, "type"));
            return each_loop(span(syntax), target, self.field(syntax, "value"), body);
        }
        let statements_in = |field| {
            let mut statements = Vec::new();
            field_children(syntax, field).into_iter().for_each(|each| self.statement(each, &mut statements));
            statements
        };
        let step = in_turn(statements_in("update"));
        let repeated = while_loop(span(syntax), self.field(syntax, "condition"), body, step);
        let flags = flag_if(syntax.kind() == "do_statement", Flags::BODY_FIRST);
        after_setup(statements_in("init"), repeated.with_flags(flags))
    }

    fn labelled(&self, syntax: Syntax<'_>) -> Draft {
        let label = first_part(syntax).map_or("", |label| self.text(label));
        let mut block = self.braced(parts(syntax).into_iter().skip(1).last());
        let is_bare = block.children.len() == 1 && block.children[0].span == block.span;
        match block.children.first_mut().filter(|_| is_bare).and_then(labelled_part) {
            Some(part) => {
                part.text = label.into();
                block.children.swap_remove(0)
            }
            None => block.with_text(label),
        }
    }

    pub(super) fn switch_expression(&self, syntax: Syntax<'_>) -> Draft {
        self.switch(syntax).with_text(YIELD).with_flags(Flags::EXHAUSTIVE)
    }

    fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let mut switch = self.with_fields(Kind::Switch, syntax, &["condition"]).with_flags(Flags::BREAKABLE);
        let cases = syntax.child_in("body").map(parts).unwrap_or_default();
        switch.children.extend(cases.into_iter().map(|case| self.case(case)));
        if let Some(last) = switch.children[1..].last_mut() {
            last.flags -= Flags::FALLS_THROUGH;
        }
        switch
    }

    fn case(&self, syntax: Syntax<'_>) -> Draft {
        let is_arrow = syntax.kind() == "switch_rule";
        let (mut patterns, mut guard, mut body, mut is_default) = (Vec::new(), None, Vec::new(), false);
        for child in parts(syntax) {
            match child.kind() {
                "switch_label" => {
                    is_default |= has_token(child, "default");
                    for part in parts(child) {
                        is_default |= self.text(part) == "default";
                        match part.kind() {
                            "guard" => guard = Some(self.expression(part)),
                            _ => patterns.push(self.expression(part)),
                        }
                    }
                }
                "block" if is_arrow => body.extend(self.statements(child)),
                "expression_statement" if is_arrow => {
                    body.push(implicit(Kind::Tail, self.operand(child)));
                }
                _ => self.statement(child, &mut body),
            }
        }
        if is_default {
            patterns.clear();
        }
        let parts = [Draft::group(patterns), guard.into(), Draft::new(Kind::Block, span(syntax), body)];
        Draft::new(Kind::Case, span(syntax), parts).with_flags(flag_if(!is_arrow, Flags::FALLS_THROUGH))
    }

    fn try_statement(&self, syntax: Syntax<'_>) -> Draft {
        let mut body = self.braced(syntax.child_in("body"));
        let clauses = parts(syntax).into_iter().filter(|clause| clause.kind() == "catch_clause");
        let catches = Draft::group(clauses.map(|clause| self.catch(clause)));
        let finally = child_of_kind(syntax, "finally_clause").map(|clause| self.braced(first_part(clause)));
        if let Some(list) = syntax.child_in("resources") {
            let resources = Draft::group(parts(list).into_iter().map(|resource| self.resource(resource)));
            let at = Span { start: span(syntax).start, end: body.span.end.max(span(list).end) };
            let with = Draft::new(Kind::With, at, [resources, body]);
            if catches.children.is_empty() && finally.is_none() {
                return with;
            }
            body = with.inside(Kind::Block);
        }
        Draft::new(Kind::Try, span(syntax), [body, catches, Draft::missing(), finally.into()])
    }

    fn resource(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.child_in("name") {
            Some(_) => self.variable(Kind::Let, syntax, syntax),
            None => self.operand(syntax),
        }
    }

    fn catch(&self, clause: Syntax<'_>) -> Draft {
        let parameter = child_of_kind(clause, "catch_formal_parameter").unwrap_or(clause);
        let types = child_of_kind(parameter, "catch_type").map(parts).unwrap_or_default();
        let types = Draft::group(types.into_iter().map(|each| self.declared_type(Some(each))));
        let target = parameter.child_in("name").map(|name| self.declared(name));
        Draft::new(Kind::Catch, span(clause), [types, target.into(), self.braced(clause.child_in("body"))])
    }
}
