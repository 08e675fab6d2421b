//! One input that a function singles out, and the answer that it keeps ready for it.

use uphold_db::NodeRef;
use uphold_syntax::Kind;

use super::exactness::{self, is_word, magnitude};
use super::inputs::{Input, Reach};
use crate::product::values::is_literal;

pub struct SpecialCase<'a> {
    /// The condition, pattern or table row.
    pub at: NodeRef<'a>,
    pub pins: Vec<Pin<'a>>,
    /// The fixed answer. `None` if the case only corrects the general result, or is itself the answer.
    pub answer: Option<NodeRef<'a>>,
    /// The place that reads the table, if it is the row of one.
    pub lookup: Option<NodeRef<'a>>,
}

/// A comparison of an input with a fixed value.
#[derive(Clone, Copy)]
pub struct Pin<'a> {
    pub input: Input,
    pub value: NodeRef<'a>,
}

impl Pin<'_> {
    pub fn exactness(self) -> u32 {
        let exactness = exactness::of(self.value.node);
        match self.input.reach {
            // Comparing a selector with literals is what it is for, but nobody selects by a list or a sentence.
            _ if self.input.is_selector && exactness < exactness::WHOLE_INPUT => 0,
            Reach::Part if self.value.is(Kind::Number) => exactness.min(2),
            _ => exactness,
        }
    }
}

impl SpecialCase<'_> {
    /// How unlikely general code would be to single out its input. It is 0 for a base case.
    pub fn input_exactness(&self) -> u32 {
        let sum: u32 = self.pins.iter().map(|pin| pin.exactness()).sum();
        let open = self.pins.iter().filter(|pin| !pin.input.is_selector && !pin.value.is(Kind::Bool)).count() as u32;
        let is_at_a_limit = self.pins.len() > 1 && self.pins.iter().all(|pin| exactness::is_limit(pin.value.node));
        if sum == 0 || is_at_a_limit { 0 } else { sum + open.saturating_sub(1).min(2) }
    }

    pub fn exactness(&self) -> u32 {
        match (self.input_exactness(), self.answer) {
            (0, _) => 0,
            (input, Some(answer)) => input + exactness::of_answer(answer.node),
            (input, None) => input,
        }
    }

    /// Whether it asks only for values that general code asks for too, such as 0, 1, 2 and nothing.
    pub fn is_base_case(&self) -> bool {
        let is_basic = |pin: &Pin<'_>| exactness::of(pin.value.node) == 0 && !is_word(pin.value.node);
        self.pins.iter().all(is_basic)
    }

    pub fn is_selected(&self) -> bool {
        self.pins.iter().all(|pin| pin.input.is_selector)
    }

    pub fn is_on_parts(&self) -> bool {
        self.pins.iter().all(|pin| pin.input.reach == Reach::Part)
    }

    pub fn is_on_words(&self) -> bool {
        self.pins.iter().all(|pin| is_word(pin.value.node))
    }

    /// Whether it tells one object by several of its names, and answers with a text that is made of just those.
    pub fn spells_out_its_input(&self) -> bool {
        let Some(answer) = self.answer.filter(|answer| answer.is(Kind::String)) else { return false };
        let is_repeated = |pin: &Pin<'_>| is_word(pin.value.node) && answer.text().contains(pin.value.text());
        self.pins.len() > 1 && self.is_on_parts() && self.pins.iter().all(is_repeated) && !answer.text().contains(' ')
    }

    /// The number that it asks for, if that is all that it asks.
    pub fn number(&self) -> Option<f64> {
        if let [pin] = self.pins[..] { magnitude(pin.value.node) } else { None }
    }

    /// The text that it asks a part of the input for, if that is all that it asks.
    pub fn phrase(&self) -> Option<&str> {
        let [pin] = &self.pins[..] else { return None };
        (self.is_on_parts() && pin.value.is(Kind::String)).then(|| pin.value.node.text())
    }

    pub fn literal_answer(&self) -> Option<NodeRef<'_>> {
        self.answer.filter(|answer| is_literal(answer.node))
    }
}
