//! Queries that are built by a chain of calls, and where such a chain goes on.

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::library::Queries;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Language, Node};

use crate::View;
use crate::calls::Reference;
use crate::matching::passed_to;
use crate::steps::callee_name;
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

/// `None` for a name that no library of the language has in its queries.
pub fn link(language: Language, name: &str) -> Option<Link> {
    let has = |list: fn(&Queries) -> &Vec<String>| {
        language.data().libraries().any(|library| list(&library.queries).iter().any(|each| each == name))
    };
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
        let mut search = Search { view: self, is_wanted, seen: FxHashSet::default(), passed: Vec::new() };
        link_of(query.node).is_none_or(|link| link.continues) && search.after(query, &[])
    }
}

struct Search<'s, 'a> {
    view: &'s View<'a>,
    is_wanted: &'s dyn Fn(NodeRef<'a>, &Passed<'a>) -> bool,
    seen: FxHashSet<(NodePtr, Option<NodePtr>)>,
    passed: Vec<(NodePtr, NodeRef<'a>)>,
}

impl<'a> Search<'_, 'a> {
    /// `callers` are the calls by which the query has entered helpers, and to which it returns.
    fn after(&mut self, query: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        if !self.seen.insert((query.ptr(), callers.last().map(|it| it.ptr()))) {
            return true;
        }
        let Some(holder) = query.parent().map(|it| query.at(it)).filter(|_| self.seen.len() < MAX_STEPS) else {
            return false;
        };
        if let Some(next) = call::chained(query.node).map(|it| query.at(it)) {
            let continues = link_of(next.node).is_some_and(|link| link.continues);
            return (self.is_wanted)(next, &self.passed) || (continues && self.after(next, callers));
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
        !reached.is_empty() && reached.into_iter().all(|read| self.after(read, callers))
    }

    fn after_return(&mut self, exit: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        if let Some((&caller, outer)) = callers.split_last() {
            return self.after(caller, outer);
        }
        let Some(helper) = function::enclosing(exit.node).map(|it| exit.at(it)) else { return false };
        let references = self.view.references(helper.ptr());
        let uses: Vec<&Reference> =
            references.iter().filter(|it| !self.view.program.has_test_path(it.ptr().file)).collect();
        !uses.is_empty()
            && uses.into_iter().all(|it| matches!(it, Reference::Call(call) if self.after(self.view.code(*call), &[])))
    }

    fn in_helpers(&mut self, taker: NodeRef<'a>, query: NodeRef<'a>, callers: &[NodeRef<'a>]) -> bool {
        let (helpers, callers) = (self.view.bodies(taker), [callers, &[taker]].concat());
        !helpers.is_empty()
            && helpers.into_iter().all(|helper| {
                let passed = passed_to(taker, helper);
                let parameter =
                    passed.iter().find(|(_, given)| *given == query).map(|(target, _)| self.view.code(*target));
                self.passed.extend(passed);
                parameter.is_some_and(|it| it.is(Kind::Name) && self.after_write(it, &callers))
            })
    }
}
