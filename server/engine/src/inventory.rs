//! What is in force for a change: each clause in force with its places, each contract's text, and the waivers.

use std::collections::BTreeMap;
use std::ops::Range;

use uphold_contract::Clause;
use uphold_db::{FileId, interruption, parallel};
use uphold_diff::Diff;
use uphold_semantic::Program;

use crate::clauses::Evaluator;
use crate::gate::contracts::Contracts;
use crate::gate::rules::Rule;
use crate::gate::{Gate, waivers};
use crate::report::{Location, Related};
use crate::{Change, Roles};

pub struct Inventory {
    /// By the contract's id.
    pub clauses: BTreeMap<String, Vec<ClauseEntry>>,
    /// The contracts and migrations of each state, by id.
    pub baseline_blocks: BTreeMap<String, Block>,
    pub blocks: BTreeMap<String, Block>,
    pub waivers: Vec<WaiverEntry>,
}

/// A contract or a migration, as it is written.
pub struct Block {
    pub location: Location,
    /// With `\n` for each line end.
    pub text: String,
}

pub struct ClauseEntry {
    pub clause: Clause,
    /// Where it is written. Its findings have this among their related places, or as their own place.
    pub written: Related,
    /// Whether it binds this change. One that judges the change itself does not until the baseline has it.
    pub binds: bool,
    /// The code that it restricts, or else the selected functions that it is about.
    pub places: Vec<Location>,
}

pub struct WaiverEntry {
    pub rule: String,
    pub reason: String,
    pub location: Location,
    pub new: bool,
}

impl Change {
    /// Looks at every file, so it costs as much as a check of them all.
    pub fn inventory(&self, is_approved: bool) -> Inventory {
        let diff = self.diff();
        let gate = Gate::new(diff, self.has_baseline(), is_approved);
        let roles = gate.roles();
        let rules = gate.rules(&roles).rules;
        let with_id = |rule: &Rule<'_>| (rule.contract.id.value.clone(), self.clauses(rule, &roles));
        Inventory {
            clauses: rules.iter().map(with_id).collect(),
            baseline_blocks: blocks(&gate.old),
            blocks: blocks(&gate.new),
            waivers: all_waivers(diff, &roles),
        }
    }

    fn clauses(&self, rule: &Rule<'_>, roles: &Roles) -> Vec<ClauseEntry> {
        let diff = self.diff();
        let (_, after) = rule.scopes(roles, diff);
        let evaluator = Evaluator::new(&rule.contract, &rule.fails, &rule.followed.parameters, after, diff.new, None);
        let (view, mut files) = (diff.new.view(), Vec::new());
        if evaluator.reads_code() {
            files = [evaluator.candidates(&view), evaluator.scope.outlying_files(&view)].concat();
            files.sort_unstable();
            files.dedup();
        }
        // The check reports a file that makes the analysis panic.
        let by_file =
            parallel::map(&files, |&file| interruption::survive_panic(|| evaluator.places(file)).unwrap_or_default());
        let entry = |(index, clause): (usize, &uphold_contract::Spanned<Clause>)| {
            let found = by_file.iter().filter_map(|places| places.get(index)).flatten();
            let mut places: Vec<Location> = found.filter(|_| clause.has_places()).cloned().collect();
            places.sort();
            let (written, binds) = (rule.clause_places[index].clone(), rule.binds[index]);
            ClauseEntry { clause: clause.value.clone(), written, binds, places }
        };
        rule.contract.clauses.iter().enumerate().map(entry).collect()
    }
}

fn blocks(contracts: &Contracts) -> BTreeMap<String, Block> {
    let mut blocks = BTreeMap::new();
    for source in &contracts.sources {
        let block = |span: &Range<usize>| Block {
            location: source.location(span),
            text: source.text.as_str()[span.clone()].to_owned(),
        };
        let contracts = source.parsed.contracts.iter().map(|contract| (&contract.id, &contract.span));
        for (id, span) in contracts.chain(source.parsed.migrations.iter().map(|each| (&each.id, &each.span))) {
            blocks.entry(id.value.clone()).or_insert_with(|| block(span));
        }
    }
    blocks
}

fn all_waivers(diff: Diff<'_>, roles: &Roles) -> Vec<WaiverEntry> {
    let is_checked =
        |program: &Program, file| program.language(file).is_some() && !roles.is_ignored(program.path(file));
    let files: Vec<FileId> =
        diff.new.files().filter(|&file| is_checked(diff.new, file) || diff.touches(file)).collect();
    let in_file = |&file: &FileId| {
        let found = waivers::waivers(diff.new, file);
        let before = diff.old_file(file).filter(|_| !found.is_empty()).map(|old| waivers::waivers(diff.old, old));
        let mut before = before.map(|before| before.to_vec()).unwrap_or_default();
        let entry = found.iter().filter(|waiver| !waiver.reason.is_empty()).map(|waiver| {
            let same = before.iter().position(|old| (&old.rule, &old.reason) == (&waiver.rule, &waiver.reason));
            WaiverEntry {
                rule: waiver.rule.clone(),
                reason: waiver.reason.clone(),
                location: waiver.location.clone(),
                new: same.map(|index| before.remove(index)).is_none(),
            }
        });
        entry.collect::<Vec<_>>()
    };
    let mut all: Vec<_> = parallel::map(&files, in_file).into_iter().flatten().collect();
    all.sort_by(|left, right| left.location.cmp(&right.location));
    all
}
