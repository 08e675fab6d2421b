//! What `libraries/routes/*.toml` say about how web frameworks declare routes. docs/libraries.md describes the format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::deferred::read;
use crate::library::NamePattern;

/// Each file's name and text.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/frameworks.rs"));

/// They are read only when routes are asked for.
pub static FRAMEWORKS: LazyLock<Vec<Framework>> = LazyLock::new(|| FILES.iter().map(|(_, text)| read(text)).collect());

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Framework {
    /// The names of folders in `languages`.
    pub languages: Vec<String>,
    pub docs: String,
    /// A file uses the framework if it imports one of these, or a part of one. With none, the rows always apply.
    pub packages: Vec<String>,
    /// A file also uses it if it has one of these words, where the language needs no import.
    pub words: Vec<String>,
    pub covers: Covers,
    /// A request that a mounted router does not answer goes on, having passed that router's middleware.
    pub falls_through: bool,
    /// `*` at the end of a middleware's path stands for one segment, and not for all the rest.
    pub star_is_segment: bool,
    /// A call with no receiver, in a callback that was given a router, is a method of that router.
    pub implicit_router: bool,
    /// A decorator is a function that is called with what it decorates.
    pub applies_decorators: bool,
    /// Members of a router that stand for the router itself.
    pub aliases: Vec<String>,
    /// The methods by which an object serves a request.
    pub handler_methods: Vec<String>,
    /// The methods by which a guard reads what a route's annotations have set under a key.
    pub reads_metadata: Vec<String>,
    /// The methods of a router that a handler has too.
    pub handler_layers: Vec<String>,
    /// The kind of middleware that a handler's parameters ask for.
    pub injects: Option<String>,
    /// The member of an application that maps middleware to what runs in its place.
    pub overrides: Option<String>,
    #[serde(rename = "row")]
    pub rows: Vec<Row>,
    /// The kinds of middleware, by name. A row that names none has `default`.
    pub middleware: BTreeMap<String, MiddlewareKind>,
    pub classes: Option<ClassViews>,
    pub actions: Option<Actions>,
    #[serde(rename = "file")]
    pub files: Vec<FileRoutes>,
    /// The folders of a package in which those may lie, besides its own.
    pub source_folders: Vec<String>,
    pub middleware_file: Option<MiddlewareFile>,
    pub url_modules: Option<UrlModules>,
    pub module_prefixes: Option<ModulePrefixes>,
}

/// Which of a router's routes its middleware runs for.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Covers {
    /// Those that are added after it.
    #[default]
    Later,
    Earlier,
    All,
}

/// Some code that sets up routes, and what it does.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Row {
    /// Functions, classes and struct literals of the framework.
    pub functions: Vec<NamePattern>,
    /// Methods of a router. `name=` is an assignment to a field of one.
    pub methods: Vec<String>,
    /// Decorators, annotations and attributes.
    pub annotations: Vec<NamePattern>,
    /// The types of parameters that hold a router.
    pub types: Vec<NamePattern>,
    /// The bases of annotated classes that install themselves as middleware.
    pub subclasses: Vec<NamePattern>,
    /// Such a class must have one of these.
    pub annotations_needed: Vec<NamePattern>,
    /// A word in the object literals that the row is about. Their fields are its named arguments.
    pub literal: Option<String>,
    /// A method that starts a chain of calls on any object. The arguments of the later calls are `only` paths.
    pub chain: Option<String>,
    /// Functions of any package, with `*` for the name of the service that they register.
    pub service: Option<String>,
    pub when: Option<When>,

    pub makes: Option<Makes>,
    /// Overrides the framework's, for the router that is made.
    pub covers: Option<Covers>,

    pub path: Vec<Operand>,
    /// The path may be left out. Other operands are then counted without it.
    pub optional_path: bool,
    /// The path with something around it, such as `v{}`. `{item}` is the parameter of a resource's item.
    pub template: Option<String>,
    pub regex: bool,
    /// A middleware's path covers all that is below it.
    pub subtree: bool,
    /// The path limits what is mounted, and is not put in front of it.
    pub limits: bool,
    /// The prefix comes after the router's other prefixes.
    pub innermost: bool,
    /// The path takes the place of the mounted router's own prefix.
    pub replaces_prefix: bool,

    /// The HTTP methods, unless `http-from` gives some. With none, all.
    pub http: Vec<String>,
    pub http_from: Vec<Operand>,
    /// The name of the call or annotation holds the HTTP method.
    pub http_in_name: bool,

    pub handler: Vec<Operand>,
    /// The framework itself serves the route, and the `handler` only says what with.
    pub is_static: bool,
    /// Middleware of this kind on the routers above does not run for the routes.
    pub bypasses: Option<String>,
    /// Routers, or annotated functions.
    pub mount: Vec<Operand>,
    /// The operands are object literals, whose keys are paths. This joins those of nested ones.
    pub key_separator: Option<String>,
    pub middleware: Vec<Operand>,
    /// Only those operands are middleware that an `adapts` row has given a kind.
    pub only_adapted: bool,
    /// The name of a table in the framework's `middleware`.
    pub kind: Option<String>,
    /// Functions that are called with the router.
    pub callback: Vec<Operand>,
    /// Paths that the router's middleware is limited to, and ones that it leaves out.
    pub only: Vec<Operand>,
    pub except: Vec<Operand>,
    /// The paths that the call stands for, as a value or as the `only` of what it makes.
    pub stands_for: Vec<String>,

    /// The result is this operand, as middleware of `kind` if there is one.
    pub adapts: Vec<Operand>,
    /// What is adapted runs only for some requests.
    pub is_conditional: bool,
    /// The callback that is adapted works on the router that it is registered with, and not on a group of it.
    pub unscoped: bool,
    /// The result is a decorator that changes nothing.
    pub is_transparent: bool,
    /// The result is a path made of the arguments.
    pub joins: bool,
    /// The annotation stands for its arguments.
    pub composes: bool,
    /// The second argument becomes a member of the router, under the first.
    pub stores: bool,
    /// The call or annotation is itself a step before the handler.
    pub is_middleware: bool,
    /// Of such rules, or of such extensions, only the first that fits a route applies.
    pub exclusive: bool,
    /// The result is the router that the receiver belongs to.
    pub returns_parent: bool,
    /// A handler that hands the request on is middleware for that path.
    pub or_middleware: bool,
    /// The handler is a class with the actions of a resource.
    pub resource: bool,
    /// The operand is a module of URLs, its name, or a list of them.
    pub includes: Vec<Operand>,
    /// The routes are loaded while the program runs.
    pub is_dynamic: bool,
    /// The annotation sets this key.
    pub sets_metadata: Vec<Operand>,
    /// The annotation makes a route of a function.
    pub is_route: bool,
    /// The annotation makes the application serve a class's routes.
    pub is_controller: bool,
}

