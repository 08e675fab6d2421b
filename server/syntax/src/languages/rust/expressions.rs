//! Rust's expressions.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::attributes::{bare_span, is_group};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape, unquoted};
use crate::lowerer::{Expressions, indirection};
use crate::lowering::{child_of_kind, span};
use crate::recovery::parts;
use crate::{Flags, Kind, Span};

const NUMBER_SUFFIXES: [&str; 14] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32", "f64"];

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let mut draft = self.bare_expression(syntax);
        if self.has_preamble(syntax) && draft.span.start == span(syntax).start {
            draft.span.start = bare_span(syntax).start;
        }
        draft
    }
}

impl Lowerer<'_> {
    /// Whether a node starts with an attribute or with documentation.
    pub(super) fn has_preamble(&self, syntax: Syntax<'_>) -> bool {
        self.text(syntax).starts_with(['#', '/'])
    }

    fn bare_expression(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "identifier" | "type_identifier" | "field_identifier" | "primitive_type" | "self" | "crate" | "super"
            | "metavariable" | "_" => self.identifier(syntax),
            "field_expression" => self.member(syntax, "value", "field"),
            "scoped_identifier" | "scoped_type_identifier" => self.path(syntax),
            "call_expression" => self.call_expression(syntax),
            "macro_invocation" => self.macro_invocation(syntax),
            "string_literal" | "raw_string_literal" | "char_literal" => self.string(syntax),
            "integer_literal" | "float_literal" => {
                Draft::leaf(Kind::Number, span(syntax), number(self.text(syntax), &NUMBER_SUFFIXES))
            }
            "boolean_literal" => self.leaf(Kind::Bool, syntax),
            "binary_expression" => self.binary(syntax),
            "unary_expression" | "negative_literal" => self.unary(syntax),
            "assignment_expression" | "compound_assignment_expr" => self.assignment(syntax),
            "try_expression" => self.with_operand(Kind::Propagate, syntax),
            "await_expression" => self.with_operand(Kind::Await, syntax),
            "index_expression" => Draft::new(Kind::Index, span(syntax), self.expressions(syntax)),
            "array_expression" | "tuple_expression" | "unit_expression" => {
                Draft::new(Kind::List, span(syntax), self.elements(syntax))
            }
            "struct_expression" => self.record(syntax),
            "range_expression" | "range_pattern" => self.range(syntax),
            "attribute_item" => self.decorator(syntax),
            "closure_expression" => self.closure(syntax),
            "async_block" => self.async_block(syntax),
            "reference_expression" => self.field(syntax, "value").with_modifiers(indirection(syntax)),
            "type_cast_expression" => self.cast(self.field(syntax, "value"), syntax.child_in("type")),
            "reference_type" => self.field(syntax, "type"),
            "expression_with_attribute" | "block_expression_with_attribute" => self.field(syntax, "expression"),
            "macro_invocation_item" => self.field(syntax, "invocation"),
            "const_block" => self.field(syntax, "body"),
            "parenthesized_expression"
            | "generic_function"
            | "generic_type"
            | "generic_type_with_turbofish"
            | "bracketed_type"
            | "qualified_type"
            | "else_clause" => self.operand(syntax),
            _ => self.control(syntax),
        }
    }

    fn identifier(&self, syntax: Syntax<'_>) -> Draft {
        match self.text(syntax) {
            "$crate" => Draft::leaf(Kind::Name, span(syntax), "crate"),
            "None" => Draft::new(Kind::Null, span(syntax), []),
            name => Draft::leaf(Kind::Name, span(syntax), name),
        }
    }

    fn path(&self, syntax: Syntax<'_>) -> Draft {
        let Some(scope) = syntax.child_in("path") else { return self.field(syntax, "name") };
        let mut scope = self.expression(scope);
        // Resolution starts at the file's module, which is the parent of an inline one.
        if scope.kind == Kind::Name && scope.text == "super" && self.scope.modules.len() == 1 {
            scope.text = "self".into();
        }
        Draft::new(Kind::Member, span(syntax), [scope])
            .with_text(self.field_text(syntax, "name"))
            .with_flags(Flags::PATH)
    }

    /// The expressions in a list, without their attributes.
    pub(super) fn elements(&self, list: Syntax<'_>) -> impl Iterator<Item = Draft> {
        parts(list).into_iter().filter(|each| !is_group(each)).map(|each| self.expression(each))
    }

    fn call_expression(&self, syntax: Syntax<'_>) -> Draft {
        let mut call = self.with_fields(Kind::Call, syntax, &["function"]);
        if let Some(arguments) = syntax.child_in("arguments") {
            call.children.extend(self.elements(arguments));
        }
        self.applied_to_types(call, call_type_arguments(syntax))
    }

    fn record(&self, syntax: Syntax<'_>) -> Draft {
        let mut record = self.with_fields(Kind::Record, syntax, &["name"]);
        for entry in syntax.child_in("body").map(parts).unwrap_or_default() {
            let pair = |key: Option<Syntax<'_>>, value| {
                Draft::new(Kind::Pair, span(entry), [key.map(|key| self.leaf(Kind::String, key)).into(), value])
            };
            record.children.push(match entry.kind() {
                "field_initializer" => pair(entry.child_in("field"), self.field(entry, "value")),
                "shorthand_field_initializer" => {
                    let name = child_of_kind(entry, "identifier");
                    pair(name, self.optional(name))
                }
                _ => self.with_operand(Kind::Spread, entry),
            });
        }
        record
    }

    fn range(&self, syntax: Syntax<'_>) -> Draft {
        let (mut operator, mut bounds) = ("", [None, None]);
        for child in syntax.children(&mut syntax.walk()).filter(|child| !child.is_extra() && !child.is_error()) {
            if child.is_named() {
                bounds[usize::from(!operator.is_empty())] = Some(child);
            } else {
                operator = child.kind();
            }
        }
        Draft::new(Kind::Binary, span(syntax), bounds.map(|bound| self.optional(bound))).with_text(operator)
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        Draft::leaf(Kind::String, span(syntax), self.string_content(syntax).1.decode())
    }

    /// What stands between a literal's quotes, and where.
    pub(super) fn string_content(&self, syntax: Syntax<'_>) -> (Span, Content<'_>) {
        let written = self.text(syntax);
        let quoted = written.trim_start_matches(['b', 'c', 'r', '#']);
        let text = unquoted(quoted.trim_end_matches('#'));
        let start = syntax.start_byte() + written.len() - quoted.len() + 1;
        ((start..start + text.len()).into(), Content { text, is_raw: syntax.kind() == "raw_string_literal" })
    }
}

/// Text inside a string literal, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub text: &'a str,
    pub is_raw: bool,
}

impl Content<'_> {
    pub fn decode(self) -> SmolStr {
        if self.is_raw {
            return self.text.into();
        }
        if !self.text.contains("\\\n") {
            return unescape(self.text).into();
        }
        // A backslash at the end of a line also takes the white space that follows.
        let (mut joined, mut continues) = (String::new(), false);
        for line in self.text.split_inclusive('\n') {
            joined.push_str(if continues { line.trim_start_matches([' ', '\t']) } else { line });
            continues = line.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count() % 2 == 1;
        }
        unescape(&joined).into()
    }
}

/// Those of `f::<T>()`, or else those of `Type::<T>::f()`.
fn call_type_arguments(call: Syntax<'_>) -> Option<Syntax<'_>> {
    let callee = call.child_in("function")?;
    callee.child_in("path").unwrap_or(callee).child_in("type_arguments")
}
