//! `--format sarif`: SARIF 2.1.0.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use uphold_engine::report::{Fix, Location};
use uphold_engine::{Finding, Severity};

use super::{Outcome, escape};
use crate::rules;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(outcome: &Outcome<'_>) -> serde_json::Result<String> {
    let report = outcome.report;
    let mut reasons: BTreeMap<&str, Option<&str>> = BTreeMap::new();
    for finding in &report.findings {
        let why = reasons.entry(&finding.rule).or_default();
        *why = why.or(finding.why.as_deref());
    }
    let rule_index = |finding: &Finding| reasons.keys().position(|id| *id == finding.rule);
    let results: Vec<_> = report.findings.iter().map(|finding| result(outcome, finding, rule_index(finding))).collect();
    let rules: Vec<_> = reasons.iter().map(|(id, why)| rule(id, *why)).collect();
    let notes: Vec<_> = report.notes.iter().map(|note| json!({"level": "note", "message": message(note)})).collect();
    escape::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "uphold", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {"verdict": report.verdict, "base": outcome.base, "approvalDigest": report.approval_digest},
        }],
    }))
}

fn rule(id: &str, why: Option<&str>) -> Value {
    match rules::find(id) {
        Some(doc) => {
            // Viewers take the short description for a title, and GitHub allows it 1,024 characters.
            let end = doc.what.find(". ").into_iter().chain(doc.what.find(".\n")).min();
            let (title, details) = doc.what.split_at(end.map_or(doc.what.len(), |stop| stop + 1));
            let help = format!("{}\n\n{}", details.trim(), doc.remedy);
            json!({
                "id": id,
                "shortDescription": {"text": title},
                "fullDescription": {"text": doc.why},
                "help": {"text": help.trim()},
            })
        }
        None => {
            let broken = format!("The code does not keep the contract `{id}`.");
            let meaning = why.map_or(broken.clone(), |why| format!("{broken} {why}"));
            json!({
                "id": id,
                "shortDescription": {"text": why.unwrap_or(id)},
                "fullDescription": message(&meaning),
                "help": message(&format!("Mend the code so that it does. `uphold explain {id}` shows its clauses.")),
            })
        }
    }
}

fn result(outcome: &Outcome<'_>, finding: &Finding, rule_index: Option<usize>) -> Value {
    let level = match finding.severity {
        Severity::Error if outcome.counts(finding) => "error",
        Severity::Warning if outcome.counts(finding) => "warning",
        _ => "note",
    };
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let state = if related.baseline { " (in the baseline)" } else { "" };
        let message = message(&format!("{}{state}", related.message));
        json!({"id": id, "physicalLocation": physical(&related.location), "message": message})
    });
    let help = finding.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": level,
        "baselineState": if finding.new { "new" } else { "unchanged" },
        "message": message(&format!("{}{help}", finding.message)),
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "properties": {"kind": finding.kind, "severity": finding.severity},
    });
    let fixes: Vec<_> = finding.fixes.iter().filter(|it| !it.edits.is_empty()).map(fix).collect();
    if !fixes.is_empty() {
        result["fixes"] = fixes.into();
    }
    result
}

fn fix(fix: &Fix) -> Value {
    let mut by_file: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        let replacement = json!({"deletedRegion": region(&edit.location), "insertedContent": {"text": edit.text}});
        by_file.entry(&edit.location.path).or_default().push(replacement);
    }
    let changes =
        by_file.iter().map(|(path, edits)| json!({"artifactLocation": artifact(path), "replacements": edits}));
    json!({"description": message(&fix.title), "artifactChanges": changes.collect::<Vec<_>>()})
}

/// In SARIF, `[text](target)` is a link even in plain text.
fn message(text: &str) -> Value {
    let has_link = text.contains("](");
    json!({"text": if has_link { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() }})
}

fn physical(location: &Location) -> Value {
    json!({"artifactLocation": artifact(&location.path), "region": region(location)})
}

fn artifact(path: &str) -> Value {
    json!({"uri": escape::uri(path), "uriBaseId": "%SRCROOT%"})
}

fn region(at: &Location) -> Value {
    json!({"startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column})
}
