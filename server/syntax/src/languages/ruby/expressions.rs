//! Expressions and the targets of assignments.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::statements::valued;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::number;
use crate::lowerer::Expressions;
use crate::lowering::span;
use crate::pattern::Hole;
use crate::recovery::first_part;
use crate::shapes::{call_of, operation};
use crate::{Flags, Kind};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "identifier" => self.identifier(syntax),
            "constant" | "self" | "global_variable" | "file" | "line" | "encoding" => self.name(syntax),
            "instance_variable" | "class_variable" => {
                Draft::leaf(Kind::Name, at, "self").inside(Kind::Member).with_text(self.text(syntax))
            }
            "scope_resolution" => match syntax.child_in("scope") {
                Some(_) => self.member(syntax, "scope", "name").with_flags(Flags::PATH),
                None => Draft::leaf(Kind::Name, at, self.field_text(syntax, "name")),
            },
            "call" => self.with_optional_chain(self.invocation(syntax), "&."),
            "super" => self.call_of_super(syntax, None),
            "yield" => self.call_of_block(syntax),
            "element_reference" => self.index(syntax),
            "simple_symbol" | "hash_key_symbol" => {
                Draft::leaf(Kind::String, at, self.symbol(syntax).unwrap_or_default())
            }
            "character" => Draft::leaf(Kind::String, at, self.text(syntax).get(1..).unwrap_or_default()),
            "string" | "chained_string" | "delimited_symbol" | "bare_string" | "bare_symbol" => self.string(syntax),
            "heredoc_beginning" => self.heredoc(syntax),
            "regex" => self.string(syntax).inside(Kind::Other).with_text("regex"),
            "subshell" => Draft::new(Kind::Call, at, [Draft::leaf(Kind::Name, at, "`"), self.string(syntax)]),
            "integer" | "float" | "rational" | "complex" => {
                Draft::leaf(Kind::Number, at, number(self.text(syntax), &[]))
            }
            "true" | "false" => self.leaf(Kind::Bool, syntax),
            "nil" => Draft::new(Kind::Null, at, []),
            "array" | "string_array" | "symbol_array" | "right_assignment_list" => {
                Draft::new(Kind::List, at, with_pairs_in_a_record(self.expressions(syntax)))
            }
            "hash" => Draft::new(Kind::Record, at, std::iter::once(Draft::missing()).chain(self.expressions(syntax))),
            "pair" => {
                let value = syntax
                    .child_in("value")
                    .map_or_else(|| self.field_as(syntax, "key", Self::identifier), |it| self.expression(it));
                Draft::new(Kind::Pair, at, [self.field(syntax, "key"), value])
            }
            "splat_argument" | "hash_splat_argument" | "forward_argument" => {
                let unnamed = || Draft::leaf(Kind::Name, at, self.text(syntax));
                Draft::new(Kind::Spread, at, [first_part(syntax).map_or_else(unnamed, |value| self.expression(value))])
            }
            "block_argument" => self.block_argument(syntax),
            "binary" => self.operation(syntax),
            "unary" if self.field_text(syntax, "operator") == "defined?" => {
                Draft::new(Kind::Other, at, [Draft::leaf(Kind::String, at, self.field_text(syntax, "operand"))])
                    .with_text("defined")
            }
            "unary" => self.unary(syntax),
            "range" => {
                self.with_fields(Kind::Binary, syntax, &["begin", "end"]).with_text(self.field_text(syntax, "operator"))
            }
            "conditional" => self.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"]),
            "assignment" | "operator_assignment" => self.assignment_or_constant(syntax),
            "test_pattern" | "match_pattern" => {
                let value = self.field(syntax, "value");
                let kind = if syntax.kind() == "test_pattern" { Kind::Fits } else { Kind::Assign };
                Draft::new(kind, at, [self.field_as(syntax, "pattern", Self::pattern), value])
            }
            "parenthesized_statements" => self.parenthesized(syntax),
            "return" | "next" | "break" | "redo" => self.leave(syntax),
            // It does not go on, and in the end the error is raised or is gone.
            "retry" => Draft::new(Kind::Throw, at, [Draft::missing()]).with_flags(Flags::IMPLICIT),
            "lambda" => self.lambda(syntax),
            "method" | "singleton_method" => self.method(syntax, &Default::default()),
            "class" | "module" => self.class(syntax),
            _ => self.control(syntax).map_or_else(|| self.other(syntax), valued),
        }
    }
}

