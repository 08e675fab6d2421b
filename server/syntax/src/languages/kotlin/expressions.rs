//! Kotlin's expressions.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::functions::valued;
use super::inlined::Site;
use super::types::type_in;
use crate::draft::Draft;
use crate::literals::{number, unescape, unquoted};
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, operation};
use crate::{Annotation, Flags, Kind, Language, Span};

impl Expressions for Lowerer<'_> {
    fn expression(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        if let Some(statement) = self.construct(syntax) {
            // Where a `when` has a value, it covers every case.
            let is_choice = statement.kind == Kind::Switch;
            return valued(statement).flagged_if(is_choice, Flags::EXHAUSTIVE);
        }
        match syntax.kind() {
            "simple_identifier" if self.text(syntax).starts_with('[') => Draft::new(Kind::List, at, []),
            "simple_identifier" | "type_identifier" | "interpolated_identifier" => {
                Draft::leaf(Kind::Name, at, self.word(syntax))
            }
            "this_expression" => Draft::leaf(Kind::Name, at, if self.names_a_class(syntax) { "this@" } else { "this" }),
            "super_expression" => Draft::leaf(Kind::Name, at, "super"),
            "navigation_expression" | "indexing_expression" | "directly_assignable_expression" => parts(syntax)
                .into_iter()
                .skip(1)
                .fold(self.operand(syntax), |object, suffix| self.selection(object, suffix, at)),
            "callable_reference" => self.reference(syntax),
            "user_type" => self.class_name(syntax),
            "constructor_invocation" => call_of(at, self.operand(syntax), self.arguments(syntax)),
            "value_argument" => {
                let value = self.optional(parts(syntax).pop());
                match first_part(syntax).filter(|_| has_token(syntax, "=")) {
                    Some(key) => {
                        Draft::new(Kind::Pair, at, [Draft::leaf(Kind::String, span(key), self.word(key)), value])
                    }
                    None => value,
                }
            }
            "spread_expression" => self.with_operand(Kind::Spread, syntax),
            "string_literal" => self.string(syntax),
            "character_literal" => Draft::leaf(Kind::String, at, unescape(unquoted(self.text(syntax)))),
            "integer_literal" | "long_literal" | "hex_literal" | "bin_literal" | "real_literal"
            | "unsigned_literal" => Draft::leaf(Kind::Number, at, number(self.text(syntax), &["ul", "u", "l", "f"])),
            "boolean_literal" => self.leaf(Kind::Bool, syntax),
            "null_literal" => Draft::new(Kind::Null, at, []),
            "collection_literal" => Draft::new(Kind::List, at, self.expressions(syntax)),
            "additive_expression"
            | "multiplicative_expression"
            | "comparison_expression"
            | "equality_expression"
            | "conjunction_expression"
            | "disjunction_expression"
            | "range_expression"
            | "elvis_expression" => {
                let operator = operator_of(syntax);
                operation(if operator == "?:" { "??" } else { operator }, at, self.sides(syntax))
            }
            "assignment" => {
                Draft::new(Kind::Assign, at, self.sides(syntax)).with_text(operator_of(syntax).trim_end_matches('='))
            }
            "infix_expression" => self.infix(syntax),
            "check_expression" => self.check(syntax),
            "as_expression" => self.cast(self.operand(syntax), type_in(syntax)),
            "prefix_expression" | "postfix_expression" => match operator_of(syntax) {
                "++" => self.step(syntax, "+"),
                "--" => self.step(syntax, "-"),
                "!" | "-" | "+" => self.unary(syntax),
                "!!" => self.operand(syntax).annotated(Annotation::NonNull),
                // An annotation or a label before the operand.
                _ => self.optional(parts(syntax).pop()),
            },
            "jump_expression" => self.leaving(syntax),
            "lambda_literal" => self.lambda(syntax, self.label(syntax.prev_named_sibling()).unwrap_or_default()),
            "anonymous_function" => self.function(syntax, Flags::empty()).with_text(""),
            "object_literal" => {
                let class = self.class(syntax, Flags::empty());
                let base = class.children[1].children.first().and_then(|base| base.children.first()).cloned();
                call_of(at, base.unwrap_or_else(|| Draft::leaf(Kind::Name, at, "Any")), [class])
                    .with_flags(Flags::CONSTRUCTS)
            }
            "property_delegate" => self.delegate(syntax),
            "parenthesized_expression" | "interpolated_expression" | "nullable_type" => self.operand(syntax),
            _ => self.other(syntax),
        }
    }
}

