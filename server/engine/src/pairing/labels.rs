//! The functions of a file that are paired, and the labels that they are known by.

use std::ops::Range;
use std::sync::Arc;

use uphold_syntax::{Kind, Node, NodeId};

use crate::facts::function;
use crate::program::{Code, FileId, View};

/// Whether the matcher pairs a function, or leaves it as a part of the one that holds it.
pub fn is_paired_kind(function: Node<'_>) -> bool {
    let has_title = function
        .parent()
        .is_some_and(|call| call.is(Kind::Call) && matches!(call.child(1).kind(), Kind::String | Kind::Template));
    function.is(Kind::Function)
        && (has_title || function::enclosing(function).is_none() || function::name(function).is_some())
}

/// The nearest paired function that is or holds some code, or else the module.
pub fn owner_of(code: Code<'_>) -> Code<'_> {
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

/// A file's paired functions. The labels share one string, because every keystroke makes them anew.
#[derive(Default)]
pub(super) struct Labels {
    text: String,
    functions: Vec<(NodeId, Range<usize>)>,
}

impl Labels {
    pub fn of(view: &View<'_>, file: FileId) -> Arc<Labels> {
        view.memo(("labels", file), || {
            let mut labels = Labels::default();
            let functions = view.module(file).into_iter().flat_map(|module| module.functions());
            for function in functions.filter(|function| is_paired_kind(function.node)) {
                let start = labels.text.len();
                push_qualified(function.node, &mut labels.text);
                labels.functions.push((function.id(), start..labels.text.len()));
            }
            labels
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.functions.iter().map(|(id, range)| (*id, &self.text[range.clone()]))
    }
}
