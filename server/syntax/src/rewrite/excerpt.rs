//! The statement around a match as a file of its own, so that trying a rewrite costs the same in a file of any size.

use std::iter::successors;
use std::sync::Arc;

use tree_sitter::Node as Syntax;

use crate::lowering::span;
use crate::respelling::Respelling;
use crate::{SourceFile, Span, Text};

/// The kinds of node, in all grammars, whose children are statements or members that stand by themselves.
const SEQUENCES: [&str; 21] = [
    "block",
    "body_statement",
    "case_statement",
    "class_body",
    "compilation_unit",
    "compound_statement",
    "constructor_body",
    "declaration_list",
    "field_declaration_list",
    "module",
    "program",
    "source_file",
    "statement_block",
    "statement_list",
    "statements",
    "switch_block_statement_group",
    "switch_case",
    "switch_default",
    "switch_section",
    "then",
    "translation_unit",
];

/// The kinds of node whose children stand between delimiters, so that no operator reaches into them.
const DELIMITING: [&str; 19] = [
    "argument",
    "argument_list",
    "arguments",
    "array",
    "array_expression",
    "array_initializer",
    "elif_clause",
    "field_initializer",
    "if_expression",
    "if_statement",
    "jsx_expression",
    "keyword_argument",
    "list",
    "literal_element",
    "match_arm",
    "pair",
    "parenthesized_expression",
    "set",
    "tuple",
];

/// Each match in a statement parses it again. Of a longer one, such as a table, only one element is taken.
const LONG_STATEMENT: usize = 1 << 10;
const MAX_BYTES: u32 = 16 << 10;

pub(super) struct Excerpt {
    pub file: SourceFile,
    /// What to add to an offset in the excerpt, with wrapping, to get that in the whole file.
    shift: u32,
}

impl Excerpt {
    /// `None` if the code there does not parse.
    pub fn around(whole: &SourceFile, matched: Span) -> Option<Excerpt> {
        let innermost = covering(whole, matched).filter(|_| whole.is_parsed_in_place(matched))?;
        let mut statements = lineage(innermost).filter(|each| each.parent().is_none_or(is_sequence)).peekable();
        if let Some(long) = statements.peek().filter(|statement| statement.byte_range().len() > LONG_STATEMENT) {
            let is_delimited = |each: &Syntax<'_>| each.parent().is_some_and(|it| DELIMITING.contains(&it.kind()));
            let mut elements = lineage(innermost).take_while(|each| each != long).filter(is_delimited);
            if let Some(element) = elements.find_map(|each| Excerpt::of(whole, span(each), ("f(", ")"))) {
                return Some(element);
            }
        }
        statements.find_map(|statement| Excerpt::of(whole, extent(whole.text(), statement), ("", "")))
    }

    fn of(whole: &SourceFile, extent: Span, (open, close): (&str, &str)) -> Option<Excerpt> {
        if extent.end - extent.start > MAX_BYTES {
            return None;
        }
        let language = whole.language();
        let contexts = language.frontend().pattern_syntax().contexts;
        contexts.iter().chain(&[("", "\n")]).find_map(|(before, after)| {
            let text = Text::new(&[before, open, whole.text().slice(extent), close, after].concat());
            let file = SourceFile::parse(language, Arc::new(text), None).ok()?;
            let shift = extent.start.wrapping_sub((before.len() + open.len()) as u32);
            file.errors().is_empty().then_some(Excerpt { file, shift })
        })
    }

    pub fn in_file(&self, own: Span) -> Span {
        Span { start: own.start.wrapping_add(self.shift), end: own.end.wrapping_add(self.shift) }
    }

    pub fn own(&self, in_file: Span) -> Span {
        Span { start: in_file.start.wrapping_sub(self.shift), end: in_file.end.wrapping_sub(self.shift) }
    }

    pub fn slice(&self, own: Span) -> &str {
        self.file.text().slice(own)
    }
}

/// A statement with its indentation, and with the one before it if only a line end parts the two.
fn extent(text: &Text, statement: Syntax<'_>) -> Span {
    let previous = successors(statement.prev_named_sibling(), Syntax::prev_named_sibling).find(|each| !each.is_extra());
    let may_continue =
        |each: &Syntax<'_>| !text.slice(span(*each)).ends_with(';') && each.byte_range().len() < LONG_STATEMENT;
    let start = span(previous.filter(may_continue).unwrap_or(statement)).start;
    let before = text.as_str()[..start as usize].trim_end_matches([' ', '\t']);
    Span { start: if before.ends_with('\n') { before.len() as u32 } else { start }, end: span(statement).end }
}

pub(super) fn is_sequence(syntax: Syntax<'_>) -> bool {
    SEQUENCES.contains(&syntax.kind())
}

/// A node, then its ancestors.
pub(super) fn lineage(syntax: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    successors(Some(syntax), Syntax::parent)
}

/// The smallest named node that holds a span.
pub(super) fn covering(file: &SourceFile, at: Span) -> Option<Syntax<'_>> {
    file.tree()?.root_node().named_descendant_for_byte_range(at.start as usize, at.end as usize)
}

/// The smallest named node that lies exactly at a span.
pub(super) fn node_at(file: &SourceFile, at: Span) -> Option<Syntax<'_>> {
    covering(file, at).filter(|node| span(*node) == at && !node.is_error())
}

/// The file with each macro around some places spelled as a call, so that its arguments are expressions and not
/// tokens. `None` if there is no such macro, or its arguments are no expressions.
pub(super) fn with_macros_as_calls(file: &SourceFile, places: impl IntoIterator<Item = Span>) -> Option<SourceFile> {
    let mut copy = Respelling::new(file.language(), file.text().as_str());
    let around = places.into_iter().filter_map(|place| covering(file, place)).flat_map(lineage);
    for tokens in around.filter(|each| each.kind() == "token_tree") {
        if let Some(mark) = tokens.prev_sibling().filter(|before| before.kind() == "!") {
            copy.write(mark.start_byte(), " ");
            copy.write(tokens.start_byte(), "(");
            copy.write(tokens.end_byte() - 1, ")");
        }
    }
    let text = copy.text().filter(|text| text.as_str() != file.text().as_str())?;
    SourceFile::parse(file.language(), Arc::new(text), None).ok().filter(|parsed| parsed.errors().is_empty())
}
