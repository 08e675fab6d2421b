//! Closures, and functions that are handed to other code.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::libraries::{Effect, Timing};
use uphold_semantic::names::Definition;
use uphold_semantic::operations::{Operation, operation, values_data};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::arguments::is_only_mutated;
use super::calls::called_value;
use super::loops::is_a_position;
use super::places::local_variable;
use super::sanitizers::{is_joined, visits};
use super::solve::Frame;
use super::store::{Holder, Store};
use super::summaries::Summary;
use super::taint::{FAILURE, ITEM, KEY, OUTPUT, Taint};
use super::{Purpose, Tracer};
use crate::clauses::breach::Doubt;

impl<'a> Tracer<'_, 'a> {
    /// A function literal that no call takes may run at once, with the variables around it.
    pub(super) fn closure(&mut self, closure: NodeRef<'a>, frame: &mut Frame<'a>) {
        let gets_its_text_from_callers = self.rule.on_every_path()
            && function::name(closure.node).is_some()
            && function::parameters(closure.node).next().is_some()
            && self.edges.iter().any(|edge| edge.target() == Some(closure.ptr()));
        if !gets_its_text_from_callers {
            let summary = self.callback(closure, closure, &[], frame);
            let value = summary.map(|it| it.result.clone().with(OUTPUT, left_in_parameters(closure, &it)));
            frame.store.set(Holder::Temporary(closure.id()), value.unwrap_or_default());
        }
    }

    /// What the function that a call calls holds as a value: its result, or what it was made with.
    pub(super) fn callee_value(&self, call: NodeRef<'a>, store: &Store) -> Taint {
        let callee = call.at(call::callee(call.node));
        let is_a_value = callee.is(Kind::Call) || local_variable(callee).is_some();
        if is_a_value { self.value(callee, store).with(OUTPUT, Taint::default()) } else { Taint::default() }
    }

    /// A closure from elsewhere may change its arguments, as an option does to what it configures.
    pub(super) fn fill_arguments(&self, call: NodeRef<'a>, store: &mut Store) {
        let callee = called_value(call);
        let holder = if callee.is(Kind::Call) { Some(Holder::Temporary(callee.id())) } else { local_variable(callee) };
        let outputs = holder.filter(|_| !store.is_empty()).map(|it| store.get(&it).slot(OUTPUT)).unwrap_or_default();
        for (position, argument) in ast::Call::of(call).arguments().enumerate().filter(|_| !outputs.is_empty()) {
            let output = outputs.field(&position.to_string());
            if let Some(place) = self.place(argument).filter(|_| !output.is_empty()) {
                store.add(place, output);
            }
        }
    }

    /// Runs the functions among a call's arguments, and gives them what the call's other operands hold.
    pub(super) fn run_callbacks(
        &mut self,
        call: NodeRef<'a>,
        helpers: &[NodePtr],
        may_go_outside: bool,
        frame: &mut Frame<'a>,
    ) {
        for argument in call::arguments(call.node) {
            let value = call.at(call::value_of(argument));
            let functions = self.functions_in(value, &frame.store);
            let effect = (may_go_outside && !functions.is_empty()).then(|| self.effect(call)).flatten();
            let is_only_bound = matches!(call::known(call.node), Some((Meaning::Binds, it)) if it == value.node);
            if functions.is_empty() || is_only_bound || effect == Some(Effect::Callback(Timing::Never)) {
                continue;
            }
            if let Some(Effect::Keep { argument }) = effect {
                self.keep(call, argument, &mut frame.store);
            }
            // A helper that calls it shows what it is given.
            let is_followed =
                !may_go_outside && helpers.iter().all(|it| only_calls(call.node, argument, self.view.code(*it)));
            let mut result = Taint::default();
            for function in functions {
                let given = match effect {
                    Some(Effect::Listen { key }) => vec![self.emitted(call, key, &frame.store)],
                    _ if is_followed || self.hides_its_operands(call) => Vec::new(),
                    _ => self.given_to_callback(call, function, &frame.store),
                };
                if self.is_only_registered(call, function, &given) {
                    continue;
                }
                result.add(&self.run_callback(call, value, function, &given, frame));
                if matches!(effect, Some(Effect::Callback(Timing::Later))) && !function::is_unit(function.node) {
                    self.postpone(function, frame);
                }
            }
            frame.store.set(Holder::Temporary(value.id()), result);
        }
    }

    /// Whether a file's top level hands a function on as an entry point, which is examined by itself.
    fn is_only_registered(&self, call: NodeRef<'a>, function: NodeRef<'a>, given: &[Taint]) -> bool {
        let is_a_root =
            || !matches!(self.purpose, Purpose::FindSinks(_)) || self.context.scope.covers(self.view, function);
        function::enclosing(call.node).is_none()
            && function::is_unit(function.node)
            && !call.contains(function.node)
            && given.iter().all(Taint::is_empty)
            && call::meaning(call.node).is_none()
            && !self.rule.on_every_path()
            && is_a_root()
    }

    /// Runs one of a call's callbacks, and gives what that adds to the call's result.
    fn run_callback(
        &mut self,
        call: NodeRef<'a>,
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        given: &[Taint],
        frame: &mut Frame<'a>,
    ) -> Taint {
        let (operation, subject) =
            operation(call.node).and_then(|(it, all)| Some((it, call.at(*all.first()?)))).unzip();
        // A sanitizer's result is clean, and so is an item that it accepts.
        if self.rule.sanitizer.calls(self.view, function) {
            let visited = subject.filter(|_| visits(call.node) && self.throws_to_refuse(function));
            visited.into_iter().for_each(|list| self.assume_visited(list, &mut frame.store));
            return Taint::default();
        }
        let item = given.first().cloned().unwrap_or_default();
        let Some(summary) = self.callback(at, function, given, frame) else {
            return Taint::one_of([item, self.carried_by_function(function)]);
        };
        let changed = left_in_first_parameter(function, &summary).filter(|left| *left != item);
        match (operation.zip(subject), changed) {
            (Some((Operation::Filters, _)), _) => {
                let accepted = |parameter| summary.accepted.as_ref().map(|it| it.get(&parameter)).unwrap_or_default();
                return first_parameter(function).map_or(item, accepted);
            }
            (Some((_, list)), Some(left))
                if left.is_empty() && visits(call.node) && (!function.has(Flags::ASYNC) || is_joined(call.node)) =>
            {
                self.assume_visited(list, &mut frame.store)
            }
            (Some((Operation::Visits, list)), Some(left)) => self.add_to(list, ITEM, left, &mut frame.store),
            (Some((Operation::Lends, cell)), Some(left)) => {
                self.place(cell).into_iter().for_each(|place| frame.store.add(place, left.clone()))
            }
            _ => {}
        }
        summary.result.clone()
    }

    /// A closure that runs later, and a call that is spawned, see what is there when the function around them ends.
    pub(super) fn postpone(&self, code: NodeRef<'a>, frame: &mut Frame<'a>) {
        if !self.rule.on_every_path() && !frame.postponed.contains(&code) {
            frame.postponed.push(code);
        }
    }

    pub(super) fn run_postponed(&mut self, frame: &mut Frame<'a>) {
        for code in frame.postponed.clone() {
            let Some(spawned) = ast::Call::cast(code) else {
                _ = code.is(Kind::Function).then(|| self.callback(code, code, &[], frame));
                continue;
            };
            // Other arguments were copied when it started.
            let is_a_channel = |argument| self.value(argument, &frame.store).has_field(KEY);
            if spawned.arguments().any(is_a_channel) {
                self.call(code, frame);
                frame.has_failed = false;
            } else if spawned.callee().is(Kind::Function) {
                self.callback(spawned.callee(), spawned.callee(), &[], frame);
            }
        }
    }

    /// What a callback's parameters get. The last entry stands for all further ones.
    fn given_to_callback(&self, call: NodeRef<'a>, function: NodeRef<'a>, store: &Store) -> Vec<Taint> {
        let is_data =
            |operand: &NodeRef<'a>| self.functions_in(call.at(call::value_of(operand.node)), store).is_empty();
        let values = self.operand_nodes(call).filter(is_data).map(|operand| self.value(operand, store));
        let forwarded = Vec::from_iter(ast::Call::of(call).arguments().skip_while(is_data).skip(1));
        let is_plain = |argument: &NodeRef<'a>| !matches!(argument.kind(), Kind::Pair | Kind::Spread);
        let fills_each = forwarded.len() > 1 && forwarded.len() == function::parameters(function.node).count();
        if call::meaning(call.node) == Some(Meaning::Runs) && fills_each && forwarded.iter().all(is_plain) {
            return forwarded.into_iter().map(|argument| self.value(argument, store)).collect();
        }
        let operation = operation(call.node).map(|(operation, _)| operation);
        let values = match (operation, call::meaning(call.node)) {
            (Some(Operation::FailsWith), _) => return vec![Taint::one_of(values).slot(FAILURE)],
            (Some(Operation::Lends), _) | (_, Some(Meaning::Then | Meaning::Runs)) => {
                return vec![Taint::one_of(values).success()];
            }
            (_, Some(Meaning::Iterates | Meaning::Maps)) => Vec::from_iter(values),
            _ => return vec![Taint::computed_from(values)],
        };
        // An optional value is its own item.
        let item_of = |value: &Taint| if value.is_unread() && value.is_record() { value.clone() } else { value.item() };
        let item = Taint::one_of(values.iter().map(item_of));
        let names: Vec<Node<'a>> = function::parameters(function.node).map(|it| ast::Param::of(it).target()).collect();
        let ([all], [_, second, ..]) = (&values[..], &names[..]) else { return vec![item] };
        match operation {
            Some(Operation::Visits) if values_data(call.node).key_comes_first => vec![all.key(), item],
            Some(Operation::Visits) if !is_a_position(function.at(*second)) => vec![item, all.key(), all.clone()],
            Some(Operation::Visits | Operation::Maps | Operation::Filters) => vec![item, Taint::default(), all.clone()],
            _ => vec![item],
        }
    }

    pub(super) fn start_of_callback(
        &self,
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        given: &[Taint],
        store: &Store,
    ) -> Store {
        let is_closure = !function::is_unit(function.node);
        let mut start = self.visible_to(function, at, store);
        if let Some((object, _)) = ast::member(at.node).filter(|_| !is_closure) {
            // `User::getName` is called on what it is given.
            let is_unbound =
                !function.has(Flags::STATIC) && matches!(self.view.resolve(at.at(object)), Definition::Class(_));
            let receiver =
                if is_unbound { given.first().cloned().unwrap_or_default() } else { self.value(at.at(object), store) };
            start.set(Holder::Receiver, receiver);
        }
        for (index, parameter) in function::parameters(function.node).enumerate() {
            let taint = given.get(index).or(given.last()).cloned().unwrap_or_default();
            self.assign(ast::Param::of(function.at(parameter)).target(), taint, &mut start);
        }
        if is_closure {
            self.add_carried_by_parameters(function, &mut start);
        }
        start
    }

    /// Runs a function that other code may call. `None` when it was not followed.
    fn callback(
        &mut self,
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        given: &[Taint],
        frame: &mut Frame<'a>,
    ) -> Option<Arc<Summary>> {
        let start = self.start_of_callback(at, function, given, &frame.store);
        let may_give_the_text = !function::is_unit(function.node) && self.rule.on_every_path();
        if start.is_empty() && !may_give_the_text && !self.matters(function) {
            return None;
        }
        let (is_inline, is_given_taint) = (at == function, !start.is_empty());
        let summary =
            if is_inline { Some(self.summarize(function, start)) } else { self.summarize_callee(function, start) };
        let Some(summary) = summary else {
            self.give_up(at, function, Doubt::TooDeep, Taint::default(), frame);
            return None;
        };
        frame.summary.height = frame.summary.height.max(summary.height + usize::from(!is_inline));
        self.take_over_hits(at, function, is_given_taint, &summary.hits, frame);
        frame.thrown.add(&summary.thrown);
        // It may not run, so it only adds.
        if let Some(end) = summary.returned.as_ref().filter(|_| !self.rule.on_every_path()) {
            frame.store.absorb(&self.visible_from(function, at, end));
        }
        Some(summary)
    }
}

