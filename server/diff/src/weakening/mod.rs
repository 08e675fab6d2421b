//! Whether a new version of a function lets through what the old one refused, or leaves out its work.

mod restated;
mod work;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::NodePtr;
use uphold_semantic::summary::{Effect, EffectKind, SourceMap, StoredSummary, Summary, TooComplex, Usage};
use uphold_semantic::symbolic::{Formula, Relation, Space};
use uphold_syntax::Kind;

/// What a function is relied on for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Duty {
    /// To do its work, or else fail.
    Step,
    /// The same, where a result of false is a failure too.
    CheckedStep,
    /// To fail unless the caller may go on.
    Guard,
    /// To give this answer only if the caller may go on.
    Answer(bool),
    /// To call the function that it wraps only if the caller may go on. One that wraps none is a guard.
    Wrapper,
}

impl Duty {
    fn is_step(self) -> bool {
        matches!(self, Duty::Step | Duty::CheckedStep)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loss {
    pub lost: Lost,
    /// A test that only the new version makes, in the outcome that leads to the loss.
    pub when: Option<String>,
}

/// What the new version has lost, with the old code that did it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lost {
    Refusal(Option<NodePtr>),
    /// An effect, and then those that always followed it and are lost with it.
    Work(Vec<NodePtr>),
}

/// One version of a function.
pub struct Version<'v> {
    pub summary: &'v StoredSummary,
    /// Whether some code counts as a failure although it neither throws nor returns an error.
    pub fails_at: &'v dyn Fn(NodePtr) -> bool,
    /// Whether some code is where middleware lets a request go on.
    pub hands_on_at: &'v dyn Fn(NodePtr) -> bool,
    /// Whether only the truth of some call's own result is looked at.
    pub is_tested_at: &'v dyn Fn(NodePtr) -> bool,
}

/// `is_renamed` tells whether the change gives a name to something that had another, or takes it away.
pub fn loss(
    old: Version<'_>,
    new: Version<'_>,
    duty: Duty,
    is_renamed: &dyn Fn(&str) -> bool,
) -> Result<Option<Loss>, TooComplex> {
    let space = &mut Space::default();
    let (old_parameters, new_parameters) = (old.summary.parameters(), new.summary.parameters());
    let (mut before, source_map) = old.load(space, old_parameters);
    let (mut after, new_source_map) = new.load(space, &aligned(new_parameters, old_parameters));
    let calls = after.effects.iter().zip(&new_source_map.effects);
    let tested = calls.filter(|(effect, at)| effect.usage().is_some() && (new.is_tested_at)(at.code));
    let promises = Vec::from_iter(tested.map(|(effect, _)| effect.name.clone()).filter(|it| is_awaited(&before, it)));
    take_as_true(space, &mut after, &promises);
    let mut wraps = before.effects.iter().any(|effect| effect.calls_a_parameter(space));
    // Middleware refuses wherever it does not hand the request on, however it returns.
    if duty == Duty::Wrapper
        && let Some(old_handover) = old.handover(space, &source_map)
        && let Some(new_handover) = new.handover(space, &new_source_map)
    {
        for (summary, goes_on) in [(&mut before, old_handover), (&mut after, new_handover)] {
            (summary.succeeds, summary.says_yes, summary.fails) = (goes_on, goes_on, space.formulas.not(goes_on));
        }
        wraps = false;
    }
    let duty = if duty == Duty::Wrapper && !wraps { Duty::Guard } else { duty };
    let has_new_signature = old_parameters != new_parameters;
    let [old_names, new_names] = [&before, &after].map(|it| it.effects.iter().map(|effect| &effect.name).collect());
    let mut versions =
        Versions { space, old: &before, new: &after, old_names, new_names, duty, has_new_signature, is_renamed };
    let loss = if before == after { None } else { versions.loss(&source_map) };
    if space.formulas.is_spent() { Err(TooComplex) } else { Ok(loss) }
}

fn is_awaited(summary: &Summary, name: &str) -> bool {
    let mut calls = summary.effects.iter().filter(|effect| effect.name == name);
    calls.any(|effect| matches!(effect.kind, EffectKind::Call { is_awaited: true, .. }))
}

/// A call that has lost its `await` gives a promise, which is true whatever it comes to.
fn take_as_true(space: &mut Space, summary: &mut Summary, calls: &[SmolStr]) {
    if calls.is_empty() {
        return;
    }
    let says_it_is_not = |&variable: &usize| {
        let atom = space.atom(variable);
        matches!(atom.relation, Relation::Falsy | Relation::Absent | Relation::Empty)
            && atom.operands.iter().all(|&it| space.is(it, Kind::Call) && calls.contains(&space[it].text))
    };
    let tests = space.formulas.support([summary.fails, summary.succeeds, summary.says_yes]);
    let ruled_out = Replacements::from_iter(tests.into_iter().filter(says_it_is_not).map(|it| (it, Formula::FALSE)));
    for formula in [&mut summary.fails, &mut summary.succeeds, &mut summary.says_yes] {
        *formula = space.formulas.substitute(*formula, &ruled_out);
    }
}

