//! Runs tree-sitter within the limits on size, work and nesting.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::ControlFlow;

use tree_sitter::{InputEdit, Node as Syntax, ParseOptions, ParseState, Parser, Point, Tree};

use crate::depth::Shallow;
use crate::respelling::Respelling;
use crate::{Language, Span, Text, shared_ends};

pub(crate) const MAX_BYTES: usize = 4 << 20;
/// tree-sitter reports progress once in a hundred steps. Ordinary code takes about one step a byte.
const MAX_PROGRESS_REPORTS: usize = 80_000;
/// What a report counts for while the parser skips text that makes no sense. Such steps are far slower than others.
const COST_OF_RECOVERY: usize = 50;
/// Reading this many bytes counts as a report too, since a scanner may look far ahead at every token.
const CHUNK: usize = 4096;

/// Why a source file has no tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    TooLarge,
    TooSlow,
    TooDeep,
    /// It is a notebook, and its JSON is broken.
    NotJson {
        line: u32,
    },
    /// It holds code in a language that is not read, or a template that is not understood.
    Foreign,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unreadable::TooLarge => "it is larger than 4 MB",
            Unreadable::TooSlow => "it takes too much work to parse",
            Unreadable::TooDeep => "it is nested more than 1,000 levels deep",
            Unreadable::NotJson { line } => return write!(f, "it is not valid JSON for a notebook, at line {line}"),
            Unreadable::Foreign => "Uphold does not read its language",
        })
    }
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

pub(crate) struct Parsed {
    pub tree: Tree,
    /// The language whose grammar made the tree.
    grammar: Language,
    shallow: Shallow,
    /// What the parser was given in place of the file's text; see [`Respelling`].
    respelled: Option<Text>,
}

impl Parsed {
    pub fn respelled(&self) -> Option<&str> {
        self.respelled.as_ref().map(Text::as_str)
    }

    pub fn is_respelled(&self) -> bool {
        self.respelled.is_some()
    }
}

/// Asked now and then. Once it says yes, the result is of no use.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// An earlier version of a file: the text that the parser was given, and the result.
type Previous<'a> = Option<(&'a Text, &'a Parsed)>;

/// Parses `text`, incrementally when an earlier version is given.
pub(crate) fn parse(
    language: Language,
    text: &Text,
    previous: Previous<'_>,
    stop: Stop<'_>,
) -> Result<Parsed, Unreadable> {
    if text.as_str().len() > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let was_respelled = previous.is_some_and(|(_, parsed)| parsed.respelled.is_some());
    let previous = previous.map(|(text, parsed)| (parsed.respelled.as_ref().unwrap_or(text), parsed));
    // Where the copy hides types, it is used only if a fresh parse would use it too.
    let stays_respelled = was_respelled && !language.frontend().respelling_hides_types();
    if stays_respelled || language.frontend().declares_dialect(language, text.as_str()) {
        let respelled = parse_copy(&respell(language, text), previous, stop);
        return respelled.unwrap_or_else(|| run_parser(language, text, previous, stop));
    }
    let first = run_parser(language, text, previous, stop)?;
    if !first.tree.root_node().has_error() {
        return Ok(first);
    }
    let copy = respell(language, text);
    let may_help =
        copy.grammar != language || errors(&first.tree).iter().any(|&error| copy.touches(around(text, error)));
    // Code is broken after most keystrokes, and a second parse would slow each of them.
    if !may_help && previous.is_some() {
        return Ok(first);
    }
    let damage = |parsed: &Parsed| errors(&parsed.tree).iter().map(|error| error.range().len() + 1).sum::<usize>();
    match parse_copy(&copy, Some((text, &first)), stop) {
        Some(Ok(second)) if damage(&second) < damage(&first) => Ok(second),
        _ => Ok(first),
    }
}

/// Whether a grammar takes a short text as it is.
pub(crate) fn accepts(language: Language, code: &str) -> bool {
    run_parser(language, &Text::new(code), None, &|| false).is_ok_and(|parsed| !parsed.tree.root_node().has_error())
}

fn respell(language: Language, text: &Text) -> Respelling<'_> {
    let mut copy = Respelling::new(language, text.as_str());
    language.frontend().respell(&mut copy);
    copy
}

fn parse_copy(copy: &Respelling<'_>, previous: Previous<'_>, stop: Stop<'_>) -> Option<Result<Parsed, Unreadable>> {
    let text = copy.text()?;
    Some(run_parser(copy.grammar, &text, previous, stop).map(|parsed| Parsed { respelled: Some(text), ..parsed }))
}

/// The lines of an error and those next to it, where its cause lies.
fn around(text: &Text, error: Span) -> Span {
    let (first, last) = (text.line_of(error.start), text.line_of(error.end));
    text.line_span(first - 1).cover(text.line_span(last + 1))
}

