//! Hover and code lenses in source files: the contracts that cover a function, and how they stand there.

use std::collections::BTreeSet;

use tower_lsp::lsp_types::{CodeLens, Hover, HoverContents, MarkupContent, MarkupKind, Position};
use uphold_engine::covering::{Covering, CoveringContract};
use uphold_engine::report::{Location, Status};
use uphold_engine::{Cancelled, Finding, Options, RepoPath, silences};
use uphold_semantic::matching::Matcher;

use super::{View, lenses};

/// With more lenses than this on one line, their reasons would not fit.
const MOST_REASONS: usize = 2;

/// A file's contracts, and all of its findings.
struct Covered {
    covering: Covering,
    findings: Vec<Finding>,
    /// The ids of the contracts that have a line which cannot be checked.
    invalid: Vec<String>,
}

/// A file's findings, with the old ones, which are otherwise shown only in changed files.
pub fn all_findings(view: &View<'_>, path: &RepoPath) -> Result<Vec<Finding>, Cancelled> {
    let diff = view.change.diff();
    if diff.new.file(path).is_some_and(|file| diff.touches(file)) {
        return Ok(view.shown.findings(path).to_vec());
    }
    let paths = std::slice::from_ref(path);
    Ok(view.change.check(&Options { all: true, paths, ..view.options() })?.findings)
}

impl Covered {
    fn of(view: &View<'_>, path: &RepoPath, covering: Covering) -> Result<Self, Cancelled> {
        let findings = if covering.contracts.is_empty() { Vec::new() } else { all_findings(view, path)? };
        Ok(Covered { invalid: invalid_ids(view, &covering), covering, findings })
    }

    fn findings<'a>(
        &'a self,
        contract: &'a CoveringContract,
        within: Option<&'a Location>,
    ) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |finding| {
            (finding.rule == contract.id || silences(finding, &contract.id))
                && within.is_none_or(|extent| holds(extent, &finding.location))
        })
    }

    fn state(&self, contract: &CoveringContract, within: Option<&Location>) -> &'static str {
        let broken = self.findings(contract, within).filter(|finding| finding.kind != Finding::UNKNOWN);
        match broken.map(|finding| finding.new).max() {
            Some(false) => "violated before this change",
            Some(true) => lenses::word(Status::Violated),
            None if self.invalid.contains(&contract.id) => "invalid",
            None if self.findings(contract, within).next().is_some() => lenses::word(Status::Unknown),
            None if contract.clauses.iter().all(|clause| needs_a_run(clause)) => lenses::word(Status::NotRun),
            None => lenses::word(Status::Held),
        }
    }
}

fn invalid_ids(view: &View<'_>, covering: &Covering) -> Vec<String> {
    let paths = BTreeSet::from_iter(covering.contracts.iter().map(|contract| &contract.written_at.path));
    let parse = |path: &RepoPath| Some(uphold_contract::parse(path, view.change.new_text(path)?.as_str()).contracts);
    let written = paths.into_iter().filter_map(parse).flatten();
    written.filter(|contract| !contract.invalid_lines.is_empty()).map(|contract| contract.id.value).collect()
}

fn needs_a_run(clause: &str) -> bool {
    matches!(clause.split(' ').next(), Some("verify" | "trace"))
}

pub fn holds(extent: &Location, place: &Location) -> bool {
    extent.path == place.path && (extent.line..=extent.end_line).contains(&place.line)
}

/// On the line that names a function, so that the rest is left to the language's own server.
pub fn hover(view: &View<'_>, path: &RepoPath, position: Position) -> Result<Option<Hover>, Cancelled> {
    let covering = view.change.contracts_covering(path);
    let on_the_line = covering.functions.iter().rfind(|function| function.location.line == position.line + 1);
    let Some(function) = on_the_line.cloned() else { return Ok(None) };
    let covered = Covered::of(view, path, covering)?;
    let describe = |&index: &usize| {
        let contract = &covered.covering.contracts[index];
        let Location { path, line, .. } = &contract.written_at;
        let place = match contract.baseline {
            true => format!("{} in the baseline", escaped(path)),
            false => format!("[{}:{line}](<{}#L{line}>)", escaped(path), view.places.uri(path)),
        };
        let state = covered.state(contract, Some(&function.extent));
        let why = contract.why.iter().map(|why| format!("{}\n\n", escaped(why))).collect::<String>();
        let clauses = contract.clauses.join("\n");
        let fence = "`".repeat(clauses.split(|each| each != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        format!("**{}**: {state} · {place}\n\n{why}{fence}contract\n{clauses}\n{fence}", escaped(&contract.id))
    };
    let value = function.contracts.iter().map(describe).collect::<Vec<_>>().join("\n\n---\n\n");
    Ok(Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(view.places.range(&function.location)),
    }))
}

