//! Has the engine evaluate drafts, and keeps what holds.

use std::collections::BTreeSet;

use uphold_db::interruption::{self, Reasons};
use uphold_engine::report::{Location, Status};
use uphold_engine::{Contracts, Finding, Language, Options};
use uphold_syntax::ast::function;
use uphold_syntax::languages::file_name;

use crate::draft::{Claim, Draft, Site};
use crate::survey::{Survey, can_be_written};
use crate::{Habit, names};

pub const FILE: &str = "uphold-suggestions-on-trial.contract";

/// A draft that fails is narrowed and tried again, up to this many times in all.
const ROUNDS: usize = 3;
const MOST_UNREAD_FILES: usize = 3;

/// What the engine made of a claim.
#[derive(Default)]
struct Ruling {
    /// The first of its wordings that holds.
    wording: Option<String>,
    /// Against the last wording that was tried.
    findings: Vec<Finding>,
}

/// A draft on trial, and those of its wordings that have held. They still do in a narrower scope.
struct Pending {
    draft: Draft,
    held: BTreeSet<String>,
}

/// The drafts that hold, each with only the claims that do, in one wording.
pub fn holding(survey: &Survey<'_>, mut drafts: Vec<Draft>) -> Vec<Draft> {
    // These are compared with the baseline, so there is nothing that one state could break.
    let compared = Vec::from_iter(drafts.extract_if(.., |it| matches!(it.habit, Habit::Interface | Habit::OpenPaths)));
    if !survey.is_small() {
        drafts.iter_mut().filter(|it| it.is_a_listing()).for_each(|draft| leave_out_deep(survey, draft));
    }
    let mut held = sifted(survey, drafts, Depth::Resolved);
    if survey.is_small() {
        held = sifted(survey, held, Depth::Guessed);
    }
    [compared, held].concat()
}

/// Takes those functions off a listing that run so much code that each check of them would be slow.
fn leave_out_deep(survey: &Survey<'_>, draft: &mut Draft) {
    const MOST_HELPERS: usize = 400;
    let view = survey.program.view();
    let is_cheap = |site: &Site| view.reachable(site.function).nth(MOST_HELPERS).is_none();
    if draft.habit != Habit::Siblings {
        draft.claims.iter_mut().for_each(|claim| claim.sites.retain(is_cheap));
        draft.keep_listed();
    }
}

/// Which calls a trial follows.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Resolved,
    /// Also those on objects of unknown class, which takes a search of the repository for each clause.
    Guessed,
}

fn sifted(survey: &Survey<'_>, drafts: Vec<Draft>, depth: Depth) -> Vec<Draft> {
    let mut pending = Vec::from_iter(drafts.into_iter().map(|draft| Pending { draft, held: BTreeSet::new() }));
    let mut held = Vec::new();
    for round in 1..=ROUNDS {
        let mut rulings = try_claims(survey, &pending, depth).into_iter();
        for Pending { mut draft, held: mut wordings } in std::mem::take(&mut pending) {
            let mut failures = Vec::new();
            for (claim, ruling) in draft.claims.iter_mut().zip(rulings.by_ref()) {
                match ruling.wording {
                    Some(wording) => {
                        claim.wordings = vec![wording.clone()];
                        wordings.insert(wording);
                    }
                    None => failures.push((claim.clone(), ruling.findings)),
                }
            }
            let holds = |claim: &Claim| claim.wordings.first().is_some_and(|it| wordings.contains(it));
            let may_retry = round < ROUNDS && !failures.is_empty();
            if may_retry && draft.is_a_listing() {
                failures.iter().for_each(|(claim, findings)| leave_out(survey, &mut draft, claim, findings));
                draft.keep_listed();
                pending.push(Pending { draft, held: wordings });
            } else if draft.claims.iter().any(holds) {
                draft.claims.retain(holds);
                if draft.is_a_listing() {
                    draft.keep_listed();
                }
                held.push(draft);
            } else if may_retry {
                let findings = Vec::from_iter(failures.into_iter().flat_map(|(_, findings)| findings));
                pending.extend(narrowed(draft, &findings).map(|draft| Pending { draft, held: wordings }));
            }
        }
    }
    held
}

/// The ruling on each claim, in order. A weaker wording is tried only where the stronger one failed.
fn try_claims(survey: &Survey<'_>, pending: &[Pending], depth: Depth) -> Vec<Ruling> {
    let claims = Vec::from_iter(pending.iter().flat_map(|it| it.draft.claims.iter().map(move |claim| (it, claim))));
    let known = |(it, claim): &(&Pending, &Claim)| Ruling {
        wording: claim.wordings.first().filter(|wording| it.held.contains(*wording)).cloned(),
        findings: Vec::new(),
    };
    let mut rulings = Vec::from_iter(claims.iter().map(known));
    for strength in 0.. {
        let open = claims.iter().zip(&mut rulings).filter(|(_, ruling)| ruling.wording.is_none());
        let (trials, slots): (Vec<_>, Vec<_>) =
            open.filter_map(|((it, claim), slot)| Some(((&it.draft, claim.wordings.get(strength)?), slot))).unzip();
        if trials.is_empty() {
            break;
        }
        slots.into_iter().zip(evaluate(survey, &trials, depth)).for_each(|(slot, ruling)| *slot = ruling);
    }
    rulings
}

