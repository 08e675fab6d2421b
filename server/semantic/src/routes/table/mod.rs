//! Reads the routes off the routers that the set-up code has built.

mod actions;
mod annotations;
mod classes;
mod conventions;
mod endpoints;
mod metadata;
mod middleware;
mod modules;
mod naming;
mod reach;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::NodePtr;
use uphold_grammars::routing::{Covers, Framework, Makes, MiddlewareKind};

use self::reach::Installed;
use super::path::{self, COMPUTED};
use super::setup::{Branches, Filter, Interpreter, Item, RouterId};
use super::{Certainty, Middleware, Route, RouteDoubt};

/// Routers that are mounted many times in each other multiply. Past this, the rest are unknown.
const MAX_ROUTES: usize = 50_000;

struct Table<'v, 'a> {
    setup: Interpreter<'v, 'a>,
    flattened: FxHashMap<RouterId, Rc<Flat>>,
    mounted: FxHashSet<RouterId>,
    /// The routers whose routes are being listed.
    open: Vec<RouterId>,
    /// How many routes have been copied from one router into another.
    copies: usize,
    /// The functions whose dependencies are being listed.
    injecting: Vec<NodePtr>,
}

/// A router's routes, with paths that start where it is mounted.
#[derive(Default)]
struct Flat {
    drafts: Vec<Draft>,
    /// Its middleware, which a request passes that falls through it.
    leaks: Vec<Installed>,
}

/// A route, as far as some of the routers above it have been read.
#[derive(Clone)]
struct Draft {
    method: Option<&'static str>,
    path: String,
    declaration: NodePtr,
    handler: Option<NodePtr>,
    controller: Option<NodePtr>,
    /// The keys that its annotations set.
    metadata: Vec<String>,
    steps: Vec<Step>,
    branches: Branches,
    lists_wrappers: bool,
    /// For a method of a service, whether it streams.
    streams: Option<bool>,
    /// Whether one of the rules that exclude each other has applied to it.
    is_ruled: super::Selection,
    /// The kind of middleware that the routers above do not run for it.
    bypassed: Option<&'static MiddlewareKind>,
    doubt: Option<RouteDoubt>,
}

#[derive(Clone)]
struct Step {
    middleware: Middleware,
    phase: i8,
    streams: bool,
    exempts: bool,
    /// The routes that it does not run for, by their whole paths.
    except: Vec<Filter>,
    branches: Branches,
}

pub(super) fn routes(setup: Interpreter<'_, '_>) -> Vec<Route> {
    let mut table = Table {
        setup,
        flattened: FxHashMap::default(),
        mounted: FxHashSet::default(),
        open: Vec::new(),
        copies: 0,
        injecting: Vec::new(),
    };
    let frameworks = table.setup.frameworks();
    for &framework in &frameworks {
        table.add_url_modules(framework);
        table.add_files(framework);
    }
    let mut drafts: Vec<Draft> = frameworks.into_iter().flat_map(|it| table.annotated_routes(it)).collect();
    // Of routers that are mounted in each other, the first to be read is served.
    let routers = table.setup.routers.iter().enumerate();
    let applications = Vec::from_iter(routers.filter(|(_, it)| it.role == Makes::Application).map(|(at, _)| at));
    applications.into_iter().for_each(|at| _ = table.flatten(RouterId(at)));
    let mut index = 0;
    while index < table.setup.routers.len() {
        table.flatten(RouterId(index));
        index += 1;
    }
    drafts.extend(table.served());
    if let Some(at) = table.setup.cut_short_at {
        drafts.push(Draft { doubt: Some(RouteDoubt::TooComplex), ..Draft::new(COMPUTED, at) });
    }
    drafts.into_iter().map(Draft::finish).collect()
}

impl Table<'_, '_> {
    /// The routes of the routers that are mounted on no other.
    fn served(&self) -> Vec<Draft> {
        let routers = &self.setup.routers;
        let roots = (0..routers.len()).map(RouterId).filter(|it| !self.mounted.contains(it));
        let (applications, others): (Vec<_>, Vec<_>) =
            roots.partition(|it| matches!(routers[it.0].role, Makes::Application | Makes::Default));
        let drafts_of = |router: &RouterId| self.flattened[router].drafts.iter().cloned();
        let mounts_unseen = |router: &RouterId| {
            let mut drafts = self.flattened[router].drafts.iter();
            drafts.any(|it| it.doubt == Some(RouteDoubt::ComputedHandler) && it.path.ends_with(COMPUTED))
        };
        let has_unseen_mount = applications.iter().any(mounts_unseen);
        let unseen = |draft: Draft| Draft { doubt: Some(RouteDoubt::UnseenMount), ..draft.below(COMPUTED) };
        let mut drafts = Vec::new();
        for id in &applications {
            // Where every router can be served, one that has been handed away may be what another mounts.
            if routers[id.0].has_escaped && has_unseen_mount && !mounts_unseen(id) {
                drafts.extend(drafts_of(id).map(unseen));
            } else {
                drafts.extend(without_base_path(drafts_of(id).collect()));
            }
        }
        for id in others {
            let router = &routers[id.0];
            // A procedure, or a handler for one method, is no route until it has been given a path.
            let own = drafts_of(&id).filter(|it| !it.path.is_empty());
            if !self.has_application(router.framework) {
                drafts.extend(own);
            } else if router.has_escaped || has_unseen_mount {
                drafts.extend(own.map(unseen));
            }
        }
        drafts
    }

