//! How each contract stands at one commit.

use std::collections::BTreeMap;

use uphold_contract::Contract;
use uphold_engine::report::{Location, Status};
use uphold_engine::silences;
use uphold_engine::{Change, Engine, Finding, Language, Options, RepoPath, Report, Snapshot};
use uphold_engine::{Contracts, Written};

use super::{Condition, Detail};

pub(super) struct State {
    /// It has no baseline, so every violation and every waiver is reported.
    change: Change,
    /// The latest commit's files. They differ from those of `change` in nothing that a contract reads.
    snapshot: Snapshot,
    contracts: Contracts,
    pub standings: BTreeMap<String, Standing>,
}

#[derive(Default)]
pub(super) struct Standing {
    pub contract: Option<Contract>,
    /// Where the contract is written.
    place: Option<Location>,
    pub condition: Condition,
    pub violations: Vec<Seen>,
    pub waived: Vec<Seen>,
    /// What leaves it undecided.
    doubts: Vec<Detail>,
    pub has_clauses_not_run: bool,
}

/// A finding, with enough of its code to tell that the next commit has left it alone.
pub(super) struct Seen {
    pub detail: Detail,
    code: String,
}

impl PartialEq for Seen {
    fn eq(&self, other: &Seen) -> bool {
        (&self.detail.path, &self.detail.message, &self.code)
            == (&other.detail.path, &other.detail.message, &other.code)
    }
}

impl From<&Finding> for Detail {
    fn from(finding: &Finding) -> Detail {
        Detail { path: finding.location.path.clone(), line: finding.location.line, message: finding.message.clone() }
    }
}

impl State {
    pub fn of(engine: &mut Engine, snapshot: &Snapshot) -> State {
        let change = engine.change(None, snapshot);
        let (contracts, mut standings) = (Contracts::of(change.diff().new), BTreeMap::new());
        if contracts.all().next().is_some()
            && let Ok(report) = change.check(&Options { all: true, ..Options::default() })
        {
            for written in contracts.all() {
                let id = written.contract.id.value.clone();
                standings.entry(id).or_insert_with(|| Standing::of(written, &report, &change));
            }
        }
        State { change, snapshot: snapshot.clone(), contracts, standings }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Stands for a later commit too, which changes nothing that [`Self::is_concerned_with`].
    pub fn pass_over(&mut self, snapshot: &Snapshot) {
        self.snapshot = snapshot.clone();
    }

    /// What a check finds in the commit that leads here from `last`, wherever that could tell something new.
    pub fn judge(&self, last: &State, changed: &[RepoPath]) -> Vec<Finding> {
        let edits_contracts = changed.iter().any(|path| path.ends_with(".contract"));
        let pairs = || self.standings.values().zip(last.standings.values());
        let mut paths: Vec<RepoPath> = pairs().flat_map(|(ours, theirs)| ours.differing_files(theirs)).collect();
        // Old findings show whether a violation is gone, or hidden.
        let all = edits_contracts || !paths.is_empty();
        if !all && !self.judges_changes() {
            return Vec::new();
        }
        paths.extend_from_slice(changed);
        paths.retain(|path| self.snapshot.id(path).is_some());
        let paths = if edits_contracts || self.judges_changes() { &[][..] } else { &paths[..] };
        let report =
            self.change.since(&last.change, &last.snapshot).check(&Options { all, paths, ..Options::default() });
        report.map(|report| report.findings).unwrap_or_default()
    }

    /// What a check finds in the change from another state to this one.
    pub fn findings_against(&self, baseline: &Snapshot) -> Vec<Finding> {
        let report = self.change.since(&self.change, baseline).check(&Options::default());
        report.map(|report| report.findings).unwrap_or_default()
    }

    pub fn is_concerned_with(&self, path: &str) -> bool {
        let covers = |contract: &Contract| {
            Language::of_file(path).is_some()
                || self.change.diff().new.may_be_manifest(path)
                || contract.scope.within.iter().any(|glob| glob.matches(path))
        };
        path.ends_with(".contract") || self.judges_changes() || self.contracts.all().any(|it| covers(it.contract))
    }

    fn judges_changes(&self) -> bool {
        self.contracts.all().flat_map(|written| &written.contract.clauses).any(|clause| clause.judges_changes())
    }

    /// Whether the settings that bear on contracts are the same. Those of review checks do not.
    pub fn has_same_settings(&self, other: &State) -> bool {
        fn relevant(state: &State) -> impl Iterator<Item = impl PartialEq> {
            let settings = state.contracts.sources.iter().map(|source| &source.parsed.settings);
            let lines = settings.map(|settings| (&settings.ignore, &settings.tests, &settings.fails));
            lines.filter(|(ignore, tests, fails)| ignore.len() + tests.len() + fails.len() > 0)
        }
        relevant(self).eq(relevant(other))
    }
}

impl Standing {
    fn of(Written { source, contract }: Written<'_>, report: &Report, change: &Change) -> Standing {
        let id = contract.id.value.as_str();
        let place = source.location(&contract.span);
        let mut standing = Standing { contract: Some(contract.clone()), place: Some(place), ..Standing::default() };
        let seen = |finding: &Finding| {
            let text =
                change.new_text(&finding.location.path).filter(|text| finding.location.line <= text.line_count());
            let code = text.map(|text| text.line(finding.location.line).trim().to_owned());
            Seen { detail: finding.into(), code: code.unwrap_or_default() }
        };
        for finding in &report.findings {
            if finding.rule == id && finding.kind != Finding::UNKNOWN {
                standing.violations.push(seen(finding));
            } else if silences(finding, id) {
                standing.waived.push(Seen { detail: waived(finding), ..seen(finding) });
            } else if finding.rule == id || standing.holds(finding) {
                standing.doubts.push(finding.into());
            }
        }
        let status = report.contracts.iter().find(|state| state.id == id).map_or(Status::Unknown, |state| state.status);
        let is_invalid = !contract.invalid_lines.is_empty();
        standing.has_clauses_not_run = status == Status::NotRun;
        standing.condition = match status {
            _ if !standing.violations.is_empty() => Condition::Violated,
            _ if !standing.waived.is_empty() => Condition::Waived,
            _ if status == Status::Unknown || is_invalid => Condition::Unknown,
            _ if contract.clauses.iter().all(|it| matches!(it.keyword(), "verify" | "trace")) => Condition::NotRun,
            _ => Condition::Held,
        };
        standing
    }

