//! Queries that are built by a chain of calls, and where such a chain goes on.

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::library::Queries;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Language, Node};

use crate::View;
use crate::calls::Reference;
use crate::matching::passed_to;
use crate::names::Callee;
use crate::steps::{callee_name, result_of};
use crate::variables::reaching_writes;

/// How many calls, variables and helpers a query is followed through. Past that, it is taken to end.
const MAX_STEPS: usize = 400;

/// What a method does in a query's chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    /// Its arguments limit the rows, together with those of the other such calls.
    pub narrows: bool,
    /// Its result is still a query.
    pub continues: bool,
    /// It asks for all rows, which it no longer does in a chain that narrows.
    pub takes_all: bool,
}

/// Whether a name is in one of the lists that the libraries of a language have about their queries.
pub(crate) fn is_listed(language: Language, name: &str, list: fn(&Queries) -> &Vec<String>) -> bool {
    language.data().libraries().any(|library| list(&library.queries).iter().any(|each| each == name))
}

/// The other names of a query's method.
pub(crate) fn synonyms(language: Language, name: &str) -> impl Iterator<Item = &'static str> {
    let lists = language.data().libraries().map(|library| &library.queries.synonyms);
    let own = lists.filter(move |list| list.iter().any(|each| each == name));
    own.flatten().map(String::as_str).filter(move |each| *each != name)
}

/// `None` for a name that no library of the language has in its queries.
pub fn link(language: Language, name: &str) -> Option<Link> {
    let has = |list: fn(&Queries) -> &Vec<String>| is_listed(language, name, list);
    let (narrows, ends, takes_all) = (has(|it| &it.narrows), has(|it| &it.ends), has(|it| &it.takes_all));
    let continues = has(|it| &it.steps) || ((narrows || takes_all) && !ends);
    (narrows || ends || continues).then_some(Link { narrows, continues, takes_all })
}

/// The same for a call of a method.
pub fn link_of(call: Node<'_>) -> Option<Link> {
    call.is(Kind::Call).then(|| call::receiver(call))??;
    link(call.file().language(), callee_name(call))
}

/// The parameters of the helpers that a query has gone through, each with what was passed for it.
pub type Passed<'a> = [(NodePtr, NodeRef<'a>)];

impl<'a> View<'a> {
    /// Whether a query, wherever it goes, gets a later call of some kind before it ends.
    pub fn query_always_gets(&self, query: NodeRef<'a>, is_wanted: &dyn Fn(NodeRef<'a>, &Passed<'a>) -> bool) -> bool {
        Search::new(self, is_wanted, Need::Always).finds_after(query)
    }

    /// Whether a call makes a query forget the conditions that it has so far.
    pub(crate) fn resets_query(&self, call: NodeRef<'a>) -> bool {
        let name = callee_name(call.node);
        let mut libraries = call.language().data().libraries().map(|library| &library.queries);
        libraries.any(|queries| queries.resets.iter().any(|each| each == name) && self.is_in_use(queries))
    }

    fn is_in_use(&self, queries: &Queries) -> bool {
        queries.word.as_ref().is_none_or(|word| !self.mentioning(word).is_empty())
    }

    /// The calls that the functions which a method such as `Scopes` is given add to its query, the last first.
    pub(crate) fn scoped_calls(&self, method: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        if !is_listed(method.language(), callee_name(method.node), |it| &it.scopes) {
            return Vec::new();
        }
        let scopes = ast::Call::of(method).arguments().filter_map(|it| self.scope_function(it));
        let calls_of = |scope: NodeRef<'a>| {
            let chain =
                std::iter::successors(Some(only_result(scope)?.node), |it| link_of(*it).and(call::receiver(*it)));
            let mut chain = Vec::from_iter(chain.map(|it| scope.at(it)));
            let start = chain.pop().filter(|it| it.is(Kind::Name))?;
            start.outline.variable(start.node)?.parameter().map(|_| chain)
        };
        scopes.filter_map(calls_of).flatten().collect()
    }

    /// A function that is written in place, named, or made by a call.
    fn scope_function(&self, given: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let function = match given.kind() {
            Kind::Function => given,
            Kind::Call => only_result(*self.bodies(given).first()?)?,
            _ if let Callee::Function(named) = self.callable(given) => named,
            _ => return None,
        };
        function.is(Kind::Function).then_some(function)
    }
}

fn only_result(function: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let mut exits = function::returns(function.node);
    let exit = exits.next().filter(|_| exits.next().is_none())?;
    Some(function.at(result_of(exit)))
}

/// On how many of a query's ways a call must come.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Always,
    Sometimes,
}

