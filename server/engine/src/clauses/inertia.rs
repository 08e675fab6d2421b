//! Early cut-off: tells that some statements make no difference to a contract, without evaluating their callers.

use uphold_contract::Clause;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::calls::{Edge, EdgeKind};
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::is_receiver;
use uphold_semantic::values::Value;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Meaning, Node};

use super::analysis::{Analysis, Condition};
use super::context::{Guesses, Interest, Route, Sought};
use super::evaluator::Evaluator;
use super::footprint::Footprint;

impl<'a> Evaluator<'a> {
    /// Whether no result of the contract depends on whether some statements of a unit are there.
    ///
    /// They must hold no match and lead to none, and have no effect on the rest of the unit that a clause could notice.
    pub fn is_blind_to(&self, unit: NodePtr, statements: &[NodePtr]) -> bool {
        let view = &self.program.view();
        let statements: Vec<NodeRef<'a>> = statements.iter().map(|&statement| view.code(statement)).collect();
        if statements.is_empty() {
            return true;
        }
        let nodes = || statements.iter().flat_map(|statement| statement.descendants().map(|node| statement.at(node)));
        let Some(footprint) = Footprint::of(view, &statements) else { return false };
        let (unit, matchers) = (view.code(unit), self.all_patterns());
        let binds_arguments = self.preserves() || self.analyses.iter().any(Analysis::binds_arguments);
        let holds_a_match = |matcher: &&Matcher| nodes().any(|code| matcher.may_match(view, code, binds_arguments));
        let is_opaque = |code: NodeRef<'a>| code.is(Kind::Call) && view.is_opaque(code);
        if matchers.iter().any(holds_a_match) || nodes().any(is_opaque) {
            return false;
        }
        let mut edges: Vec<Edge> = statements.iter().flat_map(|statement| view.edges_within(*statement)).collect();
        if footprint.jumps
            || !footprint.stored.is_empty()
            || nodes().any(|code| self.passes_a_value(view, code, &edges))
        {
            let words = Vec::from_iter(matchers.iter().flat_map(|matcher| matcher.names_in(view, unit.language())));
            let spells_a_pattern =
                nodes().filter_map(|code| ast::last_name(code.node)).any(|name| words.contains(&name));
            if spells_a_pattern || !self.ignores_data(view, unit) || !footprint.is_only_data(view, &statements) {
                return false;
            }
            let is_theirs = |edge: &&Edge| statements.iter().any(|it| it.contains(unit.at_id(edge.at).node));
            let may_be_callback = |name: NodeRef<'a>| {
                let is_run =
                    call::taking(name.node).or(call::of_callee(name.node)).or(call::chained(name.node)).is_some();
                name.is(Kind::Name) && is_run && view.values(name).iter().any(|it| matches!(it, Value::Parameter(_)))
            };
            if nodes().any(may_be_callback) {
                edges.extend(view.edges_through_parameters(unit.ptr()).iter().filter(is_theirs));
            }
        }
        edges.extend(statements.iter().flat_map(|statement| view.guessed_reads_in(*statement)));
        let kind = if binds_arguments { Sought::Either } else { Sought::Sure };
        !self.may_lead_to_a_match(view, Interest { matchers: &matchers, kind }, unit, &edges)
    }

    /// Whether the contract only asks which calls can run where, and types that are written down answer that in a unit.
    fn ignores_data(&self, view: &View<'a>, unit: NodeRef<'a>) -> bool {
        let asks_only_that = |analysis: &Analysis<'_>| match analysis {
            Analysis::Reach { condition, .. } => !matches!(condition, Condition::Unless(_)),
            Analysis::Paths(_) | Analysis::Flow(_) => false,
            _ => true,
        };
        let takes_any_arguments = |pattern: Node<'_>| {
            pattern.is(Kind::Call) && call::arguments(pattern).all(|it| Hole::of(it) == Some(Hole::Ellipsis))
        };
        let is_typed = unit.is(Kind::Function)
            && function::parameters(unit.node)
                .all(|it| ast::Param::of(it).declared_type().is_some() || Some(it) == function::receiver(unit.node));
        !self.preserves()
            && self.analyses.iter().all(asks_only_that)
            && is_typed
            && self.all_patterns().iter().all(|matcher| matcher.roots(view, unit.language()).all(takes_any_arguments))
    }

    /// Whether one more call in a unit, or one less, can matter as a way to leave it. Under a caller's `try`, any call may
    /// throw before the unit has done its part.
    pub fn minds_exits_of(&self, unit: NodePtr) -> bool {
        let (view, nothing) = (&self.program.view(), Guesses::new());
        let interest = Interest { matchers: &self.all_patterns(), kind: Sought::Either };
        self.follows_paths()
            && !view.code(unit).language().data().error_values
            && self.context(view, &nothing).by(Route::Sure).reaches(interest, unit)
    }

    fn all_patterns(&self) -> Vec<&Matcher> {
        let all = self
            .analyses
            .iter()
            .flat_map(Analysis::patterns)
            .chain(&self.other_patterns)
            .chain(self.scope.selecting_patterns());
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
