//! Calls that always follow others: a release after an acquisition, and a record after a write.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::purpose::Purpose;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::languages::is_within;
use uphold_syntax::{Kind, Node};

use super::{calls, grouped, guards};
use crate::draft::{Claim, Draft, Site};
use crate::names::{List, WORDS};
use crate::precautions::unconditional_calls;
use crate::survey::{Survey, common_folder};
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Finish,
    Unlock,
    Close,
    Record,
    Invalidate,
}

pub struct Sequel {
    pub trigger: String,
    pub duty: Duty,
    /// Any one of these does the duty.
    pub patterns: BTreeSet<String>,
    pub site: Site,
}

pub fn wording(patterns: &BTreeSet<String>, trigger: &str) -> String {
    format!("require {} after `{trigger}`", spelling::any_of(patterns))
}

/// What follows a call in its function.
pub fn of<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<Sequel> {
    let (duty, followers) = releases(code).or_else(|| records(view, code))?;
    let patterns: BTreeSet<String> = followers.into_iter().filter_map(|node| spelling::call(code.at(node))).collect();
    let trigger = spelling::subject(view, code).filter(|_| !patterns.is_empty())?;
    Some(Sequel { trigger, duty, patterns, site: Site::of(code) })
}

/// The later calls that let go of what this one took: its result, or else its receiver.
fn releases(code: NodeRef<'_>) -> Option<(Duty, Vec<Node<'_>>)> {
    let name = ast::last_name(call::callee(code.node))?;
    let statement = ast::statement_of(code.node);
    let result = assignment(statement).filter(|(_, value)| ast::peel(*value) == code.node);
    let held = match result {
        Some((target, _)) if target.is(Kind::List) => ast::List::of(target).elements().next()?,
        Some((target, _)) => target,
        None => call::receiver(code.node).filter(|_| WORDS.acquisitions.starts(name))?,
    };
    let later = function::enclosing(code.node)?.descendants().skip_while(|node| node.id() < code.end());
    let on_it = later.filter(|node| {
        node.is(Kind::Call) && call::receiver(*node).is_some_and(|object| object.source() == held.source())
    });
    let duties = on_it.filter_map(|node| {
        let name = ast::last_name(call::callee(node))?;
        let lists =
            [(Duty::Finish, &WORDS.transaction_ends), (Duty::Unlock, &WORDS.unlocks), (Duty::Close, &WORDS.closes)];
        lists.into_iter().find(|(_, list)| list.has(name)).map(|(duty, _)| (duty, node))
    });
    grouped(duties).pop_first()
}

/// The call after a write that audits it, or that clears a cache of what it changed.
fn records<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(Duty, Vec<Node<'a>>)> {
    ast::last_name(call::callee(code.node)).filter(|name| names::writes(name))?;
    let statement = ast::statement_of(code.node);
    let later = statement.parent()?.children().skip_while(|each| *each != statement).skip(1);
    let found = later.flat_map(unconditional_calls).find_map(|node| {
        let dotted = call::dotted(call::callee(node));
        let has = |list: &List| list.occurs_in(&dotted);
        let audits = names::worth_of(&dotted).is_some_and(|worth| worth.purpose == Purpose::Audit)
            || (has(&WORDS.ledgers) && has(&WORDS.ledger_verbs));
        let invalidates = names::evicts(&dotted) || has(&WORDS.revalidations);
        (audits || invalidates).then(|| (if audits { Duty::Record } else { Duty::Invalidate }, vec![node]))
    });
    found.filter(|_| guards::effect(view, code).is_some())
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let sequels = calls(module).filter_map(|call| of(view, call));
        sequels.filter(|it| it.duty.heading().is_some()).collect()
    });
    let mut claims = Vec::new();
    for ((duty, trigger), own) in grouped(found.iter().map(|each| ((each.duty, &each.trigger), each))) {
        let patterns: BTreeSet<String> = own.iter().flat_map(|each| &each.patterns).cloned().collect();
        let all = survey.matches(trigger);
        let claim = |folder| {
            let sites: Vec<Site> = all.iter().filter(|site| is_within(site.path(), folder)).cloned().collect();
            (own.len() * 3 >= sites.len() * 2).then(|| ((duty, folder), Claim::new(wording(&patterns, trigger), sites)))
        };
        claims.extend(
            claim("")
                .or_else(|| claim(common_folder(own.iter().map(|each| each.site.path()))).filter(|_| own.len() >= 3)),
        );
    }
    let draft = |((duty, folder), mut claims): ((Duty, &str), Vec<Claim>)| {
        claims.sort_by_key(|claim| std::cmp::Reverse(claim.sites.len()));
        claims.truncate(MOST_CLAUSES);
        let (id, why, weight) = duty.heading()?;
        let weight = weight * if folder.is_empty() { 1.0 } else { 0.9 };
        Some(Draft { scope: survey.scope([folder]), claims, ..Draft::new(Habit::Sequel, id, why.to_owned(), weight) })
    };
    grouped(claims).into_iter().filter_map(draft).filter(|draft| draft.sites().len() >= 2).collect()
}

impl Duty {
    /// The id, the reason and the weight of a contract. What a linter sees to is kept only by *Protect*.
    fn heading(self) -> Option<(&'static str, &'static str, f64)> {
        Some(match self {
            Duty::Finish => ("finish transactions", "A transaction that is left open keeps its locks.", 0.85),
            Duty::Record => ("record writes", "Each of these writes must leave a record.", 0.85),
            Duty::Invalidate => ("invalidate after writes", "Readers would go on seeing the old data.", 0.8),
            Duty::Unlock | Duty::Close => return None,
        })
    }
}
