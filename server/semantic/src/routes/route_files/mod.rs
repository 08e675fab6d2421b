//! Routes that are listed in files of their own, as nested groups.

mod handlers;
mod resources;
mod statement;

use uphold_db::{FileId, NodeRef};
use uphold_grammars::route_files::{ROUTE_FILES, RouteFile, RouteFiles, Word};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind};

use self::resources::Resource;
use self::statement::{Statement, text_of, values_of};
use super::{Middleware, Route, RouteDoubt, path};
use crate::View;

/// What the groups around a route give it.
#[derive(Clone, Default)]
struct Group<'a> {
    path: String,
    module: Vec<String>,
    /// A name or a class, or the name that a resource implies.
    controller: Option<handlers::Controller<'a>>,
    middleware: Vec<Middleware>,
    resource: Option<Resource>,
    is_shallow: bool,
    /// The path without the resources on the way.
    shallow_path: String,
}

struct Reader<'v, 'a> {
    view: &'v View<'a>,
    data: &'static RouteFiles,
    /// The folder of the application, with a slash at its end unless it is the root.
    root: &'a str,
    read: Vec<FileId>,
    /// The routes that wait under a name until they are asked for.
    concerns: Vec<(&'a str, NodeRef<'a>)>,
    routes: Vec<Route>,
}

pub(super) fn routes(view: &View<'_>) -> Vec<Route> {
    let (program, mut routes) = (view.program, Vec::new());
    for data in ROUTE_FILES.iter() {
        let mut reader = Reader { view, data, root: "", read: Vec::new(), concerns: Vec::new(), routes: Vec::new() };
        let may_list = |file: &FileId| {
            program.path(*file).contains("routes")
                && program.language(*file).is_some_and(|it| it.data().folder == data.language)
                && !program.has_test_path(*file)
        };
        let files: Vec<FileId> = program.files().filter(may_list).collect();
        for (kind, &file) in data.files.iter().flat_map(|kind| files.iter().map(move |file| (kind, file))) {
            let Some(root) = root_of(program.path(file), kind) else { continue };
            reader.root = root;
            let mut group = Group::default().below(&kind.prefix);
            group.middleware.extend(kind.group.iter().flat_map(|name| reader.registered(name, &[], 0)));
            reader.file(file, &group);
        }
        routes.append(&mut reader.routes);
    }
    routes
}

fn root_of<'p>(path: &'p str, kind: &RouteFile) -> Option<&'p str> {
    let stem = if kind.path.ends_with('/') { path.get(..folder_of(path).len() + 1)? } else { path.rsplit_once('.')?.0 };
    stem.strip_suffix(kind.path.as_str()).filter(|root| root.is_empty() || root.ends_with('/'))
}

impl Group<'_> {
    fn below(mut self, more: &str) -> Self {
        self.path = path::join(&self.path, more);
        self.shallow_path = path::join(&self.shallow_path, more);
        self
    }
}

