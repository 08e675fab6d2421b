//! Edits that put a part of an old test back into the new one.

use crate::product::first_argument;
use uphold_db::NodeRef;
use uphold_engine::report::Edit;
use uphold_syntax::ast::call;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node, Span};

use super::model::discover::{Test, build_tag};
use super::model::{Assertion, Skip, SkipKind};
use crate::code::{unspelled_block, whole_span};
use crate::findings::{indentation, join, location_in, replacement};

fn edit(file: NodeRef<'_>, span: Span, text: String) -> Edit {
    Edit { location: location_in(file, span), text }
}

fn at(offset: u32) -> Span {
    Span { start: offset, end: offset }
}

/// The lines of a span with the last line's end, if nothing else is on them.
fn own_lines(code: NodeRef<'_>, span: Span) -> Option<Span> {
    let text = code.node.file().text();
    let lines = text.line_span(text.line_of(span.start)).cover(text.line_span(text.line_of(span.end)));
    let before = text.slice(Span { end: span.start, ..lines });
    let after = text.slice(Span { start: span.end, ..lines }).trim_start_matches([';', ',', ' ', '\t']);
    let is_alone = before.trim().is_empty() && (after.is_empty() || after.starts_with('#') || after.starts_with("//"));
    is_alone.then_some(Span { end: (lines.end + 1).min(text.as_str().len() as u32), ..lines })
}

/// The lines of old code, moved to another indentation.
fn lines_of(old: NodeRef<'_>, to: &str) -> Option<String> {
    let lines = old.node.file().text().slice(own_lines(old, whole_span(old.node))?);
    let from = indentation(old);
    let moved = |line: &str| {
        line.strip_prefix(from).filter(|_| !line.is_empty()).map_or(format!("{line}\n"), |rest| format!("{to}{rest}\n"))
    };
    Some(lines.lines().map(moved).collect())
}

/// The statement that holds some code, with the one in its header.
fn statement(code: NodeRef<'_>) -> NodeRef<'_> {
    let statement = ast::statement_of(code.node);
    code.at(unspelled_block(statement).filter(|block| block.span().end == statement.span().end).unwrap_or(statement))
}

/// Whether new code is the later version of old code, as far as a neighbour needs to be.
fn is_counterpart(old: Node<'_>, new: Node<'_>) -> bool {
    let title = |node: Node<'_>| first_argument(node).filter(|it| it.is(Kind::String)).map(Node::fingerprint);
    old.fingerprint() == new.fingerprint()
        || (old.kind() == new.kind()
            && match old.kind() {
                Kind::Function | Kind::Class | Kind::Namespace => !old.text().is_empty() && old.text() == new.text(),
                Kind::Call => call::callback(old).is_some() && title(old).is_some() && title(old) == title(new),
                _ => false,
            })
}

/// The nearest neighbour of old code that is still within `scope`, and whether it came before.
fn neighbour<'a>(old: NodeRef<'a>, scope: NodeRef<'a>) -> Option<(NodeRef<'a>, bool)> {
    const MOST_TRIED: usize = 20;
    let parent = old.parent()?;
    let (before, after): (Vec<_>, Vec<_>) =
        parent.children().filter(|it| *it != old.node && it.present().is_some()).partition(|it| it.id() < old.id());
    let mut nearest = before
        .into_iter()
        .rev()
        .take(MOST_TRIED)
        .map(|it| (it, true))
        .chain(after.into_iter().take(MOST_TRIED).map(|it| (it, false)));
    nearest.find_map(|(sibling, is_before)| {
        let is_placed_alike = |new: &Node<'_>| new.parent().is_some_and(|it| it.kind() == parent.kind());
        let mut candidates = scope.descendants().filter(|new| is_counterpart(sibling, *new) && is_placed_alike(new));
        Some((scope.at(candidates.next()?), is_before))
    })
}

/// Puts a statement or declaration back beside its old neighbour, with `gap` empty lines between them.
fn reinsert(old: NodeRef<'_>, scope: NodeRef<'_>, gap: usize) -> Option<Edit> {
    let (anchor, is_before) = neighbour(old, scope)?;
    let (lines, text) = (own_lines(anchor, whole_span(anchor.node))?, lines_of(old, indentation(anchor))?);
    let (gap, is_ended) = ("\n".repeat(gap), anchor.node.file().text().slice(lines).ends_with('\n'));
    Some(match is_before {
        true => edit(anchor, at(lines.end), format!("{}{gap}{text}", if is_ended { "" } else { "\n" })),
        false => edit(anchor, at(lines.start), format!("{text}{gap}")),
    })
}

/// Puts a test back into the new version of its file.
pub fn test(old: &Test<'_>, module: NodeRef<'_>, uncollected: Option<NodeRef<'_>>) -> Option<Edit> {
    if let Some((before, after)) = old.function.zip(uncollected).filter(|(before, _)| before.node == old.code.node) {
        let head = |function: NodeRef<'_>| Span {
            start: whole_span(function.node).start,
            end: function::name_span(function.node).end,
        };
        let (was, is) = (before.node.file().text().slice(head(before)), after.node.file().text().slice(head(after)));
        return (was != is).then(|| edit(after, head(after), was.to_owned()));
    }
    let text = old.code.node.file().text();
    let first_line = text.line_of(whole_span(old.code.node).start);
    let gap = (1..first_line).rev().take_while(|line| text.line(*line).is_empty()).count().max(1);
    // If its suite went too, the suite comes back.
    let holders = old.code.lineage().filter(|it| ast::is_statement(*it));
    holders.into_iter().find_map(|holder| {
        let is_still_there = holder != old.code.node && module.descendants().any(|new| is_counterpart(holder, new));
        if is_still_there { Some(None) } else { reinsert(old.code.at(holder), module, gap).map(Some) }
    })?
}

