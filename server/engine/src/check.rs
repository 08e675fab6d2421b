//! One check of one change: every contract, the gate and the review checks, joined into a report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use uphold_contract::Spanned;
use uphold_db::{FileId, interruption, parallel};
use uphold_diff::{Diff, Splice};
use uphold_syntax::Kind;

use crate::affected::{self, Bounds};
use crate::change::Sides;
use crate::clauses::SWEEPING_FILES;
use crate::enforce::Enforcer;
use crate::gate::rules::{Rule, Rules};
use crate::gate::{Gate, anchors, approval, contracts, waivers};
use crate::migration::{Migrations, ratchet};
use crate::report::{ContractState, Location, Progress, Status};
use crate::review::repeats_a_contract;
use crate::{Approval, Finding, Options, Report, Review, Roles, Verdict, secrets, traces, verify};

/// What all the rules of one check share.
pub struct Check<'a> {
    pub diff: Diff<'a>,
    pub has_baseline: bool,
    pub roles: &'a Roles,
    pub options: &'a Options<'a>,
    dependents: OnceLock<Option<BTreeSet<FileId>>>,

    keeps_kinds: OnceLock<bool>,
    alters_imports: OnceLock<bool>,
    alters_bindings: OnceLock<bool>,
}

impl<'a> Check<'a> {
    fn new(sides: &'a Sides, roles: &'a Roles, options: &'a Options<'a>) -> Self {
        Check {
            diff: sides.diff(),
            has_baseline: sides.has_baseline,
            roles,
            options,
            dependents: OnceLock::new(),

            keeps_kinds: OnceLock::new(),
            alters_imports: OnceLock::new(),
            alters_bindings: OnceLock::new(),
        }
    }

    /// The unchanged files that the change could affect. `None` means any.
    pub fn dependents(&self) -> Option<&BTreeSet<FileId>> {
        self.dependents.get().and_then(Option::as_ref)
    }

    /// The change as splices, if that is all of it.
    pub fn statement_edits(&self) -> Option<&[Splice]> {
        self.diff.splices().filter(|_| self.has_baseline)
    }

    /// The same, if each function is still the kind that its callers took it for.
    pub fn splices(&self) -> Option<&[Splice]> {
        let is_same_kind = |splice: &Splice| {
            let [old, new] =
                [(self.diff.old, splice.units[0]), (self.diff.new, splice.units[1])].map(|(side, unit)| {
                    let view = side.view();
                    let function = view.code(unit);
                    function.is(Kind::Function).then(|| (view.is_stub(function), view.failure(unit)))
                });
            old == new
        };
        self.statement_edits().filter(|splices| *self.keeps_kinds.get_or_init(|| splices.iter().all(is_same_kind)))
    }

    /// Whether it costs more than the check itself to look through the repository for what the change does not reach.
    pub fn has_many_sources(&self) -> bool {
        const MANY_SOURCES: usize = 500;
        let new = self.diff.new;
        *new.view().memo("has many sources", || new.sources().nth(MANY_SOURCES).is_some())
    }

    /// Whether all of a change to many files of a large repository is to be checked.
    pub fn is_large(&self) -> bool {
        self.has_baseline && self.options.paths.is_empty() && changes_many_files(self.diff) && self.has_many_sources()
    }

    pub fn alters_imports(&self) -> bool {
        *self.alters_imports.get_or_init(|| affected::alters_imports(self.diff))
    }

    pub fn alters_bindings(&self) -> bool {
        *self.alters_bindings.get_or_init(|| affected::alters_bindings(self.diff))
    }

