//! What a surviving effect's values had: what was applied to them, their operands, and their annotations.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_semantic::summary::{EffectKind, Origin};
use uphold_semantic::symbolic::{Formula, Head, TermId};

use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::side::{parts_near, resembles};
use super::{Comparison, Difference, Otherwise, Side, What};
use crate::Matching;

/// How many calls deep a value is looked for in what was made of it.
const MAX_WRAPPERS: usize = 5;
/// The words of SQL that narrow what a statement reads or writes.
const NARROWING: [&str; 7] = ["where", "and", "limit", "distinct", "having", "update", "conflict"];

/// A walk over the operands of two versions of an effect, side by side.
struct Walk<'w, 'c, 'a> {
    comparison: &'w Comparison<'c, 'a>,
    /// The effect in each version.
    pair: (usize, usize),
    seen: &'w mut FxHashSet<(TermId, TermId)>,
    found: &'w mut Vec<Difference<'a>>,
}

impl<'a> Comparison<'_, 'a> {
    pub(super) fn lost_values(&mut self) -> Vec<Difference<'a>> {
        let (old, new) = (self.old, self.new);
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for (own, theirs) in old.pairs() {
            let (before, after) = (old.effect(own), new.effect(theirs));
            let mut walk = Walk { comparison: self, pair: (own, theirs), seen: &mut seen, found: &mut found };
            match (before.object, after.object) {
                (Some(before), Some(after)) => walk.value(before, after, false),
                (Some(start), None) => walk.start_of_chain(start),
                _ => {}
            }
            walk.operands(&before.arguments, &after.arguments, Some(old.map.effects[own]), old.is_step[own]);
        }
        let is_parameter = |own: &usize| old.effect(*own).kind == EffectKind::Declare && old.code(*own).is(Kind::Param);
        for own in (0..old.partners.len()).filter(|&it| old.partners[it].is_none()).filter(is_parameter) {
            let marks = &old.effect(own).arguments;
            found.extend((!marks.is_empty()).then(|| self.difference(What::Annotation, old.map.effects[own], marks)));
        }
        self.space.formulas.spend(seen.len());
        found.retain(|it| it.what != What::Applied || !self.is_handed_on(it.code));
        let mut reported = FxHashSet::default();
        found.retain(|it| reported.insert((it.code.ptr(), it.site.ptr(), std::mem::discriminant(&it.what))));
        found
    }
}

impl<'a> Walk<'_, '_, 'a> {
    /// `is_given` says that the value is an argument of a step, or a field of one.
    fn value(&mut self, before: TermId, after: TermId, is_given: bool) {
        let Comparison { space, old, new, is_forward, .. } = self.comparison;
        if before == after || !self.seen.insert((before, after)) {
            return;
        }
        // Of several steps of one name in a chain, the one with the same arguments is the one that stays.
        let is_the_same_link = space.is(before, Kind::Call)
            && resembles(space, before, after, 0)
            && space[before].parts.len() > 1
            && space[before].parts.get(1..) == space[after].parts.get(1..);
        if is_the_same_link {
            return self.value(space[before].parts[0], space[after].parts[0], false);
        }
        if let Some((wrappers, inner)) = self.unwrap(old, before, after) {
            wrappers.into_iter().for_each(|wrapper| self.applied(wrapper, inner));
            return self.value(inner, after, false);
        }
        if let Some((wrappers, inner)) = self.unwrap(new, after, before) {
            let origin = old.map.effects[self.pair.0];
            let altering = wrappers.into_iter().filter(|_| is_given && *is_forward && space.has_parameter(before));
            if let Some(successor) = altering.filter_map(|it| new.map.terms.get(&it)).next() {
                let successor = Some(new.view.code(successor.code));
                self.push(Difference { successor, ..self.comparison.difference(What::Altered, origin, &[before]) });
            }
            return self.value(before, inner, false);
        }
        let (own, theirs) = (&space[before], &space[after]);
        match (own.head, theirs.head) {
            (Head::Boolean(was), Head::Boolean(is))
                if ![was, is].iter().any(|it| [Formula::TRUE, Formula::FALSE].contains(it)) =>
            {
                self.lost_tests(was, Otherwise::Chooses);
            }
            (Head::Code(Kind::Call | Kind::Record | Kind::List), _) if resembles(space, before, after, 0) => {
                let has_object = usize::from(!space.is(before, Kind::List));
                (own.parts.iter().zip(&theirs.parts).take(has_object))
                    .for_each(|(&own, &theirs)| self.value(own, theirs, false));
                let [own, theirs] = [own, theirs].map(|it| it.parts.get(has_object..).unwrap_or_default());
                self.operands(
                    own,
                    theirs,
                    old.map.terms.get(&before).copied(),
                    is_given && !space.is(before, Kind::Call),
                );
            }
            (Head::Code(Kind::String | Kind::Template | Kind::Binary), _) if self.lost_clause(before, after) => {}
            _ if resembles(space, before, after, 0)
                && own.parts.len() == theirs.parts.len()
                && !own.parts.is_empty() =>
            {
                own.parts.iter().zip(&theirs.parts).for_each(|(&own, &theirs)| self.value(own, theirs, is_given));
            }
            (Head::Code(Kind::Call), Head::Code(Kind::Call))
                if !space.is(own.parts[0], Kind::Missing) && resembles(space, own.parts[0], theirs.parts[0], 1) =>
            {
                self.lost_operand(What::Replaced, before, old.map.terms.get(&before).copied(), None, Some(after));
                self.value(own.parts[0], theirs.parts[0], false);
            }
            _ => self.rewritten(before, after),
        }
    }

