//! Runs the code that builds routers, on symbols.
//!
//! This is a small interpreter. It knows strings, lists, objects, closures and routers, and everything else is unknown to
//! it. It takes both sides of a condition that it cannot decide, and notes which side each route and middleware was added
//! on. It runs no handler, and a helper only where that may matter.

mod calls;
mod collections;
mod expressions;
mod members;
mod operands;
mod overrides;
mod project;
mod router;
mod rows;
mod statements;
mod value;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, NodePtr};
use uphold_grammars::routing::Framework;

pub use self::overrides::Request;
pub use self::project::Project;
pub use self::router::{Branches, Endpoint, Filter, Item, Reach, Router, RouterId, Use};
pub use self::rows::PLAIN;
pub use self::value::{Arguments, Closure, Invocation, Object, Outside, Shape, Value};
use crate::View;

/// Expressions that one project's set-up may take.
const FUEL: usize = 3_000_000;
/// The frame of every module's variables.
pub const GLOBALS: usize = 0;

pub struct Interpreter<'v, 'a> {
    pub view: &'v View<'a>,
    pub project: Project,
    pub routers: Vec<Router>,
    pub lists: Vec<Vec<Value>>,
    pub objects: Vec<Object>,
    frames: Vec<Frame>,
    /// The modules that have been run, or are running.
    started: FxHashSet<FileId>,
    /// The functions and classes that other code has run.
    entered: FxHashSet<NodePtr>,
    stack: Vec<NodePtr>,
    branches: Branches,
    /// The routers of the callbacks that are running.
    current: Vec<RouterId>,
    /// The request that a view's method is being asked about.
    request: Option<Request>,
    /// The functions that the application has put others in the place of.
    pub overridden: FxHashSet<NodePtr>,
    /// How many calls in a row are followed only for their result.
    detour: usize,
    depth: usize,
    fuel: usize,
    /// Where a limit was first met.
    pub cut_short_at: Option<NodePtr>,
}

/// One run of a function.
#[derive(Default)]
struct Frame {
    function: Option<NodePtr>,
    /// The run in which the function was made.
    parent: Option<usize>,
    /// By their declarations, each with the branches that it was assigned in.
    variables: FxHashMap<NodePtr, (Value, Branches)>,
    this: Option<Value>,
    results: Vec<Value>,
}

impl<'v, 'a> Interpreter<'v, 'a> {
    fn new(view: &'v View<'a>, project: Project) -> Self {
        Interpreter {
            view,
            project,
            routers: Vec::new(),
            lists: Vec::new(),
            objects: Vec::new(),
            frames: vec![Frame::default()],
            started: FxHashSet::default(),
            entered: FxHashSet::default(),
            stack: Vec::new(),
            branches: Vec::new(),
            current: Vec::new(),
            request: None,
            overridden: FxHashSet::default(),
            detour: 0,
            depth: 0,
            fuel: FUEL,
            cut_short_at: None,
        }
    }

    pub fn frameworks(&self) -> Vec<&'static Framework> {
        self.project.frameworks.clone()
    }

    pub fn applies_decorators(&self) -> bool {
        self.project.frameworks.iter().any(|it| it.applies_decorators)
    }

    pub fn list(&mut self, items: Vec<Value>) -> Value {
        self.lists.push(items);
        Shape::List(self.lists.len() - 1).into()
    }

    pub fn object(&mut self, object: Object) -> Value {
        self.objects.push(object);
        Shape::Object(self.objects.len() - 1).into()
    }

    /// The items of a list, however deeply it is nested, or else the value itself.
    pub fn flattened(&self, value: &Value) -> Vec<Value> {
        let (mut items, mut pending, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
        while let Some(next) = pending.pop() {
            match next.shape {
                Shape::List(list) | Shape::Each(list) if seen.insert(list) => {
                    pending.extend(self.lists[list].iter().rev())
                }
                Shape::List(_) | Shape::Each(_) | Shape::Nothing => {}
                _ => items.push(next.clone()),
            }
        }
        items
    }

    pub fn holds_router(&self, value: &Value) -> bool {
        self.holds_router_within(value, 3)
    }

    fn holds_router_within(&self, value: &Value, depth: usize) -> bool {
        let holds = |inner: &Value| depth > 0 && self.holds_router_within(inner, depth - 1);
        match &value.shape {
            Shape::Router(_) | Shape::Method(..) | Shape::Rest => true,
            Shape::List(list) => self.lists[*list].iter().any(holds),
            Shape::Object(object) => self.objects[*object].fields.iter().any(|(_, field)| holds(field)),
            Shape::Either(all) => all.iter().any(holds),
            Shape::Outside(outside) => outside.wrapped.iter().any(|it| self.holds_router_within(it, depth)),
            Shape::Function(closure) if closure.is_result => {
                self.frames[closure.frame].variables.values().any(|(captured, _)| holds(captured))
            }
            _ => false,
        }
    }

    /// Whether a value is something that could serve a request.
    pub fn is_handler(&self, value: &Value) -> bool {
        match &value.shape {
            Shape::Function(_) | Shape::Router(_) | Shape::Rest | Shape::Adapted(_) => true,
            Shape::Class(_) => self.applies_decorators(),
            Shape::Outside(outside) => outside.wrapped.is_some(),
            Shape::Either(all) => all.iter().any(|each| self.is_handler(each)),
            Shape::Object(_) if self.embedded_router(value).is_some() => true,
            Shape::Object(object) => {
                let class = self.objects[*object].class.map(|class| self.view.code(class));
                let mut methods = self.project.frameworks.iter().flat_map(|it| &it.handler_methods);
                class.is_some_and(|class| methods.any(|name| self.view.method(class, name).is_some()))
            }
            _ => false,
        }
    }
}
