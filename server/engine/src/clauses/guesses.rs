//! The methods that matter to a clause and that a call may run without naming their class.
//!
//! They are found backwards from the clause's matches. Going forwards, each call of unknown class would mean reading
//! every method of its name.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef, hash_of, interruption};
use uphold_semantic::View;
use uphold_semantic::calls::{Edge, EdgeKind, Edges, Reference, Remainder};
use uphold_semantic::names::module_word;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind};

use super::context::{Context, Interest};

/// A function with more ways down to a match than this is not tried as a ceiling on each. The search goes on above it.
const MAX_WAYS: usize = 64;

/// How far the search for callers goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extent {
    /// It stops after some hundreds of files, nearest callers first. [`super::lookahead`] tells whether that will do.
    Nearby,
    /// As far as it goes in a sweeping change.
    Far,
    Whole,
}

impl Extent {
    fn most_files(self) -> usize {
        match self {
            Extent::Nearby => 400,
            Extent::Far => 1500,
            Extent::Whole => usize::MAX,
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Guesses {
    /// By the name that they are called by. A name with none has calls with several targets.
    methods: BTreeMap<SmolStr, Vec<NodePtr>>,
    /// Whether a call of unknown class is taken to run them, and not outside code.
    are_assumed: bool,
    /// The names of the functions whose callers were looked for.
    climbed: BTreeSet<SmolStr>,
    is_cut_short: bool,
    key: u64,
}

/// The functions whose callers need not be looked for, because no breach gets past them.
#[derive(Clone, Copy)]
pub enum Ceiling<'c> {
    /// All that the contract covers, since each of them answers for its own matches.
    Covered,
    /// Those that keep the clause.
    Keeping {
        /// Holds all that the test depends on.
        key: u64,
        /// It is given the units on the way up from a match.
        is_reached_at: &'c dyn Fn(&[NodePtr]) -> bool,
    },
}

impl Ceiling<'_> {
    fn key(self) -> Option<u64> {
        if let Ceiling::Keeping { key, .. } = self { Some(key) } else { None }
    }
}

impl std::hash::Hash for Guesses {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.key, self.are_assumed).hash(state);
    }
}

impl Guesses {
    pub fn new() -> Guesses {
        Guesses::default()
    }

    pub fn is_empty(&self) -> bool {
        self.methods.is_empty()
    }

    /// These guesses and some others.
    pub fn joined(&self, others: &Guesses) -> Guesses {
        let mut methods = self.methods.clone();
        for (name, theirs) in &others.methods {
            let own = methods.entry(name.clone()).or_default();
            own.extend(Vec::from_iter(theirs.iter().filter(|method| !own.contains(method))));
        }
        Guesses { key: if methods.is_empty() { 0 } else { hash_of(&methods) }, methods, ..self.clone() }
    }

    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Whether a file could call, at any remove, a match that is left to its callers.
    pub fn may_be_called_in(&self, view: &View<'_>, file: FileId) -> bool {
        self.is_cut_short || self.climbed.iter().any(|name| view.mentions(file, name))
    }

    /// Whether a function of this name leads to a match that is left to its callers.
    pub fn has_climbed(&self, name: &str) -> bool {
        self.climbed.contains(name)
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods.get(name).is_some_and(|methods| !methods.is_empty())
    }

    /// The same guesses, taken to be right. `None` if that changes nothing.
    pub fn assumed(&self) -> Option<Guesses> {
        self.methods.values().any(|methods| !methods.is_empty()).then(|| Guesses { are_assumed: true, ..self.clone() })
    }
}

