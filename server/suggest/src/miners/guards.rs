//! Calls that run only behind a check, in a transaction or under a lock.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use uphold_db::{NodePtr, NodeRef, parallel};
use uphold_semantic::View;
use uphold_semantic::names::Callee;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::words::words;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};
use uphold_syntax::languages::{folder_of, is_within};

use super::grouped;
use crate::draft::{Claim, Draft, Site};
use crate::precautions::{self, Manner, Precaution};
use crate::survey::{Survey, common_folder};
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 10;
const MOST_ALTERNATIVES: usize = 3;

/// A guard with fewer uses than this shares a contract with others of its kind, such as all the `validate…` ones.
const FEWEST_USES_ALONE: usize = 6;

/// A call that is worth guarding, and one precaution that it has.
pub struct Guarded {
    pub subject: String,
    pub writes: bool,
    pub call: NodePtr,
    pub site: Site,
    pub precaution: Precaution,
}

pub fn guarded_calls<'a>(view: &View<'a>, code: NodeRef<'a>) -> Vec<Guarded> {
    let mut found = Vec::new();
    precautions::visit(view, code, &mut |call, precautions| {
        let Some((subject, writes)) = effect(view, call) else { return };
        for precaution in precautions.iter().filter(|each| each.bears_on(call, writes)) {
            let (subject, precaution) = (subject.clone(), precaution.clone());
            found.push(Guarded { subject, writes, call: call.ptr(), site: Site::of(call), precaution });
        }
    });
    found
}

/// The pattern for a call that writes or reads lasting data, and whether it writes.
pub fn effect<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(String, bool)> {
    let callee = call::callee(code.node);
    let (name, dotted) = (ast::last_name(callee)?, call::dotted(callee));
    if call::meaning(code.node).is_some() || code.parent()?.is(Kind::Decorator) || names::worth_of(&dotted).is_some() {
        return None;
    }
    let writes = names::writes(name);
    if !writes && !names::reads(name) && !names::is_store(&dotted) {
        return None;
    }
    let home = if let Callee::Function(function) = view.callee(code) { Some(function.path) } else { None };
    let is_lasting = match home {
        Some(path) => writes || (names::is_store(path) && path != code.path),
        // The language's own `delete` works in memory.
        None if callee.is(Kind::Name) && words(name).count() == 1 => false,
        None => writes && (!names::is_collection_verb(name) || names::is_store(&dotted)),
    };
    let subject = spelling::subject(view, code).filter(|_| is_lasting)?;
    let is_vague = subject.starts_with("$_") && words(name).count() == 1;
    (!is_vague).then_some((subject, writes))
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let mut found = if names::is_screen(module.path) { Vec::new() } else { guarded_calls(view, module) };
        found.retain(|each| !survey.is_mounted(each.call));
        found
    });
    let by_guard = grouped(found.iter().map(|each| (&each.precaution.pattern, each)));
    let pools = grouped(by_guard.into_iter().flat_map(|(guard, uses)| {
        let is_alone = uses.len() >= FEWEST_USES_ALONE;
        uses.into_iter().map(move |each| {
            let kind = if is_alone { guard.clone() } else { first_word(guard) };
            ((each.precaution.worth.purpose, kind, each.precaution.manner), each)
        })
    }));
    parallel::map(&Vec::from_iter(pools.into_values()), |uses| drafts(survey, uses)).concat()
}

fn first_word(guard: &str) -> String {
    words(spelling::last_word(guard)).next().unwrap_or_default().to_lowercase()
}

