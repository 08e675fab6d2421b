//! Expressions.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::Site;
use super::imports::{exported_name, loaded_module};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::{number, unescape};
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::parts;
use crate::{Annotation, Flags, Kind};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let lower: fn(&Self, Syntax<'_>) -> Draft = match syntax.kind() {
            "identifier" | "this" | "super" | "import" | "private_property_identifier" => {
                |this, syntax| this.name(syntax)
            }
            "member_expression" | "nested_identifier" => Self::property_access,
            "meta_property" => Self::meta_property,
            "call_expression" | "new_expression" => Self::call_or_load,
            "subscript_expression" => Self::index,
            "string" => Self::string,
            "template_string" => |this, syntax| Draft::interpolated(span(syntax), this.template_pieces(syntax)),
            "regex" => Self::regex,
            "number" => |this, syntax| Draft::leaf(Kind::Number, span(syntax), number(this.text(syntax), &["n"])),
            "true" | "false" => |_, syntax| Draft::leaf(Kind::Bool, span(syntax), syntax.kind()),
            "null" | "undefined" => |_, syntax| Draft::new(Kind::Null, span(syntax), []),
            "parenthesized_expression" | "instantiation_expression" | "jsx_expression" | "expression_statement" => {
                Self::operand
            }
            "non_null_expression" => |this, syntax| this.operand(syntax).annotated(Annotation::NonNull),
            "as_expression" | "satisfies_expression" | "type_assertion" => Self::assertion,
            "array" => |this, syntax| this.array(syntax, Self::expression),
            "object" => Self::object,
            "spread_element" => |this, syntax| this.with_operand(Kind::Spread, syntax),
            "await_expression" => |this, syntax| this.with_operand(Kind::Await, syntax),
            "unary_expression" => Self::unary,
            "binary_expression" => Self::binary,
            "ternary_expression" => {
                |this, syntax| this.with_fields(Kind::If, syntax, &["condition", "consequence", "alternative"])
            }
            "assignment_expression" => Self::plain_assignment,
            "augmented_assignment_expression" => Self::assignment,
            "update_expression" => Self::update,
            "yield_expression" => Self::yielded,
            "arrow_function" | "function_expression" | "generator_function" => {
                |this, syntax| this.function(syntax, Site::of(syntax))
            }
            "class" => |this, syntax| this.class(syntax, Site::of(syntax)),
            "internal_module" => |this, syntax| this.namespace(syntax, Site::of(syntax)),
            "jsx_element" | "jsx_self_closing_element" => Self::element,
            _ => Self::other,
        };
        lower(self, syntax)
    }
}

