//! Matches patterns against the neutral form, with names resolved.

mod applications;
mod call_index;
mod comparisons;
mod deep;
mod fields;
mod function_values;
mod lists;
mod literal_lists;
mod misses;
mod names;
mod package_aliases;
mod parentheses;
mod queries;
mod search;
mod sources;
mod statements;
mod strings;
mod typed;
mod unify;
mod written;

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_syntax::pattern::{Hole, Pattern, name_fits, sought_within, start_of_chain};
use uphold_syntax::{Kind, Language, Node, Span};

pub use literal_lists::{item_target, iterable_of, literal_items};
pub use search::Matches;
pub use search::within;
pub use sources::{Key, destructured, passed_to, returned_field, returned_variable};
pub use unify::{Arguments, initial_value};

use uphold_db::{NodeRef, hash_of};
use uphold_syntax::ast::{self, call, peel};

use self::unify::Unifier;
use crate::View;

/// One language's reading of each source. `None` where it is not code there.
type Compiled = Vec<Arc<Option<Pattern>>>;

/// A pattern, or several joined by `or`.
pub struct Matcher {
    sources: Vec<String>,
    /// Whether a value that can be several things must match as each of them.
    is_sure: bool,
    /// Names that stand for any expression, as `$NAME` does.
    free_names: Vec<SmolStr>,
    /// Whether a leading `not` is taken off each pattern and reported in [`Match::negated`].
    is_test: bool,
    /// Whether a call also matches where its callee only may be the function, or where that is handed on.
    sees_values: bool,
    key: u64,
    compiled: Box<[OnceLock<Compiled>; Language::ALL.len()]>,
}

/// One way in which a pattern matches.
#[derive(Debug, Clone, Default)]
pub struct Match<'a> {
    pub variables: SmallVec<[(SmolStr, NodeRef<'a>); 2]>,
    /// The code that each `...` stands for.
    pub runs: SmallVec<[Span; 2]>,
    pub negated: bool,
    /// The code is an `and` or an `or` with more operands than the pattern has.
    pub is_partial: bool,
}

impl<'a> Match<'a> {
    pub fn variable(&self, name: &str) -> Option<NodeRef<'a>> {
        self.variables.iter().find(|(each, _)| each == name).map(|(_, code)| *code)
    }
}

impl Matcher {
    pub fn new<S: AsRef<str>>(sources: impl IntoIterator<Item = S>) -> Matcher {
        let sources: Vec<String> = sources.into_iter().map(|source| source.as_ref().to_owned()).collect();
        Matcher {
            key: hash_of(&sources),
            sources,
            is_sure: false,
            free_names: Vec::new(),
            is_test: false,
            sees_values: false,
            compiled: Default::default(),
        }
    }

    pub fn of(patterns: &uphold_contract::Patterns) -> Matcher {
        Matcher::new(patterns.iter().map(|pattern| &pattern.value))
    }

    /// For a pattern that makes code safe, which must match whatever a value turns out to be.
    pub fn surely(self) -> Matcher {
        Matcher { key: hash_of((self.key, "sure")), is_sure: true, ..self }
    }

    pub fn with_free_names(self, free_names: Vec<SmolStr>) -> Matcher {
        Matcher { key: hash_of((self.key, &free_names)), free_names, ..self }
    }

    pub fn into_test(self) -> Matcher {
        Matcher { key: hash_of((self.key, "test")), is_test: true, ..self }
    }

    /// Also matches a call through a variable, field or table that may hold the function, and handing it on.
    pub fn through_values(self) -> Matcher {
        Matcher { key: hash_of((self.key, "values")), sees_values: true, ..self }
    }

    /// Equal for matchers that match the same.
    pub fn key(&self) -> u64 {
        self.key
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    fn patterns(&self, view: &View<'_>, language: Language) -> impl Iterator<Item = &Pattern> {
        let compile = || self.sources.iter().map(|source| compile(view, language, source)).collect();
        self.compiled[language as usize].get_or_init(compile).iter().filter_map(|pattern| pattern.as_ref().as_ref())
    }

    fn root<'p>(&self, pattern: &'p Pattern) -> (Node<'p>, bool) {
        let (mut root, mut negated) = (peel(pattern.roots().next().expect("a pattern has a root")), false);
        // All the code around a match would be one too.
        while let Some(inner) = sought_within(root).or_else(|| start_of_chain(root)) {
            root = peel(inner);
        }
        root = statements::without_any_setup(root);
        while self.is_test && root.is(Kind::Not) {
            (root, negated) = (peel(ast::Unary::of(root).operand()), !negated);
        }
        (root, negated)
    }