struct Search<'s, 'a> {
    view: &'s View<'a>,
    is_wanted: &'s dyn Fn(NodeRef<'a>, &Passed<'a>) -> bool,
    need: Need,
    seen: FxHashSet<(NodePtr, Option<NodePtr>)>,
    passed: Vec<(NodePtr, NodeRef<'a>)>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(view: &'s View<'a>, is_wanted: &'s dyn Fn(NodeRef<'a>, &Passed<'a>) -> bool, need: Need) -> Self {
        Search { view, is_wanted, need, seen: FxHashSet::default(), passed: Vec::new() }
    }

    fn finds_after(mut self, query: NodeRef<'a>) -> bool {
        link_of(query.node).is_none_or(|link| link.continues) && self.after(query, &[])
    }

    /// Whether the wanted call comes on enough of some ways.
    fn on<T>(&mut self, ways: Vec<T>, mut finds: impl FnMut(&mut Self, T) -> bool) -> bool {
        match self.need {
            Need::Always => !ways.is_empty() && ways.into_iter().all(|way| finds(self, way)),
            Need::Sometimes => ways.into_iter().any(|way| finds(self, way)),
        }
    }

    /// Whether a later call may make the query forget what a wanted one has added.
    fn is_undone(&self, wanted: NodeRef<'a>) -> bool {
        let (view, is_wanted) = (self.view, self.is_wanted);
        let undoes = |later: NodeRef<'a>, passed: &Passed<'a>| view.resets_query(later) && !is_wanted(later, passed);
        let mut libraries = wanted.language().data().libraries().map(|library| &library.queries);
        self.need == Need::Always
            && libraries.any(|queries| !queries.resets.is_empty() && view.is_in_use(queries))
            && Search { passed: self.passed.clone(), ..Search::new(view, &undoes, Need::Sometimes) }.finds_after(wanted)
    }

    /// `callers` are the calls by which the query has entered helpers, and to which it returns.
    fn after(&mut self, query: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        if !self.seen.insert((query.ptr(), callers.last().map(|it| it.ptr()))) {
            return self.need == Need::Always;
        }
        let Some(holder) = query.parent().map(|it| query.at(it)).filter(|_| self.seen.len() < MAX_STEPS) else {
            return false;
        };
        if let Some(next) = call::chained(query.node).map(|it| query.at(it)) {
            let continues = link_of(next.node).is_some_and(|link| link.continues);
            let is_found = (self.is_wanted)(next, &self.passed) && !self.is_undone(next);
            return is_found || (continues && self.after(next, callers));
        }
        match (holder.kind(), ast::assignment(holder.node)) {
            (Kind::Await | Kind::Propagate | Kind::Tail | Kind::Block, _)
                if !ast::is_statement(query.node) || query.is(Kind::Tail) =>
            {
                self.after(holder, callers)
            }
            (Kind::If, _) if ast::If::of(holder).condition() != query => self.after(holder, callers),
            (Kind::Return, _) => self.after_return(holder, callers),
            (_, Some((target, value))) if value == query.node && target.is(Kind::Name) => {
                self.after_write(query.at(target), callers)
            }
            _ => call::taking(query.node).is_some_and(|taker| self.in_helpers(query.at(taker), query, callers)),
        }
    }

    fn after_write(&mut self, write: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        let Some(variable) = write.outline.variable(write.node).filter(|it| it.is_local()) else { return false };
        let writes: Vec<Node<'a>> = write.outline.writes(variable).collect();
        let reads = write.outline.uses(variable.declaration).filter(|it| !it.has(Flags::BINDS) && !writes.contains(it));
        let reached: Vec<NodeRef<'a>> = reads
            .map(|it| write.at(it))
            .filter(|read| reaching_writes(*read, variable).contains(&write.node))
            .collect();
        self.on(reached, |search, read| search.after(read, callers))
    }

    fn after_return(&mut self, exit: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        if let Some((&caller, outer)) = callers.split_last() {
            return self.after(caller, outer);
        }
        let Some(helper) = function::enclosing(exit.node).map(|it| exit.at(it)) else { return false };
        let references = self.view.references(helper.ptr());
        let uses: Vec<&Reference> =
            references.iter().filter(|it| !self.view.program.has_test_path(it.ptr().file)).collect();
        self.on(uses, |search, it| matches!(it, Reference::Call(call) if search.after(search.view.code(*call), &[])))
    }

    fn in_helpers(&mut self, taker: NodeRef<'a>, query: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        let (helpers, callers) = (self.view.bodies(taker), [callers, &[taker]].concat());
        self.on(helpers.into_iter().collect(), |search, helper| {
            let passed = passed_to(taker, helper);
            let target = passed.iter().find(|(_, given)| *given == query).map(|(target, _)| *target);
            let parameter = target.map(|it| search.view.code(it));
            search.passed.extend(passed);
            parameter.is_some_and(|it| it.is(Kind::Name) && search.after_write(it, &callers))
        })
    }
}