/// A repository's text must not become a link, an image or HTML.
pub(super) fn escaped(text: &str) -> String {
    let escape = |each: char| "\\`*[]<>".contains(each).then_some('\\').into_iter().chain([each]);
    text.chars().flat_map(escape).collect()
}

/// A lens for each contract that has something to say about a function, and one for the rest of the file's contracts.
pub fn lenses(view: &View<'_>, path: &RepoPath) -> Result<Vec<CodeLens>, Cancelled> {
    let covered = Covered::of(view, path, view.change.contracts_covering(path))?;
    let Covering { contracts, whole_file, functions } = &covered.covering;
    let mentions: Vec<Vec<Location>> = contracts
        .iter()
        .enumerate()
        .map(|(index, contract)| if whole_file.contains(&index) { mentions(view, path, contract) } else { Vec::new() })
        .collect();
    let (mut lenses, mut unshown) = (Vec::new(), whole_file.clone());
    for function in functions {
        // A contract about whole files would otherwise stand over every function of the repository.
        let concerns = |index: &&usize| {
            !whole_file.contains(index)
                || mentions[**index].iter().any(|place| holds(&function.extent, place))
                || covered.findings(&contracts[**index], Some(&function.extent)).next().is_some()
        };
        let own: Vec<usize> = function.contracts.iter().filter(concerns).copied().collect();
        unshown.retain(|index| !own.contains(index));
        for contract in own.iter().map(|&index| &contracts[index]) {
            let why = contract.why.iter().filter(|_| own.len() <= MOST_REASONS).map(|why| format!(" · {why}"));
            let title = format!(
                "{}: {}{}",
                contract.id,
                covered.state(contract, Some(&function.extent)),
                String::from_iter(why)
            );
            lenses.push(lenses::lens(view, &function.location, title, written_at([contract])));
        }
    }
    let rest: Vec<&CoveringContract> = unshown.into_iter().map(|index| &contracts[index]).collect();
    let (holding, others): (Vec<_>, Vec<_>) =
        rest.into_iter().partition(|each| covered.state(each, None) == lenses::word(Status::Held));
    let (summed, listed) =
        if holding.len() > MOST_REASONS { (holding, others) } else { (Vec::new(), [others, holding].concat()) };
    let top = Location::file(path);
    for contract in listed {
        let title = format!("{}: {} in this file", contract.id, covered.state(contract, None));
        lenses.push(lenses::lens(view, &top, title, written_at([contract])));
    }
    if !summed.is_empty() {
        lenses.push(lenses::lens(
            view,
            &top,
            format!("{} contracts hold in this file", summed.len()),
            written_at(summed),
        ));
    }
    Ok(lenses)
}

fn written_at<'a>(contracts: impl IntoIterator<Item = &'a CoveringContract>) -> Vec<Location> {
    contracts.into_iter().filter(|contract| !contract.baseline).map(|contract| contract.written_at.clone()).collect()
}

/// Where a file has code that some pattern of a contract matches.
fn mentions(view: &View<'_>, path: &str, contract: &CoveringContract) -> Vec<Location> {
    let program = view.change.diff().new.view();
    let Some(module) = program.program.file(path).and_then(|file| program.module(file).ok()) else { return Vec::new() };
    let patterns = contract.clauses.iter().flat_map(|clause| clause.split('`').skip(1).step_by(2));
    Matcher::new(patterns).find_in(&program, module).into_iter().map(|code| code.location()).collect()
}
