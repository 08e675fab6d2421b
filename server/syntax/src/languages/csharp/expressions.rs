//! C#'s expressions.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::types::argument_list;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape, unquoted};
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, closure, operation, plain_parameter};
use crate::{Annotation, Flags, Kind, Modifiers, Span};

/// Each clause of a query nests those before it.
const MAX_CLAUSES: usize = 64;

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "identifier" | "this" | "predefined_type" | "discard" => {
                Draft::leaf(Kind::Name, at, self.text(syntax).trim_start_matches('@'))
            }
            "base" => Draft::leaf(Kind::Name, at, "super"),
            "member_access_expression" | "member_binding_expression" | "qualified_name" => {
                let object = syntax.child_in("expression").or_else(|| syntax.child_in("qualifier"));
                Draft::new(Kind::Member, at, [self.optional(object)]).with_text(self.field(syntax, "name").text)
            }
            "alias_qualified_name" => self.field(syntax, "name"),
            "invocation_expression" => self.invocation(syntax),
            "element_access_expression" => {
                self.index(at, self.field(syntax, "expression"), syntax.child_in("subscript"))
            }
            "element_binding_expression" => self.index(at, Draft::missing(), Some(syntax)),
            "conditional_access_expression" => {
                let mut rest = self.optional(parts(syntax).into_iter().skip(1).last());
                graft(&mut rest, self.field(syntax, "condition"), at.start);
                self.with_optional_chain(rest, "?")
            }
            "argument" | "attribute_argument" => self.argument(syntax),
            "object_creation_expression" | "implicit_object_creation_expression" => {
                self.creation(syntax, syntax.child_in("type"))
            }
            "anonymous_object_creation_expression" => self.anonymous_object(syntax),
            "with_expression" => {
                let changes =
                    parts(syntax).into_iter().skip(1).map(|it| self.entry(it, first_part(it), parts(it).pop()));
                Draft::new(
                    Kind::Record,
                    at,
                    [Draft::missing(), self.operand(syntax).inside(Kind::Spread)].into_iter().chain(changes),
                )
            }
            "array_creation_expression" | "implicit_array_creation_expression" => {
                match child_of_kind(syntax, "initializer_expression") {
                    Some(elements) => Draft::new(Kind::List, at, self.expressions(elements)),
                    None => self.other(syntax),
                }
            }
            "initializer_expression" | "collection_expression" | "tuple_expression" => {
                Draft::new(Kind::List, at, self.each(syntax, Self::element))
            }
            "spread_element" => self.with_operand(Kind::Spread, syntax),
            "declaration_expression" => self.target(syntax),
            "string_literal"
            | "character_literal"
            | "verbatim_string_literal"
            | "raw_string_literal"
            | "interpolated_string_expression" => self.string(syntax),
            "integer_literal" | "real_literal" => {
                Draft::leaf(Kind::Number, at, number(self.text(syntax), &["ul", "lu", "u", "l", "f", "d", "m"]))
            }
            "boolean_literal" => self.leaf(Kind::Bool, syntax),
            "null_literal" | "default_expression" => Draft::new(Kind::Null, at, []),
            "binary_expression" => self.binary(syntax),
            "prefix_unary_expression" | "postfix_unary_expression" if has_token(syntax, "++") => self.step(syntax, "+"),
            "prefix_unary_expression" | "postfix_unary_expression" if has_token(syntax, "--") => self.step(syntax, "-"),
            "prefix_unary_expression" => self.unary(syntax),
            "assignment_expression" => self.assigned(syntax),
            "conditional_expression" => {
                self.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"])
            }
            "await_expression" => self.with_operand(Kind::Await, syntax),
            "throw_expression" => self.with_operand(Kind::Throw, syntax),
            "is_expression" => operation("instanceof", at, [self.field(syntax, "left"), self.field(syntax, "right")]),
            "is_pattern_expression" => self.test(at, self.field(syntax, "expression"), syntax.child_in("pattern")),
            "switch_expression" => self.switch_expression(syntax),
            "lambda_expression" | "anonymous_method_expression" => self.lambda(syntax),
            "query_expression" if syntax.named_child_count() < MAX_CLAUSES => self.query(syntax),
            "typeof_expression" => self.with_fields(Kind::Member, syntax, &["type"]).with_text("class"),
            "cast_expression" => self.cast(self.field(syntax, "value"), syntax.child_in("type")),
            "as_expression" => self.cast(self.field(syntax, "left"), syntax.child_in("right")),
            "postfix_unary_expression" => self.operand(syntax).annotated(Annotation::NonNull),
            "block" => self.block(syntax),
            "parenthesized_expression"
            | "checked_expression"
            | "ref_expression"
            | "generic_name"
            | "nullable_type"
            | "arrow_expression_clause"
            | "catch_filter_clause"
            | "collection_element"
            | "expression_element" => self.operand(syntax),
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let mut call = self.call(syntax, self.field(syntax, "function"));
        match &mut call.children[..] {
            [callee, named] if callee.kind == Kind::Name && callee.text == "nameof" => {
                Draft::leaf(Kind::String, span(syntax), named.text.clone())
            }
            // It only says on which thread to go on.
            [callee, _]
                if callee.kind == Kind::Member
                    && callee.text == "ConfigureAwait"
                    && callee.children[0].kind != Kind::Missing =>
            {
                callee.children.swap_remove(0)
            }
            _ => self.applied_to_types(call, syntax.child_in("function").and_then(argument_list)),
        }
    }

    fn index(&self, at: Span, object: Draft, subscript: Option<Syntax<'_>>) -> Draft {
        let mut keys = subscript.map(|it| self.expressions(it)).unwrap_or_default();
        let key = if keys.len() > 1 { Draft { kind: Kind::List, ..Draft::group(keys) } } else { keys.pop().into() };
        Draft::new(Kind::Index, at, [object, key])
    }

    fn argument(&self, syntax: Syntax<'_>) -> Draft {
        let mut value = self.element(syntax);
        if has_token(syntax, "out") || has_token(syntax, "ref") {
            // A variable that an argument declares outlives the statement.
            let is_declared = value.flags.contains(Flags::BINDS);
            value =
                value.flagged_if(is_declared, Flags::HOISTED).with_modifiers(Modifiers::REFERENCE | Modifiers::MUTABLE);
        }
        match syntax.child_in("name") {
            Some(key) => Draft::new(Kind::Pair, span(syntax), [self.leaf(Kind::String, key), value]),
            None => value,
        }
    }

    /// An item of a list, of a tuple without its name, or of an initializer.
    fn element(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "argument" | "attribute_argument" => self.optional(parts(syntax).pop()),
            "assignment_expression" => self.entry(syntax, syntax.child_in("left"), syntax.child_in("right")),
            _ => self.expression(syntax),
        }
    }

    fn entry(&self, syntax: Syntax<'_>, key: Option<Syntax<'_>>, value: Option<Syntax<'_>>) -> Draft {
        let key = key.map(|key| match key.kind() {
            "element_binding_expression" => self.operand(key),
            "identifier" => self.leaf(Kind::String, key),
            _ => self.expression(key),
        });
        Draft::new(Kind::Pair, span(syntax), [key.into(), self.optional(value)])
    }

    /// The members that an initializer sets are keyword arguments, and the items that it adds are one list.
    pub(super) fn creation(&self, syntax: Syntax<'_>, class: Option<Syntax<'_>>) -> Draft {
        let at = span(syntax);
        let mut callee = class.map_or_else(|| Draft::leaf(Kind::Name, at, "new"), |class| self.expression(class));
        if !at.contains(callee.span) {
            callee.span = Span { end: at.end.min(at.start + "new".len() as u32), ..at };
        }
        let mut arguments = child_of_kind(syntax, "argument_list").map(|it| self.expressions(it)).unwrap_or_default();
        if let Some(list) = child_of_kind(syntax, "initializer_expression").map(|it| self.expression(it)) {
            let sets_members = list.children.iter().all(|each| each.kind == Kind::Pair);
            arguments.extend(if sets_members { list.children } else { vec![list] });
        }
        self.applied_to_types(
            call_of(at, callee, arguments).with_flags(Flags::CONSTRUCTS),
            class.and_then(argument_list),
        )
    }

    fn anonymous_object(&self, syntax: Syntax<'_>) -> Draft {
        let (mut entries, mut key) = (vec![Draft::missing()], None);
        for part in parts(syntax) {
            if part.next_sibling().is_some_and(|next| next.kind() == "=") {
                key = Some(self.leaf(Kind::String, part));
                continue;
            }
            let value = self.expression(part);
            let key = key.take().unwrap_or_else(|| Draft::leaf(Kind::String, value.span, value.text.clone()));
            entries.push(Draft::new(Kind::Pair, key.span.cover(value.span), [key, value]));
        }
        Draft::new(Kind::Record, span(syntax), entries)
    }

    /// `var (a, b) = c` declares its names.
    fn assigned(&self, syntax: Syntax<'_>) -> Draft {
        let mut assignment = self.assignment(syntax);
        if !assignment.children[0].children.iter().any(|name| name.flags.contains(Flags::BINDS)) {
            return assignment;
        }
        let value = assignment.children.pop().into();
        Draft::plain_let(span(syntax), assignment.children.pop().into(), value)
    }

    /// A query is the chain of calls that the compiler makes of it.
    fn query(&self, syntax: Syntax<'_>) -> Draft {
        let (mut chain, mut variables) = (None::<Draft>, Vec::new());
        for clause in parts(syntax) {
            let name = if clause.kind() == "identifier" { Some(clause) } else { clause.child_in("name") };
            let name = name.or_else(|| child_of_kind(clause, "join_into_clause")?.child_in("name"));
            let is_value = |part: &Syntax<'_>| Some(*part) != name && Some(*part) != clause.child_in("type");
            let mut values: Vec<Draft> =
                parts(clause).into_iter().filter(is_value).map(|it| self.expression(it)).collect();
            variables.extend(name.map(|name| plain_parameter(self.binding(name))));
            let value =
                if values.len() > 1 { Draft { kind: Kind::List, ..Draft::group(values) } } else { values.pop().into() };
            let method = match clause.kind() {
                "identifier" => continue,
                "from_clause" => "SelectMany",
                "where_clause" => "Where",
                "order_by_clause" => "OrderBy",
                "group_clause" => "GroupBy",
                "join_clause" => "Join",
                _ => "Select",
            };
            let at = Span { end: span(clause).end, ..span(syntax) };
            chain = Some(match chain {
                Some(source) => {
                    let callback = closure(span(clause), variables.clone(), value.returned());
                    call_of(at, Draft::new(Kind::Member, at, [source]).with_text(method), [callback])
                }
                None => value,
            });
        }
        chain.into()
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        let written = self.text(syntax);
        if matches!(syntax.kind(), "string_literal" | "character_literal") {
            return Draft::leaf(
                Kind::String,
                span(syntax),
                unescape(unquoted(written.strip_suffix("u8").unwrap_or(written))),
            );
        }
        let is_verbatim = written.split('"').next().is_some_and(|prefix| prefix.contains('@'));
        let piece = |part: Syntax<'_>| {
            let text = self.text(part);
            let value = match part.kind() {
                "interpolation" => return parts(part).into_iter().nth(1).map(|value| self.expression(value)),
                "escape_sequence" if is_verbatim => text.replace("\"\"", "\""),
                "escape_sequence" => unescape(text).into_owned(),
                "string_content" => text.replace("{{", "{").replace("}}", "}"),
                "string_literal_content" | "raw_string_content" => text.to_owned(),
                _ => return None,
            };
            Some(Draft::leaf(Kind::String, span(part), value))
        };
        Draft::interpolated(span(syntax), parts(syntax).into_iter().filter_map(piece))
    }
}

/// Puts the object of `a?.b.c()` at the root of the chain `.b.c()`.
fn graft(chain: &mut Draft, object: Draft, start: u32) {
    if chain.kind == Kind::Missing {
        *chain = object;
    } else if let Some(inner) = chain.children.first_mut() {
        chain.span.start = start;
        graft(inner, object, start);
    }
}
