//! New code that does the job of a step that is gone, in other words.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::Loss;
use super::work::{guarded_work, survives};
use crate::code::has_copy_of;
use crate::context::Context;
use crate::guards::{self, extent};
use uphold_semantic::purpose::Purpose;

/// Whether new code does the step's job in words that are not known as protective.
pub fn is_restated<'a>(context: &Context<'a>, loss: &Loss<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let earlier: FxHashSet<u64> = extent(old).map(|code| code.fingerprint()).collect();
    let mut fresh = extent(new).filter(|code| !earlier.contains(&code.fingerprint()));
    let operands = || call::arguments(loss.site.node).flat_map(Node::descendants).filter(|each| each.is(Kind::Name));
    let is_new_helper = |code: NodeRef<'a>| {
        let has_same_arguments = code.is(Kind::Call)
            && operands().next().is_some()
            && call::arguments(code.node)
                .map(Node::fingerprint)
                .eq(call::arguments(loss.site.node).map(Node::fingerprint))
            && ast::is_statement(code.node) == ast::is_statement(loss.site.node);
        // A helper that took over the guarded work is no substitute for the guard.
        let took_the_work = |helper| survives(&guarded_work(loss.site, old), &[helper]);
        has_same_arguments
            && guards::helper_at(&context.new, code)
                .is_some_and(|helper| context.diff.old_function(helper.ptr()).is_none() && !took_the_work(helper))
    };
    let mentions = |code: NodeRef<'_>, list| guards::mentions(code.node, list);
    let is_inlined = |code: NodeRef<'a>| match loss.guard.purpose {
        Purpose::Lock => {
            mentions(code, "atomic swap once concurrent compare increment absent load store read write borrow")
        }
        Purpose::Timeout => mentions(code, "timeout deadline"),
        Purpose::Transaction => mentions(code, "commit rollback tx"),
        Purpose::Escaping => {
            mentions(code, "encode template") || (code.is(Kind::Member) && code.text() == "textContent")
        }
        Purpose::Idempotency
            if mentions(code, "idempotency conflict upsert") || asks_the_same_store(code, loss.site) =>
        {
            true
        }
        _ => {
            let is_about_the_same = |each: Node<'_>| operands().any(|operand| operand.text() == each.text());
            code.is(Kind::If)
                && guards::leaves(code)
                && !earlier.contains(&code.child(0).fingerprint())
                && code.child(0).descendants().any(is_about_the_same)
                && code.descendants().any(|each| {
                    mentions(
                        code.at(each),
                        "permission forbidden unauthorized denied role admin owner signature digest",
                    )
                })
        }
    };
    fresh.any(|code| is_reworded(loss.site.node, code.node) || is_inlined(code) || is_new_helper(code))
}

/// Whether a branch is an old one that gives another message.
fn is_reworded(old: Node<'_>, new: Node<'_>) -> bool {
    fn without_texts(branch: Node<'_>) -> impl Iterator<Item = (Kind, &str)> {
        let is_text = |node: Node<'_>| matches!(node.kind(), Kind::String | Kind::Template);
        branch
            .descendants_until(is_text)
            .map(move |it| if is_text(it) { (Kind::String, "") } else { (it.kind(), it.text()) })
    }
    old.is(Kind::If)
        && new.is(Kind::If)
        && old.child(0).fingerprint() == new.child(0).fingerprint()
        && without_texts(old).eq(without_texts(new))
}

/// Whether a call gets an answer from the object that an old condition consulted.
fn asks_the_same_store(code: NodeRef<'_>, site: NodeRef<'_>) -> bool {
    let store = call::receiver(code.node).filter(|_| code.is(Kind::Call) && !ast::is_statement(code.node));

    site.is(Kind::If)
        && store.is_some_and(|store| {
            guards::mentions(store, "processed handled delivered applied seen") && has_copy_of(site.child(0), store)
        })
}