impl Lowerer<'_> {
    /// A variable that is assigned. It is a new one unless an enclosing scope has it.
    pub(super) fn local(&self, syntax: Syntax<'_>) -> Draft {
        let is_new = !self.is_local(self.text(syntax));
        self.declare(self.text(syntax));
        let is_own = is_new || self.scope.block.is_none();
        self.name(syntax).flagged_if(is_own, Flags::BINDS | Flags::HOISTED)
    }

    pub(super) fn target(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "identifier" => self.local(syntax),
            "left_assignment_list" | "destructured_left_assignment" => {
                Draft::new(Kind::List, span(syntax), self.each(syntax, Self::target))
            }
            "rest_assignment" => {
                Draft::new(Kind::Spread, span(syntax), [first_part(syntax).map(|it| self.target(it)).into()])
            }
            "call" => self.member(syntax, "receiver", "method"),
            _ => self.expression(syntax),
        }
    }

    fn assignment_or_constant(&self, syntax: Syntax<'_>) -> Draft {
        let (target, value) = (self.field_as(syntax, "left", Self::target), self.field(syntax, "right"));
        let is_constant = syntax.child_in("left").is_some_and(|left| left.kind() == "constant");
        if is_constant && Hole::named(&target.text).is_none() {
            let constant = Draft::plain_let(span(syntax), target.with_flags(Flags::BINDS), value);
            return constant
                .with_flags(Flags::PUBLIC | Flags::CONSTANT)
                .flagged_if(self.scope.is_static, Flags::STATIC);
        }
        let operator = self.field_text(syntax, "operator");
        Draft::new(Kind::Assign, span(syntax), [target, value])
            .with_text(operator.strip_suffix('=').unwrap_or(operator))
    }

    fn operation(&self, syntax: Syntax<'_>) -> Draft {
        let (at, [left, right]) = (span(syntax), [self.field(syntax, "left"), self.field(syntax, "right")]);
        match self.field_text(syntax, "operator") {
            "<<" => {
                let end = syntax.child_in("operator").map_or(at.end, |operator| span(operator).end);
                let method = Draft::new(Kind::Member, crate::Span { end, ..at }, [left]).with_text("<<");
                Draft::new(Kind::Call, at, [method, right])
            }
            // The space before an argument, which is respelled.
            " " if left.kind == Kind::Call => call_of(at, left.children.into_iter().next().into(), vec![right]),
            // It asks whether a value belongs to a class, a range or a pattern.
            "===" => Draft::new(Kind::Binary, at, [left, right]).with_text("==="),
            "!~" => operation("=~", at, [left, right]).inside(Kind::Not),
            operator => self.comparing_matcher(operation(operator, at, [left, right])),
        }
    }

    fn index(&self, syntax: Syntax<'_>) -> Draft {
        let mut operands = self.expressions(syntax).into_iter();
        let (object, mut keys) = (operands.next(), Vec::from_iter(operands));
        let key = if keys.len() == 1 { keys.pop().into() } else { Draft { kind: Kind::List, ..Draft::group(keys) } };
        Draft::new(Kind::Index, span(syntax), [object.into(), key])
    }
}

/// In `[a, b: 1]`, the last element is a hash.
pub(super) fn with_pairs_in_a_record(mut values: Vec<Draft>) -> Vec<Draft> {
    if let Some(first) = values.iter().position(|value| value.kind == Kind::Pair) {
        let mut record = Draft { kind: Kind::Record, ..Draft::group(values.split_off(first)) };
        record.children.insert(0, Draft::missing());
        values.push(record);
    }
    values
}
