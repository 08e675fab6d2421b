//! The routes that `on route` selects, and those that `except on route` leaves out.

use std::collections::BTreeSet;
use std::sync::Arc;

use uphold_contract::{RoutePattern, Selector};
use uphold_db::{FileId, NodePtr};
use uphold_diff::Diff;
use uphold_semantic::View;

use uphold_semantic::routes::{Route, Selection};

use super::ResolvedScope;

impl ResolvedScope<'_> {
    fn route_patterns(&self) -> impl Iterator<Item = &RoutePattern> {
        self.written
            .on
            .iter()
            .filter_map(|it| if let Selector::Route(pattern) = &it.value { Some(pattern) } else { None })
    }

    /// Whether the contract has an `on route` line.
    pub fn has_routes(&self) -> bool {
        self.route_patterns().next().is_some()
    }

    /// The selected routes, with those that are selected only for some value of a computed path.
    pub fn routes(&self, view: &View<'_>) -> Arc<Vec<Route>> {
        if !self.has_routes() {
            return Arc::default();
        }
        view.memo(("selected routes", self.key), || {
            let is_selected = |route: &&Route| self.selection(route) != Selection::No && self.has_route(view, route);
            view.routes().iter().filter(is_selected).chain(&self.kept_routes).cloned().collect()
        })
    }

    /// Whether `on route` names a route.
    pub fn selection(&self, route: &Route) -> Selection {
        let kept = self.kept_routes.contains(route).then_some(Selection::Yes);
        self.route_patterns().map(|pattern| route.is_selected_by(pattern)).chain(kept).max().unwrap_or(Selection::No)
    }

    /// Whether the other lines of the scope let a route in.
    pub(super) fn has_route(&self, view: &View<'_>, route: &Route) -> bool {
        let site = view.code(route.site());
        (self.has_file(site.file) || self.has_file(route.declaration.file))
            && !self.excepts(site)
            && !self.excepts_route(route)
    }

    fn excepts_route(&self, route: &Route) -> bool {
        self.written.except_routes.iter().any(|pattern| route.is_excepted_by(pattern))
    }

    /// Whether `except on route` names all the routes of a handler.
    pub(super) fn excepts_handler(&self, view: &View<'_>, function: NodePtr) -> bool {
        !self.written.except_routes.is_empty() && {
            let routes = view.routes();
            let mut own = routes.iter().filter(|route| route.handler == Some(function)).peekable();
            own.peek().is_some() && own.all(|route| self.excepts_route(route))
        }
    }

    /// The routes that one entry of an `on route` line selects.
    pub fn routes_named(&self, view: &View<'_>, pattern: &RoutePattern) -> Vec<Route> {
        self.routes(view).iter().filter(|route| route.is_selected_by(pattern) != Selection::No).cloned().collect()
    }

    /// The files that have the handler of a selected route, or the declaration of one that has none.
    pub(super) fn route_files(&self, view: &View<'_>) -> Arc<BTreeSet<FileId>> {
        if !self.has_routes() {
            return Arc::default();
        }
        view.memo(("route files", self.key), || self.routes(view).iter().map(|route| route.site().file).collect())
    }

    /// Whether a function is selected by anything but its routes.
    pub fn selects_without_route(&self, view: &View<'_>, function: NodePtr) -> bool {
        let mut others = self.written.on.iter().enumerate().filter(|(_, it)| !matches!(it.value, Selector::Route(_)));
        self.kept_functions.contains(&function)
            || others.any(|(index, _)| self.selected_by(view, index, function.file).contains(&function))
    }

    /// The new routes of the handlers that a change takes out of the contract's words.
    pub(super) fn moved_routes(&self, baseline: &ResolvedScope<'_>, diff: Diff<'_>) -> Vec<Route> {
        let (old, new) = (diff.old.view(), self.program.view());
        let (before, after) = (baseline.routes(&old), self.routes(&new));
        let covered = before.iter().filter(|route| baseline.selection(route) == Selection::Yes);
        let handlers: BTreeSet<NodePtr> = covered.filter_map(|route| route.handler).collect();
        let mut moved = Vec::new();
        for (from, to) in handlers.into_iter().filter_map(|from| Some((from, diff.new_function(from)?))) {
            if after.iter().all(|route| route.handler != Some(to)) {
                let (was, is) = (old.routes(), new.routes());
                let existed = |route: &Route| {
                    was.iter()
                        .any(|it| it.handler == Some(from) && (it.method, it.shape()) == (route.method, route.shape()))
                };
                moved.extend(
                    is.iter()
                        .filter(|route| route.handler == Some(to) && route.doubt.is_none() && !existed(route))
                        .cloned(),
                );
            }
        }
        moved
    }
}
