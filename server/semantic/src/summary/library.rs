//! Calls that the language's data explains.

use smol_str::format_smolstr;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Builtin, Kind, Meaning};

use super::calls::Called;
use super::effects::name_of;
use super::expressions::slot_of;
use super::run::{Runner, State};
use crate::operations::{self, Operation};
use crate::symbolic::{Formula, Head, Space, TermId};

/// What the data lists under a spelling: `name`, `qualifier.name` or `.method`.
pub(super) fn listed(code: NodeRef<'_>, spelling: &str) -> Option<Builtin> {
    let mut builtins = code.language().data().builtins.iter();
    builtins.find(|(_, names)| names.iter().any(|name| name == spelling)).map(|(builtin, _)| *builtin)
}

/// What a call does, and its operands.
pub fn builtin(call: NodeRef<'_>) -> Option<(Builtin, Vec<NodeRef<'_>>)> {
    listed_call(call).or_else(|| {
        let (operation, operands) = operations::operation(call.node)?;
        let builtin = match operation {
            Operation::Contains => Builtin::Contains,
            Operation::Finds => Builtin::Position,
            Operation::Equals => Builtin::Equals,
            Operation::LooksUp => Builtin::LooksUp,
            Operation::Maps => Builtin::Maps,
            Operation::Filters => Builtin::Filters,
            Operation::Extends => Builtin::Extends,
            _ => return None,
        };
        Some((builtin, operands.into_iter().map(|operand| call.at(call::value_of(operand))).collect()))
    })
}

fn listed_call(call: NodeRef<'_>) -> Option<(Builtin, Vec<NodeRef<'_>>)> {
    let callee = call::callee(call.node);
    let (name, receiver) = (ast::last_name(callee)?, call::receiver(call.node));
    let qualifier = ast::member(callee).and_then(|(object, _)| ast::last_name(object));
    let qualified = qualifier.and_then(|qualifier| listed(call, &format_smolstr!("{qualifier}.{name}")));
    let (builtin, receiver) = match (qualified, receiver) {
        (Some(builtin), _) => (builtin, None),
        (None, None) => (listed(call, name)?, None),
        (None, Some(_)) => (listed(call, &format_smolstr!(".{name}"))?, receiver),
    };
    let operands = receiver.into_iter().chain(call::arguments(call.node).map(call::value_of));
    Some((builtin, operands.map(|operand| call.at(operand)).collect()))
}

