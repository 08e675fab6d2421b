//! Go's expressions.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape, unquoted};
use crate::lowerer::{Expressions, Types};
use crate::lowering::span;
use crate::pattern::Hole;
use crate::recovery::{first_part, parts};
use crate::{Annotation, Kind, TypeRef};

/// A call of one of these is a conversion.
const BASIC_TYPES: [&str; 18] = [
    "any", "bool", "byte", "float32", "float64", "int", "int8", "int16", "int32", "int64", "rune", "string", "uint",
    "uint8", "uint16", "uint32", "uint64", "uintptr",
];

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "nil" | "type_identifier" if self.text(syntax) == "nil" => Draft::new(Kind::Null, span(syntax), []),
            "identifier" | "type_identifier" | "package_identifier" | "field_identifier" | "blank_identifier"
            | "iota" => self.name(syntax),
            "selector_expression" => self.member(syntax, "operand", "field"),
            "qualified_type" => self.member(syntax, "package", "name"),
            "call_expression" => self.call_or_conversion(syntax),
            "type_conversion_expression" => self.conversion(syntax),
            "interpreted_string_literal" | "rune_literal" => {
                Draft::leaf(Kind::String, span(syntax), unescape(unquoted(self.text(syntax))))
            }
            "raw_string_literal" => Draft::leaf(Kind::String, span(syntax), unquoted(self.text(syntax))),
            "int_literal" | "float_literal" | "imaginary_literal" => {
                Draft::leaf(Kind::Number, span(syntax), number(self.text(syntax), &[]))
            }
            "true" | "false" => self.leaf(Kind::Bool, syntax),
            "binary_expression" => self.binary(syntax),
            "unary_expression" => self.unary(syntax),
            "index_expression" => self.with_fields(Kind::Index, syntax, &["operand", "index"]),
            "slice_expression" => self.slice(syntax),
            "expression_list" => one_or_list(syntax, self.expressions(syntax)),
            "variadic_argument" => self.with_operand(Kind::Spread, syntax),
            "composite_literal" => self.composite(syntax, syntax.child_in("body")),
            "literal_value" => self.composite(syntax, Some(syntax)),
            "func_literal" => self.function(syntax),
            "block" => self.block(syntax),
            "type_assertion_expression" => {
                // The mark tells it from a conversion to the same type.
                self.cast(self.operand(syntax), syntax.child_in("type")).annotated(Annotation::Satisfies("".into()))
            }
            "parenthesized_expression"
            | "parenthesized_type"
            | "pointer_type"
            | "generic_type"
            | "literal_element"
            | "type_instantiation_expression" => self.operand(syntax),
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    fn call_or_conversion(&self, syntax: Syntax<'_>) -> Draft {
        let (callee, indexed_by) = without_type_argument(self.field(syntax, "function"));
        let call = self.call(syntax, callee);
        let mut call = match indexed_by {
            Some(only) => {
                let written = Annotation::TypeArguments(format!("[{}]", only.path().unwrap_or_default()).into());
                call.with_type_arguments([only].into()).annotated(written)
            }
            None => self.applied_to_types(call, syntax.child_in("type_arguments")),
        };
        match &call.children[..] {
            [callee, _] if callee.kind == Kind::Name && BASIC_TYPES.contains(&callee.text.as_str()) => {
                let (target, written) = (callee.as_type(), Annotation::Cast(callee.text.clone()));
                call.children.swap_remove(1).cast_to(target).annotated(written)
            }
            [callee, ..] if callee.kind == Kind::Name && matches!(callee.text.as_str(), "make" | "new") => {
                call.cast_to(self.optional_type(syntax.child_in("arguments").and_then(first_part)))
            }
            _ => call,
        }
    }

    /// The grammar also reads `f[T](x)` as a conversion, so a type with a name is taken for a function.
    fn conversion(&self, syntax: Syntax<'_>) -> Draft {
        let (operand, target) = (self.field(syntax, "operand"), syntax.child_in("type"));
        match target.and_then(|target| self.type_path(target)) {
            Some(callee) => {
                let generic = target.into_iter().flat_map(|target| [Some(target), first_part(target)]).flatten();
                let list = generic.into_iter().find_map(|each| each.child_in("type_arguments"));
                self.applied_to_types(Draft::new(Kind::Call, span(syntax), [callee, operand]), list)
            }
            None => self.cast(operand, target),
        }
    }

    fn slice(&self, syntax: Syntax<'_>) -> Draft {
        let bounds = self.with_fields(Kind::Other, syntax, &["start", "end", "capacity"]).with_text(syntax.kind());
        Draft::new(Kind::Index, span(syntax), [self.field(syntax, "operand"), bounds])
    }

    fn composite(&self, syntax: Syntax<'_>, body: Option<Syntax<'_>>) -> Draft {
        let written_type = syntax.child_in("type");
        let shape = written_type.map_or("", |written| written.kind());
        let is_list = matches!(shape, "slice_type" | "array_type" | "implicit_length_array_type");
        let entries = body.map(parts).unwrap_or_default().into_iter().map(|entry| {
            if entry.kind() != "keyed_element" {
                return self.expression(entry);
            }
            let mut pair = self.with_fields(Kind::Pair, entry, &["key", "value"]);
            if pair.children[0].kind == Kind::Name && !is_list && shape != "map_type" {
                pair.children[0].kind = Kind::String;
            }
            pair
        });
        if is_list {
            return Draft::new(Kind::List, span(syntax), entries).cast_to(self.optional_type(written_type));
        }
        let path = written_type.and_then(|written| self.type_path(written));
        let record = Draft::new(Kind::Record, span(syntax), std::iter::once(path.into()).chain(entries));
        if matches!(shape, "map_type" | "generic_type") {
            record.cast_to(self.optional_type(written_type))
        } else {
            record
        }
    }
}

/// Several values as a `List`, and one as itself.
pub(super) fn one_or_list(syntax: Syntax<'_>, mut values: Vec<Draft>) -> Draft {
    if values.len() > 1 { Draft::new(Kind::List, span(syntax), values) } else { values.pop().into() }
}

/// The grammar reads the `f[T]` of `f[T](a, b)` as an index. Only the spelling of `T` tells the two apart.
fn without_type_argument(mut callee: Draft) -> (Draft, Option<TypeRef>) {
    match (callee.kind, &callee.children[..]) {
        (Kind::Index, [_, index])
            if matches!(index.kind, Kind::Name | Kind::Member)
                && (index.text.starts_with(char::is_uppercase) || BASIC_TYPES.contains(&index.text.as_str()))
                && Hole::named(&index.text).is_none() =>
        {
            let argument = index.as_type();
            (callee.children.swap_remove(0), Some(argument))
        }
        _ => (callee, None),
    }
}
