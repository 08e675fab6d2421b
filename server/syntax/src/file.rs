//! One parsed source file.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::copies::Copies;
use crate::details::Details;
use crate::draft::flatten;
use crate::embedded::{Container, Embedding};
use crate::lowering::{Lowering, is_comment};
use crate::node::NodeData;
use crate::parse::{Parsed, Stop};
use crate::{Language, Node, NodeId, Span, Text, Unreadable, fingerprints, parse};

pub struct SourceFile {
    language: Language,
    text: Arc<Text>,
    pub(crate) nodes: Vec<NodeData>,
    /// The texts of nodes that are not a part of the source.
    pub(crate) stored_texts: Vec<SmolStr>,
    pub(crate) details: Details,
    pub(crate) reusable: FxHashMap<u64, u32>,
    copies: Copies,
    fingerprints: OnceLock<Box<[u64]>>,
    errors: Vec<Span>,
    is_respelled: bool,
    /// Several times larger than the nodes, so it is kept only where it will be needed again.
    tree: OnceLock<Option<Parsed>>,
    /// Kept in place of a tree that was only made for their sake.
    comments: OnceLock<Box<[Span]>>,
    /// Where the file only holds code among other things. The tree is then that of the code alone.
    embedding: Option<(Container, Box<Embedding>)>,
}

/// A word, literal or punctuation mark of the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub span: Span,
    pub text: &'a str,
}

/// A comment, with its delimiters.
pub type Comment<'a> = Token<'a>;

impl SourceFile {
    pub const MAX_BYTES: usize = parse::MAX_BYTES;

    /// Parses and lowers a text. With the file's `previous` version, only what changed is done again.
    pub fn parse(language: Language, text: Arc<Text>, previous: Option<&SourceFile>) -> Result<Self, Unreadable> {
        Self::parse_within(language, text, previous, &|| false)
    }