    /// The calls that are gone from around a value, outermost first, with that value.
    fn unwrap(&self, side: &Side<'_, 'a>, outer: TermId, wanted: TermId) -> Option<(Vec<TermId>, TermId)> {
        let space = &*self.comparison.space;
        let is_gone = |term: TermId| side.makers.get(&term).is_none_or(|&call| side.partners[call].is_none());
        let is_literal =
            space[wanted].parts.is_empty() && matches!(space[wanted].head, Head::Code(_) | Head::Boolean(_));
        let mut level = vec![(Vec::new(), outer)];
        for _ in 0..if is_literal { 0 } else { MAX_WRAPPERS } {
            let deeper = level.into_iter().flat_map(|(wrappers, term): (Vec<TermId>, TermId)| {
                let parts = match space[term].head {
                    Head::Code(Kind::Call) if is_gone(term) => &space[term].parts[..],
                    // It is still made, for other effects.
                    Head::Code(Kind::Call)
                        if space[term].parts.contains(&wanted)
                            && term != wanted
                            && !resembles(space, term, wanted, 0) =>
                    {
                        &space[term].parts[..]
                    }
                    Head::Choice(_) if space[wanted].parts.len() != 2 || !resembles(space, term, wanted, 1) => {
                        &space[term].parts[..]
                    }
                    Head::Code(Kind::Index) | Head::Converted | Head::Wrapped if !resembles(space, term, wanted, 0) => {
                        &space[term].parts[..1]
                    }
                    Head::Code(Kind::Pair | Kind::Spread | Kind::List) | Head::Item if term != outer => {
                        &space[term].parts[..]
                    }
                    Head::Code(Kind::Record) if !space.is(wanted, Kind::Record) => &space[term].parts[..],
                    _ => &[],
                };
                parts.iter().map(move |&part| ([&wrappers[..], &[term]].concat(), part))
            });
            level = deeper.take(64).collect();
            let same = level.iter().find(|(_, inner)| *inner == wanted);
            if let Some(found) = same.or_else(|| level.iter().find(|(_, inner)| resembles(space, *inner, wanted, 1))) {
                return Some(found.clone());
            }
        }
        None
    }

    /// The first step of a chain, which had no object either.
    fn start_of_chain(&mut self, start: TermId) {
        let Comparison { space, old, .. } = self.comparison;
        let is_gone = old.makers.get(&start).is_some_and(|&call| old.partners[call].is_none());
        let object = space[start].parts.first().filter(|it| is_gone && space.is(**it, Kind::Missing));
        if let Some(&object) = object.filter(|_| space[start].parts.len() > 1) {
            self.applied(start, object);
        }
    }

    fn applied(&mut self, wrapper: TermId, input: TermId) {
        let Comparison { space, old, .. } = self.comparison;
        match (space[wrapper].head, old.map.terms.get(&wrapper)) {
            (Head::Choice(condition), _) => self.lost_tests(condition, Otherwise::Corrects),
            (Head::Code(Kind::Call | Kind::Index) | Head::Converted, Some(&origin)) => {
                // A step of a chain is known by its arguments, since they may move to another step.
                let (parts, is_a_link) =
                    (&space[wrapper].parts, space.is(wrapper, Kind::Call) && space[wrapper].parts[0] == input);
                let has_operands =
                    is_a_link && parts[1..].iter().any(|&it| space.has_parameter(it) || space.is(it, Kind::Pair));
                let about = if has_operands { &parts[1..] } else { std::slice::from_ref(&wrapper) };
                let whole = old.code(self.pair.0);
                let difference = self.comparison.difference(What::Applied, origin, about);
                let place = difference.place.or_else(|| self.comparison.places.of(old.site(self.pair.0)));
                self.push(Difference { input: Some(input), whole, place, ..difference });
            }
            _ => {}
        }
    }

