//! The smallest edit that puts back the baseline's code and so removes a finding.

pub mod placement;

use std::ops::Range;
use std::sync::Arc;

use uphold_db::{FileId, NodeRef};
use uphold_diff::hunks::{self, Hunk};
use uphold_diff::{Diff, FilePair};
use uphold_syntax::ast::{self, function};
use uphold_syntax::embedded::Container;
use uphold_syntax::{Flags, Kind, Node, Span, Text};

use crate::report::{Edit, Fix, FixKind, Location};
use crate::{Change, Finding, Options, Position, Report, Severity};

/// How many changed files are searched, and how many candidate edits are checked.
const MAX_FILES: usize = 20;
const MAX_TRIALS: usize = 60;

/// The edited source files, those that a finding mentions first.
pub(crate) fn suspects(diff: Diff<'_>, finding: &Finding) -> Vec<(FileId, FileId)> {
    let mut pairs: Vec<_> = diff
        .pairing
        .files
        .iter()
        .filter_map(|pair| pair.old.zip(pair.new))
        .filter(|(_, new)| diff.new.language(*new).is_some() || *diff.new.path(*new) == finding.location.path)
        // A notebook's text lacks its outputs, which an edit would destroy.
        .filter(|(_, new)| !Container::of_path(diff.new.path(*new)).is_some_and(Container::escapes_code))
        .collect();
    let places = || std::iter::once(&finding.location).chain(finding.related.iter().map(|related| &related.location));
    pairs.sort_by_key(|(_, new)| places().position(|place| place.path == *diff.new.path(*new)).unwrap_or(usize::MAX));
    pairs.truncate(MAX_FILES);
    pairs
}

pub(crate) fn hunks_of(diff: Diff<'_>, (old, new): (FileId, FileId)) -> Vec<Hunk> {
    hunks::of_pair(diff, FilePair { old: Some(old), new: Some(new) })
}

/// Puts some lines of the baseline in the place of some lines of the new state.
#[derive(Clone, PartialEq, Eq)]
struct Revert {
    files: (FileId, FileId),
    lines: Hunk,
    /// The line of the new state whose indentation they take, if they go to another place.
    aligned_with: Option<u32>,
}

impl Revert {
    fn new(files: (FileId, FileId), lines: Hunk) -> Self {
        Revert { files, lines, aligned_with: None }
    }

    fn before(files: (FileId, FileId), old: NodeRef<'_>, new: NodeRef<'_>) -> Self {
        let lines = Hunk { old: lines_of(old.node), new: new.line()..new.line() };
        Revert { files, lines, aligned_with: Some(new.line()) }
    }
}

/// The smallest revert, or pair of them, that is seen to remove a finding and to break nothing else.
pub(crate) fn fix(change: &Change, finding: &Finding) -> Option<Fix> {
    let diff = change.diff();
    let paths = [finding.location.path.clone()];
    let options = Options { paths: &paths, ..Options::default() };
    let before = change.check(&options).ok()?;
    let whole: Vec<Revert> = suspects(diff, finding)
        .into_iter()
        .flat_map(|files| {
            let mut found = hunks_of(diff, files);
            found.sort_by_key(|hunk| hunk.new.start.abs_diff(finding.location.line));
            found.into_iter().map(move |lines| Revert::new(files, lines))
        })
        .take(MAX_TRIALS / 4)
        .collect();
    let parts = whole.iter().flat_map(|revert| parts(diff, revert)).map(|part| vec![part]);
    let singles = whole.iter().map(|revert| vec![revert.clone()]);
    let pairs = (0..whole.len())
        .flat_map(|second| (0..second).map(move |first| (first, second)))
        .map(|(first, second)| vec![whole[first].clone(), whole[second].clone()]);
    let mut trials = parts.take(MAX_TRIALS / 3).chain(singles).chain(pairs).take(MAX_TRIALS).chain([whole.clone()]);
    let is_about_a_guard = matches!(finding.kind, "require" | "allow" | "preserve") || finding.rule == "guard-removed";
    let mends = |reverts: &Vec<Revert>| {
        let edits = edits(diff, with_imports(diff, reverts.clone()));
        let trial = change.edited(&edits);
        let parses = |edit: &Edit| {
            trial.diff().new.file(&edit.location.path).is_some_and(|file| {
                trial.diff().new.view().module(file).map_or(true, |module| module.node.file().errors().is_empty())
            })
        };
        let is_sound =
            !edits.is_empty() && edits.iter().all(|edit| parses(edit) && !repeats_a_step(change, &trial, edit));
        (is_sound && trial.check(&options).is_ok_and(|after| is_mended(finding, &before, &after))).then_some(edits)
    };
    // A step that mends nothing when it comes first, such as one that must follow another, is no guard.
    let is_too_late = |revert: &Revert, trial: &[Revert]| {
        let early = late(diff, revert, trial).filter(|_| is_about_a_guard);
        early.is_some_and(|early| mends(&vec![early]).is_some())
    };
    let is_timely = |trial: &Vec<Revert>| !trial.iter().any(|revert| is_too_late(revert, trial));
    let edits = trials.find_map(|trial| mends(&trial).filter(|_| is_timely(&trial)))?;
    let first_line = edits.iter().rev().find_map(|edit| edit.text.lines().map(str::trim).find(|line| !line.is_empty()));
    let title = first_line.map_or("Restore the baseline's code".to_owned(), |line| {
        format!("Restore `{}` from the baseline", line.chars().take(50).collect::<String>())
    });
    Some(Fix { kind: FixKind::Restore, title, edits })
}

