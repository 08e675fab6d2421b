//! What `libraries/route-files/*.toml` say about frameworks whose routes are listed in files of their own, and name
//! their controllers and middleware by strings. docs/libraries.md describes the format.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::deferred::read;
use crate::routing::MiddlewareKind;

/// Each file's name and text.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/route_files.rs"));

/// They are read only when routes are asked for.
pub static ROUTE_FILES: LazyLock<Vec<RouteFiles>> =
    LazyLock::new(|| FILES.iter().map(|(_, text)| read(text)).collect());

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RouteFiles {
    /// The name of a folder in `languages`.
    pub language: String,
    pub docs: String,
    pub files: Vec<RouteFile>,
    /// The class that each chain of calls starts at. With none, a call has no receiver.
    pub facade: Option<String>,
    /// What each call does, and each option of a call.
    pub calls: HashMap<String, Word>,
    pub options: HashMap<String, Word>,
    /// What stands between a controller and its action in one string.
    pub action_separator: String,
    /// What follows a controller's name, which is then in snake case, in the name of its class.
    pub class_suffix: Option<String>,
    /// The action of a controller that is given alone.
    pub default_action: Option<String>,
    /// How a path spells a parameter, with `{}` for its name.
    pub parameter: String,
    /// The parameter of a resource's item. With none, it is the resource's name in the singular.
    pub item: Option<String>,
    pub resource_actions: Vec<ResourceAction>,
    /// The files that give names to middleware and to groups of it.
    pub registries: Vec<String>,
    pub middleware: MiddlewareKind,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RouteFile {
    /// How its path ends, without the extension. One that ends in `/` is a folder of files that others take in.
    pub path: String,
    pub prefix: String,
    /// The group of middleware that all its routes have.
    pub group: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ResourceAction {
    pub name: String,
    pub http: Vec<String>,
    /// It lies below the resource's item.
    #[serde(default)]
    pub item: bool,
    /// A last segment. An action that has one only shows a form.
    #[serde(default)]
    pub form: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Word {
    /// A route for the HTTP method that it is named after, or else for all.
    Route,
    /// A route for the methods in its first argument.
    RouteForMethods,
    /// The route of the enclosing path itself.
    Root,
    /// All below a path goes to other code.
    Mount,
    /// Takes in another file of routes.
    Include,
    Resources,
    /// Resources without the actions that show a form.
    ApiResources,
    /// A resource that has no list, and so no parameter.
    Resource,
    /// Puts the routes in it below the resource's item.
    Member,
    /// Puts them below the resource itself.
    Collection,
    /// Gives a name to the routes in it, and declares none.
    Concern,
    /// Declares the routes of those names here.
    Concerns,
    Path,
    Module,
    /// Both of those.
    Namespace,
    Controller,
    Action,
    /// Both of those.
    Handler,
    Methods,
    Parameter,
    /// `member` or `collection`, as a value.
    On,
    Shallow,
    Only,
    Except,
    Middleware,
    WithoutMiddleware,
}
