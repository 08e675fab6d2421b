//! What a call passes to a helper, and what the helper's changes to that mean for the caller.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::operations::{Operation, operation, values_data};
use uphold_semantic::variables::is_dereferenced;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Modifiers, Node};

use super::Tracer;
use super::generators::inbox;
use super::invocation::Invocation;
use super::places::local_variable;
use super::store::{Holder, Passed, Place, Store};
use super::taint::{ITEM, Taint};

impl<'a> Tracer<'_, 'a> {
    /// What a helper's parameters, its receiver and the shared state hold when it is entered.
    pub(super) fn start_of(&self, invocation: &Invocation<'a>, store: &Store) -> Store {
        let Invocation { at, function: helper, bound, .. } = invocation;
        let is_closure = invocation.is_of_a_closure();
        let mut start = self.visible_to(*helper, *at, store);
        let all_parameters = function::receiver(helper.node).into_iter().chain(function::parameters(helper.node));
        for parameter in all_parameters {
            let arguments = bound.iter().filter(|(_, each)| *each == parameter).map(|(argument, _)| *argument);
            let taint = Taint::one_of(arguments.map(|argument| {
                let filled = bound.iter().filter(|(each, _)| *each == argument).position(|(_, it)| *it == parameter);
                let position = filled.filter(|_| invocation.is_spread(argument));
                received(self.value(at.at(argument), store), argument, parameter, position)
            }));
            let target = ast::Param::of(helper.at(parameter)).target();
            if parameter.has(Flags::FIELD) {
                start.add(Place::from(Holder::Receiver).field(target.text()), taint.clone());
            }
            if !taint.is_empty() || target.is(Kind::Record) || (is_closure && !parameter.has(Flags::RECEIVER)) {
                self.assign(target, taint, &mut start);
            }
        }
        if !is_closure {
            start.add(Holder::Receiver.into(), self.receiver_of(invocation, store));
        }
        if let Some((inbox, sent)) = inbox(*helper).zip(invocation.sent) {
            start.set(inbox, self.value(sent, store));
        }
        // Without taint they would only make one summary for each caller.
        if !bound.is_empty() && (!start.is_empty() || self.reaches_a_source(*helper)) {
            self.pass_functions_and_constants(invocation, store, &mut start);
        }
        start
    }

    fn receiver_of(&self, invocation: &Invocation<'a>, store: &Store) -> Taint {
        let (at, helper) = (invocation.at, invocation.function);
        // A record's constructor need not repeat the fields as its parameters.
        let takes_the_fields = helper.has(Flags::CONSTRUCTS) && invocation.bound.is_empty() && at.is(Kind::Call);
        match invocation.receiver {
            Some(object) => self.value(object, store),
            None if invocation.is_on_this() => store.get(&Holder::Receiver),
            None if takes_the_fields => self.generated_constructor(at, store).unwrap_or_default(),
            None => Taint::default(),
        }
    }

    fn pass_functions_and_constants(&self, invocation: &Invocation<'a>, store: &Store, start: &mut Store) {
        let Invocation { at, function: helper, bound, .. } = invocation;
        for &(argument, parameter) in bound {
            let name = ast::Param::of(helper.at(parameter)).target();
            if !is_only_mutated(name) || invocation.is_spread(argument) {
                continue;
            }
            let value = at.at(call::value_of(argument));
            for function in self.functions_in(value, store).into_iter().filter(|_| !parameter.has(Flags::REST)) {
                start.pass(name.ptr(), Passed::Function(function.ptr()));
                start.absorb(&self.shared_with(function, store));
                if !function::is_unit(function.node) {
                    self.share_captured(function, *at, store, start);
                }
            }
            let uses = self.view.memo(("uses of a parameter", name.ptr()), || Uses::of(self.view.code(name.ptr())));
            let mut arguments = bound.iter().filter(|(_, each)| *each == parameter);
            if uses.is_tested && arguments.all(|(each, _)| self.is_constant(at.at(call::value_of(*each)), store)) {
                start.pass(name.ptr(), Passed::Constant);
            }
            let key = (uses.is_a_key && !parameter.has(Flags::REST)).then(|| self.key(value));
            key.into_iter().filter(|key| key != ITEM).for_each(|key| start.pass(name.ptr(), Passed::Key(key)));
        }
    }

    /// Sends the variables of a closure along with it.
    fn share_captured(&self, closure: NodeRef<'a>, at: NodeRef<'a>, store: &Store, start: &mut Store) {
        let used: Vec<Holder> = closure.descendants().filter_map(|name| local_variable(closure.at(name))).collect();
        let is_used = |variable: NodePtr| {
            let is_own = variable.file == closure.file && closure.contains(closure.at_id(variable.node).node);
            !is_own && used.contains(&Holder::Variable(variable))
        };
        store.share_with(start, is_used);
        start.set(receiver_of_unit(closure), receiver_in(closure, at, store));
    }

    /// What a function sees of the store of the code that runs it, before it is given anything.
    pub(super) fn visible_to(&self, function: NodeRef<'a>, at: NodeRef<'a>, store: &Store) -> Store {
        if function::is_unit(function.node) {
            return self.shared_with(function, store);
        }
        let mut visible = store.captured();
        visible.set(Holder::Receiver, receiver_in(function, at, store));
        visible
    }

    /// The part of a function's last store that the code which ran it sees too.
    pub(super) fn visible_from(&self, function: NodeRef<'a>, at: NodeRef<'a>, end: &Store) -> Store {
        let is_closure = !function::is_unit(function.node);
        let mut visible = end.only(|holder| match holder {
            Holder::Variable(declaration) => !function.contains(self.view.code(*declaration).node),
            Holder::Receiver => is_closure,
            Holder::Temporary(_) | Holder::Thrown => false,
            Holder::Global(..) | Holder::Request(..) => true,
        });
        if is_closure && function.unit() != at.unit() {
            let object = visible.take(&Holder::Receiver);
            visible.set(receiver_of_unit(function), object);
        }
        let own = visible.take(&receiver_of_unit(at));
        visible.add(Holder::Receiver.into(), own);
        visible
    }

    /// Carries what a helper did to its arguments, its receiver and the shared state over to the caller.
    pub(super) fn take_effects(&self, invocation: &Invocation<'a>, start: &Store, end: &Store, store: &mut Store) {
        let Invocation { at, function: helper, bound, .. } = invocation;
        for (holder, _) in self.visible_from(*helper, *at, start).iter() {
            store.take(holder);
        }
        store.absorb(&self.visible_from(*helper, *at, end));
        for &(argument, parameter) in bound {
            let name = ast::Param::of(helper.at(parameter)).target();
            let declared = ast::Param::of(parameter).declared_type();
            let is_output = declared.into_iter().chain([parameter]).any(|it| it.has_modifier(Modifiers::MUTABLE));
            if (is_output || is_only_mutated(name)) && !parameter.has(Flags::REST) && !invocation.is_spread(argument) {
                let holder =
                    if parameter.has(Flags::RECEIVER) { Holder::Receiver } else { Holder::Variable(name.ptr()) };
                let object = at.at(call::value_of(argument));
                self.update(
                    object,
                    [start.get(&holder), end.get(&holder)],
                    is_a_changed_copy(helper.at(parameter)),
                    store,
                );
            }
        }
        let [before, after] = [start, end].map(|each| each.get(&Holder::Receiver));
        match invocation.receiver {
            _ if invocation.is_of_a_closure() => {}
            Some(object) => {
                let is_copy = function::receiver(helper.node).is_some_and(|it| is_a_changed_copy(helper.at(it)));
                self.update(object, [before, after], is_copy, store)
            }
            None if invocation.is_on_this() && before != after => store.write(&Holder::Receiver.into(), after),
            None => {}
        }
    }

    /// Gives an object what a helper left in it. A field that is cleared in a copy stays as it was.
    fn update(&self, object: NodeRef<'a>, [before, after]: [Taint; 2], is_copy: bool, store: &mut Store) {
        let only_adds = is_copy && before.is_record();
        if before == after {
            return;
        }
        if after.is_empty() && !only_adds {
            self.clean(object, store);
        } else if let Some(place) = self.place(object) {
            store.write(&if only_adds { place.inexact() } else { place }, after);
        }
    }
}

