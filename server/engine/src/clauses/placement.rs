//! Turns a breach into a violation: where it is shown, and with which words.

use uphold_contract::{Clause, FlowTarget};
use uphold_db::NodeRef;
use uphold_diff::owner_of;
use uphold_semantic::View;
use uphold_syntax::Kind;

use super::breach::{Breach, Doubt};
use super::evaluator::Evaluator;
use super::rewrite::rewrite;
use super::violation::Violation;
use super::{unexamined, wording};
use crate::report::Location;
use crate::{Finding, Severity};

impl<'a> Evaluator<'a> {
    /// A finding under this contract, for a clause or else for code that could not be examined.
    pub fn finding(&self, clause: Option<&Clause>, location: Location, message: String, help: String) -> Finding {
        let (kind, severity) = clause
            .map_or((Finding::UNKNOWN, self.contract.severity.min(Severity::Warning)), |clause| {
                (clause.keyword(), self.contract.severity)
            });
        Finding {
            help: Some(help).filter(|help| !help.is_empty()),
            ..Finding::new(&self.contract.id, kind, severity, location, message)
        }
    }

    /// An `unknown` about covered code that the change leaves unreadable. That must not be a way past the contract.
    pub fn left_unreadable(&self, unknown: Finding) -> Finding {
        Finding { severity: self.contract.severity, approvable: true, ..unknown }
    }

    pub(super) fn violation(&self, view: &View<'a>, index: usize, root: NodeRef<'a>, breach: &Breach) -> Violation {
        let clause = &self.contract.clauses[index].value;
        let links: Vec<NodeRef<'a>> = breach.chain.iter().map(|&link| view.code(link)).collect();
        let is_about_the_function = matches!(
            clause,
            Clause::Require(_) | Clause::RequireAfter { .. } | Clause::RequireFlow { target: FlowTarget::Return, .. }
        );
        let holder = |link: NodeRef<'a>| {
            if self.scope.is_selective() && !root.contains(link.node) { root } else { owner_of(link) }
        };
        let spot = |link: NodeRef<'a>| {
            if is_about_the_function && !holder(link).is(Kind::Module) {
                holder(link).name_location()
            } else {
                link.location()
            }
        };
        // Then all the callers that have this breach share one finding.
        let is_shown_in_helper = !self.scope.is_selective()
            && match breach.doubt {
                Some(Doubt::TooDeep | Doubt::Missing(_) | Doubt::Reflection | Doubt::Generated(_)) => false,
                Some(Doubt::Unparsed(_) | Doubt::TooComplex) => true,
                Some(Doubt::Unresolved | Doubt::File | Doubt::Route(_)) | None => {
                    self.analyses[index].defers_to_callers()
                }
            };
        let is_in_scope = |(position, link): (usize, NodeRef<'a>)| match is_shown_in_helper {
            true => self.scope.covers(view, link),
            false => position == 0 && (root.contains(link.node) || root.file == link.file),
        };
        let stations: Vec<_> = links
            .iter()
            .copied()
            .enumerate()
            .rev()
            .map(|each| (owner_of(each.1), is_in_scope(each).then(|| spot(each.1))))
            .collect();
        let placed = stations.iter().find_map(|(function, location)| Some((*function, location.clone()?)));
        let (function, location) = placed.unwrap_or_else(|| (root, root.name_location()));
        let exit = breach.exit.map(|exit| view.code(exit));
        let leaver = if self.scope.is_selective() || links.is_empty() { root } else { exit.map_or(function, owner_of) };
        let (message, help) = match breach.doubt {
            Some(doubt) => wording::describe_doubt(view, clause, function, doubt),
            None => wording::describe(view, clause, leaver, breach),
        };
        let obstacle = unexamined::obstacle(view, breach);
        let mut related = wording::evidence(view, breach, &location);
        related.extend(obstacle.map(|obstacle| unexamined::where_it_stops(view, obstacle)));
        let mut finding = Finding {
            related,
            ..self.finding(Some(clause).filter(|_| breach.doubt.is_none()), location, message, help)
        };
        if let (Clause::Forbid { subject, fix: Some(template), .. }, Some(&code), None) =
            (clause, links.last(), breach.doubt)
        {
            finding.fixes.extend(rewrite(view, subject, template, code));
        }
        let at_fault = links
            .first()
            .copied()
            .filter(|first| root.contains(first.node) && exit.is_none())
            .or(exit.filter(|exit| root.contains(exit.node)))
            .unwrap_or(root);
        let violation = Violation {
            is_exit: exit.is_some(),
            doubt: breach.doubt,
            obstacle,
            stations: stations.into_iter().map(|(function, location)| (function.ptr(), location)).collect(),
            ..Violation::new(Some(index), finding, at_fault, exit.or(links.last().copied()).unwrap_or(root))
        };
        self.on_route(view, index, violation, breach)
    }
}
