//! One version's summary, with its effects and tests paired with the other's.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{NodeRef, hash_of};
use uphold_semantic::behaviour::errors::errors_are_nullable;
use uphold_semantic::operations::{getter_field, operation};
use uphold_semantic::summary::{Effect, EffectKind, Focus, Region, SourceMap, Summary, TooComplex, Usage};
use uphold_semantic::symbolic::{Atom, Formula, Head, Relation, Space, TermId};
use uphold_semantic::{View, queries, routes};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Node};

use super::{Places, Version};
use crate::weakening::aligned;
use crate::{Features, Matching};

pub(super) struct Side<'v, 'a> {
    pub view: &'v View<'a>,
    pub unit: NodeRef<'a>,
    pub summary: Summary,
    pub map: SourceMap,
    /// For each effect, its place among the other version's.
    pub partners: Vec<Option<usize>>,
    /// For each effect: when it or a copy of it runs, whichever calls throw.
    pub runs: Vec<Formula>,
    /// For each effect: whether it is a write, or a call whose result goes no further than a check for failure.
    pub is_step: Vec<bool>,
    /// The variables of its tests. One that restates a test of the other version has that one's number.
    pub atoms: BTreeSet<usize>,
    /// The calls whose failure it tests for, where errors are values.
    pub checked: FxHashSet<usize>,
    /// The calls by their results. Of several, one that survives.
    pub makers: FxHashMap<TermId, usize>,
}

pub(super) fn load<'v, 'a>(
    space: &mut Space,
    old: Version<'v, 'a>,
    new: Version<'v, 'a>,
    places: &Places,
    focus: &Focus,
) -> Result<(Side<'v, 'a>, Side<'v, 'a>), TooComplex> {
    let (before, after) = (old.view.summary(old.unit.ptr(), focus)?, new.view.summary(new.unit.ptr(), focus)?);
    let loaded = before.load(space, before.parameters());
    let mut old = Side::new(space, old, loaded);
    let loaded = after.load(space, &aligned(after.parameters(), before.parameters()));
    let mut new = Side::new(space, new, loaded);
    for (before, after) in pair_effects(space, &old, &new).pairs().filter_map(|(before, after)| before.zip(after)) {
        (old.partners[before], new.partners[after]) = (Some(after), Some(before));
    }
    for side in [&mut old, &mut new] {
        let surviving = Vec::from_iter(side.pairs().filter_map(|(own, _)| Some((side.effect(own).result?, own))));
        side.makers.extend(surviving);
    }
    let restated = restated_tests(space, &old, &new, places);
    let objects = returned_objects(space, &old, &new);
    new.rename_tests(space, &restated, objects);
    old.join_copies(space);
    new.join_copies(space);
    Ok((old, new))
}

impl<'v, 'a> Side<'v, 'a> {
    fn new(space: &mut Space, Version { view, unit }: Version<'v, 'a>, (summary, map): (Summary, SourceMap)) -> Self {
        let conditions = map.tests.iter().map(|(_, holds)| *holds).chain(summary.effects.iter().map(|it| it.runs));
        let atoms = space.formulas.support(conditions);
        let makers = summary.effects.iter().enumerate().rev().filter_map(|(at, it)| Some((it.result?, at))).collect();
        let partners = vec![None; summary.effects.len()];
        let (runs, is_step, checked) = Default::default();
        let mut side = Side { view, unit, summary, map, partners, runs, is_step, atoms, checked, makers };
        side.checked = side.atoms.iter().filter_map(|&it| side.checked_call(space.atom(it))).collect();
        side.is_step = side.find_steps(space);
        side
    }

    pub fn effect(&self, effect: usize) -> &Effect {
        &self.summary.effects[effect]
    }

