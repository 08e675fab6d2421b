//! What every clause needs while it is evaluated: the scope, and the helpers that are worth following.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::Diff;
use uphold_semantic::View;
use uphold_semantic::calls::EdgeKind;
use uphold_semantic::matching::{Matcher, within};
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, NodeId};

pub use super::guesses::Guesses;
use super::horizon::Horizon;
use crate::enforce::unreadable;
use crate::scope::ResolvedScope;

/// The longest chain of calls that a clause follows.
pub const MAX_CHAIN: usize = 16;

#[derive(Clone, Copy)]
pub struct Context<'c, 'a> {
    pub view: &'c View<'a>,
    pub scope: &'c ResolvedScope<'c>,
    /// The change, when the view is of its new state.
    pub diff: Option<Diff<'a>>,
    pub guesses: &'c Guesses,
    pub route: Route<'c>,
    pub horizon: &'c Horizon,
}

/// The calls that a search for matches follows.
#[derive(Clone, Copy, Hash)]
pub enum Route<'r> {
    Any,
    /// Only those into these units. Without `on`, every other helper answers for its own matches.
    Along(&'r [NodePtr]),
    /// Only those into helpers that are not covered, for the same reason.
    Outward,
    /// One target of each. That is enough for code which counts only if every target runs it, such as a guard.
    Sure,
}

/// What makes a function matter to a clause.
#[derive(Clone, Copy)]
pub struct Interest<'m> {
    pub matchers: &'m [&'m Matcher],
    pub kind: Sought,
}

#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Sought {
    Sure,
    /// Matches that depend on what a caller passes.
    Conditional,
    Either,
}

impl Interest<'_> {
    pub fn key(self) -> u64 {
        self.matchers.iter().fold(hash_of(self.kind), |key, matcher| key.rotate_left(7) ^ matcher.key())
    }
}

impl<'c, 'a> Context<'c, 'a> {
    pub fn by(self, route: Route<'c>) -> Self {
        Context { route, ..self }
    }

    /// Equal for contexts that give the same answers about the same code.
    pub fn key(&self) -> u64 {
        hash_of((self.scope.key(), self.horizon.key(), self.guesses, self.diff.map(|diff| diff.old.identity())))
    }

    /// Whether a function, or anything that it may run, holds a match.
    pub fn reaches(&self, interest: Interest<'_>, function: NodePtr) -> bool {
        let key = hash_of(("reaches", interest.key(), self.guesses, self.diff.map(|diff| diff.old.identity())));
        self.search(hash_of((key, self.horizon.key())), interest, self.horizon, &|code| self.holds(interest, code))
            .visit(function)
            .0
    }

    /// Whether a function holds a match, or surely calls one that does within some calls.
    pub fn reaches_within(&self, interest: Interest<'_>, function: NodeRef<'a>, depth: u8) -> bool {
        let below = |depth| {
            *self.view.memo(("reaches within", interest.key(), self.key(), function.ptr(), depth), || {
                let edges = self.edges(function);
                // What counts only if every target runs it is in the first.
                let mut firsts = edges.chunk_by(|one, other| one.at == other.at).filter_map(|own| own[0].target());
                firsts.any(|target| self.reaches_within(interest, self.view.code(target), depth))
            })
        };
        self.holds(interest, function) || depth.checked_sub(1).is_some_and(below)
    }

