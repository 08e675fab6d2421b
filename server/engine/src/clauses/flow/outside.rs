//! What code that is not the repository's does with values. Unless data says otherwise, its result is computed from
//! all of its operands.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::behaviour::errors::errors_are_nullable;
use uphold_semantic::libraries::Effect;
use uphold_semantic::names::{Definition, bound_receiver, is_receiver};
use uphold_semantic::operations::{Operation, operation, setter_field, values_data};
use uphold_semantic::variables::{initializer, last_write};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Meaning, Modifiers, Node};

use super::constants::is_container;
use super::guards::Answer;
use super::places::local_variable;
use super::solve::Frame;
use super::store::{Holder, Store};
use super::taint::{FAILURE, ITEM, Taint};
use super::{Purpose, Tracer};

impl<'a> Tracer<'_, 'a> {
    /// A call's receiver and arguments. A method of the current object does not hand back all that the object holds.
    pub(super) fn operand_nodes(&self, call: NodeRef<'a>) -> impl Iterator<Item = NodeRef<'a>> + use<'a> {
        let receiver = call::receiver(call.node).filter(|object| !is_receiver(call.at(*object)));
        let callee = call.at(call::callee(call.node));
        let implied = bound_receiver(callee)
            .filter(|_| callee.is(Kind::Name) && self.view.resolve(callee) == Definition::Unknown);
        let receiver = receiver.or(implied.map(|it| it.declaration));
        receiver.into_iter().chain(call::arguments(call.node)).map(move |operand| call.at(operand))
    }

    /// A value that is computed from all of a call's operands.
    pub(super) fn operands(&self, call: NodeRef<'a>, store: &Store) -> Taint {
        Taint::computed_from(self.operand_nodes(call).map(|operand| self.value(operand, store)))
    }

    /// Whether nothing that a call is given comes back from it.
    pub(super) fn hides_its_operands(&self, call: NodeRef<'a>) -> bool {
        !self.rule.on_every_path()
            && matches!(self.effect(call), Some(Effect::Hash | Effect::Database | Effect::Network))
    }

    /// Applies a call to the store, and gives its result. A sink or a sanitizer is opaque, and keeps nothing.
    pub(super) fn outside(&mut self, call: NodeRef<'a>, is_opaque: bool, frame: &mut Frame<'a>) -> Taint {
        if let Some((Meaning::Unwraps, operand)) = call::known(call.node).filter(|_| !self.rule.on_every_path()) {
            self.assume(call.at(operand), Answer::Success, &mut frame.store);
        }
        let values: Vec<Taint> = self.operand_nodes(call).map(|operand| self.value(operand, &frame.store)).collect();
        let is_given_taint = values.iter().any(|value| !value.is_empty());
        let described =
            (is_given_taint || frame.store.has_shared_state()).then(|| self.library_call(call, &mut frame.store));
        let result = match described.flatten() {
            Some(result) => result,
            None if !is_given_taint && frame.store.is_empty() => Taint::default(),
            None => {
                let result = self.result_of(call, frame);
                self.store_in_receiver(call, is_opaque, frame);
                self.fill_outputs(call, is_opaque, &mut frame.store);
                result
            }
        };
        let result = Taint::one_of([result, self.read_file(call, &frame.store)]);
        let copies = || matches!(operation(call.node), Some((Operation::Replaces | Operation::Repacks, _)));
        let reshapes_its_argument = values.iter().any(Taint::is_unread) && (!result.is_empty() || copies());
        if reshapes_its_argument { result } else { Taint::one_of([result, self.carried_by_result(call)]) }
    }

    /// The result of a call that a library's row describes.
    fn library_call(&self, call: NodeRef<'a>, store: &mut Store) -> Option<Taint> {
        let argument = |index: usize| ast::Call::of(call).argument(index).map(|it| it.at(call::value_of(it.node)));
        match self.effect(call)? {
            Effect::Hash | Effect::Database | Effect::Network => self.hides_its_operands(call).then(Taint::default),
            effect @ (Effect::Omit | Effect::Pick) => {
                let lists = ast::Call::of(call).arguments().skip(1).map(|list| self.strings_in(list));
                let names = lists.collect::<Option<Vec<_>>>()?.concat();
                let object = self.value(argument(0)?, store);
                Some(if effect == Effect::Omit { object.without(&names) } else { object.only(&names) })
            }
            Effect::Serialize => {
                Some(Taint::one_of(self.operand_nodes(call).map(|it| self.value(it, store).rendered())))
            }
            Effect::Fill { argument: index } => {
                let filled = argument(index)?;
                let others = self.operand_nodes(call).filter(|operand| *operand != filled);
                let taint = Taint::one_of(others.map(|operand| self.value(operand, store))).through(call.ptr());
                // What is written at an offset is in the buffer.
                let offset = ast::Binary::cast(filled).filter(|it| it.node.text() == "+");
                let buffer = offset.map_or(filled, |it| it.left());
                self.place(buffer).into_iter().for_each(|place| store.add(place, taint.clone()));
                Some(Taint::default())
            }
            Effect::SetRequestState { key } => {
                let taint = self.value(argument(key + 1)?, store).through(call.ptr());
                store.add(self.request_slot(argument(key)?).into(), taint);
                Some(Taint::one_of((0..key).filter_map(argument).map(|before| self.value(before, store))))
            }
            Effect::GetRequestState { key } => {
                let receiver = call::receiver(call.node).map(|receiver| self.value(call.at(receiver), store).merged());
                Some(Taint::one_of(receiver.into_iter().chain([store.get(&self.request_slot(argument(key)?))])))
            }
            Effect::Keep { argument } => {
                self.keep(call, argument, store);
                None
            }
            Effect::Emit { key } => {
                let values = ast::Call::of(call).arguments().skip(key + 1).map(|it| self.value(it, store));
                store.add(self.request_slot(argument(key)?).into(), Taint::one_of(values).through(call.ptr()));
                Some(Taint::default())
            }
            Effect::ReadFile { .. } | Effect::WriteFile { .. } | Effect::OpenFile { .. } => None,
            Effect::Fail | Effect::Callback(_) | Effect::Listen { .. } | Effect::RequestState => None,
        }
    }

    pub(super) fn keep(&self, call: NodeRef<'a>, argument: usize, store: &mut Store) {
        let place = call::receiver(call.node).and_then(|receiver| self.place(call.at(receiver)));
        if let Some((place, kept)) = place.zip(ast::Call::of(call).argument(argument)) {
            store.add(place, self.value(kept, store).through(call.ptr()));
        }
    }

    /// What has been emitted under the key that a call listens to.
    pub(super) fn emitted(&self, call: NodeRef<'a>, key: usize, store: &Store) -> Taint {
        ast::Call::of(call).argument(key).map(|key| store.get(&self.request_slot(key))).unwrap_or_default()
    }

    /// A key that is no string is a constant or a type, and goes by its name.
    fn request_slot(&self, key: NodeRef<'a>) -> Holder {
        let named = ast::Record::cast(key.node).and_then(ast::Record::type_path).unwrap_or(key.node);
        let text = Some(self.key(key)).filter(|text| text != ITEM);
        Holder::request(
            key.language(),
            text.or_else(|| ast::last_name(named).map(SmolStr::from)).unwrap_or_else(|| ITEM.into()),
        )
    }

    fn result_of(&self, call: NodeRef<'a>, frame: &mut Frame<'a>) -> Taint {
        if self.maps_through_the_sanitizer(call) {
            return Taint::default();
        }
        if let Some(result) = self.standard_operation(call, frame) {
            return result;
        }
        let store = &frame.store;
        let takes_nothing = call::arguments(call.node).next().is_none();
        let is_size = |name| values_data(call.node).sizes.iter().any(|size| size == name);
        match call::known(call.node) {
            Some((Meaning::Copies | Meaning::Success | Meaning::Present, operand)) => {
                self.value(call.at(operand), store)
            }
            Some((Meaning::Joins, list))
                if list.is(Kind::List) || (call::arguments(call.node).count() == 1 && call::taking(list).is_some()) =>
            {
                self.value(call.at(list), store)
            }
            Some((Meaning::Unwraps, operand)) => self.value(call.at(operand), store).success(),
            Some((Meaning::Error, error)) if !errors_are_nullable(call) && !self.rule.on_every_path() => {
                Taint::default().with(FAILURE, self.value(call.at(error), store))
            }
            Some((Meaning::Preserves | Meaning::Demands, operand))
                if self.value(call.at(operand), store).is_record() =>
            {
                self.value(call.at(operand), store)
            }
            Some((Meaning::IsPresent | Meaning::IsAbsent | Meaning::IsSuccess | Meaning::IsError, _)) => {
                Taint::default()
            }
            _ if takes_nothing && ast::last_name(call::callee(call.node)).is_some_and(is_size) => Taint::default(),
            _ => {
                let generated = if takes_nothing {
                    self.generated_getter(call, store)
                } else {
                    self.generated_constructor(call, store)
                };
                let result = generated.or_else(|| self.generated_builder(call, store));
                result.unwrap_or_else(|| Taint::one_of([self.operands(call, store), self.callee_value(call, store)]))
            }
        }
    }

    /// An argument that is marked as an output gets what the call's other operands hold.
    fn fill_outputs(&self, call: NodeRef<'a>, is_opaque: bool, store: &mut Store) {
        let is_output = |it: &NodeRef<'a>| it.has_modifier(Modifiers::MUTABLE) && it.language().data().output_arguments;
        let parses = || operation(call.node).is_some_and(|(it, _)| it == Operation::Parses);
        for output in self.operand_nodes(call).filter(is_output).filter(|_| !is_opaque && !parses()) {
            let others = self.operand_nodes(call).filter(|operand| *operand != output);
            let taint = Taint::computed_from(others.map(|operand| self.value(operand, store))).through(call.ptr());
            self.place(output).into_iter().for_each(|place| store.add(place, taint.clone()));
        }
    }

    /// A setter, or a method that adds, keeps its arguments in its receiver.
    fn store_in_receiver(&self, call: NodeRef<'a>, is_opaque: bool, frame: &mut Frame<'a>) {
        let callee = call::callee(call.node);
        let appended_to = call::known(call.node).filter(|(meaning, _)| *meaning == Meaning::Appends).map(|it| it.1);
        let appended_to = appended_to.or_else(|| self.implied_container(call));
        let Some(object) = appended_to.or(call::receiver(call.node)).map(|object| call.at(object)) else { return };
        let arguments: Vec<Node<'a>> = call::arguments(call.node).filter(|it| *it != object.node).collect();
        let values = arguments.iter().map(|argument| self.value(call.at(*argument), &frame.store));
        let given = Taint::one_of(values).through(call.ptr());
        let has_an_operation =
            operation(call.node).is_some_and(|(it, _)| !matches!(it, Operation::Renders | Operation::CallsOn));
        if has_an_operation || !self.may_keep(object) {
            return;
        }
        if appended_to.is_some() {
            let key = arguments.first().filter(|key| {
                key.is(Kind::String) && arguments.len() == 2 && call::receiver(call.node) == Some(object.node)
            });
            self.add_to(object, key.map_or(ITEM, |key| key.text()), given, &mut frame.store);
        } else if let Some(field) = setter_field(callee) {
            self.check_late_field(call, object, &field, &given, frame);
            let is_cleared = matches!(arguments[..], [only] if matches!(only.kind(), Kind::Null | Kind::String));
            match self.place(object).filter(|_| is_cleared && self.is_declared_field(object, &field)) {
                Some(place) => frame.store.write(&place.field(&field), given),
                None if is_opaque => {}
                None => self.add_to(object, &field, given, &mut frame.store),
            }
        } else if !is_opaque && is_a_step_of_building(call, object) {
            self.add_to(object, callee.text(), given.merged(), &mut frame.store);
        }
    }

    /// The object that a bare call adds to, in a block that has a receiver.
    fn implied_container(&self, call: NodeRef<'a>) -> Option<Node<'a>> {
        let callee = Some(call.at(call::callee(call.node))).filter(|it| it.is(Kind::Name))?;
        let receiver = bound_receiver(callee)?;
        let adds = call.language().meaning_of(&format!(".{}", callee.text())) == Some(Meaning::Appends);
        adds.then_some(receiver.declaration)
    }

    /// Between entry points, only a container keeps what it is given. Any other lasting object is taken for a client.
    pub(super) fn may_keep(&self, object: NodeRef<'a>) -> bool {
        let mut origin = object;
        while let Some(inner) = origin.is(Kind::Call).then(|| call::receiver(origin.node)).flatten() {
            origin = origin.at(ast::peel(inner));
        }
        let is_lasting =
            || self.place(origin).is_some_and(|place| matches!(place.holder, Holder::Receiver | Holder::Global(..)));
        !matches!(self.purpose, Purpose::FindSharedState)
            || !is_lasting()
            || is_container(self.view, origin)
            || matches!(self.view.resolve(origin), Definition::Instance(_))
    }
}

/// Whether a call's result is dropped, and its receiver is an object that this function has had made. Then changing
/// that object is what the call is for.
fn is_a_step_of_building(call: NodeRef<'_>, object: NodeRef<'_>) -> bool {
    let last = std::iter::successors(Some(call.node), |inner| call::chained(*inner)).last().unwrap_or(call.node);
    let first = std::iter::successors(Some(object.node), |outer| {
        outer.is(Kind::Call).then(|| call::receiver(*outer)).flatten()
    });
    let variable = first.last().map(|first| object.at(first)).filter(|first| local_variable(*first).is_some());
    let is_made_here = |write: NodeRef<'_>| {
        let is_declared = write.parent().is_some_and(|parent| !parent.is(Kind::Param));
        is_declared && initializer(write).value.is_none_or(|value| matches!(value.kind(), Kind::Call | Kind::Record))
    };
    ast::is_statement(last)
        && call::meaning(call.node).is_none()
        && variable.and_then(last_write).is_some_and(is_made_here)
}
