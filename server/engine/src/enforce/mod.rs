//! Enforces one contract on a change: where to evaluate it, and which of its violations are new.

mod extent;
mod identity;
mod interfaces;
mod protection;
mod queries;
mod repeats;
mod sites;
mod unexamined;
pub(crate) mod unreadable;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use uphold_db::{FileId, Unexamined, interruption, parallel};

use crate::Finding;
use crate::check::{Check, Tally};
use crate::clauses::guards::Reliance;
use crate::clauses::stability::Comparison;
use crate::clauses::{Evaluator, FileResult, Guessing, Horizon, Violation};
use crate::gate::rules::Rule;
use crate::gate::waivers;
use crate::report::{ContractState, Status};
use crate::scope::ResolvedScope;

pub struct Enforcer<'a> {
    check: &'a Check<'a>,
    rule: &'a Rule<'a>,
    old: Evaluator<'a>,
    new: Evaluator<'a>,
    is_undisturbed: OnceLock<bool>,
}

impl<'a> Enforcer<'a> {
    pub fn new(check: &'a Check<'a>, rule: &'a Rule<'a>) -> Self {
        let (diff, aliases) = (check.diff, &rule.followed.parameters);
        let (before, after) = rule.scopes(check.roles, diff);
        let change = Some(diff).filter(|_| check.has_baseline);
        let is_focused = !check.options.all && !rule.is_new;
        let old = Evaluator::new(&rule.for_baseline, &rule.fails, aliases, before, diff.old, None);
        let new = Evaluator::new(&rule.contract, &rule.fails, aliases, after, diff.new, change);
        let mut sides = [old, new].map(|side| side.within(change, is_focused, check.statement_edits()));
        if is_focused && check.is_large() && sides[1].is_swept_by(diff) {
            let ([old, new], [before, after]) = (Horizon::of_both(sides.each_ref(), diff), sides);
            sides = [before.swept_up_to(old), after.swept_up_to(new)];
        } else if check.options.needs_near_guards {
            sides = sides.map(|side| side.up_to(Horizon::of_near_guards()));
        }
        let [old, new] = sides;
        Enforcer { check, rule, old, new, is_undisturbed: OnceLock::new() }
    }

    /// Whether the change is a sweeping one for this contract, which nearly all code depends on.
    pub fn is_swept(&self) -> bool {
        self.new.is_sweeping
    }

