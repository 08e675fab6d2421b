//! Functions that do no work.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::literals::{is_listed, is_literal, is_named_constant, scalars, unwrapped};
use super::{Exit, MAX_HELPERS, errors};
use crate::View;
use crate::cfg::{Cfg, Step};

/// How a function ends that does no work: all that can run of it is logging, calls of other stubs, and this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stub<'a> {
    /// With one fixed value, or with none.
    Returns(Option<NodeRef<'a>>),
    /// With this value, which holds a parameter as it arrived.
    PassesOn(NodeRef<'a>),
    Fails,
    /// It fails for some inputs, and has this fixed value, or none, for the others.
    Validates(Option<NodeRef<'a>>),
}

/// Tells which other calls do nothing, as far as the one who asks is concerned.
type Inert<'i, 'a> = &'i dyn Fn(NodeRef<'a>) -> bool;

struct Judge<'j, 'a> {
    view: &'j View<'a>,
    is_also_inert: Inert<'j, 'a>,
    depth: usize,
}

impl<'a> View<'a> {
    /// `None` for a function that does work, and for a declaration with no body.
    pub fn stub(&self, function: NodeRef<'a>, is_also_inert: Inert<'_, 'a>) -> Option<Stub<'a>> {
        Judge { view: self, is_also_inert, depth: 0 }.stub(function)
    }

    /// Whether a function is a stub that always returns, and with one fixed value or none.
    pub fn is_stub(&self, function: NodeRef<'a>) -> bool {
        // What its calls do is the dear question, and mostly the rest of it already has the answer.
        let lenient = Judge { view: self, is_also_inert: &|_| true, depth: 0 };
        graph_of(function)
            .is_some_and(|graph| !lenient.has_work(function, &graph) && !lenient.computes(function, &graph))
            && matches!(self.stub(function, &|_| false), Some(Stub::Returns(_)))
    }

    /// Whether a statement or an expression does something that no stub would.
    pub fn does_work(&self, code: NodeRef<'a>, is_also_inert: Inert<'_, 'a>) -> bool {
        let judge = Judge { view: self, is_also_inert, depth: 0 };
        Cfg::of_statement(code.node).is_none_or(|graph| judge.has_work(code, &graph))
    }

    /// The constant that a function returns whatever it is given and whatever else it does, if it never fails.
    pub fn fixed_result(&self, function: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let judge = Judge { view: self, is_also_inert: &|_| false, depth: 0 };
        if let Stub::Returns(result) = judge.ending(function, &graph_of(function)?)? { result } else { None }
    }
}

impl<'a> Judge<'_, 'a> {
    fn stub(&self, function: NodeRef<'a>) -> Option<Stub<'a>> {
        let graph = graph_of(function).filter(|graph| !self.has_work(function, graph))?;
        self.ending(function, &graph)
    }

    /// How a function would end as a stub, whatever work it does before.
    fn ending(&self, function: NodeRef<'a>, graph: &Cfg) -> Option<Stub<'a>> {
        let exits = self.view.exits(function);
        if exits.iter().all(|exit| exit.is_failure()) {
            return (!exits.is_empty()).then_some(Stub::Fails);
        }
        let mut results = results(function, graph)
            .filter(|result| !(exits.contains(&Exit::ReturnsError) && result.is_some_and(is_error)));
        let first = results.next().flatten();
        if !results.all(|other| other.map(|it| it.fingerprint()) == first.map(|it| it.fingerprint())) {
            return None;
        }
        match first {
            Some(value) if !self.is_at_hand(value, false) => (self.is_at_hand(value, true)
                && !exits.iter().any(|it| it.is_failure()))
            .then_some(Stub::PassesOn(value)),
            _ if exits.iter().any(|exit| exit.is_failure()) => Some(Stub::Validates(first)),
            _ => Some(Stub::Returns(first)),
        }
    }

    /// Whether a function has a result that is neither an error nor fixed.
    fn computes(&self, function: NodeRef<'a>, graph: &Cfg) -> bool {
        results(function, graph).flatten().any(|value| !is_error(value) && !self.is_at_hand(value, false))
    }

    /// Whether a value is fixed, or if it `may_be_given`, is made of such and of parameters.
    fn is_at_hand(&self, value: NodeRef<'a>, may_be_given: bool) -> bool {
        let value = value.at(unwrapped(value.node));
        let is_part_at_hand = |part: Node<'a>| self.is_at_hand(value.at(part), may_be_given);
        let variable = value.variable();
        match (value.kind(), variable.filter(|variable| variable.is_local())) {
            (_, Some(variable)) if value.outline.writes(variable).count() > 1 => false,
            (_, Some(variable)) => match variable.declaration.parent().and_then(assignment) {
                _ if variable.parameter().is_some() => may_be_given,
                Some((_, first)) => !first.contains(value.node) && first.id() < value.id() && is_part_at_hand(first),
                None => false,
            },
            (Kind::List, _) => value.children().all(is_part_at_hand),
            (Kind::Call, _) => self.is_inert(value) && call::arguments(value.node).all(is_part_at_hand),
            _ => {
                let is_placeholder = is_listed(&value.language().idioms().errors.unimplemented, value.node);
                value.is(Kind::Missing) || is_literal(value.node) || is_named_constant(value.node) || is_placeholder
            }
        }
    }

    fn has_work(&self, code: NodeRef<'a>, graph: &Cfg) -> bool {
        live_steps(code, graph).into_iter().any(|step| matches!(step, Step::Eval(id) if self.is_work(code.at_id(id))))
    }

    fn is_work(&self, code: NodeRef<'a>) -> bool {
        let is_local = |target: Node<'a>| {
            target.is(Kind::Name)
                && (target.text() == "_" || code.outline.variable(target).is_some_and(|variable| variable.is_local()))
        };
        match (assignment(code.node), ast::Yield::cast(code)) {
            (Some((target, _)), _) => !target.descendants().all(|part| part.is(Kind::List) || is_local(part)),
            (_, Some(yielded)) => {
                yielded.value().is_none_or(|it| !is_literal(it.node) || scalars(it.node).next().is_some())
            }
            _ => code.is(Kind::Call) && !self.is_inert(code),
        }
    }

    fn is_inert(&self, call: NodeRef<'a>) -> bool {
        use Meaning::{Absent, Asserts, Copies, Error, Logs, Present, Success};
        if matches!(call::meaning(call.node), Some(Logs | Success | Present | Absent | Copies | Error | Asserts))
            || (self.is_also_inert)(call)
            || self.view.is_fatal(call)
            || self.makes_a_failure(call)
        {
            return true;
        }
        let makes_a_value = is_literal(call.node) && !ast::is_statement(call.node);
        let targets = if self.depth < MAX_HELPERS { self.view.bodies(call) } else { Vec::new() };
        let deeper = Judge { depth: self.depth + 1, ..*self };
        let is_stub = |target: &NodeRef<'a>| match target.has(Flags::CONSTRUCTS) {
            true => makes_a_value && !self.view.exits(*target).iter().any(|exit| exit.is_failure()),
            false => matches!(deeper.stub(*target), Some(Stub::Returns(_) | Stub::Fails)),
        };
        if targets.is_empty() { makes_a_value } else { targets.iter().all(is_stub) }
    }

    /// Whether a call makes the exception or the error that a function fails with, or its message.
    fn makes_a_failure(&self, call: NodeRef<'a>) -> bool {
        let is_failure = |holder: Node<'a>| {
            let is_call_of = |meaning| holder.is(Kind::Call) && call::meaning(holder) == Some(meaning);
            holder.is(Kind::Throw) || is_call_of(Meaning::Error) || is_call_of(Meaning::Fails)
        };
        let is_message = is_listed(&call.language().idioms().values.recasts, call.node);
        let mut holders = call.ancestors().take_while(|each| !each.is(Kind::Block));
        if is_message { holders.any(is_failure) } else { holders.next().is_some_and(is_failure) }
    }
}

