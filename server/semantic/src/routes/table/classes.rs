//! Views: functions whose decorators say which methods they serve, and classes with a handler for each.

use std::rc::Rc;

use uphold_contract::wildcard;
use uphold_db::NodeRef;
use uphold_grammars::routing::{Action, Attribute, ClassViews, Framework, Row};
use uphold_syntax::ast::{self, call};

use super::middleware::Unwrapped;
use super::{Draft, Step, Table};
use crate::names::Definition;
use crate::routes::setup::{Arguments, Endpoint, GLOBALS, Object, Outside, Request, Shape, Value};
use crate::routes::{Certainty, Handover, path};

/// A class that serves requests, and all that it inherits from.
struct ClassView<'a> {
    class: NodeRef<'a>,
    object: Value,
    data: &'static ClassViews,
    framework: &'static Framework,
    /// In the order in which methods are looked up. An outside base is the `Type` that names it.
    lineage: Vec<NodeRef<'a>>,
}

impl<'a> Table<'_, 'a> {
    pub(super) fn function_view(
        &mut self,
        function: NodeRef<'a>,
        target: &Unwrapped,
        endpoint: &Endpoint,
        framework: &'static Framework,
    ) -> Vec<Draft> {
        let mut steps = Vec::new();
        for attribute in framework.classes.iter().flat_map(|it| &it.attributes) {
            // The decorator that makes the view reads only what those below it have set.
            let makes_view =
                |it: &Rc<Outside>| it.is_named(&attribute.applies_to) && self.annotation_row(it, framework).is_some();
            let below = &target.marks[target.marks.iter().position(makes_view).unwrap_or(0)..];
            let mark = below.iter().find(|it| it.last_name() == Some(&attribute.name));
            let given = mark.and_then(|it| it.arguments.as_ref()?.positional.first().cloned());
            let gets_default = target.marks.iter().any(|it| it.is_named(&attribute.applies_to));
            let value = given.or_else(|| self.default_of(attribute, gets_default));
            steps.extend(self.listed(attribute, value, framework));
        }
        let methods = self
            .marked(&target.marks, framework)
            .map(|(row, mark)| self.marked_methods(row, &mark))
            .unwrap_or_default();
        let drafts = self.handled_by(function, endpoint.at, framework);
        drafts.into_iter().flat_map(|draft| draft.after(&steps).for_methods(&methods)).collect()
    }

    /// The first of some decorators that a row describes.
    fn marked(&self, marks: &[Rc<Outside>], framework: &'static Framework) -> Option<(&'static Row, Rc<Outside>)> {
        marks.iter().find_map(|mark| Some((self.annotation_row(mark, framework)?, mark.clone())))
    }

    pub(super) fn marked_methods(&self, row: &Row, mark: &Outside) -> Vec<&'static str> {
        let named =
            self.setup.methods(row, mark.last_name().unwrap_or_default(), &mark.arguments.clone().unwrap_or_default());
        if named.is_empty() { row.http.iter().filter_map(|it| path::method_named(it)).collect() } else { named }
    }

    /// What the settings give an attribute, for a view that gets their default.
    fn default_of(&mut self, attribute: &Attribute, gets_default: bool) -> Option<Value> {
        let (variable, key) = attribute.setting.as_ref().filter(|_| gets_default)?;
        let settings = self.settings(variable).into_iter().next()?.1;
        self.setup.own_member(&settings, key)
    }

    /// The middleware that an attribute lists.
    fn listed(&mut self, attribute: &Attribute, value: Option<Value>, framework: &'static Framework) -> Vec<Step> {
        let mut steps =
            value.map(|it| self.middleware(&it, framework.kind(Some(&attribute.kind)), framework)).unwrap_or_default();
        steps.iter_mut().for_each(|step| step.phase = i8::MAX);
        steps
    }

    pub(super) fn class_view(
        &mut self,
        class: NodeRef<'a>,
        target: &Unwrapped,
        endpoint: &Endpoint,
        framework: &'static Framework,
    ) -> Vec<Draft> {
        let Some(data) = &framework.classes else { return Vec::new() };
        let mut lineage = Vec::new();
        self.add_lineage(class, &mut lineage, &mut Vec::new());
        let view = ClassView { class, object: target.core.clone(), data, framework, lineage };
        let item = data.item_parameter.as_ref().map(|(attribute, default)| {
            let named = self.setup.own_member(&view.object, attribute);
            format!("<{}>", named.as_ref().map_or(default.as_str(), Value::as_text))
        });
        let item = item.unwrap_or_default();
        let mut drafts = Vec::new();
        for action in if endpoint.row.resource { &data.resource_actions } else { &data.actions } {
            // `as_view({"get": "list"})` gives an action another name.
            let renamed = self.setup.own_member(&view.object, &action.name).and_then(|it| it.word().map(str::to_owned));
            let named = data.resource_actions.iter().find(|it| Some(&it.name) == renamed.as_ref()).unwrap_or(action);
            let own = self.action(&view, renamed.as_deref().unwrap_or(&action.name), Some(named), endpoint);
            let methods = Vec::from_iter(path::method_named(&action.http));
            drafts.extend(
                own.into_iter().flat_map(|it| it.below(&action.path.replace("{}", &item)).for_methods(&methods)),
            );
        }
        if endpoint.row.resource {
            drafts.extend(self.extra_actions(&view, &item, endpoint));
        }
        if drafts.is_empty() && !endpoint.row.resource {
            drafts = self.whole_view(&view, endpoint);
        }
        if let Some(allowed) = self.allowed_methods(&view).filter(|it| !it.is_empty()) {
            drafts = drafts.into_iter().flat_map(|draft| draft.for_methods(&allowed)).collect();
        }
        drafts
    }

    /// The HTTP methods that a view limits itself to, if it spells them all out.
    fn allowed_methods(&mut self, view: &ClassView<'a>) -> Option<Vec<&'static str>> {
        let listed = self.setup.own_member(&view.object, view.data.allowed_methods.as_ref()?)?;
        self.setup.flattened(&listed).iter().map(|it| path::method_named(&it.word()?.to_uppercase())).collect()
    }

    /// Depth first, and a base that several share after them all.
    fn add_lineage(&self, class: NodeRef<'a>, lineage: &mut Vec<NodeRef<'a>>, heirs: &mut Vec<NodeRef<'a>>) {
        const MAX_BASES: usize = 64;
        if heirs.contains(&class) || lineage.len() > MAX_BASES {
            return;
        }
        lineage.retain(|it| *it != class);
        lineage.push(class);
        heirs.push(class);
        for base in ast::Class::of(class).bases().filter_map(ast::Type::cast) {
            match base.path().map(|it| self.setup.view.resolve(it)) {
                Some(Definition::Class(base)) => self.add_lineage(base, lineage, heirs),
                _ => lineage.push(*base),
            }
        }
        heirs.pop();
    }

    /// A view with no action: its own dispatching method serves, or else outside code.
    fn whole_view(&mut self, view: &ClassView<'a>, endpoint: &Endpoint) -> Vec<Draft> {
        let mut steps = self.before_action(view, "", None);
        let dispatch = view.data.dispatch.as_ref().and_then(|name| self.setup.view.method(view.class, name));
        let own =
            steps.iter().rposition(|it| dispatch.is_some() && it.middleware.function == dispatch.map(NodeRef::ptr));
        let handler = own
            .filter(|at| !steps[*at].middleware.handover.hands_on())
            .and_then(|at| steps.remove(at).middleware.function);
        vec![Draft { handler, steps, ..Draft::new("", endpoint.at) }]
    }

    /// The route of one action, if the class has it.
    fn action(&mut self, view: &ClassView<'a>, name: &str, action: Option<&Action>, endpoint: &Endpoint) -> Vec<Draft> {
        let Some(method) = self.setup.view.method(view.class, name) else {
            let inherits = |base: &NodeRef<'a>| {
                view.data.inherited.get(base_name(*base)).is_some_and(|all| all.iter().any(|it| it == name))
            };
            if !view.lineage.iter().any(inherits) {
                return Vec::new();
            }
            // The framework's handler calls these, so the last stands for it.
            let hooks =
                action.iter().flat_map(|it| &it.hooks).filter_map(|hook| self.setup.view.method(view.class, hook));
            let mut hooks: Vec<NodeRef<'a>> = hooks.collect();
            let (handler, mut steps) = (hooks.pop(), self.before_action(view, name, None));
            steps.extend(
                hooks
                    .into_iter()
                    .map(|hook| self.step(&Value::default(), Some(hook.ptr()), Handover::default(), i8::MAX)),
            );
            return vec![Draft { handler: handler.map(NodeRef::ptr), steps, ..Draft::new("", view.class.ptr()) }];
        };
        let bound = self.setup.bound(method, &view.object);
        let Some(Unwrapped { steps, marks, .. }) = self.unwrap(&bound).into_iter().next() else { return Vec::new() };
        let keywords = self.marked(&marks, view.framework).and_then(|(_, mark)| mark.arguments.clone());
        let before = self.before_action(view, name, keywords.as_ref());
        let drafts = self.handled_by(method, endpoint.at, view.framework);
        drafts.into_iter().map(|draft| draft.after(&steps).after(&before)).collect()
    }

    /// The methods of a resource that a decorator makes routes of.
    fn extra_actions(&mut self, view: &ClassView<'a>, item: &str, endpoint: &Endpoint) -> Vec<Draft> {
        let classes = view.lineage.iter().filter_map(|it| ast::Class::cast(*it));
        let methods = classes.flat_map(ast::Class::members).filter_map(ast::Function::cast);
        let mut drafts = Vec::new();
        for method in methods.filter(|it| it.decorators().next().is_some()) {
            let bound = self.setup.bound(*method, &view.object);
            let marks: Vec<Rc<Outside>> = self.unwrap(&bound).into_iter().flat_map(|it| it.marks).collect();
            let Some((row, mark)) = self.marked(&marks, view.framework).filter(|(row, _)| row.is_route) else {
                continue;
            };
            let name = method.node.text();
            let unnamed = row.template.as_deref().unwrap_or("{}").replace("{}", name);
            let path = self.setup.paths(row, &mark.arguments.clone().unwrap_or_default()).pop().unwrap_or(unnamed);
            let (own, methods) = (self.action(view, name, None, endpoint), self.marked_methods(row, &mark));
            drafts.extend(own.into_iter().flat_map(|it| it.below(&path.replace("{item}", item)).for_methods(&methods)));
        }
        drafts
    }

    /// What a class runs before an action. `keywords` are those of the action's own decorator.
    fn before_action(&mut self, view: &ClassView<'a>, action: &str, keywords: Option<&Arguments>) -> Vec<Step> {
        let (mut steps, framework) = (Vec::new(), view.framework);
        let dispatch = view.data.dispatch.as_deref().unwrap_or_default();
        let kind = framework.kind(Some(dispatch));
        let is_view = |base: &NodeRef<'a>| view.data.views.iter().any(|it| wildcard::matches(it, base_name(*base)));
        // The framework's own method calls no other base's.
        let reached = view.lineage.iter().rposition(is_view).unwrap_or(view.lineage.len());
        for &each in &view.lineage[..reached] {
            let Some(class) = ast::Class::cast(each) else {
                if !is_view(&each)
                    && view.lineage.last() != Some(&each)
                    && !view.data.inherited.contains_key(base_name(each))
                {
                    let named = ast::Type::of(each).path().unwrap_or(each);
                    steps.push(self.step(&Value::default().spelled(named.ptr()), None, Handover::default(), 0));
                }
                continue;
            };
            steps.extend(self.class_decorators(class, [dispatch, action], framework));
            for method in self.setup.view.methods(each, Some(dispatch)) {
                let bound = self.setup.bound(method, &view.object);
                steps.extend(self.unwrap(&bound).into_iter().take(1).flat_map(|it| it.steps));
                steps.push(self.step(
                    &Value::default().spelled(each.ptr()).spelled(method.ptr()),
                    Some(method.ptr()),
                    Handover::of(self.setup.view, method, kind),
                    0,
                ));
            }
        }
        for other in kind.also.iter().map(|name| framework.kind(Some(name))) {
            for method in other.methods.iter().filter_map(|name| self.setup.view.method(view.class, name)) {
                steps.push(self.step(
                    &Value::default(),
                    Some(method.ptr()),
                    Handover::of(self.setup.view, method, other),
                    0,
                ));
            }
        }
        let names = view
            .lineage
            .iter()
            .filter(|it| ast::Class::cast(**it).is_none())
            .flat_map(|it| self.setup.view.outside_names(*it));
        let bases = Outside { names: names.collect(), ..Outside::default() };
        for attribute in &view.data.attributes {
            let keyword = keywords.and_then(|it| it.named.iter().find(|(name, _)| *name == attribute.name));
            let given = keyword
                .map(|(_, value)| value.clone())
                .or_else(|| self.setup.own_member(&view.object, &attribute.name));
            let value = given.or_else(|| self.default_of(attribute, bases.is_named(&attribute.applies_to)));
            steps.extend(self.listed_for_action(view, attribute, value, action));
        }
        steps.iter_mut().for_each(|step| step.phase = i8::MAX);
        steps
    }

    /// The middleware that an attribute lists, or else what the method that overrides it does.
    fn listed_for_action(
        &mut self,
        view: &ClassView<'a>,
        attribute: &Attribute,
        declared: Option<Value>,
        action: &str,
    ) -> Vec<Step> {
        let overriding = attribute.overridden_by.as_ref().and_then(|name| self.setup.view.method(view.class, name));
        let Some(method) = overriding else { return self.listed(attribute, declared, view.framework) };
        let mut known = Vec::new();
        if let Some((action_member, method_member)) = attribute.asks.as_ref().filter(|_| !action.is_empty()) {
            let served = view.data.resource_actions.iter().chain(&view.data.actions).find(|it| it.name == action);
            known.push((action_member.into(), action.into()));
            known.extend(served.map(|it| (method_member.into(), it.http.as_str().into())));
        }
        let field = declared.clone().unwrap_or_else(|| self.setup.list(Vec::new()));
        let fields = vec![(attribute.name.as_str().into(), field)];
        let object = self.setup.object(Object { class: Some(view.class.ptr()), fields });
        let request = Request { known, method: method.text().into(), field: attribute.name.as_str().into() };
        let answer = self.setup.ask(method, &object, request);

        let mut items = answer.alternatives().into_iter().flat_map(|it| self.setup.flattened(&it));
        if !items.any(|it| matches!(it.shape, Shape::Unknown)) {
            return self.listed(attribute, Some(answer), view.framework);
        }
        let mut listed = self.listed(attribute, declared, view.framework);
        listed.iter_mut().for_each(|step| step.middleware.certainty = Certainty::Unknown);
        listed
    }

    /// The decorators of a class that are meant for one of some methods.
    fn class_decorators(
        &mut self,
        class: ast::Class<NodeRef<'a>>,
        methods: [&str; 2],
        framework: &'static Framework,
    ) -> Vec<Step> {
        let is_meant = |name: &str| !name.is_empty() && methods.contains(&name);
        let mut steps = Vec::new();
        for expression in class.decorators().map(|it| ast::Decorator::of(it).expression()) {
            let arguments = ast::Call::cast(expression.node).into_iter().flat_map(ast::Call::arguments);
            if arguments.skip(1).any(|it| is_meant(call::value_of(it).text())) {
                let decorator = self.setup.evaluate(expression, GLOBALS);
                if !matches!(decorator.shape, Shape::Unknown) {
                    steps.extend(self.middleware(&decorator, framework.kind(None), framework));
                }
            }
        }
        steps
    }
}

/// The last name of an outside base, and nothing for a class of the repository.
fn base_name(base: NodeRef<'_>) -> &str {
    ast::Type::cast(base.node).and_then(ast::Type::path).and_then(ast::last_name).unwrap_or_default()
}