    /// The top node of each pattern, as one language reads it.
    pub fn roots(&self, view: &View<'_>, language: Language) -> impl Iterator<Item = Node<'_>> {
        self.patterns(view, language).map(|pattern| self.root(pattern).0)
    }

    /// Every way in which a node matches.
    pub fn solve<'a>(&self, view: &View<'a>, code: NodeRef<'a>) -> Vec<Match<'a>> {
        self.solve_with(view, code, Arguments::Unknown)
    }

    pub fn matches<'a>(&self, view: &View<'a>, code: NodeRef<'a>) -> bool {
        !self.solve(view, code).is_empty()
    }

    pub fn solve_with<'a>(&self, view: &View<'a>, code: NodeRef<'a>, arguments: Arguments<'_, 'a>) -> Vec<Match<'a>> {
        self.try_to_solve(view, code, arguments).unwrap_or_default()
    }

    /// `None` when no match was found, and there were too many ways to try them all.
    fn try_to_solve<'a>(
        &self,
        view: &View<'a>,
        code: NodeRef<'a>,
        arguments: Arguments<'_, 'a>,
    ) -> Option<Vec<Match<'a>>> {
        let unifier = self.unifier(view, arguments);
        let solutions = self.patterns(view, code.language()).flat_map(|pattern| {
            let (root, negated) = self.root(pattern);
            let start = Match { negated, ..Match::default() };
            if pattern.roots().nth(1).is_some() {
                unifier.statements(pattern, code, start)
            } else {
                unifier.root(root, code, start)
            }
        });
        Some(Vec::from_iter(solutions)).filter(|found| !found.is_empty() || !unifier.has_given_up())
    }

    fn unifier<'s, 'a>(&'s self, view: &'s View<'a>, arguments: Arguments<'s, 'a>) -> Unifier<'s, 'a> {
        Unifier {
            view,
            arguments,
            free_names: &self.free_names,
            sees_values: self.sees_values,
            is_sure: self.is_sure,
            is_test: self.is_test,
            trail: &[],
            tries: Default::default(),
        }
    }

    /// Whether a decorator's expression matches, with or without its `@` and its parentheses.
    pub fn matches_decorator<'a>(&self, view: &View<'a>, expression: NodeRef<'a>) -> bool {
        self.matches_decorator_with(view, expression, Arguments::Unknown)
    }

    pub fn matches_decorator_with<'a>(
        &self,
        view: &View<'a>,
        expression: NodeRef<'a>,
        arguments: Arguments<'_, 'a>,
    ) -> bool {
        let unifier = self.unifier(view, arguments);
        self.patterns(view, expression.language()).any(|pattern| {
            let root = self.root(pattern).0;
            !unifier
                .decorator(
                    ast::Decorator::cast(root).map_or(root, ast::Decorator::expression),
                    expression,
                    Match::default(),
                )
                .is_empty()
        })
    }

    /// Whether a pattern that is only a name, or a call of one, names a method.
    pub fn names(&self, view: &View<'_>, method: NodeRef<'_>) -> bool {
        let mut roots = self.patterns(view, method.language()).map(|pattern| self.root(pattern).0);
        roots.any(|root| {
            let name = ast::Call::cast(root).map_or(root, ast::Call::callee);
            name.is(Kind::Name) && name_fits(name.text(), method.text())
        })
    }

    /// Whether a pattern is a call of something with this name.
    pub fn calls_name(&self, view: &View<'_>, language: Language, name: &str) -> bool {
        self.callees(view, language).filter_map(ast::last_name).any(|wanted| is_spelled(wanted, name))
    }

    /// Whether a pattern is a call of a member of something with this name.
    pub fn calls_member_of(&self, view: &View<'_>, language: Language, name: &str) -> bool {
        let objects = self.callees(view, language).filter_map(|callee| Some(ast::member(callee)?.0));
        objects.filter_map(ast::last_name).any(|wanted| is_spelled(wanted, name))
    }

    /// The variables and constants that the patterns spell out, other than what they call.
    pub fn operands(&self, view: &View<'_>, language: Language) -> Vec<Node<'_>> {
        let nodes = self.patterns(view, language).flat_map(Pattern::roots).flat_map(Node::descendants);
        let is_callee = |name: Node<'_>| name.parent().and_then(ast::Call::cast).is_some_and(|it| it.callee() == name);
        let names = nodes.filter(|node| node.is(Kind::Name) && Hole::of(*node).is_none() && !is_callee(*node));
        names.collect()
    }

    /// The names and members that the patterns spell out.
    pub fn names_in(&self, view: &View<'_>, language: Language) -> Vec<&str> {
        self.patterns(view, language).flat_map(Pattern::names).map(|(_, name)| name).collect()
    }

    fn callees(&self, view: &View<'_>, language: Language) -> impl Iterator<Item = Node<'_>> {
        let roots = self.patterns(view, language).map(|pattern| self.root(pattern).0);
        roots.filter(|root| root.is(Kind::Call)).map(call::callee)
    }

    /// Whether a pattern is a call of this very function, by the names in its declaration.
    pub fn calls(&self, view: &View<'_>, function: NodeRef<'_>) -> bool {
        let (language, owner) = (function.language(), ast::function::owner(function.node));
        let mut declared = view.program.module_name(function.file);
        declared.extend(owner.into_iter().chain(ast::function::name(function.node)).map(SmolStr::from));
        let calls =
            self.patterns(view, language).map(|pattern| self.root(pattern).0).filter(|root| root.is(Kind::Call));
        calls.map(|root| call::dotted(call::callee(root))).any(|callee| {
            let parts: Vec<&str> = callee.split('.').collect();
            // An object is often named after its class.
            let ends_alike = parts.iter().rev().zip(declared.iter().rev()).all(|(a, b)| a.eq_ignore_ascii_case(b));
            ends_alike && parts.len() <= declared.len() && (owner.is_none() || parts.len() > 1)
        })
    }

    /// The ways in which `left == right` would match, for a `switch` that makes this comparison.
    pub fn solve_equality<'a>(&self, view: &View<'a>, left: NodeRef<'a>, right: NodeRef<'a>) -> Vec<Match<'a>> {
        let unifier = self.unifier(view, Arguments::Unknown);
        let roots = self.patterns(view, left.language()).map(|pattern| self.root(pattern));
        let equalities = roots.filter(|(root, _)| root.is(Kind::Binary) && root.text() == "==");
        equalities
            .flat_map(|(root, negated)| unifier.equality(root, left, right, Match { negated, ..Match::default() }))
            .collect()
    }

    /// The `$VARIABLES` that every alternative has.
    pub fn variables(&self, view: &View<'_>, language: Language) -> Vec<SmolStr> {
        let of = |pattern: &Pattern| -> Vec<SmolStr> {
            let holes = pattern.roots().flat_map(Node::descendants).filter_map(Hole::of);
            holes.filter_map(|hole| if let Hole::Variable(name) = hole { Some(name.into()) } else { None }).collect()
        };
        let common = self
            .patterns(view, language)
            .map(of)
            .reduce(|common, next| common.into_iter().filter(|name| next.contains(name)).collect());
        common.unwrap_or_default()
    }
}

fn is_spelled(identifier: &str, name: &str) -> bool {
    Hole::named(identifier).is_none() && name_fits(identifier, name)
}

/// The patterns as a contract spells them.
impl std::fmt::Display for Matcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.sources.join("` or `"))
    }
}

/// A pattern in one language, or `None` if it is not code there.
pub fn compile(view: &View<'_>, language: Language, source: &str) -> Arc<Option<Pattern>> {
    view.memo(("pattern", language, source), || Pattern::parse(language, source))
}

/// Whether two patterns differ only in layout.
pub fn same_pattern(view: &View<'_>, left: &str, right: &str) -> bool {
    let hash = |language, source| compile(view, language, source).as_ref().as_ref().map(hash_of);
    let both = || Language::ALL.iter().filter_map(|&language| Some((hash(language, left)?, hash(language, right)?)));
    left == right || (both().next().is_some() && both().all(|(left, right)| left == right))
}
