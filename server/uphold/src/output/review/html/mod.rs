//! The report as one page that needs nothing else.

mod behaviour;
mod blast;
mod changes;
mod diff;
mod findings;
mod graph;
mod rows;
mod source;

use maud::{Markup, html};
use uphold_review::report::{Lines, Tested};

use self::rows::Rows;
use super::{Review, Subject, words};
use crate::output::escape;
use crate::output::page::{self, label, notes, prose};
use crate::output::tone::Tone;
use crate::output::{day, short_id, verdict_name};
use crate::terminal::count;

pub fn render(review: &Review<'_>) -> String {
    let (overview, rows) = (review.overview, Rows::of(review));
    let title = match &review.subject {
        Subject::Uncommitted(name) => (*name).to_owned(),
        Subject::Commit { head, is_alone: true } => escape::line(&head.subject),
        Subject::Commit { head, .. } => format!("The commits up to {}", short_id(&head.id)),
    };
    let (has_files, has_radius) = (!overview.files.is_empty(), !overview.blast_radius.functions.is_empty());
    let sections = [
        ("#findings", "Findings", Some(findings::section(review))),
        (
            "#behaviour",
            "Behaviour",
            (!overview.behaviour.is_empty()).then(|| behaviour::section(&overview.behaviour, &rows)),
        ),
        ("#changes", "What changed", has_files.then(|| changes::by_function(overview, &rows))),
        ("#blast-radius", "Blast radius", has_radius.then(|| blast::section(&overview.blast_radius, &rows))),
        ("#scope", "Scope", has_files.then(|| changes::scope(overview, &rows))),
        ("#diff", "Diff", (!rows.files.is_empty()).then(|| diff::section(review, &rows))),
    ];
    let body = html! {
        nav {
            a href="#top" { b { "Uphold review" } }
            @for (address, name, _) in sections.iter().filter(|section| section.2.is_some()) { a href=(address) { (name) } }
            (file_list(&rows))
        }
        main #top {
            (header(review, &title))
            @for section in sections.iter().filter_map(|section| section.2.as_ref()) { (section) }
        }
    };
    let title = format!("{}: {title}", verdict_name(review.outcome.report.verdict));
    page::document(&title, include_str!("review.css"), body)
}

fn header(review: &Review<'_>, title: &str) -> Markup {
    let Review { outcome, overview, .. } = review;
    let tone = Tone::of(outcome.report.verdict);
    let radii = &overview.blast_radius.functions;
    let untested = radii.iter().filter(|radius| radius.tested == Tested::No).count();
    let strays = overview.scope.parts.len().saturating_sub(1);
    html! {
        h1 { (prose(title)) }
        p.faint {
            @if let Subject::Commit { head, is_alone } = &review.subject {
                code { (short_id(&head.id)) }
                @if *is_alone { " by " (head.author) " on " (day(&head.date)) }
                @if outcome.base.is_some() { ", against " }
            } @else if outcome.base.is_some() { "Against " }
            @if let Some(base) = outcome.base { code { (short_id(base)) } }
        }
        .verdict.(tone.class()) {
            strong { (verdict_name(outcome.report.verdict)) }
            div {
                div { (outcome.tally()) }
                @if outcome.base.is_some() { .faint { (words::size(overview)) } }
            }
            span.labels {
                @if untested > 0 {
                    a href="#blast-radius" { (label(Tone::Bad, &(count(untested, "function") + " that no test reaches"))) } " "
                }
                @if strays > 0 { a href="#scope" { (label(Tone::Warn, &count(strays, "unrelated part"))) } }
            }
        }
        (notes(outcome.remarks()))
    }
}

fn file_list(rows: &Rows<'_>) -> Markup {
    let split = |index: usize| rows.files[index].path.rsplit_once('/').unwrap_or(("", rows.files[index].path));
    let mut order: Vec<usize> = (0..rows.files.len()).collect();
    order.sort_by_key(|&index| split(index));
    html! {
        .files { @for (position, &index) in order.iter().enumerate() {
            @let (file, (folder, name)) = (&rows.files[index], split(index));
            @if position.checked_sub(1).map_or("", |above| split(order[above]).0) != folder { .faint { (folder) "/" } }
            a href={ "#file-" (index) } title=(file.path) {
                span { (name) }
                @if let Some((tone, number)) = findings::worst(file) { (label(tone, &number.to_string())) }
                @if let Some(change) = file.change { (line_counts(change.lines)) }
            }
        } }
    }
}

fn line_counts(lines: Lines) -> Markup {
    html! { code.lines { span.toned.good { "+" (lines.added) } " " span.toned.bad { "−" (lines.removed) } } }
}
