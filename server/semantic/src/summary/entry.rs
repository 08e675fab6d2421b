//! Where a run starts and ends: the function's parameters, its decorators, and its results.

use smol_str::{SmolStr, format_smolstr};
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::run::{Leaving, Runner, Slot, State};
use super::{Focus, StoredSummary, TooComplex};
use crate::View;
use crate::behaviour::errors::errors_are_nullable;
use crate::names::Callee;
use crate::symbolic::{Formula, Head, Relation, TermId};

pub(super) fn summarise<'a>(
    view: &View<'a>,
    function: NodeRef<'a>,
    focus: &Focus,
) -> Result<StoredSummary, TooComplex> {
    let (mut runner, mut state) = (Runner::new(view, function, focus), State::default());
    let decorated = runner.decorate(function, &mut state);
    let arguments = runner.bind_parameters(function, &mut state);
    if decorated != function {
        let receiver = function::receiver(function.node).map(|_| runner.space.term(Head::Receiver, "", []));
        runner.bind_in_order(decorated, &Vec::from_iter(receiver.into_iter().chain(arguments)), &mut state);
    }
    runner.run_outermost(decorated, state);
    runner.run_other_closures();
    runner.note_declarations();
    let Runner { mut space, summary, source_map, .. } = runner;
    space.formulas.shrink();
    if space.formulas.is_spent() { Err(TooComplex) } else { Ok(StoredSummary { space, summary, source_map }) }
}

impl<'a> Runner<'_, 'a> {
    fn run_outermost(&mut self, function: NodeRef<'a>, start: State) {
        for state in self.run(function, None, start) {
            let Some(&result) = state.slots.get(&Slot::Outcome).filter(|_| state.leaving == Leaving::Returned) else {
                self.summary.fails = self.space.formulas.or(self.summary.fails, state.path);
                continue;
            };
            // A decorator or a factory of middleware does its work in the function that it returns.
            let inner = self.closure(result).filter(|inner| function.contains(inner.node) && *inner != function);
            match inner.filter(|inner| !self.leaves_out(*inner)) {
                Some(inner) => {
                    let mut start = State { leaving: Leaving::No, ..state };
                    self.bind_parameters(inner, &mut start);
                    self.run_outermost(inner, start);
                }
                None => self.conclude(function, state.path, result),
            }
        }
    }

    fn conclude(&mut self, function: NodeRef<'a>, path: Formula, result: TermId) {
        let space = &mut self.space;
        let (is_error, answer) = match (function.has(Flags::FALLIBLE), errors_are_nullable(function)) {
            (true, true) => {
                let (status, null) = (space.status(result), space.null());
                let is_null = space.equal(status, null);
                let has_several = ast::Function::of(function).result_type().is_some_and(|it| it.text().contains(','));
                let answer = if has_several { space.element(result, 0) } else { space.boolean(Formula::TRUE) };
                (space.formulas.not(is_null), answer)
            }
            (true, false) => (space.absent(result), space.payload(result)),
            (false, true) => (Formula::FALSE, space.status(result)),
            (false, false) => (Formula::FALSE, result),
        };
        let is_yes = space.test(answer, &mut |space, answer| {
            let is_unit = space.is(answer, Kind::List) && function.has(Flags::FALLIBLE);
            if is_unit { Formula::TRUE } else { space.truth(answer) }
        });
        let is_boolean = space.test(answer, &mut |space, it| matches!(space[it].head, Head::Boolean(_)).into());
        let (formulas, summary) = (&mut space.formulas, &mut self.summary);
        let (fails, succeeds) = (formulas.and(path, is_error), formulas.without(path, is_error));
        let says_yes = formulas.and(succeeds, is_yes);
        summary.fails = formulas.or(summary.fails, fails);
        summary.succeeds = formulas.or(summary.succeeds, succeeds);
        summary.says_yes = formulas.or(summary.says_yes, says_yes);
        summary.has_boolean_result |= is_boolean.is_possible();
    }

    /// Makes a symbol of each parameter, and gives their values.
    fn bind_parameters(&mut self, function: NodeRef<'a>, state: &mut State) -> Vec<TermId> {
        let mut values = Vec::new();
        for parameter in function::parameters(function.node).map(|each| ast::Param::of(function.at(each))) {
            let (target, position) = (parameter.target(), self.summary.parameters.len());
            let name: SmolStr =
                if target.is(Kind::Name) { target.text().into() } else { format_smolstr!("argument{position}") };
            let mut value = self.space.term(Head::Parameter, &name, []);
            let is_plain = |default: &NodeRef<'a>| match default.kind() {
                Kind::String | Kind::Member => !self.is_verbatim(),
                kind => matches!(kind, Kind::Bool | Kind::Number),
            };
            if let Some(default) = parameter.default().filter(is_plain) {
                let (is_left_out, default) = (self.space.holds(Relation::LeftOut, [value]), self.value(default, state));
                value = self.space.choice(is_left_out, default, value);
            }
            self.summary.parameters.push(name);
            self.bind(target, value, state);
            values.push(value);
        }
        values
    }

    fn bind_in_order(&mut self, function: NodeRef<'a>, arguments: &[TermId], state: &mut State) {
        let parameters = ast::Function::of(function).parameters().map(ast::Param::of);
        for (position, parameter) in parameters.enumerate() {
            let rest = arguments.get(position..).unwrap_or_default();
            let value = match rest.first() {
                _ if parameter.has(Flags::REST) => self.space.list(rest),
                first => first.copied().unwrap_or_else(|| self.space.null()),
            };
            self.bind(parameter.target(), value, state);
        }
    }

    /// What callers get in the place of a function, once the repository's own decorators have wrapped it.
    fn decorate(&mut self, function: NodeRef<'a>, state: &mut State) -> NodeRef<'a> {
        let wrappers = if function.is(Kind::Function) { function::wrappers(function.node) } else { Vec::new() };
        wrappers
            .into_iter()
            .rfold(function, |inner, wrapper| self.wrap(inner, function.at(wrapper), state).unwrap_or(inner))
    }

    fn wrap(&mut self, inner: NodeRef<'a>, decorator: NodeRef<'a>, state: &mut State) -> Option<NodeRef<'a>> {
        let factory = ast::Call::cast(decorator);
        let named = Some(factory.map_or(decorator, ast::Call::callee)).filter(|it| self.may_follow(it.node))?;
        let Callee::Function(mut outer) = self.view.callable(named) else { return None };
        if let Some(factory) = factory {
            let given = call::arguments(factory.node).map(|it| self.value(factory.at(call::value_of(it)), state));
            let given = Vec::from_iter(given);
            outer = self.closure_from(outer, &given, state)?;
        }
        let wrapped = self.closure_term(inner);
        self.closure_from(outer, &[wrapped], state)
    }

    /// The function that another returns. The variables that it captures stay in `state`, and nothing else does.
    fn closure_from(&mut self, maker: NodeRef<'a>, arguments: &[TermId], state: &mut State) -> Option<NodeRef<'a>> {
        let mut start = state.clone();
        self.bind_in_order(maker, arguments, &mut start);
        let end = self.run(maker, None, start).into_iter().find(|end| end.leaving == Leaving::Returned);
        self.forget_effects();
        let mut slots = end?.slots;
        let made = self.closure(slots.remove(&Slot::Outcome)?)?;
        state.slots = slots;
        Some(made)
    }
}