/// Whether an edit brings back a call that the change only moved, so that it would be made twice.
fn repeats_a_step(change: &Change, trial: &Change, edit: &Edit) -> bool {
    let path = &edit.location.path;
    let Some(step) = edit.text.lines().map(str::trim).next().filter(|line| line.trim_end_matches(';').ends_with(')'))
    else {
        return false;
    };
    let copies = |text: Option<Arc<Text>>| {
        text.map_or(0, |text| text.as_str().lines().filter(|line| line.trim() == step).count())
    };
    let before = copies(change.baseline_text(path));
    before > 0 && copies(change.new_text(path)) == before && copies(trial.new_text(path)) > before
}

fn is_mended(finding: &Finding, before: &Report, after: &Report) -> bool {
    let count = |report: &Report, rule: &str, kind: &str| {
        report.findings.iter().filter(|each| each.new && (each.rule.as_str(), each.kind) == (rule, kind)).count()
    };
    let at_same_place = |each: &&Finding| each.new && each.rule == finding.rule && each.message == finding.message;
    let nothing_worse = after
        .findings
        .iter()
        .filter(|each| each.severity > Severity::Info)
        .all(|each| count(after, &each.rule, each.kind) <= count(before, &each.rule, each.kind));
    after.findings.iter().filter(at_same_place).count() < before.findings.iter().filter(at_same_place).count()
        && count(after, &finding.rule, finding.kind) < count(before, &finding.rule, finding.kind)
        && nothing_worse
}

/// Reverts of less than a hunk: putting back one statement that is gone, and keeping what came in its place.
fn parts(diff: Diff<'_>, revert: &Revert) -> Vec<Revert> {
    let (files, new_lines) = (revert.files, &revert.lines.new);
    let mut parts = Vec::new();
    for statement in gone(diff, revert) {
        let at = |line: u32| Revert::new(files, Hunk { old: lines_of(statement.node), new: line..line });
        let guarded = first_guarded(diff, statement).filter(|first| placement::can_precede(statement, *first));
        parts.extend(guarded.map(|first| Revert::before(files, statement, first)));
        parts.extend([at(new_lines.start), at(new_lines.end)]);
    }
    parts.dedup();
    parts.retain(|part| part != revert);
    parts
}

fn lines_of(node: Node<'_>) -> Range<u32> {
    node.line()..node.file().text().line_of(node.span().end) + 1
}

/// The statements and decorators that a revert brings back. One that was only edited is not among them.
fn gone<'a>(diff: Diff<'a>, revert: &Revert) -> Vec<NodeRef<'a>> {
    let (Ok(old), Ok(new)) = (diff.old.view().module(revert.files.0), diff.new.view().module(revert.files.1)) else {
        return Vec::new();
    };
    let within = |module: NodeRef<'a>, lines: &Range<u32>, may_run_on: &dyn Fn(Node<'a>) -> bool| -> Vec<Node<'a>> {
        let is_part = |node: Node<'a>| {
            (ast::is_statement(node) || node.is(Kind::Decorator))
                && lines.contains(&node.line())
                && (lines_of(node).end <= lines.end || may_run_on(node))
        };
        module.node.descendants_until(is_part).filter(|node| is_part(*node)).collect()
    };
    // A guard and new work in its place may share their last lines, such as `}`, which are then in no hunk.
    let has_new_work = placement::has_effect_in(new.node, &revert.lines.new);
    let is_guard = |node: Node<'a>| {
        has_new_work && ast::If::cast(node).is_some_and(|it| diff.old.view().always_leaves(old.at(it.then_branch())))
    };
    let arrivals = within(new, &revert.lines.new, &|node| node.is(Kind::If));
    let has_a_successor = |node: &Node<'_>| {
        let is_alike = |each: &Node<'_>| {
            strsim::sorensen_dice(source_in(*each, &revert.lines.new), source_in(*node, &revert.lines.old)) > 0.5
        };
        // Work that only lost what was around it must not come back a second time.
        let is_inside =
            |each: &Node<'_>| node.descendants().any(|it| it.fingerprint() == ast::peel(*each).fingerprint());
        arrivals.iter().any(|each| (each.kind() == node.kind() && is_alike(each)) || is_inside(each))
    };
    let departures = within(old, &revert.lines.old, &is_guard);
    departures.into_iter().filter(|node| !has_a_successor(node)).map(|node| old.at(node)).collect()
}