    pub fn code(&self, effect: usize) -> NodeRef<'a> {
        self.view.code(self.map.effects[effect].code)
    }

    pub fn site(&self, effect: usize) -> NodeRef<'a> {
        self.view.code(self.map.effects[effect].site)
    }

    /// The effects that survive, each with its partner.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.partners.iter().enumerate().filter_map(|(own, partner)| Some((own, (*partner)?)))
    }

    fn work(&self) -> impl Iterator<Item = usize> {
        (0..self.partners.len())
            .filter(|&it| matches!(self.effect(it).kind, EffectKind::Call { .. } | EffectKind::Write))
    }

    /// The calls and writes that have no partner.
    pub fn gone(&self) -> impl Iterator<Item = usize> {
        self.work().filter(|&effect| self.partners[effect].is_none())
    }

    pub fn is_rewritten(&self) -> bool {
        const FEW: usize = 5;
        self.gone().count() > FEW.max(self.work().count() / 2)
    }

    /// When it lets its caller go on: it neither fails nor answers no.
    pub fn accepts(&self, gives_an_answer: bool) -> Formula {
        if gives_an_answer { self.summary.says_yes } else { self.summary.succeeds }
    }

    /// Orders effects by how well they stand for the function's work. A call that starts with a sentence only reports.
    pub fn rank(&self, space: &Space, at: usize) -> impl Ord + use<> {
        let effect = self.effect(at);
        let is_a_sentence = |text: TermId| space.is(text, Kind::String) && space[text].text.contains(' ');
        let is_worded = effect.arguments.iter().take(2).any(|&it| {
            is_a_sentence(it) || (space.is(it, Kind::Template) && space[it].parts.iter().copied().any(is_a_sentence))
        });
        let is_work = self.is_step[at] || effect.usage() == Some(Usage::Returned) || self.is_a_request(space, at);
        (is_worded, !is_work, effect.is_exit(), effect.kind == EffectKind::Write)
    }

    /// Whether a call has a collaborator do something with the function's input, as `receipt = gateway.charge(order)` does.
    fn is_a_request(&self, space: &Space, at: usize) -> bool {
        let (effect, call) = (self.effect(at), self.code(at).node);
        let is_kept = || ast::assignment(ast::statement_of(call)).is_some_and(|(_, value)| ast::peel(value) == call);
        let only_reads = || {
            operation(call).is_some() || queries::link_of(call).is_some() || getter_field(call::callee(call)).is_some()
        };
        call.is(Kind::Call)
            && effect.object.is_some_and(|it| !space.has_parameter(it) || space[it].head == Head::Parameter)
            && effect.arguments.iter().any(|&it| space.has_parameter(it))
            && is_kept()
            && !only_reads()
    }

    /// The call whose failure a test is about, where errors are values.
    pub fn checked_call(&self, atom: &Atom) -> Option<usize> {
        let is_about_a_status = atom.relation == Relation::Absent && self.unit.language().data().error_values;
        is_about_a_status.then(|| self.makers.get(&atom.operands[0]).copied()).flatten()
    }

    /// When the call that such a test is about has failed.
    pub fn failure(&self, space: &mut Space, variable: usize) -> Formula {
        let is_absent = space.formula_of(variable);
        if errors_are_nullable(self.unit) { space.formulas.not(is_absent) } else { is_absent }
    }

    fn find_steps(&self, space: &mut Space) -> Vec<bool> {
        let (mut failures, mut used) = (FxHashMap::default(), FxHashSet::default());
        for &variable in &self.atoms {
            let atom = space.atom(variable).clone();
            if self.checked_call(&atom).is_some() {
                failures.insert(atom.operands[0], self.failure(space, variable));
            } else {
                used.extend(self.results_in(space, atom.operands));
            }
        }
        for effect in &self.summary.effects {
            let results = self.results_in(space, effect.operands().collect());
            let mut is_its_failure =
                |it: &TermId| failures.get(it).is_some_and(|&fails| space.formulas.implies(effect.runs, fails));
            used.extend(results.into_iter().filter(|result| !is_its_failure(result)));
        }
        // A variable that is marked as unused only keeps its value alive, as a lock's guard does.
        let is_only_held = |call: NodeRef<'a>| {
            ast::assignment(ast::statement_of(call.node))
                .is_some_and(|(target, _)| target.is(Kind::Name) && target.text().starts_with('_'))
        };
        // An error is kept in a variable, since more is done with it than to compare it.
        let is_compared = |call: NodeRef<'a>| {
            let asked = call::chained(call.node).and_then(Node::parent);
            call.parent().is_some_and(|it| it.is(Kind::Binary))
                || asked.is_some_and(|it| matches!(it.kind(), Kind::And | Kind::Or))
        };
        let is_step = |(at, effect): (usize, &Effect)| match effect.result {
            _ if effect.usage() == Some(Usage::Discarded) => true,
            Some(_) if ends_a_procedure(self.code(at).node) => true,
            Some(result) => {
                !used.contains(&result)
                    && ((failures.contains_key(&result) && !is_compared(self.code(at))) || is_only_held(self.code(at)))
            }
            None => effect.kind == EffectKind::Write,
        };
        self.summary.effects.iter().enumerate().map(is_step).collect()
    }

    /// The results of calls that some terms are made of, without those calls' own operands.
    pub fn results_in(&self, space: &Space, mut pending: Vec<TermId>) -> Vec<TermId> {
        let (mut seen, mut results) = (FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            if self.makers.contains_key(&term) {
                results.push(term);
            } else if seen.insert(term) {
                pending.extend(&space[term].parts);
            }
        }
        results
    }

    fn rename_tests(&mut self, space: &mut Space, restated: &FxHashMap<usize, usize>, false_ones: Vec<usize>) {
        let replacements = restated.iter().map(|(&own, &theirs)| (own, space.formula_of(theirs)));
        let replacements = replacements.chain(false_ones.iter().map(|&own| (own, Formula::FALSE))).collect();
        let conditions =
            self.summary.effects.iter_mut().map(|it| &mut it.runs).chain(self.map.tests.iter_mut().map(|it| &mut it.1));
        let formulas = Vec::from_iter(conditions.chain([
            &mut self.summary.fails,
            &mut self.summary.succeeds,
            &mut self.summary.says_yes,
        ]));
        space.formulas.substitute_all(formulas, &replacements);
        self.atoms = self
            .atoms
            .iter()
            .filter(|own| !false_ones.contains(own))
            .map(|own| *restated.get(own).unwrap_or(own))
            .collect();
    }

    fn join_copies(&mut self, space: &mut Space) {
        let is_throw = |variable: &usize| matches!(space.atom(*variable).relation, Relation::Throws(_));
        let throws = Vec::from_iter(self.atoms.iter().copied().filter(is_throw));
        let (mut joined, mut calm) = (FxHashMap::<u64, Formula>::default(), FxHashMap::<Formula, Formula>::default());
        for effect in &self.summary.effects {
            let runs = *calm.entry(effect.runs).or_insert_with(|| {
                let own = space.formulas.support([effect.runs]).into_iter().filter(|it| throws.contains(it));
                space.formulas.exists(effect.runs, Vec::from_iter(own))
            });
            let all = joined.entry(identity(effect)).or_default();
            *all = space.formulas.or(*all, runs);
        }
        self.runs = self.summary.effects.iter().map(|effect| joined[&identity(effect)]).collect();
    }
}

