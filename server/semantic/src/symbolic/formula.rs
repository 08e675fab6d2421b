//! Conditions as reduced, ordered binary decision diagrams, so that equal conditions are equal numbers.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

/// The steps that all work on one set of formulas may take.
const BUDGET: usize = 400_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Formula(u32);

impl Formula {
    pub const FALSE: Formula = Formula(0);
    pub const TRUE: Formula = Formula(1);

    pub fn is_possible(self) -> bool {
        self != Formula::FALSE
    }
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Formula {
        Formula(truth.into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Decision {
    pub variable: usize,
    pub yes: Formula,
    pub no: Formula,
}

#[derive(Default)]
pub struct Formulas {
    decisions: Vec<Decision>,
    known: FxHashMap<Decision, Formula>,
    choices: FxHashMap<[Formula; 3], Formula>,
    steps: usize,
}

impl Formulas {
    /// Once this is so, no formula means anything.
    pub fn is_spent(&self) -> bool {
        self.steps > BUDGET
    }

    pub fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    pub(crate) fn variable(&mut self, variable: usize) -> Formula {
        self.decide(Decision { variable, yes: Formula::TRUE, no: Formula::FALSE })
    }

    pub fn not(&mut self, formula: Formula) -> Formula {
        self.choose(formula, Formula::FALSE, Formula::TRUE)
    }

    pub fn and(&mut self, left: Formula, right: Formula) -> Formula {
        self.choose(left, right, Formula::FALSE)
    }

    pub fn or(&mut self, left: Formula, right: Formula) -> Formula {
        self.choose(left, Formula::TRUE, right)
    }

    /// `left` and not `right`.
    pub fn without(&mut self, left: Formula, right: Formula) -> Formula {
        self.choose(right, Formula::FALSE, left)
    }

    pub fn choose(&mut self, condition: Formula, yes: Formula, no: Formula) -> Formula {
        if condition == Formula::TRUE || yes == no {
            return yes;
        }
        if condition == Formula::FALSE || self.is_spent() {
            return no;
        }
        let operands = [condition, yes, no];
        if let Some(&known) = self.choices.get(&operands) {
            return known;
        }
        self.steps += 1;
        let tops = operands.iter().filter_map(|&each| self.decision(each));
        let variable = tops.map(|top| top.variable).min().expect("the condition is no constant");
        let [yes, no] = [true, false].map(|truth| {
            let [condition, yes, no] = operands.map(|each| match self.decision(each) {
                Some(top) if top.variable == variable && truth => top.yes,
                Some(top) if top.variable == variable => top.no,
                _ => each,
            });
            self.choose(condition, yes, no)
        });
        let chosen = self.decide(Decision { variable, yes, no });
        self.choices.insert(operands, chosen);
        chosen
    }

    /// The variables that some formulas depend on.
    pub fn support(&self, formulas: impl IntoIterator<Item = Formula>) -> BTreeSet<usize> {
        let (mut pending, mut seen) = (Vec::from_iter(formulas), FxHashSet::default());
        let mut variables = BTreeSet::new();
        while let Some(formula) = pending.pop() {
            if let Some(top) = self.decision(formula).filter(|_| seen.insert(formula)) {
                variables.insert(top.variable);
                pending.extend([top.yes, top.no]);
            }
        }
        variables
    }

    /// A formula where one variable has a value.
    pub fn given(&mut self, formula: Formula, variable: usize, truth: bool) -> Formula {
        self.substitute(formula, &FxHashMap::from_iter([(variable, truth.into())]))
    }

    /// When a formula holds for some values of these variables.
    pub fn exists(&mut self, formula: Formula, variables: impl IntoIterator<Item = usize>) -> Formula {
        variables.into_iter().fold(formula, |formula, variable| {
            let [yes, no] = [true, false].map(|truth| self.given(formula, variable, truth));
            self.or(yes, no)
        })
    }

    /// When the value of a variable decides a formula.
    pub fn hinges_on(&mut self, formula: Formula, variable: usize) -> Formula {
        let [yes, no] = [true, false].map(|truth| self.given(formula, variable, truth));
        let not_no = self.not(no);
        self.choose(yes, not_no, no)
    }

    pub fn implies(&mut self, premise: Formula, conclusion: Formula) -> bool {
        !self.without(premise, conclusion).is_possible()
    }

    /// A formula with others in the place of some of its variables.
    pub fn substitute(&mut self, formula: Formula, replacements: &FxHashMap<usize, Formula>) -> Formula {
        self.rebuild(formula, replacements, &mut FxHashMap::default())
    }

    /// The same for several, whose common parts are rebuilt once.
    pub fn substitute_all(&mut self, formulas: Vec<&mut Formula>, replacements: &FxHashMap<usize, Formula>) {
        let done = &mut FxHashMap::default();
        formulas.into_iter().for_each(|formula| *formula = self.rebuild(*formula, replacements, done));
    }

    fn rebuild(
        &mut self,
        formula: Formula,
        replacements: &FxHashMap<usize, Formula>,
        done: &mut FxHashMap<Formula, Formula>,
    ) -> Formula {
        let Some(top) = self.decision(formula).filter(|_| !replacements.is_empty()) else { return formula };
        if let Some(&known) = done.get(&formula) {
            return known;
        }
        let [yes, no] = [top.yes, top.no].map(|branch| self.rebuild(branch, replacements, done));
        let condition = replacements.get(&top.variable).copied().unwrap_or_else(|| self.variable(top.variable));
        let rebuilt = self.choose(condition, yes, no);
        done.insert(formula, rebuilt);
        rebuilt
    }

    /// Formulas that hold together just when this one does, each over later variables than the one before.
    pub(crate) fn factors(&mut self, formula: Formula) -> Vec<Formula> {
        // A factor ends at a decision that every way to `TRUE` goes through.
        let variable = |formulas: &Formulas, it: Formula| formulas.decision(it).map_or(usize::MAX, |top| top.variable);
        let (mut frontier, mut cuts) = (BTreeSet::from([(variable(self, formula), formula)]), Vec::new());
        while let Some((_, next)) = frontier.pop_first() {
            cuts.extend(frontier.is_empty().then_some(next));
            let branches = self.decision(next).into_iter().flat_map(|top| [top.yes, top.no]);
            frontier.extend(branches.filter(|it| it.is_possible()).map(|it| (variable(self, it), it)));
        }
        let factors = cuts.windows(2).map(|pair| self.cut(pair[0], pair[1], &mut FxHashMap::default()));
        factors.collect()
    }

    /// A formula with `TRUE` in the place of one of its decisions.
    fn cut(&mut self, formula: Formula, end: Formula, done: &mut FxHashMap<Formula, Formula>) -> Formula {
        let Some(top) = self.decision(formula).filter(|_| formula != end) else { return formula.is_possible().into() };
        if let Some(&known) = done.get(&formula) {
            return known;
        }
        let [yes, no] = [top.yes, top.no].map(|branch| self.cut(branch, end, done));
        let shortened = self.decide(Decision { yes, no, ..top });
        done.insert(formula, shortened);
        shortened
    }

    /// Frees what only speeds up further work.
    pub(crate) fn shrink(&mut self) {
        self.choices = FxHashMap::default();
    }

    pub(super) fn decision(&self, formula: Formula) -> Option<Decision> {
        Some(self.decisions[(formula.0 as usize).checked_sub(2)?])
    }

    fn decide(&mut self, decision: Decision) -> Formula {
        if decision.yes == decision.no {
            return decision.yes;
        }
        *self.known.entry(decision).or_insert_with(|| {
            self.decisions.push(decision);
            Formula(self.decisions.len() as u32 + 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equivalent_formulas_are_equal() {
        let mut formulas = Formulas::default();
        let [a, b] = [0, 1].map(|variable| formulas.variable(variable));
        let (not_a, not_b, both) = (formulas.not(a), formulas.not(b), formulas.and(b, a));
        assert_eq!(formulas.not(both), formulas.or(not_a, not_b));
        assert_eq!(formulas.without(both, a), Formula::FALSE);
        assert_eq!(formulas.substitute(both, &FxHashMap::from_iter([(1, a)])), a);
        assert_eq!(formulas.support([both]), BTreeSet::from([0, 1]));
    }
}
