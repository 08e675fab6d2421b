//! The report as a pull request's comment or a job's summary.

use uphold_review::report::{Behaviour, FileChange, Overview, Radius};

use super::{Review, words};
use crate::output::escape::{markdown, markdown_code};

/// The bounds keep the report of a large change short enough for a comment.
const OPEN_BEHAVIOUR: usize = 10;
const MOST_BEHAVIOUR: usize = 40;
const MOST_FILES: usize = 40;
const MOST_FUNCTIONS_OF_A_FILE: usize = 8;
const MOST_RADII: usize = 25;

pub fn render(review: &Review<'_>) -> String {
    let Review { outcome, overview, .. } = review;
    let contracts = words::contracts(outcome);
    let contracts = contracts.iter().map(|(id, status, _)| format!("- {}: {status}", markdown_code(id)));
    let (shown, folded) = overview.behaviour.split_at(overview.behaviour.len().min(OPEN_BEHAVIOUR));
    let open = [("Contracts that the change touched", Vec::from_iter(contracts)), ("Behaviour", behaviour(shown))];
    let closed = [
        ("More behaviour", behaviour(folded)),
        ("What changed", changes(&overview.files)),
        ("Blast radius", blast_radius(&overview.blast_radius.functions)),
        ("Scope", scope(overview)),
    ];
    let mut out = crate::output::markdown::render(outcome);
    for (title, lines) in open.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        out += &format!("\n## {title}\n\n{}\n", lines.join("\n"));
    }
    for (title, lines) in closed.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        out += &format!("\n<details><summary>{title}</summary>\n\n{}\n\n</details>\n", lines.join("\n"));
    }
    out.extend(words::limits(overview).map(|limit| format!("\n**Note:** {limit}\n")));
    out
}

fn remark(remark: Option<String>) -> String {
    remark.map(|remark| format!(" ({})", markdown(&remark))).unwrap_or_default()
}

fn more(all: usize, shown: usize, indent: &str) -> Option<String> {
    (all > shown).then(|| format!("{indent}- … and {} more", all - shown))
}

fn behaviour(lines: &[Behaviour]) -> Vec<String> {
    let shown = lines.iter().take(MOST_BEHAVIOUR).map(|line| {
        let (direction, place) = (words::direction(line).0, markdown_code(&words::place(&line.function)));
        format!("- **{direction}:** {}, in {place}{}", markdown(&line.message), remark(words::history(line)))
    });
    shown.chain(more(lines.len(), MOST_BEHAVIOUR, "")).collect()
}

fn changes(files: &[FileChange]) -> Vec<String> {
    let mut lines = Vec::new();
    for file in files.iter().take(MOST_FILES) {
        let (path, size) = (markdown_code(&file.path), words::lines(file.lines));
        lines.push(format!("- {path} {size}{}", remark(words::file_remark(file))));
        lines.extend(file.top_level.then(|| "  - code outside functions".to_owned()));
        lines.extend(file.functions.iter().take(MOST_FUNCTIONS_OF_A_FILE).map(|function| {
            let name = markdown_code(&function.symbol.name);
            format!("  - {name}: {}{}", words::kinds(function), remark(words::origin(function)))
        }));
        lines.extend(more(file.functions.len(), MOST_FUNCTIONS_OF_A_FILE, "  "));
    }
    lines.extend(more(files.len(), MOST_FILES, ""));
    lines
}

fn blast_radius(radii: &[Radius]) -> Vec<String> {
    let mut lines = Vec::new();
    for radius in radii.iter().take(MOST_RADII) {
        let (name, place) = (markdown_code(&radius.function.name), markdown_code(&words::place(&radius.function)));
        let summary = [words::callers(radius), words::tests(radius).0].into_iter().chain(words::unresolved(radius));
        lines.push(format!("- {name} in {place}: {}", summary.collect::<Vec<_>>().join("; ")));
        lines.extend(words::called_by(radius).map(|callers| format!("  - {}", markdown(&callers))));
        let names = words::some_of(radius.untested_callers.iter().map(|it| &it.name), radius.untested_count);
        lines.extend(words::untested(radius).map(|untested| format!("  - **{untested}:** {}", markdown(&names))));
    }
    lines.extend(more(radii.len(), MOST_RADII, ""));
    lines
}

fn scope(overview: &Overview) -> Vec<String> {
    let lines = words::scope(overview);
    let shown = lines.iter().take(MOST_FILES).map(|line| format!("- {}", markdown(line)));
    shown.chain(more(lines.len(), MOST_FILES, "")).collect()
}