impl<'a> Runner<'_, 'a> {
    pub(super) fn library_call(&mut self, call: NodeRef<'a>, state: &mut State) -> Option<Called> {
        if let Some(value) = self.pure_call(call, state) {
            return Some((value, None));
        }
        let Some((builtin, operands)) = builtin(call) else { return self.call_with_meaning(call, state) };
        let operands = Vec::from_iter(operands.into_iter().map(|operand| self.value(operand, state)));
        match (builtin, &operands[..]) {
            (Builtin::OrElse, &[value, default]) => Some(self.or_else(call, value, default, state)),
            (Builtin::FindsOrFails, _) => {
                let (found, thrown) = self.outside_call(call, state);
                let is_absent = self.space.absent(found);
                let missed = self.fail(call, is_absent, state);
                Some((found, self.either(thrown, Some(missed))))
            }
            _ => self.combinator(call, builtin, &operands, state).or_else(|| self.call_with_meaning(call, state)),
        }
    }

    /// The value of a call that runs nothing else and never fails.
    pub(super) fn pure_call(&mut self, call: NodeRef<'a>, state: &State) -> Option<TermId> {
        let (builtin, operands) = builtin(call)?;
        let operands = Vec::from_iter(operands.into_iter().map(|operand| self.value(operand, state)));
        let makes_another = self.is_verbatim() && call::receiver(call.node).is_none();
        let space = &mut self.space;
        Some(match (builtin, &operands[..]) {
            (Builtin::Collects, &[collection]) if makes_another && !space.is(collection, Kind::List) => {
                space.term(Head::Converted, &name_of(call.node), [collection])
            }
            (Builtin::Lists, _) | (Builtin::Collects, []) => space.list(operands),
            (Builtin::Collects, &[collection, ..]) => collection,
            (Builtin::Extends, [_, added @ ..]) => space.list(added),
            (Builtin::Measures, &[collection]) => space.length(collection),
            (Builtin::LooksUp, &[object, key, ref default @ ..]) if space.is(key, Kind::String) => {
                let member = space.member(object, &space[key].text.clone());
                match default.first() {
                    Some(&default) if space.truth(default).is_possible() => {
                        let is_absent = space.absent(member);
                        space.choice(is_absent, default, member)
                    }
                    _ => member,
                }
            }
            (Builtin::Converts, &[value, ref options @ ..]) if options.iter().all(|it| !space.has_parameter(*it)) => {
                space.converted(&name_of(call.node), value)
            }
            (Builtin::JoinsErrors, errors) => space.joined_errors(errors),
            (Builtin::Compares, &[left, ref right @ ..]) => {
                let right = right.first().copied().unwrap_or_else(|| space.integer(0));
                let ([below, same, above], is_less) = ([-1, 0, 1].map(|it| space.integer(it)), space.less(left, right));
                let is_greater = space.less(right, left);
                let not_below = space.choice(is_greater, above, same);
                space.choice(is_less, below, not_below)
            }
            (Builtin::Position, &[collection, value]) => {
                let ([first, nowhere], is_there) =
                    ([0, -1].map(|it| space.integer(it)), space.contains(collection, value));
                space.choice(is_there, first, nowhere)
            }
            (Builtin::PresentIf, &[condition, value]) => {
                let (holds, present, absent) =
                    (space.truth(condition), space.term(Head::Wrapped, "", [value]), space.null());
                space.choice(holds, present, absent)
            }
            _ => {
                let holds = space.answer(builtin, &operands)?;
                space.boolean(holds)
            }
        })
    }

    fn call_with_meaning(&mut self, call: NodeRef<'a>, state: &mut State) -> Option<Called> {
        let (meaning, given) = call::known(call.node)?;
        let operand = self.value(call.at(given), state);
        let is_method = call::receiver(call.node) == Some(given);
        let space = &mut self.space;
        let value = match meaning {
            Meaning::Absent | Meaning::Logs | Meaning::Asserts | Meaning::Debugs => space.null(),
            Meaning::Error => space.error(),
            Meaning::Success | Meaning::Present => space.term(Head::Wrapped, "", [operand]),
            Meaning::Copies | Meaning::Demands | Meaning::Preserves | Meaning::Sequence | Meaning::Catches => operand,
            Meaning::IsAbsent | Meaning::IsError => {
                let is_absent = space.absent(operand);
                space.boolean(is_absent)
            }
            Meaning::IsPresent | Meaning::IsSuccess => {
                let is_absent = space.absent(operand);
                let is_present = space.formulas.not(is_absent);
                space.boolean(is_present)
            }
            Meaning::Unwraps => {
                let (is_absent, payload) = (space.absent(operand), space.payload(operand));
                return Some((payload, Some(self.fail(call, is_absent, state))));
            }
            Meaning::Forgives => {
                let (is_absent, nothing) = (space.absent(operand), space.null());
                space.choice(is_absent, nothing, operand)
            }
            Meaning::Iterates if is_method && ast::is_statement(call.node) => {
                let (_, thrown) = self.on_each(call, operand, state)?;
                return Some((self.space.null(), thrown));
            }
            // Only the last of what is added is kept, so that a list of faults is as simple as its tests are.
            Meaning::Appends if is_method && self.is_new(operand) => {
                let added = Vec::from_iter(ast::Call::of(call).arguments().map(|each| self.value(each, state)));
                let filled = self.space.list(added);
                state.slots.extend(slot_of(call.at(given)).map(|slot| (slot, filled)));
                filled
            }
            _ => return None,
        };
        Some((value, None))
    }
}

impl Space {
    /// When an builtin that asks a question says yes.
    fn answer(&mut self, builtin: Builtin, operands: &[TermId]) -> Option<Formula> {
        Some(match (builtin, operands) {
            (Builtin::IsEmpty, &[value]) => self.empty(value),
            (Builtin::IsTrue, &[value]) => self.truth(value),
            (Builtin::IsFalse, &[value]) => {
                let truth = self.truth(value);
                self.formulas.not(truth)
            }
            (Builtin::Equals, &[left, right]) => self.equal(left, right),
            (Builtin::IsLess, &[left, right]) | (Builtin::IsGreater, &[right, left]) => self.less(left, right),
            (Builtin::Contains, &[collection, value]) => self.contains(collection, value),
            _ => return None,
        })
    }

    fn converted(&mut self, name: &str, value: TermId) -> TermId {
        self.map(value, &mut |space, value| match space[value].head {
            Head::Code(Kind::Null) => value,
            _ => space.term(Head::Converted, name, [value]),
        })
    }

    fn joined_errors(&mut self, errors: &[TermId]) -> TermId {
        let (error, nothing) = (self.error(), self.null());
        errors.iter().fold(nothing, |joined, &each| {
            let is_none = match self[each].parts[..] {
                [list] if self.is(each, Kind::Spread) => self.empty(list),
                _ => self.equal(each, nothing),
            };
            self.choice(is_none, joined, error)
        })
    }
}
