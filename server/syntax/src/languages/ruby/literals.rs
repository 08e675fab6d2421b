//! Strings, symbols and heredocs.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::Kind;
use crate::draft::Draft;
use crate::literals::unescape;
use crate::lowering::span;
use crate::recovery::parts;

/// The body of each heredoc, by where it begins. The grammar leaves a body wherever its line ends.
#[derive(Default)]
pub(super) struct Heredocs(FxHashMap<usize, Range<usize>>);

impl Heredocs {
    pub fn of(root: Syntax<'_>, source: &str) -> Self {
        let node_at = |at: usize, kind: &str| {
            let innermost = root.descendant_for_byte_range(at, at + 1)?;
            [Some(innermost), innermost.parent()].into_iter().flatten().find(|node| node.kind() == kind)
        };
        let (mut bodies, mut taken) = (FxHashMap::default(), 0..0);
        let mut last_line_end = 0;
        for (at, _) in source.match_indices("<<").filter(|(at, _)| node_at(*at, "heredoc_beginning").is_some()) {
            let line_end = source[at..].find('\n').map_or(source.len(), |length| at + length);
            // The second heredoc of a line starts after the first.
            let start = if line_end == last_line_end { taken.end } else { line_end };
            if let Some(body) = (start..start + 2).find_map(|at| node_at(at, "heredoc_body")) {
                (taken, last_line_end) = (body.byte_range(), line_end);
                bodies.insert(at, body.byte_range());
            }
        }
        Heredocs(bodies)
    }
}

impl Lowerer<'_> {
    /// Anything that has text and interpolations between its delimiters.
    pub(super) fn string(&self, syntax: Syntax<'_>) -> Draft {
        Draft::interpolated(span(syntax), self.pieces(syntax))
    }

    fn pieces(&self, syntax: Syntax<'_>) -> Vec<Draft> {
        let piece = |part: Syntax<'_>| match part.kind() {
            "string_content" | "heredoc_content" => vec![self.leaf(Kind::String, part)],
            "escape_sequence" => vec![Draft::leaf(Kind::String, span(part), unescape(self.text(part)))],
            "heredoc_end" => Vec::new(),
            "string" => self.pieces(part),
            _ => vec![self.parenthesized(part)],
        };
        parts(syntax).into_iter().flat_map(piece).collect()
    }

    pub(super) fn heredoc(&self, beginning: Syntax<'_>) -> Draft {
        let body = self.scope.heredocs.0.get(&beginning.start_byte()).and_then(|range| {
            let mut holders = std::iter::successors(beginning.parent(), Syntax::parent);
            let holder = holders.find(|each| each.end_byte() >= range.end)?;
            holder.descendant_for_byte_range(range.start, range.end)
        });
        let mut pieces = body.map(|body| self.pieces(body)).unwrap_or_default();
        // How deeply the text is indented is layout.
        if self.text(beginning).starts_with("<<~") {
            for piece in pieces.iter_mut().filter(|piece| piece.kind == Kind::String) {
                let lines =
                    piece.text.split('\n').enumerate().map(|(index, it)| if index > 0 { it.trim_start() } else { it });
                piece.text = lines.collect::<Vec<_>>().join("\n").into();
            }
        }
        if let Some(first) = pieces.first_mut().filter(|first| first.kind == Kind::String) {
            first.text = first.text.strip_prefix('\n').unwrap_or(&first.text).into();
        }
        Draft::interpolated(span(beginning), pieces)
    }

    /// The name in `:name`, `name:` or `"name"`.
    pub(super) fn symbol(&self, syntax: Syntax<'_>) -> Option<&str> {
        let written = self.text(syntax);
        match (syntax.kind(), &parts(syntax)[..]) {
            ("simple_symbol", _) => written.strip_prefix(':'),
            ("hash_key_symbol", _) => Some(written),
            ("string" | "delimited_symbol" | "bare_symbol" | "bare_string", &[only])
                if only.kind() == "string_content" =>
            {
                Some(self.text(only))
            }
            _ => None,
        }
    }
}