/// Whether a call is only returned because it is the last of several, where every function returns its last value.
fn ends_a_procedure(call: Node<'_>) -> bool {
    let Some(exit) = call.parent().filter(|it| it.is(Kind::Return) && it.has(Flags::IMPLICIT)) else { return false };
    let before = exit.parent().and_then(|block| block.children().take_while(|it| *it != exit).last());
    call.is(Kind::Call) && before.is_some_and(|it| it.is(Kind::Call))
}

fn kind_of(effect: &Effect) -> std::mem::Discriminant<EffectKind> {
    std::mem::discriminant(&effect.kind)
}

pub(super) fn identity(effect: &Effect) -> u64 {
    hash_of((kind_of(effect), &effect.name, effect.object, &effect.arguments))
}

fn pair_effects(space: &Space, old: &Side<'_, '_>, new: &Side<'_, '_>) -> Matching {
    let mut matching = Matching::new(old.partners.len(), new.partners.len());
    let mut by_key =
        |key: &dyn Fn(&Side<'_, '_>, usize) -> Option<u64>| matching.by_key(|it| key(old, it), |it| key(new, it));
    let statement = |side: &Side<'_, '_>, at: usize| ast::statement_of(side.code(at).node).fingerprint();
    // Of several copies, the one that stays runs in the same cases, or at least holds as much.
    let setting = |effect: &Effect| effect.regions.iter().filter(|it| matches!(it, Region::Holding(_))).count();
    let copy = |side: &Side<'_, '_>, at: usize| (identity(side.effect(at)), statement(side, at));
    by_key(&|side, at| Some(hash_of((copy(side, at), side.effect(at).runs, setting(side.effect(at))))));
    by_key(&|side, at| Some(hash_of((copy(side, at), setting(side.effect(at))))));
    by_key(&|side, at| Some(hash_of((copy(side, at), side.effect(at).runs))));
    by_key(&|side, at| Some(hash_of(copy(side, at))));
    by_key(&|side, at| Some(identity(side.effect(at))));
    by_key(&|side, at| Some(hash_of((kind_of(side.effect(at)), side.code(at).fingerprint()))));

    // A step of a chain is the same step when another one before it is gone.
    by_key(&|side, at| {
        let Effect { name, arguments, result, .. } = side.effect(at);
        (result.is_some() && arguments.iter().any(|&it| space.is(it, Kind::Pair))).then(|| hash_of((name, arguments)))
    });

    let features = |side: &Side<'_, '_>, unpaired: Vec<usize>| -> FxHashMap<usize, Features> {
        let of = |at: usize| {
            Features::new(parts_near(space, side.effect(at).operands().collect(), 3).map(|it| hash_of(&space[it].text)))
        };
        unpaired.into_iter().map(|at| (at, of(at))).collect()
    };
    let (before, after) = (features(old, matching.unpaired_old()), features(new, matching.unpaired_new()));
    let name = |side: &Side<'_, '_>, at: usize| {
        let effect = side.effect(at);
        Some(hash_of((kind_of(effect), &effect.name, routes::path_of(side.code(at).node))))
    };
    matching.by_score_within(
        |it| name(old, it),
        |it| name(new, it),
        |own, theirs| Some(before[&own].similarity(&after[&theirs])),
    );
    matching
}