    fn lost_tests(&mut self, condition: Formula, otherwise: Otherwise) {
        let comparison = self.comparison;
        let variables = comparison.space.formulas.support([condition]);
        let conditions = comparison.conditions(|it| variables.contains(&it) && comparison.is_lost(it));
        self.found.extend(conditions.iter().filter_map(|it| comparison.lost_test(it, otherwise, Some(self.pair.1))));
    }

    /// Arguments, entries or annotations. `holder` is the old code that lists them.
    fn operands(&mut self, before: &[TermId], after: &[TermId], holder: Option<Origin>, are_given: bool) {
        let space = &*self.comparison.space;
        let key = |term: TermId| space.is(term, Kind::Pair).then(|| &space[space[term].parts[0]].text);
        let mut matching = Matching::new(before.len(), after.len());
        let is_in_place = |at: usize| before.len() == after.len() && before[at] == after[at];
        matching.by_key(|at| is_in_place(at).then_some(at), |at| is_in_place(at).then_some(at));
        matching.by_key(|own| Some(before[own]), |theirs| Some(after[theirs]));
        matching.by_key(|own| key(before[own]), |theirs| key(after[theirs]));
        matching.by_score(|own, theirs| {
            (key(before[own]).is_none() && resembles(space, before[own], after[theirs], 0)).then_some(1.0)
        });
        matching.by_key(
            |own| key(before[own]).is_none().then_some(()),
            |theirs| key(after[theirs]).is_none().then_some(()),
        );
        for (own, theirs) in matching.pairs() {
            let Some(own) = own else { continue };
            let origin = holder.and_then(|holder| self.operand_at(holder, own, before));
            let origin = origin.or_else(|| self.comparison.old.map.terms.get(&before[own]).copied());
            let Some(theirs) = theirs.map(|at| after[at]) else {
                self.lost_operand(What::Operand, before[own], origin, holder, None);
                continue;
            };
            let values = [before[own], theirs].map(|it| if key(it).is_some() { space[it].parts[1] } else { it });
            let count = self.found.len();
            self.value(values[0], values[1], are_given);
            let is_rewritten = self.found.len() == count
                && !resembles(space, values[0], values[1], 0)
                && self.unwrap(self.comparison.new, values[1], values[0]).is_none();
            if is_rewritten {
                self.lost_operand(What::Replaced, before[own], origin, holder, Some(theirs));
                let is_a_constant = space[values[0]].parts.is_empty() && !space.has_parameter(values[0]);
                // A parameter is a term that no code made, so it is found by its name.
                if let Some(lost) = self.found.get_mut(count).filter(|it| it.successor.is_none() && is_a_constant) {
                    let effect = self.comparison.new.code(self.pair.1);
                    let is_its_name = |it: &Node<'a>| it.is(Kind::Name) && it.text() == space[values[1]].text;
                    let operand = effect.descendants().rfind(is_its_name).map(|it| effect.at(it));
                    lost.successor = operand.filter(|_| space[values[1]].parts.is_empty());
                }
            }
        }
    }

    /// The code of an operand, where its holder spells out each.
    fn operand_at(&self, holder: Origin, position: usize, all: &[TermId]) -> Option<Origin> {
        let code = self.comparison.old.view.code(holder.code);
        let skipped = match code.kind() {
            Kind::Call | Kind::Record | Kind::Assign => 1,
            Kind::List | Kind::Return => 0,
            _ => return None,
        };
        let operand =
            code.children().nth(skipped + position).filter(|_| code.children().count() == skipped + all.len())?;
        // What a variable holds was written where the variable got it.
        let is_a_variable = operand.is(Kind::Name) && self.comparison.places.of(code.at(operand)).is_none();
        let code = code.at(operand).ptr();
        (!is_a_variable).then_some(Origin { code, site: if holder.site == holder.code { code } else { holder.site } })
    }

