//! What is known at one point of one path.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Modifiers, Node, NodeId};

use super::constants::Constant;
use super::heeding::Heed;
use super::value::{BARE, Mark, Truth, Value};
use crate::clauses::breach::Hint;

#[derive(Debug, Clone, Default)]
pub struct State {
    /// What the clause has seen happen, sorted. For `after` these are obligations, and otherwise assurances.
    pub facts: SmallVec<[Fact; 1]>,
    pub heed: Heed,
    pub leaving: Leaving,
    /// What is being returned.
    pub result: Value,
    /// Sorted by slot. A slot that is absent is unknown.
    pub slots: Vec<(Slot, Value)>,
    /// Only explains a finding, so states that differ in nothing else are the same.
    pub hint: Option<(NodePtr, Hint)>,
}

#[derive(Debug, Clone)]
pub struct Fact {
    /// Tells apart the code that the clause's `$VARIABLES` stood for.
    pub key: u64,
    /// For a guard, what it says something about.
    pub tested: SmallVec<[Tested; 1]>,
    /// For an obligation of this function, where it arose. Facts that differ only in this are the same.
    pub chain: Arc<[NodePtr]>,
}

/// A variable or a member that a guard has looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tested {
    pub term: u64,
    pub tie: Tie,
}

/// How a clause speaks of a value that its guard tests. That decides which assignments leave the guard in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tie {
    /// Both patterns are about this very value, so none does.
    Subject,
    /// The guard's pattern names it. `is_sent = true` goes on with what the guard has let through.
    Operand,
    /// The pattern names only its members, so `request = request.with_context(…)` does too.
    Object,
}

impl PartialEq for Fact {
    fn eq(&self, other: &Fact) -> bool {
        self.key == other.key && self.tested == other.tested
    }
}

impl Eq for Fact {}

impl Hash for Fact {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.key, &self.tested).hash(state);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Leaving {
    #[default]
    No,
    Returned(NodePtr),
    /// At a `throw`, or at a call that is known to throw or never to return.
    Thrown(NodePtr),
    /// A call in a `try` threw, as any call might.
    Unwinding,
    /// The path reached a `fails` pattern. Nothing catches that.
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// By its declaration.
    Variable(NodePtr),
    /// The value of a node of the running function.
    Temporary(NodeId),
    Deferred(NodeId),
    /// The method that a call with several targets has run.
    Target(NodeId),
    /// How far the loop over this iterable has come.
    Turns(NodeId),
    /// Whether a condition held when the program was built.
    Built(u32),
}

impl State {
    /// Whether the function has been left, and has not failed.
    pub fn is_success(&self) -> bool {
        matches!(self.leaving, Leaving::Returned(_)) && self.result.truth != Truth::Err
    }

    /// What two states must share to be merged, besides their facts.
    pub fn course(&self) -> (Heed, Leaving, Value) {
        (self.heed, self.leaving, self.result)
    }

    pub fn has(&self, key: u64) -> bool {
        self.facts.iter().any(|fact| fact.key == key)
    }

    pub fn add(&mut self, key: u64, chain: &[NodePtr]) {
        self.insert(Fact { key, tested: SmallVec::new(), chain: chain.into() });
    }

