//! The `match` statement and its patterns.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::statements::is_parenthesized;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::{first_part, parts};
use crate::{Flags, Kind};

const ALTERNATIVES: &str = "union_pattern";

impl Lowerer<'_> {
    pub(super) fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let subject = self.one_or_tuple(syntax, "subject");
        let cases = syntax.child_in("body").map(|body| self.each(body, Self::case)).unwrap_or_default();
        let is_exhaustive = cases.iter().any(|case| match case.children.as_slice() {
            [patterns, guard, _] if guard.kind == Kind::Missing => {
                patterns.children.last().is_none_or(|pattern| pattern.kind == Kind::Name)
            }
            _ => false,
        });
        Draft::new(Kind::Switch, span(syntax), std::iter::once(subject).chain(cases))
            .flagged_if(is_exhaustive, Flags::EXHAUSTIVE)
    }

    fn case(&self, syntax: Syntax<'_>) -> Draft {
        let written = parts(syntax).into_iter().filter(|part| part.kind() == "case_pattern");
        let mut patterns = Draft::group(written.map(|pattern| self.pattern(pattern)));
        if has_token(syntax, ",") {
            patterns = Draft::group([Draft { kind: Kind::List, ..patterns }]);
        } else if let Some(union) =
            patterns.children.pop_if(|only| only.kind == Kind::Other && only.text == ALTERNATIVES)
        {
            patterns = Draft::group(union.children);
        }
        if patterns.children.iter().any(|pattern| pattern.kind == Kind::Name && pattern.text == "_") {
            patterns = Draft::group([]);
        }
        let guard = self.field_as(syntax, "guard", Self::operand);
        Draft::new(Kind::Case, span(syntax), [patterns, guard, self.body(syntax)])
    }

    fn pattern(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        match syntax.kind() {
            "_" => self.name(syntax),
            "identifier" => self.target(syntax),
            "dotted_name" if syntax.named_child_count() == 1 => self.patterns_in(syntax).pop().into(),
            "dotted_name" => self.dotted(syntax),
            "case_pattern" => self.patterns_in(syntax).pop().into(),
            "tuple_pattern" if is_parenthesized(syntax) => self.patterns_in(syntax).pop().into(),
            "tuple_pattern" | "list_pattern" => Draft::new(Kind::List, at, self.patterns_in(syntax)),
            "splat_pattern" => Draft::new(Kind::Spread, at, self.patterns_in(syntax)),
            "class_pattern" => {
                let class = first_part(syntax).map(|class| self.dotted(class)).into();
                Draft::new(Kind::Call, at, std::iter::once(class).chain(self.patterns_in(syntax).into_iter().skip(1)))
            }
            "keyword_pattern" => {
                let key = first_part(syntax).map(|key| self.leaf(Kind::String, key));
                Draft::new(Kind::Pair, at, [key.into(), self.patterns_in(syntax).pop().into()])
            }
            "dict_pattern" => {
                let (mut entries, mut inner) = (vec![Draft::missing()], self.patterns_in(syntax).into_iter());
                while let Some(key) = inner.next() {
                    entries.push(match (key.kind != Kind::Spread).then(|| inner.next()).flatten() {
                        Some(value) => Draft::new(Kind::Pair, key.span.cover(value.span), [key, value]),
                        None => key,
                    });
                }
                Draft::new(Kind::Record, at, entries)
            }
            kind @ (ALTERNATIVES | "as_pattern") => {
                Draft::new(Kind::Other, at, self.patterns_in(syntax)).with_text(kind)
            }
            _ => self.expression(syntax),
        }
    }

    /// The grammar gives `_` and the sign of a number no node of their own.
    fn patterns_in(&self, syntax: Syntax<'_>) -> Vec<Draft> {
        let (mut patterns, mut minus) = (Vec::new(), None);
        for child in syntax.children(&mut syntax.walk()).filter(|child| !child.is_extra() && !child.is_error()) {
            if child.kind() == "-" {
                minus = Some(span(child));
            } else if child.is_named() || child.kind() == "_" {
                let pattern = self.pattern(child);
                patterns.push(match minus.take() {
                    Some(sign) => Draft::new(Kind::Unary, sign.cover(pattern.span), [pattern]).with_text("-"),
                    None => pattern,
                });
            }
        }
        patterns
    }

    fn dotted(&self, syntax: Syntax<'_>) -> Draft {
        let member = |object: Draft, name: Draft| {
            Draft::new(Kind::Member, object.span.cover(name.span), [object]).with_text(name.text)
        };
        parts(syntax).into_iter().map(|name| self.name(name)).reduce(member).into()
    }
}
