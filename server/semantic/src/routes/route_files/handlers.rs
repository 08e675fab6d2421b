//! From the names in a file of routes to the controllers and the middleware that they stand for.

use std::sync::Arc;

use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::route_files::Word;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::statement::{text_of, values_of};
use super::{Group, Reader};
use crate::names::Definition;
use crate::routes::path::COMPUTED;
use crate::routes::{Certainty, Handover, Middleware};

/// How deeply groups of middleware are followed into each other.
const MAX_GROUPS: usize = 3;

#[derive(Clone)]
pub(super) enum Controller<'a> {
    Named(String),
    Class(NodeRef<'a>),
    Outside,
}

#[derive(Default)]
pub(super) struct Target<'a> {
    pub class: Option<NodeRef<'a>>,
    pub function: Option<NodeRef<'a>>,
    pub is_computed: bool,
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn controller(&self, value: NodeRef<'a>) -> Controller<'a> {
        match self.view.resolve(value) {
            Definition::Class(class) => Controller::Class(class),
            _ if ast::last_name(value.node).is_some() => Controller::Outside,
            _ => Controller::Named(text_of(self.view, value)),
        }
    }

    /// What serves a route. With no handler and no action, its path names them.
    pub(super) fn target(
        &self,
        handler: Option<NodeRef<'a>>,
        action: Option<String>,
        path: &str,
        group: &Group<'a>,
    ) -> Target<'a> {
        let split = |text: &str, separator: &str| match text.rsplit_once(separator) {
            Some((controller, action)) if !controller.is_empty() => {
                (Some(Controller::Named(controller.to_owned())), action.to_owned())
            }
            _ => (group.controller.clone(), text.trim_start_matches(separator).to_owned()),
        };
        let (controller, action) = match (handler, action) {
            (Some(closure), _) if closure.is(Kind::Function) => {
                return Target { function: Some(closure), ..Target::default() };
            }
            // A redirection, or another application.
            (Some(other), _) if other.is(Kind::Call) => return Target::default(),
            (Some(class), _)
                if class.is(Kind::Member)
                    && class.language().data().types().class_literal.as_deref() == Some(class.text()) =>
            {
                (Some(self.controller(class)), self.data.default_action.clone().unwrap_or_default())
            }
            (Some(method), _) if method.is(Kind::Member) => {
                (Some(self.controller(ast::Member::of(method).object())), method.text().to_owned())
            }
            (Some(text), _) => split(&text_of(self.view, text), &self.data.action_separator),
            (None, Some(action)) => (group.controller.clone(), action),
            (None, None) => split(&path.trim_matches('/').replace('-', "_"), "/"),
        };
        let is_computed = action.contains(COMPUTED)
            || matches!(&controller, Some(Controller::Named(name)) if name.contains(COMPUTED));
        let class = match controller {
            Some(Controller::Class(class)) => Some(class),
            Some(Controller::Named(name)) => self.class_named(&name, group),
            // In `namespace :hooks`, a bare action is one of `HooksController`.
            None => self.class_named("", group),
            Some(Controller::Outside) => None,
        };
        Target { class, function: class.and_then(|class| self.view.method(class, &action)), is_computed }
    }

    /// The class whose full name ends in the modules and the name.
    fn class_named(&self, name: &str, group: &Group<'a>) -> Option<NodeRef<'a>> {
        let modules = if name.starts_with(['/', '\\']) { &[] } else { &group.module[..] };
        let written = modules.iter().map(String::as_str).chain([name]).flat_map(|each| each.split(['/', '\\']));
        let mut parts: Vec<String> =
            written.filter(|part| !part.is_empty()).map(|part| part.split('_').map(capitalised).collect()).collect();
        parts.last_mut()?.push_str(self.data.class_suffix.as_deref().unwrap_or_default());
        let parts: Vec<SmolStr> = parts.into_iter().map(SmolStr::from).collect();
        self.view.class_ending_in(*self.read.last()?, &parts)
    }

    /// What one value of a call that mounts middleware stands for.
    pub(super) fn middleware(&self, call: NodeRef<'a>, value: NodeRef<'a>) -> Vec<Middleware> {
        let spellings = [call.ptr(), value.ptr()];
        match value.kind() {
            Kind::String => self.registered(value.text(), &spellings, 0),
            _ => vec![self.step(ast::excerpt(value.node), value, &spellings)],
        }
    }

    /// Middleware, or a group of it, by its name. What follows a colon is its arguments.
    pub(super) fn registered(&self, written: &str, spellings: &[NodePtr], depth: usize) -> Vec<Middleware> {
        let name = written.split(':').next().unwrap_or(written);
        let files =
            self.data.registries.iter().filter_map(|path| self.view.program.file(&format!("{}{path}", self.root)));
        let modules = files.filter_map(|file| self.view.module(file).ok());
        let entries = modules.flat_map(|module| module.descendants().map(move |node| module.at(node)));
        let named = |entry: NodeRef<'a>| match entry.kind() {
            Kind::Pair if ast::Pair::of(entry).key().text() == name => Some(ast::Pair::of(entry).value()),
            // `->web(append: […])` and `->appendToGroup('web', […])`.
            Kind::Call
                if call::callee(entry.node).text() == name
                    || ast::Call::of(entry).argument(0).is_some_and(|it| it.text() == name) =>
            {
                call::arguments(entry.node)
                    .last()
                    .map(|last| entry.at(call::value_of(last)))
                    .filter(|it| matches!(it.kind(), Kind::List | Kind::Member))
            }
            _ => None,
        };
        let mut steps = Vec::new();
        for value in
            entries.filter_map(named).filter(|it| matches!(it.kind(), Kind::List | Kind::Member) && depth < MAX_GROUPS)
        {
            for item in values_of(value) {
                let own = [spellings, &[item.ptr()]].concat();
                let label = if value.is(Kind::List) { ast::excerpt(item.node) } else { written.to_owned() };
                match item.kind() {
                    Kind::String => steps.extend(self.registered(item.text(), &own, depth + 1)),
                    _ => steps.push(self.step(label, item, &own)),
                }
            }
        }
        if steps.is_empty() && !spellings.is_empty() {
            steps.push(outside(written, spellings.to_vec()));
        }
        steps
    }

    fn step(&self, name: String, value: NodeRef<'a>, spellings: &[NodePtr]) -> Middleware {
        let mut step = outside(&name, spellings.to_vec());
        step.spellings.extend(ast::Member::cast(value).map(|it| it.object().ptr()));
        let (class, function) = match self.view.resolve(value) {
            Definition::Class(class) => {
                (Some(class), self.data.middleware.methods.iter().find_map(|it| self.view.method(class, it)))
            }
            Definition::Function(function) => (None, Some(function)),
            _ => (None, None),
        };
        step.spellings.extend(class.map(NodeRef::ptr));
        if let Some(function) = function {
            step.function = Some(function.ptr());
            step.handover = Arc::new(Handover::of(self.view, function, &self.data.middleware));
        }
        step
    }

    /// The items that a controller's static method gives, if that is named like the call which mounts middleware.
    fn listed_middleware(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let names = self.data.calls.iter().filter(|(_, word)| **word == Word::Middleware);
        let methods = names.filter_map(|(name, _)| self.view.method(class, name)).filter(|it| it.has(Flags::STATIC));
        let only_result = |method: NodeRef<'a>| match Vec::from_iter(function::results(method.node))[..] {
            [list] if list.is(Kind::List) => Some(method.at(list)),
            _ => None,
        };
        methods.filter_map(only_result).flat_map(values_of).collect()
    }

    /// What a controller runs before an action: the middleware that it lists or its constructor mounts, and its filters.
    pub(super) fn of_controller(&self, target: &Target<'a>) -> Vec<Middleware> {
        let (Some(class), Some(action)) = (target.class, target.function) else { return Vec::new() };
        let word_of = |call: NodeRef<'a>| self.data.calls.get(call::callee(call.node).text()).copied();
        let code =
            self.view.constructor(class, None).into_iter().flat_map(|it| it.descendants().map(move |node| it.at(node)));
        let applies = |mount: &NodeRef<'a>| {
            let links = std::iter::successors(call::chained(mount.node), |link| call::chained(*link));
            let options = mount.descendants().filter_map(ast::Pair::cast).map(|it| (it.key().text(), it.value()));
            links.map(|link| (call::callee(link).text(), link)).chain(options).all(|(key, holder)| {
                let key = key.trim_start_matches(|each: char| !each.is_alphabetic());
                let is_listed = holder.descendants().any(|it| it.is(Kind::String) && it.text() == action.text());
                match self.data.options.get(key) {
                    Some(Word::Only) => is_listed,
                    Some(Word::Except) => !is_listed,
                    _ => true,
                }
            })
        };
        let mounts = code.filter(|it| it.is(Kind::Call) && word_of(*it) == Some(Word::Middleware)).filter(applies);
        let listed = self.listed_middleware(class).into_iter().filter(applies);
        let mounted = mounts.chain(listed).flat_map(|mount| {
            let value = ast::Call::cast(mount).map_or(Some(mount), |call| call.argument(0));
            value.into_iter().flat_map(values_of).flat_map(move |value| self.middleware(mount, value))
        });
        // The filters are a part of the action, so they are only listed.
        let filters = self.view.filters_of(action, true).into_iter().map(|it| self.view.code(it));
        let filters = filters.filter(|it| function::filter_stage(it.node) != Some(function::Stage::After));
        let names =
            filters.map(|it| function::name(it.node).unwrap_or_default().rsplit(' ').next().unwrap_or_default());
        mounted.chain(names.map(|name| outside(name, Vec::new()))).collect()
    }
}

fn outside(name: &str, spellings: Vec<NodePtr>) -> Middleware {
    Middleware {
        name: name.to_owned(),
        spellings,
        function: None,
        handover: Arc::default(),
        certainty: Certainty::Sure,
    }
}

fn capitalised(word: &str) -> String {
    let mut characters = word.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
