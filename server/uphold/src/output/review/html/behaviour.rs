//! What the functions gained and lost.

use maud::{Markup, html};
use uphold_review::report::Behaviour;

use super::rows::Rows;
use crate::output::page::{label, prose};
use crate::output::review::words;
use crate::terminal::count;

/// The lines after these are folded away.
const OPEN: usize = 12;

pub fn section(lines: &[Behaviour], rows: &Rows<'_>) -> Markup {
    let (shown, folded) = lines.split_at(lines.len().min(OPEN));
    html! {
        h2 #behaviour { "Behaviour" }
        (table(shown, rows))
        @if !folded.is_empty() { details { summary.faint { (count(folded.len(), "more line")) } (table(folded, rows)) } }
    }
}

fn table(lines: &[Behaviour], rows: &Rows<'_>) -> Markup {
    html! {
        .card { table.rows { tbody { @for line in lines {
            @let (direction, tone) = words::direction(line);
            tr {
                td.narrow { (label(tone, direction)) }
                td {
                    (prose(&line.message)) br;
                    (rows.place(&line.function.path, line.function.line, false))
                    @if let Some(commit) = words::history(line) { " " span.faint { (prose(&commit)) } }
                }
            }
        } } } }
    }
}
