//! Whether work is inside a transaction that only has what runs on its handle.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::constants::followed;
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::is_receiver;
use uphold_semantic::queries::link_of;
use uphold_semantic::transactions::opening_of;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::scan::Visit;
use super::{Reach, Where};
use crate::clauses::region::Region;

/// How many variables in a row a handle is followed through.
const MAX_VARIABLES: usize = 3;

impl<'r, 'a> Reach<'r, 'a> {
    /// The opener of `only inside`, if its library says that work must run on its handle.
    pub(super) fn handle_opener(&self, function: NodeRef<'a>) -> Option<&'r Matcher> {
        let Where::Outside(Region::OpenedBy(opener)) = self.place else { return None };
        let (view, language) = (self.context.view, function.language());
        view.needs_handle(language, |name| opener.calls_name(view, language, name)).then_some(opener)
    }

    /// Whether a match is given the handle while that is open. `None` past a limit.
    pub(super) fn runs_on_handle(&self, opener: &Matcher, visit: Visit, code: NodeRef<'a>) -> Option<bool> {
        let Some(handles) = self.handles(opener, visit, code)? else { return Some(false) };
        Some(self.is_in_batch(opener, code) || handles.is_in_chain(whole_chain(code), 0))
    }

    /// Which of a helper's parameters get the handle where some code runs it, as [`Visit::handles`] has them.
    pub(super) fn passed_handles(
        &self,
        opener: &Matcher,
        visit: Visit,
        code: NodeRef<'a>,
        helper: NodeRef<'a>,
    ) -> Option<u32> {
        let Some(handles) = self.handles(opener, visit, code)? else { return Some(0) };
        if !code.is(Kind::Call) {
            // A function that is handed to the opener gets it first.
            return Some(u32::from(handles.is_enclosed) << 1);
        }
        let on_object = call::receiver(code.node).is_some_and(|object| handles.is_in_chain(code.at(object), 0));
        let given = call::bind(code.node, helper.node)
            .into_iter()
            .filter(|(it, _)| handles.is_passed(code.at(call::value_of(*it))));
        Some(given.fold(u32::from(on_object), |bits, (_, parameter)| bits | bit_of(parameter)))
    }

    /// The inner `None` is for code that runs after the transaction, whatever it is given.
    fn handles<'h>(&'h self, opener: &'h Matcher, visit: Visit, code: NodeRef<'a>) -> Option<Option<Handles<'h, 'a>>> {
        let (view, region) = (self.context.view, Region::OpenedBy(opener));
        let function = view.code(visit.function);
        let is_enclosed = region.contains(self.context, function, code)?;
        // A closure that is spawned where it is written may outlive the handles that it has captured.
        let is_spawned = function.ancestors().nth(1).is_some_and(|it| it.is(Kind::Spawn));
        let around = if is_spawned { function.unit() } else { function };
        Some((!region.is_put_off(self.context, around, code)).then_some(Handles { view, opener, visit, is_enclosed }))
    }

    /// Whether a query is made for the list that an opener is given.
    fn is_in_batch(&self, opener: &Matcher, code: NodeRef<'a>) -> bool {
        let is_listed = |part: Node<'a>| {
            let outer = part
                .ancestors()
                .take_while(|it| !matches!(it.kind(), Kind::Await | Kind::Block) || is_expression_body(*it));
            let mut inner = part;
            outer.into_iter().any(|each| {
                let is_given = each.is(Kind::Call) && !inner.is(Kind::Function) && call::taking(inner) == Some(each);
                inner = each;
                is_given && opener.matches(self.context.view, code.at(each))
            })
        };
        let statement = ast::statement_of(code.node);
        let target = ast::assignment(statement).map(|(target, _)| target);
        let list =
            statement.is(Kind::Call).then(|| call::receiver(statement)).flatten().filter(|_| statement != code.node);
        let is_awaited = code.parent().is_some_and(|it| it.is(Kind::Await));
        let holder =
            target.or(list).filter(|it| it.is(Kind::Name) && !is_awaited).and_then(|it| code.outline.variable(it));
        is_listed(code.node) || holder.is_some_and(|it| code.outline.uses(it.declaration).any(is_listed))
    }
}

