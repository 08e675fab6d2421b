//! The file that is being lowered, and the reading of its tree and text.

use tree_sitter::Node as Syntax;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::draft::{Draft, Reuse};
use crate::fields::Fields;
use crate::recovery::Recovery;
use crate::{Flags, Kind, NodeId, SourceFile, Span};

pub(crate) struct Lowering<'a> {
    pub source: &'a str,
    /// What the parser was given instead. How a function is respelled may depend on the code around it.
    pub respelled: Option<&'a str>,
    previous: Option<&'a SourceFile>,
    pub recovery: Recovery,
}

pub(crate) fn span(syntax: Syntax<'_>) -> Span {
    syntax.byte_range().into()
}

/// The named children of a node, without comments.
pub(crate) fn children(syntax: Syntax<'_>) -> Vec<Syntax<'_>> {
    let mut cursor = syntax.walk();
    syntax.named_children(&mut cursor).filter(|child| !child.is_extra() || child.is_error()).collect()
}

/// Rust's grammar makes a documentation comment a part of what it describes, so not every comment is an extra.
/// A pragma, like a comment, only speaks to tools.
pub(crate) fn is_comment(syntax: Syntax<'_>) -> bool {
    syntax.kind().ends_with("comment") || syntax.kind() == "preproc_pragma"
}

/// Whether a keyword or punctuation mark is among a node's own tokens.
pub(crate) fn has_token(syntax: Syntax<'_>, token: &str) -> bool {
    let mut cursor = syntax.walk();
    syntax.children(&mut cursor).any(|child| child.kind() == token)
}

pub(crate) fn child_of_kind<'t>(syntax: Syntax<'t>, kind: &str) -> Option<Syntax<'t>> {
    find_child(syntax, |child| child.kind() == kind)
}

pub(crate) fn find_child<'t>(syntax: Syntax<'t>, wanted: impl Fn(&Syntax<'t>) -> bool) -> Option<Syntax<'t>> {
    syntax.named_children(&mut syntax.walk()).find(wanted)
}

/// The named children in a field that repeats.
pub(crate) fn field_children<'t>(syntax: Syntax<'t>, field: &str) -> Vec<Syntax<'t>> {
    syntax.children_by_field_name(field, &mut syntax.walk()).filter(Syntax::is_named).collect()
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a str, previous: Option<&'a SourceFile>) -> Self {
        Lowering { source, respelled: None, previous, recovery: Recovery::default() }
    }

    pub fn text(&self, syntax: Syntax<'_>) -> &'a str {
        self.source.get(syntax.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, syntax: Syntax<'_>, name: &'static str) -> &'a str {
        syntax.child_in(name).map_or("", |child| self.text(child))
    }

    /// A node whose text is the code as it is written.
    pub fn leaf(&self, kind: Kind, syntax: Syntax<'_>) -> Draft {
        Draft::leaf(kind, span(syntax), self.text(syntax))
    }

    pub fn name(&self, syntax: Syntax<'_>) -> Draft {
        self.leaf(Kind::Name, syntax)
    }

    /// A name that declares a variable.
    pub fn binding(&self, syntax: Syntax<'_>) -> Draft {
        self.name(syntax).with_flags(Flags::BINDS)
    }

    /// A name that declares a variable, unless it is `_`.
    pub fn declared(&self, syntax: Syntax<'_>) -> Draft {
        if self.text(syntax) == "_" { self.name(syntax) } else { self.binding(syntax) }
    }

    /// [`Self::reusable`] with a preprocessor, where what a directive means depends on the ones outside `span`.
    pub fn reusable_without_directives(&self, span: Span, context: u64, lower: impl FnOnce() -> Draft) -> Draft {
        let has_directive = self.source.get(span.range()).is_some_and(|code| code.contains('#'));
        if has_directive { lower() } else { self.reusable(span, context, lower) }
    }

    /// Copies the code at `span` from the file's previous version if it is there, and else calls `lower`.
    ///
    /// Wrap each function in this, with its decorators, so that a keystroke lowers one function and not the file.
    /// The result of `lower` must lie at `span` and depend only on the text there and on `context`. The caller
    /// may read its kind, text and flags, and must not change it.
    pub fn reusable(&self, span: Span, context: u64, lower: impl FnOnce() -> Draft) -> Draft {
        let hash = |seed, text: &str| xxh3_64_with_seed(text.as_bytes().get(span.range()).unwrap_or_default(), seed);
        let key = [self.source].into_iter().chain(self.respelled).fold(context, hash);
        let Some((file, &index)) = self.previous.and_then(|file| Some((file, file.reusable.get(&key)?))) else {
            return Draft { reuse: Reuse::Offered { key }, span, ..lower() };
        };
        let old = file.node(NodeId(index));
        Draft {
            reuse: Reuse::Copied { key, index },
            ..Draft::leaf(old.kind(), span, old.text()).with_flags(old.flags())
        }
    }
}
