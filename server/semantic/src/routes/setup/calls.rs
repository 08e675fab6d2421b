//! Calls of the repository's functions, and of outside code that has no row.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::value::Adapted;
use super::{Arguments, Closure, Frame, GLOBALS, Interpreter, Object, Outside, RouterId, Shape, Value};
use crate::names::is_receiver;
use crate::steps::callee_name;

/// How many helpers in a row are run only for their result, and how many nodes each may have.
const MAX_DETOUR: usize = 4;
const MAX_HELPER_SIZE: u32 = 2500;

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn call(&mut self, code: NodeRef<'a>, frame: usize) -> Value {
        if self.request.is_some()
            && let Some(inherited) = self.ask_base(code, &self.this_of(frame))
        {
            return inherited;
        }
        let callee = code.at(call::callee(code.node));
        let (object, mut function) = match callee.kind() {
            Kind::Member => self.selected(callee, frame),
            _ => (Value::default(), self.evaluate(callee, frame)),
        };
        let mut arguments = self.arguments(ast::Call::of(code).arguments(), frame);
        let first_type = code.node.type_arguments().first().and_then(|it| it.name());
        let takes_types = callee.has(Flags::PATH) || code.language().data().reified_types;
        if let Some(class) = first_type.filter(|_| arguments.positional.len() <= 1 && takes_types) {
            let class = self.view.classes_named(class).first().map(|it| Value::from(Shape::Class(it.ptr())));
            arguments.named.extend(class.map(|class| ("type".into(), class)));
        }
        if self.runs_base_constructor(callee, frame) {
            let this = self.this_of(frame);
            self.construct_base(&this, arguments, code);
            return Value::default();
        }
        if let Some((extension, router)) = self.extension_of_router(code, &object) {
            arguments.positional.insert(0, Shape::Router(router).into());
            self.current.push(router);
            let result = self.invoke(&Self::closure(extension, GLOBALS), arguments, code);
            self.current.pop();
            return result;
        }
        if let Shape::Method(router, _) = function.shape
            && self.adds_unseen_routes(code, &arguments)
        {
            self.add_unknown_routes(router, code.ptr());
        }
        let is_own = matches!(function.shape, Shape::Method(..)) || self.is_method(&function);
        if !is_own && let Some(result) = self.standard_call(code, &object, &arguments) {
            return result;
        }
        if let Some(result) = self.register_service(code, &function, &arguments) {
            return result;
        }
        if let Shape::Class(_) = object.shape
            && self
                .frameworks()
                .iter()
                .flat_map(|it| &it.classes)
                .any(|it| it.adapters.iter().any(|name| name == callee.text()))
        {
            return self.view_of_class(object, arguments);
        }
        let lacks_body = |it: &Closure| function::body(self.view.code(it.function).node).is_none();
        let is_open = matches!(&function.shape, Shape::Function(it) if lacks_body(it))
            || matches!(function.shape, Shape::Unknown);
        if is_open && arguments.all().any(|it| self.holds_router(it)) {
            let targets = self.view.wired_targets(code).functions;
            let targets: Vec<Value> = targets.into_iter().map(|it| self.bound(self.view.code(it), &object)).collect();
            if !targets.is_empty() {
                function = Shape::Either(targets.into()).into();
            }
        }
        let mut result = self.invoke(&function, arguments, code);
        // `limiter(5)(handler)` is spelled as its first call too.
        if callee.is(Kind::Call) || matches!(callee.kind(), Kind::Name | Kind::Member) && self.is_made(&function) {
            result = result.spelled_as(&function);
        }
        result
    }

    /// The repository's extension function that a call runs on a router, and that router.
    fn extension_of_router(&self, code: NodeRef<'a>, object: &Value) -> Option<(NodeRef<'a>, RouterId)> {
        let is_implied =
            |it: &RouterId| call::receiver(code.node).is_none() && self.routers[it.0].framework.implicit_router;
        let router = object.router().or(self.current.last().copied().filter(is_implied))?;
        if !code.language().data().extension_functions || self.project.is_verb(code.node) {
            return None;
        }
        let mut targets = self.view.wired_targets(code).functions.into_iter().map(|it| self.view.code(it));
        Some((targets.find(|it| it.has(Flags::EXTENSION))?, router))
    }

    /// Whether a call gives a view to a method that the repository's own class of router has added.
    fn adds_unseen_routes(&self, code: NodeRef<'a>, arguments: &Arguments) -> bool {
        let is_view = |value: &Value| match &value.shape {
            Shape::Adapted(view) => view.kind.is_none() && matches!(view.inner.shape, Shape::Class(_)),
            _ => false,
        };
        !self.project.is_verb(code.node) && arguments.all().any(is_view) && !self.view.bodies(code).is_empty()
    }

    fn is_method(&self, function: &Value) -> bool {
        matches!(&function.shape, Shape::Function(closure) if function::body(self.view.code(closure.function).node).is_some())
    }

    /// Whether a function is the result of a call, or has come in a parameter under another name.
    fn is_made(&self, function: &Value) -> bool {
        function.spellings.len() > 1 || matches!(function.shape, Shape::Each(_))
    }

    fn this_of(&self, frame: usize) -> Value {
        self.frames[frame].this.clone().unwrap_or_default()
    }

    /// Whether a callee is `super`, or its constructor, in a constructor whose class has no base in the repository.
    fn runs_base_constructor(&self, callee: NodeRef<'a>, frame: usize) -> bool {
        let constructor =
            self.frames[frame].function.map(|it| self.view.code(it)).filter(|it| it.has(Flags::CONSTRUCTS));
        let Some(constructor) = constructor else { return false };
        let object = ast::Member::cast(callee).filter(|it| it.text() == constructor.text()).map(ast::Member::object);
        let has_base = || self.view.owning_class(constructor).is_some_and(|class| !self.view.bases(class).is_empty());
        object.is_some_and(|object| object.is(Kind::Call) && is_receiver(object)) && !has_base()
    }

    /// `View.as_view(…)`: the class, or an object of it that has the arguments for its fields.
    fn view_of_class(&mut self, class: Value, arguments: Arguments) -> Value {
        let Shape::Class(declared) = class.shape else { return class };
        let mut fields = arguments.named;
        for value in &arguments.positional {
            if let Shape::Object(actions) = value.shape {
                fields.extend(self.objects[actions].fields.clone());
            }
        }
        let object = if fields.is_empty() { class } else { self.object(Object { class: Some(declared), fields }) };
        Shape::Adapted(Adapted { inner: object, ..Adapted::default() }.into()).into()
    }

    pub fn invoke(&mut self, function: &Value, arguments: Arguments, at: NodeRef<'a>) -> Value {
        match &function.shape {
            Shape::Function(closure) => self.run(closure, arguments, at),
            Shape::Class(class) => self.construct(*class, arguments, at),
            Shape::Method(router, name) => self.call_method(*router, name, arguments, at),
            Shape::Pending(invocation) => {
                let given = arguments.positional.into_iter().next().unwrap_or_default();
                self.apply(invocation, Some(given.clone()));
                given
            }
            Shape::Transparent => arguments.positional.into_iter().next().unwrap_or_default(),
            Shape::Adapted(adapted) => self.invoke(&adapted.inner, arguments, at),
            // What is left where a condition has left a function out.
            Shape::Flag(_) => Shape::Nothing.into(),
            Shape::Either(all) => {
                let results: Vec<Value> = all.iter().map(|each| self.invoke(each, arguments.clone(), at)).collect();
                Value::either(results)
            }
            // A loop that wraps a handler in each of some middleware. Where `f[T](x)` is a call, so is `list[i](x)`.
            Shape::Each(list) | Shape::List(list) => {
                // As in `member`, the list may hold itself.
                let items = std::mem::take(&mut self.lists[*list]);
                let start = arguments.positional.first().cloned().unwrap_or_default();
                let wrapped = items.iter().rev().fold(start, |inner, item| {
                    let result = self.invoke(item, Arguments::of([inner.clone()]), at).spelled_as(item);
                    if self.is_handler(&result) { result } else { inner }
                });
                self.lists[*list] = items;
                wrapped
            }
            Shape::Outside(outside) => match self.function_row(outside, &arguments) {
                Some((framework, row)) => self.call_function(framework, row, outside, arguments, at),
                None => self.call_outside(outside, arguments, at),
            },
            _ => {
                for router in arguments.positional.iter().filter_map(Value::router).filter(|_| is_computed(at)) {
                    self.add_unknown_routes(router, at.ptr());
                }
                self.call_outside(&Outside::default(), arguments, at)
            }
        }
    }

    fn call_outside(&mut self, callee: &Outside, arguments: Arguments, at: NodeRef<'a>) -> Value {
        for argument in arguments.all() {
            self.let_escape(argument);
            if let Shape::Function(closure) = &argument.shape
                && self.touches_router(closure)
            {
                self.run(closure, Arguments::default(), at);
            }
        }
        let handlers = || arguments.positional.iter().filter(|it| self.is_handler(it));
        let wrapped = handlers().find(|it| self.holds_router(it)).or_else(|| handlers().next_back()).cloned();
        if callee.names.is_empty() && wrapped.is_none() {
            return Value::default();
        }
        let arguments = callee.arguments.clone().or(Some(arguments));
        Value::outside(Outside { names: callee.names.clone(), arguments, wrapped })
    }

    /// Whether a function literal adds to a router of the code around it, or passes one on.
    fn touches_router(&self, closure: &Closure) -> bool {
        let function = self.view.code(closure.function);
        let is_router = |name: Node<'a>| {
            let variable = name.is(Kind::Name).then(|| function.outline.variable(name)).flatten();
            let value = variable.and_then(|it| self.known(function.at(it.declaration).ptr(), closure.frame));
            value.is_some_and(|it| it.router().is_some())
        };
        let touches = |each: Node<'a>| {
            (self.project.is_verb(each) && call::receiver(each).is_some_and(is_router))
                || call::arguments(each).any(is_router)
        };
        !function::is_unit(function.node) && function.descendants().filter(|it| it.is(Kind::Call)).any(touches)
    }

    /// Whether a function may add to routers.
    fn is_wiring(&self, closure: &Closure, arguments: &Arguments) -> bool {
        let function = self.view.code(closure.function);
        let class = function::class_of(function.node).map(|class| function.at(class).ptr());
        let mut operands = arguments.all().chain(closure.this.as_deref());
        self.project.wiring.contains(&closure.function)
            || class.is_some_and(|class| self.project.wiring.contains(&class))
            || operands.any(|it| self.holds_router(it))
            || self.touches_router(closure)
            || (self.project.uses_framework(function.file)
                && function.descendants().any(|it| self.calls_wiring(function.at(it))))
    }

    /// Whether a call in a file that uses a framework is of a function beside it that makes routers.
    fn calls_wiring(&self, code: NodeRef<'a>) -> bool {
        let callee = ast::Call::cast(code).map(ast::Call::callee).filter(|it| it.is(Kind::Name));
        let variable = callee.and_then(|it| it.outline.variable(it.node));
        variable.is_some_and(|it| self.project.wiring.contains(&code.at(it.declaration).ptr()))
    }

    /// Runs one of the repository's functions, if it may matter. A root is run `at` itself.
    pub(super) fn run(&mut self, closure: &Closure, arguments: Arguments, at: NodeRef<'a>) -> Value {
        let function = self.view.code(closure.function);
        let Some(body) = function::body(function.node).filter(|_| !self.stack.contains(&closure.function)) else {
            return Value::default();
        };
        let is_wiring = self.is_wiring(closure, &arguments);
        let is_small = self.detour < MAX_DETOUR && function.size() < MAX_HELPER_SIZE;
        let has_result = !at.is(Kind::Call) || !ast::is_statement(at.node) || function.has(Flags::CONSTRUCTS);
        if !(is_wiring || (is_small && has_result)) {
            return self.call_outside(&Outside::default(), arguments, at);
        }
        let is_root = at == function || at.is(Kind::Class);
        if !is_root {
            self.entered.insert(closure.function);
        }
        let this = closure.this.as_deref().cloned();
        self.frames.push(Frame {
            function: Some(closure.function),
            parent: Some(closure.frame),
            this,
            ..Frame::default()
        });
        let (frame, detour) = (self.frames.len() - 1, self.detour);
        self.detour = if is_wiring { 0 } else { detour + 1 };
        self.stack.push(closure.function);
        self.bind_parameters(function, arguments, frame, is_root);
        let last = self.execute(function.at(body), frame).value;
        self.stack.pop();
        self.detour = detour;
        let mut results = std::mem::take(&mut self.frames[frame].results);
        results.extend(results.is_empty().then_some(last).filter(|it| it.router().is_some()));
        for result in &mut results {
            if let Shape::Function(made) = &mut result.shape {
                made.is_result |= made.frame == frame;
            }
        }
        Value::either(results)
    }

    fn bind_parameters(&mut self, function: NodeRef<'a>, arguments: Arguments, frame: usize, is_root: bool) {
        let Arguments { positional, mut named } = arguments;
        let mut positional = positional.into_iter();
        if let Some(receiver) = function::receiver(function.node) {
            let this = self.frames[frame].this.clone().filter(|it| !matches!(it.shape, Shape::Unknown));
            let target = function.at(ast::Param::of(receiver).target());
            self.bind(target, this.unwrap_or_default(), frame);
        }
        for parameter in function::parameters(function.node).map(|it| ast::Param::of(function.at(it))) {
            let target = parameter.target();
            let by_name = named.iter().position(|(name, _)| name == target.text()).map(|at| named.remove(at).1);
            let given = match (parameter.has(Flags::REST), parameter.has(Flags::NAMED_ONLY)) {
                (true, true) => Some(self.object(Object { class: None, fields: std::mem::take(&mut named) })),
                (true, false) => Some(self.list(positional.by_ref().collect())),
                (false, true) => by_name,
                (false, false) => by_name.or_else(|| positional.next()),
            };
            let mut value = match (given, parameter.default()) {
                (Some(given), _) => given,
                (None, Some(default)) if !is_root || default.is(Kind::String) => self.evaluate(default, frame),
                (None, None) if !is_root && parameter.has(Flags::OPTIONAL) => Shape::Nothing.into(),
                (None, _) => Value::default(),
            };
            if value.is_opaque() && target.is(Kind::Name) && self.project.wiring.contains(&function.ptr()) {
                value = Some(self.by_type(target)).filter(|it| it.router().is_some()).unwrap_or(value);
            }
            if parameter.has(Flags::FIELD) {
                let this = self.this_of(frame);
                self.store(&this, target.node.text(), value.clone(), target);
            }
            self.bind(target, value, frame);
        }
    }
}

/// Whether a call's target is chosen while the program runs, as that of `require(file)(app)` or `plugins[name](app)` is.
fn is_computed(call: NodeRef<'_>) -> bool {
    let Some(callee) = ast::Call::cast(call).map(ast::Call::callee) else { return false };
    let root = crate::constants::followed(callee.at(ast::root_of(callee.node)));
    let is_item = |name: NodeRef<'_>| {
        let variable = name.outline.variable(name.node).filter(|_| name.is(Kind::Name));
        variable.and_then(|it| ast::declarer(it.declaration)).is_some_and(|it| it.is(Kind::Loop))
    };
    let is_loaded = ast::peel(root.node).is(Kind::Call) && !callee_name(ast::peel(root.node)).is_empty();
    callee.is(Kind::Index) || is_loaded || is_item(root)
}