    /// The same, or `None` if `is_cancelled` says so while tree-sitter works.
    pub fn parse_unless(
        language: Language,
        text: Arc<Text>,
        previous: Option<&SourceFile>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Result<Self, Unreadable>> {
        let has_stopped = Cell::new(false);
        let stop = || {
            has_stopped.set(has_stopped.get() || is_cancelled());
            has_stopped.get()
        };
        Some(Self::parse_within(language, text, previous, &stop)).filter(|_| !has_stopped.get())
    }

    /// Parses and lowers the code that a component, a page or a notebook holds.
    pub fn parse_embedded(container: Container, text: Arc<Text>) -> Result<Self, Unreadable> {
        let embedding = container.code_in(text.as_str())?;
        let parsed = parse::parse(embedding.grammar, &embedding.text, None, &|| false)?;
        let errors = parse::errors(&parsed.tree);
        if errors.iter().any(|error| error.start >= embedding.doubtful_from) {
            return Err(Unreadable::Foreign);
        }
        let language = container.language();
        let mut root =
            language.frontend().lower(&Lowering::new(embedding.text.as_str(), None), parsed.tree.root_node());
        embedding.move_back(&mut root);
        root.span = Span::from(0..text.as_str().len());
        let lowered = flatten(root, &text, None);
        Ok(SourceFile {
            language,
            text,
            nodes: lowered.nodes,
            stored_texts: lowered.stored_texts,
            details: lowered.details,
            reusable: FxHashMap::default(),
            copies: Copies::default(),
            fingerprints: OnceLock::new(),
            errors: errors.into_iter().map(|error| embedding.saved(error)).collect(),
            is_respelled: parsed.is_respelled(),
            tree: Some(parsed).into(),
            comments: OnceLock::new(),
            embedding: Some((container, Box::new(embedding))),
        })
    }

    fn parse_within(
        language: Language,
        text: Arc<Text>,
        previous: Option<&SourceFile>,
        stop: Stop<'_>,
    ) -> Result<Self, Unreadable> {
        let previous = previous.filter(|file| file.language == language && file.embedding.is_none());
        previous.inspect(|file| text.inherit_lines(&file.text));
        let parsed = parse::parse(
            language,
            &text,
            previous.and_then(|file| Some((&*file.text, file.tree.get()?.as_ref()?))),
            stop,
        )?;
        let errors = parse::errors(&parsed.tree);
        let was_read_alike = |file: &&SourceFile| file.is_respelled == parsed.is_respelled();
        let mut lowering = Lowering::new(text.as_str(), previous.filter(was_read_alike));
        lowering.respelled = parsed.respelled();
        let mut lowered = flatten(language.frontend().lower(&lowering, parsed.tree.root_node()), &text, previous);
        let copies = Copies::new(lowered.copies);
        // The functions inside a copied one stay reusable, for when the next edit is there.
        for (&key, &index) in previous.into_iter().flat_map(|file| &file.reusable) {
            if let Some(copy) = copies.of(index) {
                lowered.reusable.entry(key).or_insert(copy);
            }
        }
        // Recovery from an error depends on what surrounds it, so broken code is never reused.
        lowered.reusable.retain(|_, index| !touches(&errors, lowered.nodes[*index as usize].span));
        let file = SourceFile {
            language,
            text,
            nodes: lowered.nodes,
            stored_texts: lowered.stored_texts,
            details: lowered.details,
            reusable: lowered.reusable,
            copies,
            fingerprints: OnceLock::new(),
            errors,
            is_respelled: parsed.is_respelled(),
            tree: Some(parsed).into(),
            comments: OnceLock::new(),
            embedding: None,
        };
        if let Some(known) = previous.and_then(|file| file.fingerprints.get()) {
            file.fingerprints.get_or_init(|| fingerprints::compute(&file, &file.copies, known));
        }
        Ok(file)
    }

    /// Frees what only an edited file needs. Comments, tokens and the next version then cost a new parse.
    pub fn shrink(&mut self) {
        self.tree.take();
        self.reusable = FxHashMap::default();
        // An allocator may keep a block that shrinks in place at its old size.
        (self.nodes, self.stored_texts) = (self.nodes.clone(), self.stored_texts.clone());
        self.details = self.details.clone();
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// The kind of file that the code is only a part of.
    pub fn container(&self) -> Option<Container> {
        self.embedding.as_ref().map(|(container, _)| *container)
    }

    fn embedding(&self) -> Option<&Embedding> {
        self.embedding.as_ref().map(|(_, embedding)| &**embedding)
    }

    /// Whether the grammar's tree has the code at a span of the file at that same span.
    pub(crate) fn is_parsed_in_place(&self, span: Span) -> bool {
        self.embedding().is_none_or(|embedding| embedding.is_in_script(span))
    }

    pub fn text(&self) -> &Arc<Text> {
        &self.text
    }

    /// The [`crate::Kind::Module`].
    pub fn root(&self) -> Node<'_> {
        self.node(NodeId(0))
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { file: self, index: id.0 }
    }

    /// The copy of a node of the previous version, if its function or class was reused whole.
    #[inline]
    pub fn copy_of(&self, old: NodeId) -> Option<NodeId> {
        self.copies.of(old.0).map(NodeId)
    }

    /// The nodes that [`Self::copy_of`] never gives, in source order.
    pub fn uncopied(&self) -> impl Iterator<Item = Node<'_>> {
        self.copies.gaps(self.root().size()).map(|id| self.node(id))
    }

    #[inline]
    pub(crate) fn fingerprints(&self) -> &[u64] {
        self.fingerprints.get_or_init(|| fingerprints::compute(self, &Copies::default(), &[]))
    }