fn is_expression_body(block: Node<'_>) -> bool {
    block.is(Kind::Block) && block.children().all(|it| it.is(Kind::Return))
}

/// The bit of a parameter. The lowest is the receiver's.
fn bit_of(parameter: Node<'_>) -> u32 {
    let position =
        function::enclosing(parameter).and_then(|owner| function::parameters(owner).position(|it| it == parameter));
    position.map_or(1, |position| 2 << position.min(30))
}

/// The last call of the chain that a call is in. Any of them may be the one that is given the handle.
fn whole_chain(code: NodeRef<'_>) -> NodeRef<'_> {
    code.at(std::iter::successors(Some(code.node), |inner| call::chained(*inner)).last().unwrap_or(code.node))
}

/// What holds the handle at one place.
struct Handles<'h, 'a> {
    view: &'h View<'a>,
    opener: &'h Matcher,
    visit: Visit,
    /// Whether the place is inside the block, as it is written.
    is_enclosed: bool,
}

impl<'a> Handles<'_, 'a> {
    fn is_handle(&self, name: NodeRef<'a>) -> bool {
        let parameter = name.outline.variable(name.node).and_then(|it| it.parameter());
        match (opening_of(name), parameter.and_then(|it| Some((it, name.at(function::enclosing(it)?))))) {
            (Some(opening), _) => self.is_enclosed || self.opener.matches(self.view, opening),
            (_, Some((parameter, owner))) if owner.ptr() == self.visit.function => {
                self.visit.handles & bit_of(parameter) != 0
            }
            // A helper of the repository has opened it, and passes it to its callback.
            (_, Some((_, callback))) => {
                self.is_enclosed
                    && call::taking(callback.node).is_some_and(|it| !self.view.bodies(name.at(it)).is_empty())
            }
            _ => is_receiver(name) && self.visit.handles & 1 != 0,
        }
    }

    /// Whether an argument is the handle, or a record that has it.
    fn is_passed(&self, argument: NodeRef<'a>) -> bool {
        let argument = argument.at(ast::peel(argument.node));
        match argument.kind() {
            Kind::Name => {
                self.is_handle(argument)
                    || Some(followed(argument)).is_some_and(|it| it.is(Kind::Name) && self.is_handle(it))
            }
            Kind::Record | Kind::Or | Kind::Member => {
                argument.children().any(|it| self.is_passed(argument.at(call::value_of(it))))
            }
            Kind::Call => {
                matches!(call::known(argument.node), Some((Meaning::Copies | Meaning::Present, it)) if self.is_passed(argument.at(it)))
                    || ((call::arguments(argument.node).next().is_none()
                        || link_of(argument.node).is_some_and(|link| link.continues))
                        && call::receiver(argument.node)
                            .is_some_and(|it| it.is(Kind::Name) && self.is_handle(argument.at(it))))
            }
            _ => false,
        }
    }

    /// Whether a chain starts at the handle, or one of its calls is given it.
    fn is_in_chain(&self, code: NodeRef<'a>, variables: usize) -> bool {
        let code = code.at(ast::peel(code.node));
        match code.kind() {
            Kind::Name if followed(code) != code && variables < MAX_VARIABLES && !self.is_handle(code) => {
                self.is_in_chain(followed(code), variables + 1)
            }
            Kind::Member => self.is_in_chain(ast::Member::of(code).object(), variables),
            Kind::Call => {
                let call = ast::Call::of(code);
                self.is_in_chain(call.callee(), variables)
                    || call.arguments().any(|it| self.is_passed(code.at(call::value_of(it.node))))
            }
            _ => self.is_passed(code),
        }
    }
}
