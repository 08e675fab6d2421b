//! A contract in the making, with the code that it rests on.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use uphold_contract::quoted;
use uphold_db::{NodePtr, NodeRef};
use uphold_engine::report::Location;
use uphold_syntax::ast::function;
use uphold_syntax::languages::is_within;
use uphold_syntax::{Kind, Node};

use crate::{Habit, Suggestion, names};

#[derive(Debug, Clone)]
pub struct Draft {
    pub habit: Habit,
    pub id: String,
    pub why: String,
    /// What it is about. Of drafts with one topic that rest on the same code, only the best is given.
    pub topic: String,
    /// How much it would matter if it broke, from 0 to 1.
    pub weight: f64,
    pub scope: DraftScope,
    pub claims: Vec<Claim>,
    /// What the sites are, in the plural.
    pub noun: &'static str,
    /// What the evidence says after counting them.
    pub remark: String,
    /// Siblings that break the habit, and that the scope leaves out.
    pub exceptions: Vec<Site>,
}

#[derive(Debug, Clone, Default)]
pub struct DraftScope {
    pub within: Vec<String>,
    pub except: Vec<String>,
    /// What follows `on`.
    pub on: Vec<String>,
    pub except_on: Vec<String>,
    /// What follows `on route` and `except on route`.
    pub routes: Vec<String>,
    pub except_routes: Vec<String>,
    /// `on` lists the sites by name.
    pub names_sites: bool,
}

/// One clause.
#[derive(Debug, Clone)]
pub struct Claim {
    /// Ways to say it, strongest first. The first that holds is taken.
    pub wordings: Vec<String>,
    pub sites: Vec<Site>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site {
    pub location: Location,
    lines: RangeInclusive<u32>,
    /// Of a function or class that an `on` line can name.
    pub name: Option<String>,
    /// The same, with its class for a method. Not for one with no body, whose implementations that would select too.
    /// For a handler that has no name, its route in quotes.
    pub label: Option<String>,
    pub function: Option<NodePtr>,
}

impl Site {
    pub fn of(code: NodeRef<'_>) -> Site {
        let whole = code.location();
        let lines = whole.line..=whole.end_line;
        let name = match code.kind() {
            Kind::Function => function::name(code.node),
            Kind::Class => Some(code.text()),
            _ => return Site { location: whole, lines, name: None, label: None, function: None },
        };
        let location = Location::new(code.path, code.node.file().text(), function::name_span(code.node));
        let lines = location.line.min(whole.line)..=whole.end_line;
        let name = name.filter(|name| names::is_plain(name) && *name != "default");
        let function = (code.is(Kind::Function) && function::body(code.node).is_some()).then(|| code.ptr());
        let class =
            function.and_then(|_| function::class_of(code.node)).map(Node::text).filter(|it| names::is_plain(it));
        let label = name.map(|name| class.map_or(name.to_owned(), |class| format!("{class}.{name}")));
        Site { location, lines, name: name.map(str::to_owned), label, function }
    }

    pub fn labelled(self, label: Option<String>) -> Site {
        Site { label, ..self }
    }

    pub fn file(path: &str) -> Site {
        Site { location: Location::file(path), lines: 1..=u32::MAX, name: None, label: None, function: None }
    }

    pub fn path(&self) -> &str {
        &self.location.path
    }

    pub fn holds(&self, place: &Location) -> bool {
        self.location.path == place.path && self.lines.contains(&place.line)
    }
}

impl Claim {
    pub fn new(wording: String, sites: Vec<Site>) -> Claim {
        Claim { wordings: vec![wording], sites }
    }
}

impl Draft {
    /// A draft whose sites are calls, with no scope and no clause yet.
    pub fn new(habit: Habit, id: &str, why: String, weight: f64) -> Draft {
        let id = names::kebab(id);
        Draft {
            habit,
            topic: id.clone(),
            id,
            why,
            weight,
            scope: DraftScope::default(),
            claims: Vec::new(),
            noun: "calls",
            remark: String::new(),
            exceptions: Vec::new(),
        }
    }

    pub fn sites(&self) -> BTreeSet<&Location> {
        self.claims.iter().flat_map(|claim| &claim.sites).map(|site| &site.location).collect()
    }

    /// Whether its scope is a list of the functions that keep its clauses, from which any may be left out.
    pub fn is_a_listing(&self) -> bool {
        self.scope.names_sites && !matches!(self.habit, Habit::Fields | Habit::Function)
    }

    /// Whether breaking it would do harm, and not only be untidy.
    pub fn is_feared(&self) -> bool {
        !matches!(self.habit, Habit::Layer | Habit::Confinement)
    }

    pub fn rests_on(&self, file_or_folder: &str) -> bool {
        self.sites().iter().any(|site| is_within(&site.path, file_or_folder))
    }

    pub fn score(&self) -> f64 {
        let (kept, broken) = (self.sites().len() as f64, self.exceptions.len() as f64);
        self.weight * kept / (kept + 1.0) * (kept / (kept + broken).max(1.0)).sqrt()
    }