/// The row applies only if an operand is one of these strings, or a name that ends in one.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct When {
    pub operand: Operand,
    pub is: Vec<String>,
}

/// The router that the rest of a row is about, where that is not the receiver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Makes {
    /// A router that is served unless it is mounted.
    Application,
    /// A router that is served only if it is mounted.
    Router,
    /// A router that is mounted on the receiver.
    Group,
    /// A router that starts with all that the receiver has.
    Copy,
    /// Middleware of the receiver, whose paths later calls may narrow.
    Rule,
    /// The framework's one global router.
    Default,
    /// Settings of the application that serves the controllers.
    Extension,
}

/// Some arguments of a call: `0`, `-1`, `1..`, `1..-1`, `name`, or with `:field` a field of each. `type`
/// is its first type argument.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Operand {
    pub place: Place,
    pub field: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Place {
    /// A negative position counts from the end.
    At(isize),
    Range(isize, Option<isize>),
    Named(String),
}

impl TryFrom<String> for Operand {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (place, field) = text.split_once(':').map_or((&*text, None), |(place, field)| (place, Some(field)));
        let place = match place.split_once("..") {
            Some((start, "")) => Place::Range(start.parse()?, None),
            Some((start, end)) => Place::Range(start.parse()?, Some(end.parse()?)),
            None => place.parse().map_or_else(|_| Place::Named(place.to_owned()), Place::At),
        };
        Ok(Operand { place, field: field.map(str::to_owned) })
    }
}

/// How one kind of middleware runs, and how it lets a request go on.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MiddlewareKind {
    /// Lower phases run first, whatever the order of mounting.
    pub phase: i8,
    pub last_runs_first: bool,
    /// It runs for a service's streaming methods, and other kinds for the rest.
    pub streams: bool,
    /// A route that has it is rid of the other middleware of its phase.
    pub exempts: bool,
    /// It is called with the next handler, and returns the one that serves.
    pub wraps: bool,
    /// The method that runs, where it is a class or an object.
    pub methods: Vec<String>,
    /// Each of those methods runs, and not only the first that it has.
    pub runs_all_methods: bool,
    /// A class that is given runs as its constructor.
    pub constructs: bool,
    /// The method of such a class that makes the object which has `methods`.
    pub made_by: Option<String>,
    /// A handler asks for it by a parameter's type.
    pub by_type: bool,
    /// Other kinds whose methods such a class may have.
    pub also: Vec<String>,
    /// The position of the parameter that stands for the rest of the chain.
    pub next: Option<isize>,
    /// Methods of that parameter that go on, or its field if it is taken apart. Calling it always does.
    pub next_methods: Vec<String>,
    /// Given an argument, that parameter reports an error.
    pub next_takes_errors: bool,
    /// Calls that go on, whatever their receiver.
    pub hands_on: Vec<String>,
    /// The position of the parameter whose `refuses` methods end the request.
    pub context: Option<isize>,
    pub refuses: Vec<String>,
    pub continues: Option<Continues>,
    /// Calls whose result, when it is returned, counts as nothing.
    pub passes: Vec<String>,
}

