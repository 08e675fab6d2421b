//! Adding the details to a finding.

use std::collections::BTreeMap;

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::{Edit, Fix, FixKind, Location, Related, Removed};
use uphold_syntax::ast::function;
use uphold_syntax::{Span, Text};

pub trait Details {
    /// What to do about it.
    fn help(self, help: impl Into<String>) -> Self;
    /// Shows the baseline's code that the change took away or altered.
    fn removed(self, old: NodeRef<'_>) -> Self;
    /// The same, with only the line that names a function or class.
    fn removed_name(self, old: NodeRef<'_>) -> Self;
    fn removed_span(self, path: &str, text: &Text, span: Span) -> Self;
    /// Points to another place in the new state.
    fn related(self, location: Location, message: impl Into<String>) -> Self;
    /// Offers to put the baseline's code back.
    fn restore(self, title: impl Into<String>, edits: Vec<Edit>) -> Self;
}

impl Details for Finding {
    fn help(self, help: impl Into<String>) -> Self {
        Finding { help: Some(help.into()), ..self }
    }

    fn removed(self, old: NodeRef<'_>) -> Self {
        self.removed_span(old.path, old.node.file().text(), old.span())
    }

    fn removed_name(self, old: NodeRef<'_>) -> Self {
        self.removed_span(old.path, old.node.file().text(), function::name_span(old.node))
    }

    fn removed_span(self, path: &str, text: &Text, span: Span) -> Self {
        let line = text.line_of(span.start);
        let last = text.line_of(span.end.saturating_sub(1).max(span.start));
        let lines = text.slice(text.line_span(line).cover(text.line_span(last)));
        Finding { removed: Some(Removed { path: path.into(), line, text: lines.to_owned(), added_in: None }), ..self }
    }

    fn related(mut self, location: Location, message: impl Into<String>) -> Self {
        self.related.push(Related { location, message: message.into(), baseline: false });
        self
    }

    fn restore(mut self, title: impl Into<String>, edits: Vec<Edit>) -> Self {
        self.fixes.extend((!edits.is_empty()).then(|| Fix { kind: FixKind::Restore, title: title.into(), edits }));
        self
    }
}

/// One finding for each cause, which lists its other places. Past a few causes, the last lists all the rest.
///
/// Findings of different severities or kinds are never folded together.
pub fn by_cause<C: PartialEq>(found: impl IntoIterator<Item = (C, Finding)>) -> Vec<Finding> {
    const MOST_CAUSES: usize = 5;
    let mut groups: Vec<(C, Finding, Vec<Finding>)> = Vec::new();
    for (cause, finding) in found {
        let is_peer = |first: &Finding| (first.severity, first.kind) == (finding.severity, finding.kind);
        let peers = groups.iter_mut().filter(|(_, first, _)| is_peer(first));
        match peers.enumerate().find(|(index, (known, ..))| *known == cause || index + 1 == MOST_CAUSES) {
            Some((_, (_, _, others))) => others.push(finding),
            None => groups.push((cause, finding, Vec::new())),
        }
    }
    groups.into_iter().map(|(_, first, others)| folded(first, others)).collect()
}

/// Where a check has very many findings of one severity and kind, a few stay and the last of those lists the rest.
pub fn capped(findings: Vec<Finding>) -> Vec<Finding> {
    const VERY_MANY: usize = 20;
    let key = |it: &Finding| (it.rule.clone(), it.severity, it.kind);
    let mut groups = BTreeMap::<_, Vec<Finding>>::new();
    findings.into_iter().for_each(|finding| groups.entry(key(&finding)).or_default().push(finding));
    // Each of those that need approval is a part of what is approved.
    let is_short = |group: &[Finding]| group.len() <= VERY_MANY || group.iter().any(|it| it.approvable);
    let capped = |group: Vec<Finding>| {
        if is_short(&group) { group } else { by_cause(group.into_iter().map(|it| (it.message.clone(), it))) }
    };
    groups.into_values().flat_map(capped).collect()
}

/// How many others a finding lists, when they have its cause.
pub const MOST_PLACES: usize = 100;

fn folded(mut first: Finding, mut others: Vec<Finding>) -> Finding {
    others.dedup();
    others.retain(|other| *other != first);
    if others.is_empty() {
        return first;
    }
    first.message += &format!(" (and {} more)", others.len());
    let own = first.fixes.iter_mut().find(|fix| fix.kind == FixKind::Restore);
    if let Some(own) = own {
        let restores = others.iter().flat_map(|other| &other.fixes).filter(|fix| fix.kind == FixKind::Restore);
        restores.take(MOST_PLACES).flat_map(|fix| &fix.edits).for_each(|edit| join(&mut own.edits, edit.clone()));
    }
    others.into_iter().take(MOST_PLACES).fold(first, |first, other| first.related(other.location, other.message))
}

/// Adds an edit unless it overlaps another. Insertions at one place become one, since they would have no order.
pub fn join(edits: &mut Vec<Edit>, edit: Edit) {
    let place = &edit.location;
    let touches = |other: &&mut Edit| {
        let other = &other.location;
        other.path == place.path && other.start() <= place.end() && place.start() <= other.end()
    };
    match edits.iter_mut().find(touches) {
        Some(other) if other.location == *place && place.start() == place.end() => other.text += &edit.text,
        Some(_) => {}
        None => edits.push(edit),
    }
}

/// A span of the file that holds `code`.
pub fn location_in(code: NodeRef<'_>, span: Span) -> Location {
    Location::new(code.path, code.node.file().text(), span)
}

/// The first line of some code, so that a finding about a long statement does not underline all of it.
pub fn head_location(code: NodeRef<'_>) -> Location {
    let line_end = code.node.file().text().line_span(code.line()).end;
    location_in(code, Span { start: code.span().start, end: code.span().end.min(line_end) })
}

/// The edit that puts the baseline's code in the place of new code, at the new code's indentation.
pub fn replacement(new: NodeRef<'_>, old: NodeRef<'_>) -> Edit {
    Edit { location: new.location(), text: reindented(old, indentation(new)) }
}

/// The white space that starts the first line of some code.
pub fn indentation<'a>(code: NodeRef<'a>) -> &'a str {
    let line = code.node.file().text().line(code.line());
    &line[..line.len() - line.trim_start().len()]
}

/// The source of some code, for a place on a line with another indentation.
pub fn reindented(code: NodeRef<'_>, to: &str) -> String {
    reindented_span(code, code.span(), to)
}

/// The same for a span that starts on the first line of some code.
pub fn reindented_span(first: NodeRef<'_>, span: Span, to: &str) -> String {
    first.node.file().text().slice(span).replace(&format!("\n{}", indentation(first)), &format!("\n{to}"))
}

/// A span of the file that holds `code`, with the semicolon after it. An expression that is a statement lacks that.
pub fn with_semicolon(code: NodeRef<'_>, span: Span) -> Span {
    let has_one = code.node.file().text().slice(Span { start: span.end, end: span.end + 1 }) == ";";
    Span { end: span.end + u32::from(has_one), ..span }
}
