//! The serialised form of classes. What each library does is in `serializers.toml`.

mod declarations;
mod enums;
mod fields;
mod marks;
mod members;
mod notation;
mod records;
mod serializer;
mod tokens;
mod types;

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;
use uphold_db::NodeRef;
use uphold_diff::Diff;
use uphold_syntax::Kind;

pub use self::declarations::{name_of, types_in};
use self::notation::Notation;
use self::serializer::Serializer;
use self::types::{Lowerer, aliased, heading};
use crate::model::{Entry, Field, Flow, Place, Role, TypeId};
use crate::outcome::Outcome;

/// How much of its text a renamed class must keep.
const ALIKE: f32 = 0.5;

/// Compares some classes and aliases of the baseline with what they have become.
pub fn compare_classes<'a>(diff: Diff<'a>, classes: &[NodeRef<'a>]) -> Outcome {
    let (mut old, mut new) = (Lowerer::new(diff.old.view()), Lowerer::new(diff.new.view()));
    for (index, &class) in classes.iter().enumerate() {
        let (origin, name) = (diff.old.path(class.file), name_of(class));
        let entry = |lowerer: &mut Lowerer<'a>, place: Place, ty: TypeId| {
            let field = Field { label: name.into(), ..Field::new(Role::Type, format_smolstr!("{index}"), place, ty) };
            lowerer.interface.entries.push(Entry::new(origin, Flow::Both, field));
        };
        let before = old.declared(class, &[]);
        entry(&mut old, heading(class), before);
        if let Some(successor) = successor(diff, class) {
            let after = new.declared(successor, &[]);
            entry(&mut new, heading(successor), after);
        } else if let Some(file) = diff.new_file(class.file).filter(|&file| !new.view.is_sound(file)) {
            new.interface
                .give_up(Place::first_error(&new.view, file), format!("it does not parse, and may hide `{name}`"));
        }
    }
    let mut outcome = Outcome::default();
    outcome.add(diff, &old.interface, &new.interface);
    let is_touched = new.interface.files.iter().any(|&file| diff.touches(file));
    Outcome { sites: if is_touched || !outcome.breaks.is_empty() { outcome.sites } else { 0 }, ..outcome }
}

/// The class of that name in its own file, or one that has come to another, or else a new one that is much the same.
pub fn successor<'a>(diff: Diff<'a>, class: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let (old, new) = (diff.old.view(), diff.new.view());
    let outer = |each: NodeRef<'a>| {
        each.ancestors().find(|it| matches!(it.kind(), Kind::Class | Kind::Namespace)).map(|it| it.text())
    };
    let own = diff.new_file(class.file).and_then(|file| new.module(file).ok());
    let namesakes = Vec::from_iter(own.into_iter().flat_map(types_in).filter(|it| name_of(*it) == name_of(class)));
    let is_twin = |each: &NodeRef<'a>| outer(*each) == outer(class);
    let rank =
        types_in(class.root()).filter(|it| name_of(*it) == name_of(class)).filter(is_twin).position(|it| it == class);
    if let Some(found) = namesakes.iter().copied().filter(is_twin).nth(rank?).or(namesakes.first().copied()) {
        return Some(found);
    }
    let added = diff.pairing.files.iter().flat_map(|pair| {
        let before = pair.old.and_then(|file| old.module(file).ok());
        let known: FxHashSet<&str> = before.into_iter().flat_map(types_in).map(name_of).collect();
        let module = pair.new.and_then(|file| new.module(file).ok());
        module.into_iter().flat_map(types_in).filter(move |each| !known.contains(name_of(*each)))
    });
    let added = Vec::from_iter(added.filter(|each| each.language().interoperates_with(class.language())));
    let scored = added.iter().map(|&each| (likeness(class, each), each));
    let moved = scored.clone().filter(|(_, each)| name_of(*each) == name_of(class));
    let by_score = |left: &(f32, NodeRef<'a>), right: &(f32, NodeRef<'a>)| left.0.total_cmp(&right.0);
    let best = moved.max_by(by_score).or_else(|| scored.filter(|(score, _)| *score >= ALIKE).max_by(by_score));
    best.map(|(_, found)| found)
}

/// The share of their words that two declarations have in common, their own names aside.
fn likeness(left: NodeRef<'_>, right: NodeRef<'_>) -> f32 {
    fn words(code: NodeRef<'_>) -> FxHashSet<&str> {
        let words = code.node.source().split(|each: char| !each.is_alphanumeric() && each != '_');
        words.filter(|word| !word.is_empty() && *word != name_of(code)).collect()
    }
    let (left, right) = (words(left), words(right));
    2.0 * left.intersection(&right).count() as f32 / (left.len() + right.len()).max(1) as f32
}

/// Whether a class of the baseline says that it is serialised, by a mark or by its base.
pub fn is_serialised<'a>(diff: Diff<'a>, class: NodeRef<'a>) -> bool {
    let Some(serializer) = Serializer::of(class.language()).filter(|it| !it.evidence.is_empty()) else { return false };
    let mut lowerer = Lowerer::new(diff.old.view());
    let Some(scope) = class.is(Kind::Class).then(|| lowerer.scope(class, &[])).flatten() else { return false };
    if let Some(Notation::Object(properties)) = aliased(&scope) {
        return properties.iter().any(|each| serializer.evidence.is_in(&each.marks));
    }
    lowerer.view.lineage(class).into_iter().any(|each| {
        let reader = members::ClassReader { view: &lowerer.view, serializer, class: each };
        let mut members = reader.declarations();
        serializer.evidence.is_in(&reader.marks())
            || members.any(|it| serializer.evidence.is_in(&marks::of(&lowerer.view, it)))
    })
}