/// Some terms and their parts, down to a depth.
pub(super) fn parts_near(space: &Space, terms: Vec<TermId>, depth: usize) -> impl Iterator<Item = TermId> {
    const MOST: usize = 200;
    let deeper =
        |level: &Vec<TermId>| Some(level.iter().flat_map(|&it| &space[it].parts).copied().take(MOST).collect());
    std::iter::successors(Some(terms), deeper).take(depth + 1).flatten()
}

/// Whether two values are made in the same way, as far as a depth. Of a call, only its name and its object count.
pub(super) fn resembles(space: &Space, one: TermId, other: TermId, depth: usize) -> bool {
    let (own, theirs) = (&space[one], &space[other]);
    let has_same_head = match (own.head, theirs.head) {
        (Head::Choice(_), Head::Choice(_)) => true,
        (left, right) => left == right && own.text == theirs.text,
    };
    let compared = if space.is(one, Kind::Call) || space.is(one, Kind::Record) { 1 } else { usize::MAX };
    let mut parts = own.parts.iter().zip(&theirs.parts).take(compared);
    one == other
        || (has_same_head && (depth == 0 || parts.all(|(&left, &right)| resembles(space, left, right, depth - 1))))
}

pub(super) fn is_presence(relation: &Relation) -> bool {
    matches!(relation, Relation::Falsy | Relation::Absent | Relation::Empty)
}

