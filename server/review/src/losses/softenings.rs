//! Calls that gave way to a namesake which copes with less: `firstOrNull` to `first`, or `save!` to an unheeded `save`.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, Loss, What};
use uphold_semantic::steps::callee_name;
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::topics::{Setting, Topic, topics};
use crate::context::{Context, own_code};

/// In a wider change, the case that was coped with may have been ruled out somewhere else.
const MOST_FUNCTIONS: usize = 2;

/// Each with the new version of its function.
pub fn lost<'a>(context: &Context<'a>) -> Vec<(Loss<'a>, NodeRef<'a>)> {
    if context.product().count() > MOST_FUNCTIONS {
        return Vec::new();
    }
    let edited = context.product().filter_map(|(old, new)| Some((old?, new)));
    let shrunk = edited.filter(|(old, new)| new.size() <= old.size());
    shrunk.filter_map(|(old, new)| Some((Loss::alone(replacement(old, new)?), new))).collect()
}

fn replacement<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> Option<Difference<'a>> {
    let only_in = |unit: NodeRef<'a>, other: NodeRef<'a>| {
        let names = Vec::from_iter(own_code(other).filter(|it| it.is(Kind::Call)).map(|it| callee_name(it.node)));
        Vec::from_iter(own_code(unit).filter(|it| it.is(Kind::Call) && !names.contains(&callee_name(it.node))))
    };
    let added = only_in(new, old);
    only_in(old, new).into_iter().find_map(|before| {
        let after = added.iter().find(|it| has_same_object(before.node, it.node) && copes_less(before, **it))?;
        let mut lost = Difference::of_function(before);
        (lost.what, lost.effect, lost.successor) = (What::Replaced, Some(*after), Some(*after));
        Some(lost)
    })
}

fn has_same_object(one: Node<'_>, other: Node<'_>) -> bool {
    call::receiver(one).map(Node::fingerprint) == call::receiver(other).map(Node::fingerprint)
}

fn copes_less(before: NodeRef<'_>, after: NodeRef<'_>) -> bool {
    let (old, new) = (callee_name(before.node), callee_name(after.node));
    if old.strip_suffix('!') == Some(new) {
        return after.language().data().marks_in_names && ast::is_statement(after.node);
    }
    let softens = |word: &str| topics(&[word], Some(Setting::Softenings)).contains(&Topic::Clean);
    let kept = Vec::from_iter(words(old).filter(|word| !softens(word)));
    let is_the_rest = kept.concat().eq_ignore_ascii_case(&Vec::from_iter(words(new)).concat());
    !kept.is_empty() && kept.len() < words(old).count() && is_the_rest
}
