//! No output repeats a secret.
//!
//! Findings and source files are masked here, where their files are known. [`super::escape`] masks all other text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use serde_json::Value;
use uphold_engine::report::{Edit, Removed};
use uphold_engine::{Finding, RepoPath, Report, Text};
use uphold_secrets::{Context, mask, mask_in, mask_with};

use super::Sources;

/// Source files with their secrets masked, and every place where it was.
pub struct Redacted<'a> {
    sources: &'a dyn Sources,
    /// The only lines that will be shown, by path. `None` for all.
    shown: Option<HashMap<RepoPath, Vec<RangeInclusive<u32>>>>,
    /// By path, and by whether it is the baseline's.
    masked: RefCell<HashMap<(String, bool), Arc<Text>>>,
}

impl Sources for Redacted<'_> {
    fn text(&self, path: &str, in_baseline: bool) -> Option<Arc<Text>> {
        let text = self.sources.text(path, in_baseline)?;
        let is_shown = |bytes: Range<usize>| {
            let [first, last] = [bytes.start, bytes.end].map(|offset| text.line_of(offset as u32));
            let overlaps = |lines: &RangeInclusive<u32>| *lines.start() <= last && first <= *lines.end();
            self.shown.as_ref().and_then(|shown| shown.get(path)).is_none_or(|all| all.iter().any(overlaps))
        };
        let secrets = || self.sources.secrets(path, in_baseline, &is_shown);
        let masked = || match mask_with(text.as_str(), Context::of_file(path), &secrets()) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(masked) => Arc::new(Text::new(&masked)),
        };
        Some(self.masked.borrow_mut().entry((path.to_owned(), in_baseline)).or_insert_with(masked).clone())
    }
}

impl<'a> Redacted<'a> {
    pub fn new(sources: &'a dyn Sources) -> Self {
        Redacted { sources, shown: None, masked: RefCell::default() }
    }

    /// For an output that quotes only the places of some findings. Each other string would mean resolving its call.
    pub fn around(sources: &'a dyn Sources, findings: &[Finding]) -> Self {
        let mut shown = HashMap::<RepoPath, Vec<_>>::new();
        for Finding { location, related, removed, fixes, .. } in findings {
            let edited = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.location);
            for place in related.iter().map(|step| &step.location).chain(edited).chain([location]) {
                shown.entry(place.path.clone()).or_default().push(place.line..=place.end_line);
            }
            for Removed { path, line, text, .. } in removed.iter() {
                shown.entry(path.as_str().into()).or_default().push(*line..=line + text.lines().count() as u32);
            }
        }
        Redacted { shown: Some(shown), ..Redacted::new(sources) }
    }

    pub fn report(&self, report: &Report) -> Report {
        let mut report = report.clone();
        report.findings.iter_mut().for_each(|finding| self.redact(finding));
        report
    }

    pub fn redact(&self, finding: &mut Finding) {
        let Finding { message, related, why, help, removed, fixes, .. } = finding;
        let steps = related.iter_mut().map(|step| &mut step.message);
        steps.chain([message]).chain(why).chain(help).for_each(mask_in_place);
        removed.iter_mut().for_each(|removed| self.redact_lines(removed));
        for fix in fixes {
            mask_in_place(&mut fix.title);
            // A tool that applied a masked edit would destroy the secret.
            if fix.edits.iter().any(|edit| self.may_repeat_a_secret(edit)) {
                fix.edits.clear();
                fix.title = "Edit code that holds a secret".to_owned();
            }
        }
    }

    pub fn redact_lines(&self, removed: &mut Removed) {
        removed.text = self.removed_text(removed);
        removed.added_in.iter_mut().for_each(|commit| mask_in_place(&mut commit.subject));
    }

    /// The lines around it may be what shows a secret.
    fn removed_text(&self, Removed { path, line, text, .. }: &Removed) -> String {
        let in_its_file = || {
            let (file, masked) = (self.sources.text(path, true)?, self.text(path, true)?);
            let line_start = file.line_span(*line).start as usize;
            let start = line_start + file.as_str()[line_start..].find(text.as_str())?;
            masked.as_str().get(start..start + text.len()).map(str::to_owned)
        };
        in_its_file().unwrap_or_else(|| mask_in(text, Context::of_file(path)).into_owned())
    }

    fn may_repeat_a_secret(&self, Edit { location, text }: &Edit) -> bool {
        let replaced = |sources: &dyn Sources| {
            let file = sources.text(&location.path, false)?;
            let range = file.offset(location.start()) as usize..file.offset(location.end()) as usize;
            file.as_str().get(range).map(str::to_owned)
        };
        let has_secret = |context| mask_in(text, context) != *text;
        has_secret(Context::Prose)
            || has_secret(Context::of_file(&location.path))
            || replaced(self.sources) != replaced(self)
            || self.is_masked_in_baseline(&location.path, text)
    }

    /// Restored code is masked as it is where it came from.
    fn is_masked_in_baseline(&self, path: &str, code: &str) -> bool {
        let Some(file) = self.sources.text(path, true) else { return false };
        !self.sources.secrets(path, true, &|secret| code.contains(&file.as_str()[secret])).is_empty()
    }
}

pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks every string of a document, apart from paths.
pub fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(fields) => {
            let quoting = fields.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "path" | "uri"));
            quoting.for_each(|(_, field)| redact_json(field));
        }
        _ => {}
    }
}
