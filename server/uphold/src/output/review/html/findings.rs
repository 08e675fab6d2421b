//! Findings, as a list and in their places, and the contracts that the change touched.

use maud::{Markup, html};
use uphold_engine::report::Location;
use uphold_engine::{Finding, Severity};

use super::rows::{FileRows, Rows};
use crate::output::page::{label, prose};
use crate::output::review::{Review, words};
use crate::output::snippet::removed_lines;
use crate::output::tone::Tone;

fn tone(finding: &Finding) -> Tone {
    match finding.severity {
        _ if !finding.new => Tone::Plain,
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warn,
        Severity::Info => Tone::Info,
    }
}

fn severity(finding: &Finding) -> Markup {
    label(tone(finding), &format!("{}{}", if finding.new { "" } else { "old " }, finding.severity))
}

/// The colour of a file's worst new finding, and how many new ones it has.
pub fn worst(file: &FileRows<'_>) -> Option<(Tone, usize)> {
    let new = || file.findings.iter().map(|(_, finding, _)| *finding).filter(|finding| finding.new);
    Some((tone(new().max_by_key(|finding| finding.severity)?), new().count()))
}

pub fn section(review: &Review<'_>) -> Markup {
    let (new, old): (Vec<_>, Vec<_>) = review.outcome.report.findings.iter().enumerate().partition(|(_, it)| it.new);
    let contracts = words::contracts(&review.outcome);
    html! {
        h2 #findings { "Findings" }
        @if new.is_empty() { p.faint { "The change adds none." } } @else { (list(&new)) }
        @if !old.is_empty() {
            details { summary.faint { "Old findings, which do not affect the verdict: " (old.len()) } (list(&old)) }
        }
        @if !contracts.is_empty() {
            p.legend {
                "Contracts that the change touched:"
                @for (id, status, tone) in contracts { (label(tone, &format!("{id}: {status}"))) }
            }
        }
    }
}

fn list(findings: &[(usize, &Finding)]) -> Markup {
    html! {
        .card { table.rows { tbody {
            @for (number, finding) in findings {
                @let at = &finding.location;
                tr {
                    td.narrow { (severity(finding)) }
                    td {
                        b { (finding.label()) } " " (prose(finding.message.lines().next().unwrap_or_default())) br;
                        a href={ "#finding-" (number) } {
                            code { (at.path) @if *at != Location::file(&at.path) { ":" (at.line) } }
                        }
                    }
                }
            }
        } } }
    }
}

/// `with_removed` repeats the baseline's code, for where the diff does not show it nearby.
pub fn in_place(rows: &Rows<'_>, number: usize, finding: &Finding, with_removed: bool) -> Markup {
    let (message, details) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    html! {
        .finding.(tone(finding).class()) id={ "finding-" (number) } {
            p { (severity(finding)) " " b { (finding.label()) } " " (prose(message)) }
            @if !details.is_empty() { pre { (details) } }
            @if let Some(why) = &finding.why { p { span.faint { "Why: " } (prose(why)) } }
            @if !finding.related.is_empty() {
                ul { @for step in &finding.related {
                    li {
                        (prose(&step.message)) " "
                        span.faint {
                            (rows.place(&step.location.path, step.location.line, step.baseline))
                            @if step.baseline { " in the baseline" }
                        }
                    }
                } }
            }
            @if let Some(removed) = finding.removed.as_ref().filter(|_| with_removed) {
                p.faint { "The baseline had, at " (rows.place(&removed.path, removed.line, true)) ":" }
                pre { (removed_lines(removed)) }
            }
            @if let Some(commit) = finding.removed.as_ref().and_then(|it| it.added_in.as_ref()) {
                p.faint { (prose(&format!("That was {commit}"))) }
            }
            @if let Some(help) = &finding.help { p { span.faint { "Help: " } (prose(help)) } }
        }
    }
}
