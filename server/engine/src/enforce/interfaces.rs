//! `preserve api`: every client that worked against the baseline still works.

use uphold_api::{Age, Breaking, Doubt, Outcome};
use uphold_contract::Clause;
use uphold_db::{NodeRef, interruption};

use super::{Enforcer, status_of};
use crate::Finding;
use crate::check::Tally;
use crate::report::{Related, Status};

/// How many of a line's other breaks its finding spells out.
const MOST_RELATED: usize = 10;

impl Enforcer<'_> {
    /// Gives the status of the clause, if the contract has it, and its number of sites.
    pub(super) fn preserve_api(&self, tally: &mut Tally) -> (Status, usize) {
        let (diff, clauses) = (self.check.diff, &self.rule.contract.clauses);
        let index = clauses.iter().position(|clause| clause.value == Clause::PreserveApi);
        let Some(index) = index.filter(|_| self.is_everywhere() || !diff.pairing.files.is_empty()) else {
            return (Status::Untouched, 0);
        };
        let Outcome { sites, breaks, doubts } =
            interruption::postponable(|| self.compare_interfaces()).unwrap_or_default();
        let binds = self.rule.binds[index] && self.check.has_baseline;
        let breaks = breaks.into_iter().filter(|_| binds).map(|each| self.broken(each));
        let mut status = if sites > 0 { Status::Held } else { Status::Untouched };
        for mut finding in breaks.chain(doubts.into_iter().map(|doubt| self.undecided(doubt, binds))) {
            finding.related.push(self.rule.clause_places[index].clone());
            let is_touched = diff.new.file(&finding.location.path).is_some_and(|file| diff.touches(file));
            if finding.new || is_touched || self.check.options.all {
                status = status.max(status_of(&finding));
                if finding.new { tally.add_fresh(diff, finding) } else { tally.findings.push(finding) }
            }
        }
        (status, sites)
    }

    fn compare_interfaces(&self) -> Outcome {
        let (diff, is_everywhere) = (self.check.diff, self.is_everywhere());
        let (old, new) = (&self.old.scope, &self.new.scope);
        if !old.is_selective() {
            return uphold_api::compare_schemas(diff, [&old.schema_files(), &new.schema_files()], is_everywhere);
        }
        let touches_source = diff.pairing.files.iter().any(|pair| {
            pair.old
                .and_then(|file| diff.old.language(file))
                .or(pair.new.and_then(|file| diff.new.language(file)))
                .is_some()
        });
        if !touches_source && !is_everywhere {
            return Outcome::default();
        }
        let (before, after) = (diff.old.view(), diff.new.view());
        let mut classes = Vec::from_iter((0..old.written.on.len()).flat_map(|selector| old.types(&before, selector)));
        classes.sort_by_key(|class| class.ptr());
        classes.dedup();
        let mut outcome = uphold_api::compare_classes(diff, &classes);
        outcome.extend(uphold_api::compare_routes(diff, &old.routes(&before)));
        if is_everywhere {
            let selected: Vec<NodeRef<'_>> = (0..new.written.on.len()).flat_map(|it| new.types(&after, it)).collect();
            outcome.sites = outcome.sites.max(selected.len() + new.routes(&after).len());
        }
        outcome
    }

    fn broken(&self, breaking: Breaking) -> Finding {
        let help = "keep the old form working, and add the new one beside it".to_owned();
        let finding = self.new.finding(Some(&Clause::PreserveApi), breaking.location.clone(), breaking.summary(), help);
        let other = |message: String| Related { location: breaking.location.clone(), message, baseline: false };
        let related = breaking.messages.into_iter().skip(1).take(MOST_RELATED).map(other).collect();
        Finding { related, removed: breaking.removed, approvable: true, ..finding }
    }

    fn undecided(&self, Doubt { location, message, age }: Doubt, binds: bool) -> Finding {
        let finding = self.new.finding(None, location, message, "mend it, or have a person check it".to_owned());
        match age {
            Age::New if binds => self.new.left_unreadable(finding),
            Age::New | Age::Mended => finding,
            Age::Old => Finding { new: false, ..finding },
        }
    }
}
