//! The anchors in a contract's `on route` and `except on route` lines.

use std::ops::Range;

use uphold_contract::RoutePattern;
use uphold_semantic::routes::{Route, Selection};

use super::{Anchors, LOST};
use crate::Severity;

impl Anchors<'_, '_> {
    pub(super) fn route(&mut self, pattern: &RoutePattern, span: &Range<usize>) {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        if !self.new.routes_named(&new, pattern).is_empty() {
            return;
        }
        let what = format!("`on route {}`", self.source_of(span));
        if self.old.routes_named(&old, pattern).is_empty() {
            let help = remedy(pattern, &new.routes());
            self.report(LOST, Severity::Warning, span, format!("{what} selects no route, so it guards nothing"), help);
        } else {
            self.lost(span, what, true, None);
        }
    }

    /// An exception that has lost its route does no harm, so only one that is being written is looked at.
    pub(super) fn excepted_routes(&mut self) {
        let new = self.diff.new.view();
        let is_edited = |span: &Range<usize>| {
            self.diff.new.file(&self.written.source.location(span).path).is_some_and(|file| self.diff.touches(file))
        };
        let edited: Vec<_> = self.contract().scope.except_routes.iter().filter(|it| is_edited(&it.span)).collect();
        for pattern in edited {
            let routes = new.routes();
            if !routes.iter().any(|route| route.is_excepted_by(pattern)) {
                let message = format!("`except on route {}` leaves out no route", self.source_of(&pattern.span));
                self.report(LOST, Severity::Warning, &pattern.span, message, remedy(pattern, &routes));
            }
        }
    }
}

fn remedy(pattern: &RoutePattern, routes: &[Route]) -> String {
    let anywhere = RoutePattern { method: None, path: format!("/**{}", pattern.path) };
    let any_method = RoutePattern { method: None, ..pattern.clone() };
    let first = |pattern: &RoutePattern| routes.iter().find(|route| route.is_selected_by(pattern) == Selection::Yes);
    let literal = pattern.path.trim_end_matches(['*', '/']);
    let distance = |route: &&Route| {
        let start: String = route.path.chars().take(literal.chars().count() + 1).collect();
        strsim::damerau_levenshtein(literal, start.trim_end_matches('/'))
    };
    match (first(&any_method), first(&anywhere), routes.iter().min_by_key(distance)) {
        (Some(route), ..) if route.method.is_none() && pattern.method.is_some() => {
            format!("`{route}` answers all methods, so leave the method out")
        }
        (Some(route), ..) if route.is_selected_by(pattern) == Selection::Yes => {
            format!("the contract's other lines leave out `{route}`")
        }
        (Some(route), ..) => format!("the path fits `{route}`, which has another method"),
        (_, Some(route), _) => format!("write the whole path, with its mounted prefixes, as in `{route}`"),
        (.., Some(route)) => format!("the nearest is `{route}`; `uphold routes` lists them all"),
        _ => "no route was found at all; docs/routes.md, in the repository of Uphold, lists the frameworks".to_owned(),
    }
}