/// The uses of a parameter for which it matters whether its argument is a constant.
#[derive(Default)]
struct Uses {
    is_tested: bool,
    is_a_key: bool,
}

impl Uses {
    fn of(parameter: NodeRef<'_>) -> Uses {
        use Operation::{All, Any, Contains, Equals, Finds, LooksUp, NotAny, Removes, Repacks, Stores};
        let mut uses = Uses::default();
        for name in parameter.outline.uses(parameter.node) {
            let Some(parent) = name.parent() else { continue };
            let known = call::chained(name).or_else(|| call::taking(name)).and_then(operation);
            uses.is_tested |= parent.is(Kind::Loop)
                || (parent.is(Kind::Binary) && matches!(parent.text(), "in" | "=="))
                || ast::Index::cast(parent).is_some_and(|it| it.object() == name)
                || matches!(known, Some((Contains | Equals | Finds | All | Any | NotAny | Repacks, _)));
            uses.is_a_key |= ast::Index::cast(parent).is_some_and(|it| it.index() == name)
                || matches!(known, Some((LooksUp | Stores | Removes, operands)) if operands.get(1) == Some(&name));
        }
        uses
    }
}

/// Where the receiver of the method around some code is kept while another function runs.
fn receiver_of_unit(code: NodeRef<'_>) -> Holder {
    Holder::Variable(code.unit().ptr())
}

