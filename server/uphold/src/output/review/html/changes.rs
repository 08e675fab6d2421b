//! What changed, by function, and the scope of the change.

use maud::{Markup, html};
use uphold_review::report::{ChangeKind, FileChange, FunctionChange, Overview};

use super::line_counts;
use super::rows::{Rows, link};
use crate::output::page::{label, notes, prose};
use crate::output::review::words;
use crate::output::tone::Tone;
use crate::terminal::count;

/// A file with more changed functions than this has the rest folded away.
const MOST_FUNCTIONS: usize = 12;
const MOST_FILES_OF_A_PART: usize = 8;

pub fn by_function(overview: &Overview, rows: &Rows<'_>) -> Markup {
    html! {
        h2 #changes { "What changed" }
        .card.changes { @for each in &overview.files { (file(each, overview, rows)) } }
    }
}

fn file(file: &FileChange, overview: &Overview, rows: &Rows<'_>) -> Markup {
    let (shown, folded) = file.functions.split_at(file.functions.len().min(MOST_FUNCTIONS));
    html! {
        .path {
            span {
                (link(rows.to_file(&file.path), html! { code { b { (file.path) } } }))
                @if let Some(remark) = words::file_remark(file) { " " span.faint { (prose(&remark)) } }
            }
            (line_counts(file.lines))
        }
        @if file.top_level { .function { span { (label(Tone::Info, "changed")) } span.faint { "code outside functions" } } }
        @for each in shown { (function(file, each, overview, rows)) }
        @if !folded.is_empty() {
            details {
                summary.faint { (count(folded.len(), "more function")) }
                @for each in folded { (function(file, each, overview, rows)) }
            }
        }
    }
}

fn function(file: &FileChange, function: &FunctionChange, overview: &Overview, rows: &Rows<'_>) -> Markup {
    let is_removed = function.changes.contains(&ChangeKind::Removed);
    let mut radii = overview.blast_radius.functions.iter().enumerate();
    let radius = radii.find(|(_, radius)| radius.function == function.symbol && !is_removed);
    let address = rows.to_line(&file.path, function.symbol.line, is_removed);
    html! {
        .function {
            span { @for (text, tone) in function.changes.iter().map(|kind| words::kind(*kind)) { (label(tone, text)) " " } }
            span {
                (link(address, html! { code { (function.symbol.name) } }))
                @if let Some(origin) = words::origin(function) { " " span.faint { (prose(&origin)) } }
            }
            @if let Some((index, radius)) = radius {
                @let (tests, tone) = words::tests(radius);
                a.faint href={ "#radius-" (index) } {
                    (count(radius.direct_count + radius.indirect_count, "caller")) ", " span.toned.(tone.class()) { (tests) }
                }
            }
        }
    }
}

pub fn scope(overview: &Overview, rows: &Rows<'_>) -> Markup {
    let scope = &overview.scope;
    let share = |lines: usize| format!("{:.1}%", lines as f64 * 100.0 / scope.lines.total().max(1) as f64);
    let paths = |paths: &[uphold_engine::RepoPath]| {
        html! { @for path in paths { div { (link(rows.to_file(path), html! { code { (path) } })) } } }
    };
    html! {
        h2 #scope { "Scope" }
        .card { table.rows.parts {
            thead { tr { th { "Part" } th { "Files" } th.right { "Lines" } th.right.narrow { "Without moves and layout" } th {} } }
            tbody { @for (title, tone, part) in words::parts(scope) {
                @let (shown, folded) = part.files.split_at(part.files.len().min(MOST_FILES_OF_A_PART));
                tr {
                    td.narrow { (label(tone, title)) }
                    td {
                        (paths(shown))
                        @if !folded.is_empty() { details { summary.faint { (count(folded.len(), "more file")) } (paths(folded)) } }
                    }
                    td.narrow.right { (line_counts(part.lines)) }
                    td.narrow.right { (line_counts(part.net_lines)) }
                    td.narrow.share { svg.(tone.class()) width="120" height="10" aria-hidden="true" {
                        rect.all width=(share(part.lines.total())) height="10" rx="2" {}
                        rect width=(share(part.net_lines.total())) height="10" rx="2" {}
                    } }
                }
            } }
        } }
        @for file in &scope.reformatted { p { (label(Tone::Plain, "only reformatted")) " " (prose(&words::reformatted(file))) } }
        (notes(&scope.limits))
    }
}
