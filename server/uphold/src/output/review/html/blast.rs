//! The blast radius: a drawing and the full lists for each changed function.

use maud::{Markup, html};
use uphold_review::report::{BlastRadius, Radius, Symbol, Tested};

use super::graph;
use super::rows::Rows;
use crate::output::page::{label, notes};
use crate::output::review::words;
use crate::output::tone::Tone;
use crate::terminal::count;

const OPEN: usize = 2;
/// The lists of the other functions are cut short, to keep the page light.
const FULLY_LISTED: usize = 30;
const SHORT_LIST: usize = 10;

pub fn section(blast_radius: &BlastRadius, rows: &Rows<'_>) -> Markup {
    html! {
        h2 #blast-radius { "Blast radius" }
        p.legend {
            "Each changed function, with its callers to the right."
            @for (sign, meaning, tone) in [Tested::Yes, Tested::No, Tested::Unknown].map(graph::reach) {
                (label(tone, &format!("{sign} {meaning}")))
            }
        }
        .card { @for (index, radius) in blast_radius.functions.iter().enumerate() { (function(index, radius, rows)) } }
        (notes(&blast_radius.limits))
    }
}

fn function(index: usize, radius: &Radius, rows: &Rows<'_>) -> Markup {
    let (tests, tone) = words::tests(radius);
    let named = |symbol: &Symbol| {
        html! { code { (symbol.name) } " " span.faint { (rows.place(&symbol.path, symbol.line, false)) } }
    };
    let most = if index < FULLY_LISTED { usize::MAX } else { SHORT_LIST };
    let callers = radius.callers.iter().take(most).map(|caller| {
        let (sign, meaning, tone) = graph::reach(caller.tested);
        html! {
            span.toned.(tone.class()) title=(meaning) { (sign) } " " (named(&caller.function))
            @if let Some(callee) = caller.through { span.faint { " through " code { (radius.callers[callee].function.name) } } }
        }
    });
    let unresolved = radius.unresolved.iter().take(most).map(|call| rows.place(&call.path, call.line, false));
    html! {
        details.radius open[index < OPEN && !radius.callers.is_empty()] {
            summary id={ "radius-" (index) } {
                code { b { (radius.function.name) } } " "
                span.faint { (words::callers(radius)) } " "
                span.labels {
                    @if let Some(untested) = words::untested(radius) { (label(Tone::Bad, &untested)) " " }
                    @if let Some(unresolved) = words::unresolved(radius) { (label(Tone::Plain, &unresolved)) " " }
                    (label(tone, &tests))
                }
            }
            .inside {
                @if radius.callers.is_empty() {
                    p.faint { (rows.place(&radius.function.path, radius.function.line, false)) }
                } @else {
                    .drawing { (graph::draw(radius)) }
                }
                @let untested = radius.untested_callers.iter().take(most).map(named);
                (list(words::untested(radius), radius.untested_count, untested, radius.untested_count <= SHORT_LIST))
                @let all = radius.direct_count + radius.indirect_count;
                (list(Some(count(all, "caller")), all, callers, false))
                @let tests = radius.tests.iter().take(most).map(named);
                (list(Some(count(radius.test_count, "test")), radius.test_count, tests, false))
                @let title = words::unresolved(radius).map(|calls| calls + " of this name, on objects of unknown class");
                (list(title, radius.unresolved_count, unresolved, false))
            }
        }
    }
}

fn list(title: Option<String>, all: usize, items: impl ExactSizeIterator<Item = Markup>, is_open: bool) -> Markup {
    let hidden = all.saturating_sub(items.len());
    html! {
        @if let Some(title) = title.filter(|_| all > 0) {
            details open[is_open] {
                summary { (title) }
                ul {
                    @for item in items { li { (item) } }
                    @if hidden > 0 { li.faint { "and " (hidden) " more" } }
                }
            }
        }
    }
}
