//! Pairs the new state's violations with the baseline's, one to one.

use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_diff::{Diff, Matching};
use uphold_semantic::View;
use uphold_syntax::ast::call;
use uphold_syntax::{Kind, Node};

use crate::clauses::Violation;

/// For each new violation, the index of the old one that it is.
pub fn pair(diff: Diff<'_>, old: &[&Violation], new: &[&Violation]) -> Matching {
    let (old_view, new_view) = (diff.old.view(), diff.new.view());
    let owners: Vec<Option<NodePtr>> = old.iter().map(|each| diff.new_function(each.owner)).collect();
    let mut matching = Matching::new(old.len(), new.len());
    let mut in_same_function = |key: fn(&Violation) -> Option<(u64, u64)>| {
        let full = |each: &Violation, owner: Option<NodePtr>| Some((each.clause, each.certainty(), owner?, key(each)?));
        matching.by_key(|index| full(old[index], owners[index]), |index| full(new[index], Some(new[index].owner)));
    };
    in_same_function(|each| Some((each.fingerprint, each.surroundings)));
    in_same_function(|each| Some((each.fingerprint, 0)));
    // An exit is known by the condition that it is taken under, whatever it returns.
    in_same_function(|each| each.is_exit.then_some((0, each.surroundings)));
    let score = |before: usize, after: usize| {
        let (owner, before, after) = (owners[before], old[before], new[after]);
        (before.clause == after.clause && before.certainty() == after.certainty()).then_some(())?;
        let (from, to) = (old_view.code(before.subject), new_view.code(after.subject));
        let is_whole = matches!(to.kind(), Kind::Function | Kind::Module);
        let owners = (old_view.code(before.owner), new_view.code(after.owner));
        if owner == Some(after.owner) {
            let is_same = same_but_for_renames(from, to, owners)
                || same_call((&old_view, from), (&new_view, to))
                || same_import(diff, from, to);
            return (!is_whole && is_same).then_some(2.0);
        }
        // Code moves out of a function into a new helper, or the other way round, or to where its function went.
        let is_extracted = diff.old_function(after.owner).is_none()
            && owner.is_none_or(|owner| {
                owner.node.0 == 0 || calls(&new_view, owner, after.owner) || before.stations.len() > 1
            });
        let is_inlined = diff.old_function(after.owner).is_some_and(|caller| calls(&old_view, caller, before.owner));
        let has_new_way_in = || {
            before.stations.len() + after.stations.len() > 2
                && before.stations.first().and_then(|(function, _)| diff.new_function(*function))
                    == after.stations.first().map(|(function, _)| *function)
                && owner.is_some()
        };
        let is_alike = before.fingerprint == after.fingerprint || same_but_for_renames(from, to, owners);
        let has_moved = (is_extracted || is_inlined || (owner.is_none() && after.owner.node.0 == 0))
            && !(has_new_way_in() && !is_inlined && !owner.is_some_and(|owner| calls(&new_view, after.owner, owner)));
        let wraps_the_old_entry =
            owner.is_some_and(|owner| after.stations.iter().any(|(function, _)| *function == owner));
        (!is_whole && !after.is_exit && is_alike && (has_moved || wraps_the_old_entry)).then_some(1.0)
    };
    matching.by_score_within(|index| owners[index], |index| Some(new[index].owner), score);
    matching.by_score_within(|index| Some(old[index].fingerprint), |index| Some(new[index].fingerprint), score);
    let nameless = |view: &View<'_>, each: &Violation| Some(without_names(view.code(each.subject)));
    matching.by_score_within(|index| nameless(&old_view, old[index]), |index| nameless(&new_view, new[index]), score);
    matching
}

/// Equal for pieces of code that may be [`same_but_for_renames`].
fn without_names(code: NodeRef<'_>) -> u64 {
    code.descendants().fold(0, |hash, node| {
        let is_name = matches!(node.kind(), Kind::Name | Kind::Member);
        hash_of((hash, node.kind(), (!is_name).then(|| node.text())))
    })
}

/// Whether two calls pass the same arguments to one function, however each spells its name.
fn same_call<'a>((old_view, old): (&View<'a>, NodeRef<'a>), (new_view, new): (&View<'a>, NodeRef<'a>)) -> bool {
    let arguments = |code: NodeRef<'a>| call::arguments(code.node).map(Node::fingerprint);
    let names = |view: &View<'a>, code: NodeRef<'a>| view.qualified_names(code.at(call::callee(code.node)));
    old.is(Kind::Call) && new.is(Kind::Call) && arguments(old).eq(arguments(new)) && {
        let before = names(old_view, old);
        names(new_view, new)
            .iter()
            .any(|name| name.parts.len() > 1 && before.iter().any(|other| other.parts == name.parts))
    }
}

/// Whether two imports bring in the same files, after either end has moved.
fn same_import(diff: Diff<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    [old, new].iter().all(|each| matches!(each.kind(), Kind::Import | Kind::Load)) && {
        let before = diff.old.view().imported_files(old);
        let after = diff.new.view().imported_files(new);
        before.iter().any(|&file| diff.new_file(file).is_some_and(|file| after.contains(&file)))
    }
}

fn calls(view: &View<'_>, caller: NodePtr, callee: NodePtr) -> bool {
    let callee = view.code(callee);
    let unit = callee.unit().ptr();
    view.code(caller).contains(callee.node) || view.edges(caller).iter().any(|edge| edge.target() == Some(unit))
}

/// Whether two pieces of code differ only in names that one function no longer has and the other did not have.
fn same_but_for_renames(
    old: NodeRef<'_>,
    new: NodeRef<'_>,
    (old_owner, new_owner): (NodeRef<'_>, NodeRef<'_>),
) -> bool {
    let has = |owner: NodeRef<'_>, name: Node<'_>| {
        owner.descendants().any(|each| each.kind() == name.kind() && each.text() == name.text())
    };
    old.size() == new.size()
        && old.descendants().zip(new.descendants()).all(|(before, after)| {
            let is_renamed = || {
                matches!(before.kind(), Kind::Name | Kind::Member)
                    && !has(new_owner, before)
                    && !has(old_owner, after)
                    && Some(before) != old.children().next()
            };
            before.kind() == after.kind() && (before.text() == after.text() || is_renamed())
        })
}
