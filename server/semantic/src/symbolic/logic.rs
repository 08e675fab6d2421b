//! Turns tests of terms into formulas, so that the spellings of one test come out the same.

use smol_str::SmolStr;
use uphold_syntax::Kind;

use super::{Falsity, Formula, Head, Space, TermId};

/// A test that cannot be taken apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Atom {
    pub relation: Relation,
    pub operands: Vec<TermId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Relation {
    Falsy,
    /// Null; or, where results are wrapped, an error or nothing.
    Absent,
    Empty,
    Equal,
    Less,
    /// Its first operand holds the second.
    Contains,
    /// A call of this name throws.
    Throws(SmolStr),
    /// Its operand is of the class of this name.
    Instance(SmolStr),
    /// The caller gives no argument for its operand, a parameter with a default.
    LeftOut,
    /// A flag of this name no longer has the value that it was declared with.
    Overridden(SmolStr),
    /// See [`crate::cfg::Test::Built`].
    Built(u32),
}

impl Space {
    pub fn atom(&self, variable: usize) -> &Atom {
        &self.atoms[variable]
    }

    pub fn formula_of(&mut self, variable: usize) -> Formula {
        self.formulas.variable(variable)
    }

    pub(crate) fn holds(&mut self, relation: Relation, operands: impl Into<Vec<TermId>>) -> Formula {
        let atom = Atom { relation, operands: operands.into() };
        let variable = *self.variables.entry(atom.clone()).or_insert_with(|| {
            self.atoms.push(atom);
            self.atoms.len() - 1
        });
        self.formulas.variable(variable)
    }

    pub(crate) fn truth(&mut self, value: TermId) -> Formula {
        self.test(value, &mut |space, value| {
            let is_false = match space[value].head {
                Head::Boolean(formula) => return formula,
                Head::Code(Kind::Null) => Formula::TRUE,
                Head::Wrapped | Head::Error | Head::Closure(_) | Head::Code(Kind::Template) => Formula::FALSE,
                Head::Code(Kind::Number | Kind::String | Kind::List | Kind::Record) | Head::Length
                    if space.falsity == Falsity::False =>
                {
                    Formula::FALSE
                }
                _ if space.falsity == Falsity::False && space.measured(value).is_some() => Formula::FALSE,
                Head::Code(Kind::Number) => (space.number(value) == Some(0.0)).into(),
                Head::Code(Kind::String | Kind::List) => space.empty(value),
                Head::Code(Kind::Record) if space[value].parts.len() > 1 => Formula::FALSE,
                _ => match space.measured(value) {
                    Some(collection) => space.empty(collection),
                    None => space.holds(Relation::Falsy, [value]),
                },
            };
            space.formulas.not(is_false)
        })
    }

    pub(crate) fn absent(&mut self, value: TermId) -> Formula {
        self.test(value, &mut |space, value| match space[value].head {
            Head::Code(Kind::Null) | Head::Error => Formula::TRUE,
            Head::Code(Kind::String | Kind::Number | Kind::Template | Kind::List | Kind::Record) => Formula::FALSE,
            Head::Wrapped | Head::Boolean(_) | Head::Closure(_) | Head::Length => Formula::FALSE,
            _ => space.holds(Relation::Absent, [value]),
        })
    }

    pub(crate) fn equal(&mut self, left: TermId, right: TermId) -> Formula {
        self.test(left, &mut |space, left| {
            space.test(right, &mut |space, right| {
                let are_wrapped = [left, right].iter().all(|&side| space[side].head == Head::Wrapped);
                if are_wrapped {
                    return space.equal(space[left].parts[0], space[right].parts[0]);
                }
                let known = space.equal_to_literal(left, right).or_else(|| space.equal_to_literal(right, left));
                known.unwrap_or_else(|| space.holds(Relation::Equal, [left.min(right), left.max(right)]))
            })
        })
    }

    fn equal_to_literal(&mut self, value: TermId, literal: TermId) -> Option<Formula> {
        let head = self[literal].head;
        Some(match head {
            _ if value == literal => Formula::TRUE,
            // An error that is compared with null is a nullable one.
            Head::Code(Kind::Null) if self[value].head == Head::Error => Formula::FALSE,
            Head::Code(Kind::Null) => self.absent(value),
            Head::Boolean(wanted) => {
                let truth = self.truth(value);
                let falsity = self.formulas.not(truth);
                self.formulas.choose(wanted, truth, falsity)
            }
            // Some libraries answer a question with 1 or 0.
            Head::Code(Kind::Number) if matches!(self[value].head, Head::Boolean(_)) => {
                let truth = self.truth(value);
                if self.number(literal) == Some(0.0) { self.formulas.not(truth) } else { truth }
            }
            _ if self.is_scalar(value) && self.is_scalar(literal) => Formula::FALSE,
            Head::Code(Kind::String | Kind::List) if self.empty(literal) == Formula::TRUE => self.empty(value),
            _ if self.number(literal) == Some(0.0) => self.empty(self.measured(value)?),
            _ => return None,
        })
    }

    pub(crate) fn less(&mut self, left: TermId, right: TermId) -> Formula {
        self.test(left, &mut |space, left| {
            space.test(right, &mut |space, right| match (
                space.number(left),
                space.number(right),
                space.measured(left),
                space.measured(right),
            ) {
                (Some(left), Some(right), ..) => (left < right).into(),
                (_, Some(1.0), Some(collection), _) => space.empty(collection),
                (Some(0.0), _, _, Some(collection)) => {
                    let is_empty = space.empty(collection);
                    space.formulas.not(is_empty)
                }
                _ if left == right => Formula::FALSE,
                _ => space.holds(Relation::Less, [left, right]),
            })
        })
    }

