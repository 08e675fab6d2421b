//! The routes that the code declares, each with its whole path, its handler, and what runs before that.
//!
//! `setup` runs the code that builds routers, on symbols. `table` then reads the routes off those routers, and adds the
//! ones that annotations and the places of files declare. All that either knows of a framework is in
//! `grammars/libraries/routes`.

mod handover;
mod path;
mod route_files;
mod setup;
mod shapes;
mod table;

use std::fmt;
use std::sync::Arc;

use uphold_contract::RoutePattern;
use uphold_db::NodePtr;
use uphold_grammars::routing::FRAMEWORKS;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Node};

pub use self::handover::{Continues, Handover};
pub use self::path::{COMPUTED, has_rest, may_match, method_in};
pub use self::shapes::path_of;
use crate::View;
use crate::matching::Matcher;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Route {
    /// With all its prefixes, and without a trailing slash. `…` stands for a part that is computed.
    pub path: String,
    /// `None` for all methods.
    pub method: Option<&'static str>,
    /// The call, annotation or export that declares it.
    pub declaration: NodePtr,
    /// `None` if it is outside code, or is computed.
    pub handler: Option<NodePtr>,
    /// In the order in which they run.
    pub before: Vec<Middleware>,
    /// Whether `before` has all of the handler's own decorators and wrappers that run.
    pub lists_wrappers: bool,
    pub doubt: Option<RouteDoubt>,
}

/// Why not all is known of a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RouteDoubt {
    ComputedPath,
    ComputedHandler,
    /// Some middleware is mounted under a path that is computed.
    ComputedMiddleware,
    /// Its router goes to code that cannot be followed.
    UnseenMount,
    /// No module of the application lists its controller, so it may not be served.
    Unlisted,
    /// The code that sets routes up is past a limit.
    TooComplex,
}

/// Middleware, a guard, a dependency, an extractor or a wrapper.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Middleware {
    pub name: String,
    /// The expressions that stand for it, from where it is made to where it is mounted.
    pub spellings: Vec<NodePtr>,
    /// What runs, if that is the repository's code.
    pub function: Option<NodePtr>,
    pub handover: Arc<Handover>,
    pub certainty: Certainty,
}

/// Whether middleware runs for each request of a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Certainty {
    Sure,
    /// That depends on a path that is computed.
    Unknown,
    /// It is mounted only under some condition.
    Conditional,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    No,
    /// That depends on a part of the path that is computed.
    Perhaps,
    Yes,
}

impl View<'_> {
    /// The product's routes, in the order of their paths.
    pub fn routes(&self) -> Arc<Vec<Route>> {
        self.memo("routes", || {
            let mut folders: Vec<&str> = FRAMEWORKS.iter().flat_map(|it| &it.languages).map(String::as_str).collect();
            folders.sort_unstable();
            folders.dedup();
            let projects = folders.into_iter().filter_map(|folder| setup::Project::find(self, folder));
            let mut routes: Vec<Route> = projects.flat_map(|project| table::routes(project.run(self))).collect();
            routes.extend(route_files::routes(self));
            routes.sort();
            routes.dedup();
            routes
        })
    }
}

impl Route {
    /// The handler, or else the declaration.
    pub fn site(&self) -> NodePtr {
        self.handler.unwrap_or(self.declaration)
    }

    /// The path without the names of its parameters: `/users/{}`.
    pub fn shape(&self) -> String {
        path::shape(&self.path)
    }

    /// Whether a pattern names any of its requests.
    pub fn is_selected_by(&self, pattern: &RoutePattern) -> Selection {
        if pattern.matches(self.method, &self.path) {
            return Selection::Yes;
        }
        let fits_method = pattern.method.as_deref().zip(self.method).is_none_or(|(wanted, own)| wanted == own);
        if fits_method && path::may_match(&pattern.path, &self.path) { Selection::Perhaps } else { Selection::No }
    }

    /// Whether a pattern names all of its requests.
    pub fn is_excepted_by(&self, pattern: &RoutePattern) -> bool {
        (pattern.method.is_none() || self.method.is_some()) && pattern.matches(self.method, &self.path)
    }

    /// Whether a request for a literal path may be one of its own.
    pub fn serves(&self, url_path: &str) -> bool {
        path::serves(&self.path, url_path)
    }
}

impl Middleware {
    /// Whether mounting it counts as running what some patterns name.
    pub fn is_matched_by(&self, view: &View<'_>, patterns: &Matcher) -> bool {
        self.spellings.iter().map(|it| view.code(*it)).any(|spelling| {
            // A declaration shows no arguments.
            let takes_any = |root: Node<'_>| call::arguments(root).all(|it| Hole::of(it) == Some(Hole::Ellipsis));
            let is_open =
                || patterns.roots(view, spelling.language()).all(|root| !root.is(Kind::Call) || takes_any(root));
            match spelling.kind() {
                Kind::Function => {
                    function::name(spelling.node).is_some() && patterns.calls(view, spelling) && is_open()
                }
                // The name that middleware is registered under, before its arguments, or the dotted name of its class.
                Kind::String => {
                    let is_qualifier = |before: &str| before.is_empty() || before.ends_with('.');
                    let name = spelling.node.text().split(':').next().unwrap_or_default();
                    let calls_it = |root: Node<'_>| {
                        let ends_in = |wanted: &str| name.strip_suffix(wanted).is_some_and(is_qualifier);
                        root.is(Kind::Call) && takes_any(root) && ends_in(&call::dotted(call::callee(root)))
                    };
                    patterns.roots(view, spelling.language()).any(calls_it)
                }
                Kind::Class => patterns.names(view, spelling) && is_open(),
                // Whether `permissions.IsAdminUser` is a module's item or an object's, it goes by its last name.
                Kind::Member if spelling.outline.is_imported(ast::root_of(spelling.node).text()) => {
                    patterns.matches_decorator(view, spelling) || (patterns.names(view, spelling) && is_open())
                }
                _ => patterns.matches_decorator(view, spelling),
            }
        })
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method {
            Some(method) => write!(f, "{method} {}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

impl fmt::Display for RouteDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            RouteDoubt::ComputedPath => "its path is computed at run time",
            RouteDoubt::ComputedHandler => "what serves it is computed at run time",
            RouteDoubt::ComputedMiddleware => "which middleware runs before it is decided at run time",
            RouteDoubt::UnseenMount => "its router is mounted by code that cannot be followed",
            RouteDoubt::Unlisted => "no module of the application lists its controller",
            RouteDoubt::TooComplex => "the code that sets up the routes is too complex to follow",
        })
    }
}
