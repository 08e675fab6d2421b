//! Which routes a piece of middleware runs for.

use uphold_grammars::routing::{Framework, MiddlewareKind};

use super::{Draft, Step, Table};
use crate::routes::setup::{Filter, Item, Reach, Router, Use};
use crate::routes::{Certainty, Selection, path};

/// Middleware on a router.
#[derive(Clone)]
pub(super) struct Installed {
    pub steps: Vec<Step>,
    pub reach: Reach,
    pub is_exclusive: bool,
    pub kind: &'static MiddlewareKind,
}

impl Installed {
    /// As the router sees it on which its own is mounted.
    pub fn below(&self, prefix: &str) -> Installed {
        let prefix = path::as_filter(prefix, true);
        let moved = |filter: &Filter| Filter { path: path::join(&prefix, &filter.path), ..filter.clone() };
        let all = [Filter::of("/**")];
        let only = if self.reach.only.is_empty() { &all[..] } else { &self.reach.only[..] };
        let reach =
            Reach { only: only.iter().map(moved).collect(), except: self.reach.except.iter().map(moved).collect() };
        Installed { reach, ..self.clone() }
    }
}

impl Table<'_, '_> {
    pub(super) fn installed(&mut self, item: &Item, framework: &'static Framework) -> Vec<Installed> {
        match item {
            Item::Use(mounted) => vec![self.install(mounted, framework)],
            Item::Rule(rule) => {
                let rule = self.setup.routers[rule.0].clone();
                let all = rule.items.iter().flat_map(|item| self.installed(item, framework));
                all.map(|each| Installed { reach: rule.reach.clone(), ..each }).collect()
            }
            Item::Endpoint(_) => Vec::new(),
        }
    }

    pub(super) fn install(&mut self, mounted: &Use, framework: &'static Framework) -> Installed {
        let mut steps = self.middleware(&mounted.value, mounted.kind, framework);
        steps.iter_mut().for_each(|step| step.branches.extend(&mounted.branches));
        Installed { steps, reach: mounted.reach.clone(), is_exclusive: mounted.is_exclusive, kind: mounted.kind }
    }
}

impl Draft {
    /// Puts before the route those of a router's middleware that reach it.
    pub(super) fn pass_through<'i>(&mut self, installed: impl Iterator<Item = &'i Installed>) {
        let mut steps = Vec::new();
        let bypassed = self.bypassed;
        for each in installed.filter(|each| bypassed.is_none_or(|kind| !std::ptr::eq(kind, each.kind))) {
            let mut selection = self.is_reached(&each.reach, each.is_exclusive);
            if each.is_exclusive {
                let earlier = self.is_ruled;
                self.is_ruled = earlier.max(selection);
                selection = selection.min(opposite(earlier));
            }
            let mut own = if selection == Selection::No { Vec::new() } else { each.steps.clone() };
            for step in own.iter_mut().filter(|_| selection == Selection::Perhaps) {
                step.middleware.certainty = step.middleware.certainty.max(Certainty::Unknown);
            }
            let position = if each.kind.last_runs_first { 0 } else { steps.len() };
            steps.splice(position..position, own);
        }
        self.steps.splice(0..0, steps);
    }

    /// Takes out the steps that leave the route out by its whole path.
    pub(super) fn apply_exceptions(&mut self) {
        let mut steps = std::mem::take(&mut self.steps);
        steps.retain_mut(|step| {
            let selection = step.except.iter().map(|filter| self.fits(filter)).max();
            if selection == Some(Selection::Perhaps) {
                step.middleware.certainty = Certainty::Conditional;
            }
            selection != Some(Selection::Yes)
        });
        self.steps = steps;
    }

    /// Puts the route behind those extensions that reach it, each given as its router and its middleware.
    pub(super) fn pass_through_extensions<'e>(&mut self, all: impl Iterator<Item = (&'e Router, &'e [Installed])>) {
        let (mut reaching, mut taken) = (Vec::new(), Selection::No);
        for (router, installed) in all {
            let selection = self.is_reached(&router.reach, false);
            let earlier = if router.is_exclusive { taken } else { Selection::No };
            // Extensions for all paths are those of different profiles, or parts of one.
            if router.is_exclusive && !router.reach.only.is_empty() {
                taken = taken.max(selection);
            }
            for each in installed.iter().filter(|_| selection != Selection::No && earlier != Selection::Yes) {
                let mut each = each.clone();
                for step in each.steps.iter_mut().filter(|_| earlier == Selection::Perhaps) {
                    step.middleware.certainty = step.middleware.certainty.max(Certainty::Unknown);
                }
                reaching.push(each);
            }
        }
        self.pass_through(reaching.iter());
    }

    /// Whether all the route's requests are reached. If `some_count`, only some being reached is a doubt.
    pub(super) fn is_reached(&self, reach: &Reach, some_count: bool) -> Selection {
        let only = reach.only.iter().map(|filter| match self.fits(filter) {
            selection if filter.method.is_none() || self.method.is_some() => selection,
            selection => selection.min(if some_count { Selection::Perhaps } else { Selection::No }),
        });
        let except = reach.except.iter().map(|filter| self.fits(filter)).max().unwrap_or(Selection::No);
        only.max().unwrap_or(Selection::Yes).min(opposite(except))
    }

    pub(super) fn surely_fits(&self, filter: &Filter) -> bool {
        self.fits(filter) == Selection::Yes
    }

    fn fits(&self, filter: &Filter) -> Selection {
        let is_other_method = filter.method.zip(self.method).is_some_and(|(wanted, own)| wanted != own);
        match () {
            _ if is_other_method || filter.class.is_some_and(|class| Some(class) != self.controller) => Selection::No,
            _ if path::covers(&filter.path, &self.path) => Selection::Yes,
            _ if path::may_match(&filter.path, &self.path) => Selection::Perhaps,
            _ => Selection::No,
        }
    }
}

fn opposite(selection: Selection) -> Selection {
    match selection {
        Selection::No => Selection::Yes,
        Selection::Perhaps => Selection::Perhaps,
        Selection::Yes => Selection::No,
    }
}
