//! Code lenses, and those of contract files: how many sites each contract has, and how it stands in all of them.

use serde_json::json;
use tower_lsp::lsp_types::{CodeLens, Command};
use uphold_engine::report::{Location, Status};
use uphold_engine::{Cancelled, Options, RepoPath, Report};

use super::{View, covered, named, patterns, progress};
use crate::protocol::{Locations, SHOW_LOCATIONS};

pub fn of(view: &View<'_>, path: &RepoPath) -> Result<Vec<CodeLens>, Cancelled> {
    if view.is_interrupted() {
        return Err(Cancelled);
    }
    if path.ends_with(".contract") {
        return of_contracts(view, path);
    }
    Ok([covered::lenses(view, path)?, progress::of_file(view, path)?].concat())
}

fn of_contracts(view: &View<'_>, path: &RepoPath) -> Result<Vec<CodeLens>, Cancelled> {
    let Some(text) = view.change.new_text(path) else { return Ok(Vec::new()) };
    let parsed = uphold_contract::parse(path, text.as_str());
    if parsed.contracts.is_empty() && parsed.migrations.is_empty() {
        return Ok(Vec::new());
    }
    let report = view.change.check(&Options { all: true, ..view.options() })?;
    let mut lenses = Vec::new();
    for contract in &parsed.contracts {
        let place = Location::new(path, &text, contract.id.span.clone().into());
        // What is checked then is the baseline's version of it, or the lines that are valid.
        let mistakes = mistakes(&report, &Location::new(path, &text, contract.span.clone().into()));
        if !mistakes.is_empty() {
            lenses.push(lens(view, &place, format!("invalid · {}", count(mistakes.len(), "mistake")), mistakes));
            continue;
        }
        let Some(state) = report.contracts.iter().find(|state| state.id == contract.id.value) else { continue };
        let findings = report.findings.iter().filter(|finding| finding.rule == state.id);
        let broken: Vec<Location> = findings.map(|finding| finding.location.clone()).collect();
        let title = match (state.status, broken.len()) {
            (Status::Untouched | Status::NotRun, _) => word(state.status).to_owned(),
            (Status::Violated, findings @ 1..) => {
                format!("{} · {}", count(state.sites, "site"), count(findings, "violation"))
            }
            (status, _) => format!("{} · {}", count(state.sites, "site"), word(status)),
        };
        lenses.push(lens(view, &place, title, broken));
        let selected = named::selected(view, &contract.scope, 0..contract.scope.on.len());
        if !selected.is_empty() {
            lenses.push(lens(view, &place, format!("on {}", count(selected.len(), "definition")), selected));
        }
        lenses.extend(patterns::lenses(view, path, &text, contract)?);
    }
    lenses.extend(parsed.migrations.iter().filter_map(|block| progress::of_block(view, path, &text, block, &report)));
    Ok(lenses)
}

fn mistakes(report: &Report, block: &Location) -> Vec<Location> {
    let invalid = report.findings.iter().filter(|finding| finding.rule == "contract-invalid");
    invalid.map(|finding| &finding.location).filter(|place| covered::holds(block, place)).cloned().collect()
}

pub fn word(status: Status) -> &'static str {
    match status {
        Status::Held => "holds",
        Status::Violated => "violated",
        Status::Unknown => "unknown",
        Status::NotRun => "not run in the editor",
        Status::Untouched => "untouched by this change",
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A lens that leads to some places, in a client that can show them.
pub fn lens(view: &View<'_>, at: &Location, title: String, targets: Vec<Location>) -> CodeLens {
    let command = show(view, at, &title, &targets).unwrap_or_else(|| Command::new(title, String::new(), None));
    // Neovim draws a lens from its first column, which should line up with the code.
    let text = view.change.new_text(&at.path).unwrap_or_default();
    let indent = text.line(at.line).chars().take_while(|each| each.is_whitespace()).count() as u32;
    let at = Location { column: at.column.min(indent + 1), ..at.clone() };
    CodeLens { range: view.places.range(&at), command: Some(command), data: None }
}

pub fn show(view: &View<'_>, from: &Location, title: &str, targets: &[Location]) -> Option<Command> {
    let places = view.places;
    (places.setup.features.shows_locations && !targets.is_empty()).then(|| {
        let locations = targets.iter().map(|target| places.location(target)).collect();
        let argument = Locations { uri: places.uri(&from.path), position: places.range(from).start, locations };
        Command::new(title.to_owned(), SHOW_LOCATIONS.into(), Some(vec![json!(argument)]))
    })
}
