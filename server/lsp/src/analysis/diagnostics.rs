//! Findings as the protocol's diagnostics.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::*;
use uphold_engine::report::{self, Related};
use uphold_engine::{Change, ContentId, Finding, Severity, Text};

use super::Setup;
use super::buffers::Buffers;
use crate::position::Ruler;

/// Turns the engine's paths and places into the client's.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub setup: &'a Setup,
    pub buffers: &'a Buffers,
    pub change: &'a Change,
}

impl Places<'_> {
    pub fn uri(self, path: &str) -> Url {
        if let Some(buffer) = self.buffers.get(path) {
            return buffer.document.uri.clone();
        }
        let mut uri = self.setup.uri.clone();
        if let Ok(mut segments) = uri.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        uri
    }

    pub fn range(self, location: &report::Location) -> Range {
        let path = &location.path;
        let text: Arc<Text> =
            self.change.new_text(path).or_else(|| self.change.baseline_text(path)).unwrap_or_default();
        let marked = self.buffers.get(path).is_some_and(|buffer| buffer.document.has_byte_order_mark());
        Ruler { text: &text, encoding: self.setup.features.encoding, marked }.range(location)
    }

    pub fn location(self, location: &report::Location) -> Location {
        Location::new(self.uri(&location.path), self.range(location))
    }

    pub fn diagnostic(self, finding: &Finding) -> Diagnostic {
        let severity = match finding.severity {
            Severity::Error if finding.new => DiagnosticSeverity::ERROR,
            Severity::Warning if finding.new => DiagnosticSeverity::WARNING,
            _ => DiagnosticSeverity::INFORMATION,
        };
        let mut message = finding.message.clone();
        let history = finding.removed.as_ref().and_then(|removed| Some(removed.added_in.as_ref()?.to_string()));
        let approval = (finding.approvable && finding.severity > Severity::Info)
            .then(|| "this counts until a reviewer approves it".to_owned());
        let labels = [("Why", &finding.why), ("History", &history), ("Help", &finding.help), ("Approval", &approval)];
        for (label, text) in labels {
            message.extend(text.iter().map(|text| format!("\n{label}: {text}")));
        }
        let related: Vec<_> = finding.related.iter().map(|related| self.related(finding, related)).collect();
        Diagnostic {
            range: self.range(&finding.location),
            severity: Some(severity),
            code: Some(NumberOrString::String(finding.label().to_owned())),
            source: Some("uphold".into()),
            message,
            related_information: (!related.is_empty()).then_some(related),
            data: Some(json!({ "kind": finding.kind, "new": finding.new })),
            ..Diagnostic::default()
        }
    }

    /// An editor cannot open a place in the baseline, so the message names it and the link stays on the finding.
    fn related(self, finding: &Finding, related: &Related) -> DiagnosticRelatedInformation {
        let Related { location, message, baseline } = related;
        let (location, message) = match baseline {
            true => (&finding.location, format!("{message} ({}:{} in the baseline)", location.path, location.line)),
            false => (location, message.clone()),
        };
        DiagnosticRelatedInformation { location: self.location(location), message }
    }
}

/// The answer to a client that pulls one document's diagnostics.
pub fn document_report(items: Vec<Diagnostic>, previous_id: Option<String>) -> DocumentDiagnosticReport {
    match report(items, previous_id) {
        DocumentDiagnosticReportKind::Full(full_document_diagnostic_report) => {
            RelatedFullDocumentDiagnosticReport { related_documents: None, full_document_diagnostic_report }.into()
        }
        DocumentDiagnosticReportKind::Unchanged(unchanged_document_diagnostic_report) => {
            RelatedUnchangedDocumentDiagnosticReport { related_documents: None, unchanged_document_diagnostic_report }
                .into()
        }
    }
}

/// The answer to a client that pulls all diagnostics. A file that it knows and that has none now is cleared.
pub fn workspace_report(
    mut files: Vec<PublishDiagnosticsParams>,
    mut previous_ids: HashMap<Url, String>,
) -> WorkspaceDiagnosticReport {
    let listed: Vec<_> = files.iter().map(|file| file.uri.to_file_path()).collect();
    let mut cleared: Vec<&Url> = previous_ids.keys().filter(|uri| !listed.contains(&uri.to_file_path())).collect();
    cleared.sort();
    files.extend(cleared.into_iter().map(|uri| PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None)));
    let item = |PublishDiagnosticsParams { uri, diagnostics, version }| {
        let version = version.map(i64::from);
        match report(diagnostics, previous_ids.remove(&uri)) {
            DocumentDiagnosticReportKind::Full(full_document_diagnostic_report) => {
                WorkspaceFullDocumentDiagnosticReport { uri, version, full_document_diagnostic_report }.into()
            }
            DocumentDiagnosticReportKind::Unchanged(unchanged_document_diagnostic_report) => {
                WorkspaceUnchangedDocumentDiagnosticReport { uri, version, unchanged_document_diagnostic_report }.into()
            }
        }
    };
    WorkspaceDiagnosticReport { items: files.into_iter().map(item).collect() }
}

fn report(items: Vec<Diagnostic>, previous_id: Option<String>) -> DocumentDiagnosticReportKind {
    let result_id = format!("{:?}", ContentId::of_bytes(json!(items).to_string().as_bytes()));
    match previous_id {
        Some(previous) if previous == result_id => UnchangedDocumentDiagnosticReport { result_id }.into(),
        _ => FullDocumentDiagnosticReport { result_id: Some(result_id), items }.into(),
    }
}