impl Lowerer<'_> {
    /// Whether `this@Name` reaches past the receivers of extensions and lambdas.
    fn names_a_class(&self, this: Syntax<'_>) -> bool {
        first_part(this).is_some_and(|label| self.text(label).starts_with(char::is_uppercase))
    }

    fn sides(&self, syntax: Syntax<'_>) -> [Draft; 2] {
        [self.operand(syntax), self.optional(parts(syntax).into_iter().skip(1).last())]
    }

    /// `.name`, `::name` or `[index]` after an object. `whole` is the expression that it is a part of.
    fn selection(&self, object: Draft, suffix: Syntax<'_>, whole: Span) -> Draft {
        let at = Span { end: span(suffix).end, ..whole };
        match suffix.kind() {
            "navigation_suffix" => {
                let name = child_of_kind(suffix, "simple_identifier").map_or("class", |name| self.word(name));
                let is_reference = has_token(suffix, "::") && name != "class";
                // These two properties of a `Result` are what other languages ask by a call.
                let is_question = matches!(name, "isSuccess" | "isFailure")
                    && matches!(object.kind, Kind::Name | Kind::Try)
                    && !self.source[at.end as usize..].starts_with('(');
                object.followed_by(at, |object, at| {
                    let member = Draft::new(Kind::Member, at, [object]).with_text(name);
                    if is_question { member.inside(Kind::Call) } else { member.flagged_if(is_reference, Flags::PATH) }
                })
            }
            "indexing_suffix" => {
                let mut keys = self.expressions(suffix);
                let key = if keys.len() > 1 { Draft::new(Kind::List, span(suffix), keys) } else { keys.pop().into() };
                object.followed_by(at, |object, at| Draft::new(Kind::Index, at, [object, key]))
            }
            _ => object,
        }
    }

    /// `A::b`, `A::class` or `::b`.
    fn reference(&self, syntax: Syntax<'_>) -> Draft {
        let name = child_of_kind(syntax, "simple_identifier").map(|name| self.word(name));
        let reference = match child_of_kind(syntax, "type_identifier") {
            Some(object) => Draft::new(Kind::Member, span(syntax), [self.expression(object)]),
            None => Draft::new(Kind::Name, span(syntax), []),
        };
        reference.with_text(name.unwrap_or("class")).flagged_if(name.is_some(), Flags::PATH)
    }

    /// Those in the brackets of a node.
    pub(super) fn arguments(&self, holder: Syntax<'_>) -> Vec<Draft> {
        child_of_kind(holder, "value_arguments").map(|list| self.expressions(list)).unwrap_or_default()
    }

    pub(super) fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let (Some(mut function), Some(suffix)) = (first_part(syntax), child_of_kind(syntax, "call_suffix")) else {
            return self.other(syntax);
        };
        let trailing = child_of_kind(suffix, "annotated_lambda");
        let mut first = suffix;
        // The grammar may take `f(a) { … }` for two calls.
        if let Some((inner, brackets)) = first_part(function).zip(child_of_kind(function, "call_suffix"))
            && parts(suffix).len() == 1
            && trailing.is_some()
            && child_of_kind(brackets, "annotated_lambda").is_none()
        {
            (function, first) = (inner, brackets);
        }
        let (at, mut arguments) = (span(syntax), self.arguments(first));
        let selector =
            child_of_kind(function, "navigation_suffix").filter(|_| function.kind() == "navigation_expression");
        let name = selector.map_or(Some(function), first_part).filter(|it| it.kind() == "simple_identifier");
        let name = name.map_or("", |name| self.word(name));
        let label = trailing.and_then(|it| self.label(child_of_kind(it, "label"))).unwrap_or(name);
        let lambda = trailing.and_then(|it| child_of_kind(it, "lambda_literal"));
        let mut object = None;
        if let Some(written) = first_part(function).filter(|_| selector.is_some()) {
            let unvalued = self.construct(written).unwrap_or_else(|| self.expression(written));
            match self.handled(unvalued, at, name, lambda, &mut arguments) {
                Ok(attempt) => return attempt,
                Err(other) => object = Some(valued(*other)),
            }
        }
        let is_conditional = selector.is_some_and(|it| has_token(it, "?."));
        if let Some(operand) = object.take_if(|_| name == "not" && arguments.is_empty() && !is_conditional) {
            return Draft::new(Kind::Not, at, [operand]);
        }
        if let Some(site) = lambda.map(|lambda| Site { at, name, label, lambda, is_conditional })
            && self.is_inlined(&site, object.is_some(), arguments.len())
        {
            return self.inline(&site, object.or(arguments.pop()));
        }
        if let [reference] = &mut arguments[..]
            && let Some(operand) = object.take_if(|_| name == "let" && !is_conditional && is_bound_reference(reference))
        {
            reference.flags -= Flags::PATH;
            return call_of(at, arguments.remove(0), [operand]);
        }
        let mut callee = match object.zip(selector) {
            Some((object, selector)) => self.selection(object, selector, span(function)),
            None => self.expression(function),
        };
        // `"title" { … }` calls an operator of the string.
        if matches!(callee.kind, Kind::String | Kind::Template) {
            let operator = Draft::leaf(Kind::Name, callee.span, "invoke");
            arguments.insert(0, std::mem::replace(&mut callee, operator));
        }
        let runs_at_once = Language::Kotlin.data().runs_at_once.iter().any(|it| it == name);
        if let Some(lambda) = lambda.filter(|it| runs_at_once && self.leaves_its_function(*it)) {
            let opening = call_of(Span { end: span(lambda).start, ..at }, callee, arguments);
            return Draft::new(Kind::With, at, [Draft::group([opening]), self.inlined_parts(lambda, label).1]);
        }
        arguments.extend(lambda.map(|lambda| self.lambda(lambda, label)));
        let types = child_of_kind(first, "type_arguments");
        callee.followed_by(at, |callee, at| {
            self.applied_to_types(self.with_optional_chain(call_of(at, callee, arguments), "?."), types)
        })
    }

    /// `a f b` is `a.f(b)`, and `a to b` is a pair.
    fn infix(&self, syntax: Syntax<'_>) -> Draft {
        let [object, name, argument] = parts(syntax)[..] else { return self.other(syntax) };
        let (object, argument) = (self.expression(object), self.expression(argument));
        match self.word(name) {
            "to" => Draft::new(Kind::List, span(syntax), [object, argument]),
            "and" => operation("&", span(syntax), [object, argument]),
            "or" => operation("|", span(syntax), [object, argument]),
            word => {
                let callee = Draft::new(Kind::Member, Span { end: span(name).end, ..span(syntax) }, [object]);
                call_of(span(syntax), callee.with_text(word), [argument])
            }
        }
    }

    /// A property that is `by lazy { … }` holds the lambda's value. What another delegate gives is not known.
    fn delegate(&self, syntax: Syntax<'_>) -> Draft {
        let mut value = self.operand(syntax);
        let is_lazy = value.kind == Kind::Call && value.children[0].text == "lazy";
        let Some(mut lambda) = value.children.pop_if(|last| is_lazy && last.kind == Kind::Function) else {
            return value.inside(Kind::Other).with_text(syntax.kind());
        };
        let mut body = Draft::from(lambda.children.pop());
        body.children.iter_mut().filter(|it| it.flags.contains(Flags::IMPLICIT)).for_each(|it| it.kind = Kind::Tail);
        // In a function it runs only if the variable is read.
        let is_local = syntax.parent().and_then(|it| it.parent()).is_some_and(|it| it.kind() == "statements");
        if is_local {
            operation("??", span(syntax), [Draft::leaf(Kind::Other, body.span, "unread"), body])
        } else {
            body
        }
    }

    fn string(&self, syntax: Syntax<'_>) -> Draft {
        let is_raw = self.text(syntax).starts_with("\"\"\"");
        let piece = |part: Syntax<'_>| match part.kind() {
            "string_content" if is_raw => Some(self.leaf(Kind::String, part)),
            "string_content" => Some(Draft::leaf(Kind::String, span(part), unescape(self.text(part)))),
            "interpolated_expression" | "interpolated_identifier" => Some(self.expression(part)),
            _ => None,
        };
        Draft::interpolated(span(syntax), parts(syntax).into_iter().filter_map(piece))
    }
}

/// Whether an argument is `::f` or `object::f`, and not `Class::f`.
fn is_bound_reference(argument: &Draft) -> bool {
    let is_object = |it: &Draft| !it.text.starts_with(char::is_uppercase);
    argument.flags.contains(Flags::PATH) && argument.children.iter().all(is_object)
}

/// The first of a node's own tokens.
fn operator_of(syntax: Syntax<'_>) -> &str {
    syntax.children(&mut syntax.walk()).find(|child| !child.is_named()).map_or("", |operator| operator.kind())
}
