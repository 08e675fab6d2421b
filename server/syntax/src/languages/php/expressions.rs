//! Expressions and the targets of assignments.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::calls::callable;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape};
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{implicit, operation};
use crate::{Flags, Kind};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "variable_name" => self.variable(syntax),
            "name" | "relative_scope" => match self.text(syntax) {
                "parent" => self.name(syntax).with_text("super"),
                "exit" | "die" if !self.source[syntax.end_byte()..].trim_start().starts_with('(') => {
                    self.name(syntax).inside(Kind::Call)
                }
                _ => self.name(syntax),
            },
            "qualified_name" | "relative_name" => self.qualified_name(syntax),
            "member_access_expression"
            | "nullsafe_member_access_expression"
            | "scoped_property_access_expression"
            | "class_constant_access_expression" => self.selection(syntax),
            "function_call_expression"
            | "member_call_expression"
            | "nullsafe_member_call_expression"
            | "scoped_call_expression" => self.with_optional_chain(self.invocation(syntax), "?->"),
            "object_creation_expression" => self.creation(syntax),
            "subscript_expression" => {
                let mut written = self.expressions(syntax).into_iter();
                let (object, index) = (written.next(), written.next());
                Draft::new(
                    Kind::Index,
                    at,
                    [object.into(), index.unwrap_or_else(|| Draft::leaf(Kind::Other, at, "next"))],
                )
            }
            "string" | "encapsed_string" | "heredoc" | "nowdoc" => self.string(syntax),
            "shell_command_expression" => {
                Draft::new(Kind::Call, at, [Draft::leaf(Kind::Name, at, "shell_exec"), self.string(syntax)])
            }
            "integer" | "float" => Draft::leaf(Kind::Number, at, number(self.text(syntax), &[])),
            "boolean" => Draft::leaf(Kind::Bool, at, self.text(syntax).to_ascii_lowercase()),
            "null" => Draft::new(Kind::Null, at, []),
            "array_creation_expression" => self.array(syntax),
            "array_element_initializer" | "pair" => match parts(syntax)[..] {
                [key, value] => Draft::new(Kind::Pair, at, [self.expression(key), self.expression(value)]),
                _ => self.operand(syntax),
            },
            "variadic_unpacking" => self.with_operand(Kind::Spread, syntax),
            "binary_expression" => self.operation(syntax),
            "unary_op_expression" => self.unary(syntax),
            "assignment_expression" | "reference_assignment_expression" => {
                let value = self.field(syntax, "right");
                Draft::new(Kind::Assign, at, [self.field_as(syntax, "left", Self::target), value])
            }
            "augmented_assignment_expression" => {
                let assignment = self.assignment(syntax);
                if assignment.text == "." { assignment.with_text("+") } else { assignment }
            }
            "update_expression" => self.step(syntax, if has_token(syntax, "++") { "+" } else { "-" }),
            "conditional_expression" => match syntax.child_in("body") {
                Some(_) => self.with_fields(Kind::If, syntax, &["condition", "body", "alternative"]),
                None => self.with_fields(Kind::Or, syntax, &["condition", "alternative"]),
            },
            "cast_expression" => self.conversion(syntax),
            "match_expression" => self.selection_by_value(syntax),
            "anonymous_function" | "arrow_function" => self.closure(syntax),
            "throw_expression" => self.with_operand(Kind::Throw, syntax),
            "yield_expression" => {
                let value = self.operand(syntax);
                let is_delegated = syntax.child(0).is_some_and(|word| self.text(word).ends_with("from"));
                Draft::new(Kind::Yield, at, [if is_delegated { value.inside(Kind::Spread) } else { value }])
            }
            "include_expression" | "include_once_expression" | "require_expression" | "require_once_expression" => {
                self.inclusion(syntax)
            }
            "print_intrinsic" | "clone_expression" => self.keyword_call(syntax, self.expressions(syntax)),
            "parenthesized_expression" | "error_suppression_expression" | "by_ref" | "argument" => self.operand(syntax),
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn target(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "variable_name" => {
                let is_outer = self.scope.outer_names.borrow().contains(&self.text(syntax));
                self.variable(syntax).flagged_if(!is_outer, Flags::BINDS | Flags::HOISTED)
            }
            "by_ref" => first_part(syntax).map(|inner| self.target(inner)).into(),
            "list_literal" => {
                let (mut entries, mut key) = (Vec::new(), None);
                for part in parts(syntax) {
                    if part.next_sibling().is_some_and(|next| next.kind() == "=>") {
                        key = Some(self.expression(part));
                        continue;
                    }
                    entries.push(match key.take() {
                        Some(key) => Draft::new(Kind::Pair, key.span.cover(span(part)), [key, self.target(part)]),
                        None => self.target(part),
                    });
                }
                list_or_record(syntax, entries)
            }
            _ => self.expression(syntax),
        }
    }

    fn array(&self, syntax: Syntax<'_>) -> Draft {
        callable(list_or_record(syntax, self.expressions(syntax)))
    }

    fn operation(&self, syntax: Syntax<'_>) -> Draft {
        let operands = [self.field(syntax, "left"), self.field(syntax, "right")];
        match self.field_text(syntax, "operator").to_ascii_lowercase().as_str() {
            "." => operation("+", span(syntax), operands),
            "<>" => operation("!=", span(syntax), operands),
            "|>" => Draft::new(Kind::Call, span(syntax), operands.into_iter().rev()),
            operator => operation(operator, span(syntax), operands),
        }
    }

    /// A cast to a number converts the value, as the function for it does.
    fn conversion(&self, syntax: Syntax<'_>) -> Draft {
        let function = match self.field_text(syntax, "type").to_ascii_lowercase().as_str() {
            "int" | "integer" => "intval",
            "float" | "double" | "real" => "floatval",
            "bool" | "boolean" => "boolval",
            _ => return self.field(syntax, "value"),
        };
        let callee = Draft::leaf(Kind::Name, span(syntax.child_in("type").unwrap_or(syntax)), function);
        Draft::new(Kind::Call, span(syntax), [callee, self.field(syntax, "value")])
    }

    /// `match`. On `true`, its arms are conditions.
    fn selection_by_value(&self, syntax: Syntax<'_>) -> Draft {
        let arms = syntax.child_in("body").map(parts).unwrap_or_default().into_iter().map(|arm| {
            let values = arm.child_in("conditional_expressions").map(|list| self.expressions(list));
            let body = implicit(Kind::Tail, self.field(arm, "return_expression")).inside(Kind::Block);
            Draft::new(Kind::Case, span(arm), [Draft::group(values.unwrap_or_default()), Draft::missing(), body])
        });
        Draft::new(Kind::Switch, span(syntax), std::iter::once(self.subject(syntax)).chain(arms))
            .with_flags(Flags::EXHAUSTIVE)
    }

    pub(super) fn subject(&self, switch: Syntax<'_>) -> Draft {
        Some(self.field(switch, "condition")).filter(|it| it.kind != Kind::Bool || it.text != "true").into()
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        let is_raw = matches!(syntax.kind(), "string" | "nowdoc");
        let holder = if syntax.kind().ends_with("doc") { syntax.child_in("value") } else { Some(syntax) };
        let (mut pieces, mut done) = (Vec::new(), None);
        for part in holder.map(parts).unwrap_or_default() {
            // The line ends of a heredoc lie between its parts.
            let gap = done.map_or("", |done| &self.source[done..part.start_byte()]);
            pieces.extend(gap.contains('\n').then(|| Draft::leaf(Kind::String, span(part), "\n")));
            done = Some(part.end_byte());
            pieces.push(match part.kind() {
                "string_content" | "nowdoc_string" => self.leaf(Kind::String, part),
                "escape_sequence" if is_raw => {
                    Draft::leaf(Kind::String, span(part), self.text(part).get(1..).unwrap_or(""))
                }
                "escape_sequence" => Draft::leaf(Kind::String, span(part), unescape(self.text(part))),
                _ => self.interpolated_value(part),
            });
        }
        Draft::interpolated(span(syntax), pieces)
    }

    /// In a string, `${a}` is `$a`, and `$a[b]` is `$a['b']`.
    fn interpolated_value(&self, syntax: Syntax<'_>) -> Draft {
        match (syntax.kind(), &parts(syntax)[..]) {
            ("dynamic_variable_name", &[name]) if name.kind() == "name" => {
                Draft::leaf(Kind::Name, span(syntax), format!("${}", self.text(name)))
            }
            ("subscript_expression", &[object, key])
                if key.kind() == "name" && !self.source[..syntax.start_byte()].ends_with('{') =>
            {
                Draft::new(Kind::Index, span(syntax), [self.expression(object), self.leaf(Kind::String, key)])
            }
            _ => self.expression(syntax),
        }
    }
}

fn list_or_record(syntax: Syntax<'_>, entries: Vec<Draft>) -> Draft {
    match entries.iter().any(|entry| entry.kind == Kind::Pair) {
        true => Draft::new(Kind::Record, span(syntax), std::iter::once(Draft::missing()).chain(entries)),
        false => Draft::new(Kind::List, span(syntax), entries),
    }
}