/// A parameter is the earlier version's of that name, or else the one whose place it has taken.
pub(crate) fn aligned(names: &[SmolStr], earlier: &[SmolStr]) -> Vec<SmolStr> {
    let aligned = names.iter().enumerate().map(|(position, name)| {
        let replaced = earlier.get(position).filter(|other| !names.contains(other) && !earlier.contains(name));
        replaced.unwrap_or(name).clone()
    });
    aligned.collect()
}

impl Version<'_> {
    /// When it hands a request on, if it is middleware.
    fn handover(&self, space: &mut Space, source_map: &SourceMap) -> Option<Formula> {
        let points = source_map.points.iter().filter(|(at, _)| (self.hands_on_at)(*at));
        points.map(|&(_, runs)| runs).reduce(|any, runs| space.formulas.or(any, runs))
    }

    fn load(&self, space: &mut Space, parameters: &[SmolStr]) -> (Summary, SourceMap) {
        let (mut summary, source_map) = self.summary.load(space, parameters);
        for &(_, runs) in source_map.points.iter().filter(|(at, _)| (self.fails_at)(*at)) {
            summary.fails = space.formulas.or(summary.fails, runs);
            summary.succeeds = space.formulas.without(summary.succeeds, runs);
            summary.says_yes = space.formulas.without(summary.says_yes, runs);
        }
        (summary, source_map)
    }
}

/// Two summaries in one space.
struct Versions<'v> {
    space: &'v mut Space,
    old: &'v Summary,
    new: &'v Summary,
    /// Of each version's effects.
    old_names: FxHashSet<&'v SmolStr>,
    new_names: FxHashSet<&'v SmolStr>,
    duty: Duty,
    has_new_signature: bool,
    is_renamed: &'v dyn Fn(&str) -> bool,
}

type Replacements = FxHashMap<usize, Formula>;

