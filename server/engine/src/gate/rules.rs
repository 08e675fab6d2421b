//! The rules in force: the baseline's contracts and settings, with whatever the change may add to them.

use uphold_contract::{Amendment, Clause, Contract, Patterns, Settings};
use uphold_diff::Diff;
use uphold_semantic::matching::same_pattern;

use super::contracts::{Contracts, Written};
use super::followed::Followed;
use super::renames::Renames;
use crate::report::{Location, Related};
use crate::scope::ResolvedScope;
use crate::{Finding, Roles, Severity};

pub struct Rule<'a> {
    /// What is evaluated on the new state.
    pub contract: Contract,
    /// The same clauses, with the scope spelled as the baseline's code needs it.
    pub for_baseline: Contract,
    /// The contract's own `fails` patterns and those of `settings`.
    pub fails: Patterns,
    /// Where each clause is written.
    pub clause_places: Vec<Related>,
    /// Whether each clause binds. Those that judge the change itself do so only once they are in the baseline.
    pub binds: Vec<bool>,
    /// Whether it says something that the baseline's did not, so that it must be evaluated everywhere.
    pub is_new: bool,
    /// The new state's text of it.
    pub written: Option<Written<'a>>,
    pub followed: Followed,
}

pub struct Rules<'a> {
    pub rules: Vec<Rule<'a>>,
    /// The ids of contracts that are too broken to run.
    pub unusable: Vec<String>,
    pub amendments: Vec<Finding>,
}

/// The settings in force, and the amendments to them.
pub fn settings(diff: Diff<'_>, old: &Contracts, new: &Contracts, is_approved: bool) -> (Settings, Vec<Finding>) {
    let view = diff.new.view();
    let (before, after) = (old.settings(), new.settings());
    let amendments =
        uphold_contract::settings_amendments(&before, &after, &|left, right| same_pattern(&view, left, right));
    let mut settings = Settings::default();
    if is_approved || amendments.is_empty() {
        after.iter().for_each(|(_, each)| settings.extend((*each).clone()));
    } else {
        settings = uphold_contract::enforced_settings(&before, &after);
    }
    let place = |amendment: &Amendment| {
        let source = new.sources.iter().find(|source| Some(source.path.as_str()) == amendment.path.as_deref());
        let changed = || {
            old.sources.iter().find(|source| {
                source.parsed.settings != Settings::default()
                    && !new
                        .sources
                        .iter()
                        .any(|other| other.path == source.path && other.parsed.settings == source.parsed.settings)
            })
        };
        source
            .zip(amendment.span.as_ref())
            .map(|(source, span)| source.location(span))
            .or_else(|| changed().map(|source| Location::file(&source.path)))
            .unwrap_or_else(|| Location::file(""))
    };
    (
        settings,
        amendments
            .iter()
            .map(|amendment| amended("settings", Severity::Error, place(amendment), &amendment.description))
            .collect(),
    )
}

pub fn amended(subject: &str, severity: Severity, location: Location, description: &str) -> Finding {
    let finding = Finding::new("contract-amended", "contract", severity, location, format!("{subject}: {description}"));
    Finding {
        approvable: true,
        help: Some("restore the baseline's version, which stays in force".to_owned()),
        ..finding
    }
}

impl<'a> Rules<'a> {
    pub fn new(
        diff: Diff<'a>,
        old: &'a Contracts,
        new: &'a Contracts,
        settings: &Settings,
        roles: &Roles,
        is_approved: bool,
    ) -> Rules<'a> {
        let mut rules = Rules { rules: Vec::new(), unusable: Vec::new(), amendments: Vec::new() };
        if new.sources.is_empty() && old.sources.is_empty() {
            return rules;
        }
        let renames = Renames::of(diff);
        let mut newcomers: Vec<Written<'a>> = new.all().collect();
        let mut pairs: Vec<(Option<Written<'a>>, Option<Written<'a>>)> = Vec::new();
        for before in old.all().filter(|before| !before.contract.has_invalid_scope()) {
            let namesakes = newcomers.iter().enumerate().filter(|(_, after)| after.contract.id == before.contract.id);
            let nearest = namesakes.min_by_key(|(_, after)| {
                (after.source.path != before.source.path, after.contract.clauses != before.contract.clauses)
            });
            pairs.push((Some(before), nearest.map(|(index, _)| index).map(|index| newcomers.remove(index))));
        }
        pairs.extend(newcomers.into_iter().map(|after| (None, Some(after))));
        for (before, after) in pairs {
            let Some(either) = before.or(after) else { continue };
            let mut followed =
                renames.follow(either.contract, &ResolvedScope::new(&either.contract.scope, roles, diff.old));
            if let (None, true) = (before, followed.names.is_empty()) {
                followed.parameters.clear();
            }
            let changes = before.map(|before| amendments(diff, before, after, &followed)).unwrap_or_default();
            let takes_effect = is_approved || changes.is_empty();
            rules.amendments.extend(changes);
            let in_force = match (before, after) {
                (_, Some(after)) if takes_effect && after.contract.has_invalid_scope() && before.is_none() => {
                    rules.unusable.push(after.contract.id.value.clone());
                    continue;
                }
                (_, Some(after)) if takes_effect && !after.contract.has_invalid_scope() => {
                    (after.contract.clone(), vec![Side::New(after); after.contract.clauses.len()])
                }
                (Some(_), None) if takes_effect => continue,
                (Some(before), _) => enforced(diff, before, after, &followed),
                (None, _) => continue,
            };
            rules.rules.push(Rule::new(in_force, before, after, followed, settings));
        }
        rules
    }
}

