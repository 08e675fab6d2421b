//! The reviewer's report in each of its formats.

mod html;
mod markdown;
mod text;
mod words;

use anyhow::Result;
use serde::Serialize;
use uphold_engine::Change;
use uphold_review::report::Overview;
use uphold_workspace::Commit;

use super::redaction::{Redacted, mask_in_place};
use super::{Outcome, escape, json};
use crate::terminal;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// A comment or a job summary
    Markdown,
    /// One object, for programs
    Json,
    /// One self-contained page, with the diff
    Html,
}

pub struct Review<'a> {
    pub outcome: Outcome<'a>,
    pub overview: &'a Overview,
    pub change: &'a Change,
    pub subject: Subject,
}

/// What the new state is.
#[derive(Clone)]
pub enum Subject {
    Uncommitted(&'static str),
    /// With `is_alone`, the change is just this commit.
    Commit {
        head: Commit,
        is_alone: bool,
    },
}

#[derive(Serialize)]
struct Document<'a, Check> {
    #[serde(flatten)]
    check: Check,
    head: Option<&'a str>,
    #[serde(flatten)]
    overview: &'a Overview,
}

impl Format {
    pub fn print(self, review: &Review<'_>) -> Result<()> {
        let sources = Redacted::new(review.outcome.sources);
        let outcome = Outcome { report: &sources.report(review.outcome.report), sources: &sources, ..review.outcome };
        let overview = &mut review.overview.clone();
        for line in &mut overview.behaviour {
            mask_in_place(&mut line.message);
            line.removed.iter_mut().for_each(|removed| sources.redact_lines(removed));
        }
        let review = &Review { outcome, overview, subject: review.subject.clone(), ..*review };
        match self {
            Format::Text => terminal::print(&text::render(review)),
            Format::Markdown => terminal::print_raw(&markdown::render(review)),
            Format::Html => terminal::print_raw(&html::render(review)),
            Format::Json => {
                let head = match &review.subject {
                    Subject::Commit { head, .. } => Some(head.id.as_str()),
                    Subject::Uncommitted(_) => None,
                };
                let check = json::document(&review.outcome);
                terminal::print_raw(&escape::json(&Document { check, head, overview: review.overview })?)
            }
        }
    }
}