pub fn first_parameter(function: NodeRef<'_>) -> Option<Holder> {
    local_variable(ast::Param::of(function.at(function::parameters(function.node).next()?)).target())
}

/// What a function leaves in the object that it is given first.
fn left_in_first_parameter(function: NodeRef<'_>, summary: &Summary) -> Option<Taint> {
    left_in(function.at(function::parameters(function.node).next()?), summary)
}

fn left_in_parameters(function: NodeRef<'_>, summary: &Summary) -> Taint {
    Taint::tuple(function::parameters(function.node).map(|it| left_in(function.at(it), summary).unwrap_or_default()))
}

fn left_in(parameter: NodeRef<'_>, summary: &Summary) -> Option<Taint> {
    let name = ast::Param::of(parameter).target();
    Some(summary.returned.as_ref()?.get(&local_variable(name).filter(|_| is_only_mutated(name))?))
}

/// Whether a helper does nothing with an argument but to call it, test it or pass it on.
fn only_calls(call: Node<'_>, argument: Node<'_>, helper: NodeRef<'_>) -> bool {
    let bound = call::bind(call, helper.node).into_iter().find(|(each, _)| *each == argument);
    let parameter = bound.map(|(_, it)| it).filter(|it| !it.flags().intersects(Flags::REST | Flags::FIELD));
    let Some(name) = parameter.map(|it| ast::Param::of(helper.at(it)).target()) else { return false };
    let is_seen = |each: Node<'_>| {
        let is_tested = each.parent().is_some_and(|it| matches!(it.kind(), Kind::Not | Kind::Binary));
        is_tested || call::of_callee(each).or_else(|| call::chained(each)).or_else(|| call::taking(each)).is_some()
    };
    is_only_mutated(name) && helper.outline.uses(name.node).all(is_seen)
}