fn run_parser(language: Language, text: &Text, previous: Previous<'_>, stop: Stop<'_>) -> Result<Parsed, Unreadable> {
    let bytes = text.as_str().as_bytes();
    let previous = previous.filter(|(_, old)| old.grammar == language);
    let edited = previous.map(|(old_text, old)| {
        let mut tree = old.tree.clone();
        let edits = match old_text.as_str().len() == bytes.len() {
            true => Vec::from_iter(replacements(old_text, text)),
            false => vec![edit_between(old_text, text)],
        };
        if language.frontend().closes_blocks_by_indentation() {
            edits.iter().flat_map(|edit| fences(&old.tree, old_text, edit)).for_each(|fence| tree.edit(&fence));
        }
        edits.iter().for_each(|edit| tree.edit(edit));
        tree
    });
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.reset();
        parser.set_language(&language.grammar()).expect("the grammars are built with this version of tree-sitter");
        let work = Cell::new(0);
        let mut count = |state: &ParseState| {
            work.set(work.get() + if state.has_error() { COST_OF_RECOVERY } else { 1 });
            if work.get() > MAX_PROGRESS_REPORTS || stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut read = |offset: usize, _| {
            work.set(work.get() + 1);
            bytes.get(offset..bytes.len().min(offset + CHUNK)).unwrap_or_default()
        };
        parser.parse_with_options(&mut read, edited.as_ref(), Some(ParseOptions::new().progress_callback(&mut count)))
    });
    let tree = tree.ok_or(Unreadable::TooSlow)?;
    let shallow = Shallow::check(language, tree.root_node(), bytes, previous.map(|(_, old)| &old.shallow));
    Ok(Parsed { tree, grammar: language, shallow: shallow.ok_or(Unreadable::TooDeep)?, respelled: None })
}

/// The one edit that spans everything in which two texts differ.
fn edit_between(old: &Text, new: &Text) -> InputEdit {
    let (before, after) = (old.as_str().as_bytes(), new.as_str().as_bytes());
    let (start, same_end) = shared_ends(before, after);
    edit(old, new, start, before.len() - same_end, after.len() - same_end)
}

/// An edit for each place in which two texts of one length differ, so that what lies between them is kept.
fn replacements<'a>(old: &'a Text, new: &'a Text) -> impl Iterator<Item = InputEdit> {
    const BLOCK: usize = 64;
    let blocks = old.as_str().as_bytes().chunks(BLOCK).zip(new.as_str().as_bytes().chunks(BLOCK));
    blocks.enumerate().filter(|(_, (before, after))| before != after).map(move |(index, (block, _))| {
        let (start, end) = (index * BLOCK, index * BLOCK + block.len());
        // The edits before this one have already moved its lines.
        let edit = edit(old, new, start, end, end);
        let moved = point(new, start);
        let rows = edit.old_end_position.row - edit.start_position.row;
        let column = if rows == 0 { moved.column + block.len() } else { edit.old_end_position.column };
        InputEdit { start_position: moved, old_end_position: Point::new(moved.row + rows, column), ..edit }
    })
}

/// An edit that changes nothing, across the end of each block around an edit.
///
/// Tokens of no width open and close those blocks. Once tree-sitter has read one afresh, it meets each old node just before
/// the tokens that must precede it, and passes it over, up to the end of the file. Past a fence it is in step again.
fn fences<'a>(tree: &'a Tree, text: &'a Text, around: &InputEdit) -> impl Iterator<Item = InputEdit> + use<'a> {
    let innermost = tree.root_node().descendant_for_byte_range(around.start_byte, around.old_end_byte);
    let blocks =
        std::iter::successors(innermost, Syntax::parent).filter(|it| it.start_position().row < it.end_position().row);
    let ends = blocks.map(|block| block.end_byte()).filter(|end| *end < text.as_str().len());
    ends.map(|end| edit(text, text, end - 1, end + 1, end + 1))
}

fn point(text: &Text, offset: usize) -> Point {
    let line = text.line_of(offset as u32);
    Point::new(line as usize - 1, offset - text.line_span(line).start as usize)
}

fn edit(old: &Text, new: &Text, start: usize, old_end: usize, new_end: usize) -> InputEdit {
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(old, start),
        old_end_position: point(old, old_end),
        new_end_position: point(new, new_end),
    }
}

/// Where the text does not parse, in source order.
pub(crate) fn errors(tree: &Tree) -> Vec<Span> {
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop().filter(Syntax::has_error) {
        let broken_children: Vec<_> = node.children(&mut node.walk()).filter(Syntax::has_error).collect();
        if node.is_error() || broken_children.is_empty() {
            found.push(node.byte_range().into());
        } else {
            pending.extend(broken_children.into_iter().rev());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_lie_across_two_chunks() {
        for gap in 0..4 {
            let text = Text::new(&format!("{} = 1\n", "x".repeat(gap) + &"𐐀".repeat(CHUNK)));
            assert!(!parse(Language::Python, &text, None, &|| false).unwrap().tree.root_node().has_error());
        }
    }

    #[test]
    fn an_edit_at_the_start_of_an_indented_block_does_not_parse_the_rest_of_the_file_again() {
        let methods = "    def method(self, rows):\n        if rows:\n            return sum(rows) + 1\n\n".repeat(50);
        let classes = format!("class Other:\n{methods}").repeat(20);
        let text = |first: &str| Text::new(&format!("def edited():\n    {first}\n    return 1\n\n{classes}"));
        let work = |text: &Text, previous: Previous<'_>| {
            let reports = Cell::new(0);
            let count = || reports.replace(reports.get() + 1) == usize::MAX;
            (parse(Language::Python, text, previous, &count).unwrap(), reports.get())
        };
        let (before, after) = (text("a()"), text("other()"));
        let (old, _) = work(&before, None);
        let ((fresh, whole), (edited, part)) = (work(&after, None), work(&after, Some((&before, &old))));
        assert_eq!(edited.tree.root_node().to_sexp(), fresh.tree.root_node().to_sexp());
        assert!(part * 10 < whole, "{part} of {whole}");
    }
}