    /// The files of the violations and waivers that only one of the two has.
    fn differing_files(&self, other: &Standing) -> Vec<RepoPath> {
        let lists = [(&self.violations, &other.violations), (&self.waived, &other.waived)];
        let differing = lists.into_iter().filter(|(ours, theirs)| ours != theirs);
        let details = differing.flat_map(|(ours, theirs)| [only_in(ours, theirs), only_in(theirs, ours)]).flatten();
        details.map(|detail| detail.path).collect()
    }

    /// Whether a finding points into the contract's own text.
    fn holds(&self, finding: &Finding) -> bool {
        let at = &finding.location;
        self.place.as_ref().is_some_and(|it| it.path == at.path && (it.line..=it.end_line).contains(&at.line))
    }

    /// What shows its condition.
    pub fn details(&self) -> Vec<Detail> {
        let details = |list: &[Seen]| list.iter().map(|seen| seen.detail.clone()).collect();
        match self.condition {
            Condition::Violated => details(&self.violations),
            Condition::Waived => details(&self.waived),
            Condition::Unknown => self.doubts.clone(),
            Condition::Absent | Condition::Held | Condition::NotRun => Vec::new(),
        }
    }
}

/// A `waiver-added`, in words that stay true when the waiver is no longer new.
pub(super) fn waived(finding: &Finding) -> Detail {
    Detail { message: finding.message.replacen("a new waiver", "a waiver", 1), ..finding.into() }
}

/// Those of `ours` that are left when each of `theirs` has taken away its like.
pub(super) fn only_in(ours: &[Seen], theirs: &[Seen]) -> Vec<Detail> {
    let mut spare: Vec<&Seen> = theirs.iter().collect();
    let is_unmatched = |seen: &&Seen| spare.iter().position(|it| it == seen).map(|at| spare.swap_remove(at)).is_none();
    ours.iter().filter(is_unmatched).map(|seen| seen.detail.clone()).collect()
}