    /// Everything that the contract files ask for.
    fn contracts(&self, gate: &'a Gate<'a>, is_approved: bool) -> (Tally, Vec<ContractState>, Vec<Progress>) {
        let (Gate { old, new, .. }, diff) = (gate, self.diff);
        let Rules { rules, unusable, amendments } = gate.rules(self.roles);
        let findings = [gate.amendments.clone(), amendments, contracts::unread_baselines(diff)].concat();
        let mut tally = Tally { findings, used_waivers: Vec::new() };
        let (mut in_doubt, mut removed_guards) = (Vec::new(), Vec::new());
        if new.sources.iter().any(|source| self.options.wants(&source.path)) {
            let mistakes = new.mistakes(diff.new, self.roles, old);
            in_doubt.extend(rules.iter().filter(|rule| rule.has_any_of(&mistakes)).map(|rule| &rule.contract.id));
            tally.findings.extend(mistakes);
            in_doubt.extend(self.anchor(&rules, &mut tally, &mut removed_guards));
        }
        let unusable = unusable.into_iter().map(|id| ContractState { id, status: Status::Unknown, sites: 0 });
        let mut states: Vec<ContractState> = unusable.chain(self.enforce(&rules, &in_doubt, &mut tally)).collect();
        for (id, finding) in removed_guards {
            if let Some(state) = states.iter_mut().find(|state| state.id == id && state.status != Status::Violated) {
                state.status = Status::Unknown;
                tally.findings.push(finding);
            }
        }
        let migrations = Migrations::new(diff, old, new, is_approved, None);
        let migrations = ratchet::run(self, migrations, &mut tally, &mut states);
        (tally, states, migrations)
    }

    /// Checks the anchors of the rules in wanted files, and gives the ids of those that have lost one.
    fn anchor<'r>(
        &self,
        rules: &'r [Rule<'a>],
        tally: &mut Tally,
        removed_guards: &mut Vec<(String, Finding)>,
    ) -> Vec<&'r Spanned<String>> {
        let is_wanted = |rule: &&Rule<'_>| rule.written.is_some_and(|written| self.options.wants(&written.source.path));
        let (wanted, mut unanchored) = (Vec::from_iter(rules.iter().filter(is_wanted)), Vec::new());
        for (rule, own) in wanted.iter().zip(parallel::map(&wanted, |rule| anchors::check(self, rule))) {
            unanchored.extend(own.findings.iter().any(|each| each.rule == anchors::LOST).then_some(&rule.contract.id));
            tally.findings.extend(own.findings);
            removed_guards.extend(own.removed_guards.into_iter().map(|it| (rule.contract.id.value.clone(), it)));
        }
        unanchored
    }

    fn enforce(&self, rules: &[Rule<'a>], in_doubt: &[&Spanned<String>], tally: &mut Tally) -> Vec<ContractState> {
        let (diff, mut states) = (self.diff, Vec::new());
        let prepare = |rule| interruption::postponable(|| (Enforcer::new(self, rule), rule));
        let (enforcers, rules): (Vec<_>, Vec<_>) = rules.iter().filter_map(prepare).unzip();
        let narrowed: Vec<_> =
            enforcers.iter().filter(|it| it.needs_dependents()).map(|it| (it.scope(), it.is_broad())).collect();
        if !narrowed.is_empty() && !diff.pairing.files.is_empty() && !enforcers.iter().any(Enforcer::is_swept) {
            self.dependents.get_or_init(|| affected::dependents(diff, &Bounds::of(diff.new, &narrowed)));
        }
        let affected: Vec<_> = enforcers.iter().map(|it| interruption::postponable(|| it.affected_files())).collect();
        // Parsed rule by rule, each rule's largest file would leave the other cores idle.
        let all: BTreeSet<FileId> = affected.iter().flatten().flatten().copied().collect();
        diff.new.view().prefetch(&Vec::from_iter(all));
        for ((enforcer, rule), files) in enforcers.iter().zip(rules).zip(affected) {
            let run = |files: Vec<FileId>| interruption::postponable(|| enforcer.run(&files));
            let Some((mut own, mut state)) = files.and_then(run) else { continue };
            verify::report(rule, self.options, &mut own.findings, &mut state);
            traces::report(rule, self.options.traces, &mut own.findings, &mut state);
            if in_doubt.contains(&&rule.contract.id) {
                state.status = state.status.max(Status::Unknown);
            }
            own.findings.iter_mut().for_each(|finding| finding.why.clone_from(&rule.contract.why));
            tally.findings.extend(own.findings);
            tally.used_waivers.extend(own.used_waivers);
            states.push(state);
        }
        states
    }

    fn find_unused_waivers(&self, tally: &mut Tally) {
        let new = self.diff.new;
        let is_wanted = |path: &str| self.options.wants(path) && !self.roles.is_ignored(path);
        let changed = self.diff.pairing.files.iter().filter_map(|pair| pair.new);
        let sources = changed.filter(|&file| new.language(file).is_some() && is_wanted(new.path(file)));
        tally.findings.extend(sources.flat_map(|file| waivers::unused(self.diff, file, &tally.used_waivers)));
    }
}

