//! Java's expressions.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape, unquoted};
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, has_token, span};
use crate::recovery::parts;
use crate::{Flags, Kind, Modifiers};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "identifier"
            | "type_identifier"
            | "this"
            | "super"
            | "underscore_pattern"
            | "integral_type"
            | "floating_point_type"
            | "boolean_type"
            | "void_type" => self.name(syntax),
            "method_invocation" => self.invocation(syntax),
            "field_access" => self.member(syntax, "object", "field"),
            "scoped_identifier" => self.member(syntax, "scope", "name"),
            "scoped_type_identifier" | "class_literal" => self.last_word_as_member(syntax),
            "method_reference" => self.last_word_as_member(syntax).with_flags(Flags::PATH),
            "string_literal" | "character_literal" => self.string(syntax),
            "decimal_integer_literal"
            | "hex_integer_literal"
            | "octal_integer_literal"
            | "binary_integer_literal"
            | "decimal_floating_point_literal"
            | "hex_floating_point_literal" => {
                Draft::leaf(Kind::Number, span(syntax), number(self.text(syntax), &["l", "f", "d"]))
            }
            "true" | "false" => self.leaf(Kind::Bool, syntax),
            "null_literal" => Draft::new(Kind::Null, span(syntax), []),
            "binary_expression" => self.binary(syntax),
            "unary_expression" => self.unary(syntax),
            "assignment_expression" => self.assignment(syntax),
            "update_expression" => self.step(syntax, if has_token(syntax, "++") { "+" } else { "-" }),
            "ternary_expression" => self.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"]),
            "array_access" => self.with_fields(Kind::Index, syntax, &["array", "index"]),
            "object_creation_expression" | "explicit_constructor_invocation" => self.creation(syntax),
            "array_creation_expression" => match syntax.child_in("value") {
                Some(elements) => Draft { span: span(syntax), ..self.expression(elements) },
                None => self.other(syntax),
            },
            "array_initializer" | "element_value_array_initializer" => {
                Draft::new(Kind::List, span(syntax), self.expressions(syntax))
            }
            "instanceof_expression" => self.instance_test(syntax),
            "type_pattern" | "record_pattern" | "record_pattern_component" => self.pattern(syntax),
            "lambda_expression" => self.lambda(syntax),
            "switch_expression" => self.switch_expression(syntax),
            "annotation" | "marker_annotation" => self.annotation(syntax),
            "element_value_pair" => {
                let key = syntax.child_in("key").map(|key| self.leaf(Kind::String, key));
                Draft::new(Kind::Pair, span(syntax), [key.into(), self.field(syntax, "value")])
            }
            "block" | "constructor_body" => self.block(syntax),
            "cast_expression" => self.cast(self.field(syntax, "value"), syntax.child_in("type")),
            "parenthesized_expression" | "generic_type" | "pattern" | "guard" | "dimensions_expr" => {
                self.operand(syntax)
            }
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let Some(name) = syntax.child_in("name") else { return self.other(syntax) };
        let callee = match syntax.child_in("object") {
            Some(object) => Draft::new(Kind::Member, span(object).cover(span(name)), [self.expression(object)])
                .with_text(self.text(name))
                .modified_if(syntax.named_child(1).is_some_and(|second| second.kind() == "super"), Modifiers::SUPER),
            None => self.name(name),
        };
        self.applied_to_types(self.call(syntax, callee), syntax.child_in("type_arguments"))
    }

    /// `a.B`, `A.class` or `a::b`.
    fn last_word_as_member(&self, syntax: Syntax<'_>) -> Draft {
        let last = syntax.children(&mut syntax.walk()).last();
        self.with_operand(Kind::Member, syntax).with_text(last.map_or("", |last| self.text(last)))
    }

    /// `new X(…)`, `this(…)` or `super(…)`.
    fn creation(&self, syntax: Syntax<'_>) -> Draft {
        let class = syntax.child_in("type");
        let mut callee = self.optional(class.or_else(|| syntax.child_in("constructor")));
        // In `outer.new Inner()` the class is a member of an object.
        if let Some(outer) = syntax.child(0).filter(|_| has_token(syntax, ".")) {
            let at = span(outer).cover(callee.span);
            callee = Draft::new(Kind::Member, at, [self.expression(outer)]).with_text(callee.text);
        }
        let mut call = self.call(syntax, callee);
        if let Some(class) = class {
            call = self.applied_to_types(call, child_of_kind(class, "type_arguments"));
            call.flags |= Flags::CONSTRUCTS;
            let body = child_of_kind(syntax, "class_body");
            call.children.extend(body.map(|body| self.anonymous_class(body, self.base(class))));
        }
        call
    }

    fn instance_test(&self, syntax: Syntax<'_>) -> Draft {
        let pattern = match (syntax.child_in("pattern"), syntax.child_in("name")) {
            (Some(pattern), _) => self.expression(pattern),
            (None, Some(name)) => {
                let parts =
                    [self.field(syntax, "right"), self.declared(name).with_type(self.field_type(syntax, "right"))];
                Draft { kind: Kind::Call, ..Draft::group(parts) }
            }
            (None, None) => return self.with_fields(Kind::Binary, syntax, &["left", "right"]).with_text("instanceof"),
        };
        Draft::new(Kind::Fits, span(syntax), [pattern, self.field(syntax, "left")])
    }

    /// `T name` and `T(…)` both take a `T` apart, as the target `T(name)` does.
    fn pattern(&self, syntax: Syntax<'_>) -> Draft {
        let mut written = parts(syntax);
        written.retain(|part| part.kind() != "modifiers");
        let [class, inside] = written[..] else { return self.other(syntax) };
        let variable = || self.declared(inside).with_type(self.type_ref(class));
        let parts = match inside.kind() {
            "record_pattern_body" => self.expressions(inside),
            _ if syntax.kind() == "record_pattern_component" => return variable(),
            _ => vec![variable()],
        };
        Draft::new(Kind::Call, span(syntax), std::iter::once(self.expression(class)).chain(parts))
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        let written = self.text(syntax);
        if written.contains("\\{") && syntax.named_child_count() > 0 {
            return self.other(syntax);
        }
        let value: SmolStr = match written.strip_prefix("\"\"\"") {
            Some(block) => unescape(&text_block(block.strip_suffix("\"\"\"").unwrap_or(block))).into(),
            None => unescape(unquoted(written)).into(),
        };
        Draft::leaf(Kind::String, span(syntax), value)
    }
}

/// A text block without its first line, its common indentation and the space at the ends of its lines.
fn text_block(written: &str) -> String {
    let lines: Vec<&str> = written.split('\n').skip(1).collect();
    let indentation = |line: &&str| line.len() - line.trim_ascii_start().len();
    let counted = lines.iter().filter(|line| !line.trim_ascii().is_empty()).chain(lines.last());
    let common = counted.map(indentation).min().unwrap_or(0);
    lines.iter().map(|line| line.get(common..).unwrap_or_default().trim_ascii_end()).collect::<Vec<_>>().join("\n")
}
