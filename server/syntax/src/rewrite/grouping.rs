//! Finds what needs parentheses to stay one operand: a capture in the replacement, or the replacement in its place.

use tree_sitter::Node as Syntax;

use super::capture::{Captures, Key, depth_change, significant};
use super::excerpt::{Excerpt, covering, is_sequence, lineage, node_at, with_macros_as_calls};
use super::template::{Filled, Operand};
use crate::lowering::span;
use crate::{SourceFile, Span};

/// The kinds of node, in all grammars, that join an operator to operands.
const OPERATIONS: [&str; 38] = [
    "additive_expression",
    "as_expression",
    "await",
    "binary",
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "cast_expression",
    "check_expression",
    "comparison_expression",
    "comparison_operator",
    "conditional",
    "conditional_expression",
    "conjunction_expression",
    "disjunction_expression",
    "elvis_expression",
    "equality_expression",
    "infix_expression",
    "instanceof_expression",
    "is_expression",
    "is_pattern_expression",
    "multiplicative_expression",
    "not_operator",
    "pointer_expression",
    "prefix_expression",
    "prefix_unary_expression",
    "range",
    "range_expression",
    "reference_expression",
    "satisfies_expression",
    "ternary_expression",
    "type_assertion",
    "type_cast_expression",
    "unary",
    "unary_expression",
    "unary_op_expression",
    "unary_operator",
    "update_expression",
];

/// Those that take as much as they can of what follows.
const OPEN_ENDED: [&str; 10] = [
    "arrow_function",
    "assignment_expression",
    "augmented_assignment_expression",
    "closure_expression",
    "lambda",
    "lambda_expression",
    "named_expression",
    "sequence_expression",
    "yield",
    "yield_expression",
];

/// Those that are valid only in some places, although the grammars take them anywhere.
const RESTRICTED: [&str; 3] = ["named_expression", "sequence_expression", "yield"];

/// The operators whose precedence is beyond doubt, and between which parentheses would only be noise.
const CONNECTIVES: [&str; 7] = ["&&", "||", "and", "or", "?", "if", "else"];

/// The first operand that is not yet safe where it stands.
pub(super) fn first_loose_part(
    excerpt: &Excerpt,
    captures: &Captures,
    filled: &Filled,
    result: &SourceFile,
) -> Option<Operand> {
    let last_byte = Span { start: captures.whole.end - 1, ..captures.whole };
    let old = with_macros_as_calls(&excerpt.file, [captures.whole, last_byte]);
    let values = filled.uses.iter().enumerate().filter(|(_, (key, _))| matches!(key, Key::Variable(_)));
    let new = with_macros_as_calls(result, values.clone().map(|(_, (_, at))| *at).chain([filled.whole]));
    let (old, new) = (old.as_ref().unwrap_or(&excerpt.file), new.as_ref().unwrap_or(result));

    let before = |key| node_at(old, captures.get(key)?);
    let loose_use = values.clone().find(|(_, (key, at))| {
        !before(key).is_some_and(|was| is_same_operand(was, old, new, *at)) || ends_statement_early(new, *at, filled)
    });
    let negated = captures.is_negated.then(|| negated_part(filled, new));
    let loose_negation = negated.is_some_and(|at| !node_at(new, at).is_some_and(|node| is_tight(node, new)));
    // A replacement that has come apart can take a capture with it, and then only the replacement needs parentheses.
    let is_whole_safe = is_in_place(old, captures.whole, new, filled);
    let may_group_whole = !is_whole_safe && !filled.is_grouped && !is_statement(old, captures.whole);
    if loose_negation {
        return Some(Operand::Negated);
    }
    let loose_use = loose_use.filter(|_| !may_group_whole).map(|(index, _)| Operand::Use(index));
    loose_use.or((!is_whole_safe).then_some(Operand::Whole))
}

/// What follows the `!` that was put before a replacement.
fn negated_part(filled: &Filled, new: &SourceFile) -> Span {
    let bracket = u32::from(filled.is_grouped);
    let negation = new.language().frontend().negation().len() as u32;
    Span { start: filled.whole.start + bracket + negation, end: filled.whole.end - bracket }
}

fn is_same_operand(was: Syntax<'_>, old: &SourceFile, new: &SourceFile, at: Span) -> bool {
    let Some(node) = node_at(new, at) else { return false };
    let is_same_kind = node.kind() == was.kind() || [node, was].iter().all(|each| each.kind().ends_with("identifier"));
    let is_restricted = RESTRICTED.contains(&node.kind()) || has_bare_line_end(new, at);
    let is_bracketed = node.parent().and_then(|parent| parent.child(0)).is_some_and(|first| first.kind() == "(");
    let skips_alike = !is_optional_chain(new, at) || skipped_by(was, old) == skipped_by(node, new);
    is_same_kind && is_tight(node, new) && (is_bracketed || !is_restricted) && skips_alike
}

/// Whether a capture's closing brace cuts it off from the rest of the replacement, as in Rust's `if a {} else {} * 2`.
fn ends_statement_early(new: &SourceFile, at: Span, filled: &Filled) -> bool {
    let rest = new.text().slice(Span { start: at.end, end: filled.whole.end }).trim_start();
    new.text().slice(at).ends_with('}') && !rest.is_empty() && !rest.starts_with([';', '}']) && is_statement(new, at)
}

