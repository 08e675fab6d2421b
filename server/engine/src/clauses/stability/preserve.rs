//! `preserve P`: a function that ran something still does.

use std::collections::BTreeSet;

use uphold_contract::{Clause, Patterns};
use uphold_db::{FileId, NodePtr, NodeRef, hash_of, parallel};
use uphold_diff::{Splice, hunks};

use uphold_semantic::cfg::{Cfg, Step};
use uphold_semantic::matching::{Matcher, within};
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, NodeId};

use super::{Compared, Comparison};
use crate::clauses::breach::{Breach, Doubt};
use crate::clauses::context::{Context, Guesses, Interest, Sought};
use crate::clauses::evaluator::Evaluator;
use crate::clauses::paths::{Goal, PathRule, calls_a_new_stub};
use crate::clauses::reach::{Reach, Where};
use crate::clauses::{Horizon, unexamined, wording};
use crate::{Finding, affected};

/// How one function runs the preserved code.
struct Habit {
    /// A way in which it may.
    example: Option<Breach>,
    /// A successful path on which it does not.
    skip: Option<Breach>,
}

/// What becomes of a function that ran the preserved code.
enum Fate {
    Keeps,
    /// With a way in which it ran it.
    Loses(Box<(Breach, Finding)>),
    /// Its callers answer for it.
    IsGone,
}

/// Unless it `minds_paths`, no skip is looked for.
fn habit<'a>(context: Context<'_, 'a>, rule: &PathRule, function: NodeRef<'a>, minds_paths: bool) -> Habit {
    let view = context.view;
    let reach = Reach {
        context,
        subject: &rule.guard,
        unless: None,
        place: Where::Anywhere,
        skips_covered: false,
        follows_calls: true,
    };
    let is_real = |way: &Breach| {
        let ends_in_a_stub = || way.chain.last().is_some_and(|&last| calls_a_new_stub(context, view.code(last), false));
        way.chain.iter().all(|&link| can_run(view.code(link))) && (way.doubt.is_some() || !ends_in_a_stub())
    };
    let mut ways = reach.ways_from(function).filter(is_real).peekable();
    let first = ways.peek().cloned();
    let example = ways.find(|way| way.doubt.is_none()).or(first);
    let skips = (minds_paths && example.is_some()).then(|| rule.breaches(context, function));
    Habit { skip: skips.into_iter().flatten().next(), example }
}

fn rule_for(patterns: &Patterns, evaluator: &Evaluator<'_>) -> PathRule {
    let goal = Goal::Require { when: Matcher::of(&Vec::new()), checked: false, unchanged: Vec::new() };
    PathRule {
        goal,
        subject: Matcher::of(&Vec::new()),
        guard: Matcher::of(patterns),
        fails: Matcher::of(evaluator.fails),
    }
}

