//! A report in each output format.

pub mod audit;
pub mod drift;
pub mod escape;
mod github;
mod json;
mod markdown;
mod page;
pub mod redaction;
pub mod review;
mod sarif;
mod snippet;
mod text;
mod tone;
pub mod verify;

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uphold_engine::report::{ContractState, Status};
use uphold_engine::{Change, Finding, Report, Severity, Text, Verdict};

use redaction::Redacted;
pub use snippet::removed_lines;

use crate::terminal::{self, count, counts};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Format {
    /// Source snippets, for people
    #[default]
    Text,
    /// One object, for programs
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations in a GitHub workflow
    Github,
    /// A comment or a job summary
    Markdown,
}

/// A report, and what it takes to show it.
pub struct Outcome<'a> {
    pub report: &'a Report,
    pub base: Option<&'a str>,
    /// Old findings count towards the verdict.
    pub all: bool,
    pub sources: &'a dyn Sources,
}

pub type IsWanted<'a> = &'a dyn Fn(Range<usize>) -> bool;

pub trait Sources {
    fn text(&self, path: &str, in_baseline: bool) -> Option<Arc<Text>>;

    /// The bytes of that text which only the meaning of its code shows to be secret, among those that are wanted.
    fn secrets(&self, _path: &str, _in_baseline: bool, _: IsWanted<'_>) -> Vec<Range<usize>> {
        Vec::new()
    }
}

impl Sources for Change {
    fn text(&self, path: &str, in_baseline: bool) -> Option<Arc<Text>> {
        if in_baseline { self.baseline_text(path) } else { self.new_text(path) }
    }

    fn secrets(&self, path: &str, in_baseline: bool, is_wanted: IsWanted<'_>) -> Vec<Range<usize>> {
        self.secret_arguments(path, in_baseline, is_wanted)
    }
}

impl Format {
    pub fn print(self, outcome: &Outcome<'_>) -> Result<()> {
        self.print_rendered(&self.render(outcome)?)?;
        // The verdict stands without it.
        if self == Format::Github
            && let Err(error) = github::write_summary(outcome)
        {
            _ = writeln!(io::stderr(), "warning: {}", escape::line(&format!("{error:#}")));
        }
        Ok(())
    }

    pub fn print_rendered(self, output: &str) -> Result<()> {
        if self == Format::Text { terminal::print(output) } else { terminal::print_raw(output) }
    }

    pub fn render(self, outcome: &Outcome<'_>) -> Result<String> {
        let sources = Redacted::around(outcome.sources, &outcome.report.findings);
        let outcome = &Outcome { report: &sources.report(outcome.report), sources: &sources, ..*outcome };
        Ok(match self {
            Format::Text => text::render(outcome),
            Format::Json => json::render(outcome)?,
            Format::Sarif => sarif::render(outcome)?,
            Format::Github => github::render(outcome),
            Format::Markdown => markdown::render(outcome),
        })
    }
}

impl Outcome<'_> {
    /// Whether a finding is this change's business, and not just something old that lies near it.
    fn counts(&self, finding: &Finding) -> bool {
        finding.new || self.all
    }

    /// "1 error, 2 warnings; 3 contracts held"
    fn tally(&self) -> String {
        let Report { findings, contracts, .. } = self.report;
        let counted = |severity| findings.iter().filter(|it| self.counts(it) && it.severity == severity).count();
        let old = findings.iter().filter(|finding| !self.counts(finding)).count();
        let found = counts([
            (counted(Severity::Error), "error"),
            (counted(Severity::Warning), "warning"),
            (old, "old finding"),
        ]);
        let words: Vec<&str> = contracts.iter().map(|contract| self.status_in_words(contract)).collect();
        let order = ["violated", "excused", "violated before", "unknown", "not run", "held", "untouched"];
        let statuses = order.iter().filter_map(|word| {
            let number = words.iter().filter(|each| *each == word).count();
            (number > 0).then(|| format!("{number} {word}"))
        });
        let contracts = match statuses.collect::<Vec<_>>().join(", ") {
            statuses if statuses.is_empty() => "no contracts".to_owned(),
            statuses => format!("contracts: {statuses}"),
        };
        if found.is_empty() { contracts } else { format!("{}; {contracts}", found.join(", ")) }
    }

    /// A contract can be violated in a change that passes, and then the tally must say why.
    fn status_in_words(&self, contract: &ContractState) -> &'static str {
        let counted = || self.report.findings.iter().filter(|finding| self.counts(finding));
        let is_own = |finding: &&Finding| finding.rule == contract.id || finding.rule == "waiver-added";
        let is_approved = |finding: &Finding| finding.approvable && finding.severity == Severity::Info;
        match contract.status {
            Status::Violated if !counted().any(|finding| is_own(&finding)) => "violated before",
            Status::Violated if counted().filter(is_own).all(is_approved) => "excused",
            Status::Violated => "violated",
            Status::Unknown => "unknown",
            Status::NotRun => "not run",
            Status::Held => "held",
            Status::Untouched => "untouched",
        }
    }

    /// How to approve what needs it, or what was approved.
    fn approval(&self) -> Option<String> {
        let digest = self.report.approval_digest.as_ref()?;
        let approvable = || self.report.findings.iter().filter(|finding| finding.approvable);
        Some(if approvable().any(|finding| finding.severity != Severity::Info) {
            format!("a reviewer can accept {} with `--approve={digest}`", count(approvable().count(), "finding"))
        } else {
            format!("the approval digest of this change is `{digest}`")
        })
    }

    fn remarks(&self) -> impl Iterator<Item = String> {
        let progress = self.report.migrations.iter().map(ToString::to_string);
        progress.chain(self.report.notes.iter().cloned()).chain(self.approval())
    }
}

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Review => "review",
        Verdict::Block => "block",
    }
}

fn short_id(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

/// The day of a time in ISO 8601.
fn day(time: &str) -> &str {
    time.split('T').next().unwrap_or(time)
}

#[cfg(test)]
mod tests;