impl<'a> Context<'_, 'a> {
    /// The edges that leave a function, with a closer look at each call that may run a method that matters.
    pub fn edges(&self, function: NodeRef<'a>) -> Arc<Edges> {
        if !self.guesses.are_assumed || !function.language().data().implicit.properties {
            return self.edges_of_calls(function);
        }
        self.view.memo(("edges with guessed reads", self.guesses, function.ptr()), || {
            let (view, function) = (self.view, self.view.code(function.ptr()));
            let mut edges = self.edges_of_calls(function).to_vec();
            for member in function::own_nodes(function.node).filter(|node| node.is(Kind::Member)) {
                let methods = self.guesses.methods.get(member.text()).into_iter().flatten();
                edges.extend(methods.filter_map(|&method| view.guessed_read(function.at(member), view.code(method))));
            }
            edges.into_iter().collect()
        })
    }

    fn edges_of_calls(&self, function: NodeRef<'a>) -> Arc<Edges> {
        let edges = self.view.edges(function.ptr());
        let methods_for = |edge: &Edge| {
            let call = function.at_id(edge.at);
            let is_open = edge.kind == EdgeKind::Unresolved || edges.callees(call.node).nth(1).is_some();
            self.guesses.methods.get(ast::last_name(call::callee(call.node)).filter(|_| is_open && edge.is_of_call())?)
        };
        if self.guesses.is_empty() || edges.iter().all(|edge| methods_for(edge).is_none()) {
            return edges;
        }
        self.view.memo(("guessed edges", self.guesses, function.ptr()), || {
            let mut refined = Vec::new();
            for edge in self.view.edges(function.ptr()).iter() {
                let Some(methods) = methods_for(edge) else {
                    refined.push(*edge);
                    continue;
                };
                if !refined.iter().any(|done: &Edge| done.at == edge.at && done.is_of_call()) {
                    refined.extend(self.closer_edges(function.at_id(edge.at), methods));
                }
            }
            refined.into_iter().collect()
        })
    }

    /// The same for a function that `on` selects, which also answers for the functions that its callers pass.
    pub fn root_edges(&self, root: NodeRef<'a>) -> Arc<Edges> {
        let own = self.edges(root);
        let passed = self.scope.is_selective().then(|| self.view.edges_through_parameters(root.ptr()));
        match passed.filter(|passed| !passed.is_empty()) {
            Some(passed) => {
                let is_only_passed = |edge: &&Edge| !own.iter().any(|it| it.at == edge.at && it.is_of_call());
                let outside = passed.iter().filter(|edge| edge.is_of_call()).filter(is_only_passed);
                let outside = outside.map(|edge| Edge { kind: EdgeKind::Outside, ..*edge });
                Arc::new(own.iter().chain(passed.iter()).copied().chain(outside).collect())
            }
            None => own,
        }
    }

    fn closer_edges(&self, call: NodeRef<'a>, methods: &[NodePtr]) -> Vec<Edge> {
        let mut targets = self.view.wired_targets(call);
        if targets.remainder == Some(Remainder::AnyOfItsName) && self.guesses.are_assumed {
            let is_possible = |method: &NodeRef<'a>| {
                method.language().interoperates_with(call.language())
                    && call::fits(call.node, method.node)
                    && !method.contains(call.node)
            };
            let possible = methods.iter().map(|&method| self.view.code(method)).filter(is_possible);
            let guessed: Vec<NodePtr> =
                possible.map(NodeRef::ptr).filter(|it| !targets.functions.contains(it)).collect();
            targets.remainder = targets.remainder.filter(|_| guessed.is_empty());
            targets.functions.extend(guessed);
        }
        Edge::of_call(call.id(), &targets).collect()
    }

    /// The guesses for a clause. A hasty check takes the last ones or none, since finding them searches the repository.
    ///
    /// `further` says how far to search again if the nearby ones are not all.
    pub fn guesses_for(
        &self,
        interest: Interest<'_>,
        ceiling: Option<Ceiling<'_>>,
        further: impl Fn() -> Option<Extent>,
    ) -> Arc<Guesses> {
        let own_key = (interest.key(), self.scope.key(), ceiling.map(Ceiling::key));
        let (view, key) = (self.view, hash_of(("last guesses", own_key)));
        if interruption::is_hasty() {
            return view.recall(key).unwrap_or_default();
        }
        let search = || {
            let nearby = self.guesses_below(interest, ceiling, Extent::Nearby);
            let extent = nearby.is_cut_short.then(&further).flatten();
            extent.map_or(nearby, |extent| self.guesses_below(interest, ceiling, extent))
        };
        let Some(guesses) = interruption::postponable(search) else { return Arc::default() };
        // Their places stay right for as long as their files do.
        let ((), reads) = view.tracked(|| guesses.methods.values().flatten().for_each(|it| _ = view.module(it.file)));
        view.store(key, guesses.clone(), reads);
        guesses
    }

    pub fn possible_guesses(&self, interest: Interest<'_>) -> Arc<Guesses> {
        self.guesses_below(interest, None, Extent::Nearby)
    }

    fn guesses_below(&self, interest: Interest<'_>, ceiling: Option<Ceiling<'_>>, extent: Extent) -> Arc<Guesses> {
        let view = self.view;
        view.memo(("guesses", interest.key(), self.scope.key(), ceiling.map(Ceiling::key), extent), || {
            let mut methods = BTreeMap::<SmolStr, Vec<NodePtr>>::new();
            let (mut climbed, mut ways_tried) = (BTreeSet::new(), FxHashMap::default());
            let (matches, mut is_cut_short) = self.matches_in_product(interest, ceiling, extent);
            // Each with the units below it, if the way through them to a match needs no guess.
            let mut pending = VecDeque::from_iter(matches.into_iter().map(|it| (it, Some(Vec::new()))));
            let (mut seen, mut read) = (FxHashSet::default(), FxHashSet::<FileId>::default());
            while let Some((code, below)) = pending.pop_front() {
                let needs_ways = matches!(ceiling, Some(Ceiling::Keeping { .. }));
                let way = below.filter(|_| needs_ways).map(|below| [below, vec![code.unit().ptr()]].concat());
                let tried = ways_tried.entry(code.unit()).or_insert(0);
                *tried += usize::from(way.is_some());
                let way = way.filter(|_| *tried <= MAX_WAYS);
                let is_sure = way.is_some();
                let is_reached = |ceiling| match ceiling {
                    Ceiling::Covered => self.scope.covers(view, code),
                    Ceiling::Keeping { is_reached_at, .. } => way.as_ref().is_some_and(|way| is_reached_at(way)),
                };
                if seen.contains(&(code.unit(), is_sure)) && function::enclosing(code.node) == Some(code.unit().node)
                    || ceiling.is_some_and(is_reached)
                {
                    continue;
                }
                let holders = code.lineage().filter(|each| each.is(Kind::Function)).map(|each| code.at(each));
                for holder in holders.filter(|holder| seen.insert((*holder, is_sure))).collect::<Vec<_>>() {
                    let Some(name) = function::name(holder.node) else { continue };
                    let is_method = function::is_method(holder.node) && !holder.has(Flags::CONSTRUCTS);
                    let mut files = view.files_that_may_use(holder);
                    files.retain(|file| !read.contains(file) && !self.scope.is_test_file(*file));
                    let is_default = holder.exports().any(|export| export.text() == "default");
                    let names = function::known_as(holder.node).map(SmolStr::from).into_iter();
                    let names = names.chain(is_default.then(|| module_word(holder.path)));
                    climbed.extend(names);
                    if read.len() + files.len() > extent.most_files() {
                        is_cut_short = true;
                        is_method.then(|| methods.entry(name.into()).or_default().push(holder.ptr()));
                        continue;
                    }
                    read.extend(files);
                    let reads = view.guessed_reads_of(holder, self.scope.key(), |file| !self.scope.is_test_file(file));
                    let references = self.scope.references(view, holder.ptr());
                    for reference in references.iter().copied().chain(reads.into_iter().map(Reference::Unresolved)) {
                        let at = view.code(reference.ptr());
                        let called_as = match reference {
                            Reference::Unresolved(_) if !is_method => continue,
                            Reference::Unresolved(_) => Some(name),
                            Reference::Value(_) => member_given(at),
                            Reference::Call(_) if is_method && view.has_several_targets(at) => {
                                methods.entry(name.into()).or_default();
                                None
                            }
                            Reference::Call(_) => None,
                        };
                        let own = called_as.map(|name| methods.entry(name.into()).or_default());
                        own.filter(|own| !own.iter().rev().any(|known| *known == holder.ptr()))
                            .into_iter()
                            .for_each(|own| own.push(holder.ptr()));
                        let below = way.clone().filter(|_| matches!(reference, Reference::Call(_)));
                        pending.extend((!self.scope.is_test(at)).then_some((at, below)));
                    }
                }
            }
            Guesses {
                key: if methods.is_empty() { 0 } else { hash_of(&methods) },
                methods,
                climbed,
                is_cut_short,
                are_assumed: false,
            }
        })
    }

    /// Also tells whether some were left out.
    fn matches_in_product(
        &self,
        interest: Interest<'_>,
        ceiling: Option<Ceiling<'_>>,
        extent: Extent,
    ) -> (Vec<NodeRef<'a>>, bool) {
        let (view, scope) = (self.view, self.scope);
        let is_reachable = |file: &FileId| {
            let language = view.program.language(*file).filter(|_| !view.program.has_test_path(*file));
            language.is_some_and(|other| scope.languages().iter().any(|own| own.interoperates_with(other)))
        };
        let is_below_the_ceiling = |file: &FileId| !matches!(ceiling, Some(Ceiling::Covered)) || !scope.has_file(*file);
        let sources: Vec<FileId> = view.program.sources().filter(is_reachable).filter(is_below_the_ceiling).collect();
        let (mut found, mut is_cut_short) = (Vec::new(), false);
        for matcher in interest.matchers.iter().filter(|matcher| !matcher.is_empty()) {
            let mut files = scope.files_mentioning(view, matcher, sources.iter().copied());
            is_cut_short |= files.len() > extent.most_files();
            files.truncate(extent.most_files());
            view.prefetch(&files);
            found.extend(
                files.into_iter().filter_map(|file| view.module(file).ok()).flat_map(|it| matcher.find_in(view, it)),
            );
        }
        found.retain(|code| !function::is_test_only(code.node));
        (found, is_cut_short)
    }
}

/// The name of the member or field that a value is stored as.
fn member_given(value: NodeRef<'_>) -> Option<&str> {
    let parent = value.parent()?;
    match assignment(parent) {
        Some((target, _)) => ast::member(target).map(|(_, name)| name),
        None => ast::Pair::cast(parent).map(|pair| pair.key().text()),
    }
}