/// The source of a node, up to the end of some lines.
fn source_in<'a>(node: Node<'a>, lines: &Range<u32>) -> &'a str {
    let text = node.file().text();
    text.slice(Span { end: node.span().end.min(text.line_span(lines.end - 1).end), ..node.span() })
}

/// The new statement before which a statement of a function's body in the baseline belongs, if it preceded work.
fn first_guarded<'a>(diff: Diff<'a>, statement: NodeRef<'_>) -> Option<NodeRef<'a>> {
    let old = function::enclosing(statement.node).filter(|_| placement::precedes_work(statement.node))?;
    let new = diff.new.view().code(diff.new_function(statement.at(old).ptr())?);
    let block = placement::corresponding_block(statement, new)?;
    placement::first_guarded(statement, block)
}

/// If a revert puts its first statement after a new effect that the trial keeps, or before a value that it reads: the
/// insertion of that statement just before the effect.
fn late(diff: Diff<'_>, revert: &Revert, trial: &[Revert]) -> Option<Revert> {
    let statement = *gone(diff, revert).first()?;
    let first = first_guarded(diff, statement).filter(|first| first.file == revert.files.1)?;
    let is_undone = trial.iter().any(|each| each.files == revert.files && each.lines.new.contains(&first.line()));
    let comes_after = first.line() < revert.lines.new.start && !is_undone;
    let lacks_a_value = revert.lines.new.is_empty() && !placement::can_precede(statement, first);
    (comes_after || lacks_a_value).then(|| Revert::before(revert.files, statement, first))
}

/// Adds the reverts that bring back the imports which the restored lines need.
fn with_imports(diff: Diff<'_>, mut reverts: Vec<Revert>) -> Vec<Revert> {
    for Revert { files, lines, .. } in reverts.clone() {
        let (Ok(old), Ok(new)) = (diff.old.view().module(files.0), diff.new.view().module(files.1)) else { continue };
        let used = old.descendants().filter(|name| {
            name.is(Kind::Name)
                && !name.has(Flags::BINDS)
                && old.outline.is_imported(name.text())
                && lines.old.contains(&name.line())
        });
        for import in
            used.filter(|name| !new.outline.is_imported(name.text())).filter_map(|name| old.outline.variable(name))
        {
            let lines = hunks_of(diff, files).into_iter().find(|hunk| hunk.old.contains(&import.declaration.line()));
            reverts.extend(lines.map(|lines| Revert::new(files, lines)).filter(|revert| {
                !reverts.iter().any(|each| each.files == files && each.lines.new.start == revert.lines.new.start)
            }));
        }
    }
    reverts
}

fn edits(diff: Diff<'_>, mut reverts: Vec<Revert>) -> Vec<Edit> {
    reverts.sort_by_key(|revert| (revert.files.1, revert.lines.new.start));
    let edit = |Revert { files, lines, aligned_with }: Revert| {
        let (old, new) = (diff.old.view().text(files.0).ok()?, diff.new.view().text(files.1).ok()?);
        let position = |line: u32| new.position(new.offset(Position { line, column: 1 }));
        let (start, end) = (position(lines.new.start), position(lines.new.end));
        let from = indentation(old.line(lines.old.start));
        let to = aligned_with.map_or(from, |line| indentation(new.line(line)));
        let moved = |line: &str| line.strip_prefix(from).map_or(format!("{line}\n"), |rest| format!("{to}{rest}\n"));
        let text = lines.old.map(|line| moved(old.line(line))).collect::<String>();
        // After a last line that has no line end, the restored lines must start a new one.
        let text = if start.column > 1 { format!("\n{text}") } else { text };
        Some(Edit { location: Location::between(diff.new.path(files.1), start, end), text })
    };
    reverts.into_iter().filter_map(edit).collect()
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}
