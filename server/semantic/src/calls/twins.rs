//! The functions of one name of which each build has one.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Kind, Node};

use crate::View;
use crate::cfg::condition_of;

impl<'a> View<'a> {
    /// The functions that stand in a function's place in other builds.
    pub(super) fn twins(&self, original: NodeRef<'a>) -> Vec<NodePtr> {
        let words = &original.language().data().words;
        let is_under_an_attribute = words.conditional_attribute.is_some() && is_conditional(original.node);
        if !is_under_an_attribute && (words.build_marks.is_empty() || !self.is_in_some_builds(original.file)) {
            return Vec::new();
        }
        let twins = self.memo(("twins", original.ptr()), || -> Vec<NodePtr> {
            let original = self.code(original.ptr());
            if is_under_an_attribute {
                let twins =
                    original.functions().filter(|it| are_twins(it.node, original.node) && is_conditional(it.node));
                return twins.map(NodeRef::ptr).collect();
            }
            let may_have_one = |file: &FileId| {
                self.program.language(*file) == Some(original.language())
                    && !self.program.has_test_path(*file)
                    && self.mentions(*file, original.text())
                    && self.is_in_some_builds(*file)
            };
            let files = self.program.in_folder(folder_of(original.path)).filter(may_have_one);
            let functions = files.filter_map(|file| self.module(file).ok()).flat_map(NodeRef::functions);
            functions.filter(|it| are_twins(it.node, original.node)).map(NodeRef::ptr).collect()
        });
        twins.to_vec()
    }

    fn is_in_some_builds(&self, file: FileId) -> bool {
        *self.memo(("is in some builds", file), || {
            let (Some(language), Ok(text)) = (self.program.language(file), self.text(file)) else { return false };
            let (path, text) = (self.program.path(file), text.as_str());
            // Such a mark comes before any code.
            let heading = &text[..text.floor_char_boundary(4096)];
            language
                .data()
                .words
                .build_marks
                .iter()
                .any(|it| path.ends_with(it.as_str()) || heading.contains(it.as_str()))
        })
    }
}

fn is_conditional(function: Node<'_>) -> bool {
    let mut marks = function.lineage().filter_map(ast::Decorated::cast).flat_map(ast::Decorated::decorators);
    marks.any(|mark| condition_of(mark).is_some()) && !function::is_test_only(function)
}

fn are_twins(left: Node<'_>, right: Node<'_>) -> bool {
    fn place(function: Node<'_>) -> impl Iterator<Item = (&str, Option<u64>)> {
        let holders =
            function.lineage().filter(|it| matches!(it.kind(), Kind::Function | Kind::Class | Kind::Namespace));
        holders.map(|it| (it.text(), ast::Class::cast(it).map(|class| class.base_list().fingerprint())))
    }
    left.text() == right.text()
        && !left.text().is_empty()
        && function::body(left).is_some()
        && function::owner(left) == function::owner(right)
        && place(left).eq(place(right))
}
