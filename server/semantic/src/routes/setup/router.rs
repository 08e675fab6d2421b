//! Routers, as the code has built them.

use uphold_db::NodePtr;
use uphold_grammars::routing::{Covers, Framework, Makes, MiddlewareKind, Row};

use super::value::{Object, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RouterId(pub usize);

#[derive(Clone)]
pub struct Router {
    pub framework: &'static Framework,
    pub role: Makes,
    pub covers: Covers,
    pub at: NodePtr,
    pub parent: Option<RouterId>,
    /// Its own prefix. Several are alternatives.
    pub prefixes: Vec<String>,
    /// What comes between that prefix and a route's path.
    pub infix: String,
    pub methods: Vec<&'static str>,
    pub items: Vec<Item>,
    /// The routes that its middleware is for. Those that an application leaves out go without its prefix.
    pub reach: Reach,
    /// What `stores` rows have put on it: an index into the objects.
    pub members: Option<usize>,
    /// The paths of its latest route, for one that names none.
    pub last_paths: Vec<String>,
    /// It has gone to code that is not followed.
    pub has_escaped: bool,
    /// Of such extensions, only the first that fits a route applies.
    pub is_exclusive: bool,
}

#[derive(Clone)]
pub enum Item {
    Use(Use),
    Endpoint(Endpoint),
    Rule(RouterId),
}

/// Middleware where it is mounted.
#[derive(Clone)]
pub struct Use {
    pub value: Value,
    pub kind: &'static MiddlewareKind,
    pub reach: Reach,
    pub is_exclusive: bool,
    pub branches: Branches,
}

/// A handler or another router, under some paths.
#[derive(Clone)]
pub struct Endpoint {
    pub row: &'static Row,
    pub at: NodePtr,
    /// Empty if the code names none.
    pub methods: Vec<&'static str>,
    /// Empty if the code names none.
    pub paths: Vec<String>,
    pub middleware: Vec<Use>,
    pub target: Value,
    pub branches: Branches,
}

/// The conditional blocks that some code has run in.
pub type Branches = Vec<NodePtr>;

#[derive(Clone, Default)]
pub struct Reach {
    /// With none, all routes.
    pub only: Vec<Filter>,
    pub except: Vec<Filter>,
}

#[derive(Clone, Default)]
pub struct Filter {
    pub method: Option<&'static str>,
    /// With `*` and `**`.
    pub path: String,
    /// The controller that the route must belong to.
    pub class: Option<NodePtr>,
}

impl Filter {
    pub fn of(path: impl Into<String>) -> Filter {
        Filter { path: path.into(), ..Filter::default() }
    }
}

impl super::Interpreter<'_, '_> {
    pub fn new_router(&mut self, framework: &'static Framework, role: Makes, at: NodePtr) -> RouterId {
        self.routers.push(Router {
            framework,
            role,
            covers: framework.covers,
            at,
            parent: None,
            prefixes: Vec::new(),
            infix: String::new(),
            methods: Vec::new(),
            items: Vec::new(),
            reach: Reach::default(),
            members: None,
            last_paths: Vec::new(),
            has_escaped: false,
            is_exclusive: false,
        });
        RouterId(self.routers.len() - 1)
    }

    /// A router and those that it is a group of.
    pub fn ancestry(&self, router: RouterId) -> impl Iterator<Item = &Router> {
        std::iter::successors(Some(&self.routers[router.0]), |each| Some(&self.routers[each.parent?.0]))
    }

    pub fn members_of(&mut self, router: RouterId) -> &mut Object {
        let index = *self.routers[router.0].members.get_or_insert(self.objects.len());
        if index == self.objects.len() {
            self.objects.push(Object::default());
        }
        &mut self.objects[index]
    }
}
