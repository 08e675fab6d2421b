//! What a contract, a migration or a built-in rule means, for `uphold explain` and for any other front end.

use anyhow::{Result, bail};
use uphold_contract::{Contract, Glob, Migration, Spanned, is_contract_file, quoted};
use uphold_engine::{RepoPath, Text};
use uphold_review::Check;
use uphold_workspace::{BaselineChoice, Error, Repository};

use crate::output::escape;
use crate::rules::{self, RuleDoc};
use crate::terminal::{BOLD, count, wrap};

enum Block {
    Contract(Contract),
    Migration(Migration),
}

struct Declared {
    id: String,
    block: Block,
    path: RepoPath,
    line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Person,
    /// It is never told how to waive a finding or have one approved.
    Agent,
}

/// A built-in rule is explained even where there is no repository to read.
pub fn pages(repository: Result<Repository>, rule: &str, reader: Reader) -> Result<String> {
    let built_in = rules::find(rule);
    let declared = match repository.and_then(|repository| declared_contracts(&repository)) {
        Err(_) if built_in.is_some() => Vec::new(),
        declared => declared?,
    };
    let named = declared.iter().filter(|each| each.id == rule);
    let pages: Vec<String> = named.map(declared_page).chain(built_in.map(|doc| rule_page(doc, reader))).collect();
    if pages.is_empty() {
        let ids = declared.iter().map(|each| each.id.as_str());
        let names: Vec<&str> = ids.chain(rules::all().map(|doc| doc.name)).collect();
        let help = match uphold_contract::closest(rule, names.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("the rules here are {}", names.join(", ")),
        };
        bail!("no contract or rule is called `{rule}`\nhelp: {help}");
    }
    Ok(pages.join("\n"))
}

/// Those of the work tree, and those that only the baseline has, which stay in force until that is approved.
fn declared_contracts(repository: &Repository) -> Result<Vec<Declared>> {
    let baseline = repository.baseline(&BaselineChoice::Head)?.map(|baseline| baseline.snapshot);
    let work_tree = match repository.work_tree(baseline.as_ref()) {
        Err(Error::Bare) => None,
        work_tree => Some(work_tree?),
    };
    let mut declared: Vec<Declared> = Vec::new();
    for snapshot in work_tree.iter().chain(&baseline) {
        let known = declared.len();
        for (path, _) in snapshot.files().filter(|(path, _)| is_contract_file(path)) {
            let Some(text) = snapshot.read(path).ok().and_then(|bytes| Text::decode(&bytes)) else { continue };
            let parsed = uphold_contract::parse(path, text.as_str());
            let contracts = parsed.contracts.into_iter().map(|it| (it.id.clone(), Block::Contract(it)));
            let migrations = parsed.migrations.into_iter().map(|it| (it.id.clone(), Block::Migration(it)));
            for (Spanned { value: id, span }, block) in contracts.chain(migrations) {
                if declared[..known].iter().all(|each| each.id != id) {
                    declared.push(Declared { id, block, path: path.clone(), line: text.line_of(span.start as u32) });
                }
            }
        }
    }
    Ok(declared)
}

fn rule_page(doc: &RuleDoc, reader: Reader) -> String {
    let remedy = match reader {
        Reader::Person => doc.remedy,
        Reader::Agent => "Each finding says what to restore or mend. If you think that one is wrong, tell your user.",
    };
    let example: String = doc.example.lines().map(|line| format!("  {line}\n")).collect();
    let sections = [
        (doc.name, wrap(doc.what, 2)),
        ("Why", wrap(doc.why, 2)),
        ("Example", example),
        ("What it cannot see", Check::named(doc.name).map(|check| wrap(check.cannot_see, 2)).unwrap_or_default()),
        ("What to do", wrap(remedy, 2)),
    ];
    page(&sections)
}

fn declared_page(Declared { block, path, line, .. }: &Declared) -> String {
    match block {
        Block::Contract(contract) => contract_page(contract, path, *line),
        Block::Migration(migration) => migration_page(migration, path, *line),
    }
}

fn migration_page(migration: &Migration, path: &str, line: u32) -> String {
    let id = escape::line(&migration.id);
    let uses =
        format!("`uphold check` lets nothing retired grow, and `uphold audit {id}` demands that it is finished.");
    let about = row(&format!("A migration, at {path}:{line}")) + &wrap(&uses, 2);
    let why = migration.why.iter().map(|why| wrap(&escape::visible(why), 2)).collect();
    let mut scope =
        row(&format!("from {}", migration.from.as_ref().map_or("the baseline".to_owned(), |it| quoted(it))));
    for (keyword, globs) in [("in", &migration.within), ("except", &migration.except)] {
        scope.extend(globs.iter().map(|glob| row(&format!("{keyword} {}", quoted(glob.as_str())))));
    }
    let terms = migration.terms.iter().map(|term| row(&term.to_string()) + &wrap(term.meaning(), 6));
    page(&[(&id, about), ("Why", why), ("Scope", scope), ("Clauses", terms.collect())])
}

fn contract_page(contract: &Contract, path: &str, line: u32) -> String {
    let mut about = row(&format!("A contract of severity {}, at {path}:{line}", contract.severity));
    if let invalid @ 1.. = contract.invalid_lines.len() {
        about += &row(&format!("It has {} that `uphold check` reports as invalid.", count(invalid, "line")));
    }
    let why = contract.why.iter().flat_map(|why| why.lines()).map(|line| wrap(&escape::visible(line), 2)).collect();
    let clauses = contract.clauses.iter().map(|clause| row(&clause.to_string()) + &wrap(clause.meaning(), 6));
    let id = escape::line(&contract.id);
    page(&[(&id, about), ("Why", why), ("Scope", scope(contract)), ("Clauses", clauses.collect())])
}

fn scope(Contract { scope, .. }: &Contract) -> String {
    let globs = |globs: &[Spanned<Glob>]| globs.iter().map(|glob| quoted(glob.as_str())).collect::<Vec<_>>().join(", ");
    let mut rows = vec![match &scope.within[..] {
        [] => "in the whole repository; clauses about code pass over tests".to_owned(),
        within => format!("in {}", globs(within)),
    }];
    rows.extend((!scope.except.is_empty()).then(|| format!("except {}", globs(&scope.except))));
    rows.extend(scope.on.iter().map(|selector| format!("on {}", selector.value)));
    rows.extend(scope.except_on.iter().map(|name| format!("except on {}", name.value)));
    rows.extend(scope.except_routes.iter().map(|route| format!("except on route {}", quoted(&route.to_string()))));
    rows.extend(scope.fails.iter().map(|pattern| format!("fails `{}`", pattern.value)));
    rows.iter().map(|text| row(text)).collect()
}

fn row(text: &str) -> String {
    format!("  {}\n", escape::line(text))
}

fn page(sections: &[(&str, String)]) -> String {
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    sections.map(|(heading, body)| format!("{BOLD}{heading}{BOLD:#}\n{body}")).collect::<Vec<_>>().join("\n")
}
