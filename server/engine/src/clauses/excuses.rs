//! The `unless` of a `forbid`: whether a match is written in the allowed way, given what its callers pass.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::matching::{Arguments, Match, Matcher, passed_to};
use uphold_semantic::names::is_receiver;
use uphold_semantic::queries::{Passed, link_of};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

pub struct Excuse<'e, 'a> {
    pub view: &'e View<'a>,
    pub subject: &'e Matcher,
    pub unless: &'e Matcher,
}

impl<'a> Excuse<'_, 'a> {
    /// Whether a match is excused on the way to it that a chain of calls takes.
    pub fn covers(&self, code: NodeRef<'a>, chain: &[NodePtr]) -> bool {
        self.fits(code, Arguments::Unknown)
            || self.fits_later(code)
            || (chain.is_empty() && self.fits_where_started(code))
            || (!chain.is_empty() && self.may_fit(code) && self.fits_below(code, chain, &mut Vec::new(), true))
    }

    /// Whether a match is a query that always goes on to a call which excuses it.
    fn fits_later(&self, query: NodeRef<'a>) -> bool {
        let is_link = |root: Node<'_>| link_of(root).is_some();
        let excuses = |later: NodeRef<'a>, passed: &Passed<'a>| self.fits_at(query, later, Arguments::Passed(passed));
        self.unless.roots(self.view, query.language()).any(is_link) && self.view.query_always_gets(query, &excuses)
    }

    /// Whether a match adds to a query that its function is given, and is excused for each that its file passes.
    fn fits_where_started(&self, code: NodeRef<'a>) -> bool {
        let chain = std::iter::successors(Some(code.node), |it| link_of(*it).and_then(|_| call::receiver(*it)));
        let start = chain.last().filter(|it| it.is(Kind::Name) && *it != code.node);
        if start.and_then(|it| code.outline.variable(it)?.parameter()).is_none() {
            return false;
        }
        let helper = code.unit();
        let named = helper.calls().filter(|it| ast::last_name(call::callee(it.node)) == function::name(helper.node));
        let mut callers = named.filter(|it| self.view.bodies(*it).contains(&helper)).peekable();
        callers.peek().is_some() && callers.all(|it| self.fits(code, Arguments::Passed(&passed_to(it, helper))))
    }

    /// Whether some arguments would excuse a match.
    pub fn may_fit(&self, code: NodeRef<'a>) -> bool {
        !self.unless.solve_with(self.view, code, Arguments::Anything).is_empty()
    }

    /// A chain names one call in each helper, and stands for that helper's other calls of the same function too.
    fn fits_below(
        &self,
        code: NodeRef<'a>,
        chain: &[NodePtr],
        passed: &mut Vec<(NodePtr, NodeRef<'a>)>,
        is_first: bool,
    ) -> bool {
        let Some((&link, rest)) = chain.split_first() else { return self.fits(code, Arguments::Passed(passed)) };
        let link = self.view.code(link);
        let helper = rest.first().map_or(code, |&next| self.view.code(next)).unit();
        let edges = self.view.edges(link.unit().ptr());
        let others =
            edges.iter().filter(|edge| !is_first && edge.target() == Some(helper.ptr()) && edge.at != link.id());
        others.map(|edge| link.at_id(edge.at)).chain([link]).all(|call| {
            let outer = passed.len();
            if call.is(Kind::Call) {
                passed.extend(passed_to(call, helper));
                let object = ast::call::receiver(call.node).map(|it| call.at(it)).filter(|it| !is_receiver(*it));
                passed.extend(object.filter(|_| ast::function::is_method(helper.node)).map(|it| (helper.ptr(), it)));
            }
            let fits = self.fits_below(code, rest, passed, false);
            passed.truncate(outer);
            fits
        })
    }

    /// The excuse must match with the same code for the variables that it shares with the subject.
    fn fits(&self, code: NodeRef<'a>, arguments: Arguments<'_, 'a>) -> bool {
        self.fits_at(code, code, arguments)
    }

    fn fits_at(&self, code: NodeRef<'a>, excused: NodeRef<'a>, arguments: Arguments<'_, 'a>) -> bool {
        let subjects = self.subject.solve(self.view, code);
        let agrees = |excuse: &Match<'a>, subject: &Match<'a>| {
            let is_same = |(name, own): &(_, NodeRef<'a>)| {
                subject
                    .variable(smol_str::SmolStr::as_str(name))
                    .is_none_or(|other| other.fingerprint() == own.fingerprint())
            };
            excuse.variables.iter().all(is_same)
        };
        let excuses = self.unless.solve_with(self.view, excused, arguments);
        excuses.iter().any(|excuse| subjects.iter().any(|subject| agrees(excuse, subject)))
    }
}