impl Versions<'_> {
    fn loss(&mut self, source_map: &SourceMap) -> Option<Loss> {
        let work = self.work();
        let [old_tests, new_tests] = [self.old, self.new].map(|summary| {
            let conditions = summary.effects.iter().map(|effect| effect.runs);
            self.space.formulas.support(conditions.chain([summary.fails, summary.succeeds, summary.says_yes]))
        });
        let replacements = self.replacements(&work, &old_tests, &new_tests);
        let is_gained = |it: &usize| !replacements.contains_key(it) && !self.is_throw(*it);
        let gained: Vec<usize> = new_tests.difference(&old_tests).copied().filter(is_gained).collect();

        let ((old_refuses, old_accepts), (_, new_accepts)) = (self.verdicts(self.old), self.verdicts(self.new));
        let new_accepts = self.with_old_failures(new_accepts, &old_tests);
        let formulas = &mut self.space.formulas;
        let [old_refuses, old_accepts, new_accepts] =
            [old_refuses, old_accepts, new_accepts].map(|formula| formulas.substitute(formula, &replacements));
        let (both_accept, let_through) =
            (formulas.and(old_accepts, new_accepts), formulas.and(old_refuses, new_accepts));

        let skipped = Vec::from_iter(work.into_iter().filter(|&it| self.is_skipped(it, both_accept, &replacements)));
        if let Some(&first) = skipped.first() {
            let followers = self.old.followers(self.space, first, self.old.succeeds);
            let lost = std::iter::once(first).chain(followers.into_iter().filter(|it| skipped.contains(it)));
            let lost = Lost::Work(lost.map(|effect| source_map.effects[effect].code).collect());
            return Some(Loss { lost, when: self.detour(first, &gained) });
        }
        let let_through = Some(self.space.feasible(let_through)).filter(|it| it.is_possible())?;
        let refusal = source_map.points.iter().find(|&&(_, runs)| {
            let runs = self.space.formulas.substitute(runs, &replacements);
            let is_refusal = !self.space.formulas.and(runs, old_accepts).is_possible();
            is_refusal && self.space.formulas.and(runs, let_through).is_possible()
        });
        Some(Loss { lost: Lost::Refusal(refusal.map(|(at, _)| *at)), when: self.way_through(let_through, &gained) })
    }

    /// In words, the outcome of a new test without which nothing is let through.
    fn way_through(&mut self, let_through: Formula, gained: &[usize]) -> Option<String> {
        gained.iter().find_map(|&variable| {
            let test = self.space.formula_of(variable);
            let formulas = &mut self.space.formulas;
            let (if_true, if_false) = (formulas.and(let_through, test), formulas.without(let_through, test));
            let is_needed = if_true.is_possible() != if_false.is_possible();
            is_needed.then(|| self.space.show_test(variable, if_true.is_possible()))
        })
    }

    /// When a version refuses, and when it lets its caller go on.
    fn verdicts(&mut self, summary: &Summary) -> (Formula, Formula) {
        if self.duty == Duty::Wrapper {
            // To hand a function back as it is lets every call of it through.
            let wrapped = Vec::from_iter(
                self.old.effects.iter().filter(|it| it.calls_a_parameter(self.space)).map(|it| it.object),
            );
            let hands_back = |effect: &Effect| {
                effect.kind == EffectKind::Return && wrapped.contains(&effect.arguments.first().copied())
            };
            let calls =
                summary.effects.iter().filter(|effect| effect.calls_a_parameter(self.space) || hands_back(effect));
            let calls = Vec::from_iter(calls.map(|effect| effect.runs));
            let formulas = &mut self.space.formulas;
            let accepts = calls.into_iter().fold(Formula::FALSE, |any, runs| formulas.or(any, runs));
            return (formulas.not(accepts), accepts);
        }
        let formulas = &mut self.space.formulas;
        let says_no = formulas.without(summary.succeeds, summary.says_yes);
        let (refuses, accepts) = match self.duty {
            Duty::CheckedStep if self.old.has_boolean_result => (says_no, summary.says_yes),
            Duty::Answer(true) => (says_no, summary.says_yes),
            Duty::Answer(false) => (summary.says_yes, says_no),
            _ => (Formula::FALSE, summary.succeeds),
        };
        (formulas.or(summary.fails, refuses), accepts)
    }

    /// A call that threw in the old version still does where it has become an operand, and no longer does where it has
    /// lost its `await`. The new version's summary knows neither.
    fn with_old_failures(&mut self, mut accepts: Formula, old_tests: &BTreeSet<usize>) -> Formula {
        for &variable in old_tests {
            let Relation::Throws(name) = self.space.atom(variable).relation.clone() else { continue };
            let has_lost_its_await = is_awaited(self.old, &name) && !is_awaited(self.new, &name);
            let calls = || self.new.effects.iter().filter(|effect| effect.name == name);
            if has_lost_its_await && calls().all(|effect| effect.usage() == Some(Usage::Discarded)) {
                accepts =
                    self.space.formulas.substitute(accepts, &Replacements::from_iter([(variable, Formula::FALSE)]));
            }
            for operand in calls().filter(|effect| effect.usage() == Some(Usage::Operand) && !effect.is_in_try()) {
                let (throws, formulas) = (self.space.formula_of(variable), &mut self.space.formulas);
                let fails = formulas.and(operand.runs, throws);
                accepts = formulas.without(accepts, fails);
            }
        }
        accepts
    }

    /// Makes each test that only the new version has stand for the one that it restates. Rules out the failures of
    /// calls that neither version was about, and the defaults that only one version has.
    fn replacements(&mut self, work: &[usize], old: &BTreeSet<usize>, new: &BTreeSet<usize>) -> Replacements {
        let restated = self.restated(old - new, new - old).into_iter();
        let mut replacements: Replacements =
            restated.map(|(after, before)| (after, self.space.formula_of(before))).collect();
        // Where the old version already went on after a failure, another call that may fail there makes no difference.
        let (_, accepts) = self.verdicts(self.old);
        let failures = Vec::from_iter(old.iter().copied().filter(|&variable| self.is_throw(variable)));
        let was_lenient = failures.into_iter().any(|variable| {
            let formulas = &mut self.space.formulas;
            let [if_fails, if_succeeds] =
                [true, false].map(|it| formulas.substitute(accepts, &Replacements::from_iter([(variable, it.into())])));
            formulas.without(if_fails, if_succeeds).is_possible()
        });
        for &variable in old.union(new) {
            let counts = match &self.space.atom(variable).relation {
                Relation::Throws(name) if old.contains(&variable) => self.is_about_a_failure_of(name, work),
                Relation::Throws(_) => !was_lenient,
                Relation::LeftOut => old.contains(&variable) && new.contains(&variable),
                _ => true,
            };
            replacements.extend((!counts).then_some((variable, Formula::FALSE)));
        }
        replacements
    }

    fn is_about_a_failure_of(&self, name: &str, work: &[usize]) -> bool {
        let is_handled = self.old.effects.iter().any(|effect| effect.name == name && effect.is_in_try());
        let is_work = work.iter().any(|&effect| self.old.effects[effect].name == name);
        let is_kept = self.new.effects.iter().any(|effect| effect.name == name);
        if is_kept { is_work || is_handled } else { is_handled && !self.duty.is_step() }
    }
}
