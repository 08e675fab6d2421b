//! Putting a lost step back.

use uphold_db::NodeRef;
use uphold_engine::report::Edit;
use uphold_engine::restore::placement;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node, Span};

use super::work::whole_statement;
use crate::findings::{indentation, location_in, reindented_span, with_semicolon};
use crate::guards::guard_at;
use crate::product::following;
use uphold_semantic::purpose::Purpose;

/// Puts a whole statement or decorator back in front of the code that followed it, and of any new effect before that.
pub fn restoration(site: NodeRef<'_>, purpose: Purpose, old: NodeRef<'_>, new: NodeRef<'_>) -> Option<Edit> {
    let text = new.node.file().text();
    let insert = |before: NodeRef<'_>, parts: Vec<Node<'_>>| {
        let (indent, start) = (indentation(before), text.line_span(before.line()).start);
        let lines = parts.into_iter().map(|part| {
            format!("{indent}{}\n", reindented_span(site.at(part), with_semicolon(site, part.span()), indent))
        });
        let starts_its_line = before.span().start == start + indent.len() as u32;
        starts_its_line.then(|| Edit { location: location_in(new, Span { start, end: start }), text: lines.collect() })
    };
    let twin = |node: Node<'_>| new.descendants().find(|each| each.fingerprint() == node.fingerprint());
    if let Some(decorator) = site.parent().filter(|parent| parent.is(Kind::Decorator) && old.child(0).contains(*parent))
    {
        let line =
            following(decorator).find_map(twin).map_or(text.line_of(function::name_span(new.node).start), Node::line);
        let (start, own) = (text.line_span(line).start, site.node.file().text().line(decorator.line()));
        let edit = Edit { location: location_in(new, Span { start, end: start }), text: format!("{own}\n") };
        return (own.trim() == decorator.source() && new.is(Kind::Function)).then_some(edit);
    }
    let statement = whole_statement(site.node);
    let is_whole = ast::peel(statement) == site.node
        || (matches!(statement.kind(), Kind::If | Kind::Block) && twin(statement.child(1)).is_none());
    if !is_whole || call::callback(site.node).is_some() {
        return None;
    }
    let mut later = following(statement).peekable();
    let mut parts = vec![statement];
    parts.extend(later.next_if(|each| each.is(Kind::Defer) && twin(*each).is_none()));
    let is_first = function::body(old.node).is_some_and(|body| body.child(0) == statement);
    let first = || function::body(new.node)?.child(0).present().filter(|_| is_first);
    // A lock without its release would be worse than none.
    if matches!(purpose, Purpose::Lock | Purpose::Transaction) && guard_at(site).is_some() && parts.len() == 1 {
        return None;
    }
    let guard = site.at(statement);
    let block = placement::corresponding_block(guard, new);
    // An audit call records the work, and may follow it.
    let effect = block.filter(|_| purpose != Purpose::Audit).and_then(|block| placement::first_guarded(guard, block));
    let follower = later.next().and_then(twin).or_else(first).map(|node| new.at(node));
    let before = [follower, effect].into_iter().flatten().min_by_key(|statement| statement.id())?;
    insert(before, parts).filter(|_| placement::can_precede(guard, before))
}
