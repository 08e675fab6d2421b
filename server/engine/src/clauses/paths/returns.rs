//! How a function is left, and what its caller gets.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::{Exit, errors};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::Walker;
use super::constants::Constant;
use super::heeding::is_handed_on;
use super::state::{Leaving, Slot, State};
use super::value::{Mark, Truth, Value, field_key};
use super::walk::Frame;

impl<'a> Walker<'_, 'a> {
    /// The states in which a `return`, or the end of the body, leaves the function.
    pub(super) fn leave(
        &mut self,
        frame: &mut Frame<'a>,
        at: NodeRef<'a>,
        value: Option<NodeRef<'a>>,
        state: State,
    ) -> Vec<State> {
        let leaving = state.leaving;
        // Whoever awaits the function awaits what it returns.
        let settled = match value {
            Some(value) => self.settle(frame, value, value, state),
            None => vec![state],
        };
        let mut states = Vec::new();
        for state in settled {
            if state.leaving != leaving {
                states.push(state);
                continue;
            }
            let mut result = value.map_or(Truth::Null.into(), |value| self.returned(frame, &state, at, value));
            for mut state in if at == frame.function { vec![state] } else { self.events(frame, at, state) } {
                if state.leaving == Leaving::Failed && self.rule.needs_completion() && !self.summaries.is_in_root() {
                    // A helper that returns a refusal protects nothing unless its caller acts on it.
                    (state.leaving, result) = (leaving, Truth::Truthy.into());
                }
                if state.leaving == leaving {
                    if (self.summaries.is_in_root() || at.is(Kind::Propagate))
                        && is_handed_on(frame.function, at, &state)
                    {
                        self.hand_on(result, &mut state);
                    }
                    (state.leaving, state.result) = (Leaving::Returned(at.ptr()), result);
                    state.slots.retain(|(slot, _)| !matches!(slot, Slot::Temporary(_)));
                }
                states.push(state);
            }
        }
        states
    }

    /// What a caller gets, with any returned error as [`Truth::Err`].
    fn returned(&self, frame: &Frame<'a>, state: &State, at: NodeRef<'a>, value: NodeRef<'a>) -> Value {
        let (whole, is_fallible) = (state.value(value), frame.function.has(Flags::FALLIBLE));
        if at.is(Kind::Propagate) {
            return whole.derived(if is_fallible || ast::declared_type(frame.function.node).is_none() {
                Truth::Err
            } else {
                Truth::Null
            });
        }
        let has_several = value.is(Kind::List) && value.language().data().error_values;
        let last = value.children().last().filter(|_| has_several).map_or(value, |last| value.at(last));
        if !is_fallible && !self.summaries.is_in_root() && whole.mark == Mark::None {
            let truth =
                if has_several { state.value(last).truth } else { self.result_truth(frame, state, value, None) };
            return self.with_constant(frame, value, Value { truth, mark: self.fields(frame, state, value) });
        }
        if !is_fallible {
            return if has_several { whole.derived(state.value(last).truth) } else { whole };
        }
        let first = value.children().next().filter(|_| has_several);
        let held = first.and_then(|first| state.value(value.at(first)).truth.is_true());
        whole.derived(match state.value(last).truth {
            Truth::Ok(inner) => Truth::Ok(held.or(inner)),
            Truth::Null | Truth::No => Truth::Ok(held),
            Truth::Err | Truth::NotNull | Truth::Truthy => Truth::Err,
            _ if is_an_error(state, last) => Truth::Err,
            _ => Truth::Unknown,
        })
    }
}

