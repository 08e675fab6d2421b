//! Judges each route that `on route` selects by itself, with what runs before its handler.

use uphold_db::{FileId, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_semantic::routes::{Certainty, Middleware, Route, RouteDoubt, Selection};

use super::analysis::{Analysis, Condition};
use super::breach::{Breach, Doubt};
use super::context::{Context, Guesses};
use super::evaluator::Evaluator;
use super::region::Region;
use super::violation::Violation;
use super::wording;
use crate::report::Related;

impl<'a> Evaluator<'a> {
    /// What goes wrong when a root is run: on each of its routes, if that is how it is selected.
    pub(super) fn breaches_by_route(
        &self,
        context: Context<'_, 'a>,
        index: usize,
        root: NodeRef<'a>,
        follows_calls: bool,
    ) -> Vec<Breach> {
        let (routes, analysis) = (self.scope.routes(context.view), &self.analyses[index]);
        let alone = || analysis.breaches(context, root, follows_calls);
        let own: Vec<_> = routes.iter().enumerate().filter(|(_, route)| route.handler == Some(root.ptr())).collect();
        if own.is_empty() {
            return alone();
        }
        let mut breaches =
            if self.scope.selects_without_route(context.view, root.ptr()) { alone() } else { Vec::new() };
        for (position, route) in own {
            let found = self.judged(route, position, |weakest| match analysis {
                Analysis::Paths(rule) => rule.route_breaches(context, route, weakest),
                Analysis::Reach { condition: Condition::Outside(opener), .. }
                    if route.before.iter().any(|it| it.certainty <= weakest && opens(context, it, opener)) =>
                {
                    Vec::new()
                }
                _ => alone(),
            });
            // Only a guard can be missing on one route and not on another.
            let is_new = |breach: &Breach| {
                matches!(analysis, Analysis::Paths(_)) || breaches.iter().all(|it| it.identity() != breach.identity())
            };
            let fresh: Vec<Breach> = found.into_iter().filter(is_new).collect();
            breaches.extend(fresh);
        }
        breaches
    }

    /// A route's breaches. Those that rest on a computed path are doubts.
    fn judged(&self, route: &Route, position: usize, find: impl Fn(Certainty) -> Vec<Breach>) -> Vec<Breach> {
        let mut breaches = find(Certainty::Sure);
        let has_unknown = !breaches.is_empty() && route.before.iter().any(|it| it.certainty == Certainty::Unknown);
        let at_best = has_unknown.then(|| find(Certainty::Unknown));
        for breach in &mut breaches {
            let may_be_guarded =
                at_best.as_ref().is_some_and(|all| all.iter().all(|it| it.identity() != breach.identity()));
            let is_open = self.scope.selection(route) != Selection::Yes || route.handler.is_none();
            let doubt = route.doubt.filter(|_| is_open).or(may_be_guarded.then_some(RouteDoubt::ComputedMiddleware));
            breach.doubt = breach.doubt.or(doubt.map(Doubt::Route));
            breach.route = Some(position);
        }
        breaches
    }

    /// The violations of those routes in a file whose handler is outside code, or is computed.
    pub(super) fn unhandled_routes(&self, view: &View<'a>, index: usize, file: FileId) -> (Vec<Violation>, usize) {
        let (routes, guesses) = (self.scope.routes(view), Guesses::new());
        let unhandled = routes.iter().enumerate().filter(|(_, it)| it.handler.is_none() && it.declaration.file == file);
        let (mut violations, mut count) = (Vec::new(), 0);
        for (position, route) in unhandled {
            let lacking = |is_lacking: bool| Vec::from_iter(is_lacking.then(|| Breach::at(Vec::new())));
            let breaches = self.judged(route, position, |weakest| match &self.analyses[index] {
                Analysis::Paths(rule) => rule.route_breaches(self.context(view, &guesses), route, weakest),
                Analysis::Declared(patterns) => lacking(!mounts(view, route, patterns, weakest)),
                other => lacking(route.doubt.is_some() && !other.matchers().is_empty()),
            });
            violations.extend(
                breaches.iter().map(|breach| self.violation(view, index, view.code(route.declaration), breach)),
            );
            count += 1;
        }
        (violations, count)
    }

    /// A handler's lack of a declaration, once for each of its routes whose middleware does not make up for it.
    pub(super) fn undeclared_routes(
        &self,
        view: &View<'a>,
        index: usize,
        handler: NodeRef<'a>,
        patterns: &Matcher,
    ) -> Option<Vec<Violation>> {
        let routes = self.scope.routes(view);
        let own: Vec<_> = routes.iter().enumerate().filter(|(_, route)| route.handler == Some(handler.ptr())).collect();
        if own.is_empty() || self.scope.selects_without_route(view, handler.ptr()) {
            return None;
        }
        let breaches = own.into_iter().flat_map(|(position, route)| {
            self.judged(route, position, |weakest| {
                Vec::from_iter((!mounts(view, route, patterns, weakest)).then(|| Breach::at(Vec::new())))
            })
        });
        Some(breaches.map(|breach| self.violation(view, index, handler, &breach)).collect())
    }

    /// Says which route a violation is on.
    pub(super) fn on_route(
        &self,
        view: &View<'a>,
        index: usize,
        mut violation: Violation,
        breach: &Breach,
    ) -> Violation {
        let routes = self.scope.routes(view);
        let Some(route) = breach.route.and_then(|position| routes.get(position)) else { return violation };
        let (finding, clause) = (&mut violation.finding, &self.contract.clauses[index].value);
        let is_bare = breach.chain.is_empty() && breach.exit.is_none();
        match (breach.doubt, &self.analyses[index]) {
            (Some(Doubt::Route(doubt)), _) => {
                finding.message = format!("cannot tell whether `{route}` keeps `{}`: {doubt}", clause.keyword());
            }
            (None, Analysis::Declared(patterns)) => {
                let holder = route.handler.map_or("it".to_owned(), |it| wording::named(view.code(it)));
                finding.message = format!("on `{route}`, {holder} does not declare {patterns}");
                finding.help = Some(format!("add {patterns} to it"));
            }
            (None, Analysis::Paths(rule)) if is_bare => {
                finding.message =
                    format!("`{route}` is served by outside code, and nothing before that runs {}", rule.guard);
                finding.help = Some(format!("put {} before it, or leave it out with `except on route`", rule.guard));
            }
            (_, Analysis::Paths(_)) => finding.message = format!("on `{route}`, {}", finding.message),
            _ => return violation,
        }
        let declaration = view.code(route.declaration);
        if route.handler.is_some() && declaration.parent().is_some() {
            let names: Vec<&str> =
                route.before.iter().filter(|it| it.certainty == Certainty::Sure).map(|it| it.name.as_str()).collect();
            let before = if names.is_empty() { "nothing".to_owned() } else { format!("only `{}`", names.join("`, `")) };
            let message = format!("the route is declared here, and {before} runs before its handler");
            finding.related.push(Related { location: declaration.name_location(), message, baseline: false });
        }
        violation.surroundings = hash_of((violation.surroundings, route.method, route.shape()));
        violation
    }
}

fn mounts(view: &View<'_>, route: &Route, patterns: &Matcher, weakest: Certainty) -> bool {
    route.before.iter().any(|it| it.certainty <= weakest && it.is_matched_by(view, patterns))
}

/// Whether all that comes after some middleware runs inside a block.
fn opens(context: Context<'_, '_>, middleware: &Middleware, opener: &Matcher) -> bool {
    let (view, sites) = (context.view, &middleware.handover.sites);
    let is_inside = |site: NodeRef<'_>| {
        let (site, function) = (view.code(site.ptr()), middleware.function.map(|it| view.code(it)));
        function.is_some_and(|it| {
            it.contains(site.node) && Region::OpenedBy(opener).contains(context, it, site) == Some(true)
        })
    };
    middleware.is_matched_by(view, opener)
        || (!sites.is_empty() && sites.iter().all(|site| is_inside(view.code(*site))))
}
