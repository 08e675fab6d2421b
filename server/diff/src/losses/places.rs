//! The edits inside a function, by their lines.

use uphold_db::NodeRef;
use uphold_syntax::ast::{function, peel};
use uphold_syntax::{Kind, Node};

use crate::hunks::{self, Hunk};
use crate::is_paired_kind;

pub(super) struct Places(Vec<Hunk>);

impl Places {
    /// Indentation does not count, so code that leaves a block stays as it was.
    pub fn between(old: NodeRef<'_>, new: NodeRef<'_>) -> Places {
        let [(old_start, old), (new_start, new)] = [old, new].map(|unit| {
            let whole = function::holder(unit.node).unwrap_or(unit.node);
            (whole.line() - 1, Vec::from_iter(whole.source().lines().map(str::trim)).join("\n"))
        });
        let moved = |Hunk { old, new }| Hunk {
            old: old.start + old_start..old.end + old_start,
            new: new.start + new_start..new.end + new_start,
        };
        Places(hunks::between(&old, &new).into_iter().map(moved).collect())
    }

    pub fn reversed(&self) -> Places {
        Places(self.0.iter().map(|hunk| Hunk { old: hunk.new.clone(), new: hunk.old.clone() }).collect())
    }

    /// The first edit that takes away a line of some old code.
    pub fn of(&self, code: NodeRef<'_>) -> Option<usize> {
        let (first, last) = (code.line(), code.node.file().text().line_of(code.span().end));
        let start = self.0.partition_point(|hunk| hunk.old.end <= first);
        let mut candidates = self.0.iter().enumerate().skip(start).take_while(|(_, hunk)| hunk.old.start <= last);
        candidates.find(|(_, hunk)| !hunk.old.is_empty()).map(|(index, _)| index)
    }
}

/// The nodes that an edit touches, in each version of a function.
pub struct Edit<'a> {
    /// As in [`super::Difference::place`].
    pub place: usize,
    pub old: Vec<NodeRef<'a>>,
    pub new: Vec<NodeRef<'a>>,
}

/// A node that several edits touch counts for the first.
pub fn edits<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Edit<'a>> {
    let places = Places::between(old, new);
    let mut edits = Vec::from_iter((0..places.0.len()).map(|place| Edit { place, old: Vec::new(), new: Vec::new() }));
    touched(old, &places).for_each(|(place, code)| edits[place].old.push(code));
    touched(new, &places.reversed()).for_each(|(place, code)| edits[place].new.push(code));
    edits
}

fn touched<'a>(unit: NodeRef<'a>, places: &Places) -> impl Iterator<Item = (usize, NodeRef<'a>)> {
    let is_passed_over = move |node: Node<'a>| is_paired_kind(node) || places.of(unit.at(node)).is_none();
    let nodes = unit.node.descendants_until(is_passed_over).filter(|it| !is_paired_kind(*it) && !it.is(Kind::Missing));
    nodes.map(move |it| unit.at(it)).filter_map(move |code| Some((places.of(code)?, code)))
}

/// False when the new version only has more calls among its statements. This spares most keystrokes a comparison.
pub fn may_lose(old: Node<'_>, new: Node<'_>) -> bool {
    let has_same_wrappers = || {
        let [old, new] = [old, new].map(|unit| function::wrappers(unit).into_iter().map(Node::fingerprint));
        old.eq(new)
    };
    !is_extended(old, new) || !has_same_wrappers()
}

fn is_extended(old: Node<'_>, new: Node<'_>) -> bool {
    if old.fingerprint() == new.fingerprint() {
        return true;
    }
    let mut earlier = old.children().peekable();
    let is_block = matches!(new.kind(), Kind::Block | Kind::Module);
    let mut is_kept_or_added = |part: Node<'_>| {
        earlier.next_if(|it| is_extended(*it, part)).is_some() || (is_block && peel(part).is(Kind::Call))
    };
    (old.kind(), old.text()) == (new.kind(), new.text())
        && new.children().all(&mut is_kept_or_added)
        && earlier.next().is_none()
}
