//! The report for a terminal.

use uphold_review::report::{Behaviour, FileChange, Radius, Symbol};

use super::{Review, words};
use crate::output::{escape, text};
use crate::terminal::{BOLD, RED, note};

/// The bounds keep the report of any change to about two screens, besides its findings.
const MOST_BEHAVIOUR: usize = 12;
/// A change with more lines than this under "What changed" gets one for each of its largest files.
const MOST_CHANGES: usize = 30;
const MOST_FILES: usize = 15;
const MOST_RADII: usize = 5;
const MOST_UNTESTED: usize = 2;
const MOST_PARTS: usize = 6;

pub fn render(review: &Review<'_>) -> String {
    let Review { outcome, overview, .. } = review;
    let contracts = words::contracts(outcome).into_iter().map(|(id, status, tone)| {
        format!("  {style}{status:<15}{style:#}  {}", escape::line(id), style = tone.style())
    });
    let sections = [
        ("Contracts that the change touched", contracts.collect()),
        ("Behaviour", first(&overview.behaviour, MOST_BEHAVIOUR, behaviour)),
        ("What changed", changes(&overview.files)),
        ("Blast radius", first(&overview.blast_radius.functions, MOST_RADII, radius)),
        ("Scope", first(&words::scope(overview), MOST_PARTS, |line| vec![format!("  {}", escape::line(line))])),
    ];
    let mut out = text::render(outcome);
    for (title, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        out += &format!("\n{BOLD}{title}{BOLD:#}\n{}\n", lines.join("\n"));
    }
    if out.contains(" more\n") {
        out += &note("`--format html` and `--format json` list the rest");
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

fn first<T>(all: &[T], most: usize, lines: impl Fn(&T) -> Vec<String>) -> Vec<String> {
    all.iter().take(most).flat_map(lines).chain(more(all.len().saturating_sub(most), 2)).collect()
}

fn behaviour(line: &Behaviour) -> Vec<String> {
    let ((direction, tone), place) = (words::direction(line), escape::line(&words::place(&line.function)));
    let own =
        format!("  {style}{direction:<6}{style:#}  {}  {place}", escape::line(&line.message), style = tone.style());
    [own].into_iter().chain(words::history(line).map(|commit| format!("          {}", escape::line(&commit)))).collect()
}

fn changes(files: &[FileChange]) -> Vec<String> {
    let detailed = Vec::from_iter(files.iter().flat_map(file));
    if detailed.len() <= MOST_CHANGES {
        return detailed;
    }
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|file| std::cmp::Reverse(file.net_lines.total()));
    first(&files, MOST_FILES, |file| {
        vec![format!("{}  {}", heading(file), words::function_counts(file)).trim_end().to_owned()]
    })
}

fn heading(file: &FileChange) -> String {
    let (path, size) = (escape::line(&file.path), words::lines(file.lines));
    format!("  {BOLD}{path}{BOLD:#}  {size}{}", remark(words::file_remark(file)))
}

fn file(file: &FileChange) -> Vec<String> {
    let (mut lines, shown) = (vec![heading(file)], &file.functions);
    let width = shown.iter().map(|function| words::kinds(function).len()).fold("changed".len(), usize::max);
    lines.extend(file.top_level.then(|| format!("    {:<width$}  code outside functions", "changed")));
    lines.extend(shown.iter().map(|function| {
        let style = function.changes.first().map(|kind| words::kind(*kind).1.style()).unwrap_or_default();
        let (kinds, name) = (words::kinds(function), escape::line(&function.symbol.name));
        format!("    {style}{kinds:<width$}{style:#}  {name}{}", remark(words::origin(function)))
    }));
    lines
}

fn more(hidden: usize, indent: usize) -> Option<String> {
    (hidden > 0).then(|| format!("{:indent$}… and {hidden} more", ""))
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