/// Whether a span has a `?.` that skips the rest of its chain.
fn is_optional_chain(file: &SourceFile, at: Span) -> bool {
    let mut depth = 0;
    significant(file, at).iter().any(|token| {
        depth += depth_change(token.text);
        depth == 0 && token.text == "?."
    })
}

/// The kind of node that takes the value of a chain which goes on after this part of it.
fn skipped_by<'t>(part: Syntax<'t>, file: &SourceFile) -> Option<&'t str> {
    let chain = lineage(part).find(|each| !has_suffix(*each, file)).filter(|chain| *chain != part)?;
    Some(chain.parent()?.kind())
}

/// Whether a member, a call, an index or the like is applied to a node.
fn has_suffix(node: Syntax<'_>, file: &SourceFile) -> bool {
    let is_first = node.parent().is_some_and(|parent| !is_sequence(parent) && parent.start_byte() == node.start_byte());
    let is_suffix = |next: Syntax<'_>| {
        let is_operator = next.parent().is_some_and(is_operation);
        !is_operator && file.text().slice(span(next)).starts_with(['.', '(', '[', '?', '!', '`'])
    };
    is_first && node.next_sibling().is_some_and(is_suffix)
}

/// Whether there is a line end in a span that no bracket in the span encloses. It may end a statement.
fn has_bare_line_end(file: &SourceFile, at: Span) -> bool {
    let mut depth = 0;
    significant(file, at).windows(2).any(|pair| {
        depth += depth_change(pair[0].text);
        depth == 0 && file.text().slice(Span { start: pair[0].span.end, end: pair[1].span.start }).contains('\n')
    })
}

/// Whether a node can do without parentheses.
///
/// The grammars take `a == b == c`, `-a ** b` and `a ?? b || c`, which the languages do not, and they misplace `await`.
/// So an operation inside another has parentheses even where the tree has the right shape without.
fn is_tight(node: Syntax<'_>, file: &SourceFile) -> bool {
    let Some(parent) = node.parent() else { return true };
    // At the start of a statement, a closing brace ends it.
    let is_leading_block = node.prev_sibling().is_none() && file.text().slice(span(node)).ends_with('}');
    if is_leading_block && (has_suffix(node, file) || is_operation(parent)) {
        return false;
    }
    let is_open_ended = OPEN_ENDED.contains(&node.kind());
    if !is_operation(node) && !is_open_ended {
        return true;
    }
    if !is_operation(parent) {
        return !has_suffix(node, file);
    }
    let has_operator =
        |each: Syntax<'_>, wanted: &[&str]| each.children(&mut each.walk()).any(|child| wanted.contains(&child.kind()));
    let is_choice = matches!(node.kind(), "conditional_expression" | "ternary_expression");
    has_operator(parent, &CONNECTIVES) && !is_open_ended && !is_choice && !has_operator(node, &["??"])
}

fn is_operation(node: Syntax<'_>) -> bool {
    // JavaScript's `await a`, and not Rust's `a.await`.
    let is_prefix_await =
        node.kind() == "await_expression" && node.child(0).is_some_and(|first| first.kind() == "await");
    is_prefix_await || OPERATIONS.contains(&node.kind())
}

/// Whether the replacement is one operand with the same code around it, or statements in the place of statements.
fn is_in_place(old: &SourceFile, matched: Span, new: &SourceFile, filled: &Filled) -> bool {
    let (Some(was), Some(node)) = (covering(old, matched), covering(new, filled.whole)) else { return false };
    if is_at(node, filled.whole, new) && passes_for_block(node) && was.kind() != node.kind() {
        return false;
    }
    if is_statement(old, matched) && is_statement(new, filled.whole) {
        return true;
    }
    let around = |node, at, file| {
        let outer = lineage(node).filter(|each| !is_at(*each, at, file));
        Vec::from_iter(outer.map(|each| each.kind()))
    };
    // Python's `b == c` in `a < b == c` is no node.
    let is_one_node = is_at(was, matched, old) && is_at(node, filled.whole, new) && !node.is_error();
    let is_arguments = filled.is_grouped && !node.kind().starts_with("parenthesized");
    is_one_node && !is_arguments && is_tight(node, new) && around(was, matched, old) == around(node, filled.whole, new)
}

/// JavaScript takes an object for a block where either may stand. Its grammar may take it for either.
fn passes_for_block(node: Syntax<'_>) -> bool {
    let may_hold_block = |parent: Syntax<'_>| matches!(parent.kind(), "arrow_function" | "expression_statement");
    node.kind() == "statement_block" || (node.kind() == "object" && node.parent().is_some_and(may_hold_block))
}

/// Whether a span is one or more whole statements of a block.
fn is_statement(file: &SourceFile, at: Span) -> bool {
    let Some(block) = covering(file, at).and_then(|node| lineage(node).find(|each| is_sequence(*each))) else {
        return false;
    };
    let statements = Vec::from_iter(block.named_children(&mut block.walk()));
    let ends_there = |each: &Syntax<'_>| is_at(*each, Span { start: span(*each).start, end: at.end }, file);
    statements.iter().any(|each| span(*each).start == at.start) && statements.iter().any(ends_there)
}

/// Whether a node lies at a span, with or without a semicolon after it.
fn is_at(node: Syntax<'_>, at: Span, file: &SourceFile) -> bool {
    let rest = Span { start: at.end, end: span(node).end };
    span(node).start == at.start && rest.start <= rest.end && matches!(file.text().slice(rest).trim(), "" | ";")
}