impl<'a> Walker<'_, 'a> {
    /// Notes which constant a helper returns, where its caller may go by that.
    pub(super) fn with_constant(&self, frame: &Frame<'a>, result: NodeRef<'a>, value: Value) -> Value {
        let may_tell = self.rule.needs_completion()
            && !self.summaries.is_in_root()
            && (value.mark == Mark::None || (result.is(Kind::List) && matches!(value.mark, Mark::Fields(_))))
            && !frame.function.has(Flags::FALLIBLE);
        let constant = may_tell.then(|| Constant::of(result)).flatten().filter(|_| self.matters(frame.function));
        // A tuple is no list of complaints.
        let is_tuple =
            result.is(Kind::List) && (result.language().data().error_values || result.children().nth(1).is_some());
        constant.filter(|_| !is_tuple).map_or(value, |constant| value.with_constant(constant))
    }

    /// What is known of the parts of a returned record or tuple, such as `{ ok: false }` or `None, Forbidden()`.
    fn fields(&self, frame: &Frame<'a>, state: &State, value: NodeRef<'a>) -> Mark {
        let others = function::results(frame.function.node).flat_map(|other| parts(value.at(other)));
        let own = parts(value);
        // A key that only other results have is absent from this one.
        let keys = own.iter().cloned().chain(others.filter(|_| value.is(Kind::Record))).map(|(key, _)| key);
        let is_whole = !value.children().any(|each| each.is(Kind::Spread));
        let mut fields = Vec::new();
        for key in keys.filter(|_| !own.is_empty() && is_whole) {
            let part = own.iter().find(|(each, _)| *each == key).map(|(_, part)| *part);
            let truth = part.map_or(Truth::No, |part| self.result_truth(frame, state, part, Some(&key)));
            let field = (field_key(&key), truth);
            fields.extend((truth != Truth::Unknown && !fields.contains(&field)).then_some(field));
        }
        if fields.is_empty() {
            return Mark::None;
        }
        Mark::Fields(std::array::from_fn(|index| fields.get(index).copied().unwrap_or_default()))
    }

    /// A helper that returns nothing on some paths returns something on the others, where it builds its result.
    fn result_truth(&self, frame: &Frame<'a>, state: &State, value: NodeRef<'a>, key: Option<&str>) -> Truth {
        let (known, view, built) = (state.value(value).truth, self.context.view, value.at(ast::peel(value.node)));
        let is_built = match built.kind() {
            Kind::List => built.size() > 1,
            Kind::Call => {
                let gives_something =
                    |helper: &NodeRef<'a>| helper.has(Flags::CONSTRUCTS) || !may_give_nothing(view, *helper, None);
                call::meaning(built.node).is_none() && view.bodies(built).iter().all(gives_something)
            }
            _ => false,
        };
        if known == Truth::Unknown && is_built && may_give_nothing(view, frame.function, key) {
            Truth::Truthy
        } else {
            known
        }
    }
}

/// The fields of a record, or the elements of a tuple under their positions.
fn parts(value: NodeRef<'_>) -> Vec<(String, NodeRef<'_>)> {
    match value.kind() {
        Kind::List => ast::List::of(value).elements().enumerate().map(|(at, it)| (at.to_string(), it)).collect(),
        Kind::Record => {
            let pairs = ast::Record::of(value).entries().filter_map(ast::Pair::cast);
            pairs.map(|pair| (pair.key().text().to_owned(), pair.value())).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether some path of a function spells out that it has no result, or no part of it under `key`.
fn may_give_nothing<'a>(view: &View<'a>, function: NodeRef<'a>, key: Option<&str>) -> bool {
    let is_nothing = |value: NodeRef<'a>| match key {
        Some(key) => parts(value).iter().all(|(own, part)| own != key || part.is(Kind::Null)),
        None => matches!(value.kind(), Kind::Null | Kind::Missing),
    };
    let values = function::results(function.node).map(|value| function.at(value));
    let mut arms = values.flat_map(|value| match ast::If::cast(value) {
        Some(choice) => [Some(choice.then_branch()), choice.else_branch()],
        None => [Some(value), None],
    });
    let may_end =
        || *view.memo(("may end", function.ptr()), || view.exits(view.code(function.ptr())).contains(&Exit::Ends));
    arms.any(|arm| arm.is_some_and(is_nothing)) || (key.is_none() && may_end())
}

/// Whether an error value of unknown truth is surely not null: it is made on the spot, or wraps one that is not.
fn is_an_error(state: &State, value: NodeRef<'_>) -> bool {
    let is_error = |argument: Node<'_>| {
        let argument = value.at(argument);
        let truth = state.value(argument).truth;
        truth == Truth::Err || (truth.is_null() == Some(false) && is_assigned_as_an_error(argument))
    };
    (errors::is_surely_an_error(value) && (!value.is(Kind::Call) || state.value(value).mark == Mark::None))
        || (value.is(Kind::Call) && call::arguments(value.node).any(is_error))
}

/// Whether a variable is an error, or a call's last result that is never used as an object.
fn is_assigned_as_an_error(name: NodeRef<'_>) -> bool {
    let is_last_result = |used: NodeRef<'_>| {
        let sides = ast::declarer(used.node).and_then(ast::assignment);
        sides.is_some_and(|(target, value)| value.is(Kind::Call) && errors::error_part(used.at(target)) == used)
    };
    let is_object = |used: NodeRef<'_>| used.parent().is_some_and(|parent| parent.is(Kind::Member));
    errors::is_used_as_an_error(name) || (errors::uses(name).any(is_last_result) && !errors::uses(name).any(is_object))
}
