//! A guard or a decorator that sibling functions or classes all have.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use uphold_db::{NodePtr, parallel};
use uphold_semantic::purpose::Purpose;
use uphold_syntax::Kind;
use uphold_syntax::languages::is_within;

use super::families::{self, Family};
use super::grouped;
use super::traits::{self, Trait};
use crate::Habit;
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::names::Worth;
use crate::survey::{Survey, common_folder};

/// A list of files that is longer than this is not read by anyone.
const MOST_FILES: usize = 8;

struct Member {
    site: Site,
    is_class: bool,
    traits: Vec<Trait>,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let families = families::find(survey);
    let places: Vec<NodePtr> =
        BTreeSet::from_iter(families.iter().flat_map(|family| &family.members)).into_iter().copied().collect();
    let routes: BTreeSet<&NodePtr> =
        families.iter().filter(|family| family.noun == "routes").flat_map(|family| &family.members).collect();
    let members = parallel::map(&places, |&place| {
        let code = survey.program.view().code(place);
        let mut traits = traits::of(code);
        // What middleware has in common is how it works, and no rule.
        traits.retain(|_| routes.contains(&place) || !survey.is_middleware(place));
        traits.retain(|each| !each.is_parameter_type() || routes.contains(&place));
        Member { site: Site::of(code), is_class: code.is(Kind::Class), traits }
    });
    let by_place: FxHashMap<NodePtr, &Member> = places.iter().copied().zip(&members).collect();
    let of_family = |family: &Family| {
        let members: Vec<&Member> = family.members.iter().map(|place| by_place[place]).collect();
        family_drafts(survey, family, &members)
    };
    let mut drafts = parallel::map(&families, of_family).concat();
    drafts.extend(listed_drafts(survey, &members));
    best_of_each_topic(drafts)
}

/// Many families overlap, and each draft costs a trial.
fn best_of_each_topic(drafts: Vec<Draft>) -> Vec<Draft> {
    const MOST: usize = 3;
    let best = |mut alike: Vec<Draft>| {
        alike.sort_by(|left, right| right.score().total_cmp(&left.score()));
        alike.into_iter().take(MOST)
    };
    grouped(drafts.into_iter().map(|draft| (draft.topic.clone(), draft))).into_values().flat_map(best).collect()
}

fn shared<'m>(members: impl IntoIterator<Item = &'m Member>) -> impl Iterator<Item = (&'m Trait, Vec<&'m Member>)> {
    let held =
        members.into_iter().flat_map(|member| member.traits.iter().map(move |each| (&each.pattern, (each, member))));
    let groups = grouped(held).into_values().filter(|holders| holders.len() >= 2);
    groups.map(|holders| (holders[0].0, holders.into_iter().map(|(_, member)| member).collect()))
}

fn family_drafts(survey: &Survey<'_>, family: &Family, members: &[&Member]) -> Vec<Draft> {
    let view = survey.program.view();
    let mut drafts = Vec::new();
    for (habit, keepers) in shared(members.iter().copied()) {
        let is_the_bond = family.on.iter().any(|selector| selector.contains(&format!("`{}`", habit.pattern)));
        let Some(worth) = habit.worth(&view).filter(|worth| !is_the_bond && suits(habit, *worth)) else { continue };
        let keeps = |site: &Site| keepers.iter().any(|keeper| keeper.site.location == site.location);
        let draft = |places: Vec<&str>| {
            let sites = members.iter().map(|member| &member.site);
            let sites: Vec<Site> =
                sites.filter(|site| places.iter().any(|place| is_within(site.path(), place))).cloned().collect();
            if sites.iter().filter(|site| !keeps(site)).count() * 3 > keepers.len() {
                return None;
            }
            let scope =
                DraftScope { on: family.on.clone(), except_on: family.except_on.clone(), ..survey.scope(places) };
            let mut draft = heading(habit, worth, &family.label, family.noun);
            draft.weight *= family.cohesion * novelty(survey, habit);
            Draft { scope, claims: vec![Claim { wordings: habit.wordings(), sites }], ..draft }
                .excusing(|site| !keeps(site))
        };
        let files = grouped(members.iter().map(|member| (member.site.path(), keeps(&member.site))));
        let is_one_file = files.len() == 1;
        let mut keen: Vec<(usize, &str)> = files
            .into_iter()
            .map(|(path, votes)| (votes.iter().filter(|vote| **vote).count(), votes.len(), path))
            .filter(|(kept, total, _)| kept * 4 >= total * 3)
            .map(|(kept, _, path)| (kept, path))
            .collect();
        keen.sort_by_key(|(kept, _)| std::cmp::Reverse(*kept));
        let by_file = || draft(keen.iter().take(MOST_FILES).map(|(_, path)| *path).collect());
        let by_folder = || draft(vec![common_folder(keepers.iter().map(|keeper| keeper.site.path()))]);
        // New routes are siblings in whichever file they are written.
        let is_of_one_file = is_one_file && family.noun != "routes";
        drafts.extend(if is_of_one_file { by_file() } else { by_folder().or_else(by_file) });
    }
    drafts
}

