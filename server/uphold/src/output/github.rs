//! `--format github`: workflow commands, which GitHub shows beside the lines of a pull request.

use std::env;
use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use uphold_engine::{Finding, Severity};

use super::escape::{line, workflow_data, workflow_property};
use super::{Format, Outcome, verdict_name};

/// In bytes. GitHub drops a summary of more than a mebibyte.
const LONGEST_SUMMARY: usize = 1_000_000;

/// GitHub shows ten annotations of each level, so the remarks come first, and the digest first among them.
pub fn render(outcome: &Outcome<'_>) -> String {
    let approval = outcome.approval();
    let others = outcome.remarks().filter(|remark| Some(remark) != approval.as_ref());
    let remarks = approval.clone().into_iter().chain(others);
    let mut lines = Vec::from_iter(remarks.map(|remark| format!("::notice title=uphold::{}", workflow_data(&remark))));
    lines.extend(outcome.report.findings.iter().map(|finding| annotation(outcome, finding)));
    lines.push(format!("uphold: {} ({})\n", verdict_name(outcome.report.verdict), outcome.tally()));
    lines.join("\n")
}

/// In a workflow, adds the whole report to the job's summary.
pub fn write_summary(outcome: &Outcome<'_>) -> Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let mut summary = Format::Markdown.render(outcome)?;
    if summary.len() > LONGEST_SUMMARY {
        let fitting = &summary[..summary.floor_char_boundary(LONGEST_SUMMARY)];
        summary.truncate(fitting.rfind("\n### ").unwrap_or(0));
        summary += "\nThe rest is in the job's log.\n";
    }
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(summary.as_bytes()))
        .with_context(|| format!("cannot write the job's summary to {}", path.display()))
}

fn annotation(outcome: &Outcome<'_>, finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error if outcome.counts(finding) => "error",
        Severity::Warning if outcome.counts(finding) => "warning",
        _ => "notice",
    };
    let at = &finding.location;
    let mut place = format!("file={},line={},endLine={}", workflow_property(&at.path), at.line, at.end_line);
    // GitHub takes columns only within one line, and its end is inclusive.
    if at.line == at.end_line {
        place += &format!(",col={},endColumn={}", at.column, at.column.max(at.end_column.saturating_sub(1)));
    }
    let title = format!("{}{}", finding.label(), if finding.new { "" } else { " (old)" });
    // The job's log has nothing of an annotation but its message.
    let mut message = vec![format!("{}:{}: {}", line(&at.path), at.line, finding.message)];
    message.extend(finding.why.iter().map(|why| format!("why: {why}")));
    message.extend(
        finding.related.iter().map(|it| format!("{}:{}: {}", line(&it.location.path), it.location.line, it.message)),
    );
    message.extend(finding.help.iter().map(|help| format!("help: {help}")));
    format!("::{level} {place},title={}::{}", workflow_property(&title), workflow_data(&message.join("\n")))
}
