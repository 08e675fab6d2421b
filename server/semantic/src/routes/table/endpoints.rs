//! The routes that one handler or one mounted router adds.

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::Framework;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind, TypeRef};

use super::middleware::Unwrapped;
use super::{Draft, Flat, MAX_ROUTES, Table};
use crate::routes::path::{self, COMPUTED};
use crate::routes::setup::{Endpoint, Filter, Reach, RouterId, Shape, Use, Value};
use crate::routes::{Handover, RouteDoubt};

impl<'a> Table<'_, 'a> {
    pub(super) fn endpoint(&mut self, endpoint: &Endpoint, framework: &'static Framework) -> Flat {
        let mut flat = Flat::default();
        let own: Vec<_> = endpoint.middleware.iter().map(|it| self.install(it, framework)).collect();
        if self.is_middleware(endpoint, framework) {
            flat.leaks = own;
            let (value, branches) = (endpoint.target.clone(), endpoint.branches.clone());
            let kind = framework.kind(endpoint.row.kind.as_deref());
            let last = Use { value, kind, reach: Reach::default(), is_exclusive: false, branches };
            flat.leaks.push(self.install(&last, framework));
            flat.leaks.iter_mut().for_each(|each| each.reach = reach_of(endpoint, framework));
            return flat;
        }
        let paths: Vec<Option<&str>> = match &endpoint.paths[..] {
            [] => vec![None],
            paths => paths.iter().map(|it| Some(it.as_str())).collect(),
        };
        for target in self.unwrap(&endpoint.target) {
            let inner = self.target(&target, endpoint, framework);
            let is_mount = target.core.router().is_some();
            for &written in &paths {
                let (method, written) = written.map(path::split_method).unzip();
                let prefix = written.map(|it| if is_mount { path::without_rest(it) } else { it });
                let methods = Vec::from_iter(endpoint.methods.iter().copied().chain(method.flatten()));
                for draft in inner.drafts.iter().filter_map(|it| self.placed(it, prefix, endpoint, &target.core)) {
                    let mut draft = draft.after(&target.steps);
                    draft.pass_through(own.iter());
                    draft.branches.extend(&endpoint.branches);
                    let bypassed = endpoint.row.bypasses.as_deref().map(|name| framework.kind(Some(name)));
                    draft.bypassed = bypassed.or(draft.bypassed);
                    flat.drafts.extend(draft.for_methods(&methods));
                }
                for mut leak in inner.leaks.iter().map(|it| it.below(prefix.unwrap_or_default())) {
                    leak.steps.iter_mut().for_each(|step| step.branches.extend(&endpoint.branches));
                    flat.leaks.push(leak);
                }
            }
        }
        self.copies += flat.drafts.len() + flat.leaks.len();
        if self.copies > MAX_ROUTES * 10 || flat.drafts.len() > MAX_ROUTES {
            self.setup.cut_short_at.get_or_insert(endpoint.at);
            return Flat::default();
        }
        flat
    }

    /// A route of an endpoint's target, under that endpoint's path. `None` if no request for it arrives there.
    fn placed(&self, draft: &Draft, prefix: Option<&str>, endpoint: &Endpoint, target: &Value) -> Option<Draft> {
        let mut draft = draft.clone();
        let Some(prefix) = prefix else { return Some(draft) };
        let router = target.router().map(|it| &self.setup.routers[it.0]);
        if let Some(own) = router.and_then(|it| it.prefixes.first()).filter(|_| endpoint.row.replaces_prefix) {
            draft.path = draft.path.strip_prefix(&path::join("", own)).unwrap_or(&draft.path).to_owned();
        }
        if !endpoint.row.limits || router.is_none() {
            return Some(draft.below(prefix));
        }
        let is_below = |outer: &str, inner: &str| path::covers(&path::join(&path::as_filter(outer, true), "**"), inner);
        match () {
            _ if is_below(prefix, &draft.path) || [prefix, &draft.path].iter().any(|it| it.contains(COMPUTED)) => {
                Some(draft)
            }
            _ if is_below(&draft.path, prefix) => Some(Draft { path: path::join(prefix, ""), ..draft }),
            _ => None,
        }
    }

    /// Whether what is given as a handler only runs before later ones.
    fn is_middleware(&mut self, endpoint: &Endpoint, framework: &'static Framework) -> bool {
        let (row, kind) = (endpoint.row, framework.kind(None));
        let is_used = row.handler.is_empty() && row.mount.is_empty() && !row.middleware.is_empty();
        let is_wide = row.or_middleware && endpoint.paths.iter().any(|it| path::has_rest(it));
        let is_for_all_methods = row.or_middleware && endpoint.methods.is_empty();
        if !is_used && !is_wide && !is_for_all_methods {
            return false;
        }
        let view = self.setup.view;
        self.unwrap(&endpoint.target).iter().all(|target| match &target.core.shape {
            Shape::Function(closure) => {
                let function = view.code(closure.function);
                let takes_next = kind.next.is_some_and(|at| function::parameters(function.node).count() as isize > at);
                (is_used && takes_next) || Handover::of(view, function, kind).hands_on()
            }
            Shape::Router(_) | Shape::Unknown => false,
            // Outside code at a path of its own is taken to serve it.
            _ => is_used || is_wide || endpoint.paths.is_empty(),
        })
    }

    fn target(&mut self, target: &Unwrapped, endpoint: &Endpoint, framework: &'static Framework) -> Flat {
        let (row, view) = (endpoint.row, self.setup.view);
        let class = match target.core.shape {
            Shape::Class(class) => Some(class),
            Shape::Object(object) => self.setup.objects[object].class,
            _ => None,
        };
        let drafts = match (&target.core.shape, class, &row.key_separator) {
            (Shape::Router(router), ..) => return self.mount(*router),
            (Shape::Object(object), None, Some(separator)) => self.by_keys(*object, separator, endpoint, framework),
            (_, Some(class), _) if row.service.is_some() => self.service(view.code(class), endpoint),
            (_, Some(class), _) if framework.classes.is_some() => {
                self.class_view(view.code(class), target, endpoint, framework)
            }
            (Shape::Function(closure), ..) => {
                let function = view.code(closure.function);
                let annotated = row.handler.is_empty().then(|| self.annotated_function(function, framework));
                let annotated = annotated.filter(|drafts| !drafts.is_empty());
                annotated.unwrap_or_else(|| self.function_view(function, target, endpoint, framework))
            }
            (Shape::Outside(outside), ..) if outside.names.iter().all(|it| it.is_qualified) => {
                vec![Draft::new("", endpoint.at)]
            }
            (Shape::Flag(_) | Shape::Text(_), ..) => Vec::new(),
            _ => {
                let hides_routes = !row.mount.is_empty()
                    || row.service.is_some()
                    || row.makes.is_some() && framework.url_modules.is_some();
                let path = if hides_routes { COMPUTED } else { "" };
                vec![Draft { doubt: Some(RouteDoubt::ComputedHandler), ..Draft::new(path, endpoint.at) }]
            }
        };
        let is_default = |draft: &Draft| endpoint.methods.is_empty() && draft.method.is_none();
        let defaults: Vec<&'static str> = row.http.iter().filter_map(|it| path::method_named(it)).collect();
        let with_default = |draft: Draft| if is_default(&draft) { draft.for_methods(&defaults) } else { vec![draft] };
        Flat { drafts: drafts.into_iter().flat_map(with_default).collect(), leaks: Vec::new() }
    }

    fn mount(&mut self, router: RouterId) -> Flat {
        let at = self.setup.view.code(self.setup.routers[router.0].at);
        // A router that is mounted in itself has paths without end there.
        if self.open.contains(&router) {
            let endless = Draft { doubt: Some(RouteDoubt::TooComplex), ..Draft::new(COMPUTED, at.ptr()) };
            return Flat { drafts: vec![endless], leaks: Vec::new() };
        }
        self.mounted.insert(router);
        if !self.setup.descend(at) {
            return Flat::default();
        }
        let flat = self.flatten(router);
        self.setup.ascend();
        Flat { drafts: flat.drafts.clone(), leaks: flat.leaks.clone() }
    }

    /// The routes of an object whose keys are parts of their path.
    fn by_keys(
        &mut self,
        object: usize,
        separator: &str,
        endpoint: &Endpoint,
        framework: &'static Framework,
    ) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for (key, target) in std::mem::take(&mut self.setup.objects[object].fields) {
            let inner =
                self.endpoint(&Endpoint { target: target.clone(), paths: Vec::new(), ..endpoint.clone() }, framework);
            drafts.extend(inner.drafts.into_iter().map(|draft| match draft.path.trim_start_matches('/') {
                "" => Draft { path: format!("/{key}"), ..draft },
                rest => Draft { path: format!("/{key}{separator}{rest}"), ..draft },
            }));
            self.setup.objects[object].fields.push((key, target));
        }
        drafts
    }

    /// A route for each method that a class offers to remote callers.
    fn service(&mut self, class: NodeRef<'a>, endpoint: &Endpoint) -> Vec<Draft> {
        let view = self.setup.view;
        let methods = view.lineage(class).into_iter().take(1).flat_map(|each| view.methods(each, None));
        let is_remote = |method: &NodeRef<'a>| {
            method.has(Flags::PUBLIC | Flags::FALLIBLE) && function::parameters(method.node).next().is_some()
        };
        let draft = |method: NodeRef<'a>| {
            let result = ast::Function::of(method.node).result_type().and_then(|it| it.written_type());
            let streams = Some(!matches!(result, Some(TypeRef::Tuple(_))));
            Draft { handler: Some(method.ptr()), streams, ..Draft::new(method.node.text(), endpoint.at) }
        };
        methods.filter(is_remote).map(draft).collect()
    }

    /// The routes of one function, each after what its parameters ask for.
    pub(super) fn handled_by(
        &mut self,
        function: NodeRef<'a>,
        at: NodePtr,
        framework: &'static Framework,
    ) -> Vec<Draft> {
        let is_abstract = function.is(Kind::Function) && function::body(function.node).is_none();
        let handlers = if is_abstract { self.setup.view.implementations(function) } else { vec![function] };
        if handlers.is_empty() {
            return vec![Draft { doubt: Some(RouteDoubt::ComputedHandler), ..Draft::new("", at) }];
        }
        let draft = |handler: NodeRef<'a>| {
            let is_decorated = ast::Function::of(handler).decorators().next().is_some();
            let lists_wrappers = self.setup.applies_decorators() || !is_decorated;
            Draft {
                handler: Some(handler.ptr()),
                steps: self.injected(handler, framework),
                lists_wrappers,
                ..Draft::new("", at)
            }
        };
        handlers.into_iter().map(draft).collect()
    }
}

/// The routes that an endpoint's path and methods name.
fn reach_of(endpoint: &Endpoint, framework: &Framework) -> Reach {
    let filter = |written: &String| {
        let filter = path::as_filter(written, framework.star_is_segment);
        if endpoint.row.subtree { path::join(&filter, "**") } else { filter }
    };
    let methods = endpoint.methods.iter().copied().map(Some).chain(endpoint.methods.is_empty().then_some(None));
    let root = ["/".to_owned()];
    let paths = if endpoint.paths.is_empty() && endpoint.row.or_middleware { &root[..] } else { &endpoint.paths[..] };
    let only = methods.flat_map(|method| paths.iter().map(move |it| Filter { method, ..Filter::of(filter(it)) }));
    Reach { only: only.collect(), except: Vec::new() }
}
