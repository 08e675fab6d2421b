//! The expressions of C and C++.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::REST;
use super::declarators::{Declarator, split_path};
use super::directives::PASTES;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape, unquoted, without_whitespace};
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, field_children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, closure, implicit, in_turn, operation};
use crate::{Flags, Kind, Language, Span};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "identifier"
            | "field_identifier"
            | "type_identifier"
            | "namespace_identifier"
            | "primitive_type"
            | "this"
            | "destructor_name"
            | "operator_name" => Draft::leaf(Kind::Name, at, without_whitespace(self.text(syntax))),
            "qualified_identifier" if self.text(syntax) == "std::nullopt" => Draft::new(Kind::Null, at, []),
            "qualified_identifier" => self.path(syntax),
            "template_function" | "template_type" | "template_method" | "struct_specifier" | "union_specifier"
            | "class_specifier" | "enum_specifier" => self.field(syntax, "name"),
            "type_descriptor" => self.field(syntax, "type"),
            "field_expression" => {
                let name = self.field(syntax, "field").text;
                self.field(syntax, "argument")
                    .followed_by(at, |object, at| Draft::new(Kind::Member, at, [object]).with_text(name))
            }
            "subscript_expression" => {
                let index = syntax.child_in("index").or_else(|| first_part(syntax.child_in("indices")?));
                Draft::new(Kind::Index, at, [self.field(syntax, "argument"), self.optional(index)])
            }
            "call_expression" => self.invocation(syntax),
            "new_expression" => match syntax.child_in("type").filter(|_| syntax.child_in("declarator").is_none()) {
                Some(class) => self.construction(
                    at,
                    class,
                    syntax.child_in("arguments").map(|it| self.expressions(it)).unwrap_or_default(),
                ),
                None => self.other(syntax),
            },
            "delete_expression" => {
                let keyword = Span { end: at.end.min(at.start + "delete".len() as u32), ..at };
                call_of(at, Draft::leaf(Kind::Name, keyword, "delete"), [self.operand(syntax)])
            }
            "compound_literal_expression" => {
                self.initializer(at, syntax.child_in("type"), syntax.child_in("value"), !has_token(syntax, "("))
            }
            "initializer_list" => self.initializer(at, None, Some(syntax), false),
            "initializer_pair" => self.entry(syntax),
            "string_literal" | "char_literal" | "raw_string_literal" | "concatenated_string" => self.string(syntax),
            "number_literal" => {
                let digits = self.text(syntax).replace('\'', "");
                let value = Draft::leaf(
                    Kind::Number,
                    at,
                    number(digits.trim_start_matches(['-', '+']), &["ull", "ul", "ll", "u", "l", "f"]),
                );
                if digits.starts_with('-') { value.inside(Kind::Unary).with_text("-") } else { value }
            }
            "true" | "false" => Draft::leaf(Kind::Bool, at, syntax.kind()),
            "null" => Draft::new(Kind::Null, at, []),
            "binary_expression" => self.binary(syntax),
            "fold_expression" => match parts(syntax)[..] {
                [left, right] => {
                    let operands = [self.expression(left), self.expression(right)];
                    operation(self.field_text(syntax, "operator"), at, operands)
                }
                _ => self.operand(syntax),
            },
            // It is respelled as an operator.
            "unary_expression" if self.text(syntax).starts_with("throw") => self.with_operand(Kind::Throw, syntax),
            "unary_expression" | "pointer_expression" => self.unary(syntax),
            "update_expression" => self.step(syntax, if has_token(syntax, "++") { "+" } else { "-" }),
            "assignment_expression" => self.assigned(syntax),
            "conditional_expression" if syntax.child_in("consequence").is_none() => {
                self.with_fields(Kind::Or, syntax, &["condition", "alternative"])
            }
            "conditional_expression" => {
                self.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"])
            }
            "comma_expression" => Draft::new(
                Kind::Block,
                at,
                [self.field(syntax, "left"), implicit(Kind::Tail, self.field(syntax, "right"))],
            ),
            "co_await_expression" => self.with_operand(Kind::Await, syntax),
            "parameter_pack_expansion" => self.with_operand(Kind::Spread, syntax),
            "lambda_expression" => {
                closure(at, self.parameters(syntax.child_in("declarator")), self.field_as(syntax, "body", Self::block))
            }
            // Statements that stand for a value.
            "compound_statement" => {
                let mut block = self.block(syntax);
                let last = block
                    .children
                    .pop_if(|_| parts(syntax).last().is_some_and(|it| it.kind() == "expression_statement"));
                block.children.extend(last.map(|last| implicit(Kind::Tail, last)));
                block
            }
            "cast_expression" => self.cast(self.field(syntax, "value"), syntax.child_in("type")),
            // Their operands are not evaluated.
            "sizeof_expression" | "alignof_expression" | "offsetof_expression" => {
                Draft::leaf(Kind::Other, at, without_whitespace(self.text(syntax)))
            }
            "parenthesized_expression"
            | "extension_expression"
            | "dependent_name"
            | "dependent_type"
            | "user_defined_literal" => self.operand(syntax),
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    /// The grammar nests `a::b::c` to the right.
    fn path(&self, syntax: Syntax<'_>) -> Draft {
        let chain = std::iter::successors(Some(syntax), |it| {
            it.child_in("name").filter(|_| it.kind() == "qualified_identifier")
        });
        let parts =
            chain.filter_map(|it| if it.kind() == "qualified_identifier" { it.child_in("scope") } else { Some(it) });
        let join = |object: Draft, part: Draft| {
            Draft::new(Kind::Member, object.span.cover(part.span), [object])
                .with_text(part.text)
                .with_flags(Flags::PATH)
        };
        parts.map(|part| self.expression(part)).reduce(join).into()
    }

    fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let Some(function) = syntax.child_in("function") else { return self.other(syntax) };
        let last = split_path(function.child_in("field").unwrap_or(function)).1;
        let types = last.child_in("arguments").filter(|it| it.kind() == "template_argument_list");
        let mut call = self.call(syntax, with_hidden_name(self.expression(function)));
        match (call.children[0].text.as_str(), types.and_then(first_part)) {
            ("static_cast" | "dynamic_cast" | "const_cast" | "reinterpret_cast", Some(class))
                if call.children.len() == 2 =>
            {
                self.cast(call.children.swap_remove(1), Some(class))
            }
            ("make_unique" | "make_shared", Some(class)) => {
                self.construction(span(syntax), class, call.children.split_off(1))
            }
            ("likely" | "unlikely" | "__builtin_expect", _) if call.children.len() > 1 => call.children.swap_remove(1),
            ("noexcept" | "decltype", _) => Draft::leaf(Kind::Other, call.span, without_whitespace(self.text(syntax))),
            ("va_start", _) if call.children.len() > 1 => {
                let rest = Draft::leaf(Kind::Name, call.span, REST);
                Draft::new(Kind::Assign, call.span, [call.children.swap_remove(1), rest])
            }
            _ => self.applied_to_types(call, types),
        }
    }

    /// A store through a pointer changes what it points to, and not the pointer.
    fn assigned(&self, syntax: Syntax<'_>) -> Draft {
        let mut assignment = self.assignment(syntax);
        if let Some(pointer) = syntax.child_in("left").filter(|it| it.kind() == "pointer_expression") {
            let parts = [assignment.children.remove(0), Draft::leaf(Kind::Number, span(pointer), "0")];
            assignment.children.insert(0, Draft::new(Kind::Index, span(pointer), parts));
        }
        assignment
    }

    pub(super) fn construction(&self, at: Span, class: Syntax<'_>, arguments: Vec<Draft>) -> Draft {
        let is_plain = matches!(class.kind(), "primitive_type" | "sized_type_specifier" | "placeholder_type_specifier");
        if is_plain && arguments.len() == 1 {
            return in_turn(arguments);
        }
        call_of(at.cover(span(class)), self.expression(class), arguments).with_flags(Flags::CONSTRUCTS)
    }

    /// What a declarator gives its variable.
    pub(super) fn initial_value(&self, at: Span, class: Option<Syntax<'_>>, declarator: &Declarator<'_>) -> Draft {
        let Some(value) = declarator.value else { return Draft::missing() };
        let is_direct = value.prev_sibling().is_none_or(|it| it.kind() != "=");
        match (value.kind(), class) {
            ("initializer_list", _) if declarator.is_array => {
                let class = class.filter(|_| !declarator.is_indirect);
                let element = |it: Syntax<'_>| match it.kind() {
                    "initializer_list" => self.initializer(span(it), class, Some(it), false),
                    _ => self.expression(it),
                };
                Draft::new(Kind::List, span(value), parts(value).into_iter().map(element))
            }
            ("initializer_list" | "argument_list", _) if declarator.is_indirect => in_turn(self.expressions(value)),
            ("initializer_list", _) => {
                self.initializer(if is_direct { at } else { span(value) }, class, Some(value), is_direct)
            }
            ("argument_list", Some(class)) => self.construction(at, class, self.expressions(value)),
            _ => self.expression(value),
        }
    }

    /// Values in braces. Straight after a name of C++, and without designators, they are a constructor's arguments.
    fn initializer(&self, at: Span, class: Option<Syntax<'_>>, list: Option<Syntax<'_>>, is_direct: bool) -> Draft {
        let entries = list.map(|list| self.expressions(list)).unwrap_or_default();
        let has_keys = entries.iter().any(|entry| entry.kind == Kind::Pair);
        match (class, class.and_then(|class| self.type_path(class))) {
            (Some(class), _) if is_direct && !has_keys && self.scope.language == Language::Cpp => {
                self.construction(at, class, entries)
            }
            (_, None) if !has_keys => Draft::new(Kind::List, at, entries),
            (_, path) => {
                let path = path.map(|path| Draft {
                    span: if at.contains(path.span) { path.span } else { Span { end: at.start, ..at } },
                    ..path
                });
                Draft::new(Kind::Record, at, [path.into()].into_iter().chain(entries))
            }
        }
    }

    /// `.field = value` or `[index] = value`. Of several designators, the last is the key.
    fn entry(&self, syntax: Syntax<'_>) -> Draft {
        let key = field_children(syntax, "designator").pop().map(|it| match it.kind() {
            "field_designator" | "field_identifier" => self.leaf(Kind::String, first_part(it).unwrap_or(it)),
            _ => self.operand(it),
        });
        Draft::new(Kind::Pair, span(syntax), [key.into(), self.field(syntax, "value")])
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "concatenated_string" => Draft::interpolated(span(syntax), self.expressions(syntax)),
            "raw_string_literal" => {
                let content = child_of_kind(syntax, "raw_string_content");
                Draft::leaf(Kind::String, span(syntax), content.map_or("", |it| self.text(it)))
            }
            _ => Draft::leaf(
                Kind::String,
                span(syntax),
                unescape(unquoted(self.text(syntax).trim_start_matches(['L', 'u', 'U', '8']))),
            ),
        }
    }
}

/// In `MACRO(a, b)(c)`, the macro makes the name of what is called.
fn with_hidden_name(callee: Draft) -> Draft {
    let is_macro = |name: &Draft| name.kind == Kind::Name && !name.text.contains(char::is_lowercase);
    if callee.kind != Kind::Call || !is_macro(&callee.children[0]) {
        return callee;
    }
    call_of(callee.span, Draft::leaf(Kind::Name, callee.span, PASTES), [callee])
}
