//! Does to routers what a framework's rows say.

use std::rc::Rc;
use std::sync::LazyLock;

use uphold_contract::wildcard;
use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, Makes, Row};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};

use super::router::Router;
use super::value::Adapted;
use super::{
    Arguments, Endpoint, Filter, GLOBALS, Interpreter, Invocation, Item, Outside, Reach, RouterId, Shape, Use, Value,
};
use crate::routes::path::{self, COMPUTED};
use crate::steps::callee_name;

/// For an endpoint that no row has made.
pub static PLAIN: LazyLock<Row> = LazyLock::new(Row::default);

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn function_row(
        &self,
        callee: &Outside,
        arguments: &Arguments,
    ) -> Option<(&'static Framework, &'static Row)> {
        let rows = self.project.frameworks.iter().flat_map(|&it| it.rows.iter().map(move |row| (it, row)));
        let mut rows = rows.filter(|_| callee.arguments.is_none());
        rows.find(|(_, row)| callee.is_named(&row.functions) && self.fits(row, arguments))
    }

    pub(super) fn call_function(
        &mut self,
        framework: &'static Framework,
        row: &'static Row,
        callee: &Outside,
        arguments: Arguments,
        at: NodeRef<'a>,
    ) -> Value {
        let name = callee.last_name().unwrap_or_default().into();
        self.apply(&Invocation { framework, row, receiver: None, name, arguments, at: at.ptr() }, None)
    }

    /// A method that no row has gives the router back, as a builder's do.
    pub(super) fn call_method(&mut self, router: RouterId, name: &str, arguments: Arguments, at: NodeRef<'a>) -> Value {
        let framework = self.routers[router.0].framework;
        let fits = |row: &&Row| match name {
            COMPUTED => row.http_in_name && !row.methods.is_empty(),
            _ => row.methods.iter().any(|method| method == name) && self.fits(row, &arguments),
        };
        let Some(row) = framework.rows.iter().find(fits) else { return Shape::Router(router).into() };
        self.apply(
            &Invocation { framework, row, receiver: Some(router), name: name.into(), arguments, at: at.ptr() },
            None,
        )
    }

    /// `RegisterOrdersServer(server, implementation)`, which need not be in the repository.
    pub(super) fn register_service(
        &mut self,
        call: NodeRef<'a>,
        function: &Value,
        arguments: &Arguments,
    ) -> Option<Value> {
        let router = arguments.positional.first()?.router()?;
        let (framework, name) = (self.routers[router.0].framework, callee_name(call.node));
        let row =
            framework.rows.iter().find(|row| row.service.as_ref().is_some_and(|it| wildcard::matches(it, name)))?;
        let (start, end) = row.service.as_ref()?.split_once('*')?;
        let generated = if let Shape::Function(closure) = &function.shape { Some(closure.function) } else { None };
        let service = self.service_name(name.get(start.len()..name.len() - end.len())?, generated);
        let target = self.operands(&row.handler, arguments).into_iter().next().unwrap_or_default();
        self.add(router, Endpoint { row, paths: vec![service], ..self.endpoint(target, call.ptr()) });
        Some(Value::default())
    }

    /// A service's name with its package, by the generated code or else by a schema.
    fn service_name(&self, service: &str, generated: Option<NodePtr>) -> String {
        let suffix = format!(".{service}");
        let module = generated.map(|it| self.view.code(it).root());
        let mut strings = module.iter().flat_map(|it| it.node.descendants()).filter(|it| it.is(Kind::String));
        if let Some(name) = strings.find(|it| it.text().ends_with(&suffix) && !it.text().contains([' ', '/'])) {
            return name.text().to_owned();
        }
        let schemas = self.view.program.files().filter(|&file| self.view.program.path(file).ends_with(".proto"));
        let package = schemas.filter_map(|file| self.view.text(file).ok()).find_map(|text| {
            let words: Vec<&str> =
                text.as_str().split(|it: char| it.is_whitespace() || it == ';' || it == '{').collect();
            let package = words.windows(2).find(|pair| pair[0] == "package")?[1];
            words.windows(2).any(|pair| pair == ["service", service]).then_some(package)
        });
        package.map_or(service.to_owned(), |package| format!("{package}{suffix}"))
    }

    /// `decorated` is the function that the call was applied to as a decorator.
    pub fn apply(&mut self, invocation: &Invocation, decorated: Option<Value>) -> Value {
        let Invocation { framework, row, at, .. } = *invocation;
        if let Some(result) = self.adapt(invocation) {
            return result;
        }
        let mut arguments = invocation.arguments.clone();
        let mut paths = Vec::new();
        if !row.optional_path || self.starts_with_path(invocation) {
            paths = self.paths(row, &arguments);
            arguments.positional.drain(..usize::from(row.optional_path));
        }
        let is_endpoint = !row.handler.is_empty() || !row.mount.is_empty();
        let mut middleware = self.flat_operands(&row.middleware, &arguments);
        middleware.retain(|it| !row.only_adapted || matches!(it.shape, Shape::Adapted(_)));
        middleware.extend(row.is_middleware.then(|| Value::outside(Outside::default()).spelled(at)));
        let mut targets = self.targets(row, &arguments, &mut middleware);
        match decorated {
            Some(function) if is_endpoint => targets.push(function),
            Some(function) => middleware.push(function),
            None if row.makes.is_some() => {}
            None if targets.is_empty() && (is_endpoint || (middleware.is_empty() && !row.middleware.is_empty())) => {
                let is_decorator = framework.applies_decorators;
                let router = invocation.receiver.filter(|_| !is_decorator).map(Shape::Router);
                return router.unwrap_or_else(|| Shape::Pending(Rc::new(invocation.clone()))).into();
            }
            None => {}
        }
        let is_unscoped = |it: &Value| matches!(&it.shape, Shape::Adapted(adapted) if adapted.is_unscoped);
        let callbacks = self.operands(&row.callback, &arguments);
        let receiver = invocation.receiver.filter(|_| row.makes.is_none() || callbacks.iter().any(is_unscoped));
        let Some(router) = receiver.or_else(|| self.make(invocation)) else { return Value::default() };
        let methods = self.methods(row, &invocation.name, &arguments);
        if is_endpoint {
            if row.optional_path && !row.handler.is_empty() && paths.is_empty() {
                paths = self.routers[router.0].last_paths.clone();
            }
            self.routers[router.0].last_paths = paths.clone();
            let middleware: Vec<Use> = middleware.into_iter().map(|it| self.mounted(it, invocation)).collect();
            for target in targets {
                let (methods, paths, middleware) = (methods.clone(), paths.clone(), middleware.clone());
                self.add(router, Endpoint { row, methods, paths, middleware, ..self.endpoint(target, at) });
            }
        } else if row.makes.is_none() && !row.middleware.is_empty() {
            self.install(router, middleware, &paths, invocation);
        } else {
            if let Some((last, name)) = middleware.last_mut().zip(self.name_of_copy(invocation)) {
                last.spellings.insert(0, name);
            }
            self.install(router, middleware, &[], invocation);
            self.configure(
                router,
                if receiver.is_some() && row.makes.is_some() { Vec::new() } else { paths },
                methods,
                invocation,
            );
        }
        for callback in callbacks {
            self.call_back(router, &callback, &arguments, at);
        }
        let parent = self.routers[router.0].parent.filter(|_| row.returns_parent);
        Shape::Router(parent.filter(|_| receiver.is_none() || row.makes.is_none()).unwrap_or(router)).into()
    }

    /// The variable that keeps a copy of a router. Its name stands for the middleware that was added last.
    fn name_of_copy(&self, invocation: &Invocation) -> Option<NodePtr> {
        let added = self.view.code(invocation.at);
        let mut whole = Some(added.node).filter(|_| invocation.row.makes == Some(Makes::Copy))?;
        while let Some(next) = call::chained(whole) {
            whole = Some(next).filter(|it| !self.project.is_verb(*it))?;
        }
        let (target, _) = ast::assignment(whole.parent()?)?;
        target.is(Kind::Name).then(|| added.at(target).ptr())
    }

    /// Applies a `chain` row at the call that starts one.
    pub fn apply_chain(&mut self, framework: &'static Framework, row: &'static Row, start: NodeRef<'a>) {
        let (name, arguments) = (Default::default(), Arguments::default());
        let invocation = Invocation { framework, row, receiver: None, name, arguments, at: start.ptr() };
        let mut only = Vec::new();
        for later in std::iter::successors(call::chained(start.node), |inner| call::chained(*inner)) {
            let given = self.arguments(ast::Call::of(start.at(later)).arguments(), GLOBALS).positional;
            let given: Vec<Value> = given.iter().flat_map(|it| self.flattened(it)).collect();
            only.extend(self.filters(&given, &invocation).only);
        }
        if !only.is_empty()
            && let Some(router) = self.make(&invocation)
        {
            self.routers[router.0].reach.only = only;
        }
    }

    /// The result of a row that touches no router.
    fn adapt(&mut self, invocation: &Invocation) -> Option<Value> {
        let Invocation { framework, row, ref arguments, at, .. } = *invocation;
        if row.joins {
            return Some(Value::text(
                arguments.positional.iter().fold(String::new(), |start, part| path::join(&start, part.as_text())),
            ));
        }
        if !row.stands_for.is_empty() && row.makes.is_none() {
            return Some(self.list(row.stands_for.iter().map(|path| Value::text(path.as_str())).collect()));
        }
        if row.is_transparent {
            return Some(Shape::Transparent.into());
        }
        if let (true, Some(router), [name, value, ..]) = (row.stores, invocation.receiver, &arguments.positional[..]) {
            self.members_of(router).fields.push((name.as_text().into(), value.clone()));
            return Some(Shape::Router(router).into());
        }
        if let Some(included) = self.operands(&row.includes, arguments).first() {
            return Some(self.included(included, framework, self.view.code(at)));
        }
        if row.adapts.is_empty() {
            return None;
        }
        let mut values = self.operands(&row.adapts, arguments);
        let inner = match (values.len(), row.adapts.len()) {
            (0, _) => Shape::Nothing.into(),
            (1, _) | (_, 2..) => values.remove(0),
            _ => self.list(values),
        };
        let inner = if row.is_conditional { Value::either([inner, Shape::Flag(false).into()]) } else { inner };
        let kind = row.kind.as_deref().map(|name| framework.kind(Some(name)));
        let except = self.filters(&self.flat_operands(&row.except, arguments), invocation).only;
        let is_plain = kind.is_none() && !row.unscoped && except.is_empty();
        Some(if is_plain {
            inner
        } else {
            Shape::Adapted(Rc::new(Adapted { inner, kind, is_unscoped: row.unscoped, except })).into()
        })
    }

    /// The list of URLs that a module has, whether it is given by name or itself.
    pub fn included(&mut self, value: &Value, framework: &Framework, at: NodeRef<'a>) -> Value {
        match (&value.shape, &framework.url_modules) {
            (Shape::Text(name), _) if name.contains(COMPUTED) => Value::default(),
            (Shape::Text(name), _) => {
                let module = self.dotted(name, at);
                self.included(&module, framework, at)
            }
            (Shape::Module(from, spelled), Some(modules)) => {
                self.view.import(*from, spelled).files.iter().for_each(|&file| self.start(file));
                self.module_member(*from, spelled, &modules.variable, at)
            }
            // The list, and the name of its application.
            (Shape::List(list), _) if matches!(&self.lists[*list][..], [_, name] if matches!(name.shape, Shape::Text(_))) => {
                self.included(&self.lists[*list][0].clone(), framework, at)
            }
            _ => value.clone(),
        }
    }

    /// What a call mounts or has for its handler. Of a list of handlers, all but the last are middleware.
    fn targets(&self, row: &Row, arguments: &Arguments, middleware: &mut Vec<Value>) -> Vec<Value> {
        let Some(handler) = self.operands(&row.handler, arguments).into_iter().next() else {
            return self.operands(&row.mount, arguments);
        };
        if row.is_static {
            return vec![Value::outside(Outside::default())];
        }
        if row.middleware.is_empty() {
            return vec![handler];
        }
        let mut chain = self.flattened(&handler);
        let last = chain.pop();
        middleware.extend(chain);
        Vec::from_iter(last)
    }

    fn make(&mut self, invocation: &Invocation) -> Option<RouterId> {
        let Invocation { framework, row, receiver, at, .. } = *invocation;
        let role = row.makes?;
        let is_default = |it: &Router| it.role == Makes::Default && std::ptr::eq(it.framework, framework);
        if let Some(known) = self.routers.iter().position(is_default).filter(|_| role == Makes::Default) {
            return Some(RouterId(known));
        }
        if let Some(original) = receiver.filter(|_| role == Makes::Copy) {
            self.routers.push(Router { at, has_escaped: false, ..self.routers[original.0].clone() });
            return Some(RouterId(self.routers.len() - 1));
        }
        let router = self.new_router(framework, role, at);
        self.routers[router.0].covers = row.covers.unwrap_or(framework.covers);
        self.routers[router.0].parent = receiver;
        self.routers[router.0].is_exclusive = row.exclusive;
        match receiver {
            Some(parent) if role == Makes::Rule => self.routers[parent.0].items.push(Item::Rule(router)),
            Some(parent) => self.add(parent, self.endpoint(Shape::Router(router).into(), at)),
            None => {}
        }
        Some(router)
    }

    pub fn endpoint(&self, target: Value, at: NodePtr) -> Endpoint {
        let branches = self.branches.clone();
        Endpoint { row: &PLAIN, at, methods: Vec::new(), paths: Vec::new(), middleware: Vec::new(), target, branches }
    }

    pub fn add(&mut self, router: RouterId, endpoint: Endpoint) {
        self.routers[router.0].items.push(Item::Endpoint(endpoint));
    }

    pub(super) fn add_unknown_routes(&mut self, router: RouterId, at: NodePtr) {
        self.add(router, Endpoint { paths: vec![COMPUTED.to_owned()], ..self.endpoint(Value::default(), at) });
    }

    pub fn mounted(&self, value: Value, invocation: &Invocation) -> Use {
        let kind = invocation.framework.kind(invocation.row.kind.as_deref());
        Use {
            value,
            kind,
            reach: Reach::default(),
            is_exclusive: invocation.row.exclusive,
            branches: self.branches.clone(),
        }
    }

    /// Mounts middleware, among which a framework that falls through also takes routers and handlers.
    fn install(&mut self, router: RouterId, middleware: Vec<Value>, paths: &[String], invocation: &Invocation) {
        let reach = self.filters(&Vec::from_iter(paths.iter().map(|it| Value::text(it.as_str()))), invocation);
        let last = middleware.len().saturating_sub(1);
        for (index, value) in middleware.into_iter().enumerate() {
            let may_serve = index == last && !paths.is_empty() && !matches!(value.shape, Shape::Outside(_));
            if invocation.framework.falls_through && (self.holds_router(&value) || may_serve || self.is_loaded(&value))
            {
                let mut paths = paths.to_vec();
                if value.is_opaque() {
                    // It may be middleware as well as a router.
                    let mounted = Use { reach: reach.clone(), ..self.mounted(value.clone(), invocation) };
                    self.routers[router.0].items.push(Item::Use(mounted));
                    paths = vec![path::join(path::without_rest(paths.first().map_or("", String::as_str)), COMPUTED)];
                }
                self.add(
                    router,
                    Endpoint {
                        row: invocation.row,
                        paths,
                        ..self.endpoint(if value.is_opaque() { Value::default() } else { value }, invocation.at)
                    },
                );
            } else {
                let mounted = Use { reach: reach.clone(), ..self.mounted(value, invocation) };
                self.routers[router.0].items.push(Item::Use(mounted));
            }
        }
    }

    /// Whether a value is a module whose name is computed.
    fn is_loaded(&self, value: &Value) -> bool {
        let is_loader = |it: &NodePtr| matches!(callee_name(self.view.code(*it).node), "require" | "import");
        value.is_opaque() && value.spellings.iter().filter(|it| self.view.code(**it).is(Kind::Call)).any(is_loader)
    }

    /// Sets a router's own prefix, methods and reach.
    fn configure(&mut self, router: RouterId, paths: Vec<String>, methods: Vec<&'static str>, invocation: &Invocation) {
        let Invocation { row, ref arguments, .. } = *invocation;
        let [only, except] =
            [&row.only, &row.except].map(|it| self.filters(&self.flat_operands(it, arguments), invocation));
        let router = &mut self.routers[router.0];
        router.reach.only.extend(only.only.into_iter().chain(row.stands_for.iter().map(Filter::of)));
        router.reach.except.extend(only.except.into_iter().chain(except.only));
        router.methods.extend(methods);
        match paths.first() {
            Some(infix) if row.innermost => router.infix = infix.clone(),
            Some(_) => router.prefixes = paths,
            None => {}
        }
    }

    fn call_back(&mut self, router: RouterId, callback: &Value, arguments: &Arguments, at: NodePtr) {
        let is_dynamic = |outside: &Outside| {
            self.project
                .frameworks
                .iter()
                .flat_map(|it| &it.rows)
                .any(|row| row.is_dynamic && outside.is_named(&row.functions))
        };
        match &callback.shape {
            Shape::Outside(outside) if !is_dynamic(outside) && !self.is_loaded(callback) => {}
            Shape::Outside(_) | Shape::Unknown => self.add_unknown_routes(router, at),
            _ => {
                let options = arguments.positional.last().cloned().unwrap_or_default();
                self.current.push(router);
                self.invoke(callback, Arguments::of([Shape::Router(router).into(), options]), self.view.code(at));
                self.current.pop();
            }
        }
    }
}
