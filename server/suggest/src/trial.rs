//! Has the engine evaluate drafts, and keeps what holds.

use std::collections::BTreeSet;
use std::ops::Range;

use uphold_db::interruption::{self, Reasons};
use uphold_engine::report::Status;
use uphold_engine::{Finding, Language, Options, Snapshot};
use uphold_syntax::ast::function;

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

/// The drafts that hold, each with only the claims that do, in one wording.
pub fn holding(survey: &Survey<'_>, mut drafts: Vec<Draft>) -> Vec<Draft> {
    // A schema is compared with the baseline's, so there is nothing that one state could break.
    let mut held = Vec::from_iter(drafts.extract_if(.., |draft| draft.habit == Habit::Interface));
    for round in 1..=ROUNDS {
        let mut outcomes = try_claims(survey, &drafts).into_iter();
        for mut draft in std::mem::take(&mut drafts) {
            let (mut kept, mut findings) = (Vec::new(), Vec::new());
            for (claim, outcome) in draft.claims.iter().zip(outcomes.by_ref()) {
                kept.extend(outcome.wording.map(|wording| Claim::new(wording, claim.sites.clone())));
                findings.extend(outcome.findings);
            }
            let may_retry = kept.len() < draft.claims.len() && round < ROUNDS;
            if let Some(narrower) = may_retry.then(|| without_functions(survey, &draft, &findings)).flatten() {
                drafts.push(narrower);
            } else if kept.is_empty() {
                drafts.extend(narrowed(draft, &findings));
            } else {
                draft.claims = kept;
                held.push(draft);
            }
        }
    }
    held
}

/// The outcome of each claim, in order. A weaker wording is tried only where the stronger one failed.
fn try_claims(survey: &Survey<'_>, drafts: &[Draft]) -> Vec<Ruling> {
    let claims: Vec<_> = drafts.iter().flat_map(|draft| draft.claims.iter().map(move |claim| (draft, claim))).collect();
    let mut outcomes: Vec<Ruling> = claims.iter().map(|_| Ruling::default()).collect();
    for strength in 0.. {
        let open = claims.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.wording.is_none());
        let (trials, slots): (Vec<_>, Vec<_>) =
            open.filter_map(|((draft, claim), slot)| Some(((*draft, claim.wordings.get(strength)?), slot))).unzip();
        if trials.is_empty() {
            break;
        }
        slots.into_iter().zip(evaluate(survey, &trials)).for_each(|(slot, outcome)| *slot = outcome);
    }
    outcomes
}

/// A draft about a list of functions, without the few in which its clauses do not hold.
fn without_functions(survey: &Survey<'_>, draft: &Draft, findings: &[Finding]) -> Option<Draft> {
    let view = survey.program.view();
    let holder = |finding: &Finding| {
        let module = view.module(survey.program.file(&finding.location.path)?).ok()?;
        let mut units = module.functions().filter(|it| function::is_unit(it.node)).map(Site::of);
        units.find(|site| site.holds(&finding.location))?.name
    };
    let breaking: BTreeSet<String> =
        findings.iter().filter_map(holder).filter(|it| draft.scope.on.contains(it)).collect();
    let is_list = matches!(draft.habit, Habit::Owner | Habit::Scoping);
    if !is_list || breaking.is_empty() || breaking.len() * 3 > draft.scope.on.len() {
        return None;
    }
    let mut draft = draft.clone();
    draft.scope.on.retain(|name| !breaking.contains(name));
    for claim in &mut draft.claims {
        claim.sites.retain(|site| site.name.as_ref().is_none_or(|name| !breaking.contains(name)));
    }
    draft.claims.retain(|claim| !claim.sites.is_empty());
    let paths: BTreeSet<String> = draft.sites().iter().map(|site| site.path.to_string()).collect();
    draft.scope.within.retain(|path| paths.contains(path));
    (!draft.claims.is_empty()).then_some(draft)
}

/// A draft without the code that stopped it from holding, if it is still worth having.
fn narrowed(mut draft: Draft, findings: &[Finding]) -> Option<Draft> {
    let unreadable =
        findings.iter().map(|finding| &finding.location.path).filter(|path| Language::of_path(path).is_none());
    let extensions = unreadable.filter(|path| *path != FILE).filter_map(|path| path.rsplit_once('.'));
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
fn evaluate(survey: &Survey<'_>, trials: &[(&Draft, &String)]) -> Vec<Ruling> {
    let (mut text, mut first_lines, mut line) = (String::new(), Vec::new(), 1);
    for (index, (draft, wording)) in trials.iter().enumerate() {
        let block = draft.text(&format!("trial-{index}"), [*wording]);
        first_lines.push(line);
        line += block.lines().count() as u32;
        text.push_str(&block);
    }
    let mut outcomes: Vec<Ruling> = trials.iter().map(|_| Ruling::default()).collect();
    let mut state = with_settings_only(survey);
    state.set_content(FILE.into(), text.into_bytes().into());
    let cancel = Reasons::current().cancel;
    let options = Options { all: true, cancel: cancel.as_ref(), ..Options::default() };
    let Ok(report) = survey.change.without_baseline(&state).check(&options) else { interruption::leave() };
    let index_of = |id: &str| id.strip_prefix("trial-")?.parse::<usize>().ok();
    let held = report.contracts.iter().filter(|contract| contract.status == Status::Held);
    for index in held.filter_map(|contract| index_of(&contract.id)).filter(|index| *index < trials.len()) {
        outcomes[index].wording = Some(trials[index].1.clone());
    }
    for finding in report.findings {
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

/// The state without its own contracts, which would only take time. Its settings bear on the drafts, and stay.
fn with_settings_only(survey: &Survey<'_>) -> Snapshot {
    let (view, mut state) = (survey.program.view(), survey.program.snapshot().clone());
    for (file, parsed) in &survey.contract_files {
        let Ok(text) = view.text(*file) else { continue };
        let contracts = parsed.contracts.iter().map(|contract| &contract.span);
        let blocks: Vec<&Range<usize>> = contracts.chain(parsed.migrations.iter().map(|it| &it.span)).collect();
        let rest = text.as_str().char_indices().filter(|(at, _)| !blocks.iter().any(|block| block.contains(at)));
        let rest: String = rest.map(|(_, character)| character).collect();
        state.set_content(survey.program.path(*file).clone(), rest.into_bytes().into());
    }
    state
}
