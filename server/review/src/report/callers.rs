//! The graph of callers above some functions, grown nearest first until a budget is spent.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::owner_of;
use uphold_engine::Review;
use uphold_semantic::View;
use uphold_semantic::calls::Reference;
use uphold_semantic::names::Callee;
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use super::uses::{self, is_run_from_outside, runs_uncalled};
use crate::context::is_test_code;
use crate::table::is_example;

// The bounds count work instead of timing it, so that results repeat.
const MOST_SEARCHES: usize = 2000;
const MOST_FILES: usize = 1200;
const MOST_FILE_VISITS: usize = 15_000;
/// For the callers of callers. The functions that were asked about may use the whole budget.
const MOST_FILES_FOR_A_NAME: usize = 300;

/// Whether a test reaches a function through calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tested {
    No,
    /// None that was found, but not every way to the function could be followed.
    Unknown,
    Yes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Product,
    /// An example or a benchmark, which nobody expects a test to reach.
    Example,
    /// Test code that other test code calls.
    Support,
    Test,
}

pub(super) struct Vertex<'a> {
    pub code: NodeRef<'a>,
    pub role: Role,
    pub callers: Vec<usize>,
    /// Calls of a method of its name on objects whose class is not known.
    pub unresolved: Vec<NodePtr>,
    /// A bound stopped the search for its callers.
    pub is_cut: bool,
    /// A router runs it, for requests that are not followed.
    is_routed: bool,
    pub tested: Tested,
}

pub(super) struct Graph<'a> {
    review: &'a Review<'a>,
    view: View<'a>,
    /// The functions that were asked about come first.
    pub vertices: Vec<Vertex<'a>>,
    indexes: FxHashMap<NodePtr, usize>,
    files: FxHashSet<FileId>,
    file_visits: usize,
    searches: usize,
}

impl<'a> Graph<'a> {
    pub fn above(review: &'a Review<'a>, functions: &[NodePtr]) -> Graph<'a> {
        let (view, indexes, files) = (review.diff.new.view(), FxHashMap::default(), FxHashSet::default());
        let mut graph = Graph { review, view, vertices: Vec::new(), indexes, files, file_visits: 0, searches: 0 };
        for &place in functions {
            let index = graph.vertex(graph.view.code(place));
            if graph.vertices[index].role == Role::Example {
                graph.vertices[index].role = Role::Product;
            }
        }
        let mut next = 0;
        while next < graph.vertices.len() {
            graph.add_callers(next, if next < functions.len() { MOST_FILES } else { MOST_FILES_FOR_A_NAME });
            next += 1;
        }
        graph.spread_tests();
        graph
    }

    fn vertex(&mut self, code: NodeRef<'a>) -> usize {
        let role = if is_test_code(self.review.roles, code) {
            Role::Support
        } else if is_example(code.path) {
            Role::Example
        } else {
            Role::Product
        };
        *self.indexes.entry(code.ptr()).or_insert_with(|| {
            let (callers, unresolved) = (Vec::new(), Vec::new());
            self.vertices.push(Vertex {
                code,
                role,
                callers,
                unresolved,
                is_cut: false,
                is_routed: false,
                tested: Tested::No,
            });
            self.vertices.len() - 1
        })
    }

    fn add_callers(&mut self, index: usize, most_files: usize) {
        let Vertex { code, role, .. } = self.vertices[index];
        let is_named = code.is(Kind::Function) && function::name(code.node).is_some();
        let outer = function::enclosing(code.node).map(|outer| owner_of(code.at(outer)));
        let mut users: Vec<NodeRef<'a>> = Vec::new();
        // A function inside another is in reach of whatever runs that one.
        users.extend(outer.filter(|_| (is_named || role != Role::Support) && !uses::is_routed(code)));
        if is_named && (outer.is_none() || function::class_of(code.node).is_some()) {
            match self.references(code, most_files) {
                Some(references) => {
                    let (unresolved, resolved): (Vec<_>, Vec<_>) =
                        references.into_iter().partition(|each| matches!(each, Reference::Unresolved(_)));
                    let is_mounting = |each: &Reference| matches!(each, Reference::Value(name) if uses::is_routed(self.view.code(*name)));
                    let (mountings, calls): (Vec<_>, Vec<_>) = resolved.into_iter().partition(is_mounting);
                    users.extend(calls.into_iter().map(|each| uses::user(self.view.code(each.ptr()))));
                    self.vertices[index].is_routed = !mountings.is_empty();
                    self.vertices[index].unresolved = unresolved.into_iter().map(Reference::ptr).collect();
                }
                None => self.vertices[index].is_cut = true,
            }
        }
        users.retain(|user| *user != code && !self.review.roles.is_ignored(user.path));
        users.sort_by_key(|user| user.ptr());
        users.dedup();
        if role == Role::Support && users.is_empty() {
            self.vertices[index].role = Role::Test;
        }
        self.vertices[index].callers = users.into_iter().map(|user| self.vertex(user)).collect();
    }

    /// The uses of a function. `None` if that costs too much.
    fn references(&mut self, function: NodeRef<'a>, most_files: usize) -> Option<Vec<Reference>> {
        let name = function::known_as(function.node)?;
        if self.searches >= MOST_SEARCHES {
            return None;
        }
        self.searches += 1;
        let files = self.view.mentioning(name);
        let unparsed = files.iter().filter(|file| !self.files.contains(file)).count();
        if files.len() > most_files
            || self.files.len() + unparsed > MOST_FILES
            || self.file_visits + files.len() > MOST_FILE_VISITS
        {
            return None;
        }
        self.files.extend(files.iter());
        self.file_visits += files.len();
        let mut references = self.view.references(function.ptr()).to_vec();
        references.retain(|reference| !self.tests_a_relative(*reference, function));
        references.extend(uses::readings(&self.view, function, &files).into_iter().map(Reference::Value));
        Some(references)
    }

    /// A test of the base, or of a sibling, says nothing about an override.
    fn tests_a_relative(&self, reference: Reference, method: NodeRef<'a>) -> bool {
        let (Reference::Call(call), Some(class)) = (reference, function::owner(method.node)) else { return false };
        let call = self.view.code(call);
        is_test_code(self.review.roles, call)
            && !self.view.mentions(call.file, class)
            && matches!(self.view.callee(call), Callee::Function(declared) if declared != method)
    }

    /// Gives each vertex the best that any of its callers has.
    fn spread_tests(&mut self) {
        let mut callees = vec![Vec::new(); self.vertices.len()];
        for (index, vertex) in self.vertices.iter_mut().enumerate() {
            vertex.callers.iter().for_each(|&caller| callees[caller].push(index));
            vertex.tested = match vertex.role {
                Role::Test => Tested::Yes,
                _ if vertex.is_cut || !vertex.unresolved.is_empty() || runs_uncalled(vertex.code) => Tested::Unknown,
                _ if vertex.is_routed => Tested::Unknown,
                Role::Support => Tested::Unknown,
                _ if vertex.callers.is_empty() && is_run_from_outside(&self.view, vertex.code) => Tested::Unknown,
                Role::Product | Role::Example => Tested::No,
            };
        }
        let mut pending: Vec<usize> = (0..self.vertices.len()).collect();
        while let Some(caller) = pending.pop() {
            for &callee in &callees[caller] {
                if self.vertices[callee].tested < self.vertices[caller].tested {
                    self.vertices[callee].tested = self.vertices[caller].tested;
                    pending.push(callee);
                }
            }
        }
    }
}
