//! Turns a value into the steps that it stands for: takes wrappers off a handler, and finds what middleware runs.

use std::rc::Rc;
use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, Makes, MiddlewareKind};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::{Step, Table};
use crate::names::{Definition, is_receiver};
use crate::operations::{Operation, operation_of_method};
use crate::routes::setup::{Arguments, Closure, GLOBALS, Item, Object, Outside, RouterId, Shape, Value};
use crate::routes::{Certainty, Handover, Middleware};
use crate::steps::{result_of, statements};

/// A handler's own wrappers run after all that its routers have.
const WRAPPER_PHASE: i8 = i8::MAX;
/// How many wrappers, or dependencies of dependencies, are followed.
const MAX_LAYERS: usize = 24;

/// What is left of a value without its wrappers.
#[derive(Clone, Default)]
pub(super) struct Unwrapped {
    /// Outermost first.
    pub steps: Vec<Step>,
    /// The wrappers that are outside code.
    pub marks: Vec<Rc<Outside>>,
    pub core: Value,
}

impl<'a> Table<'_, 'a> {
    /// One result for each alternative, and for each item of a list.
    pub(super) fn unwrap(&mut self, value: &Value) -> Vec<Unwrapped> {
        let (mut done, mut pending) =
            (Vec::new(), vec![(Unwrapped { core: value.clone(), ..Unwrapped::default() }, 0)]);
        while let Some((mut next, depth)) = pending.pop() {
            let core = next.core.clone();
            let inner = match &core.shape {
                _ if depth > MAX_LAYERS => None,
                Shape::Nothing => Some(Vec::new()),
                Shape::List(_) | Shape::Each(_) => Some(self.setup.flattened(&core)),
                Shape::Either(all) => Some(all.to_vec()),
                Shape::Adapted(adapted) => Some(vec![adapted.inner.clone()]),
                Shape::Outside(outside) => outside.wrapped.clone().map(|wrapped| {
                    next.steps.push(self.step(&core, None, Handover::default(), WRAPPER_PHASE));
                    next.marks.push(outside.clone());
                    vec![wrapped]
                }),
                Shape::Function(closure) => self.wrapped_by(closure).map(|(wrapped, sites)| {
                    next.steps.push(self.step(&core, Some(closure.function), Handover::at(sites), WRAPPER_PHASE));
                    vec![wrapped]
                }),
                Shape::Object(_) => self.serving_method(&core).map(|method| vec![method.spelled_as(&core)]),
                _ => None,
            };
            match inner {
                Some(inner) => {
                    pending.extend(inner.into_iter().rev().map(|core| (Unwrapped { core, ..next.clone() }, depth + 1)))
                }
                None => done.push(next),
            }
        }
        // Around a router, they run before its middleware does.
        for each in done.iter_mut().filter(|it| it.core.router().is_some()) {
            each.steps.iter_mut().for_each(|step| step.phase = i8::MIN);
        }
        done
    }

    fn serving_method(&mut self, object: &Value) -> Option<Value> {
        let frameworks = self.setup.frameworks();
        let method =
            frameworks.iter().flat_map(|it| &it.handler_methods).find_map(|name| self.setup.own_member(object, name));
        method.or_else(|| Some(Shape::Router(self.setup.embedded_router(object)?).into()))
    }

    /// The handler that a function passes its request on to, and the calls by which it does.
    fn wrapped_by(&mut self, closure: &Closure) -> Option<(Value, Vec<NodePtr>)> {
        let function = self.setup.view.code(closure.function);
        let (mut wrapped, mut sites) = (None::<Value>, Vec::new());
        for each in function.descendants().filter(|it| it.is(Kind::Call)).map(|it| function.at(it)) {
            let callee = each.at(call::callee(each.node));
            let mut methods = self.setup.project.frameworks.iter().flat_map(|it| &it.handler_methods);
            let serves = callee.is(Kind::Member) && methods.any(|name| name == callee.text());
            let applies = matches!(operation_of_method(callee.node), Some(Operation::CallsOn | Operation::AppliesTo));
            let held = ast::Member::cast(callee).filter(|_| serves || applies).map_or(callee, ast::Member::object);
            let Some(value) = self.captured(held, closure).filter(|it| self.setup.is_handler(it)) else { continue };
            let is_chain = serves || self.setup.holds_router(&value);
            let is_wrapped = is_chain || (closure.is_result && forwards(function, each.node));
            if is_wrapped && wrapped.get_or_insert(value.clone()).is_same(&value) {
                sites.push(each.ptr());
            }
        }
        wrapped.map(|wrapped| (wrapped, sites))
    }

    /// The value of a variable of the function around a closure, or of a field of its object.
    fn captured(&self, code: NodeRef<'a>, closure: &Closure) -> Option<Value> {
        if let Some(member) = ast::Member::cast(code) {
            let Shape::Object(object) = closure.this.as_ref().filter(|_| is_receiver(member.object()))?.shape else {
                return None;
            };
            return self.setup.objects[object].field(code.text()).cloned();
        }
        let variable = code.is(Kind::Name).then(|| code.outline.variable(code.node))??;
        let is_outer = variable.is_local() && !self.setup.view.code(closure.function).contains(variable.declaration);
        let value = is_outer.then(|| self.setup.known(code.at(variable.declaration).ptr(), closure.frame))??;
        (variable.parameter().is_some() || self.setup.holds_router(&value)).then_some(value)
    }

    /// The steps that run where a value is mounted as middleware.
    pub(super) fn middleware(
        &mut self,
        value: &Value,
        kind: &'static MiddlewareKind,
        framework: &'static Framework,
    ) -> Vec<Step> {
        let Some(&at) = value.spellings.last().or(function_of(value)) else {
            return self.steps_of(value, kind, framework);
        };
        if !self.setup.descend(self.setup.view.code(at)) {
            return Vec::new();
        }
        let steps = self.steps_of(value, kind, framework);
        self.setup.ascend();
        steps
    }

    fn steps_of(&mut self, value: &Value, kind: &'static MiddlewareKind, framework: &'static Framework) -> Vec<Step> {
        let view = self.setup.view;
        let mut steps = match &value.shape {
            Shape::Nothing | Shape::Flag(_) => Vec::new(),
            Shape::List(_) | Shape::Each(_) => {
                let items = self.setup.flattened(value);
                return items.iter().flat_map(|item| self.middleware(item, kind, framework)).collect();
            }
            Shape::Either(all) => return self.common_steps(all, kind, framework),
            Shape::Adapted(adapted) => {
                let inner = adapted.inner.clone();
                let inner = if matches!(inner.shape, Shape::List(_)) { inner } else { inner.spelled_as(value) };
                let mut steps = self.middleware(&inner, adapted.kind.unwrap_or(kind), framework);
                steps.iter_mut().for_each(|step| step.except.extend(adapted.except.iter().cloned()));
                return steps;
            }
            Shape::Router(router) | Shape::Method(router, _) if self.is_chain(value, *router) => {
                self.mounted.insert(*router);
                let items = self.setup.routers[router.0].items.clone();
                let uses =
                    items.iter().filter_map(|item| if let Item::Use(mounted) = item { Some(mounted) } else { None });
                return uses.flat_map(|mounted| self.install(mounted, framework).steps).collect();
            }
            Shape::Text(name) => {
                let Some(at) = value.spellings.first().map(|it| view.code(*it)) else { return Vec::new() };
                // In an attribute it may be a call: `from_fn(check)`, or `Logger::default()`.
                let mut parts = name.split(['(', ')']).filter(|part| !part.is_empty());
                let name = parts.next_back().unwrap_or(name);
                let named = self.setup.dotted(name, at);
                let named = if named.is_opaque() { self.setup.named_at(name, at).unwrap_or(named) } else { named };
                let named = if matches!(named.shape, Shape::Text(_)) { Value::default() } else { named };
                return self.middleware(&named.spelled(at.ptr()), kind, framework);
            }
            Shape::Class(class) => self.steps_of_class(view.code(*class), value, kind, framework),
            Shape::Object(object) => match self.setup.objects[*object].class {
                Some(class) => self.steps_of_class(view.code(class), value, kind, framework),
                None => Vec::new(),
            },
            Shape::Function(closure) if kind.wraps => {
                let made =
                    self.setup.invoke(value, Arguments::of([Shape::Rest.into()]), view.code(closure.function).root());
                self.around_the_rest(made, value, Some(closure.function))
            }
            Shape::Function(_) | Shape::Outside(_) => {
                let layers = self.unwrap(value).into_iter().take(1);
                layers.flat_map(|it| self.steps_of_function(it, kind, framework)).collect()
            }
            _ => vec![self.step(value, None, Handover::default(), 0)],
        };
        for step in &mut steps {
            (step.phase, step.streams, step.exempts) = (kind.phase, kind.streams, kind.exempts);
        }
        steps
    }

    /// Whether a value is a router, or the method by which a mere chain of middleware wraps a handler.
    fn is_chain(&self, value: &Value, router: RouterId) -> bool {
        let router = &self.setup.routers[router.0];
        let is_bare = router.role == Makes::Router && router.items.iter().all(|it| matches!(it, Item::Use(_)));
        value.router().is_some() || (is_bare && !router.items.is_empty() && router.framework.kind(None).wraps)
    }

    /// The steps of some alternatives. One that not all of them have may not run.
    fn common_steps(
        &mut self,
        all: &[Value],
        kind: &'static MiddlewareKind,
        framework: &'static Framework,
    ) -> Vec<Step> {
        let each: Vec<Vec<Step>> = all.iter().map(|it| self.middleware(it, kind, framework)).collect();
        let mut steps: Vec<Step> = Vec::new();
        for step in each.iter().flatten() {
            // A class is listed by its name, or as an object.
            let name = step.middleware.name.trim_end_matches("()");
            let is_same = |other: &Step| other.middleware.name.trim_end_matches("()") == name;
            if !steps.iter().any(is_same) {
                let is_in_all = each.iter().all(|own| own.iter().any(is_same));
                let certainty = if is_in_all { step.middleware.certainty } else { Certainty::Conditional };
                steps.push(Step { middleware: Middleware { certainty, ..step.middleware.clone() }, ..step.clone() });
            }
        }
        steps
    }

    fn steps_of_function(
        &mut self,
        unwrapped: Unwrapped,
        kind: &'static MiddlewareKind,
        framework: &'static Framework,
    ) -> Vec<Step> {
        let Unwrapped { mut steps, core, .. } = unwrapped;
        // A function that outside code makes a wrapper of may be called by it, or not.
        if kind.wraps && !steps.is_empty() {
            return steps;
        }
        let function = function_of(&core).map(|it| self.setup.view.code(*it));
        let function = function.and_then(|it| self.with_body(it)).filter(|_| !kind.wraps);
        if let Some(function) = function.filter(|_| {
            framework.injects.as_deref().is_some_and(|it| std::ptr::eq(framework.kind(Some(it)), kind) && !kind.by_type)
        }) {
            steps.extend(self.injected(function, framework));
        }
        if let Shape::Function(closure) = &core.shape {
            for stored in self.stored_calls(closure) {
                steps.extend(self.middleware(&stored, kind, framework));
            }
        }
        let handover = function.map(|it| Handover::of(self.setup.view, it, kind)).unwrap_or_default();
        steps.push(self.step(&core, function.map(NodeRef::ptr), handover, kind.phase));
        if function.is_some_and(|it| self.setup.overridden.contains(&it.ptr())) {
            steps.iter_mut().for_each(|step| step.middleware.certainty = Certainty::Conditional);
        }
        steps
    }

    /// The functions that have been stored on a router, and that some middleware starts by awaiting.
    fn stored_calls(&mut self, middleware: &Closure) -> Vec<Value> {
        let function = self.setup.view.code(middleware.function);
        let stored = |statement: Node<'a>| {
            let awaited = matches!(statement.kind(), Kind::Await | Kind::Return).then(|| result_of(statement))?;
            let callee = ast::Member::cast(ast::Call::cast(function.at(ast::peel(awaited)))?.callee())?;
            let router = self.captured(callee.object(), middleware)?.router()?;
            let member = self.setup.router_member(router, callee.text());
            matches!(member.shape, Shape::Function(_)).then(|| member.spelled(callee.ptr()))
        };
        function::body(function.node).into_iter().flat_map(statements).map_while(stored).collect()
    }

    /// A function, or the one implementation of a method that has no body.
    fn with_body(&self, function: NodeRef<'a>) -> Option<NodeRef<'a>> {
        if function::body(function.node).is_some() {
            return Some(function);
        }
        if let [only] = self.setup.view.implementations(function)[..] { Some(only) } else { None }
    }

    /// The steps of what a wrapper has made of the rest of the chain.
    fn around_the_rest(&mut self, made: Value, wrapper: &Value, declared: Option<NodePtr>) -> Vec<Step> {
        let wrapper =
            declared.into_iter().chain(wrapper.spellings.iter().copied()).fold(Value::default(), Value::spelled);
        let alternatives = self.unwrap(&made);
        let mut steps = match &alternatives[..] {
            [only] if matches!(only.core.shape, Shape::Rest) => only.steps.clone(),
            _ => Vec::new(),
        };
        match steps.first_mut() {
            Some(first) => {
                first.middleware.spellings.extend(&wrapper.spellings);
                first.middleware.name = self.name_of(&wrapper, declared, false);
            }
            None => steps.push(self.step(&wrapper, None, Handover::default(), 0)),
        }
        steps
    }

    fn steps_of_class(
        &mut self,
        class: NodeRef<'a>,
        value: &Value,
        kind: &'static MiddlewareKind,
        framework: &'static Framework,
    ) -> Vec<Step> {
        let spelled = Value::default().spelled(class.ptr()).spelled_as(value);
        let class = self.service_of(class, kind).unwrap_or(class);
        let object = match value.shape {
            Shape::Class(declared) if kind.wraps => {
                self.setup.construct(declared, Arguments::of([Shape::Rest.into()]), class.root())
            }
            Shape::Object(object) if self.setup.objects[object].class == Some(class.ptr()) => value.clone(),
            _ => self.setup.object(Object { class: Some(class.ptr()), fields: Vec::new() }),
        };
        let mut steps = Vec::new();
        let is_made_each_time = matches!(value.shape, Shape::Class(_)) && kind.constructs;
        let constructor = is_made_each_time.then(|| self.setup.view.constructor(class, None)).flatten();
        for each in [kind].into_iter().chain(kind.also.iter().map(|name| framework.kind(Some(name)))) {
            let methods = each.methods.iter().filter_map(|name| self.setup.view.method(class, name));
            let methods: Vec<_> = if is_made_each_time { Vec::from_iter(constructor) } else { methods.collect() };
            for method in methods.into_iter().take(if each.runs_all_methods { usize::MAX } else { 1 }) {
                let bound = self.setup.bound(method, &object);
                steps.extend(match each.wraps {
                    true => self.around_the_rest(bound, &spelled, None),
                    false => self.steps_of_function(
                        Unwrapped { core: bound.spelled_as(&spelled), ..Unwrapped::default() },
                        each,
                        framework,
                    ),
                });
            }
        }
        if steps.is_empty() { vec![self.step(&spelled, None, Handover::default(), 0)] } else { steps }
    }

    /// The class of the object that a layer makes to serve requests.
    fn service_of(&self, layer: NodeRef<'a>, kind: &MiddlewareKind) -> Option<NodeRef<'a>> {
        let maker = self.setup.view.method(layer, kind.made_by.as_ref()?)?;
        let mut made = maker.descendants().filter(|it| it.is(Kind::Record) || it.is(Kind::Call));
        made.find_map(|it| {
            if let Definition::Instance(class) = self.setup.view.resolve(maker.at(it)) { Some(class) } else { None }
        })
    }

    /// What a function's parameters ask for: dependencies, or values of types that check the request.
    pub(super) fn injected(&mut self, function: NodeRef<'a>, framework: &'static Framework) -> Vec<Step> {
        let Some(kind) = framework.injects.as_deref().map(|name| framework.kind(Some(name))) else { return Vec::new() };
        if self.injecting.contains(&function.ptr()) || self.injecting.len() > MAX_LAYERS {
            return Vec::new();
        }
        self.injecting.push(function.ptr());
        let mut steps = Vec::new();
        for parameter in function::parameters(function.node).map(|it| ast::Param::of(function.at(it))) {
            let path = parameter.declared_type().and_then(|it| ast::Type::of(it).path());
            let typed = path.map(|it| self.setup.evaluate(it, GLOBALS)).unwrap_or_default();
            // An extractor inside an option or a result refuses nothing.
            let outermost = parameter.declared_type().and_then(|it| it.node.written_type()?.name());
            if kind.by_type
                && matches!(typed.shape, Shape::Class(_))
                && outermost == path.map(|it| it.node.text())
                && kind.methods.iter().any(|name| self.setup.own_member(&typed, name).is_some())
            {
                steps.extend(self.middleware(&typed, kind, framework));
            }
            let written =
                parameter.decorators().map(|it| ast::Decorator::of(it).expression()).chain(parameter.default());
            let mut given: Vec<Value> =
                written.filter(|_| !kind.by_type).map(|it| self.setup.evaluate(it, GLOBALS)).collect();
            given.extend(self.setup.flattened(&typed));
            for each in given {
                let Shape::Adapted(adapted) = &each.shape else { continue };
                let is_of_type = matches!(adapted.inner.shape, Shape::Nothing);
                let asked = if is_of_type {
                    self.setup.flattened(&typed).into_iter().next().unwrap_or_default().spelled_as(&each)
                } else {
                    each
                };
                steps.extend(self.middleware(&asked, kind, framework));
            }
        }
        self.injecting.pop();
        steps
    }

    pub(super) fn step(&self, value: &Value, function: Option<NodePtr>, handover: Handover, phase: i8) -> Step {
        let declared =
            function_of(value).copied().filter(|it| function::name(self.setup.view.code(*it).node).is_some());
        let is_around = handover.hands_on() || matches!(&value.shape, Shape::Outside(it) if it.wrapped.is_some());
        let middleware = Middleware {
            name: self.name_of(value, function, phase == WRAPPER_PHASE && is_around),
            spellings: declared.into_iter().chain(value.spellings.iter().copied()).collect(),
            function,
            handover: Arc::new(handover),
            certainty: Certainty::Sure,
        };
        Step { middleware, phase, streams: false, exempts: false, except: Vec::new(), branches: Vec::new() }
    }
}

fn function_of(value: &Value) -> Option<&NodePtr> {
    if let Shape::Function(closure) = &value.shape { Some(&closure.function) } else { None }
}

/// Whether a call is given what the function around it was.
fn forwards(function: NodeRef<'_>, call: Node<'_>) -> bool {
    let is_own = |value: Node<'_>| {
        let variable = value.is(Kind::Name).then(|| function.outline.variable(value)).flatten();
        variable.is_some_and(|it| it.scope == function.node && it.parameter().is_some())
    };
    let parts =
        call::arguments(call).flat_map(|it| if it.is(Kind::Record) { it.children().collect() } else { vec![it] });
    let passed: Vec<Node<'_>> = parts.map(call::value_of).filter(|it| is_own(*it)).collect();
    let takes_rest = function::parameters(function.node).any(|it| it.has(Flags::REST));
    let wanted = if takes_rest { 1 } else { function::parameters(function.node).count().min(2) };
    passed.len() >= wanted
}
