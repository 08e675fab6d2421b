//! Special cases that are base cases, or the seeds of a sequence.

use uphold_syntax::Kind;

use super::case::{Pin, SpecialCase};
use super::group::Group;
use super::oddness::{self, magnitude};
use crate::context::own_code;

impl<'a> Group<'_, 'a> {
    /// Whether a case's number is a seed of a sequence, or one of a stretch that is all provided for.
    pub fn is_in_a_run(&self, case: &SpecialCase<'a>) -> bool {
        const STRETCH: usize = 4;
        let number_of = |each: &SpecialCase<'_>| magnitude(each.pins.last()?.literal.node);
        let Some(number) = number_of(case) else { return false };
        let mut numbers: Vec<f64> = self.all.iter().filter_map(number_of).collect();
        numbers.extend((0..=self.bound()).map(f64::from));
        // A step does not change a very large number, so the count needs a bound.
        let steps = |step: f64| {
            (1..=numbers.len()).take_while(|count| numbers.contains(&(number + step * *count as f64))).count()
        };
        steps(-1.0) as f64 == number || steps(-1.0) + 1 + steps(1.0) >= STRETCH
    }

    /// Whether a case's value is one of several small numbers or words that are listed together, or gets the answer
    /// of a base case.
    pub fn is_one_of_a_class(&self, case: &SpecialCase<'a>) -> bool {
        let is_below = |each: &SpecialCase<'_>, limit| each.number().is_some_and(|number| number < limit);
        let answer = |each: &SpecialCase<'_>| each.answer.map(|answer| answer.fingerprint());
        let is_like_a_base_case = || {
            self.all
                .iter()
                .any(|each| is_below(each, 4.0) && each.number() < case.number() && answer(each) == answer(case))
        };
        let is_plain = |pin: &Pin<'_>| {
            oddness::is_word(pin.literal.node) || magnitude(pin.literal.node).is_some_and(|it| it < 100.0)
        };
        let is_listed = self.all.iter().filter(|each| each.at == case.at).count() > 2;
        (is_listed && case.pins.iter().all(is_plain)) || (is_below(case, 10.0) && is_like_a_base_case())
    }

    /// Whether the inputs are the first few numbers, as the seeds of a recurrence or the indexes of a list are.
    pub fn is_run_from_the_start(&self) -> bool {
        let mut numbers: Vec<f64> = self.all.iter().filter_map(SpecialCase::number).collect();
        numbers.extend((0..=self.bound()).map(f64::from));
        numbers.sort_by(f64::total_cmp);
        numbers.windows(2).all(|pair| pair[1] - pair[0] <= 1.0)
    }

    /// The small number up to which an inequality provides for the inputs.
    fn bound(&self) -> u8 {
        let bounds = own_code(self.unit).filter(|each| each.is(Kind::Binary) && each.text().starts_with('<'));
        let bound = bounds.filter_map(|each| magnitude(each.child(1))).filter(|bound| *bound < 10.0).reduce(f64::max);
        bound.map_or(1, |bound| bound as u8)
    }
}