impl Lowerer<'_> {
    fn property_access(&self, syntax: Syntax<'_>) -> Draft {
        let (object, name) = (self.field(syntax, "object"), self.field_text(syntax, "property"));
        object.followed_by(span(syntax), |object, at| Draft::new(Kind::Member, at, [object]).with_text(name))
    }

    /// `import.meta` or `new.target`.
    fn meta_property(&self, syntax: Syntax<'_>) -> Draft {
        let keyword = syntax.child(0).map(|keyword| self.name(keyword));
        let name = self.text(syntax).rsplit('.').next().unwrap_or_default().trim();
        Draft::new(Kind::Member, span(syntax), [keyword.into()]).with_text(name)
    }

    fn index(&self, syntax: Syntax<'_>) -> Draft {
        let (object, index) = (self.field(syntax, "object"), self.field(syntax, "index"));
        object.followed_by(span(syntax), |object, at| Draft::new(Kind::Index, at, [object, index]))
    }

    fn call_or_load(&self, syntax: Syntax<'_>) -> Draft {
        let constructs = syntax.kind() == "new_expression";
        let callee = self.field(syntax, if constructs { "constructor" } else { "function" });
        let arguments = match syntax.child_in("arguments") {
            Some(list) if list.kind() == "arguments" => self.expressions(list),
            Some(template) => vec![Draft::new(Kind::Template, span(template), self.template_pieces(template))],
            None => Vec::new(),
        };
        let (callee, arguments) = self.without_indirection(callee, arguments);
        callee.followed_by(span(syntax), |callee, at| match loaded_module(&callee, &arguments) {
            Some(module) if !constructs => Draft::leaf(Kind::Load, at, module),
            _ => {
                let call = Draft::new(Kind::Call, at, std::iter::once(callee).chain(arguments));
                let call = self.with_optional_chain(call, "?.");
                self.applied_to_types(call.flagged_if(constructs, Flags::CONSTRUCTS), syntax.child_in("type_arguments"))
            }
        })
    }

    /// `a.b.call(a, x)` and `(0, a.b)(x)` are `a.b(x)`, and `a.b.apply(a, list)` is `a.b(...list)`.
    fn without_indirection(&self, mut callee: Draft, mut arguments: Vec<Draft>) -> (Draft, Vec<Draft>) {
        if callee.text == "sequence_expression" && callee.children.len() == 2 && callee.children[0].kind == Kind::Number
        {
            return (callee.children.remove(1), arguments);
        }
        let source = |draft: &Draft| self.source.get(draft.span.range());
        let is_indirect = callee.kind == Kind::Member && matches!(callee.text.as_str(), "call" | "apply");
        let method = callee.children.first().filter(|method| is_indirect && method.kind == Kind::Member);
        let object = method.and_then(|method| method.children.first());
        if object.zip(arguments.first()).is_none_or(|(object, first)| source(object) != source(first)) {
            return (callee, arguments);
        }
        arguments.remove(0);
        if callee.text == "apply" {
            arguments = arguments.into_iter().map(|list| list.inside(Kind::Spread)).collect();
        }
        (callee.children.remove(0), arguments)
    }

    /// A hole, as in `[, second]`, is `Missing`.
    pub(super) fn array<'t>(&self, syntax: Syntax<'t>, lower: impl Fn(&Self, Syntax<'t>) -> Draft) -> Draft {
        let (mut elements, mut commas) = (Vec::new(), 0);
        for child in syntax.children(&mut syntax.walk()).filter(|child| !child.is_extra() && !child.is_error()) {
            if child.is_named() {
                elements.resize_with(commas.max(elements.len()), Draft::missing);
                elements.push(lower(self, child));
            } else if child.kind() == "," {
                commas += 1;
            }
        }
        Draft::new(Kind::List, span(syntax), elements)
    }

    fn object(&self, syntax: Syntax<'_>) -> Draft {
        let entries = parts(syntax).into_iter().map(|entry| {
            let pair = match entry.kind() {
                "pair" => [self.field_as(entry, "key", Self::key), self.field(entry, "value")],
                "method_definition" => [self.field_as(entry, "name", Self::key), self.function(entry, Site::of(entry))],
                "shorthand_property_identifier" => [self.key(entry), self.name(entry)],
                _ => return self.expression(entry),
            };
            Draft::new(Kind::Pair, span(entry), pair)
        });
        Draft::new(Kind::Record, span(syntax), std::iter::once(Draft::missing()).chain(entries))
    }

    pub(super) fn key(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.kind() {
            "computed_property_name" => self.operand(syntax),
            "string" | "number" => self.expression(syntax),
            _ => self.leaf(Kind::String, syntax),
        }
    }

    fn plain_assignment(&self, syntax: Syntax<'_>) -> Draft {
        // TypeScript's grammar reads `using file = open()` as an assignment.
        let declares = syntax.child(0).is_some_and(|first| first.kind() == "using");
        let binding = if declares { Flags::BINDS } else { Flags::empty() };
        let target = syntax.child_in("left").map(|left| self.target(left, binding)).into();
        let value = self.field(syntax, "right");
        match exported_name(&target) {
            Some(name) => Draft::new(Kind::Export, span(syntax), [value]).with_text(name),
            None if declares => Draft::plain_let(span(syntax), target, value)
                .with_flags(Flags::CONSTANT)
                .with_modifiers(crate::Modifiers::DISPOSED),
            None => Draft::new(Kind::Assign, span(syntax), [target, value]),
        }
    }

    fn update(&self, syntax: Syntax<'_>) -> Draft {
        let one = Draft::leaf(Kind::Number, syntax.child_in("operator").map(span).unwrap_or_default(), "1");
        let operator = if has_token(syntax, "++") { "+" } else { "-" };
        Draft::new(Kind::Assign, span(syntax), [self.operand(syntax), one]).with_text(operator)
    }

    fn yielded(&self, syntax: Syntax<'_>) -> Draft {
        let value = self.operand(syntax);
        Draft::new(Kind::Yield, span(syntax), [if has_token(syntax, "*") { value.inside(Kind::Spread) } else { value }])
    }

    fn regex(&self, syntax: Syntax<'_>) -> Draft {
        self.leaf(Kind::String, syntax).inside(Kind::Other).with_text("regex")
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        Draft::leaf(Kind::String, span(syntax), unescape(self.between_quotes(syntax)))
    }

    pub(super) fn between_quotes(&self, syntax: Syntax<'_>) -> &str {
        let written = self.text(syntax);
        written.get(1..written.len().saturating_sub(1)).unwrap_or_default()
    }

    fn template_pieces(&self, syntax: Syntax<'_>) -> Vec<Draft> {
        let source = self.source;
        let text = |start: usize, end: usize| {
            let written = source.get(start..end).filter(|written| !written.is_empty())?;
            Some(Draft::leaf(Kind::String, (start..end).into(), unescape(written)))
        };
        let (mut pieces, mut start) = (Vec::new(), syntax.start_byte() + 1);
        for substitution in parts(syntax).into_iter().filter(|part| part.kind() == "template_substitution") {
            pieces.extend(text(start, substitution.start_byte()));
            pieces.push(self.operand(substitution));
            start = substitution.end_byte();
        }
        pieces.extend(text(start, syntax.end_byte().saturating_sub(1)));
        pieces
    }
}