/// Puts rows back into their table, or subtests into their test.
pub fn rows(rows: &[NodeRef<'_>], test: &Test<'_>) -> Vec<Edit> {
    let edits = rows.iter().filter_map(|row| {
        if ast::is_statement(row.node) || row.parent().is_some_and(|it| it.is(Kind::Await)) {
            return reinsert(statement(*row), test.code, 1);
        }
        if row.parent()?.is(Kind::Decorator) {
            return reinsert(row.at(row.parent()?), test.code, 0);
        }
        let (anchor, is_before) = neighbour(*row, test.code).or_else(|| neighbour(*row, test.code.root()))?;
        let is_alone = own_lines(anchor, anchor.span()).is_some();
        let separator = if is_alone { format!(",\n{}", indentation(anchor)) } else { ", ".to_owned() };
        Some(match is_before {
            true => edit(anchor, at(anchor.span().end), format!("{separator}{}", row.source())),
            false => edit(anchor, at(anchor.span().start), format!("{}{separator}", row.source())),
        })
    });
    joined(edits)
}

fn joined(edits: impl Iterator<Item = Edit>) -> Vec<Edit> {
    let mut joined = Vec::new();
    edits.for_each(|edit| join(&mut joined, edit));
    joined
}

/// Puts lost assertions back into a test or its helper.
pub fn assertions(lost: &[Assertion<'_>], test: &Test<'_>) -> Vec<Edit> {
    let mut statements: Vec<_> = lost
        .iter()
        .map(|each| {
            let missing = each.missing_from(test);
            (statement(missing), if missing == each.site { test.code } else { test.code.root() })
        })
        .collect();
    statements.dedup();
    joined(statements.into_iter().filter_map(|(old, scope)| reinsert(old, scope, 0)))
}

/// Puts an old assertion in the place of the one that it became.
pub fn assertion(old: &Assertion<'_>, new: &Assertion<'_>) -> Option<Edit> {
    let is_same_call = old.site.fingerprint() == new.site.fingerprint();
    let (old, new) = if is_same_call { (old.code, new.code) } else { (old.site, new.site) };
    if old.kind() == new.kind() {
        return (old.fingerprint() != new.fingerprint()).then(|| replacement(new, old));
    }
    let (old, new) = (statement(old), statement(new));
    Some(edit(new, own_lines(new, new.span())?, lines_of(old, indentation(new))?))
}

/// Takes an assertion out of the branch or handler that was put around it, if it is all that is in there.
pub fn unguarded(guard: NodeRef<'_>, new: &Assertion<'_>) -> Option<Edit> {
    let block = ast::If::cast(guard).map(ast::If::then_branch).or(ast::Try::cast(guard).map(ast::Try::body))?;
    let has_more = guard.children().skip(2).any(|part| part.present().is_some());
    (block.is(Kind::Block) && block.contains(new.code.node) && !has_more).then_some(())?;
    let lines: Option<String> = block.children().map(|each| lines_of(guard.at(each), indentation(guard))).collect();
    Some(edit(guard, own_lines(guard, guard.span())?, lines?))
}

/// Takes a mark or a statement away.
pub fn without(mark: NodeRef<'_>) -> Option<Edit> {
    let word =
        mark.at(if mark.is(Kind::Call) && !ast::is_statement(mark.node) { call::callee(mark.node) } else { mark.node });
    if word.is(Kind::Member) {
        return Some(edit(
            mark,
            Span { start: ast::Member::of(word).object().span().end, end: mark.span().end },
            String::new(),
        ));
    }
    if mark.is(Kind::Name) {
        // `xit` and `fit`.
        return Some(edit(mark, mark.span(), mark.text().get(1..)?.to_owned()));
    }
    let is_only_statement = ast::is_statement(mark.node) && mark.parent()?.children().count() == 1;
    let mark = if is_only_statement {
        mark.at(mark.parent()?.parent().filter(|it| ast::If::cast(*it).is_some_and(|it| it.else_branch().is_none()))?)
    } else {
        mark
    };
    (mark.is(Kind::Decorator) || ast::is_statement(mark.node)).then_some(())?;
    Some(edit(mark, own_lines(mark, mark.span())?, String::new()))
}

pub fn unskipped(skip: Skip<'_>) -> Option<Edit> {
    match skip.kind {
        SkipKind::TaggedOut => {
            let tag = build_tag(skip.code)?;
            Some(edit(skip.code, own_lines(skip.code, tag)?, String::new()))
        }
        // A branch around a test holds the test itself.
        SkipKind::Skipped if skip.code.is(Kind::If) => None,
        _ => without(skip.code),
    }
}
