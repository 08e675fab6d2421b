//! A loop over a list of functions that is spelled out runs each of them in turn, as in `for check in [a, b]: check(u)`.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::cfg::{Block, Step, Test};
use uphold_semantic::matching::{Matcher, item_target, iterable_of, literal_items, within};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::Walker;
use super::state::{Slot, State};
use super::value::{Mark, Truth, Value};
use super::walk::Frame;

impl<'a> Walker<'_, 'a> {
    /// The items of an iterable, if it is such a list.
    fn functions_in_turn(&self, iterable: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let each = iterable.parent().and_then(ast::Loop::cast).filter(|it| it.iterable() == Some(iterable.node))?;
        let is_called = |name: Node<'a>| call::of_callee(name).is_some();
        let calls_its_item = iterable.outline.uses(item_target(each)?).any(is_called);
        calls_its_item.then(|| literal_items(self.context.view, iterable))?
    }

    /// Starts to count turns, if some code that has been evaluated is such a list.
    pub(super) fn start_turns(&self, code: NodeRef<'a>, state: &mut State) {
        if self.functions_in_turn(code).is_some() {
            set_turns(code, 0, state);
        }
    }

    /// Whether a loop goes on to its `body`, if its turns are counted.
    pub(super) fn has_another_turn(&self, frame: &Frame<'a>, test: Test, body: &Block, state: &State) -> Option<bool> {
        let (Test::More, Some(&Step::BindItem { iterable, .. })) = (test, body.steps.first()) else { return None };
        let iterable = frame.function.at_id(iterable);
        Some(turns(iterable, state)? < self.functions_in_turn(iterable)?.len())
    }

    /// Counts a turn, and gives the loop's variable that turn's function.
    pub(super) fn take_turn(&self, iterable: NodeRef<'a>, state: &mut State) {
        let Some(taken) = turns(iterable, state) else { return };
        set_turns(iterable, taken + 1, state);
        let target = iterable.parent().and_then(ast::Loop::cast).and_then(item_target);
        let Some((target, item)) = target.zip(self.current_item(iterable, state)) else { return };
        if let [function] = Vec::from_iter(self.context.view.values(item).functions())[..] {
            let mark = Mark::Function { function, unwrapped: 0 };
            state.bind(iterable.at(target), Value { truth: Truth::Truthy, mark });
        }
    }

    /// Lets patterns see the function of this turn in the place of a call's callee.
    pub(super) fn pass_item(&mut self, call: NodeRef<'a>, state: &State) {
        let is_counting = state.slots.iter().any(|(slot, _)| matches!(slot, Slot::Turns(_)));
        let callee = call.at(call::callee(call.node));
        if is_counting
            && call.is(Kind::Call)
            && let Some(item) = iterable_of(callee).and_then(|iterable| self.current_item(iterable, state))
            && let Some(variable) = callee.outline.variable(callee.node)
        {
            self.passed.push((callee.at(variable.declaration).ptr(), item));
        }
    }

    fn current_item(&self, iterable: NodeRef<'a>, state: &State) -> Option<NodeRef<'a>> {
        let position = turns(iterable, state)?.checked_sub(1)?;
        self.functions_in_turn(iterable)?.get(position).copied()
    }
}

/// A function's calls that are a match in some turn of such a loop.
pub fn calls_in_turn<'a>(view: &View<'a>, matcher: &Matcher, function: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let found = matcher.find(view, function.file);
    let calls = within(&found.conditional, function.node).iter().map(|&id| function.at_id(id));
    calls.filter(|it| it.is(Kind::Call) && iterable_of(it.at(call::callee(it.node))).is_some()).collect()
}

/// How many turns a loop has begun.
fn turns(iterable: NodeRef<'_>, state: &State) -> Option<usize> {
    if let Mark::Turns(count) = state.get(Slot::Turns(iterable.id()))?.mark { Some(count.into()) } else { None }
}

fn set_turns(iterable: NodeRef<'_>, count: usize, state: &mut State) {
    let mark = u8::try_from(count).map_or(Mark::None, Mark::Turns);
    state.set(Slot::Turns(iterable.id()), Value { mark, ..Value::UNKNOWN });
}
