//! Whether a test can run anything that the change altered.
//!
//! Tests often reach code through a framework or another process. So the answer is "no" only where that is shown.

use rustc_hash::FxHashSet;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Language;
use uphold_semantic::View;
use uphold_semantic::calls::{EdgeKind, Remainder};
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::snapshots::is_snapshot;
use crate::context::{ChangedFile, Context, own_code};
use crate::lexicon::LEXICON;
use crate::product::callee_name;
use crate::product::values::is_literal;
use crate::table::is_document;
use crate::testing::model::Outcome;
use crate::testing::model::term::Term;
use crate::testing::{Test, tests_in};

/// A test that reaches more functions than this is taken to reach the change.
const MOST_FUNCTIONS: usize = 200;

pub struct Reach<'c, 'a> {
    context: &'c Context<'a>,
    /// The altered functions and constants of product code and of the files that support tests.
    names: FxHashSet<&'a str>,
    /// The files in which code with no name is altered.
    files: FxHashSet<FileId>,
    /// Whether a template, a manifest or other data is altered, which any code may read.
    has_data: bool,
}

impl<'c, 'a> Reach<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let is_data = |file: &ChangedFile<'_>| {
            Language::of_path(file.path).is_none() && !is_snapshot(context, file.path) && !is_document(file.path)
        };
        let has_data = context.files.iter().any(is_data) || !context.skipped.is_empty();
        let mut reach = Reach { context, names: FxHashSet::default(), files: FxHashSet::default(), has_data };
        let has_tests = |file: &&ChangedFile<'a>| {
            let mut modules = file.old_module().into_iter().chain(file.new_module());
            modules.any(|module| !tests_in(module, context.review.roles).is_empty())
        };
        let suites: FxHashSet<&str> = context.files.iter().filter(has_tests).map(|file| file.path).collect();
        for unit in context.functions.iter().chain(&context.top_levels) {
            let Some(code) = unit.new.or(unit.old).filter(|code| !unit.is_test || !suites.contains(code.path)) else {
                continue;
            };
            if code.is(Kind::Function) {
                reach.add_function(code, unit.new);
                continue;
            }
            let gone = unit.old.into_iter().flat_map(declarations).filter(|each| context.is_gone(*each));
            let added = unit.new.into_iter().flat_map(declarations).filter(|each| context.is_new(*each));
            gone.chain(added).for_each(|declaration| reach.add_declaration(declaration, unit.new));
        }
        reach
    }

    fn add_function(&mut self, code: NodeRef<'a>, new: Option<NodeRef<'a>>) {
        let Some(name) = function::known_as(code.node) else { return self.files.extend(new.map(|it| it.file)) };
        // The language or a base class may call such a method where no code names it.
        let has_bases =
            function::class_of(code.node).is_some_and(|class| ast::Class::of(class).bases().next().is_some());
        let is_implicit = has_bases || name.starts_with("__") || code.has(Flags::CONSTRUCTS);
        self.names.extend(function::owner(code.node).filter(|_| is_implicit).into_iter().chain([name]));
    }

    fn add_declaration(&mut self, declaration: NodeRef<'a>, module: Option<NodeRef<'a>>) {
        let imported = || ast::Import::cast(declaration.node)?.local();
        match ast::assignment(declaration.node).map(|(target, _)| target).or_else(imported).and_then(ast::last_name) {
            Some(name) => {
                self.names.extend(function::class_of(declaration.node).map(|it| it.text()).into_iter().chain([name]))
            }
            None => self.files.extend(module.map(|it| it.file)),
        }
    }

    /// Whether the change alters nothing but tests, their snapshots and documents.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.files.is_empty() && !self.has_data
    }

    pub fn alters(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether it is shown that nothing which a test runs is altered.
    pub fn leaves_alone(&self, test: &Test<'a>, outcome: &Outcome<'a>) -> bool {
        if self.is_empty() || self.has_data {
            return !self.has_data;
        }
        let view = &self.context.new;
        let mut pending: Vec<_> = outcome.calls.iter().copied().chain([test.code]).collect();
        let mut seen = FxHashSet::default();
        while let Some(code) = pending.pop() {
            if seen.len() > MOST_FUNCTIONS || self.files.contains(&code.file) || self.may_be_altered(code) {
                return false;
            }
            for edge in view.edges_within(code) {
                let at = code.at_id(edge.at);
                let guesses = if edge.kind == EdgeKind::Unresolved {
                    view.methods_named(callee_name(at.node), at)
                } else {
                    Vec::new()
                };
                let targets = edge.target().map(|target| view.code(target)).into_iter().chain(guesses);
                pending.extend(targets.filter(|target| seen.insert(target.ptr())));
            }
        }
        outcome.calls.iter().any(|call| self.runs_product(view, *call))
    }

    /// Whether code names something altered, its subclass, or a shared object that altered code may have registered
    /// with, or calls by reflection or through another process.
    fn may_be_altered(&self, code: NodeRef<'a>) -> bool {
        let is_shared_object = |name: NodeRef<'a>| match self.context.new.resolve(name) {
            Definition::Value(value) => function::enclosing(value.node).is_none() && !is_literal(value.node),
            Definition::Instance(_) => name.outline.variable(name.node).is_some_and(|it| !it.is_local()),
            Definition::Class(class) => self.context.new.lineage(class).iter().any(|it| self.names.contains(it.text())),
            _ => false,
        };
        let is_out_of_sight = |call: Node<'a>| {
            call::callee(call).descendants().any(|name| LEXICON.tests.other_processes.has(name.text()))
                || self.context.new.is_opaque(code.at(call))
        };
        if code.descendants().filter(|each| each.is(Kind::Call)).any(is_out_of_sight) {
            return true;
        }
        let mut names =
            code.descendants().filter(|each| matches!(each.kind(), Kind::Name | Kind::Member | Kind::Function));
        names.any(|name| self.names.contains(name.text()) || (name.is(Kind::Name) && is_shared_object(code.at(name))))
    }

    /// Whether a value comes from calls that can be followed, and not from a client or another process.
    pub fn sees(&self, subject: &Term<'a>) -> bool {
        let calls =
            || std::iter::successors(Some(subject), |term| term.base()).filter(|term| term.origin.is(Kind::Call));
        self.is_empty()
            || calls().next().is_none()
            || calls().any(|call| self.runs_product(&self.context.new, call.origin))
    }

    pub fn runs_product(&self, view: &View<'a>, call: NodeRef<'a>) -> bool {
        view.targets(call).functions.iter().any(|target| !self.context.is_test(view.code(*target)))
            || self.names_product(view, call.at(call::callee(call.node)))
    }

    pub fn may_run_product(&self, view: &View<'a>, call: NodeRef<'a>) -> bool {
        self.runs_product(view, call)
            || match view.targets(call).remainder {
                Some(Remainder::Outside) => false,
                Some(Remainder::AnyOfItsName) => !view.methods_named(callee_name(call.node), call).is_empty(),
                _ => true,
            }
    }

    pub fn names_product(&self, view: &View<'a>, code: NodeRef<'a>) -> bool {
        let definition = matches!(code.kind(), Kind::Name | Kind::Member).then(|| view.resolve(code));
        matches!(definition, Some(Definition::Function(it) | Definition::Class(it) | Definition::Value(it)) if !self.context.is_test(it))
    }
}

/// The statements of a module's top level and of its classes, other than functions and tests.
fn declarations(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let holds_others = |code: &NodeRef<'_>| matches!(code.kind(), Kind::Function | Kind::Class | Kind::Namespace);
    own_code(module)
        .filter(move |code| ast::is_statement(code.node) && !holds_others(code) && !function::is_test_only(code.node))
}
