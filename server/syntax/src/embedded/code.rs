//! The code that is copied out of a file, and the way back to the file's own offsets.

use std::ops::Range;

use crate::draft::Draft;
use crate::{Language, Span, Text};

/// A part of the code that stands in the file. Where the two lengths differ, it is one escape.
#[derive(Clone, Copy)]
struct Piece {
    code: Span,
    saved: Span,
}

impl Piece {
    fn is_verbatim(self) -> bool {
        self.code.range().len() == self.saved.range().len()
    }
}

pub(crate) struct Embedding {
    pub text: Text,
    /// The language whose grammar reads the code.
    pub grammar: Language,
    /// In the order of the code. What lies between them only joins them, and stands nowhere in the file.
    pieces: Vec<Piece>,
    /// The comments of the markup, as spans of the file.
    comments: Vec<Span>,
    /// Up to here the code is scripts, each at the offset that it has in the file.
    scripts_end: u32,
    /// From here on, a syntax error may be valid code in a template language that is not understood.
    pub doubtful_from: u32,
}

impl Embedding {
    /// Where a span of the code is in the file.
    pub fn saved(&self, span: Span) -> Span {
        let from = self.pieces.partition_point(|piece| piece.code.end <= span.start);
        let to = self.pieces.partition_point(|piece| piece.code.start < span.end);
        let (Some(first), Some(last)) = (self.pieces.get(from).filter(|_| from < to), self.pieces[..to].last()) else {
            let end = self.pieces[..to].last().map_or(0, |piece| piece.saved.end);
            return Span { start: end, end };
        };
        let skipped = if first.is_verbatim() { span.start.saturating_sub(first.code.start) } else { 0 };
        let left_over = if last.is_verbatim() { last.code.end.saturating_sub(span.end) } else { 0 };
        let (start, end) = (first.saved.start + skipped, last.saved.end - left_over);
        Span { start: start.min(end), end: start.max(end) }
    }

    /// A span of the code that has all the code at a span of the file.
    pub fn in_code(&self, saved: Span) -> Span {
        let touched = self.pieces.iter().filter(|it| it.saved.start < saved.end && saved.start < it.saved.end);
        let own = |piece: &Piece| match piece.code == piece.saved {
            true => Span { start: piece.code.start.max(saved.start), end: piece.code.end.min(saved.end) },
            false => piece.code,
        };
        touched.map(own).reduce(Span::cover).unwrap_or_default()
    }

    /// Moves a tree's spans from the code to the file.
    pub fn move_back(&self, draft: &mut Draft) {
        if draft.span != Span::default() {
            draft.span = self.saved(draft.span);
        }
        for child in &mut draft.children {
            self.move_back(child);
            // A template may put a loop's variable before its list, and the code has them the other way round.
            if draft.span != Span::default() && child.span.start < child.span.end {
                draft.span = draft.span.cover(child.span);
            }
        }
    }

    /// Whether a span of the file is a part of a script, so that it is the same span of the code.
    pub fn is_in_script(&self, saved: Span) -> bool {
        let mut scripts = self.pieces.iter().take_while(|piece| piece.code.end <= self.scripts_end);
        scripts.any(|piece| piece.saved.contains(saved))
    }

    pub fn is_in_markup_comment(&self, offset: u32) -> bool {
        self.comments.iter().any(|comment| comment.start <= offset && offset < comment.end)
    }
}

/// Writes the code of a file: first its scripts, then the rest.
pub(super) struct Writer<'t> {
    pub saved: &'t str,
    pub grammar: Language,
    code: String,
    pieces: Vec<Piece>,
    comments: Vec<Span>,
    scripts_end: u32,
}

impl<'t> Writer<'t> {
    pub fn new(saved: &'t str, grammar: Language) -> Self {
        Writer { saved, grammar, code: String::new(), pieces: Vec::new(), comments: Vec::new(), scripts_end: 0 }
    }

    /// Adds text that stands nowhere in the file.
    pub fn join(&mut self, text: &str) {
        self.code.push_str(text);
    }

    pub fn copy(&mut self, range: Range<usize>) {
        self.spell(range.clone(), &self.saved[range]);
    }

    /// Adds what a part of the file stands for.
    pub fn spell(&mut self, range: Range<usize>, text: &str) {
        if !text.is_empty() {
            self.pieces
                .push(Piece { code: (self.code.len()..self.code.len() + text.len()).into(), saved: range.into() });
            self.code.push_str(text);
        }
    }

    /// Copies a part of the file between two texts.
    pub fn wrap(&mut self, before: &str, range: Range<usize>, after: &str) {
        self.join(before);
        self.copy(range);
        self.join(after);
    }

    /// Adds a script at its own offset, so that a fix can be made in it. `text` is as long as `range`.
    pub fn script(&mut self, range: Range<usize>, text: &str) {
        self.code.extend(std::iter::repeat_n(' ', range.start.saturating_sub(self.code.len())));
        self.spell(range, text);
        self.join("\n;");
        self.scripts_end = self.code.len() as u32;
    }

    pub fn comment(&mut self, range: Range<usize>) {
        self.comments.push(range.into());
    }

    pub fn finish(self) -> Embedding {
        let Writer { code, grammar, pieces, comments, scripts_end, .. } = self;
        Embedding { text: Text::new(&code), grammar, pieces, comments, scripts_end, doubtful_from: scripts_end }
    }
}
