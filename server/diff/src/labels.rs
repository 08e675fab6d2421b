//! The functions of a file that are paired, and the labels that they are known by.

use std::ops::Range;
use std::sync::Arc;

use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
pub use uphold_semantic::summary::stands_alone as is_paired_kind;
use uphold_syntax::ast::{call, function};
use uphold_syntax::{Kind, Node, NodeId};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The nearest paired function that is or holds some code, or else the module.
pub fn owner_of(code: NodeRef<'_>) -> NodeRef<'_> {
    code.lineage().find(|each| is_paired_kind(*each)).map_or(code.root(), |owner| code.at(owner))
}

/// A function's label after those of the functions and namespaces that hold it.
pub fn qualified_label(function: Node<'_>) -> String {
    let mut label = String::new();
    push_qualified(function, &mut label);
    label
}

fn push_qualified(node: Node<'_>, label: &mut String) {
    if let Some(outer) = node.ancestors().find(|outer| outer.is(Kind::Namespace) || is_paired_kind(*outer)) {
        push_qualified(outer, label);
        label.push_str(" › ");
    }
    if node.is(Kind::Namespace) { label.push_str(node.text()) } else { function::push_label(node, label) }
}

/// A function with what names it, so that a new name or title counts as a change.
pub fn declaration(function: Node<'_>) -> Node<'_> {
    let titled = || function.parent().filter(|call| call.is(Kind::Call) && call::argument(*call, 0).is(Kind::String));
    let named = || function.parent().filter(|parent| matches!(parent.kind(), Kind::Let | Kind::Assign | Kind::Pair));
    titled().or_else(named).unwrap_or(function)
}

/// A file's paired functions. The labels share one string, because every keystroke makes them anew.
#[derive(Default)]
pub(super) struct Labels {
    text: String,
    functions: Vec<(Summary, Range<usize>)>,
}

/// Enough to see that a function is untouched, so that a keystroke need not visit the baseline's nodes and text.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub id: NodeId,
    pub fingerprint: u64,
    /// A hash of its text, and of the fingerprint of its [`declaration`].
    pub as_written: u64,
}

impl Labels {
    pub fn of(view: &View<'_>, file: FileId) -> Arc<Labels> {
        view.memo(("labels", file), || {
            let mut labels = Labels::default();
            let functions = view.module(file).into_iter().flat_map(|module| module.functions());
            for function in functions.filter(|function| is_paired_kind(function.node)) {
                let start = labels.text.len();
                push_qualified(function.node, &mut labels.text);
                let as_written =
                    xxh3_64_with_seed(function.source().as_bytes(), declaration(function.node).fingerprint());
                let summary = Summary { id: function.id(), fingerprint: function.fingerprint(), as_written };
                labels.functions.push((summary, start..labels.text.len()));
            }
            labels
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Summary, &str)> {
        self.functions.iter().map(|(summary, range)| (*summary, &self.text[range.clone()]))
    }
}