/// Early cut-off for a contract that only has `preserve` clauses: whether an edited function ends in the same ways as
/// it did, so that none of its callers can have lost anything.
pub fn preserves_alike(sides: [&Evaluator<'_>; 2], splice: &Splice) -> bool {
    let summary = |side: usize, patterns: &Patterns| {
        let (evaluator, nothing) = (sides[side], Guesses::new());
        let (view, rule) = (&evaluator.program.view(), rule_for(patterns, evaluator));
        let (context, unit) = (evaluator.context(view, &nothing), view.code(splice.units[side]));
        let statements = || splice.statements[side].iter().map(|&statement| view.code(statement));
        let has_callbacks = || !view.edges_through_parameters(unit.ptr()).is_empty();
        if !unit.is(Kind::Function) || statements().any(|it| affected::makes_code(view, it)) || has_callbacks() {
            return None;
        }
        let interest = Interest { matchers: &[&rule.guard], kind: Sought::Either };
        let live = |node: NodeId| Some(unit.at_id(node)).filter(|code| can_run(*code));
        let found = rule.guard.find(view, unit.file);
        let edges = view.edges(unit.ptr());
        let may_run = within(&found.sure, unit.node).iter().any(|&it| live(it).is_some())
            || edges
                .iter()
                .any(|edge| edge.target().is_some_and(|it| context.reaches(interest, it)) && live(edge.at).is_some());
        Some((may_run, if may_run { rule.outcomes(context, unit)? } else { Default::default() }))
    };
    sides[1].contract.clauses.iter().all(|clause| match &clause.value {
        Clause::Preserve(patterns) => summary(0, patterns).is_some_and(|before| Some(before) == summary(1, patterns)),
        _ => false,
    })
}

fn can_run(code: NodeRef<'_>) -> bool {
    let holder = function::enclosing(code.node)
        .filter(|holder| function::body(*holder).is_some_and(|body| body.contains(code.node)));
    let is_evaluated =
        |step: Step| matches!(step, Step::Eval(id) | Step::Throw(id) | Step::Return { at: id, .. } if id == code.id());
    holder.and_then(Cfg::of).is_none_or(|graph| graph.steps().any(is_evaluated))
}

impl<'a> Comparison<'_, 'a> {
    pub(super) fn preserve(&self, patterns: &Patterns, files: &[FileId]) -> Compared {
        let (diff, old) = (self.diff, self.diff.old.view());
        let rule = rule_for(patterns, self.new);
        let files = files
            .iter()
            .filter_map(|&file| diff.old_file(file))
            .chain(diff.pairing.files.iter().filter_map(|pair| pair.old));
        let mut files: BTreeSet<FileId> = files.collect();
        if let Some(runners) = self.old.files_that_may_run(&old, &rule.guard, true, files.len()) {
            files.retain(|file| runners.contains(file));
        }
        let mut pending: Vec<NodePtr> =
            files.into_iter().flat_map(|file| self.old.scope.roots(&old, file).to_vec()).collect();
        let interest = Interest { matchers: &[&rule.guard], kind: Sought::Sure };
        pending.retain(|&root| self.old.horizon.admits(interest, old.code(root)));
        let mut seen: BTreeSet<NodePtr> = pending.iter().copied().collect();
        let (mut sites, mut lost, nothing) = (0, Vec::new(), Guesses::new());
        let are_names_stable = !affected::alters_bindings(diff) && !affected::alters_imports(diff);
        let pairs = || diff.pairing.files.iter();
        let changed = [pairs().filter_map(|it| it.old).collect(), pairs().filter_map(|it| it.new).collect()];
        let changed = changed.map(|files: BTreeSet<FileId>| (hash_of(("runs a file", &files)), files));
        let fate = |&place: &NodePtr| match are_names_stable && self.runs_none_of(&changed, place) {
            true => self.old.context(&diff.old.view(), &nothing).reaches(interest, place).then_some(Fate::Keeps),
            false => self.fate(&rule, place),
        };
        while !pending.is_empty() {
            let round = std::mem::take(&mut pending);
            for (&place, fate) in round.iter().zip(parallel::map(&round, fate)) {
                sites += usize::from(fate.is_some());
                match fate {
                    Some(Fate::Loses(loss)) => lost.push((place, loss.0, loss.1)),
                    Some(Fate::IsGone) => {
                        let references = old.references(place);
                        let uses = references.iter().map(|reference| old.code(reference.ptr()));
                        let callers = uses.filter(|at| !self.old.scope.is_test(*at)).map(|at| at.unit().ptr());
                        pending.extend(callers.filter(|caller| seen.insert(*caller)));
                    }
                    Some(Fate::Keeps) | None => {}
                }
            }
        }
        // When a helper loses it, its callers do too, which is the same news.
        let losers: BTreeSet<NodePtr> = lost.iter().map(|(place, ..)| *place).collect();
        let through_a_loser = |place: NodePtr, example: &Breach| {
            example
                .chain
                .iter()
                .map(|&link| old.code(link))
                .map(|link| link.unit().ptr())
                .any(|unit| unit != place && losers.contains(&unit))
        };
        let findings = lost.into_iter().filter(|(place, example, _)| !through_a_loser(*place, example)).map(
            |(_, example, finding)| Finding {
                removed: example.chain.last().map(|&last| hunks::removed_code(old.code(last))),
                ..finding
            },
        );
        Compared { sites, findings: findings.collect() }
    }

    /// `None` for a function of the baseline that did not run the preserved code.
    fn fate(&self, rule: &PathRule, function: NodePtr) -> Option<Fate> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let before = habit(self.old.context(&old, &Guesses::new()), rule, old.code(function), true);
        let example = before.example.clone().filter(|example| example.doubt.is_none())?;
        let Some(after) = self.diff.new_function(function).map(|it| new.code(it)) else { return Some(Fate::IsGone) };
        let is_readable = after.is(Kind::Module) || !after.is_broken();
        let judge = |horizon: &Horizon| self.judge(rule, &before, after, horizon);
        let mut finding = is_readable.then(|| judge(&self.new.horizon)).flatten();
        // It may now run it by a way that is too far to be seen. That is looked into only if it had a match of its own.
        if finding.is_some() && self.new.horizon.is_cut_short(&rule.guard) {
            finding = (example.chain.len() == 1).then(|| judge(&Horizon::default())).flatten();
        }
        Some(finding.map_or(Fate::Keeps, |finding| Fate::Loses(Box::new((example, finding)))))
    }

    /// Whether a function of the baseline runs, in both states, nothing that is in some files. Each set comes with its key.
    fn runs_none_of(&self, [before, after]: &[(u64, BTreeSet<FileId>); 2], function: NodePtr) -> bool {
        let stays_clear = |evaluator: &Evaluator<'a>, function: NodePtr, (key, files): &(u64, BTreeSet<FileId>)| {
            let (view, guesses) = (&evaluator.program.view(), &Guesses::new());
            let (context, nothing) = (evaluator.context(view, guesses), Interest { matchers: &[], kind: Sought::Sure });
            !context.reaches_one_that(*key, nothing, function, &|code| files.contains(&code.file))
        };
        stays_clear(self.old, function, before)
            && self.diff.new_function(function).is_some_and(|function| stays_clear(self.new, function, after))
    }

    fn judge(&self, rule: &PathRule, before: &Habit, function: NodeRef<'a>, horizon: &Horizon) -> Option<Finding> {
        let (view, nothing) = (self.diff.new.view(), Guesses::new());
        let context = Context { horizon, ..self.new.context(&view, &nothing) };
        let loses = |after: &Habit| after.example.is_none() || (before.skip.is_none() && after.skip.is_some());
        let after = habit(context, rule, function, before.skip.is_none());
        // All that is left of it may be a helper that cannot be examined.
        let hidden = after.example.as_ref().and_then(|example| example.doubt);
        if !loses(&after) && hidden.is_none() {
            return None;
        }
        let guesses = context.possible_guesses(Interest { matchers: &[&rule.guard], kind: Sought::Sure });
        // A guess may lead through functions that no resolved call does.
        let unlimited = Context { horizon: &Horizon::default(), ..context };
        let is_cut_short = horizon.is_cut_short(&rule.guard);
        let loses_with = |guesses: &Guesses| {
            loses(&habit(
                Context { guesses, ..if is_cut_short { context } else { unlimited } },
                rule,
                function,
                before.skip.is_none(),
            ))
        };
        if !guesses.is_empty() && !loses_with(&guesses) {
            return None;
        }
        let rests_on_a_guess = guesses.assumed().is_some_and(|assumed| !loses_with(&assumed));
        let location = function.name_location();
        let doubt = after
            .skip
            .as_ref()
            .and_then(|skip| skip.doubt)
            .or(hidden)
            .or(rests_on_a_guess.then_some(Doubt::Unresolved));
        if let Some(doubt) = doubt {
            let (message, help) = wording::describe_doubt(&view, self.clause, function, doubt);
            let mut unknown = self.new.finding(None, location, message, help);
            let obstacle =
                [&after.skip, &after.example].into_iter().flatten().find_map(|it| unexamined::obstacle(&view, it));
            unknown.related.extend(obstacle.map(|obstacle| unexamined::where_it_stops(&view, obstacle)));
            return Some(if doubt == Doubt::Unresolved { unknown } else { self.new.left_unreadable(unknown) });
        }
        let extent = if after.example.is_some() { " on every successful path" } else { "" };
        let message = format!("{} no longer runs {}{extent}", wording::named(function), rule.guard);
        let related = after.skip.map(|skip| wording::evidence(&view, &skip, &location)).unwrap_or_default();
        Some(Finding { related, ..self.finding(location, message, "restore it") })
    }
}
