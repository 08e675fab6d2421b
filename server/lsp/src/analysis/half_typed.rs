//! Keeps a file's findings steady while a function in it does not parse.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};
use uphold_engine::report::Location;
use uphold_engine::{Change, Finding, Severity, Text};
use uphold_syntax::{Kind, Span};

use super::buffers::Buffers;

/// A paste of unrelated text must not stall typing. Past this, findings are shifted less exactly.
const DIFF_BUDGET: Duration = Duration::from_millis(20);

/// The findings to show for one version of a file.
pub struct Steady {
    findings: Vec<Finding>,
    /// What the findings' places refer to. Only an open file has it.
    text: Option<Arc<Text>>,
    /// The code that does not parse, widened to whole functions.
    broken: Vec<Span>,
}

impl Steady {
    pub fn closed(findings: Vec<Finding>) -> Self {
        Steady { findings, text: None, broken: Vec::new() }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The `fresh` findings, but in broken code the `previous` ones. Also says whether that code was just edited.
    ///
    /// That the code could not be examined is shown only once it is saved.
    pub fn next(
        previous: Option<Steady>,
        fresh: Vec<Finding>,
        path: &str,
        change: &Change,
        is_unsaved: bool,
    ) -> (Steady, bool) {
        let Some(text) = change.new_text(path) else { return (Steady::closed(fresh), false) };
        let broken = broken_code(path, change, &fresh);
        let (Some(Steady { findings: earlier, text: Some(old_text), broken: old_broken }), false) =
            (previous, broken.is_empty())
        else {
            return (Steady { findings: fresh, text: Some(text), broken }, false);
        };
        let is_touched = |location: &Location| {
            let (start, end) = (text.offset(location.start()), text.offset(location.end()));
            location.path == path && broken.iter().any(|span| start <= span.end && span.start <= end)
        };
        let is_undecided = |finding: &Finding| {
            is_touched(&finding.location) || finding.related.iter().any(|it| !it.baseline && is_touched(&it.location))
        };
        let shift = Shift::between(&old_text, &text);
        let held = earlier.into_iter().map(|finding| shift.finding(finding, path)).filter(is_undecided);
        let mut findings = fresh;
        if is_unsaved {
            findings.retain(|finding| !is_undecided(finding));
            findings.extend(held);
        } else {
            let is_found = |old: &Finding| findings.iter().any(|it| it.rule == old.rule && it.location == old.location);
            findings.extend(held.filter(|old| old.kind != Finding::UNKNOWN && !is_found(old)).collect::<Vec<_>>());
        }
        findings.sort_by(|a, b| (!a.new, &a.location, &a.rule).cmp(&(!b.new, &b.location, &b.rule)));
        let is_edited = broken.iter().map(|span| text.slice(*span)).ne(old_broken.iter().map(|it| old_text.slice(*it)));
        (Steady { findings, text: Some(text), broken }, is_unsaved && is_edited)
    }
}

/// Keeps one syntax error from becoming many errors. It is shown once for all contracts, and while its file is open,
/// the code in other files that relies on it only gets warnings.
pub fn calm(mut findings: Vec<Finding>, buffers: &Buffers, change: &Change) -> Vec<Finding> {
    let program = change.diff().new;
    let is_broken = |path: &str| {
        let module = program.file(path).and_then(|file| program.view().module(file).ok());
        module.is_some_and(|module| !module.node.file().errors().is_empty())
    };
    let mut seen = HashSet::new();
    findings.retain(|each| {
        let is_about_a_mistake = each.kind == Finding::UNKNOWN && is_broken(&each.location.path);
        !is_about_a_mistake || seen.insert((each.location.clone(), each.message.clone()))
    });
    for finding in findings.iter_mut().filter(|finding| finding.kind == Finding::UNKNOWN) {
        let mut others = finding.related.iter().map(|it| &it.location.path).filter(|it| **it != finding.location.path);
        if others.any(|path| buffers.get(path).is_some() && is_broken(path)) {
            finding.severity = finding.severity.min(Severity::Warning);
        }
    }
    findings
}

fn broken_code(path: &str, change: &Change, fresh: &[Finding]) -> Vec<Span> {
    let program = change.diff().new;
    // A schema has no functions, so all of it waits until it can be read again.
    let is_unread =
        |finding: &Finding| finding.new && finding.kind == Finding::UNKNOWN && finding.location.path == path;
    if uphold_api::Format::of_path(path).is_some() && fresh.iter().any(is_unread) {
        return Vec::from_iter(change.new_text(path).map(|text| Span::from(0..text.as_str().len())));
    }
    let undecided = program.file(path).filter(|_| fresh.iter().any(|finding| finding.kind == Finding::UNKNOWN));
    let file = undecided.and_then(|file| program.view().module(file).ok()).map(|module| module.node.file());
    let Some(file) = file.filter(|file| !file.errors().is_empty()) else { return Vec::new() };
    let outermost = file.root().descendants_until(|node| node.is(Kind::Function));
    let functions = outermost.filter(|node| node.is(Kind::Function)).map(|node| node.span());
    functions.filter(|span| file.error_in(*span).is_some()).chain(file.errors().iter().copied()).collect()
}

/// Moves places from one version of a text to the next.
struct Shift<'a> {
    old: &'a Text,
    new: &'a Text,
    steps: Vec<DiffOp>,
}

impl<'a> Shift<'a> {
    fn between(old: &'a Text, new: &'a Text) -> Self {
        let (before, after, deadline) =
            (old.as_str().as_bytes(), new.as_str().as_bytes(), Instant::now() + DIFF_BUDGET);
        Shift { old, new, steps: capture_diff_slices_deadline(Algorithm::Myers, before, after, Some(deadline)) }
    }

    /// The fixes are dropped, since they were made for the old text.
    fn finding(&self, mut finding: Finding, path: &str) -> Finding {
        let related = finding.related.iter_mut().filter(|it| !it.baseline).map(|it| &mut it.location);
        for location in related.chain([&mut finding.location]).filter(|location| location.path == path) {
            let (start, end) = (self.old.offset(location.start()), self.old.offset(location.end()));
            // An end follows the last character, so that typing after a finding does not stretch it.
            let (start, end) = (self.offset(start), if end > start { self.offset(end - 1) + 1 } else { 0 });
            *location = Location::new(path, self.new, Span { start, end: end.max(start) });
        }
        finding.fixes.clear();
        finding
    }

    fn offset(&self, offset: u32) -> u32 {
        let offset = offset as usize;
        let step = self.steps.iter().map(DiffOp::as_tag_tuple).find(|(_, old, _)| old.contains(&offset));
        let shifted = match step {
            Some((DiffTag::Equal, old, new)) => new.start + offset - old.start,
            Some((_, _, new)) => new.start,
            None => self.new.as_str().len(),
        };
        shifted as u32
    }
}
