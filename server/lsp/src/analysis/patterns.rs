//! In a contract file: what a pattern matches, and what a line means.

use tower_lsp::lsp_types::{self as lsp, CodeLens, Hover, HoverContents, MarkupContent, MarkupKind};
use uphold_contract::{Contract, Spanned, keyword_meaning};
use uphold_db::interruption::{self, Reasons};
use uphold_engine::query::{Found, matches_in_scope};
use uphold_engine::report::Location;
use uphold_engine::scope::ResolvedScope;
use uphold_engine::{Cancelled, Text};

use super::View;
use super::covered::escaped;
use super::lenses::lens;

/// A hover lists no more matches than this.
const MOST_LISTED: usize = 10;

/// The matches of one pattern of a contract.
struct Matches {
    in_scope: Vec<Found>,
    elsewhere: Vec<Found>,
}

impl Matches {
    fn of(view: &View<'_>, contract: &Contract, pattern: &str) -> Result<Matches, Cancelled> {
        let (program, roles) = (view.change.diff().new.view(), view.change.roles());
        let search =
            || matches_in_scope(&program, &ResolvedScope::new(&contract.scope, &roles, program.program), pattern);
        let reasons = Reasons { cancel: Some(view.interrupt.clone()), is_provisional: false, is_hasty: false };
        let (in_scope, elsewhere) = reasons.during(|| interruption::cancellable(search))?;
        Ok(Matches { in_scope, elsewhere })
    }

    fn all(&self) -> impl Iterator<Item = &Found> {
        self.in_scope.iter().chain(&self.elsewhere)
    }

    fn summary(&self) -> String {
        let own = match self.in_scope.len() {
            0 => "no match".to_owned(),
            1 => "1 match".to_owned(),
            count => format!("{count} matches"),
        };
        if self.elsewhere.is_empty() { own } else { format!("{own} in its files, {} in others", self.elsewhere.len()) }
    }
}

/// A lens for each pattern of a contract, which leads to its matches.
pub fn lenses(view: &View<'_>, path: &str, text: &Text, contract: &Contract) -> Result<Vec<CodeLens>, Cancelled> {
    let of_pattern = |pattern: &Spanned<String>| {
        let (matches, place) =
            (Matches::of(view, contract, pattern)?, Location::new(path, text, pattern.span.clone().into()));
        let targets = matches.all().map(|found| found.location.clone()).collect();
        Ok(lens(view, &place, format!("{}: {}", pattern.value, matches.summary()), targets))
    };
    contract.patterns().map(of_pattern).collect()
}

/// The matches of the pattern at a byte of a contract file.
pub fn references(view: &View<'_>, path: &str, offset: usize) -> Result<Vec<lsp::Location>, Cancelled> {
    let Some(text) = view.change.new_text(path) else { return Ok(Vec::new()) };
    let contracts = uphold_contract::parse(path, text.as_str()).contracts;
    let Some((contract, pattern)) = pattern_at(&contracts, offset) else {
        return Ok(super::named::definitions(view, path, offset));
    };
    Ok(Matches::of(view, contract, pattern)?.all().map(|found| view.places.location(&found.location)).collect())
}

pub fn hover(view: &View<'_>, path: &str, offset: usize) -> Result<Option<Hover>, Cancelled> {
    let Some(text) = view.change.new_text(path) else { return Ok(None) };
    let file = uphold_contract::parse(path, text.as_str());
    let mut clauses = file.contracts.iter().flat_map(|contract| &contract.clauses);
    let mut terms = file.migrations.iter().flat_map(|migration| &migration.terms);
    let (span, value) = if let Some((contract, pattern)) = pattern_at(&file.contracts, offset) {
        (pattern.span.clone(), listing(view, &Matches::of(view, contract, pattern)?))
    } else if let Some(clause) = clauses.find(|clause| clause.span.contains(&offset)) {
        (clause.span.clone(), clause.meaning().to_owned())
    } else if let Some(term) = terms.find(|term| term.span.contains(&offset)) {
        (term.span.clone(), term.meaning().to_owned())
    } else {
        let line = text.line_span(text.line_of(offset as u32));
        let start = line.end as usize - text.slice(line).trim_start().len();
        let explained = keyword_meaning(text.slice(line).trim_start());
        let Some((keywords, meaning)) = explained.filter(|(it, _)| (start..start + it.len()).contains(&offset)) else {
            return Ok(None);
        };
        (start..start + keywords.len(), meaning.to_owned())
    };
    Ok(Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(view.places.range(&Location::new(path, &text, span.into()))),
    }))
}

fn pattern_at(contracts: &[Contract], offset: usize) -> Option<(&Contract, &Spanned<String>)> {
    let mut patterns = contracts.iter().flat_map(|contract| contract.patterns().map(move |it| (contract, it)));
    patterns.find(|(_, pattern)| (pattern.span.start - 1..=pattern.span.end).contains(&offset))
}

fn listing(view: &View<'_>, matches: &Matches) -> String {
    let row = |Found { location: Location { path, line, .. }, text }: &Found| {
        let code = String::from_iter(text.lines().next().unwrap_or_default().chars().take(80));
        format!("\n- [{}:{line}](<{}#L{line}>) {}", escaped(path), view.places.uri(path), escaped(&code))
    };
    let more = matches.all().count().saturating_sub(MOST_LISTED);
    let rest = if more > 0 { format!("\n- and {more} more") } else { String::new() };
    format!("**{}**\n{}{rest}", matches.summary(), String::from_iter(matches.all().take(MOST_LISTED).map(row)))
}
