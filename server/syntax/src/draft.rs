//! The tree that a language builds while it lowers, and its flattening into a file's nodes.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::{SmolStr, format_smolstr};

use crate::details::{Details, TypeDetail};
use crate::label::Label;
use crate::node::NodeData;
use crate::{Annotation, Flags, Kind, Modifiers, SourceFile, Span, Text, TypeParameter, TypeRef};

#[derive(Debug, Clone)]
pub(crate) struct Draft {
    pub kind: Kind,
    pub flags: Flags,
    pub text: SmolStr,
    pub span: Span,
    pub children: Vec<Draft>,
    pub modifiers: Modifiers,
    pub types: Vec<TypeDetail>,
    pub(crate) reuse: Reuse,
}

/// How a draft takes part in the reuse of unchanged code; see [`crate::lowering::Lowering::reusable`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Reuse {
    Never,
    /// The next version of the file may copy this subtree.
    Offered {
        key: u64,
    },
    /// The subtree is the one at this index of the previous version.
    Copied {
        key: u64,
        index: u32,
    },
}

impl Draft {
    pub fn new(kind: Kind, span: Span, children: impl IntoIterator<Item = Draft>) -> Self {
        let children = children.into_iter().collect();
        Draft {
            kind,
            flags: Flags::empty(),
            text: SmolStr::default(),
            span,
            children,
            modifiers: Modifiers::empty(),
            types: Vec::new(),
            reuse: Reuse::Never,
        }
    }

    pub fn leaf(kind: Kind, span: Span, text: impl Into<SmolStr>) -> Self {
        Draft::new(kind, span, []).with_text(text)
    }

    /// Takes its place from its parent.
    pub fn missing() -> Self {
        Draft::new(Kind::Missing, Span::default(), [])
    }

    /// Takes its place from its members.
    pub fn group(members: impl IntoIterator<Item = Draft>) -> Self {
        let mut group = Draft::new(Kind::Group, Span::default(), members);
        group.span = group.children.iter().map(|member| member.span).reduce(Span::cover).unwrap_or_default();
        group
    }

    pub fn with_text(mut self, text: impl Into<SmolStr>) -> Self {
        self.text = text.into();
        self
    }

    pub fn with_flags(mut self, flags: Flags) -> Self {
        self.flags |= flags;
        self
    }

    pub fn with_modifiers(mut self, modifiers: Modifiers) -> Self {
        if self.may_change() {
            self.modifiers |= modifiers;
        }
        self
    }

    pub fn modified_if(self, condition: bool, modifiers: Modifiers) -> Self {
        if condition { self.with_modifiers(modifiers) } else { self }
    }

    pub fn with_type(self, written: TypeRef) -> Self {
        self.with_detail(TypeDetail::Written(written))
    }

    pub fn cast_to(self, target: TypeRef) -> Self {
        self.with_detail(TypeDetail::Cast(target))
    }

    pub fn annotated(self, annotation: Annotation) -> Self {
        self.with_detail(TypeDetail::Annotation(annotation))
    }

    pub fn with_type_arguments(self, arguments: Box<[TypeRef]>) -> Self {
        if arguments.is_empty() { self } else { self.with_detail(TypeDetail::Arguments(arguments)) }
    }

    pub fn with_type_parameters(self, parameters: Vec<TypeParameter>) -> Self {
        if parameters.is_empty() { self } else { self.with_detail(TypeDetail::Parameters(parameters.into())) }
    }

    fn with_detail(mut self, detail: TypeDetail) -> Self {
        if self.may_change() {
            self.types.push(detail);
        }
        self
    }

    /// Code that is reused depends on its own text alone, so a cast around a closure is not kept.
    fn may_change(&self) -> bool {
        matches!(self.reuse, Reuse::Never)
    }

    /// The whole type of a `Type`.
    pub fn written_type(&self) -> TypeRef {
        match self.types.last() {
            Some(TypeDetail::Written(written)) => written.clone(),
            _ => TypeRef::Unknown,
        }
    }

    /// The type that a `Name` or a chain of `Member`s names.
    pub fn as_type(&self) -> TypeRef {
        match (self.kind, self.children.first().map(Draft::as_type)) {
            (Kind::Name, _) => TypeRef::named(self.text.clone()),
            (Kind::Member, Some(TypeRef::Named { path, .. })) => {
                TypeRef::named(format_smolstr!("{path}.{}", self.text))
            }
            _ => TypeRef::Unknown,
        }
    }
}

impl From<Option<Draft>> for Draft {
    fn from(draft: Option<Draft>) -> Self {
        draft.unwrap_or_else(Draft::missing)
    }
}

pub(crate) struct Flattened {
    pub nodes: Vec<NodeData>,
    pub stored_texts: Vec<SmolStr>,
    pub details: Details,
    pub reusable: FxHashMap<u64, u32>,
    /// For each copied subtree, its indices in the previous version and its first index in this one.
    pub copies: Vec<(Range<u32>, u32)>,
}

/// The nodes of `root`, followed by one [`Kind::Missing`] that stands for every absent child.
pub(crate) fn flatten(root: Draft, source: &Text, previous: Option<&SourceFile>) -> Flattened {
    let mut flattened = Flattened {
        nodes: Vec::with_capacity(previous.map_or(0, |file| file.nodes.len()) + 64),
        stored_texts: Vec::with_capacity(previous.map_or(0, |file| file.stored_texts.len()) + 16),
        reusable: FxHashMap::with_capacity_and_hasher(previous.map_or(0, |file| file.reusable.len()), FxBuildHasher),
        details: Details::default(),
        copies: Vec::new(),
    };
    flattened.push(root, None, source, previous);
    flattened.push(Draft::missing(), None, source, previous);
    flattened
}

impl Flattened {
    fn push(&mut self, draft: Draft, parent: Option<usize>, source: &Text, previous: Option<&SourceFile>) {
        let index = self.nodes.len();
        let parent_distance = parent.map_or(0, |parent| (index - parent) as u32);
        if let Reuse::Offered { key } | Reuse::Copied { key, .. } = draft.reuse {
            self.reusable.insert(key, index as u32);
        }
        if let (Reuse::Copied { index: first, .. }, Some(previous)) = (draft.reuse, previous) {
            let subtree = &previous.nodes[first as usize..][..previous.nodes[first as usize].size as usize];
            let copied = first..first + subtree.len() as u32;
            self.details.add_copies(&previous.details, copied.clone(), index as u32);
            self.copies.push((copied, index as u32));
            let shift = draft.span.start.wrapping_sub(subtree[0].span.start);
            self.nodes.extend(subtree.iter().map(|node| NodeData {
                span: Span { start: node.span.start.wrapping_add(shift), end: node.span.end.wrapping_add(shift) },
                label: node.label.copied(&previous.stored_texts, &mut self.stored_texts),
                ..*node
            }));
            self.nodes[index].parent_distance = parent_distance;
            return;
        }
        let span = match parent {
            Some(parent) if draft.span == Span::default() => {
                let start = self.nodes[parent].span.start;
                Span { start, end: start }
            }
            _ => draft.span,
        };
        let Draft { kind, flags, text, children, modifiers, types, .. } = draft;
        self.details.add(index as u32, modifiers, types);
        let label = Label::new(text, source.slice(span), &mut self.stored_texts);
        self.nodes.push(NodeData { kind, label, flags, span, size: 1, parent_distance });
        children.into_iter().for_each(|child| self.push(child, Some(index), source, previous));
        self.nodes[index].size = (self.nodes.len() - index) as u32;
    }
}