    pub(crate) fn missing(&self) -> Node<'_> {
        self.node(NodeId(self.nodes.len() as u32 - 1))
    }

    /// Where the text does not parse, in source order.
    pub fn errors(&self) -> &[Span] {
        &self.errors
    }

    /// The first syntax error that touches a span.
    pub fn error_in(&self, span: Span) -> Option<Span> {
        self.errors.iter().copied().find(|error| touches(&[*error], span))
    }

    /// The comments that start within a span.
    pub fn comments(&self, within: Span) -> Vec<Comment<'_>> {
        if self.tree.get().is_some() || self.embedding.is_some() {
            return self.leaves(within, true);
        }
        let all = self.comments.get_or_init(|| {
            let tree = parse::parse(self.language, &self.text, None, &|| false).map(|parsed| parsed.tree);
            let whole = Span::from(0..self.text.as_str().len());
            tree.iter().flat_map(|tree| leaves_of(tree, &self.text, whole, true)).map(|it| it.span).collect()
        });
        let spans = all[all.partition_point(|span| span.start < within.start)..].iter();
        spans
            .take_while(|span| span.start < within.end)
            .map(|&span| Token { span, text: self.text.slice(span) })
            .collect()
    }

    pub fn is_in_comment(&self, offset: u32) -> bool {
        if let Some(embedding) = self.embedding() {
            let before = self.comments(Span { start: 0, end: offset + 1 });
            return embedding.is_in_markup_comment(offset) || before.last().is_some_and(|last| offset < last.span.end);
        }
        let node = self
            .tree()
            .and_then(|tree| tree.root_node().descendant_for_byte_range(offset as usize, offset as usize + 1));
        node.is_some_and(|node| is_comment(node) || node.parent().is_some_and(is_comment))
    }

    pub(crate) fn tree(&self) -> Option<&tree_sitter::Tree> {
        let (grammar, code) = self.embedding().map_or((self.language, &*self.text), |it| (it.grammar, &it.text));
        self.tree.get_or_init(|| parse::parse(grammar, code, None, &|| false).ok()).as_ref().map(|parsed| &parsed.tree)
    }

    /// The tokens that start within a span, without comments.
    pub fn tokens(&self, within: Span) -> Vec<Token<'_>> {
        let mut tokens = self.leaves(within, false);
        if self.is_respelled && self.language.frontend().respelling_hides_code() {
            tokens.retain(|token| !token.text.trim().is_empty());
            tokens.extend(self.words_between(&[tokens.clone(), self.comments(within)].concat(), within));
            tokens.sort_by_key(|token| token.span);
        }
        tokens
    }

    /// The runs of text within a span that none of some tokens has.
    fn words_between(&self, tokens: &[Token<'_>], within: Span) -> Vec<Token<'_>> {
        let (source, mut words, mut start) = (self.text.as_str(), Vec::new(), within.start as usize);
        let mut taken: Vec<Span> = tokens.iter().map(|token| token.span).collect();
        taken.push(Span { start: within.end.min(source.len() as u32), ..within });
        taken.sort();
        for next in taken {
            for text in source.get(start..next.start as usize).unwrap_or_default().split_whitespace() {
                let offset = text.as_ptr().addr() - source.as_ptr().addr();
                words.push(Token { span: (offset..offset + text.len()).into(), text });
            }
            start = start.max(next.end as usize);
        }
        words
    }

    fn leaves(&self, within: Span, comments: bool) -> Vec<Token<'_>> {
        let Some(tree) = self.tree() else { return Vec::new() };
        let Some(embedding) = self.embedding() else { return leaves_of(tree, &self.text, within, comments) };
        let mut found = leaves_of(tree, &embedding.text, embedding.in_code(within), comments);
        found.iter_mut().for_each(|token| token.span = embedding.saved(token.span));
        found.retain(|Token { span, .. }| span.start < span.end && (within.start..within.end).contains(&span.start));
        found.sort_by_key(|token| token.span);
        found
    }
}

fn leaves_of<'t>(tree: &tree_sitter::Tree, code: &'t Text, within: Span, comments: bool) -> Vec<Token<'t>> {
    let (mut found, mut cursor) = (Vec::new(), tree.walk());
    loop {
        let node = cursor.node();
        let span = Span::from(node.byte_range());
        if span.start >= within.end {
            return found;
        }
        let is_comment = is_comment(node);
        if !is_comment && cursor.goto_first_child_for_byte(within.start as usize).is_some() {
            continue;
        }
        if is_comment == comments && span.start >= within.start && span.start < span.end {
            found.push(Token { span, text: code.slice(span) });
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}

/// A token that is missing has no width, and belongs to the code that ends there.
fn touches(errors: &[Span], span: Span) -> bool {
    errors.iter().any(|error| (error.start < span.end && span.start < error.end) || span.contains(*error))
}
