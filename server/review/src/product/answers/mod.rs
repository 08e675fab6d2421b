//! Finding the places where code answers particular inputs with fixed values, and weighing them.

mod admissions;
mod branches;
mod conditions;
mod evidence;
pub mod exercises;
mod group;
mod inputs;
pub mod judging;
mod oddness;
mod rarity;
mod searches;
mod tables;
pub mod tricks;

use uphold_engine::facts::{assignment, call, function};
use uphold_engine::program::{Code, View};
use uphold_syntax::{Kind, Meaning, Node};

use self::inputs::{Input, Tracing};
use super::{idioms, is_listed, is_read};
use crate::code::variable_of;

/// One input, or a few at once, and the answer that the code keeps ready for it.
struct SpecialCase<'a> {
    /// The condition, pattern or table row.
    at: Code<'a>,
    pins: Vec<Pin<'a>>,
    /// `None` unless the answer is a literal.
    answer: Option<Code<'a>>,
    /// The answer is a constant with a name, as opposed to the condition itself or a correction of the general result.
    is_named: bool,
    /// The place that looks it up, if it is the row of a table.
    lookup: Option<Code<'a>>,
}

/// A comparison of an input with a literal.
#[derive(Clone, Copy)]
struct Pin<'a> {
    subject: Code<'a>,
    input: Input,
    literal: Code<'a>,
}

impl SpecialCase<'_> {
    /// Whether it is in a table that is declared outside the function, as real lookup tables are.
    fn is_shared(&self) -> bool {
        self.lookup.is_some() && function::enclosing(self.at.node).is_none()
    }
}

/// The special cases of a function or of a script's top level.
fn special_cases<'a>(view: &View<'a>, unit: Code<'a>, tracing: Tracing) -> Vec<SpecialCase<'a>> {
    let mut cases = Vec::new();
    for code in crate::context::own_code(unit) {
        match code.kind() {
            Kind::If => branches::of_condition(tracing, code, &mut cases),
            Kind::Switch => branches::of_switch(tracing, code, &mut cases),
            Kind::Return => branches::of_predicate(tracing, code, &mut cases),
            Kind::Index | Kind::Call => tables::of_lookup(view, tracing, code, &mut cases),
            Kind::Loop => searches::of_search(view, tracing, code, &mut cases),
            _ => {}
        }
    }
    cases
}

fn is_output(node: Node<'_>) -> bool {
    node.is(Kind::Call) && is_listed(&idioms(node).values.outputs, node)
}

/// Whether an expression's value is what its function returns or prints.
fn is_answer(code: Code<'_>) -> bool {
    reaches_output(code, super::values::MAX_STEPS)
}

fn reaches_output(code: Code<'_>, steps: usize) -> bool {
    let Some(parent) = code.parent().filter(|_| steps > 0) else { return false };
    let onwards = |node| reaches_output(code.at(node), steps);
    match parent.kind() {
        Kind::Return => true,
        Kind::Or | Kind::Await | Kind::Propagate | Kind::Spread | Kind::Template => onwards(parent),
        Kind::Binary => {
            parent.text() == "+"
                && parent.children().any(|each| each.is(Kind::String) && each != code.node)
                && onwards(parent)
        }
        Kind::List => parent.parent().is_some_and(|outer| outer.is(Kind::Return)),
        Kind::Tail => parent.parent().is_some_and(onwards),
        Kind::If if parent.child(0) != code.node => onwards(parent),
        Kind::Case => parent.parent().is_some_and(onwards),
        Kind::Call if is_output(parent) => true,
        // Lines of output are often gathered in a list, and printed at the end.
        Kind::Call if let Some((Meaning::Appends, lines)) = call::known(parent) => is_printed(code.at(lines)),
        Kind::Call => is_conversion(parent) && onwards(parent),
        Kind::Member => call::chained(code.node).is_some_and(|call| is_conversion(call) && onwards(call)),
        Kind::Let | Kind::Assign => assignment(parent).is_some_and(|(target, value)| {
            let target = if target.is(Kind::List) { target.child(0) } else { target };
            value == code.node && is_answer_variable(code.at(target), steps - 1)
        }),
        Kind::Fits => is_answer_variable(code.at(parent.child(0).child(1)), steps - 1),
        _ => false,
    }
}

fn is_answer_variable(name: Code<'_>, steps: usize) -> bool {
    let variable = variable_of(name);
    variable.is_some_and(|variable| {
        let later = variable.scope.descendants().filter(|each| each.id() > name.id());
        later
            .filter(|each| is_read(*each) && each.text() == name.text())
            .any(|each| reaches_output(name.at(each), steps))
    })
}

fn is_printed(name: Code<'_>) -> bool {
    let variable = variable_of(name);
    let mut later = variable.into_iter().flat_map(|it| it.scope.descendants()).filter(|each| each.id() > name.id());
    later.any(|each| is_read(each) && each.text() == name.text() && each.ancestors().take(4).any(is_output))
}

fn is_conversion(call: Node<'_>) -> bool {
    use Meaning::{Copies, Demands, Forgives, Present, Success, Unwraps};
    matches!(call::meaning(call), Some(Copies | Demands | Forgives | Present | Success | Unwraps))
        || is_listed(&idioms(call).values.recasts, call)
}