    pub fn insert(&mut self, fact: Fact) {
        if let Err(index) = self.facts.binary_search_by(|own| (own.key, &own.tested).cmp(&(fact.key, &fact.tested))) {
            self.facts.insert(index, fact);
        }
    }

    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.slots.binary_search_by_key(&slot, |(each, _)| *each).ok().map(|index| self.slots[index].1)
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        match (self.slots.binary_search_by_key(&slot, |(each, _)| *each), value == Value::UNKNOWN) {
            (Ok(index), true) => drop(self.slots.remove(index)),
            (Ok(index), false) => self.slots[index].1 = value,
            (Err(index), false) => self.slots.insert(index, (slot, value)),
            (Err(_), true) => {}
        }
    }

    pub fn hold(&mut self, node: Node<'_>, value: Value) {
        self.set(Slot::Temporary(node.id()), value);
    }

    /// Forgets the values of a node and its parts.
    pub fn discard(&mut self, node: Node<'_>) {
        self.slots.retain(|(slot, _)| !matches!(slot, Slot::Temporary(id) if (node.id()..node.end()).contains(id)));
    }

    /// Whether every run that `other` describes is also described by this state, given the same facts.
    pub fn covers(&self, other: &State) -> bool {
        self.slots.iter().all(|&(slot, value)| other.get(slot).is_some_and(|theirs| value.common(theirs) == value))
    }

    /// Keeps only what is also known in `other`.
    pub fn weaken(&mut self, other: &State) {
        self.slots.retain_mut(|(slot, value)| {
            // A deferred call that may not have been registered counts as not registered.
            *value = value.common(other.get(*slot).unwrap_or_default());
            *value != Value::UNKNOWN
        });
    }

    /// The value of a node that has been evaluated.
    pub fn value(&self, code: NodeRef<'_>) -> Value {
        if let Some(held) = self.get(Slot::Temporary(code.id())) {
            return held;
        }
        let [first, second] = code.parts().map(|part| move || self.value(code.at(part)));
        match code.kind() {
            Kind::Name => variable_slot(code).and_then(|slot| self.get(slot)).unwrap_or_default(),
            Kind::Bool => Truth::from(Some(code.text() == "true")).into(),
            Kind::Null => Truth::Null.into(),
            Kind::String | Kind::Number | Kind::List | Kind::Record if code.language().data().empty_is_true => {
                Truth::Truthy.into()
            }
            Kind::String if code.text().is_empty() => Truth::Empty.into(),
            Kind::Number if code.text().parse::<f64>().is_ok_and(|number| number == 0.0) => Truth::Empty.into(),
            Kind::String if code.text() == "0" => Truth::NotNull.into(),
            Kind::String | Kind::Template | Kind::Number => Truth::Truthy.into(),
            Kind::Record if code.children().nth(1).is_some() => self.result_in(code).derived(Truth::Truthy),
            Kind::Function => {
                Value { truth: Truth::Truthy, mark: Mark::Function { function: code.ptr(), unwrapped: BARE } }
            }
            Kind::Not => first().derived(first().truth.is_true().map(|truth| !truth).into()),
            Kind::Tail | Kind::Spread | Kind::Await => first(),
            Kind::Pair => second(),
            Kind::Assign if code.text().is_empty() => first(),
            Kind::Member
                if matches!(code.text(), "length" | "size") && matches!(first().truth, Truth::Yes | Truth::No) =>
            {
                first().derived(first().truth)
            }
            Kind::Member => first().field(code.text()),
            Kind::Index => first().field(ast::Index::of(code).index().text()),
            Kind::Unary
                if code.text() == "-"
                    && code.language().data().return_codes
                    && is_code(ast::Unary::of(code).operand()) =>
            {
                Truth::Negative.into()
            }
            Kind::Unary => first().derived(Truth::Unknown),
            Kind::Binary => {
                let ([left, right], values) = (code.parts(), [first(), second()]);
                let is_empty =
                    values[0].truth.equals(right).filter(|_| matches!(values[0].truth, Truth::Yes | Truth::No));
                let known = match (code.text(), right.text()) {
                    ("==", _) if values[1].truth == Truth::Negative && values[0].truth == Truth::Empty => Some(false),
                    ("==", _) if right.source() == "-1" && values[0].truth == Truth::Negative => Some(true),
                    ("==", _) => values[0].equals(code.at(right)).or_else(|| values[1].equals(code.at(left))),
                    ("&", _) => values.iter().any(|it| it.truth.is_true() == Some(false)).then_some(false),
                    ("|", _) => values.iter().any(|it| matches!(it.truth, Truth::True | Truth::Yes)).then_some(true),
                    ("instanceof", _) => values[0].constant().and_then(|it| it.is_instance_of(code.at(right))),
                    ("<" | ">=", "0") if matches!(values[0].truth, Truth::Negative | Truth::Empty) => {
                        Some((values[0].truth == Truth::Negative) == (code.text() == "<"))
                    }
                    (">", "0") | ("<", "1") => is_empty.map(|equal| !equal),
                    (">=", "1") | ("<=", "0") => is_empty,
                    _ => None,
                };
                values[usize::from(values[1].mark == Mark::Result)].derived(known.into())
            }
            Kind::List | Kind::Record => self.result_in(code).derived(Truth::Unknown),
            _ => Value::UNKNOWN,
        }
    }

    /// The part of a list or record that comes from the result that must be checked, if there is one.
    fn result_in(&self, whole: NodeRef<'_>) -> Value {
        let mut parts = whole.children().map(|each| self.value(whole.at(each)));
        parts.find(|each| each.mark == Mark::Result).unwrap_or_default()
    }

    /// Stores a value in a target, which may destructure it.
    pub fn bind(&mut self, target: NodeRef<'_>, value: Value) {
        match target.kind() {
            Kind::Name => variable_slot(target).into_iter().for_each(|slot| self.set(slot, value)),
            // Storing into an object changes it.
            Kind::Member | Kind::Index => {
                let slot = variable_slot(target.at(uphold_syntax::ast::root_of(target.node)));
                slot.into_iter()
                    .for_each(|slot| self.set(slot, self.get(slot).unwrap_or_default().derived(Truth::Unknown)));
            }
            Kind::Call => {
                let payload =
                    if call::meaning(target.node) == Some(Meaning::Error) { Truth::Err } else { value.truth.payload() };
                call::arguments(target.node).for_each(|inner| self.bind(target.at(inner), value.derived(payload)));
            }
            Kind::List if matches!(value.mark, Mark::Fields(_)) => {
                for (position, part) in target.children().enumerate() {
                    self.bind(target.at(part), value.field(&position.to_string()));
                }
            }
            Kind::Pair => self.bind(ast::Pair::of(target).value(), value.field(ast::Pair::of(target).key().text())),
            Kind::Record => target.children().for_each(|entry| {
                self.bind(target.at(entry), if entry.is(Kind::Pair) { value } else { value.derived(Truth::Unknown) });
            }),
            Kind::List if target.language().data().error_values => {
                let count = target.children().count();
                for (index, part) in target.children().enumerate() {
                    let failed_payload = if value.truth == Truth::Err { Truth::No } else { value.truth.payload() };
                    let truth = if index + 1 == count {
                        value.truth
                    } else if index == 0 {
                        failed_payload
                    } else {
                        Truth::Unknown
                    };
                    self.bind(target.at(part), value.derived(truth));
                }
            }
            Kind::Assign => self.bind(ast::Assign::of(target).target(), value.derived(Truth::Unknown)),
            _ => target.children().for_each(|part| self.bind(target.at(part), value.derived(Truth::Unknown))),
        }
    }

    /// Notes what a branch has shown about a variable.
    pub fn learn(&mut self, tested: NodeRef<'_>, outcome: bool) {
        match (tested.kind(), tested.parts()) {
            (Kind::Binary, [subject, null] | [null, subject]) if tested.text() == "==" && null.is(Kind::Null) => {
                self.refine(tested.at(subject), if outcome { Truth::Null } else { Truth::NotNull });
            }
            _ => self.refine(tested, if outcome { Truth::Truthy } else { Truth::Falsy }),
        }
    }

    pub fn refine(&mut self, name: NodeRef<'_>, truth: Truth) {
        let name = ast::Assign::cast(name).map_or(name, ast::Assign::target);
        let Some(slot) = variable_slot(name) else { return };
        let known = self.get(slot).unwrap_or_default();
        if matches!(known.mark, Mark::Pending(_)) {
            return;
        }
        if known.truth == Truth::Unknown
            || (matches!(known.truth, Truth::NotNull | Truth::Falsy) && truth != Truth::NotNull)
        {
            self.set(slot, Value { truth, ..known });
        }
    }

    /// Forgets what a call that gets hold of a variable could make untrue.
    pub fn expose(&mut self, name: NodeRef<'_>) {
        let Some((slot, known)) = variable_slot(name).and_then(|slot| Some((slot, self.get(slot)?))) else { return };
        if known.constant() == Some(Constant::Filled) {
            return self.set(slot, Value::UNKNOWN);
        }
        let truth = match known.truth {
            _ if name.has_modifier(Modifiers::REFERENCE) && !name.language().data().takes_addresses => Truth::Unknown,
            Truth::Falsy => Truth::Unknown,
            Truth::Truthy => Truth::NotNull,
            // The neutral form does not show that an address is passed.
            Truth::True | Truth::False | Truth::Null | Truth::Empty if name.language().data().takes_addresses => {
                Truth::Unknown
            }
            truth => truth,
        };
        let mark = if matches!(known.mark, Mark::Fields(_)) { Mark::None } else { known.mark };
        self.set(slot, Value { truth, mark });
    }
}

/// Where a variable's value is kept. `None` for one that other code could assign to at any time.
pub fn variable_slot(name: NodeRef<'_>) -> Option<Slot> {
    let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten()?;
    let owner = variable.function();
    let is_in_reach = owner.is_some() || function::enclosing(name.node).is_none();
    (is_in_reach && !name.outline.is_shared(variable)).then(|| Slot::Variable(name.at(variable.declaration).ptr()))
}

/// Whether an expression is a number other than zero, or a constant such as `EINVAL`.
fn is_code(code: NodeRef<'_>) -> bool {
    matches!(code.kind(), Kind::Number | Kind::Name) && code.text() != "0" && !code.text().contains(char::is_lowercase)
}
