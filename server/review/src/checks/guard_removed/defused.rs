//! Checks that are still made, and no longer stop anybody.

use rustc_hash::FxHashMap;
use uphold_db::NodeRef;
use uphold_syntax::{Kind, Meaning, Node};

use crate::context::own_code;
use crate::guards::{self, Guard, guard_at};
use crate::product::{following, means, result_of, statements};
use uphold_semantic::purpose::Purpose;

/// A branch that turned callers away, as it was and as it is.
pub struct Defused<'a> {
    pub guard: Guard<'a>,
    pub old: NodeRef<'a>,
    pub new: NodeRef<'a>,
}

pub fn find<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Defused<'a>> {
    let branches = |unit| own_code(unit).filter(|each| each.is(Kind::If) && each.child(2).is(Kind::Missing));
    // For each part of a condition, the first branch that has it.
    let mut asking = FxHashMap::<u64, NodeRef<'a>>::default();
    for branch in branches(new) {
        branch.child(0).descendants().for_each(|part| _ = asking.entry(part.fingerprint()).or_insert(branch));
    }
    let defused = |was: NodeRef<'a>| {
        let is = *asking.get(&was.child(0).fingerprint()).filter(|is| is.fingerprint() != was.fingerprint())?;
        let steps = std::iter::once(was.node).chain(was.child(0).descendants());
        let guard = steps.filter_map(|each| guard_at(was.at(each))).find(|it| it.purpose <= Purpose::Idempotency)?;
        let goes_on = only_remarks(is.at(is.child(1)), was.child(1)) && following(is.node).next().is_some();
        (guards::leaves(was.at(was.child(1))) && (goes_on || never_holds(is.child(0)))).then_some(Defused {
            guard,
            old: was,
            new: is,
        })
    };
    branches(old).filter_map(defused).collect()
}

/// Whether a block does nothing but log, and what it did before on its way out.
fn only_remarks(block: NodeRef<'_>, before: Node<'_>) -> bool {
    let is_old = |step: Node<'_>| before.children().any(|each| result_of(each).fingerprint() == step.fingerprint());
    !guards::leaves(block) && statements(block.node).into_iter().all(|step| means(step, Meaning::Logs) || is_old(step))
}

fn never_holds(condition: Node<'_>) -> bool {
    match condition.kind() {
        Kind::And => condition.children().any(never_holds),
        kind => kind == Kind::Bool && condition.text() == "false",
    }
}
