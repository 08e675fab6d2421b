//! What code must have only where a pattern has it: `await`, `?`, casts, type arguments and keywords.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::pattern::{self, Hole, has_keywords_of, type_fits};
use uphold_syntax::{Annotation, Kind, Meaning, Modifiers, Node};

use super::Match;
use super::unify::{Solutions, Unifier};
use crate::behaviour::errors;

/// Whether a part of a pattern asks for more than its node.
pub(super) fn asks_for_more(pattern: Node<'_>) -> bool {
    annotations(pattern).next().is_some() || operators(pattern).next().is_some()
}

/// Whether code has all that is written on a part of a pattern.
pub(super) fn has_all_of(pattern: Node<'_>, code: NodeRef<'_>) -> bool {
    let has_annotation = |wanted| annotations(code.node).any(|own| annotation_fits(wanted, own));
    // Elsewhere a reference may have been taken earlier, and stored.
    let is_only_a_reference = pattern.has_modifier(Modifiers::REFERENCE) && Hole::of(pattern).is_some();
    annotations(pattern).all(has_annotation)
        && operators(pattern).all(|operator| is_operand_of(operator, code))
        && has_keywords_of(pattern, code.node)
        && !(is_only_a_reference && ast::is_statement(pattern) && !code.has_modifier(pattern.modifiers()))
}

/// Those of an expression, and of the `await` and `?` around it.
fn annotations(value: Node<'_>) -> impl Iterator<Item = &Annotation> {
    value.lineage().take(1 + operators(value).count()).flat_map(Node::annotations)
}

fn annotation_fits(wanted: &Annotation, own: &Annotation) -> bool {
    match (wanted, own) {
        (Annotation::Cast(wanted), Annotation::Cast(own))
        | (Annotation::Satisfies(wanted), Annotation::Satisfies(own))
        | (Annotation::TypeArguments(wanted), Annotation::TypeArguments(own)) => type_fits(wanted, own),
        _ => wanted == own,
    }
}

/// The `await` and `?` that are applied to an expression.
fn operators(operand: Node<'_>) -> impl Iterator<Item = Kind> {
    operand.ancestors().map(Node::kind).take_while(|kind| matches!(kind, Kind::Await | Kind::Propagate))
}

/// Whether an operator is applied to a value: where it stands, once its error is dressed up, or through a variable.
fn is_operand_of(operator: Kind, code: NodeRef<'_>) -> bool {
    let keeps_it = |next: &Node<'_>| matches!(call::meaning(*next), Some(Meaning::Preserves | Meaning::Demands));
    let mut value = code.node;
    loop {
        match value.parent().filter(|parent| matches!(parent.kind(), Kind::Await | Kind::Propagate)) {
            Some(applied) if applied.is(operator) => return true,
            Some(other) => value = other,
            None => match call::chained(value).filter(keeps_it) {
                Some(dressed) => value = dressed,
                None => break,
            },
        }
    }
    let variable = value.parent().and_then(assignment).filter(|(_, given)| *given == value && code.is(Kind::Call));
    variable.is_some_and(|(name, _)| errors::uses(code.at(name)).any(|it| operators(it.node).any(|it| it == operator)))
}

/// Whether a pattern that is only a type, such as `Option<String>` or `Optional[str]`, is the one that is written.
pub(super) fn is_written_type(pattern: Node<'_>, code: Node<'_>) -> Option<bool> {
    let declared = ast::Declaration::cast(code).and_then(ast::Declaration::declared_type).unwrap_or(code);
    let is_subscript = pattern.is(Kind::Index) && declared.is(Kind::Type);
    let wanted = pattern::lone_type(pattern).or_else(|| is_subscript.then(|| pattern.source().replace(' ', "")))?;
    Some(declared.is(Kind::Type) && type_fits(&wanted, declared.text()))
}

impl<'a> Unifier<'_, 'a> {
    /// A type matches whole: as it is written, or as another name for the same class.
    pub(super) fn declared_type(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        if type_fits(pattern.text(), code.text()) {
            return vec![found];
        }
        let has_arguments = pattern.written_type().is_some_and(|written| !written.arguments().is_empty());
        match ast::Type::of(pattern).path().zip(ast::Type::of(code).path()) {
            Some((wanted, given)) if !has_arguments && is_its_class(pattern) && is_its_class(code.node) => {
                self.node(wanted, given, found)
            }
            _ => Vec::new(),
        }
    }
}

/// Whether a `Type` is the class that its path names, and no option, pointer or other wrapper of that.
pub(super) fn is_its_class(declared: Node<'_>) -> bool {
    let class = ast::Type::of(declared).path().and_then(ast::last_name);
    !declared.text().starts_with('*') && declared.written_type().is_none_or(|written| written.name() == class)
}