/// When a request goes on after middleware has returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Continues {
    Never,
    /// Unless it returns an error.
    Always,
    OnTrue,
    OnNothing,
}

/// Controllers whose annotations give paths and HTTP methods apart, and are inherited.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Actions {
    /// A class whose name ends in it is a controller too.
    pub class_suffix: String,
    pub method_suffix: String,
    /// These stand in a path for the names of the class and of the method, without their suffixes.
    pub class_token: String,
    pub method_token: String,
    /// A method's path that starts with one of these goes without its class's.
    pub roots: Vec<String>,
    /// The path where neither the class nor the method gives one.
    pub default_path: String,
}

/// Classes whose methods are handlers.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClassViews {
    /// Methods of a class that make a handler of it.
    pub adapters: Vec<String>,
    /// The method through which each request passes. It is of the kind of middleware with its name.
    pub dispatch: Option<String>,
    /// The names of the framework's own classes that have that method, with `*` for any text.
    pub views: Vec<String>,
    pub actions: Vec<Action>,
    /// Those of a class that a `resource` row is given.
    pub resource_actions: Vec<Action>,
    /// The attribute that lists the HTTP methods which a class serves, where those are not all that it has.
    pub allowed_methods: Option<String>,
    /// The attribute that names the parameter of a resource's item, and its default.
    pub item_parameter: Option<(String, String)>,
    /// The actions that each of the framework's own bases has.
    pub inherited: BTreeMap<String, Vec<String>>,
    #[serde(rename = "attribute")]
    pub attributes: Vec<Attribute>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Action {
    pub name: String,
    pub http: String,
    /// `{}` is the parameter of a resource's item.
    #[serde(default)]
    pub path: String,
    /// The methods that the framework's own handler calls, in order.
    #[serde(default)]
    pub hooks: Vec<String>,
}

/// An attribute of a class, or a decorator or keyword of that name, which lists middleware.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Attribute {
    pub name: String,
    pub kind: String,
    /// The method that may list other middleware in its place.
    pub overridden_by: Option<String>,
    /// The members by which that method learns the name of the action, and the request's HTTP method.
    pub asks: Option<(String, String)>,
    /// The variable of the settings, and its key, that give the default.
    pub setting: Option<(String, String)>,
    /// The packages of the classes and decorators that get the default.
    #[serde(default)]
    pub applies_to: Vec<NamePattern>,
}

/// Files whose place says which path they serve.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FileRoutes {
    /// The folder that paths start in.
    pub folder: String,
    /// The file's name without its extension. With none, that name is a part of the path.
    pub name: Option<String>,
    /// Each export that is named like an HTTP method is a handler. Otherwise the default export is.
    pub exports_methods: bool,
    pub http: Vec<String>,
    /// How the path must start.
    pub below: String,
}

/// A file of middleware beside the folders of [`FileRoutes`].
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MiddlewareFile {
    /// Of the file, and of its export.
    pub names: Vec<String>,
    /// The export, and its field, that limit it to some paths.
    pub matcher: (String, String),
}

/// Modules that list their routes in a variable, and the settings that serve one.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct UrlModules {
    pub variable: String,
    pub root_setting: String,
    pub middleware_setting: String,
}

/// A class whose methods are given a table of prefixes, and the keys of that table's entries.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModulePrefixes {
    pub class: String,
    pub path: String,
    /// These hold modules, or further entries.
    pub inner: Vec<String>,
    /// The key under which a module's annotation lists its controllers.
    pub controllers: String,
    /// The last name of that annotation.
    pub annotation: String,
}

impl Framework {
    /// The kind of middleware with a name, or else the default one.
    pub fn kind(&self, name: Option<&str>) -> &MiddlewareKind {
        static PLAIN: LazyLock<MiddlewareKind> = LazyLock::new(MiddlewareKind::default);
        self.middleware.get(name.unwrap_or("default")).unwrap_or(&PLAIN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::ALL;

    #[test]
    fn every_framework_parses_and_has_the_kinds_that_it_names() {
        for (file, text) in FILES {
            let framework: Framework = toml::from_str(text).unwrap_or_else(|error| panic!("{file}: {error}"));
            let is_known = |folder: &String| ALL.iter().any(|language| language.folder == folder);
            assert!(!framework.languages.is_empty() && framework.languages.iter().all(is_known), "{file}: languages");
            assert!(framework.docs.starts_with("https://"), "{file}: `docs` is no address");
            let of_rows = framework.rows.iter().flat_map(|row| row.kind.iter().chain(&row.bypasses));
            let of_kinds = framework.middleware.values().flat_map(|kind| &kind.also);
            let of_classes = framework.classes.iter().flat_map(|it| &it.attributes).map(|it| &it.kind);
            for kind in of_rows.chain(of_kinds).chain(of_classes).chain(&framework.injects) {
                assert!(framework.middleware.contains_key(kind), "{file}: there is no middleware `{kind}`");
            }
        }
    }
}
