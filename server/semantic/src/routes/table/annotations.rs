//! Routes that annotations declare, and the applications that serve them.

use std::rc::Rc;

use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, Makes, Row};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use super::{Draft, Step, Table};
use crate::routes::setup::{Arguments, GLOBALS, Invocation, Outside, RouterId, Shape, Value};
use crate::steps::callee_name;

/// How many annotations that compose others are looked through.
const MAX_COMPOSED: usize = 4;

/// An annotation that a row describes.
#[derive(Clone)]
pub(super) struct Mark {
    pub row: &'static Row,
    pub outside: Rc<Outside>,
    value: Value,
    /// The annotation on the declaration itself.
    pub at: NodePtr,
}

impl<'a> Table<'_, 'a> {
    pub(super) fn annotation_row(&self, mark: &Outside, framework: &'static Framework) -> Option<&'static Row> {
        let arguments = mark.arguments.clone().unwrap_or_default();
        framework.rows.iter().find(|row| mark.is_named(&row.annotations) && self.setup.fits(row, &arguments))
    }

    /// The routes of a framework's controllers. Without controllers, those of functions that no application could mount.
    pub(super) fn annotated_routes(&mut self, framework: &'static Framework) -> Vec<Draft> {
        let view = self.setup.view;
        let uses_it = |(_, used): &&(_, Vec<&Framework>)| used.iter().any(|it| std::ptr::eq(*it, framework));
        let modules = self.setup.project.files.iter().filter(uses_it).filter_map(|(file, _)| view.module(*file).ok());
        let modules: Vec<NodeRef<'a>> = modules.collect();
        if !framework.rows.iter().any(|row| row.is_controller) {
            let is_alone = !framework.applies_decorators && !self.has_application(framework);
            let functions = modules.into_iter().filter(|_| is_alone).flat_map(NodeRef::functions);
            return functions.flat_map(|function| self.annotated_function(function, framework)).collect();
        }
        let mut drafts = Vec::new();
        for module in modules {
            self.add_literals(module, framework);
            self.add_chains(module, framework);
            for class in module.classes().filter(|it| !function::is_test_only(it.node)) {
                drafts.extend(match &framework.actions {
                    Some(rules) => self.actions(class, rules, framework),
                    None => self.controller(class, framework),
                });
            }
        }
        self.mark_unlisted(&mut drafts, framework);
        let drafts = self.below_modules(drafts, framework);
        let mut drafts = self.hosted(drafts, framework);
        drafts.iter_mut().for_each(|draft| self.apply_metadata(draft, framework));
        drafts
    }

    /// Applies the rows about object literals, wherever those stand.
    fn add_literals(&mut self, module: NodeRef<'a>, framework: &'static Framework) {
        for row in &framework.rows {
            let Some(word) = row.literal.as_deref().filter(|word| self.setup.view.has_word(module.file, word)) else {
                continue;
            };
            let has_word = |it: &uphold_syntax::Node<'a>| {
                it.is(Kind::Record) && it.children().any(|entry| ast::call::value_of(entry).text() == word)
            };
            for record in module.descendants().filter(has_word).map(|it| module.at(it)) {
                let Shape::Object(object) = self.setup.evaluate(record, GLOBALS).shape else { continue };
                let arguments = Arguments { positional: Vec::new(), named: self.setup.objects[object].fields.clone() };
                if self.setup.fits(row, &arguments) {
                    self.apply(row, arguments, record.ptr(), framework);
                }
            }
        }
    }

    /// The same for the rows about chains of calls.
    fn add_chains(&mut self, module: NodeRef<'a>, framework: &'static Framework) {
        for (row, name) in framework.rows.iter().filter_map(|row| Some((row, row.chain.as_deref()?))) {
            for start in module.calls().filter(|it| callee_name(it.node) == name) {
                self.setup.apply_chain(framework, row, start);
            }
        }
    }

    fn apply(&mut self, row: &'static Row, arguments: Arguments, at: NodePtr, framework: &'static Framework) {
        self.setup.apply(&Invocation { framework, row, receiver: None, name: SmolStr::default(), arguments, at }, None);
    }

    fn controller(&mut self, class: NodeRef<'a>, framework: &'static Framework) -> Vec<Draft> {
        if ast::Class::of(class).decorators().next().is_none() {
            return Vec::new();
        }
        self.add_self_installing(class, framework);
        let own = self.marks(class, framework);
        for mark in own.iter().filter(|it| it.row.makes.is_some()) {
            self.apply(mark.row, Arguments::default(), mark.at, framework);
        }
        if !own.iter().any(|it| it.row.is_controller) {
            return Vec::new();
        }
        let lineage = self.setup.view.lineage(class);
        let marks: Vec<Vec<Mark>> = lineage.iter().map(|each| self.marks(*each, framework)).collect();
        let prefixes = marks.iter().flatten().map(|mark| self.paths_of(mark)).find(|paths| !paths.is_empty());
        let steps: Vec<Step> = marks.iter().rev().flat_map(|each| self.marked_steps(each, framework)).collect();
        let (mut drafts, mut seen) = (Vec::new(), Vec::new());
        for method in lineage.iter().flat_map(|each| self.setup.view.methods(*each, None)).collect::<Vec<_>>() {
            let signature = (function::name(method.node), function::parameters(method.node).count());
            let own = if seen.contains(&signature) && !class.contains(method.node) {
                Vec::new()
            } else {
                self.marks(method, framework)
            };
            // An interface may declare the route of a method that the controller implements.
            let is_same =
                |it: &NodeRef<'a>| (function::name(it.node), function::parameters(it.node).count()) == signature;
            let overriding = (!class.contains(method.node))
                .then(|| self.setup.view.methods(class, signature.0).into_iter().find(is_same));
            let handler = overriding.flatten().unwrap_or(method);
            let extra = if handler == method { Vec::new() } else { self.marks(handler, framework) };
            let routes = self.routes_of(
                handler,
                &[own, extra.into_iter().filter(|it| !it.row.is_route).collect()].concat(),
                framework,
            );
            seen.extend((!routes.is_empty()).then_some(signature));
            drafts.extend(routes);
        }
        let placed =
            drafts.into_iter().flat_map(|it| it.after(&steps).below_each(prefixes.as_deref().unwrap_or_default()));
        let keys = self.keys_of(&marks.concat());
        placed
            .map(|draft| Draft {
                controller: Some(class.ptr()),
                metadata: [&draft.metadata[..], &keys[..]].concat(),
                ..draft
            })
            .collect()
    }

    fn keys_of(&self, marks: &[Mark]) -> Vec<String> {
        let set = marks.iter().flat_map(|it| {
            self.setup.operands(&it.row.sets_metadata, &it.outside.arguments.clone().unwrap_or_default())
        });
        set.filter_map(|key| key.word().map(str::to_owned)).collect()
    }

    /// A class that is middleware of the application only by its base and its annotation.
    fn add_self_installing(&mut self, class: NodeRef<'a>, framework: &'static Framework) {
        let view = self.setup.view;
        let named = |nodes: Vec<NodeRef<'a>>| Outside {
            names: nodes.into_iter().flat_map(|it| view.outside_names(it)).collect(),
            ..Outside::default()
        };
        for row in framework.rows.iter().filter(|row| !row.subclasses.is_empty()) {
            let annotations = ast::Class::of(class).decorators().map(|it| ast::Decorator::of(it).expression());
            let is_installed = named(ast::Class::of(class).bases().collect()).is_named(&row.subclasses)
                && named(annotations.collect()).is_named(&row.annotations_needed);
            if is_installed {
                self.apply(row, Arguments::of([Shape::Class(class.ptr()).into()]), class.ptr(), framework);
            }
        }
    }

    pub(super) fn annotated_function(&mut self, function: NodeRef<'a>, framework: &'static Framework) -> Vec<Draft> {
        if framework.applies_decorators || !framework.rows.iter().any(|row| row.is_route) {
            return Vec::new();
        }
        let marks = self.marks(function, framework);
        self.routes_of(function, &marks, framework)
    }

    fn routes_of(&mut self, handler: NodeRef<'a>, marks: &[Mark], framework: &'static Framework) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for mark in marks.iter().filter(|it| it.row.is_route && !handler.has(Flags::CONSTRUCTS)) {
            let (paths, methods) = (self.paths_of(mark), self.marked_methods(mark.row, &mark.outside));
            let steps = self.marked_steps(marks, framework);
            let own = self.handled_by(handler, mark.at, framework).into_iter().map(|it| it.after(&steps).below(""));
            drafts.extend(own.flat_map(|it| it.below_each(&paths)).flat_map(|it| it.for_methods(&methods)));
        }
        let metadata = self.keys_of(marks);
        drafts.into_iter().map(|draft| Draft { metadata: metadata.clone(), ..draft }).collect()
    }

    pub(super) fn paths_of(&self, mark: &Mark) -> Vec<String> {
        self.setup.paths(mark.row, &mark.outside.arguments.clone().unwrap_or_default())
    }

    pub(super) fn marked_steps(&mut self, marks: &[Mark], framework: &'static Framework) -> Vec<Step> {
        let mut steps = Vec::new();
        for Mark { row, outside, value, .. } in marks {
            let mut given = self.setup.flat_operands(&row.middleware, &outside.arguments.clone().unwrap_or_default());
            given.extend(row.is_middleware.then(|| Value::default().spelled_as(value)));
            for each in given {
                let mut own = self.middleware(&each, framework.kind(row.kind.as_deref()), framework);
                // The annotation stands for it too, but does not name it.
                own.iter_mut()
                    .for_each(|step| _ = step.middleware.spellings.splice(0..0, value.spellings.iter().copied()));
                steps.extend(own);
            }
        }
        steps
    }

    /// The framework's annotations on a declaration, also those inside ones that compose others.
    pub(super) fn marks(&mut self, declaration: NodeRef<'a>, framework: &'static Framework) -> Vec<Mark> {
        let mut marks = Vec::new();
        let holder = function::holder(declaration.node).filter(|it| it.is(Kind::Let)).map(|it| declaration.at(it));
        for decorator in holder
            .into_iter()
            .chain([declaration])
            .filter_map(ast::Decorated::cast)
            .flat_map(ast::Decorated::decorators)
        {
            let value = self.setup.evaluate(ast::Decorator::of(decorator).expression(), GLOBALS);
            self.add_marks(value, decorator.ptr(), framework, 0, &mut marks);
        }
        marks
    }

    fn add_marks(
        &mut self,
        value: Value,
        at: NodePtr,
        framework: &'static Framework,
        depth: usize,
        marks: &mut Vec<Mark>,
    ) {
        let class = match &value.shape {
            Shape::Class(class) => Some(*class),
            Shape::Object(object) => self.setup.objects[*object].class,
            _ => None,
        };
        let parts = match (&value.shape, class) {
            _ if depth > MAX_COMPOSED => return,
            (Shape::Outside(outside), _) => match self.annotation_row(outside, framework) {
                Some(row) if row.composes => {
                    let given = outside.arguments.iter().flat_map(|it| &it.positional);
                    given.flat_map(|it| self.setup.flattened(it)).collect()
                }
                Some(row) => return marks.push(Mark { row, outside: outside.clone(), value: value.clone(), at }),
                None => return,
            },
            (_, Some(class)) => {
                let decorators = ast::Class::of(self.setup.view.code(class)).decorators();
                decorators.map(|it| self.setup.evaluate(ast::Decorator::of(it).expression(), GLOBALS)).collect()
            }
            _ => Vec::new(),
        };
        for part in parts {
            self.add_marks(part.spelled_as(&value), at, framework, depth + 1, marks);
        }
    }

    /// Puts controllers' routes behind the application that is nearest to each, and behind its settings.
    fn hosted(&mut self, drafts: Vec<Draft>, framework: &'static Framework) -> Vec<Draft> {
        let with_role = |role| {
            let routers = self
                .setup
                .routers
                .iter()
                .enumerate()
                .filter(|(_, it)| it.role == role && std::ptr::eq(it.framework, framework));
            routers.map(|(index, _)| RouterId(index)).collect::<Vec<_>>()
        };
        let (all, mut extensions) = (with_role(Makes::Application), with_role(Makes::Extension));
        // One that is left bare beside one that is set up serves nothing: it is made to read settings from.
        let router = |id: &RouterId| &self.setup.routers[id.0];
        let is_bare = |id: &RouterId| router(id).items.is_empty() && router(id).prefixes.iter().all(String::is_empty);
        let is_outdone = |id: &RouterId| {
            is_bare(id) && all.iter().any(|it| router(it).at.file == router(id).at.file && !is_bare(it))
        };
        let applications: Vec<RouterId> = all.iter().copied().filter(|it| !is_outdone(it)).collect();
        // Settings for some paths come before those for the rest, and those that exempt paths first of all.
        extensions.sort_by_key(|it| (router(it).reach.only.is_empty(), !router(it).items.is_empty()));
        let mut installed = Vec::new();
        for &id in applications.iter().chain(&extensions) {
            let router = self.setup.routers[id.0].clone();
            let own: Vec<_> = router.items.iter().flat_map(|item| self.installed(item, framework)).collect();
            installed.push((id, self.nearest(router.at, &applications), own));
        }
        let (of_applications, of_extensions) = installed.split_at(applications.len());
        let mut hosted = Vec::new();
        for draft in drafts {
            let hosts = self.nearest(draft.controller.unwrap_or(draft.declaration), &applications);
            for host in hosts.iter().copied().map(Some).chain(hosts.is_empty().then_some(None)) {
                let mut draft = draft.clone();
                let own = of_extensions.iter().filter(|(_, owners, _)| host.is_none_or(|it| owners.contains(&it)));
                draft.pass_through_extensions(own.map(|(id, _, own)| (&self.setup.routers[id.0], &own[..])));
                let Some((host, _, own)) = of_applications.iter().find(|(id, ..)| Some(*id) == host) else {
                    hosted.push(draft);
                    continue;
                };
                for mut draft in self.prefixed(*host, draft) {
                    draft.pass_through(own.iter());
                    hosted.push(draft);
                }
            }
        }
        hosted
    }

    /// The applications whose folders have the most in common with that of some code.
    fn nearest(&self, code: NodePtr, applications: &[RouterId]) -> Vec<RouterId> {
        let path_of = |code: NodePtr| self.setup.view.program.path(code.file).split('/');
        let shared = |it: &RouterId| {
            path_of(code).zip(path_of(self.setup.routers[it.0].at)).take_while(|(left, right)| left == right).count()
        };
        let most = applications.iter().map(shared).max();
        applications.iter().copied().filter(|it| Some(shared(it)) == most).collect()
    }
}
