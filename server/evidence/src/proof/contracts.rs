//! Each contract's digest, and each clause's status with its places.

use std::collections::BTreeSet;

use uphold_contract::Clause;
use uphold_engine::inventory::{ClauseEntry, Inventory};
use uphold_engine::report::{Location, Status};
use uphold_engine::{Finding, Options, Report};

use super::statement::{ClauseRecord, ContractRecord, digest, place};

const ANCHOR_LOST: &str = "anchor-lost";

/// `report` is of a check of every file.
pub fn records(
    inventory: &Inventory,
    report: &Report,
    options: &Options<'_>,
    has_baseline: bool,
) -> Vec<ContractRecord> {
    let ids: BTreeSet<&String> = inventory.blocks.keys().chain(inventory.baseline_blocks.keys()).collect();
    let record = |id: &String| {
        let (block, baseline_block) = (inventory.blocks.get(id), inventory.baseline_blocks.get(id));
        let clauses = inventory.clauses.get(id).map_or(&[][..], Vec::as_slice);
        // Code that could not be read or found leaves every clause about code undecided.
        let is_general = |finding: &&Finding| match finding.rule.as_str() {
            ANCHOR_LOST => block.is_some_and(|block| holds(&block.location, &finding.location)),
            rule => rule == id && is_undecided(finding) && !clauses.iter().any(|clause| is_about(finding, id, clause)),
        };
        let unread: Vec<&Finding> = report.findings.iter().filter(is_general).collect();
        let clause_record = |clause: &ClauseEntry| {
            let mut faults: Vec<&Finding> = report.findings.iter().filter(|it| is_about(it, id, clause)).collect();
            faults.extend(unread.iter().filter(|_| clause.clause.has_places()));
            faults.sort_by_key(|finding| &finding.location);
            faults.dedup_by_key(|finding| (finding.location.clone(), finding.kind));
            let status_of = |it: &&Finding| if is_undecided(it) { Status::Unknown } else { Status::Violated };
            ClauseRecord {
                clause: clause.clause.to_string(),
                status: faults.iter().map(status_of).max().unwrap_or(faultless_status(clause, options, has_baseline)),
                places: clause.places.iter().map(place).collect(),
                faults: faults.iter().map(|finding| place(&finding.location)).collect(),
            }
        };
        let state = report.contracts.iter().filter(|state| state.id == *id).map(|state| state.status).max();
        ContractRecord {
            id: id.clone(),
            path: block.or(baseline_block).map(|block| block.location.path.to_string()),
            digest: block.map(|block| digest(&block.text)),
            baseline_digest: baseline_block.map(|block| digest(&block.text)),
            status: state.unwrap_or(Status::Untouched),
            clauses: clauses.iter().map(clause_record).collect(),
        }
    };
    ids.into_iter().map(record).collect()
}

fn is_undecided(finding: &Finding) -> bool {
    finding.kind == Finding::UNKNOWN || finding.rule == ANCHOR_LOST
}

fn holds(outer: &Location, inner: &Location) -> bool {
    outer.path == inner.path && (outer.line..=outer.end_line).contains(&inner.line)
}

fn is_about(finding: &Finding, id: &str, clause: &ClauseEntry) -> bool {
    finding.related.contains(&clause.written) || (finding.rule == id && finding.location == clause.written.location)
}

fn faultless_status(inventory: &ClauseEntry, options: &Options<'_>, has_baseline: bool) -> Status {
    match &inventory.clause {
        Clause::Verify(_) if options.runner.is_none() => Status::NotRun,
        Clause::Trace(trace) if options.traces.is_none_or(|outcomes| !outcomes.contains_key(trace)) => Status::NotRun,
        clause if clause.judges_changes() && !(has_baseline && inventory.binds) => Status::Untouched,
        _ => Status::Held,
    }
}
