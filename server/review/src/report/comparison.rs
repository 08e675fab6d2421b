//! Compares the two versions of a file or a function, to say what kind of change it had.

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};
use uphold_db::{NodePtr, NodeRef};
use uphold_diff::owner_of;
use uphold_syntax::ast::function;
use uphold_syntax::{Flags, Kind, Node, Span};

use super::lines::{Lines, bounded_hunks, net_lines, net_of};
use super::units::{self, Difference, Unit};
use super::{ChangeKind, FileChange, FileStatus, FunctionChange, KeptLines, Symbol};
use crate::context::{ChangedFile, Context, Version};
use crate::skipping::Skip;

pub(super) struct Comparison<'c, 'a> {
    context: &'c Context<'a>,
    old: FxHashMap<NodePtr, Unit<'a>>,
    new: FxHashMap<NodePtr, Unit<'a>>,
    /// The functions of the new state that changed places with others in their file.
    reordered: FxHashSet<NodePtr>,
}

impl<'c, 'a> Comparison<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let units = |side: fn(&ChangedFile<'a>) -> Option<Version<'a>>| {
            let modules = context.files.iter().filter_map(|file| side(file)?.module());
            modules.flat_map(|module| units::of_module(module).into_values()).map(|it| (it.code.ptr(), it)).collect()
        };
        Comparison { context, old: units(|file| file.old), new: units(|file| file.new), reordered: reordered(context) }
    }

    pub fn units(&self, old: Option<NodePtr>, new: Option<NodePtr>) -> (Option<&Unit<'a>>, Option<&Unit<'a>>) {
        (old.and_then(|place| self.old.get(&place)), new.and_then(|place| self.new.get(&place)))
    }

    /// A file, without its functions.
    pub fn file(&self, file: &ChangedFile<'a>, reason: Option<&Skip<'_>>) -> FileChange {
        let [old, new] = [file.old, file.new].map(|side| side.and_then(Version::text).map_or("", |it| it.as_str()));
        let hunks = bounded_hunks(old, new);
        let skipped = match reason {
            Some(Skip::Foreign(what)) => Some(format!("it is {what}")),
            Some(Skip::Unreadable(cause)) => Some(cause.to_string()),
            None => file.new_error.map(|_| "it has a new syntax error".to_owned()),
        };
        let root = |side: Option<Version<'a>>| Some(side?.module()?.ptr()).filter(|_| skipped.is_none());
        let mut kept = KeptLines::default();
        let (net_lines, top_level) = match self.units(root(file.old), root(file.new)) {
            (None, None) => (net_of(&hunks, old, new), false),
            (Some(old), Some(new)) => {
                let difference = old.difference(new);
                if difference <= Difference::Layout {
                    kept = KeptLines { old: old.lines.clone(), new: new.lines.clone() };
                }
                (net_lines(Some(old), Some(new), difference), difference == Difference::Code)
            }
            (old, new) => (net_lines(old, new, Difference::Code), false),
        };
        let status = match (file.old, file.new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Removed,
            (Some(old), _) if old.path != file.path => FileStatus::Moved,
            _ => FileStatus::Edited,
        };
        FileChange {
            path: file.path.into(),
            old_path: file.old.filter(|_| status == FileStatus::Moved).map(|old| old.path.into()),
            status,
            lines: Lines::of(&hunks),
            net_lines,
            top_level,
            skipped,
            functions: Vec::new(),
            hunks,
            kept,
        }
    }

    pub fn function(&self, old: Option<&Unit<'a>>, new: Option<&Unit<'a>>) -> (Option<FunctionChange>, Difference) {
        let diff = self.context.diff;
        // What is inside a function that came or went as a whole needs no entry of its own.
        let whole = |unit: &Unit<'a>, kind, partner: &dyn Fn(NodePtr) -> Option<NodePtr>| {
            let is_implied = outer_function(unit.code).is_some_and(|outer| partner(outer.ptr()).is_none());
            (if is_implied { Vec::new() } else { vec![kind] }, Difference::Code)
        };
        let (code, (changes, difference)) = match (old, new) {
            (Some(old), Some(new)) => (new.code, self.kinds(old, new)),
            (None, Some(new)) => (new.code, whole(new, ChangeKind::Added, &|place| diff.old_function(place))),
            (Some(old), None) => (old.code, whole(old, ChangeKind::Removed, &|place| diff.new_function(place))),
            (None, None) => return (None, Difference::None),
        };
        let is_elsewhere = changes.iter().any(|kind| matches!(kind, ChangeKind::Moved | ChangeKind::Renamed));
        let change = (!changes.is_empty()).then(|| FunctionChange {
            symbol: Symbol::of(code),
            changes,
            was: old.filter(|_| is_elsewhere).map(|old| Symbol::of(old.code)),
            test: self.context.is_test(code),
            place: new.map(|new| new.code.ptr()),
        });
        (change, difference)
    }

    fn kinds(&self, old_unit: &Unit<'a>, new_unit: &Unit<'a>) -> (Vec<ChangeKind>, Difference) {
        let (old, new, diff) = (old_unit.code, new_unit.code, self.context.diff);
        // A method whose class has another name now has not gone anywhere.
        let owners = (function::owner(old.node), function::owner(new.node));
        let has_class = |side: NodeRef<'_>, name: Option<&str>| side.classes().any(|class| Some(class.text()) == name);
        let is_class_renamed = has_class(old, owners.0)
            && has_class(new, owners.1)
            && !has_class(new, owners.0)
            && !has_class(old, owners.1)
            && diff.new_file(old.file) == Some(new.file);
        let is_moved = match (outer_function(old), outer_function(new)) {
            (Some(before), Some(after)) => diff.new_function(before.ptr()) != Some(after.ptr()),
            (None, None) => {
                diff.new_file(old.file) != Some(new.file)
                    || (owners.0 != owners.1 && !is_class_renamed)
                    || self.reordered.contains(&new.ptr())
            }
            _ => true,
        };
        let is_renamed = is_class_renamed || own_name(old.node) != own_name(new.node);
        let difference = old_unit.difference(new_unit);
        let is_signed_anew = difference == Difference::Code && signature(old.node) != signature(new.node);
        let has_same_body = || match (function::body(old.node), function::body(new.node)) {
            (Some(old), Some(new)) => units::own_hash(old) == units::own_hash(new) && has_same_words(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        let is_rewritten =
            difference == Difference::Code && !((is_renamed || is_moved || is_signed_anew) && has_same_body());
        let kinds = [
            (is_moved, ChangeKind::Moved),
            (is_renamed, ChangeKind::Renamed),
            (is_signed_anew, ChangeKind::Signature),
            (is_rewritten, ChangeKind::Body),
            (difference == Difference::Comments, ChangeKind::Comments),
            (difference == Difference::Layout && !is_moved, ChangeKind::Layout),
        ];
        (kinds.into_iter().filter_map(|(applies, kind)| applies.then_some(kind)).collect(), difference)
    }
}

fn outer_function(function: NodeRef<'_>) -> Option<NodeRef<'_>> {
    Some(owner_of(function.at(function.parent()?))).filter(|outer| outer.is(Kind::Function))
}

fn own_name(function: Node<'_>) -> String {
    function::name(function).map_or_else(|| function::label(function), str::to_owned)
}

fn signature(function: Node<'_>) -> ([u64; 3], Flags) {
    let modifiers = function.flags() & (Flags::PUBLIC | Flags::ASYNC | Flags::STATIC | Flags::GETTER);
    (function.parts::<3>().map(Node::fingerprint), modifiers)
}

/// Compares bodies of the same neutral form by their tokens. Those with units or doc strings inside pass.
fn has_same_words(old: Node<'_>, new: Node<'_>) -> bool {
    fn words(body: Node<'_>) -> impl Iterator<Item = &str> {
        let span = body.present().map_or(Span::default(), Node::span);
        body.file().tokens(span).into_iter().map(|token| token.text)
    }
    old.fingerprint() != new.fingerprint() || units::is_same_but_for_layout(words(old), words(new))
}

fn reordered(context: &Context<'_>) -> FxHashSet<NodePtr> {
    let pairs = context.diff.pairing.functions.iter().filter_map(|pair| pair.old.zip(pair.new));
    let stays = |(old, new): &(NodePtr, NodePtr)| {
        context.diff.new_file(old.file) == Some(new.file) && function::enclosing(context.new.code(*new).node).is_none()
    };
    let mut pairs: Vec<(NodePtr, NodePtr)> = pairs.filter(stays).collect();
    pairs.sort();
    let mut moved = FxHashSet::default();
    for file in pairs.chunk_by(|left, right| left.0.file == right.0.file) {
        let before: Vec<NodePtr> = file.iter().map(|pair| pair.1).collect();
        let mut after = before.clone();
        after.sort();
        let operations = similar::capture_diff_slices(Algorithm::Myers, &before, &after);
        let changed = operations.iter().filter(|operation| !matches!(operation, DiffOp::Equal { .. }));
        moved.extend(changed.flat_map(|operation| &after[operation.new_range()]));
    }
    moved
}
