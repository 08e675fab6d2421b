//! Errors that are values, and that a function no longer looks at.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Edit;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node};

use super::{CHECK, HELP};
use crate::code::unspelled_block;
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location, indentation, location_in, reindented_span, with_semicolon};
use crate::product::errors::excuses::is_clean_up;
use crate::product::errors::fates::{Fate, fate, is_origin};
use crate::product::{callee_name, has_same_callee, subject};

/// Calls whose errors the baseline heeded, and that the new function makes without heeding them.
pub fn find<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Finding> {
    let fates = |unit: NodeRef<'a>| -> Vec<_> {
        own_code(unit).filter(|each| is_origin(each.node)).map(|each| (each, fate(each))).collect()
    };
    let (before, after) = (fates(old), fates(new));

    let finding = |(call, fate): &(NodeRef<'a>, Fate<'a>)| {
        let loss = fate.loss()?;
        let is_namesake = |other: &NodeRef<'_>| has_same_callee(other.node, call.node);
        let count = |all: &[(NodeRef<'a>, Fate<'a>)]| {
            all.iter().filter(|(other, fate)| is_namesake(other) && fate.loss().is_some()).count()
        };
        let was_heeded = |was: &Fate<'_>| matches!((was, fate), (Fate::Heeded(_), _) | (Fate::Fatal, Fate::Dropped(_)));
        let candidates = before.iter().filter(|(other, was)| is_namesake(other) && was_heeded(was));
        let kept = after.iter().filter(|(other, now)| is_namesake(other) && was_heeded(now)).count();
        let (earlier, was) = candidates.clone().min_by_key(|(other, _)| other.fingerprint() != call.fingerprint())?;
        let is_worse = count(&after) > count(&before) && kept < candidates.count();
        if !is_worse || is_clean_up(call.node) || !can_still_fail(context, *call) || was_lost_before(&before, *call) {
            return None;
        }
        let message =
            format!("{} now drops the error of `{}`", subject(new.node), call::dotted(call::callee(call.node)));
        let finding = CHECK.finding(head_location(call.at(loss)), message).help(HELP);
        let last = if let Fate::Heeded(last) = was { *last } else { earlier.node };
        Some(with_propagation(finding, *earlier, last, *call))
    };
    after.iter().filter_map(finding).collect()
}

fn was_lost_before(before: &[(NodeRef<'_>, Fate<'_>)], call: NodeRef<'_>) -> bool {
    let mut same = before.iter().filter(|(other, _)| other.fingerprint() == call.fingerprint()).peekable();
    same.peek().is_some() && same.all(|(_, fate)| fate.loss().is_some())
}

/// The change may have made the callee infallible. A method that cannot be resolved is given the doubt if the change
/// alters a function of its name.
fn can_still_fail<'a>(context: &Context<'a>, call: NodeRef<'a>) -> bool {
    let name = callee_name(call.node);
    let mut changed = context.functions.iter().filter_map(|each| each.new);
    !changed.any(|function| function.text() == name && !function.has(Flags::FALLIBLE))
}

/// Offers the baseline's statements in the place of the one that drops the error, if they make the same call.
fn with_propagation(finding: Finding, earlier: NodeRef<'_>, last: Node<'_>, call: NodeRef<'_>) -> Finding {
    let statement = ast::statement_of(earlier.node);
    let header = unspelled_block(statement)
        .filter(|block| block.span().start < statement.span().start && block.span().end == last.span().end);
    let (first, now) = (earlier.at(header.unwrap_or(statement)), call.at(ast::statement_of(call.node)));
    let span = with_semicolon(earlier, first.span().cover(ast::statement_of(last).span()));
    let finding = finding.removed_span(earlier.path, earlier.node.file().text(), span);
    let is_adjacent = last.id() <= statement.end();
    if earlier.fingerprint() != call.fingerprint()
        || !is_adjacent
        || matches!(now.kind(), Kind::If | Kind::Loop | Kind::Switch)
    {
        return finding;
    }
    let restored = reindented_span(first, span, indentation(now));
    let location = location_in(now, with_semicolon(now, now.span()));
    finding.restore("Handle the error again", vec![Edit { location, text: restored }])
}