/// Where no family has a decorator in common, those that have it today can still be named one by one.
fn listed_drafts(survey: &Survey<'_>, members: &[Member]) -> Vec<Draft> {
    let view = survey.program.view();
    let draft = |(habit, keepers): (&Trait, Vec<&Member>)| {
        let worth = habit.is_declared.then(|| habit.worth(&view)).flatten()?;
        let mut draft = heading(habit, worth, "", "functions");
        // Nothing else says that these run in a transaction.
        draft.weight *= if worth.purpose == Purpose::Transaction { 1.4 } else { 0.8 * novelty(survey, habit) };
        let sites = keepers.iter().map(|keeper| keeper.site.clone()).collect();
        draft.claims.push(Claim { wordings: habit.wordings(), sites });
        survey.listing(draft, 1).filter(|it| it.sites().len() >= 2)
    };
    shared(members.iter().filter(|member| !member.is_class)).filter_map(draft).collect()
}

/// A contract about routes says the same of a guard that is middleware, and says it of new routes too.
fn novelty(survey: &Survey<'_>, habit: &Trait) -> f64 {
    let is_a_dependency =
        || habit.is_parameter_type() && !survey.program.view().routes().iter().all(|it| it.before.is_empty());
    let named = survey.program.view().code(habit.named);
    let is_mounted = named.lineage().take(2).any(|it| survey.is_mounted(named.at(it).ptr()));
    if is_mounted || is_a_dependency() { 0.45 } else { 1.0 }
}

/// Other precautions belong to a value or to a call. That each sibling takes one is chance.
fn suits(habit: &Trait, worth: Worth) -> bool {
    match worth.purpose {
        _ if worth.is_access() => true,
        Purpose::Audit | Purpose::Idempotency | Purpose::RateLimit => true,
        _ => habit.is_declared,
    }
}

fn heading(habit: &Trait, worth: Worth, label: &str, noun: &'static str) -> Draft {
    let name = &habit.name;
    let why = match worth.purpose {
        Purpose::Authorisation => {
            format!("Without {name}, these {noun} would serve callers who have no right to them.")
        }
        Purpose::Authentication => format!("Without {name}, these {noun} would be open to anyone."),
        Purpose::Signature => format!("Without {name}, these {noun} would act on forged input."),
        Purpose::Idempotency => format!("Without {name}, a retry would run these {noun} twice."),
        Purpose::Audit => format!("Without {name}, these {noun} would leave no record."),
        Purpose::Transaction => format!("Without {name}, these {noun} would run outside a transaction."),
        Purpose::Lock => format!("Without {name}, these {noun} would race."),
        Purpose::Timeout | Purpose::RateLimit => format!("Without {name}, these {noun} would have no limit."),
        Purpose::Escaping | Purpose::Validation => format!("Without {name}, these {noun} would take unchecked input."),
    };
    let id = if label.is_empty() { format!("keep {name}") } else { format!("{name} on {label}") };
    Draft { topic: name.clone(), noun, ..Draft::new(Habit::Siblings, &id, why, worth.weight) }
}
