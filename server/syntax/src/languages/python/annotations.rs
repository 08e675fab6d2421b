//! Type annotations. They are read as text, because any part of one may be written as a string.

use tree_sitter::Node as Syntax;

use super::{Lowerer, last_name};
use crate::draft::Draft;
use crate::lowerer::Expressions;
use crate::lowering::span;
use crate::recovery::{first_part, parts};
use crate::{Kind, Span};

/// No real annotation has more wrappers, or more parts in a name.
const MAX_DEPTH: usize = 32;

impl Lowerer<'_> {
    /// The `Type` of an annotation. Expressions in it that run are added to `metadata` as decorators.
    pub(super) fn annotation(&self, syntax: Syntax<'_>, metadata: &mut Vec<Draft>) -> Draft {
        self.collect_metadata(syntax, metadata);
        self.written_type(syntax)
    }

    pub(super) fn written_type(&self, syntax: Syntax<'_>) -> Draft {
        let path = class_of(self.text(syntax)).and_then(|name| self.path(name));
        let text = self.type_text(syntax);
        let unquoted =
            text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).filter(|text| !text.contains('"'));
        Draft::new(Kind::Type, span(syntax), [path.into()]).with_text(unquoted.unwrap_or(&text))
    }

    fn collect_metadata(&self, syntax: Syntax<'_>, metadata: &mut Vec<Draft>) {
        let written = self.text(syntax);
        if !written.contains('(') && !written.contains("Annotated") {
            return;
        }
        let mut inner = parts(syntax);
        let is_annotated = first_part(syntax).is_some_and(|head| last_name(self.text(head)) == "Annotated");
        match syntax.kind() {
            "call" => return metadata.push(self.expression(syntax).inside(Kind::Decorator)),
            "subscript" if is_annotated => drop(inner.remove(0)),
            "generic_type" if is_annotated => inner = inner.last().copied().map(parts).unwrap_or_default(),
            _ => return inner.into_iter().for_each(|part| self.collect_metadata(part, metadata)),
        }
        if let Some((annotated, extras)) = inner.split_first() {
            self.collect_metadata(*annotated, metadata);
            metadata.extend(extras.iter().map(|extra| self.expression(*extra).inside(Kind::Decorator)));
        }
    }

    /// The `Name` or `Member` that a slice of the source spells.
    fn path(&self, dotted: &str) -> Option<Draft> {
        let start = dotted.as_ptr().addr() - self.source.as_ptr().addr();
        let (mut path, mut end) = (None, start);
        for (position, name) in dotted.split('.').enumerate() {
            let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
                && name.chars().all(|each| each.is_alphanumeric() || each == '_');
            if !is_identifier || position > MAX_DEPTH {
                return None;
            }
            end += name.len() + usize::from(position > 0);
            let kind = if position == 0 { Kind::Name } else { Kind::Member };
            path = Some(Draft::new(kind, Span::from(start..end), path).with_text(name));
        }
        path
    }
}

/// The part of an annotation that names the class of its values.
fn class_of(mut annotation: &str) -> Option<&str> {
    for _ in 0..MAX_DEPTH {
        annotation = annotation.trim();
        let alternatives = split_outside_brackets(annotation, '|');
        if alternatives.len() > 1 {
            annotation = only_one_besides_none(alternatives)?;
        } else if annotation.starts_with(['"', '\'', '(']) {
            annotation = annotation.get(1..annotation.len() - 1)?;
        } else if let Some((head, rest)) = annotation.split_once('[') {
            let arguments = split_outside_brackets(rest.strip_suffix(']')?, ',');
            annotation = match last_name(head) {
                "Optional" | "Annotated" | "Awaitable" | "Type" | "type" | "Final" | "ClassVar" | "Required"
                | "NotRequired" | "ReadOnly" | "InitVar" => arguments.first()?,
                "Coroutine" => arguments.last()?,
                "Union" => only_one_besides_none(arguments)?,
                _ => return Some(head.trim()),
            };
        } else {
            return (annotation != "None").then_some(annotation);
        }
    }
    None
}

fn only_one_besides_none(alternatives: Vec<&str>) -> Option<&str> {
    let mut classes = alternatives.into_iter().filter(|alternative| alternative.trim() != "None");
    classes.next().filter(|_| classes.next().is_none())
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quote) = (0, None);
    let is_separator = |character: char| {
        match character {
            '"' | '\'' if quote.is_none_or(|open| open == character) => quote = quote.xor(Some(character)),
            '[' | '(' | '{' if quote.is_none() => depth += 1,
            ']' | ')' | '}' if quote.is_none() => depth -= 1,
            _ => {}
        }
        character == separator && depth == 0 && quote.is_none()
    };
    text.split(is_separator).filter(|piece| !piece.trim().is_empty()).collect()
}