impl<'a> Reader<'_, 'a> {
    fn file(&mut self, file: FileId, group: &Group<'a>) {
        if !self.read.contains(&file) {
            self.read.push(file);
            self.view.module(file).into_iter().for_each(|module| self.visit(module, group));
        }
    }

    fn visit(&mut self, code: NodeRef<'a>, group: &Group<'a>) {
        match Statement::of(code, self.data) {
            Some(statement) if let Some(name) = statement.get(Word::Concern) => {
                self.concerns.extend(statement.bodies.iter().map(|body| (name.node.text(), *body)));
            }
            Some(mut statement) => {
                let names = statement.all(Word::Concerns).flat_map(|(_, value)| values_of(value));
                let names = Vec::from_iter(names.map(|it| it.node.text()));
                // They are out of reach meanwhile, so that one cannot take itself in.
                let used = Vec::from_iter(self.concerns.extract_if(.., |(name, _)| names.contains(name)));
                statement.bodies.extend(used.iter().map(|(_, body)| *body));
                self.statement(&statement, group.clone());
                self.concerns.extend(used);
            }
            None if code.is(Kind::Load) => {
                self.view.imported_files(code).into_iter().for_each(|it| self.file(it, group))
            }
            None => code.children().for_each(|child| self.visit(code.at(child), group)),
        }
    }

    fn statement(&mut self, statement: &Statement<'a>, mut group: Group<'a>) {
        let own_path = statement.get(Word::Path).map(|value| text_of(self.view, value));
        let module = statement.get(Word::Module).or(statement.get(Word::Namespace));
        group.module.extend(module.map(|value| text_of(self.view, value)));
        group.controller = statement.get(Word::Controller).map(|it| self.controller(it)).or(group.controller);
        group.is_shallow |= statement.has(Word::Shallow);
        for (link, value) in statement.all(Word::Middleware) {
            group.middleware.extend(values_of(value).flat_map(|each| self.middleware(link, each)));
        }
        for (link, value) in statement.all(Word::WithoutMiddleware) {
            let dropped = Vec::from_iter(values_of(value).flat_map(|each| self.middleware(link, each)));
            let is_same = |left: &Middleware, right: &Middleware| {
                left.name == right.name || (left.function.is_some() && left.function == right.function)
            };
            group.middleware.retain(|kept| !dropped.iter().any(|it| is_same(it, kept)));
        }
        let place = statement.get(Word::On).and_then(|it| self.data.calls.get(it.text()).copied());
        if let Some(resource) = &group.resource {
            let is_at = |word| statement.has(word) || place == Some(word);
            if is_at(Word::Member) || is_at(Word::Collection) {
                group.path = if is_at(Word::Member) { resource.item.clone() } else { resource.path.clone() };
            }
        }
        match statement.declaration {
            Some((Word::Resources | Word::ApiResources | Word::Resource, _)) => {
                self.resources(statement, group, own_path)
            }
            Some((Word::Include, call)) => {
                let name = ast::Call::of(call).argument(0).map_or("", |it| it.node.text());
                let folders = self.data.files.iter().filter(|it| it.path.ends_with('/'));
                let extension = call.path.rsplit('.').next().unwrap_or_default();
                let mut paths = folders.map(|it| format!("{}{}{name}.{extension}", self.root, it.path));
                paths.find_map(|path| self.view.program.file(&path)).into_iter().for_each(|it| self.file(it, &group));
            }
            Some((word, call)) => self.route(word, call, statement, group.below(&own_path.unwrap_or_default())),
            None => {
                let namespace = || statement.get(Word::Namespace).map(|value| text_of(self.view, value));
                let inner = group.below(&own_path.or_else(namespace).unwrap_or_default());
                statement.bodies.iter().for_each(|body| self.visit(*body, &inner));
            }
        }
    }

    fn route(&mut self, word: Word, call: NodeRef<'a>, statement: &Statement<'a>, group: Group<'a>) {
        let mut operands =
            call::arguments(call.node).map(|argument| call.at(argument)).filter(|it| !statement.is_option(*it));
        let methods = if word == Word::RouteForMethods { operands.next() } else { statement.get(Word::Methods) };
        let (written, handler) = match (word, operands.next()) {
            // `"/path" => "controller#action"`, and `Application => "/path"`.
            (_, Some(pair)) if pair.is(Kind::Pair) => {
                let (key, value) = (ast::Pair::of(pair).key(), ast::Pair::of(pair).value());
                if word == Word::Mount { (Some(value), None) } else { (Some(key), Some(value)) }
            }
            (Word::Root, first) => (None, first),
            (Word::Mount, _) => (None, None),
            (_, first) => (first, operands.next()),
        };
        let written = written.map(|value| text_of(self.view, value)).unwrap_or_default();
        let handler = statement.get(Word::Handler).or(handler);
        let action = statement.get(Word::Action).map(|value| text_of(self.view, value));
        let target = if word == Word::Mount {
            handlers::Target::default()
        } else {
            self.target(handler, action, &written, &group)
        };
        let own = without_optional_parts(&written) + if word == Word::Mount { "/*" } else { "" };
        let named = |name: &str| path::method_named(&name.to_ascii_uppercase());
        let methods: Vec<Option<&'static str>> = match methods {
            Some(list) => values_of(list).map(|each| named(each.node.text())).collect(),
            None if word == Word::Root => vec![named("get")],
            None => vec![named(call::callee(call.node).text())],
        };
        for method in methods {
            self.add(method, path::join(&group.path, &own), call, &target, &group);
        }
    }

    fn add(
        &mut self,
        method: Option<&'static str>,
        path: String,
        call: NodeRef<'a>,
        target: &handlers::Target<'a>,
        group: &Group<'a>,
    ) {
        let mut before = group.middleware.clone();
        before.extend(self.of_controller(target));
        let is_computed = path.contains(path::COMPUTED);
        let doubt = is_computed
            .then_some(RouteDoubt::ComputedPath)
            .or(target.is_computed.then_some(RouteDoubt::ComputedHandler));
        let handler = target
            .function
            .filter(|it| function::body(it.node).is_some() && !it.has(Flags::IMPLICIT))
            .map(NodeRef::ptr);
        self.routes.push(Route {
            path,
            method,
            declaration: call.ptr(),
            handler,
            before,
            lists_wrappers: false,
            doubt,
        });
    }
}

/// `/photos(/:id)(.:format)` is listed as `/photos`.
fn without_optional_parts(path: &str) -> String {
    let mut depth = 0;
    let is_required = |each: &char| {
        let was_inside = depth > 0;
        depth += i32::from(*each == '(') - i32::from(*each == ')');
        !was_inside && depth <= 0
    };
    path.chars().filter(is_required).collect()
}