fn results<'a>(function: NodeRef<'a>, graph: &Cfg) -> impl Iterator<Item = Option<NodeRef<'a>>> + use<'a> {
    live_steps(function, graph).into_iter().filter_map(move |step| match step {
        Step::Return { value, .. } => Some(value.map(|id| function.at(peel(function.at_id(id).node)))),
        _ => None,
    })
}

fn is_error(value: NodeRef<'_>) -> bool {
    errors::is_surely_an_error(errors::error_part(value))
}

/// The steps that can run, given that only a call or a `throw` leads to a handler.
fn live_steps(code: NodeRef<'_>, graph: &Cfg) -> Vec<Step> {
    let (mut is_live, mut steps) = (vec![false; graph.blocks.len()], Vec::new());
    is_live[0] = true;
    for (id, block) in graph.blocks.iter().enumerate() {
        if is_live[id] {
            let has_call =
                block.steps.iter().any(|step| matches!(*step, Step::Eval(id) if code.at_id(id).is(Kind::Call)));
            block.end.successors().chain(has_call.then_some(block.on_throw)).for_each(|next| is_live[next] = true);
            steps.extend(&block.steps);
        }
    }
    steps
}

fn graph_of(function: NodeRef<'_>) -> Option<Cfg> {
    function::body(function.node).and_then(|_| Cfg::of(function.node))
}