fn changes_many_files(diff: Diff<'_>) -> bool {
    diff.pairing.files.len() > SWEEPING_FILES
}

/// Findings, and the waivers that silenced others.
#[derive(Default)]
pub struct Tally {
    pub findings: Vec<Finding>,
    pub used_waivers: Vec<Location>,
}

impl Tally {
    /// Adds a finding that only this change can have caused, so that any waiver of it is newly used.
    pub fn add_fresh(&mut self, diff: Diff<'_>, finding: Finding) {
        match waivers::covering(diff.new, &finding) {
            Some(waiver) => {
                self.findings.push(waivers::added(finding, &waiver));
                self.used_waivers.push(waiver.location);
            }
            None => self.findings.push(finding),
        }
    }
}

pub fn run(sides: &Sides, options: &Options<'_>) -> Report {
    if options.approval == Approval::Nothing {
        return evaluate(sides, options, false);
    }
    // What is approved is the change as a whole, whatever part of it is being shown.
    let pending = evaluate(sides, &Options { paths: &[], runner: None, ..options.clone() }, false);
    if matches!(&options.approval, Approval::Digest(digest) if Some(digest) != pending.approval_digest.as_ref()) {
        let mut report = evaluate(sides, options, false);
        report.notes.extend(
            pending
                .approval_digest
                .is_some()
                .then(|| "nothing was approved: the digest is not that of this change".to_owned()),
        );
        return Report { approval_digest: pending.approval_digest, ..report };
    }
    Report { approval_digest: pending.approval_digest, ..evaluate(sides, options, true) }
}

fn evaluate(sides: &Sides, options: &Options<'_>, is_approved: bool) -> Report {
    let diff = sides.diff();
    let gate = Gate::new(diff, sides.has_baseline, is_approved);
    let roles = gate.roles();
    let check = Check::new(sides, &roles, options);
    let review = Review { diff, roles: &roles.for_review(diff), settings: &gate.settings, options };
    let reviewed = || if sides.has_baseline { review.findings(sides.plugins.reviewer) } else { Vec::new() };
    let enforced = || check.contracts(&gate, is_approved);
    // A keystroke has one file to spread over the cores, and the review of a large change cannot fill them.
    let is_worth_splitting = (options.is_hasty && !diff.pairing.files.is_empty()) || changes_many_files(diff);
    let has_two_halves = is_worth_splitting && !gate.new.sources.is_empty();
    let (mut found, (mut tally, mut contracts, migrations)) = if has_two_halves && parallel::has_idle_core() {
        parallel::join(reviewed, enforced)
    } else {
        let enforced = enforced();
        (reviewed(), enforced)
    };
    found.retain(|finding| !repeats_a_contract(finding, &tally.findings));
    found.into_iter().for_each(|finding| tally.add_fresh(diff, finding));
    interruption::leave_if_cancelled();
    if !options.is_provisional {
        check.find_unused_waivers(&mut tally);
    }
    contracts.sort_by(|left, right| left.id.cmp(&right.id));
    Report { migrations, ..report(sides, options, tally.findings, contracts, is_approved) }
}

fn report(
    sides: &Sides,
    options: &Options<'_>,
    mut findings: Vec<Finding>,
    contracts: Vec<ContractState>,
    is_approved: bool,
) -> Report {
    let approval_digest = approval::digest(sides.diff(), &findings).filter(|_| options.paths.is_empty());
    findings.retain(|finding| options.wants(&finding.location.path));
    findings.iter_mut().for_each(|finding| secrets::mask(sides.diff(), finding));
    if is_approved {
        findings.iter_mut().for_each(approval::approve);
    }
    findings.sort_by(|left, right| {
        (!left.new, Reverse(left.severity), &left.location, &left.rule, &left.message).cmp(&(
            !right.new,
            Reverse(right.severity),
            &right.location,
            &right.rule,
            &right.message,
        ))
    });
    let verdict = Verdict::of(findings.iter().filter(|finding| finding.new || options.all));
    let notes = (!sides.has_baseline)
        .then(|| "there is no baseline, so every finding is new and the review checks did not run".to_owned());
    Report { verdict, findings, contracts, migrations: Vec::new(), approval_digest, notes: notes.into_iter().collect() }
}
