//! The report for a terminal.

use uphold_review::report::{FileChange, Radius, Symbol};

use super::{Review, words};
use crate::output::{escape, text};
use crate::terminal::{BOLD, RED, note};

const MOST_FUNCTIONS_OF_A_FILE: usize = 20;
const MOST_RADII: usize = 25;
const MOST_UNTESTED: usize = 5;

pub fn render(review: &Review<'_>) -> String {
    let Review { outcome, overview, .. } = review;
    let contracts = words::contracts(outcome).into_iter().map(|(id, status, tone)| {
        format!("  {style}{status:<15}{style:#}  {}", escape::line(id), style = tone.style())
    });
    let sections = [
        ("Contracts that the change touched", contracts.collect()),
        ("What changed", overview.files.iter().flat_map(file).collect()),
        ("Blast radius", blast_radius(&overview.blast_radius.functions)),
        ("Scope", words::scope(overview).iter().map(|line| format!("  {}", escape::line(line))).collect()),
    ];
    let mut out = text::render(outcome);
    for (title, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        out += &format!("\n{BOLD}{title}{BOLD:#}\n{}\n", lines.join("\n"));
    }
    if overview.files.is_empty() && outcome.base.is_some() {
        out += "\nNothing changed. To review a commit or a branch, pass `--head REV` or `--base REV`.\n";
    }
    out.extend(words::limits(overview).map(|limit| note(limit)));
    out
}

fn remark(remark: Option<String>) -> String {
    remark.map(|remark| format!("  ({})", escape::line(&remark))).unwrap_or_default()
}

fn file(file: &FileChange) -> Vec<String> {
    let (path, size) = (escape::line(&file.path), words::lines(file.lines));
    let mut lines = vec![format!("  {BOLD}{path}{BOLD:#}  {size}{}", remark(words::file_remark(file)))];
    let shown = &file.functions[..file.functions.len().min(MOST_FUNCTIONS_OF_A_FILE)];
    let width = shown.iter().map(|function| words::kinds(function).len()).fold("changed".len(), usize::max);
    lines.extend(file.top_level.then(|| format!("    {:<width$}  code outside functions", "changed")));
    lines.extend(shown.iter().map(|function| {
        let style = function.changes.first().map(|kind| words::kind(*kind).1.style()).unwrap_or_default();
        let (kinds, name) = (words::kinds(function), escape::line(&function.symbol.name));
        format!("    {style}{kinds:<width$}{style:#}  {name}{}", remark(words::origin(function)))
    }));
    lines.extend(more(file.functions.len() - shown.len(), 4));
    lines
}

fn more(hidden: usize, indent: usize) -> Option<String> {
    (hidden > 0).then(|| format!("{:indent$}… and {hidden} more", ""))
}

fn blast_radius(radii: &[Radius]) -> Vec<String> {
    let shown = radii.iter().take(MOST_RADII).flat_map(radius);
    shown.chain(more(radii.len().saturating_sub(MOST_RADII), 2)).collect()
}

fn radius(radius: &Radius) -> Vec<String> {
    let named = |symbol: &Symbol| (escape::line(&symbol.name), escape::line(&words::place(symbol)));
    let ((name, place), (tests, tone)) = (named(&radius.function), words::tests(radius));
    let tests = format!("{style}{tests}{style:#}", style = tone.style());
    let summary: Vec<String> = [words::callers(radius), tests].into_iter().chain(words::unresolved(radius)).collect();
    let mut lines = vec![format!("  {BOLD}{name}{BOLD:#}  {place}"), format!("    {}", summary.join("; "))];
    lines.extend(words::called_by(radius).map(|callers| format!("    {}", escape::line(&callers))));
    lines.extend(words::untested(radius).map(|untested| format!("    {RED}{untested}{RED:#}:")));
    let untested = radius.untested_callers.iter().take(MOST_UNTESTED).map(named);
    lines.extend(untested.map(|(name, place)| format!("      {name}  {place}")));
    lines.extend(more(radius.untested_count.saturating_sub(MOST_UNTESTED), 6));
    lines
}
