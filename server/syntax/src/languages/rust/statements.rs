//! Rust's statements, and the expressions that steer control.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::attributes::{attributes_of, bare_span, covering, in_group};
use super::declarations::Place;
use super::imports::import_included;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{each_loop, implicit, variable, while_loop};
use crate::{Flags, Kind, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        self.items(parent, Place::Free)
    }
}

impl Lowerer<'_> {
    /// The statements or items in a block, each with the attributes that precede it.
    pub(super) fn items(&self, parent: Syntax<'_>, place: Place) -> Vec<Draft> {
        let mut attributes = Vec::new();
        let mut statements = self.sequence(children(parent), |this, child, into| match child.kind() {
            "attributes" => attributes.extend(in_group(child)),
            _ => this.statement(child, &mut attributes, place, into),
        });
        statements.extend(self.decorators(&attributes).children);
        import_included(&mut statements);
        statements
    }

    /// Lowers a statement together with its attributes, which it takes.
    fn statement<'t>(&self, syntax: Syntax<'t>, attributes: &mut Vec<Syntax<'t>>, place: Place, into: &mut Vec<Draft>) {
        if self.has_preamble(syntax) {
            attributes.extend(attributes_of(syntax));
        }
        if syntax.kind() == "macro_definition" {
            into.extend(self.macro_rules(syntax, attributes, place));
        } else if let Some(declaration) = self.declaration(syntax, attributes, place) {
            into.push(declaration);
        } else {
            into.extend(self.decorators(attributes).children);
            match syntax.kind() {
                "empty_statement" | "label" | "shebang" => {}
                "expression_statement" => into.push(self.operand(syntax)),
                "inner_attribute_item" => into.push(self.decorator(syntax)),
                "use_declaration" | "extern_crate_declaration" | "mod_item" => self.imports(syntax, into),
                "foreign_mod_item" => {
                    into.extend(syntax.child_in("body").map(|body| self.statements(body)).unwrap_or_default());
                }
                _ => into.push(self.expression(syntax)),
            }
        }
        attributes.clear();
    }

    pub(super) fn let_declaration(&self, syntax: Syntax<'_>, attributes: &[Syntax<'_>]) -> Draft {
        let (pattern, value) = (syntax.child_in("pattern"), self.field(syntax, "value"));
        if let Some(otherwise) = syntax.child_in("alternative") {
            let test = fits(self.field_as(syntax, "pattern", Self::pattern), value).inside(Kind::Not);
            return Draft::new(Kind::If, bare_span(syntax), [test, self.expression(otherwise), Draft::missing()]);
        }
        let declared_type = self.declared_type(syntax.child_in("type"));
        let mut declaration =
            variable(Kind::Let, covering(attributes, syntax), self.target(pattern), declared_type, value);
        declaration.children[0] = self.decorators(attributes);
        declaration
    }

    pub(super) fn control(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "block" => self.valued_block(syntax, Kind::Tail),
            "if_expression" => self.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"]),
            "let_condition" => {
                Draft { span: at, ..fits(self.field_as(syntax, "pattern", Self::pattern), self.field(syntax, "value")) }
            }
            "let_chain" => all_of(self.expressions(syntax)),
            "match_expression" => self.match_expression(syntax),
            "loop_expression" | "while_expression" | "for_expression" => self.any_loop(syntax),
            "return_expression" => self.with_operand(Kind::Return, syntax),
            "yield_expression" => self.with_operand(Kind::Yield, syntax),
            "break_expression" => {
                let value = parts(syntax).into_iter().find(|part| part.kind() != "label");
                Draft::new(Kind::Break, at, [self.optional(value)]).with_text(self.label(syntax))
            }
            "continue_expression" => self.jump(Kind::Continue, syntax),
            _ => self.other(syntax),
        }
    }

    fn label(&self, syntax: Syntax<'_>) -> &str {
        first_part(syntax).filter(|first| first.kind() == "label").map_or("", |label| self.text(label))
    }

    /// A block whose final expression, if it has one, is put in a `Tail` or a `Return`.
    pub(super) fn valued_block(&self, syntax: Syntax<'_>, ending: Kind) -> Draft {
        let mut block = self.block(syntax).with_text(self.label(syntax));
        let is_open = |last: &Syntax<'_>| match last.kind() {
            "expression_statement" => !has_token(*last, ";"),
            "macro_invocation_item" => true,
            "empty_statement" | "let_declaration" | "use_declaration" | "macro_definition" | "label" => false,
            kind => !kind.ends_with("_item") && !kind.ends_with("_declaration"),
        };
        if let Some(last) = parts(syntax).pop().filter(is_open) {
            let is_last = |statement: &mut Draft| span(last).contains(statement.span) && statement.text != "ERROR";
            let value = block.children.pop_if(is_last);
            block.children.extend(value.map(|value| as_ending(ending, value)));
        }
        block
    }

    fn any_loop(&self, syntax: Syntax<'_>) -> Draft {
        let body = self.field_as(syntax, "body", Self::block);
        let repeated = match syntax.child_in("pattern") {
            pattern @ Some(_) => each_loop(span(syntax), self.target(pattern), self.field(syntax, "value"), body),
            None => while_loop(span(syntax), self.field(syntax, "condition"), body, Draft::missing()),
        };
        repeated.with_text(self.label(syntax))
    }

    fn match_expression(&self, syntax: Syntax<'_>) -> Draft {
        let mut switch = self.with_fields(Kind::Switch, syntax, &["value"]).with_flags(Flags::EXHAUSTIVE);
        let arms = child_of_kind(syntax, "match_block").map(parts).unwrap_or_default();
        for arm in arms.into_iter().filter(|arm| arm.kind() != "inner_attribute_item") {
            let (mut patterns, guard) = self.arm_pattern(arm);
            if patterns.iter().any(|pattern| pattern.kind == Kind::Name && pattern.text == "_") {
                patterns.clear();
            }
            let guard = if guard.kind == Kind::Missing { self.build_condition(arm) } else { guard };
            let body = self.as_block(arm.child_in("value").unwrap_or(arm), Kind::Tail);
            switch.children.push(Draft::new(Kind::Case, span(arm), [Draft::group(patterns), guard, body]));
        }
        switch
    }

    /// The `cfg(…)` of an arm that only some builds have.
    fn build_condition(&self, arm: Syntax<'_>) -> Draft {
        let mut marks = super::attributes::attributes_of(arm).filter_map(|it| self.decorator(it).children.pop());
        marks.find(|it| it.kind == Kind::Call && it.children[0].text == "cfg").into()
    }

    /// The body of an arm or a closure, whether or not it is written with braces.
    pub(super) fn as_block(&self, body: Syntax<'_>, ending: Kind) -> Draft {
        match body.kind() {
            "block" => self.valued_block(body, ending),
            _ => Draft::new(Kind::Block, span(body), [as_ending(ending, self.expression(body))]),
        }
    }
}