    fn is_scalar(&self, value: TermId) -> bool {
        self.is(value, Kind::String) || self.is(value, Kind::Number)
    }

    pub(crate) fn number(&self, value: TermId) -> Option<f64> {
        self[value].text.parse().ok().filter(|_| self.is(value, Kind::Number))
    }

    /// A formula without the cases that cannot be, such as that one value is both null and true.
    pub fn feasible(&mut self, mut formula: Formula) -> Formula {
        let variables = Vec::from_iter(self.formulas.support([formula]));
        self.formulas.spend(variables.len() * variables.len() / 16);
        for (position, &first) in variables.iter().enumerate() {
            for &second in &variables[..position] {
                for (one, other) in [(first, second), (second, first)] {
                    for (own, theirs) in self.contradictions(&self.atoms[one], &self.atoms[other]) {
                        let (one, other) = (self.literal(one, own), self.literal(other, theirs));
                        let both = self.formulas.and(one, other);
                        formula = self.formulas.without(formula, both);
                    }
                }
            }
        }
        formula
    }

    fn literal(&mut self, variable: usize, truth: bool) -> Formula {
        let formula = self.formulas.variable(variable);
        if truth { formula } else { self.formulas.not(formula) }
    }

    fn reads_member_of(&self, value: TermId, whole: TermId, depth: usize) -> bool {
        const MAX_DEPTH: usize = 3;
        let parts = &self[value].parts;
        let is_access = matches!(self[value].head, Head::Code(Kind::Member | Kind::Index) | Head::Item);
        (self.is(value, Kind::Member) && *parts == [whole])
            || (is_access
                && depth < MAX_DEPTH
                && parts.iter().any(|&part| self.reads_member_of(part, whole, depth + 1)))
    }

    /// The pairs of outcomes that two tests cannot have together.
    fn contradictions(&self, one: &Atom, other: &Atom) -> Vec<(bool, bool)> {
        use Relation::{Absent, Empty, Equal, Falsy, Less};
        let common = one.operands.iter().find(|each| other.operands.contains(each) && !self.is_scalar(**each));
        let rest = |atom: &Atom| atom.operands.iter().copied().find(|each| Some(each) != common);
        let is_part_of = |part: TermId, whole: TermId| self.reads_member_of(part, whole, 0);
        let Some(&subject) = common else {
            // Where reading a member of nothing does not fail, it gives nothing, and so does what is looked up by it.
            let is_implied = matches!((&one.relation, &other.relation), (Absent | Falsy, Absent | Falsy | Empty))
                && is_part_of(other.operands[0], one.operands[0]);
            return if is_implied { vec![(true, false)] } else { Vec::new() };
        };
        if let (Some(own), Some(theirs)) = (rest(one), rest(other)) {
            let is_constant = |value: TermId| self.is_scalar(value) || !self.has_parameter(value);
            return match (&one.relation, &other.relation, self.number(own), self.number(theirs)) {
                // Two items stand for all, and a collection may hold more values than that.
                _ if self[subject].head == Head::Item => Vec::new(),
                (.., Some(own), Some(theirs)) => numeric_contradictions(subject, (one, own), (other, theirs)),
                (Equal, Equal, ..) if is_constant(own) && is_constant(theirs) => vec![(true, true)],
                (Equal | Less, Less, ..) if own == theirs => vec![(true, true)],
                _ => Vec::new(),
            };
        }
        let is_zero = rest(other).and_then(|value| self.number(value)) == Some(0.0);
        let names_a_constant = rest(other).is_some_and(|value| self.is(value, Kind::String));
        match (&one.relation, &other.relation) {
            (Falsy, Absent) if self.falsity == Falsity::Zero => vec![(true, false)],
            (Falsy, Equal) if self.falsity == Falsity::Zero && is_zero => vec![(true, false), (false, true)],
            (Empty, Falsy) if self.falsity == Falsity::False => Vec::new(),
            (Absent | Empty, Falsy) => vec![(true, false)],
            (Absent | Empty | Falsy, Equal) if names_a_constant => vec![(true, true)],
            _ => Vec::new(),
        }
    }
}

/// Tries two comparisons of one value with numbers at, around and between those numbers.
fn numeric_contradictions(subject: TermId, one: (&Atom, f64), other: (&Atom, f64)) -> Vec<(bool, bool)> {
    let outcome = |(atom, bound): (&Atom, f64), value: f64| match atom.relation {
        Relation::Less if atom.operands[0] == subject => value < bound,
        Relation::Less => bound < value,
        _ => value == bound,
    };
    // Whole bounds are taken to be about whole numbers, so that `< 1` is `<= 0`.
    let are_whole = one.1.fract() == 0.0 && other.1.fract() == 0.0;
    let between = (!are_whole).then(|| one.1.midpoint(other.1));
    let values = [one.1, other.1].into_iter().flat_map(|bound| [bound - 1.0, bound, bound + 1.0]).chain(between);
    let possible: Vec<_> = values.map(|value| (outcome(one, value), outcome(other, value))).collect();
    let pairs = [(true, true), (true, false), (false, true), (false, false)];
    pairs.into_iter().filter(|pair| !possible.contains(pair)).collect()
}