/// Takes the functions that break a claim off a listing, or else the claim, whichever protects fewer.
fn leave_out(survey: &Survey<'_>, draft: &mut Draft, claim: &Claim, findings: &[Finding]) {
    let view = survey.program.view();
    let listed_around = |place: &Location| {
        let module = view.module(survey.program.file(&place.path)?).ok()?;
        let mut units = module.functions().filter(|it| function::is_unit(it.node)).map(Site::of);
        let Site { label, name, .. } = units.find(|site| site.holds(place))?;
        [label, name].into_iter().flatten().find(|it| draft.scope.on.contains(it))
    };
    let culprit = |finding: &Finding| {
        let related = finding.related.iter().map(|it| &it.location);
        let sites = || draft.claims.iter().flat_map(|claim| &claim.sites);
        let around =
            |place: &Location| listed_around(place).or_else(|| sites().find(|site| site.holds(place))?.label.clone());
        std::iter::once(&finding.location).chain(related).find_map(around)
    };
    let culprits: Option<BTreeSet<String>> = findings.iter().map(culprit).collect();
    let keepers = BTreeSet::from_iter(claim.sites.iter().filter_map(|site| site.label.clone()));
    match culprits.filter(|it| !it.is_empty() && it.difference(&keepers).count() < keepers.difference(it).count()) {
        Some(culprits) => draft.scope.on.retain(|label| !culprits.contains(label)),
        None => draft.claims.retain(|other| other.wordings != claim.wordings),
    }
}

/// A draft without the code that stopped it from holding, if it is still worth having.
fn narrowed(mut draft: Draft, findings: &[Finding]) -> Option<Draft> {
    let unreadable =
        findings.iter().map(|finding| &finding.location.path).filter(|path| Language::of_path(path).is_none());
    let extensions = unreadable.filter(|path| *path != FILE).filter_map(|path| file_name(path).rsplit_once('.'));
    let globs: Vec<String> = extensions.map(|(_, extension)| format!("**/*.{extension}")).collect();
    if !globs.is_empty() {
        draft.scope.except.extend(globs);
        return Some(draft);
    }
    // The miners did not read these files, and what they do is no evidence against a habit.
    let paths: BTreeSet<&str> = findings.iter().map(|finding| finding.location.path.as_str()).collect();
    let is_unread = |path: &&str| names::is_peripheral(path) && can_be_written(path);
    if (1..=MOST_UNREAD_FILES).contains(&paths.len()) && paths.iter().all(is_unread) {
        draft.scope.except.extend(paths.into_iter().map(str::to_owned));
        return Some(draft);
    }
    let is_at_a_site = |finding: &Finding| {
        draft.claims.iter().flat_map(|claim| &claim.sites).any(|site| site.holds(&finding.location))
    };
    if draft.habit != Habit::Siblings || findings.is_empty() || !findings.iter().all(is_at_a_site) {
        return None;
    }
    draft.excusing(|site| findings.iter().any(|finding| site.holds(&finding.location)))
}

/// Evaluates each clause as a contract of its own, everywhere, as `check --all` would.
fn evaluate(survey: &Survey<'_>, trials: &[(&Draft, &String)], depth: Depth) -> Vec<Ruling> {
    let (mut text, mut first_lines, mut line) = (String::new(), Vec::new(), 1);
    for (index, (draft, wording)) in trials.iter().enumerate() {
        let block = draft.text(&format!("trial-{index}"), [*wording]);
        first_lines.push(line);
        line += block.lines().count() as u32;
        text.push_str(&block);
    }
    let mut outcomes: Vec<Ruling> = trials.iter().map(|_| Ruling::default()).collect();
    // The repository's own contracts would only take time.
    let mut state = Contracts::stripped(survey.program, None);
    state.set_content(FILE.into(), text.into_bytes().into());
    let (cancel, is_hasty) = (Reasons::current().cancel, depth == Depth::Resolved);
    let options = Options {
        all: true,
        is_hasty,
        needs_near_guards: !survey.is_small(),
        cancel: cancel.as_ref(),
        ..Options::default()
    };
    let Ok(report) = survey.change.without_baseline(&state).check(&options) else { interruption::leave() };
    let index_of = |id: &str| id.strip_prefix("trial-")?.parse::<usize>().ok();
    // With no baseline, each link to a folder looks newly added. A later check says nothing of those.
    let is_at_a_link = |it: &Finding| it.kind == Finding::UNKNOWN && !file_name(&it.location.path).contains('.');
    let (at_links, findings): (Vec<Finding>, Vec<Finding>) = report.findings.into_iter().partition(is_at_a_link);
    let is_excused = |id: &str| at_links.iter().any(|finding| finding.rule == id);
    let held = report.contracts.iter().filter(|it| it.status == Status::Held || is_excused(&it.id));
    for index in held.filter_map(|contract| index_of(&contract.id)).filter(|index| *index < trials.len()) {
        outcomes[index].wording = Some(trials[index].1.clone());
    }
    for finding in findings {
        let index = match finding.location.path == FILE {
            true => first_lines.partition_point(|&first| first <= finding.location.line).checked_sub(1),
            false => index_of(&finding.rule),
        };
        if let Some(outcome) = index.and_then(|index| outcomes.get_mut(index)) {
            outcome.wording = None;
            outcome.findings.push(finding);
        }
    }
    outcomes
}
