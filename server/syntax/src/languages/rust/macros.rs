//! What Rust's macros mean: calls of them, and the few that steer control.

use smol_str::format_smolstr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::expressions::Content;
use super::statements::{all_of, fits};
use super::tokens::inner_tokens;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{child_of_kind, span};
use crate::pattern::Hole;
use crate::recovery::first_part;
use crate::{Kind, Span};

impl Lowerer<'_> {
    pub(super) fn macro_invocation(&self, syntax: Syntax<'_>) -> Draft {
        match child_of_kind(syntax, "token_tree") {
            Some(tree) => self.macro_call(self.field(syntax, "macro"), tree),
            None => self.other(syntax),
        }
    }

    pub(super) fn macro_call(&self, mut callee: Draft, tree: Syntax<'_>) -> Draft {
        let (at, name) = (callee.span.cover(span(tree)), callee.text.clone());
        if let Some(test) = (name == "matches").then(|| self.matches(tree)).flatten() {
            return Draft { span: at, ..test };
        }
        if name == "stringify" {
            return Draft::leaf(Kind::String, at, self.text(tree).trim_matches(['(', ')']));
        }
        let mut arguments = self.token_arguments(tree);
        if matches!(name.as_str(), "try" | "r#try") && arguments.len() == 1 {
            return Draft::new(Kind::Propagate, at, arguments);
        }
        if name == "vec" {
            return Draft::new(Kind::List, at, arguments);
        }
        self.expose_captures(tree, &mut arguments);
        let is_condition = |first: &Draft| Hole::named(&first.text) != Some(Hole::Ellipsis);
        let condition = (name == "ensure" && arguments.first().is_some_and(is_condition)).then(|| arguments.remove(0));
        callee.text = format_smolstr!("{name}!");
        let call = Draft::new(Kind::Call, at, std::iter::once(callee).chain(arguments));
        match condition {
            Some(condition) => {
                let failure = return_error(at, Some(call)).inside(Kind::Block);
                Draft::new(Kind::If, at, [condition.inside(Kind::Not), failure, Draft::missing()])
            }
            None if name == "bail" => return_error(at, Some(call)),
            None => call,
        }
    }

    fn matches(&self, tree: Syntax<'_>) -> Option<Draft> {
        let tokens = inner_tokens(tree);
        let (value, rest) = tokens.split_at(tokens.iter().position(|token| token.kind() == ",")?);
        let pattern = &rest[1..rest.len() - usize::from(rest.len() > 1 && rest.last()?.kind() == ",")];
        let (mut alternatives, guard) = self.reparse(("match x{", "=>0}"), pattern, &[], |lowerer, switch| {
            Some(lowerer.arm_pattern(first_part(switch.child_in("body")?)?))
        })?;
        let pattern = match alternatives.len() {
            1 => alternatives.pop()?,
            _ => Draft { kind: Kind::Other, ..Draft::group(alternatives) }.with_text("or_pattern"),
        };
        let test = fits(pattern, self.argument(value)?);
        Some(if guard.kind == Kind::Missing { test } else { all_of(vec![test, guard]) })
    }

    /// Turns each string argument that holds `{name}` into a `Template`.
    fn expose_captures(&self, tree: Syntax<'_>, arguments: &mut [Draft]) {
        for position in 0..arguments.len() {
            let Draft { kind: Kind::String, text, span: at, .. } = &arguments[position] else { continue };
            let literal = text.contains('{').then(|| tree.descendant_for_byte_range(at.range().start, at.range().end));
            let Some(literal) = literal.flatten().filter(|literal| literal.kind().ends_with("string_literal")) else {
                continue;
            };
            let is_argument =
                |name: &str| arguments.iter().any(|each| each.kind == Kind::Pair && each.children[0].text == name);
            let (inside, content) = self.string_content(literal);
            arguments[position] = Draft::interpolated(*at, template_parts(inside, content, is_argument));
        }
    }
}

fn return_error(at: Span, error: Option<Draft>) -> Draft {
    Draft::new(Kind::Call, at, std::iter::once(Draft::leaf(Kind::Name, at, "Err")).chain(error)).inside(Kind::Return)
}

/// Cuts a format string at each `{name}` or `{name:…}` that captures a variable.
fn template_parts(at: Span, content: Content<'_>, is_argument: impl Fn(&str) -> bool) -> Vec<Draft> {
    let text = content.text;
    let place = |start: usize, end: usize| Span { start: at.start + start as u32, end: at.start + end as u32 };
    let literal = |start, end| {
        Draft::leaf(Kind::String, place(start, end), Content { text: &text[start..end], ..content }.decode())
    };
    let (mut parts, mut done, mut next) = (Vec::new(), 0, 0);
    while let Some(open) = text[next..].find('{').map(|offset| next + offset) {
        next = open + 1;
        if text[next..].starts_with('{') {
            next += 1;
            continue;
        }
        let Some(close) = text[next..].find(['{', '}']).map(|offset| next + offset) else { break };
        let name = text[next..close].split(':').next().unwrap_or_default();
        let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|each| each.is_alphanumeric() || each == '_');
        let is_escape = !content.is_raw && text[..open].ends_with("\\u");
        if is_name && !is_escape && text[close..].starts_with('}') && !is_argument(name) {
            parts.extend([literal(done, open), Draft::leaf(Kind::Name, place(next, next + name.len()), name)]);
            (done, next) = (close + 1, close + 1);
        }
    }
    parts.push(literal(done, text.len()));
    parts
}
