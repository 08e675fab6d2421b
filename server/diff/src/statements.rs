//! The statements in which two versions of a file differ.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, Node};

use crate::Diff;

/// Statements that a change takes out of one block, and those that it puts in their place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    /// The named function or the module that holds the block, in the baseline and in the new state.
    pub units: [NodePtr; 2],
    pub statements: [Vec<NodePtr>; 2],
}

impl<'a> Diff<'a> {
    /// The change's code as splices within functions. `None` if it does anything else to code, or to a manifest.
    pub fn splices(self) -> Option<&'a [Splice]> {
        self.pairing.splices.get_or_init(|| self.find_splices()).as_deref()
    }

    fn find_splices(self) -> Option<Vec<Splice>> {
        let (old, new, mut splices) = (self.old.view(), self.new.view(), Vec::new());
        for pair in &self.pairing.files {
            let matters = |program: &uphold_semantic::Program, file| {
                program.language(file).is_some() || program.is_manifest(file)
            };
            if !pair.old.is_some_and(|it| matters(self.old, it)) && !pair.new.is_some_and(|it| matters(self.new, it)) {
                continue;
            }
            let (before, after) = (old.module(pair.old?).ok()?, new.module(pair.new?).ok()?);
            let is_comparable = before.path == after.path && old.is_sound(before.file) && new.is_sound(after.file);
            (is_comparable && !self.new.is_manifest(after.file) && compare(before, after, &mut splices))
                .then_some(())?;
        }
        Some(splices)
    }
}

/// Adds the splices that turn one node into another, and tells whether they are all that it takes.
fn compare(old: NodeRef<'_>, new: NodeRef<'_>, splices: &mut Vec<Splice>) -> bool {
    // A cast lies outside the source of what it is written on.
    if !have_same_head(old.node, new.node) {
        return false;
    }
    if old.fingerprint() == new.fingerprint() && old.source() == new.source() {
        return true;
    }
    if old.is(Kind::Block) && function::enclosing(old.node).is_some() {
        compare_blocks(old, new, splices);
        return true;
    }
    old.children().count() == new.children().count()
        && old.children().zip(new.children()).all(|(left, right)| compare(old.at(left), new.at(right), splices))
}

fn compare_blocks(old: NodeRef<'_>, new: NodeRef<'_>, splices: &mut Vec<Splice>) {
    let (before, after) = (Vec::from_iter(old.children()), Vec::from_iter(new.children()));
    let fingerprints = |statements: &[Node<'_>]| Vec::from_iter(statements.iter().map(|it| it.fingerprint()));
    let splice = |removed: &[Node<'_>], added: &[Node<'_>]| Splice {
        units: [old.unit().ptr(), new.unit().ptr()],
        statements: [(old, removed), (new, added)]
            .map(|(block, nodes)| nodes.iter().map(|it| NodePtr { file: block.file, node: it.id() }).collect()),
    };
    for step in capture_diff_slices(Algorithm::Myers, &fingerprints(&before), &fingerprints(&after)) {
        let (removed, added) = (&before[step.old_range()], &after[step.new_range()]);
        if matches!(step, DiffOp::Insert { .. } | DiffOp::Delete { .. }) || removed.len() != added.len() {
            splices.push(splice(removed, added));
            continue;
        }
        for (&left, &right) in removed.iter().zip(added) {
            let known = splices.len();
            if !compare(old.at(left), new.at(right), splices) {
                splices.truncate(known);
                splices.push(splice(&[left], &[right]));
            }
        }
    }
}

/// Whether two nodes are equal but for their children.
fn have_same_head(old: Node<'_>, new: Node<'_>) -> bool {
    (old.kind(), old.text(), old.flags(), old.modifiers()) == (new.kind(), new.text(), new.flags(), new.modifiers())
        && (old.cast_type(), old.written_type()) == (new.cast_type(), new.written_type())
        && (old.type_arguments(), old.type_parameters()) == (new.type_arguments(), new.type_parameters())
        && old.annotations().eq(new.annotations())
}
