//! A second look, through the helpers that only one version calls.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::call;
use uphold_syntax::{Kind, Node};

use super::values::name_of;
use super::{Changes, Difference, Loss, Version, What};
use crate::is_paired_kind;

/// How many calls deep helpers are followed, and how many on each level.
const MAX_DEPTH: usize = 3;
const MAX_HELPERS: usize = 12;

/// The names of the helpers that one version calls more often than the other, and so on inside those.
pub(super) fn to_follow<'a>(old: Version<'_, 'a>, new: Version<'_, 'a>) -> BTreeSet<SmolStr> {
    let mut uses = [old, new].map(|version| uses_in(version.unit));
    let (mut followed, mut tried) = (BTreeSet::new(), BTreeSet::new());
    for _ in 0..MAX_DEPTH {
        let count = |side: usize, name: &str| uses[side].get(name).map_or(0, Vec::len);
        let names = uses.iter().flat_map(BTreeMap::keys).copied().filter(|name| count(0, name) != count(1, name));
        let differing = Vec::from_iter(names.filter(|name| tried.insert(*name)).take(4 * MAX_HELPERS));
        let most = followed.len() + MAX_HELPERS;
        for name in differing {
            for (version, uses) in [old, new].iter().zip(&mut uses) {
                let helper = uses.get(name).filter(|_| followed.len() < most).and_then(|it| helper_at(version, it[0]));
                for (inner, calls) in helper.into_iter().inspect(|_| _ = followed.insert(name.into())).flat_map(uses_in)
                {
                    uses.entry(inner).or_default().extend(calls);
                }
            }
        }
    }
    followed
}

/// A function's calls and decorators, by their names.
fn uses_in(unit: NodeRef<'_>) -> BTreeMap<&str, Vec<NodeRef<'_>>> {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    let is_use = |it: &NodeRef<'_>| {
        (it.is(Kind::Call) && call::meaning(it.node).is_none()) || it.parent().is_some_and(|it| it.is(Kind::Decorator))
    };
    for code in unit.descendants_until(is_paired_kind).map(|it| unit.at(it)).filter(is_use) {
        name_of(code).into_iter().for_each(|name| uses.entry(name).or_default().push(code));
    }
    uses
}

pub(super) fn helper_at<'a>(version: &Version<'_, 'a>, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
    if code.is(Kind::Call) {
        return Some(version.view.likely_targets(code)).filter(|it| it.len() == 1).map(|it| it[0]);
    }
    if let Callee::Function(helper) = version.view.callable(code) { Some(helper) } else { None }
}

/// Whether a call gave way to another with the same arguments, which may check less than it did.
pub(super) fn is_one_swapped(changes: &Changes<'_>) -> bool {
    changes.gone.iter().any(|site| is_swapped(changes, *site))
}

fn is_swapped(changes: &Changes<'_>, old: NodeRef<'_>) -> bool {
    let arguments = |call: NodeRef<'_>| Vec::from_iter(call::arguments(call.node).map(Node::fingerprint));
    let mut calls = changes.gains.iter().map(|gain| gain.code).filter(|it| it.is(Kind::Call));
    old.is(Kind::Call) && !arguments(old).is_empty() && calls.any(|new| arguments(new) == arguments(old))
}

/// The losses that are there both with the helpers and without them.
pub(super) fn confirmed<'a>(shallow: Changes<'a>, deep: Changes<'a>) -> Changes<'a> {
    let is_suspected = |loss: &Loss<'a>| {
        let (lost, mut others) = (&loss.lost, shallow.losses.iter().map(|it| &it.lost));
        if !lost.is_in_a_helper() {
            return others.any(|other| other.place == lost.place || other.whole == lost.whole);
        }
        // A helper that gave a value took its checks of that value with it.
        let is_its_call = |other: &Difference<'a>| {
            let is_tested = other.is_a_test() && other.place == lost.place && lost.site.line() <= other.site.line();
            is_tested || (other.what == What::Step && other.code.contains(lost.site.node))
        };
        (lost.is_a_test() || lost.what == What::Step) && (others.any(is_its_call) || is_swapped(&shallow, lost.site))
    };
    // A helper's call is no effect where it is followed. It is lost if something inside it is.
    let has_new_calls =
        shallow.gains.iter().any(|gain| gain.place.is_some() && gain.code.descendants().any(|it| it.is(Kind::Call)));
    let calls = shallow.losses.iter().filter_map(|loss| {
        if !has_new_calls && shallow.gains.iter().all(|gain| !gain.is_a_test()) {
            return Some(loss.clone());
        }
        let is_inside =
            |other: &&Loss<'a>| other.lost.is_in_a_helper() && loss.lost.code.contains(other.lost.site.node);
        let Some(inner) = deep.losses.iter().filter(is_inside).min_by_key(|it| it.stand_ins.len()) else {
            let is_followed =
                deep.gone.contains(&loss.lost.code) && !deep.losses.iter().any(|it| it.lost.code == loss.lost.code);
            return (is_followed && loss.stand_ins.is_empty()).then(|| loss.clone());
        };
        let stand_ins =
            if inner.stand_ins.is_empty() { Vec::new() } else { [&loss.stand_ins[..], &inner.stand_ins].concat() };
        Some(Loss { stand_ins, ..loss.clone() })
    });
    let extent_of = |loss: &Loss<'a>| {
        shallow.losses.iter().find(|it| it.lost.place == loss.lost.place).map_or(loss.extent, |it| it.extent)
    };
    let own = deep.losses.iter().filter(|it| is_suspected(it)).map(|it| Loss { extent: extent_of(it), ..it.clone() });
    let mut losses = Vec::from_iter(calls);
    let others = Vec::from_iter(
        own.filter(|loss| !losses.iter().any(|it| (it.lost.code, it.lost.what) == (loss.lost.code, loss.lost.what))),
    );
    losses.extend(others);
    Changes {
        losses,
        gains: shallow.gains,
        is_rewritten: shallow.is_rewritten && deep.is_rewritten,
        gone: shallow.gone,
        reworded: shallow.reworded,
    }
}
