//! One function that some code runs, with its receiver and the parameter that each argument arrives in.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::is_receiver;
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::variables::initializer;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

pub struct Invocation<'a> {
    /// A call, or the code at which the language runs the function by itself.
    pub at: NodeRef<'a>,
    pub function: NodeRef<'a>,
    pub receiver: Option<NodeRef<'a>>,
    /// Arguments with their parameters. One that is spread is paired with each parameter that it might fill.
    pub bound: Vec<(Node<'a>, Node<'a>)>,
    /// What a generator is resumed with.
    pub sent: Option<NodeRef<'a>>,
    /// The one argument is a list of them all.
    has_argument_list: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(
        at: NodeRef<'a>,
        function: NodeRef<'a>,
        receiver: Option<NodeRef<'a>>,
        arguments: impl IntoIterator<Item = Node<'a>>,
    ) -> Self {
        let bound = call::bind_to(arguments.into_iter(), &Vec::from_iter(function::parameters(function.node)));
        Invocation { at, function, receiver, bound, sent: None, has_argument_list: false }
    }

    pub fn resuming(at: NodeRef<'a>, generator: NodeRef<'a>, sent: Option<NodeRef<'a>>) -> Self {
        Invocation { sent, ..Invocation::new(at, generator, None, []) }
    }

    pub fn of_call(view: &View<'a>, call: NodeRef<'a>, function: NodeRef<'a>) -> Self {
        let is_own_method = function::name(function.node) == ast::last_name(call::callee(call.node));
        match operation(call.node).filter(|_| !is_own_method) {
            Some((Operation::AppliesTo, operands)) => {
                let receiver = operands.get(1).map(|receiver| call.at(*receiver));
                let fills = |list: &Node<'a>| Vec::from_iter(function::parameters(function.node).map(|it| (*list, it)));
                let bound = operands.get(2).map(fills).unwrap_or_default();
                return Invocation { at: call, function, receiver, bound, sent: None, has_argument_list: true };
            }
            Some((Operation::CallsOn, operands)) => {
                let receiver = operands.get(1).map(|receiver| call.at(*receiver));
                return Invocation::new(call, function, receiver, forwarded(call.node));
            }
            _ => {}
        }
        if let Some((Meaning::Binds, bound)) = call::known(call.node) {
            let receiver = ast::member(bound).map(|(object, _)| call.at(object));
            return Invocation::new(call, function, receiver, forwarded(call.node));
        }
        let receiver = call::receiver(call.node).map(|object| call.at(object));
        let Some(binder) = binder_of(view, call) else {
            let bound = call::bind(call.node, function.node);
            return Invocation { at: call, function, receiver, bound, sent: None, has_argument_list: false };
        };
        // The earlier arguments were followed where they were given.
        let earlier = forwarded(binder.node).count();
        let arguments = forwarded(binder.node).chain(call::arguments(call.node));
        let mut invocation = Invocation::new(call, function, None, arguments);
        invocation.bound.drain(..earlier.min(invocation.bound.len()));
        invocation.bound.retain(|(argument, _)| call::arguments(call.node).any(|own| own == *argument));
        invocation
    }

    pub fn is_spread(&self, argument: Node<'_>) -> bool {
        self.has_argument_list || argument.is(Kind::Spread)
    }

    pub fn is_of_a_closure(&self) -> bool {
        !function::is_unit(self.function.node)
    }

    /// Whether its value is the object that the function works on.
    pub fn makes_an_object(&self) -> bool {
        self.function.has(Flags::CONSTRUCTS) || (self.receiver == Some(self.at) && self.at.is(Kind::Call))
    }

    /// Whether a call with no receiver runs a method of the current object, or a constructor of its base.
    pub fn is_on_this(&self) -> bool {
        let is_implicit = || {
            self.at.language().data().implicit_receiver
                && call::callee(self.at.node).is(Kind::Name)
                && !self.function.flags().intersects(Flags::STATIC | Flags::CONSTRUCTS)
        };
        self.receiver.is_none() && self.at.is(Kind::Call) && (is_implicit() || is_receiver(self.at))
    }

    /// A method of the current object does not hand back all that the object holds.
    pub fn operands(&self) -> impl Iterator<Item = NodeRef<'a>> {
        let arguments = self.bound.iter().map(|(argument, _)| self.at.at(*argument));
        self.receiver.filter(|object| !is_receiver(*object)).into_iter().chain(arguments)
    }
}

/// The call, such as `partial(run, 1)`, that has filled in some of the arguments of a call's callee.
pub fn binder_of<'a>(view: &View<'a>, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let callee = call.at(call::callee(call.node));
    let may_be_value = callee.is(Kind::Name) || ast::member(callee.node).is_some_and(|it| is_receiver(call.at(it.0)));
    let value = if may_be_value { initializer(view.declaration(callee)?).value? } else { callee };
    (call::meaning(value.node) == Some(Meaning::Binds)).then_some(value)
}

/// The arguments that a call such as `partial` or `bind` passes on. The function, or its receiver, comes before them.
fn forwarded(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call::arguments(call).skip(1)
}