    fn has_application(&self, framework: &Framework) -> bool {
        self.setup.routers.iter().any(|it| it.role == Makes::Application && std::ptr::eq(it.framework, framework))
    }

    fn flatten(&mut self, id: RouterId) -> Rc<Flat> {
        if let Some(known) = self.flattened.get(&id) {
            return known.clone();
        }
        self.open.push(id);
        let router = self.setup.routers[id.0].clone();
        let (mut drafts, mut installed) = (Vec::new(), Vec::new());
        for (position, item) in router.items.iter().enumerate() {
            let flat = match item {
                Item::Endpoint(endpoint) => self.endpoint(endpoint, router.framework),
                _ => Flat { drafts: Vec::new(), leaks: self.installed(item, router.framework) },
            };
            drafts.extend(flat.drafts.into_iter().map(|draft| (position, draft)));
            installed.extend(flat.leaks.into_iter().map(|each| (position, each)));
        }
        let mut flat = Flat::default();
        for (position, mut draft) in drafts {
            let covers = |mounted_at: usize| match router.covers {
                Covers::Later => mounted_at < position,
                Covers::Earlier => mounted_at > position,
                Covers::All => true,
            };
            draft.pass_through(installed.iter().filter(|(at, _)| covers(*at)).map(|(_, each)| each));
            flat.drafts.extend(self.prefixed(id, draft));
        }
        for prefix in router.prefixes.iter().map(String::as_str).chain(router.prefixes.is_empty().then_some("")) {
            let leaks = installed.iter().filter(|_| router.framework.falls_through);
            flat.leaks.extend(leaks.map(|(_, each)| each.below(prefix)));
        }
        let flat = Rc::new(flat);
        self.open.pop();
        self.flattened.insert(id, flat.clone());
        flat
    }

    /// A route with a router's own prefix and methods.
    fn prefixed(&self, router: RouterId, draft: Draft) -> Vec<Draft> {
        let router = &self.setup.routers[router.0];
        let is_exempt = router.role == Makes::Application && router.reach.except.iter().any(|it| draft.surely_fits(it));
        let prefixes = if is_exempt { &[] } else { &router.prefixes[..] };
        let draft = if router.infix.is_empty() { draft } else { draft.below(&router.infix) };
        draft.below_each(prefixes).into_iter().flat_map(|each| each.for_methods(&router.methods)).collect()
    }
}

/// An application that may be deployed under any path has its routes written from there on.
fn without_base_path(mut drafts: Vec<Draft>) -> Vec<Draft> {
    /// A computed prefix of fewer routes, or of less than a third of them, is no such path.
    const FEWEST_ROUTES: usize = 10;
    let base = format!("/{COMPUTED}");
    let is_below =
        |draft: &Draft| draft.doubt.is_none() && (draft.path == base || draft.path.starts_with(&format!("{base}/")));
    let count = drafts.iter().filter(|it| is_below(it)).count();
    if count >= FEWEST_ROUTES && count * 3 >= drafts.len() {
        // The base path may end in its own slash, as in `{prefix}admin/`.
        let starts_with_it = |draft: &&mut Draft| draft.doubt.is_none() && draft.path.starts_with(&base);
        drafts.iter_mut().filter(starts_with_it).for_each(|draft| draft.path = draft.path.split_off(base.len()));
    }
    drafts
}

impl Draft {
    /// An empty path is one that has not been given yet.
    fn new(path: &str, declaration: NodePtr) -> Draft {
        Draft {
            method: None,
            path: path.to_owned(),
            declaration,
            handler: None,
            controller: None,
            metadata: Vec::new(),
            steps: Vec::new(),
            branches: Vec::new(),
            lists_wrappers: true,
            streams: None,
            is_ruled: super::Selection::No,
            bypassed: None,
            doubt: None,
        }
    }

    fn below(self, prefix: &str) -> Draft {
        Draft { path: path::join(prefix, &self.path), ..self }
    }

    fn below_each(self, prefixes: &[String]) -> Vec<Draft> {
        if prefixes.is_empty() { vec![self] } else { prefixes.iter().map(|it| self.clone().below(it)).collect() }
    }

    /// What is left of it where only some methods are let in. With none, all are.
    fn for_methods(self, methods: &[&'static str]) -> Vec<Draft> {
        if methods.is_empty() {
            return vec![self];
        }
        let fitting = methods.iter().filter(|method| self.method.is_none_or(|own| own == **method));
        fitting.map(|method| Draft { method: Some(method), ..self.clone() }).collect()
    }

    fn after(mut self, steps: &[Step]) -> Draft {
        self.steps.splice(0..0, steps.iter().cloned());
        self
    }

    fn finish(mut self) -> Route {
        self.apply_exceptions();
        self.steps.sort_by_key(|step| step.phase);
        let exempted: Vec<i8> = self.steps.iter().filter(|step| step.exempts).map(|step| step.phase).collect();
        self.steps.retain(|step| step.exempts || !exempted.contains(&step.phase));
        self.steps.retain(|step| self.streams.is_none_or(|streams| streams == step.streams));
        let settle = |Step { mut middleware, branches, .. }: Step| {
            if !branches.iter().all(|branch| self.branches.contains(branch)) {
                middleware.certainty = Certainty::Conditional;
            }
            middleware
        };
        Route {
            before: self.steps.into_iter().map(settle).collect(),
            doubt: self.doubt.or(self.path.contains(COMPUTED).then_some(RouteDoubt::ComputedPath)),
            path: path::join("", &self.path),
            method: self.method,
            declaration: self.declaration,
            handler: self.handler,
            lists_wrappers: self.lists_wrappers,
        }
    }
}