    fn lost_operand(
        &mut self,
        what: What,
        term: TermId,
        origin: Option<Origin>,
        holder: Option<Origin>,
        successor: Option<TermId>,
    ) {
        let Comparison { old, new, .. } = self.comparison;
        let is_declared = old.effect(self.pair.0).kind == EffectKind::Declare;
        let what = if is_declared { What::Annotation } else { what };
        let Some(mut difference) = origin.map(|origin| self.comparison.difference(what, origin, &[term])) else {
            return;
        };
        difference.whole = holder.map_or(difference.code, |it| old.view.code(it.code));
        // A shared list loses an entry for this effect when the effect takes another list.
        difference.place = difference
            .place
            .or_else(|| self.comparison.places.of(old.site(self.pair.0)).filter(|_| what == What::Operand));
        difference.successor = successor.and_then(|it| new.map.terms.get(&it)).map(|it| new.view.code(it.code));
        self.push(difference);
    }

    /// Where a value is built in another way, a part of it may still be there without what was applied to it.
    fn rewritten(&mut self, before: TermId, after: TermId) {
        let Comparison { space, old, new, .. } = self.comparison;
        let is_text = |term: TermId| matches!(space[term].head, Head::Code(Kind::Template | Kind::Binary));
        let pieces = |whole: TermId| {
            let (mut pending, mut pieces) = (vec![whole], Vec::new());
            while let Some(term) = pending.pop().filter(|_| pieces.len() < 64) {
                let is_made_here = new.makers.get(&term).is_some_and(|&it| new.partners[it].is_none())
                    && term == after
                    && space[term].parts.iter().any(|&it| space.is(it, Kind::String));
                if is_text(term) || is_made_here { pending.extend(&space[term].parts) } else { pieces.push(term) }
            }
            pieces
        };
        if !is_text(before) {
            return;
        }
        let (own, theirs) = (pieces(before), pieces(after));
        for &piece in own.iter().filter(|it| !theirs.contains(it)) {
            let bare = theirs.iter().filter(|it| !own.contains(it)).find_map(|&other| self.unwrap(old, piece, other));
            bare.into_iter().for_each(|(wrappers, inner)| wrappers.into_iter().for_each(|it| self.applied(it, inner)));
        }
    }

    /// Notes a clause that is gone from the text of a query, whose other words are still there.
    fn lost_clause(&mut self, before: TermId, after: TermId) -> bool {
        let Comparison { space, old, .. } = self.comparison;
        let words = |text: TermId| -> Vec<(String, TermId)> {
            let pieces = parts_near(space, vec![text], 4).filter(|&it| space.is(it, Kind::String));
            pieces
                .flat_map(|it| {
                    space[it]
                        .text
                        .split(|it: char| !it.is_alphanumeric() && it != '_')
                        .filter(|it| !it.is_empty())
                        .map(move |word| (word.to_lowercase(), it))
                })
                .collect()
        };
        let (mut lost, kept) = (words(before), words(after));
        let is_query = is_query(&Vec::from_iter(lost.iter().map(|(word, _)| word.as_str())).join(" "));
        let mut take = |word: &String| lost.iter().position(|(own, _)| own == word).map(|at| lost.remove(at)).is_some();
        if !is_query || kept.is_empty() || !kept.iter().all(|(word, _)| take(word) || word.parse::<u32>().is_ok()) {
            return false;
        }
        let clause = lost
            .iter()
            .find(|(word, _)| NARROWING.contains(&word.as_str()))
            .and_then(|(_, piece)| old.map.terms.get(piece));
        let Some(&origin) = clause else { return false };
        let whole = old.code(self.pair.0);
        self.push(Difference { whole, ..self.comparison.difference(What::Applied, origin, &[]) });
        true
    }

    fn push(&mut self, difference: Difference<'a>) {
        self.found.push(Difference { effect: Some(self.comparison.new.site(self.pair.1)), ..difference });
    }
}

/// Whether a text has the words of a statement of SQL.
pub fn is_query(text: &str) -> bool {
    let has = |keyword: &str| text.split_whitespace().any(|word| word.eq_ignore_ascii_case(keyword));
    let statements = [["select", "from"], ["delete", "from"], ["update", "set"], ["insert", "into"]];
    statements.iter().any(|keywords| keywords.iter().all(|keyword| has(keyword)))
}

/// The name that a call or an annotation goes by.
pub(super) fn name_of(code: NodeRef<'_>) -> Option<&str> {
    ast::last_name(if code.is(Kind::Call) { call::callee(code.node) } else { code.node })
}