    pub fn scope(&self) -> &ResolvedScope<'a> {
        &self.new.scope
    }

    fn evaluate(
        evaluator: &Evaluator<'a>,
        files: &[FileId],
        guessing: Guessing,
    ) -> Vec<Result<Arc<FileResult>, Unexamined>> {
        parallel::map(files, |&file| {
            let view = evaluator.program.view();
            let evaluate = || view.module(file).map(|_| evaluator.file(&view, file, guessing)).map_err(Clone::clone);
            interruption::survive_panic(evaluate).unwrap_or(Err(Unexamined::Crashed))
        })
    }

    /// The results in the new state. The baseline's outlast an edit, so they serve where they are sure to be the same.
    fn results(&self, files: &[FileId]) -> Vec<Result<Arc<FileResult>, Unexamined>> {
        let before: Option<Vec<FileId>> = files.iter().map(|&file| self.check.diff.old_file(file)).collect();
        let is_same = !self.is_everywhere() && !self.new.has_import_clause() && self.is_undisturbed();
        let is_clean = |result: &Result<Arc<FileResult>, _>| result.as_ref().is_ok_and(|it| it.violations.is_empty());
        // A guess could only add an `unknown` that the change has not caused.
        let known = before.filter(|_| is_same).map(|files| Self::evaluate(&self.old, &files, Guessing::Off));
        known
            .filter(|results| results.iter().all(is_clean))
            .unwrap_or_else(|| Self::evaluate(&self.new, files, Guessing::On))
    }

    /// `files` are the [`Self::affected_files`].
    pub fn run(&self, files: &[FileId]) -> (Tally, ContractState) {
        let diff = self.check.diff;
        let results = self.results(files);
        let new: Vec<&Violation> = results.iter().flatten().flat_map(|result| &result.violations).collect();
        let mut sites: usize = results.iter().flatten().map(|result| result.sites).sum();

        let faulty = files
            .iter()
            .zip(&results)
            .filter(|(_, result)| result.as_ref().is_ok_and(|result| !result.violations.is_empty()));
        let mut old_files: BTreeSet<FileId> = faulty.filter_map(|(&file, _)| diff.old_file(file)).collect();
        old_files.extend(
            diff.pairing
                .files
                .iter()
                .filter_map(|pair| pair.old)
                .filter(|&file| !new.is_empty() && self.old.scope.has_file(file)),
        );
        let old_results = Self::evaluate(&self.old, &Vec::from_iter(old_files), Guessing::On);
        let old: Vec<&Violation> = old_results.iter().flatten().flat_map(|result| &result.violations).collect();

        let mut tally = Tally::default();
        let mut status = self.settle(&old, &new, &mut tally);
        let failed = files.iter().zip(&results).filter_map(|(&file, result)| Some((file, result.clone().err()?)));
        for finding in self.unexamined(failed.collect()) {
            status = status.max(Status::Unknown);
            tally.findings.push(finding);
        }
        if let Some(finding) = self.cut_short(&results) {
            status = status.max(Status::Unknown);
            tally.add_fresh(diff, finding);
        }
        let only_adds_calls = self.is_undisturbed()
            && self.check.splices().is_some_and(|splices| splices.iter().all(|it| it.statements[0].is_empty()));
        // Several clauses may rely on one guard.
        let mut reported = BTreeSet::new();
        for (index, clause) in self
            .rule
            .contract
            .clauses
            .iter()
            .enumerate()
            .filter(|(index, _)| self.rule.binds[*index] && self.check.has_baseline)
        {
            let compared = Comparison { old: &self.old, new: &self.new, diff, clause };
            let compared = compared.run(Some(files).filter(|_| !self.is_undisturbed()));
            sites += compared.sites;
            let is_whole = self.check.options.paths.is_empty() && !self.is_undisturbed();
            let undone = Reliance::of(&self.old, &self.new, index, self.check.splices().is_some())
                .and_then(|reliance| interruption::postponable(|| reliance.findings(files, is_whole, only_adds_calls)));
            for mut finding in compared.findings.into_iter().chain(undone.into_iter().flatten()) {
                if !reported.insert((finding.location.clone(), finding.message.clone())) {
                    continue;
                }
                status = status.max(status_of(&finding));
                finding.related.push(self.rule.clause_places[index].clone());
                tally.add_fresh(diff, finding);
            }
        }
        let (of_interfaces, interface_sites) = self.preserve_api(&mut tally);
        (status, sites) = (status.max(of_interfaces), sites + interface_sites);
        let was_evaluated = !files.is_empty() || sites > 0 || (self.is_everywhere() && self.new.reads_code());
        let status = status.max(if was_evaluated { Status::Held } else { Status::Untouched });
        let sites = if sites == 0 { self.sites_elsewhere() } else { sites };
        (tally, ContractState { id: self.rule.contract.id.value.clone(), status, sites })
    }

    fn cut_short(&self, results: &[Result<Arc<FileResult>, Unexamined>]) -> Option<Finding> {
        let clauses = self.new.clauses_cut_short(results.iter().flatten().map(|result| &**result));
        let mut places = clauses.into_iter().map(|clause| self.rule.clause_places[clause].clone());
        let message = "too many functions lead to this clause's code to follow them all in so large a change";
        let help = "only the nearest were checked; check fewer commits at a time, or name the paths to check";
        let finding = self.new.finding(None, places.next()?.location, message.to_owned(), help.to_owned());
        Some(Finding { related: places.collect(), ..finding })
    }

    /// Tells new violations from old ones, applies waivers, and gives the contract's status.
    fn settle(&self, old: &[&Violation], new: &[&Violation], tally: &mut Tally) -> Status {
        let diff = self.check.diff;
        let matching = identity::pair(diff, old, new);
        let mut spare_waivers: Vec<_> = matching
            .unpaired_old()
            .into_iter()
            .filter_map(|index| {
                Some((diff.new_function(old[index].owner)?, waivers::covering(diff.old, &old[index].finding)?.reason))
            })
            .collect();
        let (mut status, mut findings) = (Status::Untouched, Vec::new());
        for (index, violation) in new.iter().enumerate() {
            let before = matching.old_of(index).map(|index| old[index]);
            let was_waived = before.is_some_and(|before| waivers::covering(diff.old, &before.finding).is_some());
            let mut finding = Finding {
                new: before.is_none()
                    || was_waived
                    || (violation.is_unknown() && unreadable::is_altered(diff, violation)),
                ..violation.finding.clone()
            };
            if finding.new && violation.is_unreadable() {
                finding = self.new.left_unreadable(finding);
            }
            if before.is_none() {
                self.move_to_the_change(violation, &mut finding);
            }
            finding.related.extend(violation.clause.map(|clause| self.rule.clause_places[clause].clone()));
            if let Some(waiver) = waivers::covering(diff.new, &finding) {
                tally.used_waivers.push(waiver.location.clone());
                // The code under a waiver may be edited, as long as the waiver still silences only one thing.
                let spare = spare_waivers
                    .iter()
                    .position(|spare| before.is_none() && *spare == (violation.owner, waiver.reason.clone()));
                if was_waived || spare.map(|index| spare_waivers.remove(index)).is_some() {
                    continue;
                }
                finding = waivers::added(finding, &waiver);
            }
            status = status.max(status_of(&finding));
            let is_touched = diff.new.file(&finding.location.path).is_some_and(|file| diff.touches(file));
            if is_touched || (!violation.is_echo && (finding.new || self.check.options.all)) {
                if finding.new && self.check.options.wants(&finding.location.path) {
                    finding.removed = violation.clause.and_then(|clause| {
                        protection::removed_protection(diff, &self.rule.contract.clauses[clause], violation)
                    });
                }
                findings.push((violation.subject, finding));
            }
        }
        // Several ways into one piece of code are one finding, which is new if any of them is.
        findings.sort_by(|(left_subject, left), (right_subject, right)| {
            (&left.location, left_subject, &left.message, !left.new).cmp(&(
                &right.location,
                right_subject,
                &right.message,
                !right.new,
            ))
        });
        findings.dedup_by(|(later_subject, later), (subject, first)| {
            (&later.location, *later_subject, &later.message) == (&first.location, *subject, &first.message)
        });
        tally.findings.extend(repeats::folded(findings.into_iter().map(|(_, finding)| finding).collect()));
        status
    }

    /// When untouched code has become reachable in a bad way, the finding belongs at the call that the change made.
    fn move_to_the_change(&self, violation: &Violation, finding: &mut Finding) {
        let mut places =
            violation.stations.iter().filter_map(|(function, location)| Some((*function, location.as_ref()?)));
        if let Some((_, location)) = places.find(|(function, _)| self.check.diff.alters(*function)) {
            finding.location = location.clone();
        }
    }
}

fn status_of(finding: &Finding) -> Status {
    if finding.kind == Finding::UNKNOWN { Status::Unknown } else { Status::Violated }
}
