//! Divides a file's lines among its functions and its top level, and tells how two versions of one differ.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHasher};
use uphold_db::NodeRef;
use uphold_diff::is_paired_kind;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node, NodeId, Span};

/// A function or a top level, without the functions inside it that are paired on their own.
pub(super) struct Unit<'a> {
    pub code: NodeRef<'a>,
    /// The numbers of its lines that are not blank. A function has the comment above it.
    pub lines: Vec<u32>,
}

/// How much two versions of a unit differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    None,
    Layout,
    Comments,
    Code,
}

/// The units of a module, by their nodes.
pub(super) fn of_module(module: NodeRef<'_>) -> FxHashMap<NodeId, Unit<'_>> {
    let text = module.node.file().text();
    let mut owners = vec![module.id(); text.line_count() as usize + 1];
    let mut units = FxHashMap::from_iter([(module.id(), Unit { code: module, lines: Vec::new() })]);
    for function in module.functions().filter(|function| is_paired_kind(function.node)) {
        extent(function.node).for_each(|line| owners[line as usize] = function.id());
        units.insert(function.id(), Unit { code: function, lines: Vec::new() });
    }
    for line in (1..=text.line_count()).filter(|line| !text.line(*line).trim().is_empty()) {
        units.entry(owners[line as usize]).and_modify(|unit| unit.lines.push(line));
    }
    units
}

/// The lines of a function, with what names it and the comment above it.
fn extent(function: Node<'_>) -> RangeInclusive<u32> {
    let (file, span) = (function.file(), function::holder(function).unwrap_or(function).span());
    let span = ast::Decorated::cast(function)
        .into_iter()
        .flat_map(ast::Decorated::decorators)
        .fold(span, |span, decorator| span.cover(decorator.span()));
    let text = file.text();
    let is_comment = |line: &u32| {
        let content = text.line(*line).trim_start();
        content.starts_with(['/', '*', '#']) && file.is_in_comment(text.line_span(*line).end - content.len() as u32)
    };
    let first = text.line_of(span.start);
    let first = (1..first).rev().take_while(is_comment).last().unwrap_or(first);
    first..=text.line_of(span.end.saturating_sub(1).max(span.start))
}

impl<'a> Unit<'a> {
    pub fn text(&self) -> Vec<&'a str> {
        self.lines.iter().map(|line| self.code.node.file().text().line(*line)).collect()
    }

    pub fn difference(&self, new: &Unit<'_>) -> Difference {
        if own_hash(self.code.node) != own_hash(new.code.node) {
            Difference::Code
        } else if self.text() == new.text() {
            Difference::None
        } else if is_same_but_for_layout(self.text(), new.text()) {
            Difference::Layout
        } else if is_same_but_for_layout(self.tokens(), new.tokens()) {
            Difference::Comments
        } else {
            // The neutral form leaves out such things as casts, visibility and the kind of an equality.
            Difference::Code
        }
    }

    /// Its tokens, without comments and doc strings.
    fn tokens(&self) -> Vec<&'a str> {
        let (file, text) = (self.code.node.file(), self.code.node.file().text());
        let Some((first, last)) = self.lines.first().zip(self.lines.last()) else { return Vec::new() };
        let docs: Vec<Span> = self.code.descendants().filter(|node| is_doc_string(*node)).map(Node::span).collect();
        let is_own = |span: Span| {
            let doc = docs.get(docs.partition_point(|doc| doc.end <= span.start));
            !doc.is_some_and(|doc| doc.contains(span)) && self.lines.binary_search(&text.line_of(span.start)).is_ok()
        };
        let tokens = file.tokens(text.line_span(*first).cover(text.line_span(*last)));
        tokens.into_iter().filter(|token| is_own(token.span)).map(|token| token.text).collect()
    }
}

pub(super) fn is_doc_string(node: Node<'_>) -> bool {
    // A directive such as "use strict" does something.
    node.is(Kind::String) && ast::is_statement(node) && !node.text().starts_with("use ")
}

/// A hash of a unit's neutral form, without its doc strings, its own name and the units inside it.
pub(super) fn own_hash(unit: Node<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    unit.children().for_each(|part| hash_own(part, &mut hasher));
    hasher.finish()
}

fn hash_own(node: Node<'_>, hasher: &mut FxHasher) {
    if is_doc_string(node) || declares_unit(node) {
        return;
    }
    (node.kind(), node.text()).hash(hasher);
    node.children().for_each(|part| hash_own(part, hasher));
    hasher.write_u8(0);
}

/// Whether a node is a unit, or only gives one its name or title.
fn declares_unit(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Function => is_paired_kind(node),
        Kind::Let | Kind::Assign | Kind::Pair | Kind::Export => node.children().any(is_paired_kind),
        Kind::Call => {
            ast::is_statement(node) && node.children().count() <= 3 && is_paired_kind(ast::call::argument(node, 1))
        }
        _ => false,
    }
}

/// Whether two texts differ only in what a formatter decides: space, quotes, parentheses and separators.
///
/// Those can matter, so this says something only about code whose neutral form is the same.
pub(super) fn is_same_but_for_layout<'t>(
    old: impl IntoIterator<Item = &'t str>,
    new: impl IntoIterator<Item = &'t str>,
) -> bool {
    let matters = |character: &char| !character.is_whitespace() && !"()',;\"\\".contains(*character);
    old.into_iter().flat_map(str::chars).filter(matters).eq(new.into_iter().flat_map(str::chars).filter(matters))
}