/// Marks an expression as its block's value, unless it cannot have one.
fn as_ending(ending: Kind, expression: Draft) -> Draft {
    let is_missing =
        |position: usize| expression.children.get(position).is_none_or(|child| child.kind == Kind::Missing);
    let has_value = match expression.kind {
        Kind::Return | Kind::Break | Kind::Continue | Kind::Assign => false,
        Kind::If => !is_missing(2),
        Kind::Loop => is_missing(1) && is_missing(2),
        _ => true,
    };
    if has_value { implicit(ending, expression) } else { expression }
}

pub(super) fn fits(pattern: Draft, value: Draft) -> Draft {
    Draft { kind: Kind::Fits, ..joined(pattern, value) }
}

/// Joins conditions from the left, as `&&` does.
pub(super) fn all_of(mut conditions: Vec<Draft>) -> Draft {
    // The grammar keeps a chain of any length flat, and the result must not be deeper than code may be.
    const LONGEST_CHAIN: usize = 64;
    let and = |left, right| Draft { kind: Kind::And, ..joined(left, right) };
    if conditions.len() > LONGEST_CHAIN {
        let second_half = conditions.split_off(conditions.len() / 2);
        return and(all_of(conditions), all_of(second_half));
    }
    conditions.into_iter().reduce(and).into()
}

fn joined(left: Draft, right: Draft) -> Draft {
    let present = [&left, &right].into_iter().filter(|side| side.kind != Kind::Missing);
    let at = present.map(|side| side.span).reduce(Span::cover).unwrap_or_default();
    Draft::new(Kind::Group, at, [left, right])
}