    /// The same search as [`Self::reaches`], for any property of a function. `key` must hold all that the property depends on.
    pub fn reaches_one_that(
        &self,
        key: u64,
        interest: Interest<'_>,
        function: NodePtr,
        is_sought: &dyn Fn(NodeRef<'a>) -> bool,
    ) -> bool {
        self.search(key, interest, &Horizon::default(), is_sought).visit(function).0
    }

    fn search<'s>(
        &'s self,
        key: u64,
        interest: Interest<'s>,
        horizon: &'s Horizon,
        is_sought: &'s dyn Fn(NodeRef<'a>) -> bool,
    ) -> Search<'s, 'c, 'a> {
        let (stack, on_stack) = (Vec::new(), FxHashMap::default());
        Search { context: self, interest, horizon, is_sought, key: hash_of((key, self.route)), stack, on_stack }
    }

    /// Whether a function's own code holds a match.
    pub fn holds(&self, interest: Interest<'_>, function: NodeRef<'a>) -> bool {
        let is_own =
            |id: &NodeId| !function.is(Kind::Module) || function::unit_of(function.at_id(*id).node) == function.node;
        let has_match = interest.matchers.iter().filter(|matcher| !matcher.is_empty()).any(|matcher| {
            let found = matcher.find(self.view, function.file);
            let any = |nodes: &[NodeId]| within(nodes, function.node).iter().any(is_own);
            (interest.kind != Sought::Conditional && any(&found.sure))
                || (interest.kind != Sought::Sure && any(&found.conditional))
        });
        let is_broken = !function.is(Kind::Module) && function.is_broken();
        has_match || (is_broken && self.may_hide(interest, function.file, Some(function)))
    }

    /// Whether code that does not parse could matter: it is being changed, or it spells a key word.
    pub fn may_hide(&self, interest: Interest<'_>, file: FileId, function: Option<NodeRef<'a>>) -> bool {
        let Some(language) = self.view.program.language(file) else { return false };
        let text = self.view.text(file).map_or("", |text| text.as_str());
        let source = function.map_or(text, |function| function.source());
        let is_changed = || {
            self.diff.is_some_and(|diff| match function {
                Some(function) => unreadable::alters_function(diff, uphold_diff::owner_of(function).ptr()),
                None => unreadable::alters_broken_code(diff, file),
            })
        };
        let spells = |matcher: &&Matcher| {
            matcher
                .key_words(self.view, language)
                .is_none_or(|words| words.iter().any(|word| source.contains(word.as_str())))
        };
        interest.matchers.iter().any(spells) || is_changed()
    }
}

/// Tarjan's search for groups of functions that call each other, which all get one answer.
struct Search<'s, 'c, 'a> {
    context: &'s Context<'c, 'a>,
    interest: Interest<'s>,
    horizon: &'s Horizon,
    is_sought: &'s dyn Fn(NodeRef<'a>) -> bool,
    key: u64,
    stack: Vec<NodePtr>,
    on_stack: FxHashMap<NodePtr, usize>,
}

impl Search<'_, '_, '_> {
    /// The answer so far, and the lowest position on the stack that it still waits for.
    fn visit(&mut self, function: NodePtr) -> (bool, usize) {
        let view = self.context.view;
        let is_barred = match self.context.route {
            Route::Along(units) => !units.contains(&view.code(function).unit().ptr()),
            Route::Outward => {
                let code = view.code(function);
                function::is_unit(code.node) && self.context.scope.covers(view, code)
            }
            Route::Any | Route::Sure => false,
        };
        if is_barred || !self.horizon.admits(self.interest, view.code(function)) {
            return (false, usize::MAX);
        }
        if let Some(known) = view.recall::<bool>(hash_of((self.key, function))) {
            return (*known, usize::MAX);
        }
        if let Some(&position) = self.on_stack.get(&function) {
            return (false, position);
        }
        let position = self.stack.len();
        self.stack.push(function);
        self.on_stack.insert(function, position);
        let ((reaches, waits_for), reads) = view.tracked(|| {
            let code = view.code(function);
            if (self.is_sought)(code) {
                return (true, usize::MAX);
            }
            let mut waits_for = usize::MAX;
            let mut probed = None;
            for edge in self.context.edges(code).iter() {
                if let (Route::Sure, EdgeKind::Call(target)) = (self.context.route, edge.kind) {
                    if probed == Some(edge.at) {
                        continue;
                    }
                    // A target that always fails has no path on which it could skip anything.
                    probed = view.failure(target).is_none().then_some(edge.at);
                }
                let (reaches, position) = match (edge.kind, edge.target()) {
                    (EdgeKind::Unparsed(file), _) => (self.context.may_hide(self.interest, file, None), usize::MAX),
                    (_, Some(target)) => self.visit(target),
                    _ => continue,
                };
                // A target that only leads back here, as a decorator does, says nothing of the others.
                probed = probed.filter(|_| position == usize::MAX);
                waits_for = waits_for.min(position);
                if reaches {
                    return (true, waits_for);
                }
            }
            (false, waits_for)
        });
        if waits_for < position {
            return (reaches, waits_for);
        }
        static ANSWERS: LazyLock<[Arc<bool>; 2]> = LazyLock::new(|| [false, true].map(Arc::new));
        for member in self.stack.split_off(position) {
            self.on_stack.remove(&member);
            view.store(hash_of((self.key, member)), ANSWERS[usize::from(reaches)].clone(), reads);
        }
        (reaches, usize::MAX)
    }
}
