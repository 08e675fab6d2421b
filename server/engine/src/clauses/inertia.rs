//! Early cut-off: tells that some statements make no difference to a contract, without evaluating their callers.

use uphold_contract::Clause;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::calls::{Edge, EdgeKind};
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::is_receiver;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Meaning, Node};

use super::analysis::Analysis;
use super::context::{Guesses, Interest, Route, Sought};
use super::evaluator::Evaluator;

impl<'a> Evaluator<'a> {
    /// Whether no result of the contract depends on whether some statements of a unit are there.
    ///
    /// They must only make calls, which are no match and lead to none, and hand on nothing that a clause follows.
    pub fn is_blind_to(&self, unit: NodePtr, statements: &[NodePtr]) -> bool {
        let view = &self.program.view();
        let statements: Vec<NodeRef<'a>> = statements.iter().map(|&statement| view.code(statement)).collect();
        if statements.is_empty() {
            return true;
        }
        let nodes = || statements.iter().flat_map(|statement| statement.descendants().map(|node| statement.at(node)));
        if !nodes().all(|code| is_plain(code.node)) {
            return false;
        }
        let own = self.other_patterns();
        let matchers = self.all_patterns(&own);
        let holds_a_match = |matcher: &&Matcher| nodes().any(|code| matcher.may_match(view, code));
        let is_opaque = |code: NodeRef<'a>| code.is(Kind::Call) && view.is_opaque(code);
        if matchers.iter().any(holds_a_match) || nodes().any(is_opaque) {
            return false;
        }
        let edges: Vec<Edge> = statements.iter().flat_map(|statement| view.edges_within(*statement)).collect();
        let interest = Interest { matchers: &matchers, kind: Sought::Either };
        !nodes().any(|code| self.passes_a_value(view, code, &edges))
            && !self.may_lead_to_a_match(view, interest, view.code(unit), &edges)
    }

    /// Whether one more call in a unit, or one less, can matter as a way to leave it. Under a caller's `try`, any call may
    /// throw before the unit has done its part.
    pub fn minds_exits_of(&self, unit: NodePtr) -> bool {
        let (view, own, nothing) = (&self.program.view(), self.other_patterns(), Guesses::new());
        let interest = Interest { matchers: &self.all_patterns(&own), kind: Sought::Either };
        self.follows_paths()
            && !view.code(unit).language().data().error_values
            && self.context(view, &nothing).by(Route::Sure).reaches(interest, unit)
    }

    /// Those of `preserve` and `fails`, which no analysis has.
    fn other_patterns(&self) -> Vec<Matcher> {
        let preserved = |clause: &Clause| if let Clause::Preserve(it) = clause { Some(Matcher::of(it)) } else { None };
        self.contract.clauses.iter().filter_map(|clause| preserved(clause)).chain([Matcher::of(self.fails)]).collect()
    }

    fn all_patterns<'m>(&'m self, others: &'m [Matcher]) -> Vec<&'m Matcher> {
        let all =
            self.analyses.iter().flat_map(Analysis::patterns).chain(others).chain(self.coverage.selecting_patterns());
        all.filter(|matcher| !matcher.is_empty()).collect()
    }

    fn follows_paths(&self) -> bool {
        self.preserves() || self.analyses.iter().any(|analysis| matches!(analysis, Analysis::Paths(_)))
    }

    /// Whether a call gives other code something that a clause may be following.
    fn passes_a_value(&self, view: &View<'a>, code: NodeRef<'a>, edges: &[Edge]) -> bool {
        if !code.is(Kind::Call) {
            return false;
        }
        let is_constant = |node: Node<'a>| node.descendants().all(|part| ast::last_name(part).is_none());
        let is_checked = |clause: &Clause| matches!(clause, Clause::Require(it) if it.checked);
        let follows_values = self.analyses.iter().any(|analysis| matches!(analysis, Analysis::Flow(_)))
            || self.contract.clauses.iter().any(|clause| is_checked(clause));
        let only_logs =
            call::meaning(code.node) == Some(Meaning::Logs) && edges.iter().all(|edge| edge.at != code.id());
        // A variable may hold a callback, the outcome of a guard, or an object that keeps what it is given.
        let callee = code.at(ast::root_of(call::callee(code.node)));
        let is_on_a_variable =
            code.outline.variable(callee.node).is_some_and(|it| it.is_local()) && !is_receiver(callee);
        let passes_nothing = call::arguments(code.node).all(is_constant) && !is_on_a_variable;
        view.is_fatal(code) || !(passes_nothing || (only_logs && !follows_values))
    }

    fn may_lead_to_a_match(&self, view: &View<'a>, interest: Interest<'_>, unit: NodeRef<'a>, edges: &[Edge]) -> bool {
        if edges.is_empty() {
            return false;
        }
        let possible = self.context(view, &Guesses::new()).possible_guesses(interest);
        let guesses = possible.assumed().unwrap_or_default();
        let context = self.context(view, &guesses);
        let leads_to_one = |edge: &Edge| match (edge.kind, edge.target()) {
            (_, Some(target)) => context.reaches(interest, target),
            (EdgeKind::Unresolved, _) => guesses.has_method(call::callee(unit.at_id(edge.at).node).text()),
            (kind, _) => matches!(kind, EdgeKind::Unparsed(_)),
        };
        edges.iter().any(leads_to_one)
            || (possible.is_cut_short() && context.may_lead_to_a_match(interest, unit, edges))
    }
}

/// Whether a node decides no path, binds no name, and is no call that the language's data gives a part in either.
fn is_plain(node: Node<'_>) -> bool {
    use Kind::{
        Binary, Bool, Call, Index, List, Member, Missing, Name, Null, Number, Pair, Record, String, Template, Unary,
    };
    match node.kind() {
        Call => matches!(call::meaning(node), None | Some(Meaning::Logs)),
        Name | Member | Index | Pair | List | Record | Unary | Binary => true,
        String | Number | Bool | Null | Template | Missing => true,
        _ => false,
    }
}