    /// Leaves out the siblings that break the habit. `None` if too many do for it to be one.
    pub fn excusing(mut self, is_breaking: impl Fn(&Site) -> bool) -> Option<Draft> {
        const MOST_EXCEPTIONS: usize = 8;
        let [claim] = &mut self.claims[..] else { return None };
        let breaking: Vec<Site> = claim.sites.extract_if(.., |site| is_breaking(site)).collect();
        for site in &breaking {
            let is_ambiguous = claim.sites.iter().any(|other| other.name == site.name);
            let is_whole_file = claim.sites.iter().all(|other| other.path() != site.path());
            match site.name.clone().filter(|_| !is_ambiguous) {
                Some(name) if !is_whole_file => self.scope.except_on.push(name),
                _ => self.scope.except.push(site.path().to_owned()),
            }
        }
        claim.sites.retain(|site| !self.scope.except.iter().any(|path| path == site.path()));
        self.exceptions.extend(breaking);
        let (kept, broken) = (claim.sites.len(), self.exceptions.len());
        (kept >= 2 && broken * 3 <= kept && broken <= MOST_EXCEPTIONS.max(kept / 10)).then_some(self)
    }

    /// The block, with these clauses.
    pub fn text<'c>(&self, id: &str, clauses: impl IntoIterator<Item = &'c String>) -> String {
        let DraftScope { within, except, on, except_on, routes, except_routes, .. } = &self.scope;
        let globs = |globs: &[String]| globs.iter().map(|glob| quoted(glob)).collect::<Vec<_>>();
        let mut text = format!("contract {id} {{\n  why {}\n", quoted(&self.why));
        text.extend([list("in", &globs(within)), list("except", &globs(except))]);
        let (handlers, on): (Vec<String>, Vec<String>) = on.iter().cloned().partition(|it| it.starts_with('"'));
        text.extend([list("on", &on), list("except on", except_on)]);
        text.extend([list("on route", &[&routes[..], &handlers[..]].concat()), list("except on route", except_routes)]);
        text.extend(clauses.into_iter().map(|clause| format!("  {clause}\n")));
        text + "}\n"
    }

    pub fn publish(self, id: String) -> Suggestion {
        let clauses = Vec::from_iter(self.claims.iter().map(|claim| claim.wordings[0].clone()));
        let text = self.text(&id, &if self.is_a_listing() { joined(clauses) } else { clauses });
        let sites: Vec<Location> = self.sites().into_iter().cloned().collect();
        let total = sites.len() + self.exceptions.len();
        let noun = if total == 1 { self.noun.strip_suffix(['s']).unwrap_or(self.noun) } else { self.noun };
        let is_a_tally = matches!(self.habit, Habit::Step | Habit::Scoping | Habit::Interface | Habit::OpenPaths);
        let count = match self.scope.names_sites || is_a_tally {
            true => total.to_string(),
            false => format!("{} of {total}", sites.len()),
        };
        Suggestion {
            id,
            kind: self.habit,
            contract: uphold_contract::format(&text).unwrap_or(text),
            evidence: format!("{count} {noun} {}", self.remark).trim_end().to_owned(),
            score: (self.score().min(1.0) * 100.0).round() / 100.0,
            why: self.why,
            sites,
            exceptions: self.exceptions.into_iter().map(|site| site.location).collect(),
        }
    }
}

/// Makes one clause of those that allow different calls under the same condition, while that stays short.
fn joined(clauses: Vec<String>) -> Vec<String> {
    const WIDTH: usize = 140;
    let mut joined: Vec<String> = Vec::new();
    for clause in clauses {
        let parts = clause.strip_prefix("allow ").and_then(|rest| rest.split_once("` only "));
        let with_it = |earlier: &String| {
            let (subjects, condition) = parts.filter(|(subjects, _)| earlier.len() + subjects.len() < WIDTH)?;
            let start = earlier.strip_suffix(&format!(" only {condition}"))?;
            Some(format!("{start} or {subjects}` only {condition}"))
        };
        match joined.iter().enumerate().find_map(|(index, earlier)| Some((index, with_it(earlier)?))) {
            Some((index, longer)) => joined[index] = longer,
            None => joined.push(clause),
        }
    }
    joined
}

/// A line of entries, each once, broken after a comma where it grows long.
fn list(keyword: &str, entries: &[String]) -> String {
    const WIDTH: usize = 90;
    let (mut rows, mut seen) = (Vec::<String>::new(), BTreeSet::new());
    for entry in entries.iter().filter(|entry| seen.insert(*entry)) {
        match rows.last_mut().filter(|row| row.len() + entry.len() < WIDTH) {
            Some(row) => row.extend([", ", entry]),
            None => rows.push(entry.clone()),
        }
    }
    if rows.is_empty() { String::new() } else { format!("  {keyword} {}\n", rows.join(",\n")) }
}