/// The drafts for some guards: for the whole repository, and for the parts of it that use them where that says more.
fn drafts(survey: &Survey<'_>, uses: &[&Guarded]) -> Vec<Draft> {
    let subjects: Vec<(Vec<&Guarded>, Vec<Site>)> = grouped(uses.iter().map(|each| (&each.subject, *each)))
        .into_iter()
        .map(|(subject, own)| (own, survey.matches(subject)))
        .collect();
    let draft = |folder: &str| {
        let mut claims: Vec<_> = subjects.iter().filter_map(|(own, all)| claim(own, all, folder)).collect();
        claims.sort_by_key(|(guarded, claim)| Reverse((guarded[0].writes, claim.sites.len())));
        claims.truncate(MOST_CLAUSES);
        let writes = claims.first()?.0[0].writes;
        let guards: Vec<&Precaution> =
            claims.iter().flat_map(|(guarded, _)| guarded).map(|each| &each.precaution).collect();
        let mut draft = heading(&guards);
        draft.weight *= if writes { 1.0 } else { 0.9 } * if folder.is_empty() { 1.0 } else { 0.97 };
        Some(Draft {
            scope: survey.scope([folder]),
            claims: claims.into_iter().map(|(_, claim)| claim).collect(),
            ..draft
        })
    };
    let paths = || uses.iter().map(|each| each.site.path());
    let by_folder = grouped(paths().map(|path| (folder_of(path), ())));
    let busiest = by_folder.into_iter().max_by_key(|(_, own)| own.len()).filter(|(_, own)| own.len() >= 3);
    let folders = ["", common_folder(paths())].into_iter().chain(busiest.map(|(folder, _)| folder));
    let mut drafts: Vec<Draft> = Vec::new();
    for narrower in folders.filter_map(draft) {
        if drafts.iter().all(|wider| !narrower.sites().is_subset(&wider.sites())) {
            drafts.push(narrower);
        }
    }
    drafts
}

/// The clause for one subject in a folder, with one use of each of the fewest guards that cover its sites.
fn claim<'g>(uses: &[&'g Guarded], all: &[Site], folder: &str) -> Option<(Vec<&'g Guarded>, Claim)> {
    let sites: Vec<Site> = all.iter().filter(|site| is_within(site.path(), folder)).cloned().collect();
    let (mut bare, mut chosen): (Vec<&Site>, Vec<&Guarded>) = (sites.iter().collect(), Vec::new());
    for _ in 0..MOST_ALTERNATIVES {
        let useful = uses.iter().filter(|each| bare.contains(&&each.site));
        let by_guard = grouped(useful.map(|each| (&each.precaution.pattern, *each)));
        let Some(best) = by_guard.into_values().min_by_key(|own| Reverse(own.len())) else { break };
        bare.retain(|site| best.iter().all(|each| each.site != **site));
        chosen.push(best[0]);
    }
    // A few may be in helpers whose callers are guarded, which the engine will tell.
    let first = chosen.first().filter(|_| bare.len() * 3 <= sites.len())?;
    let guards: BTreeSet<&str> = chosen.iter().map(|each| each.precaution.pattern.as_str()).collect();
    let wordings = first.precaution.manner.wordings(&first.subject, &spelling::any_of(guards));
    Some((chosen, Claim { wordings, sites }))
}

fn heading(guards: &[&Precaution]) -> Draft {
    let Precaution { pattern, manner, worth, .. } = guards[0];
    let is_one = guards.iter().all(|other| other.pattern == *pattern);
    let word = if is_one { spelling::last_word(pattern).to_owned() } else { format!("{} checks", first_word(pattern)) };
    let guard = if is_one { spelling::title(pattern) } else { "its own check" };
    let why = match worth.purpose {
        Purpose::Authorisation | Purpose::Authentication => {
            format!("Each of these runs only once {guard} has let it.")
        }
        Purpose::Signature => format!("Input is acted on only once {guard} has shown that it is genuine."),
        Purpose::Idempotency => format!("A retry would do each of these twice without {guard}."),
        Purpose::Audit => format!("Each of these is recorded before it happens, by {guard}."),
        Purpose::Transaction => "These writes must succeed or fail together with the others around them.".to_owned(),
        Purpose::Lock => "These would race without the lock.".to_owned(),
        Purpose::RateLimit => format!("Each of these could run without limit but for {guard}."),
        _ => format!("Input is written only once {guard} has accepted it."),
    };
    let (habit, id) = match manner {
        Manner::Inside if is_one => (Habit::Region, format!("inside {guard}")),
        Manner::Inside => (Habit::Region, format!("inside {}", first_word(pattern))),
        _ => (Habit::Guard, format!("guarded by {word}")),
    };
    let weight = guards.iter().map(|each| each.worth.weight).sum::<f64>() / guards.len() as f64 * 0.9;
    Draft { topic: word, ..Draft::new(habit, &id, why, weight) }
}
