//! Guards that a route runs because they are mounted, and that refuse less than they did.

use std::collections::{BTreeMap, BTreeSet};

use uphold_db::NodePtr;
use uphold_semantic::View;

use uphold_diff::weakening::Duty;
use uphold_semantic::routes::Continues;

use super::Reliance;
use super::weakened::relied_on_at;
use crate::Finding;

impl Reliance<'_, '_> {
    pub(super) fn weakened_middleware(&self) -> Vec<Finding> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let routes = self.evaluator.scope.routes(&new);
        let steps = routes.iter().flat_map(|route| &route.before);
        let mounted: BTreeMap<_, _> = steps.filter_map(|step| Some((step.function?, step))).collect();
        let guards = mounted.into_iter().filter(|(_, step)| step.is_matched_by(&new, self.new.guard));
        let judged = guards.filter_map(|(guard, step)| {
            let duty = match step.handover.continues() {
                Continues::Never => Duty::Wrapper,
                Continues::OnTrue => Duty::Answer(true),
                Continues::Always | Continues::OnNothing => Duty::Guard,
            };
            let finding = self.judge(old.code(self.mounted_before(guard)?), new.code(guard), duty)?;
            Some(relied_on_at(finding, new.code(*step.spellings.last()?)))
        });
        judged.collect()
    }

    /// The baseline's version of some middleware. One with no name is the only one that the same factory made.
    fn mounted_before(&self, middleware: NodePtr) -> Option<NodePtr> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let made_by_the_same = || {
            let factory = self.diff.old_function(new.code(middleware).unit().ptr())?;
            let routes = old.routes();
            let steps = routes.iter().flat_map(|route| &route.before);
            let mounted: BTreeMap<_, _> = steps.filter_map(|step| Some((step.function?, step))).collect();
            let mut alike = mounted.into_iter().filter(|(function, step)| {
                old.code(*function).unit().ptr() == factory && step.is_matched_by(&old, self.old.guard)
            });
            alike.next().filter(|_| alike.next().is_none()).map(|(function, _)| function)
        };
        self.diff.old_function(middleware).or_else(made_by_the_same)
    }

    /// Whether some code runs the rest of a route's chain, where the contract is about routes.
    pub(super) fn hands_on(&self, view: &View<'_>, code: NodePtr) -> bool {
        let handovers = || -> BTreeSet<NodePtr> {
            let routes = view.routes();
            let steps = routes.iter().flat_map(|route| &route.before);
            steps.flat_map(|it| it.handover.sites.iter().chain(&it.handover.delegations)).copied().collect()
        };
        self.evaluator.scope.has_routes() && view.memo("handovers of middleware", handovers).contains(&code)
    }

    /// Whether some code is a refusal because its framework says so, where the contract is about routes.
    pub(super) fn ends_request(&self, view: &View<'_>, code: NodePtr) -> bool {
        let refusals = || -> BTreeSet<NodePtr> {
            view.routes().iter().flat_map(|route| &route.before).flat_map(|it| it.handover.refusals.clone()).collect()
        };
        self.evaluator.scope.has_routes() && view.memo("refusals of middleware", refusals).contains(&code)
    }
}
