//! C#'s patterns, as the tests that they stand for.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, implicit, operation};
use crate::{Flags, Kind, Span};

impl Lowerer<'_> {
    /// Whether a value fits a pattern. Only the first mention of the value runs its calls.
    pub(super) fn test(&self, at: Span, value: Draft, pattern: Option<Syntax<'_>>) -> Draft {
        let Some(pattern) = pattern else { return value };
        let again = value.echo();
        match pattern.kind() {
            "parenthesized_pattern" => self.test(at, value, first_part(pattern)),
            "negated_pattern" => self.test(at, value, first_part(pattern)).inside(Kind::Not),
            "and_pattern" | "or_pattern" => {
                let sides =
                    [self.test(at, value, pattern.child_in("left")), self.test(at, again, pattern.child_in("right"))];
                operation(self.field_text(pattern, "operator"), at, sides)
            }
            "relational_pattern" => {
                operation(pattern.child(0).map_or("", |it| it.kind()), at, [value, self.operand(pattern)])
            }
            "constant_pattern" => operation("==", at, [value, self.operand(pattern)]),
            "type_pattern" => operation("instanceof", at, [value, self.field(pattern, "type")]),
            "recursive_pattern" => {
                let first = match (pattern.child_in("name"), pattern.child_in("type")) {
                    (None, Some(class)) => operation("instanceof", at, [value, self.expression(class)]),
                    (None, None) => operation("!=", at, [value, Draft::new(Kind::Null, span(pattern), [])]),
                    _ => Draft::new(Kind::Fits, at, [self.target(pattern), value]),
                };
                let clauses = parts(pattern).into_iter().filter(|part| part.kind().ends_with("_clause"));
                let subpatterns = clauses.flat_map(|clause| parts(clause).into_iter().enumerate());
                let tests = subpatterns.map(|(position, part)| self.test_of_part(at, again.clone(), position, part));
                all(at, [first].into_iter().chain(tests).collect())
            }
            _ => Draft::new(Kind::Fits, at, [self.target(pattern), value]),
        }
    }

    /// `Name: pattern`, or a pattern for some position.
    fn test_of_part(&self, at: Span, mut object: Draft, position: usize, subpattern: Syntax<'_>) -> Draft {
        let part = match parts(subpattern)[..] {
            [path, _] => self
                .text(path)
                .split('.')
                .fold(object, |object, name| Draft::new(Kind::Member, span(path), [object]).with_text(name.trim())),
            _ if object.kind == Kind::List && position < object.children.len() => object.children.swap_remove(position),
            _ => {
                let key = Draft::leaf(Kind::Number, span(subpattern), position.to_string());
                Draft::new(Kind::Index, span(subpattern), [object, key])
            }
        };
        self.test(at, part, parts(subpattern).pop())
    }

    /// A pattern that declares names, as a target. `T name` takes a `T` apart, as `T(name)` does.
    pub(super) fn target(&self, pattern: Syntax<'_>) -> Draft {
        let class = pattern.child_in("type").filter(|class| class.kind() != "implicit_type");
        let name = match (pattern.kind(), pattern.child_in("name")) {
            ("identifier" | "discard", _) => return self.declared(pattern),
            ("parenthesized_variable_designation" | "list_pattern", _) => {
                return Draft::new(Kind::List, span(pattern), self.each(pattern, Self::target));
            }
            ("constant_pattern", _) => return self.operand(pattern),
            (_, Some(name)) => self.declared(name).with_type(self.optional_type(class)),
            (_, None) => {
                match parts(pattern).pop().filter(|last| Some(*last) != class && !last.kind().ends_with("_clause")) {
                    Some(limit) if pattern.kind() == "relational_pattern" => self.expression(limit),
                    Some(last) => self.target(last),
                    None => Draft::leaf(Kind::Name, span(pattern), "_"),
                }
            }
        };
        match class {
            Some(class) if pattern.kind() != "declaration_expression" => {
                call_of(span(pattern), self.expression(class), [name])
            }
            None if pattern.kind() == "recursive_pattern" => {
                call_of(span(pattern), Draft::leaf(Kind::Name, span(pattern), "object"), [name])
            }
            _ => name,
        }
    }

    /// A pattern that is neither constants nor one declaration becomes a part of the guard.
    pub(super) fn case(
        &self,
        at: Span,
        subject: &Draft,
        pattern: Option<Syntax<'_>>,
        guard: Option<Syntax<'_>>,
        body: Draft,
    ) -> Draft {
        let (mut values, mut tests) = (Vec::new(), Vec::new());
        if let Some(pattern) = pattern.filter(|pattern| pattern.kind() != "discard")
            && !self.add_values(pattern, &mut values)
        {
            values.clear();
            tests.push(self.test(span(pattern), subject.echo(), Some(pattern)));
        }
        tests.extend(guard.map(|guard| self.operand(guard)));
        let guard = all(tests.iter().map(|test| test.span).reduce(Span::cover).unwrap_or(at), tests);
        Draft::new(Kind::Case, at, [Draft::group(values), guard, body])
    }

    fn add_values(&self, pattern: Syntax<'_>, values: &mut Vec<Draft>) -> bool {
        match pattern.kind() {
            "or_pattern" => return parts(pattern).into_iter().all(|side| self.add_values(side, values)),
            "constant_pattern" | "declaration_pattern" | "var_pattern" | "type_pattern" => {
                values.push(self.target(pattern))
            }
            kind if kind.ends_with("_pattern") => return false,
            _ => values.push(self.expression(pattern)),
        }
        true
    }

    pub(super) fn switch_expression(&self, syntax: Syntax<'_>) -> Draft {
        let subject = self.operand(syntax);
        let lower = |arm: Syntax<'_>| {
            let value = self.optional(parts(arm).into_iter().skip(1).last());
            let body = if value.kind == Kind::Throw { value } else { implicit(Kind::Tail, value) };
            self.case(span(arm), &subject, first_part(arm), child_of_kind(arm, "when_clause"), body.inside(Kind::Block))
        };
        let cases: Vec<Draft> = parts(syntax).into_iter().skip(1).map(lower).collect();
        Draft::new(Kind::Switch, span(syntax), [subject].into_iter().chain(cases)).with_flags(Flags::EXHAUSTIVE)
    }
}

/// Joins tests in halves, so that a long list makes no deep tree.
fn all(at: Span, mut tests: Vec<Draft>) -> Draft {
    if tests.len() < 2 {
        return tests.pop().into();
    }
    let second = tests.split_off(tests.len().div_ceil(2));
    Draft::new(Kind::And, at, [all(at, tests), all(at, second)])
}
