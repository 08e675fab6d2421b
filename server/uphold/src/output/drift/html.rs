//! The contracts' history as one page: a bar for each contract, and its commits below.

use maud::{Markup, html};
use uphold_evidence::drift::{Condition, Detail, Event, Timeline};

use super::{condition, is_mending, kind, range, since};
use crate::drift::Drift;
use crate::output::page::{self, label, notes, prose};
use crate::output::{day, escape, short_id};
use crate::terminal::count;

const TICKS: usize = 5;
const OPEN_DETAILS: usize = 3;
const MOST_DETAILS: usize = 100;

pub fn render(drift: &Drift) -> String {
    let body = html! {
        main {
            h1 { "Contracts over time" }
            p.faint { (range(drift)) }
            (notes(&drift.notes))
            .card.timeline {
                @for (index, timeline) in drift.contracts.iter().enumerate() {
                    a href={ "#contract-" (index) } { code { (timeline.id) } }
                    (bar(index, timeline, drift.commit_count))
                    span { (status(timeline.status)) }
                }
                span {} .ruler { (axis(drift)) } span {}
            }
            p.legend {
                "Commits are evenly spaced, and each mark leads to one."
                @for each in [Condition::Held, Condition::Waived, Condition::Violated, Condition::Unknown] { (status(each)) }
            }
            @for (index, timeline) in drift.contracts.iter().enumerate() { (contract(index, timeline)) }
        }
    };
    page::document("Uphold drift", include_str!("drift.css"), body)
}

fn status(status: Condition) -> Markup {
    let (text, tone) = condition(status);
    label(tone, text)
}

/// Where a commit stands. The bar starts with the state before the first, and ends with that after the last.
fn offset(position: usize, commits: usize) -> f64 {
    (position + 1) as f64 * 100.0 / (commits + 1) as f64
}

fn percent(value: f64) -> String {
    format!("{value:.3}%")
}

fn bar(index: usize, timeline: &Timeline, commits: usize) -> Markup {
    let mut starts = vec![(0.0, timeline.initial_status)];
    starts.extend(timeline.events.iter().map(|event| (offset(event.position, commits), event.status)));
    starts.dedup_by_key(|(_, status)| *status);
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([100.0]);
    html! {
        svg.bar height="34" role="group" aria-label={ "History of " (timeline.id) } {
            line x2="100%" y1="24" y2="24" {}
            @for (&(start, status), end) in starts.iter().zip(ends).filter(|((_, it), _)| *it != Condition::Absent) {
                @let (text, tone) = condition(status);
                rect.(tone.class()) x=(percent(start)) y="18" width=(percent(end - start)) height="12" { title { (text) } }
            }
            @for (number, event) in timeline.events.iter().enumerate() {
                @let ((text, tone), commit) = (kind(event.kind), &event.commit);
                @let x = percent(offset(event.position, commits));
                a.(tone.class()) href={ "#event-" (index) "-" (number) } {
                    title { (text) " on " (day(&commit.date)) " by " (commit.author) ": " (escape::line(&commit.subject)) }
                    line x1=(x) x2=(x) y1="8" y2="30" {}
                    circle cx=(x) cy="8" r="5" {}
                }
            }
        }
    }
}

fn axis(drift: &Drift) -> Markup {
    let mut positions: Vec<usize> = (0..TICKS).map(|tick| tick * (drift.commit_count - 1) / (TICKS - 1)).collect();
    positions.dedup();
    html! {
        svg.axis height="24" aria-hidden="true" { @for position in positions {
            @let x = offset(position, drift.commit_count);
            @let anchor = if x < 5.0 { "start" } else if x > 95.0 { "end" } else { "middle" };
            g {
                line x1=(percent(x)) x2=(percent(x)) y2="6" {}
                text.faint x=(percent(x)) y="19" text-anchor=(anchor) { (day(&drift.commits[position].date)) }
            }
        } }
    }
}

fn contract(index: usize, timeline: &Timeline) -> Markup {
    html! {
        h2 id={ "contract-" (index) } { code { (timeline.id) } " " (status(timeline.status)) " " small.faint { (since(timeline)) } }
        @if let Some(why) = &timeline.why { p.faint { (prose(why)) } }
        @if !timeline.events.is_empty() {
            .card { table.rows { tbody { @for (number, each) in timeline.events.iter().enumerate() {
                tr id={ "event-" (index) "-" (number) } { (event(each)) }
            } } } }
        }
        @if !timeline.findings.is_empty() {
            details open[timeline.events.is_empty()] {
                summary { (count(timeline.findings.len(), "finding")) " at the end" }
                (details(&timeline.findings))
            }
        }
    }
}

fn event(event: &Event) -> Markup {
    let ((text, tone), commit) = (kind(event.kind), &event.commit);
    html! {
        td.narrow.kind { (label(tone, text)) }
        td {
            (prose(&commit.subject)) br;
            span.faint { code title=(commit.id) { (short_id(&commit.id)) } " by " (commit.author) }
            @if is_mending(event.kind) && !event.details.is_empty() {
                .mended { p.toned.good { "No longer so:" } (details(&event.details)) }
            } @else { (details(&event.details)) }
        }
        td.narrow.right {
            time datetime=(commit.date) { (day(&commit.date)) }
            @if event.violations > 0 { br; span.faint { "leaves " (count(event.violations, "violation")) } }
        }
    }
}

fn details(details: &[Detail]) -> Markup {
    let list = |details: &[Detail]| {
        html! { ul {
            @for it in details.iter().take(MOST_DETAILS) {
                li { (prose(&it.message)) " " code.faint { (it.path) ":" (it.line) } }
            }
            @if details.len() > MOST_DETAILS { li.faint { "and " (details.len() - MOST_DETAILS) " more" } }
        } }
    };
    let (shown, folded) = details.split_at(details.len().min(OPEN_DETAILS));
    html! {
        @if !shown.is_empty() { (list(shown)) }
        @if !folded.is_empty() { details { summary.faint { (folded.len()) " more" } (list(folded)) } }
    }
}