/// What `this` is to a closure that is run at some place.
fn receiver_in(closure: NodeRef<'_>, at: NodeRef<'_>, store: &Store) -> Taint {
    store.get(&if closure.unit().ptr() == at.unit().ptr() { Holder::Receiver } else { receiver_of_unit(closure) })
}

/// What a parameter gets from an argument. For a spread, `position` counts the parameters that it has filled before.
fn received(taint: Taint, argument: Node<'_>, parameter: Node<'_>, position: Option<usize>) -> Taint {
    match (position, parameter.has(Flags::REST)) {
        (Some(_), true) => taint.reordered(),
        (Some(position), false) => {
            let name = ast::Param::of(parameter).target().text();
            Taint::one_of([taint.field(name), taint.field(&position.to_string())])
        }
        (None, false) => taint,
        (None, true) => Taint::default().with(ast::Pair::cast(argument).map_or(ITEM, |it| it.key().text()), taint),
    }
}

/// Whether a parameter keeps the object that it was given, so that the caller sees what becomes of that.
pub fn is_only_mutated(name: NodeRef<'_>) -> bool {
    let variable = name.variable();
    variable.is_some_and(|variable| name.outline.writes(variable).filter(|it| !is_dereferenced(*it)).count() == 1)
}

/// What a function learns of a copy by testing it is true of the original too, unless it also changes the copy.
fn is_a_changed_copy(parameter: NodeRef<'_>) -> bool {
    let only_reads_a_field = |name: Node<'_>| {
        let place = name.ancestors().take_while(|it| it.is(Kind::Member)).last();
        place.is_some_and(|place| {
            let is_written =
                ast::assignment(ast::statement_of(place)).is_some_and(|(target, _)| target.contains(place));
            !is_written && call::of_callee(place).is_none() && !place.has_modifier(Modifiers::REFERENCE)
        })
    };
    is_a_copy(parameter.node)
        && !parameter.outline.uses(ast::Param::of(parameter.node).target()).all(only_reads_a_field)
}

fn is_a_copy(parameter: Node<'_>) -> bool {
    let marks = &values_data(parameter).reference_marks;
    let is_a_value = |declared: Node<'_>| !marks.iter().any(|mark| declared.text().starts_with(mark.as_str()));
    !marks.is_empty() && ast::Param::of(parameter).declared_type().is_some_and(is_a_value)
}
