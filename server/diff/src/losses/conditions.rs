//! Tests that stood before a surviving effect, and are gone.

use std::collections::{BTreeMap, BTreeSet};

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::{Exit, own_exits};
use uphold_semantic::summary::{Effect, EffectKind, Origin};
use uphold_semantic::symbolic::{Atom, Formula, Head, Relation, TermId};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node, Span};

use super::side::{identity, is_presence, parts_near};
use super::{Comparison, Difference, Otherwise, Question, What};

/// How many of the effects that depend on a test are tried.
const MAX_TRIED: usize = 4;

/// Something that happens in cases where it did not.
#[derive(Clone)]
pub(super) struct Opening {
    /// In the new version. `None` stands for the function's success.
    pub effect: Option<usize>,
    pub before: Formula,
    pub after: Formula,
    /// The variables of `before`.
    pub tests: BTreeSet<usize>,
}

/// The old version's tests that decide one branch or value.
pub(super) struct Condition<'a> {
    pub origin: Origin,
    pub whole: NodeRef<'a>,
    pub variables: Vec<usize>,
}

impl<'a> Comparison<'_, 'a> {
    pub(super) fn is_lost(&self, variable: usize) -> bool {
        self.old.atoms.contains(&variable) && !self.new.atoms.contains(&variable)
    }

    pub(super) fn lost_tests(&mut self) -> Vec<Difference<'a>> {
        let conditions = self.conditions(|variable| self.is_lost(variable));
        let mut openings = if conditions.is_empty() { Vec::new() } else { self.openings() };
        // A test that chose between two failures kept nothing from happening.
        if self.is_forward {
            openings.retain(|opening| !self.only_reports_a_failure(opening));
        }
        let lost = conditions.into_iter().filter_map(|condition| {
            let Some((opening, cases)) = self.opened_by(&condition, &openings) else {
                return self.lost_precaution(&condition);
            };
            let otherwise = self.otherwise(&condition, cases);
            let lost = self.lost_test(&condition, otherwise, opening.effect)?;
            let is_weakened = self.is_forward && lost.is_a_refusal() && self.is_weakened(&condition, &opening);
            (!self.only_checks_calls(&condition, cases)).then_some(Difference { is_weakened, ..lost })
        });
        let mut lost = Vec::from_iter(lost);
        let presences =
            self.conditions(|variable| !self.is_lost(variable) && is_presence(&self.space.atom(variable).relation));
        lost.extend(presences.iter().filter(|it| self.is_taken_away(it)).filter_map(|it| self.lost_null_test(it)));
        lost
    }

    /// Whether a test is gone from its place, although the same question is asked in another.
    pub(super) fn is_taken_away(&self, condition: &Condition<'a>) -> bool {
        let code = self.old.view.code(condition.origin.code);
        let copies = |unit: NodeRef<'a>| unit.descendants().filter(|it| it.fingerprint() == code.fingerprint()).count();
        let is_edited = condition.origin.code == condition.origin.site && self.places.of(code).is_some();
        self.is_forward && is_edited && copies(self.old.unit) > copies(self.new.unit)
    }

    /// Whether a new test follows from an old one, or asks only for the presence or a part of what had to be equal.
    fn is_weakened(&mut self, condition: &Condition<'a>, opening: &Opening) -> bool {
        let mut gained = self.space.formulas.support([opening.after]);
        gained.retain(|it| !self.old.atoms.contains(it));
        let (&[own], &[theirs]) = (&condition.variables[..], &Vec::from_iter(gained)[..]) else { return false };
        let (before, after) = (self.space.atom(own), self.space.atom(theirs));
        let compares_inputs = before.operands.iter().all(|&it| self.space.has_parameter(it));
        let asks_less = before.relation == Relation::Equal
            && (after.relation == Relation::Contains || (is_presence(&after.relation) && compares_inputs))
            && after.operands.iter().all(|it| before.operands.contains(it));
        let stopped = self.space.formulas.without(opening.before, opening.after);
        asks_less || !self.space.feasible(stopped).is_possible()
    }

    fn only_reports_a_failure(&mut self, opening: &Opening) -> bool {
        let is_a_step = opening.effect.is_some_and(|effect| self.new.is_step[effect]);
        !is_a_step && self.space.formulas.implies(opening.after, self.new.summary.fails)
    }

    /// Whether a test was the `?` or the `unwrap` of a value that is no longer needed, or whose failure is now returned as it is.
    fn is_unwrapping_in_vain(&self, test: NodeRef<'a>) -> bool {
        let is_returned =
            |copy: Node<'a>| copy.parent().is_some_and(|it| matches!(it.kind(), Kind::Return | Kind::Tail));
        let mut copies = self.new.unit.descendants().filter(|it| it.fingerprint() == test.fingerprint());
        let is_a_value = test.parent().is_some_and(|it| it.is(Kind::Propagate) && !ast::is_statement(it));
        let is_unwrapped = call::meaning(test.node) == Some(Meaning::Unwraps) && !ast::is_statement(test.node);
        let is_gone = || {
            let start =
                std::iter::successors(Some(test.node), |it| ast::Call::cast(*it).and_then(|it| call::receiver(*it)));
            let start = start.take_while(|it| it.is(Kind::Call) || !is_unwrapped).last().unwrap_or(test.node);
            self.new.unit.descendants().all(|it| it.fingerprint() != start.fingerprint())
        };
        self.is_forward && (is_a_value || is_unwrapped) && (copies.any(is_returned) || is_gone())
    }

    /// In `x?.let { … } ?: refusal` the refusal is meant for `x`. It also takes a null from the block, by accident.
    fn is_about_a_blocks_result(&self, test: NodeRef<'a>) -> bool {
        let either = test.lineage().take(2).find(|it| it.is(Kind::Or)).map(ast::Binary::of);
        either.filter(|it| it.left().is(Kind::Block)).is_some_and(|either| {
            self.new.unit.descendants().any(|it| it.fingerprint() == either.right().fingerprint())
        })
    }

    /// Whether a condition only stopped the work after the failure of calls that are gone, or are still checked.
    fn only_checks_calls(&mut self, condition: &Condition<'a>, cases: Formula) -> bool {
        condition.variables.iter().all(|&variable| {
            let atom = self.space.atom(variable);
            let is_gone = match self.old.checked_call(atom) {
                Some(call) => self.old.partners[call].is_none_or(|it| self.new.checked.contains(&it)),
                // A built-in has no effect to pair.
                None => {
                    !condition.whole.is(Kind::If)
                        && atom.relation == Relation::Absent
                        && self.space.is(atom.operands[0], Kind::Call)
                        && !self.old.makers.contains_key(&atom.operands[0])
                }
            };
            let failure = self.old.failure(self.space, variable);
            is_gone && self.space.formulas.implies(cases, failure)
        })
    }

    /// A test that kept no effect from running may have picked the items of a value, or kept a member from being read.
    fn lost_precaution(&self, condition: &Condition<'a>) -> Option<Difference<'a>> {
        let space = &*self.space;
        let operands =
            condition.variables.iter().flat_map(|&variable| &space.atom(variable).operands).copied().collect();
        let collection =
            parts_near(space, operands, 3).find(|&it| space[it].head == Head::Item).map(|item| space[item].parts[0]);
        let picks = |&(own, theirs): &(usize, usize)| {
            let terms = |effect: &Effect| space.subterms(&Vec::from_iter(effect.operands()));
            let is_picked = |&term: &TermId| {
                let is_a_list =
                    space[term].parts.iter().any(|&it| space.is(it, Kind::List) || space[it].head == Head::Wrapped);
                matches!(space[term].head, Head::Choice(test) if is_a_list && space.formulas.support([test]).contains(&condition.variables[0]))
            };
            collection.is_some_and(|it| terms(self.new.effect(theirs)).contains(&it))
                && terms(self.old.effect(own)).iter().any(is_picked)
        };
        let mut altered = self
            .old
            .pairs()
            .filter(|&(own, theirs)| identity(self.old.effect(own)) != identity(self.new.effect(theirs)));
        if let Some((_, theirs)) = collection.and_then(|_| altered.find(picks)) {
            return self.lost_test(condition, Otherwise::Skips, Some(theirs));
        }
        // Any new question may stand in for an old one.
        if !self.is_forward {
            return self.lost_test(condition, Otherwise::Chooses, None);
        }
        self.lost_end_of_loop(condition).or_else(|| self.lost_null_test(condition))
    }

    /// A `break` after a loop's work stops only later turns, which a summary does not take.
    fn lost_end_of_loop(&self, condition: &Condition<'a>) -> Option<Difference<'a>> {
        let branch = ast::If::cast(condition.whole.node).filter(|it| it.else_branch().is_none())?.then_branch();
        let exit = branch.children().last().filter(|it| it.is(Kind::Break)).unwrap_or(branch);
        let left = exit.ancestors().find(|it| it.is(Kind::Loop) || it.has(Flags::BREAKABLE));
        let left = left.filter(|it| it.is(Kind::Loop) && exit.is(Kind::Break))?;
        let is_its_work = |&(own, _): &(usize, usize)| self.old.is_step[own] && left.contains(self.old.site(own).node);
        let (_, work) = self.old.pairs().find(is_its_work)?;
        self.lost_test(condition, Otherwise::Leaves, Some(work))
    }

    /// The first part of `a && a.b`.
    fn lost_null_test(&self, condition: &Condition<'a>) -> Option<Difference<'a>> {
        let is_a_part = self
            .old
            .view
            .code(condition.origin.code)
            .ancestors()
            .take(2)
            .any(|it| matches!(it.kind(), Kind::And | Kind::Or));
        let lost = self.lost_test(condition, Otherwise::Skips, None).filter(|_| is_a_part)?;
        matches!(lost.what, What::Test { is_partial: true, asks: Question::Presence { is_read: true }, .. })
            .then_some(lost)
    }

    /// `None` if the new version passes over an absent value in another way.
    pub(super) fn lost_test(
        &self,
        condition: &Condition<'a>,
        otherwise: Otherwise,
        effect: Option<usize>,
    ) -> Option<Difference<'a>> {
        let asks = self.question(condition);
        let asked = ast::If::cast(condition.whole).map_or(condition.whole, ast::If::condition);
        let others = self.old.map.tests.iter().filter(|(origin, _)| {
            origin.code.file == asked.file && asked.contains(self.old.view.code(origin.code).node)
        });
        let is_partial =
            self.space.formulas.support(others.map(|(_, holds)| *holds)).iter().any(|it| self.new.atoms.contains(it))
                && matches!(asked.kind(), Kind::And | Kind::Or | Kind::Not)
                && asked.descendants().any(|it| matches!(it.kind(), Kind::And | Kind::Or));
        let lost = self.about_a_test(What::Test { otherwise, is_partial, asks }, condition, effect);
        // A loop that counts in another way still ends.
        let ends_a_loop = ast::Loop::cast(lost.whole).is_some_and(|it| it.condition() == Some(lost.code));
        let is_passed_over = matches!(asks, Question::Presence { .. }) && self.is_chained_optionally(lost.code);
        let is_moot = self.is_unwrapping_in_vain(lost.code) || self.is_about_a_blocks_result(lost.code);
        (!ends_a_loop && !is_passed_over && !is_moot).then_some(lost)
    }

    fn question(&self, condition: &Condition<'a>) -> Question {
        let space = &*self.space;
        let atoms = Vec::from_iter(condition.variables.iter().map(|&variable| space.atom(variable)));
        let is_looked_up = |term: TermId| {
            let mut lookups = parts_near(space, vec![term], 1).filter(|&it| space.is(it, Kind::Index));
            lookups.any(|it| matches!(space[it].parts[..], [_, key] if !space[key].parts.is_empty() || space.has_parameter(key)))
        };
        let is_fetched_for_it =
            |term: TermId| self.old.makers.get(&term).is_some_and(|&it| self.old.partners[it].is_none());
        let is_about_presence = |atom: &&Atom| {
            is_presence(&atom.relation) && !is_fetched_for_it(atom.operands[0]) && self.old.checked_call(atom).is_none()
        };
        if atoms
            .iter()
            .any(|it| it.relation == Relation::Contains || (is_presence(&it.relation) && is_looked_up(it.operands[0])))
        {
            return Question::Membership;
        }
        if !atoms.iter().all(is_about_presence) {
            return Question::Other;
        }
        let code = self.old.view.code(condition.origin.code);
        let sources = atoms
            .iter()
            .filter_map(|atom| self.old.map.terms.get(&atom.operands[0]))
            .map(|it| self.old.view.code(it.code).node);
        let spellings = Vec::from_iter(code.children().chain([code.node]).chain(sources).map(Node::fingerprint));
        let mut members = self.new.unit.node.descendants().filter_map(ast::Member::cast);
        let is_read = members.any(|member| spellings.contains(&member.object().fingerprint()));
        // A field that is true or not, and is never read any further, is a flag.
        let is_a_flag = |atom: &&Atom| atom.relation == Relation::Falsy && space.is(atom.operands[0], Kind::Member);
        if !is_read && atoms.iter().any(is_a_flag) { Question::Other } else { Question::Presence { is_read } }
    }

    pub(super) fn about_a_test(&self, what: What, condition: &Condition<'a>, effect: Option<usize>) -> Difference<'a> {
        let operands = condition.variables.iter().flat_map(|&variable| &self.space.atom(variable).operands);
        let difference = self.difference(what, condition.origin, &Vec::from_iter(operands.copied()));
        Difference { whole: condition.whole, effect: effect.map(|it| self.new.site(it)), ..difference }
    }

    /// Whether the new version reads a member of what a test was about with `?.`.
    fn is_chained_optionally(&self, test: NodeRef<'a>) -> bool {
        self.new.unit.descendants().filter(|it| matches!(it.kind(), Kind::Member | Kind::Index | Kind::Call)).any(
            |access| {
                let Some(object) = access.children().next() else { return false };
                let rest = Span { start: object.span().end, end: access.span().end.max(object.span().end) };
                (access.file().text().slice(rest).trim_start().starts_with("?.") || ast::is_safe_navigation(access))
                    && test.descendants().any(|it| it.fingerprint() == object.fingerprint())
            },
        )
    }

    /// Groups some of the old version's tests by the branch that they decide.
    pub(super) fn conditions(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Condition<'a>> {
        let mut origins = BTreeMap::<usize, Vec<Origin>>::new();
        for &(origin, holds) in &self.old.map.tests {
            let is_a_question = |it: &usize| {
                !matches!(self.space.atom(*it).relation, Relation::Throws(_) | Relation::LeftOut | Relation::Built(_))
            };
            let variables = self.space.formulas.support([holds]).into_iter().filter(is_a_question);
            variables
                .filter(|&it| is_wanted(it))
                .for_each(|variable| origins.entry(variable).or_default().push(origin));
        }
        let mut conditions = BTreeMap::<(NodePtr, NodePtr), Condition<'a>>::new();
        for (variable, origins) in origins {
            let code = |origin: &Origin| self.old.view.code(origin.code);
            let origin =
                *origins.iter().find(|it| self.places.of(self.old.view.code(it.site)).is_some()).unwrap_or(&origins[0]);
            let later = origins.iter().skip_while(|it| **it != origin);
            let branch = later.filter(|it| it.code.file == origin.code.file).find_map(|it| branch_of(code(it)));
            let whole = branch.unwrap_or_else(|| code(&origin).at(ast::statement_of(code(&origin).node)));
            let key = (if origin.site == origin.code { whole.ptr() } else { origin.site }, whole.ptr());
            conditions
                .entry(key)
                .or_insert(Condition { origin, whole, variables: Vec::new() })
                .variables
                .push(variable);
        }
        conditions.into_values().collect()
    }

    pub(super) fn openings(&mut self) -> Vec<Opening> {
        let (old, new) = (self.old, self.new);
        let mut pairs = Vec::from_iter(
            old.pairs().filter(|&(own, _)| !matches!(old.effect(own).kind, EffectKind::Throw | EffectKind::Declare)),
        );
        pairs.sort_by_key(|&(own, _)| old.rank(self.space, own));
        let effects = pairs.into_iter().map(|(own, theirs)| (Some(theirs), old.runs[own], new.runs[theirs]));
        let gives_an_answer =
            old.summary.has_boolean_result && new.summary.has_boolean_result && old.summary.fails.is_possible();
        let formulas = &mut self.space.formulas;
        let opened = effects.chain([(None, old.accepts(gives_an_answer), new.accepts(gives_an_answer))]).filter_map(
            |(effect, before, after)| {
                if formulas.implies(after, before) {
                    return None;
                }
                Some(Opening { effect, before, after, tests: formulas.support([before]) })
            },
        );
        opened.collect()
    }

    /// An effect that now runs where a condition kept it from running, with those cases.
    pub(super) fn opened_by(&mut self, condition: &Condition<'a>, openings: &[Opening]) -> Option<(Opening, Formula)> {
        let asked = ast::If::cast(condition.whole).map_or(condition.whole, ast::If::condition);
        let is_asked =
            |effect: usize| self.new.partners[effect].is_some_and(|own| asked.contains(self.old.code(own).node));
        let depends = |opening: &&Opening| {
            condition.variables.iter().any(|it| opening.tests.contains(it)) && !opening.effect.is_some_and(is_asked)
        };
        // A test of whether a value is there was for the effect that reads from it.
        let atoms = condition.variables.iter().map(|&it| self.space.atom(it));
        let tested = Vec::from_iter(atoms.filter(|it| is_presence(&it.relation)).map(|it| it.operands[0]));
        let reads_it = |effect: usize| {
            let effect = self.new.effect(effect);
            let members =
                parts_near(self.space, effect.operands().collect(), 2).filter(|&it| self.space.is(it, Kind::Member));
            members.map(|it| self.space[it].parts[0]).chain(effect.object).any(|it| tested.contains(&it))
        };
        let mut candidates = Vec::from_iter(openings.iter().filter(depends).take(MAX_TRIED));
        candidates.sort_by_key(|opening| !opening.effect.is_some_and(reads_it));
        candidates.into_iter().find_map(|opening| {
            let formulas = &mut self.space.formulas;
            let opened = formulas.without(opening.after, opening.before);
            let hinges = condition.variables.iter().fold(Formula::FALSE, |any, &variable| {
                let hinges = formulas.hinges_on(opening.before, variable);
                formulas.or(any, hinges)
            });
            let cases = formulas.and(opened, hinges);
            (cases.is_possible() && self.space.feasible(cases).is_possible()).then(|| (opening.clone(), cases))
        })
    }

    pub(super) fn otherwise(&mut self, condition: &Condition<'a>, cases: Formula) -> Otherwise {
        let leaves = |branch: NodeRef<'a>| !own_exits(branch).contains(&Exit::Ends);
        let jumps = condition.whole.is(Kind::If) && own_exits(condition.whole).contains(&Exit::Jumps);
        let fails = !jumps && self.space.formulas.implies(cases, self.old.summary.fails);
        match ast::If::cast(condition.whole) {
            Some(choice)
                if (leaves(choice.then_branch())
                    || choice.else_branch().is_some_and(leaves)
                    || self.old.view.always_leaves(choice.then_branch()))
                    && fails =>
            {
                Otherwise::Fails
            }
            None if condition.whole.is(Kind::Switch) => Otherwise::Chooses,
            None if fails => Otherwise::Fails,
            Some(choice) if choice.else_branch().is_none() => {
                let holds_work = self
                    .old
                    .pairs()
                    .any(|(own, _)| self.old.is_step[own] && choice.then_branch().contains(self.old.code(own).node));
                let is_gone = condition.variables.iter().all(|&it| self.is_lost(it));
                if leaves(choice.then_branch()) && !(holds_work && is_gone) {
                    Otherwise::Leaves
                } else {
                    Otherwise::Skips
                }
            }
            Some(choice) if choice.else_branch().is_some_and(leaves) != leaves(choice.then_branch()) => {
                Otherwise::Leaves
            }
            None if condition.whole.is(Kind::Assert) => Otherwise::Fails,
            None => Otherwise::Skips,
            _ => Otherwise::Chooses,
        }
    }
}

/// The `If` whose condition holds some code.
fn branch_of(code: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let is_condition =
        |part: &Node<'_>| part.parent().and_then(ast::If::cast).is_some_and(|it| it.condition() == *part);
    let condition = code
        .lineage()
        .take_while(|it| {
            !ast::is_statement(*it)
                || it.parent().is_some_and(|block| block.parent().is_some_and(|it| it.is(Kind::Function)))
        })
        .find(is_condition)?;
    condition.parent().map(|branch| code.at(branch))
}
