//! What a lost step protected, and whether that is still there.

use uphold_db::NodeRef;
use uphold_diff::owner_of;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::Loss;
use super::work::{guarded_work, survives};
use crate::guards::{self, extent, guard_at};
use uphold_semantic::purpose::Purpose;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// The step protects the function's work as a whole.
    Function,
    /// What it protected is still there, without it.
    Bare,
    Gone,
}

impl Host {
    pub fn of<'a>(loss: &Loss<'a>, new: NodeRef<'a>) -> Host {
        let (site, purpose) = (loss.site, loss.guard.purpose);
        if site.is(Kind::If) {
            of_refusal(site, new)
        } else if site.is(Kind::Pair) || guards::is_middleware(site.node) {
            of_argument(site, purpose, new)
        } else if purpose == Purpose::Escaping && site == loss.guard.code && site.is(Kind::Call) {
            of_escaping(site, new)
        } else {
            Host::Function
        }
    }

    fn bare_if(is_there: bool) -> Host {
        if is_there { Host::Bare } else { Host::Gone }
    }
}

fn of_refusal<'a>(site: NodeRef<'a>, new: NodeRef<'a>) -> Host {
    // Refusals have no names to tell them apart, so one is gone when its question is no longer asked.
    let question = if site.child(0).is(Kind::Not) { site.child(0).child(0) } else { site.child(0) };
    let is_target = |node: Node<'_>| node.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == node);
    let is_asked = question.size() > 1
        && extent(new).any(|code| code.fingerprint() == question.fingerprint() && !is_target(code.node));
    Host::bare_if(!is_asked && survives(&guarded_work(site, owner_of(site)), &[new]))
}

/// An option or a middleware protects the call or the route that takes it.
fn of_argument<'a>(site: NodeRef<'a>, purpose: Purpose, new: NodeRef<'a>) -> Host {
    let Some(taker) = site
        .ancestors()
        .find(|each| each.is(Kind::Call) || (each.is(Kind::Record) && each.child(0).present().is_some()))
    else {
        return Host::Gone;
    };
    if !site.is(Kind::Pair) && !guards::is_route(taker) {
        return Host::Function;
    }
    let is_twin = |code: &NodeRef<'a>| {
        code.kind() == taker.kind()
            && call::dotted(code.child(0)) == call::dotted(taker.child(0))
            && (!guards::is_route(taker) || code.child(1).text() == taker.child(1).text())
    };
    let passes_options = |code: NodeRef<'a>| {
        code.children().chain(code.children().flat_map(Node::children)).any(|each| each.is(Kind::Spread))
    };
    let is_guarded = |node: Node<'a>| guard_at(new.at(node)).is_some_and(|guard| guard.purpose == purpose);
    let is_bare = |code: NodeRef<'a>| !code.descendants_until(|each| each.is(Kind::Function)).any(is_guarded);
    Host::bare_if(extent(new).filter(is_twin).any(|code| !passes_options(code) && is_bare(code)))
}

/// Escaping protects a value, which is bare if it is now used more often without it.
fn of_escaping<'a>(site: NodeRef<'a>, new: NodeRef<'a>) -> Host {
    let Some(value) = call::arguments(site.node).next().or(call::receiver(site.node)) else { return Host::Gone };
    let is_text =
        |node: Node<'_>| node.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Template | Kind::Binary));
    // A value that was pasted into a text and now is passed on its own has become a parameter.
    let is_parameter = |node: Node<'_>| {
        let taker = node.ancestors().find(|each| !each.is(Kind::List)).filter(|each| each.is(Kind::Call));
        is_text(site.node) && !is_text(node) && taker.is_none_or(|taker| !is_text(taker))
    };
    let bare_uses = |unit: NodeRef<'a>| {
        let uses = extent(unit).filter(|code| code.fingerprint() == value.fingerprint());
        uses.filter(|code| {
            !code.ancestors().take(3).any(|each| guard_at(code.at(each)).is_some()) && !is_parameter(code.node)
        })
        .count()
    };
    let is_overwritten =
        site.parent().and_then(ast::assignment).is_some_and(|(target, _)| target.source() == value.source());
    Host::bare_if(bare_uses(new) > if is_overwritten { 0 } else { bare_uses(owner_of(site)) })
}