/// The new tests of whether an object is absent that the old version made just to return it, as it does a refusal.
fn returned_objects(space: &Space, old: &Side<'_, '_>, new: &Side<'_, '_>) -> Vec<usize> {
    let results = old.summary.effects.iter().filter(|it| it.kind == EffectKind::Return).flat_map(|it| &it.arguments);
    let is_made_for_it =
        |&result: &TermId| old.makers.get(&result).is_some_and(|&it| old.effect(it).usage() == Some(Usage::Returned));
    let results = Vec::from_iter(results.copied().filter(is_made_for_it));
    let is_about_one = |&variable: &usize| {
        let atom = space.atom(variable);
        is_presence(&atom.relation)
            && !old.unit.language().data().error_values
            && results.iter().any(|&it| resembles(space, it, atom.operands[0], 1))
    };
    new.atoms.difference(&old.atoms).copied().filter(is_about_one).collect()
}

/// Each test that only the new version has, with the one of the old version that asks the same.
fn restated_tests(space: &Space, old: &Side<'_, '_>, new: &Side<'_, '_>, places: &Places) -> FxHashMap<usize, usize> {
    let (lost, gained) = (Vec::from_iter(&old.atoms - &new.atoms), Vec::from_iter(&new.atoms - &old.atoms));
    let mut matching = Matching::new(lost.len(), gained.len());
    let asks_the_same = |depth: usize, own: &Atom, theirs: &Atom| {
        let are_alike = |others: &mut dyn Iterator<Item = &TermId>| {
            own.operands.iter().zip(others).all(|(&a, &b)| resembles(space, a, b, depth))
        };
        (own.relation == theirs.relation || (is_presence(&own.relation) && is_presence(&theirs.relation)))
            && (are_alike(&mut theirs.operands.iter())
                || (own.relation == Relation::Equal && are_alike(&mut theirs.operands.iter().rev())))
    };
    // A test that an edit took away does not live on in code that no edit touched.
    let edited = |side: &Side<'_, '_>, places: &Places| {
        let tests = side.map.tests.iter().filter(|(origin, _)| places.of(side.view.code(origin.site)).is_some());
        space.formulas.support(tests.map(|(_, holds)| *holds))
    };
    let (taken, written) = (edited(old, places), edited(new, &places.reversed()));
    let score = |depth: usize, own: usize, theirs: usize| {
        let is_of_a_kind =
            old.checked_call(space.atom(own)).is_some() == new.checked_call(space.atom(theirs)).is_some();
        let may_be = is_of_a_kind && (!taken.contains(&own) || written.contains(&theirs));
        (may_be && asks_the_same(depth, space.atom(own), space.atom(theirs))).then_some(1.0)
    };
    matching.by_score(|own, theirs| score(2, lost[own], gained[theirs]));
    // The same code asks the same question, whatever now comes before it.
    let spellings = |side: &Side<'_, '_>, only: &[usize]| {
        let mut spellings = FxHashMap::default();
        for &(origin, holds) in &side.map.tests {
            let own = Vec::from_iter(space.formulas.support([holds]).into_iter().filter(|it| only.contains(it)));
            if let [variable] = own[..] {
                spellings
                    .entry(variable)
                    .or_insert((side.view.code(origin.code).fingerprint(), space.atom(variable).relation.clone()));
            }
        }
        spellings
    };
    let (before, after) = (spellings(old, &lost), spellings(new, &gained));
    matching.by_key(|own| before.get(&lost[own]), |theirs| after.get(&gained[theirs]));
    matching.by_score(|own, theirs| score(0, lost[own], gained[theirs]));
    matching.pairs().filter_map(|(own, theirs)| Some((gained[theirs?], lost[own?]))).collect()
}