/// The file in which a clause is written.
#[derive(Clone, Copy)]
enum Side<'a> {
    Old(Written<'a>),
    New(Written<'a>),
}

fn enforced<'a>(
    diff: Diff<'_>,
    before: Written<'a>,
    after: Option<Written<'a>>,
    followed: &Followed,
) -> (Contract, Vec<Side<'a>>) {
    let Some(after) = after else {
        return (before.contract.clone(), vec![Side::Old(before); before.contract.clauses.len()]);
    };
    let view = diff.new.view();
    let enforced = uphold_contract::enforced(before.contract, &followed.undo(after.contract), &|left, right| {
        same_pattern(&view, left, right)
    });
    let sides = (0..enforced.contract.clauses.len())
        .map(|index| if enforced.added.contains(&index) { Side::New(after) } else { Side::Old(before) });
    (enforced.contract.clone(), sides.collect())
}

fn amendments(diff: Diff<'_>, before: Written<'_>, after: Option<Written<'_>>, followed: &Followed) -> Vec<Finding> {
    let (view, subject) = (diff.new.view(), format!("contract `{}`", before.contract.id.value));
    let finding = |location, description: &str| Finding {
        why: before.contract.why.clone(),
        ..amended(&subject, before.contract.severity, location, description)
    };
    let Some(after) = after else {
        let (location, removed) = before.source.removal(diff, &before.contract.span);
        return vec![Finding { removed: Some(removed), ..finding(location, "it was removed") }];
    };
    if before.contract == after.contract {
        return Vec::new();
    }
    let differences = |new: &Contract| {
        uphold_contract::amendments(before.contract, new, &|left, right| same_pattern(&view, left, right))
    };
    let (as_written, renames_aside) = (differences(after.contract), differences(&followed.undo(after.contract)));
    let fewest = if renames_aside.len() < as_written.len() { renames_aside } else { as_written };
    fewest
        .iter()
        .map(|each| {
            finding(after.source.location(each.span.as_ref().unwrap_or(&after.contract.id.span)), &each.description)
        })
        .collect()
}

impl<'a> Rule<'a> {
    /// Whether one of some errors lies in its text, so that a part of it was not checked.
    pub fn has_any_of(&self, mistakes: &[Finding]) -> bool {
        let Some(text) = self.written.map(|it| it.source.location(&it.contract.span)) else { return false };
        let mut errors = mistakes.iter().filter(|it| it.severity == Severity::Error).map(|it| &it.location);
        errors.any(|at| at.path == text.path && (text.line..=text.end_line).contains(&at.line))
    }

    /// What it is about in the baseline, and in the new state.
    pub fn scopes<'c>(&'c self, roles: &'c Roles, diff: Diff<'c>) -> (ResolvedScope<'c>, ResolvedScope<'c>) {
        let before = ResolvedScope::new(&self.for_baseline.scope, roles, diff.old);
        let after = ResolvedScope::new(&self.contract.scope, roles, diff.new).keeping(&before, diff);
        (before, after)
    }

    fn new(
        (contract, sides): (Contract, Vec<Side<'a>>),
        before: Option<Written<'a>>,
        after: Option<Written<'a>>,
        followed: Followed,
        settings: &Settings,
    ) -> Rule<'a> {
        let place = |(clause, side): (&uphold_contract::Spanned<Clause>, &Side<'a>)| {
            let (Side::Old(written) | Side::New(written)) = side;
            Related {
                location: written.source.location(&clause.span),
                message: "the contract says so here".to_owned(),
                baseline: matches!(side, Side::Old(_)),
            }
        };
        let undone = followed.undo(&contract);
        let binds = |clause: &Clause| {
            let was_there = |old: &uphold_contract::Spanned<Clause>| match (&old.value, clause) {
                (Clause::Limit { unit: before, .. }, Clause::Limit { unit, .. }) => before == unit,
                (Clause::ShrinkOnly(before), Clause::ShrinkOnly(name)) => before == name,
                (old, _) => std::mem::discriminant(old) == std::mem::discriminant(clause),
            };
            !matches!(
                clause,
                Clause::Freeze(_)
                    | Clause::ShrinkOnly(_)
                    | Clause::Limit { .. }
                    | Clause::ChangeOnly(_)
                    | Clause::ChangeRequires { .. }
            ) || before.is_some_and(|before| before.contract.clauses.iter().any(was_there))
        };
        let clause_places = contract.clauses.iter().zip(&sides).map(place).collect();
        let binds = contract.clauses.iter().map(|clause| binds(clause)).collect();
        let is_new = before
            .is_none_or(|before| before.contract.scope != undone.scope || before.contract.clauses != undone.clauses);
        let widened = followed.widen(contract);
        let mut for_baseline = Contract { clauses: widened.clauses.clone(), ..followed.widen(undone) };
        followed.undo_modules(&mut for_baseline);
        Rule {
            clause_places,
            binds,
            is_new,
            fails: widened.scope.fails.iter().chain(&settings.fails).cloned().collect(),
            for_baseline,
            contract: widened,
            written: after,
            followed,
        }
    }
}
