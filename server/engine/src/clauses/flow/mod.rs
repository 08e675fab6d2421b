//! Follows values through a function and its helpers.
//!
//! One analysis serves three clauses. For `forbid flow`, a value is tainted if the source reaches it on some path, and
//! a sink must get no tainted value. For `require flow` and `unless … contains`, a value is tainted if the source reaches
//! it on every path, and a sink must get nothing else.
//!
//! `solve` takes a `Store` through one function's graph, and `summaries` keeps the result for each way into that
//! function. `shared` finds what one entry point leaves behind for the next.

mod aliases;
mod arguments;
mod assignments;
mod callbacks;
mod calls;
mod carriers;
mod constants;
mod expressions;
mod files;
mod generated;
mod generators;
mod guards;
mod implicit;
mod invocation;
mod loops;
mod outside;
mod places;
mod results;
mod roots;
mod sanitizers;
mod sets;
mod shared;
mod sinks;
mod solve;
mod standard;
mod store;
mod summaries;
mod taint;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::calls::Edges;
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::function;
use uphold_syntax::{Language, Node};

use self::carriers::SourceField;
use self::shared::SharedState;
use self::store::Passed;
use self::summaries::Recursion;
use super::breach::{Breach, Doubt};
use super::context::{Context, Interest, Sought};

pub enum Source {
    Pattern(Matcher),
    /// A parameter of the root that has one of these names.
    Parameter(Vec<SmolStr>),
    /// A string literal that contains this.
    Text(String),
}

/// Where a clause wants its source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    NoSink,
    EachSink,
    /// There is no sink.
    EachResult,
}

pub struct FlowRule {
    pub wanted: Wanted,
    pub source: Source,
    pub sink: Matcher,
    /// The variable of the sink's pattern that matters. Where a match does not bind it, every argument does.
    pub variable: SmolStr,
    pub sanitizer: Matcher,
    /// A path that reaches a match ends there.
    pub fails: Matcher,
}

impl FlowRule {
    pub fn matchers(&self) -> Vec<&Matcher> {
        [&self.sink].into_iter().chain(self.source_pattern()).collect()
    }

    fn source_pattern(&self) -> Option<&Matcher> {
        if let Source::Pattern(source) = &self.source { Some(source) } else { None }
    }

    /// The names that a function's parameters declare and that are sources.
    fn source_parameters<'a>(&self, function: Node<'a>) -> Vec<Node<'a>> {
        let Source::Parameter(names) = &self.source else { return Vec::new() };
        let declared = function::parameters(function).flat_map(function::parameter_names);
        declared.filter(|name| names.iter().any(|each| each == name.text())).collect()
    }

    fn on_every_path(&self) -> bool {
        self.wanted != Wanted::NoSink
    }

    /// Equal for rules that say the same.
    fn key(&self) -> u64 {
        let source = match &self.source {
            Source::Pattern(source) => source.key(),
            Source::Parameter(names) => hash_of(("parameter", names)),
            Source::Text(text) => hash_of(("text", text)),
        };
        hash_of((self.wanted, source, self.sink.key(), &self.variable, self.sanitizer.key(), self.fails.key()))
    }

    pub fn breaches<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>) -> Vec<Breach> {
        let passed = roots::passed_functions(context, root);
        let mut functions = passed.iter().map(|(_, function)| context.view.code(*function)).chain([root]);
        if self.wanted != Wanted::EachResult && !functions.any(|function| self.reaches_a_sink(context, function)) {
            return Vec::new();
        }
        let shared = self.shared_state(context);
        let unexamined = shared.unexamined.map(|function| Breach::doubtful(vec![function], Doubt::TooComplex));
        let mut tracer = Tracer::new(context, self, Purpose::FindSinks(shared));
        let mut start = tracer.entry_store(root);
        if matches!(self.source, Source::Parameter(_)) && start.is_empty() && !self.on_every_path() {
            return unexamined.into_iter().collect();
        }
        passed.into_iter().for_each(|(parameter, function)| start.pass(parameter, Passed::Function(function)));
        let summary = tracer.summarize(root, start);
        let mut hits = summary.hits.clone();
        let bare = summary.bare_exits.iter().map(|&exit| Breach { exit: Some(exit), ..Breach::at(Vec::new()) });
        hits.extend(bare.map(sinks::Hit::from));
        tracer.add_hits_through_wrappers(root, &mut hits);
        if tracer.is_out_of_steps() {
            return vec![Breach::doubtful(Vec::new(), Doubt::TooComplex)];
        }
        hits.iter().map(sinks::Hit::to_breach).chain(unexamined).collect()
    }
}

enum Purpose {
    /// With what other entry points may have left behind.
    FindSinks(Arc<SharedState>),
    FindSharedState,
}

/// Follows values from one entry point.
struct Tracer<'t, 'a> {
    context: Context<'t, 'a>,
    view: &'t View<'a>,
    rule: &'t FlowRule,
    purpose: Purpose,
    /// All that a summary depends on, besides its function and what that is given.
    key: u64,
    rule_key: u64,
    /// How many calls lead from the entry point to the function in hand.
    depth: usize,
    source_fields: Vec<(Language, Vec<SourceField>)>,
    /// Those of the function in hand.
    edges: Arc<Edges>,
    /// The strings that its parameters are given, where it uses them as keys.
    keys: Vec<(NodePtr, SmolStr)>,
    steps: usize,
    recursion: Recursion,
    /// The stores that each function has been entered with.
    ways_in: FxHashMap<NodePtr, FxHashSet<u64>>,
    /// The constants whose values are being worked out.
    open_constants: RefCell<Vec<NodePtr>>,
}

impl<'t, 'a> Tracer<'t, 'a> {
    fn new(context: Context<'t, 'a>, rule: &'t FlowRule, purpose: Purpose) -> Self {
        let shared = if let Purpose::FindSinks(shared) = &purpose { Some(shared) } else { None };
        let fields_in = |language| {
            let patterns = rule.source_pattern().into_iter().flat_map(|source| source.roots(context.view, language));
            (language, patterns.filter_map(SourceField::of).collect())
        };
        Tracer {
            source_fields: context.scope.languages().iter().copied().map(fields_in).collect(),
            key: hash_of((rule.key(), context.key(), shared)),
            rule_key: hash_of((rule.key(), context.scope.key())),
            view: context.view,
            context,
            rule,
            purpose,
            depth: 0,
            edges: Arc::default(),
            keys: Vec::new(),
            steps: 0,
            ways_in: FxHashMap::default(),
            recursion: Recursion::default(),
            open_constants: RefCell::default(),
        }
    }

    fn is_match(&self, matcher: &Matcher, code: NodeRef<'a>) -> bool {
        !matcher.is_empty() && matcher.find(self.view, code.file).sure.binary_search(&code.id()).is_ok()
    }

    fn reaches_a_source(&self, function: NodeRef<'a>) -> bool {
        let reaches =
            |source| self.context.reaches(Interest { matchers: &[source], kind: Sought::Sure }, function.ptr());
        self.rule.source_pattern().is_some_and(reaches) || self.reaches_a_destructured_source(function)
    }

    /// Whether a function can produce taint or, where those are sought, let it into a sink.
    fn matters(&self, function: NodeRef<'a>) -> bool {
        let seeks_sinks = matches!(self.purpose, Purpose::FindSinks(_));
        (seeks_sinks && self.rule.reaches_a_sink(self.context, function)) || self.reaches_a_source(function)
    }
}
